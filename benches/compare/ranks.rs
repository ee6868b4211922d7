//! One floor over MPI ranks on this machine. It needs `--features mpi`.

use crate::markdown::{number, print_table};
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
            return println!("Skipped: it needs --features mpi.\n");
        }
        let day = self.size(20_000, 3000);
        let times = self.race(
            3,
            vec![
                run(day, "--threads 1"),
                shared(1, "vader", day, ""),
                shared(2, "vader", day, ""),
                shared(2, "tcp", day, ""),
            ],
        );
        let seconds = |case: usize| times[case].stat("/simulation_seconds");
        let mut rows = vec![format!(
            "day {}, one rank against a plain run | {:.2}x the speed",
            number(day),
            seconds(0) / seconds(1)
        )];
        for (case, transport) in [(2, "shared memory"), (3, "loopback TCP")] {
            let waits = most(of_ranks(&times[case], "wait_seconds"));
            let sent = most(of_ranks(&times[case], "sent_bytes")) / 1e6;
            let gain = seconds(1) / seconds(case);
            rows.push(format!("two ranks against one, over {transport} | {gain:.2}x the speed"));
            rows.push(format!("the most that one of those sends, and waits | {sent:.0} MB; {waits:.2} s"));
        }
        let many = &self.race(1, vec![shared(16, "vader", day, "")])[0];
        let swept = of_ranks(many, "swept_cells").iter().sum::<f64>();
        let sent = most(of_ranks(many, "sent_bytes")) / 1e6;
        let busiest = 16.0 * most(of_ranks(many, "share"));
        let overhead = swept / times[1].stat("/ranks/0/swept_cells");
        rows.push(format!("16 ranks: the busiest one's swept cells over the mean | {busiest:.2}"));
        rows.push(format!(
            "16 ranks: all swept cells against one rank's; the most that one sends | {overhead:.2}x; {sent:.0} MB"
        ));
        let day = self.size(50_000, 3000);
        let checkpointed = || shared(4, "vader", day, "--checkpoint shared.hexf");
        let times = self.race(1, vec![run(day, "--save plain.hexf"), checkpointed(), checkpointed()]);
        let share =
            |case: usize| most(of_ranks(&times[case], "peak_memory_bytes")) / times[0].stat("/peak_memory_bytes");
        let name = "the largest one's peak memory against one process's, to run and save; to load";
        rows.push(format!("4 ranks on day {}: {name} | {:.2}; {:.2}", number(day), share(1), share(2)));
        print_table("measure | figure", rows);
    }
}
