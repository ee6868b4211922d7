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
