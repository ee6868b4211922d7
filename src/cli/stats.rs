//! What `--stats` reports.

use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;
use hexfloor::cluster::RankStats;
use hexfloor::internal::memory;
use hexfloor::{Extent, GpuStats, Kernel, Parts, Repeat, Rule, Simulation};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, ValueEnum)]
pub enum StatsFormat {
    Text,
    Json,
}

/// What a simulation says of itself.
pub struct Figures {
    run_time: Duration,
    cell_updates: u64,
    rule: Rule,
    kernel: Kernel,
    threads: usize,
    day: u64,
    extent: Option<Extent>,
    repeat: Option<Repeat>,
    parts: Parts,
    /// None without a cluster.
    ranks: Vec<RankStats>,
    /// One for each process.
    gpus: Vec<Option<GpuStats>>,
}

/// What all GPUs of a run have done together.
#[derive(Serialize)]
struct GpuFields {
    gpu: String,
    gpu_cell_updates: u64,
    gpu_transfer_bytes: u64,
    gpu_transfer_seconds: f64,
}

impl Figures {
    pub fn of(simulation: &mut Simulation) -> Result<Figures, hexfloor::Error> {
        let ranks = simulation.ranks();
        Ok(Figures {
            run_time: simulation.run_time(),
            cell_updates: simulation.cell_updates(),
            rule: simulation.rule(),
            kernel: simulation.kernel(),
            threads: simulation.threads() + ranks.iter().skip(1).map(|rank| rank.threads).sum::<usize>(),
            day: simulation.day(),
            extent: simulation.floor().extent()?,
            repeat: simulation.repeat(),
            parts: simulation.parts(),
            ranks,
            gpus: simulation.gpus(),
        })
    }

    fn gpu_fields(&self) -> Option<GpuFields> {
        let gpus = || self.gpus.iter().flatten();
        gpus().next().map(|_| GpuFields {
            gpu: gpus().map(|gpu| gpu.adapter.name()).unique().join(", "),
            gpu_cell_updates: gpus().map(|gpu| gpu.cell_updates).sum(),
            gpu_transfer_bytes: gpus().map(|gpu| gpu.transfer_bytes).sum(),
            gpu_transfer_seconds: gpus().map(|gpu| gpu.transfer_time.as_secs_f64()).sum(),
        })
    }

    fn share_of(&self, rank: &RankStats) -> f64 {
        rank.swept_cells as f64 / self.ranks.iter().map(|rank| rank.swept_cells as f64).sum::<f64>().max(1.0)
    }
}

pub struct Stats {
    pub parse_time: Duration,
    pub figures: Figures,
    /// The day from which this process went on.
    pub first_day: u64,
    pub is_resumed: bool,
    pub is_interrupted: bool,
}

/// Cell updates a second.
pub fn rate(cell_updates: u64, time: Duration) -> f64 {
    (cell_updates as f64 / time.as_secs_f64().max(1e-9)).round()
}

impl Stats {
    pub fn report(&self, format: StatsFormat) -> String {
        match format {
            StatsFormat::Text => self.text(),
            StatsFormat::Json => self.json(),
        }
    }

    fn text(&self) -> String {
        let figures @ &Figures { extent, repeat, .. } = &self.figures;
        let lines = [
            ("parse time", format!("{:.3?}", self.parse_time)),
            ("simulation time", format!("{:.3?}", figures.run_time)),
            ("cell updates", format!("{:.4e}", figures.cell_updates as f64)),
            ("cell updates/s", format!("{:.3e}", rate(figures.cell_updates, figures.run_time))),
            ("rule", figures.rule.to_string()),
            ("kernel", figures.kernel.to_string()),
            ("threads", figures.threads.to_string()),
            ("day", figures.day.to_string()),
            ("extent", extent_text(extent)),
            ("period", period_text(repeat, extent)),
            ("peak memory", memory_text(memory::peak())),
            ("repeating parts", format!("{} standing, {} moving", figures.parts.standing, figures.parts.moving)),
        ];
        let causes = [(self.is_resumed, "resumed"), (self.is_interrupted, "interrupted")];
        let causes = causes.into_iter().filter_map(|(holds, cause)| holds.then_some(cause)).join(" and ");
        let covered = format!("only days {} to {}, as the run was {causes}", self.first_day, figures.day);
        let lines = lines.into_iter().chain((!causes.is_empty()).then_some(("covers", covered)));
        let ranks = figures.ranks.iter().enumerate().map(|(number, rank)| {
            let RankStats { kernel, threads, wait_time, .. } = rank;
            let percent = 100.0 * figures.share_of(rank);
            let sent = ByteSize(rank.sent_bytes);
            let memory = memory_text(rank.peak_memory_bytes);
            let text = format!(
                "{percent:.1}% of the work, waited {wait_time:.3?}, sent {sent}, peak memory {memory}, {kernel}, \
                 threads {threads}"
            );
            (format!("rank {number}"), text)
        });
        let gpu = figures.gpu_fields().into_iter().flat_map(|fields| {
            let transfers = format!("{} in {:.3}s", ByteSize(fields.gpu_transfer_bytes), fields.gpu_transfer_seconds);
            let updates = format!("{:.4e} cell updates", fields.gpu_cell_updates as f64);
            [("gpu", fields.gpu), ("gpu work", updates), ("gpu transfers", transfers)]
        });
        let owned = |(name, value): (&str, String)| (name.to_owned(), value);
        let lines = lines.map(owned).chain(ranks).chain(gpu.map(owned));
        lines.map(|(name, value)| format!("{:<17}{value}", format!("{name}:"))).join("\n")
    }

    fn json(&self) -> String {
        let figures = &self.figures;
        let mut object = json!({
            "parse_seconds": self.parse_time.as_secs_f64(),
            "simulation_seconds": figures.run_time.as_secs_f64(),
            "cell_updates": figures.cell_updates,
            "cell_updates_per_second": rate(figures.cell_updates, figures.run_time),
            "rule": figures.rule.to_string(),
            "kernel": figures.kernel.name(),
            "threads": figures.threads,
            "day": figures.day,
            "extent": figures.extent.map(Sides::of),
            "period": figures.repeat.map(|repeat| repeat.period),
            "shift": figures.repeat.map(|repeat| json!({ "q": repeat.shift.q, "r": repeat.shift.r })),
            "peak_memory_bytes": memory::peak(),
            "standing_parts": figures.parts.standing,
            "moving_parts": figures.parts.moving,
            "first_day": self.first_day,
            "resumed": self.is_resumed,
            "interrupted": self.is_interrupted,
        });
        if !figures.ranks.is_empty() {
            let fields = |rank: &RankStats| {
                json!({
                    "share": figures.share_of(rank),
                    "swept_cells": rank.swept_cells,
                    "wait_seconds": rank.wait_time.as_secs_f64(),
                    "sent_bytes": rank.sent_bytes,
                    "peak_memory_bytes": rank.peak_memory_bytes,
                    "kernel": rank.kernel.name(),
                    "threads": rank.threads,
                })
            };
            object["ranks"] = figures.ranks.iter().map(fields).collect();
        }
        if let (Value::Object(object), Value::Object(gpu)) = (&mut object, json!(figures.gpu_fields())) {
            object.extend(gpu);
        }
        object.to_string()
    }
}

fn memory_text(bytes: Option<u64>) -> String {
    bytes.map_or_else(|| "unknown".to_owned(), |bytes| ByteSize(bytes).to_string())
}

pub fn extent_text(extent: Option<Extent>) -> String {
    let Some(extent) = extent else { return "empty".to_owned() };
    let (west, east) = extent.q().into_inner();
    let (north, south) = extent.r().into_inner();
    format!("q {west}..{east}, r {north}..{south}")
}

pub fn period_text(repeat: Option<Repeat>, extent: Option<Extent>) -> String {
    match (repeat, extent) {
        (None, _) => "none seen".to_owned(),
        (Some(_), None) => "1 (died out)".to_owned(),
        (Some(Repeat { period, shift, .. }), _) => format!("{period}, shifting by q {}, r {}", shift.q, shift.r),
    }
}

/// An extent in JSON.
#[derive(Clone, Copy, Serialize)]
pub struct Sides {
    pub q_min: i64,
    pub q_max: i64,
    pub r_min: i64,
    pub r_max: i64,
}

impl Sides {
    pub fn of(extent: Extent) -> Sides {
        let (q_min, q_max) = extent.q().into_inner();
        let (r_min, r_max) = extent.r().into_inner();
        Sides { q_min, q_max, r_min, r_max }
    }

    pub fn columns(sides: Option<Sides>) -> ExtentColumns {
        ExtentColumns {
            q_min: sides.map(|sides| sides.q_min),
            q_max: sides.map(|sides| sides.q_max),
            r_min: sides.map(|sides| sides.r_min),
            r_max: sides.map(|sides| sides.r_max),
        }
    }
}

/// An extent in CSV, where a white floor has empty cells.
#[derive(Serialize)]
pub struct ExtentColumns {
    q_min: Option<i64>,
    q_max: Option<i64>,
    r_min: Option<i64>,
    r_max: Option<i64>,
}
