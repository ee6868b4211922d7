//! How a batch divides its memory limit between floors that wait and floors that are counted.

use crate::support::memory::Budget;

/// A floor or a file of more bytes than this is big, and worth all threads. What one thread has spent on a floor
/// before it outgrows this is small beside what is left.
pub(super) const MAX_SMALL_BYTES: u64 = 8 << 20;

/// The results that wait for their turn to be reported may take this much for each thread.
const MAX_RESULT_BYTES: u64 = 4 << 20;

/// Threads share the memory's bandwidth. So where there are many, each pack stays about as small as one core's part
/// of the cache.
const MAX_BYTES_OF_ALL_PACKS: u64 = 128 << 20;

/// What the floors that wait may keep from a big floor or a table: a 64th of the limit.
pub(super) fn for_waiting_floors(budget: &Budget) -> u64 {
    budget.limit() / 64
}

/// What the floors that are read ahead may take.
pub(super) fn for_reading_ahead(budget: &Budget) -> u64 {
    (8 * MAX_SMALL_BYTES).min(budget.left() / 16)
}

/// What the results that wait may take.
pub(super) fn for_results(budget: &Budget, threads: usize) -> u64 {
    (MAX_RESULT_BYTES * threads as u64).min(budget.left() / 16)
}

/// What each thread's pack may take. A pack is copied when it grows, so all packs together stay within a quarter of
/// the memory that is left. The heap keeps what their floors have taken.
pub(super) fn for_each_pack(budget: &Budget, threads: usize) -> u64 {
    (MAX_BYTES_OF_ALL_PACKS / threads as u64).max(MAX_SMALL_BYTES).min(budget.left() / 8 / threads as u64)
}
