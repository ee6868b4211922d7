//! Decides whether floors are faster in a pack or one by one. The unit of all costs is the time that a pack takes for
//! one tile on one day under the default rule. That is about 0.75 ns on Zen 5, with AVX-512 as with AVX2. The costs
//! were measured there, and the benchmark's part `pack-choice` checks what follows from them.

use crate::batch::request::Request;
use crate::rule::Rule;
use crate::stencil::kernel::Logic;

/// The cost of creating a floor's own simulation.
const SETTING_UP: f64 = 3000.0;

/// What it costs that simulation to notice and confirm a period, however small the floor is.
const FINDING_PERIOD: f64 = 8000.0;

/// What a row of a small floor costs by itself each day beyond its tiles, since it fills vectors and blocks badly.
const DAY_OF_ROW: f64 = 1.8;

/// What a day of a torus costs by itself beyond its tiles, however small it is. That is mostly its halo.
const DAY_OF_TORUS: f64 = 700.0;

/// The cost of memory that is touched for the first time, for each tile of each floor that a pack has room for.
const FRESH_TILE: f64 = 0.15;

/// The first 2 MiB come in small pages, whose tiles cost this much more.
const FRESH_TILE_IN_SMALL_PAGE: f64 = 0.3;
const TILES_IN_SMALL_PAGES: f64 = (16 << 20) as f64;

/// How much more it costs to move a tile of one floor into a pack than into a simulation.
const MOVING_IN: f64 = 0.2;

/// The cost of copying a tile of one floor out of a pack.
const MOVING_OUT: f64 = 1.1;

/// What a floor's own simulation spends on a tile for a digest, beyond what a floor that has been copied out takes.
const DIGEST_ALONE: f64 = 0.7;

/// What it costs a floor's own simulation to end a step on a day whose tiles are looked at.
const PAUSE: f64 = 2000.0;

/// What a tile of a pack costs beyond its sweep on a day that is counted. The step has to end there, so a large pack
/// then goes through the memory twice a day and not once in eight days. A pack that fits the cache takes half as much.
const COUNTING_IN_PACK: f64 = 3.0;

/// What counting adds to a day of a floor's own simulation, as a share of that day.
const COUNTING_ALONE: f64 = 0.25;

/// The costs of the other circuits, as multiples of the default rule's.
const TOTALISTIC: CircuitCost = CircuitCost { alone: 1.7, in_pack: 2.0 };
const LETTERED: CircuitCost = CircuitCost { alone: 4.0, in_pack: 6.5 };

/// A pack is filled only if it promises to be this many times as fast, since the cost of fresh memory varies widely.
const MIN_GAIN: f64 = 1.2;

/// About so many columns and rows of a pack are room for endless floors to move in.
pub(super) const ROOM_IN_PACK: u64 = 40;

/// Where fewer of a hexagon's tiles are black, they are taken to be ships or debris, which are swept apart.
const MIN_DENSITY: f64 = 0.1;

/// About the black tiles in one piece of debris.
const TILES_OF_DEBRIS: f64 = 4.0;

/// A floor's own simulation finds its period within about this many days, and then costs nothing.
pub(super) const DAYS_TO_FIND_PERIOD: u64 = 100;

/// A multiple of the commonest periods.
pub(super) const COMMON_PERIOD: u64 = 60;

/// Copying a pack's floors and comparing them costs about as much as this many days.
const DAYS_OF_COMPARING: u64 = 60;

#[derive(Clone, Copy)]
struct CircuitCost {
    alone: f64,
    in_pack: f64,
}

#[derive(Clone, Copy)]
pub(super) struct CostModel {
    pub rule: Rule,
    /// Above 1 where there are too few packs to keep all threads busy.
    idleness: f64,
    circuit: CircuitCost,
    max_floors: f64,
    wants_digests: bool,
    wants_stats: bool,
}

/// The width and the height of a floor.
#[derive(Clone, Copy)]
pub(super) struct Sides(pub u64, pub u64);

impl Sides {
    pub fn area_grown_by(self, tiles: f64) -> f64 {
        (self.0 as f64 + tiles) * (self.1 as f64 + tiles)
    }
}

/// About how much wider and higher a floor gets each day, unless it settles down.
pub(super) fn growth_a_day(rule: Rule) -> u64 {
    match rule.torus() {
        Some(_) => 0,
        None if rule.always_grows() => 2,
        None if rule.can_spread() => 1,
        None => 0,
    }
}

/// Whether the floors of `rule` are known to stay lively, unless they are tiny.
pub(super) fn seldom_settles(rule: Rule) -> bool {
    rule.with_torus(None) == Rule::default() || rule.always_grows()
}

#[derive(Clone, Copy)]
pub(super) struct DaysLeft {
    pub days: u64,
    /// How many of them are reported.
    pub wanted: usize,
}

/// What is known of one floor's future.
#[derive(Clone, Copy)]
pub(super) struct Prospect {
    /// Its tiles of either colour. A floor that has died out has none, and costs nothing by itself.
    pub area: f64,
    pub seems_to_repeat: bool,
    /// Whether its period also seems to divide [`COMMON_PERIOD`], so that the pack can confirm it.
    pub seems_settled: bool,
}

/// The tiles that a pack sweeps in a day.
#[derive(Clone, Copy)]
pub(super) struct Cells {
    now: f64,
    /// Halfway through the days that are left.
    halfway: f64,
    /// On the last day.
    last: f64,
}

impl Cells {
    /// The pack's sides are taken to go on growing as they have since it had `earlier` cells, [`COMMON_PERIOD`] days
    /// ago.
    pub fn of(now: u64, earlier: Option<u64>, left: DaysLeft) -> Cells {
        let [side, earlier_side] = [now, earlier.unwrap_or(now)].map(|cells| (cells.max(1) as f64).sqrt());
        let growth = (side - earlier_side).max(0.0) * left.days as f64 / COMMON_PERIOD as f64;
        Cells { now: side.powi(2), halfway: (side + growth / 2.0).powi(2), last: (side + growth).powi(2) }
    }
}

/// What a pack does after a review.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Stay,
    /// It goes on for [`COMMON_PERIOD`] days, and finishes the floors that are then the same again. The others leave.
    FinishSettled,
    Leave,
}

impl Prospect {
    /// The area of a floor of `black` tiles in a pack of so many `cells`, whose fullest floor has `max_black`. It had
    /// `first_area` at the start.
    pub fn area_of(black: u32, max_black: u32, cells: u64, first_area: f64) -> f64 {
        let by_density = f64::from(black) * (cells as f64 / f64::from(max_black.max(1))).min(1.0 / MIN_DENSITY);
        // Debris lies all over the first area, and is swept as one patch. On average, n random points on a line span
        // (n - 1) / (n + 1) of it.
        let pieces = (f64::from(black) / TILES_OF_DEBRIS).max(1.0);
        by_density.max(first_area * ((pieces - 1.0) / (pieces + 1.0)).powi(2))
    }
}

impl CostModel {
    pub fn new(rule: Rule, max_floors: usize, idleness: f64, request: &Request<'_>) -> CostModel {
        let circuit = match Logic::of(rule) {
            Logic::Default => CircuitCost { alone: 1.0, in_pack: 1.0 },
            Logic::Totalistic(_) => TOTALISTIC,
            Logic::Lettered(_) => LETTERED,
        };
        let Request { wants_digests, wants_stats, .. } = *request;
        CostModel { rule, idleness, circuit, max_floors: max_floors as f64, wants_digests, wants_stats }
    }

    /// Whether these `floors`, of which the last is the largest, should go into a pack that has to pay for a share of
    /// its memory.
    pub fn pays_to_fill(
        &self,
        floors: impl DoubleEndedIterator<Item = Sides> + Clone,
        left: DaysLeft,
        share_of_memory: f64,
    ) -> bool {
        let Some(largest) = floors.clone().next_back() else { return false };
        // A few days touch little of the room around the floors.
        let room = if self.rule.torus().is_some() { 0.0 } else { ROOM_IN_PACK.min(left.days) as f64 };
        let pays_if = |growth: f64, left: DaysLeft| {
            let memory = share_of_memory * self.fresh_memory(largest.area_grown_by(growth + room));
            let cost = self.sweeping(largest.area_grown_by(growth / 2.0), left) + memory;
            let saved = |floor: Sides| {
                let prospect =
                    Prospect { area: floor.area_grown_by(growth / 2.0), seems_to_repeat: false, seems_settled: false };
                self.saved_by(prospect, left) - MOVING_IN * floor.area_grown_by(0.0)
            };
            MIN_GAIN * cost * self.idleness <= floors.clone().map(saved).sum()
        };
        // Whether floors settle down shows only at the first reviews, when the pack has cost most of its memory.
        let until_settled = DaysLeft { days: left.days.min(DAYS_TO_FIND_PERIOD), ..left };
        pays_if((growth_a_day(self.rule) * left.days) as f64, left)
            && (seldom_settles(self.rule) || pays_if(0.0, until_settled))
    }

    /// The cheapest way on for a pack with these `floors`, after so many `days_done`.
    pub fn verdict(&self, cells: Cells, days_done: u64, left: DaysLeft, floors: &[Prospect]) -> Verdict {
        // Statistics have the least period, which only a floor's own simulation finds. It has to start again for that.
        let can_gain = |floor: &&Prospect| floor.area > 0.0 && !(self.wants_stats && floor.seems_to_repeat);
        let gainers = floors.iter().filter(can_gain);
        let alone = |floor: &Prospect| {
            let finding_period = if left.days > DAYS_TO_FIND_PERIOD { FINDING_PERIOD } else { 0.0 };
            let area = floor.area * if floor.seems_to_repeat { 1.0 } else { cells.halfway / cells.now };
            MOVING_OUT * floor.area + finding_period + self.saved_by(Prospect { area, ..*floor }, left)
        };
        let sweeping = |days: u64| self.sweeping(cells.now, DaysLeft { days, ..left }) * self.idleness;
        let growing = FRESH_TILE * self.max_floors * (cells.last - cells.now);
        let staying = (self.sweeping(cells.halfway, left) + growing) * self.idleness;
        let leaving: f64 = gainers.clone().map(alone).sum();
        let unsettled: f64 = gainers.filter(|floor| !floor.seems_settled).map(alone).sum();
        let confirming = sweeping(COMMON_PERIOD + DAYS_OF_COMPARING);
        // Floors that are about to settle look no different at first, so a pack waits for them if it could still win.
        let may_settle = days_done < DAYS_TO_FIND_PERIOD && !seldom_settles(self.rule);
        let pays_to_wait = may_settle && sweeping(COMMON_PERIOD) + confirming < leaving;
        let can_confirm = !self.wants_stats && left.days > COMMON_PERIOD;
        if can_confirm && confirming + unsettled < staying.min(leaving) {
            Verdict::FinishSettled
        } else if staying <= leaving || can_confirm && pays_to_wait {
            Verdict::Stay
        } else {
            Verdict::Leave
        }
    }

    /// Whether periods are wanted of endless floors. One whose last count is new has not repeated.
    pub fn counts_every_day(&self) -> bool {
        self.wants_stats && self.rule.torus().is_none()
    }

    fn fresh_memory(&self, cells: f64) -> f64 {
        let tiles = cells * self.max_floors;
        tiles * FRESH_TILE + tiles.min(TILES_IN_SMALL_PAGES) * FRESH_TILE_IN_SMALL_PAGE
    }

    fn sweeping(&self, cells: f64, left: DaysLeft) -> f64 {
        let counted = if self.counts_every_day() { left.days } else { left.days.min(left.wanted as u64) };
        cells * (self.circuit.in_pack * left.days as f64 + COUNTING_IN_PACK * counted as f64)
    }

    /// What a floor would cost by itself, less what a pack spends on looking at this floor's tiles.
    fn saved_by(&self, Prospect { area, seems_to_repeat, .. }: Prospect, left: DaysLeft) -> f64 {
        let days = if seems_to_repeat { DAYS_TO_FIND_PERIOD.min(left.days) } else { left.days };
        let looks = if self.wants_digests || self.wants_stats { left.wanted as f64 } else { 0.0 };
        let look_alone = PAUSE + if self.wants_digests { DIGEST_ALONE * area } else { 0.0 };
        let days = days as f64 + COUNTING_ALONE * days.min(left.wanted as u64) as f64;
        SETTING_UP + days * self.day_alone(area) + looks * (look_alone - MOVING_OUT * area)
    }

    fn day_alone(&self, area: f64) -> f64 {
        let work = area * self.circuit.alone;
        let beyond_tiles = if self.rule.torus().is_some() { DAY_OF_TORUS } else { DAY_OF_ROW * work.sqrt() };
        beyond_tiles + work / self.max_floors
    }
}
