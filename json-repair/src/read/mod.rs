//! Text to value: locate the answer, scan it, align it to the shape. No I/O and no async.

mod align;
mod fix;
mod follow;
mod locate;
mod part;
mod reader;
mod root_forms;
mod scan;

pub use fix::{Fix, FixKind};
pub(crate) use follow::{Follower, Snapshot};
pub(crate) use part::{Document, Part};
pub(crate) use reader::Assessment;
pub use reader::{Read, Reader};
