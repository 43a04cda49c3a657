use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use json_repair::*;

/// Answers with the number in the text.
fn echo(request: &Request) -> Result<Reply, ModelError> {
    let digits: String = request
        .messages
        .last()
        .unwrap()
        .text
        .chars()
        .filter(char::is_ascii_digit)
        .collect();
    Ok(Reply::new(digits).with_usage(Usage::new(40, 10)))
}

#[tokio::test]
async fn texts_are_read_only_as_there_is_room() {
    let read = Cell::new(0);
    let texts = (0..)
        .inspect(|_| read.set(read.get() + 1))
        .map(|n: u32| n.to_string());
    let results: Vec<_> = u32::extract_all(&Scripted::new().otherwise(echo).client(), texts)
        .concurrency(4)
        .take(10)
        .collect()
        .await;
    assert!(
        results
            .iter()
            .all(|(index, result)| *result.as_ref().unwrap() as usize == *index)
    );
    assert!(read.get() <= 14, "{}", read.get());
}

#[tokio::test]
async fn results_come_as_they_finish_or_in_order() {
    let slow_first = || {
        Scripted::new()
            .delay(Duration::from_millis(50))
            .reply("0")
            .refusal("no")
            .otherwise(echo)
            .client()
    };
    let summary = |(index, result): (usize, Result<u32, Error>)| (index, result.ok());
    let finished: Vec<_> = u32::extract_all(&slow_first(), stream::iter(["0", "1", "2"]))
        .map(summary)
        .collect()
        .await;
    assert_eq!(finished, [(1, None), (2, Some(2)), (0, Some(0))]);
    let ordered: Vec<_> = u32::extract_all(&slow_first(), &["0", "1", "2"])
        .ordered()
        .map(summary)
        .collect()
        .await;
    assert_eq!(ordered, [(0, Some(0)), (1, None), (2, Some(2))]);
}

#[tokio::test]
async fn an_error_that_dooms_them_all_stops_the_job() {
    let model = Scripted::new()
        .delay(Duration::from_secs(3600))
        .reply("0")
        .reply("1")
        .then(Err(ModelError::new(ErrorKind::Auth, "bad key")));
    let job = u32::extract_all(&model.client(), (0..).map(|n: u32| n.to_string()))
        .concurrency(2)
        .ordered();
    let results: Vec<_> = job
        .map(|(index, result)| (index, result.map_err(|error| error.kind())))
        .collect()
        .await;
    assert_eq!(
        (results, model.requests().len()),
        (vec![(1, Ok(1)), (2, Err(ErrorKind::Auth))], 3)
    );
}

#[tokio::test]
async fn a_rate_limit_holds_back_every_call_of_the_client() {
    let (wait, start) = (Duration::from_millis(80), Instant::now());
    let client = Scripted::new()
        .rate_limit(wait)
        .otherwise(move |request| {
            if start.elapsed() < wait {
                Err(ModelError::other("sent during the pause"))
            } else {
                echo(request)
            }
        })
        .client();
    let results: Vec<_> = u32::extract_all(&client, ["0", "1", "2"]).collect().await;
    assert!(
        results.iter().all(|(_, result)| result.is_ok()),
        "{results:?}"
    );
}

#[tokio::test]
async fn requests_are_paced() {
    let job = u32::extract_all(&Scripted::new().otherwise(echo).client(), ["0", "1"])
        .requests_per_minute(1);
    assert_eq!(
        job.take_until(tokio::time::sleep(Duration::from_millis(50)))
            .count()
            .await,
        1
    );
}

#[tokio::test]
async fn when_the_budget_ends_the_untried_texts_are_named() {
    let failing = || Err(ModelError::new(ErrorKind::Rejected, "no"));
    let model = Scripted::new().then(failing()).otherwise(echo);
    let client = model.client();
    let job = u32::extract_all(&client, (0..100).map(|n| n.to_string()))
        .total_tokens(1000)
        .ordered();
    let kinds: Vec<_> = job
        .map(|(_, result)| result.err().map(|error| error.kind()))
        .collect()
        .await;
    let untried = kinds
        .iter()
        .filter(|kind| **kind == Some(ErrorKind::NotTried))
        .count();
    assert_eq!((kinds.len(), model.requests().len()), (100, 100 - untried));
    // The failed call is charged too.
    assert!(
        (700..=960).contains(&client.stats().usage.total()),
        "{}",
        client.stats()
    );
}
