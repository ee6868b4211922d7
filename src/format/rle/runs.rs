//! The short runs that make up nearly all of a soup. No CPU can foresee which comes next, so they are read without
//! branching on them. All else, and every fault, is left to the parser.

/// The longest run that has a count of one digit.
const MAX_BYTES: u32 = 9;

/// Whole runs, from the start of a text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct ShortRuns {
    pub bytes: usize,
    pub tiles: u32,
    /// The first tile is the lowest bit.
    pub black: u64,
}

impl ShortRuns {
    /// Takes as many runs from the start of `text` as surely fit in a word.
    #[inline]
    pub fn of(text: &[u8]) -> ShortRuns {
        let mut runs = ShortRuns::default();
        // The count that waits for its letter, or 0.
        let mut count = 0;
        for &byte in text {
            let digit = u32::from(byte.wrapping_sub(b'0'));
            let is_count = (1..=MAX_BYTES).contains(&digit) & (count == 0);
            let is_black = byte == b'o';
            let is_letter = is_black | (byte == b'b');
            if !std::hint::select_unpredictable(is_count, true, is_letter) {
                break;
            }
            let length = u32::from(is_letter) * count.max(1);
            runs.black |= ((u64::from(is_black) << length) - u64::from(is_black)) << runs.tiles;
            runs.tiles += length;
            runs.bytes += 1;
            count = u32::from(is_count) * digit;
            if runs.tiles + MAX_BYTES > u64::BITS {
                break;
            }
        }
        ShortRuns { bytes: runs.bytes - usize::from(count != 0), ..runs }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_end_before_the_first_run_that_is_not_short_and_whole() {
        let of = |text: &str| ShortRuns::of(text.as_bytes());
        for rest in ["", "$o", "3", "3$", "12o", "0o", "1 o", "\no", "A"] {
            assert_eq!(of(&format!("o2b3ob1o{rest}")), ShortRuns { bytes: 8, tiles: 8, black: 0b1011_1001 }, "{rest}");
        }
        assert_eq!(of(&format!("o{}", "9o".repeat(9))), ShortRuns { bytes: 15, tiles: 64, black: !0 });
    }
}
