//! Finds where the answer starts in a reply that is still arriving.
//!
//! It takes the same walk as a whole read, but cannot wait for rivals. What it finds is
//! provisional, and the whole read at the end decides.

use super::marker::{Closers, Role};
use super::prose;
use super::walk::{Landmark, Walk};
use super::wrapper::is_wrapper_key;
use crate::read::align::root_forms;
use crate::read::root_forms::RootForms;
use crate::read::scan::{Members, ScanFailed, Scanner};
use crate::shape::{ROOT_KEY, Shape};

/// What a bracket opens, going by its first entry.
enum Opening {
    Answer,
    OtherJson,
    /// It is prose, or a list that the answer may be inside.
    Unclear,
}

enum Place {
    Prose,
    Reasoning(Closers),
    /// After a special token that we do not know, nothing is shown.
    AfterUnknownToken,
}

pub(in crate::read) struct Seeker {
    walk: Walk,
    place: Place,
    /// Where the last reasoning block ends.
    reasoning_end: usize,
}

impl Seeker {
    pub fn new() -> Self {
        Self {
            walk: Walk::streaming(),
            place: Place::Prose,
            reasoning_end: 0,
        }
    }

    /// Moves the cursor to the bracket that opens the answer. It fails when it needs more text, and
    /// can then be called again from where it left the cursor.
    pub fn seek(&mut self, scan: &mut Scanner, shape: &Shape) -> Result<(), ScanFailed> {
        loop {
            self.leave_reasoning(scan)?;
            let (at, landmark) = self.walk.next(scan.text, scan.pos, root_forms(shape));
            scan.pos = at;
            match landmark {
                Landmark::End | Landmark::Scalar => return Err(ScanFailed),
                Landmark::Marker(marker) => {
                    scan.pos += marker.len;
                    match marker.role {
                        Role::OpensReasoning(closers) => self.place = Place::Reasoning(closers),
                        Role::ClosesReasoning => self.reasoning_end = scan.pos,
                        Role::UnknownToken => self.place = Place::AfterUnknownToken,
                        Role::Framing | Role::OpensTag(_) | Role::ClosesTag(_) => {}
                    }
                }
                Landmark::Bracket => match self.opening(scan, shape)? {
                    Opening::Answer => return Ok(()),
                    Opening::OtherJson => pass_other_json(scan)?,
                    Opening::Unclear => scan.pos += 1,
                },
            }
        }
    }

    fn leave_reasoning(&mut self, scan: &mut Scanner) -> Result<(), ScanFailed> {
        let closers = match &self.place {
            Place::Prose => return Ok(()),
            Place::AfterUnknownToken => return Err(ScanFailed),
            Place::Reasoning(closers) => closers,
        };
        let Some(len) = closers.find_end(scan.rest()) else {
            scan.pos += Closers::settled_len(scan.rest());
            return Err(ScanFailed);
        };
        scan.pos += len;
        self.reasoning_end = scan.pos;
        self.place = Place::Prose;
        Ok(())
    }

    fn opening(&self, scan: &Scanner, shape: &Shape) -> Result<Opening, ScanFailed> {
        let before = &scan.text[self.reasoning_end..scan.pos];
        let mut ahead = scan.fork(scan.pos);
        let opening = if scan.rest().starts_with('{') {
            object_opening(&mut ahead, before, shape)
        } else {
            list_opening(&mut ahead, before, root_forms(shape))
        };
        match opening {
            Err(ScanFailed) if !ahead.is_cut() => Ok(Opening::Unclear),
            opening => opening,
        }
    }
}

fn object_opening(ahead: &mut Scanner, before: &str, shape: &Shape) -> Result<Opening, ScanFailed> {
    let Some(key) = first_key(ahead)? else {
        return Ok(Opening::Unclear);
    };
    let forms = root_forms(shape);
    let is_about_type = forms.any_key || forms.has_key(&key) || is_wrapper(shape, &key);
    let is_later_item = before.trim_end().ends_with(',');
    Ok(if is_about_type && !is_later_item {
        Opening::Answer
    } else {
        Opening::OtherJson
    })
}

fn list_opening(
    ahead: &mut Scanner,
    before: &str,
    forms: &RootForms,
) -> Result<Opening, ScanFailed> {
    if !forms.list || prose::is_subscript_or_reference(before, ahead.rest()) {
        return Ok(Opening::Unclear);
    }
    ahead.open()?;
    let first = ahead.peek()?;
    let is_set_apart = prose::starts_line(before) || prose::announces(before);
    let has_scalars = forms.items.any && (is_set_apart || ahead.at_string());
    Ok(if matches!(first, b'{' | b'[') || has_scalars {
        Opening::Answer
    } else {
        Opening::Unclear
    })
}

/// Moves past JSON that is not about the type, so that nothing inside it is taken for the answer.
fn pass_other_json(scan: &mut Scanner) -> Result<(), ScanFailed> {
    let mut ahead = scan.fork(scan.pos);
    if ahead.skip_value().is_err() && ahead.is_cut() {
        return Err(ScanFailed);
    }
    scan.pos = ahead.pos;
    Ok(())
}

/// The first key of the object at the cursor.
fn first_key(ahead: &mut Scanner) -> Result<Option<String>, ScanFailed> {
    let Some(mut members) = Members::open(ahead)? else {
        return Ok(None);
    };
    let key = members.next(ahead)?.and_then(|member| member.key);
    Ok(key.map(|key| ahead.get(key).to_owned()))
}

fn is_wrapper(shape: &Shape, key: &str) -> bool {
    let forms = root_forms(shape);
    let is_own = forms.any_key || forms.has_key(key);
    (shape.wrapped && key == ROOT_KEY) || (!is_own && is_wrapper_key(forms, key))
}

/// Whether the object at `at` starts as a wrapper does. It fails when it needs more text.
pub(in crate::read) fn opens_wrapper(
    scan: &Scanner,
    at: usize,
    shape: &Shape,
) -> Result<bool, ScanFailed> {
    let mut ahead = scan.fork(at);
    match first_key(&mut ahead) {
        Ok(key) => Ok(key.is_some_and(|key| is_wrapper(shape, &key))),
        Err(failed) if ahead.is_cut() => Err(failed),
        Err(_) => Ok(false),
    }
}
