//! Reads a snapshot.

use std::cmp::Ordering;
use std::io::BufRead;

use super::{CHECKSUM_BYTES, Checksum, HEADER_WORDS, History, LONGEST_STRETCH, MAGIC, VERSION};
use crate::days::{Count, Days};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Builder, Floor, Spill, State, Stretch};
use crate::format::input::Input;
use crate::geometry::{Hex, Span, Torus};
use crate::rule::Rule;
use crate::runtime::{Budget, bytes_of};

/// The row and slot before which no further stretch may start.
type FreeFrom = (i64, i64);
const ALL_FREE: FreeFrom = (i64::MIN, i64::MIN);

/// Without `keep_counts`, a checkpoint's counts are checked and dropped.
pub(in crate::format) fn read(
    input: Input<'_>,
    keep_counts: bool,
    spill: Option<Spill<'_>>,
    engine: &Engine,
) -> Result<(State, Option<History>)> {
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
    let state = |floor: Floor| match rule.torus().zip(floor.extent()) {
        Some((torus, extent)) if !torus.window().contains(extent.window()) => Err(out_of_order()),
        _ => Ok(State { floor, rule, day }),
    };
    let floor = match spill {
        None => read_tiles(fields, &budget, engine),
        Some(spill) => stream_tiles(fields, spill.words, |floor| (spill.take)(state(floor)?), &budget, engine),
    };
    Ok((state(floor?)?, history))
}

/// All at once, which lets all threads read.
fn read_tiles(fields: Fields<'_>, budget: &Budget, engine: &Engine) -> Result<Floor> {
    let Fields { input, mut checksum, offset } = fields;
    let (numbers, length) = input.read_rest(offset, budget, engine)?;
    let (stretches, end) = find_stretches(&numbers[..length / 8], &mut { ALL_FREE }, &budget.less(bytes_of(&numbers)))?;
    check_end(length - 8 * end)?;

    let threads = engine.threads_for(end as u64);
    let parts = engine.pool.map(threads, numbers[..end].chunks(end.div_ceil(threads)).collect(), |numbers| {
        let mut part = Checksum::new();
        part.update(bytemuck::cast_slice(numbers));
        part
    });
    parts.iter().for_each(|part| checksum.combine(part));
    check_sum(numbers[end] as u32, checksum)?;
    build(numbers, stretches, budget, engine)
}

/// Hands a floor to `take` after every so many `words`, and returns the rest.
fn stream_tiles(
    mut fields: Fields<'_>,
    words: usize,
    take: impl Fn(Floor) -> Result<()>,
    budget: &Budget,
    engine: &Engine,
) -> Result<Floor> {
    let mut free_from = ALL_FREE;
    loop {
        engine.cancel.check()?;
        let (mut numbers, mut length) = (Vec::new(), 1);
        while length > 0 && numbers.len() <= words {
            length = fields.number()?;
            // `find_stretches` refuses a longer one.
            let more = if (1..=LONGEST_STRETCH).contains(&length) { HEADER_WORDS - 1 + length as usize } else { 0 };
            budget.grow(&mut numbers, more as u64 + 2, 0)?;
            numbers.push(length);
            numbers.extend(fields.take(8 * more)?.as_chunks().0.iter().copied().map(u64::from_le_bytes));
            fields.input.consume(8 * more);
        }
        numbers.push(0);
        let (stretches, _) = find_stretches(&numbers, &mut free_from, budget)?;
        let floor = build(numbers, stretches, budget, engine)?;
        if length == 0 {
            let checksum = fields.checksum.clone();
            check_end(fields.input.peek(CHECKSUM_BYTES + 1)?.len())?;
            return check_sum(u32::from_le_bytes(fields.bytes()?), checksum).map(|()| floor);
        }
        take(floor)?;
    }
}

fn check_end(bytes_left: usize) -> Result<()> {
    match bytes_left.cmp(&CHECKSUM_BYTES) {
        Ordering::Less => Err(cut_short()),
        Ordering::Equal => Ok(()),
        Ordering::Greater => Err(damaged("more bytes follow its checksum")),
    }
}

fn check_sum(stored: u32, checksum: Checksum) -> Result<()> {
    if stored == checksum.finalize() { Ok(()) } else { Err(damaged("its checksum does not match")) }
}

fn build(numbers: Vec<u64>, stretches: Vec<Stretch>, budget: &Budget, engine: &Engine) -> Result<Floor> {
    let threads = engine.threads_for(numbers.len() as u64);
    let has_white_word =
        |stretches: &[Stretch]| stretches.iter().any(|stretch| stretch.words_in(&numbers).contains(&0));
    if engine
        .pool
        .map(threads, stretches.chunks(stretches.len() / threads + 1).collect(), has_white_word)
        .contains(&true)
    {
        return Err(out_of_order());
    }
    Builder::with_stretches(numbers, stretches, budget).finish_on(Some(engine))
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
fn find_stretches(numbers: &[u64], free_from: &mut FreeFrom, budget: &Budget) -> Result<(Vec<Stretch>, usize)> {
    let (mut stretches, mut at) = (Vec::new(), 0);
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
        if (r, first) < *free_from || Hex::checked(low, r).and(Hex::checked(high, r)).is_err() {
            return Err(out_of_order());
        }
        *free_from = (r, first + words.len() as i64);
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
    /// The next bytes, which the caller must consume.
    fn take(&mut self, length: usize) -> Result<&[u8]> {
        let bytes = self.input.peek(length)?.get(..length).ok_or_else(cut_short)?;
        self.checksum.update(bytes);
        self.offset += length as u64;
        Ok(bytes)
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = *self.take(N)?.first_chunk().ok_or_else(cut_short)?;
        self.input.consume(N);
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
