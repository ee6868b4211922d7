//! Finds the ends and values of cells. Digits go eight bytes at a time, so they need some text after the cell.

use super::line::is_line_end;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const TOP_BITS: u64 = ONES << 7;

const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];

#[inline(always)]
fn word_at(text: &[u8], at: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(at..)?.first_chunk()?))
}

/// Where the first `closing` byte or line end from `at` on is. It goes a byte at a time: where cells keep their
/// length, the CPU foresees the end of this loop, and starts on the next cell early.
#[inline(always)]
pub(super) fn end_of_text(text: &[u8], at: usize, closing: u8) -> Option<usize> {
    Some(at + text[at..].iter().position(|&byte| byte == closing || is_line_end(byte))?)
}

/// Where the digits from `at` on end, and their value, which wraps round. There may be none. If it `has_sign`, the first
/// byte is taken for a zero, so that the word can be loaded before that is known.
#[inline(always)]
pub(super) fn digits(text: &[u8], mut at: usize, has_sign: bool) -> Option<(usize, u64)> {
    let mut value = 0u64;
    let mut sign = 0xff * u64::from(has_sign);
    loop {
        let word = (word_at(text, at)? ^ (ONES * u64::from(b'0'))) & !std::mem::take(&mut sign);
        // The sum reaches the top bit of a byte above 9.
        let others = (word.wrapping_add(ONES * (0x80 - 10)) | word) & TOP_BITS;
        let count = others.trailing_zeros() / 8;
        // Zeros go before the digits. Then each step joins neighbours: into two digits, four, and eight.
        let singles = word.unbounded_shl(64 - 8 * count);
        let pairs = (singles * 10 + (singles >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let eight = (fours * 10_000 + (fours >> 32)) & 0xffff_ffff;
        value = value.wrapping_mul(POWERS_OF_TEN[count as usize]).wrapping_add(eight);
        at += count as usize;
        if count < 8 {
            return Some((at, value));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_of_any_length_ends_at_any_byte() {
        for (length, byte) in itertools::iproduct!(0..=18, 0..=u8::MAX) {
            let number = &"987654321098765499"[..length];
            let text = [b"x", number.as_bytes(), &[byte], b"1,\xff\xff\xff\xff\xff\xff\xff\xff"].concat();
            if !byte.is_ascii_digit() {
                assert_eq!(digits(&text, 1, false), Some((1 + length, number.parse().unwrap_or(0))));
                assert_eq!(digits(&text, 0, true), digits(&text, 1, false));
            }
            assert_eq!(end_of_text(&text, 1, b','), text.iter().position(|byte| b",\r\n".contains(byte)));
        }
    }
}
