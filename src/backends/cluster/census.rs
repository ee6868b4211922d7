//! What every rank knows about all ranks after each step.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::cuts::{Load, Profile};
use crate::error::Result;
use crate::geometry::Extent;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Patch, group};
use crate::stencil::sweep::{Footprint, Sweep, Widths};
use crate::support::memory::Budget;

/// The white padding at the two ends of a row costs about as much as this many tiles.
const ROW_TILES: f64 = 256.0;

/// The stripes are cut anew when a rank's work exceeds its share by this factor.
const TOLERATED: f64 = 1.005;

/// The work of one day, in tiles, for each slice of the sweep's rows.
pub(super) fn loads(sweep: &Sweep) -> impl Iterator<Item = Load> {
    sweep.outline().map(|slice| (slice.r, slice.area() as f64 + ROW_TILES * slice.r.len() as f64))
}

/// What one rank tells the others about its stripe.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Holding {
    pub is_cancelled: bool,
    pub words: u64,
    pub widths: Widths,
    /// The largest patch may be a slice of one that all ranks share.
    largest_patch: Footprint,
    other_patches: Footprint,
    pub profile: Profile,
    /// The counts that were asked for.
    pub black: Vec<u64>,
}

impl Holding {
    /// `overhead` is how many tiles the rank sweeps for each of its [`loads`].
    pub fn of(sweep: &Sweep, overhead: f64, is_cancelled: bool, black: Vec<u64>, engine: &Engine) -> Holding {
        let patches = || sweep.patches().iter();
        let largest = patches().position_max_by_key(|active| active.as_ref().words());
        let footprint = |of_largest: bool| {
            let chosen = patches().enumerate().filter(|&(index, _)| of_largest == (Some(index) == largest));
            Footprint::of_active(sweep.day(), chosen.map(|(_, active)| active))
        };
        let largest_patch = footprint(true);
        // A stripe is flat, so it counts as a square of its size.
        let widths = Widths { for_cpu: largest_patch.cells.sqrt() as u64, ..sweep.widths(engine) };
        Holding {
            is_cancelled,
            words: Patch::words_of(sweep.patches()),
            widths,
            largest_patch,
            other_patches: footprint(false),
            profile: Profile::of(loads(sweep).map(|(rows, tiles)| (rows, overhead * tiles))),
            black,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Census {
    pub stripes: Vec<Holding>,
    /// The floor's size about as one process would measure it: slices that touch across ranks count as one patch.
    pub footprint: Footprint,
}

impl Census {
    pub fn of(stripes: Vec<Holding>, day: u64) -> Result<Census> {
        const TOUCHING: usize = 32;
        let slices = stripes.iter().filter_map(|stripe| stripe.largest_patch.extent()).collect_vec();
        let groups = group(slices.into_iter(), TOUCHING, &Budget::unlimited())?;
        let mut joined = Footprint::of(day, groups.extents.iter().copied());
        joined.covered = stripes.iter().map(|stripe| stripe.largest_patch.covered).sum();
        let footprint = stripes.iter().map(|stripe| stripe.other_patches).fold(joined, Footprint::with);
        Ok(Census { stripes, footprint })
    }

    pub fn words(&self) -> u64 {
        self.stripes.iter().map(|stripe| stripe.words).sum()
    }

    pub fn extent(&self) -> Option<Extent> {
        self.footprint.extent()
    }

    /// The sum of all ranks' count number `index`.
    pub fn black(&self, index: usize) -> u64 {
        self.stripes.iter().map(|stripe| stripe.black[index]).sum()
    }

    pub fn widths(&self) -> Widths {
        let of_both = |a: Widths, b: Widths| Widths {
            for_cpu: a.for_cpu.max(b.for_cpu),
            for_accelerator: a.for_accelerator.max(b.for_accelerator),
            has_accelerator: a.has_accelerator && b.has_accelerator,
        };
        self.stripes.iter().map(|stripe| stripe.widths).reduce(of_both).expect("a census has the leader")
    }

    pub fn is_balanced(&self) -> bool {
        let work = || self.stripes.iter().map(|stripe| stripe.profile.work);
        work().fold(0.0, f64::max) * self.stripes.len() as f64 <= TOLERATED * work().sum::<f64>()
    }
}
