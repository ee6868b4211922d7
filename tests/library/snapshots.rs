use hexfloor::{Checkpoint, Count, Days, ErrorKind, Floor, Format, Options, State};

use crate::support::*;

/// The example on day 30, and a checkpoint of it with days 0, 10 and 30. These files never change.
const VERSION_1: &[u8] = include_bytes!("../data/version-1.hexf");
const VERSION_1_CHECKPOINT: &[u8] = include_bytes!("../data/version-1-checkpoint.hexf");

#[test]
fn version_1_opens_and_is_what_is_written() {
    let expected = State::new(by_reference(&example(), 30), Default::default(), 30);
    assert_eq!(read(VERSION_1).unwrap(), expected);
    assert_eq!(read(VERSION_1_CHECKPOINT).unwrap(), expected);
    let mut written = Vec::new();
    on_day(example(), 30).write(Format::Snapshot, &mut written).unwrap();
    assert_eq!(written, VERSION_1);
}

/// The counts of `days`, none of which lies after the `state` of the checkpoint.
fn recorded(checkpoint: &mut Checkpoint, state: State, days: &str) -> Vec<Count> {
    let mut counts = Vec::new();
    let mut simulation = hexfloor::Simulation::new(state, &Options::default()).unwrap();
    simulation.report(&days.parse().unwrap(), Some(checkpoint), &mut counts).unwrap();
    counts
}

/// A soup on a torus on day 30, and a checkpoint of it with days 10 and 30.
const VERSION_2: &[u8] = include_bytes!("../data/version-2.hexf");
const VERSION_2_CHECKPOINT: &[u8] = include_bytes!("../data/version-2-checkpoint.hexf");

#[test]
fn version_2_opens_resumes_and_is_what_is_written() {
    let start = soup(70, 21, 1, "B2/S12H:T70,21");
    let expected = State::new(by_reference(&start, 30), start.rule, 30);
    let mut written = Vec::new();
    expected.write(Format::Snapshot, &mut written).unwrap();
    assert_eq!((read(VERSION_2).unwrap(), written.as_slice()), (expected.clone(), VERSION_2));

    let (file, days) = (tempfile::NamedTempFile::new().unwrap(), "10,30,100".parse().unwrap());
    std::fs::write(&file, VERSION_2_CHECKPOINT).unwrap();
    let (mut checkpoint, state) = Checkpoint::open(&file, start.clone(), &days, &Options::default()).unwrap();
    assert_eq!(state, expected);
    assert_eq!(
        recorded(&mut checkpoint, state, "10,30"),
        [10, 30].map(|day| Count { day, black: by_reference(&start, day).count() })
    );
}

#[test]
fn version_2_holds_a_rule_with_letters() {
    let start = State::load(input("map-padded.rle"), &Options::default()).unwrap();
    let frozen = read(include_bytes!("../data/version-2-letters.hexf")).unwrap();
    assert_eq!(frozen, State::new(by_reference(&start, 20), "B2o/S2m34H".parse().unwrap(), 20));
}

#[test]
fn version_2_refuses_what_no_rule_or_torus_allows() {
    // The rule's table starts at byte 12, and the width at byte 28.
    for (at, byte, cause) in
        [(12, 0x69, "rule"), (13, 0xff, "rule"), (28, 0, "rule"), (35, 1, "rule"), (28, 60, "out of range")]
    {
        let mut body = VERSION_2[..VERSION_2.len() - 4].to_vec();
        body[at] = byte;
        let error = read([&body[..], &crc32fast::hash(&body).to_le_bytes()].concat()).unwrap_err();
        assert!(error.message().contains(cause), "byte {at}: {error}");
    }
}

#[test]
fn a_version_1_checkpoint_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.hexf");
    std::fs::write(&path, VERSION_1_CHECKPOINT).unwrap();
    let days: Days = "10,30,100".parse().unwrap();
    let (mut checkpoint, state) = Checkpoint::open(&path, example(), &days, &Options::default()).unwrap();
    assert!(checkpoint.is_resumed() && state.day == 30);
    let known = vec![Count { day: 10, black: 37 }, Count { day: 30, black: 259 }];
    assert_eq!(recorded(&mut checkpoint, state, "10,30"), known);
}

#[test]
fn any_damage_is_refused() {
    for checkpoint in [VERSION_1_CHECKPOINT, VERSION_3_CHECKPOINT] {
        let read = |bytes: &[u8]| hexfloor::Contents::from_reader(bytes, &Options::default());
        for at in 0..checkpoint.len() {
            let mut damaged = checkpoint.to_vec();
            damaged[at] ^= 1 << (at % 8);
            assert_eq!(read(&damaged).unwrap_err().kind(), ErrorKind::Input, "byte {at}");
            assert!(read(&checkpoint[..at.max(1)]).unwrap_err().message().contains("cut short"), "length {at}");
        }
    }
    assert!(read([VERSION_1, b"\n"].concat()).unwrap_err().message().contains("more bytes"));
    assert!(read([&VERSION_1[..8], &[4], &VERSION_1[9..]].concat()).unwrap_err().message().contains("newer"));
}

#[test]
fn random_states_survive_every_format() {
    let folder = tempfile::tempdir().unwrap();
    let long_row = State::from(Floor::from_tiles((0..300_000).step_by(50).map(|q| (q, -1))).unwrap());
    for state in (0..24)
        .map(|seed| random_state(seed, [50, 400, 1 << 59][seed as usize % 3]))
        .chain([State::default(), long_row])
    {
        for name in ["a.hexf", "a.rle", "a.RLE.GZ", "a.hexf.zst"] {
            state.save(folder.path().join(name), &Default::default()).unwrap();
            assert_eq!(State::load(folder.path().join(name), &Options::default()).unwrap(), state, "{name}");
        }
    }
    for state in (0..12).map(|seed| State::from(random_state(seed, 400).floor)) {
        assert_eq!(state.save(folder.path().join("a.txt"), &Default::default()).unwrap(), None);
        assert_eq!(State::load(folder.path().join("a.txt"), &Options::default()).unwrap(), state);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 5);
}

/// A snapshot of these parts with a checksum that matches, so that only the other checks can refuse it.
fn checksummed(version: u32, rule: [u8; 2], flags: u16, numbers: &[i64]) -> Vec<u8> {
    let numbers: Vec<u8> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
    let body = [&VERSION_1[..8], &version.to_le_bytes(), &rule, &flags.to_le_bytes(), &numbers].concat();
    [&body[..], &crc32fast::hash(&body).to_le_bytes()].concat()
}

#[test]
fn damage_behind_a_matching_checksum_is_refused() {
    const RULE: [u8; 2] = [0b100, 0b110];
    let tiles = |stretches: &[i64]| checksummed(1, RULE, 0, &[&[7], stretches, &[0]].concat());
    let counts =
        |counts: &[i64]| checksummed(1, RULE, 1, &[&[7, 0, 0, counts.len() as i64 / 2], counts, &[0]].concat());
    let good = read(tiles(&[2, 5, -1, 1, 2, 1, 5, 1, 1])).unwrap();
    assert_eq!(good, State::new(Floor::from_tiles([(-64, 5), (1, 5), (64, 5)]).unwrap(), Default::default(), 7));
    assert_eq!(read(counts(&[3, 0, 7, 0])).unwrap().day, 7);

    let last_slot = hexfloor::Hex::LIMIT / 64;
    for (snapshot, cause) in [
        (checksummed(0, RULE, 0, &[7, 0]), "version is 0"),
        (checksummed(1, [0b101, 0], 0, &[7, 0]), "rule"),
        (checksummed(1, [0, 0x80], 0, &[7, 0]), "rule"),
        (checksummed(1, RULE, 2, &[7, 0]), "flags"),
        (checksummed(1, RULE, 0, &[Days::LIMIT as i64 + 1, 0]), "day"),
        (counts(&[3, 0, 3, 0]), "counts are out of order"),
        (counts(&[8, 0]), "counts are out of order"),
        (tiles(&[[4097, 0, 0].as_slice(), &[1; 4097]].concat()), "too long"),
        (tiles(&[3, 5, 0, 1, 0, 1]), "out of order"),
        (tiles(&[1, 5, 0, 1, 1, 4, 0, 1]), "out of order"),
        (tiles(&[2, 5, 0, 1, 1, 1, 5, 1, 1]), "out of order"),
        (tiles(&[1, 5, last_slot, 2]), "out of range"),
        (tiles(&[1, 5, -last_slot - 1, 1]), "out of range"),
        (tiles(&[1, i64::MAX, 0, 1]), "out of range"),
    ] {
        let error = read(snapshot).unwrap_err();
        assert!(error.kind() == ErrorKind::Input && error.message().contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_checkpoint_belongs_to_one_run_at_a_time() {
    let folder = tempfile::tempdir().unwrap();
    let open =
        |start: State| Checkpoint::open(folder.path().join("run"), start, &"5".parse().unwrap(), &Options::default());
    let first = open(example()).unwrap();
    assert!(open(State::default()).unwrap_err().message().contains("another run"));
    drop(first);
    drop(open(State::default()).unwrap());
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn progress_after_a_resume_counts_the_earlier_work() {
    struct FirstProgress(Option<f64>);

    impl hexfloor::report::Listener for FirstProgress {
        fn entries(&mut self, _: &[hexfloor::report::Entry]) -> std::io::Result<()> {
            Ok(())
        }

        fn progress(&mut self, _: u64, done: f64) {
            self.0.get_or_insert(done);
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.hexf");
    let options = Options::default();
    let first_progress = |start: State, days: &str| {
        let days = days.parse().unwrap();
        let (mut checkpoint, state) = hexfloor::Checkpoint::open(&path, start, &days, &options).unwrap();
        let mut listener = FirstProgress(None);
        let mut simulation = hexfloor::Simulation::new(state, &options).unwrap();
        simulation.report(&days, Some(&mut checkpoint), &mut listener).unwrap();
        listener.0.unwrap()
    };
    assert!(first_progress(example(), "800") < 0.1);
    // The work goes with the cube of the days, so about half is done each time.
    for done in [first_progress(example(), "1000"), first_progress(State::load(&path, &options).unwrap(), "1250")] {
        assert!((0.4..0.75).contains(&done), "{done}");
    }
}

#[test]
fn no_call_saves_over_a_checkpoint() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.hexf");
    for checkpoint in [VERSION_1_CHECKPOINT, VERSION_2_CHECKPOINT, VERSION_3_CHECKPOINT] {
        std::fs::write(&path, checkpoint).unwrap();
        let mut simulation = hexfloor::Simulation::new(example(), &Options::default()).unwrap();
        for saved in [example().save(&path, &Options::default()), simulation.floor().save(&path)] {
            assert!(saved.unwrap_err().message().contains("would overwrite a checkpoint"));
        }
        assert_eq!(std::fs::read(&path).unwrap(), checkpoint);
    }
    for snapshot in [VERSION_1, VERSION_2] {
        std::fs::write(&path, snapshot).unwrap();
        example().save(&path, &Options::default()).unwrap();
    }
}

#[test]
fn a_checkpoint_is_never_rolled_back() {
    let folder = tempfile::tempdir().unwrap();
    let options = Options::default();
    let open = || Checkpoint::open(folder.path().join("run"), example(), &"50".parse().unwrap(), &options).unwrap().0;
    let report = |checkpoint: &mut Checkpoint, days: &str| {
        let mut simulation = hexfloor::Simulation::new(example(), &options).unwrap();
        simulation.report(&days.parse().unwrap(), Some(checkpoint), &mut Vec::new())
    };
    let [mut first, mut second] = [open(), open()];
    report(&mut first, "50").unwrap();
    assert!(report(&mut second, "20").unwrap_err().message().contains("another simulation"));
    assert!(report(&mut first, "20").unwrap_err().message().contains("day 50 is recorded"));
    assert_eq!(State::load(folder.path().join("run"), &options).unwrap().day, 50);
}

/// The example on day 30. Its first stint has days 0 and 10 without digests, and its second days 20 and 30 with them.
const VERSION_3_CHECKPOINT: &[u8] = include_bytes!("../data/version-3-checkpoint.hexf");

#[test]
fn version_3_opens_whole() {
    let contents = hexfloor::Contents::from_reader(VERSION_3_CHECKPOINT, &Options::default()).unwrap();
    assert_eq!(contents.state, read(VERSION_1).unwrap());
    let history = contents.history.unwrap();
    assert_eq!((history.start_digest(), history.start_day()), (example().digest(), Some(0)));
    let expected =
        [0, 10, 20, 30].map(|day| (day, known_count(day), (day > 10).then(|| on_day(example(), day).digest())));
    assert!(history.entries().map(|entry| (entry.count.day, entry.count.black, entry.digest)).eq(expected));
    let [first, second] = history.stints() else { panic!("{history:?}") };
    assert_eq!([first.first_day, first.last_day, second.first_day, second.last_day], [0, 10, 10, 30]);
    assert_eq!((&*first.kernel, first.threads, first.ranks, &*first.provenance.version), ("portable", 1, 1, "0.1.0"));
    assert_eq!(history.entries().last().unwrap().time, Some(first.time + second.time));
}

#[test]
fn a_periodic_save_that_fails_is_reported_and_tried_again() {
    /// It keeps a folder in the checkpoint's place until a save has failed.
    struct Obstacle<'a>(&'a std::path::Path, Vec<bool>);

    impl hexfloor::report::Listener for Obstacle<'_> {
        fn entries(&mut self, _: &[hexfloor::report::Entry]) -> std::io::Result<()> {
            Ok(())
        }

        fn event(&mut self, event: hexfloor::report::Event<'_>) {
            self.1.push(matches!(event, hexfloor::report::Event::Saved(_)));
            let _ = std::fs::remove_dir(self.0);
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let (path, days, options) = (folder.path().join("run"), "200".parse().unwrap(), Options::default());
    let (mut checkpoint, state) = Checkpoint::open(&path, example(), &days, &options).unwrap();
    checkpoint.set_interval(std::time::Duration::ZERO);
    std::fs::create_dir(&path).unwrap();
    let mut obstacle = Obstacle(&path, Vec::new());
    hexfloor::Simulation::new(state, &options).unwrap().report(&days, Some(&mut checkpoint), &mut obstacle).unwrap();
    assert_eq!((&obstacle.1[..3], State::load(&path, &options).unwrap().day), (&[false, true, true][..], 200));
}
