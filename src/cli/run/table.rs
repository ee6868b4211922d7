//! Prints a run's counts.

use std::io::{self, BufWriter, Stdout, Write};

use hexfloor::Count;

use crate::cli::arguments::TableFormat;

pub struct Table {
    out: BufWriter<Stdout>,
    format: TableFormat,
    is_lone: bool,
    started: bool,
    /// Whether a closed pipe is to be ignored, because the run has files to write too.
    outlive_reader: bool,
}

impl Table {
    pub fn new(format: TableFormat, is_lone: bool, outlive_reader: bool) -> Table {
        Table { out: BufWriter::new(io::stdout()), format, is_lone, started: false, outlive_reader }
    }

    pub fn print(&mut self, counts: &[Count]) -> io::Result<()> {
        match self.write(counts) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && self.outlive_reader => Ok(()),
            written => written.map_err(|error| io::Error::new(error.kind(), format!("standard output: {error}"))),
        }
    }

    fn write(&mut self, counts: &[Count]) -> io::Result<()> {
        for Count { day, black } in counts {
            if !std::mem::replace(&mut self.started, true) && self.format == TableFormat::Csv {
                writeln!(self.out, "day,black")?;
            }
            match self.format {
                TableFormat::Text if self.is_lone => writeln!(self.out, "{black}")?,
                TableFormat::Text => writeln!(self.out, "Day {day}: {black}")?,
                TableFormat::Csv => writeln!(self.out, "{day},{black}")?,
                TableFormat::Jsonl => writeln!(self.out, r#"{{"day":{day},"black":{black}}}"#)?,
            }
        }
        self.out.flush()
    }
}
