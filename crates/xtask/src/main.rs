//! `cargo xtask` rewrites every file that is generated from the built-in prototypes.

mod enums;
mod families;
mod manual;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use ge_opdef::Registry;
use ge_opdef::generate::File;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// How the files on disk differ from what they should be.
struct Stale {
    outdated: Vec<File>,
    /// Of families that are gone.
    left_over: Vec<PathBuf>,
}

fn stale_files() -> Result<Stale, Box<dyn Error>> {
    let root = Path::new(ROOT);
    let registry = Registry::load(&[root.join("crates/ge-ops/prototypes")])?;
    let additions = Registry::load(&[root.join("crates/ge-ops/additions.h")])?;
    let mut files = families::files(&families::split(&registry), &additions);
    files.push(File { path: "crates/ge-capi/include/ge/enums.h".into(), text: enums::header() });
    let folders = families::FOLDERS.iter().flat_map(|folder| fs::read_dir(root.join(folder)));
    let is_left_over = |path: &PathBuf| {
        files.iter().all(|file| root.join(&file.path) != *path)
            && fs::read_to_string(path).is_ok_and(|text| text.contains("@generated"))
    };
    let left_over = folders.flatten().flatten().map(|e| e.path()).filter(is_left_over).collect();
    files.retain(|file| !fs::read_to_string(root.join(&file.path)).is_ok_and(|t| t == file.text));
    Ok(Stale { outdated: files, left_over })
}

fn regenerate() -> Result<(), Box<dyn Error>> {
    let Stale { outdated, left_over } = stale_files()?;
    for File { path, text } in outdated {
        let target = Path::new(ROOT).join(&path);
        target.parent().map(fs::create_dir_all).transpose()?;
        fs::write(target, text)?;
        println!("wrote {path}");
    }
    for path in left_over {
        fs::remove_file(&path)?;
        println!("removed {}", path.display());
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
    let Stale { outdated, left_over: mut stale } = stale_files().unwrap();
    stale.extend(outdated.into_iter().map(|file| file.path.into()));
    assert!(stale.is_empty(), "run `cargo xtask` to rewrite {stale:?}");
}
