//! What the command says of the mistakes that a newcomer makes.

use crate::server::{Answer, text};
use crate::shell::{SCHEMA, Shell, kinds, lines, values};

const EXTRACT: &str = "extract --schema schema.json";

#[test]
fn a_first_model_that_fails_is_named_once_with_its_error() {
    let shell = Shell::with(|asked| match asked.model() {
        "misspelt" => Answer::Status(404),
        _ => asked.answer(),
    });
    let line = format!("{EXTRACT} --jsonl --model openai/misspelt --model openai/large");
    let ran = shell.pipe(lines(20), &line).exits(0).prints(&values(0..20));
    let ran = ran.says("check the model's name");
    assert_eq!(ran.stderr.matches("openai/misspelt").count(), 1, "{ran:#?}");
}

#[test]
fn an_error_that_ends_the_job_is_said_once() {
    let shell = Shell::with(|_| Answer::Status(401));
    let ran = shell.pipe(lines(20), &format!("{EXTRACT} --jsonl"));
    let ran = ran.exits(1).says("19 not_tried");
    assert_eq!(ran.stderr.matches("check the key").count(), 1, "{ran:#?}");
}

#[test]
fn a_time_out_names_its_option_which_reaches_every_model() {
    let shell = Shell::with(|asked| asked.answer().after(600_000));
    let models = "--model openai/small --model openai/large";
    let line = format!("{EXTRACT} --report {models} --max-retries 0 --timeout 0.05");
    let ran = shell.pipe(text(0), &line).exits(1);
    assert_eq!(kinds(&ran.stdout), ["timeout"]);
    let advice = "timed out after 50ms; --timeout raises the limit";
    assert_eq!(ran.stderr.matches(advice).count(), 2, "{ran:#?}");

    let shell = Shell::new();
    let run = |options: &str| shell.pipe(text(0), &format!("{EXTRACT} --timeout {options}"));
    run("1e30").exits(0);
    run("0").exits(2).says("above 0");
    run("10m").exits(2).says("seconds");
    run("5 --model local/smollm2").exits(2).says("for a server");
}

#[test]
fn advice_names_nothing_of_rust() {
    let shell = Shell::new();
    let ran = shell.pipe(text(0), &format!("{EXTRACT} --model bedrock/nova"));
    assert!(!ran.exits(2).stderr.contains('`'));

    shell.write(
        "quote.json",
        r#"{"type": "string", "x-llm": {"verbatim": true}}"#,
    );
    let ran = shell.pipe(r#""words""#, "fix --schema quote.json").exits(1);
    ran.says("cannot be checked without the source text; fix has none");
}

#[test]
fn a_file_that_is_json_but_no_schema_is_refused() {
    let shell = Shell::new();
    let mistakes = [
        r#"{"title": "Lamp", "description": "A desk lamp.", "amount": 1}"#.to_owned(),
        r#"{"name": "string", "amount": "number"}"#.to_owned(),
        r#"{"type": "object", "name": {"type": "string"}}"#.to_owned(),
        format!(r#"{{"name": "order", "strict": true, "schema": {SCHEMA}}}"#),
    ];
    for mistake in mistakes {
        shell.write("schema.json", mistake);
        let ran = shell.pipe(text(0), EXTRACT);
        ran.exits(2).says("it describes no value");
    }
    assert!(shell.server.take_requests().is_empty());

    for meant in ["{}", &SCHEMA.replacen('{', r#"{"version": 2,"#, 1)] {
        shell.write("schema.json", meant);
        shell.pipe(text(0), EXTRACT).exits(0);
    }
}

#[test]
fn many_texts_that_are_taken_as_one_get_one_warning() {
    let shell = Shell::new();
    shell.write("export.json", format!("[\n{}]", lines(1)));
    shell.write("ROWS.CSV", text(0));
    shell.write("in.jsonl", lines(1));
    for files in ["-", "export.json export.json", "ROWS.CSV", "in.jsonl"] {
        let ran = shell.pipe(lines(2), &format!("{EXTRACT} {files}"));
        assert_eq!(ran.stderr.matches("as one text").count(), 1, "{ran:#?}");
    }
    let ran = shell.pipe(format!(r#"{{"order": "{}"}}"#, text(0)), EXTRACT);
    assert!(!ran.exits(0).stderr.contains("warning"));
}

#[test]
fn input_with_no_line_of_the_right_form_is_told_that_form() {
    let shell = Shell::new();
    let line = format!("{EXTRACT} --jsonl");
    for input in [text(0), r#"{"body": "A lamp."}"#.to_owned()] {
        let ran = shell.pipe(input, &line);
        ran.exits(1).says("Without it, each file is one text.");
    }
    let ran = shell.pipe(lines(1) + "oops", &line).exits(1);
    assert!(!ran.stderr.contains("Without it"));
}

#[test]
fn a_missing_folder_for_the_results_is_named() {
    for option in ["--out", "--html"] {
        let ran = Shell::new().pipe(text(0), &format!("{EXTRACT} {option} gone/results"));
        ran.exits(2).says("gone/results: there is no folder gone");
    }
}
