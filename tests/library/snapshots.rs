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

#[test]
fn a_version_1_checkpoint_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.hexf");
    std::fs::write(&path, VERSION_1_CHECKPOINT).unwrap();
    let days: Days = "10,30,100".parse().unwrap();
    let (checkpoint, state) = Checkpoint::open(&path, example(), &days, &Options::default()).unwrap();
    assert!(checkpoint.is_resumed() && state.day == 30);
    let known = vec![Count { day: 10, black: 37 }, Count { day: 30, black: 259 }];
    assert_eq!(checkpoint.split(&days), (known, Days::new([100]).ok()));
}

#[test]
fn any_damage_is_refused() {
    for at in 0..VERSION_1_CHECKPOINT.len() {
        let mut damaged = VERSION_1_CHECKPOINT.to_vec();
        damaged[at] ^= 1 << (at % 8);
        assert_eq!(read(&damaged).unwrap_err().kind(), ErrorKind::Input, "byte {at}");
        assert!(read(&VERSION_1_CHECKPOINT[..at.max(1)]).unwrap_err().message().contains("cut short"), "length {at}");
    }
    assert!(read([VERSION_1, b"\n"].concat()).unwrap_err().message().contains("more bytes"));
    assert!(read([&VERSION_1[..8], &[2], &VERSION_1[9..]].concat()).unwrap_err().message().contains("newer"));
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
            state.save(folder.path().join(name)).unwrap();
            assert_eq!(State::load(folder.path().join(name), &Options::default()).unwrap(), state, "{name}");
        }
    }
    for state in (0..12).map(|seed| State::from(random_state(seed, 400).floor)) {
        assert_eq!(state.save(folder.path().join("a.txt")).unwrap(), None);
        assert_eq!(State::load(folder.path().join("a.txt"), &Options::default()).unwrap(), state);
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 5);
}
