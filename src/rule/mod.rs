//! Birth and survival rules.

mod notation;
pub(crate) mod reference;

use crate::error::{Error, ErrorKind, Result};

/// Which numbers of black neighbours turn a white tile black (birth) and keep a black one black
/// (survival). Any outer-totalistic hexagonal rule without B0; the default is `B2/S12H`.
///
/// ```
/// use hexfloor::Rule;
///
/// assert_eq!("12/2H".parse::<Rule>()?, Rule::default());
/// assert_eq!(Rule::new(&[2, 4, 5], &[3])?.to_string(), "B245/S3H");
/// assert!("B3/S23".parse::<Rule>().is_err());
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Bit n stands for n black neighbours.
    birth: u8,
    survival: u8,
}

const NEIGHBOURS: u8 = 6;

impl Rule {
    /// The rule with these numbers of neighbours. Fails for birth on 0 or a number above 6.
    pub fn new(birth: &[u8], survival: &[u8]) -> Result<Rule> {
        Rule::from_numbers(birth, survival).map_err(|cause| Error::new(ErrorKind::Rule, format!("the rule {cause}")))
    }

    fn from_numbers(birth: &[u8], survival: &[u8]) -> std::result::Result<Rule, &'static str> {
        if birth.iter().chain(survival).any(|&number| number > NEIGHBOURS) {
            return Err("has a number above 6, and a hexagon has only 6 neighbours");
        }
        if birth.contains(&0) {
            return Err("has B0, which turns the whole endless floor black; that is not supported");
        }
        let bits = |numbers: &[u8]| numbers.iter().fold(0, |bits, number| bits | 1 << number);
        Ok(Rule { birth: bits(birth), survival: bits(survival) })
    }

    /// Whether a tile with this colour and this many black neighbours is black the next day.
    pub fn is_black_next(self, black: bool, neighbours: u8) -> bool {
        let numbers = if black { self.survival } else { self.birth };
        neighbours <= NEIGHBOURS && numbers >> neighbours & 1 == 1
    }

    /// With B1 every floor grows by a full tile a day, for ever.
    pub(crate) fn always_grows(self) -> bool {
        self.is_black_next(false, 1)
    }

    /// Birth and survival, with bit n for n neighbours.
    pub(crate) fn to_bits(self) -> [u8; 2] {
        [self.birth, self.survival]
    }

    pub(crate) fn from_bits([birth, survival]: [u8; 2]) -> Option<Rule> {
        (birth & 0x81 == 0 && survival & 0x80 == 0).then_some(Rule { birth, survival })
    }
}

impl Default for Rule {
    fn default() -> Rule {
        Rule { birth: 0b100, survival: 0b110 }
    }
}
