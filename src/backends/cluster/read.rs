//! Lets each rank read its own stripe of a snapshot.

use std::fs::File;
use std::path::Path;

use super::cuts::Cuts;
use super::order::{BodyAddress, Order};
use super::rank::Rank;
use crate::error::{ErrorKind, Result};
use crate::format::snapshot::{self, PlainSnapshot, Section};
use crate::rule::Rule;
use crate::stencil::floor::{Collector, State};
use crate::support::system::paths::path_from;

impl Rank {
    /// On the leader. Returns whether the ranks now hold its floor, under `rule`. They do not if one of them cannot
    /// see the file, if a guess at a section's start was wrong, or if the file is damaged.
    pub fn read_in_sections(&mut self, path: &Path, file: &PlainSnapshot, rule: Rule) -> Result<bool> {
        let path = std::path::absolute(path)?.as_os_str().as_encoded_bytes().to_vec();
        let address = BodyAddress { path, bytes: file.body.clone(), rule };
        self.is_torn = true;
        self.order(Order::Read(address.clone()));
        match self.read_section(&address) {
            Ok(sections) if file.consists_of(&sections) => {}
            Err(error) if matches!(error.kind(), ErrorKind::Memory | ErrorKind::Cancelled) => return Err(error),
            _ => return Ok(false),
        }
        self.order(Order::Begin { rule, day: file.head.day });
        self.begin(rule, file.head.day)?;
        self.is_torn = false;
        Ok(true)
    }

    /// Returns the sections of all ranks.
    pub fn read_section(&mut self, address: &BodyAddress) -> Result<Vec<Section>> {
        self.sweep.replace(State::default());
        let file = self.team.agree(File::open(path_from(&address.path)).map_err(Into::into))?;
        let body = &address.bytes;
        let words = (body.end - body.start) / 8 / self.team.ranks as u64;
        let start = match self.team.rank as u64 {
            0 => body.start,
            rank => snapshot::row_start_from(&file, body.start + 8 * words * rank).unwrap_or(body.end).min(body.end),
        };
        let end = self.team.gather(&start).get(self.team.rank + 1).copied().unwrap_or(body.end);

        let engine = &self.cancellable_engine();
        let mut collector = Collector::new(&engine.budget);
        let section = snapshot::read_section(&file, start..end, address.rule, &mut collector, engine);
        let (section, floor) = self.team.agree(section.and_then(|section| Ok((section, collector.finish()?))))?;
        self.sweep.replace(floor.into());
        let sections = self.team.gather(&section);
        self.cuts = Cuts::before(sections.iter().map(|section| section.rows));
        Ok(sections)
    }
}
