//! What `--stats` reports.

use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;
use hexfloor::cluster::GpuWork;
use hexfloor::cluster::RankStats;
use hexfloor::report::{Parts, Repeat, Stint};
use hexfloor::{Checkpoint, Extent, Kernel, Rule};
use itertools::Itertools;
use serde_json::{Value, json};

use super::record::{provenance_fields, stint_json, stint_text};
use super::rows::{Digest, extent_fields, extent_text, period_text};

#[derive(Clone, Copy, ValueEnum)]
pub enum StatsFormat {
    Text,
    Json,
}

pub struct Stats<'a> {
    pub rule: Rule,
    pub kernel: Kernel,
    pub black: u64,
    pub parts: Parts,
    pub repeat: Option<Repeat>,
    pub input: String,
    pub start_digest: u128,
    /// The digest of the floor that was reached.
    pub digest: u128,
    pub extent: Option<Extent>,
    pub ranks: Vec<RankStats>,
    /// What this process has done of the run.
    pub stint: Stint,
    pub checkpoint: Option<&'a Checkpoint>,
    pub parse_time: Duration,
    pub is_job: bool,
    pub is_interrupted: bool,
}

/// Sums over all stints of a run.
struct RunTotals {
    time: Duration,
    cpu_time: Duration,
    cell_updates: u64,
}

/// Cell updates a second.
pub fn rate(cell_updates: u64, time: Duration) -> f64 {
    (cell_updates as f64 / time.as_secs_f64().max(1e-9)).round()
}

impl Stats<'_> {
    pub fn report(&self, format: StatsFormat) -> String {
        match format {
            StatsFormat::Text => self.text(),
            StatsFormat::Json => self.json().to_string(),
        }
    }

    fn is_resumed(&self) -> bool {
        self.checkpoint.is_some_and(Checkpoint::is_resumed)
    }

    fn start_day(&self) -> Option<u64> {
        self.checkpoint.map_or(Some(self.stint.first_day), |checkpoint| checkpoint.history().start_day())
    }

    fn stints(&self) -> &[Stint] {
        self.checkpoint.map_or(std::slice::from_ref(&self.stint), |checkpoint| checkpoint.history().stints())
    }

    /// `None` unless the stints cover the run.
    fn totals(&self) -> Option<RunTotals> {
        let time_until = |checkpoint: &Checkpoint| checkpoint.history().time_until(self.stint.last_day);
        Some(RunTotals {
            time: self.checkpoint.map_or(Some(self.stint.time), time_until)?,
            cpu_time: self.stints().iter().map(|stint| stint.cpu_time).fold(Duration::ZERO, Duration::saturating_add),
            cell_updates: self.stints().iter().map(|stint| stint.cell_updates).fold(0, u64::saturating_add),
        })
    }

    fn share_of(&self, rank: &RankStats) -> f64 {
        rank.swept_cells as f64 / self.ranks.iter().map(|rank| rank.swept_cells as f64).sum::<f64>().max(1.0)
    }

    /// The names of all GPUs, and what they have done together.
    fn gpus(&self) -> Option<(String, GpuWork)> {
        let mut sum = GpuWork::default();
        for work in self.ranks.iter().filter_map(|rank| rank.gpu.as_ref()) {
            sum.cell_updates += work.cell_updates;
            sum.transfer_bytes += work.transfer_bytes;
            sum.transfer_time += work.transfer_time;
        }
        Some((self.stint.adapter.clone()?, sum))
    }

    fn text(&self) -> String {
        let Stats { stint, extent, parts, repeat, .. } = self;
        let mut lines = Vec::new();
        let mut add = |name: &str, value: String| lines.push(format!("{:<17}{value}", format!("{name}:")));
        add("parse time", format!("{:.3?}", self.parse_time));
        // A process that only repeats a finished run has no figures of its own.
        let finished = self.totals().zip(self.stints().last()).filter(|_| stint.first_day == stint.last_day);
        let (time, cell_updates, last_stint) = match &finished {
            Some((totals, last_stint)) => (totals.time, totals.cell_updates, *last_stint),
            None => (stint.time, stint.cell_updates, stint),
        };
        add("simulation time", format!("{time:.3?}"));
        add("cell updates", format!("{:.4e}", cell_updates as f64));
        add("cell updates/s", format!("{:.3e}", rate(cell_updates, time)));
        add("rule", self.rule.to_string());
        add("kernel", hexfloor::escape(last_stint.kernel.as_bytes(), |_| false));
        add("threads", last_stint.threads.to_string());
        add("day", stint.last_day.to_string());
        add("extent", extent_text(*extent));
        add("period", period_text(*repeat, self.black));
        add("peak memory", memory_text(self.ranks[0].peak_memory_bytes));
        add("repeating parts", format!("{} standing, {} moving", parts.standing, parts.moving));
        let causes = [(self.is_resumed(), "resumed"), (self.is_interrupted, "interrupted")];
        let causes = causes.into_iter().filter_map(|(holds, cause)| holds.then_some(cause)).join(" and ");
        if !causes.is_empty() && (finished.is_none() || self.is_interrupted) {
            add("covers", format!("only days {} to {}, as the run was {causes}", self.stint.first_day, stint.last_day));
        }
        for (number, rank) in self.ranks.iter().enumerate().filter(|_| self.is_job) {
            let RankStats { kernel, threads, wait_time, .. } = rank;
            let work = format!("{:.1}% of the work, waited {wait_time:.3?}", 100.0 * self.share_of(rank));
            let bytes =
                format!("sent {}, peak memory {}", ByteSize(rank.sent_bytes), memory_text(rank.peak_memory_bytes));
            add(&format!("rank {number}"), format!("{work}, {bytes}, {kernel}, threads {threads}"));
        }
        if let Some((names, work)) = self.gpus() {
            add("gpu", names);
            add("gpu work", format!("{:.4e} cell updates", work.cell_updates));
            add("gpu transfers", format!("{} in {:.3?}", ByteSize(work.transfer_bytes), work.transfer_time));
        }
        add("input", self.input.clone());
        add("start digest", Digest(self.start_digest).to_string());
        add("black", self.black.to_string());
        add("digest", Digest(self.digest).to_string());
        let total = self.totals().map(|RunTotals { time, cpu_time, cell_updates }| {
            let work = format!("{:.4e} cell updates, {:.3e} a second", cell_updates as f64, rate(cell_updates, time));
            format!("{time:.3?} (CPU {cpu_time:.3?}), {work}")
        });
        add("whole run", total.unwrap_or_else(|| "unknown, as the checkpoint lacks some of its stints".to_owned()));
        self.stints().iter().for_each(|stint| add("stint", stint_text(stint)));
        lines.join("\n")
    }

    fn json(&self) -> Value {
        let Stats { stint, extent, parts, repeat, .. } = self;
        let totals = self.totals();
        let mut object = json!({
            "parse_seconds": self.parse_time.as_secs_f64(),
            "simulation_seconds": stint.time.as_secs_f64(),
            "cell_updates": stint.cell_updates,
            "cell_updates_per_second": rate(stint.cell_updates, stint.time),
            "rule": self.rule.to_string(),
            "kernel": self.kernel.name(),
            "threads": stint.threads,
            "day": stint.last_day,
            "extent": extent.map(|_| Value::from_iter(extent_fields(*extent))),
            "period": repeat.map(|repeat| repeat.period),
            "shift": repeat.map(|repeat| json!({ "q": repeat.shift.q, "r": repeat.shift.r })),
            "peak_memory_bytes": self.ranks[0].peak_memory_bytes,
            "standing_parts": parts.standing,
            "moving_parts": parts.moving,
            "first_day": stint.first_day,
            "resumed": self.is_resumed(),
            "interrupted": self.is_interrupted,
            "cpu_seconds": stint.cpu_time.as_secs_f64(),
            "input": self.input,
            "start_day": self.start_day(),
            "start_digest": Value::from(Digest(self.start_digest)),
            "black": self.black,
            "digest": Value::from(Digest(self.digest)),
            "total_seconds": totals.as_ref().map(|totals| totals.time.as_secs_f64()),
            "total_cpu_seconds": totals.as_ref().map(|totals| totals.cpu_time.as_secs_f64()),
            "total_cell_updates": totals.as_ref().map(|totals| totals.cell_updates),
            "total_cell_updates_per_second": totals.as_ref().map(|totals| rate(totals.cell_updates, totals.time)),
            "stints": self.stints().iter().map(stint_json).collect_vec(),
        });
        for (key, value) in provenance_fields(&self.stint.provenance) {
            object[key] = value;
        }
        if self.is_job {
            let fields = |rank: &RankStats| {
                json!({
                    "share": self.share_of(rank),
                    "swept_cells": rank.swept_cells,
                    "wait_seconds": rank.wait_time.as_secs_f64(),
                    "sent_bytes": rank.sent_bytes,
                    "peak_memory_bytes": rank.peak_memory_bytes,
                    "kernel": rank.kernel.name(),
                    "threads": rank.threads,
                })
            };
            object["ranks"] = self.ranks.iter().map(fields).collect();
        }
        if let Some((names, work)) = self.gpus() {
            object["gpu"] = names.into();
            object["gpu_cell_updates"] = (work.cell_updates as u64).into();
            object["gpu_transfer_bytes"] = work.transfer_bytes.into();
            object["gpu_transfer_seconds"] = work.transfer_time.as_secs_f64().into();
        }
        object
    }
}

fn memory_text(bytes: Option<u64>) -> String {
    bytes.map_or_else(|| "unknown".to_owned(), |bytes| ByteSize(bytes).to_string())
}
