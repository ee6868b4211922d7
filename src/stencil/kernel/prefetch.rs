//! Fetches memory ahead of its use.

/// Whether [`prefetch`] does anything on this kind of CPU.
pub(super) const CAN_PREFETCH: bool = cfg!(target_arch = "x86_64");

/// Asks the CPU to bring the cache line at `address` into its second-level cache. The address need not be valid.
#[inline(always)]
pub(super) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 CPU has SSE, and a prefetch changes nothing and never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
