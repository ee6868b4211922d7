//! Decides whether floors are faster in a pack or one by one. The unit of all costs is the time that a pack takes for
//! one tile on one day under the default rule. That is about 1.3 ns with AVX2 on Zen 3, where the costs were measured.

use crate::rule::Rule;
use crate::stencil::kernel::Logic;

/// The cost of creating a floor's own simulation.
const SETTING_UP: f64 = 3000.0;

/// By itself, a floor of this side is swept at half the rate of a large one, or of a pack.
const HALF_RATE_SIDE: f64 = 450.0;

/// That side with 512-bit vectors. It comes from a sketch of the layout on Zen 5.
const HALF_RATE_SIDE_OF_WIDEST: f64 = 250.0;

/// What a day of a torus costs by itself beyond its tiles, however small it is. That is mostly its halo.
const DAY_OF_TORUS: f64 = 1000.0;

/// The cost of the other circuits, as a multiple of the default rule's. They slow a pack more than they slow a lone
/// floor.
const TOTALISTIC_COST: f64 = 1.7;
const LETTERED_COST: f64 = 4.0;

/// Where fewer of a hexagon's tiles are black, they are taken to be ships or debris, which are swept apart.
const MIN_DENSITY: f64 = 0.1;

/// A floor's own simulation finds its period within about this many days, and then costs nothing.
const DAYS_TO_FIND_PERIOD: f64 = 100.0;

#[derive(Clone, Copy)]
pub(super) struct CostModel {
    pub rule: Rule,
    pub max_floors: usize,
    /// Above 1 where there are too few packs to keep all threads busy.
    pub idleness: f64,
}

/// What is known of one floor's future.
pub(super) struct Prospect {
    /// Its tiles of either colour. A floor that has died out has none, and costs nothing by itself.
    pub area: f64,
    pub seems_to_repeat: bool,
}

impl Prospect {
    /// The area of a floor of `black` tiles in a pack of so many `cells`, whose fullest floor has `max_black`.
    pub fn area_of(black: u32, max_black: u32, cells: u64) -> f64 {
        f64::from(black) * (cells as f64 / f64::from(max_black.max(1))).min(1.0 / MIN_DENSITY)
    }
}

impl CostModel {
    /// Whether a pack of so many `cells` should take these floors through more `days`.
    pub fn pays(&self, cells: f64, days: u64, floors: impl Iterator<Item = Prospect>) -> bool {
        let circuit_cost = self.circuit_cost();
        let alone = |Prospect { area, seems_to_repeat }| {
            let days = if seems_to_repeat { DAYS_TO_FIND_PERIOD.min(days as f64) } else { days as f64 };
            SETTING_UP + days * self.day_alone(area, circuit_cost)
        };
        cells * circuit_cost * days as f64 * self.idleness <= floors.filter(|floor| floor.area > 0.0).map(alone).sum()
    }

    fn circuit_cost(&self) -> f64 {
        match Logic::of(self.rule) {
            Logic::Default => 1.0,
            Logic::Totalistic(_) => TOTALISTIC_COST,
            Logic::Lettered(_) => LETTERED_COST,
        }
    }

    fn day_alone(&self, area: f64, circuit_cost: f64) -> f64 {
        let work = area * circuit_cost;
        let half_rate_side = match self.rule.torus() {
            Some(_) => return DAY_OF_TORUS + work / self.max_floors as f64,
            None if self.max_floors > 256 => HALF_RATE_SIDE_OF_WIDEST,
            None => HALF_RATE_SIDE,
        };
        (work + half_rate_side * work.sqrt()) / self.max_floors as f64
    }
}
