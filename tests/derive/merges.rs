//! Set items and map keys that are equal only once they are built are never merged silently.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use json_repair::{IssueKind, LlmOutput};
use serde::Deserialize;

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize, LlmOutput)]
#[serde(from = "String")]
struct Lower(String);

impl From<String> for Lower {
    fn from(text: String) -> Self {
        Self(text.to_lowercase())
    }
}

/// `reply` has `"a"` and `"b"`. With `"A"` for `"b"` it must be refused at `path`.
#[track_caller]
fn assert_merge_is_refused<T: LlmOutput>(reply: &str, path: &str) {
    assert_eq!(crate::issues::<T>(reply), [""; 0]);
    let error = T::parse_reply(reply.replace(r#""b""#, r#""A""#))
        .err()
        .expect("an entry was lost");
    let [issue] = error.issues() else {
        panic!("{error}")
    };
    assert_eq!(issue.kind(), IssueKind::Duplicate);
    assert_eq!(
        issue.path().segments().len(),
        path.split_terminator('.').count(),
        "{error}"
    );
    assert!(issue.path().to_string().ends_with(path), "{error}");
}

#[test]
fn a_conversion_merges_nothing_at_any_depth() {
    assert_merge_is_refused::<BTreeSet<Lower>>(r#"["a", "b"]"#, "");
    assert_merge_is_refused::<BTreeMap<Box<Lower>, u8>>(r#"{"a": 1, "b": 2, "a": 1}"#, "");
    assert_merge_is_refused::<BTreeSet<BTreeSet<Lower>>>(r#"[["a", "b"], ["c"]]"#, "");
    assert_merge_is_refused::<BTreeMap<Lower, BTreeSet<Lower>>>(
        r#"{"K": ["a", "b"], "L": ["c"]}"#,
        "",
    );

    #[derive(Deserialize, LlmOutput)]
    #[serde(tag = "kind")]
    enum Tagged {
        Flat {
            size: u8,
            #[serde(flatten)]
            rest: BTreeMap<Lower, u8>,
        },
    }
    assert_merge_is_refused::<Tagged>(r#"{"kind": "Flat", "size": 1, "a": 1, "b": 2}"#, "");
}

#[test]
fn neither_a_wire_type_nor_a_default_hides_a_merge() {
    type Wire = BTreeMap<u8, BTreeSet<Lower>>;
    #[derive(Deserialize, LlmOutput)]
    #[serde(from = "Wire")]
    struct Counted(usize);
    impl From<Wire> for Counted {
        fn from(wire: Wire) -> Self {
            Self(wire.len())
        }
    }
    fn one_tag() -> BTreeSet<Lower> {
        BTreeSet::from([Lower("z".into())])
    }
    #[derive(Deserialize, LlmOutput)]
    struct Holder {
        counted: Option<Counted>,
        #[serde(default = "one_tag")]
        left: BTreeSet<Lower>,
        #[serde(default = "one_tag")]
        right: BTreeSet<Lower>,
    }
    assert_merge_is_refused::<Holder>(r#"{"counted": {"1": ["a", "b"], "2": []}}"#, "counted");
    assert_merge_is_refused::<Holder>(r#"{"right": ["a", "b"]}"#, "right");
}

#[test]
fn a_type_s_own_equality_merges_nothing() {
    assert!(HashSet::<PathBuf>::parse_reply(r#"["a/b", "a//b"]"#).is_err());
    assert_eq!(
        HashSet::<PathBuf>::parse_reply(r#"["a/b", "a/c"]"#)
            .unwrap()
            .len(),
        2
    );

    #[derive(PartialEq, Eq, Hash, Deserialize, LlmOutput)]
    struct Item {
        #[serde(default)]
        count: u8,
    }
    assert!(HashSet::<Item>::parse_reply(r#"[{}, {"count": 0}]"#).is_err());
    assert_eq!(
        HashSet::<Item>::parse_reply(r#"[{}, {"count": 1}]"#)
            .unwrap()
            .len(),
        2
    );
}
