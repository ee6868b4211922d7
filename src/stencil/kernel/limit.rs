//! The cell updates a second that one core's logic rate allows.

use std::time::Instant;

use super::Kernel;

/// Independent operations in one turn of a loop: enough to fill every vector pipe.
const OPERATIONS: u32 = 12;

/// A probe is short, so that some are not interrupted.
const TURNS: u32 = 1_000_000;
const PROBES: usize = 32;

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! spin {
    ($instruction:literal, $afterwards:literal) => {{
        for _ in 0..TURNS {
            // SAFETY: the kernel that uses this instruction was detected, and only registers that
            // are declared clobbered are written.
            unsafe {
                std::arch::asm!(
                    ".irp k,0,1,2,3,4,5,6,7,8,9,10,11",
                    $instruction,
                    ".endr",
                    clobber_abi("C"),
                    options(nomem, nostack)
                )
            }
        }
        // SAFETY: as above.
        unsafe { std::arch::asm!($afterwards, clobber_abi("C"), options(nomem, nostack)) }
    }};
}

/// Measures the cell updates a second that one core of this CPU would reach if it did nothing but
/// the default rule's logic, with its widest vectors. It takes a twentieth of a second.
///
/// `None` for a CPU with only the portable kernel, whose instructions are the compiler's choice.
pub fn logic_limit() -> Option<f64> {
    // The instruction, the tiles in its vector, and how many of it the kernel needs for those.
    let (spin, tiles, circuit): (fn(), f64, f64) = match Kernel::available().next()? {
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx512 => (|| spin!("vpternlogq zmm\\k, zmm14, zmm15, 0x96", "vzeroupper"), 512.0, 6.0),
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx2 => (|| spin!("vpxor ymm\\k, ymm\\k, ymm15", "vzeroupper"), 256.0, 14.0),
        #[cfg(target_arch = "aarch64")]
        Kernel::Neon => (|| spin!("eor v\\k\\().16b, v\\k\\().16b, v15.16b", ""), 128.0, 11.0),
        _ => return None,
    };
    let rates = (0..PROBES).map(|_| {
        let started = Instant::now();
        spin();
        f64::from(OPERATIONS * TURNS) / started.elapsed().as_secs_f64()
    });
    Some(rates.fold(0.0, f64::max) * tiles / circuit)
}
