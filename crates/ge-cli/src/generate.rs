//! `ge gen`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ge_formats::disk;
use ge_opdef::Registry;
use ge_opdef::generate::{File, Prototypes::Embedded, c, cpp, python, rust};

use crate::Result;

#[derive(Clone, Copy, clap::ValueEnum)]
enum LanguageArg {
    /// A package to install with pip, after which ge.es.all has its functions
    Python,
    /// A module, es_NAME.rs
    Rust,
    /// A header, es_NAME.h
    C,
    /// A header, es_NAME.hpp
    Cpp,
}

#[derive(clap::Args)]
pub struct GenerateArgs {
    /// Header files, or folders of them
    #[arg(required = true)]
    headers: Vec<PathBuf>,
    /// The language to write
    #[arg(long, ignore_case = true)]
    lang: LanguageArg,
    /// The folder to write into
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The name of the plugin and its files [default: the first header's]
    #[arg(long, value_parser = checked_name)]
    name: Option<String>,
}

fn checked_name(name: &str) -> std::result::Result<String, &'static str> {
    let legal = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    legal.then(|| name.to_owned()).ok_or("a name is made of ASCII letters, digits and underscores")
}

fn name_from(header: &Path) -> io::Result<String> {
    let stem =
        std::path::absolute(header)?.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_lowercase();
    Ok(Some(name.trim_matches('_')).filter(|name| !name.is_empty()).unwrap_or("custom").to_owned())
}

pub fn run(args: GenerateArgs, out: &mut dyn Write) -> Result {
    let registry = Registry::salvage(&args.headers)?;
    registry.warnings().iter().for_each(|warning| eprintln!("{warning}"));
    if registry.is_empty() {
        return Err("the headers hold no REG_OP prototype".into());
    }
    let name = args.name.map_or_else(|| name_from(&args.headers[0]), Ok)?;
    let single = |extension, text| vec![File { path: format!("es_{name}.{extension}"), text }];
    let files = match args.lang {
        LanguageArg::Python => python::package(&registry, &name),
        LanguageArg::Rust => single("rs", rust::module(&registry, Embedded)),
        LanguageArg::C => single("h", c::header(&registry, Embedded)),
        LanguageArg::Cpp => single("hpp", cpp::header(&registry, Embedded)),
    };
    let files: Vec<_> =
        files.into_iter().map(|file| (args.out.join(file.path), file.text)).collect();
    if let Some((path, _)) = files.iter().find(|(path, _)| is_handwritten(path)) {
        return Err(format!(
            "{} exists and was not generated, so it is kept; choose another --out",
            path.display()
        )
        .into());
    }
    for (path, text) in &files {
        let folder = disk::folder_of(path);
        fs::create_dir_all(folder).map_err(|error| disk::io_error("create", folder, &error))?;
        disk::write_atomically(path, |file| file.write_all(text.as_bytes()))?;
    }
    files.iter().try_for_each(|(path, _)| Ok(writeln!(out, "wrote {}", path.display())?))
}

fn is_handwritten(path: &Path) -> bool {
    let first_line = |text: &[u8]| String::from_utf8_lossy(text).lines().next().map(str::to_owned);
    fs::read(path)
        .is_ok_and(|text| first_line(&text).is_some_and(|line| !line.contains("@generated")))
}
