//! Golly's `MAP` notation: all 128 cases of a rule, in base64. Golly 3.3 reads no hexagonal letters.

use base64::Engine as _;
use base64::alphabet::STANDARD;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

use super::{Parsed, Rule};

const BASE64: GeneralPurpose = GeneralPurpose::new(&STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));

/// For each bit of our table's index, its weight in Golly's: E, SE, S, W, NW and N in Golly's
/// axes, and then the tile itself.
const WEIGHTS: [u32; 7] = [4, 1, 2, 16, 64, 32, 8];

/// The bit of the map that holds a `case` of our table. The first case is the highest bit.
fn place(case: u32) -> u32 {
    127 - (0..7).map(|bit| (case >> bit & 1) * WEIGHTS[bit]).sum::<u32>()
}

/// Parses the `text` that follows `MAP`.
pub(super) fn parse(text: &str) -> Parsed<Rule> {
    let bytes = BASE64.decode(text.trim_end_matches('=')).unwrap_or_default();
    let map = match bytes.len() {
        64 => {
            return Err(
                "is a MAP of all nine tiles of a square, and only the hexagonal one of 22 characters is supported",
            );
        }
        4 => return Err("is a MAP for a square grid; a hexagonal one has 22 characters"),
        _ => u128::from_be_bytes(bytes.try_into().or(Err("is no hexagonal MAP, which has 22 characters of base64"))?),
    };
    let table = (0..128).fold(0, |table, case| table | (map >> place(case) & 1) << case);
    Rule::from_rings(table as u64, (table >> 64) as u64)
}

impl Rule {
    /// The rule in a notation that every version of Golly reads.
    pub(crate) fn for_golly(self) -> String {
        if self.is_totalistic() {
            return self.to_string();
        }
        let map = (0..128).fold(0, |map, case| map | (self.to_table() >> case & 1) << place(case));
        format!("MAP{}{}", BASE64.encode(map.to_be_bytes()), self.bounds())
    }
}
