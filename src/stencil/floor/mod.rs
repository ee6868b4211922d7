//! The black tiles: one dense patch, or several that lie far apart.

mod array;
mod bools;
mod builder;
mod flipper;
mod groups;
mod join;
mod patch;
mod portion;
mod sink;
mod small;
mod state;
mod stream;
mod stripes;
mod tree;
mod words;
mod wrap;

use std::fmt;
use std::ops::BitXor;

use crate::error::Result;
use crate::geometry::{Extent, Hex, Torus};
use crate::stencil::engine::Engine;
use crate::stencil::kernel::MAX_STEP_DAYS;
use crate::support::memory::{Budget, with_room};
use crate::support::options::Options;
pub use array::FloorArray;
pub(crate) use builder::Builder;
pub(crate) use flipper::Flipper;
pub(crate) use groups::group;
pub(crate) use join::{Joinable, join};
pub(crate) use patch::Patch;
pub(crate) use sink::{Collector, Sink, Wrapping};
pub(crate) use small::{SmallFloor, SmallSink};
pub use state::State;
pub(crate) use stream::Stream;
pub(crate) use stripes::{Emit, Stripe, encode_stripes, for_each_stripe, stripes};
pub(crate) use tree::Tree;
pub(crate) use words::{Word, from_corner, joined};

/// Tiles closer than this share a patch from the start: a long step would join them anyway.
pub(crate) const APART: usize = 2 * MAX_STEP_DAYS;

/// Looking for a cancellation can take longer than a word does.
const WORDS_BETWEEN_CHECKS: usize = 1 << 12;

/// The black tiles of a hexagonal floor.
///
/// Groups of tiles that lie far apart are stored apart, so the white between them costs nothing.
/// Floors are equal when the same tiles are black.
///
/// ```
/// use hexfloor::{Floor, Hex};
///
/// let mut floor: Floor = "esew\nnwwswee\n".parse()?;
/// floor.flip(Hex::new(1_000_000, 0))?;
/// assert!(floor.is_black(Hex::ORIGIN));
/// assert_eq!(floor.tiles().collect::<Vec<_>>(), [(0, 0), (1_000_000, 0), (0, 1)].map(Hex::from));
/// # Ok::<(), hexfloor::Error>(())
/// ```
#[derive(Default)]
pub struct Floor {
    /// No tile is black in two of them.
    patches: Vec<Patch>,
}

impl Floor {
    /// An all-white floor.
    pub fn new() -> Floor {
        Floor::default()
    }

    /// Flips each of `tiles` on a white floor, as a tile list does: a tile named twice is white.
    pub fn from_tiles<T: Into<Hex>>(tiles: impl IntoIterator<Item = T>) -> Result<Floor> {
        let mut collector = Collector::new(&Budget::new(None));
        tiles.into_iter().try_for_each(|tile| collector.flip_tile(tile.into()))?;
        collector.finish()
    }

    /// How many tiles are black.
    pub fn count(&self) -> u64 {
        Patch::count_all(&self.patches, &Engine::single())
    }

    /// Whether all tiles are white.
    pub fn is_empty(&self) -> bool {
        self.patches.is_empty()
    }

    /// Whether `tile` is black.
    pub fn is_black(&self, tile: Hex) -> bool {
        self.patch_with(tile).is_some()
    }

    /// The hexagon around the black tiles, if there are any.
    pub fn extent(&self) -> Option<Extent> {
        Patch::extent_of(&self.patches)
    }

    /// The black tiles, row by row from the north, and from west to east within a row.
    pub fn tiles(&self) -> impl Iterator<Item = Hex> {
        self.words().flat_map(Word::tiles)
    }

    /// Turns `tile` over. Fails past [`Hex::LIMIT`], or if the floor cannot grow to hold it.
    /// For many tiles, [`Floor::from_tiles`] is much faster.
    pub fn flip(&mut self, tile: Hex) -> Result<()> {
        let engine = Engine::single();
        self.charge_to(&engine.budget);
        self.flip_on(tile, &engine)
    }

    pub(crate) fn flip_on(&mut self, tile: Hex, engine: &Engine) -> Result<()> {
        let spot = Extent::of_tile(Hex::checked(tile.q, tile.r)?);
        if let Some(index) = self.patch_with(tile) {
            if !self.patches[index].turn_white(tile) {
                self.patches.swap_remove(index);
            }
            return Ok(());
        }
        match self.patches.iter_mut().find(|patch| patch.extent().overlaps(&spot.grown(APART))) {
            Some(patch) => patch.turn_black(tile, &engine.budget)?,
            None => self.patches.push(Patch::of_tile(tile, &engine.budget)?),
        }
        Ok(())
    }

    fn patch_with(&self, tile: Hex) -> Option<usize> {
        self.patches.iter().position(|patch| patch.is_black(tile))
    }

    /// No tile may be black in two of `patches`.
    pub(crate) fn of_patches(patches: Vec<Patch>) -> Floor {
        Floor { patches }
    }

    pub(crate) fn patches(&self) -> &[Patch] {
        &self.patches
    }

    pub(crate) fn into_patches(self) -> Vec<Patch> {
        self.patches
    }

    /// Lets its memory count against `budget`, and no longer against the one that it was made under.
    pub(crate) fn charge_to(&mut self, budget: &Budget) {
        self.patches.iter_mut().for_each(|patch| patch.charge_to(budget));
    }

    /// The tiles of `patch`, laid out anew, with a patch for each group that lies far from the others.
    pub(crate) fn parts_of(patch: &Patch, budget: &Budget) -> Result<Vec<Patch>> {
        Ok(Builder::floor_of(words::of_patches(std::slice::from_ref(patch)), budget)?.patches)
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = Word> {
        words::of_patches(&self.patches)
    }

    /// The floor moved by `times` times `step`, round `torus` if there is one.
    pub(crate) fn moved(&self, step: Hex, times: u64, torus: Option<Torus>, budget: &Budget) -> Result<Floor> {
        let Some(extent) = self.extent() else { return Ok(Floor::new()) };
        let [q, r] = [step.q, step.r].map(|step| i128::from(step) * i128::from(times));
        if let Some(torus) = torus {
            let moved = self.moved(torus.wrap_far(q, r), 1, None, budget)?;
            return Ok(moved.wrapped(torus, budget)?.unwrap_or(moved));
        }
        Hex::checked(q + i128::from(extent.q.low), r + i128::from(extent.r.low))?;
        Hex::checked(q + i128::from(extent.q.high), r + i128::from(extent.r.high))?;
        Builder::floor_of(words::moved(self.words(), Hex::new(q as i64, r as i64)), budget)
    }

    /// The tiles that are black on one of the two floors and white on the other, within the memory limit of
    /// `options`. So it flips all of `other`'s black tiles. `&a ^ &b` is the same, but panics where this fails.
    ///
    /// ```
    /// use hexfloor::Floor;
    ///
    /// let [first, second]: [Floor; 2] = ["e\nw".parse()?, "w\nse".parse()?];
    /// assert_eq!(&first ^ &second, "e\nse".parse()?);
    /// # Ok::<(), hexfloor::Error>(())
    /// ```
    pub fn xor(&self, other: &Floor, options: &Options) -> Result<Floor> {
        self.xor_on(other, &Engine::new(options)?)
    }

    pub(crate) fn xor_on(&self, other: &Floor, engine: &Engine) -> Result<Floor> {
        let mut builder = Builder::new(&engine.budget);
        for (index, word) in words::differing(self.words(), other.words()).enumerate() {
            if index % WORDS_BETWEEN_CHECKS == 0 {
                engine.cancel.check()?;
            }
            builder.add(word)?;
        }
        builder.finish()
    }

    /// A copy, if it fits in the memory limit of `options`.
    pub fn try_clone(&self, options: &Options) -> Result<Floor> {
        Floor::copy_of(&self.patches, &Engine::new(options)?)
    }

    /// A copy of `patches` without their padding.
    pub(crate) fn copy_of(patches: &[impl AsRef<Patch>], engine: &Engine) -> Result<Floor> {
        engine.budget.check(patches.iter().map(|patch| patch.as_ref().bytes_of_copy()).sum())?;
        let mut copies = with_room(patches.len() as u64)?;
        for patch in patches {
            copies.push(patch.as_ref().try_clone(engine)?);
        }
        Ok(Floor { patches: copies })
    }
}

/// Panics where [`Floor::try_clone`] fails.
impl Clone for Floor {
    fn clone(&self) -> Floor {
        self.try_clone(&Options::single()).expect("there is memory for a copy of the floor")
    }
}

/// Panics where [`Floor::xor`] fails.
impl BitXor for &Floor {
    type Output = Floor;

    fn bitxor(self, other: &Floor) -> Floor {
        self.xor(other, &Options::default()).expect("there is memory for the floor")
    }
}

impl PartialEq for Floor {
    fn eq(&self, other: &Floor) -> bool {
        self.words().eq(other.words())
    }
}

impl Eq for Floor {}

impl fmt::Debug for Floor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Floor").field("black", &self.count()).field("extent", &self.extent()).finish()
    }
}
