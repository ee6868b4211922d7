//! The tiles that are swept, in this process or among ranks.

use crate::backends::cluster::Leader;
use crate::error::Result;
use crate::stencil::engine::Engine;
use crate::stencil::floor::Patch;
use crate::stencil::sweep::{Breadth, Footprint, Schedule, Sweep};

#[derive(Debug)]
pub(super) enum Swept {
    Local(Box<Sweep>),
    Ranks(Box<Leader>),
}

impl Swept {
    /// This process's. It has all tiles unless they are [shared](Swept::shared).
    pub fn sweep(&self) -> &Sweep {
        match self {
            Swept::Local(sweep) => sweep,
            Swept::Ranks(leader) => leader.sweep(),
        }
    }

    pub fn sweep_mut(&mut self) -> &mut Sweep {
        match self {
            Swept::Local(sweep) => sweep,
            Swept::Ranks(leader) => leader.sweep_mut(),
        }
    }

    pub fn leader(&self) -> Option<&Leader> {
        if let Swept::Ranks(leader) = self { Some(leader) } else { None }
    }

    pub fn leader_mut(&mut self) -> Option<&mut Leader> {
        if let Swept::Ranks(leader) = self { Some(leader) } else { None }
    }

    /// The leader, while other ranks hold tiles too.
    pub fn shared(&self) -> Option<&Leader> {
        self.leader().filter(|leader| leader.is_shared())
    }

    pub fn shared_mut(&mut self) -> Option<&mut Leader> {
        self.leader_mut().filter(|leader| leader.is_shared())
    }

    pub fn footprint(&self) -> Footprint {
        self.shared().map_or_else(|| self.sweep().footprint(), Leader::footprint)
    }

    pub fn breadth(&self, engine: &Engine) -> Breadth {
        self.shared().map_or_else(|| self.sweep().breadth(engine), Leader::breadth)
    }

    pub fn count(&self, engine: &Engine) -> u64 {
        self.shared().map_or_else(|| Patch::count_all(self.sweep().patches(), engine), Leader::count)
    }

    /// As [`Sweep::step`].
    pub fn step(&mut self, schedule: &Schedule, engine: &Engine) -> Result<Vec<u64>> {
        match self {
            Swept::Local(sweep) => sweep.step(schedule, engine),
            Swept::Ranks(leader) if leader.is_shared() => leader.step(schedule),
            Swept::Ranks(leader) => leader.sweep_mut().step(schedule, &engine.uncancelled()).map_err(Leader::blame),
        }
    }

    /// As [`Sweep::check`].
    pub fn check(&mut self) -> Result<()> {
        match self {
            Swept::Local(sweep) => sweep.check(),
            Swept::Ranks(leader) => leader.check().and_then(|()| leader.sweep_mut().check().map_err(Leader::blame)),
        }
    }
}
