use std::num::NonZeroUsize;

use hexfloor::batch::{Batch, Input};
use hexfloor::{ErrorKind, Options};

use crate::support::*;

#[test]
fn big_floors_get_the_whole_limit_and_keep_their_place() {
    let folder = tempfile::tempdir().unwrap();
    let (lone, bad) = (folder.path().join("lone"), folder.path().join("bad"));
    std::fs::write(&lone, "e").unwrap();
    std::fs::write(&bad, "n").unwrap();
    let files: Vec<_> =
        (0..40).map(|index| [EXAMPLE.as_ref(), lone.as_path(), &bad, &lone, &lone][index % 5]).collect();
    let expected: Vec<_> =
        (0..40).map(|index| [Ok(known_count(1000)), Ok(0), Err(ErrorKind::Input), Ok(0), Ok(0)][index % 5]).collect();
    for threads in [1, 2, 7] {
        let mut options = Options::default();
        // Enough for one example floor at a time.
        (options.threads, options.memory_limit) = (NonZeroUsize::new(threads), Some(400_000));
        let mut reported = Vec::new();
        Batch::new(files.iter().map(Input::file))
            .run(&"1000".parse().unwrap(), &options, |file, summary| {
                assert_eq!(file, files[reported.len()]);
                reported.push(summary.map(|summary| summary.counts[0].black).map_err(|error| error.kind()));
                Ok(())
            })
            .unwrap();
        assert_eq!(reported, expected, "{threads} threads");
    }
}

#[test]
fn a_failed_report_or_a_cancellation_stops_the_batch() {
    let (files, days) = ([EXAMPLE; 500], "1".parse().unwrap());
    let mut reports = 0;
    let failed = Batch::new(files.iter().map(Input::file)).run(&days, &Options::default(), |_, _| {
        reports += 1;
        Err(std::io::Error::other("full"))
    });
    assert_eq!((failed.unwrap_err().kind(), reports), (ErrorKind::Io, 1));
    let options = Options::default();
    options.cancel.cancel();
    assert_eq!(
        Batch::new(files.iter().map(Input::file)).run(&days, &options, |_, _| Ok(())).unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[test]
fn folders_give_their_visible_files_in_byte_order() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a/b", "a.txt", "a-1", "B", ".hidden", ".git/c", "a/.d", "a0"] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "e").unwrap();
    }
    let mut found = Vec::new();
    Batch::new(Input::find([&folder.path().join(".hidden"), folder.path()]))
        .run(&"0".parse().unwrap(), &Options::default(), |name, _| {
            found.push(name.to_owned());
            Ok(())
        })
        .unwrap();
    assert_eq!(found, [".hidden", "B", "a-1", "a.txt", "a/b", "a0"].map(|name| folder.path().join(name)));
}

#[test]
fn a_floor_whose_share_has_no_room_to_confirm_a_repeat_gets_the_whole_limit() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("oscillators.rle");
    oscillators(8).save(&path, &Default::default()).unwrap();
    // At every limit, the result is that of the file alone.
    let mut outcomes = std::collections::HashSet::new();
    for limit in (100_000..900_000).step_by(40_000) {
        let results = [1, 2].map(|threads| {
            let mut options = Options::default();
            (options.threads, options.memory_limit) = (NonZeroUsize::new(threads), Some(limit));
            let mut results = Vec::new();
            Batch::new([&path, &path].map(Input::file))
                .run(&"1e18".parse().unwrap(), &options, |_, summary| {
                    results.push(summary.map(|summary| summary.counts[0].black).map_err(|error| error.kind()));
                    Ok(())
                })
                .unwrap();
            results
        });
        assert_eq!(results[0], results[1], "{limit}");
        outcomes.insert(results[0][0]);
    }
    assert!(outcomes.contains(&Ok(64 * 12)) && outcomes.contains(&Err(ErrorKind::Forecast)), "{outcomes:?}");
}

#[test]
fn the_period_is_known_from_the_day_on_which_a_floor_first_repeats() {
    let mut periods = std::collections::BTreeSet::new();
    for seed in 0..60 {
        let start = soup(5, 4, seed, ["B2/S3H", "B24/S35H", "B2/S12H:T5,4"][seed as usize % 3]);
        let mut days = vec![start.floor.clone()];
        let repeat = (1..60).find_map(|day| {
            days.push(by_reference(&hexfloor::State::new(days[day - 1].clone(), start.rule, 0), 1));
            days[..day]
                .iter()
                .position(|earlier| *earlier == days[day])
                .map(|earlier| (day as u64, (day - earlier) as u64))
        });
        let Some((day, period)) = repeat.filter(|_| !days.last().unwrap().is_empty()) else { continue };
        let found = |day: u64| {
            let mut found = None;
            let batch = Batch::new([Input::state("", start.clone())]).stats(true);
            let days = hexfloor::Days::new([day]).unwrap();
            let note = |_: &std::path::Path, summary: Result<hexfloor::batch::Summary, _>| {
                found = summary.unwrap().repeat;
                Ok(())
            };
            batch.run(&days, &Options::default(), note).unwrap();
            found.map(|repeat| (repeat.period, repeat.shift == hexfloor::Hex::ORIGIN))
        };
        // On a torus, it may have moved into its own shape before that.
        assert!(found(day).is_some_and(|(found, stands)| found == period || !stands && period % found == 0), "{seed}");
        assert!(start.rule.torus().is_some() || found(day - 1).is_none(), "{seed} repeats only on day {day}");
        periods.insert(period);
    }
    assert!(periods.len() >= 3, "{periods:?}");
}

#[test]
fn rows_keep_their_order_and_counts_where_chunks_overlap() {
    // Packs, floors that no pack takes, bad ones and big ones, over several chunks.
    let big = soup(9000, 8000, 1, "B/S0123456H");
    let big_count = big.floor.count();
    let big = Input::state("", big);
    let small = (0..50).map(|seed| random_list(seed, 20)).collect::<Vec<_>>();
    let counts: Vec<u64> = small.iter().map(|(_, floor)| by_reference(&floor.clone().into(), 3).count()).collect();
    let apart = spread(2, 5000, &[(0, 0), (1, 0)], "B2/S12H");
    let apart_count = by_reference(&apart, 3).count();
    let floor = |index: usize| match index {
        _ if index % 9973 == 9000 => (big.clone(), Ok(big_count)),
        _ if index % 701 == 700 => (Input::bytes("", &b"nx"[..]), Err(ErrorKind::Input)),
        _ if index % 499 == 7 => (Input::state("", apart.clone()), Ok(apart_count)),
        _ => (Input::bytes("", small[index % 50].0.clone().into_bytes()), Ok(counts[index % 50])),
    };
    let (inputs, expected): (Vec<_>, Vec<_>) = (0..40_000).map(floor).unzip();
    let batch = Batch::new(inputs);
    for (threads, limit) in [(1, None), (2, None), (2, Some(100 << 20)), (2, Some(40 << 20))] {
        let mut options = Options::default();
        (options.threads, options.memory_limit) = (NonZeroUsize::new(threads), limit);
        let mut reported = Vec::new();
        let note = |_: &std::path::Path, summary: Result<hexfloor::batch::Summary, hexfloor::Error>| {
            reported.push(summary.map(|summary| summary.counts[0].black).map_err(|error| error.kind()));
            Ok(())
        };
        batch.run(&"3".parse().unwrap(), &options, note).unwrap();
        assert!(reported == expected, "{threads} threads, {limit:?}");
    }
}

#[test]
fn a_panic_in_the_callers_report_reaches_the_caller_from_any_thread() {
    let batch = Batch::new((0..30_000).map(|_| Input::bytes("", &b"e\nee"[..])));
    for last in [0, 9000, 29_999] {
        let mut rows = 0;
        let report = |_: &std::path::Path, _| {
            assert!(rows < last, "this panic is meant");
            rows += 1;
            Ok(())
        };
        let run = || batch.run(&"3".parse().unwrap(), &Options::default(), report);
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).unwrap_err();
        assert_eq!(rows, last);
    }
}
