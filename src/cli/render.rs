//! `hexfloor render`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use hexfloor::internal::paths::extension;
use hexfloor::render::{self, Colour, Size, Style};
use hexfloor::{Hex, Output, parse_number};

use super::arguments::{DAYS_HELP, DayList, EngineArguments, FILE_HELP, USUAL_DAY_HELP, check_kernel};
use super::files;
use super::progress::ProgressArgument;
use super::terminal::{name, note_no_effect, say};

const EXAMPLES: &str = "\
Examples:
  hexfloor render tiles.txt --days 100 -o floor.png
  hexfloor render tiles.txt --days 0 -o start.svg --mark
  hexfloor render tiles.txt --days 0..100 -o floor.gif --size 600x500 --black teal
  hexfloor render tiles.txt --days 5000 --centre -2090,0 --width 120 -o edge.png
  hexfloor render tiles.txt --days 0..1000:10 --follow --caption --pause 2s -o growth.gif";

/// Draw a floor: a picture of one day, or an animation of many
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RenderCommand {
    #[arg(help = FILE_HELP)]
    file: PathBuf,

    #[arg(long, short, help = format!("{DAYS_HELP} {USUAL_DAY_HELP}"))]
    days: Option<DayList>,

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

    /// Show only a window that is this many tiles wide
    #[arg(long, value_name = "TILES", value_parser = parse_number)]
    width: Option<u64>,

    /// The tile in the middle of that window, in axial coordinates
    #[arg(long, alias = "center", value_name = "Q,R", default_value = "0,0", requires = "width", allow_hyphen_values = true, value_parser = parse_tile)]
    centre: Hex,

    /// Let an animation's view move and zoom with the floor; with --width it only moves
    #[arg(long, conflicts_with = "centre")]
    follow: bool,

    /// Put the day and the count below the floor
    #[arg(long)]
    caption: bool,

    /// How much longer an animation's last frame stays, such as 2s
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = humantime::parse_duration)]
    pause: Duration,

    #[command(flatten)]
    progress: ProgressArgument,

    #[command(flatten)]
    engine: EngineArguments,
}

fn parse_tile(text: &str) -> Result<Hex> {
    let coordinate = |text: &str| -> Result<i64> {
        let (sign, digits) = text.trim().strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        Ok(sign * i64::try_from(parse_number(digits)?)?)
    };
    let (q, r) = text.split_once(',').context("expected Q,R, such as 120,-45")?;
    Ok(Hex::new(coordinate(q)?, coordinate(r)?))
}

impl RenderCommand {
    pub fn execute(self) -> Result<()> {
        let options = self.engine.options();
        check_kernel(&options)?;
        let mut style = Style::default();
        style.size = self.size;
        style.frames_per_second = self.fps;
        style.black = self.black;
        style.white = self.white;
        style.grout = self.grout;
        style.mark = self.mark;
        style.width = self.width;
        style.centre = self.centre;
        style.follow = self.follow;
        style.caption = self.caption;
        style.pause = self.pause;
        files::output_check([(files::INPUT, &*self.file)])?.writes("--output", &self.output, Output::Other)?;
        let start = files::simulation_of(&self.file, &options)?.into_state()?;
        let days = &DayList::or_usual(self.days.as_ref(), start.day).days;
        if days.count() == 1 {
            if extension(&self.output) == "gif" {
                let range = format!("{}..{}", start.day, days.last().max(start.day + 10));
                say(format_args!("note: one day makes one frame; for an animation, give a range: --days {range}"));
            }
            note_no_effect("--fps", self.fps != Style::default().frames_per_second, "on a picture of one day");
            note_no_effect("--pause", !self.pause.is_zero(), "on a picture of one day");
            // With a width, it centres the window on the floor.
            note_no_effect("--follow", self.follow && self.width.is_none(), "on a picture of one day");
        }
        style.title = format!("{}, day {}", name(files::input_name(&self.file)), days.last());
        let mut progress = self.progress.start();
        Ok(render::draw(start, days, &style, &self.output, &options, |done| progress.update(|| done, "drawing"))?)
    }
}
