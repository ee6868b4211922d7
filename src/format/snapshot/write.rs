//! Writes a snapshot. Its three parts can come from several processes.

use std::io::{self, Write};

pub(crate) use crc32fast::Hasher as Checksum;

use super::{HEADER_WORDS, History, LONGEST_STRETCH, MAGIC};
use crate::engine::Engine;
use crate::error::Result;
use crate::floor::{Floor, Stripe, Word, for_each_stripe};
use crate::format::Saved;
use crate::rule::Rule;
use crate::runtime::refused;

pub(crate) fn write(state: Saved<'_>, history: Option<&History>, engine: &Engine, out: &mut impl Write) -> Result<()> {
    let mut checksum = write_head(state.rule, state.day, history, out)?;
    state.floor.for_each(&mut |floor| write_stretches(floor, engine, out).map(|part| checksum.combine(&part)))?;
    Ok(write_end(checksum, out)?)
}

pub(crate) fn write_head(
    rule: Rule,
    day: u64,
    history: Option<&History>,
    out: &mut impl Write,
) -> io::Result<Checksum> {
    let mut checksum = Checksum::new();
    let mut put = |bytes: &[u8]| {
        checksum.update(bytes);
        out.write_all(bytes)
    };
    put(&MAGIC)?;
    if rule.is_totalistic() && rule.torus().is_none() {
        put(&1u32.to_le_bytes())?;
        put(&rule.to_bits())?;
    } else {
        put(&2u32.to_le_bytes())?;
        put(&rule.to_table().to_le_bytes())?;
        put(bytemuck::cast_slice(&rule.torus().map_or([0; 2], |torus| [torus.width(), torus.height()])))?;
    }
    put(&u16::from(history.is_some()).to_le_bytes())?;
    put(&day.to_le_bytes())?;
    if let Some(History { start_digest, counts }) = history {
        put(&start_digest.to_le_bytes())?;
        put(&(counts.len() as u64).to_le_bytes())?;
        for count in counts.iter() {
            put(bytemuck::cast_slice(&[count.day, count.black]))?;
        }
    }
    Ok(checksum)
}

pub(crate) fn write_stretches(floor: &Floor, engine: &Engine, out: &mut impl Write) -> Result<Checksum> {
    let mut checksum = Checksum::new();
    for_each_stripe(floor.patches(), engine, encode, |encoded| {
        let (numbers, part) = encoded?;
        checksum.combine(&part);
        Ok(out.write_all(bytemuck::cast_slice(&numbers))?)
    })?;
    Ok(checksum)
}

pub(crate) fn write_end(mut checksum: Checksum, out: &mut impl Write) -> io::Result<()> {
    checksum.update(&0u64.to_le_bytes());
    out.write_all(&0u64.to_le_bytes())?;
    out.write_all(&checksum.finalize().to_le_bytes())
}

/// The stretches of a stripe, and their checksum.
fn encode(stripe: Stripe<'_>) -> Result<(Vec<u64>, Checksum)> {
    // Where the open stretch has its length, and the word that would go on with it.
    let (mut numbers, mut open, mut next) = (Vec::<u64>::new(), 0, None);
    for Word { r, slot, bits } in stripe.words() {
        numbers.try_reserve(HEADER_WORDS + 1).map_err(|_| refused(size_of_val(&numbers[..]) as u64))?;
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

/// Counts what is written to it.
pub(crate) struct Length(pub u64);

impl Write for Length {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
