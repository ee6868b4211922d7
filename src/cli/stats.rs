//! What `run --stats` reports.

use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;
use hexfloor::Simulation;
use serde_json::json;

use super::process::peak_memory;

#[derive(Clone, Copy, ValueEnum)]
pub enum StatsFormat {
    Text,
    Json,
}

pub struct Stats<'a> {
    pub parse_time: Duration,
    pub simulation: &'a Simulation,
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
        let extent = simulation.floor().extent().map(|extent| {
            let ((west, east), (north, south)) = (extent.q().into_inner(), extent.r().into_inner());
            format!("q {west}..{east}, r {north}..{south}")
        });
        let period = simulation.repeat().map(|repeat| match simulation.floor().is_empty() {
            true => "1 (died out)".to_owned(),
            false => format!("{}, shifting by q {}, r {}", repeat.period, repeat.shift.q, repeat.shift.r),
        });
        let lines = [
            ("parse time", format!("{:.3?}", self.parse_time)),
            ("simulation time", format!("{:.3?}", simulation.run_time())),
            ("cell updates", format!("{:.4e}", simulation.cell_updates() as f64)),
            ("cell updates/s", format!("{:.3e}", rate(simulation.cell_updates(), simulation.run_time()))),
            ("rule", simulation.state().rule.to_string()),
            ("kernel", simulation.kernel().to_string()),
            ("threads", simulation.threads().to_string()),
            ("day", simulation.day().to_string()),
            ("extent", extent.unwrap_or_else(|| "empty".to_owned())),
            ("period", period.unwrap_or_else(|| "none seen".to_owned())),
            ("peak memory", peak_memory().map_or_else(|| "unknown".to_owned(), |bytes| ByteSize(bytes).to_string())),
        ];
        lines.map(|(name, value)| format!("{:<17}{value}", format!("{name}:"))).join("\n")
    }

    fn json(&self) -> String {
        let simulation = self.simulation;
        let extent = simulation.floor().extent().map(|extent| {
            json!({"q_min": extent.q().start(), "q_max": extent.q().end(), "r_min": extent.r().start(), "r_max": extent.r().end()})
        });
        json!({
            "parse_seconds": self.parse_time.as_secs_f64(),
            "simulation_seconds": simulation.run_time().as_secs_f64(),
            "cell_updates": simulation.cell_updates(),
            "cell_updates_per_second": rate(simulation.cell_updates(), simulation.run_time()),
            "rule": simulation.state().rule.to_string(),
            "kernel": simulation.kernel().name(),
            "threads": simulation.threads(),
            "day": simulation.day(),
            "extent": extent,
            "period": simulation.repeat().map(|repeat| repeat.period),
            "shift": simulation.repeat().map(|repeat| json!({"q": repeat.shift.q, "r": repeat.shift.r})),
            "peak_memory_bytes": peak_memory(),
        })
        .to_string()
    }
}
