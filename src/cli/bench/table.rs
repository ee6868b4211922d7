//! A benchmark's rows in each format.

use std::time::Duration;

use bytesize::ByteSize;
use hexfloor::Kernel;
use itertools::Itertools;
use serde_json::{Value, json};

use super::baseline::Baseline;
use crate::cli::arguments::TableFormat;
use crate::cli::fields::csv_header_and_row;
use crate::cli::stats::rate;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One case on one day.
#[derive(Default)]
pub struct Row {
    pub day: u64,
    pub kernel: Kernel,
    pub threads: usize,
    pub black: u64,
    /// In the order in which they were taken.
    pub times: Vec<Duration>,
    pub cell_updates: u64,
    pub threads_used: usize,
    pub peak_memory: Option<u64>,
}

impl Row {
    pub fn median(&self) -> Duration {
        let times = self.times.iter().sorted().collect_vec();
        (*times[(times.len() - 1) / 2] + *times[times.len() / 2]) / 2
    }

    fn fastest(&self) -> Duration {
        self.times.iter().copied().min().unwrap_or_default()
    }

    pub fn spread(&self) -> f64 {
        let slowest = self.times.iter().copied().max().unwrap_or_default();
        rounded((slowest - self.fastest()).as_secs_f64() / self.median().as_secs_f64().max(1e-9))
    }

    pub fn rate(&self) -> f64 {
        rate(self.cell_updates, self.median())
    }
}

pub fn rounded(share: f64) -> f64 {
    (share * 1e4).round() / 1e4
}

/// What all rows share.
pub struct Table {
    pub format: TableFormat,
    pub cpu: String,
    /// For one core.
    pub limit: Option<f64>,
    pub input: String,
    pub digest: String,
    pub rule: String,
    pub baseline: Option<Baseline>,
}

impl Table {
    /// The `rows` of one day.
    pub fn text(&self, rows: &[Row], with_header: bool) -> String {
        let (headers, lines): (Vec<String>, Vec<String>) = rows
            .iter()
            .map(|row| match self.format {
                TableFormat::Text => self.aligned(row, rows),
                TableFormat::Csv => csv_header_and_row(&self.object(row)),
                TableFormat::Jsonl => (String::new(), self.object(row).to_string()),
            })
            .unzip();
        let header = headers.first().filter(|header| with_header && !header.is_empty());
        header.into_iter().chain(&lines).join("\n") + "\n"
    }

    fn share_of_limit(&self, row: &Row) -> Option<f64> {
        Some(rounded(row.rate() / (self.limit? * row.threads_used as f64)))
    }

    fn object(&self, row: &Row) -> Value {
        let mut object = json!({
            "day": row.day, "kernel": row.kernel.name(), "threads": row.threads, "black": row.black,
            "repeats": row.times.len(), "median_seconds": row.median().as_secs_f64(), "spread": row.spread(),
            "cell_updates_per_second": row.rate(), "cpu": self.cpu,
            "version": VERSION, "input": self.input, "digest": self.digest, "rule": self.rule,
            "threads_used": row.threads_used, "peak_memory_bytes": row.peak_memory,
            "fastest_seconds": row.fastest().as_secs_f64(), "share_of_limit": self.share_of_limit(row),
            "samples": row.times.iter().map(Duration::as_secs_f64).collect_vec(),
        });
        if let Some(baseline) = &self.baseline {
            let comparison = baseline.compare(row, &self.digest, &self.rule);
            object["baseline_seconds"] = comparison.seconds.into();
            object["ratio"] = comparison.ratio.into();
            object["verdict"] = comparison.verdict.into();
        }
        object
    }

    /// The header, and `row` among the `others` of its day.
    fn aligned(&self, row: &Row, others: &[Row]) -> (String, String) {
        let known = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
        let alone = others.iter().find(|other| (other.kernel, other.threads) == (row.kernel, 1));
        let mut columns = vec![
            ("day", 7, row.day.to_string()),
            ("kernel", 8, row.kernel.to_string()),
            ("threads", 7, row.threads.to_string()),
            ("black", 11, row.black.to_string()),
            ("median", 10, format!("{:.3?}", row.median())),
            ("spread", 7, format!("{:.1}%", 100.0 * row.spread())),
            ("cell updates/s", 14, format!("{:.3e}", row.rate())),
            ("speed-up", 8, known(alone.map(|alone| format!("{:.2}x", alone.median().div_duration_f64(row.median()))))),
            ("used", 4, row.threads_used.to_string()),
            ("memory", 9, known(row.peak_memory.map(|bytes| ByteSize(bytes).to_string().replace(' ', "")))),
            ("fastest", 10, format!("{:.3?}", row.fastest())),
            ("of limit", 8, known(self.share_of_limit(row).map(|share| format!("{:.1}%", 100.0 * share)))),
        ];
        if let Some(baseline) = &self.baseline {
            let comparison = baseline.compare(row, &self.digest, &self.rule);
            let time = comparison.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            columns.extend([
                ("baseline", 10, known(time.map(|time| format!("{time:.3?}")))),
                ("ratio", 6, known(comparison.ratio.map(|ratio| format!("{ratio:.2}x")))),
                ("verdict", 0, comparison.verdict.to_owned()),
            ]);
        }
        let Table { cpu, input, digest, rule, .. } = self;
        let names = columns.iter().map(|(name, width, _)| format!("{name:>width$}")).join("  ");
        (
            format!("CPU: {cpu}; hexfloor {VERSION}; input {input}; digest {digest}; rule {rule}\n{names}"),
            columns.iter().map(|(_, width, cell)| format!("{cell:>width$}")).join("  "),
        )
    }
}
