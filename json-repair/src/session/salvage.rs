//! Sorts the items of an answer that has failed into the good and the bad.

use std::collections::{HashMap, HashSet};

use super::context::{Context, ReadAs};
use super::item::Item;
use super::portion::{Owners, Portion, is_item, portions};
use crate::check::{Issue, IssueKind, Layer};
use crate::read::{Content, Tree};
use crate::shape::{Path, Segment};

/// The items of a draft, by their paths in it.
#[derive(Default)]
pub(super) struct Sorted {
    /// Those that pass every rule for one item.
    pub good: Vec<Path>,
    pub bad: Vec<(Path, Vec<Issue>)>,
    /// The draft passes once the bad items are out.
    #[cfg_attr(not(feature = "chunks"), allow(dead_code))]
    pub rest_is_valid: bool,
}

/// The reader stops at the first layer that fails, and lists only so many issues. So an item is good
/// only once a reading without the bad ones has come through to the last layer.
pub(super) fn sort(context: Context, sorting: Sorting, read: &mut ReadAs) -> Sorted {
    let Some(draft) = context.draft.filter(|draft| draft.is_divisible) else {
        return Sorted::default();
    };
    let tree = draft.tree(context.shape, context.reader);
    let mut sorted = Sorted {
        good: sorting.paths(context, tree),
        ..Sorted::default()
    };
    if sorted.good.is_empty() {
        return sorted;
    }
    let witness = context.source.map(|source| source as _);
    let mut rest = tree.clone();
    let mut error = draft.error.clone();
    loop {
        let paths = sorting.paths(context, &rest);
        let owners = Owners::new(paths.iter());
        let mut issues = vec![Vec::new(); paths.len()];
        for issue in error.issues() {
            if let Some(index) = owners.of(issue.path()) {
                issues[index].push(moved(issue, &sorted.good[index]));
            }
        }
        if issues.iter().all(Vec::is_empty) {
            let is_uncheckable = |issue: &Issue| issue.kind() == IssueKind::Uncheckable;
            if error.layer() < Layer::Semantic
                || error.unlisted() > 0
                || error.issues().iter().any(is_uncheckable)
            {
                sorted.good.clear();
            }
            return sorted;
        }
        for (path, issues) in std::mem::take(&mut sorted.good).into_iter().zip(issues) {
            if issues.is_empty() {
                sorted.good.push(path);
            } else {
                sorted.bad.push((path, issues));
            }
        }
        rest = without(tree, &sorted.bad);
        match read(context.reader, context.shape, &rest.to_string(), witness).result {
            Ok(()) => {
                sorted.rest_is_valid = true;
                return sorted;
            }
            Err(next) => error = next,
        }
    }
}

/// What is sorted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sorting {
    Items,
    /// Other values too, which a chunk's answer can do without.
    #[cfg_attr(not(feature = "chunks"), allow(dead_code))]
    Portions,
}

impl Sorting {
    fn paths(self, context: Context, tree: &Tree) -> Vec<Path> {
        let paths = portions(context.shape, tree)
            .into_iter()
            .map(|portion| portion.path);
        paths
            .filter(|path| self == Self::Portions || is_item(path))
            .collect()
    }
}

/// The items of the draft that are known to be good or bad, in order.
pub(super) fn items(context: Context, read: &mut ReadAs) -> Vec<Item> {
    let Some(draft) = context.draft_tree() else {
        return Vec::new();
    };
    let sorted = sort(context, Sorting::Items, read);
    let good = sorted.good.into_iter().map(|path| (path, Vec::new()));
    let mut issues: HashMap<_, _> = good.chain(sorted.bad).collect();
    let item = |portion: Portion| {
        Some(Item {
            issues: issues.remove(&portion.path)?,
            path: portion.path,
            json: portion.tree.to_string(),
            range: None,
        })
    };
    portions(context.shape, draft)
        .into_iter()
        .filter_map(item)
        .collect()
}

/// An issue inside a portion, for that portion standing at `path`, which is as long as its old one.
pub(super) fn moved(issue: &Issue, path: &Path) -> Issue {
    let inside = &issue.path().segments()[path.segments().len()..];
    let path = path.segments().iter().chain(inside).cloned().collect();
    Issue::new(path, issue.message(), issue.kind())
}

fn without(tree: &Tree, bad: &[(Path, Vec<Issue>)]) -> Tree {
    let bad: HashSet<_> = bad.iter().map(|(path, _)| path.segments()).collect();
    let mut rest = tree.clone();
    if bad.contains(&[][..]) {
        return Content::Null.into();
    }
    remove(&mut rest, &mut Vec::new(), &bad);
    rest
}

fn remove(tree: &mut Tree, path: &mut Vec<Segment>, bad: &HashSet<&[Segment]>) {
    match &mut tree.content {
        Content::List(items) => {
            let mut index = 0;
            items.retain(|_| {
                path.push(Segment::Index(index));
                let is_bad = bad.contains(path.as_slice());
                path.pop();
                index += 1;
                !is_bad
            });
        }
        Content::Object(members) => {
            members.retain_mut(|(key, value)| {
                path.push(Segment::Key(key.clone()));
                let is_bad = bad.contains(path.as_slice());
                if !is_bad {
                    remove(value, path, bad);
                }
                path.pop();
                !is_bad
            });
        }
        _ => {}
    }
}
