//! The public ways from a floor to bytes.

use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::{Format, Output, list, rle, snapshot, table};
use crate::error::{Error, Result};
use crate::format::output;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{State, Stream};
use crate::support::options::Options;
use crate::support::system::paths::Compression;
use crate::support::threads::Cancel;

/// What a user should know about a floor that was saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SaveNote {
    /// The floor was on this day, but a tile list or a table is always day 0.
    DayLost(u64),
    /// The RLE has tiles further than a billion from the origin.
    BeyondGolly,
    /// The floor follows this rule, but a table holds neither rule nor day.
    RuleLost(Rule),
}

impl fmt::Display for SaveNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SaveNote::DayLost(day) => {
                write!(f, "this format holds no day, so day {day} will be read back as day 0; .hexf keeps it")
            }
            SaveNote::RuleLost(rule) => {
                write!(f, "a table holds neither the day nor the rule {rule}; .hexf keeps both")
            }
            SaveNote::BeyondGolly => {
                f.write_str("some tiles lie beyond the +/- 1e9 that Golly can read; hexfloor reads them back")
            }
        }
    }
}

struct Cancellable<'a, W>(W, &'a Cancel);

impl<W: Write> Write for Cancellable<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.check().map_err(Error::into_io)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl State {
    /// Replaces `path` atomically. Its extension chooses the format: `.hexf`, `.rle`, `.txt` or `.csv`,
    /// perhaps followed by `.gz` or `.zst`. If `options` cancel it, `path` stays as it was.
    pub fn save(&self, path: impl AsRef<Path>, options: &Options) -> Result<Option<SaveNote>> {
        let engine = Engine::new(options)?;
        self.wrapped(&engine.budget)?.saved().save(path.as_ref(), &engine)
    }

    /// Fails now if a later day of this state could not be saved to `path`, as far as that can be
    /// known. It leaves an existing file as it is.
    pub fn check_save(&self, path: impl AsRef<Path>) -> Result<()> {
        check_save(self.rule, path.as_ref())
    }

    /// Writes the state to a stream.
    ///
    /// ```
    /// use hexfloor::{Floor, Format, State};
    ///
    /// let mut rle = Vec::new();
    /// State::from("e\nse\n".parse::<Floor>()?).write(Format::Rle, &mut rle)?;
    /// assert_eq!(rle, b"#CXRLE Pos=1,0 Gen=0\nx = 1, y = 2, rule = B2/S12H\no$o!\n");
    /// # Ok::<(), hexfloor::Error>(())
    /// ```
    pub fn write(&self, format: Format, writer: impl Write) -> Result<Option<SaveNote>> {
        let engine = Engine::single();
        let state = self.wrapped(&engine.budget)?;
        let note = state.saved().check_fits(format)?;
        state.saved().write_buffered(format, &engine, writer)?.flush()?;
        Ok(note)
    }

    pub(crate) fn saved(&self) -> Saved<'_> {
        Saved { floor: &self.floor, rule: self.rule, day: self.day }
    }
}

pub(crate) fn check_save(rule: Rule, path: &Path) -> Result<()> {
    if Format::of_name(path)?.0 == Format::TileList {
        list::check_rule(rule).map_err(|error| error.in_file(path))?;
    }
    output::check(path, Output::Floor)
}

/// Whether `path` names a snapshot that is not compressed.
pub(crate) fn is_plain_snapshot(path: &Path) -> bool {
    matches!(Format::of_name(path), Ok((Format::Snapshot, None)))
}

/// A state as the writers take it. Its tiles lie on the rule's torus, if there is one.
#[derive(Clone, Copy)]
pub(crate) struct Saved<'a> {
    pub floor: &'a dyn Stream,
    pub rule: Rule,
    pub day: u64,
}

impl Saved<'_> {
    pub fn save(self, path: &Path, engine: &Engine) -> Result<Option<SaveNote>> {
        let (format, compression) = Format::of_name(path)?;
        let note = self.check_fits(format).map_err(|error| error.in_file(path))?;
        replace_compressed(path, compression, &engine.cancel, |out| {
            self.write_buffered(format, engine, out).map(drop)
        })?;
        Ok(note)
    }

    fn check_fits(self, format: Format) -> Result<Option<SaveNote>> {
        crate::support::days::check_day(self.day)?;
        Ok(match format {
            Format::TileList => {
                list::check_rule(self.rule)?;
                list::check_size(self.floor)?;
                (self.day != 0).then_some(SaveNote::DayLost(self.day))
            }
            Format::Rle => rle::is_beyond_golly(self.rule, self.floor.extent()).then_some(SaveNote::BeyondGolly),
            Format::Snapshot => None,
            Format::Table if self.rule != Rule::default() => Some(SaveNote::RuleLost(self.rule)),
            Format::Table => (self.day != 0).then_some(SaveNote::DayLost(self.day)),
        })
    }

    fn write_buffered<W: Write>(self, format: Format, engine: &Engine, writer: W) -> Result<W> {
        let mut out = BufWriter::with_capacity(64 << 10, writer);
        match format {
            Format::TileList => self.floor.for_each(&mut |floor| Ok(list::write(floor, &mut out)?))?,
            Format::Table => {
                out.write_all(table::HEADER)?;
                self.floor.for_each(&mut |floor| Ok(table::write_rows(floor, &mut out)?))?;
            }
            Format::Rle => rle::write(self.rule, self.day, self.floor, &mut out)?,
            Format::Snapshot => snapshot::write(self, None, engine, &mut out)?,
        }
        Ok(out.into_inner().map_err(|error| error.into_error())?)
    }
}

/// Replaces `path` with what `write` produces, compressed as asked.
pub(super) fn replace_compressed(
    path: &Path,
    compression: Option<Compression>,
    cancel: &Cancel,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    output::replace(path, |out| {
        let mut out = Cancellable(out, cancel);
        // The fastest levels: at the default ones, compression takes longer than simulating.
        match compression {
            None => write(&mut out)?,
            Some(Compression::Gzip) => {
                let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::new(2));
                write(&mut encoder)?;
                encoder.finish()?;
            }
            Some(Compression::Zstd) => {
                let mut encoder = zstd::Encoder::new(out, 1)?;
                encoder.include_checksum(true)?;
                write(&mut encoder)?;
                encoder.finish()?;
            }
        }
        Ok(())
    })
}
