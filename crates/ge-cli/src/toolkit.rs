//! `ge toolkit`.

use std::error::Error;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use elf::ElfBytes;
use elf::abi::STB_WEAK;
use elf::endian::AnyEndian;
use include_dir::{Dir, include_dir};

use crate::Result;

static INCLUDE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../ge-capi/include");
static LIB: Dir = include_dir!("$CARGO_MANIFEST_DIR/../ge-capi/lib");
const LAY_OUT: &str = include_str!("../../ge-capi/lay-out.sh");
const SET_ENV: &str = include_str!("../../ge-capi/set_env.sh");

/// Where the binding of a symbol lies in its entry, in a 64-bit file.
const INFO_OFFSET: usize = 4;

#[derive(clap::Args)]
pub struct ToolkitArgs {
    /// The folder to fill, which may not hold a real toolkit
    prefix: PathBuf,
}

/// The Python extension holds the whole C library, so a wheel needs no second copy of the engine.
/// With Python's own symbols made weak, a program without Python can link it and load it.
fn without_python(mut extension: Vec<u8>) -> Result<Vec<u8>> {
    let file = ElfBytes::<AnyEndian>::minimal_parse(&extension)?;
    let table = file.section_header_by_name(".dynsym")?.zip(file.dynamic_symbol_table()?);
    let (section, (symbols, names)) = table.ok_or("it has no table of symbols")?;
    let mut places = Vec::new();
    for (number, symbol) in symbols.iter().enumerate() {
        let name = names.get(symbol.st_name as usize)?;
        if symbol.is_undefined() && name.trim_start_matches('_').starts_with("Py") {
            places.push(
                section.sh_offset as usize + number * section.sh_entsize as usize + INFO_OFFSET,
            );
        }
    }
    for place in places {
        extension[place] = STB_WEAK << 4 | extension[place] & 0xf;
    }
    Ok(extension)
}

pub fn run(args: ToolkitArgs) -> Result {
    let extension = std::env::var_os("GE_EXTENSION").ok_or(
        "this `ge` has no C library: use the one that pip installs, or crates/ge-capi/install.sh",
    )?;
    let library = fs::read(&extension).map_err(Box::<dyn Error>::from).and_then(without_python);
    let library =
        library.map_err(|error| format!("cannot make a library of {extension:?}: {error}"))?;

    let staging = tempfile::tempdir()?;
    let staged = |name: &str| staging.path().join(name);
    for (name, folder) in [("include", &INCLUDE), ("lib", &LIB)] {
        fs::create_dir(staged(name))?;
        folder.extract(staged(name))?;
    }
    fs::write(staged("lay-out.sh"), LAY_OUT)?;
    fs::write(staged("set_env.sh"), SET_ENV)?;
    fs::write(staged("libge_capi.so"), library)?;
    let mut command = Command::new("bash");
    command.args([staged("lay-out.sh"), args.prefix, staged("libge_capi.so")]);
    match command.arg(env!("CARGO_PKG_VERSION")).status()?.success() {
        true => Ok(()),
        false => Err("the toolkit was not laid out".into()),
    }
}
