//! `hexfloor generate`.

use std::io;
use std::ops::RangeInclusive;

use anyhow::Result;
use clap::Args;
use hexfloor::{generate, parse_number};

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
    Ok(parse_number(least)?..=parse_number(most)?)
}

impl GenerateCommand {
    pub fn execute(self) -> Result<()> {
        Ok(generate::tile_list(self.lines, self.steps, self.seed, io::stdout().lock())?)
    }
}
