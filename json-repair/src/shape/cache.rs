//! Resolves each type's shape once.

use std::any::TypeId;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::blueprint::TypeRef;
use super::graph::Shape;
use super::resolve::resolve;
use super::shaped::Shaped;

type Recent = Cell<Option<(TypeId, &'static Arc<Shape>)>>;

const PLACES: usize = 61;

/// The shape of `T`. A type that this thread has used lately takes no lock.
#[inline]
pub(crate) fn shape_of<T: Shaped>() -> &'static Arc<Shape> {
    thread_local!(static RECENT: [Recent; PLACES] = const { [const { Cell::new(None) }; PLACES] });

    // Any number that differs between types will do, and a function's address costs no hash.
    let place = T::LLM_TYPE as usize % PLACES;
    let id = TypeId::of::<T>();
    RECENT.with(|recent| match recent[place].get() {
        Some((known, shape)) if known == id => shape,
        _ => {
            let shape = shared(id, T::LLM_TYPE);
            recent[place].set(Some((id, shape)));
            shape
        }
    })
}

#[cold]
fn shared(id: TypeId, ty: TypeRef) -> &'static Arc<Shape> {
    static SHAPES: Mutex<BTreeMap<TypeId, &OnceLock<Arc<Shape>>>> = Mutex::new(BTreeMap::new());

    let mut shapes = SHAPES.lock().unwrap_or_else(PoisonError::into_inner);
    let slot = *shapes
        .entry(id)
        .or_insert_with(|| Box::leak(Box::default()));
    // Resolving runs users' `Default` code, which may ask for another shape.
    drop(shapes);
    slot.get_or_init(|| Arc::new(resolve(ty)))
}
