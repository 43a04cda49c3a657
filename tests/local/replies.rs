//! What the model can write, under a grammar and without one.

use std::collections::{BTreeSet, HashMap};

use json_repair::{Client, ErrorKind, Finish, LlmOutput, Mode};
use serde::Deserialize;

use crate::support::{Fixed, Switch, attempt, connect, listing, serve};
use crate::tiny::{CLOSE_LIST, END, OPEN_LIST, TWO_ZEROS, Tiny, bytes};

/// The first reply, whether or not it gives a value.
async fn first_reply<T: LlmOutput + Send>(client: &Client) -> String {
    let report = match T::extract(client, "a").with_report().await {
        Ok(done) => done.report,
        Err(error) => error.report().clone(),
    };
    report.attempts[0].reply.clone()
}

#[tokio::test]
async fn the_grammar_gets_valid_json_out_of_noise() {
    for name in ["llama", "qwen2", "qwen3", "smollm3"] {
        let tiny = Tiny::random(name).with("max_position_embeddings", 4096);
        let folder = tiny.folder();
        let gguf = tiny.gguf();
        for client in [connect(&folder), connect(gguf.path().join("model.gguf"))] {
            let attempt = attempt::<Switch>(&client.temperature(1.5), "a").await;
            assert!(attempt.reply.starts_with(r#"{"side": ""#), "{attempt:?}");
            assert!(attempt.fixes.is_empty(), "{attempt:?}");
            assert_eq!(attempt.finish, Finish::Complete);
            assert_eq!(attempt.usage.output, attempt.reply.len() as u64);
        }
    }
}

#[tokio::test]
async fn every_kind_of_type_has_a_grammar() {
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    #[allow(dead_code, reason = "only the type's schema is used")]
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
    let (client, _folder) = serve(Tiny::reciting(&[b'7'.into(), END]));
    let client = client.mode(Mode::Schema).max_output_tokens(10);
    let client = client.max_repairs(0);
    assert_eq!(first_reply::<Node>(&client).await, r#"{"kind": ""#);
    assert_eq!(first_reply::<serde_json::Value>(&client).await, "7");
    assert_eq!(first_reply::<Option<f32>>(&client).await, "7");
}

#[tokio::test]
async fn fixed_text_is_filled_in_without_the_network() {
    let (client, _folder) = serve(Tiny::random("llama"));
    assert_eq!(Fixed::extract(&client, "a").await.unwrap().choice, "only");
    let again = attempt::<Fixed>(&client, "a").await;
    assert_eq!(again.usage.cached, 0, "the prompt was read");
}

#[tokio::test]
async fn prompt_mode_leaves_the_model_free() {
    let list = vec![OPEN_LIST, b'x'.into(), CLOSE_LIST, END];
    let (client, _folder) = serve(Tiny::reciting(&[bytes("ok "), list].concat()));
    let attempt = attempt::<Vec<String>>(&client.mode(Mode::Prompt), "a").await;
    assert_eq!(attempt.reply, r#"ok ["x"]"#);
}

#[tokio::test]
async fn a_number_ends_where_the_model_ends_it() {
    let (client, _folder) = serve(Tiny::reciting(&[bytes("42"), vec![END]].concat()));
    assert_eq!(u32::extract(&client, "4213").await.unwrap(), 42);
}

#[tokio::test]
async fn a_fraction_is_not_cut_to_a_whole_number() {
    let (client, _folder) = serve(Tiny::reciting(&[bytes("12.5"), vec![END]].concat()));
    let error = u32::extract(&client, "a").max_repairs(0).await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Invalid);
    assert_eq!(error.report().attempts[0].reply, "12.5");
}

#[tokio::test]
async fn a_comma_does_not_cut_a_number_short() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Bill {
        total: u32,
    }
    let (client, _folder) = serve(Tiny::reciting(&[bytes(" 1,250}"), vec![END]].concat()));
    let report = match Bill::extract(&client, "Total 1,250").with_report().await {
        Ok(done) => {
            assert_eq!(done.value.total, 1250);
            done.report
        }
        Err(error) => error.report().clone(),
    };
    assert_eq!(report.attempts[0].reply, r#"{"total": 1,250}"#);
}

#[tokio::test]
async fn an_escape_comes_out_as_the_model_meant_it() {
    let accent = [bytes(r"Jos\u"), vec![TWO_ZEROS], bytes("e9")].concat();
    for (tokens, meant) in [(accent, "José"), (bytes(r"a\/b"), "a/b")] {
        let (client, _folder) = serve(listing(&tokens));
        let names = Vec::<String>::extract(&client, meant).await.unwrap();
        assert_eq!(names, [meant]);
    }
}

#[tokio::test]
async fn a_lone_backslash_is_not_made_into_an_escape() {
    for text in [r"C:\Work", r"\frac"] {
        let (client, _folder) = serve(listing(&bytes(text)));
        let reply = first_reply::<Vec<String>>(&client).await;
        assert_eq!(reply, format!(r#"["{text}"]"#));
        if let Ok(value) = Vec::<String>::extract(&client, text).await {
            assert_eq!(value, [text]);
        }
    }
}

#[tokio::test]
async fn drafts_right_or_wrong_leave_the_reply_alone() {
    let (client, _folder) = serve(listing(&bytes("drafts")));
    for source in ["drafts", "drafts", "drags", "draftsman", "?", "drafts"] {
        let words = Vec::<String>::extract(&client, source).await.unwrap();
        assert_eq!(words, ["drafts"]);
    }
}
