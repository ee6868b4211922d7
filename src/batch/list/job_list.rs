//! The floors that have been listed for one chunk.
//!
//! A table's floors are kept as their numbers. The thread that counts them makes their jobs, since memory that one core
//! has filled is slow for another to use and to free.

use std::sync::Arc;

use itertools::Either;

use super::{Job, ListedTable};

#[derive(Default)]
pub(in crate::batch) struct JobList {
    runs: Vec<Run>,
    floors: usize,
}

enum Run {
    Floor(Job),
    Groups(ListedTable, Vec<usize>),
}

impl JobList {
    pub fn floors(&self) -> usize {
        self.floors
    }

    pub fn add(&mut self, job: Job) {
        self.runs.push(Run::Floor(job));
        self.floors += 1;
    }

    pub fn add_group(&mut self, table: &ListedTable, index: usize) {
        match self.runs.last_mut() {
            Some(Run::Groups(last, indices)) if Arc::ptr_eq(&last.groups, &table.groups) => indices.push(index),
            _ => self.runs.push(Run::Groups(table.clone(), vec![index])),
        }
        self.floors += 1;
    }

    pub fn into_jobs(self) -> impl Iterator<Item = Job> {
        self.runs.into_iter().flat_map(|run| match run {
            Run::Floor(job) => Either::Left(std::iter::once(job)),
            Run::Groups(table, indices) => Either::Right(table.into_jobs(indices)),
        })
    }
}
