//! `hexfloor info`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hexfloor::report::{Entry, History};
use hexfloor::{Contents, Count, Format};
use itertools::Itertools;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};

use super::arguments::{FILE_HELP, FloorArguments, TableFormat};
use super::cells::Cells;
use super::files;
use super::record::{stint_json, stint_text};
use super::rows::{Digest, Fields, extent_fields, extent_text};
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
        files::output_check([(files::INPUT, &*self.file)])?;
        let contents = files::contents(&self.file, &options)?;
        // A checkpoint may have millions of counts, so they stream.
        let mut out = BufWriter::new(io::stdout().lock());
        match self.format {
            TableFormat::Text => write_text(&contents, &mut out)?,
            TableFormat::Csv => write_csv(&contents, &mut out)?,
            TableFormat::Jsonl => write_json(&contents, &mut out)?,
        }
        Ok(out.flush()?)
    }
}

fn format_name(contents: &Contents) -> &'static str {
    match contents.format {
        _ if contents.history.is_some() => "checkpoint",
        Format::TileList => "list",
        Format::Table => "table",
        Format::Rle => "rle",
        _ => "snapshot",
    }
}

fn write_text(contents: &Contents, out: &mut impl Write) -> io::Result<()> {
    let Contents { state, history, .. } = contents;
    writeln!(out, "format: {}", format_name(contents))?;
    writeln!(out, "rule:   {}\nday:    {}\nblack:  {}", state.rule, state.day, state.floor.count())?;
    writeln!(out, "extent: {}\ndigest: {}", extent_text(state.floor.extent()), Digest(state.digest()))?;
    let Some(history) = history else { return Ok(()) };
    writeln!(out, "start:  {}", Digest(history.start_digest()))?;
    for Entry { count: Count { day, black }, digest, .. } in history.entries() {
        let digest = digest.map(|digest| format!(" {}", Digest(digest)));
        writeln!(out, "Day {day}: {black}{}", digest.unwrap_or_default())?;
    }
    history.stints().iter().try_for_each(|stint| writeln!(out, "stint:  {}", stint_text(stint)))
}

fn first_fields(contents: &Contents) -> Fields {
    let Contents { state, history, .. } = contents;
    vec![
        ("format", format_name(contents).into()),
        ("rule", state.rule.to_string().into()),
        ("day", state.day.into()),
        ("black", state.floor.count().into()),
        ("digest", Digest(state.digest()).into()),
        ("start_digest", history.as_ref().map(|history| Digest(history.start_digest())).into()),
    ]
}

fn write_csv(contents: &Contents, out: &mut impl Write) -> io::Result<()> {
    let history = contents.history.as_ref();
    let pair = |entry: Entry| format!("{}:{}", entry.count.day, entry.count.black);
    let mut fields = first_fields(contents);
    fields.push(("counts", history.map(|history| history.entries().map(pair).join(" ")).into()));
    fields.extend(extent_fields(contents.state.floor.extent()));
    fields.push(("stints", history.map(|history| history.stints().iter().map(stint_text).join(" | ")).into()));
    let mut table = Vec::new();
    Cells::write_row(TableFormat::Csv, true, &mut table, |cells| {
        fields.into_iter().for_each(|(name, value)| cells.any(name, value));
    });
    out.write_all(&table)
}

fn write_json(contents: &Contents, out: &mut impl Write) -> io::Result<()> {
    let history = contents.history.as_ref();
    let extent = contents.state.floor.extent();
    let mut serializer = serde_json::Serializer::new(&mut *out);
    let mut object = serializer.serialize_map(None)?;
    first_fields(contents).iter().try_for_each(|(key, value)| object.serialize_entry(key, value))?;
    object.serialize_entry("counts", &history.map(JsonCounts))?;
    object.serialize_entry("extent", &extent.map(|_| Value::from_iter(extent_fields(extent))))?;
    object.serialize_entry("stints", &history.map(|history| history.stints().iter().map(stint_json).collect_vec()))?;
    object.end()?;
    writeln!(out)
}

struct JsonCounts<'a>(&'a History);

impl Serialize for JsonCounts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.entries().map(|Entry { count: Count { day, black }, digest, .. }| match digest {
            Some(digest) => json!({ "day": day, "black": black, "digest": Value::from(Digest(digest)) }),
            None => json!({ "day": day, "black": black }),
        }))
    }
}
