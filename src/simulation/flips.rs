//! Tiles that a caller turns over between two days. They wait until the floor is needed, since each change to a
//! patch can cost as much as the whole patch.

use std::collections::HashSet;

use crate::error::Result;
use crate::geometry::Hex;
use crate::stencil::engine::Engine;
use crate::stencil::floor::{Collector, Floor, Sink};
use crate::stencil::sweep::Sweep;
use crate::support::memory::{Budget, Reservation, refused};

/// The most that a tile takes in the set, while that doubles.
const TILE_BYTES: u64 = 64;

/// Up to so many are cheaper one by one than by laying the floor out anew.
const FEW: usize = 16;

#[derive(Debug)]
pub(super) struct PendingFlips {
    /// The tiles that were flipped an odd number of times.
    tiles: HashSet<Hex, foldhash::fast::RandomState>,
    reservation: Reservation,
}

impl PendingFlips {
    pub fn new(budget: &Budget) -> PendingFlips {
        PendingFlips { tiles: HashSet::default(), reservation: Reservation::empty(budget) }
    }

    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn add(&mut self, tile: Hex) -> Result<()> {
        if !self.tiles.remove(&tile) {
            let needed = TILE_BYTES * (self.tiles.len() as u64 + 1);
            self.reservation.grow(needed.saturating_sub(self.reservation.bytes()))?;
            self.tiles.try_reserve(1).map_err(|_| refused(needed))?;
            self.tiles.insert(tile);
        }
        Ok(())
    }

    /// How the pending flips will change the count of `sweep`.
    pub fn change_of_count(&self, sweep: &Sweep) -> i64 {
        let is_black = |tile: Hex| sweep.patches().iter().any(|active| active.as_ref().is_black(tile));
        self.tiles.iter().map(|&tile| if is_black(tile) { -1 } else { 1 }).sum()
    }

    /// Makes the flips on `floor`. After an error, those that were not made are still pending.
    pub fn apply_to(&mut self, floor: &mut Floor, engine: &Engine) -> Result<()> {
        let all_at_once = || {
            let mut flipped = Collector::new(&engine.budget);
            self.tiles.iter().try_for_each(|&tile| flipped.flip_tile(tile))?;
            floor.xor_on(&flipped.finish()?, engine)
        };
        // Without room for a second floor, they go one by one.
        if self.tiles.len() > FEW
            && let Ok(flipped) = all_at_once()
        {
            *floor = flipped;
            self.tiles.clear();
        }
        let mut outcome = Ok(());
        self.tiles.retain(|&tile| {
            if outcome.is_ok() {
                outcome = floor.flip_on(tile, engine);
            }
            outcome.is_err()
        });
        outcome.map(|()| *self = PendingFlips::new(&engine.budget))
    }
}
