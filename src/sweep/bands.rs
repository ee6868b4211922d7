//! Cuts the live part of a floor into row bands, and the bands into blocks.
//!
//! A band covers only the slots that can be black in its rows. Bands are laid into blocks as words
//! are into lines of text: where one band ends, the next starts in the same block. So every block
//! but the last is full and takes as long as any other, whatever the floor's shape. Where a band is
//! cut, the block's outermost word is its halo. A band's own ends need none: it is wide enough for
//! all that its tiles can reach in its rows, so nothing crosses from one piece to its neighbour.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::outline::Outline;
use crate::geometry::{Extent, Hex, Span};
use crate::grid::Grid;
use crate::kernel::Piece;

/// The words of a block's row that are not kept: the first and the last.
const MARGIN_WORDS: usize = 2;

/// All that a visit must write: what can turn black, and what is still black in the spare.
pub(super) struct Cover<'a> {
    /// A hexagon around it all, cut to the rows that the visit owns.
    pub region: Extent,
    pub live: &'a Outline,
    pub stale: &'a Outline,
    pub days: usize,
    /// Whether any day is counted.
    pub is_counted: bool,
}

/// How a visit's region is cut up.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub band_rows: usize,
    /// Blocks for each thread.
    turns: u64,
    area: u64,
}

impl Cover<'_> {
    fn slots_in(&self, rows: Span) -> Option<Span> {
        self.live.slots_within(self.days, rows).into_iter().chain(self.stale.slots_within(0, rows)).reduce(Span::union)
    }

    fn goes_on_south(&self) -> bool {
        self.live.slices().last().is_some_and(|slice| slice.grown(self.days).r.high > self.region.r.high)
    }

    /// The widths of all bands together, in words. Stale tiles seldom add to that.
    fn width_in_bands_of(&self, rows: u64) -> u64 {
        self.region
            .r
            .pieces(rows as usize)
            .filter_map(|rows| self.live.slots_within(self.days, rows))
            .map(Span::len)
            .sum()
    }

    /// The bands with which `threads` are done soonest. They take the blocks in turns, so the bands
    /// should just fill a whole number of turns.
    pub fn plan(&self, block_words: usize, threads: usize, last: Option<Plan>) -> Plan {
        let height = self.region.r.len();
        let days = self.days as u64;
        let area = self.region.area() as u64;
        // The halo adds `days` rows to a band and the slanted edge half its height in columns; this
        // height makes their sum least.
        let cheapest = (2 * days * (area / height)).isqrt().clamp(1, height);
        let turn_words = (threads * (block_words - MARGIN_WORDS)) as u64;
        // Other threads wait meanwhile, so the last plan is stretched while that gives a good one.
        if let Some(last) = last {
            let rows = (last.band_rows as f64 * area as f64 / last.area as f64).ceil() as u64;
            let room = last.turns * turn_words;
            if rows <= cheapest + cheapest / 3 && (room - room / 32..=room).contains(&self.width_in_bands_of(rows)) {
                return Plan { band_rows: rows as usize, area, ..last };
            }
        }
        let width = self.width_in_bands_of(cheapest);
        let plans = (width / turn_words).max(1)..=width.div_ceil(turn_words).max(1);
        let plans =
            plans.filter_map(|turns| Some((turns, self.lowest_bands_within(turns * turn_words, cheapest, width)?)));
        let (turns, rows) = plans.min_by_key(|(turns, rows)| turns * (rows + days)).unwrap_or((1, cheapest));
        Plan { band_rows: rows as usize, turns, area }
    }

    /// About the fewest rows in a band that make all bands together at most `room` wide. The search
    /// starts from `rows`, which makes them `width` wide.
    fn lowest_bands_within(&self, room: u64, mut rows: u64, mut width: u64) -> Option<u64> {
        let height = self.region.r.len();
        let mut too_low = 0;
        let mut enough = height + 1;
        loop {
            *(if width <= room { &mut enough } else { &mut too_low }) = rows;
            let gap = enough - too_low;
            let is_full = (room - room / 64..=room).contains(&width);
            if is_full || gap <= 1 + enough / 64 {
                return (enough <= height).then_some(enough);
            }
            // The width falls about as the height rises. A least step keeps the search short.
            let step = (rows / 64).clamp(1, gap / 2);
            rows = (rows * width).div_ceil(room).clamp(too_low + step, enough - step);
            width = self.width_in_bands_of(rows);
        }
    }
}

/// What is left of a band to hand out.
struct Band<'a> {
    rows: Span,
    /// The slots of the whole band.
    slots: Span,
    /// The slot at which `result` starts.
    first: i64,
    result: ArrayViewMut2<'a, u64>,
}

/// The blocks that together write all of `cover` to `target`, a visit after `source`. Each is cut
/// only when it is asked for, by the thread that will sweep it, while the others are at work.
pub(super) fn blocks<'a>(
    source: &'a Grid,
    target: &'a mut Grid,
    cover: &'a Cover<'_>,
    band_rows: usize,
    block_words: usize,
) -> impl Iterator<Item = Vec<Piece<'a>>> + Send {
    let frame = target.frame();
    let region = cover.region.r;
    let source = source.view();
    let (_, view) = target.view_mut().split_at(Axis(0), (region.low - frame.rows.low) as usize);
    let mut bands = view.into_axis_chunks_iter_mut(Axis(0), band_rows).zip(region.pieces(band_rows)).filter_map(
        move |(band, rows)| {
            // The halo of a short last band lies beside rows that other bands keep, so it needs their width.
            let slots = cover.slots_in(Span::new(rows.low, rows.low + band_rows as i64 - 1))?;
            let (band, _) = band.split_at(Axis(0), rows.len() as usize);
            Some(Band {
                rows,
                slots,
                first: slots.low,
                result: band.split_at(Axis(1), (slots.low - frame.slots.low) as usize).1,
            })
        },
    );
    let room = (block_words - MARGIN_WORDS) as i64;
    let mut unfinished = None;
    std::iter::from_fn(move || {
        let mut pieces = Vec::new();
        let mut used = 0;
        while used < room
            && let Some(band) = unfinished.take().or_else(|| bands.next())
        {
            // A block counts as many rows as its highest piece has. Below the last band lie white
            // rows, unless they are another owner's.
            if used > 0 && (band.rows.len() as usize) < band_rows && cover.is_counted && cover.goes_on_south() {
                unfinished = Some(band);
                break;
            }
            let Band { rows, slots, first, result } = band;
            let kept = Span::new(first, slots.high.min(first + room - used - 1));
            let with_halo = rows.grown(cover.days as i64);
            let read = kept.grown(1).intersection(slots).unwrap_or(kept);
            let read_rows = with_halo.intersection(frame.rows).unwrap_or(rows);
            let (result, remainder) = result.split_at(Axis(1), kept.len() as usize);
            pieces.push(Piece {
                source: narrowed(narrowed(source, Axis(0), frame.rows, read_rows), Axis(1), frame.slots, read),
                source_at: ((read_rows.low - with_halo.low) as usize, (1 + used + read.low - first) as usize),
                result,
                result_at: 1 + used as usize,
                corner: Hex::new(64 * first, rows.low),
            });
            unfinished =
                (kept.high < slots.high).then_some(Band { rows, slots, first: kept.high + 1, result: remainder });
            used += kept.len() as i64;
        }
        Some(pieces).filter(|pieces| !pieces.is_empty())
    })
}

/// The `wanted` part of a view that holds `all` along this axis.
fn narrowed(view: ArrayView2<'_, u64>, axis: Axis, all: Span, wanted: Span) -> ArrayView2<'_, u64> {
    view.split_at(axis, (wanted.low - all.low) as usize).1.split_at(axis, wanted.len() as usize).0
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Hex;
    use crate::grid::Frame;
    use crate::runtime::Budget;

    #[test]
    fn the_blocks_write_every_word_of_the_cover_exactly_once() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let days = random.usize(1..=64);
            let band_rows = random.usize(1..90);
            let block_words = 16 << random.usize(..3);
            let mut outline = || -> Outline {
                let width = random.i64(1..9000);
                let slices = Span::new(0, 99).pieces(10).filter_map(|rows| {
                    let [a, b] = [rows.low, rows.high].map(|r| Extent::of_tile(Hex::new(random.i64(0..width), r)));
                    (rows.low == 0 || random.bool()).then(|| a.union(b))
                });
                slices.collect()
            };
            let live = outline();
            let stale = outline();
            let region = live.extent().unwrap().grown(days).union(stale.extent().unwrap());
            let cover = Cover { region, live: &live, stale: &stale, days, is_counted: true };
            let [source, mut target] =
                [(); 2].map(|()| Grid::white(Frame::around(region), &Budget::unlimited()).unwrap());
            for mut piece in blocks(&source, &mut target, &cover, band_rows, block_words).flatten() {
                assert!(piece.result_at > 0 && piece.result_at + piece.result.ncols() < block_words);
                piece.result += 1;
            }
            assert!(target.words().iter().all(|&writes| writes <= 1));
            for slice in live.slices().iter().map(|slice| slice.grown(days)).chain(stale.slices().iter().copied()) {
                assert!(target.rows_in(slice, slice.r).all(|(_, _, words)| words.iter().all(|&writes| writes == 1)));
            }
        }
    }

    #[test]
    fn the_blocks_of_a_large_floor_just_fill_the_threads_turns() {
        for (radius, threads) in itertools::iproduct!([4000, 7000, 10_000], [2, 16, 64]) {
            let region = Extent::of_tile(Hex::ORIGIN).grown(radius + 64);
            let live = Outline::from_iter([Extent::of_tile(Hex::ORIGIN).grown(radius)]);
            let cover = Cover { region, live: &live, stale: &Outline::default(), days: 64, is_counted: true };
            let blocks = cover.width_in_bands_of(cover.plan(32, threads, None).band_rows as u64) as f64 / 30.0;
            let turns = (blocks / threads as f64).ceil();
            assert!(blocks / (turns * threads as f64) > 0.93, "{blocks} blocks for {threads} threads");
        }
    }
}
