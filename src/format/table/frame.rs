//! A table that is in memory already, such as a data frame.

use super::audit::Audit;
use super::cell::{BadCell, Cell};
use super::groups::{Groups, Sorter};
use super::reader::Rows;
use super::schema::{Role, Schema, TileColumns};
use crate::engine::Options;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Collector, Floor, Sink};
use crate::geometry::Hex;
use crate::kernel::Backend;
use crate::runtime::Cancel;
use crate::text::quoted;

/// Takes the rows of a table in memory, and holds them to the same rules as those of a CSV file. It gives a
/// [`Floor`], or a batch's [`Input`](crate::batch::Input::frame).
pub struct DataFrame {
    schema: Schema,
    audit: Audit,
    floors: Floors,
    rows: usize,
    /// The last id that was a number, and its floor. Most rows share it, and need not spell it.
    last_number: Option<(i64, usize)>,
    cancel: Cancel,
    backend: &'static Backend,
}

enum Floors {
    One(Collector),
    /// With the column that names them.
    Grouped(Sorter<'static>, usize),
}

impl DataFrame {
    /// Fails unless `names` has the axial `q` and `r`, or `walk`. An index without a name comes first, with an empty one.
    pub fn new(names: Vec<String>, group_by: Option<&str>, options: &Options) -> Result<DataFrame> {
        let schema = Schema::new(names, group_by, &options.ignore_columns);
        let schema = schema.map_err(|cause| Error::new(ErrorKind::Input, cause))?;
        let floors = match schema.id {
            Some(id) => Floors::Grouped(Sorter::new(&|_| true, &options.budget()), id),
            None => Floors::One(Collector::new(&options.budget())),
        };
        let (_, backend) = options.kernel.resolve()?;
        Ok(DataFrame {
            audit: Audit::new(&schema),
            schema,
            floors,
            rows: 0,
            last_number: None,
            cancel: options.cancel.clone(),
            backend,
        })
    }

    /// The column that it is grouped by.
    pub fn id_column(&self) -> Option<usize> {
        self.schema.id
    }

    /// Whether the cells of this column matter. Those of the others may be given as empty.
    pub fn reads(&self, column: usize) -> bool {
        self.schema.roles[column] != Role::Free || self.schema.id == Some(column)
    }

    /// Takes the next row, whose cells are asked for by their columns. Returns whether it is the first of a group.
    /// After an error, no floor is known to be whole.
    pub fn add_row<'a>(&mut self, cell: impl Fn(usize) -> Cell<'a>) -> Result<bool> {
        const ROWS_BETWEEN_CHECKS: usize = 1024;
        let DataFrame { schema, audit, floors, rows, last_number, cancel, backend } = self;
        let row = std::mem::replace(rows, *rows + 1);
        if row.is_multiple_of(ROWS_BETWEEN_CHECKS) {
            cancel.check()?;
        }
        let refuse = |BadCell { cause, columns, .. }| {
            Error::new(ErrorKind::Input, format!("row {row}: {cause}")).about_columns(columns)
        };
        let quick = match schema.tile {
            TileColumns::Walk(walk) => end_of_plain_walk(cell(walk), backend),
            TileColumns::Coordinates { .. } => None,
        };
        let tile = quick.map_or_else(|| schema.tile.tile(&cell), Ok).map_err(refuse);
        if let Ok(tile) = tile {
            audit.check(schema, tile, schema.width(), &cell).map_err(refuse)?;
        }
        let (sorter, id) = match floors {
            Floors::One(collector) => return collector.flip_tile(tile?).map(|()| false),
            Floors::Grouped(sorter, id) => (sorter, *id),
        };
        if let (Cell::Whole(number), Some((last, floor)), Ok(tile)) = (cell(id), *last_number, &tile)
            && number == last
        {
            return sorter.add_to_floor(floor, [*tile].into_iter()).map(|()| false);
        }
        let floors_before = sorter.groups.names().len();
        let mut digits = itoa::Buffer::new();
        let id = match cell(id) {
            Cell::Whole(number) => {
                let id = digits.format(number).as_bytes();
                *last_number = Some((number, sorter.floor_of(id)?));
                id
            }
            text @ Cell::Text(bytes) if !text.is_empty() => bytes,
            Cell::Text(_) => {
                let cause = format!("this row has no {}; any of the floors could lack it", quoted(&schema.names[id]));
                return Err(refuse(BadCell::new(id, cause)));
            }
        };
        match tile {
            Ok(tile) => sorter.add(id, tile)?,
            Err(error) => sorter.refuse(id, error)?,
        }
        Ok(sorter.groups.names().len() > floors_before)
    }

    /// The floor that its rows have flipped. Fails if it is grouped.
    pub fn into_floor(self) -> Result<Floor> {
        match self.floors {
            Floors::One(collector) => collector.finish(),
            Floors::Grouped(..) => {
                Err(Error::new(ErrorKind::Argument, "a grouped table has many floors; put it in a batch"))
            }
        }
    }

    /// Its groups, or else itself.
    pub(crate) fn into_groups(self) -> std::result::Result<Groups, Box<DataFrame>> {
        match self.floors {
            Floors::Grouped(sorter, _) => Ok(sorter.groups),
            Floors::One(_) => Err(Box::new(self)),
        }
    }
}

/// For a short walk that is nothing but steps. The grammar reads all others.
fn end_of_plain_walk(cell: Cell<'_>, backend: &Backend) -> Option<Hex> {
    let Cell::Text(walk) = cell else { return None };
    let mut padded = [0; 64];
    padded.get_mut(..walk.len())?.copy_from_slice(walk);
    let steps = backend.steps(&padded);
    (!walk.is_empty() && steps.bytes as usize == walk.len()).then(|| Hex::new(steps.q.into(), steps.r.into()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::Kernel;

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
