//! Finds the periodic part that a course meets first.
//!
//! Parts with one velocity make a fleet, within which nothing moves, so that a tree of their hexagons
//! serves for all days. A tree cannot take more parts, so a fleet has several, each under half the size of
//! the one before. New parts make a new tree, together with those of the trees that are not much larger.

use std::collections::BTreeMap;

use super::course::{Course, Velocity};
use crate::error::Result;
use crate::geometry::Extent;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Tree;
use crate::support::memory::Budget;

/// Stands for one periodic part, and is never given twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PartId(pub u64);

#[derive(Debug, Default)]
pub(super) struct Fleets(BTreeMap<Velocity, Vec<DatedTree>>);

#[derive(Debug)]
struct DatedTree {
    /// The day on which the parts' hulls are those in the tree.
    day: u64,
    tree: Tree<PartId>,
}

impl Fleets {
    /// `hull` gives the hull of any part today. After an error the fleets are as they were.
    pub fn add(
        &mut self,
        mut parts: Vec<PartId>,
        velocity: Velocity,
        today: u64,
        hull: impl Fn(PartId) -> Extent + Sync,
        engine: &Engine,
    ) -> Result<()> {
        let trees = self.0.entry(velocity).or_default();
        let mut kept = trees.len();
        while kept > 0 && trees[kept - 1].tree.places() <= 2 * parts.len() {
            kept -= 1;
            parts.extend(trees[kept].tree.items().map(|(part, _)| part));
        }
        let (pool, threads) = (&engine.pool, engine.threads_for_patches(parts.len()));
        let hulls = pool.map_groups(threads, &parts, |&part| hull(part));
        // Each part's own reservation has room for this.
        let tree = Tree::on_threads(parts.into_iter().zip(hulls), &Budget::unlimited(), (pool, threads))?;
        trees.truncate(kept);
        trees.push(DatedTree { day: today, tree });
        Ok(())
    }

    /// Removes a part. `hull_on` gives its hull on a day, unless it was not periodic yet on that day.
    pub fn remove(&mut self, part: PartId, velocity: Velocity, hull_on: impl Fn(u64) -> Option<Extent>) {
        for DatedTree { day, tree } in self.0.get_mut(&velocity).into_iter().flatten() {
            if let Some(hull) = hull_on(*day) {
                tree.take(&hull, |other, _| other == part);
            }
        }
    }

    /// The first day before `bound` on which `course` meets a part other than its `own`, and that part.
    pub fn first_meeting(&self, course: &Course, own: Option<PartId>, mut bound: u64) -> Option<(u64, PartId)> {
        let mut first = None;
        for (&velocity, trees) in &self.0 {
            for DatedTree { day, tree } in trees {
                let meets = |hull: Extent| course.meets(&Course::steady(hull, *day, velocity), bound);
                first = tree.least(bound, meets, |part| Some(part) != own).or(first);
                bound = first.map_or(bound, |(day, _)| day);
            }
        }
        first
    }
}
