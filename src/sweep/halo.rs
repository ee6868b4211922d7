//! Tiles that a visit reads and does not own: they come before it, and go with it.

use super::{Sweep, Visit};
use crate::engine::Engine;
use crate::error::Result;
use crate::geometry::{Extent, Hex, Torus, Window};

impl Sweep {
    /// Copies to the halo what lies across the edges of `torus`.
    pub(super) fn wrap_round(&mut self, torus: Torus, visit: &Visit, engine: &Engine) -> Result<()> {
        let wanted = visit.owned.grown(visit.days);
        for index in 0..self.patches().len() {
            let extent = self.patches()[index].extent();
            let laps = torus.laps(extent.window(), wanted).filter(|&lap| lap != Hex::ORIGIN);
            let images = laps.filter_map(|lap| Some((extent.moved(lap).within(wanted)?, lap)));
            // A patch that fills the torus is its own neighbour, and is copied within its grid.
            let (near, far): (Vec<_>, Vec<_>) =
                images.partition(|(image, _)| image.overlaps(&extent.grown(2 * visit.days)));
            let source = |image: Extent, lap: Hex| image.moved(Hex::ORIGIN - lap).window();
            for (image, lap) in far {
                let copy = self.patches()[index].cut_out(source(image, lap), lap, &engine.budget)?;
                self.add(copy);
            }
            self.widen(index, near.iter().map(|near| near.0).fold(extent, Extent::union), visit, engine)?;
            for (image, lap) in near {
                self.paste(index, image, |grid| grid.paste_moved(None, source(image, lap), lap));
            }
        }
        Ok(())
    }

    /// Drops the patches that cannot reach an owned tile in this visit.
    pub(super) fn drop_far_halo(&mut self, visit: &Visit) {
        for index in (0..self.patches().len()).rev() {
            if self.patches()[index].extent().grown(visit.days).within(visit.owned).is_none() {
                self.remove(index);
            }
        }
    }

    /// Drops all tiles that are not `owned`.
    pub(super) fn crop(&mut self, owned: Window) {
        self.change_floor(|floor| floor.patches_mut().retain_mut(|patch| patch.crop(owned)));
    }
}
