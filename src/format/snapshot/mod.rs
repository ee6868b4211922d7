//! The `.hexf` snapshot, which docs/formats.md describes byte by byte.

mod history;
mod log;
mod read;
#[cfg(any(feature = "mpi", test))]
mod sections;
mod write;

pub use history::{History, Stint};
pub use log::Entry;
pub(crate) use read::Head;
pub(super) use read::read;
#[cfg(any(feature = "mpi", test))]
pub(crate) use sections::{PlainSnapshot, Section, read_section, row_start_from};
pub(crate) use write::{Checksum, DryRun, write, write_end, write_head, write_stretches};

/// Like PNG's, it does not survive a transfer as text.
const MAGIC: [u8; 8] = *b"\x89HEXF\r\n\x1a";

/// The latest version, which is for checkpoints. A plain snapshot has the first version that can hold it.
const VERSION: u32 = 3;

/// The most words that the writer puts in one stretch.
const MAX_STRETCH_WORDS: u64 = 4096;

/// A stretch's length, row and first slot.
const HEADER_WORDS: usize = 3;

const CHECKSUM_BYTES: usize = 4;

/// Whether a file that starts with `head` is meant as a snapshot, even a mangled or very short one.
pub(super) fn starts(head: &[u8]) -> bool {
    !head.is_empty() && head.iter().zip(&MAGIC[..5]).all(|(a, b)| a == b)
}

/// Whether a file that starts with `head` is a checkpoint, or is of a later version and so could be one.
pub(super) fn may_be_checkpoint(head: &[u8]) -> bool {
    let Some((version, rest)) = head.strip_prefix(&MAGIC).and_then(<[u8]>::split_first_chunk) else { return false };
    let rule_bytes = match u32::from_le_bytes(*version) {
        1 => 2,
        2 => 32,
        version => return version > 2,
    };
    rest.get(rule_bytes) == Some(&1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stencil::engine::Engine;
    use crate::stencil::floor::{Floor, State, Word, for_each_stripe};
    use crate::stencil::tuning::Tuning;
    use crate::{Format, Hex, Pool};
    use itertools::Itertools;

    #[test]
    fn stripes_of_any_size_give_the_floors_words_and_snapshot() {
        let mut random = fastrand::Rng::with_seed(5);
        for words_per_thread in [1, 2, 7, 100, 5000] {
            let mut clump = |_| {
                let q = random.i64(-900..900);
                let r = random.i64(-900..900);
                (0..random.usize(1..400)).map(|_| (q + random.i64(0..200), r + random.i64(0..90))).collect_vec()
            };
            let state = State::from(Floor::from_tiles((0..9).flat_map(&mut clump).chain([(5, Hex::LIMIT)])).unwrap());
            let engine = Engine {
                tuning: Tuning { words_per_thread, ..Tuning::default() },
                pool: Pool::exactly(3),
                ..Engine::single()
            };
            let mut words = Vec::new();
            let take = |stripe: Vec<Word>| {
                words.extend(stripe);
                Ok(())
            };
            for_each_stripe(state.floor.patches(), &engine, |stripe| stripe.words().collect(), take).unwrap();
            assert!(words.into_iter().eq(state.floor.words()));
            assert_eq!(
                crate::stencil::floor::Patch::count_all(state.floor.patches(), &engine),
                state.floor.tiles().count() as u64
            );

            let file = tempfile::NamedTempFile::new().unwrap();
            let mut alone = Vec::new();
            state.write(Format::Snapshot, &mut alone).unwrap();
            write(state.saved(), None, &engine, &mut file.as_file()).unwrap();
            assert!(std::fs::read(&file).unwrap() == alone);
            assert_eq!(crate::format::load(file.path(), None, &engine).unwrap().state, state);
        }
    }
}
