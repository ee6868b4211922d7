//! What the leader can tell all ranks to do next.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::message::as_text;
use crate::rule::Rule;
use crate::stencil::sweep::Schedule;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Order {
    /// Take a new floor's tiles from the leader.
    Load,
    /// Read your section of a snapshot.
    Read(BodyAddress),
    /// Start from the tiles that you hold, with this day and rule.
    Begin {
        #[serde(with = "as_text")]
        rule: Rule,
        day: u64,
    },
    /// Tell all what you hold, and whether you are cancelled.
    Census,
    /// Count the black tiles.
    Count,
    Step(Schedule),
    /// Give the groups that have drifted apart their own patches.
    Split,
    /// Give all rows to the leader.
    HandBack,
    /// Show the leader all rows, a few at a time.
    Stream,
    /// Check that you can open this file for writing.
    Open(TempFileAddress),
    /// Write your stripe of a snapshot.
    Write(TempFileAddress),
    Report,
    Stop,
}

/// Where the ranks find a snapshot's stretches.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct BodyAddress {
    pub path: Vec<u8>,
    pub bytes: Range<u64>,
    #[serde(with = "as_text")]
    pub rule: Rule,
}

/// Tells the ranks which temporary file the leader has created.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct TempFileAddress {
    pub path: Vec<u8>,
    /// A random number at the start of the unfinished file, by which the other ranks recognise it.
    pub token: u64,
}
