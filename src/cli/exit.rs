//! Turns outcomes into messages and exit codes.

use std::process::ExitCode;
use std::{fmt, io};

use hexfloor::ErrorKind;

use super::terminal::{name, say, shell_word};

const FAILURE: u8 = 1;
const USAGE: u8 = 2;
/// The exit status for a time limit, which is that of the `timeout` command.
const TIME_LIMIT: u8 = 124;

/// An end that the command itself decided on.
#[derive(Debug)]
pub enum Stop {
    /// Arguments that are each fine, but not together.
    Usage(String),
    Signal(u8),
    /// The run has reached its time limit, and has said so already.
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

/// A batch's failure, with all columns that were refused in its tables.
#[derive(Debug)]
pub struct RefusedColumns {
    pub message: String,
    pub columns: Vec<String>,
    /// The keys to suggest for `--group-by`.
    pub keys: Vec<String>,
}

impl fmt::Display for RefusedColumns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for RefusedColumns {}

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
    let of_batch = error.downcast_ref::<RefusedColumns>().map(|refused| (&refused.columns[..], refused.keys.clone()));
    if let Some((columns @ [_, ..], keys)) = of_batch.or(library.map(|error| (error.columns(), error.suggested_keys())))
    {
        say(help_for_columns(columns, &keys));
    } else if let Some(advice) = kind.and_then(advice_on) {
        say(format_args!("help: {advice}"));
    }
    ExitCode::from(match kind {
        _ if error.is::<Stop>() => USAGE,
        Some(ErrorKind::Argument) => USAGE,
        Some(ErrorKind::TimeLimit) => TIME_LIMIT,
        _ => FAILURE,
    })
}

/// The flag that mends an error, for a batch's row. The library knows no flags.
pub fn advice(error: &hexfloor::Error) -> Option<String> {
    match error.columns() {
        [] => advice_on(error.kind()).map(str::to_owned),
        columns => {
            Some(format!("{}{} flips every row's tile", how_to_group(&error.suggested_keys()), how_to_ignore(columns)))
        }
    }
}

/// The ways out for refused `columns`. It ends in this process's own command, with those columns ignored.
fn help_for_columns(columns: &[String], keys: &[String]) -> String {
    let mut words = std::env::args_os().map(|word| shell_word(&name(word.as_ref()))).collect::<Vec<_>>();
    // An option added after `--` would be taken for a file, so it goes before that.
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    words.insert(end, how_to_ignore(columns));
    format!("help: {}to flip every row's tile whatever else it holds, run:\n  {}", how_to_group(keys), words.join(" "))
}

fn how_to_group(keys: &[String]) -> String {
    let list = keys.iter().map(|key| super::cells::csv_cell(key)).collect::<Vec<_>>().join(",");
    let list = column_word(&list).unwrap_or_else(|| "NAME".to_owned());
    let each = if keys.len() == 1 { "value" } else { "combination" };
    format!("in a batch, --group-by {list} makes a floor of each {each}; ")
}

fn how_to_ignore(columns: &[String]) -> String {
    // Windows would expand a star that stood alone.
    column_word(&columns.join(",")).map_or("--ignore-columns='*'".to_owned(), |list| format!("--ignore-columns {list}"))
}

/// `text` as it can be pasted into a shell, unless it is too long or not safe to print.
fn column_word(text: &str) -> Option<String> {
    const MAX_BYTES: usize = 200;
    if text.len() > MAX_BYTES || text.starts_with('-') || hexfloor::escape(text.as_bytes(), |_| false) != text {
        return None;
    }
    Some(shell_word(text))
}

fn advice_on(kind: ErrorKind) -> Option<&'static str> {
    Some(match kind {
        ErrorKind::Rule => "--rule runs these tiles under a hexagonal birth/survival rule of your choice instead",
        ErrorKind::SharedId => {
            "--tables joined takes all tables as the parts of one, and --tables separate gives each its own floors"
        }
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
