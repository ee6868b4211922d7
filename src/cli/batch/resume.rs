//! Finds how far an interrupted batch came, from its output.

use std::fs::File;
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use hexfloor::Days;
use hexfloor::batch::Batch;

use super::rows::TableShape;
use super::stored::{StoredTable, Verdict};
use crate::cli::terminal::name;

/// A place among an output's rows where something has to change.
pub struct Gap {
    /// The rows that go, which may be none.
    pub old_rows: Range<u64>,
    /// The number of the input whose rows come in their place.
    pub input: Option<usize>,
}

/// What an output holds.
#[derive(Default)]
pub struct Done {
    /// The inputs up to the last one whose rows stay.
    pub inputs: usize,
    /// Where that one's rows end.
    pub bytes: u64,
    /// How many of the rows that stay are errors.
    pub failed: usize,
    /// In the order of the output.
    pub gaps: Vec<Gap>,
}

/// Which rows a resumed batch wants.
pub struct Wanted<'a> {
    pub inputs: &'a Batch,
    pub days: &'a Days,
    pub shape: TableShape,
    pub retry_failed: bool,
    /// Whether the output is known to be this shard's, so that other shards' rows are of inputs that have moved.
    pub is_same_shard: bool,
    /// The file that an input is, or is a member of, unless that is missing.
    pub file_of: &'a dyn Fn(&Path) -> Option<PathBuf>,
    /// Whether such a file has changed since its rows were written.
    pub has_changed: &'a dyn Fn(&Path) -> bool,
}

/// Fails unless all rows of the output are of these inputs, in their order.
pub fn find(output: &File, wanted: &Wanted<'_>) -> Result<Done> {
    let table = StoredTable::open(output, wanted.shape)?;
    let mut matcher = Matcher { done: Done { bytes: table.position(), ..Done::default() }, table, wanted, number: 0 };
    let flow = wanted.inputs.for_each_name(|input, is_own| match matcher.take(input, is_own) {
        Ok(true) => ControlFlow::Continue(()),
        ended => ControlFlow::Break(ended),
    });
    if let ControlFlow::Break(Err(error)) = flow {
        return Err(error);
    }
    let Matcher { mut done, table, .. } = matcher;
    ensure!(table.has_ended(), "it has a row that is not this batch's, at byte {}", table.position());
    // What comes after the last row that stays is simply written anew.
    done.gaps.retain(|gap| gap.old_rows.start < done.bytes && gap.input.is_none_or(|input| input < done.inputs));
    Ok(done)
}

struct Matcher<'a> {
    table: StoredTable<'a>,
    wanted: &'a Wanted<'a>,
    done: Done,
    /// The next number of an input of this shard.
    number: usize,
}

impl Matcher<'_> {
    /// Passes the rows of `input`, if they come next. Returns whether to go on with the next input.
    fn take(&mut self, input: &Path, is_own: bool) -> Result<bool> {
        let Wanted { shape, has_changed, file_of, .. } = *self.wanted;
        let file = file_of(input);
        let file = file.as_deref();
        if !is_own && !self.wanted.is_same_shard {
            return Ok(true);
        }
        let start = self.table.position();
        if self.table.has_ended() {
            // Without one whole row, this could be any file.
            let is_ours = start > 0 || !is_own || self.table.could_start_rows_of(&shape.name(input));
            ensure!(is_ours, "it does not start with the rows of {}", name(input));
            return Ok(start == 0 && !is_own);
        }
        let number = is_own.then_some(self.number);
        self.number += usize::from(is_own);
        // An archive that has changed may have other members now.
        let stays = match file.filter(|&file| has_changed(file)) {
            Some(file) => self.table.skip_all_of(&shape.name(file)).map(|()| None)?,
            None => self.pass_rows_of(input)?,
        };
        match stays.filter(|&verdict| is_own && !(verdict == Verdict::Failed && self.wanted.retry_failed)) {
            Some(verdict) => {
                self.done.inputs = self.number;
                self.done.bytes = self.table.position();
                self.done.failed += usize::from(verdict == Verdict::Failed);
            }
            None if is_own || start < self.table.position() => {
                self.done.gaps.push(Gap { old_rows: start..self.table.position(), input: number });
            }
            None => {}
        }
        Ok(true)
    }

    /// Returns what the last of them says, if they come next and are all there.
    fn pass_rows_of(&mut self, input: &Path) -> Result<Option<Verdict>> {
        let Wanted { shape, days, .. } = *self.wanted;
        let printed = shape.name(input);
        for day in days.iter() {
            match self.table.verdict_on(&printed) {
                None if day == days.first() || self.table.has_ended() => return Ok(None),
                Some(Verdict::Failed) if day == days.first() => {
                    return self.table.advance().map(|()| Some(Verdict::Failed));
                }
                Some(Verdict::CountedOn(its_day)) if its_day == day => self.table.advance()?,
                _ => bail!("it has another row where day {day} of {} belongs", name(input)),
            }
        }
        Ok(Some(Verdict::CountedOn(days.last())))
    }
}
