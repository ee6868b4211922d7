//! `hexfloor generate`.

use std::io::{self, BufWriter, Write};
use std::ops::RangeInclusive;

use anyhow::Result;
use clap::Args;
use hexfloor::{Direction, parse_number};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Write a random tile list to standard output; the same arguments always give the same list
#[derive(Args)]
#[command(after_help = "Example:\n  hexfloor generate --lines 1e6 --steps 10..22 --seed 7 > tiles.txt")]
pub struct GenerateCommand {
    /// How many walks
    #[arg(long, value_name = "N", default_value = "450", value_parser = parse_number)]
    lines: u64,

    /// The least and the most steps in a walk, or one number for both
    #[arg(long, value_name = "A..B", default_value = "10..22", value_parser = parse_steps)]
    steps: RangeInclusive<u64>,

    /// Which list
    #[arg(long, value_name = "S", default_value = "0", value_parser = parse_number)]
    seed: u64,
}

fn parse_steps(text: &str) -> Result<RangeInclusive<u64>> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    let steps = parse_number(least)?..=parse_number(most)?;
    anyhow::ensure!(*steps.start() > 0 && !steps.is_empty(), "expected A..B with 1 <= A <= B");
    Ok(steps)
}

impl GenerateCommand {
    pub fn execute(self) -> Result<()> {
        // The generator and this use of it are part of the output format: a seed keeps its list.
        let mut random = SplitMix64::seed_from_u64(self.seed);
        let mut below = |bound: u64| ((u128::from(random.next_u64()) * u128::from(bound)) >> 64) as u64;
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let (least, most) = self.steps.into_inner();
        for _ in 0..self.lines {
            for _ in 0..least + below(most - least + 1) {
                out.write_all(Direction::ALL[below(6) as usize].name().as_bytes())?;
            }
            out.write_all(b"\n")?;
        }
        Ok(out.flush()?)
    }
}
