//! Makes one patch of those that lie close together.

use itertools::Itertools;

use super::Patch;
use super::groups::{Crowds, find_crowds};
use crate::error::Result;
use crate::geometry::{Extent, Span};
use crate::stencil::grid::{Frame, Silhouette, Slab};
use crate::support::memory::Budget;
use crate::support::threads::Pool;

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
///
/// Returns their spacing: no two patches are then fewer steps apart.
pub(crate) fn join<P: Joinable>(
    patches: &mut Vec<P>,
    gap: usize,
    budget: &Budget,
    threads: (&Pool, usize),
    mut joined: impl FnMut(&mut P),
) -> Result<u64> {
    if patches.len() < 2 {
        return Ok(u64::MAX);
    }
    let Crowds { members, spacing } = find_crowds(patches.iter().map(|patch| patch.as_ref().extent()), gap, threads)?;
    let mut emptied = Vec::new();
    let outcome = members.into_iter().try_for_each(|crowd| {
        let host = crowd.iter().copied().max_by_key(|&index| patches[index].as_ref().words()).unwrap_or_default();
        let guests = crowd.into_iter().filter(|&index| index != host).collect_vec();
        join_into(patches, host, &guests, budget)?;
        joined(&mut patches[host]);
        emptied.extend(guests);
        Ok(())
    });
    emptied.into_iter().sorted_unstable().rev().for_each(|index| drop(patches.swap_remove(index)));
    outcome.map(|()| spacing.max(gap as u64 + 1))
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
