//! The one way to go through the members of an object or the items of a list without building them.

use super::{ScanFailed, Scanner, Text};

/// A place among the members of an object or the items of a list.
pub(in crate::read) struct Members {
    closer: u8,
    /// Where the value of the member that was last given starts.
    last_value: Option<usize>,
}

/// A member or an item, whose value the cursor is at.
#[derive(Clone, Copy)]
pub(in crate::read) struct Member {
    /// `None` for an item. A key with escapes is readable only until the next string is scanned.
    pub key: Option<Text>,
    /// Where the key starts, or the item.
    pub start: usize,
    /// Where the value starts.
    pub value: usize,
}

impl Members {
    /// Steps into the object or list at the cursor. `None` if it is at any other value.
    #[inline]
    pub fn open(scan: &mut Scanner) -> Result<Option<Self>, ScanFailed> {
        let closer = match scan.peek()? {
            b'{' => b'}',
            b'[' => b']',
            _ => return Ok(None),
        };
        scan.open()?;
        Ok(Some(Self {
            closer,
            last_value: None,
        }))
    }

    /// Moves to the next member's value, or past the closing bracket if there is none. A value
    /// that the caller has left unread is skipped.
    #[inline]
    pub fn next(&mut self, scan: &mut Scanner) -> Result<Option<Member>, ScanFailed> {
        if self.last_value == Some(scan.pos) {
            scan.skip_value()?;
        }
        if !scan.next_entry(self.last_value.is_none(), self.closer)? {
            return Ok(None);
        }
        let start = scan.pos;
        let key = if self.closer == b'}' {
            Some(scan.key()?)
        } else {
            None
        };
        scan.peek()?;
        self.last_value = Some(scan.pos);
        Ok(Some(Member {
            key,
            start,
            value: scan.pos,
        }))
    }
}
