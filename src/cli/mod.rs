//! The subcommands and their dispatch.

mod arguments;
mod batch;
mod bench;
mod cells;
mod estimate;
mod exit;
mod files;
mod generate;
mod info;
mod progress;
mod record;
mod render;
mod rows;
mod run;
mod signals;
mod stats;
mod terminal;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Context;
use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use hexfloor::internal::streams::StandardStream;

const LONG_VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "\n", env!("HEXFLOOR_BUILT"));

const EXAMPLES: &str = "\
Examples:
  hexfloor run tiles.txt --days 0,100    (both answers of the puzzle)
  hexfloor run tiles.txt --days 0..1e4:1000 --format csv
  hexfloor run tiles.txt --days 1e5 --checkpoint run.hexf --stats
  hexfloor batch lists/ --days 0,100 --format csv
  hexfloor render tiles.txt --days 0..100 -o floor.gif

Exit status: 0 on success, 1 for bad input or a failed run, 2 for bad usage.";

/// Counts the black tiles of a hexagonal floor after n days (Advent of Code 2020 day 24, B2/S12H)
#[derive(Parser)]
#[command(name = "hexfloor", version, long_version = LONG_VERSION, after_help = EXAMPLES, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::RunCommand),
    Batch(batch::BatchCommand),
    Render(render::RenderCommand),
    Estimate(estimate::EstimateCommand),
    Info(info::InfoCommand),
    Bench(bench::BenchCommand),
    Generate(generate::GenerateCommand),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(hexfloor completions bash)")]
    Completions {
        /// The shell to write it for
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    // Windows's shells leave `*.txt` for the program to expand.
    let arguments = match Arguments::try_parse_from(wild::args_os()) {
        Ok(arguments) => arguments,
        Err(error) => return exit::after_parsing(&with_tip_for_a_path(error)),
    };
    hexfloor::internal::prepare_for_threads();
    hexfloor::internal::signals::survive_harmless_signals();
    exit::after_running(execute(arguments.command))
}

fn execute(command: Command) -> anyhow::Result<()> {
    // Before any note is printed, and for the commands that have no input.
    files::output_check([])?;
    match command {
        Command::Run(run) => run.execute(),
        Command::Batch(batch) => batch.execute(),
        Command::Render(render) => render.execute(),
        Command::Estimate(estimate) => estimate.execute(),
        Command::Info(info) => info.execute(),
        Command::Bench(bench) => bench.execute(),
        Command::Generate(generate) => generate.execute(),
        Command::Completions { shell } => completions(shell),
    }?;
    std::io::stdout().flush().and_then(|()| StandardStream::Output.check_written()).context("standard output")
}

/// `hexfloor input.txt` is the first thing that many try.
fn with_tip_for_a_path(mut error: clap::Error) -> clap::Error {
    let Some(ContextValue::String(given)) = error.get(ContextKind::InvalidSubcommand) else { return error };
    let path = Path::new(given);
    let subcommand = match path.is_dir() {
        true => "batch",
        false if path.exists() || path.extension().is_some() || files::is_standard_input(path) => "run",
        false => return error,
    };
    let tip = format!("to count its black tiles, try `hexfloor {subcommand} {} --days 0,100`", terminal::name(path));
    error.remove(ContextKind::SuggestedSubcommand);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // clap_complete panics when a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "hexfloor", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}
