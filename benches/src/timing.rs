use std::hint::black_box;
use std::time::{Duration, Instant};

pub type Contender<'a> = Box<dyn FnMut() + 'a>;

pub fn contender<'a, R>(mut work: impl FnMut() -> R + 'a) -> Contender<'a> {
    Box::new(move || drop(black_box(work())))
}

/// The median seconds per call of each contender. They take turns, so drift hits all alike.
pub fn race(contenders: &mut [Contender]) -> Vec<f64> {
    const ROUNDS: usize = 11;
    const BATCH: Duration = Duration::from_millis(4);
    let time = |work: &mut Contender, calls: u32| {
        let start = Instant::now();
        (0..calls).for_each(|_| work());
        start.elapsed()
    };
    let calls_per_batch = |work: &mut Contender| {
        (0..)
            .map(|power| 1 << power)
            .find(|&calls| time(work, calls) >= BATCH)
            .unwrap()
    };
    let calls: Vec<u32> = contenders.iter_mut().map(calls_per_batch).collect();
    let mut samples = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for (index, work) in contenders.iter_mut().enumerate() {
            samples[index].push(time(work, calls[index]).as_secs_f64() / f64::from(calls[index]));
        }
    }
    samples.into_iter().map(median).collect()
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn shown(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.0} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        _ => format!("{:.1} ms", seconds * 1e3),
    }
}
