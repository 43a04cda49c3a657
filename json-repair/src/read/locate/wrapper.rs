//! The wrappers that can only mean "here is the value".
//!
//! The keys in these tables are as [`fold`] leaves them, in lower case and without separators.

use crate::read::align::root_forms;
use crate::read::root_forms::RootForms;
use crate::read::scan::{Members, ScanFailed, Scanner};
use crate::shape::name::fold;
use crate::shape::{ROOT_KEY, Shape};

/// Lone keys that say nothing about what they hold.
const NEUTRAL_KEYS: [&str; 12] = [
    "data",
    "result",
    "response",
    "output",
    "properties",
    "arguments",
    "args",
    "parameters",
    "parameter",
    // Models copy these placeholders from the instructions for tool calls.
    "$parametername",
    "$parametervalue",
    "$functionname",
];

/// The keys under which a call's envelope names the tool.
const TOOL_KEYS: [&str; 7] = [
    "name",
    "tool",
    "toolname",
    "function",
    "functionname",
    "action",
    "recipientname",
];

/// The keys under which it has the value.
const ARGUMENT_KEYS: [&str; 8] = [
    "arguments",
    "parameters",
    "args",
    "params",
    "input",
    "toolinput",
    "toolargs",
    "actioninput",
];

/// The keys under which an outer envelope has the call.
const CALL_KEYS: [&str; 6] = [
    "function",
    "functioncall",
    "toolcall",
    "toolcalls",
    "tooluse",
    "tooluses",
];

/// The keys of an envelope that hold no data.
const BOOKKEEPING_KEYS: [&str; 5] = ["id", "type", "index", "callid", "toolcallid"];

/// An object with more members than this is no envelope.
const MOST_MEMBERS: usize = 6;

/// Which wrappers are taken off.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wrappers {
    /// Only the key that the dialect asked for.
    Asked,
    All,
}

struct Member {
    /// The key, folded.
    key: String,
    written_key: String,
    value: usize,
    is_container: bool,
}

/// Whether an object whose only key is `key` stands for that member's value.
pub(super) fn is_wrapper_key(forms: &RootForms, key: &str) -> bool {
    let key = fold(key);
    let names_type = |name: &String| {
        let name = fold(name);
        key == name || key.strip_suffix('s') == Some(&name)
    };
    NEUTRAL_KEYS.contains(&key.as_str()) || forms.names.iter().any(names_type)
}

/// Where the value starts in the well-formed JSON at `at`, inside any wrappers.
pub(super) fn unwrapped(scan: &Scanner, at: usize, shape: &Shape, wrappers: Wrappers) -> usize {
    let forms = root_forms(shape);
    let mut value = at;
    while let Ok(Some(object)) = SmallObject::read(&mut scan.fork(value)) {
        if value == at
            && shape.wrapped
            && let Some(inner) = object.asked_value()
        {
            value = inner;
        } else if wrappers == Wrappers::All
            && !forms.any_key
            && let Some(inner) = object.wrapped_value(forms)
        {
            value = inner;
        } else {
            break;
        }
    }
    value
}

/// An object with few enough members to be a wrapper.
struct SmallObject {
    members: Vec<Member>,
    /// It is the only item of a list, as a tool call is that a model writes as text.
    is_in_list: bool,
}

impl SmallObject {
    fn read(scan: &mut Scanner) -> Result<Option<Self>, ScanFailed> {
        let mut list = None;
        if scan.peek()? == b'[' {
            list = Members::open(scan)?;
        }
        if let Some(list) = &mut list
            && list.next(scan)?.is_none()
        {
            return Ok(None);
        }
        let Some(members) = read_members(scan)? else {
            return Ok(None);
        };
        if let Some(list) = &mut list
            && list.next(scan)?.is_some()
        {
            return Ok(None);
        }
        Ok(Some(Self {
            members,
            is_in_list: list.is_some(),
        }))
    }

    fn asked_value(&self) -> Option<usize> {
        match &self.members[..] {
            [only] if only.written_key == ROOT_KEY && !self.is_in_list => Some(only.value),
            _ => None,
        }
    }

    fn wrapped_value(&self, forms: &RootForms) -> Option<usize> {
        let holder = self
            .lone_wrapper(forms)
            .or_else(|| self.arguments_of_call())
            .or_else(|| self.call_in_envelope())?;
        (!forms.has_key(&holder.written_key)).then_some(holder.value)
    }

    fn lone_wrapper(&self, forms: &RootForms) -> Option<&Member> {
        let [only] = &self.members[..] else {
            return None;
        };
        let may_be_item = self.is_in_list && forms.list;
        (is_wrapper_key(forms, &only.written_key) && !may_be_item).then_some(only)
    }

    /// The arguments, if this is a call such as `{"name": "save", "arguments": {…}}`.
    fn arguments_of_call(&self) -> Option<&Member> {
        let [first, second] = self.data_members()[..] else {
            return None;
        };
        let is_call = |tool: &Member, arguments: &Member| {
            tool.is_one_of(&TOOL_KEYS) && !tool.is_container && arguments.is_one_of(&ARGUMENT_KEYS)
        };
        if is_call(first, second) {
            return Some(second);
        }
        is_call(second, first).then_some(first)
    }

    /// The call, if this is an envelope such as `{"type": "function", "function": {…}}`.
    fn call_in_envelope(&self) -> Option<&Member> {
        let [call] = self.data_members()[..] else {
            return None;
        };
        (call.is_one_of(&CALL_KEYS) && call.is_container).then_some(call)
    }

    fn data_members(&self) -> Vec<&Member> {
        let is_data =
            |member: &&Member| member.is_container || !member.is_one_of(&BOOKKEEPING_KEYS);
        self.members.iter().filter(is_data).collect()
    }
}

impl Member {
    fn is_one_of(&self, keys: &[&str]) -> bool {
        keys.contains(&self.key.as_str())
    }
}

/// The members of the object at the cursor. It is `None` for a large object or any other value.
fn read_members(scan: &mut Scanner) -> Result<Option<Vec<Member>>, ScanFailed> {
    if scan.peek()? != b'{' {
        return Ok(None);
    }
    let Some(mut object) = Members::open(scan)? else {
        return Ok(None);
    };
    let mut members = Vec::new();
    while let Some(member) = object.next(scan)? {
        if members.len() == MOST_MEMBERS {
            return Ok(None);
        }
        let key = member.key.map_or("", |key| scan.get(key));
        members.push(Member {
            key: fold(key),
            written_key: key.to_owned(),
            value: member.value,
            is_container: matches!(scan.byte_at(member.value), Some(b'{' | b'[')),
        });
    }
    Ok(Some(members))
}
