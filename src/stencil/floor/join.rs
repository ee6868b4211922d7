//! Makes one patch of those that lie close together.

use itertools::Itertools;

use super::Patch;
use super::groups::group;
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::stencil::grid::{Frame, Silhouette, Slab};
use crate::support::memory::Budget;

/// A patch, perhaps with what is kept beside it.
pub(crate) trait Joinable: AsRef<Patch> {
    fn patch_mut(&mut self) -> &mut Patch;

    /// Says that it is about to take in tiles that lie in `slices`.
    fn expect(&mut self, _slices: impl Iterator<Item = Extent>) {}
}

impl Joinable for Patch {
    fn patch_mut(&mut self) -> &mut Patch {
        self
    }
}

/// Joins the patches that are no more than `gap` steps apart, each group into its largest. Calls `joined` with
/// each that has taken others in. After an error, the same tiles are black as before.
pub(crate) fn join<P: Joinable>(
    patches: &mut Vec<P>,
    gap: usize,
    budget: &Budget,
    mut joined: impl FnMut(&mut P),
) -> Result<()> {
    if patches.len() < 2 {
        return Ok(());
    }
    // Each patch's own bookkeeping has room for this.
    let groups = group(patches.iter().map(|patch| patch.as_ref().extent()), gap, &Budget::unlimited())?;
    if groups.extents.len() == patches.len() {
        return Ok(());
    }
    let by_group = (0..patches.len()).sorted_by_key(|&index| groups.group_of[index]).collect_vec();
    let mut crowds =
        by_group.chunk_by(|&a, &b| groups.group_of[a] == groups.group_of[b]).filter(|crowd| crowd.len() > 1);
    let outcome = crowds.try_for_each(|crowd| {
        let host = crowd.iter().copied().max_by_key(|&index| patches[index].as_ref().words()).unwrap_or_default();
        let guests = crowd.iter().copied().filter(|&index| index != host).collect_vec();
        join_into(patches, host, &guests, budget).map(|()| joined(&mut patches[host]))
    });
    patches.retain(|patch| !patch.as_ref().grid().slabs().is_empty());
    outcome
}

/// Leaves the `guests` without slabs.
fn join_into<P: Joinable>(patches: &mut [P], host: usize, guests: &[usize], budget: &Budget) -> Result<()> {
    let room = room_for(patches[host].as_ref(), guests.iter().map(|&guest| patches[guest].as_ref()))?;
    patches[host].patch_mut().grid_mut().make_room(&room, budget)?;
    let mut moved = Vec::new();
    for &guest in guests {
        let [guest, host] = patches.get_disjoint_mut([guest, host]).expect("they differ");
        let guest = guest.patch_mut();
        host.expect(guest.slices());
        let extent = host.as_ref().extent().union(guest.extent());
        let _ = host.patch_mut().rewrite(|grid| {
            for slab in take_slabs(guest) {
                match grid.slabs_in_mut(slab.frame().rows) {
                    [] => moved.push(slab),
                    beside => beside.iter_mut().for_each(|own| own.paste(&slab, slab.frame())),
                }
            }
            Some(extent)
        });
    }
    patches[host].patch_mut().grid_mut().insert(moved);
    Ok(())
}

/// Takes the slabs out of `patch`, leaving out those that lie wholly outside its extent.
fn take_slabs(patch: &mut Patch) -> impl Iterator<Item = Slab> + use<> {
    let extent = patch.extent();
    let slabs = std::mem::take(patch.grid_mut()).into_slabs().into_iter();
    slabs.filter(move |slab| extent.within(slab.frame().window()).is_some())
}

/// The words that `host` needs for the tiles of `guests`. A slab that has its rows to itself needs none, as it
/// just changes its owner.
fn room_for<'a>(host: &Patch, guests: impl Iterator<Item = &'a Patch>) -> Result<Vec<Frame>> {
    // The rows of each slab, and where a guest's tiles lie in it.
    let mut slabs: Vec<(Span, Option<Frame>)> =
        host.grid().slabs().iter().map(|slab| (slab.frame().rows, None)).collect();
    for guest in guests {
        for frame in guest.grid().slabs().iter().map(Slab::frame) {
            slabs.extend(guest.extent().within(frame.window()).map(|tiles| (frame.rows, Some(Frame::around(tiles)))));
        }
    }
    slabs.sort_by_key(|(rows, _)| rows.low);

    let mut room = Vec::new();
    let mut left = &slabs[..];
    while let [(first, _), later @ ..] = left {
        let mut last_row = first.high;
        let overlaps = |(rows, _): &&(Span, _)| {
            let overlaps = rows.low <= last_row;
            last_row = last_row.max(rows.high);
            overlaps
        };
        let chain;
        (chain, left) = left.split_at(1 + later.iter().take_while(overlaps).count());
        if chain.len() > 1 {
            let needed = Silhouette::of(chain.iter().filter_map(|&(_, tiles)| tiles))?;
            room.extend(needed.iter().flat_map(Silhouette::frames));
        }
    }
    Ok(room)
}
