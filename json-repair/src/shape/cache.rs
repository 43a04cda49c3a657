//! Resolves each type's shape once.

use std::any::TypeId;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::blueprint::{TypeRef, describe};
use super::graph::Shape;
use super::resolve::resolve;
use super::shaped::{Shaped, Slot};

#[inline]
pub(crate) fn shape_of<T: Shaped>() -> &'static Arc<Shape> {
    let slot = T::slot().unwrap_or_else(|| shared_slot(TypeId::of::<T>()));
    slot.0.get_or_init(|| Arc::new(resolve(describe::<T> as TypeRef)))
}

/// The slot of a type that has none of its own. Repeated use of one type takes no lock.
fn shared_slot(id: TypeId) -> &'static Slot {
    static SLOTS: Mutex<BTreeMap<TypeId, &Slot>> = Mutex::new(BTreeMap::new());
    thread_local!(static LAST: Cell<Option<(TypeId, &'static Slot)>> = const { Cell::new(None) });

    if let Some((_, slot)) = LAST.get().filter(|(last, _)| *last == id) {
        return slot;
    }
    let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
    let slot = *slots.entry(id).or_insert_with(|| Box::leak(Box::new(Slot::new())));
    LAST.set(Some((id, slot)));
    slot
}
