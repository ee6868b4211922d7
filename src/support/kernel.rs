//! The names of the kernels that a user can choose among.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;

/// The instruction set that simulates and parses. All give the same tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Kernel {
    /// The fastest that this CPU has.
    #[default]
    Auto,
    /// x86-64 with AVX-512 F, BW and VL.
    Avx512,
    /// x86-64 with AVX2, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// 64-bit Arm.
    Neon,
    /// For any CPU: SSE2 on x86-64, where all have it, and plain 64-bit words elsewhere.
    Portable,
    /// A GPU for large patches, and the fastest of the CPU for all else. It needs the `gpu` feature, and is
    /// used only when asked for.
    Gpu,
}

impl Kernel {
    pub(crate) const FASTEST_FIRST: [Kernel; 4] = [Kernel::Avx512, Kernel::Avx2, Kernel::Neon, Kernel::Portable];

    /// The name that `--kernel` and [`str::parse`] take.
    pub const fn name(self) -> &'static str {
        match self {
            Kernel::Auto => "auto",
            Kernel::Avx512 => "avx512",
            Kernel::Avx2 => "avx2",
            Kernel::Neon => "neon",
            Kernel::Portable => "portable",
            Kernel::Gpu => "gpu",
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Kernel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Kernel> {
        let all = || [Kernel::Auto].into_iter().chain(Kernel::FASTEST_FIRST).chain([Kernel::Gpu]);
        all().find(|kernel| kernel.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            Error::new(
                ErrorKind::Argument,
                format!("{} is not a kernel: choose from {}", quoted(name), all().join(", ")),
            )
        })
    }
}
