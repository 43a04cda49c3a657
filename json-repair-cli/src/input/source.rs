//! The files that input comes from.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use same_file::Handle;

use super::folder::files_in;
use crate::stop::{Stop, say};

/// A file, or standard input.
#[derive(Clone)]
pub struct Source {
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    /// All that a pipe gave, if it has to be read more than once.
    copy: Option<Arc<File>>,
}

impl Source {
    /// Standard input stands in for no path, and for `-`. A folder stands for its files.
    pub fn all(paths: &[PathBuf]) -> Result<Vec<Self>, Stop> {
        if paths.is_empty() {
            return Ok(vec![Self::new(None)?]);
        }
        let mut sources = Vec::new();
        for path in paths {
            if !path.is_dir() {
                sources.push(Self::new(Some(path))?);
                continue;
            }
            for file in files_in(path)? {
                sources.push(Self::new(Some(&file))?);
            }
        }
        if sources
            .iter()
            .filter(|source| source.path.is_none())
            .count()
            > 1
        {
            return Err(Stop::Misuse("standard input is given twice".to_owned()));
        }
        Ok(sources)
    }

    /// Fails for a file that is not there, so that a misspelt name costs no call.
    pub fn new(path: Option<&Path>) -> Result<Self, Stop> {
        let path = path.filter(|path| *path != Path::new("-"));
        if let Some(path) = path {
            let metadata = path
                .metadata()
                .map_err(|error| Stop::misuse_of(path, error))?;
            if metadata.is_dir() {
                return Err(Stop::misuse_of(path, "it is a folder; name one file"));
            }
        } else if io::stdin().is_terminal() {
            say("Reading standard input, since no file is named.");
        }
        Ok(Self {
            path: path.map(Path::to_owned),
            copy: None,
        })
    }

    pub fn name(&self) -> String {
        match &self.path {
            Some(path) => path.display().to_string(),
            None => "standard input".to_owned(),
        }
    }

    pub fn open(&self) -> io::Result<Box<dyn Read>> {
        match (&self.copy, &self.path) {
            (Some(copy), _) => {
                let mut copy = Arc::clone(copy);
                copy.rewind()?;
                Ok(Box::new(copy))
            }
            (None, Some(path)) => Ok(Box::new(File::open(path)?)),
            (None, None) => Ok(Box::new(io::stdin().lock())),
        }
    }

    pub fn can_be_read_again(&self) -> bool {
        // On some systems, /dev/stdin looks like a plain file and yet goes on where it stopped.
        let is_plain = |path: &Path| {
            path.is_file() && !path.starts_with("/dev/stdin") && !path.starts_with("/dev/fd")
        };
        self.copy.is_some() || self.path.as_deref().is_some_and(is_plain)
    }

    /// Drains a pipe into a nameless file, which is gone when the process is.
    pub fn keep_for_rereading(&mut self) -> Result<(), Stop> {
        if self.can_be_read_again() {
            return Ok(());
        }
        let copied = tempfile::tempfile().and_then(|mut copy| {
            io::copy(&mut self.open()?, &mut copy)?;
            Ok(copy)
        });
        let copy = copied.map_err(|error| {
            Stop::Broken(format!(
                "{} cannot be copied to a temporary file: {error}",
                self.name()
            ))
        })?;
        self.copy = Some(Arc::new(copy));
        Ok(())
    }

    /// Whether this is `file`, by any name.
    pub fn is(&self, file: &Handle) -> bool {
        let own = match &self.path {
            Some(path) => plain_file(path),
            None => Handle::stdin().ok(),
        };
        own.as_ref() == Some(file)
    }
}

/// The identity of a plain file. A named pipe is not opened, since that would use it up.
pub fn plain_file(path: &Path) -> Option<Handle> {
    if !path.is_file() {
        return None;
    }
    Handle::from_path(path).ok()
}
