//! A table that is in memory already, such as a data frame.

use super::audit::Audit;
use super::cell::{BadCell, Cell};
use super::schema::{Role, Schema};
use crate::engine::Options;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Collector, Floor, Sink};

/// The columns of a table in memory. They are held to the same rule as those of a CSV file.
#[derive(Clone, Debug)]
pub struct DataFrame {
    schema: Schema,
    options: Options,
}

impl DataFrame {
    /// Fails unless `names` has the axial `q` and `r`, or `walk`. An index without a name comes first, with an empty one.
    pub fn new(names: Vec<String>, options: &Options) -> Result<DataFrame> {
        let schema = Schema::new(names, None, &options.ignore_columns);
        Ok(DataFrame { schema: schema.map_err(|cause| Error::new(ErrorKind::Input, cause))?, options: options.clone() })
    }

    /// Whether the cells of this column matter. Those of the others may be given as empty.
    pub fn reads(&self, column: usize) -> bool {
        self.schema.roles[column] != Role::Free
    }

    /// Flips the tile of each of so many `rows`. `cell` is given a row and a column, both counted from 0.
    pub fn floor<'a>(&self, rows: usize, cell: impl Fn(usize, usize) -> Cell<'a>) -> Result<Floor> {
        let mut audit = Audit::new(&self.schema);
        let mut collector = Collector::new(&self.options.budget());
        for row in 0..rows {
            self.options.cancel.check()?;
            let cell = |column: usize| cell(row, column);
            let refuse = |BadCell { cause, columns, .. }| {
                Error::new(ErrorKind::Input, format!("row {row}: {cause}")).about_columns(columns)
            };
            let tile = self.schema.tile.tile(cell).map_err(refuse)?;
            audit.check(&self.schema, tile, self.schema.width(), cell).map_err(refuse)?;
            collector.flip_tile(tile)?;
        }
        collector.finish()
    }
}
