//! What the sweep keeps beside a patch from one visit to the next.

use super::Visit;
use super::bands::{Cover, Plan};
use super::large::{Sweeper, Waves};
use super::outline::Outline;
use super::roll::{Pace, Roll};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::Patch;
use crate::grid::{Buffer, Grid};
use crate::kernel::Tally;

/// A patch's second buffer, and what is known about its shape.
///
/// Each visit calls `rehearse`, perhaps more than once, and then `trim`, `provide` and `sweep`. They are apart
/// because all patches take each of these steps before any takes the next.
#[derive(Debug)]
pub(super) struct Spare {
    /// Their words mean nothing. One that is given back leaves a gap, since the roll knows them by their places.
    buffers: Vec<Option<Buffer>>,
    pub outline: Outline,
    /// How the last visit was cut into bands.
    plan: Option<Plan>,
    /// `None` if the visit that is being prepared owns none of the patch's rows.
    next: Option<Rehearsed>,
}

#[derive(Debug)]
struct Rehearsed {
    roll: Roll,
    waves: Waves,
}

impl Spare {
    pub fn new(patch: &Patch) -> Spare {
        Spare { buffers: Vec::new(), outline: patch.slices().collect(), plan: None, next: None }
    }

    pub fn bytes(&self) -> u64 {
        self.buffers.iter().flatten().map(Buffer::bytes).sum()
    }

    /// Returns the bytes that it would then hold.
    pub fn rehearse(&mut self, patch: &Patch, visit: &Visit, is_roomy: bool, engine: &Engine) -> u64 {
        self.next = None;
        let days = visit.days;
        let Some(region) = patch.extent().grown(days).in_rows(visit.owned.r) else { return self.bytes() };
        let cover = Cover { region, live: &self.outline, days, is_counted: !visit.counted.is_empty() };
        let waves = Waves::of(&cover, visit, engine.threads_for(patch.words()), &mut self.plan, is_roomy, engine);
        let pace = Pace { days, is_roomy };
        let old = patch.grid().slabs();
        let roll = Roll::rehearse(&waves.blocks.bands, waves.bands(), pace, old, &self.buffers, &engine.tuning);
        let unused: u64 = roll.unused.iter().flat_map(|&index| &self.buffers[index]).map(Buffer::bytes).sum();
        let fresh: u64 = roll.fresh.iter().map(|&words| Buffer::bytes_for(words)).sum();
        self.next = Some(Rehearsed { roll, waves });
        self.bytes() - unused + fresh
    }

    /// Gives back the buffers that the rehearsed visit has no use for.
    pub fn trim(&mut self) {
        for &index in self.next.iter().flat_map(|next| &next.roll.unused) {
            self.buffers[index] = None;
        }
    }

    /// Allocates what the rehearsed visit lacks.
    pub fn provide(&mut self, engine: &Engine) -> Result<()> {
        const PAGE_WORDS: usize = 512;
        let Some(Rehearsed { roll, waves }) = &self.next else { return Ok(()) };
        let is_shared = waves.threads > 2;
        let allocate = |&words: &u64| -> Result<Buffer> {
            let mut buffer = Buffer::zeroed(words, &engine.budget)?;
            // A block that met fresh pages would keep all other threads waiting.
            if is_shared {
                buffer.chunks_mut(PAGE_WORDS).for_each(|page| page[0] = 0);
            }
            Ok(buffer)
        };
        for buffer in engine.pool.map(if is_shared { waves.threads } else { 1 }, roll.fresh.iter().collect(), allocate)
        {
            self.buffers.push(Some(buffer?));
        }
        Ok(())
    }

    /// Takes `grid` through the visit, whose outline is then the new one. Returns the tiles that were worked
    /// out, kept or not.
    pub fn sweep(&mut self, grid: &mut Grid, visit: &Visit, tally: &mut Tally, engine: &Engine) -> u64 {
        let Some(Rehearsed { roll, waves }) = self.next.take() else {
            self.outline = Outline::default();
            return 0;
        };
        let sweeper = Sweeper::new(&waves.blocks, grid.words(), visit, tally, engine);
        roll.carry_out(grid, &mut self.buffers, |wave, old, new| {
            sweeper.sweep(&waves.blocks.cuts[waves.cuts[wave].clone()], waves.threads, old, new);
        });
        let (outline, swept) = sweeper.finish();
        self.outline = outline;
        swept
    }
}
