//! Chooses the window of a wave that the CPU sweeps again, and compares the two results.
//!
//! The window's last day depends on all tiles within the step's days of it. So although it is small, it crosses the
//! seams of many strips and bands, and tests the whole way over the bus and back.

use bitvec::prelude::Lsb0;
use bitvec::view::BitView;
use itertools::Itertools;

use super::extent_of;
use crate::geometry::{Hex, Span};
use crate::stencil::grid::slab::crop_row;
use crate::stencil::grid::{Frame, Slab, slabs_in};
use crate::stencil::sweep::Step;
use crate::stencil::sweep::outline::Outline;

/// The window's height, unless the wave's edge cuts it. Its width is more than a strip's.
const ROWS: u64 = 64;
const ADAPTERS: u64 = 2;

/// A window within the rows of `blocks`. It lies among the tiles of `outline`, and on the seams between two
/// blocks where those cross them.
pub(super) fn window(blocks: &[Frame], outline: &Outline, step: &Step, random: &mut fastrand::Rng) -> Frame {
    let wave = blocks.iter().copied().reduce(Frame::union).expect("a wave has a block");
    // A white window would tell little. A wave at the floor's edge may have no tiles of its own yet.
    let tiles_within = |days: usize| {
        let owned = wave.window().intersection(step.owned);
        outline.slices().iter().filter_map(|slice| slice.grown(days).within(owned?)).collect_vec()
    };
    let slices = [0, step.days / 4, step.days].into_iter().map(tiles_within).find(|slices| !slices.is_empty());
    let slices = slices.unwrap_or_else(|| vec![extent_of(wave.window())]);

    let slice_with = |r: i64| slices.iter().find(|slice| slice.r().contains(&r));
    let seams = blocks.iter().map(|block| block.rows.low).filter(|&r| r > wave.rows.low && slice_with(r).is_some());
    let any_rows = slices[random.usize(..slices.len())].r();
    let r = random.choice(seams.dedup().collect_vec()).unwrap_or_else(|| random.i64(any_rows));

    let columns = slice_with(r).expect("the row is from one").columns_in(Span::new(r, r));
    let tier = blocks.iter().filter(|block| block.rows.range().contains(&r));
    let seams = tier.skip(1).map(|block| 64 * block.slots.low).filter(|q| columns.range().contains(q));
    let q = random.choice(seams.collect_vec()).unwrap_or_else(|| random.i64(columns.range()));

    let rows = Span::centred(ROWS).moved(r).intersection(wave.rows).expect("the row is the wave's");
    Frame { rows, slots: Span::centred(ADAPTERS).moved(q >> 6) }
}

/// The first owned tile of `window` on which two runs of slabs differ.
pub(super) fn first_difference(window: Frame, step: &Step, slabs: [&[Slab]; 2]) -> Option<Hex> {
    itertools::iproduct!(window.rows.range(), window.slots.range()).find_map(|(r, slot)| {
        let spot = Frame { rows: Span::new(r, r), slots: Span::new(slot, slot) };
        let [first, second] = slabs.map(|slabs| {
            let slab = slabs[slabs_in(slabs, spot.rows)].first().filter(|slab| slab.frame().contains(&spot));
            slab.map_or(0, |slab| slab.row(r, spot.slots)[0])
        });
        let mut differing = [first ^ second];
        crop_row(&mut differing, slot, step.owned.q);
        Some(Hex::new(64 * slot + differing.view_bits::<Lsb0>().first_one()? as i64, r))
    })
}
