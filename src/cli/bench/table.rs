//! A benchmark's rows in each format.

use std::io::{self, Write};
use std::time::Duration;

use bytesize::ByteSize;
use hexfloor::report::Provenance;
use hexfloor::{Kernel, Rule};
use itertools::Itertools;

use super::verdict::Comparison;
use crate::cli::arguments::TableFormat;
use crate::cli::cells::Cells;
use crate::cli::record::spelt_date;
use crate::cli::rows::{Digest, TableRow};
use crate::cli::stats::rate;

/// One case on one day.
#[derive(Default)]
pub struct Timing {
    pub day: u64,
    pub kernel: Kernel,
    pub threads: usize,
    pub black: u64,
    /// The times of its runs, in the order in which they were taken.
    pub times: Vec<Duration>,
    pub cell_updates: u64,
    pub threads_used: usize,
    pub peak_memory: Option<u64>,
    /// Whether its day is the input's own, so that there is nothing to simulate.
    pub is_idle: bool,
    /// With `--against`, the other build's time beside each of its own.
    pub rivals_seconds: Vec<f64>,
    pub rival_disagrees: bool,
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

    pub fn rate(&self) -> Option<f64> {
        (!self.is_idle).then(|| rate(self.cell_updates, self.median()))
    }
}

pub fn rounded(share: f64) -> f64 {
    (share * 1e4).round() / 1e4
}

/// What all rows share.
pub struct Setting {
    pub provenance: Provenance,
    /// The cell updates a second that one core's logic rate allows.
    pub limit: Option<f64>,
    pub input: String,
    pub digest: Digest,
    pub rule: Rule,
    /// The time that reading the input took.
    pub read_time: Duration,
    /// The GPU's name, if any case uses one.
    pub gpu: Option<String>,
}

pub struct TimingRow<'a> {
    pub timing: &'a Timing,
    /// The other cases of its day.
    pub others: &'a [Timing],
    pub setting: &'a Setting,
    pub comparison: Option<Comparison>,
}

impl TableRow for TimingRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        write!(out, "{}", self.columns().iter().map(|(_, width, cell)| format!("{cell:>width$}")).join("  "))
    }

    fn text_header(&self) -> String {
        let Setting { provenance, input, digest, rule, gpu, .. } = self.setting;
        let Provenance { version, commit, compiler, cpu, cpus, system, .. } = provenance;
        let date = spelt_date(provenance.date);
        let gpu = gpu.as_ref().map(|name| format!("; GPU {name}")).unwrap_or_default();
        let commit = commit.as_ref().map(|commit| format!("; commit {commit}")).unwrap_or_default();
        let names = self.columns().iter().map(|(name, width, _)| format!("{name:>width$}")).join("  ");
        format!(
            "CPU: {cpu}; hexfloor {version}; input {input}; digest {digest}; rule {rule}{gpu}{commit}; \
             {compiler}; {system}; {cpus} CPUs; {date}\n{names}\n"
        )
    }

    fn write_cells(&self, cells: &mut Cells<'_>) {
        let TimingRow { timing, setting, comparison, .. } = *self;
        cells.any("day", timing.day);
        cells.any("kernel", timing.kernel.name());
        cells.any("threads", timing.threads);
        cells.any("black", timing.black);
        cells.any("repeats", timing.times.len());
        cells.any("median_seconds", timing.median().as_secs_f64());
        cells.any("spread", timing.spread());
        cells.any("cell_updates_per_second", timing.rate());
        cells.any("cpu", setting.provenance.cpu.as_str());
        cells.any("version", setting.provenance.version.as_str());
        cells.any("input", cells.format.path(setting.input.clone()));
        cells.any("digest", setting.digest);
        cells.any("rule", setting.rule.to_string());
        cells.any("threads_used", timing.threads_used);
        cells.any("peak_memory_bytes", timing.peak_memory);
        cells.any("fastest_seconds", timing.fastest().as_secs_f64());
        cells.any("share_of_limit", self.share_of_limit());
        if cells.format != TableFormat::Csv {
            cells.any("samples", timing.times.iter().map(Duration::as_secs_f64).collect_vec());
        }
        if let Some(Comparison { seconds, ratio, verdict, .. }) = comparison {
            cells.any("baseline_seconds", seconds);
            cells.any("ratio", ratio);
            cells.any("verdict", verdict.text());
        }
        if let Some(gpu) = &setting.gpu {
            cells.text("gpu", gpu);
        }
        if let Some(Comparison { interval, .. }) = comparison {
            cells.any("ratio_low", interval.map(|[low, _]| low));
            cells.any("ratio_high", interval.map(|[_, high]| high));
        }
        cells.any("read_seconds", setting.read_time.as_secs_f64());
        cells.any("commit", setting.provenance.commit.clone());
        cells.any("compiler", setting.provenance.compiler.as_str());
        cells.any("system", setting.provenance.system.as_str());
        cells.any("cpus", setting.provenance.cpus);
        cells.any("date", spelt_date(setting.provenance.date));
    }
}

impl TimingRow<'_> {
    fn share_of_limit(&self) -> Option<f64> {
        let limit = self.setting.limit.filter(|_| self.timing.kernel != Kernel::Gpu)?;
        Some(rounded(self.timing.rate()? / (limit * self.timing.threads_used as f64)))
    }

    /// The name, the width and the cell of each column of the text.
    fn columns(&self) -> Vec<(&'static str, usize, String)> {
        let row = self.timing;
        let known = |text: Option<String>| text.unwrap_or_else(|| "-".to_owned());
        let alone = self.others.iter().find(|other| (other.kernel, other.threads) == (row.kernel, 1) && !row.is_idle);
        let mut columns = vec![
            ("day", 7, row.day.to_string()),
            ("kernel", 8, row.kernel.to_string()),
            ("threads", 7, row.threads.to_string()),
            ("black", 11, row.black.to_string()),
            ("median", 10, format!("{:.3?}", row.median())),
            ("spread", 7, format!("{:.1}%", 100.0 * row.spread())),
            ("cell updates/s", 14, known(row.rate().map(|rate| format!("{rate:.3e}")))),
            ("speed-up", 8, known(alone.map(|alone| format!("{:.2}x", alone.median().div_duration_f64(row.median()))))),
            ("used", 4, row.threads_used.to_string()),
            ("memory", 9, known(row.peak_memory.map(|bytes| ByteSize(bytes).to_string().replace(' ', "")))),
            ("fastest", 10, format!("{:.3?}", row.fastest())),
            ("of limit", 8, known(self.share_of_limit().map(|share| format!("{:.1}%", 100.0 * share)))),
        ];
        if let Some(comparison) = self.comparison {
            let time = comparison.seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            columns.extend([
                ("baseline", 10, known(time.map(|time| format!("{time:.3?}")))),
                ("ratio", 6, known(comparison.ratio.map(|ratio| format!("{ratio:.2}x")))),
                ("verdict", 19, comparison.verdict.text().to_owned()),
                ("interval", 10, known(comparison.interval.map(|[low, high]| format!("{low:.2}..{high:.2}")))),
            ]);
        }
        columns.push(("reading", 10, format!("{:.3?}", self.setting.read_time)));
        columns
    }
}
