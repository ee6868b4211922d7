//! The columns of a table that do not say where a tile is.

use std::fmt;

use arrayvec::ArrayString;
use csv::ByteRecord;

use super::row::{BadCell, Schema, id_in, trimmed};
use crate::geometry::Hex;
use crate::text::{decode, quoted};

/// Names that plainly say whether a tile is black, in lower case and with nothing but letters.
const STATE_NAMES: [&str; 16] = [
    "colour",
    "color",
    "tilecolour",
    "tilecolor",
    "state",
    "tilestate",
    "cellstate",
    "black",
    "white",
    "isblack",
    "iswhite",
    "alive",
    "isalive",
    "dead",
    "flipped",
    "isflipped",
];

/// What a spreadsheet's row of sums is called.
const TOTALS: [&str; 3] = ["total", "totals", "sum"];

/// The names of some columns. It displays as a list, of which a long one is cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnNames {
    /// As many as fit, since a note must be `Copy`.
    listed: ArrayString<160>,
    others: usize,
}

impl ColumnNames {
    pub(super) fn of<'a>(names: impl Iterator<Item = &'a str>) -> ColumnNames {
        let mut list = ColumnNames { listed: ArrayString::new(), others: 0 };
        for name in names {
            let separator = if list.listed.is_empty() { "" } else { ", " };
            if list.others > 0 || list.listed.try_push_str(&format!("{separator}{}", quoted(name))).is_err() {
                list.others += 1;
            }
        }
        list
    }
}

impl fmt::Display for ColumnNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.others {
            0 => f.write_str(&self.listed),
            others => write!(f, "{} and {others} more", self.listed),
        }
    }
}

/// A column that gives a tile's colour, and its cell in the first row.
struct StateColumn {
    index: usize,
    first: String,
}

pub(super) struct IgnoredColumns {
    /// The names of all columns, ignored or not.
    names: Vec<String>,
    schema: Schema,
    /// `None` until the first row has come.
    states: Option<Vec<StateColumn>>,
    /// The sums of the rows so far, by which a row of totals is known.
    sum_of_q: i128,
    sum_of_r: i128,
}

fn cell(row: &ByteRecord, index: usize) -> String {
    trimmed(&decode(row.get(index).unwrap_or_default())).to_lowercase()
}

impl IgnoredColumns {
    pub fn new(names: Vec<String>, schema: Schema) -> IgnoredColumns {
        IgnoredColumns { names, schema, states: None, sum_of_q: 0, sum_of_r: 0 }
    }

    /// As [`IgnoredColumns::check`], if it can pass a row without seeing its cells. Returns whether it has.
    #[inline]
    pub fn pass_unseen(&mut self, tile: Hex) -> bool {
        let passes = self.states.as_ref().is_some_and(Vec::is_empty) && !self.is_sum(tile);
        if passes {
            self.add_to_sums(tile);
        }
        passes
    }

    fn is_sum(&self, tile: Hex) -> bool {
        i128::from(tile.q) == self.sum_of_q && i128::from(tile.r) == self.sum_of_r
    }

    fn add_to_sums(&mut self, tile: Hex) {
        self.sum_of_q += i128::from(tile.q);
        self.sum_of_r += i128::from(tile.r);
    }

    /// Refuses a `row` that these columns show to be no black tile, or that lacks its id.
    pub fn check(&mut self, row: &ByteRecord, tile: Hex) -> Result<(), BadCell> {
        self.check_for_total(row, tile)?;
        if let Some(index) = self.schema.id.filter(|&index| id_in(row.get(index).unwrap_or_default()).is_empty()) {
            let name = quoted(&self.names[index]);
            let cause = format!("this row's {name} is empty, so a floor may lack its tile; every row needs one");
            return Err(BadCell::new(index, cause));
        }
        self.check_states(row)
    }

    fn check_for_total(&mut self, row: &ByteRecord, tile: Hex) -> Result<(), BadCell> {
        let is_sum = self.is_sum(tile);
        self.add_to_sums(tile);
        let says_total = |&index: &usize| cell(row, index).split([' ', ':']).any(|word| TOTALS.contains(&word));
        match is_sum.then(|| (0..row.len()).find(says_total)).flatten() {
            Some(index) => Err(BadCell::new(index, "this row is the total of those above it, and no tile; remove it")),
            None => Ok(()),
        }
    }

    /// Refuses a `row` whose tile has another colour than that of the first.
    fn check_states(&mut self, row: &ByteRecord) -> Result<(), BadCell> {
        let states = self.states.get_or_insert_with(|| {
            let is_state = |column: &StateColumn| {
                let name = self.names[column.index].to_lowercase().replace(|letter: char| !letter.is_alphabetic(), "");
                STATE_NAMES.contains(&name.as_str()) || matches!(column.first.as_str(), "black" | "white")
            };
            let ignored = (0..self.names.len()).filter(|&index| !self.schema.uses(index));
            ignored.map(|index| StateColumn { index, first: cell(row, index) }).filter(is_state).collect()
        });
        let Some(column) = states.iter().find(|column| cell(row, column.index) != column.first) else { return Ok(()) };
        let cause = format!(
            "the column {} seems to give each tile's colour or state, as it has both {} and {}; every row flips \
             its tile, so keep only the black tiles' rows, or leave that column out",
            quoted(&self.names[column.index]),
            quoted(&column.first),
            quoted(&cell(row, column.index)),
        );
        Err(BadCell::new(column.index, cause))
    }

    /// `None` if there are none. One without a name is a data frame's index.
    pub fn names(&self) -> Option<ColumnNames> {
        let ignored =
            self.names.iter().enumerate().filter(|&(index, name)| !self.schema.uses(index) && !name.is_empty());
        let mut names = ignored.map(|(_, name)| name.as_str()).peekable();
        names.peek().is_some().then(|| ColumnNames::of(names))
    }
}
