//! Counts the instructions of the shader's loop on an H100, which needs no GPU.
//!
//! NVIDIA's compiler for Vulkan comes only with a card. So naga translates the shader to Metal's C++, and that
//! goes through CUDA's `nvcc` and `nvdisasm`, which must be on the path.

use std::process::Command;

use hexfloor::internal::gpu::{GpuTuning, Program};
use itertools::Itertools;
use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::markdown::print_table;
use crate::race::Bench;

/// As much of Metal's library as the shader uses.
const METAL_IN_CUDA: &str = include_str!("metal.cuh");

fn as_cuda(program: Program) -> String {
    let module = naga::front::wgsl::parse_str(&program.source(&GpuTuning::default())).unwrap();
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty()).validate(&module).unwrap();
    let (metal, _) = naga::back::msl::write_string(&module, &info, &Default::default(), &Default::default()).unwrap();
    let line_in_cuda = |line: &str| {
        let line = line.split(" [[").next().unwrap_or_default();
        let line = line.split(' ').filter(|word| !["device", "thread"].contains(word)).join(" ");
        match line.as_str() {
            line if line.starts_with("#include") => String::new(),
            line if line.starts_with("kernel ") || line.contains(" kernel void ") => {
                "__device__ void sweep(".to_owned()
            }
            line if line.starts_with("constant ") => line.replacen("constant", "constexpr", 1),
            line if line.ends_with('(') && !line.starts_with(' ') => format!("__device__ __forceinline__ {line}"),
            line => line.replace("constant ", "const "),
        }
    };
    METAL_IN_CUDA.replace("// The shader.", &metal.lines().map(line_in_cuda).join("\n"))
}

/// The instructions between the furthest jump back and its label.
fn longest_loop(code: &str) -> Vec<&str> {
    let lines = code.lines().collect_vec();
    let loops = lines.iter().enumerate().filter_map(|(end, line)| {
        let label = line.split_once("BRA `(")?.1.split_once(')')?.0;
        Some(&lines[lines[..end].iter().position(|line| line.strip_suffix(':') == Some(label))?..=end])
    });
    let lines = loops.max_by_key(|lines| lines.len()).expect("the shader has a loop");
    lines.iter().copied().filter(|line| line.contains("*/") && line.contains(';')).collect()
}

impl Bench {
    pub fn h100(&self) {
        let days = GpuTuning::default().pass_days;
        let mut rows = Vec::new();
        for (rule, counts) in [("B2/S12H", false), ("B2/S12H", true), ("B135/S0246H", false), ("B2o/S2m34H", false)] {
            let source = as_cuda(Program::Sweep { rule: rule.parse().unwrap(), days, counts });
            std::fs::write(self.path("sweep.cu"), source).unwrap();
            let run = |program: &str, arguments: &str| {
                let output =
                    Command::new(program).args(arguments.split(' ')).current_dir(&self.folder).output().ok()?;
                let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
                assert!(output.status.success(), "{said}");
                Some(said)
            };
            let log = run("nvcc", "-arch=sm_90 -cubin -w --resource-usage sweep.cu");
            let Some((log, code)) = log.and_then(|log| Some((log, run("nvdisasm", "-c sweep.cubin")?))) else {
                return println!("Skipped: it needs nvcc and nvdisasm.\n");
            };
            let instructions = longest_loop(&code);
            let with = |name: &str| instructions.iter().filter(|line| line.contains(name)).count() as f64;
            // Each store is of four words.
            let words = with("STG") * 4.0 * days as f64;
            let resources =
                log.split([',', ':', '\n']).filter(|it| it.contains("spill stores") || it.contains("registers"));
            rows.push(format!(
                "{rule}{} | {:.1} | {:.1} | {}",
                if counts { ", while it counts every day" } else { "" },
                instructions.len() as f64 / words,
                with("LOP3") / words,
                resources.map(|it| it.trim().trim_start_matches("Used ")).format(", ")
            ));
        }
        print_table("loop | instructions for a word of 32 tiles and a day | logic among them | resources", rows);
    }
}
