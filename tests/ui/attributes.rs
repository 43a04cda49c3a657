use json_repair::LlmOutput;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
#[llm(non_empty, repair_prompt = "Fix {eror} in {\"a\": 1}")]
struct Mistakes {
    #[llm(oneof = "a,b", maximum = 3)]
    unknown: String,
    #[llm(min = 5, max = 1)]
    crossed: u8,
    #[llm(min = "5")]
    quoted: u8,
    #[llm(pattern = "(a")]
    regex: String,
    #[llm(one_of = "")]
    empty: String,
    #[llm(email = true)]
    flag: String,
    #[serde(deserialize_with = "String::deserialize")]
    hidden: String,
    #[serde(skip)]
    #[llm(non_empty)]
    skipped: String,
}

#[derive(Deserialize, LlmOutput)]
#[llm(inferred, day_first, month_first)]
struct Marks {
    #[llm(grounded)]
    misplaced: String,
    #[llm(inferred, verbatim)]
    contradictory: String,
    #[llm(inferred = false)]
    valued: String,
}

#[derive(Deserialize, LlmOutput)]
#[llm(grounded)]
enum OnlyChoices {
    Yes,
    No,
}

#[derive(Deserialize, LlmOutput)]
struct Borrowed<'a> {
    text: &'a str,
}

fn main() {
    // The mistakes above cause no others.
    let _ = Mistakes::parse_reply("");
}
