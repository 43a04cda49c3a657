//! Shows how far a download is.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};

/// A progress bar, which indicatif draws only if standard error is a terminal, and clears on drop.
pub(super) struct Bar {
    bar: ProgressBar,
    model: String,
    cache: PathBuf,
    /// The bytes received of each file.
    received: Mutex<HashMap<String, u64>>,
}

impl Bar {
    pub fn new(model: &str, cache: &Path) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left");
        Self {
            bar: ProgressBar::no_length().with_style(style.expect("the template is valid")),
            model: model.to_owned(),
            cache: cache.to_owned(),
            received: Mutex::default(),
        }
    }

    fn start(&self, total_bytes: u64) {
        // The whole download starts first. The later starts are those of its files.
        if self.bar.length().is_some() {
            return;
        }
        let notice = format!(
            "Downloading {} ({}) from Hugging Face into {}",
            self.model,
            HumanBytes(total_bytes),
            self.cache.display()
        );
        tracing::info!("{notice}");
        self.bar.println(notice);
        self.bar.set_length(total_bytes);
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
            DownloadEvent::Start { total_bytes, .. } => self.start(*total_bytes),
            DownloadEvent::Progress { files } => {
                let mut received = self.received.lock().unwrap_or_else(PoisonError::into_inner);
                for file in files {
                    received.insert(file.filename.clone(), file.bytes_completed);
                }
                self.advance_to(received.values().sum());
            }
            DownloadEvent::AggregateProgress {
                bytes_completed, ..
            } => self.advance_to(*bytes_completed),
            DownloadEvent::Complete => {}
        }
    }
}
