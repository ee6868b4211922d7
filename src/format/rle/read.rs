//! Reads RLE as a stream.

use super::header::{Header, is_runs, starts_header};
use super::runs::ShortRuns;
use crate::error::{Error, ErrorKind, Result, Spot};
use crate::format::stream::{ByteStream, fill};
use crate::format::{Format, LoadNote, Metadata, golly};
use crate::geometry::{Hex, Span};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Sink, Word};
use crate::support::memory::filled;
use crate::text::{end_of_whole_characters, first_character, printable, trim_start, without_bom};

/// A header line longer than this is refused. Comments may be of any length.
const MAX_HEADER_BYTES: usize = 4096;

const DANGLING_COUNT: &str = "the pattern ends in a run count; expected `b`, `o` or `$` (is it cut short?)";

const LOOKS_CUT: &str = "the file looks cut: it has no `!`, and its rows do not reach a height in its header; \
                         if it is whole, a `!` at its end accepts it";

pub(in crate::format) fn read(
    mut input: ByteStream<'_>,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Metadata> {
    let mut reader = Parser::new(rule, sink);
    let mut buffer = filled(0, engine.tuning.chunk_bytes as u64)?;
    // The bytes at the buffer's start that are left from the last chunk.
    let mut kept = 0;
    loop {
        engine.cancel.check()?;
        let filled = kept + fill(&mut input, &mut buffer[kept..])?;
        if filled < buffer.len() {
            reader.read(&buffer[..filled])?;
            return reader.finish(&buffer[..filled]);
        }
        let end = end_of_whole_characters(&buffer);
        reader.read(&buffer[..end])?;
        buffer.copy_within(end.., 0);
        kept = filled - end;
    }
}

struct Parser<'a> {
    header: Header,
    /// The rule of an `#r` line. It counts only if the header names none.
    commented_rule: Option<Result<Rule>>,
    sink: &'a mut dyn Sink,
    line: u64,
    /// Characters so far in this line.
    column: u64,
    after_cr: bool,
    /// The comment, header or line after the `!` that is being read, and the column where it starts.
    text_line: Option<(Vec<u8>, u64)>,
    /// Whether a line other than a `#CXRLE` has come, and a `#CXRLE` line that came after that.
    is_below_top: bool,
    late_cxrle: Option<u64>,
    has_size: bool,
    has_data: bool,
    ended: bool,
    count: Option<u64>,
    /// Where the count's last digit stands.
    count_end: (u64, u64),
    /// The next tile, and the first of its row. Runs of white may pass any limit.
    q: i128,
    row_start: i128,
    r: i128,
    /// Whether the present row has a black tile.
    row_has_begun: bool,
}

impl<'a> Parser<'a> {
    fn new(rule: Option<Rule>, sink: &'a mut dyn Sink) -> Self {
        Parser {
            header: Header::new(rule),
            commented_rule: None,
            sink,
            line: 1,
            column: 0,
            after_cr: false,
            text_line: None,
            is_below_top: false,
            late_cxrle: None,
            has_size: false,
            has_data: false,
            ended: false,
            count: None,
            count_end: (0, 0),
            q: 0,
            row_start: 0,
            r: 0,
            row_has_begun: false,
        }
    }

    fn read(&mut self, text: &[u8]) -> Result<()> {
        let mut at = 0;
        while at < text.len() {
            let placed = |error: Error, parser: &Self| error.at(Spot::new(parser.line, parser.column.max(1), text, at));
            at += match self.read_short_runs(&text[at..]).map_err(|error| placed(error, self))? {
                0 => self.read_character(text, at)?,
                bytes => bytes,
            };
        }
        Ok(())
    }

    /// Returns how many bytes it has taken.
    fn read_short_runs(&mut self, text: &[u8]) -> Result<usize> {
        let is_between_runs = self.has_data && !self.ended && self.count.is_none() && self.text_line.is_none();
        let is_far_from_limit = self.q.abs().max(self.r.abs()) < i128::from(Hex::LIMIT - 64);
        if !is_between_runs || !is_far_from_limit {
            return Ok(0);
        }
        let runs = ShortRuns::of(text);
        if runs.black != 0 {
            let first = Hex::new(self.q as i64, self.r as i64);
            let tiles = Word { r: 0, slot: 0, bits: runs.black };
            let torus = self.header.rule.and_then(Rule::torus);
            if torus.is_some_and(|torus| !golly::fits(torus, first.r, tiles.columns().moved(first.q))) {
                return Ok(0);
            }
            golly::as_in_golly(self.sink, torus, |sink| tiles.moved(first).try_for_each(|word| sink.add(word)))?;
            self.row_has_begun = true;
        }
        self.q += i128::from(runs.tiles);
        self.column += runs.bytes as u64;
        self.after_cr &= runs.bytes == 0;
        Ok(runs.bytes)
    }

    /// Returns the bytes that it has used.
    fn read_character(&mut self, text: &[u8], at: usize) -> Result<usize> {
        let byte = text[at];
        let after_cr = std::mem::replace(&mut self.after_cr, byte == b'\r');
        if matches!(byte, b'\n' | b'\r') {
            self.end_text_line()?;
            self.line += u64::from(!(after_cr && byte == b'\n'));
            self.column = 0;
            return Ok(1);
        }
        self.column += u64::from(byte & 0xc0 != 0x80);
        match &mut self.text_line {
            Some((line, _)) if line.len() <= MAX_HEADER_BYTES => line.push(byte),
            // A header line that is too long is refused now, since it may never end.
            Some((line, _)) if !self.ended && !line.starts_with(b"#") => self.end_text_line()?,
            Some(_) => {}
            None if self.ended => self.text_line = Some((vec![byte], self.column)),
            None => {
                let read = if byte.is_ascii() { self.read_data(byte).map(|()| 1) } else { space_at(&text[at..]) };
                return read.map_err(|error| error.at(Spot::new(self.line, self.column.max(1), text, at)));
            }
        }
        Ok(1)
    }

    #[inline]
    fn read_data(&mut self, byte: u8) -> Result<()> {
        match byte {
            b'0'..=b'9' => {
                self.check_count_is_attached()?;
                let count =
                    self.count.unwrap_or(0).checked_mul(10).and_then(|count| count.checked_add((byte - b'0').into()));
                self.count = Some(count.ok_or_else(|| invalid("the run count overflows 64 bits"))?);
                self.count_end = (self.line, self.column);
            }
            b'b' | b'.' => {
                let count = self.take_count()?;
                self.q += count;
            }
            b'o' | b'A' => {
                let count = self.take_count()?;
                let first = Hex::checked(self.q, self.r)?;
                let last = Hex::checked(self.q + count - 1, self.r)?;
                let torus = self.header.rule.and_then(Rule::torus);
                golly::as_in_golly(self.sink, torus, |sink| sink.add_run(first.r, Span::new(first.q, last.q)))?;
                self.q += count;
                self.row_has_begun = true;
            }
            b'$' => {
                let count = self.take_count()?;
                self.r += count;
                self.row_start -= count;
                self.q = self.row_start;
                self.row_has_begun = false;
            }
            b'!' if self.count.is_some() => return Err(invalid(DANGLING_COUNT)),
            b'!' => self.ended = true,
            b' ' | b'\t' => {}
            b'#' => self.text_line = Some((vec![byte], self.column)),
            b'x' | b'X' if !self.has_size && !self.has_data => {
                self.has_size = true;
                self.text_line = Some((vec![byte], self.column));
            }
            _ => return Err(unexpected(byte.into())),
        }
        Ok(())
    }

    #[inline]
    fn take_count(&mut self) -> Result<i128> {
        if !self.has_data {
            self.start_data()?;
        }
        self.check_count_is_attached()?;
        match self.count.take() {
            Some(0) => Err(invalid("a run count of 0; expected at least 1")),
            count => Ok(count.unwrap_or(1).into()),
        }
    }

    /// Golly drops a count that a space follows, and its author hardly meant that. A count that a
    /// line break cuts off is read as Golly reads it.
    #[inline]
    fn check_count_is_attached(&self) -> Result<()> {
        let (line, column) = self.count_end;
        if self.count.is_some() && line == self.line && column + 1 != self.column {
            return Err(invalid("a space follows a run count; expected `b`, `o` or `$` right after it"));
        }
        Ok(())
    }

    #[cold]
    fn start_data(&mut self) -> Result<()> {
        self.rule()?;
        let (x, y) = self.header.corner();
        self.q = i128::from(x) - i128::from(y);
        self.r = y.into();
        self.row_start = self.q;
        self.has_data = true;
        Ok(())
    }

    /// Settles the rule, once all lines that could name it are read.
    fn rule(&mut self) -> Result<Rule> {
        let missing =
            || Error::new(ErrorKind::Rule, "the RLE names no rule, which to Golly means Life on a square grid");
        if self.header.rule.is_none() {
            self.header.rule = self.commented_rule.take().transpose()?;
        }
        self.header.rule.ok_or_else(missing)
    }

    fn end_text_line(&mut self) -> Result<()> {
        let Some((line, column)) = self.text_line.take() else { return Ok(()) };
        let line_number = self.line;
        let placed = |error: Error| error.at(Spot::new(line_number, column, &line, 0));
        if self.ended {
            return check_remark(&line).map_err(placed);
        }
        if !line.starts_with(b"#CXRLE") {
            self.is_below_top = true;
        } else if self.is_below_top {
            self.late_cxrle = Some(self.line);
        }
        if !Header::is_directive(&line) {
            return Ok(());
        }
        if self.has_data {
            return Err(placed(invalid("this line comes after pattern data; expected it above the header")));
        }
        if line.len() > MAX_HEADER_BYTES {
            return Err(placed(invalid("the line is too long for a header, which has at most 4 KiB")));
        }
        let text = String::from_utf8_lossy(&line);
        match Header::rule_comment(&text) {
            Some(rule) => self.commented_rule = Some(rule.parse().map_err(placed)),
            None => self.header.read_line(&text).map_err(placed)?,
        }
        Ok(())
    }

    /// Whether a pattern without a `!` has all the rows that its header gives.
    fn reaches_height(&self) -> bool {
        let Some(height) = self.header.height() else { return false };
        if !self.has_data {
            return height == 0;
        }
        let rows = self.r - i128::from(self.header.corner().1) + i128::from(self.row_has_begun);
        // Some programs write a height of 0 for any pattern.
        height > 0 && rows >= height.into()
    }

    /// Checks that the pattern is whole. `text` is the end of the file, for an error.
    fn finish(mut self, text: &[u8]) -> Result<Metadata> {
        self.end_text_line()?;
        let fault = match self.count {
            Some(_) => Some(DANGLING_COUNT),
            None if !self.has_size && !self.has_data => Some("the RLE has no header and no pattern (is it cut short?)"),
            None if !self.ended && !self.reaches_height() => Some(LOOKS_CUT),
            None => None,
        };
        if let Some(fault) = fault {
            return Err(invalid(fault).at(Spot::new(self.line, self.column + 1, text, text.len())));
        }
        let notes = self.late_cxrle.map(LoadNote::LateCxrle).into_iter().collect();
        Ok(Metadata { format: Format::Rle, rule: self.rule()?, day: self.header.generation, notes, history: None })
    }
}

/// Refuses a `line` after the `!` that holds more tiles.
fn check_remark(line: &[u8]) -> Result<()> {
    let line = trim_start(without_bom(line));
    // A name such as `bob` is runs too.
    let is_pattern = is_runs(line) && line.iter().any(|byte| b"$!".contains(byte));
    if starts_header(line) || is_pattern {
        return Err(invalid("a second pattern follows the `!`; give each pattern a file of its own"));
    }
    Ok(())
}

#[cold]
fn space_at(text: &[u8]) -> Result<usize> {
    match first_character(text) {
        Some(space) if space.is_whitespace() => Ok(space.len_utf8()),
        Some(character) => Err(unexpected(character)),
        None => Err(invalid("this is not text, or it has an encoding other than UTF-8 or UTF-16 with a BOM")),
    }
}

#[cold]
fn unexpected(character: char) -> Error {
    let shown = printable(character.to_string());
    let note = match character {
        'x' | 'X' => " (a second header, or a multi-state pattern?)",
        'B'..='W' | 'p'..='y' => " (multi-state patterns are not supported)",
        _ => "",
    };
    invalid(&format!("unexpected `{shown}`{note}; expected a run count, `b`, `o`, `$` or `!`"))
}

#[cold]
fn invalid(cause: &str) -> Error {
    Error::new(ErrorKind::Input, cause)
}
