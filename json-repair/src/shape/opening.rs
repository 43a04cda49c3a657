/// A key and its colon, ready to compare with the text in one step.
#[derive(Clone, Debug)]
pub(crate) struct Opening {
    head: u128,
    mask: u128,
    pub bytes: Box<[u8]>,
}

impl Opening {
    pub(super) fn new(bytes: Vec<u8>) -> Self {
        let pack = |byte: fn(u8) -> u8| {
            bytes
                .iter()
                .take(16)
                .rev()
                .fold(0, |word, &b| word << 8 | u128::from(byte(b)))
        };
        Self {
            head: pack(|b| b),
            mask: pack(|_| 0xff),
            bytes: bytes.into(),
        }
    }

    /// A byte that UTF-8 never has.
    pub fn never() -> Self {
        Self::new(vec![0xff])
    }

    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(head) if u128::from_le_bytes(*head) & self.mask != self.head => false,
            Some(_) if self.bytes.len() <= 16 => true,
            _ => text.starts_with(&self.bytes),
        }
    }
}
