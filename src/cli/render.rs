//! `hexfloor render`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use hexfloor::render::{self, Colour, Size, Style};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, FILE_HELP};
use super::files;
use super::identity::{Identity, check_not_input};
use super::progress::ProgressArgument;
use super::terminal::name;

const EXAMPLES: &str = "\
Examples:
  hexfloor render tiles.txt --days 100 -o floor.png
  hexfloor render tiles.txt --days 0 -o start.svg --mark
  hexfloor render tiles.txt --days 0..100 -o floor.gif --size 600x500 --black teal";

/// Draw a floor: a picture of one day, or an animation of many
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RenderCommand {
    #[arg(help = FILE_HELP)]
    file: PathBuf,

    #[arg(long, short, default_value = "100", help = DAYS_HELP)]
    days: DayList,

    /// A .png or .svg for one day, or a .gif for an animation
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,

    /// The longer side in pixels, or WIDTHxHEIGHT
    #[arg(long, default_value_t = Style::default().size)]
    size: Size,

    /// The colour of black tiles, as in CSS
    #[arg(long, value_name = "COLOUR", default_value_t = Style::default().black)]
    black: Colour,

    /// The colour of white tiles
    #[arg(long, value_name = "COLOUR", default_value_t = Style::default().white)]
    white: Colour,

    /// The colour of the lines between tiles
    #[arg(long, value_name = "COLOUR", default_value_t = Style::default().grout)]
    grout: Colour,

    /// Put a dot on the reference tile, and keep that in view
    #[arg(long, value_name = "COLOUR", num_args = 0..=1, require_equals = true, default_missing_value = "#e4572e")]
    mark: Option<Colour>,

    /// Frames a second, from 1 to 50
    #[arg(long, value_name = "N", default_value_t = Style::default().frames_per_second)]
    fps: u32,

    #[command(flatten)]
    progress: ProgressArgument,

    #[command(flatten)]
    engine: EngineArguments,
}

impl RenderCommand {
    pub fn execute(self) -> Result<()> {
        let (options, days) = (self.engine.options(), &self.days.days);
        let mut style = Style::default();
        (style.size, style.frames_per_second) = (self.size, self.fps);
        (style.black, style.white, style.grout, style.mark) = (self.black, self.white, self.grout, self.mark);
        style.title = format!("{}, day {}", name(files::input_name(&self.file)), days.last());
        check_not_input("--output", Identity::of(&self.output), &self.file)?;
        let start = files::load(&self.file, &options)?;
        let mut progress = self.progress.start();
        Ok(render::draw(start, days, &style, &self.output, &options, |done| progress.update(|| done, "drawing"))?)
    }
}
