//! `hexfloor estimate`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use bytesize::ByteSize;
use clap::Args;
use hexfloor::internal::memory;
use hexfloor::report::{Cost, Estimate};
use hexfloor::{Days, Outlook, Simulation};
use itertools::Itertools;

use super::arguments::{DAYS_HELP, DayList, EngineArguments, FILE_HELP, TableFormat, check_kernel, parse_time_limit};
use super::cells::Cells;
use super::files;
use super::rows::{ROWS_AT_ONCE, RowWriter, TableRow};
use super::terminal::{note_no_effect, say};

/// How long reading and simulating may take together, and the least of that for simulating.
const TIME: Duration = Duration::from_secs(3);
const MIN_TIME: Duration = Duration::from_secs(1);

/// How long it simulates beyond a last day that it has reached, to see how the floor grows.
const TIME_BEYOND: Duration = Duration::from_millis(500);

const EXAMPLES: &str = "\
Examples:
  hexfloor estimate tiles.txt --days 2e5
  hexfloor estimate tiles.txt --time-limit 8h
  hexfloor estimate tiles.txt --days 1e4..1e6:x10 --threads 8 --format jsonl";

/// Work out the time and memory that a run will take, from its first three seconds
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct EstimateCommand {
    #[arg(help = FILE_HELP)]
    file: PathBuf,

    #[arg(long, short, help = format!("{DAYS_HELP} [default: the last day within --time-limit, or else as for run]"))]
    days: Option<DayList>,

    /// Say which day a run would reach in this time, such as 8h
    #[arg(long, value_name = "TIME", value_parser = parse_time_limit)]
    time_limit: Option<Duration>,

    /// How to print the estimates
    #[arg(long, value_enum, default_value = "text")]
    format: TableFormat,

    #[command(flatten)]
    engine: EngineArguments,
}

impl EstimateCommand {
    pub fn execute(self) -> Result<()> {
        let options = self.engine.options();
        check_kernel(&options)?;
        let started = Instant::now();
        note_no_effect("--ignore-forecast", options.ignore_forecast, "on an estimate");
        files::output_check([(files::INPUT, &*self.file)])?;
        let mut simulation = files::simulation_of(&self.file, &options)?;
        let parse_time = started.elapsed();
        let parse_memory = memory::peak();
        let mut days = DayList::or_usual(self.days.as_ref(), simulation.day()).days;
        // Starting a run refuses a day that has passed.
        simulation.run(&days).map_err(|error| error.in_file(files::input_name(&self.file)))?;
        let leads_with_limit = self.days.is_none() && self.time_limit.is_some();
        let last_day = if leads_with_limit { Days::LIMIT } else { days.last() };
        let estimate = simulation.estimate(last_day, TIME.saturating_sub(parse_time).max(MIN_TIME))?;
        let facts = SharedFacts {
            basis: basis(&simulation, &estimate),
            period: simulation.repeat().map(|repeat| repeat.period),
            kernel: simulation.kernel().name(),
            threads: simulation.threads(),
            last_days: self.last_days(&mut simulation, &estimate, parse_time),
        };
        note_fewer_threads(&options);
        let program = memory::of_program().unwrap_or(0);
        let row = |day: u64| {
            let cost = estimate.cost(day).map(|mut cost| {
                cost.seconds += parse_time.as_secs_f64();
                cost.memory_bytes = cost.memory_bytes.saturating_add(program).max(parse_memory.unwrap_or(0));
                cost
            });
            CostRow { day, cost, facts: &facts, estimate: &estimate }
        };
        let within = self.time_limit.filter(|_| self.format == TableFormat::Text);
        let mut within = within.map(|limit| facts.last_days.describe_within(limit));
        if leads_with_limit {
            days = Days::new([facts.last_days.in_time.unwrap_or(simulation.day())])?;
            within.take().map_or(Ok(()), |line| writeln!(io::stdout(), "{line}"))?;
        }
        let mut writer = RowWriter::new(self.format);
        for days in &days.iter().chunks(ROWS_AT_ONCE) {
            io::stdout().write_all(&writer.bytes(days.map(row))?)?;
        }
        Ok(within.map_or(Ok(()), |line| writeln!(io::stdout(), "{line}"))?)
    }

    /// Where the days that were asked for are all reached, `estimate` knows nothing of later ones. Then the
    /// simulation goes on.
    fn last_days(&self, simulation: &mut Simulation, estimate: &Estimate, parse_time: Duration) -> LastDays {
        let read_off = |estimate: &Estimate, spent: Duration| LastDays {
            in_memory: estimate.last_day_in_memory(),
            in_time: self.time_limit.and_then(|limit| estimate.last_day_within(limit.saturating_sub(spent))),
        };
        let near = read_off(estimate, parse_time);
        let Some(reached) = estimate.cost(simulation.day()).filter(|_| estimate.outlook() == Outlook::Reached) else {
            return near;
        };
        let spent = parse_time + Duration::from_secs_f64(reached.seconds);
        let time = if self.time_limit.is_some() { TIME.saturating_sub(spent).max(MIN_TIME) } else { TIME_BEYOND };
        // What goes wrong on a day that no one has asked for only leaves the last days unknown.
        let Ok(beyond) = simulation.estimate(Days::LIMIT, time) else { return near };
        let far = read_off(&beyond, spent);
        LastDays { in_memory: far.in_memory, in_time: near.in_time.or(far.in_time) }
    }
}

fn note_fewer_threads(options: &hexfloor::Options) {
    if let Some((wanted, cpus)) = options.threads.zip(std::thread::available_parallelism().ok())
        && wanted > cpus
    {
        say(format_args!(
            "note: these times were measured on at most {cpus} threads and not on {wanted}, as there are no more CPUs"
        ));
    }
}

/// The last days that fit in memory and in time. Each is `None` if it cannot be foreseen, or was not asked for.
#[derive(Clone, Copy)]
struct LastDays {
    in_memory: Option<u64>,
    in_time: Option<u64>,
}

impl LastDays {
    fn describe_within(self, limit: Duration) -> String {
        let is_for_memory = self.in_time.is_some_and(|day| day < Days::LIMIT) && self.in_time == self.in_memory;
        let reason = if is_for_memory { ", as no later one fits" } else { "" };
        format!("Last day within {}: {}{reason}", humantime::format_duration(limit), about(self.in_time))
    }
}

fn about(last_day: Option<u64>) -> String {
    match last_day {
        None => "cannot be foreseen".to_owned(),
        Some(Days::LIMIT) => "1e18, the last that can be asked for".to_owned(),
        Some(day) => format!("about {day}"),
    }
}

/// What all rows share.
struct SharedFacts {
    basis: String,
    period: Option<u64>,
    kernel: &'static str,
    threads: usize,
    last_days: LastDays,
}

struct CostRow<'a> {
    day: u64,
    cost: Option<Cost>,
    facts: &'a SharedFacts,
    estimate: &'a Estimate,
}

impl TableRow for CostRow<'_> {
    fn write_text(&self, out: &mut Vec<u8>) -> io::Result<()> {
        write!(out, "Day {}: {}", self.day, describe(self.cost, self.estimate.memory_limit()))
    }

    fn text_header(&self) -> String {
        let SharedFacts { basis, last_days, .. } = self.facts;
        let limit = ByteSize(self.estimate.memory_limit());
        // This stays on the first line, since scripts take every later line for a day's.
        format!("{basis} Last day that fits in {limit}: {}.\n", about(last_days.in_memory))
    }

    fn write_cells(&self, cells: &mut Cells<'_>) {
        let CostRow { day, cost, facts, estimate } = *self;
        cells.any("day", day);
        cells.any("seconds", cost.map(|cost| cost.seconds));
        cells.any("peak_memory_bytes", cost.map(|cost| cost.memory_bytes));
        cells.any("snapshot_bytes", cost.map(|cost| cost.snapshot_bytes));
        cells.any("fits", cost.map(|cost| cost.fits));
        cells.any("memory_limit_bytes", estimate.memory_limit());
        cells.any("outlook", format!("{:?}", estimate.outlook()).to_lowercase());
        cells.any("period", facts.period);
        cells.any("kernel", facts.kernel);
        cells.any("threads", facts.threads);
        cells.any("last_day_in_memory", facts.last_days.in_memory);
        cells.any("last_day_in_time", facts.last_days.in_time);
    }
}

fn basis(simulation: &Simulation, estimate: &Estimate) -> String {
    let day = simulation.day();
    let threads = simulation.threads();
    let finding = match (estimate.outlook(), simulation.repeat()) {
        (Outlook::Repeats, Some(_)) if simulation.count() == 0 => {
            "The floor dies out, so any day is answered at once".to_owned()
        }
        (Outlook::Repeats, Some(repeat)) => {
            format!("The floor repeats with period {}, so any day is answered at once", repeat.period)
        }
        (Outlook::Repeats, None) => "Every part of the floor repeats, so any day is answered at once".to_owned(),
        (Outlook::Grows, _) => format!("The floor was still growing steadily on day {day}, where the trial ended"),
        (Outlook::Bounded, _) => format!("The floor lies on a torus, and has not repeated by day {day}"),
        (Outlook::Unsteady, _) => format!("The floor showed no steady growth by day {day}, where the trial ended"),
        _ => format!("Day {day} was reached, so this is measured"),
    };
    format!("{finding} ({}, {threads} thread{}).", simulation.kernel(), if threads == 1 { "" } else { "s" })
}

fn describe(cost: Option<Cost>, limit: u64) -> String {
    let Some(Cost { seconds, memory_bytes, snapshot_bytes, fits, .. }) = cost else {
        return "cannot be foreseen".to_owned();
    };
    let size = |bytes: u64| format!("{}{}", if bytes == u64::MAX { "over " } else { "" }, ByteSize(bytes));
    let units = [(31_557_600.0, "years"), (86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes"), (0.5, "s")];
    let time = match units.into_iter().find(|(unit, _)| seconds >= 2.0 * unit) {
        Some((unit, name)) if seconds > 1e4 * unit => format!("{:.1e} {name}", seconds / unit),
        Some((unit, name)) => format!("{:.1} {name}", seconds / f64::max(unit, 1.0)),
        None => format!("{:.1} ms", 1e3 * seconds),
    };
    let verdict = if fits { "fits" } else { "does not fit" };
    format!(
        "{time}, {} of memory, a snapshot of {}; {verdict} in {}",
        size(memory_bytes),
        size(snapshot_bytes),
        size(limit)
    )
}
