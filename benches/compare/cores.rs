//! A model of many cores, from jobs that are timed on one.
//!
//! The run is cut up as for that many threads, and its jobs and the stretches between them are timed
//! one after the other. On paper, each job then goes to the first thread that is free. The model
//! leaves out starting and waking threads, and whatever they would share, such as memory bandwidth.

use hexfloor::internal::{Stage, Timeline};
use hexfloor::{Options, Simulation};

use crate::race::Bench;
use crate::support::{example, known_count};

fn stages(threads: usize, day: u64) -> Vec<Stage> {
    // A virtual machine can take milliseconds over a page that it has handed back to its host.
    std::hint::black_box(vec![1u8; (day * day) as usize]);
    // Dropping the simulation is no part of the run.
    let start = example();
    let mut kept = None;
    Timeline::of(threads, |pool| {
        let mut options = Options::default();
        options.pool = Some(pool);
        let simulation = kept.insert(Simulation::new(start, &options).unwrap());
        let counts = simulation.counts(&day.to_string().parse().unwrap()).unwrap();
        assert_eq!(counts[0].black, known_count(day));
    })
}

fn seconds_on_paper(stage: &Stage) -> f64 {
    let mut free_at = vec![0.0; stage.threads];
    for seconds in &stage.seconds {
        *free_at.iter_mut().min_by(|a, b| f64::total_cmp(a, b)).unwrap() += seconds;
    }
    free_at.into_iter().fold(0.0, f64::max)
}

/// Each job at its fastest in `runs`, which all have the same jobs. One that the machine held up
/// would otherwise hold up its whole stage.
fn undisturbed(runs: &[Vec<Stage>]) -> Vec<Stage> {
    let fastest = |stage: usize, job: usize| runs.iter().map(|run| run[stage].seconds[job]).fold(f64::MAX, f64::min);
    let stages = runs[0].iter().enumerate();
    stages
        .map(|(index, Stage { threads, seconds })| Stage {
            threads: *threads,
            seconds: (0..seconds.len()).map(|job| fastest(index, job)).collect(),
        })
        .collect()
}

impl Bench {
    pub fn cores(&self) {
        let day = self.size(20_000, 3000);
        let cores = [1, 16, 64];
        let mut runs: [Vec<Vec<Stage>>; 3] = Default::default();
        for _ in 0..self.size(7, 1) {
            cores.iter().zip(&mut runs).for_each(|(&cores, runs)| runs.push(stages(cores, day)));
        }
        let stages = runs.map(|runs| undisturbed(&runs));
        let alone: f64 = stages[0].iter().map(seconds_on_paper).sum();
        println!("  day {day} on one core: {alone:.3} s");
        for (cores, stages) in cores.into_iter().zip(&stages).skip(1) {
            let all: f64 = stages.iter().map(seconds_on_paper).sum();
            let serial: f64 = stages.iter().filter(|stage| stage.threads == 1).map(seconds_on_paper).sum();
            let work: f64 = stages.iter().flat_map(|stage| &stage.seconds).sum();
            println!(
                "  {cores} cores: {:.1} ms, {:.1}x as fast; {:.1} ms of it on one thread; {:.2}x the work",
                1e3 * all,
                alone / all,
                1e3 * serial,
                work / alone
            );
        }
    }
}
