//! What a batch tells of its floors.

use std::path::Path;
use std::time::Duration;

use crate::error::Error;
use crate::format::LoadNote;
use crate::geometry::Extent;
use crate::simulation::Repeat;
use crate::support::days::Count;

/// All that a batch has found out about one floor.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Summary {
    /// The count of each wanted day.
    pub counts: Vec<Count>,
    /// The digest of each counted day if the batch [wants digests](super::Batch::digests), and otherwise empty.
    pub digests: Vec<u128>,
    /// The statistics of each counted day if the batch [wants them](super::Batch::stats), and otherwise empty.
    pub stats: Vec<DayStats>,
    /// With those statistics: how the whole floor repeats, if it has done so by its last day.
    pub repeat: Option<Repeat>,
    /// What a user should know about how the file was read.
    pub notes: Vec<LoadNote>,
}

/// The statistics of one day of a floor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DayStats {
    /// `None` if the floor is all white.
    pub extent: Option<Extent>,
    /// The time for reading the floor and simulating it up to that day.
    pub time: Duration,
}

/// How one floor has fared.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// The floor's results. After an error, it has the days that were reached before.
    pub summary: Summary,
    /// Why the floor lacks some or all of its days.
    pub error: Option<Error>,
    /// Whether its tiles could be read.
    pub was_read: bool,
    /// Whether the [journal](super::Journal) had all of it, so that nothing was simulated.
    pub is_recalled: bool,
    /// Whether it was counted side by side with other small floors. Tests use this to see that packs form.
    #[doc(hidden)]
    pub was_in_pack: bool,
}

impl Outcome {
    pub(super) fn unread(error: Error) -> Outcome {
        Outcome { error: Some(error), ..Outcome::default() }
    }
}

/// What a floor is called.
#[derive(Clone, Copy, Debug)]
pub struct Name<'a> {
    /// The floor's file, followed by its name within that archive or table.
    pub path: &'a Path,
    /// The floor's id, if it is a group of a table. With several keys, it has their values in order, with the byte 0x1f
    /// between them.
    pub id: Option<&'a [u8]>,
}

/// How far a batch has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The share of all inputs that is done, from 0 to 1.
    pub done: f64,
    /// The floor whose turn it is to be reported, and the day that it has reached, if it has taken over a second.
    pub held_up_by: Option<(&'a Path, u64)>,
}
