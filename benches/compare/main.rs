//! Prints the tables of docs/performance.md, as Markdown: `cargo bench --bench compare [-- PART...]`.
//!
//! The commands of a part take turns, and each figure is a median. Their single times go to standard error. Every count
//! is checked. With `--test`, each part runs once at a small size. The part `against=COMMIT` runs only when named.

mod against;
#[cfg(target_arch = "x86_64")]
mod bare;
mod commands;
mod cores;
mod days;
mod floors;
#[cfg(feature = "gpu")]
mod h100;
mod markdown;
mod memory;
mod pack_choice;
mod packs;
mod probe;
mod race;
mod ranks;
mod reading;
#[path = "../../tests/support/mod.rs"]
mod support;

use race::{Bench, run};
use support::EXAMPLE;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == "--probe") {
        return probe::main();
    }
    let has = |argument: &str| arguments.iter().any(|given| given == argument);
    let bench = Bench { folder: tempfile::tempdir().unwrap(), smoke: has("--test") || !has("--bench") };
    std::fs::copy(EXAMPLE, bench.path("tiles.txt")).unwrap();
    let parts = [
        ("limit", Bench::limit as fn(&Bench)),
        ("golly", Bench::golly),
        ("scale", Bench::scale),
        ("every-day", Bench::every_day),
        ("memory", Bench::memory),
        ("small", Bench::small),
        ("tori", Bench::tori),
        ("rules", Bench::rules),
        ("letters", Bench::letters),
        ("parts", Bench::parts),
        ("cores", Bench::cores),
        ("crowded", Bench::crowded),
        ("threads", Bench::threads),
        ("ranks", Bench::ranks),
        #[cfg(feature = "gpu")]
        ("h100", Bench::h100),
        ("big-list", Bench::big_list),
        ("forms", Bench::forms),
        ("tables", Bench::tables),
        ("packs", Bench::packs),
        ("pack-choice", Bench::pack_choice),
        ("batch", Bench::batch),
        ("commands", Bench::commands),
        ("python", Bench::python),
    ];
    assert!(cfg!(feature = "gpu") || !has("h100"), "that needs --features gpu");

    let stats = bench.race(1, vec![run(100, "")]).remove(0).stats();
    let machine = ["cpu", "cpus", "kernel", "system", "compiler", "commit"].map(|key| format!("{key}: {}", stats[key]));
    println!("{}\n", machine.join(", "));
    let all = arguments.iter().all(|argument| argument.starts_with('-'));
    for (name, part) in parts.into_iter().filter(|(name, _)| all || has(name)) {
        println!("## {name}\n");
        part(&bench);
    }
    if let Some(commit) = arguments.iter().find_map(|argument| argument.strip_prefix("against=")) {
        println!("## against {commit}\n");
        bench.against(commit);
    }
}
