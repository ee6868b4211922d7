//! A floor that has no grid of its own, for when laying one out would take longer than its days do.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::{Builder, Floor, Sink, State, Word};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Extent, Window};
use crate::stencil::engine::Engine;

#[derive(Debug)]
pub(crate) enum SmallFloor {
    /// The words that have black tiles, by row and then slot.
    Words(Box<[Word]>),
    /// The floor of a caller's state.
    Shared(Arc<State>),
}

impl SmallFloor {
    /// Passes each word that has a black tile to `take`, by row and then slot.
    #[inline]
    pub fn for_each_word(&self, mut take: impl FnMut(Word)) {
        let floor = match self {
            SmallFloor::Words(words) => return words.iter().copied().for_each(take),
            SmallFloor::Shared(state) => &state.floor,
        };
        // Merging the words of patches takes several times as long.
        let [patch] = floor.patches() else { return floor.words().for_each(take) };
        patch.rows_in(Window::ENDLESS).for_each(|(r, first, row)| {
            (first..).zip(row).filter(|&(_, &bits)| bits != 0).for_each(|(slot, &bits)| take(Word { r, slot, bits }));
        });
    }

    /// The memory that it takes. A shared floor takes none of its own.
    pub fn bytes(&self) -> usize {
        if let SmallFloor::Words(words) = self { size_of_val(&**words) } else { 0 }
    }

    pub fn extent(&self) -> Option<Extent> {
        if let SmallFloor::Shared(state) = self {
            return state.floor.extent();
        }
        let mut extent = Extent::EMPTY;
        self.for_each_word(|word| extent.add_row(word.r, word.columns()));
        extent.unless_empty()
    }

    /// As [`State::digest`].
    pub fn digest(&self, day: u64) -> u128 {
        let mut numbers = Vec::with_capacity(1 + self.bytes() / 8);
        numbers.push(day);
        self.for_each_word(|word| numbers.extend(bytemuck::cast::<Word, [u64; 3]>(word)));
        xxh3_128(bytemuck::cast_slice(&numbers))
    }

    pub fn to_floor(&self, engine: &Engine) -> Result<Floor> {
        match self {
            SmallFloor::Words(words) => Builder::floor_of(words.iter().copied(), &engine.budget),
            SmallFloor::Shared(state) => Floor::copy_of(state.floor.patches(), engine),
        }
    }
}

/// Collects one small floor after another. It stops a reader that gives it too many words.
pub(crate) struct SmallSink {
    words: Vec<Word>,
    max_words: usize,
    has_overflowed: bool,
}

impl SmallSink {
    pub fn new(max_words: usize) -> SmallSink {
        SmallSink { words: Vec::new(), max_words, has_overflowed: false }
    }

    /// Empties the sink. `None` if the floor had too many words.
    pub fn take_floor(&mut self) -> Option<SmallFloor> {
        if std::mem::take(&mut self.has_overflowed) {
            self.words.clear();
            return None;
        }
        if !self.words.is_sorted_by(|first, second| first.place() < second.place()) {
            self.words.sort_unstable_by_key(Word::place);
            self.words.dedup_by(|later, kept| {
                let is_same = later.place() == kept.place();
                kept.bits ^= if is_same { later.bits } else { 0 };
                is_same
            });
        }
        self.words.retain(|word| word.bits != 0);
        let floor = SmallFloor::Words(self.words.as_slice().into());
        self.words.clear();
        Some(floor)
    }

    #[cold]
    fn overflow(&mut self) -> Error {
        self.has_overflowed = true;
        Error::new(ErrorKind::OutOfRange, format!("a small floor has at most {} words", self.max_words))
    }
}

impl Sink for SmallSink {
    #[inline]
    fn flip(&mut self, word: Word) -> Result<()> {
        let is_full = self.words.len() == self.max_words;
        match self.words.last_mut() {
            Some(last) if last.place() == word.place() => last.bits ^= word.bits,
            _ if is_full => return Err(self.overflow()),
            _ => self.words.push(word),
        }
        Ok(())
    }

    fn add(&mut self, word: Word) -> Result<()> {
        self.flip(word)
    }
}
