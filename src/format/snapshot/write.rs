//! Writes a snapshot. Its head, its stretches and its end can come from several processes.

use std::io::{self, Write};

pub(crate) use crc32fast::Hasher as Checksum;

use super::{HEADER_WORDS, History, MAGIC, MAX_STRETCH_WORDS, VERSION};
use crate::error::Result;
use crate::format::Saved;
use crate::rule::Rule;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Emit, Patch, Stripe, Word, encode_stripes};

pub(crate) fn write(state: Saved<'_>, history: Option<&History>, engine: &Engine, out: &mut impl Write) -> Result<()> {
    let mut checksum = write_head(state.rule, state.day, history, out)?;
    state
        .floor
        .for_each(&mut |floor| write_stretches(floor.patches(), engine, out).map(|sum| checksum.combine(&sum)))?;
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
    if rule.is_totalistic() && rule.torus().is_none() && history.is_none() {
        put(&1u32.to_le_bytes())?;
        put(&rule.to_bits())?;
    } else {
        put(&if history.is_some() { VERSION } else { 2 }.to_le_bytes())?;
        put(&rule.to_table().to_le_bytes())?;
        put(bytemuck::cast_slice(&rule.torus().map_or([0; 2], |torus| [torus.width(), torus.height()])))?;
    }
    put(&u16::from(history.is_some()).to_le_bytes())?;
    put(&day.to_le_bytes())?;
    if let Some(History { start_digest, start_day, stints, log }) = history {
        put(&start_digest.to_le_bytes())?;
        for part in [&postcard::to_allocvec(&(start_day, stints)).map_err(io::Error::other)?, log.bytes()] {
            put(&(part.len() as u64).to_le_bytes())?;
            put(part)?;
        }
    }
    Ok(checksum)
}

pub(crate) fn write_stretches(
    patches: &[impl AsRef<Patch>],
    engine: &Engine,
    out: &mut impl Write,
) -> Result<Checksum> {
    let mut checksum = Checksum::new();
    let mut write = |numbers: &[u64]| Ok(out.write_all(bytemuck::cast_slice(numbers))?);
    encode_stripes(patches, engine, encode, &mut write, |sum| checksum.combine(&sum))?;
    Ok(checksum)
}

pub(crate) fn write_end(mut checksum: Checksum, out: &mut impl Write) -> io::Result<()> {
    checksum.update(&0u64.to_le_bytes());
    out.write_all(&0u64.to_le_bytes())?;
    out.write_all(&checksum.finalize().to_le_bytes())
}

/// Emits the stretches of a stripe, and returns their checksum.
fn encode(stripe: &Stripe<'_>, emit: Emit<'_>) -> Result<Checksum> {
    let mut checksum = Checksum::new();
    let mut flush = |numbers: &mut Vec<u64>| {
        checksum.update(bytemuck::cast_slice(numbers));
        emit(numbers).map(|()| numbers.clear())
    };
    let mut numbers = Vec::with_capacity(2 * MAX_STRETCH_WORDS as usize + HEADER_WORDS);
    // Where the open stretch has its length, and the word that would go on with it.
    let mut open = 0;
    let mut next = None;
    for Word { r, slot, bits } in stripe.words() {
        if next != Some((r, slot)) || numbers[open] == MAX_STRETCH_WORDS {
            if numbers.len() >= MAX_STRETCH_WORDS as usize {
                flush(&mut numbers)?;
            }
            open = numbers.len();
            numbers.extend([0, r as u64, slot as u64]);
        }
        numbers.push(bits);
        numbers[open] += 1;
        next = Some((r, slot + 1));
    }
    flush(&mut numbers)?;
    Ok(checksum)
}

/// Counts what is written to it, and keeps the first bytes.
#[derive(Default)]
pub(crate) struct DryRun {
    pub bytes: u64,
    pub first: Vec<u8>,
    pub max_kept: usize,
}

impl Write for DryRun {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len() as u64;
        self.first.extend_from_slice(&bytes[..bytes.len().min(self.max_kept - self.first.len())]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
