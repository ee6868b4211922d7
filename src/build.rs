//! Cargo's build script. It tells the crate its commit and its compiler, for `--version` and for the provenance of times.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=src");
    let compiler = env::var("RUSTC").ok().and_then(|rustc| output(&rustc, "--version")).unwrap_or("rustc".to_owned());
    println!("cargo::rustc-env=HEXFLOOR_COMPILER={compiler}");
    match commit() {
        Some(commit) => {
            println!("cargo::rustc-env=HEXFLOOR_COMMIT={commit}");
            println!("cargo::rustc-env=HEXFLOOR_BUILT=built from commit {commit} by {compiler}");
        }
        None => println!("cargo::rustc-env=HEXFLOOR_BUILT=built by {compiler}"),
    }
}

fn commit() -> Option<String> {
    // A copy of the sources may lie within another project's checkout.
    Path::new(".git").exists().then_some(())?;
    let log = output("git", "rev-parse --git-path logs/HEAD")?;
    // Cargo would build anew every time for a file that is missing.
    if Path::new(&log).exists() {
        println!("cargo::rerun-if-changed={log}");
    }
    let changes = output("git", "--no-optional-locks status --porcelain -- src Cargo.toml Cargo.lock")?;
    Some(output("git", "rev-parse --short=12 HEAD")? + if changes.is_empty() { "" } else { "-modified" })
}

fn output(program: &str, arguments: &str) -> Option<String> {
    let output = Command::new(program).args(arguments.split(' ')).output().ok().filter(|it| it.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}
