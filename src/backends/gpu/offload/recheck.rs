//! Takes a window through a GPU's long step on the CPU. Its memory is reserved beforehand, so it cannot fail. It serves
//! both to check the GPU and to finish a step that the GPU could not.
//!
//! The step is cut into legs of [`MAX_STEP_DAYS`]. Each sweeps the hexagon that can still reach the window.

use super::extent_of;
use crate::error::Result;
use crate::geometry::{Extent, Span, Window};
use crate::stencil::engine::Engine;
use crate::stencil::grid::{Buffer, Frame, Slab};
use crate::stencil::kernel::{MAX_STEP_DAYS, Tally};
use crate::stencil::sweep::Step;
use crate::stencil::sweep::bands::Blocks;
use crate::stencil::sweep::blocks::BlockSweep;
use crate::support::memory::Budget;

/// The bands of a leg. More would follow the hexagon more closely, but each has a halo.
const BANDS: u64 = 4;

#[derive(Debug)]
pub(super) struct Rechecker {
    /// The days of the longest step that it can take.
    pub days: usize,
    /// The buffers for the bands of two legs.
    buffers: Vec<Buffer>,
}

impl Rechecker {
    /// The most rows and columns of a window, in a step of `days`. About half the work for one this large is kept.
    pub fn side(days: usize) -> u64 {
        (2 * days as u64).next_multiple_of(256)
    }

    fn buffer_words(days: usize) -> u64 {
        let side = Rechecker::side(days) + 2 * days as u64;
        // The hexagon may start and end within a word, and has another on either side.
        side.div_ceil(BANDS) * (side / 64 + 4)
    }

    pub fn bytes_for(days: usize) -> u64 {
        2 * BANDS * Buffer::bytes_for(Rechecker::buffer_words(days))
    }

    pub fn new(days: usize, budget: &Budget) -> Result<Rechecker> {
        let buffers = (0..2 * BANDS).map(|_| Buffer::zeroed(Rechecker::buffer_words(days), budget));
        Ok(Rechecker { days, buffers: buffers.collect::<Result<_>>()? })
    }

    /// Returns slabs that have the last day of `frame`, and that go back through [`Rechecker::recycle`]. It adds the
    /// frame's counts to `black`, unless that is empty.
    pub fn recheck(
        &mut self,
        frame: Frame,
        old: &[Slab],
        step: &Step,
        black: &mut [u64],
        engine: &Engine,
    ) -> Vec<Slab> {
        let window = frame.window();
        let mut latest: Option<Vec<Slab>> = None;
        for days_before in (0..step.days).step_by(MAX_STEP_DAYS) {
            let end = step.days.min(days_before + MAX_STEP_DAYS);
            let source = latest.as_deref().unwrap_or(old);
            let leg = Step { days: end - days_before, owned: Window::ENDLESS, counted: Vec::new(), ..*step };

            // A sweep counts all that it keeps, so the window is counted by one of its own.
            let wanted = step.counted.iter().zip(&mut *black).filter(|&(&day, _)| days_before < day && day <= end);
            let (counted, sums): (Vec<_>, Vec<_>) = wanted.map(|(&day, sum)| (day - days_before, sum)).unzip();
            if let Some(owned) = window.intersection(step.owned).filter(|_| !counted.is_empty()) {
                let (slabs, tally) = self.sweep_leg(extent_of(owned), source, &Step { owned, counted, ..leg }, engine);
                tally.counts().zip(sums).for_each(|((_, black), sum)| *sum += black);
                self.recycle(slabs);
            }

            let (slabs, _) = self.sweep_leg(extent_of(window).grown(step.days - end), source, &leg, engine);
            self.recycle(latest.replace(slabs).unwrap_or_default());
        }
        latest.unwrap_or_default()
    }

    pub fn recycle(&mut self, slabs: Vec<Slab>) {
        self.buffers.extend(slabs.into_iter().map(Slab::into_buffer));
    }

    fn sweep_leg(&mut self, region: Extent, source: &[Slab], leg: &Step, engine: &Engine) -> (Vec<Slab>, Tally) {
        let band_rows = region.r.len().div_ceil(BANDS) as usize;
        // A band's ends have no halo, so its outermost words come out wrong.
        let band = |rows: Span| Frame { rows, slots: region.columns_in(rows).slots().grown(1) };
        let bands = region.r.pieces(band_rows).map(band).collect();
        let blocks = Blocks::of_bands(bands, band_rows, engine.simd.block_words, !leg.counted.is_empty());
        let slab = |&band: &Frame| Slab::over(band, self.buffers.pop().expect("there are enough for two legs"));
        let mut slabs: Vec<Slab> = blocks.bands.iter().map(slab).collect();
        let words = blocks.bands.iter().map(Frame::words).sum();
        let sweep = BlockSweep::new(&blocks, words, leg, engine);
        let jobs = sweep.jobs(&blocks.cuts, source, &mut slabs);
        engine.pool.for_each_weighed(engine.threads_for(words), jobs, |job| Some(job.run()));
        let (_, totals) = sweep.finish();
        (slabs, totals.tally)
    }
}
