//! The trait that the derive implements.

use std::any::TypeId;
use std::fmt;

use serde_json::Value;
use serde_json::value::Index;

use super::blueprint::{Blueprint, TypeRef};
use super::walk::{Measure, Step, Walk};

/// A type whose JSON form json-repair knows.
///
/// `#[derive(LlmOutput)]` implements it, and standard types and containers have it already. It is
/// not for implementing by hand: its other items are hidden, and change without notice.
///
/// [`LlmOutput`](trait@crate::LlmOutput) is this trait together with `DeserializeOwned`, and is the
/// bound to write on a function that asks a model for a `T`. `Shaped` alone is enough for one that
/// only handles an [`Event<T>`](crate::Event) or a [`Partial<T>`](crate::Partial).
#[diagnostic::on_unimplemented(
    message = "json-repair cannot look into `{Self}`",
    label = "its wire form is unknown",
    note = "for your own type, add `#[derive(LlmOutput)]`",
    note = "for chrono, jiff, uuid, url and rust_decimal, turn on json-repair's feature of that name",
    note = "otherwise put `#[llm(wire = String)]` (the type it is read from) or `#[llm(schemars)]` on the field"
)]
pub trait Shaped: 'static {
    /// The type as a stream shows it while it is incomplete. [`PartialOf`] is the short name.
    type Partial: Send + Sync + 'static;

    // The hidden items have a prefix so that they never clash with those of a user's other traits.

    #[doc(hidden)]
    const LLM_BLUEPRINT: Blueprint;

    /// The derive names a field's type by this, which costs the compiler less than a generic function.
    #[doc(hidden)]
    const LLM_TYPE: TypeRef = describe::<Self>;

    /// Which rules apply to the type, to its items, and to theirs. They are three constants rather
    /// than a list, because a recursive type would make a list endless.
    #[doc(hidden)]
    const LLM_CLASS: Class = Class::Other;
    #[doc(hidden)]
    const LLM_ITEM_CLASS: Class = Class::Other;
    #[doc(hidden)]
    const LLM_INNER_ITEM_CLASS: Class = Class::Other;

    #[doc(hidden)]
    fn partial(json: &Value) -> Option<Self::Partial>;

    /// A twin is `Clone` and `Debug` through these two, so the enums in it need be neither.
    #[doc(hidden)]
    fn llm_clone(partial: &Self::Partial) -> Self::Partial;
    #[doc(hidden)]
    fn llm_debug(partial: &Self::Partial, f: &mut fmt::Formatter<'_>) -> fmt::Result;

    /// Checks this value and everything in it.
    #[doc(hidden)]
    fn llm_walk<'a>(&'a self, walk: &mut Walk<'a>) {
        walk.judge(|| self.llm_measure());
    }

    #[doc(hidden)]
    fn llm_walk_at<'a>(&'a self, step: Step<'a>, walk: &mut Walk<'a>) {
        walk.enter(step);
        self.llm_walk(walk);
        walk.leave();
    }

    #[doc(hidden)]
    fn llm_measure(&self) -> Measure<'_> {
        Measure::Unknown
    }
}

/// A `T` as a stream shows it while it is incomplete.
///
/// For a struct it is a twin with the same fields, each of them an `Option` of its own partial. The
/// twin is `Debug` and `Clone` whether or not the struct is. An enum of names is itself, one with
/// data is a `serde_json::Value`, a list is a `Vec` and a map is a `BTreeMap`.
///
/// ```
/// use json_repair::{LlmOutput, PartialOf};
///
/// #[derive(serde::Deserialize, LlmOutput)]
/// struct Ticket {
///     summary: String,
/// }
///
/// fn headline(ticket: &PartialOf<Ticket>) -> &str {
///     ticket.summary.as_deref().unwrap_or("…")
/// }
/// ```
pub type PartialOf<T> = <T as Shaped>::Partial;

pub(super) fn describe<T: Shaped + ?Sized>() -> (TypeId, Blueprint) {
    (TypeId::of::<T>(), T::LLM_BLUEPRINT)
}

/// Reads a field of a twin, which is under a key or at a position, with its type's `partial`.
pub fn partial_at<P>(
    json: &Value,
    place: impl Index,
    partial: fn(&Value) -> Option<P>,
) -> Option<P> {
    partial(json.get(place)?)
}

/// A partial value, and the function that shows it.
struct Shown<'a, P>(&'a P, fn(&P, &mut fmt::Formatter<'_>) -> fmt::Result);

impl<P> fmt::Debug for Shown<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(partial, debug) = self;
        debug(partial, f)
    }
}

/// Shows a partial `T` as `Debug`.
pub(super) fn shown<T: Shaped + ?Sized>(partial: &T::Partial) -> impl fmt::Debug {
    Shown(partial, T::llm_debug)
}

/// Shows a field of a twin with its type's `llm_debug`.
pub fn shown_field<P>(
    field: &Option<P>,
    debug: fn(&P, &mut fmt::Formatter<'_>) -> fmt::Result,
) -> impl fmt::Debug {
    field.as_ref().map(|partial| Shown(partial, debug))
}

/// The sorts of type that rules tell apart, so that the compiler can refuse a rule that does not suit.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Class {
    Text,
    Number,
    List,
    Map,
    Other,
}

#[allow(missing_docs)]
impl Class {
    pub const fn is_text(self) -> bool {
        matches!(self, Self::Text)
    }

    pub const fn is_number(self) -> bool {
        matches!(self, Self::Number)
    }

    pub const fn is_text_or_number(self) -> bool {
        self.is_text() || self.is_number()
    }

    pub const fn is_list(self) -> bool {
        matches!(self, Self::List)
    }

    pub const fn has_items(self) -> bool {
        matches!(self, Self::List | Self::Map)
    }

    pub const fn has_length(self) -> bool {
        self.is_text() || self.has_items()
    }
}
