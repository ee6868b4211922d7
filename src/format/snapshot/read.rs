//! Reads a snapshot as a stream.

use std::cmp::Ordering;
use std::io::BufRead;

use super::log::{Entry, Log};
use super::{CHECKSUM_BYTES, Checksum, History, MAGIC, MAX_STRETCH_WORDS, VERSION};
use crate::error::{Error, ErrorKind, Result};
use crate::format::golly::{self, OffTorus};
use crate::format::stream::ByteStream;
use crate::format::{Format, Metadata};
use crate::geometry::{Extent, Hex, Span, Torus};
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Sink;
use crate::support::days::{Count, Days};
use crate::support::memory::{Budget, BudgetVec};
use crate::support::threads::Cancel;

/// All that comes before a snapshot's stretches.
pub(crate) struct Head {
    pub rule: Rule,
    pub day: u64,
    pub history: Option<History>,
    pub(super) bytes: u64,
    pub(super) checksum: Checksum,
}

impl Head {
    /// Reads the head. A checkpoint's history is kept only if there is a `budget` for it.
    pub(super) fn read(input: ByteStream<'_>, budget: Option<&Budget>) -> Result<Head> {
        Head::read_from(&mut Summed::new(input), budget)
    }

    fn read_from(fields: &mut Summed<'_>, budget: Option<&Budget>) -> Result<Head> {
        if fields.bytes()? != MAGIC {
            return Err(damaged("its magic number is wrong, as after a transfer as text"));
        }
        let version = u32::from_le_bytes(fields.bytes()?);
        let rule = read_rule(fields, version)?.ok_or_else(|| damaged("its rule is not valid"))?;
        let flags = u16::from_le_bytes(fields.bytes()?);
        let day = fields.number()?;
        if flags > 1 || (version, flags) == (3, 0) || day > Days::LIMIT {
            return Err(damaged("its flags or its day are not valid"));
        }
        let history = match (flags, version) {
            (0, _) => None,
            (_, 3) => read_history(fields, day, budget)?,
            _ => read_counts(fields, day, budget)?,
        };
        Ok(Head { rule, day, history, bytes: fields.bytes, checksum: fields.checksum().clone() })
    }
}

fn read_history(fields: &mut Summed<'_>, today: u64, budget: Option<&Budget>) -> Result<Option<History>> {
    let start_digest = u128::from_le_bytes(fields.bytes()?);
    let Some((stints, log)) = fields.part(budget)?.zip(fields.part(budget)?) else { return Ok(None) };
    let (start_day, stints) = postcard::from_bytes(&stints).map_err(|_| damaged("its stints are not valid"))?;
    let log = Log::of_bytes(log).filter(|log| log.last_day() <= Some(today)).ok_or_else(out_of_order)?;
    Ok(Some(History { start_digest, start_day, stints, log }))
}

/// The history of versions 1 and 2.
fn read_counts(fields: &mut Summed<'_>, today: u64, budget: Option<&Budget>) -> Result<Option<History>> {
    let start_digest = u128::from_le_bytes(fields.bytes()?);
    let mut history = budget.map(|budget| History::new(start_digest, None, budget));
    let mut free_from = 0;
    for _ in 0..fields.number()? {
        let count = Count { day: fields.number()?, black: fields.number()? };
        if !(free_from..=today).contains(&count.day) {
            return Err(out_of_order());
        }
        free_from = count.day + 1;
        history.iter_mut().try_for_each(|history| history.log.add(&[Entry { count, digest: None, time: None }]))?;
    }
    Ok(history)
}

fn out_of_order() -> Error {
    damaged("its counts are out of order")
}

/// Under another `rule`, tiles leave a torus and come onto one as they lie in Golly. The checksum comes last, so the
/// sink's tiles count only if this succeeds.
pub(in crate::format) fn read(
    input: ByteStream<'_>,
    rule: Option<Rule>,
    sink: &mut dyn Sink,
    engine: &Engine,
) -> Result<Metadata> {
    let mut fields = Summed::new(input);
    let head = Head::read_from(&mut fields, engine.keeps_history.then_some(&engine.budget))?;
    let rule = rule.unwrap_or(head.rule);
    let torus = head.rule.torus();
    let next_length = |fields: &mut Summed<'_>| Ok(Some(fields.number()?).filter(|&length| length > 0));
    let mut read = |sink: &mut dyn Sink| read_stretches(&mut fields, torus, next_length, sink, &engine.cancel);
    if rule.torus() == torus {
        read(sink)?;
    } else {
        golly::as_in_golly(sink, rule.torus(), |sink| match torus {
            Some(torus) => read(&mut OffTorus { sink, torus }),
            None => read(sink),
        })?;
    }
    fields.finish()?;
    Ok(Metadata { format: Format::Snapshot, rule, day: head.day, notes: Vec::new(), history: head.history })
}

/// Reads an input that is nothing but stretches. Returns their rows and their checksum.
pub(super) fn section(
    input: ByteStream<'_>,
    rule: Rule,
    sink: &mut dyn Sink,
    cancel: &Cancel,
) -> Result<(Option<Span>, u32)> {
    let mut fields = Summed::new(input);
    let next_length = |fields: &mut Summed<'_>| match fields.input.peek(1)? {
        [] => Ok(None),
        _ => fields.number().map(Some),
    };
    let rows = read_stretches(&mut fields, rule.torus(), next_length, sink, cancel)?;
    Ok((rows, fields.checksum().clone().finalize()))
}

/// Returns the rows from the first to the last.
fn read_stretches(
    fields: &mut Summed<'_>,
    torus: Option<Torus>,
    next_length: impl Fn(&mut Summed<'_>) -> Result<Option<u64>>,
    sink: &mut dyn Sink,
    cancel: &Cancel,
) -> Result<Option<Span>> {
    let mut first_row = None;
    let mut buffer = vec![0u64; MAX_STRETCH_WORDS as usize];
    // The row and slot before which no further stretch may start.
    let mut free_from = (i64::MIN, i64::MIN);
    while let Some(length) = next_length(fields)? {
        cancel.check()?;
        if length > MAX_STRETCH_WORDS {
            return Err(damaged("a stretch of tiles is too long"));
        }
        let r = fields.number()?.cast_signed();
        let first = fields.number()?.cast_signed();
        let words = &mut buffer[..length as usize];
        fields.fill(bytemuck::cast_slice_mut(words))?;
        if (r, first) < free_from || !is_in_range(torus, r, first, words) {
            return Err(damaged("its tiles are out of order or out of range"));
        }
        free_from = (r, first + words.len() as i64);
        first_row.get_or_insert(r);
        sink.add_words(r, first, words)?;
    }
    Ok(first_row.map(|first_row| Span::new(first_row, free_from.0)))
}

fn is_in_range(torus: Option<Torus>, r: i64, first: i64, words: &[u64]) -> bool {
    let is_valid = |q: i64| Hex::checked(q, r).is_ok();
    // The first test keeps the columns from overflowing.
    is_valid(first.saturating_mul(32))
        && words.iter().fold(true, |all_black, &word| all_black & (word != 0))
        && Extent::of_words(r, first, words).is_some_and(|extent| match torus {
            Some(torus) => torus.window().contains(extent.window()),
            None => is_valid(extent.q.low) && is_valid(extent.q.high),
        })
}

/// `None` if the rule is not valid.
fn read_rule(fields: &mut Summed<'_>, version: u32) -> Result<Option<Rule>> {
    match version {
        0 => Err(damaged("its version is 0")),
        1 => Ok(Rule::from_bits(fields.bytes()?)),
        2 | 3 => {
            let rule = Rule::from_table(u128::from_le_bytes(fields.bytes()?));
            Ok(match (fields.number()?, fields.number()?) {
                (0, 0) => rule,
                (width, height) => {
                    rule.zip(Torus::new(width, height).ok()).map(|(rule, torus)| rule.with_torus(Some(torus)))
                }
            })
        }
        version => {
            let cause = format!(
                "the snapshot has format version {version}, newer than this program's {VERSION}; upgrade hexfloor"
            );
            Err(Error::new(ErrorKind::Input, cause))
        }
    }
}

const MAX_UNSUMMED_BYTES: usize = 4 << 10;

/// An input, and the checksum of what has been read of it.
struct Summed<'a> {
    input: ByteStream<'a>,
    /// The checksum of all that has been read before `unsummed`.
    checksum: Checksum,
    /// Short fields are gathered here, since the checksum is fast only on many bytes at once.
    unsummed: Vec<u8>,
    bytes: u64,
}

impl<'a> Summed<'a> {
    fn new(input: ByteStream<'a>) -> Summed<'a> {
        Summed { input, checksum: Checksum::new(), unsummed: Vec::new(), bytes: 0 }
    }

    fn checksum(&mut self) -> &mut Checksum {
        self.checksum.update(&self.unsummed);
        self.unsummed.clear();
        &mut self.checksum
    }

    #[inline]
    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        buffer.copy_from_slice(self.input.peek(buffer.len())?.get(..buffer.len()).ok_or_else(cut_short)?);
        self.input.consume(buffer.len());
        if self.unsummed.len() + buffer.len() <= MAX_UNSUMMED_BYTES {
            self.unsummed.extend_from_slice(buffer);
        } else {
            self.checksum().update(buffer);
        }
        self.bytes += buffer.len() as u64;
        Ok(())
    }

    fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    #[inline]
    fn number(&mut self) -> Result<u64> {
        // Through `bytes`, the number would lie unaligned in its `Result`, and stall the load that follows.
        let mut bytes = [0; 8];
        self.fill(&mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Reads a length and then so many bytes. They are kept only with a `budget`, and are allocated only as they come,
    /// since the length may be damaged.
    fn part(&mut self, budget: Option<&Budget>) -> Result<Option<BudgetVec<u8>>> {
        let mut kept = budget.map(BudgetVec::new);
        let mut buffer = [0; 16 << 10];
        let mut left = self.number()?;
        while left > 0 {
            let length = left.min(buffer.len() as u64) as usize;
            self.fill(&mut buffer[..length])?;
            kept.iter_mut().try_for_each(|kept| kept.extend(buffer[..length].iter().copied()))?;
            left -= length as u64;
        }
        Ok(kept)
    }

    /// Reads the checksum at the end, and compares it.
    fn finish(mut self) -> Result<()> {
        let checksum = self.checksum().clone().finalize();
        let end = self.input.peek(CHECKSUM_BYTES + 1)?;
        match end.len().cmp(&CHECKSUM_BYTES) {
            Ordering::Less => Err(cut_short()),
            Ordering::Greater => Err(damaged("more bytes follow its checksum")),
            Ordering::Equal if end == checksum.to_le_bytes() => Ok(()),
            Ordering::Equal => Err(damaged("its checksum does not match")),
        }
    }
}

fn cut_short() -> Error {
    damaged("it is cut short")
}

fn damaged(how: &str) -> Error {
    Error::new(ErrorKind::Input, format!("the snapshot is damaged: {how}"))
}
