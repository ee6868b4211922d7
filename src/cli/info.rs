//! `hexfloor info`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hexfloor::{Contents, Count, Format, History};
use itertools::Itertools;
use serde_json::{Value, json};

use super::arguments::{FILE_HELP, FloorArguments, TableFormat};
use super::files;
use super::rows::{Digest, Fields, RowWriter, TableRow, extent_fields, extent_text};
use super::terminal::note_no_effect;

const EXAMPLES: &str = "\
Examples:
  hexfloor info tiles.txt
  hexfloor info run.hexf --format jsonl";

/// Say what a file holds, without simulating it
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct InfoCommand {
    #[arg(help = FILE_HELP)]
    file: PathBuf,

    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,

    #[command(flatten)]
    floor: FloorArguments,
}

impl InfoCommand {
    pub fn execute(self) -> Result<()> {
        let options = self.floor.options();
        note_no_effect("--ignore-forecast", options.ignore_forecast, "where nothing is simulated");
        files::printing_gate([(files::INPUT, &*self.file)])?;
        let row = InfoRow(files::contents(&self.file, &options)?);
        Ok(io::stdout().write_all(&RowWriter::new(self.format).bytes([row])?)?)
    }
}

struct InfoRow(Contents);

impl InfoRow {
    fn format_name(&self) -> &'static str {
        match self.0.format {
            _ if self.0.history.is_some() => "checkpoint",
            Format::TileList => "list",
            Format::Table => "table",
            Format::Rle => "rle",
            _ => "snapshot",
        }
    }
}

impl TableRow for InfoRow {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let Contents { state, history, .. } = &self.0;
        writeln!(out, "format: {}", self.format_name())?;
        writeln!(out, "rule:   {}\nday:    {}\nblack:  {}", state.rule, state.day, state.floor.count())?;
        write!(out, "extent: {}\ndigest: {}", extent_text(state.floor.extent()), Digest(state.digest()))?;
        let Some(history) = history else { return Ok(()) };
        write!(out, "\nstart:  {}", Digest(history.start_digest()))?;
        history.counts().iter().try_for_each(|Count { day, black }| write!(out, "\nDay {day}: {black}"))
    }

    fn fields(&self, format: TableFormat) -> Fields {
        let Contents { state, history, .. } = &self.0;
        let start_digest = history.as_ref().map(History::start_digest);
        let counts = history.as_ref().map_or(&[][..], History::counts);
        let extent = state.floor.extent();
        let counts: Value = match format {
            TableFormat::Csv => counts.iter().map(|Count { day, black }| format!("{day}:{black}")).join(" ").into(),
            _ => counts.iter().map(|Count { day, black }| json!({ "day": day, "black": black })).collect(),
        };
        let mut fields: Fields = vec![
            ("format", self.format_name().into()),
            ("rule", state.rule.to_string().into()),
            ("day", state.day.into()),
            ("black", state.floor.count().into()),
            ("digest", Digest(state.digest()).into()),
            ("start_digest", start_digest.map(Digest).into()),
            ("counts", start_digest.and(Some(counts)).into()),
        ];
        match format {
            TableFormat::Csv => fields.extend(extent_fields(extent)),
            _ => fields.push(("extent", extent.map(|_| Value::from_iter(extent_fields(extent))).into())),
        }
        fields
    }
}
