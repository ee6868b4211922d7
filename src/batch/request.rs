//! What a batch wants to know of each floor. Every step of the pipeline is given this.

use std::borrow::Cow;

use super::journal::{Journal, Limits, Wanted};
use super::outcome::DayStats;
use super::report::ProgressMeter;
use crate::backends::ChosenDevice;
use crate::support::days::{Count, Days};

pub(super) struct Request<'a> {
    pub days: &'a Days,
    /// Whether the caller gave no days. A floor that is already past `days` is then counted on its own day.
    pub has_usual_days: bool,
    pub wants_digests: bool,
    pub wants_stats: bool,
    pub avoids_packs: bool,
    pub limits: Limits,
    pub device: ChosenDevice,
    pub journal: Option<&'a Journal>,
    pub progress: ProgressMeter<'a>,
}

impl<'a> Request<'a> {
    /// The days to count for a floor that starts on `own_day`.
    pub fn days_from(&self, own_day: u64) -> Cow<'a, Days> {
        let is_late = self.has_usual_days && own_day > self.days.last();
        if is_late { Cow::Owned(Days::usual(own_day)) } else { Cow::Borrowed(self.days) }
    }

    /// The memory that one floor's results take while they wait to be reported.
    pub fn result_bytes(&self) -> u64 {
        let bytes_a_day = size_of::<Count>()
            + usize::from(self.wants_digests) * size_of::<u128>()
            + usize::from(self.wants_stats) * size_of::<DayStats>();
        (bytes_a_day * self.days.count()) as u64
    }

    /// The question to put to the journal.
    pub fn wanted<'b>(&self, days: &'b Days) -> Wanted<'b> {
        Wanted { days, digests: self.wants_digests, stats: self.wants_stats, limits: self.limits }
    }
}
