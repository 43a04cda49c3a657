//! The questions that are asked about a long document once its chunks have been read. Each follows
//! the text that it is about.

use crate::shape::Shape;

pub(super) fn about_doubtful_items(items: &[String]) -> String {
    let mut question = "The text above does not have the words of these items:\n".to_owned();
    for (item, number) in items.iter().zip(1..) {
        question += &format!("{number}. {item}\n");
    }
    question
        + "Does the text have them all the same? For each number, answer false if it does not, or true if it \
           does in other words. Reply with one JSON object."
}

/// `asked` is the shape of the reply.
pub(super) fn about_rivals(subject: &str, values: &[String], asked: &Shape) -> String {
    let question = match values {
        [only] => format!(
            "Is the {subject} really {only}? If so, give it. If the text does not say so, give null."
        ),
        _ => format!(
            "These passages of one document gave different values for the {subject}: {}. \
             Which of them holds for the document as a whole? Give null if the passages do not settle it.",
            values.join(", ")
        ),
    };
    format!(
        "{question} Reply with one line of JSON:\n{}",
        asked.sketch()
    )
}

pub(super) fn to_combine(subject: &str, asked: &Shape) -> String {
    format!(
        "Each line above is the {subject} of one part of a document, in order. Write the {subject} of the whole \
         from them, and add nothing. Reply with one line of JSON:\n{}",
        asked.sketch()
    )
}
