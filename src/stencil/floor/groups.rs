//! Finds which of many hexagons lie close together.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::error::Result;
use crate::geometry::Extent;
use crate::stencil::floor::Tree;
use crate::support::memory::{Budget, BudgetVec};
use crate::support::threads::{GROUPS_PER_THREAD, Pool};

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

/// Lets the hexagon at each of these `places` swallow what is within `gap` steps of it, until it reaches nothing new.
/// `swallows` is given the index of the swallower, and then that of the other.
///
/// What is swallowed leaves the tree, so even a group that grows by one at a time costs only a search each.
fn swallow_near(
    tree: &mut Tree<usize>,
    places: impl Iterator<Item = usize>,
    gap: usize,
    mut swallows: impl FnMut(usize, usize),
) {
    for place in places {
        let Some((index, alone)) = tree.get(place) else { continue };
        let mut extent = alone;
        while tree.take(&extent.grown(gap), |other, its_extent| {
            if other != index {
                swallows(index, other);
                extent = extent.union(its_extent);
            }
            other != index
        }) {}
        if extent != alone {
            tree.set_extent(place, extent);
        }
    }
}

/// The groups that have several hexagons.
pub(super) struct Crowds {
    /// The indices of each group's hexagons, in rising order.
    pub members: Vec<Vec<usize>>,
    /// No two of the hexagons are fewer steps apart than this.
    pub spacing: u64,
}

/// Finds the same groups as [`group`], where most hexagons stay alone. The threads share all the work but for the
/// crowds themselves. It reserves no memory, since each patch's own bookkeeping has room for this.
pub(super) fn find_crowds(
    extents: impl ExactSizeIterator<Item = Extent>,
    gap: usize,
    (pool, threads): (&Pool, usize),
) -> Result<Crowds> {
    let count = extents.len();
    let mut tree = Tree::on_threads(extents.enumerate(), &Budget::unlimited(), (pool, threads))?;
    let size = count.div_ceil(GROUPS_PER_THREAD * threads).max(1);
    let found = pool.map(threads, (0..count).step_by(size).collect(), |first| {
        let (mut spacing, mut crowded) = (u64::MAX, Vec::new());
        for place in first..count.min(first + size) {
            let (index, extent) = tree.get(place).expect("nothing has left the tree");
            let bound = spacing.max(gap as u64 + 1);
            let nearest = tree.least(bound, |other| Some(extent.distance_to(&other)), |other| other != index);
            let Some((distance, _)) = nearest else { continue };
            spacing = spacing.min(distance);
            crowded.extend((distance <= gap as u64).then_some(place));
        }
        (spacing, crowded)
    });
    let spacing = found.iter().map(|&(spacing, _)| spacing).min().unwrap_or(u64::MAX);

    let mut meals = Vec::new();
    let crowded = found.into_iter().flat_map(|(_, places)| places);
    swallow_near(&mut tree, crowded, gap, |swallower, other| meals.push((swallower, other)));
    // A swallower can only be swallowed later, so going backwards finds the last of each chain first.
    let mut last_swallowers = BTreeMap::new();
    for (swallower, other) in meals.into_iter().rev() {
        let last = *last_swallowers.entry(swallower).or_insert(swallower);
        last_swallowers.insert(other, last);
    }
    let by_group = last_swallowers.into_iter().sorted_by_key(|&(_, last)| last).chunk_by(|&(_, last)| last);
    let members = by_group.into_iter().map(|(_, crowd)| crowd.map(|(index, _)| index).collect()).collect();
    Ok(Crowds { members, spacing })
}

/// Joins hexagons until all groups are more than `gap` steps apart.
pub(crate) fn group(extents: impl ExactSizeIterator<Item = Extent>, gap: usize, budget: &Budget) -> Result<Clusters> {
    let count = extents.len();
    let mut tree = Tree::new(extents.enumerate(), budget)?;
    let mut swallowed_by = BudgetVec::collect(std::iter::repeat_n(UNKNOWN, count), budget)?;
    swallow_near(&mut tree, 0..count, gap, |swallower, other| swallowed_by[other] = swallower);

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
        let pool = Pool::exactly(3);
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
            let expected = sorted(by_brute_force(&extents, gap));
            assert_eq!(sorted(groups.collect()), expected);

            let crowds = find_crowds(extents.iter().copied(), gap, (&pool, random.usize(1..=3))).unwrap();
            let several = expected.into_iter().map(|(members, _)| members).filter(|members| members.len() > 1);
            assert!(crowds.members.into_iter().sorted().eq(several));
            let touch_after = |[a, b]: [&Extent; 2]| (0..).find(|&steps| a.grown(steps).overlaps(b));
            let spacing = extents.iter().array_combinations().filter_map(touch_after).min();
            assert_eq!(crowds.spacing, spacing.map_or(u64::MAX, |steps| steps as u64));
        }
    }
}
