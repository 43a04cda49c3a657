//! Tells a reply that ran out of room from one that would never end.

/// Whether `text` ends in the same run of bytes over and over, for longer than data plausibly does.
pub(super) fn is_looping(text: &str) -> bool {
    const LEAST_BYTES: usize = 256;
    const LEAST_TURNS: usize = 5;
    const LONGEST_TURN: usize = 512;

    let bytes = text.as_bytes();
    (1..=LONGEST_TURN).any(|turn| {
        let len = LEAST_BYTES.max(turn * LEAST_TURNS);
        bytes
            .len()
            .checked_sub(len)
            .is_some_and(|start| bytes[start..][turn..] == bytes[start..][..len - turn])
    })
}
