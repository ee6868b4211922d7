//! Hands floors out to threads, and puts their results back in order.

use std::collections::BTreeMap;
use std::io;

use super::Summary;
use crate::error::{Error, ErrorKind, Result};

/// What has become of a floor that was handed out.
pub(super) enum Outcome {
    Counted(Result<Summary>),
    /// It must start again, alone.
    Big,
}

pub(super) struct Queue<F> {
    floors: usize,
    report: F,
    started: usize,
    reported: usize,
    /// The results that wait for an earlier floor's.
    counted: BTreeMap<usize, Result<Summary>>,
    /// The floors that have turned out big. No other starts until they have had their turn.
    big: Vec<usize>,
    failure: Option<Error>,
}

impl<F: FnMut(usize, Result<Summary>) -> io::Result<()>> Queue<F> {
    pub fn new(floors: usize, report: F) -> Self {
        Queue { floors, report, started: 0, reported: 0, counted: BTreeMap::new(), big: Vec::new(), failure: None }
    }

    pub fn is_done(&mut self) -> Result<bool> {
        self.failure.take().map_or(Ok(self.reported == self.floors), Err)
    }

    /// The next floor to run beside others, unless it lies `lookahead` floors or more after the next to report.
    pub fn take_small(&mut self, lookahead: usize) -> Option<usize> {
        let end = self.floors.min(self.reported + lookahead);
        if !self.big.is_empty() || self.failure.is_some() || self.started >= end {
            return None;
        }
        self.started += 1;
        Some(self.started - 1)
    }

    /// The next floor to report, if it is big or `all` floors count as big.
    pub fn take_big(&mut self, all: bool) -> Option<usize> {
        if all {
            return Some(self.reported);
        }
        let place = self.big.iter().position(|&index| index == self.reported)?;
        Some(self.big.swap_remove(place))
    }

    pub fn finish(&mut self, index: usize, outcome: Outcome) {
        match outcome {
            Outcome::Counted(summary) => _ = self.counted.insert(index, summary),
            Outcome::Big => self.big.push(index),
        }
        while self.failure.is_none()
            && let Some(summary) = self.counted.remove(&self.reported)
        {
            self.failure = match summary {
                Err(error) if error.kind() == ErrorKind::Cancelled => Some(error),
                summary => (self.report)(self.reported, summary).err().map(Error::from),
            };
            self.reported += 1;
        }
    }
}
