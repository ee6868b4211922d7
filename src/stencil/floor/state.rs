//! A floor with its rule and day.

use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Floor, Stream};

/// All that decides the days to come: what is loaded, simulated and saved.
///
/// ```
/// let mut state = hexfloor::State::from("e\nw\n".parse::<hexfloor::Floor>()?);
/// state.rule = "B2/S3H".parse()?;
/// assert_eq!(state.day, 0);
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct State {
    /// The black tiles.
    pub floor: Floor,
    /// The rule that they follow. Tiles beyond the edges of its torus wrap round, as walks do.
    pub rule: Rule,
    /// The day that they show.
    pub day: u64,
}

impl State {
    /// `floor` as it is on `day`, following `rule`.
    pub fn new(floor: Floor, rule: Rule, day: u64) -> State {
        State { floor, rule, day }
    }

    /// A hash of the day and the black tiles, whatever format they came from. It is the one by which
    /// a checkpoint knows its input, and stays the same for good.
    pub fn digest(&self) -> u128 {
        self.floor.digest(self.day, &Engine::single()).expect("hashing cannot fail")
    }
}

/// The floor on day 0 under the default rule.
impl From<Floor> for State {
    fn from(floor: Floor) -> State {
        State { floor, ..State::default() }
    }
}
