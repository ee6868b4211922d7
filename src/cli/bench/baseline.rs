//! A table that `bench` wrote earlier, in any format and by any release.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use hexfloor::Kernel;
use serde_json::Value;

use super::table::{Timing, rounded};
use super::verdict::{Comparison, Verdict};
use crate::cli::files;

/// By day, kernel and threads. Where tables were appended to one file, the last counts.
pub struct Baseline(HashMap<(u64, Kernel, usize), Old>);

struct Old {
    black: u64,
    seconds: f64,
    spread: f64,
    /// The first release wrote neither.
    digest: Option<String>,
    rule: Option<String>,
}

/// A row's values by the names that they have in CSV.
type Cells = HashMap<String, String>;

impl Baseline {
    pub fn read(path: &Path) -> Result<Baseline> {
        let text = String::from_utf8_lossy(&files::read_text(path)?).replace("\r\n", "\n").replace('\r', "\n");
        let rows = match text.trim_start() {
            start if start.starts_with('{') => json_rows(&text)?,
            start if start.starts_with("CPU:") => text_rows(&text),
            _ => csv_rows(&text)?,
        };
        ensure!(!rows.is_empty(), "there are no rows; --baseline takes a table that `bench` wrote");
        let case = |fields: &Cells| -> Result<_> {
            let [digest, rule] = ["digest", "rule"].map(|key| fields.get(key).cloned());
            let key = (get(fields, "day")?, get(fields, "kernel")?, get(fields, "threads")?);
            let seconds: f64 = get(fields, "median_seconds")?;
            let spread: f64 = get(fields, "spread")?;
            ensure!(
                [seconds, spread].iter().all(|value| (0.0..f64::INFINITY).contains(value)),
                "a time or its spread is out of range"
            );
            Ok((key, Old { black: get(fields, "black")?, seconds, spread, digest, rule }))
        };
        rows.iter()
            .map(|(line, fields)| case(fields).with_context(|| format!("line {line}")))
            .collect::<Result<_>>()
            .map(Baseline)
    }

    pub fn compare(&self, row: &Timing, digest: &str, rule: &str) -> Comparison {
        let Some(old) = self.0.get(&(row.day, row.kernel, row.threads)) else {
            return Comparison::without_times(Verdict::NotInBaseline);
        };
        let new = row.median().as_secs_f64().max(1e-9);
        let verdict = if old.digest.as_ref().is_some_and(|old| old != digest) {
            Verdict::InputDiffers
        } else if old.rule.as_ref().is_some_and(|old| old != rule) {
            Verdict::RuleDiffers
        } else if old.black != row.black {
            Verdict::CountDiffers
        } else if row.is_idle {
            return Comparison::without_times(Verdict::NothingToSimulate);
        } else if (old.seconds - new).abs() <= f64::max(old.spread * old.seconds, row.spread() * new) {
            Verdict::WithinSpread
        } else if new < old.seconds {
            Verdict::Faster
        } else {
            Verdict::Slower
        };
        Comparison { seconds: Some(old.seconds), ratio: Some(rounded(old.seconds / new)), interval: None, verdict }
    }
}

fn get<T: std::str::FromStr>(fields: &Cells, key: &str) -> Result<T> {
    let Some(text) = fields.get(key) else {
        bail!("there is no `{key}`; --baseline takes a table as `bench` wrote it")
    };
    text.parse()
        .ok()
        .with_context(|| format!("`{}` is no value for `{key}`", hexfloor::escape(text.as_bytes(), |_| false)))
}

fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty())
}

fn json_rows(text: &str) -> Result<Vec<(u64, Cells)>> {
    let field = |(key, value): (String, Value)| (key, value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let row = |(number, line): (u64, &str)| {
        let object: serde_json::Map<_, _> =
            serde_json::from_str(line).ok().with_context(|| format!("line {number}: this is no JSON object"))?;
        Ok((number, object.into_iter().map(field).collect()))
    };
    lines(text).map(row).collect()
}

fn csv_rows(text: &str) -> Result<Vec<(u64, Cells)>> {
    let mut rows = Vec::new();
    let mut header = None;
    // A spreadsheet may have saved it again.
    let delimiter = b";\t".iter().copied().find(|&delimiter| text.contains(&format!("day{}", char::from(delimiter))));
    for record in csv::ReaderBuilder::new()
        .delimiter(delimiter.unwrap_or(b','))
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes())
        .records()
    {
        let record = record?;
        match &header {
            _ if record.iter().all(str::is_empty) => {}
            Some(names) if !record.iter().any(|field| field == "median_seconds") => {
                let fields =
                    csv::StringRecord::iter(names).map(str::to_ascii_lowercase).zip(record.iter().map(str::to_owned));
                rows.push((record.position().map_or(0, csv::Position::line), fields.collect()));
            }
            _ => header = Some(record),
        }
    }
    Ok(rows)
}

fn text_rows(text: &str) -> Vec<(u64, Cells)> {
    let mut rows = Vec::new();
    let mut shared = Cells::new();
    for (number, line) in lines(text).filter(|(_, line)| !line.trim_start().starts_with("day")) {
        if line.trim_start().starts_with("CPU:") {
            // The input's name may hold anything, and what follows it takes the place of that.
            let items = line.trim_end().split("; ").filter_map(|item| item.split_once(' '));
            shared = items
                .filter(|(key, _)| ["digest", "rule"].contains(key))
                .map(|(key, value)| (key.to_owned(), value.to_owned()))
                .collect();
            continue;
        }
        let keys = ["day", "kernel", "threads", "black", "median_seconds", "spread"].map(str::to_owned);
        let exponents = [("ns", "e-9"), ("\u{b5}s", "e-6"), ("ms", "e-3"), ("s", ""), ("%", "e-2")];
        let plain = |cell: &str| {
            exponents
                .iter()
                .find_map(|(unit, exponent)| Some(format!("{}{exponent}", cell.strip_suffix(unit)?)))
                .unwrap_or(cell.to_owned())
        };
        rows.push((
            number,
            shared.clone().into_iter().chain(keys.into_iter().zip(line.split_whitespace().map(plain))).collect(),
        ));
    }
    rows
}
