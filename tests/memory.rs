//! On every path, the heap stays near the memory limit, whether the end is an answer or a refusal.
//!
//! There is one test, since all threads of this program share the count. Large buffers are mapped and so miss the heap;
//! tests/command/limits.rs holds those to the limit, by the peak of the whole process.

mod support;

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering};

use hexfloor::generate::Soup;
use hexfloor::{Checkpoint, Days, Error, ErrorKind, Format, Options, Simulation, State, batch};
use support::*;

struct Counting {
    bytes: AtomicUsize,
    peak: AtomicUsize,
}

#[global_allocator]
static HEAP: Counting = Counting { bytes: AtomicUsize::new(0), peak: AtomicUsize::new(0) };

impl Counting {
    fn add(&self, bytes: usize) {
        self.peak.fetch_max(self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes, Ordering::Relaxed);
    }
}

// SAFETY: each call goes to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.add(layout.size());
        // SAFETY: the caller keeps the contract, which is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.bytes.fetch_sub(layout.size(), Ordering::Relaxed);
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.bytes.fetch_sub(layout.size(), Ordering::Relaxed);
        self.add(size);
        // SAFETY: as above.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

/// Buffers for reading, writing and drawing, which do not count against the limit.
const PROGRAM_BYTES: u64 = 3 << 20;

/// Runs `work` under a limit that it must be refused for, one that it must fit in, and some between.
#[track_caller]
fn stays_near_the_limit(name: &str, work: impl Fn(&Options) -> Result<(), Error>) {
    let outcomes = [1u64, 4, 6, 8, 12, 40].map(|mebibytes| {
        let mut options = Options::default();
        options.memory_limit = Some(mebibytes << 20);
        options.threads = std::num::NonZeroUsize::new(2);
        let before = HEAP.bytes.load(Ordering::Relaxed);
        HEAP.peak.store(before, Ordering::Relaxed);
        let outcome = work(&options);
        let peak = (HEAP.peak.load(Ordering::Relaxed) - before) as u64;
        assert!(peak <= (mebibytes << 20) + PROGRAM_BYTES, "{name}: {peak} bytes under a limit of {mebibytes} MiB");
        let is_refusal = |error: &Error| matches!(error.kind(), ErrorKind::Memory | ErrorKind::Forecast);
        assert!(outcome.as_ref().err().is_none_or(is_refusal), "{name}: {outcome:?}");
        outcome.is_ok()
    });
    assert!(!outcomes[0] && outcomes[5], "{name}: {outcomes:?}");
}

#[test]
fn the_heap_stays_near_the_limit_on_every_path() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let days: Days = "9999".parse().unwrap();
    fleet(55).save(path("fleet.rle"), &Default::default()).unwrap();
    let on_last_day = |options: &Options| -> Result<Simulation, Error> {
        let mut simulation = Simulation::new(State::load(path("fleet.rle"), options)?, options)?;
        simulation.advance_to(days.last())?;
        Ok(simulation)
    };

    let unlimited = on_last_day(&Options::default()).unwrap().into_state().unwrap();
    let (last_count, last_digest) = (unlimited.floor.count(), unlimited.digest());
    drop(unlimited);

    stays_near_the_limit("saving resting parts", |options| {
        let mut simulation = on_last_day(options)?;
        assert_eq!(simulation.parts().moving, 55 * 55);
        assert_eq!(simulation.floor().digest()?, last_digest);
        ["a.hexf", "a.rle", "a.csv"].iter().try_for_each(|name| simulation.floor().save(path(name)).map(drop))
    });
    stays_near_the_limit("a checkpoint", |options| {
        let _ = std::fs::remove_file(path("run"));
        let (mut checkpoint, state) =
            Checkpoint::open(path("run"), State::load(path("fleet.rle"), options)?, &days, options)?;
        Simulation::new(state, options)?.report(&days, Some(&mut checkpoint), &mut Vec::new())
    });
    stays_near_the_limit("a batch", |options| {
        let mut outcomes = Vec::new();
        batch::Batch::new(batch::Input::find([path("fleet.rle"), path("fleet.rle")])).run(
            &days,
            options,
            |_, summary| {
                outcomes.push(summary.map(|summary| assert_eq!(summary.counts[0].black, last_count)));
                Ok(())
            },
        )?;
        assert!(outcomes.len() == 2 && outcomes[0].is_ok() == outcomes[1].is_ok(), "{outcomes:?}");
        outcomes.remove(0)
    });
    stays_near_the_limit("an estimate", |options| {
        let mut simulation = Simulation::new(State::load(path("fleet.rle"), options)?, options)?;
        simulation.estimate(days.last(), std::time::Duration::from_hours(1)).map(drop)
    });
    #[cfg(feature = "render")]
    stays_near_the_limit("an animation", |options| {
        let mut style = hexfloor::render::Style::default();
        style.size = hexfloor::render::Size::Longest(100);
        let start = State::load(path("fleet.rle"), options)?;
        hexfloor::render::draw(start, &"9998,9999".parse()?, &style, path("a.gif"), options, |_| {})
    });

    let rle = "#CXRLE Pos=0,7\nx = 1, y = 1, rule = B2/S12H:T2000000000,2000000000\n29999999o!";
    let mut on_all_threads =
        Simulation::new(State::read(rle.as_bytes(), &Options::default()).unwrap(), &Options::default()).unwrap();
    let digest_of_row = on_all_threads.floor().digest().unwrap();
    drop(on_all_threads);
    stays_near_the_limit("one long row of a torus", |options| {
        let state = State::read(rle.as_bytes(), options)?;
        assert_eq!((state.floor.count(), state.digest()), (29_999_999, digest_of_row));
        [Format::Snapshot, Format::Rle].iter().try_for_each(|&format| state.write(format, std::io::sink()).map(drop))
    });
    stays_near_the_limit("a wide soup", |options| {
        Soup::new(12_000_000, 1, 0.5, 1, Default::default())?.to_state(options).map(drop)
    });
    let table: String = (0..5000).map(|row| format!("{},{}\n", row % 70 * 1000, row / 70 * 1000)).collect();
    stays_near_the_limit("scattered tiles", |options| {
        State::read(std::io::Read::chain(&b"q,r\n"[..], table.as_bytes()), options).map(drop)
    });
}
