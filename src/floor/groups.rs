//! Finds which of many hexagons lie close together.

use crate::geometry::Extent;

/// Hexagons that belong on one grid.
#[derive(Debug)]
pub(crate) struct Group {
    pub extent: Extent,
    /// Indices into the hexagons that were grouped.
    pub members: Vec<usize>,
}

/// Joins hexagons until all groups are more than `gap` steps apart.
pub(crate) fn group(extents: impl IntoIterator<Item = Extent>, gap: usize) -> Vec<Group> {
    let mut groups: Vec<Group> =
        extents.into_iter().enumerate().map(|(index, extent)| Group { extent, members: vec![index] }).collect();
    // A joined group's hexagon may reach others that none of its members did.
    while groups.len() > 1 {
        let before = groups.len();
        groups = join_once(groups, gap);
        if groups.len() == before {
            break;
        }
    }
    groups
}

fn join_once(mut groups: Vec<Group>, gap: usize) -> Vec<Group> {
    let mut hulls: Vec<Extent> = groups.iter().map(|group| group.extent).collect();
    build_tree(&mut groups, &mut hulls);
    let mut taken = vec![false; groups.len()];
    let mut joined = Vec::new();
    for seed in 0..groups.len() {
        if std::mem::replace(&mut taken[seed], true) {
            continue;
        }
        let mut group = Group { extent: groups[seed].extent, members: std::mem::take(&mut groups[seed].members) };
        let mut to_visit = vec![seed];
        while let Some(index) = to_visit.pop() {
            let known = to_visit.len();
            take_overlapping(&groups, &hulls, &mut taken, 0, &groups[index].extent.grown(gap), &mut to_visit);
            for &found in &to_visit[known..] {
                group.extent = group.extent.union(groups[found].extent);
                group.members.append(&mut groups[found].members);
            }
        }
        joined.push(group);
    }
    joined
}

/// Orders `groups` as a k-d tree: a slice's middle element is its root, and the same element of
/// `hulls` becomes the hexagon around the whole slice.
fn build_tree(groups: &mut [Group], hulls: &mut [Extent]) {
    let Some(hull) = groups.iter().map(|group| group.extent).reduce(Extent::union) else { return };
    let middle = groups.len() / 2;
    let wide = hull.q.len() > hull.r.len();
    let (left, _, right) =
        groups.select_nth_unstable_by_key(middle, |group| if wide { group.extent.q.low } else { group.extent.r.low });
    hulls[middle] = hull;
    build_tree(left, &mut hulls[..middle]);
    build_tree(right, &mut hulls[middle + 1..]);
}

/// Takes what overlaps `near` from the subtree `groups`, whose first element has index `start`.
fn take_overlapping(
    groups: &[Group],
    hulls: &[Extent],
    taken: &mut [bool],
    start: usize,
    near: &Extent,
    found: &mut Vec<usize>,
) {
    let middle = groups.len() / 2;
    if groups.is_empty() || !hulls[start + middle].overlaps(near) {
        return;
    }
    if groups[middle].extent.overlaps(near) && !std::mem::replace(&mut taken[start + middle], true) {
        found.push(start + middle);
    }
    take_overlapping(&groups[..middle], hulls, taken, start, near, found);
    take_overlapping(&groups[middle + 1..], hulls, taken, start + middle + 1, near, found);
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::geometry::Hex;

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
            assert_eq!(sorted(group(extents.iter().copied(), gap)), sorted(by_brute_force(&extents, gap)));
        }
    }
}
