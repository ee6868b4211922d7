//! Shares a step among the threads. The work of all patches goes into one queue, from which each thread takes the next
//! job when it is free.
//!
//! A patch that is a large part of the floor gives several jobs, each of some blocks. Any other is swept whole by one
//! thread, in whose cache it then stays.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::back_buffer::PatchSweep;
use super::blocks::BlockJob;
use super::step::StepTotals;
use super::{ActivePatch, Step, StepOutcome};
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::grid::{Frame, Grid};
use crate::stencil::kernel::Stack;
use crate::support::threads::{GROUPS_PER_THREAD, Shares, lock};

/// The size of a step, from which follows how it is shared.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Workload {
    /// About the words that are swept, in all patches together.
    pub words: u64,
    pub threads: usize,
}

impl Workload {
    /// The words that `active` adds to a step of so many `days`.
    pub fn words_of(active: &ActivePatch, days: usize) -> u64 {
        let reach = active.extent().grown(days);
        if Stack::can_hold(reach) { Frame::around(reach).words() } else { active.patch.words() }
    }

    /// The threads that share the blocks of `patch`.
    pub fn threads_of(self, patch: &Patch, engine: &Engine) -> usize {
        let words = patch.words();
        let is_large_part = words >= self.words / (GROUPS_PER_THREAD * self.threads) as u64;
        if is_large_part { engine.threads_for(words) } else { 1 }
    }
}

enum Job<'a> {
    /// Blocks that follow each other.
    Blocks(Vec<BlockJob<'a>>),
    /// A group of whole patches. The thread takes one of those that it has planned, if any is left.
    Patches,
}

/// Takes `patches` through `step`, and removes those that turn white.
pub(super) fn sweep_patches(
    patches: &mut Vec<ActivePatch>,
    step: &Step,
    workload: Workload,
    engine: &Engine,
) -> StepOutcome {
    let totals = match workload.threads {
        1 => sweep_whole(patches, step, engine),
        _ => share_among_threads(patches, step, workload, engine),
    };
    if totals.has_white_patches {
        patches.retain(|active| !active.patch.grid().slabs().is_empty());
    }
    let black = totals.tally.counts().map(|(_, black)| black).collect();
    StepOutcome { black, swept_cells: totals.swept_cells as f64, failure: None }
}

fn share_among_threads(patches: &mut [ActivePatch], step: &Step, workload: Workload, engine: &Engine) -> StepTotals {
    let mut totals = StepTotals::new(step);
    let (large, whole) = sort_into_jobs(patches, workload, engine);
    let mut groups = whole.len();
    let whole = Shares::new(whole.into_iter(), workload.threads);
    let mut large: Vec<PatchSweep<'_>> =
        large.into_iter().filter_map(|active| start_blocks(active, step, &mut totals, engine)).collect();
    let totals = Mutex::new(totals);
    let run = |job: Job<'_>| match job {
        Job::Blocks(blocks) => Some(blocks.into_iter().map(BlockJob::run).sum()),
        Job::Patches => {
            let own = sweep_whole(whole.take().expect("each job has a group"), step, engine);
            lock(&totals).merge(&own);
            None
        }
    };
    // Each round has the next wave of every large patch. The first also has all other patches.
    loop {
        let waves: Vec<_> = large.iter_mut().filter_map(PatchSweep::next_wave).collect();
        let blocks: usize = waves.iter().map(ExactSizeIterator::len).sum();
        let threads = workload.threads.min(groups + blocks);
        if waves.is_empty() && groups == 0 {
            break;
        }
        // Blocks are the shorter jobs, so they go last and even out the threads' times.
        let of_patches = (0..std::mem::take(&mut groups)).map(|_| Job::Patches);
        let of_blocks = in_shrinking_runs(waves.into_iter().flatten(), blocks, threads).map(Job::Blocks);
        engine.pool.for_each_weighed(threads, of_patches.chain(of_blocks), run);
    }
    let mut totals = totals.into_inner().unwrap_or_else(PoisonError::into_inner);
    large.into_iter().for_each(|sweep| sweep.finish(&mut totals));
    totals
}

/// Guided self-scheduling: cuts so many blocks as are `left` into runs, each of half a thread's share of the rest.
/// Neighbouring blocks share cache lines, which would go back and forth if two threads swept them at the same time.
fn in_shrinking_runs<T>(
    blocks: impl Iterator<Item = T>,
    mut left: usize,
    threads: usize,
) -> impl Iterator<Item = Vec<T>> {
    blocks.batching(move |blocks| {
        let run = blocks.take(left.div_ceil(2 * threads)).collect_vec();
        left -= run.len();
        (!run.is_empty()).then_some(run)
    })
}

/// The patches whose blocks are shared, and the others in groups that each make one job.
fn sort_into_jobs<'a>(
    patches: &'a mut [ActivePatch],
    workload: Workload,
    engine: &Engine,
) -> (Vec<&'a mut ActivePatch>, Vec<&'a mut [ActivePatch]>) {
    let max_stacks = patches.len().div_ceil(GROUPS_PER_THREAD * workload.threads).max(1);
    let sort = |patches: &'a mut [ActivePatch]| {
        let (mut large, mut whole) = (Vec::new(), Vec::new());
        for run in patches.chunk_by_mut(|a, b| a.back_buffer.is_none() && b.back_buffer.is_none()) {
            if run[0].back_buffer.is_some() && workload.threads_of(&run[0].patch, engine) > 1 {
                large.push(&mut run[0]);
            } else {
                whole.extend(run.chunks_mut(max_stacks));
            }
        }
        (large, whole)
    };
    engine.pool.reduce_mut(engine.threads_for_patches(patches.len()), patches, sort, |mut all, (large, whole)| {
        all.0.extend(large);
        all.1.extend(whole);
        all
    })
}

/// Takes each of `patches` through the step, on this thread.
fn sweep_whole(patches: &mut [ActivePatch], step: &Step, engine: &Engine) -> StepTotals {
    let mut totals = StepTotals::new(step);
    for active in patches {
        if active.back_buffer.is_none() {
            sweep_stack(&mut active.patch, step, &mut totals, engine);
        } else if let Some(mut sweep) = start_blocks(active, step, &mut totals, engine) {
            while let Some(blocks) = sweep.next_wave() {
                blocks.for_each(|block| _ = block.run());
            }
            sweep.finish(&mut totals);
        }
    }
    totals
}

/// `None` if the patch lies wholly in the halo, and so is gone after the step.
fn start_blocks<'a>(
    active: &'a mut ActivePatch,
    step: &'a Step,
    totals: &mut StepTotals,
    engine: &'a Engine,
) -> Option<PatchSweep<'a>> {
    let (patch, back_buffer) = active.with_back_buffer();
    if back_buffer.rotation.is_none() {
        leave_white(patch, totals);
    }
    back_buffer.start(patch, step, engine)
}

/// Sweeps a small patch in place.
fn sweep_stack(patch: &mut Patch, step: &Step, totals: &mut StepTotals, engine: &Engine) {
    let extent = patch.extent();
    let reach = extent.grown(step.days);
    totals.swept_cells += 64 * Frame::around(reach).words() * step.days as u64;
    let is_black = patch.rewrite(|grid| {
        let slab = &mut grid.slabs_mut()[0];
        let frame = slab.frame();
        let words = &mut slab.words_mut()[frame.index(reach.r.low, Stack::slots(reach).low)..];
        let stack = Stack { words, stride: frame.shape().1, rows: extent.r, reach };
        engine.simd.sweep_stack(step.logic, stack, step.days, &mut totals.tally)
    });
    if !is_black {
        leave_white(patch, totals);
    }
}

fn leave_white(patch: &mut Patch, totals: &mut StepTotals) {
    *patch.grid_mut() = Grid::default();
    totals.has_white_patches = true;
}
