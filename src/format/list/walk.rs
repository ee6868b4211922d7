//! A single walk.

use super::grammar::Grammar;
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Hex;
use crate::stencil::kernel::Flips;

impl Hex {
    /// The tile at which a walk ends. It is written as a line of a tile list is.
    ///
    /// ```
    /// use hexfloor::Hex;
    ///
    /// assert_eq!(Hex::from_walk("esenee")?, Hex::new(3, 0));
    /// assert!(Hex::from_walk("esn").is_err());
    /// # Ok::<(), hexfloor::Error>(())
    /// ```
    pub fn from_walk(walk: &str) -> Result<Hex> {
        end_of_walk(walk.as_bytes())
    }
}

pub(in crate::format) fn end_of_walk(walk: &[u8]) -> Result<Hex> {
    let text = walk.trim_ascii_end();
    let mut grammar = Grammar::new(false);
    let mut flips = Flips::new();
    let mut at = 0;
    while at < text.len() {
        at += grammar.read(text, at, &mut flips)?;
    }
    let end = grammar.open_walk().filter(|_| grammar.lines == 0);
    grammar.finish(text, &mut flips)?;
    end.ok_or_else(|| Error::new(ErrorKind::Input, "expected one walk on one line; the reference tile is `ew`"))
}
