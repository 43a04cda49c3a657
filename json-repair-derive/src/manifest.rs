//! The name that the user's manifest gives the runtime crate.
//!
//! proc-macro-crate does this too, but with three more crates than our build budget has room for.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use toml::de::{DeTable, DeValue};

const PACKAGE: &str = "json-repair";
const TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

pub fn runtime_name() -> String {
    // Kept by the manifest's text, since an editor's macro server outlives edits to it.
    static LAST: Mutex<Option<((String, PathBuf), String)>> = Mutex::new(None);

    let folder = std::env::var_os("CARGO_MANIFEST_DIR")
        .map(PathBuf::from)
        .unwrap_or_default();
    let manifest = (
        std::fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default(),
        folder,
    );
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    let (_, name) = match &mut *last {
        Some(known) if known.0 == manifest => known,
        last => {
            let name = key_in(&manifest.0, &manifest.1)
                .as_deref()
                .unwrap_or(PACKAGE)
                .replace('-', "_");
            last.insert((manifest, name))
        }
    };
    name.clone()
}

fn key_in(text: &str, folder: &Path) -> Option<String> {
    let manifest = DeValue::Table(DeTable::parse(text).ok()?.into_inner());
    let targets = entries(&manifest, "target").map(|(_, target)| target);
    let mut dependencies = [&manifest]
        .into_iter()
        .chain(targets)
        .flat_map(|scope| TABLES.into_iter().flat_map(|table| entries(scope, table)));
    let is_ours = |(key, dependency): &(&str, &DeValue)| match dependency.get("workspace") {
        Some(_) => {
            *key == PACKAGE
                || folder
                    .ancestors()
                    .find_map(|root| is_ours_in_workspace(root, key))
                    .unwrap_or(false)
        }
        None => package(key, dependency) == PACKAGE,
    };
    dependencies.find(is_ours).map(|(key, _)| key.to_owned())
}

/// `None` if `root` has no workspace that declares `key`.
fn is_ours_in_workspace(root: &Path, key: &str) -> Option<bool> {
    let text = std::fs::read_to_string(root.join("Cargo.toml")).ok()?;
    let manifest = DeTable::parse(&text).ok()?.into_inner();
    let dependency = manifest
        .get("workspace")?
        .get_ref()
        .get("dependencies")?
        .get_ref()
        .get(key)?;
    Some(package(key, dependency.get_ref()) == PACKAGE)
}

fn package<'a>(key: &'a str, dependency: &'a DeValue) -> &'a str {
    dependency
        .get("package")
        .and_then(|package| package.get_ref().as_str())
        .unwrap_or(key)
}

fn entries<'a, 't>(
    scope: &'a DeValue<'t>,
    table: &str,
) -> impl Iterator<Item = (&'a str, &'a DeValue<'t>)> + use<'a, 't> {
    let table = scope
        .get(table)
        .and_then(|table| table.get_ref().as_table());
    table
        .into_iter()
        .flatten()
        .map(|(key, value)| (&**key.get_ref(), value.get_ref()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_renamed_dependency_is_found_wherever_it_is_declared() {
        let root =
            std::env::temp_dir().join(format!("json-repair-manifest-{}", std::process::id()));
        let member = root.join("member");
        std::fs::create_dir_all(&member).unwrap();
        let workspace = "[workspace.dependencies]\nserde = '1'\nshared = { package = 'json-repair', path = 'x' }";
        std::fs::write(root.join("Cargo.toml"), workspace).unwrap();
        for (manifest, key) in [
            (
                "\u{feff}[dependencies]\r\nllm = { package = 'json-repair', path = 'x' }",
                Some("llm"),
            ),
            (
                "[target.'cfg(unix)'.dev-dependencies.my-llm]\npackage = 'json-repair'",
                Some("my-llm"),
            ),
            (
                "[dependencies]\nserde.workspace = true\nshared.workspace = true",
                Some("shared"),
            ),
            ("[dependencies]\nserde = '1'", None),
        ] {
            assert_eq!(
                super::key_in(manifest, &member).as_deref(),
                key,
                "{manifest}"
            );
        }
        std::fs::remove_dir_all(root).unwrap();
    }
}
