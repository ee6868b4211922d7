//! Goes through a table's lines in their order, and accounts for each one.

use std::io::{BufRead, Read};

use super::audit::Audit;
use super::cell::{BadCell, folded};
use super::header::Heading;
use super::line::{is_border, is_line_end, is_separators};
use super::quick::{QuickRow, QuickRows};
use super::records::Records;
use super::row::SPACES;
use super::schema::{Schema, TileColumns};
use crate::error::{Error, Result, Spot};
use crate::format::input::Input;
use crate::geometry::Hex;
use crate::text::{quoted, trim_start};

/// Takes the rows of a table, in their order but on any thread. An error that it returns ends the reading.
///
/// `id` is the cell that names a row's floor. It is empty unless the table is grouped.
pub(super) trait Rows: Send {
    fn add(&mut self, id: &[u8], tile: Hex) -> Result<()>;
    /// For `rows` that the fast path has found in `text`.
    fn add_all(&mut self, rows: &[QuickRow], text: &[u8]) -> Result<()> {
        rows.iter().try_for_each(|row| self.add(row.id(text), row.tile()))
    }
    /// For a bad row that is known to be of this floor.
    fn refuse(&mut self, id: &[u8], error: Error) -> Result<()>;
    /// Called at most once, just after the first row was added that starts with `#`.
    fn note_comment(&mut self, line: u64);
}

pub(super) struct Reader<'a, R> {
    pub schema: Schema,
    heading: Heading,
    /// The names in the header's line, [folded].
    header: Vec<String>,
    rows: &'a mut R,
    records: Records,
    audit: Audit,
    lines: Lines,
    has_noted_comment: bool,
}

/// Counts the line ends of a text that comes in pieces.
#[derive(Clone, Copy, Default)]
struct Lines {
    ends: u64,
    is_after_cr: bool,
}

impl Lines {
    fn add(&mut self, text: &[u8]) {
        self.add_counted(text, Spot::lines_in(text));
    }

    fn add_counted(&mut self, text: &[u8], ends: u64) {
        let Some(&last) = text.last() else { return };
        self.ends += ends - u64::from(self.is_after_cr && text[0] == b'\n');
        self.is_after_cr = last == b'\r';
    }
}

impl<'a, R: Rows> Reader<'a, R> {
    /// Reads `input` up to the end of the header.
    pub fn new(
        input: &mut Input<'_>,
        heading: Heading,
        group_by: Option<&str>,
        ignored: &[String],
        rows: &'a mut R,
    ) -> Result<Self> {
        let mut title = vec![0; heading.offset];
        input.read_exact(&mut title)?;
        let mut lines = Lines::default();
        lines.add(&title);
        let mut records = Records::new(heading.delimiter);
        records.lines_before = lines.ends;
        loop {
            let text = input.fill_buf()?;
            if text.is_empty() {
                records.finish(true)?;
                break;
            }
            let used = records.read(text, true)?;
            lines.add(&text[..used]);
            input.consume(used);
            if !records.is_within_row() {
                break;
            }
        }

        let mut names = records.row.names();
        let header = names.iter().map(|name| folded(name)).collect();
        if heading.has_row_names {
            names.insert(0, String::new());
        }
        let schema = Schema::new(names, group_by, ignored).map_err(|cause| records.error(BadCell::new(0, cause)))?;
        records.check_quotes(&schema)?;
        let audit = Audit::new(&schema);
        Ok(Reader { schema, heading, header, rows, records, audit, lines, has_noted_comment: false })
    }

    /// Reads the next `text`. `quick` is what the fast path has found in it.
    pub fn read(&mut self, text: &[u8], quick: &QuickRows) -> Result<()> {
        let mut lines = self.lines;
        self.lines.add_counted(text, quick.line_ends);
        let mut at = 0;
        let mut counted = 0;
        let mut next = 0;
        while at < text.len() {
            if !self.records.is_within_row() {
                if is_line_end(text[at]) {
                    at += 1;
                    continue;
                }
                // These were read the long way, or lay within the quotes of another row.
                while quick.rows.get(next).is_some_and(|row| (row.start as usize) < at) {
                    next += 1;
                }
                if quick.rows.get(next).is_some_and(|row| row.start as usize == at) {
                    let passed = &quick.rows[next..][..self.audit.pass(quick, quick.adjacent(next), text)];
                    self.rows.add_all(passed, text)?;
                    if let Some(last) = passed.last() {
                        at = last.end as usize + 1;
                        next += passed.len();
                        continue;
                    }
                }
                // Most often only the first and the last row come here, and those between need no second count.
                if at - counted <= text.len() - at {
                    lines.add(&text[counted..at]);
                } else {
                    lines = Lines { ends: self.lines.ends - Spot::lines_in(&text[at..]), is_after_cr: false };
                }
                counted = at;
                self.records.lines_before = lines.ends;
            }
            at += self.records.read(&text[at..], false)?;
            if !self.records.is_within_row() {
                self.take_row()?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        if self.records.is_within_row() {
            self.records.finish(false)?;
            self.take_row()?;
        }
        Ok(())
    }

    fn take_row(&mut self) -> Result<()> {
        let row = &self.records.row;
        self.records.check_quotes(&self.schema)?;
        let id = self.schema.id.map_or(&[][..], |index| row.bytes(index));
        let tile = match self.tile() {
            Ok(tile) => tile,
            Err(_) if self.is_harmless() => return Ok(()),
            Err(fault) if self.schema.id.is_none() => return Err(self.records.error(fault)),
            Err(fault) if self.trusts_id() => return self.rows.refuse(id, self.records.error(fault)),
            Err(fault) => return Err(self.records.error(fault).with_hint("any of the floors could lack this row")),
        };
        let audited = self.audit.check(&self.schema, tile, row.len(), |index| row.cell(index));
        audited.map_err(|fault| self.records.error(fault))?;
        self.rows.add(id, tile)?;
        if trim_start(self.records.text()).starts_with(b"#") && !std::mem::replace(&mut self.has_noted_comment, true) {
            self.rows.note_comment(self.records.lines_before + 1);
        }
        Ok(())
    }

    /// The tile of the present row, if that is valid.
    fn tile(&self) -> std::result::Result<Hex, BadCell> {
        let (row, schema) = (&self.records.row, &self.schema);
        if let Some(index) = row.first_filled(schema.width()) {
            let cause = "this row has more cells than the header; a cell with a delimiter in it needs quotes";
            return Err(BadCell::new(index, cause));
        }
        let hides_gaps = self.heading.delimiter == SPACES || self.heading.has_row_names;
        if hides_gaps && row.len() < schema.width() {
            return Err(BadCell::new(0, "this row has fewer cells than the others, and nothing shows which it lacks"));
        }
        let tile = schema.tile.tile(|index| row.cell(index)).map_err(|fault| match row.len() {
            cells if cells <= fault.index || cells == 1 && schema.width() > 1 => self.too_few_cells(),
            _ => fault,
        })?;
        match schema.id.filter(|&index| row.cell(index).is_empty()) {
            Some(index) => Err(BadCell::new(index, format!("this row has no {}", quoted(&schema.names[index])))),
            None => Ok(tile),
        }
    }

    fn too_few_cells(&self) -> BadCell {
        let (cells, width) = (self.records.row.len(), self.schema.width());
        let cause = format!(
            "this line has {cells} of the header's {width} cells, and so no tile; write it as the header is written, \
             or start it with `# ` if it is a comment"
        );
        BadCell::new(0, cause)
    }

    /// Whether a line that is no valid row is of a kind that cannot hold a tile.
    fn is_harmless(&self) -> bool {
        let row = &self.records.row;
        let is_blank = row.first_filled(0).is_none() || is_separators(self.records.text());
        // Tables that were joined repeat their header.
        is_blank || is_border(self.records.text()) || self.as_header() == self.header
    }

    fn as_header(&self) -> Vec<String> {
        self.records.row.names().iter().map(|name| folded(name)).collect()
    }

    /// Whether a bad row is surely of the floor that the cell in its id's place names.
    fn trusts_id(&self) -> bool {
        let (row, schema) = (&self.records.row, &self.schema);
        let Some(id) = schema.id.filter(|&id| !row.cell(id).is_empty()) else { return false };
        let has_all_cells = row.len() >= schema.width() && row.first_filled(schema.width()).is_none();
        // A spreadsheet fills up a row whose cells have moved, so only an empty cell is left to show that.
        let could_be_of = |column: usize| schema.roles.get(column).is_some_and(|role| role.admits(row.cell(id)));
        let may_have_moved_left = row.cell(schema.width() - 1).is_empty() && could_be_of(id + 1);
        let may_have_moved_right = (0..id).any(|column| row.cell(column).is_empty()) && could_be_of(id - 1);
        let is_another_header = TileColumns::among(&self.as_header()).is_some();
        has_all_cells && !may_have_moved_left && !may_have_moved_right && !is_another_header
    }
}
