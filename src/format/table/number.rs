//! A coordinate as spreadsheets write whole numbers. Floating point would round large ones.

use crate::geometry::Hex;

/// Why a cell is no coordinate, as the end of a sentence.
pub(super) type Reason = &'static str;

const NO_NUMBER: Reason = "is not a whole number";
const TOO_LARGE: Reason = "is past the coordinate limit of 2e18";

pub(super) fn is_number(text: &str) -> bool {
    coordinate(text) != Err(NO_NUMBER)
}

pub(super) fn coordinate(text: &str) -> Result<i64, Reason> {
    within_limit(text.parse().or_else(|_| spelt_otherwise(text))?)
}

/// The number that `text` is, if it is written as programs print whole numbers, perhaps as floats: `-12` or `-12.0`.
#[inline]
pub(super) fn plain_whole(text: &[u8]) -> Option<i64> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let (digits, decimals) = digits.split_at(digits.iter().take_while(|byte| byte.is_ascii_digit()).count());
    let is_whole = decimals.strip_prefix(b".").map_or(decimals.is_empty(), |zeros| zeros.iter().all(|&it| it == b'0'));
    if !is_whole || matches!(digits, [] | [b'0', _, ..]) {
        return None;
    }
    str::from_utf8(&text[..text.len() - decimals.len()]).ok()?.parse().ok()
}

pub(super) fn within_limit(number: i64) -> Result<i64, Reason> {
    if number.unsigned_abs() > Hex::LIMIT as u64 { Err(TOO_LARGE) } else { Ok(number) }
}

#[cold]
fn spelt_otherwise(text: &str) -> Result<i64, Reason> {
    let (sign, text) =
        text.strip_prefix(['-', '\u{2212}']).map_or((1, text.strip_prefix('+').unwrap_or(text)), |digits| (-1, digits));
    let (mantissa, exponent) =
        text.split_once(['e', 'E']).map_or((text, None), |(mantissa, exponent)| (mantissa, Some(exponent)));
    let (whole, fraction) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NO_NUMBER);
    }
    if exponent.is_none() && fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0') {
        return Err("could have decimals or a thousands separator; save whole numbers without either");
    }
    let zeros = exponent.map_or(Ok(0), str::parse::<i16>).or(Err(NO_NUMBER))? as isize - fraction.len() as isize;
    if zeros > 0 && !fraction.is_empty() {
        return Err("may have been rounded; save the column with all its digits");
    }
    let (kept, decimals) = digits.split_at(digits.len().saturating_add_signed(zeros.min(0)));
    if decimals.bytes().any(|digit| digit != b'0') {
        return Err("is a fraction, and a tile's coordinates are whole");
    }
    format!("0{kept}{}", "0".repeat(zeros.max(0) as usize))
        .parse::<i64>()
        .map(|number| sign * number)
        .or(Err(TOO_LARGE))
}
