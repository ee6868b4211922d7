//! Turns outcomes into messages and exit codes.

use std::process::ExitCode;
use std::{fmt, io};

use hexfloor::ErrorKind;

use super::terminal::{say, shell_word};

const FAILURE: u8 = 1;
const USAGE: u8 = 2;
/// As `timeout` has it.
const TIME_LIMIT: u8 = 124;

/// An end that the command itself decided on.
#[derive(Debug)]
pub enum Stop {
    /// Arguments that are each fine, but not together.
    Usage(String),
    Signal(u8),
    /// The run has said so already.
    TimeLimit,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Stop::Usage(cause) => f.write_str(cause),
            Stop::Signal(signal) => write!(f, "stopped by signal {signal}"),
            Stop::TimeLimit => f.write_str("stopped by the time limit"),
        }
    }
}

impl std::error::Error for Stop {}

/// Also prints `--help` and `--version`, which clap treats as errors.
pub fn after_parsing(error: &clap::Error) -> ExitCode {
    // clap quotes arguments as they are, and a file name can hold terminal escapes.
    let has_controls = std::env::args_os().any(|argument| argument.to_string_lossy().contains(char::is_control));
    if has_controls && error.use_stderr() {
        say(hexfloor::escape(error.render().to_string().trim_end().as_bytes(), |c| c == '\n'));
    } else {
        let _ = error.print();
    }
    ExitCode::from(if error.use_stderr() { USAGE } else { 0 })
}

pub fn after_running(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    let library = error.downcast_ref::<hexfloor::Error>();
    let io = error.downcast_ref::<io::Error>().or(library.and_then(hexfloor::Error::io_error));
    if io.is_some_and(|io| io.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    match error.downcast_ref() {
        Some(Stop::Signal(signal)) => return ExitCode::from(128 + signal),
        Some(Stop::TimeLimit) => return ExitCode::from(TIME_LIMIT),
        _ => {}
    }
    say(format_args!("error: {error:#}"));
    let kind = library.map(hexfloor::Error::kind);
    if let Some(advice) = library.and_then(advice) {
        say(format_args!("help: {advice}"));
    }
    ExitCode::from(match kind {
        _ if error.is::<Stop>() => USAGE,
        Some(ErrorKind::Argument) => USAGE,
        Some(ErrorKind::TimeLimit) => TIME_LIMIT,
        _ => FAILURE,
    })
}

/// The flag that mends an error. The library knows no flags.
pub fn advice(error: &hexfloor::Error) -> Option<String> {
    let Some(first) = error.columns().first() else { return advice_on(error.kind()).map(str::to_owned) };
    let group_by = column_word(first).unwrap_or_else(|| "NAME".to_owned());
    let ignored = column_word(&error.columns().join(",")).unwrap_or_else(|| "'*'".to_owned());
    Some(format!(
        "in a batch, --group-by {group_by} makes a floor of each value; --ignore-columns {ignored} flips every row's tile"
    ))
}

/// `text` as it can be pasted into a shell, unless it is too long or not safe to print.
fn column_word(text: &str) -> Option<String> {
    const LONGEST: usize = 200;
    if text.len() > LONGEST || text.starts_with('-') || hexfloor::escape(text.as_bytes(), |_| false) != text {
        return None;
    }
    Some(shell_word(text))
}

fn advice_on(kind: ErrorKind) -> Option<&'static str> {
    Some(match kind {
        ErrorKind::Rule => "--rule runs these tiles under a hexagonal birth/survival rule of your choice instead",
        ErrorKind::DayPassed => "--days names absolute days, not days after the input's own",
        ErrorKind::Memory => "--memory-limit sets the limit",
        ErrorKind::Forecast => "--ignore-forecast goes on regardless, and --memory-limit sets the limit",
        ErrorKind::Kernel => "--kernel auto picks the fastest that it has",
        ErrorKind::Gpu => "--gpu chooses another adapter, and --kernel auto does without one",
        ErrorKind::TimeLimit => "--time-limit sets the limit",
        ErrorKind::Checkpoint => "to start afresh, give --checkpoint another file",
        _ => return None,
    })
}
