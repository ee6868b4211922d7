//! The `.hexf` snapshot, which docs/formats.md describes byte by byte.

use std::cmp::Ordering;
use std::io::{BufRead, Write};

use crc32fast::Hasher as Checksum;

use super::input::Input;
use crate::days::{Count, Days};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Builder, State, Stretch, Stripe, Word};
use crate::geometry::{Hex, Span, Torus};
use crate::rule::Rule;
use crate::runtime::{Budget, bytes_of, refused};

/// Like PNG's, it does not survive a transfer as text.
const MAGIC: [u8; 8] = *b"\x89HEXF\r\n\x1a";

/// The latest version. Whatever version 1 can hold is written as that.
const VERSION: u32 = 2;

/// The most words that the writer puts in one stretch.
const LONGEST_STRETCH: u64 = 4096;

/// A stretch's length, row and first slot.
const HEADER_WORDS: usize = 3;

const CHECKSUM_BYTES: usize = 4;

/// What a checkpoint holds beyond a snapshot.
#[derive(Debug)]
pub(crate) struct History {
    /// Identifies the state that the run started from.
    pub start_digest: u128,
    /// Ascending by day.
    pub counts: Vec<Count>,
}

/// Whether a file that starts with `head` is meant as a snapshot, even a mangled or very short one.
pub(super) fn starts(head: &[u8]) -> bool {
    !head.is_empty() && head.iter().zip(&MAGIC[..5]).all(|(a, b)| a == b)
}

pub(crate) fn write(state: &State, history: Option<&History>, engine: &Engine, out: &mut impl Write) -> Result<()> {
    let (state, mut checksum) = (state.wrapped(&engine.budget)?, Checksum::new());
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        out.write_all(bytes)
    };
    put(&MAGIC)?;
    if Rule::from_bits(state.rule.to_bits()) == Some(state.rule) {
        put(&1u32.to_le_bytes())?;
        put(&state.rule.to_bits())?;
    } else {
        put(&2u32.to_le_bytes())?;
        put(&state.rule.to_table().to_le_bytes())?;
        put(bytemuck::cast_slice(&state.rule.torus().map_or([0; 2], |torus| [torus.width(), torus.height()])))?;
    }
    put(&u16::from(history.is_some()).to_le_bytes())?;
    put(&state.day.to_le_bytes())?;
    if let Some(History { start_digest, counts }) = history {
        put(&start_digest.to_le_bytes())?;
        put(&(counts.len() as u64).to_le_bytes())?;
        for count in counts {
            put(bytemuck::cast_slice(&[count.day, count.black]))?;
        }
    }
    state.floor.for_each_stripe(engine, encode, |encoded| {
        let (numbers, part) = encoded?;
        checksum.combine(&part);
        Ok(out.write_all(bytemuck::cast_slice(&numbers))?)
    })?;
    checksum.update(&0u64.to_le_bytes());
    out.write_all(&0u64.to_le_bytes())?;
    Ok(out.write_all(&checksum.finalize().to_le_bytes())?)
}

/// The stretches of a stripe, and their checksum.
fn encode(stripe: Stripe<'_>) -> Result<(Vec<u64>, Checksum)> {
    // Where the open stretch has its length, and the word that would go on with it.
    let (mut numbers, mut open, mut next) = (Vec::<u64>::new(), 0, None);
    for Word { r, slot, bits } in stripe.words() {
        numbers.try_reserve(HEADER_WORDS + 1).map_err(|_| refused(bytes_of(&numbers)))?;
        if next != Some((r, slot)) || numbers[open] == LONGEST_STRETCH {
            open = numbers.len();
            numbers.extend([0, r as u64, slot as u64]);
        }
        numbers.push(bits);
        numbers[open] += 1;
        next = Some((r, slot + 1));
    }
    let mut checksum = Checksum::new();
    checksum.update(bytemuck::cast_slice(&numbers));
    Ok((numbers, checksum))
}

/// Without `keep_counts`, a checkpoint's counts are checked and dropped.
pub(super) fn read(input: Input<'_>, keep_counts: bool, engine: &Engine) -> Result<(State, Option<History>)> {
    let budget = &engine.budget;
    let mut fields = Fields { input, checksum: Checksum::new(), offset: 0 };
    if fields.bytes()? != MAGIC {
        return Err(damaged("its magic number is wrong, as after a transfer as text"));
    }
    let rule = match u32::from_le_bytes(fields.bytes()?) {
        1 => Rule::from_bits(fields.bytes()?),
        2 => match (Rule::from_table(u128::from_le_bytes(fields.bytes()?)), fields.number()?, fields.number()?) {
            (rule, 0, 0) => rule,
            (rule, width, height) => {
                rule.zip(Torus::new(width, height).ok()).map(|(rule, torus)| rule.with_torus(Some(torus)))
            }
        },
        0 => return Err(damaged("its version is 0")),
        version => {
            let cause = format!(
                "the snapshot has format version {version}, newer than this program's {VERSION}; upgrade hexfloor"
            );
            return Err(Error::new(ErrorKind::Input, cause));
        }
    };
    let rule = rule.ok_or_else(|| damaged("its rule is not valid"))?;
    let flags = u16::from_le_bytes(fields.bytes()?);
    let day = fields.number()?;
    if flags > 1 || day > Days::LIMIT {
        return Err(damaged("its flags or its day are not valid"));
    }
    let history = (flags == 1).then(|| read_history(&mut fields, day, keep_counts.then_some(budget))).transpose()?;
    let budget = budget.less(history.as_ref().map_or(0, |history| bytes_of(&history.counts)));
    let Fields { input, mut checksum, offset } = fields;
    let (numbers, length) = input.read_rest(offset, &budget, engine)?;
    let (stretches, end) = find_stretches(&numbers[..length / 8], &budget.less(bytes_of(&numbers)))?;
    match (length - 8 * end).cmp(&CHECKSUM_BYTES) {
        Ordering::Less => return Err(cut_short()),
        Ordering::Equal => {}
        Ordering::Greater => return Err(damaged("more bytes follow its checksum")),
    }

    let threads = engine.threads_for(end as u64);
    let parts = engine.pool.map(threads, numbers[..end].chunks(end.div_ceil(threads)).collect(), |numbers| {
        let mut part = Checksum::new();
        part.update(bytemuck::cast_slice(numbers));
        part
    });
    parts.iter().for_each(|part| checksum.combine(part));
    let has_white_word =
        |stretches: &[Stretch]| stretches.iter().any(|stretch| stretch.words_in(&numbers).contains(&0));
    if engine
        .pool
        .map(threads, stretches.chunks(stretches.len() / threads + 1).collect(), has_white_word)
        .contains(&true)
    {
        return Err(out_of_order());
    }
    if numbers[end] as u32 != checksum.finalize() {
        return Err(damaged("its checksum does not match"));
    }
    let floor = Builder::with_stretches(numbers, stretches, &budget).finish_on(Some(engine))?;
    if rule.torus().zip(floor.extent()).is_some_and(|(torus, extent)| !torus.window().contains(extent.window())) {
        return Err(out_of_order());
    }
    Ok((State { floor, rule, day }, history))
}

/// Keeps the counts only if there is a budget for them.
fn read_history(fields: &mut Fields<'_>, last_day: u64, budget: Option<&Budget>) -> Result<History> {
    let start_digest = u128::from_le_bytes(fields.bytes()?);
    let (mut counts, mut free_from) = (Vec::new(), 0);
    for _ in 0..fields.number()? {
        let count = Count { day: fields.number()?, black: fields.number()? };
        if !(free_from..=last_day).contains(&count.day) {
            return Err(damaged("its counts are out of order"));
        }
        free_from = count.day + 1;
        if let Some(budget) = budget {
            budget.grow(&mut counts, 1, 0)?;
            counts.push(count);
        }
    }
    Ok(History { start_digest, counts })
}

/// The stretches with which `numbers` start, and how many numbers they and their end take.
fn find_stretches(numbers: &[u64], budget: &Budget) -> Result<(Vec<Stretch>, usize)> {
    let (mut stretches, mut at, mut free_from) = (Vec::new(), 0, (i64::MIN, i64::MIN));
    loop {
        let (r, first, words) = match numbers[at..] {
            [0, ..] => return Ok((stretches, at + 1)),
            [length, ..] if length > LONGEST_STRETCH => return Err(damaged("a stretch of tiles is too long")),
            [length, r, first, ref rest @ ..] => {
                (r as i64, first as i64, rest.get(..length as usize).ok_or_else(cut_short)?)
            }
            _ => return Err(cut_short()),
        };
        let low = i128::from(first) * 64 + i128::from(words[0].trailing_zeros());
        let high =
            (i128::from(first) + words.len() as i128) * 64 - 1 - i128::from(words[words.len() - 1].leading_zeros());
        if (r, first) < free_from || Hex::checked(low, r).and(Hex::checked(high, r)).is_err() {
            return Err(out_of_order());
        }
        free_from = (r, first + words.len() as i64);
        budget.grow(&mut stretches, 1, 0)?;
        stretches.push(Stretch { r, slots: Span::new(first, free_from.1 - 1), start: at + HEADER_WORDS });
        at += HEADER_WORDS + words.len();
    }
}

/// Reads the fields before the tiles, and keeps their checksum.
struct Fields<'a> {
    input: Input<'a>,
    checksum: Checksum,
    offset: u64,
}

impl Fields<'_> {
    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = *self.input.peek(N)?.first_chunk().ok_or_else(cut_short)?;
        self.input.consume(N);
        self.checksum.update(&bytes);
        self.offset += N as u64;
        Ok(bytes)
    }

    fn number(&mut self) -> Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }
}

fn cut_short() -> Error {
    damaged("it is cut short")
}

fn out_of_order() -> Error {
    damaged("its tiles are out of order or out of range")
}

fn damaged(how: &str) -> Error {
    Error::new(ErrorKind::Input, format!("the snapshot is damaged: {how}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::Tuning;
    use crate::floor::Floor;
    use crate::{Format, Pool};
    use itertools::Itertools;

    #[test]
    fn stripes_of_any_size_give_the_floors_words_and_snapshot() {
        let mut random = fastrand::Rng::with_seed(5);
        for words_per_thread in [1, 2, 7, 100, 5000] {
            let mut clump = |_| {
                let (q, r) = (random.i64(-900..900), random.i64(-900..900));
                (0..random.usize(1..400)).map(|_| (q + random.i64(0..200), r + random.i64(0..90))).collect_vec()
            };
            let state = State::from(Floor::from_tiles((0..9).flat_map(&mut clump).chain([(5, Hex::LIMIT)])).unwrap());
            let engine = Engine {
                tuning: Tuning { words_per_thread, ..Tuning::default() },
                pool: Pool::exactly(3, None),
                ..Engine::single()
            };
            let mut words = Vec::new();
            let take = |part: Vec<Word>| {
                words.extend(part);
                Ok(())
            };
            state.floor.for_each_stripe(&engine, |stripe| stripe.words().collect(), take).unwrap();
            assert!(words.into_iter().eq(state.floor.words()));
            assert_eq!(state.floor.count_on(&engine), state.floor.tiles().count() as u64);

            let (file, mut alone) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
            state.write(Format::Snapshot, &mut alone).unwrap();
            write(&state, None, &engine, &mut file.as_file()).unwrap();
            assert!(std::fs::read(&file).unwrap() == alone);
            assert_eq!(crate::format::load(file.path(), None, &engine).unwrap().state, state);
        }
    }
}
