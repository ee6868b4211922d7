//! Batches of many small floors, which share the bits of a vector. The sweep's own tests hold that to the reference.

use std::num::NonZeroUsize;

use hexfloor::batch::{Batch, Extras, Input, Journal, Outcome, Recall};
use hexfloor::report::Repeat;
use hexfloor::{Count, Days, ErrorKind, Extent, Floor, Hex, Kernel, Options, State};
use itertools::{Itertools, iproduct};

use crate::support::*;

/// All of an outcome but its times.
type Found = (Vec<Count>, Vec<u128>, Vec<Option<Extent>>, Option<Repeat>, usize, Option<ErrorKind>);

fn outcomes(batch: &Batch, days: &str, options: &Options, journal: Option<&Journal>) -> Vec<Outcome> {
    let mut all = Vec::new();
    let mut extras = Extras::default();
    extras.journal = journal;
    let keep = |_: hexfloor::batch::Name<'_>, outcome| {
        all.push(outcome);
        Ok(())
    };
    batch.report(Some(&days.parse().unwrap()), options, extras, keep).unwrap();
    all
}

fn found(Outcome { summary, error, .. }: Outcome) -> Found {
    let extents = summary.stats.iter().map(|stats| stats.extent).collect();
    (summary.counts, summary.digests, extents, summary.repeat, summary.notes.len(), error.map(|error| error.kind()))
}

fn in_packs(outcomes: &[Outcome]) -> usize {
    outcomes.iter().filter(|outcome| outcome.was_in_pack).count()
}

/// Holds batches of so many `floors`, which go round `inputs`, to batches of one. Returns the smallest share of a
/// batch's floors that packs have counted.
#[track_caller]
#[must_use]
fn compare_with_alone(inputs: &[Input], floors: &[usize], days: &str, has_stats: bool, options: &Options) -> f64 {
    let run = |inputs: Vec<Input>| {
        let batch = Batch::new(inputs).digests(true).stats(has_stats);
        outcomes(&batch, days, options, None)
    };
    let alone = inputs.iter().flat_map(|input| run(vec![input.clone()])).map(found).collect_vec();
    let mut share = 1.0;
    for &floors in floors {
        let together = run(inputs.iter().cycle().take(floors).cloned().collect());
        assert_eq!(together.len(), floors);
        share = f64::min(share, in_packs(&together) as f64 / floors as f64);
        for (index, (together, alone)) in together.into_iter().map(found).zip(alone.iter().cycle()).enumerate() {
            assert_eq!(&together, alone, "floor {index} of {floors} on days {days}");
        }
    }
    share
}

/// Options for one thread, on which a single pack keeps no other idle.
fn one_thread() -> Options {
    let mut options = Options::default();
    options.threads = NonZeroUsize::new(1);
    options
}

fn lists(number: u64) -> impl Iterator<Item = Input> {
    (0..number).map(|seed| Input::bytes("", random_list(seed, 20).0.into_bytes()))
}

#[test]
fn every_kernel_gives_the_references_tiles_for_any_number_of_floors() {
    let starts = (0..40).map(|seed| State::from(random_list(seed, seed as usize % 20).1)).collect_vec();
    let digests = starts.iter().map(|start| State::new(by_reference(start, 12), start.rule, 12).digest()).collect_vec();
    for (kernel, floors) in iproduct!(Kernel::available(), [1, 255, 256, 257, 511, 512, 513]) {
        let mut options = one_thread();
        options.kernel = kernel;
        let batch = Batch::new(starts.iter().cycle().take(floors).map(|start| Input::state("", start.clone())));
        let found = outcomes(&batch.digests(true), "12", &options, None);
        assert!(
            found.iter().map(|it| it.summary.digests[0]).eq(digests.iter().copied().cycle().take(floors)),
            "{kernel}"
        );
        assert_eq!(2 * in_packs(&found) > floors, floors > 1, "{floors} floors with {kernel}");
    }
}

#[test]
fn bad_empty_far_late_and_large_floors_keep_their_places_among_the_others() {
    let far = State::from(Floor::from_tiles(moved(&example().floor, 1 << 60, -(1 << 59))).unwrap());
    let odd = [
        Input::bytes("", &b"e\nnx"[..]),
        Input::bytes("", &b""[..]),
        Input::file("no such file"),
        Input::state("", far),
        Input::state("", on_day(example(), 5)),
        Input::state("", on_day(example(), 50)),
        Input::state("", soup(300, 300, 1, "B2/S12H")),
        Input::state("", spread(2, 5000, &[(0, 0), (1, 0)], "B2/S12H")),
        Input::state("", example()).under("B2/S12H:T9,7".parse().unwrap()),
    ];
    let inputs = lists(40).chain(odd).collect_vec();
    assert!(compare_with_alone(&inputs, &[1023, 1024, 1025], "10,11,70", false, &one_thread()) > 0.5);
    assert!(compare_with_alone(&inputs, &[2049], "10,30", true, &Options::default()) > 0.25);
}

#[test]
fn floors_that_reach_the_limit_of_coordinates_fail_as_they_do_alone() {
    let at_edge = |(q, r)| Input::state("", State::from(Floor::from_tiles(moved(&example().floor, q, r)).unwrap()));
    let edge = Hex::LIMIT - 20;
    let inputs = [(edge, 0), (-edge, 0), (0, edge), (0, -edge)].map(at_edge);
    assert_eq!(compare_with_alone(&inputs, &[257], "5,100", false, &Options::default()), 0.0);
    // A resumed batch asks for other days, and must give the same error row.
    let message = |days: &str| {
        let outcome = outcomes(&Batch::new([at_edge((edge, 0))]), days, &Options::default(), None).remove(0);
        outcome.error.unwrap().to_string()
    };
    assert_eq!(message("30"), message("50"));
}

#[test]
fn each_rule_and_torus_has_packs_of_its_own() {
    let rules = ["B2/S3H", "B24/S35H", "B2o/S2m34H", "B2/S12H:T20,13", "B2-p/S12H:T64,64"];
    let inputs = iproduct!(0..30, rules).map(|(seed, rule)| Input::state("", soup(9, 8, seed, rule))).collect_vec();
    assert!(compare_with_alone(&inputs, &[1300], "0,1,250", false, &Options::default()) > 0.3);
    assert!(compare_with_alone(&inputs, &[1300], "2,9", true, &Options::default()) > 0.1);
}

#[test]
fn small_tori_stay_in_their_packs_with_statistics_unless_they_have_repeated() {
    let tori = |rule: &str| (0..40).map(|seed| Input::state("", soup(5, 4, seed, rule))).collect_vec();
    assert!(compare_with_alone(&tori("B2/S12H:T15,13"), &[600], "3,300", true, &Options::default()) > 0.9);
    // These repeat on all sorts of days, in place or moving.
    let repeating = ["B2/S12H:T5,4", "B24/S35H:T7,6", "B2/S3H:T9,8"].into_iter().flat_map(tori).collect_vec();
    for day in ["0", "7", "25", "90"] {
        let share = compare_with_alone(&repeating, &[240], day, true, &Options::default());
        assert!(share < 1.0 || day == "0", "no floor has repeated by day {day}");
        assert!(share > 0.0 || day == "90", "all floors have left their packs by day {day}");
    }
}

#[test]
fn a_few_small_tori_share_a_pack_however_many_days_are_counted() {
    let tori = (0..3).map(|seed| Input::state("", soup(15, 13, seed, "B2/S12H:T15,13"))).collect_vec();
    let found = outcomes(&Batch::new(tori.clone()), "0..250000", &Options::default(), None);
    assert!(in_packs(&found) >= 2);
    let alone = outcomes(&Batch::new([tori[0].clone()]), "0..3000", &Options::default(), None);
    assert_eq!(found[0].summary.counts[..=3000], alone[0].summary.counts);
}

#[test]
fn floors_leave_their_pack_when_one_outgrows_the_rest_or_memory_is_short() {
    let dying = (0..50).map(|seed| Input::state("", State::from(Floor::from_tiles([(seed, 0)]).unwrap())));
    let inputs = dying.chain([Input::state("", example())]).collect_vec();
    // Only the floors that die finish in a pack.
    assert!((0.9..1.0).contains(&compare_with_alone(&inputs, &[512], "5,100,250", false, &one_thread())));
    for (threads, limit) in iproduct!([1, 2], [60_000, 400_000, 2_000_000]) {
        let mut options = Options::default();
        (options.threads, options.memory_limit) = (NonZeroUsize::new(threads), Some(limit));
        assert!(compare_with_alone(&lists(30).collect_vec(), &[300], "20,200", false, &options) < 0.5);
    }
}

/// The share of so many soups that packs finish on one thread.
fn share_of_soups(floors: usize, side: u64, rule: &str, days: &str) -> f64 {
    let soups = (0..512).map(|seed| Input::state("", soup(side, side, seed, rule))).collect_vec();
    compare_with_alone(&soups, &[floors], days, false, &one_thread())
}

#[test]
fn packs_take_middling_floors_only_for_days_enough_to_pay_for_their_memory() {
    assert_eq!(share_of_soups(512, 100, "B2/S12H", "2"), 0.0);
    assert_eq!(share_of_soups(512, 100, "B2/S12H", "200"), 1.0);
}

#[test]
fn a_rule_gets_no_more_packs_after_one_was_of_no_use() {
    let rule = "B24/S1256H";
    let growing = (0..1024).map(|seed| Input::state("", soup(8, 8, seed, rule))).collect_vec();
    assert!(compare_with_alone(&growing, &[1024], "20", true, &one_thread()) > 0.5);
    // These come first, as they are the smallest. Each dies, and so has to find its period by itself.
    let lone_tile = State::new(Floor::from_tiles([(0, 0)]).unwrap(), rule.parse().unwrap(), 0);
    let inputs = std::iter::repeat_n(Input::state("", lone_tile), 1024).chain(growing).collect_vec();
    assert_eq!(compare_with_alone(&inputs, &[2048], "20", true, &one_thread()), 0.0);
}

#[test]
fn a_rule_with_letters_gets_packs_unless_its_floors_thin_out_and_may_give_off_ships() {
    assert_eq!(share_of_soups(2048, 16, "B2o/S2m34H", "100"), 0.0);
    for (rule, days) in [("B2o/S2m34H", "20"), ("B2-p/S12H", "60"), ("B3o/S23H", "60")] {
        assert!(share_of_soups(2048, 16, rule, days) > 0.5, "{rule}");
    }
}

#[test]
fn floors_that_have_settled_finish_in_their_pack_and_the_others_go_on_alone() {
    let soups =
        |side: u64, rule: &str| (0..127).map(|seed| Input::state("", soup(side, side, seed, rule))).collect_vec();
    // The ship never has the same tiles again. Day 150 lies within the days that confirm the other floors.
    let mut inputs = soups(12, "B2/S3H");
    inputs.push(Input::state("", fleet(1)));
    for days in ["330", "150,329"] {
        let share = compare_with_alone(&inputs, &[1024], days, false, &one_thread());
        assert!((0.95..1.0).contains(&share), "{share} on days {days}");
    }
    // Digests of this many days would not pay in a pack at all.
    for (inputs, days) in [(soups(10, "B3/S23H"), "0..1000"), (soups(16, "B24/S35H:T16,16"), "0..700,999999,1000000")] {
        let batch = || Batch::new(inputs.iter().cycle().take(1024).cloned());
        let [together, alone] = [batch(), batch().without_packs()].map(|it| outcomes(&it, days, &one_thread(), None));
        assert!(in_packs(&together) > 900, "{} on days {days}", in_packs(&together));
        assert!(together.into_iter().map(found).eq(alone.into_iter().map(found)), "on days {days}");
    }
}

#[test]
fn with_statistics_a_pack_is_not_filled_if_its_largest_floors_fall_into_debris() {
    let rule = "B24/S1256H";
    let growing = (0..512).map(|seed| Input::state("", soup(8, 8, seed, rule))).collect_vec();
    let share = |inputs: &[Input]| compare_with_alone(inputs, &[inputs.len()], "50", true, &one_thread());
    assert!(share(&growing) > 0.9);
    let dying = State::new(Floor::from_tiles([(0, 0), (0, 15)]).unwrap(), rule.parse().unwrap(), 0);
    let inputs = growing.into_iter().skip(4).chain(std::iter::repeat_n(Input::state("", dying), 4)).collect_vec();
    // The narrowest vectors hold a quarter of these floors.
    assert!(share(&inputs) <= 0.75);
}

#[test]
fn large_floors_get_no_pack_if_they_all_but_die_out() {
    let share = |gap: i64| {
        // Blocks of four tiles stay as they are.
        let floor = Input::state("", spread(100 / gap + 1, gap, &[(0, 0), (1, 0), (0, 1), (1, 1)], "B3/S23H"));
        compare_with_alone(&[floor], &[2048], "60", false, &one_thread())
    };
    assert_eq!([share(100), share(10)], [0.0, 1.0]);
}

#[test]
fn a_time_limit_costs_only_the_slow_floors_and_a_cancellation_ends_a_pack() {
    let rule = "B2/S12H:T64,64";
    let inputs =
        (0..64).map(|seed| Input::state("", if seed < 62 { State::default() } else { soup(64, 64, seed, rule) }));
    let batch = Batch::new(inputs.map(|input| input.under(rule.parse().unwrap())));
    let mut options = Options::default();
    options.time_limit = Some(std::time::Duration::from_millis(100));
    let kinds = outcomes(&batch, "1e6", &options, None).into_iter().map(|outcome| found(outcome).5).collect_vec();
    assert_eq!(kinds, [[None; 62].as_slice(), &[Some(ErrorKind::TimeLimit); 2]].concat());

    let options = Options::default();
    let cancel = |_: hexfloor::batch::Progress<'_>| options.cancel.cancel();
    let mut extras = Extras::default();
    extras.progress = Some(&cancel);
    let batch = Batch::new((0..256).map(|seed| Input::state("", soup(64, 64, seed, rule))));
    let ended = batch.report(Some(&Days::new([1_000_000]).unwrap()), &options, extras, |_, _| Ok(()));
    assert_eq!(ended.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_batch_with_a_folder_of_journals_recalls_its_earlier_floors() {
    let folder = tempfile::tempdir().unwrap();
    let recalled = |floors: u64| {
        let batch = Batch::new(lists(floors)).journal(folder.path().join("journal"));
        outcomes(&batch, "40", &Options::default(), None).iter().filter(|outcome| outcome.is_recalled).count()
    };
    assert_eq!([200, 300, 300].map(recalled), [0, 200, 300]);
}

#[test]
fn a_packs_floors_go_into_the_journal_under_their_own_digests() {
    let folder = tempfile::tempdir().unwrap();
    let run = |inputs: Vec<Input>| {
        let journal = Journal::beside(folder.path().join("out"), Recall::Counts).unwrap();
        let found = outcomes(&Batch::new(inputs), "7,40", &one_thread(), Some(&journal));
        journal.close(false, true).unwrap();
        found
    };
    let first = run(lists(1000).collect());
    assert!(first.iter().all(|outcome| !outcome.is_recalled) && in_packs(&first) > 500);
    for (again, number) in [(run(lists(1000).collect()), 1000), (run(lists(3).collect()), 3)] {
        assert_eq!(
            again
                .iter()
                .zip(&first)
                .filter(|(it, first)| it.is_recalled && it.summary.counts == first.summary.counts)
                .count(),
            number
        );
    }
}
