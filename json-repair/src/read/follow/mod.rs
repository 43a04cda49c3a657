//! Follows a reply as it arrives, and keeps what has come so far as clean JSON.
//!
//! It runs the same scanner as a whole read and resumes where the text ran out. What it shows is
//! provisional: only the whole read at the end decides. At anything with no single reading yet, it
//! stops showing more.

mod ahead;
mod snapshot;

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use serde::de::DeserializeSeed;

use self::ahead::{Inside, look_inside};
pub(crate) use self::snapshot::Snapshot;
use self::snapshot::lock;
use super::Reader;
use super::align::{ANY, Aligner, ValueDe};
use super::locate::prose;
use super::scan::{Event, Events, FlawKind, OpenString, ScanFailed, Scanner};
use crate::shape::{Absent, Field, Kind, NodeId, Rest, Shape, find_variant, quoted};

/// A value is `None` where it is read as plain JSON.
type Expected = Option<NodeId>;

struct Frame {
    node: Expected,
    /// Where it opens in the reply.
    start: usize,
    closer: char,
    count: usize,
    /// A wrapper key's object, which is not shown.
    hidden: bool,
}

enum State {
    Seeking,
    /// Inside a reasoning block, which ends with this marker.
    Reasoning(String),
    Value,
    /// Just inside the brace at this position, where the first member says what the object is.
    Opening(usize),
    /// Inside a string that is shown as it grows.
    Growing(OpenString),
    /// Inside a value that is shown only once whole: its start, node and depth.
    Holding(usize, Expected, usize, Option<OpenString>),
    Ended,
}

pub(crate) struct Follower {
    shape: Arc<Shape>,
    reader: Reader,
    text: String,
    pos: usize,
    depth_left: usize,
    /// A token that stays unfinished is tried again only when the text has doubled it.
    retry_at: usize,
    state: State,
    events: Events,
    frames: Vec<Frame>,
    /// The node of the value that is due, and the key to write ahead of it.
    due: (Expected, Option<String>),
    /// The value that is due is not shown.
    skipping: bool,
    buffer: Arc<Mutex<String>>,
    decoded: String,
    /// Where the finished items of a root list are in the reply.
    items: Vec<Range<usize>>,
    /// Where an item starts that is a string still growing.
    string_item: Option<usize>,
    start: Option<usize>,
}

impl Follower {
    pub fn new(shape: Arc<Shape>, reader: Reader) -> Self {
        Self {
            due: (Some(shape.root), None),
            shape,
            reader,
            text: String::new(),
            pos: 0,
            depth_left: reader.max_depth,
            retry_at: 0,
            state: State::Seeking,
            events: Events::default(),
            frames: Vec::new(),
            skipping: false,
            buffer: Arc::default(),
            decoded: String::new(),
            items: Vec::new(),
            string_item: None,
            start: None,
        }
    }

    /// Takes more of the reply, and gives a snapshot if there is more to show.
    pub fn push(&mut self, chunk: &str) -> Option<Snapshot> {
        if matches!(self.state, State::Ended)
            || self.text.len() + chunk.len() > self.reader.max_bytes
        {
            return None;
        }
        self.text.push_str(chunk);
        if self.text.len() < self.retry_at {
            return None;
        }
        let (text, shape, buffer) = (
            std::mem::take(&mut self.text),
            Arc::clone(&self.shape),
            Arc::clone(&self.buffer),
        );
        let scan = Scanner {
            pos: self.pos,
            streaming: true,
            decoded: std::mem::take(&mut self.decoded),
            ..Scanner::new(&text, self.depth_left)
        };
        let mut aligner = Aligner::new(scan, &shape, None, self.reader.strict);
        let mut out = lock(&buffer);
        let before = out.len();
        while !matches!(self.state, State::Ended) && self.step(&mut aligner, &mut out).is_ok() {}
        if aligner
            .scan
            .flaw
            .is_some_and(|flaw| flaw.kind != FlawKind::Cut)
        {
            self.state = State::Ended;
        }
        (self.pos, self.depth_left, self.decoded) = (
            aligner.scan.pos,
            aligner.scan.depth_left,
            aligner.scan.decoded,
        );
        let unfinished = text.len() - self.pos;
        self.retry_at = if unfinished > 256 {
            text.len() + unfinished
        } else {
            0
        };
        self.text = text;
        (out.len() > before).then(|| {
            let quote = matches!(self.state, State::Growing(_)).then_some('"');
            let brackets = self
                .frames
                .iter()
                .rev()
                .filter(|frame| !frame.hidden)
                .map(|frame| frame.closer);
            Snapshot {
                buffer: Arc::clone(&buffer),
                len: out.len(),
                closers: quote.into_iter().chain(brackets).collect(),
            }
        })
    }

    /// Where the value that is being shown starts in the reply.
    pub fn start(&self) -> Option<usize> {
        self.start
    }

    /// The text of the root list's item at `index`, once it is whole.
    pub fn item(&self, index: usize) -> Option<&str> {
        self.items.get(index).map(|span| &self.text[span.clone()])
    }

    fn step(&mut self, aligner: &mut Aligner, out: &mut String) -> Result<(), ScanFailed> {
        let scan = &mut aligner.scan;
        match &mut self.state {
            State::Seeking => self.seek(scan, aligner.shape),
            State::Reasoning(closer) => {
                let Some(end) = prose::find_closer(scan.rest(), closer) else {
                    scan.pos = scan.pos.max(floor(
                        scan.text,
                        scan.text.len().saturating_sub(closer.len()),
                    ));
                    return Err(ScanFailed);
                };
                (scan.pos, self.state) = (scan.pos + end, State::Seeking);
                Ok(())
            }
            State::Growing(string) => {
                scan.decoded.clear();
                let read = scan.continue_string(string);
                let escaped = quoted(&scan.decoded);
                out.push_str(match scan.flaw.filter(|_| read.is_err()) {
                    None => &escaped[1..],
                    Some(flaw) if flaw.kind == FlawKind::Cut => &escaped[1..escaped.len() - 1],
                    Some(_) => "\"",
                });
                read?;
                self.state = State::Value;
                self.finish_value(scan.pos);
                Ok(())
            }
            State::Holding(start, node, depth, string) => {
                if let Some(open) = string {
                    scan.decoded.clear();
                    scan.continue_string(open)?;
                    *string = None;
                } else if matches!(next_event(&mut self.events, scan)?.0, Event::String) {
                    *string = Some(scan.open_string());
                    return Ok(());
                }
                if self.events.depth() == *depth {
                    let (start, node) = (*start, *node);
                    self.show_whole(aligner, start, node, out);
                }
                Ok(())
            }
            State::Value => self.follow(aligner, out),
            State::Opening(start) => {
                let start = *start;
                self.open_object(aligner, start, out)
            }
            State::Ended => Err(ScanFailed),
        }
    }

    fn follow(&mut self, aligner: &mut Aligner, out: &mut String) -> Result<(), ScanFailed> {
        let (shape, depth) = (aligner.shape, self.events.depth());
        let (event, start) = next_event(&mut self.events, &mut aligner.scan)?;
        if let Some(frame) = self.frames.last().filter(|frame| frame.closer == ']') {
            self.due = (item_node(shape, frame), None);
        }
        let node = self.due.0.map_or(&ANY, |id| shape.present(id));
        let is_free_text = !self.skipping && !node.is_choice();
        match (event, &node.kind) {
            (Event::Key(key), _) => self.key(shape, aligner.scan.get(key)),
            (Event::Close, _) => {
                if let Some(frame) = self.frames.pop().filter(|frame| !frame.hidden) {
                    out.push(frame.closer);
                    self.note_item(frame.start..aligner.scan.pos);
                }
                self.finish_value(aligner.scan.pos);
            }
            (Event::String, Kind::Text(None) | Kind::Any) if is_free_text => {
                self.begin_value(out);
                out.push('"');
                self.string_item = self.is_in_root_list().then_some(start);
                self.state = State::Growing(aligner.scan.open_string());
            }
            (Event::String, _) => {
                self.state =
                    State::Holding(start, self.due.0, depth, Some(aligner.scan.open_string()))
            }
            (Event::Open(b'{'), _) if !self.skipping => self.state = State::Opening(start),
            (Event::Open(_), Kind::List { .. } | Kind::Tuple { .. } | Kind::Any)
                if !self.skipping =>
            {
                self.open(self.due.0, start, ['[', ']'], out)
            }
            (Event::Open(_), _) => self.state = State::Holding(start, self.due.0, depth, None),
            (Event::Number | Event::Literal, _) => self.show_whole(aligner, start, self.due.0, out),
        }
        Ok(())
    }

    fn open_object(
        &mut self,
        aligner: &Aligner,
        start: usize,
        out: &mut String,
    ) -> Result<(), ScanFailed> {
        let (shape, mut id) = (aligner.shape, self.due.0);
        let node = |id: Expected| id.map_or(&ANY, |id| shape.present(id));
        if self.frames.is_empty() || matches!(node(id).kind, Kind::Tagged { .. }) {
            match look_inside(shape, node(id), &aligner.scan, self.frames.is_empty()) {
                Inside::NotYet => return Err(ScanFailed),
                Inside::Wrapper => {
                    self.frames.push(Frame {
                        node: id,
                        start,
                        closer: '}',
                        count: 0,
                        hidden: true,
                    });
                    self.state = State::Value;
                    return Ok(());
                }
                Inside::Variant(body) => id = Some(body),
                Inside::Plain => {}
            }
        }
        match node(id).kind {
            Kind::Object(_) | Kind::Map { .. } | Kind::External { .. } | Kind::Any => {
                self.open(id, start, ['{', '}'], out)
            }
            _ => self.state = State::Holding(start, self.due.0, self.events.depth() - 1, None),
        }
        Ok(())
    }

    fn open(
        &mut self,
        node: Expected,
        start: usize,
        [opener, closer]: [char; 2],
        out: &mut String,
    ) {
        self.begin_value(out);
        out.push(opener);
        self.start.get_or_insert(start);
        self.frames.push(Frame {
            node,
            start,
            closer,
            count: 0,
            hidden: false,
        });
        self.state = State::Value;
    }

    fn key(&mut self, shape: &Shape, key: &str) {
        let Some(frame) = self.frames.last().filter(|frame| !frame.hidden) else {
            return;
        };
        let member = match frame.node.map_or(&ANY.kind, |id| &shape.present(id).kind) {
            Kind::Object(object) => match (object.find(key), object.rest) {
                (Some(found), _) => Some(&object.fields[found.index()])
                    .map(|field| (Some(field.node), field.name.wire())),
                (None, Rest::Kept { value, .. }) => Some((Some(value), key)),
                (None, _) => None,
            },
            Kind::External { variants, .. } => find_variant(variants, key)
                .map(|found| &variants[found.index()])
                .map(|v| (v.body, v.name.wire())),
            Kind::Map { value, .. } => Some((Some(*value), key)),
            _ => Some((None, key)),
        };
        self.skipping = member.is_none();
        self.due = member.map_or((None, None), |(node, key)| (node, Some(quoted(key))));
    }

    fn begin_value(&mut self, out: &mut String) {
        if let Some(frame) = self.frames.last_mut().filter(|frame| !frame.hidden) {
            out.extend((frame.count > 0).then_some(','));
            frame.count += 1;
        }
        if let Some(key) = self.due.1.take() {
            out.push_str(&key);
            out.push(':');
        }
    }

    /// Shows the finished value at `start`, converted as a whole read would.
    fn show_whole(
        &mut self,
        aligner: &mut Aligner,
        start: usize,
        node: Expected,
        out: &mut String,
    ) {
        let (shape, end) = (aligner.shape, aligner.scan.mark());
        self.state = State::Value;
        if !std::mem::take(&mut self.skipping) {
            (aligner.scan.pos, aligner.scan.streaming) = (start, false);
            let read = PhantomData::<serde_json::Value>
                .deserialize(ValueDe::new(aligner, node.map_or(&ANY, |id| &shape[id])));
            aligner.scan.rewind(end);
            aligner.scan.streaming = true;
            match read {
                Ok(value) => {
                    self.begin_value(out);
                    out.push_str(&value.to_string());
                    self.start.get_or_insert(start);
                    self.note_item(start..end.pos);
                }
                Err(_) if self.means_default(shape, &aligner.scan.text[start..end.pos]) => {}
                Err(_) => return self.state = State::Ended,
            }
        }
        self.finish_value(end.pos);
    }

    /// Whether `text` is the `null` that a dialect has for a field left to its default.
    fn means_default(&self, shape: &Shape, text: &str) -> bool {
        let holder = self
            .frames
            .last()
            .and_then(|frame| frame.node)
            .map(|id| &shape.present(id).kind);
        let is_due = |field: &Field| {
            field.absent == Absent::DefaultAsNull && Some(quoted(field.name.wire())) == self.due.1
        };
        text == "null"
            && matches!(holder, Some(Kind::Object(object)) if object.fields.iter().any(is_due))
    }

    fn is_in_root_list(&self) -> bool {
        let mut shown = self.frames.iter().skip_while(|frame| frame.hidden);
        shown.next().is_some_and(|frame| frame.closer == ']') && shown.next().is_none()
    }

    fn note_item(&mut self, span: Range<usize>) {
        if self.is_in_root_list() {
            self.items.push(span);
        }
    }

    fn finish_value(&mut self, end: usize) {
        self.items
            .extend(self.string_item.take().map(|start| start..end));
        if self.frames.iter().all(|frame| frame.hidden) {
            self.state = State::Ended;
        }
    }
}

/// The next event and where its token starts. On a halt nothing is consumed.
fn next_event(events: &mut Events, scan: &mut Scanner) -> Result<(Event, usize), ScanFailed> {
    let mark = scan.mark();
    let event = events.next(scan).inspect_err(|_| scan.rewind(mark))?;
    Ok((event, events.token_start))
}

fn floor(text: &str, at: usize) -> usize {
    (0..=at)
        .rev()
        .find(|&at| text.is_char_boundary(at))
        .unwrap_or(0)
}

fn item_node(shape: &Shape, frame: &Frame) -> Expected {
    match &shape.present(frame.node?).kind {
        Kind::List { item, .. } => Some(*item),
        Kind::Tuple { items, .. } => items.get(frame.count).copied(),
        _ => None,
    }
}
