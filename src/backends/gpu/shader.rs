//! Puts a shader together: its constants, the files beside this one, and what follows from the rule and the days.

use itertools::Itertools;

use super::GpuTuning;
use super::circuit::circuit;
use crate::rule::Rule;

/// The rows that a thread interleaves or gathers. It adds to the tally once for all of them.
pub(super) const TRANSFER_ROWS: u32 = 32;

/// What a shader does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    /// From plain rows to strips.
    Interleave,
    /// From strips to plain rows.
    Gather,
    /// One pass.
    Sweep {
        /// The rule, whose torus is ignored.
        rule: Rule,
        /// At most [`GpuTuning::pass_days`].
        days: usize,
        /// Whether it counts all of its days.
        counts: bool,
    },
}

impl Program {
    /// The function at which it starts.
    pub fn entry_point(self) -> &'static str {
        match self {
            Program::Interleave => "interleave",
            Program::Gather => "gather",
            Program::Sweep { .. } => "sweep",
        }
    }

    /// The shader's source in WGSL.
    pub fn source(self, tuning: &GpuTuning) -> String {
        let constants = format!("const HALO = {}u;\nconst WORKGROUP = {}u;\n", tuning.halo_bits(), tuning.workgroup);
        let start = [&constants, include_str!("strip.wgsl"), include_str!("evidence.wgsl")].join("\n");
        match self {
            Program::Interleave | Program::Gather => {
                let constants = format!("const ROWS = {TRANSFER_ROWS}u;\n");
                [&start, &constants, include_str!("transfer.wgsl")].join("\n")
            }
            Program::Sweep { rule, days, counts } => {
                let constants = format!("const DAYS = {days}u;\nconst COUNTS = {counts};\n");
                [&start, &constants, include_str!("sweep.wgsl"), &circuit(rule), &each_day(days)].join("\n")
            }
        }
    }
}

/// The code for each of the `days`, written out. A driver that did not unroll a loop over them would keep its arrays in
/// memory.
fn each_day(days: usize) -> String {
    let sweeps = (0..days).map(|day| format!("    row = one_day({day}u, loaded, row);")).join("\n");
    let counts = (0..days).map(|day| format!("    add_count({day}u);")).join("\n");
    format!(
        "fn all_days(loaded: u32, below: Strip) -> Strip {{\n    var row = below;\n{sweeps}\n    return row;\n}}\n\n\
         fn add_counts() {{\n{counts}\n}}\n"
    )
}

#[cfg(test)]
mod tests {
    use naga::back::{hlsl, msl};
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn every_program_translates_for_metal_and_directx() {
        let sweeps = itertools::iproduct!(["B2/S12H", "B135/S0246H", "B2o/S2m34H"], [1, 8], [false, true])
            .map(|(rule, days, counts)| Program::Sweep { rule: rule.parse().unwrap(), days, counts });
        for program in sweeps.chain([Program::Interleave, Program::Gather]) {
            let module = naga::front::wgsl::parse_str(&program.source(&GpuTuning::default())).unwrap();
            let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();

            let (metal, translated) =
                msl::write_string(&module, &info, &Default::default(), &Default::default()).unwrap();
            assert!(translated.entry_point_names.iter().all(Result::is_ok));
            assert!(metal.contains(&format!("kernel void {}(", program.entry_point())), "{metal}");

            let mut directx = String::new();
            let options = hlsl::Options::default();
            let translated =
                hlsl::Writer::new(&mut directx, &options, &Default::default()).write(&module, &info, None).unwrap();
            assert!(translated.entry_point_names.iter().all(Result::is_ok));
            assert!(directx.contains(&format!("void {}(", program.entry_point())), "{directx}");
        }
    }
}
