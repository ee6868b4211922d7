//! A k-d tree of hexagons, each with an item.

use crate::error::Result;
use crate::geometry::Extent;
use crate::support::memory::{Budget, BudgetVec};
use crate::support::threads::{GROUPS_PER_THREAD, Pool};

/// It is built once. Items can then leave it, and their hexagons can grow.
///
/// The nodes lie in a slice, whose middle element is the root of the halves beside it.
#[derive(Debug)]
pub(crate) struct Tree<T> {
    nodes: BudgetVec<Node<T>>,
}

#[derive(Debug)]
struct Node<T> {
    item: T,
    /// `None` once the item has been taken out.
    extent: Option<Extent>,
    /// Around the extents of its whole subtree.
    hull: Option<Extent>,
}

impl<T: Copy + Send> Tree<T> {
    pub fn new(items: impl ExactSizeIterator<Item = (T, Extent)>, budget: &Budget) -> Result<Tree<T>> {
        Tree::on_threads(items, budget, (&Pool::single(), 1))
    }

    /// Builds the same tree as [`Tree::new`], on so many `threads`.
    pub fn on_threads(
        items: impl ExactSizeIterator<Item = (T, Extent)>,
        budget: &Budget,
        (pool, threads): (&Pool, usize),
    ) -> Result<Tree<T>> {
        let nodes = items.map(|(item, extent)| Node { item, extent: Some(extent), hull: None });
        let mut nodes = BudgetVec::collect(nodes, budget)?;
        let mut subtrees = vec![&mut nodes[..]];
        for _ in 0..(GROUPS_PER_THREAD * (threads - 1)).checked_ilog2().unwrap_or(0) {
            subtrees = pool.map(threads, subtrees, choose_root).into_iter().flatten().flatten().collect();
        }
        pool.for_each(threads, subtrees.into_iter(), build);
        Ok(Tree { nodes })
    }

    /// How many items it was built with. Each keeps its place, from 0 to this.
    pub fn places(&self) -> usize {
        self.nodes.len()
    }

    pub fn get(&self, place: usize) -> Option<(T, Extent)> {
        Some((self.nodes[place].item, self.nodes[place].extent?))
    }

    pub fn items(&self) -> impl Iterator<Item = (T, Extent)> {
        (0..self.places()).filter_map(|place| self.get(place))
    }

    pub fn set_extent(&mut self, place: usize, extent: Extent) {
        set_extent(&mut self.nodes, place, extent);
    }

    /// Offers `takes` all that overlaps `near`, and removes what it accepts. Returns whether there was any.
    pub fn take(&mut self, near: &Extent, mut takes: impl FnMut(T, Extent) -> bool) -> bool {
        take(&mut self.nodes, near, &mut takes)
    }

    /// The item with the least score below `bound`, among those that are `eligible`. A hexagon must never
    /// score more than one within it.
    pub fn least(
        &self,
        bound: u64,
        score: impl Fn(Extent) -> Option<u64>,
        eligible: impl Fn(T) -> bool,
    ) -> Option<(u64, T)> {
        let mut search = TreeSearch { bound, best: None, score, eligible };
        search.descend([&self.nodes, &[]]);
        search.best.map(|item| (search.bound, item))
    }
}

fn hull_of<T>(nodes: &[Node<T>]) -> Option<Extent> {
    nodes.get(nodes.len() / 2).and_then(|root| root.hull)
}

fn build<T>(nodes: &mut [Node<T>]) {
    choose_root(nodes).into_iter().flatten().for_each(build);
}

/// Moves the median node to the middle, and returns the halves beside it. `None` if there are no nodes.
fn choose_root<T>(nodes: &mut [Node<T>]) -> Option<[&mut [Node<T>]; 2]> {
    let hull = nodes.iter().filter_map(|node| node.extent).reduce(Extent::union)?;
    let is_wide = hull.q.len() > hull.r.len();
    let position = |node: &Node<T>| node.extent.map(|extent| if is_wide { extent.q.low } else { extent.r.low });
    let (left, root, right) = nodes.select_nth_unstable_by_key(nodes.len() / 2, position);
    root.hull = Some(hull);
    Some([left, right])
}

fn take<T: Copy>(nodes: &mut [Node<T>], near: &Extent, takes: &mut impl FnMut(T, Extent) -> bool) -> bool {
    if !hull_of(nodes).is_some_and(|hull| hull.overlaps(near)) {
        return false;
    }
    let middle = nodes.len() / 2;
    let root = &mut nodes[middle];
    let any = root.extent.take_if(|extent| extent.overlaps(near) && takes(root.item, *extent)).is_some()
        | take(&mut nodes[..middle], near, takes)
        | take(&mut nodes[middle + 1..], near, takes);
    if any {
        refresh_hull(nodes);
    }
    any
}

fn set_extent<T>(nodes: &mut [Node<T>], place: usize, extent: Extent) {
    let middle = nodes.len() / 2;
    match place.checked_sub(middle) {
        None => set_extent(&mut nodes[..middle], place, extent),
        Some(0) => nodes[middle].extent = Some(extent),
        Some(beyond) => set_extent(&mut nodes[middle + 1..], beyond - 1, extent),
    }
    refresh_hull(nodes);
}

fn refresh_hull<T>(nodes: &mut [Node<T>]) {
    let middle = nodes.len() / 2;
    let within = [hull_of(&nodes[..middle]), nodes[middle].extent, hull_of(&nodes[middle + 1..])];
    nodes[middle].hull = within.into_iter().flatten().reduce(Extent::union);
}

struct TreeSearch<T, S, E> {
    /// The score of `best`, once there is one.
    bound: u64,
    best: Option<T>,
    score: S,
    eligible: E,
}

impl<T: Copy, S: Fn(Extent) -> Option<u64>, E: Fn(T) -> bool> TreeSearch<T, S, E> {
    /// The more promising subtree goes first, and most often rules out the other.
    fn descend(&mut self, subtrees: [&[Node<T>]; 2]) {
        let mut subtrees = subtrees.map(|nodes| (hull_of(nodes).and_then(&self.score).unwrap_or(u64::MAX), nodes));
        subtrees.sort_by_key(|&(least, _)| least);
        for (least, nodes) in subtrees {
            if least >= self.bound {
                return;
            }
            let middle = nodes.len() / 2;
            let root = &nodes[middle];
            if let Some(score) = root.extent.and_then(&self.score)
                && score < self.bound
                && (self.eligible)(root.item)
            {
                self.bound = score;
                self.best = Some(root.item);
            }
            self.descend([&nodes[..middle], &nodes[middle + 1..]]);
        }
    }
}
