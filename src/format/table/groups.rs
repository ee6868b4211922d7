//! The floors of a table that has one for each value of a column.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::audit::Floors;
use super::cell::Cell;
use super::ids::{IdIndex, Ids, PURPOSE};
use super::keys::{KEY_SEPARATOR, plain_id};
use super::partition::{FolderColumn, Partitions};
use super::read::read_rows;
use super::reader::CommentedRow;
use crate::error::{Error, ErrorKind, Result};
use crate::format::archive::{Content, Piped};
use crate::format::flips::FlipBuffer;
use crate::format::load::read_flips;
use crate::format::sniff::{Detected, format_of};
use crate::format::stream::ByteStream;
use crate::format::{Format, LoadNote, Metadata, file};
use crate::geometry::Hex;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Sink;
use crate::support::memory::{Budget, BudgetVec, Reservation, refused};
use crate::text::{printable_path, quoted};

/// The most that the heap adds to a floor's flips.
const HEAP_BYTES: u64 = 24;

/// What a floor takes beyond its id if that is a float.
const FLOAT_ID_BYTES: u64 = 128;

/// About the most that an error takes.
const ERROR_BYTES: u64 = 768;

/// A flip is one byte for each coordinate. Where that is too little, it is this byte and then the tile as postcard writes it.
const FAR: u8 = 0x80;
const MAX_FLIP_BYTES: usize = 21;

/// Rows that come one at a time would else move a small floor several times.
const MIN_ADDED_FLIPS: usize = 24;

/// Fewer bytes of flips are not worth cancelling out.
const MIN_COMPACTED: usize = 1 << 10;

/// The floors of a grouped table, in the order of their first rows.
#[derive(Debug)]
pub(crate) struct Groups {
    ids: Ids,
    floors: BudgetVec<Group>,
    has_several_keys: bool,
    pub(super) commented: Option<CommentedRow>,
    reservation: Reservation,
}

#[derive(Debug)]
enum Group {
    Flips {
        bytes: Vec<u8>,
        after_compacting: usize,
    },
    /// The error of the floor's first bad row.
    Failed(Error),
    /// The floor belongs to another shard, so its tiles are not kept.
    Dropped,
}

/// Says whether to keep a floor's tiles, given its number from 0 and its id.
type IsKept<'a> = &'a (dyn Fn(usize, &[u8]) -> bool + Sync);

/// Which columns name a table's floors, and which floors to keep the tiles of.
#[derive(Clone, Copy)]
pub(crate) struct Grouping<'a> {
    pub keys: &'a [String],
    pub is_kept: IsKept<'a>,
}

/// Where a grouped table is read from.
pub(crate) enum TableSource<'a> {
    File(&'a Path),
    /// A member of an archive, with its length in bytes.
    Member(Content<'a>, u64),
    Piped(Piped),
}

impl TableSource<'_> {
    pub(super) fn with_input<T: Send>(
        self,
        budget: &Budget,
        read: impl FnOnce(ByteStream<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        match self {
            TableSource::File(path) => file::with_input(path, budget, read),
            TableSource::Member(content, bytes) => content.with_input(bytes, budget, read),
            TableSource::Piped(piped) => read(piped.0),
        }
    }
}

impl Groups {
    /// Reads a table's groups. A bad row whose floor is known fails only that floor. An error is returned only where no
    /// floor is known to be whole.
    pub fn read(source: TableSource<'_>, grouping: Grouping<'_>, engine: &Engine) -> Result<Groups> {
        source.with_input(&engine.budget, |mut input| {
            let Detected::Table(heading) = format_of(&mut input)? else { return Err(no_table(grouping.keys)) };
            let mut sorter = Sorter::new(grouping.keys.len(), grouping.is_kept, &engine.budget);
            sorter.groups.commented = read_rows(input, heading, grouping.keys, &mut sorter, engine)?;
            Ok(sorter.groups)
        })
    }

    /// The floors' ids, in the order of their first rows.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.ids.len()).map(|index| self.ids.get(index))
    }

    pub fn id(&self, index: usize) -> &[u8] {
        self.ids.get(index)
    }

    /// A floor's id as its name shows it, with `/` between the values of several keys.
    pub fn shown_id(&self, index: usize) -> Cow<'_, [u8]> {
        self.shown(self.id(index))
    }

    fn shown<'a>(&self, id: &'a [u8]) -> Cow<'a, [u8]> {
        if self.has_several_keys {
            id.iter().map(|&byte| if byte == KEY_SEPARATOR { b'/' } else { byte }).collect()
        } else {
            id.into()
        }
    }

    /// About the bytes of one floor's flips.
    pub fn bytes_of(&self, index: usize) -> u64 {
        if let Group::Flips { bytes, .. } = &self.floors[index] { bytes.len() as u64 } else { 0 }
    }

    /// Reads the floor with this number into `sink`. It must be one that was kept.
    pub fn read_floor(&self, index: usize, rule: Option<Rule>, sink: &mut dyn Sink) -> Result<Metadata> {
        let bytes = match &self.floors[index] {
            Group::Flips { bytes, .. } => bytes,
            Group::Failed(error) => return Err(error.duplicate()),
            Group::Dropped => unreachable!("only floors that were wanted are loaded"),
        };
        read_flips(Format::Table, rule, sink, |sink| {
            let mut flips = FlipBuffer::new(sink);
            tiles_in(bytes).try_for_each(|tile| flips.flip(tile))?;
            flips.finish()?;
            let commented = self.commented.filter(|row| row.floor == index);
            Ok(Vec::from_iter(commented.map(|row| LoadNote::CommentedRow(row.line))))
        })
    }
}

/// The error for an input that is to be grouped, but is no table.
pub(crate) fn no_table(keys: &[String]) -> Error {
    let column = keys.join(",");
    let cause =
        format!("this is no table with `walk`, or with `q` and `r`, so it cannot be grouped by {}", quoted(column));
    Error::new(ErrorKind::Input, cause)
}

fn tiles_in(mut bytes: &[u8]) -> impl Iterator<Item = Hex> {
    std::iter::from_fn(move || {
        let tile;
        (tile, bytes) = match *bytes {
            [FAR, ref far @ ..] => postcard::take_from_bytes(far).ok()?,
            [q, r, ref later @ ..] => ((q.cast_signed().into(), r.cast_signed().into()), later),
            _ => return None,
        };
        Some(Hex::from(tile))
    })
}

/// Appends a flip to `bytes`, which must have room for it.
#[inline]
fn push(bytes: &mut Vec<u8>, tile: Hex) {
    if tile.q.unsigned_abs().max(tile.r.unsigned_abs()) < FAR.into() {
        bytes.extend_from_slice(&[tile.q as u8, tile.r as u8]);
    } else {
        *bytes = postcard::to_extend(&(FAR, tile.q, tile.r), std::mem::take(bytes)).expect("a vector takes any tile");
    }
}

/// Cancels flips in pairs, so that a floor's memory follows its tiles and not its rows.
fn compact(bytes: &mut Vec<u8>, budget: &Budget) -> Result<()> {
    let mut tiles = BudgetVec::new(budget);
    tiles.make_exact_room_for(PURPOSE, tiles_in(bytes).count() as u64)?;
    tiles_in(bytes).try_for_each(|tile| tiles.push(tile))?;
    tiles.sort_unstable_by_key(|tile| (tile.r, tile.q));
    bytes.clear();
    tiles.iter().dedup_with_count().filter(|(flips, _)| flips % 2 == 1).for_each(|(_, &tile)| push(bytes, tile));
    Ok(())
}

/// Sorts rows into their floors.
pub(super) struct Sorter<'a> {
    pub groups: Groups,
    index: IdIndex,
    is_kept: IsKept<'a>,
    /// Only for a joined table.
    pub partitions: Option<Partitions>,
    /// The part of a joined table that is being read.
    part: Option<PathBuf>,
    /// The cell of the last row, which is most often that of the next too, and its floor.
    last_id: Vec<u8>,
    last: Option<usize>,
    /// The floors whose ids have a whole number that is written as a float, by their [plain ids](plain_id).
    floats: HashMap<Vec<u8>, usize, foldhash::fast::RandomState>,
    budget: Budget,
}

impl<'a> Sorter<'a> {
    /// A sorter for ids of so many `keys`.
    pub fn new(keys: usize, is_kept: IsKept<'a>, budget: &Budget) -> Self {
        let groups = Groups {
            ids: Ids::new(budget),
            floors: BudgetVec::new(budget),
            has_several_keys: keys > 1,
            commented: None,
            reservation: Reservation::empty(budget),
        };
        Sorter {
            groups,
            index: IdIndex::new(budget),
            is_kept,
            partitions: None,
            part: None,
            last_id: Vec::new(),
            last: None,
            floats: HashMap::default(),
            budget: budget.clone(),
        }
    }

    /// Starts the part of a joined table that has this `name`, and whose folders give these `columns`.
    pub fn start_part(&mut self, name: &Path, columns: &[FolderColumn], ignored: &[String]) {
        self.part = Some(name.into());
        self.last = None;
        if let Some(partitions) = &mut self.partitions {
            partitions.enter(columns, ignored);
        }
    }

    fn new_floor(&mut self, id: &[u8]) -> Result<usize> {
        let plain = plain_id(id);
        self.check_one_spelling(id, &plain)?;
        let Groups { ids, floors, reservation, .. } = &mut self.groups;
        floors.make_room_for(PURPOSE, 1)?;
        if let Cow::Owned(plain) = &plain {
            reservation.grow_for(PURPOSE, FLOAT_ID_BYTES + plain.len() as u64)?;
            self.floats.try_reserve(1).map_err(|_| refused(reservation.bytes()))?;
        }
        ids.push(id)?;
        if let Cow::Owned(plain) = plain {
            self.floats.insert(plain, floors.len());
        }
        let is_kept = (self.is_kept)(floors.len(), id);
        let group = if is_kept { Group::Flips { bytes: Vec::new(), after_compacting: 0 } } else { Group::Dropped };
        floors.push(group)?;
        Ok(floors.len() - 1)
    }

    /// Tools write `1` as `1.0` wherever a column has a gap. So the two may be one floor, or may not.
    fn check_one_spelling(&mut self, id: &[u8], plain: &[u8]) -> Result<()> {
        let written_plainly = if plain == id { None } else { self.index.find(plain, &self.groups.ids)? };
        let Some(other) = self.floats.get(plain).copied().or(written_plainly) else { return Ok(()) };
        let [id, other] = [self.groups.shown(id), self.groups.shown_id(other)].map(quoted);
        let cause =
            format!("the id {id} and the earlier {other} are one number, and may be one floor; write them alike");
        Err(Error::new(ErrorKind::Input, cause))
    }
}

impl Floors for Sorter<'_> {
    fn floor_of(&mut self, cell: &[u8]) -> Result<usize> {
        if let Some(last) = self.last.filter(|_| self.last_id == cell) {
            return Ok(last);
        }
        // The values of several keys have been tidied one by one.
        let id = if self.groups.has_several_keys { cell.into() } else { Cell::Text(cell).id() };
        let index = match self.index.find(&id, &self.groups.ids)? {
            Some(index) => index,
            None => self.new_floor(&id)?,
        };
        if let Some(partitions) = &mut self.partitions {
            partitions.check(index, &self.groups.shown(&id))?;
        }
        cell.clone_into(&mut self.last_id);
        Ok(*self.last.insert(index))
    }

    #[inline]
    fn add(&mut self, index: usize, tiles: impl ExactSizeIterator<Item = Hex>) -> Result<()> {
        let Groups { floors, reservation, .. } = &mut self.groups;
        let Group::Flips { bytes, after_compacting } = &mut floors[index] else { return Ok(()) };
        if bytes.len() >= MIN_COMPACTED.max(4 * *after_compacting) {
            compact(bytes, &self.budget)?;
            *after_compacting = bytes.len();
        }
        let min_more = 2 * tiles.len().max(MIN_ADDED_FLIPS) + MAX_FLIP_BYTES;
        for tile in tiles {
            if bytes.capacity() - bytes.len() < MAX_FLIP_BYTES {
                let more = (bytes.capacity() / 2).max(min_more);
                reservation.grow_for(PURPOSE, more as u64 + if bytes.capacity() == 0 { HEAP_BYTES } else { 0 })?;
                bytes
                    .try_reserve_exact(bytes.capacity() + more - bytes.len())
                    .map_err(|_| refused(reservation.bytes()))?;
            }
            push(bytes, tile);
        }
        Ok(())
    }

    fn refuse(&mut self, index: usize, error: Error) -> Result<()> {
        let Groups { floors, reservation, .. } = &mut self.groups;
        if let Group::Flips { bytes, .. } = &floors[index] {
            reservation.set(reservation.bytes() - bytes.capacity() as u64);
            floors[index] = Group::Failed(match &self.part {
                Some(part) => error.with_hint(&format!("this row is in {}", printable_path(part))),
                None => error,
            });
            reservation.grow_for(PURPOSE, ERROR_BYTES)?;
        }
        Ok(())
    }
}
