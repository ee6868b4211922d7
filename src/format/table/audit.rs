//! Holds the columns beside a table's tile to their roles, row after row.

use std::ops::Range;

use itertools::Itertools;

use super::cell::{BadCell, Cell};
use super::quick::{QuickRow, QuickRows, SerialCell};
use super::schema::{Role, Schema};
use super::words;
use crate::geometry::Hex;
use crate::text::quoted;

pub(super) struct Audit {
    /// In the order of their columns.
    serials: Vec<Serial>,
    /// The columns whose cells can break their role by themselves.
    watched: Vec<usize>,
    /// The sums of the rows so far, by which a spreadsheet's row of totals is known.
    sum: Hex,
    /// Whether any column could hold that row's label.
    may_have_totals: bool,
}

/// What the cells of a [serial](Role::is_serial) column have been so far.
struct Serial {
    column: usize,
    role: Role,
    has_begun: bool,
    /// While all are the same. Only that of an id may be other than empty.
    only_value: Option<Vec<u8>>,
    /// While all are numbers, which for an id must rise.
    last_number: Option<i64>,
}

impl Serial {
    /// Says why, if the column is no longer harmless.
    fn add(&mut self, cell: Cell<'_>) -> Option<&'static str> {
        let number = cell.whole().ok();
        if std::mem::replace(&mut self.has_begun, true) {
            self.only_value.take_if(|value| *value != *cell.id());
            self.last_number =
                self.last_number.and_then(|last| number.filter(|&number| self.role != Role::Id || number > last));
        } else {
            self.only_value = (self.role == Role::Id || cell.is_empty()).then(|| cell.id().into_owned());
            self.last_number = number;
        }
        match self.role {
            _ if self.only_value.is_some() || self.last_number.is_some() => None,
            Role::Id => Some("it has neither one value throughout nor numbers that rise"),
            _ => Some("it is neither empty nor whole numbers throughout"),
        }
    }

    /// How many of `cells` plainly go on as the column has.
    fn plain_cells(&self, cells: impl Iterator<Item = SerialCell>, text: &[u8]) -> usize {
        match (&self.only_value, self.last_number) {
            (None, Some(mut last)) => {
                let goes_on = |cell: &SerialCell| match *cell {
                    SerialCell::Whole(number) => std::mem::replace(&mut last, number) < number || self.role != Role::Id,
                    SerialCell::Text { .. } => false,
                };
                cells.take_while(goes_on).count()
            }
            (Some(value), None) => {
                let as_printed = Cell::Text(value).whole().ok().filter(|number| number.to_string().as_bytes() == value);
                let first_word = words::first_word(value);
                let is_same = |cell: &SerialCell| match *cell {
                    SerialCell::Whole(number) => as_printed == Some(number),
                    SerialCell::Text { start, end } => {
                        words::is_same(text, start as usize..end as usize, value, first_word)
                    }
                };
                cells.take_while(is_same).count()
            }
            _ => 0,
        }
    }
}

impl Audit {
    pub fn new(schema: &Schema) -> Audit {
        let serial = |column: usize| {
            let role = schema.roles[column];
            Serial { column, role, has_begun: false, only_value: None, last_number: None }
        };
        Audit {
            serials: schema.roles.iter().positions(|role| role.is_serial()).map(serial).collect(),
            watched: schema
                .roles
                .iter()
                .positions(|role| matches!(role, Role::Cube | Role::SameWalk | Role::Empty))
                .collect(),
            sum: Hex::ORIGIN,
            may_have_totals: schema.roles.contains(&Role::Free),
        }
    }

    /// As [`Audit::check`], for `rows` that the fast path has found in `text`. Returns how many of them have passed.
    /// The next one needs the full check.
    pub fn pass(&mut self, quick: &QuickRows, mut rows: Range<usize>, text: &[u8]) -> usize {
        if self.serials.iter().any(|serial| serial.role == Role::Cube && serial.last_number.is_none()) {
            return 0;
        }
        for (nth, serial) in self.serials.iter().filter(|serial| serial.role != Role::Cube).enumerate() {
            rows.end = rows.start + serial.plain_cells(quick.serials(nth, rows.clone()), text);
        }
        if self.may_have_totals {
            let is_no_total = |row: &&QuickRow| {
                let is_sum = row.tile() == self.sum;
                self.add_to_sum(if is_sum { Hex::ORIGIN } else { row.tile() });
                !is_sum
            };
            rows.end = rows.start + quick.rows[rows.clone()].iter().take_while(is_no_total).count();
        }
        for (nth, serial) in self.serials.iter_mut().filter(|serial| serial.role != Role::Cube).enumerate() {
            if let Some(SerialCell::Whole(number)) = quick.serials(nth, rows.clone()).next_back() {
                serial.last_number = serial.last_number.and(Some(number));
            }
        }
        rows.len()
    }

    #[inline]
    fn add_to_sum(&mut self, tile: Hex) {
        self.sum = Hex::new(self.sum.q.wrapping_add(tile.q), self.sum.r.wrapping_add(tile.r));
    }

    /// Refuses the row of `tile` if any of its other cells could change a count. It has so many `cells`.
    pub fn check<'a>(
        &mut self,
        schema: &Schema,
        tile: Hex,
        cells: usize,
        cell: impl Fn(usize) -> Cell<'a>,
    ) -> Result<(), BadCell> {
        let is_label = |index: usize| cell(index).start().to_lowercase().contains("total");
        if self.may_have_totals
            && tile == self.sum
            && let Some(index) = (0..cells).position(is_label)
        {
            return Err(BadCell::new(index, "this row is the total of those above it, and no tile; remove it"));
        }
        self.add_to_sum(tile);

        let mut faults = Vec::new();
        for serial in &mut self.serials {
            faults.extend(serial.add(cell(serial.column)).map(|reason| (serial.column, reason)));
        }
        for &index in self.watched.iter().take_while(|&&index| index < cells) {
            faults.extend(breach_of(schema.roles[index], cell(index), tile).map(|reason| (index, reason)));
        }
        faults.sort_unstable();
        let Some(&(index, reason)) = faults.first() else { return Ok(()) };
        let column = match schema.names[index].as_str() {
            "" => format!("column {}, which has no name,", index + 1),
            name => format!("the column {}", quoted(name)),
        };
        let cause = format!("{column} could change the count, since {reason}; group the rows by it, or ignore it");
        let columns = faults.iter().map(|&(index, _)| schema.names[index].clone()).unique().collect();
        Err(BadCell { columns, ..BadCell::new(index, cause) })
    }
}

/// How a `cell` in the row of `tile` breaks its `role`, if it does so by itself.
fn breach_of(role: Role, cell: Cell<'_>, tile: Hex) -> Option<&'static str> {
    match role {
        _ if cell.is_empty() => None,
        Role::Cube => (cell.whole() != Ok(-tile.q - tile.r)).then_some("q + r + s is not 0, as in cube coordinates"),
        Role::SameWalk => (cell.walk().ok() != Some(tile)).then_some("it does not lead to this row's `q` and `r`"),
        _ => Some("it is not empty, and is not read"),
    }
}
