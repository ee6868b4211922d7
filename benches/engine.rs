//! In-process benchmarks. Each asserts its answer. For simulations, an element is a cell update.

#[path = "../tests/support/mod.rs"]
mod support;

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use hexfloor::{Days, Hex, Kernel, Options, Simulation, State, black_tiles};
use support::*;

fn options(kernel: Kernel, threads: usize) -> Options {
    let mut options = Options::default();
    options.kernel = kernel;
    options.threads = NonZeroUsize::new(threads);
    options
}

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group
        .sampling_mode(SamplingMode::Flat)
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(3));
    group
}

/// The count on the last of `days`, and the cell updates on the way.
fn simulate(start: &State, days: &Days, options: &Options) -> (u64, u64) {
    let mut simulation = Simulation::new(start.clone(), options).unwrap();
    (simulation.counts(days).unwrap().last().unwrap().black, simulation.cell_updates())
}

fn time(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    start: &State,
    days: &str,
    options: &Options,
    black: u64,
) {
    let days = days.parse().unwrap();
    group.throughput(Throughput::Elements(simulate(start, &days, options).1));
    group.bench_function(name, |bencher| bencher.iter(|| assert_eq!(simulate(start, &days, options).0, black)));
}

fn parse(criterion: &mut Criterion) {
    let mut group = group(criterion, "parse");
    let (list, floor) = random_list(1, 500_000);
    for (style, text) in
        [("lf", list.clone()), ("crlf", list.replace('\n', "\r\n")), ("upper case", list.to_uppercase())]
    {
        group.throughput(Throughput::BytesDecimal(text.len() as u64));
        for kernel in Kernel::available() {
            let read = || State::read(text.as_bytes(), &options(kernel, 1)).unwrap().floor;
            group.bench_function(format!("{style}/{kernel}"), |bencher| bencher.iter(|| assert_eq!(read(), floor)));
        }
    }
}

fn puzzle(criterion: &mut Criterion) {
    let (list, floor) = random_list(1, 450);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, list).unwrap();
    let black = by_reference(&floor.into(), 100).count();
    criterion.bench_function("puzzle/black_tiles", |bencher| {
        bencher.iter(|| assert_eq!(black_tiles(&file, 100).unwrap(), black))
    });
}

fn kernels(criterion: &mut Criterion) {
    let mut group = group(criterion, "kernel");
    for kernel in Kernel::available() {
        time(&mut group, kernel.name(), &example(), "3000", &options(kernel, 1), known_count(3000));
    }
    group.throughput(Throughput::Elements(simulate(&example(), &"100".parse().unwrap(), &Options::default()).1));
    let tiles: HashSet<Hex> = example().floor.tiles().collect();
    let run = || (0..100).fold(tiles.clone(), |tiles, _| hexfloor::internal::next_day(&tiles, Default::default()));
    group.bench_function("reference", |bencher| bencher.iter(|| assert_eq!(run().len() as u64, known_count(100))));
}

fn whole_runs(criterion: &mut Criterion) {
    let mut group = group(criterion, "days");
    for (days, last) in [("100", 100), ("1000", 1000), ("3000", 3000), ("0..3000", 3000)] {
        time(&mut group, days, &example(), days, &Options::default(), known_count(last));
    }
}

fn threads(criterion: &mut Criterion) {
    let mut group = group(criterion, "threads");
    let cpus = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
    for threads in (0..).map(|doublings| 1 << doublings).take_while(|&threads| threads < cpus).chain([cpus]) {
        time(&mut group, &threads.to_string(), &example(), "6000", &options(Kernel::Auto, threads), known_count(6000));
    }
}

criterion_group!(benches, parse, puzzle, kernels, whole_runs, threads);
criterion_main!(benches);
