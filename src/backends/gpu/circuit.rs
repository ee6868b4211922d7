//! A rule as WGSL.
//!
//! WGSL has no operations of three inputs. A driver's compiler has to find them, and so the gates are spelt as
//! NVIDIA's recognises them.

use itertools::{Itertools, iproduct};

use crate::rule::Rule;

const FATE_OF_TOTALS: &str = "fn fate(centre: Strip, ones: Strip, a: Strip, b: Strip, c: Strip) -> Strip";

/// The default rule's last gates. If "exactly one of three" were spelt with `a ^ b ^ c`, the circuit would take 8
/// instructions and not 6.
const DEFAULT_FATE: &str =
    "    let two_or_three = (a | b) ^ (c | (a & b));\n    return two_or_three & (~ones | centre);";

const FATE_OF_LETTERS: &str =
    "fn fate(centre: Strip, ones: Strip, twos: Strip, fours: Strip, not_alternate: Strip, not_pairs: Strip) -> Strip";

const WHITE: &str = "Strip(0u)";
const BLACK: &str = "~Strip(0u)";

/// What the shader knows of a neighbourhood, and the tile's next colour.
struct Case {
    inputs: Vec<bool>,
    is_black_next: bool,
}

/// Defines `Above` and `next_day`.
pub(super) fn circuit(rule: Rule) -> String {
    let (adders, signature, body) = if rule.with_torus(None) == Rule::default() {
        (include_str!("totals.wgsl"), FATE_OF_TOTALS, DEFAULT_FATE.to_owned())
    } else if rule.is_totalistic() {
        (include_str!("totals.wgsl"), FATE_OF_TOTALS, fate_of_totals(rule))
    } else {
        (include_str!("letters.wgsl"), FATE_OF_LETTERS, fate_of_letters(rule))
    };
    format!("{adders}\n// {rule}\n{signature} {{\n{body}\n}}\n")
}

fn fate_of_totals(rule: Rule) -> String {
    let cases = cases(rule, |centre, ring| {
        let [fours, twos, ones] = bits_of_count(ring.into_iter().chain([centre]));
        vec![centre, fours, twos, ones]
    });
    let fate = decide(&["centre", "fours", "twos", "ones"], cases.iter().collect());
    format!("    let twos = odd(a, b, c);\n    let fours = most(a, b, c);\n    return {fate};")
}

fn fate_of_letters(rule: Rule) -> String {
    let cases = cases(rule, |centre, ring| {
        let [fours, twos, ones] = bits_of_count(ring.into_iter());
        let alternates = (0..2).any(|first| ring[first..].iter().step_by(2).all_equal());
        let pairs_agree = (0..3).map(|side| ring[side] == ring[side + 3]).all_equal();
        vec![fours, twos, ones, !alternates, !pairs_agree, centre]
    });
    let names = ["fours", "twos", "ones", "not_alternate", "not_pairs", "centre"];
    format!("    return {};", decide(&names, cases.iter().collect()))
}

/// The bits of the number of black `tiles`, from the highest.
fn bits_of_count(tiles: impl Iterator<Item = bool>) -> [bool; 3] {
    let black = tiles.filter(|&is_black| is_black).count();
    [4, 2, 1].map(|bit| black & bit != 0)
}

/// All 128 neighbourhoods. `inputs` maps a tile and its ring of neighbours to what the shader knows of them.
fn cases(rule: Rule, inputs: impl Fn(bool, [bool; 6]) -> Vec<bool>) -> Vec<Case> {
    let case = |(centre, neighbours): (bool, u8)| {
        let ring = std::array::from_fn(|side| neighbours >> side & 1 == 1);
        Case { inputs: inputs(centre, ring), is_black_next: rule.is_black_next_among(centre, ring) }
    };
    iproduct!([false, true], 0..64).map(case).collect()
}

/// An expression that gives the colours of `cases`, which differ only in their last inputs. Those have these `names`.
fn decide(names: &[&str], cases: Vec<&Case>) -> String {
    if let Ok(is_black) = cases.iter().map(|case| case.is_black_next).all_equal_value() {
        return if is_black { BLACK } else { WHITE }.to_owned();
    }
    let (name, later) = names.split_first().expect("the inputs decide the colour");
    let (set, clear): (Vec<&Case>, _) = cases.iter().partition(|case| case.inputs[case.inputs.len() - names.len()]);
    if set.is_empty() || clear.is_empty() {
        return decide(later, cases);
    }
    match (decide(later, set).as_str(), decide(later, clear).as_str()) {
        (set, clear) if set == clear => set.to_owned(),
        (BLACK, WHITE) => (*name).to_owned(),
        (WHITE, BLACK) => format!("~{name}"),
        (set, WHITE) => format!("({name} & {set})"),
        (WHITE, clear) => format!("(~{name} & {clear})"),
        (BLACK, clear) => format!("({name} | {clear})"),
        (set, BLACK) => format!("(~{name} | {set})"),
        (set, clear) => format!("pick({name}, {set}, {clear})"),
    }
}
