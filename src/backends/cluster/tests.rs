//! Whole jobs against the reference and against one process, with threads for ranks, channels for
//! MPI, and sizes shrunk so that small floors are shared and handed over.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use itertools::{Itertools, iproduct};

use super::leader::Leader;
use super::link::{LEADER, Link, Parcel};
use super::save;
use super::tuning::ClusterTuning;
use crate::backends::{ChosenDevice, RankStats, choose_device};
use crate::cluster::Cluster;
use crate::error::Result;
use crate::rule::reference::next_day;
use crate::stencil::sweep::Sweep;
use crate::stencil::sweep::testing::{by_blocks, by_stacks, soup};
use crate::stencil::tuning::Tuning;
use crate::support::threads::lock;
use crate::{Checkpoint, Count, ErrorKind, Floor, Format, Hex, Options, Rule, Simulation, State};

struct Channels {
    rank: usize,
    to: Vec<Sender<Vec<u64>>>,
    from: Vec<Mutex<Receiver<Vec<u64>>>>,
    /// Like an NFS client, it widens each write to whole pages of this size.
    cache_page_bytes: usize,
    /// The file as this rank knows it, without what the others have written.
    cache: Mutex<Vec<u8>>,
}

impl Channels {
    fn swap(&self, out: impl Fn(usize) -> Vec<u64>) -> impl Iterator<Item = Vec<u64>> {
        self.to.iter().enumerate().for_each(|(rank, to)| to.send(out(rank)).unwrap());
        self.from.iter().map(|from| lock(from).recv_timeout(Duration::from_mins(1)).unwrap())
    }
}

impl Link for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.to.len()
    }

    fn machine(&self) -> String {
        format!("machine {}", self.rank / 2)
    }

    fn gather(&self, own: &[u64]) -> Vec<u64> {
        self.swap(|_| own.to_vec()).inspect(|theirs| assert_eq!(theirs.len(), own.len())).flatten().collect()
    }

    fn broadcast(&self, numbers: &mut [u64]) {
        let all = self.swap(|_| numbers.to_vec()).collect_vec();
        numbers.copy_from_slice(&all[LEADER]);
    }

    fn all_to_all(&self, numbers: &[u64]) -> Vec<u64> {
        self.swap(|rank| vec![numbers[rank]]).flatten().collect()
    }

    fn transfer(&self, out: &[Parcel], into: &mut [Parcel]) {
        self.swap(|rank| out[rank].to_vec()).zip(into).for_each(|(words, into)| into.copy_from_slice(&words));
    }

    fn write_at(&self, mut file: &File, offset: u64, bytes: &[u8]) -> std::io::Result<()> {
        let written = offset as usize..offset as usize + bytes.len();
        let start = written.start - written.start % self.cache_page_bytes;
        let end = written.end.next_multiple_of(self.cache_page_bytes).min(file.metadata()?.len() as usize);
        let end = end.max(written.end);
        let mut cache = lock(&self.cache);
        let length = cache.len().max(end);
        cache.resize(length, 0);
        cache[written].copy_from_slice(bytes);
        file.seek(SeekFrom::Start(start as u64))?;
        file.write_all(&cache[start..end])
    }
}

const PAGE_BYTES: u64 = 256;

fn shrunk(tuning: Tuning) -> ClusterTuning {
    let sweep = Tuning { chunk_bytes: 200, words_per_thread: 5000, ..tuning };
    ClusterTuning { page_bytes: PAGE_BYTES, shared_words: 4, parcel_words: 20, sweep }
}

/// Runs `lead` on rank 0. `setting` gives each rank's arguments and options.
fn job_with<T>(
    ranks: usize,
    tuning: ClusterTuning,
    setting: impl Fn(usize) -> (u8, Options) + Sync,
    lead: impl FnOnce(&mut Cluster) -> Result<T>,
) -> Result<T> {
    job_on_devices(ranks, tuning, choose_device, setting, lead)
}

fn job_on_devices<T>(
    ranks: usize,
    tuning: ClusterTuning,
    device: impl Fn(&Options, usize) -> Result<ChosenDevice> + Sync,
    setting: impl Fn(usize) -> (u8, Options) + Sync,
    lead: impl FnOnce(&mut Cluster) -> Result<T>,
) -> Result<T> {
    let link = |rank: usize| Channels {
        rank,
        to: Vec::new(),
        from: Vec::new(),
        cache_page_bytes: PAGE_BYTES as usize,
        cache: Mutex::default(),
    };
    let mut links = (0..ranks).map(link).collect_vec();
    for (from, to) in iproduct!(0..ranks, 0..ranks) {
        let (sender, receiver) = channel();
        links[from].to.push(sender);
        links[to].from.push(receiver.into());
    }
    let join = &|link: Channels| {
        let (arguments, options) = setting(link.rank);
        Leader::start(Box::new(link), &[arguments], &options, tuning, &device)
            .map(|joined| Some(Simulation::of_job(joined?, &options)))
    };
    std::thread::scope(|scope| {
        for link in links.drain(1..) {
            scope.spawn(move || assert!(join(link).unwrap().is_none()));
        }
        lead(&mut join(links.remove(0))?.unwrap())
    })
}

fn job<T>(ranks: usize, tuning: Tuning, lead: impl FnOnce(&mut Cluster) -> Result<T>) -> T {
    job_with(ranks, shrunk(tuning), |_| (0, Options::default()), lead).unwrap()
}

fn state(tiles: &HashSet<Hex>, rule: &str) -> State {
    State::new(Floor::from_tiles(tiles.iter().copied()).unwrap(), rule.parse().unwrap(), 0)
}

fn written(state: &State, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    state.write(format, &mut bytes).unwrap();
    bytes
}

fn counts(cluster: &mut Cluster, days: &str, checkpoint: Option<&mut Checkpoint>) -> Result<Vec<Count>> {
    let mut counts = Vec::new();
    cluster.report(&days.parse()?, checkpoint, &mut counts).map(|()| counts)
}

/// Runs with a checkpoint. This uses up the cluster, and so ends the job.
fn counts_with_checkpoint(cluster: &mut Cluster, days: &str, path: &std::path::Path) -> Result<Vec<Count>> {
    let cluster = std::mem::replace(cluster, Simulation::new(Floor::new(), &Options::default())?);
    let (mut checkpoint, mut cluster) = cluster.resume(path, &days.parse()?)?;
    counts(&mut cluster, days, Some(&mut checkpoint))
}

#[test]
fn a_shared_floor_can_be_counted_copied_and_flipped() {
    let mut tiles = soup(8, (0, 0), (200, 40), 30);
    let rle = written(&state(&tiles, "B2/S12H"), Format::Rle);
    job(3, by_blocks(3, 5), |cluster| {
        cluster.read(&rle[..])?;
        for tile in [Hex::new(500, 7), Hex::new(-300, 20)] {
            cluster.advance(2)?;
            tiles = next_day(&next_day(&tiles, Rule::default()), Rule::default());
            assert!(cluster.shared().is_some() && cluster.count() == tiles.len() as u64);
            cluster.flip(tile)?;
            tiles.insert(tile);
            assert_eq!(cluster.floor().to_state()?.floor, state(&tiles, "B2/S12H").floor);
        }
        Ok(())
    });
}

/// Checks the count of every day, and the bytes of the last in each format. Returns the ranks' work.
fn check(start: &HashSet<Hex>, rule: &str, days: u64, ranks: usize, tuning: Tuning) -> Vec<RankStats> {
    let first = state(start, rule);
    let mut tiles = start.clone();
    let folder = tempfile::tempdir().unwrap();
    let mut expected = vec![Count { day: 0, black: tiles.len() as u64 }];
    for day in 1..=days {
        tiles = next_day(&tiles, first.rule);
        expected.push(Count { day, black: tiles.len() as u64 });
    }
    let last = State { day: days, ..state(&tiles, rule) };
    job(ranks, tuning, |cluster| {
        cluster.read(&written(&first, Format::Snapshot)[..])?;
        assert_eq!(counts(cluster, &days.to_string(), None)?, expected[days as usize..], "{rule} on {ranks} ranks");
        cluster.read(&written(&first, Format::Rle)[..])?;
        assert_eq!(counts(cluster, &format!("0..{days}"), None)?, expected, "{rule} on {ranks} ranks");
        assert_eq!(cluster.floor().extent()?, last.floor.extent());
        for (name, format) in [("a.hexf", Format::Snapshot), ("a.rle", Format::Rle)] {
            cluster.floor().save(folder.path().join(name))?;
            assert!(
                std::fs::read(folder.path().join(name))? == written(&last, format),
                "{rule} on {ranks} ranks: {name}"
            );
        }
        assert_eq!(folder.path().read_dir()?.count(), 2);
        Ok(cluster.ranks())
    })
}

#[test]
fn a_growing_floor_is_shared_out_and_stays_balanced() {
    for (ranks, tuning) in iproduct!([1, 2, 3, 7], [by_stacks(), by_blocks(3, 5)]) {
        let stats = check(&soup(1, (60, -2), (4, 3), 60), "B13/S25H", 50, ranks, tuning);
        assert!(stats.iter().all(|rank| rank.swept_cells > 0));
    }
    // The floor grows to the south much more than to the north, as its first stripes are narrow there.
    let tiles = &soup(1, (0, 0), (2000, 60), 30) | &soup(2, (0, 60), (9, 600), 30);
    let rle = written(&state(&tiles, "B13/S25H"), Format::Rle);
    let tuning = Tuning { step_days: Some(8), ..Tuning::default() };
    let swept = job(3, tuning, |cluster| {
        cluster.read(&rle[..])?;
        counts(cluster, "400", None)?;
        let before = cluster.ranks();
        counts(cluster, "600", None)?;
        Ok(cluster.ranks().iter().zip(before).map(|(now, before)| now.swept_cells - before.swept_cells).collect_vec())
    });
    let (least, most) = swept.iter().minmax().into_option().unwrap();
    assert!((*most as f64) < 1.2 * *least as f64, "{swept:?}");
}

#[test]
fn a_cluster_that_any_rank_cancels_holds_a_whole_day_and_goes_on() {
    let start = soup(8, (0, 0), (200, 40), 30);
    let rle = written(&state(&start, "B2/S12H"), Format::Rle);
    let on_day = |day: u64| (0..day).fold(start.clone(), |tiles, _| next_day(&tiles, Rule::default())).len() as u64;
    for cancelled_rank in [0, 2] {
        let cancel = crate::Cancel::new();
        let setting = |rank: usize| {
            (
                0,
                Options {
                    cancel: if rank == cancelled_rank { cancel.clone() } else { Default::default() },
                    ..Options::default()
                },
            )
        };
        let lead = |cluster: &mut Cluster| {
            cluster.read(&rle[..])?;
            counts(cluster, "6", None)?;
            cancel.cancel();
            assert_eq!(counts(cluster, "30", None).unwrap_err().kind(), ErrorKind::Cancelled);
            let day = cluster.day();
            assert!(day <= 9 && cluster.shared().is_some(), "day {day}");
            cancel.reset();
            assert_eq!(
                counts(cluster, &format!("{day},30"), None)?,
                [day, 30].map(|day| Count { day, black: on_day(day) })
            );
            Ok(())
        };
        job_with(3, shrunk(by_blocks(3, 5)), setting, lead).unwrap();
    }
}

#[test]
fn rows_change_their_owner_as_the_floor_moves_or_melts() {
    let ship = [(0, 0), (1, 0), (1, 1), (2, 1), (0, 2), (2, 2)];
    let fleet = iproduct!(0..5, ship).map(|(index, (q, r))| Hex::new(q + 20 * index, r + 9 * index)).collect();
    check(&fleet, "B2456/S245H", 200, 4, by_blocks(7, 4));
    let melting = &soup(0, (0, 0), (90, 60), 100) | &soup(0, (0, 70), (30, 12), 100);
    check(&melting, "B/S6H", 40, 3, by_blocks(2, 9));
}

#[test]
fn far_groups_and_more_ranks_than_rows() {
    let far = [(0, 0), (1 << 50, 3), (-900, -1 << 55), (5, 1 << 60)]
        .into_iter()
        .flat_map(|corner| soup(2, corner, (9, 9), 40));
    check(&far.collect(), "B2/S12H", 30, 5, by_stacks());
    check(&soup(3, (0, 0), (3000, 1), 70), "B/S12H", 9, 7, by_blocks(2, 3));
}

#[test]
fn tori_of_any_height() {
    for ((width, height), ranks) in iproduct!([(400, 1), (200, 2), (70, 5), (33, 41), (3, 300)], [2, 5]) {
        let tiles = soup(4, (-(width / 2), -(height / 2)), (width, height), 35);
        check(&tiles, &format!("B12o3m5/S02p46H:T{width},{height}"), 13, ranks, by_blocks(6, 4));
    }
}

#[test]
fn a_floor_that_dies_or_is_small_and_repeats_is_answered_at_once() {
    for (tiles, rule, black) in
        [(soup(0, (0, 0), (90, 60), 100), "B/S6H", 0), (soup(0, (0, 0), (2, 1), 100), "B/S1H", 2)]
    {
        let rle = written(&state(&tiles, rule), Format::Rle);
        assert_eq!(
            job(3, by_stacks(), |cluster| cluster.read(&rle[..]).and_then(|_| counts(cluster, "1e18", None)))[0].black,
            black
        );
    }
}

#[test]
fn flips_of_a_long_list_cancel_across_its_parts_and_round_a_torus() {
    let walks = (0..900).map(|index| "e".repeat(70 + index * 37 % 191) + &"se".repeat(index * 7 % 50) + "\n");
    let list = walks.clone().chain(walks.step_by(2)).collect::<String>();
    for rule in ["B2/S12H", "B2/S12H:T90,31"] {
        let options = Options { rule: rule.parse().ok(), ..Options::default() };
        let file = tempfile::NamedTempFile::with_suffix(".hexf.gz").unwrap().into_temp_path();
        job_with(
            3,
            shrunk(by_stacks()),
            |_| (0, options.clone()),
            |cluster| {
                assert!(cluster.read(list.as_bytes())?.is_empty() && cluster.shared().is_some());
                cluster.floor().save(&file)
            },
        )
        .unwrap();
        assert_eq!(State::load(&file, &options).unwrap(), State::read(list.as_bytes(), &options).unwrap());
    }
}

#[test]
fn a_checkpoint_is_that_of_one_process_and_any_number_of_ranks_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let start = state(&soup(5, (0, 0), (80, 40), 30), "B2/S12H");
    let options = Options::default();
    let [ours, theirs] = ["ours", "theirs"].map(|name| folder.path().join(name));
    for (ranks, days) in [(3, "0,10"), (1, "0,10,20"), (5, "10,20,33")] {
        let (mut checkpoint, state) =
            Checkpoint::open(&theirs, start.clone(), &days.parse().unwrap(), &options).unwrap();
        let mut expected = Vec::new();
        Simulation::new(state, &options)
            .unwrap()
            .report(&days.parse().unwrap(), Some(&mut checkpoint), &mut expected)
            .unwrap();
        let counted = job(ranks, by_stacks(), |cluster| {
            cluster.read(&written(&start, Format::TileList)[..])?;
            counts_with_checkpoint(cluster, days, &ours)
        });
        let [ours, theirs] = [&ours, &theirs].map(|path| crate::Contents::from_path(path, &options).unwrap());
        assert!(counted == expected && ours.state == theirs.state, "{ranks} ranks");
        let [ours, theirs] = [ours, theirs].map(|contents| contents.history.unwrap());
        assert!(ours.entries().map(|entry| entry.count).eq(theirs.entries().map(|entry| entry.count)));
        assert_eq!(ours.stints().last().unwrap().ranks, ranks);
    }
}

#[test]
fn a_snapshot_that_streams_is_refused_for_any_damage() {
    let snapshot = written(&state(&soup(6, (0, 0), (130, 12), 30), "B2/S12H"), Format::Snapshot);
    job(2, by_stacks(), |cluster| {
        for at in (8..snapshot.len()).step_by(3) {
            let mut damaged = snapshot.clone();
            damaged[at] ^= 1 << (at % 8);
            assert_eq!(cluster.read(&damaged[..]).unwrap_err().kind(), ErrorKind::Input, "byte {at}");
            assert!(cluster.read(&snapshot[..at]).unwrap_err().message().contains("cut short"), "length {at}");
        }
        assert!(cluster.read(&[&snapshot[..], &[0]].concat()[..]).unwrap_err().message().contains("more bytes"));
        cluster.read(&snapshot[..])
    });
}

#[test]
fn an_error_on_one_rank_ends_all_and_names_it() {
    let rle = written(&state(&soup(7, (0, 0), (300, 300), 30), "B1/S1H"), Format::Rle);
    let with_limit = |limit: u64| {
        move |rank: usize| {
            (0, Options { memory_limit: (rank == 2).then_some(limit), ignore_forecast: true, ..Options::default() })
        }
    };
    let folder = tempfile::tempdir().unwrap();
    for (limit, is_loaded) in [(2000, false), (60_000, true)] {
        let error = job_with(3, shrunk(by_stacks()), with_limit(limit), |cluster| {
            cluster.read(&rle[..])?;
            assert!(is_loaded);
            counts_with_checkpoint(cluster, "1e4", &folder.path().join("run"))
        });
        let error = error.unwrap_err();
        assert!(error.kind() == ErrorKind::Memory && error.to_string().starts_with("rank 2: "), "{error}");
    }
    let saved = State::load(folder.path().join("run"), &Options::default()).unwrap();
    let mut simulation =
        Simulation::new(State::read(&rle[..], &Options::default()).unwrap(), &Options::default()).unwrap();
    simulation.advance_to(saved.day).unwrap();
    assert!(
        saved.day > 0 && simulation.floor().to_state().unwrap() == saved,
        "the checkpoint is not the last whole day"
    );
    let error = job_with(
        3,
        ClusterTuning { sweep: by_stacks(), ..ClusterTuning::default() },
        |rank| (u8::from(rank == 1), Options::default()),
        |_| Ok(()),
    )
    .unwrap_err();
    assert!(error.to_string().starts_with("rank 1: its arguments differ"));
}

#[test]
fn the_forecast_counts_the_memory_of_all_machines() {
    let options = Options { memory_limit: Some(1 << 20), ..Options::default() };
    let error = job_with(
        4,
        ClusterTuning { shared_words: 500, ..ClusterTuning::default() },
        |_| (0, options.clone()),
        |cluster| {
            cluster.load("data/tiles.txt")?;
            counts(cluster, "1e6", None)
        },
    );
    assert!(
        error.as_ref().unwrap_err().message().contains("over the memory limit of 2.0 MiB; the last day"),
        "{error:?}"
    );
}

#[test]
fn a_folder_that_a_rank_does_not_share_is_found_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("draft");
    // What a rank finds in a folder of its own: nothing, or an earlier run's file.
    for content in [None, Some(&[0; 8][..]), Some(&[7; 3])] {
        content.inspect(|content| std::fs::write(&path, content).unwrap());
        assert!(save::open(&path, 7).unwrap_err().to_string().contains("must share the folder"));
    }
}

#[test]
fn what_a_file_system_with_larger_pages_loses_is_found_before_it_replaces_a_file() {
    let rle = written(&state(&soup(9, (0, 0), (300, 90), 30), "B2/S12H"), Format::Rle);
    let file = tempfile::NamedTempFile::with_suffix(".hexf").unwrap().into_temp_path();
    std::fs::write(&file, "the last good one").unwrap();
    let tuning = ClusterTuning { page_bytes: PAGE_BYTES / 16, ..shrunk(by_stacks()) };
    let save = |cluster: &mut Cluster| cluster.read(&rle[..]).and_then(|_| cluster.floor().save(&file));
    let error = job_with(5, tuning, |_| (0, Options::default()), save).unwrap_err();
    assert!(error.message().contains("has lost what a rank wrote"), "{error}");
    assert_eq!(std::fs::read(&file).unwrap(), b"the last good one");
}

#[test]
fn each_rank_reads_its_own_part_of_a_snapshot() {
    let file = tempfile::NamedTempFile::new().unwrap();
    // The words of the second look like a stretch's header.
    let dots = iproduct!(0..9, 0..400).map(|(slot, r)| Hex::new(64 * slot + (r + slot) % 3, r)).collect();
    let floors = [
        (soup(6, (-90, -50), (400, 300), 30), "B2/S12H"),
        (dots, "B2/S012H"),
        (soup(7, (-35, -150), (70, 300), 30), "B2/S12H:T70,300"),
    ];
    for ((tiles, rule), ranks) in iproduct!(&floors, [2, 7]) {
        let start = state(tiles, rule);
        std::fs::write(&file, written(&start, Format::Snapshot)).unwrap();
        let next = next_day(tiles, start.rule).len() as u64;
        job(ranks, by_stacks(), |cluster| {
            cluster.load(&file)?;
            assert!(cluster.ranks().iter().all(|rank| rank.sent_bytes == 0), "{rule} on {ranks} ranks");
            let whole_bytes = Sweep::new(start.clone()).bytes();
            assert!(cluster.shared().unwrap().bytes() < whole_bytes * 3 / 4, "rank 0 has most of {rule}");
            assert_eq!(
                counts(cluster, "0,1", None)?,
                [Count { day: 0, black: tiles.len() as u64 }, Count { day: 1, black: next }]
            );
            Ok(())
        });
    }
}

#[test]
fn a_snapshot_that_is_read_in_sections_is_refused_for_any_damage() {
    let snapshot = written(&state(&soup(6, (0, 0), (130, 90), 30), "B2/S12H"), Format::Snapshot);
    let file = tempfile::NamedTempFile::new().unwrap();
    job(3, by_stacks(), |cluster| {
        for at in (8..snapshot.len()).step_by(37).chain([snapshot.len() - 1, snapshot.len() - 9]) {
            let mut damaged = snapshot.clone();
            damaged[at] ^= 1 << (at % 8);
            for content in [&damaged[..], &snapshot[..at]] {
                std::fs::write(&file, content)?;
                assert_eq!(cluster.load(&file).unwrap_err().kind(), ErrorKind::Input, "byte {at}");
                counts(cluster, "0", None).unwrap_err();
            }
        }
        Ok(())
    });
}

#[cfg(feature = "gpu")]
#[test]
fn ranks_with_gpus_and_without_agree_with_one_process() {
    use crate::Kernel;
    use crate::backends::gpu::{FaultKind, Gpu, GpuTuning, InjectedFault};

    let wrong = Some(InjectedFault { kind: FaultKind::WrongTiles, after_waves: 0 });
    for (rule, gpu_ranks, fault) in
        [("B2/S12H", 0..3, None), ("B2/S12H:T300,200", 0..3, None), ("B2/S12H", 0..2, None), ("B2/S12H", 2..3, wrong)]
    {
        let start = state(&soup(1, (-150, -100), (300, 200), 30), rule);
        let gpu = GpuTuning {
            step_days: Some(70),
            block_bytes: 32 << 10,
            fault,
            ..crate::backends::gpu::offload::tests::shrunk()
        };
        let kernel = |rank: usize| if gpu_ranks.contains(&rank) { Kernel::Gpu } else { Kernel::Auto };
        let setting = |rank: usize| (0, Options { kernel: kernel(rank), ..Options::default() });
        let lead = |cluster: &mut Cluster| {
            cluster.read(&written(&start, Format::Rle)[..])?;
            let mut found = Vec::new();
            let outcome = cluster.report(&"1..150".parse()?, None, &mut found);
            let error = outcome.err().map(|error| (error.kind(), error.to_string().starts_with("rank 2: the GPU")));
            assert_eq!(error, fault.map(|_| (ErrorKind::Gpu, true)));

            let mut alone = Simulation::new(start.clone(), &Options::default())?;
            assert_eq!(found, alone.counts(&crate::Days::new(1..=cluster.day())?)?);
            assert_eq!(cluster.floor().digest()?, alone.floor().to_state().unwrap().digest());
            let working = cluster
                .ranks()
                .iter()
                .positions(|rank| rank.gpu.as_ref().is_some_and(|work| work.transfer_bytes > 0))
                .collect_vec();
            assert_eq!(working, gpu_ranks.clone().collect_vec());
            Ok(())
        };
        let device = |options: &Options, place: usize| -> Result<ChosenDevice> {
            let mut chosen = Gpu::choose(None, place)?;
            chosen.tuning = gpu;
            Ok((options.kernel == Kernel::Gpu).then(|| std::sync::Arc::new(chosen) as _))
        };
        job_on_devices(3, shrunk(Tuning::default()), device, setting, lead).unwrap();
    }
}
