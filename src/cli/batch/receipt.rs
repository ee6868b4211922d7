//! What a batch's rows do not say, and resuming must know: the rule, and each input's size and time.
//!
//! It is kept as JSON lines in a hidden file beside the output, which docs/formats.md describes.

use std::collections::HashMap;
use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use hexfloor::Options;
use hexfloor::batch::Shard;
use hexfloor::internal::{Draft, paths};
use serde::{Deserialize, Serialize};

use crate::cli::terminal::name;

/// The first line.
#[derive(Serialize, Deserialize)]
pub struct Settings {
    /// As `--rule` gave it.
    pub rule: Option<String>,
    pub shard: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group_by: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore_columns: Vec<String>,
}

impl Settings {
    pub fn of(options: &Options, shard: Shard, group_by: Option<String>) -> Settings {
        let places: Vec<u128> = shard.take(0..).take(2).collect();
        Settings {
            rule: options.rule.map(|rule| rule.to_string()),
            shard: format!("{}/{}", places[0], places[1] - places[0]),
            group_by,
            ignore_columns: options.ignore_columns.clone(),
        }
    }

    /// The options that decide what the rows count, as they were typed.
    pub fn spelt(&self) -> String {
        let spelt =
            |option: &str, value: &String| format!("{option} {}", hexfloor::escape(value.as_bytes(), |_| false));
        let rule = self.rule.as_ref().map_or_else(|| "no --rule".to_owned(), |rule| spelt("--rule", rule));
        rule + &self.group_by.as_ref().map(|column| spelt(" and --group-by", column)).unwrap_or_default()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Stamp {
    bytes: u64,
    /// Since 1970.
    modified: Duration,
}

impl Stamp {
    /// `None` for what is no plain file.
    fn of(metadata: &Metadata) -> Option<Stamp> {
        let modified = metadata.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        metadata.is_file().then_some(Stamp { bytes: metadata.len(), modified })
    }
}

/// By the files' printed names. They are to be taken before any file is read, so that a change from then on shows.
#[derive(Default)]
pub struct Stamps(HashMap<String, Stamp>);

impl Stamps {
    pub fn add(&mut self, file: &Path, metadata: &Metadata) {
        self.0.extend(Stamp::of(metadata).map(|stamp| (name(file), stamp)));
    }
}

/// Each later line.
#[derive(Serialize, Deserialize)]
struct StampedFile {
    file: String,
    #[serde(flatten)]
    stamp: Stamp,
}

pub struct Receipt {
    pub settings: Settings,
    /// By the files' printed names.
    stamps: HashMap<String, Stamp>,
}

fn path_beside(output: &Path) -> io::Result<PathBuf> {
    Ok(paths::hidden_beside(&paths::target_of(output)?, "resume"))
}

impl Receipt {
    pub fn new(settings: Settings, Stamps(stamps): Stamps) -> Receipt {
        Receipt { settings, stamps }
    }

    /// `None` if `output` has none.
    pub fn read(output: &Path) -> Result<Option<Receipt>> {
        let path = path_beside(output)?;
        let Ok(file) = File::open(&path) else { return Ok(None) };
        let read = || -> Result<Receipt> {
            let mut lines = BufReader::new(file).lines();
            let settings = serde_json::from_str(&lines.next().context("it is empty")??)?;
            let mut stamps = HashMap::new();
            for line in lines {
                let StampedFile { file, stamp } = serde_json::from_str(&line?)?;
                stamps.insert(file, stamp);
            }
            Ok(Receipt { settings, stamps })
        };
        read().map(Some).with_context(|| format!("{} is damaged, and the batch can resume without it", name(&path)))
    }

    pub fn write(&self, output: &Path) -> Result<()> {
        let draft = Draft::create(&path_beside(output)?)?;
        let mut out = BufWriter::new(draft.file());
        writeln!(out, "{}", serde_json::to_string(&self.settings)?)?;
        for (file, &stamp) in &self.stamps {
            writeln!(out, "{}", serde_json::to_string(&StampedFile { file: file.clone(), stamp })?)?;
        }
        out.flush()?;
        drop(out);
        Ok(draft.commit()?)
    }

    /// Which of its files `floor` is, or is in. An id may be any text, so its steps are not a path's.
    pub fn file_of(&self, floor: &Path) -> Option<PathBuf> {
        let bytes = floor.as_os_str().as_encoded_bytes();
        let ends = [bytes.len()].into_iter().chain(memchr::memrchr_iter(b'/', bytes));
        ends.map(|end| paths::path_from(&bytes[..end])).find(|file| self.stamps.contains_key(&name(file)))
    }

    /// Whether `file` is one of its files, and was not the same in the `earlier` receipt, or was read otherwise.
    pub fn differs_from(&self, earlier: &Receipt, file: &Path) -> bool {
        let name = name(file);
        let is_read_otherwise = self.settings.ignore_columns != earlier.settings.ignore_columns;
        self.stamps.get(&name).is_some_and(|stamp| is_read_otherwise || earlier.stamps.get(&name) != Some(stamp))
    }

    /// All that can be told without an earlier receipt.
    pub fn is_newer_than(&self, output: &Path) -> impl Fn(&Path) -> bool {
        let written = output.metadata().ok().as_ref().and_then(Stamp::of).map_or(Duration::MAX, |stamp| stamp.modified);
        move |file| self.stamps.get(&name(file)).is_some_and(|stamp| stamp.modified > written)
    }
}
