//! The embedded model, on tiny models that the tests write. Only the ignored test downloads one.

mod tiny;

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use futures_util::future::join_all;
use json_repair::{Attachment, Attempt, Client, Error, ErrorKind, Event, Finish, LlmOutput, Mode};
use serde::Deserialize;
use tempfile::TempDir;
use tiny::{CLOSE_LIST, END, OPEN_LIST, Tiny};

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
struct Switch {
    #[llm(one_of = "left,right")]
    side: String,
    on: bool,
    colour: Option<Colour>,
}

#[derive(Debug, PartialEq, Deserialize, LlmOutput)]
enum Colour {
    Red,
    Green,
}

#[derive(Debug, Deserialize, LlmOutput)]
struct Fixed {
    #[llm(one_of = "only")]
    choice: String,
}

/// `["é"]`, with the letter split between two tokens.
const ACCENT: [u32; 5] = [OPEN_LIST, 0xC3, 0xA9, CLOSE_LIST, END];
/// `["abababab…`
const ENDLESS: [u32; 4] = [OPEN_LIST, b'a' as u32, b'b' as u32, b'a' as u32];

fn connect(path: impl AsRef<Path>) -> Client {
    Client::connect(format!("local/{}", path.as_ref().display())).unwrap()
}

fn serve(tiny: Tiny) -> (Client, TempDir) {
    let folder = tiny.folder();
    (connect(&folder), folder)
}

async fn attempt<T: LlmOutput + Send>(client: &Client, text: &str) -> Attempt {
    let mut attempts = T::extract(client, text)
        .with_report()
        .await
        .unwrap()
        .report
        .attempts;
    assert_eq!(attempts.len(), 1);
    attempts.remove(0)
}

#[track_caller]
fn assert_fails(error: Error, kind: ErrorKind, cause: &str) {
    assert!(
        error.kind() == kind && error.to_string().contains(cause),
        "{error:?}"
    );
}

#[tokio::test]
async fn the_grammar_gets_valid_json_out_of_noise() {
    for name in ["llama", "qwen2", "qwen3"] {
        let (folder, gguf) = (Tiny::random(name).folder(), Tiny::random(name).gguf());
        for client in [connect(&folder), connect(gguf.path().join("model.gguf"))] {
            let Attempt {
                reply,
                fixes,
                finish,
                usage,
                ..
            } = attempt::<Switch>(&client.temperature(1.5), "a").await;
            assert!(
                reply.starts_with(r#"{"side": ""#) && fixes.is_empty(),
                "{reply}"
            );
            assert_eq!(
                (finish, usage.output),
                (Finish::Complete, reply.len() as u64)
            );
        }
    }
}

#[tokio::test]
async fn every_kind_of_type_has_a_grammar() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    #[allow(dead_code)]
    enum Node {
        Leaf {
            #[llm(email)]
            owner: String,
            #[llm(pattern = r"^\d+\b", non_empty)]
            code: String,
            weight: Option<f64>,
        },
        Branch {
            children: Vec<Node>,
            sizes: HashMap<u8, (i64, char)>,
            labels: BTreeSet<String>,
            rest: serde_json::Value,
        },
    }
    async fn start<T: LlmOutput + Send + std::fmt::Debug>(client: &Client) -> String {
        let report = match T::extract(client, "a").with_report().await {
            Ok(done) => done.report,
            Err(error) => error.report().clone(),
        };
        report.attempts[0].reply.clone()
    }
    let (client, _folder) =
        serve(Tiny::reciting(&[b'7'.into(), END]).with("max_position_embeddings", 2048));
    let client = client
        .mode(Mode::Schema)
        .max_output_tokens(10)
        .max_repairs(0);
    assert_eq!(start::<Node>(&client).await, r#"{"kind": ""#);
    assert_eq!(start::<serde_json::Value>(&client).await, "7");
    assert_eq!(start::<Option<f32>>(&client).await, "7");
}

#[tokio::test]
async fn fixed_text_is_filled_in_without_the_network() {
    let (client, _folder) = serve(Tiny::random("llama"));
    assert_eq!(Fixed::extract(&client, "a").await.unwrap().choice, "only");
    assert_eq!(
        attempt::<Fixed>(&client, "a").await.usage.cached,
        0,
        "the prompt was read"
    );
}

#[tokio::test]
async fn prompt_mode_leaves_the_model_free() {
    let (client, _folder) = serve(Tiny::reciting(&[
        b'o'.into(),
        b'k'.into(),
        b' '.into(),
        OPEN_LIST,
        b'x'.into(),
        CLOSE_LIST,
        END,
    ]));
    assert_eq!(
        attempt::<Vec<String>>(&client.mode(Mode::Prompt), "a")
            .await
            .reply,
        r#"ok ["x"]"#
    );
}

#[tokio::test]
async fn a_number_ends_where_the_model_ends_it() {
    let (client, _folder) = serve(Tiny::reciting(&[b'4'.into(), b'2'.into(), END]));
    assert_eq!(u32::extract(&client, "4213").await.unwrap(), 42);
}

#[tokio::test]
async fn drafts_right_or_wrong_leave_the_reply_alone() {
    let word = "drafts".bytes().map(u32::from);
    let (client, _folder) = serve(Tiny::reciting(
        &[vec![OPEN_LIST], word.collect(), vec![CLOSE_LIST, END]].concat(),
    ));
    for source in ["drafts", "drafts", "drags", "draftsman", "?", "drafts"] {
        assert_eq!(
            Vec::<String>::extract(&client, source).await.unwrap(),
            ["drafts"]
        );
    }
}

#[tokio::test]
async fn streams_whole_characters() {
    let (client, _folder) = serve(Tiny::reciting(&ACCENT));
    let mut events = Vec::<String>::extract(&client, "a").stream();
    let mut partials = Vec::new();
    let value = loop {
        match events.next().await.unwrap().unwrap() {
            Event::Partial(partial) => partials.push(partial.json()),
            Event::Retry(retry) => panic!("{retry:?}"),
            Event::Done(value) => break value,
        }
    };
    assert_eq!(value, ["é"]);
    assert!(
        partials.len() > 1 && !partials.concat().contains('\u{FFFD}'),
        "{partials:?}"
    );
}

#[tokio::test]
async fn a_reply_that_is_cut_off_gets_more_room() {
    let (client, _folder) = serve(Tiny::reciting(&ACCENT));
    let done = Vec::<String>::extract(&client, "a")
        .max_output_tokens(2)
        .with_report()
        .await
        .unwrap();
    let attempts: Vec<_> = done
        .report
        .attempts
        .iter()
        .map(|attempt| (attempt.finish.clone(), attempt.usage.output))
        .collect();
    assert_eq!(attempts, [(Finish::CutOff, 2), (Finish::Complete, 4)]);

    let error = Fixed::extract(&client, "a")
        .max_output_tokens(3)
        .max_repairs(0)
        .await
        .unwrap_err();
    let attempt = &error.report().attempts[0];
    assert_eq!(
        (&*attempt.reply, &attempt.finish),
        ("{\"c", &Finish::CutOff)
    );
}

#[tokio::test]
async fn the_context_bounds_the_source_and_the_reply() {
    let (client, _folder) = serve(Tiny::reciting(&ENDLESS).with("max_position_embeddings", 160));
    let error = Vec::<String>::extract(&client, "a".repeat(160))
        .await
        .unwrap_err();
    assert_fails(error, ErrorKind::ContextFull, "context holds 160");

    let error = Vec::<String>::extract(&client, "ababab").await.unwrap_err();
    let attempt = &error.report().attempts[0];
    assert_eq!(
        (&attempt.finish, attempt.usage.total()),
        (&Finish::ContextFull, 160)
    );
}

#[tokio::test]
async fn each_type_keeps_its_prefix() {
    let (client, folder) = serve(Tiny::reciting(&ACCENT));
    assert_eq!(attempt::<Vec<String>>(&client, "one").await.usage.cached, 0);
    // The model is loaded once.
    fs::remove_file(folder.path().join("config.json")).unwrap();
    let second = attempt::<Vec<String>>(&client, "two").await.usage;
    assert!(
        second.cached > second.input / 2 && second.cached < second.input,
        "{second:?}"
    );

    assert_eq!(attempt::<Switch>(&client, "two").await.usage.cached, 0);
    assert_eq!(
        attempt::<Vec<String>>(&client, "six").await.usage.cached,
        second.cached
    );
}

#[tokio::test]
async fn concurrent_callers_each_get_their_own_reply() {
    let (client, _folder) = serve(Tiny::reciting(&ACCENT));
    let texts = ["a", "bb", "ccc", "dddd"];
    let attempts = join_all(texts.map(|text| attempt::<Vec<String>>(&client, text))).await;
    let extra: Vec<_> = attempts
        .iter()
        .map(|attempt| attempt.usage.input - attempts[0].usage.input)
        .collect();
    assert_eq!(extra, [0, 1, 2, 3]);
}

/// The endless reply would hold the model for good. This runtime has one thread, too.
#[tokio::test]
async fn a_dropped_call_stops() {
    let (client, _folder) =
        serve(Tiny::reciting(&ENDLESS).with("max_position_embeddings", u32::MAX));
    let mut endless = Vec::<String>::extract(&client, "a")
        .max_output_tokens(u32::MAX)
        .stream();
    assert!(matches!(endless.next().await, Some(Ok(Event::Partial(_)))));
    drop(endless);
    assert_eq!(Fixed::extract(&client, "a").await.unwrap().choice, "only");
}

#[tokio::test]
async fn a_model_that_cannot_run_says_why() {
    let refused = async |path: &Path, cause: &str| {
        assert_fails(
            Fixed::extract(&connect(path), "a").await.unwrap_err(),
            ErrorKind::Config,
            cause,
        );
    };
    let llama = || Tiny::random("llama");
    let gemma = llama().with("model_type", "gemma3");
    refused(gemma.folder().path(), "`gemma3` is not supported").await;
    refused(
        &gemma.gguf().path().join("model.gguf"),
        "`gemma3` is not supported",
    )
    .await;
    refused(
        llama()
            .with("rope_scaling", serde_json::json!({"type": "yarn"}))
            .folder()
            .path(),
        "`yarn`",
    )
    .await;
    refused(
        llama().with("rms_norm_eps", "small").folder().path(),
        "no valid `rms_norm_eps`",
    )
    .await;
    refused(
        llama().with("vocab_size", 256).folder().path(),
        "261 tokens, but the weights have 256",
    )
    .await;

    let (folder, gguf) = (llama().folder(), llama().gguf());
    for (model, file, cause) in [
        (
            folder.path().to_owned(),
            folder.path().join("model.safetensors"),
            "cut short",
        ),
        (
            gguf.path().join("model.gguf"),
            gguf.path().join("model.gguf"),
            "remaining in file",
        ),
    ] {
        let bytes = fs::read(&file).unwrap();
        fs::write(&file, &bytes[..bytes.len() - 99]).unwrap();
        refused(&model, cause).await;
    }
    refused(&folder.path().join("config.json"), "as a GGUF file").await;
    refused(&folder.path().join("absent"), "no such folder or file").await;
    fs::write(folder.path().join("tokenizer_config.json"), "{}").unwrap();
    refused(folder.path(), "no chat template").await;
}

#[tokio::test]
async fn a_failed_load_is_tried_again() {
    let (client, folder) = serve(Tiny::random("llama"));
    let (weights, shard) = (
        folder.path().join("model.safetensors"),
        "model-00001-of-00001.safetensors",
    );
    fs::rename(&weights, folder.path().join(shard)).unwrap();
    assert_fails(
        Fixed::extract(&client, "a").await.unwrap_err(),
        ErrorKind::Config,
        "model.safetensors",
    );

    let index = serde_json::json!({"weight_map": {"lm_head.weight": shard}});
    fs::write(
        folder.path().join("model.safetensors.index.json"),
        index.to_string(),
    )
    .unwrap();
    assert_eq!(Fixed::extract(&client, "a").await.unwrap().choice, "only");
}

#[tokio::test]
async fn a_request_it_cannot_serve_says_why() {
    let (client, _folder) = serve(Tiny::random("llama"));
    let extract = || Fixed::extract(&client, "a");
    assert_fails(
        extract()
            .attach(Attachment::pdf(*b"%PDF"))
            .await
            .unwrap_err(),
        ErrorKind::Rejected,
        "only text",
    );
    assert_fails(
        extract().temperature(-1.0).await.unwrap_err(),
        ErrorKind::Config,
        "temperature",
    );
    assert_fails(
        extract().mode(Mode::Tool).await.unwrap_err(),
        ErrorKind::Config,
        "no tool mode",
    );
}

#[tokio::test]
#[ignore = "downloads 270 MB"]
async fn a_real_model_extracts() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Person {
        name: String,
        age: u8,
    }
    let client = Client::connect("local/HuggingFaceTB/SmolLM2-135M-Instruct").unwrap();
    let person = Person::extract(&client, "Ada Lovelace is 36 years old.")
        .await
        .unwrap();
    assert_eq!((&*person.name, person.age), ("Ada Lovelace", 36));
}
