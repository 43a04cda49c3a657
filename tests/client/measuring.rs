use std::sync::{Arc, Mutex};

use json_repair::*;

use super::{GOOD, TEXT};
use json_repair_tests::types::Ticket;

#[tokio::test]
async fn stats_count_each_outcome_and_the_hook_sees_each_reply() {
    let paid = Reply::new(GOOD).with_usage(Usage::new(30, 12));
    let model = Scripted::new()
        .then(Ok(paid))
        .reply(format!("Sure: {GOOD}"))
        .reply("{}")
        .reply(GOOD)
        .reply("no")
        .reply("no")
        .refusal("no");
    let seen = Arc::new(Mutex::new(Vec::new()));
    let hook = Arc::clone(&seen);
    let client = model
        .client()
        .max_repairs(1)
        .on_attempt(move |attempt| hook.lock().unwrap().push(attempt.reply.clone()));
    for _ in 0..5 {
        let _ = Ticket::extract(&client, TEXT).await;
    }
    let stats = client.stats();
    assert_eq!(
        stats.to_string(),
        "1 first try, 1 fixed locally, 1 repaired (1 shape), 2 failed (1 syntax); repair rate 50.0%; 7 calls, 42 tokens"
    );
    assert_eq!(stats.repaired_by_layer[Layer::Shape], 1);
    assert_eq!(
        seen.lock().unwrap()[1..3],
        [format!("Sure: {GOOD}"), "{}".to_owned()]
    );
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[tokio::test]
async fn the_log_warns_once_of_a_high_repair_rate_and_holds_no_text() {
    // With one dispatcher only, tracing caches "no interest" from other tests' threads.
    let _other = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::default());
    let log = Log::default();
    let writer = log.clone();
    let _guard = tracing::subscriber::set_default(
        tracing_subscriber::fmt()
            .with_max_level(tracing::Level::TRACE)
            .with_writer(move || writer.clone())
            .finish(),
    );
    let text = || String::from_utf8(log.0.lock().unwrap().clone()).unwrap();

    let client = Scripted::new()
        .otherwise(|_| Ok(Reply::new(r#"{"category": "PRIVATE", "PRIVATE": 1}"#)))
        .client()
        .max_repairs(0);
    for done in 1..=80 {
        Ticket::extract(&client, "PRIVATE").await.unwrap_err();
        assert_eq!(text().matches("WARN").count(), usize::from(done >= 50));
    }
    assert!(text().contains("extract{") && text().contains("shape") && !text().contains("PRIVATE"));
}
