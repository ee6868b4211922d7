//! What `--stats` reports.

use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;
use hexfloor::{Extent, Repeat, Simulation};
use itertools::Itertools;
use serde_json::{Value, json};

use super::process::peak_memory;

#[derive(Clone, Copy, ValueEnum)]
pub enum StatsFormat {
    Text,
    Json,
}

pub struct Stats<'a> {
    pub parse_time: Duration,
    pub simulation: &'a Simulation,
    /// The day from which this process went on.
    pub first_day: u64,
    pub is_resumed: bool,
    pub is_interrupted: bool,
}

/// Cell updates a second.
pub fn rate(cell_updates: u64, time: Duration) -> f64 {
    (cell_updates as f64 / time.as_secs_f64().max(1e-9)).round()
}

impl Stats<'_> {
    pub fn report(&self, format: StatsFormat) -> String {
        match format {
            StatsFormat::Text => self.text(),
            StatsFormat::Json => self.json(),
        }
    }

    fn text(&self) -> String {
        let simulation = self.simulation;
        let (extent, repeat) = (simulation.floor().extent(), simulation.repeat());
        let lines = [
            ("parse time", format!("{:.3?}", self.parse_time)),
            ("simulation time", format!("{:.3?}", simulation.run_time())),
            ("cell updates", format!("{:.4e}", simulation.cell_updates() as f64)),
            ("cell updates/s", format!("{:.3e}", rate(simulation.cell_updates(), simulation.run_time()))),
            ("rule", simulation.state().rule.to_string()),
            ("kernel", simulation.kernel().to_string()),
            ("threads", simulation.threads().to_string()),
            ("day", simulation.day().to_string()),
            ("extent", extent_text(extent)),
            ("period", period_text(repeat, extent)),
            ("peak memory", peak_memory().map_or_else(|| "unknown".to_owned(), |bytes| ByteSize(bytes).to_string())),
        ];
        let causes = [(self.is_resumed, "resumed"), (self.is_interrupted, "interrupted")];
        let causes = causes.into_iter().filter_map(|(holds, cause)| holds.then_some(cause)).join(" and ");
        let part = format!("only days {} to {}, as the run was {causes}", self.first_day, simulation.day());
        let lines = lines.into_iter().chain((!causes.is_empty()).then_some(("covers", part)));
        lines.map(|(name, value)| format!("{:<17}{value}", format!("{name}:"))).join("\n")
    }

    fn json(&self) -> String {
        let simulation = self.simulation;
        json!({
            "parse_seconds": self.parse_time.as_secs_f64(),
            "simulation_seconds": simulation.run_time().as_secs_f64(),
            "cell_updates": simulation.cell_updates(),
            "cell_updates_per_second": rate(simulation.cell_updates(), simulation.run_time()),
            "rule": simulation.state().rule.to_string(),
            "kernel": simulation.kernel().name(),
            "threads": simulation.threads(),
            "day": simulation.day(),
            "extent": extent_json(simulation.floor().extent()),
            "period": simulation.repeat().map(|repeat| repeat.period),
            "shift": shift_json(simulation.repeat()),
            "peak_memory_bytes": peak_memory(),
            "first_day": self.first_day,
            "resumed": self.is_resumed,
            "interrupted": self.is_interrupted,
        })
        .to_string()
    }
}

pub fn extent_text(extent: Option<Extent>) -> String {
    let Some(extent) = extent else { return "empty".to_owned() };
    let ((west, east), (north, south)) = (extent.q().into_inner(), extent.r().into_inner());
    format!("q {west}..{east}, r {north}..{south}")
}

pub fn period_text(repeat: Option<Repeat>, extent: Option<Extent>) -> String {
    match (repeat, extent) {
        (None, _) => "none seen".to_owned(),
        (Some(_), None) => "1 (died out)".to_owned(),
        (Some(Repeat { period, shift, .. }), _) => format!("{period}, shifting by q {}, r {}", shift.q, shift.r),
    }
}

pub fn extent_json(extent: Option<Extent>) -> Value {
    let Some((q, r)) = extent.map(|extent| (extent.q(), extent.r())) else { return Value::Null };
    json!({"q_min": q.start(), "q_max": q.end(), "r_min": r.start(), "r_max": r.end()})
}

pub fn shift_json(repeat: Option<Repeat>) -> Value {
    repeat.map(|repeat| json!({"q": repeat.shift.q, "r": repeat.shift.r})).into()
}
