//! Stints and their provenance, as `--stats` and `info` show them.

use std::time::SystemTime;

use hexfloor::report::{Provenance, Stint};
use serde_json::Value;

use super::rows::Fields;

/// In UTC. A date that a file holds may lie past the year 9999, and then comes out empty.
pub fn spelt_date(date: SystemTime) -> String {
    let mut text = String::new();
    let _ = std::fmt::write(&mut text, format_args!("{}", humantime::format_rfc3339_seconds(date)));
    text
}

pub fn provenance_fields(provenance: &Provenance) -> Fields {
    let Provenance { version, commit, compiler, cpu, cpus, system, date, .. } = provenance.clone();
    vec![
        ("cpu", cpu.into()),
        ("cpus", cpus.into()),
        ("system", system.into()),
        ("version", version.into()),
        ("commit", commit.into()),
        ("compiler", compiler.into()),
        ("date", spelt_date(date).into()),
    ]
}

pub fn stint_json(stint: &Stint) -> Value {
    let fields: Fields = vec![
        ("first_day", stint.first_day.into()),
        ("last_day", stint.last_day.into()),
        ("seconds", stint.time.as_secs_f64().into()),
        ("cpu_seconds", stint.cpu_time.as_secs_f64().into()),
        ("cell_updates", stint.cell_updates.into()),
        ("kernel", stint.kernel.as_str().into()),
        ("threads", stint.threads.into()),
        ("ranks", stint.ranks.into()),
        ("gpu", stint.adapter.clone().into()),
    ];
    fields.into_iter().chain(provenance_fields(&stint.provenance)).collect()
}

/// Describes a stint on one line.
pub fn stint_text(stint: &Stint) -> String {
    let Stint { first_day, last_day, time, cpu_time, cell_updates, kernel, threads, ranks, .. } = stint;
    let Provenance { version, commit, compiler, cpu, system, date, .. } = &stint.provenance;
    let mut parts = vec![
        format!("days {first_day} to {last_day} in {time:.3?} (CPU {cpu_time:.3?})"),
        format!("{:.4e} cell updates", *cell_updates as f64),
        format!("{kernel}, threads {threads}"),
    ];
    parts.extend((*ranks > 1).then(|| format!("ranks {ranks}")));
    parts.extend(stint.adapter.clone());
    let commit = commit.as_ref().map(|commit| format!(" ({commit})")).unwrap_or_default();
    parts.extend([
        cpu.clone(),
        system.clone(),
        format!("hexfloor {version}{commit}"),
        compiler.clone(),
        spelt_date(*date),
    ]);
    hexfloor::escape(parts.join("; ").as_bytes(), |_| false)
}
