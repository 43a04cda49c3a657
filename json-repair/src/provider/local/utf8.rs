//! Joins the bytes of tokens into whole characters.

/// Holds back the start of a character until its last byte arrives.
#[derive(Default)]
pub(super) struct Utf8Buffer(Vec<u8>);

impl Utf8Buffer {
    /// The text that `bytes` complete. Bytes that can never be a character become U+FFFD.
    pub fn push(&mut self, bytes: &[u8]) -> String {
        self.0.extend_from_slice(bytes);
        let tail = self
            .0
            .utf8_chunks()
            .last()
            .map_or(&[][..], |chunk| chunk.invalid());
        let is_unfinished = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let held = self
            .0
            .split_off(self.0.len() - if is_unfinished { tail.len() } else { 0 });
        String::from_utf8_lossy(&std::mem::replace(&mut self.0, held)).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_for_the_end_of_a_character() {
        let mut buffer = Utf8Buffer::default();
        assert_eq!(buffer.push(b"5 \xE2"), "5 ");
        assert_eq!(buffer.push(b"\x82"), "");
        assert_eq!(buffer.push(b"\xAC."), "€.");
        assert_eq!(buffer.push(b"\xE2a\xFF"), "\u{FFFD}a\u{FFFD}");
    }
}
