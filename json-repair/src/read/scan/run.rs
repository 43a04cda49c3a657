//! The stretches of a string that need no decisions: plain text and the common escapes.
//!
//! This is all the `unsafe` in the reader. The "escaped code" rows of the reader benchmark ask for it.
#![allow(unsafe_code)]

/// A bit for each byte that is `quote`, a backslash or a control character.
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[inline(always)]
fn specials(chunk: &[u8; 16], quote: u8) -> u32 {
    use std::arch::x86_64::*;
    // SAFETY: the `cfg` above says that SSE2 is there, and the load reads exactly `chunk`.
    unsafe {
        let bytes = _mm_loadu_si128(chunk.as_ptr().cast());
        let equal = |byte: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8));
        let control = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1f)), bytes);
        _mm_movemask_epi8(_mm_or_si128(
            _mm_or_si128(equal(quote), equal(b'\\')),
            control,
        )) as u32
    }
}

#[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
use portable_specials as specials;

#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
#[inline(always)]
fn portable_specials(chunk: &[u8; 16], quote: u8) -> u32 {
    // The comparisons vectorize, and one multiplication gathers eight flags into a byte.
    let flags = u128::from_le_bytes(chunk.map(|byte| u8::from(is_special(byte, quote))));
    let gather = |half: u64| (half.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
    gather(flags as u64) | gather((flags >> 64) as u64) << 8
}

#[inline(always)]
fn is_special(byte: u8, quote: u8) -> bool {
    (byte < 0x20) | (byte == quote) | (byte == b'\\')
}

/// The first position from `at` of `quote`, a backslash or a control character, or else the end.
#[inline(always)]
pub(super) fn plain_end(bytes: &[u8], mut at: usize, quote: u8) -> usize {
    for chunk in bytes[at..].as_chunks().0 {
        match specials(chunk, quote) {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    let Some(last) = bytes.last_chunk() else {
        let is_plain = |byte: &&u8| !is_special(**byte, quote);
        return at + bytes[at..].iter().take_while(is_plain).count();
    };
    // The last chunk overlaps bytes that were seen, so their bits are shifted out.
    let left = bytes.len() - at;
    let found = (specials(last, quote) | 1 << 16) >> (16 - left);
    at + found.trailing_zeros() as usize
}

/// What a backslash and each byte stand for, where that is never in doubt; otherwise 0.
const ESCAPES: [u8; 256] = {
    let mut table = [0; 256];
    table[b'"' as usize] = b'"';
    table[b'\\' as usize] = b'\\';
    table[b'/' as usize] = b'/';
    table[b'n' as usize] = b'\n';
    table[b'r' as usize] = b'\r';
    table[b't' as usize] = b'\t';
    table
};

/// Decodes from `at` into `decoded` up to anything else, and gives its position. `real_escape` is set
/// if there was an escape other than `\"`. `quote` is ASCII or the first byte of a character.
pub(super) fn decode(
    text: &str,
    mut at: usize,
    quote: u8,
    decoded: &mut String,
    real_escape: &mut bool,
) -> usize {
    assert!(text.is_char_boundary(at) && quote & 0xc0 != 0x80);
    let bytes = text.as_bytes();
    // SAFETY: what stays appended is ASCII, and runs of `text` that each start at `at` or after an
    // ASCII byte and end at the end of `text` or at a special byte. All of those are boundaries of
    // characters, so the whole is UTF-8 again when this function returns.
    let out = unsafe { decoded.as_mut_vec() };
    let mut is_real = false;
    // Each piece is copied as 32 bytes and then cut to length, which beats a call to `memcpy`.
    'blocks: while let Some(block) = bytes.get(at..).and_then(<[u8]>::first_chunk::<64>) {
        let [low, high, ..] = block.as_chunks().0 else {
            break;
        };
        // The bit past the 32 bytes ends the last piece.
        let mut found = u64::from(specials(low, quote) | specials(high, quote) << 16) | 1 << 32;
        let mut from = 0;
        while from < 32 {
            let next = found.trailing_zeros() as usize;
            let len = out.len();
            out.extend_from_slice(&block[from..from + 32]);
            out.truncate(len + next - from);
            from = next;
            if next < 32 {
                let plain = ESCAPES[usize::from(block[next + 1])];
                if block[next] != b'\\' || plain == 0 {
                    at += next;
                    break 'blocks;
                }
                out.push(plain);
                is_real |= plain != b'"';
                from += 2;
                found &= u64::MAX << from;
            }
        }
        at += from;
    }
    loop {
        let end = plain_end(bytes, at, quote);
        out.extend_from_slice(&bytes[at..end]);
        let plain = if let [b'\\', escaped, ..] = bytes[end..] {
            ESCAPES[usize::from(escaped)]
        } else {
            0
        };
        if plain == 0 {
            *real_escape |= is_real;
            return end;
        }
        out.push(plain);
        is_real |= plain != b'"';
        at = end + 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_finds_the_same_bytes() {
        for (byte, at) in (0..=255).flat_map(|byte| (0..16).map(move |at| (byte, at))) {
            let mut chunk = [b'a'; 16];
            chunk[at] = byte;
            let expected = u32::from(is_special(byte, b'"')) << at;
            assert_eq!(
                (specials(&chunk, b'"'), portable_specials(&chunk, b'"')),
                (expected, expected)
            );
        }
    }

    #[test]
    fn decoding_is_right_wherever_a_block_ends() {
        let text = "é\"\\\n日本 😀\t/ and some plain words, ".repeat(8);
        for padding in 0..70 {
            let text = "x".repeat(padding) + &text;
            let (json, mut decoded) = (serde_json::to_string(&text).unwrap(), String::new());
            assert_eq!(
                decode(&json, 1, b'"', &mut decoded, &mut false),
                json.len() - 1
            );
            assert_eq!(decoded, text);
        }
    }
}
