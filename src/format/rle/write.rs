//! Writes RLE as a stream.

use std::io::{self, Write};

use crate::floor::{Word, as_in_golly};
use crate::geometry::{Extent, Span};
use crate::rule::Rule;

const LONGEST_LINE: usize = 70;

/// Golly reads and writes RLE only within this distance of its origin.
const GOLLY_LIMIT: i64 = 1_000_000_000;

pub(in crate::format) fn is_beyond_golly(rule: Rule, extent: Option<Extent>) -> bool {
    extent.filter(|_| rule.torus().is_none()).is_some_and(|extent| {
        [extent.s, extent.r].iter().any(|span| span.low < -GOLLY_LIMIT || span.high > GOLLY_LIMIT)
    })
}

/// `words` are those of a floor with this `extent`.
pub(in crate::format) fn write(
    rule: Rule,
    day: u64,
    extent: Option<Extent>,
    words: impl Iterator<Item = Word>,
    out: &mut impl Write,
) -> io::Result<()> {
    match rule.torus() {
        None => write_in_box(rule, day, extent.map(|extent| [extent.s, extent.r]), words, out),
        Some(torus) => {
            write_in_box(rule, day, Some([torus.window().q, torus.window().r]), as_in_golly(words, torus), out)
        }
    }
}

/// `sides` are the spans of Golly's `x` and `y` that hold all `words`.
pub(in crate::format) fn write_in_box(
    rule: Rule,
    day: u64,
    sides: Option<[Span; 2]>,
    words: impl Iterator<Item = Word>,
    out: &mut impl Write,
) -> io::Result<()> {
    let (left, top, width, height) = sides.map_or((0, 0, 0, 0), |[x, y]| (x.low, y.low, x.len(), y.len()));
    writeln!(out, "#CXRLE Pos={left},{top} Gen={day}\nx = {width}, y = {height}, rule = {rule}")?;
    let mut lines = Lines { out, line: Vec::new() };
    // The black run that is not written yet ends before `x`.
    let (mut x, mut y, mut black) = (left, top, 0);
    for word in words {
        if word.r != y {
            lines.put(std::mem::take(&mut black), b'o')?;
            lines.put(word.r.abs_diff(y), b'$')?;
            (x, y) = (left, word.r);
        }
        let mut bits = word.bits;
        while bits != 0 {
            let first = bits.trailing_zeros();
            let length = (bits >> first).trailing_ones();
            bits &= bits.wrapping_add(1 << first);
            let start = word.slot * 64 + i64::from(first) + y;
            if start != x {
                lines.put(std::mem::take(&mut black), b'o')?;
                lines.put(start.abs_diff(x), b'b')?;
            }
            black += u64::from(length);
            x = start + i64::from(length);
        }
    }
    lines.put(black, b'o')?;
    lines.put(1, b'!')?;
    lines.end_line()
}

/// Breaks lines between runs, never within one.
struct Lines<'a, W> {
    out: &'a mut W,
    line: Vec<u8>,
}

impl<W: Write> Lines<'_, W> {
    #[inline]
    fn put(&mut self, count: u64, letter: u8) -> io::Result<()> {
        let start = self.line.len();
        match count {
            0 => return Ok(()),
            1 => {}
            2..=9 => self.line.push(b'0' + count as u8),
            _ => self.line.extend_from_slice(itoa::Buffer::new().format(count).as_bytes()),
        }
        self.line.push(letter);
        if self.line.len() > LONGEST_LINE {
            self.write_line(start)?;
        }
        Ok(())
    }

    fn end_line(&mut self) -> io::Result<()> {
        self.write_line(self.line.len())
    }

    fn write_line(&mut self, length: usize) -> io::Result<()> {
        self.out.write_all(&self.line[..length])?;
        self.line.drain(..length);
        self.out.write_all(b"\n")
    }
}
