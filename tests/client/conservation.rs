//! A property of the whole loop: whatever a model answers to repairs, every value of the result was
//! given for that place, and no good data is gone.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use json_repair::session::{Session, Settings, Step};
use json_repair::*;
use json_repair_tests::seeds;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

macro_rules! derived {
    ($($item:item)*) => { $(#[derive(Debug, Serialize, Deserialize, LlmOutput)] $item)* };
}

derived! {
    struct Line { name: String, #[llm(max = 9000)] qty: u32, note: Option<String> }
    struct Cart { name: Option<String>, #[llm(max = 9000)] qty: Option<u32>, #[serde(default)] lines: Vec<Line> }
    struct Folder { name: String, #[llm(max = 9000)] qty: Option<u32>, #[serde(default)] lines: Vec<Folder> }
    struct Depot { name: String, main: Option<Line>, spare: Option<Line>, stock: BTreeMap<String, u32> }
    #[serde(tag = "kind")]
    enum Entry { Line(Line), Cart(Cart) }
}

/// Makes values in which no text or number comes twice, so that each can be traced.
struct Maker {
    rng: Rng,
    made: u32,
}

impl Maker {
    fn number(&mut self) -> Value {
        self.made += 1;
        json!(100 + self.made)
    }

    fn word(&mut self) -> Value {
        self.made += 1;
        let letters = self
            .made
            .to_string()
            .into_bytes()
            .into_iter()
            .map(|digit| char::from(digit - b'0' + b'a'));
        json!(format!("w{}", letters.collect::<String>()))
    }

    fn several(&mut self, one: impl Fn(&mut Self) -> Value) -> Value {
        (0..self.rng.usize(1..4)).map(|_| one(self)).collect()
    }

    fn line(&mut self) -> Value {
        let note = if self.rng.bool() {
            self.word()
        } else {
            Value::Null
        };
        json!({"name": self.word(), "qty": self.number(), "note": note})
    }

    fn cart(&mut self) -> Value {
        json!({"name": self.word(), "qty": self.number(), "lines": self.several(Self::line)})
    }

    fn folder(&mut self, depth: usize) -> Value {
        let lines = if depth == 0 {
            json!([])
        } else {
            self.several(|this| this.folder(depth - 1))
        };
        json!({"name": self.word(), "qty": self.number(), "lines": lines})
    }

    fn depot(&mut self) -> Value {
        let stock = json!({"qty": self.number(), "nails": self.number()});
        json!({"name": self.word(), "main": self.line(), "spare": self.line(), "stock": stock})
    }

    fn entry(&mut self) -> Value {
        let (kind, mut entry) = if self.rng.bool() {
            ("Line", self.line())
        } else {
            ("Cart", self.cart())
        };
        entry["kind"] = kind.into();
        entry
    }
}

/// Each value in `value` with its JSON pointer, itself included.
fn places(value: &Value, pointer: &str) -> Vec<(String, Value)> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| (key.clone(), value))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .collect(),
        _ => Vec::new(),
    };
    let inner = children
        .into_iter()
        .flat_map(|(step, child)| places(child, &format!("{pointer}/{step}")));
    std::iter::once((pointer.to_owned(), value.clone()))
        .chain(inner)
        .collect()
}

/// Each text and number, with its key and the name of the record that holds it.
fn facts(value: &Value) -> HashSet<(Value, String, Value)> {
    let mut facts = HashSet::new();
    for (_, record) in places(value, "") {
        for (key, member) in record.as_object().into_iter().flatten() {
            if member.is_string() || member.is_number() {
                facts.insert((record["name"].clone(), key.clone(), member.clone()));
            }
        }
    }
    facts
}

fn pointer(path: &Path) -> String {
    let step = |segment: &Segment| match segment {
        Segment::Key(key) => format!("/{key}"),
        Segment::Index(index) => format!("/{index}"),
    };
    path.segments().iter().map(step).collect()
}

/// `truth` with some of its numbers spoiled.
fn spoiled(rng: &mut Rng, truth: &Value) -> Value {
    let mut numbers: Vec<_> = places(truth, "")
        .into_iter()
        .filter(|(_, value)| value.is_number())
        .collect();
    rng.shuffle(&mut numbers);
    let mut draft = truth.clone();
    for (pointer, _) in numbers.iter().take(rng.usize(1..4)) {
        *draft.pointer_mut(pointer).unwrap() = if rng.bool() { json!("lots") } else { json!(-1) };
    }
    draft
}

/// One of the ways in which models answer a repair. All its data is true, but it may be a fragment.
fn answer(rng: &mut Rng, truth: &Value, draft: &Value, asked: &[Path]) -> Value {
    let all = places(truth, "");
    let is_container = |value: &Value| value.is_object() || value.is_array();
    let mut containers: Vec<_> = all
        .iter()
        .filter(|(_, value)| is_container(value))
        .collect();
    rng.shuffle(&mut containers);
    let (container_at, container) = containers[0];
    match rng.u8(0..9) {
        0 => truth.clone(),
        1 => draft.clone(),
        2 => container.clone(),
        3 => json!([container]),
        4 => rng
            .choice([json!({}), json!([]), Value::Null, json!("I cannot.")])
            .unwrap(),
        5 => {
            let mut whole = truth.clone();
            match whole.pointer_mut(container_at).unwrap() {
                Value::Array(items) if rng.bool() => items.reverse(),
                Value::Array(items) => drop(items.pop()),
                record => drop(
                    record
                        .as_object_mut()
                        .unwrap()
                        .remove(rng.choice(["name", "note", "lines"]).unwrap()),
                ),
            }
            whole
        }
        _ => {
            let is_field = |path: &Path| !pointer(path).contains("stock");
            let fields = asked.iter().filter(|path| is_field(path)).count();
            let mut parts = serde_json::Map::new();
            for (path, number) in asked.iter().zip(1..).filter(|_| rng.u8(0..5) > 0) {
                let key = if fields == 1 && is_field(path) {
                    "qty".to_owned()
                } else {
                    format!("fix_{number}")
                };
                parts.insert(
                    key,
                    truth.pointer(&pointer(path)).cloned().unwrap_or_default(),
                );
            }
            parts.into()
        }
    }
}

/// Gives whether the replies led to a value.
fn play<T: LlmOutput + Serialize + Send>(rng: &mut Rng, truth: &Value) -> bool {
    let source = if rng.u8(0..4) > 0 {
        truth.to_string().replace(',', ", ")
    } else {
        "text".to_owned()
    };
    let mut settings = Settings::default();
    settings.max_repairs = 4;
    let mut session = Session::<T>::new(source, &[ModeSupport::PROMPT]).with_settings(settings);
    let mut replies = vec![spoiled(rng, truth)];
    let mut was_reordered = false;
    let value = loop {
        session.request().unwrap();
        match session.receive(Reply::new(replies.last().unwrap().to_string())) {
            Ok(Step::Done(value)) => break json!(value),
            Ok(Step::Again) => {}
            Err(_) => return false,
        }
        // A copy that is sent a blank reply shows which parts are being asked for.
        let mut copy = session.clone();
        copy.request().unwrap();
        let _ = copy.receive(Reply::new(""));
        let last = session.report().attempts.last().unwrap();
        let is_new_draft = last
            .issues()
            .iter()
            .all(|issue| issue.kind() != IssueKind::Unfaithful);
        was_reordered |= is_new_draft && replies.len() > 1 && last.merged.is_none();
        let asked = match &copy.report().attempts.last().unwrap().purpose {
            Purpose::Parts(paths) if !was_reordered => paths.clone(),
            _ => Vec::new(),
        };
        replies.push(answer(rng, truth, &replies[0], &asked));
        session = serde_json::from_str(&serde_json::to_string(&session).unwrap()).unwrap();
    };

    let story = format!("{value}\nfrom {}", json!(replies));
    let (true_facts, result) = (facts(truth), facts(&value));
    assert!(
        result.is_subset(&true_facts),
        "a value is in the wrong place in {story}"
    );
    // An item with a fault may be withdrawn, and takes its good fields with it.
    let mut kept = replies[0].clone();
    for (pointer, _) in places(&replies[0], "")
        .iter()
        .rev()
        .filter(|(_, value)| value == "lots" || value == -1)
    {
        let steps: Vec<_> = pointer.split('/').collect();
        let item = steps
            .iter()
            .rposition(|step| step.parse::<usize>().is_ok())
            .unwrap_or(steps.len() - 1);
        let outermost_item = steps
            .iter()
            .position(|step| step.parse::<usize>().is_ok())
            .unwrap_or(item);
        for end in [item, outermost_item] {
            if let Some(place) = kept.pointer_mut(&steps[..=end].join("/")) {
                *place = Value::Null;
            }
        }
    }
    assert!(
        facts(&kept).is_subset(&result),
        "good data is gone from {story}"
    );
    true
}

#[test]
fn repairs_misplace_nothing_and_lose_nothing() {
    let (mut rounds, mut values) = (0, 0);
    for rng in seeds(150) {
        let mut maker = Maker { rng, made: 0 };
        let rng = &mut maker.rng.fork();
        let outcomes = [
            play::<Vec<Line>>(rng, &maker.several(Maker::line)),
            play::<Cart>(rng, &maker.cart()),
            play::<Option<Cart>>(rng, &maker.cart()),
            play::<Vec<Cart>>(rng, &maker.several(Maker::cart)),
            play::<Folder>(rng, &maker.folder(2)),
            play::<Depot>(rng, &maker.depot()),
            play::<Vec<Entry>>(rng, &maker.several(Maker::entry)),
        ];
        rounds += outcomes.len();
        values += outcomes.into_iter().filter(|&is_value| is_value).count();
    }
    assert!(
        values * 2 > rounds,
        "only {values} of {rounds} ended with a value"
    );
}
