//! Batches on both sides of the choice between packs and floors one by one.

use std::sync::Arc;
use std::time::Instant;

use hexfloor::batch::{Batch, Extras, Input, Outcome};
use hexfloor::{Days, Options};
use itertools::Itertools;

use crate::markdown::{number, print_table};
use crate::race::Bench;
use crate::support::soup;

/// The number of soups, their side, their rule, the days, and the option that asks for more than counts.
const BATCHES: [(u64, u64, &str, &str, &str); 27] = [
    (100, 32, "B2/S12H", "100", ""),
    (400, 32, "B2/S12H", "300", ""),
    (1024, 32, "B2/S12H", "30", ""),
    (10_000, 32, "B2/S12H", "100", ""),
    (10_000, 32, "B2/S12H", "300", ""),
    (2048, 32, "B2/S12H", "1000", ""),
    (4096, 256, "B2/S12H", "10", ""),
    (4096, 256, "B2/S12H", "100", ""),
    (2048, 128, "B2/S12H", "0..30", "--digest"),
    (2048, 16, "B2/S12H", "200", "--stats"),
    (1024, 32, "B2/S12H", "800", "--stats"),
    (1024, 32, "B2/S12H", "0..400", ""),
    (1024, 32, "B2/S12H", "0..800", ""),
    (2048, 32, "B24/S1256H", "300", ""),
    (2048, 32, "B2-p/S12H", "300", ""),
    (2048, 32, "B1/S1H", "300", ""),
    (4096, 32, "B3/S23H", "1000", ""),
    (1024, 16, "B2o/S2m34H", "300", ""),
    (1024, 16, "B24/S35H", "1000", ""),
    (10_000, 16, "B24/S35H", "1000", ""),
    (4096, 16, "B245/S3H", "1000", ""),
    (1024, 64, "B2/S3H", "1000", ""),
    (1024, 200, "B3/S23H", "500", ""),
    (1024, 32, "B2/S3H", "1000", "--stats"),
    (1024, 64, "B2/S3H:T64,64", "100000", ""),
    (64, 64, "B2/S12H:T64,64", "1000", ""),
    (2048, 256, "B2/S12H:T256,256", "100", ""),
];

/// The outcomes, and the seconds that they took.
fn timed(batch: &Batch, days: &Days) -> (Vec<Outcome>, f64) {
    let mut outcomes = Vec::new();
    let started = Instant::now();
    let keep = |_: hexfloor::batch::Name<'_>, outcome| {
        outcomes.push(outcome);
        Ok(())
    };
    batch.report(Some(days), &Options::default(), Extras::default(), keep).unwrap();
    (outcomes, started.elapsed().as_secs_f64())
}

impl Bench {
    pub fn pack_choice(&self) {
        let row = |(floors, side, rule, days_text, option): (u64, u64, &str, &str, &str)| {
            let days: Days = self.size(days_text, "5").parse().unwrap();
            let starts = (0..self.size(floors, 20)).map(|seed| Arc::new(soup(side, side, seed, rule))).collect_vec();
            let batch = || {
                let inputs = starts.iter().map(|start| Input::state("", start.clone()));
                Batch::new(inputs).digests(option == "--digest").stats(option == "--stats")
            };
            let (chosen, one_by_one) = (batch(), batch().without_packs());
            let mut in_packs = 0;
            let mut race = |_| {
                let (expected, seconds_one_by_one) = timed(&one_by_one, &days);
                let (found, seconds) = timed(&chosen, &days);
                assert!(found.iter().map(|it| &it.summary.counts).eq(expected.iter().map(|it| &it.summary.counts)));
                assert!(found.iter().all(|it| it.error.is_none()) && !expected.iter().any(|it| it.was_in_pack));
                in_packs = found.iter().filter(|it| it.was_in_pack).count();
                seconds_one_by_one / seconds
            };
            let gains = (0..self.size(9, 1)).map(&mut race).sorted_by(f64::total_cmp).collect_vec();
            let arguments = format!("--days {days_text} {option}");
            format!(
                "{} of {side} x {side} | {rule} | `{}` | {}% | {:.2}x",
                number(floors),
                arguments.trim_end(),
                100 * in_packs / starts.len(),
                gains[gains.len() / 2]
            )
        };
        print_table("soups | rule | options | finished in packs | against one by one", BATCHES.map(row));
    }
}
