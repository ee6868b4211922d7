//! The `.hexf` snapshot, which docs/formats.md describes byte by byte.

use std::io::{self, BufRead, Read, Write};

use super::input::Input;
use crate::days::{Count, Days};
use crate::engine::Engine;
use crate::error::{Error, ErrorKind, Result};
use crate::floor::{Builder, State};
use crate::geometry::Hex;
use crate::rule::Rule;
use crate::runtime::{Budget, bytes_of};

/// Like PNG's, it does not survive a transfer as text.
const MAGIC: [u8; 8] = *b"\x89HEXF\r\n\x1a";
const VERSION: u32 = 1;

/// The most words that the writer puts in one stretch.
const LONGEST_STRETCH: usize = 4096;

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

pub(crate) fn write(state: &State, history: Option<&History>, out: &mut impl Write) -> io::Result<()> {
    let mut checksum = crc32fast::Hasher::new();
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        out.write_all(bytes)
    };
    put(&MAGIC)?;
    put(&VERSION.to_le_bytes())?;
    put(&state.rule.to_bits())?;
    put(&u16::from(history.is_some()).to_le_bytes())?;
    put(&state.day.to_le_bytes())?;
    if let Some(History { start_digest, counts }) = history {
        put(&start_digest.to_le_bytes())?;
        put(&(counts.len() as u64).to_le_bytes())?;
        for count in counts {
            put(bytemuck::cast_slice(&[count.day, count.black]))?;
        }
    }
    let mut words = state.floor.words().peekable();
    let mut stretch = Vec::new();
    while let Some(first) = words.next() {
        stretch.clear();
        stretch.push(first.bits);
        while stretch.len() < LONGEST_STRETCH
            && let Some(word) =
                words.next_if(|word| word.r == first.r && word.slot == first.slot + stretch.len() as i64)
        {
            stretch.push(word.bits);
        }
        put(bytemuck::cast_slice(&[stretch.len() as i64, first.r, first.slot]))?;
        put(bytemuck::cast_slice(&stretch))?;
    }
    put(&0u64.to_le_bytes())?;
    out.write_all(&checksum.finalize().to_le_bytes())
}

/// Without `keep_counts`, a checkpoint's counts are checked and dropped.
pub(super) fn read(input: Input<'_>, keep_counts: bool, engine: &Engine) -> Result<(State, Option<History>)> {
    let budget = &engine.budget;
    let mut fields = Fields { input, checksum: crc32fast::Hasher::new() };
    if fields.bytes()? != MAGIC {
        return Err(damaged("its magic number is wrong, as after a transfer as text"));
    }
    match u32::from_le_bytes(fields.bytes()?) {
        VERSION => {}
        0 => return Err(damaged("its version is 0")),
        version => {
            let cause = format!(
                "the snapshot has format version {version}, newer than this program's {VERSION}; upgrade hexfloor"
            );
            return Err(Error::new(ErrorKind::Input, cause));
        }
    }
    let rule = Rule::from_bits(fields.bytes()?).ok_or_else(|| damaged("its rule is not valid"))?;
    let flags = u16::from_le_bytes(fields.bytes()?);
    let day = fields.number()?;
    if flags > 1 || day > Days::LIMIT {
        return Err(damaged("its flags or its day are not valid"));
    }
    let history = (flags == 1).then(|| read_history(&mut fields, day, keep_counts.then_some(budget))).transpose()?;
    let budget = budget.less(history.as_ref().map_or(0, |history| bytes_of(&history.counts)));
    let mut builder = Builder::new(&budget);
    read_tiles(&mut fields, &mut builder, engine)?;

    let computed = fields.checksum.clone().finalize();
    if u32::from_le_bytes(fields.bytes()?) != computed {
        return Err(damaged("its checksum does not match"));
    }
    if fields.input.read(&mut [0])? != 0 {
        return Err(damaged("more bytes follow its checksum"));
    }
    Ok((State { floor: builder.finish()?, rule, day }, history))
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

fn read_tiles(fields: &mut Fields<'_>, builder: &mut Builder<'_>, engine: &Engine) -> Result<()> {
    let mut free_from = (i64::MIN, i64::MIN);
    let mut words = Vec::new();
    loop {
        engine.cancel.check()?;
        let length = match fields.number()? {
            0 => return Ok(()),
            length if length <= LONGEST_STRETCH as u64 => length as usize,
            _ => return Err(damaged("a stretch of tiles is too long")),
        };
        let (r, first) = (fields.number()? as i64, fields.number()? as i64);
        words.resize(length, 0u64);
        fields.fill(bytemuck::cast_slice_mut(&mut words))?;

        let low = i128::from(first) * 64 + i128::from(words[0].trailing_zeros());
        let high = (i128::from(first) + length as i128) * 64 - 1 - i128::from(words[length - 1].leading_zeros());
        if (r, first) < free_from || words.contains(&0) || Hex::checked(low, r).and(Hex::checked(high, r)).is_err() {
            return Err(damaged("its tiles are out of order or out of range"));
        }
        free_from = (r, first + length as i64);
        builder.add_words(r, first, &words)?;
    }
}

/// Reads fields and keeps their checksum.
struct Fields<'a> {
    input: Input<'a>,
    checksum: crc32fast::Hasher,
}

impl Fields<'_> {
    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        let head = self.input.peek(bytes.len())?.get(..bytes.len());
        bytes.copy_from_slice(head.ok_or_else(|| damaged("it is cut short"))?);
        self.input.consume(bytes.len());
        self.checksum.update(bytes);
        Ok(())
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn number(&mut self) -> Result<u64> {
        self.bytes().map(u64::from_le_bytes)
    }
}

fn damaged(how: &str) -> Error {
    Error::new(ErrorKind::Input, format!("the snapshot is damaged: {how}"))
}
