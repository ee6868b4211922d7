//! What a run will cost, from its first moments.

use std::time::{Duration, Instant};

use super::meter::Meter;
use super::{Run, Simulation};
use crate::backends::ChosenDevice;
use crate::error::{ErrorKind, Result};
use crate::stencil::engine::Engine;
use crate::stencil::sweep::Growth;
use crate::support::days::{Days, check_day, check_not_passed, last_good_day};

/// What an [`Estimate`] rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Outlook {
    /// The last day was reached, so all is measured.
    Reached,
    /// All parts of the floor repeat and never meet, so any day is answered at once.
    Repeats,
    /// The floor grows steadily, and is taken to go on so.
    Grows,
    /// The floor lies on a torus, and is taken never to repeat.
    Bounded,
    /// The floor has no steady growth, so nothing is known of later days.
    Unsteady,
}

/// What it takes to reach one day.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cost {
    /// The time to simulate.
    pub seconds: f64,
    /// The most memory that the floor takes on the way.
    pub memory_bytes: u64,
    /// The size of that day's snapshot.
    pub snapshot_bytes: u64,
    /// Whether the floor fits in the memory limit.
    pub fits: bool,
}

/// The costs of later days, from [`Simulation::estimate`].
#[derive(Clone, Debug)]
pub struct Estimate {
    outlook: Outlook,
    /// One mark for the start, and one after each step.
    marks: Vec<Mark>,
    growth: Growth,
    /// Cell updates a second, in the later half of the time.
    rate: f64,
    snapshot_bytes: u64,
    engine: Engine,
    device: ChosenDevice,
}

#[derive(Clone, Copy, Debug)]
struct Mark {
    day: u64,
    seconds: f64,
    work: f64,
    cells: f64,
    max_bytes: u64,
}

impl Simulation {
    /// Simulates towards `last_day` for about `time`, and works out from that what any day costs
    /// with this simulation's threads and kernel.
    ///
    /// ```
    /// use hexfloor::{Options, Outlook, Simulation, State};
    ///
    /// let options = Options::default();
    /// let mut simulation = Simulation::new(State::load("data/tiles.txt", &options)?, &options)?;
    /// let estimate = simulation.estimate(100, std::time::Duration::from_secs(60))?;
    /// assert_eq!(estimate.outlook(), Outlook::Reached);
    /// assert!(estimate.cost(100).is_some_and(|cost| cost.fits));
    /// # Ok::<(), hexfloor::Error>(())
    /// ```
    pub fn estimate(&mut self, last_day: u64, time: Duration) -> Result<Estimate> {
        check_not_passed(self.day(), check_day(last_day)?)?;
        let started = Instant::now();
        self.estimate_while(last_day, |_, last_step| started.elapsed().as_secs_f64() + last_step < time.as_secs_f64())
    }

    /// Simulates for as long as `goes_on` says. That is given the day, and the seconds of the last step.
    pub(super) fn estimate_while(&mut self, last_day: u64, goes_on: impl Fn(u64, f64) -> bool) -> Result<Estimate> {
        let started = Instant::now();
        let heed_forecast = std::mem::take(&mut self.engine.heed_forecast);
        let mark = |simulation: &Simulation, max_bytes: u64| Mark {
            day: simulation.day(),
            seconds: started.elapsed().as_secs_f64(),
            work: simulation.meter.work,
            cells: simulation.meter.footprint.cells,
            max_bytes: max_bytes.max(simulation.engine.budget.reserved()),
        };
        let mut marks = vec![mark(self, 0)];
        let stepped = Run::to(self, last_day, last_day).and_then(|mut run| {
            while run.step()?.is_some() {
                let before = marks[marks.len() - 1];
                let now = mark(run.simulation(), before.max_bytes);
                marks.push(now);
                if !run.simulation().meter.is_all_periodic() && !goes_on(now.day, now.seconds - before.seconds) {
                    break;
                }
            }
            Ok(())
        });
        let stepped = stepped.and_then(|()| self.check_last_step());
        self.engine.heed_forecast = heed_forecast;
        let rests_for_ever = stepped.is_ok()
            && self.meter.is_all_periodic()
            && self.periodic.wake_due(&mut self.sweep, &self.engine).is_ok_and(|until| until >= Days::LIMIT);

        let Meter { forecast, footprint, .. } = &self.meter;
        let lifelong = forecast.lifelong_growth(*footprint).filter(|_| !forecast.is_steady());
        let outlook = match stepped {
            Err(error) if error.kind() != ErrorKind::Memory || marks.len() == 1 => return Err(error),
            Err(_) => Outlook::Grows,
            Ok(()) if marks.len() > 1 && rests_for_ever => Outlook::Repeats,
            Ok(()) if self.day() == last_day => Outlook::Reached,
            Ok(()) if self.rule().torus().is_some() => Outlook::Bounded,
            Ok(()) if forecast.is_steady() || lifelong.is_some() => Outlook::Grows,
            Ok(()) => Outlook::Unsteady,
        };
        let last = marks[marks.len() - 1];
        let halfway = marks[marks.partition_point(|mark| mark.seconds <= last.seconds / 2.0).saturating_sub(1)];
        Ok(Estimate {
            outlook,
            growth: lifelong.unwrap_or_else(|| forecast.trend(*footprint, None)),
            rate: (last.work - halfway.work) / (last.seconds - halfway.seconds),
            snapshot_bytes: self.floor().snapshot_bytes()?,
            engine: self.engine.clone(),
            device: self.device.clone(),
            marks,
        })
    }
}

impl Estimate {
    /// What the estimate rests on.
    pub fn outlook(&self) -> Outlook {
        self.outlook
    }

    /// The most memory that the floor may take.
    pub fn memory_limit(&self) -> u64 {
        self.engine.budget.limit()
    }

    /// The last day whose floor fits in the memory limit, up to [`Days::LIMIT`]. `None` unless the floor's
    /// future can be told.
    pub fn last_day_in_memory(&self) -> Option<u64> {
        self.last_day_with(|cost| cost.fits)
    }

    /// The last day that would be reached within `time`, and that fits in memory. `None` if that takes a
    /// future that cannot be told.
    pub fn last_day_within(&self, time: Duration) -> Option<u64> {
        self.last_day_with(|cost| cost.fits && cost.seconds <= time.as_secs_f64())
    }

    fn last_day_with(&self, is_good: impl Fn(Cost) -> bool) -> Option<u64> {
        let last = last_good_day(self.marks[0].day, Days::LIMIT + 1, |day| self.cost(day).is_some_and(&is_good));
        // If the next day's cost is unknown, that day might fit too, so `last` is not known to be the last.
        (last == Days::LIMIT || self.cost(last + 1).is_some()).then_some(last)
    }

    /// `None` for a day before the start, and for one that was not reached unless the floor's
    /// future can be told.
    pub fn cost(&self, day: u64) -> Option<Cost> {
        let index = self.marks.partition_point(|mark| mark.day < day);
        let last = self.marks[self.marks.len() - 1];
        let snapshot_bytes = |scale: f64| (self.snapshot_bytes as f64 * scale) as u64;
        let measured = |seconds: f64, mark: &Mark| Cost {
            seconds,
            memory_bytes: mark.max_bytes,
            snapshot_bytes: snapshot_bytes(if last.cells > 0.0 { mark.cells / last.cells } else { 1.0 }),
            fits: true,
        };
        match (self.marks.get(index), self.outlook) {
            (Some(start), _) if index == 0 => (day == start.day).then(|| measured(0.0, start)),
            (Some(after), _) => {
                let before = self.marks[index - 1];
                let share = (day - before.day) as f64 / (after.day - before.day) as f64;
                Some(measured(before.seconds + share * (after.seconds - before.seconds), after))
            }
            (None, Outlook::Repeats) => Some(measured(last.seconds, &last)),
            (None, Outlook::Grows | Outlook::Bounded) => {
                let least = self.growth.min_bytes_on(day) as u64;
                Some(Cost {
                    seconds: last.seconds + self.growth.work_until(day) / self.rate,
                    memory_bytes: (self.growth.usual_bytes_on(
                        day,
                        |patch| self.device.as_ref()?.usual_bytes(patch),
                        &self.engine,
                    ) as u64)
                        .min(self.memory_limit())
                        .max(least)
                        .max(last.max_bytes),
                    snapshot_bytes: snapshot_bytes(self.growth.scale_on(day)),
                    fits: least <= self.memory_limit(),
                })
            }
            (None, Outlook::Reached | Outlook::Unsteady) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Format, Options, State};

    fn simulation(text: &str, memory_limit: u64) -> Simulation {
        let options = Options { memory_limit: Some(memory_limit), ..Options::default() };
        Simulation::new(State::read(text.as_bytes(), &options).unwrap(), &options).unwrap()
    }

    const EXAMPLE: &str = include_str!("../../data/tiles.txt");

    #[test]
    fn the_examples_work_memory_and_snapshot_are_foreseen() {
        let mut simulation = simulation(EXAMPLE, 100 << 20);
        let estimate = simulation.estimate_while(9000, |day, _| day < 2500).unwrap();
        let cost = estimate.cost(9000).unwrap();
        let work = simulation.meter.work + estimate.growth.work_until(9000);
        assert_eq!((estimate.outlook(), cost.fits, estimate.cost(40_000).unwrap().fits), (Outlook::Grows, true, false));
        let last_day = estimate.last_day_in_memory().unwrap();
        assert_eq!([last_day, last_day + 1].map(|day| estimate.cost(day).unwrap().fits), [true, false]);
        assert!(estimate.last_day_within(Duration::from_secs_f64(cost.seconds)).unwrap().abs_diff(9000) <= 1);
        assert_eq!(estimate.last_day_within(Duration::MAX), Some(last_day));
        simulation.advance_to(9000).unwrap();
        let mut snapshot = Vec::new();
        simulation.floor().to_state().unwrap().write(Format::Snapshot, &mut snapshot).unwrap();
        let real = [simulation.meter.work, simulation.sweep.bytes() as f64, snapshot.len() as f64];
        for (foreseen, real) in [work, cost.memory_bytes as f64, cost.snapshot_bytes as f64].into_iter().zip(real) {
            assert!((foreseen / real - 1.0).abs() < 0.1, "{foreseen} for {real}");
        }
    }

    #[test]
    fn a_floor_that_is_far_on_is_foreseen_from_one_step() {
        let mut earlier = simulation(EXAMPLE, 100 << 20);
        earlier.advance_to(3000).unwrap();
        let mut simulation = Simulation::new(earlier.into_state().unwrap(), &Options::default()).unwrap();
        let estimate = simulation.estimate_while(6000, |_, _| false).unwrap();
        let work = simulation.meter.work + estimate.growth.work_until(6000);
        simulation.advance_to(6000).unwrap();
        assert_eq!(estimate.outlook(), Outlook::Grows);
        assert!((work / simulation.meter.work - 1.0).abs() < 0.1, "{work} for {}", simulation.meter.work);
    }

    #[test]
    fn parts_that_will_meet_do_not_repeat_for_ever() {
        let options = Options { rule: "B2456/S245H".parse().ok(), ..Options::default() };
        let start = State::read(&include_bytes!("../../tests/data/inputs/ship-meets-blinker.csv")[..], &options);
        let mut simulation = Simulation::new(start.unwrap(), &options).unwrap();
        let before = simulation.estimate_while(100_000, |_, _| true).unwrap();
        assert!(simulation.meter.is_all_periodic());
        assert_eq!(
            (before.outlook(), before.cost(1 << 50), before.last_day_in_memory()),
            (Outlook::Reached, None, None)
        );
    }

    #[test]
    fn each_kind_of_floor_has_its_outlook() {
        let on_torus = "x = 5, y = 4, rule = B2/S12H:T90,90\n2o$obo$b3o$4bo!";
        for (text, limit, last_sampled, outlook, fits) in [
            ("e", 1 << 20, 100, Outlook::Repeats, Some(true)),
            (EXAMPLE, 1 << 20, 100, Outlook::Unsteady, None),
            (EXAMPLE, 1 << 17, u64::MAX, Outlook::Grows, Some(false)),
            (on_torus, 1 << 20, 1000, Outlook::Bounded, Some(true)),
        ] {
            let estimate = simulation(text, limit).estimate_while(1 << 50, |day, _| day < last_sampled).unwrap();
            assert_eq!((estimate.outlook(), estimate.cost(1 << 50).map(|cost| cost.fits)), (outlook, fits));
            assert_eq!(estimate.last_day_in_memory().map(|day| day == Days::LIMIT), fits);
        }
    }
}
