//! The grammar of a tile list, one character at a time. This is the one place that words a list's errors.
//!
//! A line is blank, a `#` comment, or one walk: either steps without separators or single steps
//! with separators, perhaps in quotes, perhaps followed by separators and a comment.

use crate::error::{Error, ErrorKind, Result, Spot};
use crate::geometry::Hex;
use crate::stencil::kernel::{Flips, ScanStart, Scanned};
use crate::text::first_character;

const EXPECTED: &str = "expected a step: e, se, sw, w, nw or ne";

/// What a line holds so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Line {
    #[default]
    Blank,
    /// One step, with nothing after it.
    OneStep,
    /// Several steps without separators.
    Joined,
    /// A single step and a separator: only single steps may follow.
    Separated,
    /// A step after a separator.
    SeparatedStep,
    /// A walk that has ended, with a separator or its closing quote.
    Closed,
}

/// A character as the grammar sees it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Token {
    /// `e` or `w`, as 1 or -1.
    EastWest(i64),
    /// `s` or `n`, as 1 or -1.
    SouthNorth(i64),
    Separator,
    Quote {
        double: bool,
    },
    Comment,
    LineEnd,
    Other,
}

/// The kinds of line that a text has had.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LineKinds {
    walk: bool,
    comment: bool,
}

impl LineKinds {
    pub fn add(&mut self, other: LineKinds) {
        self.walk |= other.walk;
        self.comment |= other.comment;
    }

    /// Refuses a whole file that has only comments. It may be a picture, whose black tiles are drawn as `#`.
    pub fn check(self) -> Result<()> {
        if self.walk || !self.comment {
            return Ok(());
        }
        let cause = "this file has only comments, since all its lines start with `#`; if it is a picture, save it as \
                     RLE, and if it is meant to have no tiles, leave it empty";
        Err(Error::new(ErrorKind::Input, cause).at(Spot::within(b"", 0)))
    }
}

/// The parser's state between two characters, so that text can arrive in pieces.
#[derive(Debug, Default)]
pub(super) struct Grammar {
    /// Line ends so far.
    pub lines: u64,
    pub seen: LineKinds,
    /// Characters so far in this line.
    column: u64,
    line: Line,
    at: Hex,
    /// 1 after an `s`, -1 after an `n`, else 0.
    half_step: i64,
    /// Whether an open quote is a double one.
    quote: Option<bool>,
    in_comment: bool,
    after_cr: bool,
}

impl Grammar {
    /// At the start of a line. `after_cr` says that a line feed would belong to the line before.
    pub fn new(after_cr: bool) -> Grammar {
        Grammar { after_cr, ..Grammar::default() }
    }

    /// Where the walk of the present line stands, if it has one.
    pub fn open_walk(&self) -> Option<Hex> {
        (self.line != Line::Blank).then_some(self.at)
    }

    /// Where the fast scan would start, if it can take over before `next`.
    pub fn hand_over(&self, next: u8) -> Option<ScanStart> {
        match self.line {
            _ if self.in_comment || self.half_step != 0 || self.quote.is_some() => None,
            Line::Blank if self.column == 0 && !(self.after_cr && next == b'\n') => Some(ScanStart::Line),
            Line::Joined => Some(ScanStart::Walk(self.at)),
            _ => None,
        }
    }

    /// Takes over from a scan of `text`, and returns how many of its bytes are dealt with.
    pub fn take_back(&mut self, text: &[u8], scanned: Scanned) -> usize {
        /// So many letters hold two whole steps, even if the last starts a third.
        const SURELY_JOINED: usize = 4;
        let text = &text[..scanned.bytes];
        let Some(last) = text.last().map(u8::to_ascii_lowercase) else { return 0 };
        let line_start = memchr::memrchr2(b'\n', b'\r', text).map(|end| end + 1);
        self.seen.walk = self.seen.walk || text.iter().any(u8::is_ascii_alphabetic);
        if let Some(start) = line_start {
            let lines = self.lines + scanned.line_ends;
            *self = Grammar { lines, seen: self.seen, ..Grammar::new(text[start - 1] == b'\r') };
            if text.len() - start < SURELY_JOINED {
                return start;
            }
        }
        self.half_step = i64::from(last == b's') - i64::from(last == b'n');
        self.at = Hex::new(scanned.walk.q, scanned.walk.r - self.half_step);
        self.column += (text.len() - line_start.unwrap_or(0)) as u64;
        self.line = Line::Joined;
        self.after_cr = false;
        text.len()
    }

    /// Reads the character at `text[at]`, and returns its length. The rest of `text` serves only to word an error.
    #[inline]
    pub fn read(&mut self, text: &[u8], at: usize, flips: &mut Flips) -> Result<usize> {
        let byte = text[at];
        if std::mem::replace(&mut self.after_cr, byte == b'\r') && byte == b'\n' {
            return Ok(1);
        }
        if self.in_comment && !matches!(byte, b'\n' | b'\r' | 0) {
            self.column += u64::from(byte & 0xc0 != 0x80);
            return Ok(1);
        }
        let character = if byte.is_ascii() { Some(byte.into()) } else { first_character(&text[at..]) };
        let accepted = match character {
            Some(character) => self.accept(character, flips).map(|()| character.len_utf8()),
            None => Err(Fault::Binary),
        };
        accepted.map_err(|fault| self.error(fault, text, at))
    }

    /// Ends the last line. `text` is what came before, for an error.
    pub fn finish(&mut self, text: &[u8], flips: &mut Flips) -> Result<()> {
        self.end_line(flips).map_err(|fault| self.error(fault, text, text.len()))
    }

    #[inline]
    fn accept(&mut self, character: char, flips: &mut Flips) -> std::result::Result<(), Fault> {
        match (self.token(character), self.line) {
            (Token::Other, _) => return Err(Fault::Unexpected(character)),
            (Token::LineEnd, _) => {
                self.end_line(flips)?;
                self.lines += 1;
                return Ok(());
            }
            (Token::EastWest(_) | Token::SouthNorth(_), Line::SeparatedStep | Line::Closed) => {
                return Err(Fault::SeveralWalks);
            }
            (Token::EastWest(east), line) => {
                // Going south is going south-east, and north is north-west.
                self.at.q += if east == self.half_step { 0 } else { east };
                self.at.r += std::mem::take(&mut self.half_step);
                self.line = match line {
                    Line::Blank => Line::OneStep,
                    Line::Separated => Line::SeparatedStep,
                    _ => Line::Joined,
                };
            }
            _ if self.half_step != 0 => return Err(Fault::HalfStep),
            (Token::SouthNorth(south), _) => self.half_step = south,
            (Token::Separator, Line::OneStep | Line::SeparatedStep) => self.line = Line::Separated,
            (Token::Separator, Line::Joined) => self.line = Line::Closed,
            (Token::Separator, _) => {}
            (Token::Quote { double }, Line::Blank) if self.quote.is_none() => self.quote = Some(double),
            (Token::Quote { double }, line) if self.quote == Some(double) => {
                if line == Line::Blank {
                    return Err(Fault::EmptyQuotes);
                }
                self.quote = None;
                self.line = Line::Closed;
            }
            (Token::Quote { .. } | Token::Comment, _) if self.quote.is_some() => return Err(Fault::OpenQuote),
            (Token::Quote { .. }, Line::Closed | Line::Separated) => return Err(Fault::SeveralWalks),
            (Token::Quote { .. }, _) => return Err(Fault::Unexpected(character)),
            (Token::Comment, _) => {
                self.in_comment = true;
                self.seen.comment = true;
            }
        }
        self.column += 1;
        Ok(())
    }

    #[inline]
    fn token(&self, character: char) -> Token {
        match character {
            'e' | 'E' => Token::EastWest(1),
            'w' | 'W' => Token::EastWest(-1),
            's' | 'S' => Token::SouthNorth(1),
            'n' | 'N' => Token::SouthNorth(-1),
            '\n' | '\r' => Token::LineEnd,
            ' ' | '\t' | ',' | ';' | '\u{a0}' | '\u{2007}' | '\u{202f}' => Token::Separator,
            // Joining two files leaves the second one's byte order mark at the start of a line.
            '\u{feff}' if self.column == 0 => Token::Separator,
            '"' | '\u{201c}' | '\u{201d}' => Token::Quote { double: true },
            '\'' | '\u{2018}' | '\u{2019}' => Token::Quote { double: false },
            '#' => Token::Comment,
            _ => Token::Other,
        }
    }

    fn end_line(&mut self, flips: &mut Flips) -> std::result::Result<(), Fault> {
        if self.half_step != 0 {
            return Err(Fault::HalfStep);
        }
        if self.quote.is_some() {
            return Err(Fault::OpenQuote);
        }
        if self.line != Line::Blank {
            flips.flip(self.at);
            self.seen.walk = true;
        }
        self.line = Line::Blank;
        self.at = Hex::ORIGIN;
        self.column = 0;
        self.in_comment = false;
        Ok(())
    }

    #[cold]
    fn error(&self, fault: Fault, text: &[u8], at: usize) -> Error {
        let letter = if self.half_step > 0 { 's' } else { 'n' };
        let ahead = text[at..].split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        let ahead = &ahead[..ahead.len().min(64)];
        let is_prose =
            ahead.iter().any(|byte| byte.is_ascii_alphabetic() && !b"ewns".contains(&byte.to_ascii_lowercase()));
        // In a file without walks, this advice would lead to a count of 0.
        let later = &text[memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |end| at + end)..];
        let advice = if has_walk(later) { "; if this line is a title or a note, start it with `#`" } else { "" };
        let hint = if is_prose { advice } else { "" };
        let is_split = String::from_utf8_lossy(ahead)
            .trim_start_matches(|character| self.token(character) == Token::Separator)
            .starts_with(['e', 'w', 'E', 'W']);
        let cause = match fault {
            Fault::HalfStep if is_split => {
                format!("a separator splits a step after `{letter}`; expected `{letter}e` or `{letter}w`{hint}")
            }
            Fault::HalfStep => {
                format!(
                    "a bare `{letter}`; expected `{letter}e` or `{letter}w` (is the grid flat-topped, or the line cut short?){hint}"
                )
            }
            Fault::SeveralWalks => {
                format!("several walks on one line; expected a line for each, or separators between all steps{hint}")
            }
            Fault::OpenQuote => "the quote is not closed; expected a matching one after the walk".to_owned(),
            Fault::EmptyQuotes => {
                "the quotes are empty; write `ew` to flip the reference tile, or remove the line".to_owned()
            }
            Fault::Unexpected(character)
                if !character.is_control() && !text[at..].iter().take(64).any(|&byte| byte == 0) =>
            {
                let expected = if self.half_step == 0 {
                    EXPECTED.to_owned()
                } else {
                    format!("expected `e` or `w` after `{letter}`")
                };
                format!("unexpected {character:?}; {expected}{advice}")
            }
            Fault::Unexpected(_) | Fault::Binary => {
                format!(
                    "this is not text: a binary or encrypted file, or an encoding other than UTF-8 or UTF-16 with a BOM; {EXPECTED}"
                )
            }
        };
        // Half a step is the fault of its letter, not of what follows.
        let back = usize::from(matches!(fault, Fault::HalfStep));
        Error::new(ErrorKind::Input, cause).at(Spot::new(
            self.lines + 1,
            self.column + 1 - back as u64,
            text,
            at.saturating_sub(back),
        ))
    }
}

/// Whether any line of `text` is a walk.
pub(in crate::format) fn has_walk(text: &[u8]) -> bool {
    let mut flips = Flips::new();
    text.split(|byte| b"\r\n".contains(byte)).any(|line| {
        let mut grammar = Grammar::new(false);
        let is_valid = String::from_utf8_lossy(line)
            .chars()
            .take_while(|&c| c != '#')
            .all(|c| grammar.accept(c, &mut flips).is_ok());
        is_valid && grammar.open_walk().is_some() && grammar.end_line(&mut flips).is_ok()
    })
}

#[derive(Clone, Copy)]
enum Fault {
    HalfStep,
    SeveralWalks,
    OpenQuote,
    EmptyQuotes,
    Unexpected(char),
    Binary,
}
