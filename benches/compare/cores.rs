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
    // The simulation is dropped afterwards, as it is for one thread.
    let (start, mut kept) = (example(), None);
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

impl Bench {
    pub fn cores(&self) {
        let (day, cores, rounds) = (self.size(20_000, 3000), [16, 64], self.size(5, 1));
        // The yardstick has no shared stages, so it is timed in steps, to have its noise taken out alike.
        let mut alone: Vec<Vec<f64>> = Vec::new();
        let mut shared: [Vec<Vec<Stage>>; 2] = Default::default();
        for _ in 0..rounds {
            alone.push(steps_on_one_thread(day));
            cores.iter().zip(&mut shared).for_each(|(&cores, runs)| runs.push(stages(cores, day)));
        }
        let one: f64 = (0..alone[0].len()).map(|step| median(alone.iter().map(|run| run[step]))).sum();
        println!("  day {day} on one thread: {one:.3} s");
        for (cores, runs) in cores.into_iter().zip(shared) {
            // Every run has the same jobs. One that the machine held up would hold up its whole stage.
            let typical = runs[0].iter().enumerate().map(|(index, stage)| Stage {
                threads: stage.threads,
                seconds: (0..stage.seconds.len())
                    .map(|job| median(runs.iter().map(|run| run[index].seconds[job])))
                    .collect(),
            });
            let typical: Vec<Stage> = typical.collect();
            let on_paper = |keep: fn(&&Stage) -> bool| typical.iter().filter(keep).map(seconds_on_paper).sum::<f64>();
            let (all, serial) = (on_paper(|_| true), on_paper(|stage| stage.threads == 1));
            let work: f64 = typical.iter().flat_map(|stage| &stage.seconds).sum();
            println!(
                "  {cores} cores: {:.1} ms, {:.1}x as fast; {:.1} ms of it on one thread; {:.2}x the work",
                1e3 * all,
                one / all,
                1e3 * serial,
                work / one
            );
        }
    }
}

fn steps_on_one_thread(day: u64) -> Vec<f64> {
    let (days, mut options) = (day.to_string().parse().unwrap(), Options::default());
    options.threads = Some(std::num::NonZeroUsize::MIN);
    let mut simulation = Simulation::new(example(), &options).unwrap();
    let mut run = simulation.run(&days).unwrap();
    let step = || {
        let started = std::time::Instant::now();
        run.step().unwrap().map(|_| started.elapsed().as_secs_f64())
    };
    std::iter::from_fn(step).collect()
}

fn median(seconds: impl Iterator<Item = f64>) -> f64 {
    let mut seconds: Vec<f64> = seconds.collect();
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}
