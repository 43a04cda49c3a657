//! The shapes of the standard library's types and of `serde_json`'s.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::marker::PhantomData;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use serde::de::{DeserializeOwned, value::StrDeserializer};
use serde_json::Value;

use super::blueprint::{Blueprint, Format, describe};
use super::shaped::{Class, Measure, Shaped, partial_whole};
use super::validation::Validation;

/// A type with no parts, which a stream shows as itself.
macro_rules! leaf {
    ($ty:ty, $class:ident, $blueprint:expr $(, |$value:ident| $measure:expr)?) => {
        impl Shaped for $ty {
            const BLUEPRINT: Blueprint = $blueprint;
            const CLASS: Class = Class::$class;
            type Partial = Self;

            // Inline, so that only the types in use are compiled.
            #[inline]
            fn partial(json: &Value) -> Option<Self> {
                partial_whole(json)
            }

            $(#[inline] fn measure(&self) -> Measure<'_> {
                let $value = self;
                $measure
            })?
        }
    };
}

/// A type that serde reads from some strings only.
macro_rules! formatted {
    ($ty:ty, $keyword:expr, $hint:literal) => {
        formatted!($ty, $keyword, $hint, Some(identity::<$ty>));
    };
    ($ty:ty, $keyword:expr, $hint:literal, $identity:expr) => {
        leaf!(
            $ty,
            Text,
            Blueprint::Text(Some(Format {
                keyword: $keyword,
                hint: $hint,
                accepts: parses::<$ty>,
                identity: $identity
            }))
        );
    };
}

#[allow(unused_imports, reason = "only the optional integrations use them")]
pub(super) use {formatted, leaf};

fn parsed<T: DeserializeOwned>(text: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<serde::de::value::Error>::new(text)).ok()
}

pub(super) fn parses<T: DeserializeOwned>(text: &str) -> bool {
    parsed::<T>(text).is_some()
}

pub(super) fn identity<T: DeserializeOwned + std::hash::Hash>(text: &str) -> u64 {
    super::hash(parsed::<T>(text))
}

macro_rules! numbers {
    ($($ty:ty => $blueprint:expr),*) => {
        $(leaf!($ty, Number, $blueprint, |number| Measure::Number(number.to_string()));)*
    };
    (integers $($ty:ty),*) => {
        numbers!($($ty => Blueprint::Integer { min: <$ty>::MIN as i128, max: <$ty>::MAX as u128 }),*);
        numbers!($(NonZero<$ty> => Blueprint::Integer {
            min: <NonZero<$ty>>::MIN.get() as i128,
            max: <$ty>::MAX as u128,
        }),*);
    };
}

numbers!(integers u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
numbers!(f32 => Blueprint::Float { single: true }, f64 => Blueprint::Float { single: false });
leaf!((), Other, Blueprint::Null);
leaf!(bool, Other, Blueprint::Bool);
leaf!(String, Text, Blueprint::Text(None), |text| Measure::Text(
    text
));
leaf!(PathBuf, Text, Blueprint::Text(None), |path| path
    .to_str()
    .map_or(Measure::Unknown, Measure::Text));
leaf!(Cow<'static, str>, Text, Blueprint::Text(None), |text| {
    Measure::Text(text)
});
leaf!(Value, Other, Blueprint::Any);
leaf!(serde_json::Map<String, Value>, Map, <BTreeMap<String, Value>>::BLUEPRINT, |map| Measure::Items(map.len()));
formatted!(char, None, "one character");
formatted!(IpAddr, None, "an IP address");
formatted!(Ipv4Addr, Some("ipv4"), "an IPv4 address");
formatted!(Ipv6Addr, Some("ipv6"), "an IPv6 address");
formatted!(SocketAddr, None, "an IP address and port");

impl Shaped for str {
    const BLUEPRINT: Blueprint = Blueprint::Text(None);
    const CLASS: Class = Class::Text;
    type Partial = String;

    fn partial(json: &Value) -> Option<String> {
        partial_whole(json)
    }

    fn measure(&self) -> Measure<'_> {
        Measure::Text(self)
    }
}

impl<T: 'static> Shaped for PhantomData<T> {
    const BLUEPRINT: Blueprint = Blueprint::Null;
    type Partial = ();

    fn partial(_: &Value) -> Option<()> {
        Some(())
    }
}

/// A type that stands for the `T` in it, if there is one.
macro_rules! holder {
    ($ty:ty, [$($bounds:tt)*], $blueprint:ident, |$value:ident| $inner:expr) => {
        impl<T: Shaped $($bounds)*> Shaped for $ty {
            const BLUEPRINT: Blueprint = Blueprint::$blueprint(describe::<T>);
            const CLASS: Class = T::CLASS;
            const ITEM_CLASS: Class = T::ITEM_CLASS;
            const INNER_ITEM_CLASS: Class = T::INNER_ITEM_CLASS;
            type Partial = holder!(@partial $blueprint);

            fn partial(json: &Value) -> Option<Self::Partial> {
                holder!(@read $blueprint json)
            }

            fn validate<'a>(&'a self, validation: &mut Validation<'a>) {
                let $value = self;
                if let Some(inner) = $inner {
                    T::validate(inner, validation);
                }
            }

            fn measure(&self) -> Measure<'_> {
                let $value = self;
                $inner.map_or(Measure::Unknown, T::measure)
            }
        }
    };
    (@partial Same) => { Box<T::Partial> };
    (@partial Option) => { Option<T::Partial> };
    (@read Same $json:ident) => { T::partial($json).map(Box::new) };
    (@read Option $json:ident) => { if $json.is_null() { Some(None) } else { T::partial($json).map(Some) } };
}

holder!(Option<T>, [], Option, |option| option.as_ref());
holder!(Box<T>, [+ ?Sized], Same, |pointer| Some(&**pointer));
holder!(Rc<T>, [+ ?Sized], Same, |pointer| Some(&**pointer));
holder!(Arc<T>, [+ ?Sized], Same, |pointer| Some(&**pointer));

macro_rules! list {
    ([$($generics:tt)*] $ty:ty, $blueprint:expr) => {
        impl<T: Shaped, $($generics)*> Shaped for $ty {
            const BLUEPRINT: Blueprint = $blueprint;
            const CLASS: Class = Class::List;
            const ITEM_CLASS: Class = T::CLASS;
            const INNER_ITEM_CLASS: Class = T::ITEM_CLASS;
            type Partial = Vec<T::Partial>;

            fn partial(json: &Value) -> Option<Self::Partial> {
                Some(json.as_array()?.iter().map_while(T::partial).collect())
            }

            fn validate<'a>(&'a self, validation: &mut Validation<'a>) {
                for (index, item) in self.iter().enumerate() {
                    match Self::BLUEPRINT {
                        Blueprint::List { set: true, .. } => validation.unordered_item(item),
                        _ => validation.item(index, item),
                    }
                }
            }

            fn measure(&self) -> Measure<'_> {
                Measure::Items(self.len())
            }
        }
    };
}

list!([] Vec<T>, Blueprint::List { item: describe::<T>, set: false });
list!(
    [][T],
    Blueprint::List {
        item: describe::<T>,
        set: false
    }
);
list!([] VecDeque<T>, Blueprint::List { item: describe::<T>, set: false });
list!([] LinkedList<T>, Blueprint::List { item: describe::<T>, set: false });
list!([] BTreeSet<T>, Blueprint::List { item: describe::<T>, set: true });
list!([S: 'static] HashSet<T, S>, Blueprint::List { item: describe::<T>, set: true });
list!([const N: usize] [T; N], Blueprint::Array { item: describe::<T>, len: N });

macro_rules! map {
    ([$($generics:tt)*] $ty:ty) => {
        impl<K: Shaped, V: Shaped, $($generics)*> Shaped for $ty {
            const BLUEPRINT: Blueprint = Blueprint::Map { key: describe::<K>, value: describe::<V> };
            const CLASS: Class = Class::Map;
            const ITEM_CLASS: Class = V::CLASS;
            const INNER_ITEM_CLASS: Class = V::ITEM_CLASS;
            type Partial = BTreeMap<String, V::Partial>;

            fn partial(json: &Value) -> Option<Self::Partial> {
                let entry = |(key, value): (&String, _)| Some((key.clone(), V::partial(value)?));
                Some(json.as_object()?.iter().filter_map(entry).collect())
            }

            fn validate<'a>(&'a self, validation: &mut Validation<'a>) {
                for (key, value) in self {
                    validation.entry(key, value);
                }
            }

            fn measure(&self) -> Measure<'_> {
                Measure::Items(self.len())
            }
        }
    };
}

map!([] BTreeMap<K, V>);
map!([S: 'static] HashMap<K, V, S>);

macro_rules! tuples {
    ($(($($index:tt $ty:ident),*))*) => {$(
        impl<$($ty: Shaped),*> Shaped for ($($ty,)*) {
            const BLUEPRINT: Blueprint = Blueprint::Tuple(&[$(describe::<$ty>),*]);
            type Partial = ($(Option<$ty::Partial>,)*);

            fn partial(json: &Value) -> Option<Self::Partial> {
                Some(($(json.get($index).and_then($ty::partial),)*))
            }

            fn validate<'a>(&'a self, validation: &mut Validation<'a>) {
                $(validation.item($index, &self.$index);)*
            }
        }
    )*};
}

tuples! {
    (0 A)
    (0 A, 1 B)
    (0 A, 1 B, 2 C)
    (0 A, 1 B, 2 C, 3 D)
    (0 A, 1 B, 2 C, 3 D, 4 E)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G)
    (0 A, 1 B, 2 C, 3 D, 4 E, 5 F, 6 G, 7 H)
}
