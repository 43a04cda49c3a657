//! The wrappers that can only mean "here is the value".

use super::survey::is_key;
use crate::read::root_forms::RootForms;
use crate::read::scan::{ScanFailed, Scanner};
use crate::shape::name::fold;
use crate::shape::{ROOT_KEY, Shape};

const NEUTRAL_KEYS: [&str; 6] = [
    "data",
    "result",
    "response",
    "output",
    "properties",
    "arguments",
];

pub(in crate::read) fn is_wrapper_key(forms: &RootForms, key: &str) -> bool {
    let key = fold(key);
    let names_type = |name: &String| {
        let name = fold(name);
        key == name || key.strip_suffix('s') == Some(&name)
    };
    NEUTRAL_KEYS.contains(&key.as_str()) || forms.names.iter().any(names_type)
}

/// Where the value starts in the well-formed JSON at the cursor, if that is a wrapper. Unless
/// `converts`, only the key that the dialect asked for counts.
pub(super) fn unwrapped(scan: &mut Scanner, shape: &Shape, converts: bool) -> Option<usize> {
    let mark = scan.mark();
    let (mut inner, mut asked) = (None, shape.wrapped);
    while let Ok(Some(at)) = one_layer(scan, RootForms::of(shape), asked, converts) {
        (inner, asked, scan.pos) = (Some(at), false, at);
    }
    scan.flaw = None;
    scan.rewind(mark);
    inner
}

fn one_layer(
    scan: &mut Scanner,
    forms: &RootForms,
    asked: bool,
    converts: bool,
) -> Result<Option<usize>, ScanFailed> {
    // A model that writes tool calls as text puts them in a list.
    let in_list = scan.peek()? == b'[';
    if in_list {
        scan.open()?;
    }
    if (in_list && !scan.next_entry(true, b']')?) || scan.peek()? != b'{' {
        return Ok(None);
    }
    scan.open()?;
    let mut members = Vec::new();
    while scan.next_entry(members.is_empty(), b'}')? {
        if members.len() == 2 {
            return Ok(None);
        }
        let key = scan.key()?;
        let key = scan.get(key).to_owned();
        scan.peek()?;
        members.push((key, scan.pos, scan.at_string()));
        scan.skip_value()?;
    }
    if in_list && scan.next_entry(false, b']')? {
        return Ok(None);
    }
    members.sort();
    Ok(match members.as_slice() {
        [(key, at, _)] if asked && !in_list && key == ROOT_KEY => Some(*at),
        _ if !converts || forms.any_key => None,
        [(key, at, _)]
            if is_wrapper_key(forms, key) && !is_key(forms, key) && !(in_list && forms.list) =>
        {
            Some(*at)
        }
        [(arguments, at, _), (name, _, true)]
            if arguments == "arguments" && name == "name" && !is_key(forms, arguments) =>
        {
            Some(*at)
        }
        _ => None,
    })
}
