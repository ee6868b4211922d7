//! Birth and survival rules.

mod notation;
pub(crate) mod reference;

use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Torus;

/// Which numbers of black neighbours turn a white tile black (birth) and keep a black one black
/// (survival). Any outer-totalistic hexagonal rule without B0; the default is `B2/S12H`. As in
/// Golly, it also says whether the floor is endless or a [`Torus`].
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
    torus: Option<Torus>,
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
        Ok(Rule { birth: bits(birth), survival: bits(survival), torus: None })
    }

    /// Whether a tile with this colour and this many black neighbours is black the next day.
    pub fn is_black_next(self, black: bool, neighbours: u8) -> bool {
        let numbers = if black { self.survival } else { self.birth };
        neighbours <= NEIGHBOURS && numbers >> neighbours & 1 == 1
    }

    /// The torus on which the floor lies, unless it is endless.
    pub fn torus(self) -> Option<Torus> {
        self.torus
    }

    /// The same rule on `torus`, or on the endless floor.
    #[must_use]
    pub fn with_torus(self, torus: Option<Torus>) -> Rule {
        Rule { torus, ..self }
    }

    /// With B1 every endless floor grows by a full tile a day, for ever.
    pub(crate) fn always_grows(self) -> bool {
        self.is_black_next(false, 1) && self.torus.is_none()
    }

    /// Birth and survival, with bit n for n neighbours.
    pub(crate) fn to_bits(self) -> [u8; 2] {
        [self.birth, self.survival]
    }

    pub(crate) fn from_bits([birth, survival]: [u8; 2]) -> Option<Rule> {
        (birth & 0x81 == 0 && survival & 0x80 == 0).then_some(Rule { birth, survival, torus: None })
    }

    /// The next colour for each of the 128 neighbourhoods. Bits 0 to 5 of the index are the
    /// neighbours in the order of [`Direction::ALL`](crate::Direction::ALL), and bit 6 is the tile.
    pub(crate) fn to_table(self) -> u128 {
        let next = |case: u8| self.is_black_next(case >= 64, (case % 64).count_ones() as u8);
        (0..128).fold(0, |table, case| table | u128::from(next(case)) << case)
    }

    pub(crate) fn from_table(table: u128) -> Option<Rule> {
        let numbers = |half: u128| (0..=NEIGHBOURS).fold(0, |bits, n| bits | (half >> ((1 << n) - 1) & 1) << n) as u8;
        Rule::from_bits([numbers(table), numbers(table >> 64)]).filter(|rule| rule.to_table() == table)
    }
}

impl Default for Rule {
    fn default() -> Rule {
        Rule { birth: 0b100, survival: 0b110, torus: None }
    }
}
