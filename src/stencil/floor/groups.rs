//! Finds which of many hexagons lie close together.

use crate::error::Result;
use crate::geometry::Extent;
use crate::stencil::floor::Tree;
use crate::support::memory::{Budget, BudgetVec};

/// Hexagons, sorted into those that belong on one grid.
#[derive(Debug)]
pub(crate) struct Clusters {
    /// The hexagon around each group.
    pub extents: BudgetVec<Extent>,
    /// The group of each hexagon that was given.
    pub group_of: BudgetVec<usize>,
}

/// Marks a hexagon or a group that is not known yet.
const UNKNOWN: usize = usize::MAX;

/// Joins hexagons until all groups are more than `gap` steps apart.
///
/// Each in turn swallows what is near it, until its grown hexagon reaches nothing new. What is
/// swallowed leaves the tree, so even a group that grows by one at a time costs only a search each.
pub(crate) fn group(extents: impl ExactSizeIterator<Item = Extent>, gap: usize, budget: &Budget) -> Result<Clusters> {
    let count = extents.len();
    let mut tree = Tree::new(extents.enumerate(), budget)?;
    let mut swallowed_by = BudgetVec::collect(std::iter::repeat_n(UNKNOWN, count), budget)?;
    for place in 0..count {
        let Some((index, alone)) = tree.get(place) else { continue };
        let mut extent = alone;
        while tree.take(&extent.grown(gap), |other, its_extent| {
            if other != index {
                swallowed_by[other] = index;
                extent = extent.union(its_extent);
            }
            other != index
        }) {}
        if extent != alone {
            tree.set_extent(place, extent);
        }
    }

    let group_of = BudgetVec::collect(std::iter::repeat_n(UNKNOWN, count), budget)?;
    let mut groups = Clusters { extents: BudgetVec::new(budget), group_of };
    for (index, extent) in tree.items() {
        groups.group_of[index] = groups.extents.len();
        groups.extents.push(extent)?;
    }
    for index in 0..count {
        // The swallower may have been swallowed in turn.
        let chain = || std::iter::successors(Some(index), |&index| Some(swallowed_by[index]));
        let (length, known) =
            (0..).zip(chain()).find(|&(_, index)| groups.group_of[index] != UNKNOWN).unwrap_or_default();
        chain().take(length).for_each(|index| groups.group_of[index] = groups.group_of[known]);
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::geometry::Hex;

    struct TestGroup {
        extent: Extent,
        members: Vec<usize>,
    }

    fn by_brute_force(extents: &[Extent], gap: usize) -> Vec<TestGroup> {
        let mut groups: Vec<TestGroup> =
            (0..).zip(extents).map(|(index, &extent)| TestGroup { extent, members: vec![index] }).collect();
        while let Some([a, b]) = (0..groups.len())
            .array_combinations()
            .find(|&[a, b]| groups[a].extent.grown(gap).overlaps(&groups[b].extent))
        {
            let joined = groups.swap_remove(b);
            groups[a].extent = groups[a].extent.union(joined.extent);
            groups[a].members.extend(joined.members);
        }
        groups
    }

    /// A pass over all hexagons for each rung would take hours.
    #[test]
    fn a_ladder_is_swallowed_a_rung_at_a_time() {
        let bar = (0..6).map(|step| (0, 100 * step)).chain((0..8).map(|step| (-100 * step, 500 + 100 * step)));
        let rungs = (1..50_000).map(|rung| (100 * rung, 200 * (rung % 2)));
        let tiles = bar.chain(rungs.flat_map(|(q, r)| [(q, r), (q - 500 - r, r + 1000)])).collect_vec();
        let groups = group(tiles.iter().map(|&tile| Extent::of_tile(tile.into())), 128, &Budget::new(None)).unwrap();
        assert!(groups.extents.len() == 1 && groups.group_of.iter().all(|&group| group == 0));
    }

    #[test]
    fn groups_are_those_of_brute_force() {
        let sorted = |groups: Vec<TestGroup>| {
            let groups =
                groups.into_iter().map(|group| (group.members.into_iter().sorted().collect_vec(), group.extent));
            groups.sorted_by_key(|(members, _)| members[0]).collect_vec()
        };
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..400 {
            let side = random.i64(1..400);
            let gap = random.usize(0..20);
            let largest = random.i64(1..40);
            let extents = (0..random.usize(..70)).map(|_| {
                let tile = Hex::new(random.i64(0..side), random.i64(0..side));
                let other = tile + Hex::new(random.i64(-largest..largest), random.i64(-largest..largest));
                Extent::of_tile(tile).union(Extent::of_tile(other))
            });
            let extents = extents.collect_vec();
            let found = group(extents.iter().copied(), gap, &Budget::new(None)).unwrap();
            let members = |group: usize| found.group_of.iter().positions(|&its| its == group).collect();
            let groups =
                (0..).zip(found.extents.iter()).map(|(group, &extent)| TestGroup { extent, members: members(group) });
            assert_eq!(sorted(groups.collect()), sorted(by_brute_force(&extents, gap)));
        }
    }
}
