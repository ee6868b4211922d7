//! How a batch divides its memory limit between floors that wait and floors that are counted.

use crate::support::memory::Budget;

/// A floor or a file of more bytes than this is big, and worth all threads. What one thread has spent on a floor
/// before it outgrows this is small beside what is left.
pub(super) const MAX_SMALL_BYTES: u64 = 8 << 20;

/// A chunk's results may take this much for each thread while they wait for their turn to be reported...
const MAX_RESULT_BYTES: u64 = 4 << 20;

/// ...or this much for all threads together, if they would otherwise be too few to fill the packs.
const MAX_RESULT_BYTES_FOR_PACKS: u64 = 32 << 20;

/// Threads share the memory's bandwidth. So where there are many, each pack stays about as small as one core's part
/// of the cache.
const MAX_BYTES_OF_ALL_PACKS: u64 = 192 << 20;

/// Beside the chunks that are counted, one can be listed and one reported.
const SPARE_CHUNKS: usize = 2;

/// What all floors that wait may keep from a big floor or a table: a 64th of the limit.
pub(super) fn for_waiting_floors(budget: &Budget) -> u64 {
    budget.limit() / 64
}

/// What one chunk may take, in bytes.
#[derive(Clone, Copy, Default)]
pub(super) struct Allowance {
    /// How many chunks there may be at once, this one included.
    pub chunks: usize,
    /// The threads for which it is to have work. The others count other chunks.
    pub threads: usize,
    /// For its floors' names, and for the members of a compressed tar.
    pub listed: u64,
    /// For the floors that are read ahead.
    pub read_ahead: u64,
    /// For the results that wait.
    pub results: u64,
    /// For those results, if the floors are to fill packs.
    pub results_for_packs: u64,
}

impl Allowance {
    /// A chunk is meant for `threads_a_chunk` of the batch's `threads`. But chunks overlap only where their floors take
    /// little of the memory that is left, and otherwise each has all threads.
    pub fn of_next_chunk(budget: &Budget, threads: usize, threads_a_chunk: usize) -> Allowance {
        let of_threads = MAX_SMALL_BYTES * threads as u64;
        let can_overlap = threads > 1 && of_threads <= budget.left() / 4;
        let own_threads = if can_overlap { threads_a_chunk.min(threads) } else { threads };
        let counted_at_once = threads.div_ceil(own_threads);
        let chunks = if can_overlap { counted_at_once + SPARE_CHUNKS } else { 1 };
        let max_bytes = budget.left() / 16 / chunks as u64;
        let share_of = |bytes: u64| bytes / counted_at_once as u64;
        let results = MAX_RESULT_BYTES * own_threads as u64;
        Allowance {
            chunks,
            threads: own_threads,
            listed: for_waiting_floors(budget) / chunks as u64,
            read_ahead: share_of(of_threads.max(8 * MAX_SMALL_BYTES)).min(max_bytes),
            results: results.min(max_bytes),
            results_for_packs: results.max(share_of(MAX_RESULT_BYTES_FOR_PACKS)).min(max_bytes),
        }
    }

    /// What each of so many `threads` may take for a floor of its own.
    pub fn for_each_thread(self, budget: &Budget, threads: usize) -> u64 {
        MAX_SMALL_BYTES.min(budget.left().saturating_sub(self.results) / threads as u64)
    }
}

/// What each thread's pack may take. A pack is copied when it grows, so all packs together stay within a quarter of
/// the memory that is left. The heap keeps what their floors have taken.
pub(super) fn for_each_pack(budget: &Budget, threads: usize) -> u64 {
    (MAX_BYTES_OF_ALL_PACKS / threads as u64).max(MAX_SMALL_BYTES).min(budget.left() / 8 / threads as u64)
}
