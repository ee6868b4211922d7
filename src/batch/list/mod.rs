//! The first step of a batch: turns each [`Input`] into its [`Job`]s, in their order.
//!
//! What a folder, a list of paths or an archive holds is listed only when the batch gets there. Grouped tables are
//! read before all else, unless they are known to be separate, since any two of them may share an id.

mod folder;
mod job;
mod job_list;
mod tables;
mod walk;

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use super::input::Input;
use super::shard::Shard;
use crate::error::Result;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
pub(super) use job::{Job, Label, ListedTable, Source};
pub(super) use job_list::JobList;
pub use tables::Tables;
use walk::Walk;

/// How a batch has come by a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The caller has named or listed it.
    Named,
    /// It lies in a folder that is searched.
    Found,
}

/// Says whether a batch takes a file, or leaves it out as if it were not there.
pub type Admits<'a> = &'a dyn Fn(&Path, Origin) -> Result<bool>;

pub(super) enum Listed<'a> {
    Floor(Job),
    /// The floor of a grouped table that has this number there.
    Group(&'a ListedTable, usize),
    /// A member of a compressed tar, with its length in bytes. It can be read only now.
    Streamed(Label, u64, &'a mut dyn Read),
    /// A table, an archive or a large folder will be read next, which may need much memory.
    NeedForRoom,
}

/// Which floors a batch takes, and under which rule.
#[derive(Clone, Copy)]
pub(super) struct Selection<'a> {
    /// The rule of the options.
    pub rule: Option<Rule>,
    pub shard: Shard,
    pub tables: Tables,
    pub admits: Admits<'a>,
}

type EmitListed<'a> = &'a mut dyn FnMut(Listed<'_>) -> Result<()>;

/// Passes each of the selected floors of `inputs` to `emit`.
///
/// Fails if it is cancelled, or if a table's floors or a folder's names do not fit in memory. That depends on the
/// shard, so an error row in their place would make the shards disagree on whose all later floors are.
pub(super) fn list<'a>(
    inputs: &[Input],
    selection: Selection<'a>,
    engine: &'a Engine,
    emit: EmitListed<'a>,
) -> Result<()> {
    let mut read_first = tables::read_first(inputs, selection, engine)?.into_iter();
    let mut walk = Walk::new(selection, engine, emit, None);
    for (input, share) in inputs.iter().zip(parts(0.0..1.0, inputs.len())) {
        match read_first.next().flatten() {
            Some(held) => held.into_iter().try_for_each(|held| walk.emit_held(input, held))?,
            None => walk.input(input, share)?,
        }
    }
    Ok(())
}

/// The point at `part` of the way through a `share` of the batch.
pub(super) fn within(share: &Range<f64>, part: f64) -> f64 {
    share.start + part * (share.end - share.start)
}

/// Cuts a `share` of the batch into equal parts.
fn parts(share: Range<f64>, number: usize) -> impl Iterator<Item = Range<f64>> {
    (0..number).map(move |part| part_of(&share, part, number))
}

/// One of a `number` of equal parts of a `share` of the batch.
fn part_of(share: &Range<f64>, part: usize, number: usize) -> Range<f64> {
    let start_of = |part: usize| within(share, part as f64 / number as f64);
    start_of(part)..start_of(part + 1)
}
