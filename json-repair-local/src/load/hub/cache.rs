//! Finds the Hugging Face cache.
//!
//! hf-hub's own choice is under `/tmp` whenever `HOME` is unset, as it is on Windows and for many
//! services. Anyone could put a model there, and a restart would empty it.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// The variables that name a folder, strongest first, each with the cache's path inside it.
const VARIABLES: [(&str, &[&str]); 4] = [
    ("HF_HUB_CACHE", &[]),
    ("HUGGINGFACE_HUB_CACHE", &[]),
    ("HF_HOME", &["hub"]),
    ("XDG_CACHE_HOME", &["huggingface", "hub"]),
];

/// The folder that Hugging Face's Python library uses too, so that the two share their models.
pub(super) fn folder() -> Result<PathBuf> {
    choose(|name| std::env::var_os(name), std::env::home_dir())
}

fn choose(variable: impl Fn(&str) -> Option<OsString>, home: Option<PathBuf>) -> Result<PathBuf> {
    for (name, inner) in VARIABLES {
        if let Some(value) = variable(name)
            && !value.is_empty()
        {
            let mut folder = PathBuf::from(value);
            folder.extend(inner);
            return Ok(folder);
        }
    }
    let mut folder = home.context(
        "there is no such folder or file, and no home folder to download into; set HF_HOME",
    )?;
    folder.extend([".cache", "huggingface", "hub"]);
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::process::Command;

    use super::*;

    fn chosen(set: &[(&str, &str)], home: Option<&str>) -> Result<PathBuf> {
        let variable = |wanted: &str| {
            let (_, value) = set.iter().find(|(name, _)| *name == wanted)?;
            Some(value.into())
        };
        choose(variable, home.map(PathBuf::from))
    }

    #[test]
    fn the_strongest_variable_wins() {
        let set = [
            ("HF_HUB_CACHE", "/a"),
            ("HUGGINGFACE_HUB_CACHE", "/b"),
            ("HF_HOME", "/c"),
            ("XDG_CACHE_HOME", "/d"),
            ("HF_HOME", ""),
        ];
        let folders = [
            "/a",
            "/b",
            "/c/hub",
            "/d/huggingface/hub",
            "/me/.cache/huggingface/hub",
        ];
        for (first, expected) in folders.into_iter().enumerate() {
            let folder = chosen(&set[first..], Some("/me")).unwrap();
            assert_eq!(folder, Path::new(expected));
        }
    }

    #[test]
    fn no_home_is_an_error() {
        let error = chosen(&[], None).unwrap_err();
        assert!(error.to_string().contains("set HF_HOME"), "{error}");
    }

    /// A test cannot safely change its own environment, so this one runs again without `HOME`.
    #[test]
    fn an_unset_home_does_not_lead_to_tmp() {
        if std::env::var_os("HOME").is_none() {
            match crate::load::hub::Hub::from_env() {
                Ok(hub) => assert!(!hub.cache.starts_with("/tmp"), "{:?}", hub.cache),
                Err(error) => assert!(error.to_string().contains("set HF_HOME"), "{error}"),
            }
            return;
        }
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.arg("an_unset_home_does_not_lead_to_tmp");
        again.env_remove("HOME");
        for (name, _) in VARIABLES {
            again.env_remove(name);
        }
        let report = String::from_utf8(again.output().unwrap().stdout).unwrap();
        assert!(report.contains("ok. 1 passed"), "{report}");
    }
}
