//! Rules as text, in Golly's notation.

use std::fmt;
use std::str::FromStr;

use super::{NEIGHBOURS, Rule};
use crate::error::{Error, ErrorKind, Result};
use crate::text::quoted;

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = |black: bool| -> String {
            (0..=NEIGHBOURS).filter(|&n| self.is_black_next(black, n)).map(|n| char::from(b'0' + n)).collect()
        };
        f.pad(&format!("B{}/S{}H", digits(false), digits(true)))
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Rule> {
        let compact: String = text.split_whitespace().collect();
        parse(&compact.to_ascii_lowercase())
            .map_err(|cause| Error::new(ErrorKind::Rule, format!("the rule {} {cause}", quoted(text.trim()))))
    }
}

fn parse(text: &str) -> std::result::Result<Rule, &'static str> {
    const UNKNOWN: &str = "is not a hexagonal birth/survival rule such as B2/S12H";
    let (text, bounds) = text.split_once(':').unwrap_or((text, ""));
    if !bounds.is_empty() {
        return Err("has a bounded-grid suffix, and the floor is endless");
    }
    if text.starts_with("map") {
        return Err("is a non-totalistic MAP rule, which is not supported");
    }
    let only = |others: &str| text.chars().all(|c| c.is_ascii_digit() || others.contains(c));
    if only("bscghv/") && (text.matches('/').count() > 1 || text.contains("/c") || text.starts_with('g')) {
        return Err("is a multi-state (Generations) rule, and tiles are only black or white");
    }
    let has_numbers = text.contains(|c: char| c.is_ascii_digit());
    let Some(body) = text.strip_suffix('h') else {
        let square = text == "life" || has_numbers && only("bsv/_-ceaiknjqrytwz");
        return Err(if square { "is a square-grid rule: a hexagonal one ends in H, as B2/S12H does" } else { UNKNOWN });
    };
    if has_numbers && only("bsh/_-omp") && body.contains(['o', 'm', 'p']) {
        return Err("is non-totalistic (o, m, p), which is not supported");
    }
    let (birth, survival) = split_parts(body).ok_or(UNKNOWN)?;
    let numbers = |part: &str| part.chars().map(|c| c.to_digit(10).map(|n| n as u8)).collect::<Option<Vec<u8>>>();
    Rule::from_numbers(&numbers(birth).ok_or(UNKNOWN)?, &numbers(survival).ok_or(UNKNOWN)?)
}

/// The birth and survival parts without their letters. With no letters, survival comes first.
fn split_parts(body: &str) -> Option<(&str, &str)> {
    let (first, second) = body.split_once('/').or_else(|| {
        let last_letter = body.rfind(['b', 's'])?;
        body.starts_with(['b', 's']).then(|| body.split_at(last_letter))
    })?;
    let birth_first = first.starts_with('b') || second.starts_with('s');
    let (birth, survival) = if birth_first { (first, second) } else { (second, first) };
    Some((birth.strip_prefix('b').unwrap_or(birth), survival.strip_prefix('s').unwrap_or(survival)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_gollys_spellings() {
        let same = [
            "B2/S12H", "b2s12h", "12/2H", "S12/B2H", "B2/S21H", "B2/12H", "12/B2H", "S12/2H", "2/S12H", "B22/S12H",
            "S12B2H", "B2/S12H:",
        ];
        let others = [
            ("B2/SH", "B2/SH"),
            ("B2H", "B2/SH"),
            ("/2H", "B2/SH"),
            ("S12H", "B/S12H"),
            ("12/H", "B/S12H"),
            ("/H", "B/SH"),
        ];
        for (text, canonical) in same.map(|text| (text, "B2/S12H")).into_iter().chain(others) {
            assert_eq!(text.parse::<Rule>().unwrap().to_string(), canonical, "{text}");
        }
    }

    #[test]
    fn refuses_by_name() {
        for (text, name) in [
            ("B3/S23", "square-grid"),
            ("B2/S12V", "square-grid"),
            ("B2-a/S12", "square-grid"),
            ("Life", "square-grid"),
            ("B02/S12H", "B0"),
            ("B2/S12H:T20,20", "bounded-grid"),
            ("B2o/S2m34H", "non-totalistic"),
            ("MAPFgFoF2gXgH5oF4B+gH4A6A", "non-totalistic"),
            ("12/2/3H", "multi-state"),
            ("B2/S12/C3H", "multi-state"),
            ("B2/S17H", "above 6"),
            ("B2/B3H", "not a hexagonal"),
            ("2S12H", "not a hexagonal"),
            ("2H", "not a hexagonal"),
            ("WireWorld", "not a hexagonal"),
            ("", "not a hexagonal"),
        ] {
            let error = text.parse::<Rule>().unwrap_err();
            assert!(error.message().contains(name), "{text}: {error}");
        }
    }
}
