//! A table that is in memory already, such as a data frame.

use itertools::Either;

use super::audit::{Audit, Floors, ValidRow};
use super::cell::{BadCell, Cell};
use super::groups::{Groups, Sorter};
use super::keys::{KeySource, id_of};
use super::read::OneFloor;
use super::schema::{Role, Schema, TileColumns};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Hex;
use crate::stencil::floor::{Collector, Floor, Sink};
use crate::stencil::kernel::SimdKernel;
use crate::support::options::Options;
use crate::support::threads::Cancel;
use crate::text::quoted;

/// Takes the rows of a table in memory, and holds them to the same rules as those of a CSV file. It gives a [`Floor`],
/// or an input for a batch.
pub struct DataFrame {
    schema: Schema,
    audit: Audit,
    floors: FrameFloors,
    rows: usize,
    /// The last id that was a number, and its floor. Most rows share it, and need not spell it.
    last_number: Option<(i64, usize)>,
    cancel: Cancel,
    simd: &'static SimdKernel,
}

enum FrameFloors {
    One(Collector),
    Grouped(Sorter<'static>),
}

impl DataFrame {
    /// Fails unless `names` has the axial `q` and `r`, or `walk`. An index without a name comes first, with an empty one.
    pub fn new(names: Vec<String>, keys: &[String], options: &Options) -> Result<DataFrame> {
        let schema = Schema::new(names, keys, &[], &options.ignore_columns);
        let schema = schema.map_err(|cause| Error::new(ErrorKind::Input, cause))?;
        let budget = options.budget();
        let floors = match keys.len() {
            0 => FrameFloors::One(Collector::new(&budget)),
            keys => FrameFloors::Grouped(Sorter::new(keys, &|_, _| true, &budget)),
        };
        let (_, simd) = options.kernel.resolve()?;
        Ok(DataFrame {
            audit: Audit::new(&schema, "row", &budget),
            schema,
            floors,
            rows: 0,
            last_number: None,
            cancel: options.cancel.clone(),
            simd,
        })
    }

    /// The columns that it is grouped by, in the order of its keys.
    pub fn key_columns(&self) -> Vec<usize> {
        let column = |key: &KeySource| if let KeySource::Column(column) = *key { Some(column) } else { None };
        self.schema.keys.iter().filter_map(column).collect()
    }

    /// Whether the cells of this column matter. Those of the others may be given as empty.
    pub fn reads(&self, column: usize) -> bool {
        let is_free = matches!(self.schema.roles[column], Role::Note | Role::Ignored);
        !is_free || self.audit.looks_for_labels() || self.schema.key_columns.contains(&column)
    }

    /// Takes the next row, whose cells are asked for by their columns. Returns whether it is the first of a group.
    /// After an error, no floor is known to be whole.
    pub fn add_row<'a>(&mut self, cell: impl Fn(usize) -> Cell<'a>) -> Result<bool> {
        const ROWS_BETWEEN_CHECKS: usize = 1024;
        let DataFrame { schema, audit, floors, rows, last_number, cancel, simd } = self;
        let row = std::mem::replace(rows, *rows + 1);
        if row.is_multiple_of(ROWS_BETWEEN_CHECKS) {
            cancel.check()?;
        }
        let refuse = |BadCell { cause, .. }| Error::new(ErrorKind::Input, format!("row {row}: {cause}"));
        let quick = match schema.tile {
            TileColumns::Walk(walk) => end_of_plain_walk(cell(walk), simd),
            TileColumns::Coordinates { .. } => None,
        };
        let tile = quick.map_or_else(|| schema.tile.tile(&cell), Ok).map_err(refuse);
        let valid_row =
            |floor, tile| ValidRow { floor, tile, line: row as u64, is_ragged: false, cell: &cell, place: refuse };
        let sorter = match floors {
            FrameFloors::One(collector) => {
                let mut floor = OneFloor(|tile| collector.flip_tile(tile));
                return audit.add_row(schema, valid_row(0, tile?), &mut floor).map(|()| false);
            }
            FrameFloors::Grouped(sorter) => sorter,
        };
        let floors_before = sorter.groups.ids().len();
        let (id, has_one_key) = (schema.key_columns[0], schema.keys.len() == 1);
        let floor = match (cell(id), *last_number) {
            (Cell::Whole(number), Some((last, floor))) if number == last => Ok(floor),
            (Cell::Whole(number), _) if has_one_key => {
                let floor = sorter.floor_of(itoa::Buffer::new().format(number).as_bytes());
                floor.inspect(|&floor| *last_number = Some((number, floor)))
            }
            (first, _) => match (schema.empty_key(&cell), first) {
                (Some(column), _) => {
                    let cause = format!(
                        "this row has no {}, so it may belong to any of the floors, and none of them is counted",
                        quoted(&schema.names[column])
                    );
                    Err(Error::new(ErrorKind::Input, cause))
                }
                (None, Cell::Text(bytes) | Cell::Rounded(bytes)) if has_one_key => sorter.floor_of(bytes),
                (None, _) => id_of(&schema.keys, &cell).and_then(|id| sorter.floor_of(&id)),
            },
        };
        let placed = |error: Error| {
            if error.kind() == ErrorKind::Input { refuse(BadCell::new(id, error.message())) } else { error }
        };
        let floor = floor.map_err(placed)?;
        match tile {
            Ok(tile) => audit.add_row(schema, valid_row(floor, tile), sorter)?,
            Err(error) => sorter.refuse(floor, error)?,
        }
        Ok(sorter.groups.ids().len() > floors_before)
    }

    /// The floor that its rows have flipped. Fails if it is grouped.
    pub fn into_floor(self) -> Result<Floor> {
        let cause = "a grouped table has many floors; put it in a batch";
        self.finish()?.left().ok_or_else(|| Error::new(ErrorKind::Argument, cause))
    }

    /// Its one floor, or its groups. Fails if any of its columns could change a count.
    pub(crate) fn finish(self) -> Result<Either<Floor, Groups>> {
        match self.floors {
            FrameFloors::One(collector) => {
                self.audit.finish(&self.schema, &mut OneFloor(|_| Ok(())))?;
                collector.finish().map(Either::Left)
            }
            FrameFloors::Grouped(mut sorter) => {
                self.audit.finish(&self.schema, &mut sorter)?;
                Ok(Either::Right(sorter.groups))
            }
        }
    }
}

/// The end of a short walk that is nothing but steps. It gives `None` for any other cell, which the grammar then reads.
fn end_of_plain_walk(cell: Cell<'_>, simd: &SimdKernel) -> Option<Hex> {
    let Cell::Text(walk) = cell else { return None };
    let mut padded = [0; 64];
    padded.get_mut(..walk.len())?.copy_from_slice(walk);
    let steps = simd.steps(&padded);
    (!walk.is_empty() && steps.bytes as usize == walk.len()).then(|| Hex::new(steps.q.into(), steps.r.into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stencil::kernel::Kernel;

    #[test]
    fn a_walk_that_is_read_quickly_ends_where_the_grammar_says() {
        let mut random = fastrand::Rng::with_seed(1);
        for kernel in Kernel::available() {
            let mut quick = 0;
            for _ in 0..5000 {
                let steps = (0..random.usize(..45)).map(|_| match random.u8(..60) {
                    0 => random.choice(["n", "s", " ", ",", "x", "\0", "\n", "E", "Nw"]).unwrap(),
                    _ => random.choice(["e", "se", "sw", "w", "nw", "ne"]).unwrap(),
                });
                let walk: String = steps.collect();
                if let Some(end) = end_of_plain_walk(Cell::Text(walk.as_bytes()), kernel.resolve().unwrap().1) {
                    assert_eq!(Hex::from_walk(&walk).ok(), Some(end), "{walk:?}");
                    quick += 1;
                }
            }
            assert!(quick > 2500, "{kernel}: {quick}");
        }
    }
}
