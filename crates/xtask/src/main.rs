//! `cargo xtask` rewrites every file that is generated from the built-in prototypes.

mod enums;
mod manual;

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

use ge_opdef::Registry;
use ge_opdef::generate::{Prototypes::BuiltIn, c, cpp, python, rust};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The generated files that differ from those on disk, each as its path and its right text.
fn stale_files() -> Result<Vec<(&'static str, String)>, Box<dyn Error>> {
    let root = Path::new(ROOT);
    let registry = Registry::load(&[root.join("crates/ge-ops/prototypes")])?;
    let mut files = vec![
        ("python/ge/es/_builtin.py", python::module(&registry, BuiltIn)),
        ("crates/ge/src/es/all.rs", rust::module(&registry, BuiltIn)),
        ("crates/ge-capi/include/ge/enums.h", enums::header()),
        ("crates/ge-capi/include/ge/es_all.h", c::header(&registry, BuiltIn)),
        ("crates/ge-capi/include/ge/es_all.hpp", cpp::header(&registry, BuiltIn)),
        ("crates/ge-capi/include/ge/all_ops.h", cpp::classes(&registry, BuiltIn)),
        ("docs/operators.md", manual::page(&registry)),
    ];
    files.retain(|(path, text)| !fs::read_to_string(root.join(path)).is_ok_and(|old| old == *text));
    Ok(files)
}

fn regenerate() -> Result<(), Box<dyn Error>> {
    for (path, text) in stale_files()? {
        let target = Path::new(ROOT).join(path);
        target.parent().map(fs::create_dir_all).transpose()?;
        fs::write(target, text)?;
        println!("wrote {path}");
    }
    Ok(())
}

fn main() -> ExitCode {
    regenerate()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

#[test]
fn generated_files_are_fresh() {
    let stale: Vec<_> = stale_files().unwrap().into_iter().map(|(path, _)| path).collect();
    assert!(stale.is_empty(), "run `cargo xtask` to rewrite {stale:?}");
}
