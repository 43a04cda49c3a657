use json_repair::LlmOutput;
use serde::Deserialize;

type Age = Option<u8>;

#[derive(Deserialize, LlmOutput)]
struct Mistakes {
    #[llm(min = 1)]
    name: String,
    #[llm(non_empty)]
    age: Age,
    #[llm(email)]
    addresses: Vec<String>,
    #[llm(each(max = 3))]
    words: Vec<String>,
    #[llm(verbatim)]
    paid: bool,
}

fn main() {}
