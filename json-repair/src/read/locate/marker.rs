//! The marks that models put around their reasoning, their answers and their tool calls.

use crate::read::root_forms::RootForms;
use crate::read::scan::{Literal, is_space};

/// No marker is longer than this, so the search for the end of one is short.
const LONGEST: usize = 96;

/// Ends the reasoning of gpt-oss when a server has removed its special tokens.
pub(super) const STRIPPED_FINAL: &str = "assistantfinal";

/// One family's way to set its reasoning apart.
struct Block {
    /// The markers that open it. Those that are plain words count only at the start of a reply.
    openers: &'static [&'static str],
    /// Any of these ends it. They all start with the same byte.
    closers: &'static [&'static str],
    /// The closer that also ends a block whose opener was in the prompt.
    lone_closer: Option<&'static str>,
}

impl Block {
    const fn new(openers: &'static [&'static str], closer: &'static [&'static str; 1]) -> Self {
        Self {
            openers,
            closers: closer,
            lone_closer: Some(closer[0]),
        }
    }
}

/// The reasoning blocks of current models, but for tags that have one of [`REASONING_WORDS`].
const BLOCKS: [Block; 12] = [
    // gpt-oss, with its special tokens and without.
    Block {
        openers: &["<|channel|>analysis"],
        closers: &["<|end|>", "<|start|>", "<|channel|>final"],
        lone_closer: Some("<|channel|>final"),
    },
    Block {
        openers: &["analysis"],
        closers: &[STRIPPED_FINAL, "assistantcommentary"],
        lone_closer: Some(STRIPPED_FINAL),
    },
    // Gemma 4.
    Block::new(&["<|channel>thought"], &["<channel|>"]),
    // MedGemma.
    Block::new(&["<unused94>"], &["<unused95>"]),
    // Kimi K3, and the earlier Kimi models.
    Block::new(&["<|open|>think<|sep|>"], &["<|close|>think<|sep|>"]),
    Block::new(&["◁think▷"], &["◁/think▷"]),
    // Cohere's Command.
    Block::new(&["<|START_THINKING|>"], &["<|END_THINKING|>"]),
    // Mistral.
    Block::new(&["[THINK]"], &["[/THINK]"]),
    // Apertus.
    Block::new(&["<|inner_prefix|>"], &["<|inner_suffix|>"]),
    // OpenThinker.
    Block::new(&["<|begin_of_thought|>"], &["<|end_of_thought|>"]),
    // Apriel.
    Block::new(
        &["Here are my reasoning steps:"],
        &["[BEGIN FINAL RESPONSE]"],
    ),
    // Granite. Its closer is also plain English, so alone it proves nothing.
    Block {
        openers: &["Here is my thought process:", "Here's my thought process:"],
        closers: &["Here is my response:", "Here's my response:"],
        lone_closer: None,
    },
];

/// The first letters of the openers in [`BLOCKS`] that are plain words.
const OPENING_INITIALS: [char; 2] = ['a', 'H'];

/// Special tokens that frame a turn, an answer or a tool call. Where one starts with another, the
/// longer comes first.
const FRAMING: &[&str] = &[
    // The start and end of a turn.
    "<|im_start|>assistant",
    "<|im_end|>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|start_header_id|>assistant<|end_header_id|>",
    "<|assistant|>",
    "<|user|>",
    "<|end|>",
    "<|eot|>",
    "<|eom|>",
    "<turn|>",
    "<end_of_turn>",
    "<eos>",
    "</s>",
    "<｜end▁of▁sentence｜>",
    "<|END_OF_TURN_TOKEN|>",
    "<|assistant_end|>",
    // gpt-oss.
    "<|start|>assistant",
    "<|channel|>commentary",
    "<|constrain|>json",
    "<|constrain|>",
    "<|message|>",
    "<|return|>",
    "<|call|>",
    // Kimi K3.
    "<|open|>response<|sep|>",
    "<|close|>response<|sep|>",
    "<|close|>message<|sep|>",
    "<|end_of_msg|>",
    // Other frames for an answer.
    "<|START_RESPONSE|>",
    "<|END_RESPONSE|>",
    "<|START_TEXT|>",
    "<|END_TEXT|>",
    "<|begin_of_solution|>",
    "<|end_of_solution|>",
    "<|begin_of_box|>",
    "<|end_of_box|>",
    "[END FINAL RESPONSE]",
    // Tool calls.
    "<|python_tag|>",
    "<|tool_call|>",
    "<|/tool_call|>",
    "<|tool_call>",
    "<tool_call|>",
    "<|START_ACTION|>",
    "<|END_ACTION|>",
    "<|tools_prefix|>",
    "<|tools_suffix|>",
    "[TOOL_CALLS]",
    "[ARGS]",
    "[CALL_ID]",
    "<|tool_calls_section_begin|>",
    "<|tool_calls_section_end|>",
    "<|tool_call_begin|>",
    "<|tool_call_argument_begin|>",
    "<|tool_call_end|>",
    "<｜tool▁calls▁begin｜>",
    "<｜tool▁calls▁end｜>",
    "<｜tool▁call▁begin｜>",
    "<｜tool▁call▁end｜>",
    "<｜tool▁sep｜>",
];

/// A tag whose name has one of these in it holds reasoning, as `<think>` and `<seed:think>` do.
const REASONING_WORDS: [&str; 6] = [
    "think",
    "thought",
    "reasoning",
    "reflection",
    "scratch",
    "monologue",
];

/// A tag whose name has one of these in it holds something that is not final.
const DRAFT_WORDS: [&str; 6] = ["draft", "example", "guess", "attempt", "tentative", "plan"];

/// A tag whose name has one of these in it holds an answer.
const ANSWER_WORDS: [&str; 11] = [
    "answer", "json", "output", "result", "response", "final", "solution", "extract", "data",
    "tool", "function",
];

/// Tags that only lay text out, or that frame a call.
const LAYOUT_TAGS: [&str; 15] = [
    "p",
    "br",
    "hr",
    "div",
    "span",
    "pre",
    "code",
    "b",
    "strong",
    "em",
    "li",
    "ul",
    "invoke",
    "parameter",
    "arguments",
];

pub(in crate::read) struct Marker<'t> {
    pub len: usize,
    pub role: Role<'t>,
}

pub(in crate::read) enum Role<'t> {
    OpensReasoning(Closers),
    ClosesReasoning,
    /// It says nothing against what it stands around.
    Framing,
    /// A special token that is not in the tables, and so may mean anything.
    UnknownToken,
    /// A tag that is not in the tables. Prose has these too.
    OpensTag(&'t str),
    ClosesTag(&'t str),
}

/// What ends a reasoning block that is open.
pub(in crate::read) enum Closers {
    Listed(&'static [&'static str]),
    Tag(String),
}

impl Closers {
    /// Where the first closer in `text` ends. Its case does not matter.
    pub fn find_end(&self, text: &str) -> Option<usize> {
        match self {
            Self::Listed(closers) => first_end(text, closers),
            Self::Tag(closer) => first_end(text, &[closer]),
        }
    }

    /// How far into `text`, which has no closer yet, none can start.
    pub fn settled_len(text: &str) -> usize {
        let mut len = text.len().saturating_sub(LONGEST);
        while !text.is_char_boundary(len) {
            len -= 1;
        }
        len
    }
}

fn first_end(text: &str, closers: &[&str]) -> Option<usize> {
    let text = text.as_bytes();
    for at in memchr::memchr_iter(closers[0].as_bytes()[0], text) {
        for closer in closers {
            let end = at + closer.len();
            if text
                .get(at..end)
                .is_some_and(|found| found.eq_ignore_ascii_case(closer.as_bytes()))
            {
                return Some(end);
            }
        }
    }
    None
}

impl<'t> Marker<'t> {
    /// The marker that `text` starts with.
    pub fn at_start_of(text: &'t str, forms: &RootForms) -> Option<Self> {
        if text.starts_with(STRIPPED_FINAL) {
            return Self::listed(text);
        }
        let token = token(text)?;
        Self::listed(text).or_else(|| Self::unlisted(token, forms))
    }

    /// The plain words with which `reply` opens a reasoning block.
    #[inline]
    pub fn opening_words(reply: &'t str) -> Option<Self> {
        if !reply.starts_with(OPENING_INITIALS) {
            return None;
        }
        let marker = Self::reasoning_opener(reply)?;
        // An ordinary word is a marker only if the next one touches it, as a removed token leaves it.
        let goes_on_as_prose =
            |c: char| c.is_lowercase() || c.is_whitespace() || ":._-".contains(c);
        let after = &reply[marker.len..];
        let is_phrase = reply[..marker.len].ends_with(':');
        let is_touched = !after.is_empty() && !after.starts_with(goes_on_as_prose);
        (is_phrase || is_touched).then_some(marker)
    }

    fn reasoning_opener(text: &str) -> Option<Self> {
        for block in &BLOCKS {
            if let Some(opener) = block
                .openers
                .iter()
                .find(|opener| text.starts_with(**opener))
            {
                let role = Role::OpensReasoning(Closers::Listed(block.closers));
                return Some(Self {
                    len: opener.len(),
                    role,
                });
            }
        }
        None
    }

    fn listed(text: &str) -> Option<Self> {
        if let Some(opener) = Self::reasoning_opener(text) {
            return Some(opener);
        }
        let mut lone_closers = BLOCKS.iter().filter_map(|block| block.lone_closer);
        if let Some(closer) = lone_closers.find(|closer| text.starts_with(closer)) {
            return Some(Self {
                len: closer.len(),
                role: Role::ClosesReasoning,
            });
        }
        let framing = FRAMING.iter().find(|framing| text.starts_with(**framing))?;
        Some(Self {
            len: framing.len(),
            role: Role::Framing,
        })
    }

    fn unlisted(token: &'t str, forms: &RootForms) -> Option<Self> {
        let role = if is_special(token) {
            Role::UnknownToken
        } else {
            tag_role(token, forms)?
        };
        Some(Self {
            len: token.len(),
            role,
        })
    }
}

/// The brackets that a marker at the start of `text` would have.
fn brackets(text: &str) -> Option<(char, char)> {
    match text.as_bytes() {
        [b'<', ..] => Some(('<', '>')),
        [b'['] | [b'[', b'A'..=b'Z' | b'/', ..] => Some(('[', ']')),
        _ if text.starts_with('◁') => Some(('◁', '▷')),
        _ => None,
    }
}

/// Where the marker that starts `text` would stop, and at which character. The character is `None`
/// if the text ends first.
fn token_stop(text: &str, opener: char, closer: char) -> Option<(usize, Option<char>)> {
    for (at, c) in text.char_indices().skip(1) {
        if at >= LONGEST || c == opener || matches!(c, '\n' | '{' | '[') {
            return None;
        }
        if c == closer {
            return Some((at + c.len_utf8(), Some(c)));
        }
    }
    Some((text.len(), None))
}

/// What `text` starts with, up to the closing bracket of a marker.
fn token(text: &str) -> Option<&str> {
    let (opener, closer) = brackets(text)?;
    let (end, last) = token_stop(text, opener, closer)?;
    last.map(|_| &text[..end])
}

/// Whether more text could turn the start of `text` into a marker, or into a longer one.
pub(super) fn may_become_marker(text: &str) -> bool {
    let Some((opener, closer)) = brackets(text) else {
        return false;
    };
    let is_unfinished = matches!(token_stop(text, opener, closer), Some((_, None)));
    let lone_closers = BLOCKS.iter().filter_map(|block| block.lone_closer);
    let mut others = FRAMING.iter().copied().chain(lone_closers);
    is_unfinished
        || may_become_opener(text)
        || others.any(|marker| marker.len() > text.len() && marker.starts_with(text))
}

/// Whether a reply that starts with `c` plainly has no [`Marker::opening_words`].
#[inline]
pub(super) fn starts_no_opening_words(c: char) -> bool {
    c.is_ascii_graphic() && !OPENING_INITIALS.contains(&c)
}

/// Whether `text` is no more than the start of something that opens a reasoning block.
pub(super) fn may_become_opener(text: &str) -> bool {
    let mut openers = BLOCKS.iter().flat_map(|block| block.openers);
    openers.any(|opener| opener.starts_with(text))
}

/// Whether `token` is written as the special tokens of a tokenizer are.
fn is_special(token: &str) -> bool {
    let has_bar = ["<|", "<｜", "</|"]
        .iter()
        .any(|start| token.starts_with(start))
        || ["|>", "｜>"].iter().any(|end| token.ends_with(end));
    let is_reserved = [
        "<unused",
        "<SPECIAL_",
        "<extra_id_",
        "<reserved",
        "<start_of_",
        "<end_of_",
    ]
    .iter()
    .any(|start| token.starts_with(start));
    let is_sentinel = token.starts_with("[BEGIN ") || token.starts_with("[END ");
    has_bar || is_reserved || is_sentinel || token.starts_with('◁')
}

/// The role of a tag such as `<answer>`, `</think>` or `[NOTE]`. It is `None` if `token` is no tag.
fn tag_role<'t>(token: &'t str, forms: &RootForms) -> Option<Role<'t>> {
    let inside = &token[1..token.len() - 1];
    let is_closer = inside.starts_with('/');
    let name = inside.trim_start_matches('/').split([' ', '=']).next()?;
    let is_name_char = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | ':');
    if !name.starts_with(char::is_alphabetic) || !name.chars().all(is_name_char) {
        return None;
    }
    let is_square = token.starts_with('[');
    if is_square && !is_square_tag(inside.trim_start_matches('/'), forms) {
        return None;
    }
    let names_type = forms
        .names
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name));
    if names_type || inside.ends_with('/') {
        return Some(Role::Framing);
    }
    if has_word(name, &REASONING_WORDS) || name.eq_ignore_ascii_case("analysis") {
        if is_closer {
            return Some(Role::ClosesReasoning);
        }
        let closer = if is_square {
            format!("[/{name}]")
        } else {
            format!("</{name}>")
        };
        return Some(Role::OpensReasoning(Closers::Tag(closer)));
    }
    let is_layout = LAYOUT_TAGS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(name));
    if is_layout || (has_word(name, &ANSWER_WORDS) && !is_draft_tag(name)) {
        return Some(Role::Framing);
    }
    Some(if is_closer {
        Role::ClosesTag(name)
    } else {
        Role::OpensTag(name)
    })
}

/// Whether square brackets around `name` make a tag, rather than prose or a list of one.
fn is_square_tag(name: &str, forms: &RootForms) -> bool {
    let is_value = Literal::named(name).is_some()
        || forms.scalars.has_choice(name)
        || forms.items.has_choice(name);
    name.len() > 3
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
        && !is_value
}

pub(super) fn is_draft_tag(name: &str) -> bool {
    has_word(name, &DRAFT_WORDS)
}

fn has_word(name: &str, words: &[&str]) -> bool {
    words.iter().any(|word| {
        let mut parts = name.as_bytes().windows(word.len());
        parts.any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    })
}

/// What is left of `text` after the spaces, fences and markers at its start.
pub(super) fn after_framing<'t>(mut text: &'t str, forms: &RootForms) -> &'t str {
    loop {
        text = text.trim_start_matches(is_space);
        if let Some(marker) = Marker::at_start_of(text, forms) {
            text = &text[marker.len..];
        } else if let Some(fenced) = text.strip_prefix("```") {
            let after_language = fenced.trim_start_matches(char::is_alphanumeric);
            let has_language = after_language.starts_with(['\r', '\n']);
            text = if has_language { after_language } else { fenced };
        } else if let Some(quoted) = text.strip_prefix('`') {
            text = quoted;
        } else {
            return text;
        }
    }
}
