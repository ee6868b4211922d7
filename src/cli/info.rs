//! `hexfloor info`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hexfloor::{Contents, Count, Format};
use itertools::Itertools;
use serde::Serialize;

use super::arguments::{FILE_HELP, FloorArguments, TableFormat};
use super::files;
use super::identity::{Identity, check_not_input};
use super::rows::{Digest, RowWriter, TableRow};
use super::stats::{ExtentColumns, Sides, extent_text};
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
        check_not_input("standard output", Identity::of_standard_output(), &self.file)?;
        let row = InfoRow(files::contents(&self.file, &options)?);
        Ok(io::stdout().write_all(&RowWriter::new(self.format).bytes([row])?)?)
    }
}

struct InfoRow(Contents);

#[derive(Serialize)]
struct InfoFields<Counts> {
    format: &'static str,
    rule: String,
    day: u64,
    black: u64,
    digest: Digest,
    start_digest: Option<Digest>,
    counts: Option<Counts>,
}

#[derive(Serialize)]
struct CountKeys {
    day: u64,
    black: u64,
}

#[derive(Serialize)]
#[serde(untagged)]
enum AllFields {
    Csv(InfoFields<String>, ExtentColumns),
    Json {
        #[serde(flatten)]
        fields: InfoFields<Vec<CountKeys>>,
        extent: Option<Sides>,
    },
}

impl InfoRow {
    /// A checkpoint's `counts` are as the format can hold them.
    fn with_counts<Counts>(&self, counts: Counts) -> InfoFields<Counts> {
        let Contents { state, format, digest, start_digest, .. } = &self.0;
        InfoFields {
            format: match format {
                _ if start_digest.is_some() => "checkpoint",
                Format::TileList => "list",
                Format::Table => "table",
                Format::Rle => "rle",
                _ => "snapshot",
            },
            rule: state.rule.to_string(),
            day: state.day,
            black: state.floor.count(),
            digest: Digest(*digest),
            start_digest: start_digest.map(Digest),
            counts: start_digest.map(|_| counts),
        }
    }
}

impl TableRow for InfoRow {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        let InfoFields { format, rule, day, black, digest, start_digest, .. } = self.with_counts(());
        let extent = extent_text(self.0.state.floor.extent());
        write!(
            out,
            "format: {format}\nrule:   {rule}\nday:    {day}\nblack:  {black}\nextent: {extent}\ndigest: {digest}"
        )?;
        if let Some(start_digest) = start_digest {
            write!(out, "\nstart:  {start_digest}")?;
        }
        self.0.counts.iter().try_for_each(|Count { day, black }| write!(out, "\nDay {day}: {black}"))
    }

    fn fields(&self, format: TableFormat) -> impl Serialize {
        let extent = self.0.state.floor.extent().map(Sides::of);
        let counts = self.0.counts.iter();
        if format == TableFormat::Jsonl {
            let counts = counts.map(|&Count { day, black }| CountKeys { day, black });
            return AllFields::Json { fields: self.with_counts(counts.collect()), extent };
        }
        let counts = counts.map(|Count { day, black }| format!("{day}:{black}")).join(" ");
        AllFields::Csv(self.with_counts(counts), Sides::columns(extent))
    }
}
