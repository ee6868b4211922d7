//! Puts a wave's words into the new slabs, and surveys them on the way.

use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::ArrayView2;

use crate::geometry::Extent;
use crate::stencil::engine::Engine;
use crate::stencil::grid::slab::crop_row;
use crate::stencil::grid::{Frame, Slab, slabs_in};
use crate::stencil::sweep::Step;

pub(super) struct Readback<'a> {
    pub slabs: &'a mut [Slab],
    /// For each slab, the extent of the black tiles that it has been given.
    pub extents: Vec<Option<Extent>>,
    /// The black tiles that have come back. They are counted only if the step counts any day.
    pub black: AtomicU64,
    step: &'a Step,
    engine: &'a Engine,
}

impl<'a> Readback<'a> {
    pub fn new(slabs: &'a mut [Slab], step: &'a Step, engine: &'a Engine) -> Readback<'a> {
        Readback { extents: vec![None; slabs.len()], slabs, black: AtomicU64::new(0), step, engine }
    }

    /// What each slab has of `frame`.
    pub fn parts_in(&self, frame: Frame) -> impl Iterator<Item = Frame> {
        self.slabs[slabs_in(self.slabs, frame.rows)].iter().filter_map(move |slab| slab.frame().intersection(frame))
    }

    /// The `parcels` go from north to south, and each lies within a slab of its own.
    pub fn take(&mut self, parcels: Vec<(Frame, ArrayView2<'_, u64>)>, threads: usize) {
        let Readback { step, engine, ref black, .. } = *self;
        let mut targets = self.slabs.iter_mut().zip(&mut self.extents);
        let jobs = parcels.into_iter().map(|(frame, words)| {
            let target = targets.find(|(slab, _)| slab.frame().contains(&frame));
            (frame, words, target.expect("a slab has the parcel"))
        });
        engine.pool.for_each(threads, jobs, |(frame, words, (slab, extent))| {
            let mut found = Extent::EMPTY;
            let mut count = 0;
            for (r, row) in frame.rows.range().zip(words.rows()) {
                let target = slab.row_mut(r, frame.slots);
                target.copy_from_slice(row.to_slice().expect("a row is contiguous"));
                crop_row(target, frame.slots.low, step.owned.q);
                if let Some(row) = Extent::of_words(r, frame.slots.low, target) {
                    found.add_row(r, row.q);
                }
                if !step.counted.is_empty() {
                    count += engine.simd.count(target);
                }
            }
            *extent = extent.iter().copied().chain(found.unless_empty()).reduce(Extent::union);
            black.fetch_add(count, Ordering::Relaxed);
        });
    }
}
