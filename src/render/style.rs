//! How a picture looks.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Hex;
use crate::text::quoted;

/// Red, green and blue. As text it is any opaque CSS colour, such as `#1d2433` or `teal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    /// This colour with `share` of `other` painted over it.
    pub(super) fn mixed(self, other: Colour, share: f32) -> Colour {
        Colour([0, 1, 2].map(|i| (f32::from(self.0[i]) * (1.0 - share) + f32::from(other.0[i]) * share).round() as u8))
    }
}

impl FromStr for Colour {
    type Err = Error;

    fn from_str(text: &str) -> Result<Colour> {
        match csscolorparser::parse(text).map(|colour| colour.to_rgba8()) {
            Ok([red, green, blue, 255]) => Ok(Colour([red, green, blue])),
            _ => Err(Error::new(
                ErrorKind::Argument,
                format!("{} is not an opaque colour such as #1d2433 or teal", quoted(text)),
            )),
        }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// A picture's size in pixels. As text it is `800` or `800x600`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Size {
    /// The longer side; the other follows the floor's shape.
    Longest(u32),
    /// Width and height.
    Exact(u32, u32),
}

impl Size {
    /// The shortest and the longest that a side can be.
    const SIDES: std::ops::RangeInclusive<u32> = 16..=8192;

    pub(super) fn check(self) -> Result<Size> {
        let sides = match self {
            Size::Longest(side) => [side; 2],
            Size::Exact(width, height) => [width, height],
        };
        if !sides.iter().all(|side| Size::SIDES.contains(side)) {
            let (least, most) = Size::SIDES.into_inner();
            let cause = format!(
                "a picture's sides are {least} to {most} pixels; choose such a size, and a large floor is shaded to fit"
            );
            return Err(Error::new(ErrorKind::Argument, cause));
        }
        Ok(self)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Size> {
        let side = |text: &str| text.trim().parse::<u64>().ok().map(|side| side.try_into().unwrap_or(u32::MAX));
        let size = match text.split_once(['x', 'X']) {
            Some((width, height)) => side(width).zip(side(height)).map(|(width, height)| Size::Exact(width, height)),
            None => side(text).map(Size::Longest),
        };
        size.ok_or_else(|| {
            Error::new(ErrorKind::Argument, format!("{} is not a size such as 800 or 800x600", quoted(text)))
        })?
        .check()
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Size::Longest(side) => write!(f, "{side}"),
            Size::Exact(width, height) => write!(f, "{width}x{height}"),
        }
    }
}

/// Size, colours and pace of a picture or an animation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Style {
    /// The picture's size, from 16 to 8,192 pixels a side.
    pub size: Size,
    /// The colour of black tiles.
    pub black: Colour,
    /// The colour of white tiles.
    pub white: Colour,
    /// The colour of the lines between tiles.
    pub grout: Colour,
    /// The colour of a dot on the reference tile, which is then always in view.
    pub mark: Option<Colour>,
    /// An animation's frames a second, from 1 to 50. A GIF rounds each frame's time to hundredths of a second.
    pub frames_per_second: u32,
    /// The title of an SVG. Any text is safe.
    pub title: String,
    /// Shows only this many tiles from west to east, at least 1, in place of the whole floor.
    pub width: Option<u64>,
    /// The tile in the middle of such a window.
    pub centre: Hex,
    /// Lets an animation's view move and zoom with the floor. With a `width`, it only moves.
    pub follow: bool,
    /// Puts the day and the count below the floor.
    pub caption: bool,
    /// How much longer an animation's last frame stays, up to ten minutes.
    pub pause: Duration,
}

impl Default for Style {
    fn default() -> Style {
        Style {
            size: Size::Longest(800),
            black: Colour([0x17, 0x2a, 0x46]),
            white: Colour([0xfb, 0xf8, 0xf1]),
            grout: Colour([0xd6, 0xcf, 0xc0]),
            mark: None,
            frames_per_second: 10,
            title: String::new(),
            width: None,
            centre: Hex::ORIGIN,
            follow: false,
            caption: false,
            pause: Duration::ZERO,
        }
    }
}
