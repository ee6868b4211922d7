//! Checks what a table has beside its tiles: its other columns, and rows of totals. Files and data frames share this.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;

use super::cell::{BadCell, Cell};
use super::column::{ColumnHistory, Objection};
use super::quick::{QuickRow, QuickRows};
use super::schema::{Role, Schema, TileColumns};
use super::totals::{Sums, Wording};
use super::value::CellValue;
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Hex;
use crate::support::memory::Budget;
use crate::text::quoted;

/// A message gives the evidence against at most so many columns.
const MAX_EXPLAINED: usize = 12;

/// Takes the rows of a table, in their order but on any thread. An error that it returns ends the reading.
pub(super) trait Floors: Send {
    /// The number of the floor that this cell names. The cell is empty unless the table is grouped.
    fn floor_of(&mut self, id: &[u8]) -> Result<usize>;
    fn add(&mut self, floor: usize, tiles: impl ExactSizeIterator<Item = Hex>) -> Result<()>;
    /// For a bad row that is known to be of this floor.
    fn refuse(&mut self, floor: usize, error: Error) -> Result<()>;
}

/// A row whose tile is valid.
pub(super) struct ValidRow<C, P> {
    pub floor: usize,
    pub tile: Hex,
    pub line: u64,
    /// Whether it has more or fewer cells than the header.
    pub is_ragged: bool,
    /// Gives the cell of a column.
    pub cell: C,
    /// Makes an error that points to one of its cells.
    pub place: P,
}

/// Rows of one floor that the fast path has found in `text`.
pub(super) struct QuickRun<'a, P> {
    pub floor: usize,
    pub found: &'a QuickRows,
    pub rows: Range<usize>,
    pub text: &'a [u8],
    /// The line ends before `text`.
    pub lines_before: u64,
    /// Makes an error that points to a cell of the row with this number.
    pub place: P,
}

pub(super) struct Audit {
    /// Those with [`Role::Other`].
    others: Vec<Other>,
    /// The columns that only repeat the tile, with [`Role::Cube`] and [`Role::SameWalk`].
    echoes: Vec<usize>,
    /// Whether the first row had a cube coordinate. All rows must be alike in that.
    has_cube: Option<bool>,
    /// By column, with an error that has only its place.
    objections: BTreeMap<usize, (Objection, Error)>,
    /// `None` where no row can be a total.
    sums: Option<Sums>,
    /// The columns that could have a total's label, each with its wording in the last row.
    labels: Vec<(usize, Wording)>,
    /// The floors whose last row looks like a total, by a label in the id or in an ignored column. A later tile
    /// clears the floor, since such a column may well have other words in every row.
    suspects: BTreeMap<usize, Error>,
    unit: &'static str,
}

struct Other {
    index: usize,
    /// `None` once there is an objection to it.
    column: Option<ColumnHistory>,
    /// Its first cell that is not empty.
    first_filled: Option<(u64, CellValue<'static>, Error)>,
    has_numbers: bool,
    /// The first ragged row in which it is empty.
    first_gap: Option<(u64, Error)>,
}

impl Audit {
    /// Messages call a line a `unit`.
    pub fn new(schema: &Schema, unit: &'static str, budget: &Budget) -> Audit {
        let with_role = |wanted: &'static [Role]| schema.roles.iter().positions(move |role| wanted.contains(role));
        let other = |index| Other {
            index,
            column: Some(ColumnHistory::new(unit, budget)),
            first_filled: None,
            has_numbers: false,
            first_gap: None,
        };
        let has_numbers = matches!(schema.tile, TileColumns::Coordinates { .. });
        let labels = with_role(&[Role::Other, Role::Note, Role::Ignored]).filter(|_| has_numbers).collect_vec();
        let has_label_beside_id = labels.iter().any(|index| !schema.key_columns.contains(index));
        Audit {
            others: with_role(&[Role::Other]).map(other).collect(),
            echoes: with_role(&[Role::Cube, Role::SameWalk]).collect(),
            has_cube: (!schema.roles.contains(&Role::Cube)).then_some(true),
            objections: BTreeMap::new(),
            sums: (!labels.is_empty()).then(|| Sums::new(has_label_beside_id, budget)),
            labels: labels.into_iter().map(|index| (index, Wording::default())).collect(),
            suspects: BTreeMap::new(),
            unit,
        }
    }

    /// Checks a `row`, and gives its tile to `floors`.
    pub fn add_row<'a>(
        &mut self,
        schema: &Schema,
        row: ValidRow<impl Fn(usize) -> Cell<'a>, impl Fn(BadCell) -> Error>,
        floors: &mut impl Floors,
    ) -> Result<()> {
        let ValidRow { floor, tile, line, is_ragged, cell, place } = row;
        let label = self.label_of_total(schema, floor, tile, &cell);
        self.note_last_row(&cell);
        match (label, &mut self.sums) {
            (Some(index), Some(sums)) => {
                sums.add_total(floor, tile)?;
                let error = place(BadCell::new(index, total_with(cell(index))));
                if schema.roles[index] != Role::Ignored {
                    return floors.refuse(floor, error);
                }
                self.suspects.entry(floor).or_insert(error);
            }
            (_, Some(sums)) => {
                sums.add(floor, tile)?;
                self.suspects.remove(&floor);
            }
            (_, None) => {}
        }

        for other in &mut self.others {
            let at = other.index;
            let value = CellValue::of(cell(at));
            let place = || place(BadCell::new(at, ""));
            if is_ragged && value == CellValue::EMPTY && other.first_gap.is_none() {
                other.first_gap = Some((line, place()));
            }
            if let Some(objection) = other.add(floor, &value, line, place)? {
                self.objections.insert(at, (objection, place()));
            }
        }
        for &at in &self.echoes {
            if !self.objections.contains_key(&at)
                && let Some(mismatch) = mismatch(schema.roles[at], cell(at), tile, &mut self.has_cube)
            {
                let evidence = format!("has {} on {} {line}, {mismatch}", CellValue::of(cell(at)).shown(), self.unit);
                let objection = Objection { line, evidence, kind: ErrorKind::Input };
                self.objections.insert(at, (objection, place(BadCell::new(at, ""))));
            }
        }
        floors.add(floor, [tile].into_iter())
    }

    /// As [`Audit::add_row`], for the first rows of a `run`. Returns how many it has taken. The next one may be a total,
    /// and needs the full check.
    #[inline]
    pub fn add_run(
        &mut self,
        run: QuickRun<'_, impl Fn(usize, BadCell) -> Error>,
        floors: &mut impl Floors,
    ) -> Result<usize> {
        let QuickRun { floor, found, mut rows, text, lines_before, place } = run;
        if self.has_cube != Some(true) {
            return Ok(0);
        }
        if let Some(sums) = &mut self.sums {
            rows.end = rows.start + sums.add_until_sum(floor, found.rows[rows.clone()].iter().map(QuickRow::tile))?;
            if !self.suspects.is_empty() && !rows.is_empty() {
                self.suspects.remove(&floor);
            }
        }
        let line_of = |row: usize| lines_before + found.line_of(row);
        for (other, stretches) in self.others.iter_mut().zip(&found.others) {
            for mut stretch in stretches.within(rows.clone(), text) {
                while let Some(column) = &mut other.column
                    && !stretch.rows.is_empty()
                    && !column.add_stretch(floor, &stretch, line_of(stretch.rows.end - 1))
                {
                    let (row, at) = (stretch.rows.start, other.index);
                    let place = || place(row, BadCell::new(at, ""));
                    if let Some(objection) = other.add(floor, &CellValue::of(stretch.first), line_of(row), place)? {
                        self.objections.insert(at, (objection, place()));
                    }
                    stretch.start_at(row + 1);
                }
            }
        }
        floors.add(floor, found.rows[rows.clone()].iter().map(QuickRow::tile))?;
        Ok(rows.len())
    }

    /// Whether it must be [told](Audit::note_last_row) the cells of a run's last row.
    pub fn looks_for_labels(&self) -> bool {
        !self.labels.is_empty()
    }

    pub fn note_last_row<'a>(&mut self, cell: impl Fn(usize) -> Cell<'a>) {
        self.labels.iter_mut().for_each(|(index, wording)| *wording = Wording::of(cell(*index)));
    }

    /// The column with the label, if this row looks like a total.
    fn label_of_total<'a>(
        &self,
        schema: &Schema,
        floor: usize,
        tile: Hex,
        cell: impl Fn(usize) -> Cell<'a>,
    ) -> Option<usize> {
        self.sums.as_ref().filter(|sums| sums.has(floor, tile))?;
        let labels = self.labels.iter().filter(|&&(index, above)| Wording::of(cell(index)).is_label_below(above));
        labels.map(|&(index, _)| index).min_by_key(|&index| schema.roles[index] == Role::Ignored)
    }

    /// Whether a column is already known to matter, so that [`Audit::finish`] will fail.
    pub fn has_objections(&self) -> bool {
        !self.objections.is_empty()
    }

    /// After the last row: refuses all columns that could change a count, and the floors that end in a total.
    pub fn finish(mut self, schema: &Schema, floors: &mut impl Floors) -> Result<()> {
        for other in self.others {
            let index = other.index;
            if !self.objections.contains_key(&index) {
                self.objections.extend(other.last_objection(schema, self.unit).map(|objection| (index, objection)));
            }
        }
        self.suspects.into_iter().try_for_each(|(floor, error)| floors.refuse(floor, error))?;
        refusal(self.objections, schema).map_or(Ok(()), Err)
    }
}

impl Other {
    fn add(
        &mut self,
        floor: usize,
        value: &CellValue<'_>,
        line: u64,
        place: impl Fn() -> Error,
    ) -> Result<Option<Objection>> {
        let Some(column) = &mut self.column else { return Ok(None) };
        self.has_numbers |= matches!(value, CellValue::Whole(_));
        if self.first_filled.is_none() && *value != CellValue::EMPTY {
            let mut kept = CellValue::EMPTY;
            kept.set(value);
            self.first_filled = Some((line, kept, place()));
        }
        Ok(column.add(floor, value, line)?.inspect(|_| self.column = None))
    }

    /// What is left to say against a column whose values are harmless.
    fn last_objection(self, schema: &Schema, unit: &str) -> Option<(Objection, Error)> {
        let (line, value, place) = self.first_filled?;
        let has = format!("has {} on {unit} {line}", value.shown());
        let (line, evidence, place) = match self.first_gap {
            _ if schema.has_telling_name(self.index) => {
                (line, format!("{has}, and its name suggests that it matters"), place)
            }
            // A number can pass for a coordinate, and any text for an id.
            Some((gap, place)) if self.has_numbers || !schema.keys.is_empty() => {
                let evidence = format!(
                    "{has} and nothing on {unit} {gap}, whose cells may have moved, since they are not as many as the header's"
                );
                (gap, evidence, place)
            }
            _ => return None,
        };
        Some((Objection { line, evidence, kind: ErrorKind::Input }, place))
    }
}

/// How a `cell` with this `role` disagrees with its row's `tile`, if it does.
fn mismatch(role: Role, cell: Cell<'_>, tile: Hex, has_cube: &mut Option<bool>) -> Option<&'static str> {
    match role {
        // A row that alone lacks it may have lost another cell.
        Role::Cube if *has_cube.get_or_insert(!cell.is_empty()) == cell.is_empty() => {
            Some("and is empty in only some rows")
        }
        _ if cell.is_empty() => None,
        Role::Cube => {
            (cell.whole() != Ok(-tile.q - tile.r)).then_some("where q + r + s is not 0, as in cube coordinates")
        }
        _ => (cell.walk().ok() != Some(tile)).then_some("which does not lead to that row's `q` and `r`"),
    }
}

fn total_with(label: Cell<'_>) -> String {
    format!(
        "this row may be a total and no tile: it has the label {}, and its `q` and `r` are the sums of rows above it; \
         remove it, or move it to the top if it is a tile",
        quoted(&*label.start())
    )
}

/// One error for all `objections`, at the place of the earliest.
fn refusal(objections: BTreeMap<usize, (Objection, Error)>, schema: &Schema) -> Option<Error> {
    let explained = objections.iter().take(MAX_EXPLAINED).map(|(&index, (objection, _))| match &*schema.names[index] {
        "" => format!("column {}, which has no name, {}", index + 1, objection.evidence),
        name => format!("column {} {}", quoted(name), objection.evidence),
    });
    let mut evidence = explained.collect_vec().join("; ");
    if let more @ 1.. = objections.len().saturating_sub(MAX_EXPLAINED) {
        evidence += &format!("; and so it is with {more} more");
    }
    let subject = if objections.len() == 1 { "a column".to_owned() } else { format!("{} columns", objections.len()) };
    let cause = format!(
        "{subject} could change the count, by telling floors apart or by giving a colour or a number of flips: {evidence}"
    );
    let lacks_memory = objections.values().any(|(objection, _)| objection.kind == ErrorKind::Memory);
    let columns = objections.keys().map(|&index| schema.name_or_number(index)).unique().collect();
    let (_, place) = objections.into_values().min_by_key(|(objection, _)| objection.line)?;
    let error = Error::new(if lacks_memory { ErrorKind::Memory } else { ErrorKind::Input }, cause);
    Some(error.at_place_of(&place).about_columns(columns, &schema.key_names))
}
