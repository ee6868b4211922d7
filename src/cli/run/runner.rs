//! What runs the floor: this process, or a cluster that it leads.

use std::path::Path;

use hexfloor::cluster::Cluster;
use hexfloor::{Checkpoint, Days, Error, Options, Rule, SaveNote, Simulation};

use super::audience::Audience;
use crate::cli::stats::Figures;

pub trait Runner {
    fn day(&self) -> u64;
    fn rule(&self) -> Rule;
    fn report(
        &mut self,
        days: &Days,
        checkpoint: Option<&mut Checkpoint>,
        audience: &mut Audience,
    ) -> Result<(), Error>;
    fn save(&self, path: &Path, options: &Options) -> Result<Option<SaveNote>, Error>;
    fn figures(&self) -> Result<Figures, Error>;
}

impl Runner for Simulation {
    fn day(&self) -> u64 {
        Simulation::day(self)
    }

    fn rule(&self) -> Rule {
        Simulation::rule(self)
    }

    fn report(
        &mut self,
        days: &Days,
        checkpoint: Option<&mut Checkpoint>,
        audience: &mut Audience,
    ) -> Result<(), Error> {
        Simulation::report(self, days, checkpoint, audience)
    }

    fn save(&self, path: &Path, options: &Options) -> Result<Option<SaveNote>, Error> {
        self.try_state()?.save_with(path, options)
    }

    fn figures(&self) -> Result<Figures, Error> {
        Ok(Figures {
            run_time: self.run_time(),
            cell_updates: self.cell_updates(),
            rule: self.rule(),
            kernel: self.kernel(),
            threads: self.threads(),
            day: self.day(),
            extent: self.try_floor()?.extent(),
            repeat: self.repeat(),
            parts: self.parts(),
            ranks: Vec::new(),
            gpus: vec![self.gpu()],
        })
    }
}

impl Runner for Cluster {
    fn day(&self) -> u64 {
        Cluster::day(self)
    }

    fn rule(&self) -> Rule {
        Cluster::rule(self)
    }

    fn report(
        &mut self,
        days: &Days,
        checkpoint: Option<&mut Checkpoint>,
        audience: &mut Audience,
    ) -> Result<(), Error> {
        Cluster::report(self, days, checkpoint, audience)
    }

    fn save(&self, path: &Path, _: &Options) -> Result<Option<SaveNote>, Error> {
        Cluster::save(self, path)
    }

    fn figures(&self) -> Result<Figures, Error> {
        let ranks = self.ranks();
        let alone = self.alone().map(Simulation::figures).transpose()?;
        Ok(Figures {
            run_time: self.run_time(),
            cell_updates: self.cell_updates(),
            rule: self.rule(),
            kernel: ranks[0].kernel,
            threads: ranks.iter().map(|rank| rank.threads).sum(),
            day: self.day(),
            extent: self.extent(),
            repeat: alone.as_ref().and_then(|alone| alone.repeat),
            parts: alone.map(|alone| alone.parts).unwrap_or_default(),
            ranks,
            gpus: self.gpus(),
        })
    }
}
