//! Shows how far a download is.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

/// A progress bar, which indicatif draws only if standard error is a terminal, and clears on drop.
pub(super) struct Bar {
    bar: ProgressBar,
    /// The bytes received of each file.
    files: Mutex<HashMap<String, u64>>,
}

impl Bar {
    pub fn new(name: &str) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left");
        let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
        Self {
            bar: bar.with_message(name.to_owned()),
            files: Mutex::default(),
        }
    }

    /// A transfer may be reported both by file and in total, and one report may lag the other.
    fn advance_to(&self, bytes: u64) {
        self.bar.set_position(bytes.max(self.bar.position()));
    }
}

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else {
            return;
        };
        match event {
            // The whole download starts first, and then each of its files.
            DownloadEvent::Start { total_bytes, .. } if self.bar.length().is_none() => {
                let (model, size, cache) = (
                    self.bar.message(),
                    HumanBytes(*total_bytes),
                    hf_hub::resolve_cache_dir(),
                );
                let notice = format!(
                    "Downloading {model} ({size}) from Hugging Face into {}",
                    cache.display()
                );
                tracing::info!("{notice}");
                self.bar.println(notice);
                self.bar.set_length(*total_bytes);
            }
            DownloadEvent::Progress { files } => {
                let mut received = self.files.lock().unwrap_or_else(PoisonError::into_inner);
                received.extend(
                    files
                        .iter()
                        .map(|file| (file.filename.clone(), file.bytes_completed)),
                );
                self.advance_to(received.values().sum());
            }
            DownloadEvent::AggregateProgress {
                bytes_completed, ..
            } => self.advance_to(*bytes_completed),
            DownloadEvent::Start { .. } | DownloadEvent::Complete => {}
        }
    }
}
