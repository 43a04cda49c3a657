//! The tokenizer of every tiny model. Tokens 0 to 255 are the bytes, and a few more follow.

use serde_json::{Map, Value, json};

const EXTRA_TOKENS: [&str; 6] = [
    "<|im_start|>",
    "<|im_end|>",
    "<tool_call>",
    "[\"",
    "\"]",
    "00",
];
pub const START: u32 = 256;
pub const END: u32 = 257;
/// An added token that is not flagged as special.
pub const TOOL_CALL: u32 = 258;
pub const OPEN_LIST: u32 = 259;
pub const CLOSE_LIST: u32 = 260;
/// No merge makes it, but a model can recite it.
pub const TWO_ZEROS: u32 = 261;

pub const MERGES: [&str; 2] = ["[ \"", "\" ]"];
pub const TEMPLATE: &str = "\
    {% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}\
    {% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

/// A text as one token for each byte.
pub fn bytes(text: &str) -> Vec<u32> {
    text.bytes().map(u32::from).collect()
}

/// The spelling of each token. Byte-level BPE spells each byte as a visible character.
pub fn token_texts() -> Vec<String> {
    let mut stand_ins = '\u{100}'..;
    let mut texts = Vec::new();
    for byte in 0..=255 {
        let visible = match byte {
            b'!'..=b'~' | 0xA1..=0xAC | 0xAE.. => char::from(byte),
            _ => stand_ins.next().unwrap(),
        };
        texts.push(visible.to_string());
    }
    texts.extend(EXTRA_TOKENS.map(String::from));
    texts
}

/// The content of `tokenizer.json`.
pub fn json() -> Value {
    let mut vocabulary = Map::new();
    let mut added = Vec::new();
    for (id, text) in (0u32..).zip(token_texts()) {
        if matches!(id, START | END | TOOL_CALL) {
            added.push(json!({
                "id": id, "content": text, "special": id != TOOL_CALL,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            }));
        }
        vocabulary.insert(text, id.into());
    }
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    json!({
        "added_tokens": added,
        // Some published tokenizers are saved like this, and must not shorten a source.
        "truncation": {"max_length": 8, "strategy": "LongestFirst", "stride": 0},
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": MERGES},
    })
}
