//! A back end: the kernel's entry points, compiled for one set of CPU features.

use super::block::Block;
use super::circuit::Logic;
use super::flips::Flips;
use super::rows::Window;
use super::scan::{ScanStart, Scanned};
use super::tally::Tally;
use crate::error::Result;

/// Holding one proves that the CPU has its features: only [`backend!`] makes them, after a check.
#[derive(Debug)]
pub(crate) struct Backend {
    /// Words in a block's row.
    pub block_words: usize,
    pub(super) sweep_rows: unsafe fn(Logic, &[u64], &mut [u64], Window),
    pub(super) count: unsafe fn(&[u64], Window) -> u64,
    pub(super) sweep_block: unsafe fn(Logic, &mut dyn Block, usize, &mut Tally) -> Result<()>,
    pub(super) scan: unsafe fn(&[u8], ScanStart, &mut Flips) -> Scanned,
}

// SAFETY, for every block: the functions need only the CPU features that `self` proves.
impl Backend {
    /// Writes the next day of `window` into `to`.
    pub fn sweep_rows(&self, logic: Logic, from: &[u64], to: &mut [u64], window: Window) {
        unsafe { (self.sweep_rows)(logic, from, to, window) }
    }

    pub fn count(&self, grid: &[u64], window: Window) -> u64 {
        unsafe { (self.count)(grid, window) }
    }

    /// Sweeps `block` through 1 to [`MOST_DAYS`](super::MOST_DAYS) days.
    pub fn sweep_block(&self, logic: Logic, block: &mut dyn Block, days: usize, tally: &mut Tally) -> Result<()> {
        unsafe { (self.sweep_block)(logic, block, days, tally) }
    }

    /// Flips the tiles of the clean lines at the start of `text`.
    pub fn scan(&self, text: &[u8], start: ScanStart, flips: &mut Flips) -> Scanned {
        unsafe { (self.scan)(text, start, flips) }
    }
}

/// Whether `features` holds all of `needed`.
pub(super) const fn covers(features: &[&str], needed: &[&str]) -> bool {
    const fn holds(features: &[&str], wanted: &str) -> bool {
        let [first, rest @ ..] = features else { return false };
        first.eq_ignore_ascii_case(wanted) || holds(rest, wanted)
    }
    let [first, rest @ ..] = needed else { return true };
    holds(features, first) && covers(features, rest)
}

/// The back end for these lane types, if the CPU has the features. One list serves both to detect
/// and to enable, and it does not compile unless it covers what the types need.
macro_rules! backend {
    ($detect:ident[$($feature:tt),*], block: $block:ty, rows: [$wide:ty, $narrow:ty], bytes: $bytes:ty) => {{
        use $crate::error::Result;
        use $crate::kernel::circuit::{B2S12, Logic};
        use $crate::kernel::{Backend, Block, Flips, ScanStart, Scanned, Tally, Window, block, lane, rows, scan};

        const _: () = {
            use $crate::kernel::backend::covers;
            let features: &[&str] = &[$($feature),*];
            assert!(covers(features, <$block as lane::Lane>::FEATURES));
            assert!(covers(features, <$wide as lane::Lane>::FEATURES));
            assert!(covers(features, <$narrow as lane::Lane>::FEATURES));
            assert!(covers(features, <$bytes as $crate::kernel::classify::Classify>::FEATURES));
        };

        $(#[target_feature(enable = $feature)])*
        fn sweep_rows(logic: Logic, from: &[u64], to: &mut [u64], window: Window) {
            match logic {
                Logic::Default => rows::sweep_rows::<$wide, $narrow>(B2S12, from, to, window),
                Logic::Other(table) => rows::sweep_rows::<$wide, $narrow>(table, from, to, window),
            }
        }

        $(#[target_feature(enable = $feature)])*
        fn count(grid: &[u64], window: Window) -> u64 {
            rows::count(grid, window)
        }

        $(#[target_feature(enable = $feature)])*
        fn sweep_block(logic: Logic, block: &mut dyn Block, days: usize, tally: &mut Tally) -> Result<()> {
            match logic {
                Logic::Default => block::sweep_block::<$block>(B2S12, block, days, tally),
                Logic::Other(table) => block::sweep_block::<$block>(table, block, days, tally),
            }
        }

        $(#[target_feature(enable = $feature)])*
        fn scan(text: &[u8], start: ScanStart, flips: &mut Flips) -> Scanned {
            scan::scan::<$bytes>(text, start, flips)
        }

        static BACKEND: Backend =
            Backend { block_words: block::STRANDS * <$block as lane::Lane>::WORDS, sweep_rows, count, sweep_block, scan };
        (true $(&& std::arch::$detect!($feature))*).then_some(&BACKEND)
    }};
}

pub(super) use backend;

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_list_covers_only_the_features_that_it_names() {
        assert!(covers(&["avx2", "bmi1", "popcnt"], &["popcnt", "avx2"]) && covers(&[], &[]));
        assert!(!covers(&["avx2", "avx512f"], &["avx512f", "avx512vl"]) && !covers(&["avx2"], &["avx"]));
    }
}
