//! Reads all grouped tables of a batch before any floor is counted, to join them or to see that they share no id.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::walk::Walk;
use super::{Selection, parts};
use crate::batch::input::Input;
use crate::batch::shard::Place;
use crate::error::{Error, ErrorKind, Result};
use crate::format::{Grouping, Groups, JoinedTable, plain_id};
use crate::stencil::engine::Engine;
use crate::support::memory::{Budget, BudgetVec};
use crate::text::{printable_path, quoted};

/// What the same id means in two [grouped](Input::group_by) tables of one batch. As text it is `joined` or `separate`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tables {
    /// It is an error of the kind [`ErrorKind::SharedId`], before any floor is counted. So all tables are read first.
    #[default]
    Distinct,
    /// All tables are the parts of one, as Spark, DuckDB and `split` write them, and the id is one floor.
    Joined,
    /// Each table has floors of its own, and is read only when the batch gets to it.
    Separate,
}

impl FromStr for Tables {
    type Err = Error;

    fn from_str(text: &str) -> Result<Tables> {
        match text {
            "joined" => Ok(Tables::Joined),
            "separate" => Ok(Tables::Separate),
            _ => Err(Error::new(
                ErrorKind::Argument,
                format!("tables are `joined` or `separate`, and not {}", quoted(text)),
            )),
        }
    }
}

/// What has been read ahead of its turn. `end` is where its share of the batch ends.
pub(super) enum Held {
    Table { name: PathBuf, end: f64, groups: Arc<Groups>, place: Place },
    Failure { name: PathBuf, end: f64, error: Error },
}

/// Where a walk puts the tables that it reads ahead.
pub(super) enum Holder<'a> {
    Apart(Vec<Held>),
    Joined(Box<JoinedTable<'a>>),
}

/// For each of `inputs`, what it holds if it has been read ahead. The list is empty if none has.
pub(super) fn read_first(
    inputs: &[Input],
    selection: Selection<'_>,
    engine: &Engine,
) -> Result<Vec<Option<Vec<Held>>>> {
    let is_read_first = |input: &Input| input.is_grouped() && selection.tables != Tables::Separate;
    let grouped = inputs.iter().zip(parts(0.0..1.0, inputs.len())).enumerate();
    let grouped = grouped.filter(|(_, (input, _))| is_read_first(input)).collect_vec();
    let Some(&(last_index, (last, ref last_share))) = grouped.last() else { return Ok(Vec::new()) };
    let mut all: Vec<_> = inputs.iter().map(|input| is_read_first(input).then(Vec::new)).collect();

    let (shard, place) = (selection.shard, Place::of_name(b""));
    let is_kept = |index: usize, id: &[u8]| shard.has(place.of_group(index, id));
    let holder = if selection.tables == Tables::Joined {
        if !grouped.iter().map(|(_, (input, _))| (&input.keys, input.rule)).all_equal() {
            return Err(Error::new(ErrorKind::Argument, "joined tables must all have the same keys and the same rule"));
        }
        Holder::Joined(Box::new(JoinedTable::new(Grouping { keys: &last.keys, is_kept: &is_kept }, engine)))
    } else {
        Holder::Apart(Vec::new())
    };
    let emit_nothing = &mut |_: super::Listed<'_>| Ok(());
    let mut walk = Walk::new(selection, engine, emit_nothing, Some(holder));
    for (index, (input, share)) in &grouped {
        let walked = walk.input(input, share.clone());
        if let Some(Holder::Apart(held)) = &mut walk.holder {
            all[*index] = Some(std::mem::take(held));
        }
        let holds_others = all.iter().flatten().flatten().next().is_some();
        walked.map_err(|error| if holds_others { name_separate(error) } else { error })?;
    }
    if let Some(Holder::Joined(table)) = walk.holder {
        let name = if grouped.len() == 1 { last.name.components().collect() } else { PathBuf::from("joined") };
        let groups = Arc::new(table.finish()?);
        all[last_index] = Some(vec![Held::Table { name, end: last_share.end, groups, place }]);
    }
    check_distinct(all.iter().flatten().flatten(), &engine.budget).map_err(name_separate)?;
    Ok(all)
}

fn name_separate(error: Error) -> Error {
    if error.kind() != ErrorKind::Memory {
        return error;
    }
    error.with_hint(
        "all tables are read first, to see whether they share an id; if each has floors of its own, take the tables as \
         `separate`, which holds only one at a time",
    )
}

/// Fails if two tables have the same id. Every shard knows all ids, and so reports the same one.
fn check_distinct<'a>(held: impl Iterator<Item = &'a Held>, budget: &Budget) -> Result<()> {
    let table = |held: &'a Held| match held {
        Held::Table { name, groups, .. } => Some((name.as_path(), &**groups)),
        Held::Failure { .. } => None,
    };
    let tables: Vec<(&Path, &Groups)> = held.filter_map(table).collect();
    if tables.len() < 2 {
        return Ok(());
    }
    // Each floor as the hash of its id, its table and its number there.
    let mut floors = BudgetVec::new(budget);
    let number = tables.iter().map(|(_, groups)| groups.ids().len() as u64).sum();
    floors.make_exact_room_for("comparing the tables' ids", number)?;
    for (table, (_, groups)) in tables.iter().enumerate() {
        floors
            .extend(groups.ids().enumerate().map(|(index, id)| (xxh3_64(&plain_id(id)), table as u32, index as u32)))?;
    }
    floors.sort_unstable();
    let id = |&(_, table, index): &(u64, u32, u32)| tables[table as usize].1.id(index as usize);
    let pairs = floors.chunk_by(|a, b| a.0 == b.0).flat_map(|run| run.iter().array_combinations());
    let Some([first, second]) = pairs.into_iter().find(|[a, b]| plain_id(id(a)) == plain_id(id(b))) else {
        return Ok(());
    };
    let [first_table, second_table] = [first, second].map(|floor| printable_path(tables[floor.1 as usize].0));
    let shown = tables[first.1 as usize].1.shown_id(first.2 as usize);
    let cause = format!(
        "the id {} is in both {first_table} and {second_table}, so it may be one floor in two parts or two floors",
        quoted(shown)
    );
    Err(Error::new(ErrorKind::SharedId, cause))
}
