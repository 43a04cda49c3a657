//! What a long document's chunks are asked for, and how their answers become one value. The calls
//! are made elsewhere.

mod assemble;
mod claim;
mod dispute;
mod doubt;
mod prompt;
mod relax;
mod seam;

pub(crate) use super::portion::has_wide_items;
pub(crate) use assemble::{Assembly, assemble};
pub(crate) use claim::{Claim, Harvest, read_checked};
pub(crate) use dispute::{Dispute, Ruling, weigh};
pub(crate) use doubt::Doubt;
pub(crate) use relax::{Check, check_as, check_part, check_untyped, chunk_shape, has_list_root};
pub(crate) use seam::Seam;
