//! Finds which of many hexagons lie close together.

use crate::error::Result;
use crate::geometry::Extent;
use crate::runtime::{Budget, filled, with_room};

/// Hexagons, sorted into those that belong on one grid.
#[derive(Debug)]
pub(crate) struct Groups {
    /// The hexagon around each group.
    pub extents: Vec<Extent>,
    /// The group of each hexagon that was given.
    pub group_of: Vec<usize>,
}

/// A node of a k-d tree that lies in a slice: the middle element is the root of the halves beside it.
struct Node {
    /// Of the hexagon that it started with.
    index: usize,
    /// Of its group so far, or `None` once another node has swallowed it.
    extent: Option<Extent>,
    /// Around the extents of its whole subtree.
    hull: Option<Extent>,
}

/// Joins hexagons until all groups are more than `gap` steps apart.
///
/// Each node in turn swallows what is near it, until its grown hexagon reaches nothing new. What is
/// swallowed leaves the tree, so even a group that grows by one at a time costs only a search each.
pub(crate) fn group(extents: impl ExactSizeIterator<Item = Extent>, gap: usize, budget: &Budget) -> Result<Groups> {
    let count = extents.len() as u64;
    budget.check(count * (size_of::<Node>() + size_of::<Extent>() + 2 * size_of::<usize>()) as u64)?;
    let mut nodes = with_room(count)?;
    nodes.extend(extents.enumerate().map(|(index, extent)| Node { index, extent: Some(extent), hull: None }));
    build(&mut nodes);

    let mut swallowed_by = filled(usize::MAX, count)?;
    for at in 0..nodes.len() {
        let Node { index, extent: Some(mut extent), .. } = nodes[at] else { continue };
        let alone = extent;
        while swallow(&mut nodes, index, &extent.grown(gap), &mut |other, its_extent| {
            (swallowed_by[other], extent) = (index, extent.union(its_extent));
        }) {}
        if extent != alone {
            set_extent(&mut nodes, at, extent);
        }
    }

    let mut groups = Groups { extents: with_room(count)?, group_of: filled(usize::MAX, count)? };
    for (index, extent) in nodes.iter().filter_map(|node| Some((node.index, node.extent?))) {
        groups.group_of[index] = groups.extents.len();
        groups.extents.push(extent);
    }
    for index in 0..nodes.len() {
        // The swallower may have been swallowed in turn.
        let chain = || std::iter::successors(Some(index), |&index| Some(swallowed_by[index]));
        let (length, known) =
            (0..).zip(chain()).find(|&(_, index)| groups.group_of[index] != usize::MAX).unwrap_or_default();
        chain().take(length).for_each(|index| groups.group_of[index] = groups.group_of[known]);
    }
    Ok(groups)
}

fn build(nodes: &mut [Node]) {
    let Some(hull) = nodes.iter().filter_map(|node| node.extent).reduce(Extent::union) else { return };
    let wide = hull.q.len() > hull.r.len();
    let place = |node: &Node| node.extent.map(|extent| if wide { extent.q.low } else { extent.r.low });
    let (left, root, right) = nodes.select_nth_unstable_by_key(nodes.len() / 2, place);
    root.hull = Some(hull);
    build(left);
    build(right);
}

/// Takes all that overlaps `near` out of the tree, but for hexagon `own`. Returns whether there was any.
fn swallow(nodes: &mut [Node], own: usize, near: &Extent, found: &mut impl FnMut(usize, Extent)) -> bool {
    let middle = nodes.len() / 2;
    let Some(root) = nodes.get_mut(middle).filter(|root| root.hull.is_some_and(|hull| hull.overlaps(near))) else {
        return false;
    };
    let taken = root.extent.take_if(|extent| root.index != own && extent.overlaps(near));
    let any = taken.inspect(|&extent| found(root.index, extent)).is_some()
        | swallow(&mut nodes[..middle], own, near, found)
        | swallow(&mut nodes[middle + 1..], own, near, found);
    if any {
        refresh_hull(nodes);
    }
    any
}

fn set_extent(nodes: &mut [Node], at: usize, extent: Extent) {
    let middle = nodes.len() / 2;
    match at.checked_sub(middle) {
        None => set_extent(&mut nodes[..middle], at, extent),
        Some(0) => nodes[middle].extent = Some(extent),
        Some(beyond) => set_extent(&mut nodes[middle + 1..], beyond - 1, extent),
    }
    refresh_hull(nodes);
}

fn refresh_hull(nodes: &mut [Node]) {
    let middle = nodes.len() / 2;
    let hull_of = |nodes: &[Node]| nodes.get(nodes.len() / 2).and_then(|root| root.hull);
    let parts = [hull_of(&nodes[..middle]), nodes[middle].extent, hull_of(&nodes[middle + 1..])];
    nodes[middle].hull = parts.into_iter().flatten().reduce(Extent::union);
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::geometry::Hex;

    struct Group {
        extent: Extent,
        members: Vec<usize>,
    }

    fn by_brute_force(extents: &[Extent], gap: usize) -> Vec<Group> {
        let mut groups: Vec<Group> =
            (0..).zip(extents).map(|(index, &extent)| Group { extent, members: vec![index] }).collect();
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
        let sorted = |groups: Vec<Group>| {
            let groups =
                groups.into_iter().map(|group| (group.members.into_iter().sorted().collect_vec(), group.extent));
            groups.sorted_by_key(|(members, _)| members[0]).collect_vec()
        };
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..400 {
            let (side, gap, largest) = (random.i64(1..400), random.usize(0..20), random.i64(1..40));
            let extents = (0..random.usize(..70)).map(|_| {
                let tile = Hex::new(random.i64(0..side), random.i64(0..side));
                let other = tile + Hex::new(random.i64(-largest..largest), random.i64(-largest..largest));
                Extent::of_tile(tile).union(Extent::of_tile(other))
            });
            let extents = extents.collect_vec();
            let found = group(extents.iter().copied(), gap, &Budget::new(None)).unwrap();
            let members = |group: usize| found.group_of.iter().positions(|&its| its == group).collect();
            let groups = (0..).zip(&found.extents).map(|(group, &extent)| Group { extent, members: members(group) });
            assert_eq!(sorted(groups.collect()), sorted(by_brute_force(&extents, gap)));
        }
    }
}
