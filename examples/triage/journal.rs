//! A results file that is also the record of what is done, so the two cannot disagree.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Failure;
use crate::input::Mail;

/// How every line starts.
const OPENING: &str = r#"{"mail":"#;

pub struct Journal {
    file: File,
    pub path: PathBuf,
    /// The hash of each mail that had a line when the file was opened.
    pub done: HashMap<u64, u32>,
    pub len: usize,
}

#[derive(Deserialize)]
struct Entry {
    mail: u64,
    hash: u32,
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        Self::resume(path).map_err(|error| format!("{}: {error}", path.display()).into())
    }

    fn resume(path: &Path) -> Result<Self, Failure> {
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err("another run is writing to it".into());
        }
        let (mut done, mut whole, mut line) = (HashMap::new(), 0, Vec::new());
        let mut reader = BufReader::new(file.try_clone()?);
        while reader.read_until(b'\n', &mut line)? > 0 {
            let text = line
                .strip_prefix("\u{feff}".as_bytes())
                .unwrap_or(&line)
                .trim_ascii();
            let is_ended = line.ends_with(b"\n");
            match serde_json::from_slice::<Entry>(text) {
                Ok(entry) => {
                    done.insert(entry.mail, entry.hash);
                    if !is_ended {
                        // The reader shares the file's position, which this leaves at the end.
                        file.write_all(b"\n")?;
                    }
                }
                Err(_) if text.is_empty() => {}
                // A kill tore this line. Its mail is done again.
                Err(_) if !is_ended && text.iter().zip(OPENING.as_bytes()).all(|(a, b)| a == b) => {
                    file.set_len(whole)?
                }
                Err(error) => {
                    return Err(format!(
                        "it holds something other than this program's results ({error})"
                    )
                    .into());
                }
            }
            whole += line.len() as u64;
            line.clear();
        }
        Ok(Self {
            file,
            path: path.to_owned(),
            len: done.len(),
            done,
        })
    }

    /// One write for the whole line, and no buffer that a kill could lose.
    pub fn append(
        &mut self,
        mail: &Mail,
        key: &str,
        value: &impl Serialize,
    ) -> Result<(), Failure> {
        let (
            Mail {
                number, id, hash, ..
            },
            value,
        ) = (mail, serde_json::to_string(value)?);
        self.len += 1;
        let line = format!("{OPENING}{number},\"id\":{id},\"hash\":{hash},\"{key}\":{value}}}\n");
        self.file
            .write_all(line.as_bytes())
            .map_err(|error| format!("{}: {error}", self.path.display()).into())
    }
}
