//! One floor over MPI ranks on this machine. It needs `--features mpi`.

use crate::race::{Bench, Case, HEXFLOOR, Timed, case, run};
use crate::support::{MPIRUN, known_count};

fn shared(ranks: usize, transport: &str, day: u64, more: &str) -> Case {
    let arguments = format!(
        "{MPIRUN} --mca btl self,{transport} -n {ranks} {HEXFLOOR} run tiles.txt --days {day} --mpi --threads 1 --stats=json {more}"
    );
    case(&format!("day {day}, {ranks} ranks, {transport}"), "mpirun", &arguments, known_count(day))
}

fn of_ranks(run: &Timed, key: &str) -> Vec<f64> {
    (0..).map(|rank| run.stat(&format!("/ranks/{rank}/{key}"))).take_while(|value| !value.is_nan()).collect()
}

fn most(values: Vec<f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

impl Bench {
    pub fn ranks(&self) {
        if !cfg!(feature = "mpi") {
            return println!("  skipped: it needs --features mpi");
        }
        let day = self.size(20_000, 3000);
        let times = self.race(
            5,
            vec![
                run(day, "--threads 1"),
                shared(1, "vader", day, ""),
                shared(2, "vader", day, ""),
                shared(2, "tcp", day, ""),
            ],
        );
        let seconds = |case: usize| times[case].stat("/simulation_seconds");
        println!("  without start-up, one rank has {:.2}x the speed of a plain run", seconds(0) / seconds(1));
        for case in [2, 3] {
            println!(
                "  two ranks against one: {:.2}x; {:.2}x with start-up; waits {:.2?} s; {:.0} MB sent by each",
                seconds(1) / seconds(case),
                times[1].seconds / times[case].seconds,
                of_ranks(&times[case], "wait_seconds"),
                most(of_ranks(&times[case], "sent_bytes")) / 1e6
            );
        }
        let many = &self.race(1, vec![shared(16, "vader", day, "")])[0];
        let swept = of_ranks(many, "swept_cells").iter().sum::<f64>();
        let sent = most(of_ranks(many, "sent_bytes")) / 1e6;
        println!(
            "  the busiest of 16 ranks sweeps {:.3}x the mean; all sweep {:.2}x what one does; at most {sent:.0} MB sent",
            16.0 * most(of_ranks(many, "share")),
            swept / times[1].stat("/ranks/0/swept_cells")
        );
        let day = self.size(50_000, 3000);
        let checkpointed = || shared(4, "vader", day, "--checkpoint shared.hexf");
        let times = self.race(1, vec![run(day, "--save plain.hexf"), checkpointed(), checkpointed()]);
        let share =
            |case: usize| most(of_ranks(&times[case], "peak_memory_bytes")) / times[0].stat("/peak_memory_bytes");
        println!(
            "  the largest of 4 ranks has {:.2} of one process's peak memory while it runs and saves, and {:.2} while it loads",
            share(1),
            share(2)
        );
    }
}
