//! What the last byte of a JSON text belongs to, which llguidance does not tell.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    InString,
    /// After a backslash that starts an escape.
    InEscape,
    /// After a digit that is not in a string.
    InNumber,
    Elsewhere,
}

impl Position {
    pub fn after(self, byte: u8) -> Self {
        match self {
            Self::InEscape => Self::InString,
            Self::InString => match byte {
                b'\\' => Self::InEscape,
                b'"' => Self::Elsewhere,
                _ => Self::InString,
            },
            Self::InNumber | Self::Elsewhere => match byte {
                b'"' => Self::InString,
                b'0'..=b'9' => Self::InNumber,
                _ => Self::Elsewhere,
            },
        }
    }
}
