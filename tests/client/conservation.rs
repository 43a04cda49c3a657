//! Properties of the whole loop, in every dialect: whatever a model answers to repairs, every value of
//! the result was given for that place and no good data is gone, and an honest repair is never refused.

use std::collections::{BTreeMap, HashSet};

use fastrand::Rng;
use json_repair::model::Strength;
use json_repair::session::{Session, Settings, Step};
use json_repair::*;
use json_repair_tests::seeds;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

macro_rules! derived {
    ($($item:item)*) => { $(#[derive(Debug, Serialize, Deserialize, LlmOutput)] $item)* };
}

derived! {
    #[llm(validate = is_in_stock)]
    struct Line {
        name: String,
        #[llm(max = 9000)] qty: u32,
        #[llm(max_len = 12)] note: Option<String>,
        grade: Option<Grade>,
    }
    enum Grade { Fine, Coarse }
    struct Cart { name: Option<String>, #[llm(max = 9000)] qty: Option<u32>, #[serde(default)] lines: Vec<Line> }
    struct Folder { name: String, #[llm(max = 9000)] qty: Option<u32>, #[serde(default)] lines: Vec<Folder> }
    struct Depot { name: String, main: Option<Line>, spare: Option<Line>, stock: BTreeMap<String, u32>, size: (u32, u32) }
    #[serde(tag = "kind")]
    enum Entry { Line(Line), Cart(Cart) }
    struct Shelf { name: String, #[serde(flatten)] counts: BTreeMap<String, u32> }
    enum Move { Add(Line), Count { name: String, qty: u32 } }
}

/// A quantity that only the validator refuses.
const SOLD_OUT: u32 = 7777;

fn is_in_stock(line: &Line) -> Result<(), &'static str> {
    if line.qty == SOLD_OUT {
        Err("sold out")
    } else {
        Ok(())
    }
}

const SUPPORTS: [ModeSupport; 7] = [
    ModeSupport::PROMPT,
    ModeSupport::JSON,
    ModeSupport::new(Mode::Schema, Dialect::OPENAI),
    ModeSupport::new(Mode::Schema, Dialect::OPENAI).with_strength(Strength::Strong),
    ModeSupport::new(Mode::Tool, Dialect::ANTHROPIC).with_strength(Strength::Strong),
    ModeSupport::new(Mode::Schema, Dialect::GEMINI).with_strength(Strength::Strong),
    ModeSupport::new(Mode::Schema, Dialect::GRAMMAR),
];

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
        let grade = self
            .rng
            .choice([None, Some("Fine"), Some("Coarse")])
            .unwrap();
        json!({"name": self.word(), "qty": self.number(), "note": note, "grade": grade})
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
        let size = json!([self.number(), self.number()]);
        let stock = json!({"qty": self.number(), "nails": self.number()});
        json!({"name": self.word(), "main": self.line(), "spare": self.line(), "stock": stock, "size": size})
    }

    fn shelf(&mut self) -> Value {
        json!({"name": self.word(), "nails": self.number(), "bolts": self.number()})
    }

    fn movement(&mut self) -> Value {
        if self.rng.bool() {
            return json!({"Add": self.line()});
        }
        json!({"Count": {"name": self.word(), "qty": self.number()}})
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

/// The ways to spoil the `value` at `pointer`.
fn spoilings(pointer: &str, value: &Value) -> Vec<Value> {
    if pointer.ends_with("/note") {
        vec![json!("far too long for a note")]
    } else if pointer.ends_with("/grade") {
        vec![json!("middling")]
    } else if value.is_number() {
        vec![json!("lots"), json!(-1)]
    } else {
        Vec::new()
    }
}

/// `truth` with some of its values spoiled, and their pointers.
fn spoiled(rng: &mut Rng, truth: &Value) -> (Value, Vec<String>) {
    let mut all = places(truth, "");
    all.retain(|(pointer, value)| !spoilings(pointer, value).is_empty());
    rng.shuffle(&mut all);
    all.truncate(rng.usize(1..4));
    let mut draft = truth.clone();
    for (pointer, value) in &all {
        let mut ways = spoilings(pointer, value);
        let record = pointer
            .strip_suffix("/qty")
            .and_then(|at| truth.pointer(at));
        if all.len() == 1 && record.is_some_and(|record| record.get("grade").is_some()) {
            ways.push(json!(SOLD_OUT));
        }
        *draft.pointer_mut(pointer).unwrap() = rng.choice(ways).unwrap();
    }
    (draft, all.into_iter().map(|(pointer, _)| pointer).collect())
}

/// Writes values in the form that a request's schema asks for.
struct Lowering(Value);

impl Lowering {
    fn root(&self, value: &Value) -> Value {
        match self.0["properties"].get("value") {
            Some(inner) => json!({"value": self.value(value, inner)}),
            None => self.value(value, &self.0),
        }
    }

    /// The alternatives of `schema`, past any reference.
    fn alternatives<'s>(&'s self, schema: &'s Value) -> Vec<&'s Value> {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.alternatives(self.0.pointer(&reference[1..]).unwrap());
        }
        match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
            Some(all) => all.iter().flat_map(|one| self.alternatives(one)).collect(),
            None => vec![schema],
        }
    }

    fn value(&self, value: &Value, schema: &Value) -> Value {
        let mut alternatives = self.alternatives(schema);
        if value.is_null()
            && json!(alternatives)
                .to_string()
                .contains(r#""Coarse","unknown""#)
        {
            let is_choice = alternatives.iter().any(|one| one.get("enum").is_some());
            return json!(is_choice.then_some("unknown"));
        }
        alternatives.retain(|one| one["type"] != "null");
        let mut keys = value
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys());
        let has_keys = |one: &&&Value| keys.clone().all(|key| one["properties"].get(key).is_some());
        let Some(schema) = alternatives.iter().find(has_keys).or(alternatives.first()) else {
            return value.clone();
        };
        let wants = |name: &str| schema["type"] == name || schema["type"][0] == name;
        match value {
            Value::Array(_) | Value::Object(_) if wants("string") => json!(value.to_string()),
            Value::Object(_) if wants("array") => keys
                .by_ref()
                .map(|key| json!({"key": key, "value": value[key]}))
                .collect(),
            Value::Array(items) if wants("object") => {
                let keys = (0..).map(|index: u8| index.to_string());
                keys.zip(items.iter().cloned()).collect()
            }
            Value::Array(items) => items
                .iter()
                .map(|item| self.value(item, &schema["items"]))
                .collect(),
            Value::Object(members) => members
                .iter()
                .map(|(key, member)| (key.clone(), self.value(member, &schema["properties"][key])))
                .collect(),
            _ => value.clone(),
        }
    }
}

/// One extraction, with a model that knows the `truth`.
struct Game<'a> {
    rng: &'a mut Rng,
    truth: &'a Value,
    draft: Value,
    /// How the whole value is asked for.
    whole: Lowering,
}

/// The parts that a request asks for, each with its key.
struct Asked {
    parts: Vec<(String, Path)>,
    lowering: Lowering,
}

fn lowering<T: LlmOutput + Send>(session: &mut Session<T>) -> Lowering {
    Lowering(serde_json::from_str(session.request().unwrap().schema().get()).unwrap())
}

fn asked<T: LlmOutput + Send>(session: &Session<T>) -> Option<Asked> {
    // A copy that is sent a blank reply shows which parts are being asked for.
    let mut copy = session.clone();
    let lowering = lowering(&mut copy);
    let _ = copy.receive(Reply::new(""));
    let Purpose::Parts(paths) = copy.report().attempts.last()?.purpose.clone() else {
        return None;
    };
    let keys: Vec<String> = serde_json::from_value(lowering.0["required"].clone()).unwrap();
    let parts = keys.into_iter().zip(paths).collect();
    Some(Asked { parts, lowering })
}

impl Game<'_> {
    fn parts(&self, asked: &Asked) -> Value {
        let part = |path: &Path| {
            self.truth
                .pointer(&pointer(path))
                .cloned()
                .unwrap_or_default()
        };
        let parts = asked
            .parts
            .iter()
            .map(|(key, path)| (key.clone(), part(path)));
        asked.lowering.root(&parts.collect())
    }

    fn honest_answer(&mut self, asked: Option<&Asked>) -> Value {
        match asked {
            Some(asked) if self.rng.bool() => self.parts(asked),
            _ => self.whole.root(self.truth),
        }
    }

    /// One of the ways in which models answer a repair. All its data is true or plainly faulty, but
    /// it may be a fragment.
    fn careless_answer(&mut self, asked: Option<&Asked>) -> Value {
        let mut containers = places(self.truth, "");
        containers.retain(|(_, value)| value.is_object() || value.is_array());
        let (container_at, container) = self.rng.choice(containers).unwrap();
        let whole = match (self.rng.u8(0..10), asked) {
            (0, _) => self.draft.clone(),
            (1, _) => return container,
            (2, _) => return json!([container]),
            (3, _) => {
                let empty = [json!({}), json!([]), Value::Null, json!("I cannot.")];
                return self.rng.choice(empty).unwrap();
            }
            (4, _) => self.rearranged(&container_at),
            (5, _) => spoiled(self.rng, self.truth).0,
            (6, _) | (_, None) => self.truth.clone(),
            (_, Some(asked)) => {
                let mut parts = self.parts(asked);
                parts
                    .as_object_mut()
                    .unwrap()
                    .retain(|_, _| self.rng.u8(0..5) > 0);
                return parts;
            }
        };
        self.whole.root(&whole)
    }

    /// The truth, with the container at `pointer` reversed or short of something.
    fn rearranged(&mut self, pointer: &str) -> Value {
        let mut whole = self.truth.clone();
        match whole.pointer_mut(pointer).unwrap() {
            Value::Array(items) if self.rng.bool() => items.reverse(),
            Value::Array(items) => drop(items.pop()),
            record => {
                let key = self.rng.choice(["name", "note", "lines"]).unwrap();
                record.as_object_mut().unwrap().remove(key);
            }
        }
        whole
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Conduct {
    Honest,
    Careless,
}

/// Gives whether the replies led to a value.
fn play<T: LlmOutput + Serialize + Send>(rng: &mut Rng, conduct: Conduct, truth: &Value) -> bool {
    let is_dummy = rng.u8(0..4) == 0;
    let source = if is_dummy {
        "text".to_owned()
    } else {
        truth.to_string().replace(',', ", ")
    };
    let support = rng.choice(SUPPORTS).unwrap();
    let mut settings = Settings::default();
    settings.max_repairs = 4;
    let mut session = Session::<T>::new(source, &[support]).with_settings(settings);
    let (draft, faults) = spoiled(rng, truth);
    let whole = lowering(&mut session);
    let mut replies = vec![whole.root(&draft)];
    let mut game = Game {
        rng,
        truth,
        draft,
        whole,
    };
    let mut was_replaced = false;
    let value = loop {
        session.request().unwrap();
        match session.receive(Reply::new(replies.last().unwrap().to_string())) {
            Ok(Step::Done(value)) => break json!(value),
            Ok(Step::Again) => {}
            Err(_) if conduct == Conduct::Careless => return false,
            Err(error) => panic!("{error}\nfrom {} in {support:?}", json!(replies)),
        }
        let last = session.report().attempts.last().unwrap();
        let is_refused = last
            .issues()
            .iter()
            .any(|issue| issue.kind() == IssueKind::Unfaithful);
        // The paths of a new draft may no longer be those of the truth.
        was_replaced |= !is_refused && replies.len() > 1 && last.merged.is_none();
        let asked = asked(&session).filter(|_| !was_replaced);
        replies.push(match conduct {
            Conduct::Honest => game.honest_answer(asked.as_ref()),
            Conduct::Careless => game.careless_answer(asked.as_ref()),
        });
        session = serde_json::from_str(&serde_json::to_string(&session).unwrap()).unwrap();
    };

    let story = format!("{value}\nfrom {} in {support:?}", json!(replies));
    if conduct == Conduct::Honest {
        assert_eq!(value, *truth, "{story}");
        let mut issues = session.report().attempts.iter().flat_map(Attempt::issues);
        assert!(
            issues.all(|issue| issue.kind() != IssueKind::Unfaithful),
            "{story}"
        );
    }
    let result = facts(&value);
    assert!(
        result.is_subset(&facts(truth)),
        "a value is in the wrong place in {story}"
    );
    let kept = without_faulty_items(&game.draft, &faults);
    assert!(
        facts(&kept).is_subset(&result),
        "good data is gone from {story}"
    );
    true
}

/// An item with a fault may be withdrawn, and takes its good fields with it.
fn without_faulty_items(draft: &Value, faults: &[String]) -> Value {
    let mut kept = draft.clone();
    for pointer in faults {
        let steps: Vec<_> = pointer.split('/').collect();
        let item = steps.iter().position(|step| step.parse::<usize>().is_ok());
        // The validator's issue is about the whole line.
        let is_about_line = draft.pointer(pointer) == Some(&json!(SOLD_OUT));
        let end = item.map_or(steps.len() - usize::from(is_about_line), |item| item + 1);
        if let Some(place) = kept.pointer_mut(&steps[..end].join("/")) {
            *place = Value::Null;
        }
    }
    kept
}

/// Whether each game ended with a value.
fn play_all(rounds: u64, conduct: Conduct) -> Vec<bool> {
    let mut outcomes = Vec::new();
    for rng in seeds(rounds) {
        let mut maker = Maker { rng, made: 0 };
        let rng = &mut maker.rng.fork();
        outcomes.extend([
            play::<Vec<Line>>(rng, conduct, &maker.several(Maker::line)),
            play::<Cart>(rng, conduct, &maker.cart()),
            play::<Option<Cart>>(rng, conduct, &maker.cart()),
            play::<Vec<Cart>>(rng, conduct, &maker.several(Maker::cart)),
            play::<Folder>(rng, conduct, &maker.folder(2)),
            play::<Depot>(rng, conduct, &maker.depot()),
            play::<Vec<Entry>>(rng, conduct, &maker.several(Maker::entry)),
            play::<Vec<Shelf>>(rng, conduct, &maker.several(Maker::shelf)),
            play::<Vec<Move>>(rng, conduct, &maker.several(Maker::movement)),
        ]);
    }
    outcomes
}

#[test]
fn repairs_misplace_nothing_and_lose_nothing() {
    let outcomes = play_all(80, Conduct::Careless);
    let values = outcomes.iter().filter(|&&is_value| is_value).count();
    assert!(
        values * 2 > outcomes.len(),
        "only {values} ended with a value"
    );
}

#[test]
fn an_honest_repair_is_never_refused() {
    assert!(!play_all(40, Conduct::Honest).contains(&false));
}
