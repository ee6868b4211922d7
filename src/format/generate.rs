//! Random inputs. The same arguments give the same bytes, in every release.

use std::io::{BufWriter, Write};
use std::ops::RangeInclusive;
use std::path::Path;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::{Format, golly, rle, save};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Direction, Span, Torus};
use crate::rule::Rule;
use crate::stencil::floor::{Collector, State, Word};
use crate::support::options::Options;
use crate::support::system::paths::extension_and_compression;
use crate::support::threads::Cancel;

/// Writes `lines` random walks, each with a number of `steps` that is at least 1.
///
/// ```
/// let mut list = Vec::new();
/// hexfloor::generate::tile_list(2, 4..=8, 1, &mut list)?;
/// assert_eq!(list, b"nwneswswnwne\nsenwswwsww\n");
/// # Ok::<(), hexfloor::Error>(())
/// ```
pub fn tile_list(lines: u64, steps: RangeInclusive<u64>, seed: u64, writer: impl Write) -> Result<()> {
    let (least, most) = steps.into_inner();
    if least == 0 || least > most {
        return Err(Error::new(ErrorKind::Argument, format!("{least}..{most} steps: expected A..B with 1 <= A <= B")));
    }
    // The generator and this use of it are part of the output format.
    let mut random = SplitMix64::seed_from_u64(seed);
    let mut below = |bound: u64| ((u128::from(random.next_u64()) * u128::from(bound)) >> 64) as u64;
    let mut out = BufWriter::with_capacity(1 << 16, writer);
    for _ in 0..lines {
        for _ in 0..least + below(most - least + 1) {
            out.write_all(Direction::ALL[below(6) as usize].name().as_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    Ok(out.flush()?)
}

/// As [`tile_list`], but it replaces the file at `path`, which is compressed if its name ends in `.gz` or `.zst`.
/// Fails for the extension of another format.
pub fn save_tile_list(lines: u64, steps: RangeInclusive<u64>, seed: u64, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    if Format::of_name(path).is_ok_and(|(format, _)| format != Format::TileList) {
        let cause = "this extension is another format's; a list of walks is saved as .txt";
        return Err(Error::new(ErrorKind::Argument, cause).in_file(path));
    }
    let (_, compression) = extension_and_compression(path);
    save::replace_compressed(path, compression, &Cancel::new(), |out| tile_list(lines, steps, seed, out))
}

/// A rectangle of random tiles in Golly's axes, centred as a [`Torus`] is.
///
/// ```
/// let soup = hexfloor::generate::Soup::new(8, 2, 0.5, 1, "B2/S12H:T8,2".parse()?)?;
/// let mut rle = Vec::new();
/// soup.write_rle(&mut rle)?;
/// assert_eq!(rle, b"#CXRLE Pos=-4,-1 Gen=0\nx = 8, y = 2, rule = B2/S12H:T8,2\n3b2o$obobob2o!\n");
/// assert_eq!(soup.to_state(&Default::default())?.floor.count(), 7);
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Soup {
    /// Golly's `x` and `y`.
    sides: [Span; 2],
    /// A tile is black if its random number is below this.
    threshold: u128,
    seed: u64,
    rule: Rule,
}

impl Soup {
    /// Each tile is black with a chance of `density`. Fails unless that is from 0 to 1, and the
    /// sides are from 1 to those of the rule's torus, or to [`Torus::LIMIT`].
    pub fn new(width: u64, height: u64, density: f64, seed: u64, rule: Rule) -> Result<Soup> {
        let refuse = |cause: String| Err(Error::new(ErrorKind::Argument, cause));
        if !(0.0..=1.0).contains(&density) {
            return refuse(format!("a density is a share from 0 to 1, such as 0.3, and not {density}"));
        }
        if Torus::new(width, height).is_err() {
            return refuse(format!("a soup has sides from 1 to 2e9, and not {width} by {height}"));
        }
        if let Some(torus) = rule.torus().filter(|torus| width > torus.width() || height > torus.height()) {
            return refuse(format!("a soup of {width} by {height} does not fit on the torus {torus}"));
        }
        Ok(Soup { sides: [width, height].map(Span::centred), threshold: (density * 2f64.powi(64)) as u128, seed, rule })
    }

    /// Writes it as it is made, so that any size takes no memory.
    pub fn write_rle(&self, writer: impl Write) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, writer);
        let mut rle = rle::Writer::new(self.rule, 0, Some(self.sides), &mut out)?;
        rle.add(self.words())?;
        rle.finish()?;
        Ok(out.flush()?)
    }

    /// The soup on day 0, within the memory limit of `options`.
    pub fn to_state(&self, options: &Options) -> Result<State> {
        let budget = options.budget();
        // A soup that cannot fit is refused now, and not after minutes of making it.
        budget.check(self.min_bytes())?;
        let mut collector = Collector::new(&budget);
        golly::as_in_golly(&mut collector, self.rule.torus(), |sink| {
            self.words().try_for_each(|word| options.cancel.check().and_then(|()| sink.add(word)))
        })?;
        Ok(State::new(collector.finish()?, self.rule, 0))
    }

    /// A little less than the memory that the soup is likely to take.
    fn min_bytes(&self) -> u64 {
        let tiles = self.sides[0].len() as f64 * self.sides[1].len() as f64;
        let density = self.threshold as f64 / 2f64.powi(64);
        (tiles / 8.0 * (1.0 - (1.0 - density).powi(32))) as u64
    }

    /// One random number for each tile, row by row: that is part of the output format.
    fn words(&self) -> impl Iterator<Item = Word> {
        let Soup { sides: [x, y], threshold, .. } = *self;
        let mut random = SplitMix64::seed_from_u64(self.seed);
        let places = y.range().flat_map(move |r| x.moved(-r).slots().range().map(move |slot| (r, slot)));
        let words = places.map(move |(r, slot)| {
            let mask = x.moved(-r).bits_in(slot);
            let tiles = mask.trailing_zeros()..=mask.ilog2();
            let bits = tiles.fold(0, |bits, bit| bits | u64::from(u128::from(random.next_u64()) < threshold) << bit);
            Word { r, slot, bits }
        });
        words.filter(|word| word.bits != 0)
    }
}
