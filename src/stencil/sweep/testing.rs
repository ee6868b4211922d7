//! What the tests of the sweep and of the simulation share.

use std::collections::HashSet;

use itertools::iproduct;

use crate::geometry::Hex;
use crate::stencil::tuning::Tuning;

pub fn by_stacks() -> Tuning {
    Tuning { words_per_thread: 1, patches_per_thread: 1, ..Tuning::default() }
}

pub fn by_blocks(step_days: usize, band_rows: usize) -> Tuning {
    Tuning {
        stacks: false,
        step_days: Some(step_days),
        band_rows: Some(band_rows),
        outline_rows: 1,
        slab_rows: 2,
        slab_words: 1,
        wave_words: 1,
        ..by_stacks()
    }
}

pub fn soup(seed: u64, corner: (i64, i64), (width, height): (i64, i64), percent: u8) -> HashSet<Hex> {
    let mut random = fastrand::Rng::with_seed(seed);
    iproduct!(0..width, 0..height)
        .filter(|_| random.u8(0..100) < percent)
        .map(|(q, r)| Hex::new(corner.0 + q, corner.1 + r))
        .collect()
}
