//! The halo: tiles that a step reads but does not own. They are added before the step, and removed by it.

use super::{Step, Sweep};
use crate::error::Result;
use crate::geometry::{Extent, Hex, Window};
use crate::stencil::engine::Engine;
use crate::stencil::floor::Joinable;

impl Sweep {
    /// Adds its own tiles once more, as they show across the edges of its rule's torus. An endless floor has none.
    pub(super) fn add_tiles_across_edges(&mut self, step: &Step, engine: &Engine) -> Result<()> {
        let Some(torus) = self.rule.torus() else { return Ok(()) };
        let wanted = step.owned.grown(step.days);
        for index in 0..self.patches.len() {
            let extent = self.patches[index].extent();
            let laps = torus.laps(extent.window(), wanted).filter(|&lap| lap != Hex::ORIGIN);
            let images = laps.filter_map(|lap| Some((extent.moved(lap).within(wanted)?, lap)));
            // A patch that fills the torus is its own neighbour, and is copied within its grid.
            let (near, far): (Vec<_>, Vec<_>) =
                images.partition(|(image, _)| image.overlaps(&extent.grown(2 * step.days)));
            let source = |(image, lap): (Extent, Hex)| (image.moved(Hex::ORIGIN - lap), lap);
            for (region, lap) in far.into_iter().map(source) {
                let copy = self.patches[index].patch.cut_out(region.window(), lap, &engine.budget)?;
                self.add(copy);
            }
            let active = &mut self.patches[index];
            let copies = active.patch.repeat_moved(&near.into_iter().map(source).collect::<Vec<_>>(), engine)?;
            active.expect(copies.into_iter());
        }
        Ok(())
    }

    /// Drops the patches that cannot reach an owned tile in this step.
    pub(super) fn drop_far_halo(&mut self, step: &Step) {
        self.patches.retain(|active| active.extent().grown(step.days).within(step.owned).is_some());
    }

    /// Drops all tiles that are not `owned`.
    pub(super) fn crop(&mut self, owned: Window) {
        self.drop_back_buffers(0..self.patches.len());
        self.patches.retain_mut(|active| active.patch.crop(owned));
    }
}
