//! The paths of `--files-from`: one a line, or ended by NUL bytes as `find -print0` writes them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use hexfloor::batch::Input;
use hexfloor::internal::paths::path_from;

use crate::cli::files::{as_text, input_name, is_standard_input};

/// No system has a longer path. A list that has no NUL this early has lines.
const MAX_PATH_BYTES: usize = 64 << 10;

pub struct List {
    path: PathBuf,
    /// A temporary copy of a list that has to be read twice.
    copy: Option<File>,
}

impl List {
    pub fn at(path: &Path) -> List {
        List { path: path.to_owned(), copy: None }
    }

    /// Makes the list readable a second time, even if it is a pipe.
    pub fn keep(&mut self) -> io::Result<()> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut self.open()?.0, &mut copy)?;
        self.copy = Some(copy);
        Ok(())
    }

    /// Opens the list, and returns it with its length in bytes, or 0 if that is not known.
    fn open(&self) -> io::Result<(Box<dyn Read + Send>, u64)> {
        let file = match &self.copy {
            Some(copy) => copy.try_clone().and_then(|mut copy| copy.rewind().map(|()| copy))?,
            None if is_standard_input(&self.path) => return Ok((Box::new(io::stdin()), 0)),
            None => File::open(&self.path)?,
        };
        let length = file.metadata()?.len();
        Ok((Box::new(file), length))
    }

    pub fn input(&self) -> io::Result<Input> {
        let (reader, length) = self.open()?;
        let mut text = as_text(reader);
        let mut head = Vec::new();
        text.by_ref().take(MAX_PATH_BYTES as u64).read_to_end(&mut head)?;
        let ends: &[u8] = if head.contains(&0) { b"\0" } else { b"\r\n" };
        let mut text = BufReader::new(Cursor::new(head).chain(text));
        let mut done = 0;
        let paths = std::iter::from_fn(move || next_path(&mut text, ends).transpose()).map(move |path| {
            let path = path?;
            done += path.len() + 1;
            Ok((path_from(&path), if length > 0 { f64::min(done as f64 / length as f64, 1.0) } else { 0.0 }))
        });
        Ok(Input::stream(input_name(&self.path), paths))
    }
}

/// Reads the next path. Blank lines are skipped.
fn next_path(text: &mut impl BufRead, ends: &[u8]) -> io::Result<Option<Vec<u8>>> {
    // Where names end with NUL, nobody has typed them, and spaces are a name.
    let is_blank = |path: &[u8]| if ends == b"\0" { path.is_empty() } else { path.trim_ascii().is_empty() };
    let mut path = Vec::new();
    for byte in text.bytes() {
        match byte? {
            byte if !ends.contains(&byte) => path.push(byte),
            _ if is_blank(&path) => path.clear(),
            _ => break,
        }
        if path.len() > MAX_PATH_BYTES {
            return Err(io::Error::other("this is no list of paths: one of them is longer than 64 KiB"));
        }
    }
    Ok((!is_blank(&path)).then_some(path))
}
