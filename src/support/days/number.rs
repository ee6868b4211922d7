//! Whole numbers as people write large ones.

use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;

pub(super) fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9' | b'_', ..])
}

/// Reads a whole number as [`Days`](crate::Days) does: `100000`, `100_000`, `1e5` or `2.5e3`.
///
/// ```
/// assert_eq!(hexfloor::parse_number("2.5e3")?, 2500);
/// # Ok::<(), hexfloor::Error>(())
/// ```
pub fn parse_number(text: &str) -> Result<u64> {
    let text = text.trim();
    let refuse = |cause: &str| Error::new(ErrorKind::Argument, format!("{} {cause}", quoted(text)));
    let not_a_number = || refuse("is not a whole number such as 100, 100_000 or 1e5");
    let too_large = || refuse("is too large");
    if has_leading_zero(text) {
        return Err(refuse("has a leading zero; write large numbers as 1_000"));
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let digits = format!("{whole}{fraction}");
    if !is_digits(exponent) || !digits.split('_').all(is_digits) || mantissa.ends_with('.') || fraction.contains('_') {
        return Err(not_a_number());
    }
    let exponent: u32 = exponent.parse().map_err(|_| too_large())?;
    let zeros = exponent.checked_sub(fraction.len() as u32).ok_or_else(not_a_number)?;
    let number: u64 = digits.replace('_', "").parse().map_err(|_| too_large())?;
    10u64.checked_pow(zeros).and_then(|scale| number.checked_mul(scale)).ok_or_else(too_large)
}
