//! Sorts small floors into packs of one rule, one day and a like size.

use itertools::Itertools;

use super::cost::{CostModel, DaysLeft, ROOM_IN_PACK, Sides, growth_a_day, seldom_settles};
use crate::batch::memory::Allowance;
use crate::batch::read::SmallStart;
use crate::batch::request::Request;
use crate::geometry::{Extent, Hex, Span};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::sweep::Pack;

/// No pack of fewer endless floors pays. A small torus is so slow by itself that the cost model alone decides.
const MIN_PACK_FLOORS: usize = 16;

/// A longer run on an endless floor would spend much of its time beyond any pack's size.
const MAX_DAYS: u64 = 1280;

/// A longer run on a torus could hide a period, which only a floor's own simulation finds.
const MAX_DAYS_ON_TORUS: u64 = 1 << 20;

/// A floor further out might reach the limit of the coordinates, which only its own simulation would notice.
const FAR_FROM_LIMIT: Span = Span { low: -Hex::LIMIT / 4 * 3, high: Hex::LIMIT / 4 * 3 };

/// The sides of the floors in a pack differ by at most this factor, halfway through their days.
const MAX_SIDE_RATIO: f64 = 1.3;

/// In a longer chunk, more floors would find others of their size, but their rows would come later.
const MAX_PACKS_A_CHUNK: usize = 16;

/// A floor that could go into a pack.
pub(super) struct Candidate {
    rule: Rule,
    day: u64,
    left: DaysLeft,
    sides: Sides,
    /// Its area halfway through those days, if it keeps growing.
    area: f64,
}

/// With the index of its entry in the chunk.
type Numbered = (usize, Candidate);

impl Candidate {
    /// `None` if no pack can take the floor.
    pub fn of(start: &SmallStart, request: &Request<'_>, engine: &Engine) -> Option<Candidate> {
        let SmallStart { rule, day, extent, .. } = *start;
        let wanted = request.days_from(day);
        if request.avoids_packs || start.is_last_day_known || day > wanted.first() {
            return None;
        }
        let days = wanted.last() - day;
        let is_near_limit = |extent: Extent| !FAR_FROM_LIMIT.contains(extent.q) || !FAR_FROM_LIMIT.contains(extent.r);
        let (width, height, max_days) = match rule.torus() {
            Some(torus) => (torus.width(), torus.height(), MAX_DAYS_ON_TORUS),
            None if extent.is_some_and(is_near_limit) => return None,
            None => {
                let side = extent.map_or(0, |extent| extent.q.len().max(extent.r.len())) + 1;
                (side, side, MAX_DAYS)
            }
        };
        let growth = days.min(max_days) * growth_a_day(rule);
        // Moving floors out of a pack that they have outgrown costs all that it has gained. Others may never get so far.
        let room = if seldom_settles(rule) && growth > 0 { growth + ROOM_IN_PACK } else { growth / 2 };
        let fits = days <= max_days && Pack::can_hold(width + room, height + room, engine);
        let (left, sides) = (DaysLeft { days, wanted: wanted.count() }, Sides(width, height));
        fits.then(|| Candidate { rule, day, left, sides, area: sides.area_grown_by(growth as f64 / 2.0) })
    }
}

/// The packs that keep a thread busy for long enough to make a chunk worth its while.
fn packs_a_thread(request: &Request<'_>) -> usize {
    /// That work, as the tiles of a pack times its days.
    const CELL_DAYS: u64 = 1 << 28;
    let days = request.days.last().min(MAX_DAYS) + 32;
    ((CELL_DAYS / days.pow(3)) as usize).clamp(2, MAX_PACKS_A_CHUNK)
}

/// The most threads for which one chunk should have work. Where floors are quickly counted, that is one, since handing
/// a floor to another core then takes a good part of its time.
pub(in crate::batch) fn threads_a_chunk(request: &Request<'_>) -> usize {
    MAX_PACKS_A_CHUNK / packs_a_thread(request)
}

/// How many floors a chunk should have for packs. `None` if there is no room for the results of enough floors.
pub(in crate::batch) fn floors_for_packs(
    request: &Request<'_>,
    allowance: Allowance,
    engine: &Engine,
) -> Option<usize> {
    let threads = allowance.threads;
    let with_room = |bytes: u64| (bytes / request.result_bytes()) as usize;
    let one_pack_each = threads * Pack::max_floors(engine);
    let floors = match with_room(allowance.results) / one_pack_each {
        0 => with_room(allowance.results_for_packs).min(one_pack_each),
        packs => one_pack_each * packs.min(packs_a_thread(request)),
    };
    // A chunk of fewer floors would leave threads idle if they turn out not to go into packs.
    (floors >= threads.max(2)).then_some(floors)
}

/// Floors of a chunk that are to be counted together.
pub(in crate::batch) struct PlannedPack {
    /// Their indices in the chunk.
    pub(super) floors: Vec<usize>,
    /// The model by which the pack pays.
    pub(super) cost: CostModel,
}

/// The packs that are faster than their floors would be one by one.
pub(super) fn form_packs(
    mut candidates: Vec<Numbered>,
    threads: usize,
    max_floors: usize,
    request: &Request<'_>,
) -> Vec<PlannedPack> {
    let torus_of = |rule: Rule| rule.torus().map(|torus| (torus.width(), torus.height()));
    candidates.sort_unstable_by_key(|(_, it)| (it.rule.to_table(), torus_of(it.rule), it.day, it.area as u64));
    let model =
        |floors: &[Numbered], idleness: f64| CostModel::new(largest(floors).rule, max_floors, idleness, request);
    let pays = |floors: &[Numbered], idleness: f64, share_of_memory: f64| {
        let Candidate { rule, left, .. } = *largest(floors);
        let sides = floors.iter().map(|(_, floor)| floor.sides);
        let has_enough = floors.len() >= MIN_PACK_FLOORS || rule.torus().is_some();
        has_enough && model(floors, idleness).pays_to_fill(sides, left, share_of_memory)
    };
    let packs = alike(&candidates)
        .flat_map(|floors| floors.chunks(floors.len().div_ceil(floors.len().div_ceil(max_floors))))
        .filter(|floors| pays(floors, 1.0, 0.0))
        .collect_vec();
    let idleness = (threads as f64 / packs.len() as f64).max(1.0);
    let plan = |floors: &[Numbered]| PlannedPack {
        floors: floors.iter().map(|&(index, _)| index).collect(),
        cost: model(floors, idleness),
    };
    let pays_for_memory = |floors: &&[Numbered]| pays(floors, idleness, share_of_memory(floors, &packs, threads));
    packs.iter().copied().filter(pays_for_memory).map(plan).collect()
}

fn largest(floors: &[Numbered]) -> &Candidate {
    &floors[floors.len() - 1].1
}

/// The share of its memory that the pack of `floors` has to pay for. Each thread keeps that memory for its next pack,
/// unless one of the two is on a torus.
fn share_of_memory(floors: &[Numbered], packs: &[&[Numbered]], threads: usize) -> f64 {
    let own = largest(floors);
    if own.rule.torus().is_some() {
        return 1.0;
    }
    let shares = |other: &Candidate| other.rule.torus().is_none() && 2.0 * other.area >= own.area;
    let sharers = packs.iter().filter(|other| shares(largest(other))).count();
    threads as f64 / sharers.max(threads) as f64
}

/// Cuts sorted `candidates` where the rule or the day changes, or where the size has changed too much.
fn alike(mut candidates: &[Numbered]) -> impl Iterator<Item = &[Numbered]> {
    std::iter::from_fn(move || {
        let (_, first) = candidates.first()?;
        let is_like = |(_, it): &Numbered| {
            (it.rule, it.day) == (first.rule, first.day) && it.area <= MAX_SIDE_RATIO.powi(2) * first.area
        };
        candidates.split_off(..candidates.partition_point(is_like))
    })
}
