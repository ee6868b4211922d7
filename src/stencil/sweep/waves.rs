//! Groups a patch's blocks into waves. The threads wait for each other after a wave, so it is as long as the memory
//! allows.

use std::ops::Range;

use super::Step;
use super::bands::{BandPlan, Blocks, Cover, MARGIN_WORDS, by_block};
use super::rotation::wave_words;
use crate::geometry::Window;
use crate::stencil::engine::Engine;

/// The memory that a step may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Room {
    /// As much as is best for its speed.
    Ample,
    /// The least, and this many words more for its waves.
    Spare(u64),
    /// The least. This does not depend on the threads, so they do not decide whether a floor fits.
    Least,
}

/// How the threads will take a patch through a step.
#[derive(Debug)]
pub(super) struct Waves {
    pub blocks: Blocks,
    /// The cuts of each wave.
    pub cuts: Vec<Range<usize>>,
}

impl Waves {
    /// Cuts `cover` into blocks and waves. `last_plan` is how the step before was cut into bands, and is replaced by
    /// this step's plan.
    pub fn of(
        cover: &Cover<'_>,
        step: &Step,
        threads: usize,
        last_plan: &mut Option<BandPlan>,
        room: Room,
        engine: &Engine,
    ) -> Waves {
        let block_words = engine.simd.block_words;
        let kept_words = (block_words - MARGIN_WORDS) as u64;
        let plan = match room {
            Room::Ample => cover.plan(block_words, threads, *last_plan),
            Room::Spare(_) | Room::Least => cover.plan(block_words, 1, None),
        };
        *last_plan = Some(plan);
        let band_rows = engine.tuning.band_rows.unwrap_or(plan.band_rows) as u64;
        let mut blocks = Blocks::of(cover, band_rows as usize, block_words);

        let widest = blocks.bands.iter().map(|band| band.words()).max().unwrap_or(0);
        let is_torus = step.owned.q != Window::ENDLESS.q;
        let ample = wave_words(widest, band_rows * kept_words, threads, is_torus, &engine.tuning);
        let wave = match room {
            Room::Ample => ample,
            Room::Least => widest / 2,
            Room::Spare(spare) => {
                let turn_width = threads as u64 * kept_words;
                let (rows, wave) = within_spare(spare, widest / band_rows, band_rows, turn_width, step.days as u64);
                if rows < band_rows {
                    blocks = Blocks::of(cover, rows as usize, block_words);
                }
                wave.min(ample)
            }
        };
        let wave_blocks = (wave / (blocks.band_rows as u64 * kept_words)).max(1) as usize;
        // Whole turns keep all threads at work to the wave's end.
        let wave_blocks = if wave_blocks > threads { wave_blocks / threads * threads } else { wave_blocks };
        let mut cuts = Vec::new();
        let mut first = 0;
        while first < blocks.cuts.len() {
            let end = first + by_block(&blocks.cuts[first..]).take(wave_blocks).map(<[_]>::len).sum::<usize>();
            cuts.push(first..end);
            first = end;
        }
        Waves { blocks, cuts }
    }

    /// The bands that each wave writes.
    pub fn bands(&self) -> impl Iterator<Item = Range<usize>> {
        self.cuts.iter().map(|cuts| self.blocks.cuts[cuts.start].band..self.blocks.cuts[cuts.end - 1].band + 1)
    }
}

/// The rows of a band and the words of a wave that take only `spare` words more than the shortest waves do. The widest
/// band has `width` words in each of its `rows`, and a block for each thread has `turn_width`.
///
/// The back buffer holds a wave, and the bands in which it begins and ends. Where that leaves some threads without a
/// block, the bands are made lower, until half of their sweep would be halo.
fn within_spare(spare: u64, width: u64, rows: u64, turn_width: u64, days: u64) -> (u64, u64) {
    let shortest = rows * width / 2;
    if shortest.max(spare) >= rows * turn_width {
        return (rows, shortest.max(spare));
    }
    let held = 2 * rows * width + spare;
    let lower = (held / (turn_width + 2 * width)).max(days).min(rows);
    (lower, (held - 2 * lower * width).max(lower * width / 2))
}
