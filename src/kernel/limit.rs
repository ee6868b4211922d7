//! The cell updates a second that one core's logic rate allows.

use std::time::Instant;

use hexfloor::Kernel;

/// Independent operations in one turn of a loop: enough to fill every vector pipe.
const OPERATIONS: u32 = 12;
const TURNS: u32 = 20_000_000;

macro_rules! spin {
    ($instruction:literal) => {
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
    };
}

/// The best of five probes, for the fastest kernel. `None` for the portable one, whose
/// instructions are the compiler's choice.
pub fn cell_updates_per_second() -> Option<f64> {
    // The instruction, the tiles in its vector, and how many of it the kernel needs for those.
    let (spin, tiles, circuit): (fn(), f64, f64) = match Kernel::available().next()? {
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx512 => (|| spin!("vpternlogq zmm\\k, zmm14, zmm15, 0x96"), 512.0, 6.0),
        #[cfg(target_arch = "x86_64")]
        Kernel::Avx2 => (|| spin!("vpxor ymm\\k, ymm\\k, ymm15"), 256.0, 14.0),
        #[cfg(target_arch = "aarch64")]
        Kernel::Neon => (|| spin!("eor v\\k\\().16b, v\\k\\().16b, v15.16b"), 128.0, 11.0),
        _ => return None,
    };
    let rates = (0..5).map(|_| {
        let started = Instant::now();
        spin();
        f64::from(OPERATIONS * TURNS) / started.elapsed().as_secs_f64()
    });
    Some(rates.fold(0.0, f64::max) * tiles / circuit)
}
