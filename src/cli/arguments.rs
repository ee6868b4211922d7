//! Arguments that mean the same in every subcommand.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use hexfloor::cluster::GpuWork;
use hexfloor::{Days, Kernel, Options, Rule};

use super::terminal::{note_no_effect, say};

pub const FILE_HELP: &str =
    "A tile list, CSV table, RLE or .hexf snapshot, plain or compressed with gzip or zstd; - is standard input";
pub const DAYS_HELP: &str =
    "A comma list of N, A..B (inclusive), A..B:STEP and A..B:xFACTOR, counted from day 0; 100_000 and 1e5 work too";
pub const USUAL_DAY_HELP: &str = "[default: 100, or the input's own day if that is later]";

pub const GPU_HELP: &str =
    "The adapter for --kernel gpu, by a part of its name, its index or its bus id [default: the most capable]";

/// More threads than any machine has cores are surely a slip.
const MAX_THREADS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TableFormat {
    Text,
    Csv,
    Jsonl,
}

#[derive(Clone)]
pub struct DayList {
    pub days: Days,
    /// Whether it was written as a single number.
    pub is_lone: bool,
    /// Whether it has a geometric series, and no other.
    pub is_geometric: bool,
}

impl DayList {
    /// Parses a list of days that may end in `max`.
    pub fn parse_open(text: &str) -> Result<DayList, hexfloor::Error> {
        let days: Days = text.parse()?;
        let series = || text.split(',').filter(|item| item.contains(".."));
        Ok(DayList {
            is_lone: !text.contains(',') && series().count() == 0 && !days.is_open(),
            is_geometric: series().count() > 0 && series().all(|item| item.contains(['x', 'X'])),
            days,
        })
    }

    /// `given`, or else the usual day for an input that is on `own_day`.
    pub fn or_usual(given: Option<&DayList>, own_day: u64) -> DayList {
        given.cloned().unwrap_or_else(|| DayList { days: Days::usual(own_day), is_lone: true, is_geometric: false })
    }
}

impl FromStr for DayList {
    type Err = hexfloor::Error;

    fn from_str(text: &str) -> Result<DayList, hexfloor::Error> {
        let list = DayList::parse_open(text)?;
        list.days.check_closed().map(|()| list)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Simulation")]
pub struct FloorArguments {
    /// A hexagonal rule in Golly's notation, such as B2/S34H, B2o/S2m34H or B2/S12H:T256,256 [default: the file's, or B2/S12H]
    #[arg(long)]
    rule: Option<Rule>,

    /// Ignore these columns of a table, although they could change its count; a column without a name goes by its
    /// number, and '*' stands for all
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    ignore_columns: Vec<String>,

    /// The most memory for the floor, such as 512MiB or 4G [default: what the process can have]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,

    /// Go on even if the floor's measured growth will not fit in memory
    #[arg(long)]
    ignore_forecast: bool,
}

impl FloorArguments {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.rule = self.rule;
        options.ignore_columns.clone_from(&self.ignore_columns);
        options.memory_limit = self.memory_limit.map(|size| size.as_u64());
        options.ignore_forecast = self.ignore_forecast;
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Simulation")]
pub struct EngineArguments {
    #[command(flatten)]
    floor: FloorArguments,

    /// The most threads to use, up to one for each CPU [default: all]
    #[arg(long, value_name = "N", value_parser = parse_threads)]
    threads: Option<NonZeroUsize>,

    /// The instruction set that simulates
    #[arg(long, default_value = "auto", value_parser = kernel_parser())]
    kernel: Kernel,

    #[arg(long, value_name = "NAME|INDEX", help = GPU_HELP, hide = !cfg!(feature = "gpu"))]
    gpu: Option<String>,
}

impl EngineArguments {
    pub fn options(&self) -> Options {
        let mut options = self.floor.options();
        options.threads = self.threads;
        options.kernel = self.kernel;
        options.gpu.clone_from(&self.gpu);
        options
    }
}

/// Refuses a kernel that this machine lacks, and says what a user should know of the GPU.
pub fn check_kernel(options: &Options) -> Result<Kernel, hexfloor::Error> {
    let kernel = options.check()?;
    note_on_gpu(options, options.chosen_gpu()?.as_ref());
    Ok(kernel)
}

/// Warns of a `--gpu` that has no effect, and of a `gpu` that is only a software driver.
pub fn note_on_gpu(options: &Options, gpu: Option<&GpuWork>) {
    let lack = if cfg!(feature = "gpu") { "without --kernel gpu" } else { "in a build without `--features gpu`" };
    note_no_effect("--gpu", options.gpu.is_some() && gpu.is_none(), lack);
    if let Some(GpuWork { name, is_software: true, .. }) = gpu {
        say(format_args!("note: the GPU \"{name}\" is a driver that runs on the CPU; --kernel auto is far faster"));
    }
}

pub fn parse_threads(text: &str) -> Result<NonZeroUsize, String> {
    let threads = text.parse().ok().filter(|threads: &NonZeroUsize| threads.get() <= MAX_THREADS);
    threads.ok_or_else(|| format!("expected a number from 1 to {MAX_THREADS}"))
}

pub fn parse_time_limit(text: &str) -> Result<Duration, String> {
    let limit = humantime::parse_duration(text).map_err(|error| error.to_string())?;
    Some(limit).filter(|limit| !limit.is_zero()).ok_or_else(|| "for no limit, leave the option out".to_owned())
}

pub fn kernel_parser() -> impl TypedValueParser<Value = Kernel> {
    let kernels = [Kernel::Auto, Kernel::Avx512, Kernel::Avx2, Kernel::Neon, Kernel::Portable, Kernel::Gpu];
    let is_lacking = |kernel| kernel == Kernel::Gpu && !cfg!(feature = "gpu");
    let values = kernels.map(|kernel| clap::builder::PossibleValue::new(kernel.name()).hide(is_lacking(kernel)));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Kernel>())
}
