//! Which rank owns which rows.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::geometry::{Span, Torus, Window};

/// Work that is spread evenly over some rows.
pub(super) type Load = (Span, f64);

/// A rank's [`Profile`] divides its work into this many equal shares.
const SHARES: usize = 32;

/// A rank's work by rows, in a few numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Profile {
    pub work: f64,
    /// The rows at which equal shares of the work start, and then the row after the last.
    knots: Vec<i64>,
}

impl Profile {
    pub fn of(loads: impl Iterator<Item = Load>) -> Profile {
        let loads = loads.collect_vec();
        Profile { work: loads.iter().map(|load| load.1).sum(), knots: equal_shares(&loads, SHARES) }
    }

    fn loads(&self) -> impl Iterator<Item = Load> {
        let shares = self.knots.iter().tuple_windows().filter(|_| self.work > 0.0);
        shares.map(|(&first, &next)| (Span::new(first, first.max(next - 1)), self.work / SHARES as f64))
    }
}

/// The rows at which `shares` with equal work start, and the row after the last.
fn equal_shares(loads: &[Load], shares: usize) -> Vec<i64> {
    // Work is summed in whole numbers, so that rows between far-apart loads have exactly none.
    const UNIT: f64 = (1u64 << 40) as f64;
    let changes = loads.iter().flat_map(|&(rows, work)| {
        let a_row = (UNIT * work / rows.len() as f64).ceil() as i128;
        [(rows.low, a_row), (rows.high + 1, -a_row)]
    });
    let changes = changes.sorted_unstable().collect_vec();
    let stretches = || {
        changes.iter().tuple_windows().scan(0, |a_row, (&(row, change), &(next, _))| {
            *a_row += change;
            Some((row, *a_row, *a_row * i128::from(next - row)))
        })
    };
    let total = stretches().map(|stretch| stretch.2).sum::<i128>();
    let mut before = 0;
    let mut starts = Vec::with_capacity(shares + 1);
    for (row, a_row, work) in stretches().filter(|stretch| stretch.2 > 0) {
        while let wanted = total / shares as i128 * starts.len() as i128
            && starts.len() < shares
            && wanted < before + work
        {
            starts.push(row + ((wanted - before + a_row / 2) / a_row) as i64);
        }
        before += work;
    }
    starts.resize(shares + 1, changes.last().map_or(0, |change| change.0));
    starts
}

/// The first row of each rank but the first. A rank whose next one starts there too has no rows.
#[derive(Clone, Debug)]
pub(super) struct Cuts(Vec<i64>);

impl Cuts {
    pub fn all_to_the_leader(ranks: usize) -> Cuts {
        Cuts(vec![Window::ENDLESS.r.high + 1; ranks - 1])
    }

    /// The cuts between ranks that hold these `rows`, which go from north to south.
    pub fn before(rows: impl DoubleEndedIterator<Item = Option<Span>> + ExactSizeIterator) -> Cuts {
        let mut cuts = Cuts::all_to_the_leader(rows.len());
        let mut next_row = Window::ENDLESS.r.high + 1;
        for (cut, rows) in cuts.0.iter_mut().rev().zip(rows.rev()) {
            next_row = rows.map_or(next_row, |rows| rows.low);
            *cut = next_row;
        }
        cuts
    }

    /// Cuts that give each rank the same work. Every rank computes the same cuts from the same profiles.
    pub fn balanced<'a>(profiles: impl ExactSizeIterator<Item = &'a Profile>) -> Cuts {
        let ranks = profiles.len();
        Cuts(equal_shares(&profiles.flat_map(Profile::loads).collect_vec(), ranks)[1..ranks].to_vec())
    }

    pub fn owner(&self, r: i64) -> usize {
        self.0.partition_point(|&first| first <= r)
    }

    pub fn owned(&self, rank: usize, torus: Option<Torus>) -> Option<Window> {
        let whole = torus.map_or(Window::ENDLESS, Torus::window);
        let low = rank.checked_sub(1).map_or(whole.r.low, |cut| self.0[cut].max(whole.r.low));
        let high = self.0.get(rank).map_or(whole.r.high, |next| (next - 1).min(whole.r.high));
        (low <= high).then_some(Window { r: Span::new(low, high), ..whole })
    }

    /// The rows that a rank reads in a step of `days`, each once, and as a floor keeps them.
    pub fn needed(&self, rank: usize, days: usize, torus: Option<Torus>) -> Vec<Span> {
        let Some(rows) = self.owned(rank, torus).map(|owned| owned.grown(days).r) else { return Vec::new() };
        match torus.map(|torus| torus.window().r) {
            None => vec![rows],
            Some(all) if rows.len() >= all.len() => vec![all],
            Some(all) => (-1..=1).filter_map(|lap| rows.moved(lap * all.len() as i64).intersection(all)).collect(),
        }
    }
}
