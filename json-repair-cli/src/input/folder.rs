//! A folder that stands for the files in it.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::stop::Stop;

/// Every file under `folder`, by name. Hidden ones are left out, as a shell's `*` leaves them.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>, Stop> {
    let is_shown = |entry: &DirEntry| entry.depth() == 0 || !has_hidden_name(entry.path());
    let entries = WalkDir::new(folder).sort_by_file_name().follow_links(true);
    let mut files = Vec::new();
    for entry in entries.into_iter().filter_entry(is_shown) {
        let entry = match entry {
            Ok(entry) => entry,
            // An editor's lock file is a hidden link that leads nowhere.
            Err(error) if error.depth() > 0 && error.path().is_some_and(has_hidden_name) => {
                continue;
            }
            Err(error) => return Err(Stop::misuse_of(folder, error)),
        };
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        } else if !entry.file_type().is_dir() {
            return Err(Stop::misuse_of(entry.path(), "it is no plain file"));
        }
    }
    if files.is_empty() {
        return Err(Stop::misuse_of(folder, "the folder has no files"));
    }
    Ok(files)
}

/// Whether `path`, which need not exist yet, is under `folder`.
pub fn contains(folder: &Path, path: &Path) -> bool {
    let (Ok(folder), Ok(path)) = (folder.canonicalize(), std::path::absolute(path)) else {
        return false;
    };
    let nearest = path.ancestors().find_map(|part| part.canonicalize().ok());
    nearest.is_some_and(|nearest| nearest.starts_with(folder))
}

fn has_hidden_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
}
