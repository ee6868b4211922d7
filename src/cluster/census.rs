//! What every rank knows of all, after each visit.

use itertools::Itertools;

use super::cuts::{Load, Profile};
use crate::error::Result;
use crate::floor::{Patch, group};
use crate::geometry::Extent;
use crate::runtime::Budget;
use crate::simulation::Size;
use crate::sweep::Sweep;

/// Beside its tiles, a row costs about this many for the white that is swept at its ends.
const ROW_TILES: f64 = 256.0;

/// The cuts move when a rank has this much more than its share.
const TOLERATED: f64 = 1.005;

/// About the tiles that a day of the rows takes.
pub(super) fn loads(sweep: &Sweep) -> impl Iterator<Item = Load> {
    sweep.outline().map(|slice| (slice.r, slice.area() as f64 + ROW_TILES * slice.r.len() as f64))
}

/// One rank's stripe.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub is_cancelled: bool,
    pub words: u64,
    /// The largest patch, which may be a slice of one that all ranks share, and the others.
    largest: Option<Extent>,
    rest: Size,
    pub profile: Profile,
    /// The counts that were asked for.
    pub black: Vec<u64>,
}

impl Entry {
    /// `overhead` is how many tiles the rank sweeps for each of its [`loads`].
    pub fn numbers(sweep: &Sweep, overhead: f64, is_cancelled: bool, black: &[u64]) -> Vec<u64> {
        let floor = &sweep.state().floor;
        let largest = floor.patches().iter().position_max_by_key(|patch| patch.box_size());
        let others = floor.patches().iter().enumerate().filter(|&(index, _)| Some(index) != largest);
        let rest = Size::of(0, others.map(|(_, patch)| patch.extent()));
        let loads = loads(sweep).map(|(rows, tiles)| (rows, overhead * tiles));
        let mut numbers = vec![is_cancelled.into(), floor.box_size()];
        numbers.extend(Extent::to_numbers(largest.map(|index| Patch::extent(&floor.patches()[index]))));
        numbers.extend(Extent::to_numbers(rest.whole).into_iter().chain(rest.sums.map(f64::to_bits)));
        numbers.extend(Profile::of(loads).to_numbers().chain(black.iter().copied()));
        numbers
    }

    fn from_numbers(numbers: &[u64]) -> Entry {
        let mut numbers = numbers.iter().copied();
        let mut next = || numbers.next().expect("all ranks have one version");
        let (is_cancelled, words) = (next() == 1, next());
        let [largest, whole] = [(); 2].map(|()| Extent::from_numbers([(); 6].map(|()| next())));
        let rest = Size { day: 0, sums: [(); 5].map(|()| f64::from_bits(next())), whole };
        let profile = Profile::from_numbers(&[(); Profile::NUMBERS].map(|()| next()));
        Entry { is_cancelled, words, largest, rest, profile, black: numbers.collect() }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Census(pub Vec<Entry>);

impl Census {
    pub fn from_numbers(ranks: &[Vec<u64>]) -> Census {
        Census(ranks.iter().map(|numbers| Entry::from_numbers(numbers)).collect())
    }

    pub fn words(&self) -> u64 {
        self.0.iter().map(|entry| entry.words).sum()
    }

    pub fn extent(&self) -> Option<Extent> {
        self.0.iter().flat_map(|entry| [entry.largest, entry.rest.whole]).flatten().reduce(Extent::union)
    }

    /// The sum of all ranks' count number `index`.
    pub fn black(&self, index: usize) -> u64 {
        self.0.iter().map(|entry| entry.black[index]).sum()
    }

    /// About as one process would measure it, for which slices that touch are one patch.
    pub fn size(&self, day: u64, budget: &Budget) -> Result<Size> {
        const TOUCHING: usize = 32;
        let slices = self.0.iter().filter_map(|entry| entry.largest).collect_vec();
        let joined = Size::of(day, group(slices.into_iter(), TOUCHING, budget)?.extents.iter().copied());
        Ok(self.0.iter().map(|entry| entry.rest).fold(joined, Size::with))
    }

    /// That of a square as large as the largest patch of any rank.
    pub fn side(&self) -> u64 {
        self.0.iter().filter_map(|entry| entry.largest).map(|extent| extent.area().isqrt() as u64).max().unwrap_or(0)
    }

    pub fn is_balanced(&self) -> bool {
        let work = || self.0.iter().map(|entry| entry.profile.work);
        work().fold(0.0, f64::max) * self.0.len() as f64 <= TOLERATED * work().sum::<f64>()
    }
}
