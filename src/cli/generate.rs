//! `hexfloor generate`.

use std::io;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use hexfloor::generate::{self, Soup};
use hexfloor::{Options, Output, Rule, State, parse_number};

use super::files;
use super::terminal::{name, note_no_effect, say};

const EXAMPLES: &str = "\
Examples:
  hexfloor generate --lines 1e6 --steps 10..22 --seed 7 > tiles.txt
  hexfloor generate --soup 4096x4096 --density 0.3 --seed 1 --rule B2/S12H:T4096,4096 > soup.rle";

/// Write a random tile list or soup; the same arguments always give the same tiles
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct GenerateCommand {
    /// How many walks
    #[arg(long, value_name = "N", default_value = "450", value_parser = parse_number)]
    lines: u64,

    /// The least and the most steps in a walk, or one number for both
    #[arg(long, value_name = "A..B", default_value = "10..22", value_parser = parse_steps)]
    steps: RangeInclusive<u64>,

    /// Which list or soup
    #[arg(long, value_name = "S", default_value = "0", value_parser = parse_number)]
    seed: u64,

    /// Write a rectangle of random tiles as RLE, and not a list
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_sides, conflicts_with_all = ["lines", "steps"], help_heading = "Soups")]
    soup: Option<(u64, u64)>,

    /// The chance that a tile is black, from 0 to 1 [default: 0.5]
    #[arg(long, value_name = "SHARE", requires = "soup", help_heading = "Soups")]
    density: Option<f64>,

    /// The soup's rule; one that ends in :Tw,h puts it on a torus [default: B2/S12H]
    #[arg(long, requires = "soup", help_heading = "Soups")]
    rule: Option<Rule>,

    /// Save it here, perhaps with .gz or .zst; a soup can have any format that `run --save` writes
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn parse_sides(text: &str) -> Result<(u64, u64)> {
    let (width, height) = text.split_once(['x', 'X']).unwrap_or((text, text));
    parse_number(width)
        .and_then(|width| Ok((width, parse_number(height)?)))
        .context("expected WIDTHxHEIGHT, such as 256x256")
}

fn parse_steps(text: &str) -> Result<RangeInclusive<u64>> {
    let (least, most) = text.split_once("..").unwrap_or((text, text));
    Ok(parse_number(least)?..=parse_number(most)?)
}

impl GenerateCommand {
    pub fn execute(self) -> Result<()> {
        if let Some(path) = &self.output {
            files::output_check([])?.writes(
                "--output",
                path,
                if self.soup.is_some() { Output::Floor } else { Output::Other },
            )?;
        }
        let Some((width, height)) = self.soup else {
            note_no_effect("--density", self.density.is_some(), "without --soup");
            note_no_effect("--rule", self.rule.is_some(), "without --soup");
            return Ok(match &self.output {
                Some(path) => generate::save_tile_list(self.lines, self.steps, self.seed, path),
                None => generate::tile_list(self.lines, self.steps, self.seed, io::stdout().lock()),
            }?);
        };
        let rule = self.rule.unwrap_or_default();
        let soup = Soup::new(width, height, self.density.unwrap_or(0.5), self.seed, rule)?;
        let Some(path) = &self.output else { return Ok(soup.write_rle(io::stdout().lock())?) };
        State::new(Default::default(), rule, 0).check_save(path)?;
        if let Some(note) = soup.to_state(&Options::default())?.save(path, &Options::default())? {
            say(format_args!("warning: {}: {note}", name(path)));
        }
        Ok(())
    }
}
