//! Reading a reply beside its source.

use serde::de::DeserializeOwned;

use super::Source;
use crate::check::ParseError;
use crate::read::{Read, Reader};
use crate::shape::shape_of;
use crate::shape::shaped::Shaped;

impl Reader {
    /// As [`read`](Self::read), with the text that `verbatim` fields must occur in.
    ///
    /// # Errors
    /// Every issue of the first layer that fails.
    pub fn read_with_source<T: Shaped + DeserializeOwned>(
        &self,
        reply: &str,
        source: &str,
    ) -> Result<Read<T>, ParseError> {
        let reading = self.reading(shape_of::<T>(), reply, Some(&Source::new(source)));
        Ok(Read {
            value: reading.result?,
            fixes: reading.fixes,
        })
    }
}
