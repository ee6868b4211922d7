//! Cuts a patch's step up for a GPU: into bands, tiers of bands, blocks of tiers, and passes.
//!
//! A band is what a thread walks down, and is only as wide as what can be black in it. A tier is the bands that
//! one row of blocks has. A block is as large as a buffer on the GPU, and about square so that its halo is least.

use std::ops::Range;

use itertools::Itertools;

use crate::backends::gpu::{BlockLayout, Gpu, GpuTuning, STRIP_BYTES, Sizes};
use crate::geometry::{Span, Window};
use crate::stencil::engine::Engine;
use crate::stencil::grid::Frame;
use crate::stencil::sweep::Step;
use crate::stencil::sweep::bands::Cover;

/// A wider block could have more workgroups in a row than a dispatch may.
const MAX_BLOCK_SLOTS: u64 = 1 << 16;

/// Where memory is short, a patch has about this many tiers.
const TIERS_WHERE_SHORT: u64 = 32;

#[derive(Debug)]
pub(crate) struct GpuPlan {
    /// From north to south.
    pub bands: Vec<Frame>,
    pub waves: Vec<GpuWave>,
    pub sizes: Sizes,
}

/// Some whole tiers that are checked together.
#[derive(Debug)]
pub(crate) struct GpuWave {
    pub bands: Range<usize>,
    /// What each block writes, as far as the bands have it.
    pub blocks: Vec<Frame>,
}

/// The most that a block and a staging buffer may take.
struct Allowance {
    block_bytes: u64,
    staging_bytes: u64,
}

impl Allowance {
    fn of(gpu: &Gpu, is_roomy: bool, engine: &Engine) -> Allowance {
        let tuning = &gpu.tuning;
        // All buffers together take at most a tenth of the memory limit, or a hundredth where memory is short.
        let share = engine.budget.limit() / if is_roomy { 64 } else { 512 };
        let of_host = if gpu.adapter.shares_memory() { share } else { u64::MAX };
        let block_bytes = tuning.block_bytes.min(gpu.largest_binding()).min(of_host);
        Allowance { block_bytes, staging_bytes: tuning.staging_bytes.min(share / 4).next_multiple_of(8) }
    }
}

impl GpuPlan {
    pub fn of(cover: &Cover<'_>, step: &Step, is_roomy: bool, gpu: &Gpu, engine: &Engine) -> GpuPlan {
        let tuning = &gpu.tuning;
        let days = step.days as u64;
        let room = Allowance::of(gpu, is_roomy, engine);
        // A torus keeps white words for its next halo.
        let stored = step.owned.grown(step.days).q.slots();
        let band =
            |rows: Span| Some(Frame { rows, slots: cover.live.slots_within(step.days, rows)?.intersection(stored)? });
        let bands = cover.region.r.pieces(tuning.band_rows).filter_map(band).collect_vec();

        let tier_rows = tier_rows(cover, room.block_bytes, is_roomy, tuning);
        let tier_of = |band: &Frame| band.rows.low.abs_diff(cover.region.r.low) / tier_rows;
        let wave_words = if is_roomy { tuning.wave_tiles_per_square_day * days * days / 64 } else { 0 };
        let mut waves: Vec<GpuWave> = Vec::new();
        let mut words_in_wave = wave_words;
        let mut bands_done = 0;
        for tier in bands.chunk_by(|north, south| tier_of(north) == tier_of(south)) {
            if words_in_wave >= wave_words {
                waves.push(GpuWave { bands: bands_done..bands_done, blocks: Vec::new() });
                words_in_wave = 0;
            }
            words_in_wave += tier.iter().map(Frame::words).sum::<u64>();
            bands_done += tier.len();
            let wave = waves.last_mut().expect("the first tier starts one");
            wave.bands.end = bands_done;
            wave.blocks.extend(blocks_of(tier, days, room.block_bytes, tuning));
        }
        let sizes = sizes(&waves, step.days, &room, tuning);
        GpuPlan { bands, waves, sizes }
    }
}

/// All tiers get the same number of whole bands.
fn tier_rows(cover: &Cover<'_>, block_bytes: u64, is_roomy: bool, tuning: &GpuTuning) -> u64 {
    let halos = 2 * cover.days as u64;
    let height = cover.region.r.len();
    let tiles = block_bytes / STRIP_BYTES * tuning.kept_tiles();
    let width = tiles.isqrt().min(cover.region.q.len() + 2 * halos + 512);
    // However small a buffer should be, a block is not nearly all halo.
    let mut max_rows = (tiles / width).saturating_sub(halos).max(halos / 2);
    if !is_roomy {
        max_rows = max_rows.min((height / TIERS_WHERE_SHORT).max(halos));
    }
    let band_rows = tuning.band_rows as u64;
    let bands = height.div_ceil(band_rows);
    band_rows * bands.div_ceil(bands.div_ceil((max_rows / band_rows).max(1)))
}

/// Cuts a tier into blocks of equal width, from west to east.
fn blocks_of(tier: &[Frame], days: u64, block_bytes: u64, tuning: &GpuTuning) -> impl Iterator<Item = Frame> + use<> {
    let Frame { rows, slots } = tier.iter().copied().reduce(Frame::union).expect("a tier has a band");
    let columns = BlockLayout::max_columns(rows.len() + 2 * days, block_bytes, tuning).saturating_sub(2 * days);
    let max_slots = (columns.max(days) / 64).clamp(1, MAX_BLOCK_SLOTS);
    let block_slots = slots.len().div_ceil(slots.len().div_ceil(max_slots));
    slots.pieces(block_slots as usize).map(move |slots| Frame { rows, slots })
}

/// The sizes of the buffers. They are rounded up, so that a growing floor seldom needs new ones.
fn sizes(waves: &[GpuWave], days: usize, room: &Allowance, tuning: &GpuTuning) -> Sizes {
    let read = || waves.iter().flat_map(|wave| &wave.blocks).map(|block| block.window().grown(days));
    let block_bytes = read().map(|window| BlockLayout::of(window, tuning).bytes()).max().unwrap_or(STRIP_BYTES);
    let row_bytes = read().map(|window| 8 * window.q.slots().len()).max().unwrap_or(8);
    let rounded = block_bytes.next_power_of_two();
    Sizes {
        blocks: (1 + waves.iter().map(|wave| wave.blocks.len()).max().unwrap_or(1)).min(Sizes::MAX_BLOCKS),
        block_bytes: rounded.min(room.block_bytes.next_multiple_of(STRIP_BYTES)).max(block_bytes),
        staging_bytes: (rounded / 2).min(room.staging_bytes).max(row_bytes.next_power_of_two()),
    }
}

/// Days that a shader sweeps in one go.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub days_before: usize,
    pub days: usize,
    pub counts: bool,
}

impl Pass {
    /// Cuts a step into passes. Days that fill no whole pass go one by one, since each length needs a shader of its
    /// own.
    pub fn all_of(step: &Step, tuning: &GpuTuning) -> Vec<Pass> {
        let whole = std::iter::repeat_n(tuning.pass_days, step.days / tuning.pass_days);
        let lengths = whole.chain(std::iter::repeat_n(1, step.days % tuning.pass_days));
        let counted_by = |day: usize| step.counted.partition_point(|&counted| counted <= day);
        let mut end = 0;
        let pass = |days: usize| {
            let days_before = end;
            end += days;
            // The host counts the last day too, as a check on all counting.
            let is_checked = end == step.days && !step.counted.is_empty();
            Pass { days_before, days, counts: is_checked || counted_by(days_before) < counted_by(end) }
        };
        lengths.map(pass).collect()
    }

    /// The tiles that it must work out, given what can be black at the step's end and what is `wanted` then.
    pub fn windows(self, reach: &[Window], wanted: Window, step: &Step) -> impl Iterator<Item = Window> {
        let days_left = step.days - self.days_before - self.days;
        let needed = wanted.grown(days_left);
        reach.iter().filter_map(move |band| {
            let q = band.q.grown(-(days_left as i64));
            (q.low <= q.high).then_some(Window { q, ..*band })?.intersection(needed)
        })
    }
}

/// Cuts `frames`, which go from north to south, into loads of at most `bytes`. That is at least a row of each.
/// Where a frame is cut for the sake of its bytes, the parts go into different loads.
pub(super) fn loads(frames: impl Iterator<Item = Frame>, bytes: u64) -> Vec<Vec<Frame>> {
    /// The most rows whose threads fit in one dimension of a dispatch.
    const MAX_ROWS: u64 = 1 << 15;
    let mut loads: Vec<Vec<Frame>> = Vec::new();
    let mut words_left = 0;
    for Frame { rows, slots } in frames {
        for rows in rows.pieces((bytes / 8 / slots.len()).min(MAX_ROWS) as usize) {
            let parcel = Frame { rows, slots };
            if parcel.words() > words_left {
                loads.push(Vec::new());
                words_left = bytes / 8;
            }
            words_left -= parcel.words();
            loads.last_mut().expect("the first parcel starts one").push(parcel);
        }
    }
    loads
}
