//! Lets the layers below keep what they work out from a shape for as long as the shape lives.

use std::any::Any;
use std::sync::OnceLock;

/// At most one value of each type, in a list that only grows, so that reading takes no lock.
#[derive(Debug, Default)]
pub(super) struct Memos(OnceLock<Box<Memo>>);

#[derive(Debug)]
struct Memo {
    value: Box<dyn Any + Send + Sync>,
    others: Memos,
}

impl Memos {
    /// The value of type `T`, which `make` gives on first use. It must not ask for another memo.
    #[inline]
    pub fn get<T: Any + Send + Sync>(&self, make: impl Fn() -> T) -> &T {
        let mut list = self;
        loop {
            let memo = list.0.get_or_init(|| {
                Box::new(Memo {
                    value: Box::new(make()),
                    others: Self::default(),
                })
            });
            match memo.value.downcast_ref() {
                Some(value) => return value,
                None => list = &memo.others,
            }
        }
    }
}
