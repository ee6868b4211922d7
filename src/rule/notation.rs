//! Rules as text, in Golly's notation.

use std::fmt;
use std::str::FromStr;

use super::ring::{CLASSES, NEIGHBOURS, Rings, with_number};
use super::{ABOVE_SIX, Parsed, Rule, map};
use crate::error::{Error, ErrorKind, Result};
use crate::geometry::Torus;
use crate::text::quoted;

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let half = |black: bool| -> String {
            let number = |n: u8| {
                let classes = CLASSES.iter().filter(|class| class.number == n && class.rings & self.rings(black) != 0);
                match classes.map(|class| class.letter).collect::<String>() {
                    _ if self.is_black_next(black, n) => n.to_string(),
                    letters if letters.is_empty() => letters,
                    letters => format!("{n}{letters}"),
                }
            };
            (0..=NEIGHBOURS).map(number).collect()
        };
        f.pad(&format!("B{}/S{}H{}", half(false), half(true), self.bounds()))
    }
}

impl Rule {
    pub(super) fn bounds(self) -> String {
        self.torus.map(|torus| format!(":{torus}")).unwrap_or_default()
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
        parse(&compact)
            .map_err(|cause| Error::new(ErrorKind::Rule, format!("the rule {} {cause}", quoted(text.trim()))))
    }
}

const UNKNOWN: &str = "is not a hexagonal birth/survival rule, which is B and digits, /S and digits, then H";
const MULTI_STATE: &str = "is a multi-state (Generations) rule, and tiles are only black or white";
const SQUARE: &str = "is a square-grid rule; a hexagonal one ends in H";

fn parse(text: &str) -> Parsed<Rule> {
    let (text, bounds) = text.split_once(':').unwrap_or((text, ""));
    let torus = parse_bounds(&bounds.to_ascii_lowercase())?;
    let rule = match text.split_at_checked(3) {
        Some((start, cases)) if start.eq_ignore_ascii_case("map") => map::parse(cases),
        _ => parse_unbounded(&text.to_ascii_lowercase()),
    };
    Ok(rule?.with_torus(torus))
}

/// What follows the colon. A side of 0 is endless, and one side stands for both.
fn parse_bounds(bounds: &str) -> Parsed<Option<Torus>> {
    let sides = match bounds.split_at_checked(1).unwrap_or((bounds, "")) {
        ("", _) | ("p", "0" | "0,0") => return Ok(None),
        ("t", sides) if sides.contains(['+', '-']) => {
            return Err("is on a torus with shifted edges, which is not supported");
        }
        ("t", sides) => sides,
        ("p", _) => return Err("is on a bounded plane, and the only bounded grid that is supported is the torus"),
        ("k", _) => return Err("is on a Klein bottle, and the only bounded grid that is supported is the torus"),
        ("c", _) => return Err("is on a cross-surface, and the only bounded grid that is supported is the torus"),
        ("s", _) => return Err("is on a sphere, and the only bounded grid that is supported is the torus"),
        _ => "",
    };
    let (width, height) = sides.split_once(',').unwrap_or((sides, sides));
    let side = |text: &str| match !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
        true => Ok(text.parse().unwrap_or(u64::MAX)),
        false => Err("has an unknown suffix; a torus is :T and its width, a comma and its height"),
    };
    match (side(width)?, side(height)?) {
        (0, 0) => Ok(None),
        (0, _) | (_, 0) => Err("is on a tube, a torus with one endless side, which is not supported"),
        (width, height) => Torus::new(width, height).map(Some).or(Err("is on a torus with a side longer than 2e9")),
    }
}

fn parse_unbounded(text: &str) -> Parsed<Rule> {
    // Golly's rule tables for some of these rules spell them in their names.
    if let Some(Ok(rule)) =
        text.strip_prefix("hex-").filter(|name| name.starts_with('b')).map(|name| parse_halves(&name.replace('_', "/")))
    {
        return Ok(rule);
    }
    if text.ends_with("history") || text.ends_with("super") || text.ends_with("investigator") {
        return Err("is a History rule or one like it, whose extra states are not supported");
    }
    if text.starts_with('r') && text.contains(',') {
        return parse_with_range(text);
    }
    // CAViewer names the neighbourhood in a field of its own.
    let text =
        without_two_states(&text.strip_suffix("/nh").map_or_else(|| text.to_owned(), |rule| format!("{rule}h")))?;
    let only = |others: &str| text.chars().all(|c| c.is_ascii_digit() || others.contains(c));
    let has_numbers = text.contains(|c: char| c.is_ascii_digit());
    if text == "life" || has_numbers && only("bsv/_-ceaiknjqrytwz") {
        return Err(SQUARE);
    }
    if !only("bsh/_-omp") && text.starts_with(char::is_alphabetic) && !text.contains('/') {
        return Err("is not a hexagonal birth/survival rule; it may name a rule table, and those are not supported");
    }
    parse_halves(&text.strip_suffix('h').ok_or(UNKNOWN)?.replace('_', "/"))
}

fn parse_halves(body: &str) -> Parsed<Rule> {
    let (birth, survival) = split_halves(body).ok_or(UNKNOWN)?;
    Rule::from_rings(parse_rings(&birth.replacen('b', "", 1))?, parse_rings(&survival.replacen('s', "", 1))?)
}

/// Digits, each perhaps followed by the letters that it is limited to, or by `-` and those that it lacks.
fn parse_rings(mut text: &str) -> Parsed<Rings> {
    let mut rings = 0;
    while let Some(first) = text.chars().next() {
        let number = first.to_digit(10).ok_or(UNKNOWN)? as u8;
        if number > NEIGHBOURS {
            return Err(ABOVE_SIX);
        }
        let (is_negated, after) = text[1..].strip_prefix('-').map_or((false, &text[1..]), |after| (true, after));
        text = after.trim_start_matches(['o', 'm', 'p']);
        let letters = &after[..after.len() - text.len()];
        let is_named = |letter: &str| !letter.is_empty() && letters.contains(letter);
        let named: Rings = CLASSES
            .iter()
            .filter(|class| class.number == number && is_named(class.letter))
            .map(|class| class.rings)
            .sum();
        rings |= match (letters, is_negated) {
            ("", false) => with_number(number),
            ("", true) => return Err("has a `-` that is not followed by o, m or p"),
            _ if named == 0 => return Err("has a letter after a number other than 2, 3 and 4"),
            (_, true) => with_number(number) & !named,
            (_, false) => named,
        };
    }
    Ok(rings)
}

/// A Generations rule of two states is a plain one: `34/2/2h`, `b2/s34/c2h` and `g2b2s34h`.
fn without_two_states(text: &str) -> Parsed<String> {
    let is_digit = |c: char| c.is_ascii_digit();
    if !text.chars().all(|c| is_digit(c) || "bscghv/omp-".contains(c)) {
        return Ok(text.to_owned());
    }
    let third_field = || text.match_indices('/').nth(1).map(|(at, _)| at);
    let start = text.starts_with('g').then_some(0).or(text.find("/c")).or(text.find("/g")).or_else(third_field);
    let Some(start) = start else { return Ok(text.to_owned()) };
    let states = text[start..].trim_start_matches(['/', 'c', 'g']);
    let after = states.trim_start_matches(is_digit);
    if &states[..states.len() - after.len()] != "2" {
        return Err(MULTI_STATE);
    }
    Ok(format!("{}{after}", &text[..start]).trim_start_matches(|c| c == '/' && start == 0).to_owned())
}

/// The notation for wider neighbourhoods: `r1,c2,s3-4,6,b2,nh`, or `r1,c0,m0,s3..4,b2..2,nh`.
fn parse_with_range(text: &str) -> Parsed<Rule> {
    let mut birth = Vec::new();
    let mut survival = Vec::new();
    let mut letter = 'r';
    let mut counts_itself = false;
    let mut is_hexagonal = false;
    for item in text.split(',') {
        // An item without a letter adds to the list before it.
        letter = item.chars().next().filter(char::is_ascii_alphabetic).unwrap_or(letter);
        match (letter, item.strip_prefix(letter).unwrap_or(item)) {
            ('r', "1") | ('c', "0" | "1" | "2") | ('m', "0") | ('b' | 's', "") => {}
            ('r', _) => return Err("has a range other than 1, and only the six nearest neighbours are supported"),
            ('c', _) => return Err(MULTI_STATE),
            ('m', "1") => counts_itself = true,
            ('n', "h") => is_hexagonal = true,
            ('n', "m" | "n") => is_hexagonal = false,
            ('n', _) => return Err("has a neighbourhood of its own, and only NH, the six nearest tiles, is supported"),
            ('b' | 's', range) => {
                let (low, high) = range.split_once("..").or_else(|| range.split_once('-')).unwrap_or((range, range));
                let (low, high): (u8, u8) =
                    low.parse().ok().zip(high.parse().ok()).filter(|(low, high)| low <= high).ok_or(UNKNOWN)?;
                let numbers = if letter == 'b' { &mut birth } else { &mut survival };
                numbers.extend(low..=high);
            }
            _ => return Err(UNKNOWN),
        }
    }
    if !is_hexagonal {
        return Err("is a square-grid rule; a hexagonal one ends in NH");
    }
    survival = survival.into_iter().filter_map(|number| number.checked_sub(counts_itself.into())).collect();
    Rule::from_numbers(&birth, &survival)
}

/// The birth and the survival part, each with its letter if it has one. With no letters, survival comes first.
fn split_halves(body: &str) -> Option<(&str, &str)> {
    let (first, second) = body.split_once('/').or_else(|| {
        let last_letter = body.rfind(['b', 's'])?;
        body.starts_with(['b', 's']).then(|| body.split_at(last_letter))
    })?;
    Some(if first.contains('b') || second.contains('s') { (first, second) } else { (second, first) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_gollys_spellings() {
        let same = [
            "B2/S12H",
            "b2s12h",
            "12/2H",
            "S12/B2H",
            "B2/S21H",
            "B2/12H",
            "12/B2H",
            "S12/2H",
            "2/S12H",
            "B22/S12H",
            "S12B2H",
            "B2/S12H:",
            "2B/S12H",
            "12S/2BH",
            "B2/S12H:T0,0",
            "B2/S12H:P0",
            "12/2/2H",
            "B2/S12/C2H",
            "B2/S12/G2H",
            "g2b2s12h",
            "G2/B2/S12H",
            "R1,C2,S1-2,B2,NH",
            "B2omp/S12-o2oH",
            "B2_S12H",
            "B2/S12/NH",
            "B2/S12/C2/NH",
            "R1,C0,S1,2,B2,NH",
            "R1,C0,M1,S2..3,B2..2,NH",
        ];
        let others = [
            ("B2/SH", "B2/SH"),
            ("B2H", "B2/SH"),
            ("b2-ps2h", "B2om/S2H"),
            ("B2-p_S2-m4H", "B2om/S2op4H"),
            ("2m34/2oH", "B2o/S2m34H"),
            ("Hex-B2omS2", "B2om/S2H"),
            ("MAPFAMgVwhXAP4AP4B+gH4A6A==:T9", "B2o/S2m34H:T9,9"),
            ("MAPFgFoF2gXgH5oF4B+gH4A6A", "B2/S34H"),
            ("b2h:t7", "B2/SH:T7,7"),
            ("B2H:T1, 30", "B2/SH:T1,30"),
            ("/2H", "B2/SH"),
            ("S12H", "B/S12H"),
            ("12/H", "B/S12H"),
            ("/H", "B/SH"),
            ("/2/2H", "B2/SH"),
            ("R1,C2,S,B2,4-6,NH", "B2456/SH"),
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
            ("B2/S12H:P20,20", "bounded plane"),
            ("B2/S12H:K20*,20", "Klein bottle"),
            ("B2/S12H:C20,20", "cross-surface"),
            ("B2/S12H:S20", "sphere"),
            ("B2/S12H:T20+1,20", "shifted"),
            ("B2/S12H:T20,", "unknown suffix"),
            ("B2/S12H:\u{e9}", "unknown suffix"),
            ("B2/S12H:T1,2000000001", "2e9"),
            ("B2o/S1mH", "other than 2, 3 and 4"),
            ("B2-/S2H", "not followed"),
            ("B2o/S2m34", "not a hexagonal"),
            ("B2o/S2/C3H", "multi-state"),
            ("B2a/S2H", "not a hexagonal"),
            ("MAPFAMgVwhXAP4AP4B+gH4A7A", "not isotropic"),
            ("MAPlAMgVwhXAP4AP4B+gH4A6A", "B0"),
            ("MAPAAD//w", "square grid"),
            ("MAPFAMg", "22 characters"),
            ("12/2/3H", "multi-state"),
            ("B2/S12/C3H", "multi-state"),
            ("B2/S17H", "above 6"),
            ("B2/B3H", "not a hexagonal"),
            ("2S12H", "not a hexagonal"),
            ("2H", "not a hexagonal"),
            ("WireWorld", "rule table"),
            ("Hex-B2oS2m34-3state", "rule table"),
            ("B2/S34HHistory", "History"),
            ("LifeHistory", "History"),
            ("R2,C2,S3-4,B2,NH", "range"),
            ("R1,C3,S3-4,B2,NH", "multi-state"),
            ("R1,C2,S3-4,B2", "square-grid"),
            ("R1,C2,S3-4,B0,NH", "B0"),
            ("12/2/22H", "multi-state"),
            ("12/2/2", "square-grid"),
            ("B2/S12H:T0,5", "tube"),
            ("", "not a hexagonal"),
        ] {
            let error = text.parse::<Rule>().unwrap_err();
            assert!(
                error.message().contains(name) && !error.message().replacen(text, "", 1).contains("S12"),
                "{text}: {error}"
            );
        }
    }
}
