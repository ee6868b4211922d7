//! Writes RLE as a stream.

use std::io::{self, Write};

use crate::error::Result;
use crate::format::golly;
use crate::geometry::{Extent, Span};
use crate::rule::Rule;
use crate::stencil::floor::{Stream, Word};

const MAX_LINE_BYTES: usize = 70;

/// Golly reads and writes RLE only within this distance of its origin.
const GOLLY_LIMIT: i64 = 1_000_000_000;

pub(in crate::format) fn is_beyond_golly(rule: Rule, extent: Option<Extent>) -> bool {
    extent.filter(|_| rule.torus().is_none()).is_some_and(|extent| {
        [extent.s, extent.r].iter().any(|span| span.low < -GOLLY_LIMIT || span.high > GOLLY_LIMIT)
    })
}

pub(in crate::format) fn write(rule: Rule, day: u64, floor: &dyn Stream, out: &mut impl Write) -> Result<()> {
    let on_torus = rule.torus().map(|torus| [torus.window().q, torus.window().r]);
    let mut writer = Writer::new(rule, day, on_torus.or(floor.extent().map(|extent| [extent.s, extent.r])), out)?;
    floor.for_each(&mut |floor| match rule.torus() {
        None => Ok(writer.add(floor.words())?),
        Some(torus) => Ok(writer.add(golly::words_of(floor, torus))?),
    })?;
    Ok(writer.finish()?)
}

pub(in crate::format) struct Writer<'a, W> {
    lines: Lines<'a, W>,
    left: i64,
    /// The run of `black` tiles that is not written yet ends before `x`.
    x: i64,
    y: i64,
    black: u64,
}

impl<'a, W: Write> Writer<'a, W> {
    /// `sides` are the spans of Golly's `x` and `y` that hold all tiles.
    pub fn new(rule: Rule, day: u64, sides: Option<[Span; 2]>, out: &'a mut W) -> io::Result<Self> {
        let (left, top, width, height) = sides.map_or((0, 0, 0, 0), |[x, y]| (x.low, y.low, x.len(), y.len()));
        writeln!(out, "#CXRLE Pos={left},{top} Gen={day}\nx = {width}, y = {height}, rule = {}", rule.for_golly())?;
        Ok(Writer { lines: Lines { out, line: Vec::new() }, left, x: left, y: top, black: 0 })
    }

    pub fn add(&mut self, words: impl Iterator<Item = Word>) -> io::Result<()> {
        let Writer { ref mut lines, left, mut x, mut y, mut black } = *self;
        for word in words {
            if word.r != y {
                lines.put(std::mem::take(&mut black), b'o')?;
                lines.put(word.r.abs_diff(y), b'$')?;
                x = left;
                y = word.r;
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
        self.x = x;
        self.y = y;
        self.black = black;
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.lines.put(self.black, b'o')?;
        self.lines.put(1, b'!')?;
        self.lines.end_line()
    }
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
        if self.line.len() > MAX_LINE_BYTES {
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
