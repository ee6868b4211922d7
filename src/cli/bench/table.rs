//! A benchmark's rows in each format.

use std::io::{self, Write};
use std::time::Duration;

use bytesize::ByteSize;
use hexfloor::Kernel;
use itertools::Itertools;
use serde::Serialize;

use super::baseline::{Baseline, Comparison};
use crate::cli::arguments::TableFormat;
use crate::cli::rows::{Real, TableRow};
use crate::cli::stats::rate;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// One case on one day.
#[derive(Default)]
pub struct Timing {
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

impl Timing {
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
pub struct Setting {
    pub cpu: String,
    /// For one core.
    pub limit: Option<f64>,
    pub input: String,
    pub digest: String,
    pub rule: String,
    pub baseline: Option<Baseline>,
    /// If a case uses one.
    pub gpu: Option<String>,
}

pub struct TimingRow<'a> {
    pub timing: &'a Timing,
    /// The other cases of its day.
    pub others: &'a [Timing],
    pub setting: &'a Setting,
}

#[derive(Serialize)]
struct TimingFields<'a> {
    day: u64,
    kernel: &'static str,
    threads: usize,
    black: u64,
    repeats: usize,
    median_seconds: Real,
    spread: Real,
    cell_updates_per_second: Real,
    cpu: &'a str,
    version: &'static str,
    input: String,
    digest: &'a str,
    rule: &'a str,
    threads_used: usize,
    peak_memory_bytes: Option<u64>,
    fastest_seconds: Real,
    share_of_limit: Option<Real>,
    /// Not in CSV.
    #[serde(skip_serializing_if = "Option::is_none")]
    samples: Option<Vec<f64>>,
    /// These three are there only with a baseline.
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline_seconds: Option<Option<Real>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ratio: Option<Option<Real>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gpu: Option<&'a str>,
}

impl TableRow for TimingRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        write!(out, "{}", self.columns().iter().map(|(_, width, cell)| format!("{cell:>width$}")).join("  "))
    }

    fn text_header(&self) -> String {
        let Setting { cpu, input, digest, rule, gpu, .. } = self.setting;
        let gpu = gpu.as_ref().map(|name| format!("; GPU: {name}")).unwrap_or_default();
        let names = self.columns().iter().map(|(name, width, _)| format!("{name:>width$}")).join("  ");
        format!("CPU: {cpu}{gpu}; hexfloor {VERSION}; input {input}; digest {digest}; rule {rule}\n{names}\n")
    }

    fn fields(&self, format: TableFormat) -> impl Serialize {
        let TimingRow { timing, setting, .. } = *self;
        let real = |number: f64| format.real(number);
        let comparison = self.comparison();
        TimingFields {
            day: timing.day,
            kernel: timing.kernel.name(),
            threads: timing.threads,
            black: timing.black,
            repeats: timing.times.len(),
            median_seconds: real(timing.median().as_secs_f64()),
            spread: real(timing.spread()),
            cell_updates_per_second: real(timing.rate()),
            cpu: &setting.cpu,
            version: VERSION,
            input: format.path(setting.input.clone()),
            digest: &setting.digest,
            rule: &setting.rule,
            threads_used: timing.threads_used,
            peak_memory_bytes: timing.peak_memory,
            fastest_seconds: real(timing.fastest().as_secs_f64()),
            share_of_limit: self.share_of_limit().map(real),
            samples: (format != TableFormat::Csv).then(|| timing.times.iter().map(Duration::as_secs_f64).collect()),
            baseline_seconds: comparison.as_ref().map(|comparison| comparison.seconds.map(real)),
            ratio: comparison.as_ref().map(|comparison| comparison.ratio.map(real)),
            verdict: comparison.map(|comparison| comparison.verdict),
            gpu: setting.gpu.as_deref(),
        }
    }
}

impl TimingRow<'_> {
    fn share_of_limit(&self) -> Option<f64> {
        let limit = self.setting.limit.filter(|_| self.timing.kernel != Kernel::Gpu)?;
        Some(rounded(self.timing.rate() / (limit * self.timing.threads_used as f64)))
    }

    fn comparison(&self) -> Option<Comparison> {
        let Setting { baseline, digest, rule, .. } = self.setting;
        Some(baseline.as_ref()?.compare(self.timing, digest, rule))
    }

    /// The name, the width and the cell of each column of the text.
    fn columns(&self) -> Vec<(&'static str, usize, String)> {
        let row = self.timing;
        let known = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
        let alone = self.others.iter().find(|other| (other.kernel, other.threads) == (row.kernel, 1));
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
            ("of limit", 8, known(self.share_of_limit().map(|share| format!("{:.1}%", 100.0 * share)))),
        ];
        if let Some(comparison) = self.comparison() {
            let time = comparison.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            columns.extend([
                ("baseline", 10, known(time.map(|time| format!("{time:.3?}")))),
                ("ratio", 6, known(comparison.ratio.map(|ratio| format!("{ratio:.2}x")))),
                ("verdict", 0, comparison.verdict.to_owned()),
            ]);
        }
        columns
    }
}
