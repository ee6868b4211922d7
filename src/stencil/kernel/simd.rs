//! The kernel's entry points, compiled for one set of CPU features.

use super::block::Block;
use super::flips::Flips;
use super::logic::Logic;
use super::pack::{PackStep, Ring};
use super::scan::{ScanStart, Scanned, Steps};
use super::stack::Stack;
use super::tally::Tally;
use crate::geometry::Extent;

/// Holding one proves that the CPU has its features: only [`simd!`] makes them, after a check.
#[derive(Debug)]
pub(crate) struct SimdKernel {
    /// Words in a block's row.
    pub block_words: usize,
    /// Words in a vector.
    pub vector_words: usize,
    pub(super) sweep_stack: unsafe fn(Logic, Stack<'_>, usize, &mut Tally) -> Option<Extent>,
    pub(super) sweep_block: unsafe fn(Logic, &mut Block<'_, '_>, usize, &mut Tally),
    pub(super) sweep_pack: unsafe fn(Logic, Ring<'_>, PackStep),
    pub(super) count_pack: unsafe fn(Ring<'_>, usize, usize, &mut [u32]),
    pub(super) count: unsafe fn(&[u64]) -> u64,
    pub(super) scan: unsafe fn(&[u8], ScanStart, &mut Flips) -> Scanned,
    pub(super) steps: unsafe fn(&[u8; 64]) -> Steps,
}

// SAFETY, for every block: the functions need only the CPU features that `self` proves.
impl SimdKernel {
    /// Sweeps `stack` through 1 to [`MAX_STEP_DAYS`](super::MAX_STEP_DAYS) days, and returns its new extent.
    pub fn sweep_stack(&self, logic: Logic, stack: Stack<'_>, days: usize, tally: &mut Tally) -> Option<Extent> {
        unsafe { (self.sweep_stack)(logic, stack, days, tally) }
    }

    /// Sweeps `block` through 1 to [`MAX_STEP_DAYS`](super::MAX_STEP_DAYS) days.
    pub fn sweep_block(&self, logic: Logic, block: &mut Block<'_, '_>, days: usize, tally: &mut Tally) {
        unsafe { (self.sweep_block)(logic, block, days, tally) }
    }

    pub fn sweep_pack(&self, logic: Logic, ring: Ring<'_>, step: PackStep) {
        unsafe { (self.sweep_pack)(logic, ring, step) }
    }

    /// As [`pack::count`](super::pack::count).
    pub fn count_pack(&self, ring: Ring<'_>, west: usize, columns: usize, black: &mut [u32]) {
        unsafe { (self.count_pack)(ring, west, columns, black) }
    }

    pub fn count(&self, words: &[u64]) -> u64 {
        unsafe { (self.count)(words) }
    }

    /// Flips the tiles of the lines at the start of `text`, as far as it can.
    pub fn scan(&self, text: &[u8], start: ScanStart, flips: &mut Flips) -> Scanned {
        unsafe { (self.scan)(text, start, flips) }
    }

    /// The whole steps that `text` starts with, if they have no separators.
    #[inline]
    pub fn steps(&self, text: &[u8; 64]) -> Steps {
        unsafe { (self.steps)(text) }
    }
}

/// Whether `features` holds all of `needed`.
pub(super) const fn covers(features: &[&str], needed: &[&str]) -> bool {
    const fn holds(features: &[&str], wanted: &str) -> bool {
        let [first, others @ ..] = features else { return false };
        first.eq_ignore_ascii_case(wanted) || holds(others, wanted)
    }
    let [first, others @ ..] = needed else { return true };
    holds(features, first) && covers(features, others)
}

/// The kernel for these lane types, if the CPU has the features. One list serves both to detect and to enable them, and
/// it does not compile unless it covers what the types need.
macro_rules! simd {
    ($detect:ident[$($feature:tt),*], lane: $lane:ty, planes: $planes:literal, bytes: $bytes:ty) => {{
        use $crate::geometry::Extent;
        use $crate::stencil::kernel::Logic;
        use $crate::stencil::kernel::circuit::{B2S12, Circuit, PinnedB2S12};
        use $crate::stencil::kernel::pack::{self, PackStep, Ring};
        use $crate::stencil::kernel::{SimdKernel, Block, Flips, ScanStart, Scanned, Stack, Tally, block, classify, lane, scan, stack};

        const _: () = {
            let features: &[&str] = &[$($feature),*];
            assert!($crate::stencil::kernel::simd::covers(features, <$lane as lane::Lane>::FEATURES));
            assert!($crate::stencil::kernel::simd::covers(features, <$bytes as classify::Classify>::FEATURES));
        };

        // Each circuit gets functions of its own. In shared ones, adding a circuit slows the others.
        #[inline(never)]
        $(#[target_feature(enable = $feature)])*
        fn stack_with(circuit: impl Circuit, stack: Stack<'_>, days: usize, tally: &mut Tally) -> Option<Extent> {
            stack::sweep_stack::<$lane>(circuit, stack, days, tally)
        }

        #[inline(never)]
        $(#[target_feature(enable = $feature)])*
        fn block_with(circuit: impl Circuit, block: &mut Block<'_, '_>, days: usize, tally: &mut Tally) {
            block::sweep_block::<$lane, $planes, _>(circuit, block, days, tally)
        }

        $(#[target_feature(enable = $feature)])*
        fn sweep_stack(logic: Logic, stack: Stack<'_>, days: usize, tally: &mut Tally) -> Option<Extent> {
            match logic {
                Logic::Default => stack_with(B2S12, stack, days, tally),
                Logic::Totalistic(table) => stack_with(table, stack, days, tally),
                Logic::Lettered(letters) => stack_with(letters, stack, days, tally),
            }
        }

        $(#[target_feature(enable = $feature)])*
        fn sweep_block(logic: Logic, block: &mut Block<'_, '_>, days: usize, tally: &mut Tally) {
            match logic {
                Logic::Default => block_with(B2S12, block, days, tally),
                Logic::Totalistic(table) => block_with(table, block, days, tally),
                Logic::Lettered(letters) => block_with(letters, block, days, tally),
            }
        }

        #[inline(never)]
        $(#[target_feature(enable = $feature)])*
        fn pack_with(circuit: impl Circuit, ring: Ring<'_>, step: PackStep) {
            pack::sweep_pack::<$lane, _>(circuit, ring, step)
        }

        $(#[target_feature(enable = $feature)])*
        fn sweep_pack(logic: Logic, ring: Ring<'_>, step: PackStep) {
            match logic {
                Logic::Default => pack_with(PinnedB2S12, ring, step),
                Logic::Totalistic(table) => pack_with(table, ring, step),
                Logic::Lettered(letters) => pack_with(letters, ring, step),
            }
        }

        $(#[target_feature(enable = $feature)])*
        fn count_pack(ring: Ring<'_>, west: usize, columns: usize, black: &mut [u32]) {
            pack::count::<$lane>(ring, west, columns, black)
        }

        $(#[target_feature(enable = $feature)])*
        fn count(words: &[u64]) -> u64 {
            words.iter().map(|word| u64::from(word.count_ones())).sum()
        }

        $(#[target_feature(enable = $feature)])*
        fn scan(text: &[u8], start: ScanStart, flips: &mut Flips) -> Scanned {
            scan::scan::<$bytes>(text, start, flips)
        }

        $(#[target_feature(enable = $feature)])*
        fn steps(text: &[u8; 64]) -> scan::Steps {
            scan::steps::<$bytes>(text)
        }

        static KERNEL: SimdKernel = SimdKernel {
            block_words: $planes * <$lane as lane::Lane>::WORDS,
            vector_words: <$lane as lane::Lane>::WORDS,
            sweep_stack,
            sweep_block,
            sweep_pack,
            count_pack,
            count,
            scan,
            steps,
        };
        (true $(&& std::arch::$detect!($feature))*).then_some(&KERNEL)
    }};
}

pub(super) use simd;

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_list_covers_only_the_features_that_it_names() {
        assert!(covers(&["avx2", "bmi1", "popcnt"], &["popcnt", "avx2"]) && covers(&[], &[]));
        assert!(!covers(&["avx2", "avx512f"], &["avx512f", "avx512vl"]) && !covers(&["avx2"], &["avx"]));
    }
}
