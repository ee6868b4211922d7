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
