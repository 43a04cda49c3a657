//! The client, and the drivers that run the loop: await, stream and bulk.

mod bulk;
mod drive;
mod extract;
mod handle;
mod limits;
mod modes;
mod partial;
mod scripted;
mod send;
mod setters;
mod stats;
mod stream;

pub use bulk::{Bulk, Texts};
pub use extract::{Extract, WithReport};
pub use handle::Client;
pub use partial::Partial;
pub use scripted::Scripted;
pub use stats::{ByLayer, Stats};
pub use stream::{Event, EventStream, ItemEvent, Retry};
