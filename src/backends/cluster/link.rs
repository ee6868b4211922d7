//! What the ranks need of MPI.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

/// The rank that reads, decides and reports.
pub(super) const LEADER: usize = 0;

/// Tiles on their way from one rank to another.
pub(super) type Parcel = crate::support::memory::BudgetVec<u64>;

/// Every rank makes the same calls in the same order, from one thread at a time.
pub(super) trait Link: Send + Sync {
    fn rank(&self) -> usize;
    fn ranks(&self) -> usize;
    /// The machine's name, which is the same for ranks that share memory and cores.
    fn machine(&self) -> String;

    /// The numbers of all ranks, one rank after the other. All give equally many.
    fn gather(&self, own: &[u64]) -> Vec<u64>;

    /// Fills `numbers` on all ranks with those of the leader.
    fn broadcast(&self, numbers: &mut [u64]);

    /// Sends `numbers[rank]` to each rank, and returns the number that each has sent to this one.
    fn all_to_all(&self, numbers: &[u64]) -> Vec<u64>;

    /// Sends `out[rank]` to each rank, and fills `into[rank]`, which has the length of what comes.
    fn transfer(&self, out: &[Parcel], into: &mut [Parcel]);

    /// Writes to a file that all ranks have open. Tests put a model of a network file system here.
    fn write_at(&self, mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(bytes)
    }
}
