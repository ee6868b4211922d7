//! The vector code: the row sweep (`rows.rs`), the rule's circuit (`circuit.rs`), and the layouts that feed them
//! (`block.rs`, `stack.rs`, `pack/`). The list parser's fast path is here too (`scan.rs`). Each algorithm is written
//! once over a vector type (`lane.rs`), compiled for every instruction set, and chosen at run time.

mod block;
mod circuit;
mod classify;
mod counter;
mod flips;
mod lane;
mod letters;
mod limit;
mod logic;
#[cfg(target_arch = "aarch64")]
mod neon;
pub(crate) mod pack;
mod piece;
mod prefetch;
mod rows;
mod scan;
mod simd;
mod stack;
mod tally;
#[cfg(target_arch = "x86_64")]
mod x86;

use itertools::Itertools;

use crate::error::{Error, ErrorKind, Result};
pub(crate) use crate::support::kernel::Kernel;
pub(crate) use block::Block;
use classify::PlainBytes;
pub(crate) use flips::Flips;
use lane::Plain;
pub use limit::logic_limit;
pub(crate) use logic::Logic;
pub(crate) use piece::{Piece, PieceSource, Target};
pub(crate) use scan::{ScanStart, Scanned};
pub(crate) use simd::SimdKernel;
use simd::simd;
pub(crate) use stack::Stack;
pub(crate) use tally::{MAX_STEP_DAYS, Tally};

#[cfg(target_endian = "big")]
compile_error!("kernels and snapshots read words as bytes, and need a little-endian CPU");

impl Kernel {
    /// The kernels that this CPU can run, fastest first.
    pub fn available() -> impl Iterator<Item = Kernel> {
        Kernel::FASTEST_FIRST.into_iter().filter(|kernel| kernel.simd().is_some())
    }

    fn simd(self) -> Option<&'static SimdKernel> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512 => x86::avx512(),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2 => x86::avx2(),
            #[cfg(target_arch = "aarch64")]
            Kernel::Neon => neon::neon(),
            #[cfg(target_arch = "x86_64")]
            Kernel::Portable => x86::sse2(),
            #[cfg(not(target_arch = "x86_64"))]
            Kernel::Portable => plain(),
            _ => None,
        }
    }

    /// The kernel that this choice means on this CPU, with its compiled functions.
    pub(crate) fn resolve(self) -> Result<(Kernel, &'static SimdKernel)> {
        if self == Kernel::Gpu {
            return Ok((self, Kernel::Auto.resolve()?.1));
        }
        let mut chosen = Kernel::FASTEST_FIRST.into_iter().filter(|&kernel| self == Kernel::Auto || self == kernel);
        chosen.find_map(|kernel| Some((kernel, kernel.simd()?))).ok_or_else(|| {
            let available = Kernel::available().join(", ");
            Error::new(ErrorKind::Kernel, format!("this CPU cannot run the {self} kernel; it has {available}"))
        })
    }
}

#[cfg_attr(target_arch = "x86_64", allow(dead_code, reason = "only the tests use it there"))]
fn plain() -> Option<&'static SimdKernel> {
    simd!(none[], lane: Plain<2>, planes: 8, bytes: PlainBytes)
}

/// Every kernel of this CPU, and plain-word models of the widths and circuits of the others.
#[cfg(test)]
pub(crate) fn test_kernels() -> Vec<&'static SimdKernel> {
    let others = [
        #[cfg(target_arch = "x86_64")]
        x86::first_avx512(),
        #[cfg(target_arch = "aarch64")]
        neon::first_neon(),
        #[cfg(target_arch = "aarch64")]
        neon::sha3_neon(),
        plain(),
        simd!(none[], lane: Plain<2, 1>, planes: 8, bytes: PlainBytes),
        simd!(none[], lane: Plain<2, 2>, planes: 8, bytes: PlainBytes),
        simd!(none[], lane: Plain<8, 3>, planes: 4, bytes: PlainBytes),
    ];
    Kernel::available()
        .filter_map(Kernel::simd)
        .chain(others.into_iter().flatten())
        .unique_by(|&simd| std::ptr::from_ref(simd))
        .collect()
}
