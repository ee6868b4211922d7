//! What the leader can tell all ranks to do next.

use serde::{Deserialize, Serialize};

use super::message::as_text;
use super::read::BodyAddress;
use super::save::DraftAddress;
use crate::rule::Rule;
use crate::sweep::Schedule;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Order {
    /// Take a new floor's tiles from the leader.
    Load,
    /// Read your section of a snapshot.
    Read(BodyAddress),
    /// The tiles that the ranks hold are of this day and rule.
    Begin {
        #[serde(with = "as_text")]
        rule: Rule,
        day: u64,
    },
    /// Tell all what you hold, and whether you are cancelled.
    Census,
    /// Count the black tiles.
    Count,
    Visit(Schedule),
    /// Give the groups that have drifted apart their own patches.
    Split,
    /// Give all rows to the leader.
    HandBack,
    /// Show the leader all rows, a few at a time.
    Stream,
    /// See that you could write to this file.
    Open(DraftAddress),
    /// Write your stripe of a snapshot.
    Write(DraftAddress),
    Report,
    ReportGpu,
    Stop,
}
