//! Hands files out to threads, and puts their results back in order.

use std::collections::BTreeMap;
use std::io;

use super::Summary;
use crate::error::{Error, ErrorKind, Result};

pub(super) struct Queue<F> {
    files: usize,
    report: F,
    started: usize,
    reported: usize,
    /// `None` marks a file that turned out big.
    waiting: BTreeMap<usize, Option<Result<Summary>>>,
    /// How many of the waiting files are big.
    big: usize,
    failure: Option<Error>,
}

impl<F: FnMut(usize, Result<Summary>) -> io::Result<()>> Queue<F> {
    pub fn new(files: usize, report: F) -> Self {
        Queue { files, report, started: 0, reported: 0, waiting: BTreeMap::new(), big: 0, failure: None }
    }

    pub fn is_done(&mut self) -> Result<bool> {
        self.failure.take().map_or(Ok(self.reported == self.files), Err)
    }

    pub fn take_small(&mut self, lookahead: usize) -> Option<usize> {
        let may_start =
            self.big == 0 && self.failure.is_none() && self.started < self.files.min(self.reported + lookahead);
        self.started += usize::from(may_start);
        may_start.then(|| self.started - 1)
    }

    /// The next file to report, if it is big or all files count as big.
    pub fn take_big(&mut self, all: bool) -> Option<usize> {
        if all {
            return Some(self.reported);
        }
        self.waiting.remove(&self.reported)?;
        self.big -= 1;
        Some(self.reported)
    }

    pub fn finish(&mut self, index: usize, counts: Option<Result<Summary>>) {
        self.big += usize::from(counts.is_none());
        self.waiting.insert(index, counts);
        while self.failure.is_none()
            && let Some(counts) = self.waiting.get_mut(&self.reported).and_then(Option::take)
        {
            self.waiting.remove(&self.reported);
            self.failure = match counts {
                Err(error) if error.kind() == ErrorKind::Cancelled => Some(error),
                counts => (self.report)(self.reported, counts).err().map(Error::from),
            };
            self.reported += 1;
        }
    }
}
