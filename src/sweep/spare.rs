//! What the sweep keeps beside a patch from one visit to the next.

use super::Visit;
use super::bands::{Blocks, Cover, MARGIN_WORDS, Plan};
use super::outline::Outline;
use super::roll::{Pace, Roll, wave_words};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::Patch;
use crate::geometry::Window;
use crate::grid::Buffer;

/// A patch's second buffer, and what is known about its shape.
#[derive(Debug)]
pub(super) struct Spare {
    /// Their words mean nothing.
    buffers: Vec<Buffer>,
    pub outline: Outline,
    /// How the last visit was cut into bands.
    plan: Option<Plan>,
    /// `None` if the visit that is being prepared owns none of the patch's rows.
    next: Option<Rehearsed>,
}

#[derive(Debug)]
pub(super) struct Rehearsed {
    pub roll: Roll,
    pub threads: usize,
    pub band_rows: usize,
    /// By their origin, once they are provided.
    pub buffers: Vec<Option<Buffer>>,
}

impl Spare {
    pub fn new(patch: &Patch) -> Spare {
        Spare { buffers: Vec::new(), outline: patch.slices().collect(), plan: None, next: None }
    }

    pub fn bytes(&self) -> u64 {
        let provided = self.next.iter().flat_map(|next| next.buffers.iter().flatten());
        self.buffers.iter().chain(provided).map(Buffer::bytes).sum()
    }

    /// Returns the bytes that it would then hold.
    pub fn rehearse(&mut self, patch: &Patch, visit: &Visit, is_roomy: bool, engine: &Engine) -> u64 {
        let provided = self.next.take().map(|next| next.buffers);
        self.keep(provided.into_iter().flatten().flatten());
        let days = visit.days;
        let Some(region) = patch.extent().grown(days).in_rows(visit.owned.r) else { return self.bytes() };
        let cover = Cover { region, live: &self.outline, days, is_counted: visit.tally.counts().next().is_some() };
        let threads = engine.threads_for(patch.words());
        let block_words = engine.backend.block_words;
        // Where memory is short, the number of threads must not decide whether it is enough.
        let plan =
            if is_roomy { cover.plan(block_words, threads, self.plan) } else { cover.plan(block_words, 1, None) };
        self.plan = Some(plan);
        let band_rows = engine.tuning.band_rows.unwrap_or(plan.band_rows);
        let blocks = Blocks::of(&cover, band_rows, block_words);

        let widest = blocks.bands.iter().map(|band| band.words()).max().unwrap_or(0);
        let is_torus = visit.owned.q != Window::ENDLESS.q;
        let block = (band_rows * (block_words - MARGIN_WORDS)) as u64;
        let wave = if is_roomy { wave_words(widest, block, threads, is_torus, &engine.tuning) } else { widest / 2 };
        let wave_blocks = (wave / block).max(1) as usize;
        // Whole turns keep all threads at work to the wave's end.
        let wave_blocks = if wave_blocks > threads { wave_blocks / threads * threads } else { wave_blocks };
        let pace = Pace { days, wave_blocks, is_roomy };
        let roll = Roll::rehearse(blocks, pace, patch.grid().slabs(), &self.buffers, &engine.tuning);
        let unused: u64 = roll.unused.iter().map(|&index| self.buffers[index].bytes()).sum();
        let fresh: u64 = roll.fresh.iter().map(|&words| Buffer::bytes_for(words)).sum();
        self.next = Some(Rehearsed { roll, threads, band_rows, buffers: Vec::new() });
        self.bytes() - unused + fresh
    }

    /// Gives back the buffers that the rehearsed visit has no use for.
    pub fn trim(&mut self) {
        let Some(next) = &mut self.next else { return };
        next.buffers = self.buffers.drain(..).map(Some).collect();
        next.roll.unused.iter().for_each(|&index| next.buffers[index] = None);
    }

    /// After [`Spare::trim`]: allocates what the rehearsed visit lacks.
    pub fn provide(&mut self, engine: &Engine) -> Result<()> {
        const PAGE_WORDS: usize = 512;
        let Some(Rehearsed { roll, threads, buffers, .. }) = &mut self.next else { return Ok(()) };
        let is_shared = *threads > 2;
        let allocate = |words: u64| {
            let mut buffer = Buffer::zeroed(words, &engine.budget)?;
            // A block that met fresh pages would keep all other threads waiting.
            if is_shared {
                buffer.chunks_mut(PAGE_WORDS).for_each(|page| page[0] = 0);
            }
            Ok(Some(buffer))
        };
        let fresh = engine.pool.map(if is_shared { *threads } else { 1 }, roll.fresh.clone(), allocate);
        fresh.into_iter().try_for_each(|buffer: Result<_>| buffer.map(|buffer| buffers.push(buffer)))
    }

    /// The visit that has been provided for.
    pub fn begin(&mut self) -> Option<Rehearsed> {
        self.next.take()
    }

    pub fn keep(&mut self, buffers: impl Iterator<Item = Buffer>) {
        self.buffers.extend(buffers);
    }
}
