//! Goes through a table's lines in their order, and accounts for each one.

use std::io::{BufRead, Read};

use super::audit::{Audit, Floors, QuickRun, ValidRow};
use super::boxes;
use super::cell::{BadCell, folded};
use super::header::Heading;
use super::keys::{KeySource, id_of};
use super::line::{is_border, is_line_end, is_separators};
use super::partition::FolderColumn;
use super::quick::QuickRows;
use super::records::Records;
use super::row::{CsvRow, SPACES};
use super::schema::listed;
use super::schema::{Role, Schema, TileColumns};
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::format::stream::ByteStream;
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::text::{quoted, trim_start};

/// Ids are compared for so many rows at a time, so that little work is lost where one row needs the long way.
const MAX_RUN_ROWS: usize = 128;

/// The first valid row that starts with `#`, which its writer may have meant as a comment.
#[derive(Clone, Copy, Debug)]
pub(super) struct CommentedRow {
    pub floor: usize,
    pub line: u64,
}

pub(super) struct Reader<'a, F> {
    pub schema: Schema,
    pub heading: Heading,
    /// The names in the header's line, [folded].
    header: Vec<String>,
    floors: &'a mut F,
    records: Records,
    /// A buffer for splitting a row again that the fast path has taken.
    spare_row: Option<CsvRow>,
    audit: Audit,
    lines: LineCounter,
    has_had_row: bool,
    commented: Option<CommentedRow>,
}

/// What is known of a table at the end of one of its files.
pub(super) struct EndOfPart {
    schema: Schema,
    heading: Heading,
    header: Vec<String>,
    audit: Audit,
    commented: Option<CommentedRow>,
    /// Whether the file's last line lacked its end.
    is_within_line: bool,
}

impl EndOfPart {
    /// Ends the whole table, and makes the checks that need all its rows.
    pub fn finish(self, floors: &mut impl Floors) -> Result<Option<CommentedRow>> {
        self.audit.finish(&self.schema, floors).map(|()| self.commented)
    }
}

/// Counts the line ends of a text that comes in pieces.
#[derive(Clone, Copy, Default)]
struct LineCounter {
    ends: u64,
    is_after_cr: bool,
}

impl LineCounter {
    fn add(&mut self, text: &[u8]) {
        self.add_counted(text, Spot::lines_in(text));
    }

    fn add_counted(&mut self, text: &[u8], ends: u64) {
        let Some(&last) = text.last() else { return };
        self.ends += ends - u64::from(self.is_after_cr && text[0] == b'\n');
        self.is_after_cr = last == b'\r';
    }
}

impl<'a, F: Floors> Reader<'a, F> {
    /// Reads `input` up to the end of the header.
    pub fn new(
        input: &mut ByteStream<'_>,
        heading: Heading,
        keys: &[String],
        folder_columns: &[FolderColumn],
        floors: &'a mut F,
        engine: &Engine,
    ) -> Result<Self> {
        let mut title = vec![0; heading.offset];
        input.read_exact(&mut title)?;
        let mut lines = LineCounter::default();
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
        let schema = Schema::new(names, keys, folder_columns, &engine.ignored_columns)
            .map_err(|cause| records.error(BadCell::new(0, cause)))?;
        records.check_quotes(&schema)?;
        let audit = Audit::new(&schema, "line", &engine.budget);
        Ok(Reader {
            schema,
            heading,
            header,
            floors,
            records,
            spare_row: None,
            audit,
            lines,
            has_had_row: false,
            commented: None,
        })
    }

    /// Goes on from an `earlier` part of the same table, so that the rule for columns holds across the parts.
    pub fn follow(&mut self, earlier: EndOfPart) -> Result<()> {
        if self.header != earlier.header || self.schema.roles != earlier.schema.roles {
            let [own, first] = [&self.schema, &earlier.schema].map(|schema| listed(&schema.names));
            let cause = format!("this part has the columns {own}, but the earlier parts have {first}");
            return Err(self.records.error(BadCell::new(0, cause)));
        }
        (self.audit, self.commented) = (earlier.audit, earlier.commented);
        Ok(())
    }

    /// A reader for a part that has no header of its own, and so has that of the `earlier` one.
    pub fn without_header(
        earlier: EndOfPart,
        keys: &[String],
        folder_columns: &[FolderColumn],
        floors: &'a mut F,
        engine: &Engine,
    ) -> Result<Self> {
        let EndOfPart { schema, heading, header, audit, commented, is_within_line } = earlier;
        let refuse = |cause: String| Error::new(ErrorKind::Input, cause);
        if is_within_line {
            let cause = "this part has no header, and the part before it ends within a line; split a table only \
                         between lines, as `split -l` does";
            return Err(refuse(cause.to_owned()));
        }
        Ok(Reader {
            schema: Schema::new(schema.names, keys, folder_columns, &engine.ignored_columns).map_err(refuse)?,
            heading,
            header,
            floors,
            records: Records::new(heading.delimiter),
            spare_row: None,
            audit,
            lines: LineCounter::default(),
            has_had_row: true,
            commented,
        })
    }

    /// Reads the next `text`. `quick` is what the fast path has found in it.
    pub fn read(&mut self, text: &[u8], quick: &QuickRows) -> Result<()> {
        let mut lines = self.lines;
        self.lines.add_counted(text, quick.line_ends);
        let lines_before = self.lines.ends - quick.line_ends;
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
                if quick.rows.get(next).is_some_and(|row| row.start as usize == at)
                    && let end = self.take_quick_rows(quick, next, text, lines_before)?
                    && end > next
                {
                    at = quick.rows[end - 1].end as usize + 1;
                    next = end;
                    continue;
                }
                // Most often only the first and the last row come here, and those between need no second count.
                if at - counted <= text.len() - at {
                    lines.add(&text[counted..at]);
                } else {
                    lines = LineCounter { ends: self.lines.ends - Spot::lines_in(&text[at..]), is_after_cr: false };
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

    /// Takes the rows that the fast path has found from number `first` on, as far as they follow each other and need
    /// no closer look. Returns the number of the next.
    fn take_quick_rows(&mut self, found: &QuickRows, first: usize, text: &[u8], lines_before: u64) -> Result<usize> {
        let line_of = |row: usize| &text[found.rows[row].start as usize..=found.rows[row].end as usize];
        let place = |row: usize, fault: BadCell| {
            let mut records = Records::new(self.heading.delimiter);
            records.lines_before = lines_before + found.line_of(row) - 1;
            records.read(line_of(row), false).map_or_else(|error| error, |_| records.error(fault))
        };
        let adjacent = found.adjacent(first);
        let mut next = first;
        while next < adjacent.end {
            let row = &found.rows[next];
            let mut rows = next..adjacent.end;
            if !self.schema.key_columns.is_empty() {
                rows.end = rows.end.min(next + MAX_RUN_ROWS);
                rows.end = rows.clone().skip(1).find(|&it| !found.rows[it].has_id_of(row, text)).unwrap_or(rows.end);
            }
            // The long way meets any error again, and gives it its place.
            let floor = match self.schema.keys[..] {
                [] | [KeySource::Column(_)] => self.floors.floor_of(row.id(text)),
                _ => {
                    let cells = self.spare_row.get_or_insert_with(|| CsvRow::new(self.heading.delimiter));
                    cells.clear();
                    cells.add(line_of(next))?;
                    if self.schema.empty_key(|index| cells.cell(index)).is_some() {
                        break;
                    }
                    id_of(&self.schema.keys, |index| cells.cell(index)).and_then(|id| self.floors.floor_of(&id))
                }
            };
            let Ok(floor) = floor else { break };
            let run = QuickRun { floor, found, rows: rows.clone(), text, lines_before, place };
            next += self.audit.add_run(run, self.floors)?;
            if next < rows.end {
                break;
            }
        }
        self.has_had_row |= next > first;
        if next > first && self.audit.looks_for_labels() {
            let row = self.spare_row.get_or_insert_with(|| CsvRow::new(self.heading.delimiter));
            row.clear();
            row.add(line_of(next - 1))?;
            self.audit.note_last_row(|index| row.cell(index));
        }
        Ok(next)
    }

    /// Takes the file's last row, and refuses the columns that are already known to matter.
    pub fn end_part(mut self) -> Result<EndOfPart> {
        let is_within_line = self.records.is_within_row();
        if is_within_line {
            self.records.finish(false)?;
            self.take_row()?;
        }
        let Reader { schema, heading, header, audit, commented, .. } = self;
        if audit.has_objections() {
            return Err(audit.finish(&schema, self.floors).expect_err("an objection is an error"));
        }
        Ok(EndOfPart { schema, heading, header, audit, commented, is_within_line })
    }

    fn take_row(&mut self) -> Result<()> {
        self.records.check_quotes(&self.schema)?;
        let tile = match self.tile() {
            Ok(tile) => tile,
            Err(_) if self.is_harmless() => return Ok(()),
            Err(fault) if self.schema.keys.is_empty() => return Err(self.records.error(fault)),
            Err(fault) if self.trusts_id() => {
                let floor = self.floor()?;
                return self.floors.refuse(floor, self.records.error(fault));
            }
            Err(fault) => {
                return Err(self
                    .records
                    .error(fault)
                    .with_hint("this row may belong to any of the floors, so none of them is counted"));
            }
        };
        let floor = self.floor()?;
        let Reader { records, schema, .. } = self;
        let line = records.lines_before + 1;
        let row = ValidRow {
            floor,
            tile,
            line,
            is_ragged: records.row.len() != schema.width(),
            cell: |index| records.row.cell(index),
            place: |fault| records.error(fault),
        };
        self.audit.add_row(schema, row, self.floors)?;
        self.has_had_row = true;
        if trim_start(records.text()).starts_with(b"#") {
            self.commented.get_or_insert(CommentedRow { floor, line });
        }
        Ok(())
    }

    /// The floor that the present row names.
    fn floor(&mut self) -> Result<usize> {
        let Reader { records, schema, floors, heading, .. } = self;
        let refuse = |column: usize, cause: &str| records.error(BadCell::new(column, cause));
        let is_cut_short = |&&column: &&usize| records.row.bytes(column).trim_ascii_end().ends_with("…".as_bytes());
        if let Some(&column) = schema.key_columns.iter().find(|column| heading.is_boxed && is_cut_short(column)) {
            return Err(refuse(column, "this id has been cut short to fit the box; save the table as CSV"));
        }
        let floor = match schema.keys[..] {
            [] => floors.floor_of(b""),
            [KeySource::Column(column)] => floors.floor_of(records.row.bytes(column)),
            _ => id_of(&schema.keys, |column| records.row.cell(column)).and_then(|id| floors.floor_of(&id)),
        };
        let place = || refuse(schema.key_columns.first().copied().unwrap_or(0), "");
        floor.map_err(|error| if error.kind() == ErrorKind::Input { error.at_place_of(&place()) } else { error })
    }

    /// The tile of the present row, if that is valid.
    fn tile(&self) -> std::result::Result<Hex, BadCell> {
        let (row, schema) = (&self.records.row, &self.schema);
        if let Some(index) = row.first_filled(schema.width()) {
            let cause = "this row has more cells than the header; a cell with a delimiter in it needs quotes";
            return Err(BadCell::new(index, cause));
        }
        // Any text can pass for an id, so it would not show that a cell before it is missing.
        let id_may_move = schema.key_columns.last().is_some_and(|&id| schema.roles[..id].contains(&Role::Other));
        let hides_gaps = self.heading.delimiter == SPACES || self.heading.has_row_names || id_may_move;
        if hides_gaps && row.len() < schema.width() {
            return Err(BadCell::new(0, "this row has fewer cells than the others, and nothing shows which it lacks"));
        }
        let tile = schema.tile.tile(|index| row.cell(index)).map_err(|fault| match row.len() {
            cells if cells <= fault.index || cells == 1 && schema.width() > 1 => self.too_few_cells(),
            _ => fault,
        })?;
        match schema.empty_key(|index| row.cell(index)) {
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
        let is_types = || !self.has_had_row && boxes::is_type(&row.cell(self.schema.tile.first()).start());
        let is_of_box = self.heading.is_boxed && (is_types() || boxes::is_footer(self.records.text()));
        // Tables that were joined repeat their header.
        is_blank || is_of_box || is_border(self.records.text()) || self.as_header() == self.header
    }

    fn as_header(&self) -> Vec<String> {
        self.records.row.names().iter().map(|name| folded(name)).collect()
    }

    /// Whether a bad row is surely of the floor that the cells in the places of its keys name.
    fn trusts_id(&self) -> bool {
        self.schema
            .key_columns
            .iter()
            .all(|&column| !self.records.row.cell(column).is_empty() && self.trusts_key(column))
    }

    fn trusts_key(&self, id: usize) -> bool {
        let (row, schema) = (&self.records.row, &self.schema);
        let has_all_cells = row.len() >= schema.width() && row.first_filled(schema.width()).is_none();
        // A spreadsheet fills up a row whose cells have moved, so only an empty cell is left to show that.
        let could_be_of = |column: usize| schema.roles.get(column).is_some_and(|role| role.admits(row.cell(id)));
        let may_have_moved_left = row.cell(schema.width() - 1).is_empty() && could_be_of(id + 1);
        let may_have_moved_right = (0..id).any(|column| row.cell(column).is_empty()) && could_be_of(id - 1);
        let is_another_header = TileColumns::among(&self.as_header()).is_some();
        has_all_cells && !may_have_moved_left && !may_have_moved_right && !is_another_header
    }
}
