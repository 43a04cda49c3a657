//! Short looks past the cursor, which tell what a bracket opens before anything of it is shown.

use super::{Follower, State};
use crate::read::locate::prose::{self, Reasoning};
use crate::read::locate::wrapper::is_wrapper_key;
use crate::read::root_forms::RootForms;
use crate::read::scan::{FlawKind, ScanFailed, Scanner};
use crate::shape::{Kind, Node, NodeId, ROOT_KEY, Shape, find_variant, name};

impl Follower {
    /// Looks for a bracket that opens the answer.
    pub(super) fn seek(&mut self, scan: &mut Scanner, shape: &Shape) -> Result<(), ScanFailed> {
        let forms = RootForms::of(shape);
        let Some(offset) = memchr::memchr3(b'{', b'[', b'<', scan.rest().as_bytes()) else {
            scan.pos = scan.text.len();
            return Err(ScanFailed);
        };
        scan.pos += offset;
        let (before, rest) = scan.text.split_at(scan.pos);
        if let Some(Reasoning::Opens { len, closer }) = prose::reasoning_marker(rest, &forms.names)
        {
            (scan.pos, self.state) = (scan.pos + len, State::Reasoning(closer));
            return Ok(());
        }
        if prose::may_become_marker(rest) {
            return Err(ScanFailed);
        }
        let mut ahead = Scanner {
            pos: scan.pos + 1,
            streaming: true,
            ..Scanner::new(scan.text, 1)
        };
        let opens = match rest.as_bytes()[0] {
            b'<' => Ok(false),
            b'{' => ahead.peek().and_then(|_| ahead.key()).map(|key| {
                let key = ahead.get(key);
                let is_known = forms.any_key || name::find(forms.keys.iter(), key).is_some();
                is_known || is_wrapper_key(forms, key) || (shape.wrapped && key == ROOT_KEY)
            }),
            _ => ahead.peek().map(|byte| {
                let is_set_apart = prose::starts_line(before) || prose::announces(before);
                forms.list
                    && (byte == b'{' || (forms.scalar_items && (is_set_apart || ahead.at_string())))
            }),
        };
        match opens {
            Ok(true) => self.state = State::Value,
            Err(ScanFailed) if ahead.flaw.is_some_and(|flaw| flaw.kind == FlawKind::Cut) => {
                return Err(ScanFailed);
            }
            _ => scan.pos += 1,
        }
        Ok(())
    }
}

pub(super) enum Inside {
    NotYet,
    Wrapper,
    Variant(NodeId),
    Plain,
}

/// What the first member says about the object that the scanner has just entered.
pub(super) fn look_inside(shape: &Shape, node: &Node, scan: &Scanner, is_root: bool) -> Inside {
    let mut ahead = Scanner {
        pos: scan.pos,
        streaming: true,
        ..Scanner::new(scan.text, 1)
    };
    let mut look = || {
        let key = ahead.peek().and_then(|_| ahead.key())?;
        let (key, forms) = (ahead.get(key), RootForms::of(shape));
        let is_own = forms.any_key || name::find(forms.keys.iter(), key).is_some();
        if is_root
            && ((shape.wrapped && key == ROOT_KEY) || (!is_own && is_wrapper_key(forms, key)))
        {
            return Ok(Inside::Wrapper);
        }
        let Kind::Tagged { tag, variants, .. } = &node.kind else {
            return Ok(Inside::Plain);
        };
        if !tag.is(key) || ahead.peek().map(|_| !ahead.at_string())? {
            return Ok(Inside::Plain);
        }
        let name = ahead.string()?;
        let body =
            find_variant(variants, ahead.get(name)).and_then(|found| variants[found.index()].body);
        Ok(body.map_or(Inside::Plain, Inside::Variant))
    };
    look().unwrap_or_else(|ScanFailed| {
        if ahead.flaw.is_some_and(|flaw| flaw.kind == FlawKind::Cut) {
            Inside::NotYet
        } else {
            Inside::Plain
        }
    })
}
