//! Birth and survival rules.

mod map;
mod notation;
pub(crate) mod reference;
mod ring;

use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Torus;
pub(crate) use ring::CLASSES;
use ring::{NEIGHBOURS, Rings, with_number};

/// Which black neighbours turn a white tile black (birth) and keep a black one black (survival).
/// The default is `B2/S12H`.
///
/// Any hexagonal rule without B0 will do that treats all directions alike. Most count the neighbours;
/// the letters `o`, `m` and `p` also tell their arrangements apart. As in Golly, a rule says too whether
/// the floor is endless or a [`Torus`].
///
/// ```
/// use hexfloor::Rule;
///
/// assert_eq!("12/2H".parse::<Rule>()?, Rule::default());
/// assert_eq!(Rule::new(&[2, 4, 5], &[3])?.to_string(), "B245/S3H");
/// assert_eq!("b2-ps2h".parse::<Rule>()?.to_string(), "B2om/S2H");
/// assert!("B3/S23".parse::<Rule>().is_err());
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Rule {
    birth: Rings,
    survival: Rings,
    torus: Option<Torus>,
}

/// A value, or the end of a sentence that says why a rule is none. The cause names no other rule,
/// since that would give another answer.
type Parsed<T> = std::result::Result<T, &'static str>;

const ABOVE_SIX: &str = "has a number above 6, and a hexagon has only 6 neighbours";

impl Rule {
    /// The rule with these numbers of neighbours. Fails for birth on 0 or a number above 6.
    pub fn new(birth: &[u8], survival: &[u8]) -> Result<Rule> {
        Rule::from_numbers(birth, survival).map_err(|cause| Error::new(ErrorKind::Rule, format!("the rule {cause}")))
    }

    fn from_numbers(birth: &[u8], survival: &[u8]) -> Parsed<Rule> {
        if birth.iter().chain(survival).any(|&number| number > NEIGHBOURS) {
            return Err(ABOVE_SIX);
        }
        let rings = |numbers: &[u8]| numbers.iter().fold(0, |rings, &number| rings | with_number(number));
        Rule::from_rings(rings(birth), rings(survival))
    }

    fn from_rings(birth: Rings, survival: Rings) -> Parsed<Rule> {
        if birth & with_number(0) != 0 {
            return Err("has B0, which turns the whole endless floor black; that is not supported");
        }
        let is_isotropic = |rings: Rings| CLASSES.iter().all(|class| [0, class.rings].contains(&(rings & class.rings)));
        if !is_isotropic(birth) || !is_isotropic(survival) {
            return Err("is a MAP that is not isotropic, and programs disagree on the order of such a map's bits");
        }
        Ok(Rule { birth, survival, torus: None })
    }

    fn rings(self, black: bool) -> Rings {
        if black { self.survival } else { self.birth }
    }

    /// Whether a tile with this colour and this many black neighbours is black the next day. Under a
    /// rule with letters, it says whether that is so however they are arranged.
    pub fn is_black_next(self, black: bool, neighbours: u8) -> bool {
        neighbours <= NEIGHBOURS && with_number(neighbours) & !self.rings(black) == 0
    }

    /// As [`Rule::is_black_next`], given which neighbours are black, in the order of
    /// [`Direction::ALL`](crate::Direction::ALL).
    pub fn is_black_next_among(self, black: bool, neighbours: [bool; 6]) -> bool {
        self.rings(black) >> neighbours.iter().rev().fold(0, |ring, &black| ring << 1 | u8::from(black)) & 1 == 1
    }

    /// Whether only the number of black neighbours matters, so that the rule needs no letters.
    pub fn is_totalistic(self) -> bool {
        Rule::from_bits(self.to_bits()) == Some(self.with_torus(None))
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

    /// Whether one or two black neighbours can give birth. Otherwise no floor ever leaves the hexagon around it.
    pub(crate) fn can_spread(self) -> bool {
        self.birth & (with_number(1) | with_number(2)) != 0
    }

    /// Birth and survival of a totalistic rule, with bit n for n neighbours.
    pub(crate) fn to_bits(self) -> [u8; 2] {
        [false, true]
            .map(|black| (0..=NEIGHBOURS).fold(0, |bits, n| bits | u8::from(self.is_black_next(black, n)) << n))
    }

    pub(crate) fn from_bits(bits: [u8; 2]) -> Option<Rule> {
        let [birth, survival] = bits.map(|bits| (0..=NEIGHBOURS).filter(|n| bits >> n & 1 == 1).map(with_number).sum());
        Rule::from_rings(birth, survival).ok().filter(|_| bits.iter().all(|&bits| bits < 0x80))
    }

    /// The next colour for each of the 128 neighbourhoods. Bits 0 to 5 of the index are the ring, and
    /// bit 6 is the tile.
    pub(crate) fn to_table(self) -> u128 {
        u128::from(self.survival) << 64 | u128::from(self.birth)
    }

    pub(crate) fn from_table(table: u128) -> Option<Rule> {
        Rule::from_rings(table as u64, (table >> 64) as u64).ok()
    }
}

impl Default for Rule {
    fn default() -> Rule {
        Rule { birth: with_number(2), survival: with_number(1) | with_number(2), torus: None }
    }
}
