//! The lines of an RLE that say where, when and under which rule the pattern is.

use crate::error::{Error, ErrorKind, Result};
use crate::geometry::{Span, Torus};
use crate::rule::Rule;
use crate::support::days::check_day;
use crate::text::{quoted, trim_start};

#[derive(Debug, Default)]
pub(super) struct Header {
    /// Golly's coordinates of the top left corner.
    position: Option<(i64, i64)>,
    /// Width and height.
    size: Option<(u64, u64)>,
    pub generation: u64,
    /// The caller's rule, or else the one in the `x = ...` line.
    pub rule: Option<Rule>,
    /// The caller's rule stands, so the file's need not even be one that we can run.
    rule_is_given: bool,
}

impl Header {
    pub fn new(rule: Option<Rule>) -> Header {
        Header { rule, rule_is_given: rule.is_some(), ..Header::default() }
    }

    /// Golly's coordinates of the top left corner. On a torus without `Pos`, Golly centres a
    /// pattern whose size is given and fits, and else starts at the torus's own corner.
    pub fn corner(&self) -> (i64, i64) {
        let on_torus = |torus: Torus| {
            let fits = |(width, height): &(u64, u64)| {
                (1..=torus.width()).contains(width) && (1..=torus.height()).contains(height)
            };
            let (width, height) = self.size.filter(fits).unwrap_or((torus.width(), torus.height()));
            (Span::centred(width).low, Span::centred(height).low)
        };
        self.position.or(self.rule.and_then(Rule::torus).map(on_torus)).unwrap_or_default()
    }

    /// The number of rows, unless the header does not give it.
    pub fn height(&self) -> Option<u64> {
        self.size.map(|(_, height)| height)
    }

    /// Whether a line that starts like this is more than a comment.
    pub fn is_directive(line: &[u8]) -> bool {
        !line.starts_with(b"#")
            || line.starts_with(b"#CXRLE")
            || Header::rule_comment(&String::from_utf8_lossy(line)).is_some()
    }

    /// The rule in a `#r` line. Without a space it must be a valid one, so that `#remark` is a comment.
    pub fn rule_comment(line: &str) -> Option<&str> {
        line.strip_prefix("#r").filter(|rule| rule.starts_with(' ') || rule.parse::<Rule>().is_ok())
    }

    /// Reads an `x = ...` or `#CXRLE` line.
    pub fn read_line(&mut self, line: &str) -> Result<()> {
        if let Some(fields) = line.strip_prefix("#CXRLE") {
            return tighten(fields).split(' ').try_for_each(|field| self.read_field(field));
        }
        let line = line.split_once('#').map_or(line, |(header, _comment)| header);
        // The size is not trusted, but anything else on the line could be lost pattern data.
        let (size, rule) = match line.to_ascii_lowercase().find("rule") {
            Some(at) => (&line[..at], Some(line[at + "rule".len()..].trim_start())),
            None => (line, None),
        };
        let side = |key: &str| {
            let mut fields = size.split(',').filter_map(|field| field.split_once('='));
            fields.find(|field| field.0.trim().eq_ignore_ascii_case(key)).and_then(|field| field.1.trim().parse().ok())
        };
        self.size = side("x").zip(side("y"));
        // Golly ignores the offsets `h` and `v` that some programs add.
        let is_size = size.chars().all(|c| c.is_ascii_digit() || c.is_whitespace() || "xyhvXYHV=,-".contains(c));
        match rule.map(|rule| rule.strip_prefix('=')) {
            None if is_size => Ok(()),
            Some(Some(rule)) if is_size && !rule.contains(['$', '!']) => {
                self.set_rule(without_offsets(rule).trim().trim_end_matches(','))
            }
            _ => {
                Err(invalid("expected a header such as `x = 3, y = 2, rule = B2/S12H` on a line of its own".to_owned()))
            }
        }
    }

    fn set_rule(&mut self, text: &str) -> Result<()> {
        if !self.rule_is_given {
            self.rule = Some(text.parse()?);
        }
        Ok(())
    }

    fn read_field(&mut self, field: &str) -> Result<()> {
        let expected = |form: &str| invalid(format!("cannot read {}; expected {form}", quoted(field)));
        let (key, value) = field.split_once('=').unwrap_or((field, ""));
        if key.eq_ignore_ascii_case("Pos") {
            let position = value.split_once(',').and_then(|(x, y)| Some((x.parse().ok()?, y.parse().ok()?)));
            self.position =
                Some(position.ok_or_else(|| expected("Pos=x,y with whole numbers that do not overflow 64 bits"))?);
        } else if key.eq_ignore_ascii_case("Gen") {
            self.generation =
                check_day(value.parse().map_err(|_| expected("Gen=n with a whole number from 0 to 1e18"))?)?;
        }
        Ok(())
    }
}

/// Whether `line` starts as an `x = ...` line does.
pub(in crate::format) fn starts_header(line: &[u8]) -> bool {
    matches!(line, [b'x' | b'X', after @ ..] if trim_start(after).starts_with(b"="))
}

/// Whether `line` has runs of tiles, and nothing else, up to its end or a `!`.
pub(in crate::format) fn is_runs(line: &[u8]) -> bool {
    let runs = line.split(|&byte| byte == b'!').next().unwrap_or_default().trim_ascii_end();
    runs.iter().all(|byte| b"0123456789bo.A$".contains(byte)) && runs.iter().any(|byte| b"o$".contains(byte))
}

/// `text` without the fields `, h = 1` and `, v = 2` at its end.
fn without_offsets(text: &str) -> &str {
    let is_offset = |field: &str| {
        field.split_once('=').is_some_and(|(key, value)| {
            matches!(key.trim(), "h" | "v" | "H" | "V") && value.trim().parse::<i128>().is_ok()
        })
    };
    text.rsplit_once(',').filter(|(_, field)| is_offset(field)).map_or(text, |(before, _)| without_offsets(before))
}

/// `text` with single spaces between its fields and none within them.
fn tighten(text: &str) -> String {
    let spaced = text.split_whitespace().collect::<Vec<_>>().join(" ");
    spaced.replace(" =", "=").replace("= ", "=").replace(" ,", ",").replace(", ", ",")
}

fn invalid(cause: String) -> Error {
    Error::new(ErrorKind::Input, cause)
}
