//! A set of prototypes, and the ways to read one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ge_ir::{Code, Diagnostic, Diagnostics, OpDef, Severity, SmolStr};
use rustc_hash::FxHashMap;

use crate::parse::{self, Header, LineStarts, Problem};

/// The largest header that is read. A toolkit's largest is below 1 MB.
const MAX_HEADER_BYTES: u64 = 64 << 20;

/// The name under which text that comes from no file is reported.
const NO_FILE: &str = "<prototype>";

/// Prototypes by operator type, in the order of their declaration.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    ops: Vec<Arc<OpDef>>,
    positions: FxHashMap<SmolStr, usize>,
    warnings: Vec<Diagnostic>,
}

/// What an error in one prototype does to the others.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnError {
    Fail,
    /// The error is a warning, unless no prototype is left.
    LeaveOut,
}

impl Registry {
    /// Reads headers, each given as its path and its text. A failure lists every problem in them.
    pub fn parse<'a>(
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Diagnostics> {
        Self::read(headers, OnError::Fail)
    }

    fn read<'a>(
        headers: impl IntoIterator<Item = (&'a str, &'a str)>,
        on_error: OnError,
    ) -> Result<Self, Diagnostics> {
        let mut registry = Self::default();
        let (mut places, mut left_out) = (Vec::new(), Vec::new());
        let mut report = Diagnostics::default();
        for (path, text) in headers {
            let text = text.trim_start_matches('\u{FEFF}');
            let family = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
            let Header { prototypes, faulty, mut problems } = parse::header(text);
            left_out.extend(faulty);
            let lines = LineStarts::new(text);
            for (mut op, name) in prototypes {
                if let Some(&first) = registry.positions.get(&op.op_type) {
                    let ((file, line), op_type) = (places[first], op.op_type);
                    let message = format!(
                        "the operator `{op_type}` is declared twice, first at {file}:{line}"
                    );
                    problems.push(Problem::error(name, message));
                    continue;
                }
                op.family = if path == NO_FILE { SmolStr::default() } else { (*family).into() };
                places.push((path, lines.number(name.start)));
                registry.insert(Arc::new(op));
            }
            report.0.extend(parse::render(path, text, &lines, problems));
        }
        if on_error == OnError::LeaveOut && !registry.is_empty() {
            report.0.iter_mut().for_each(|problem| problem.severity = Severity::Warning);
            if !left_out.is_empty() {
                let message = format!("left out for these faults: {}", left_out.join(", "));
                report.0.push(Diagnostic::warning(Code::Parse, message));
            }
        }
        registry.warnings = report.into_result()?;
        Ok(registry)
    }

    /// Reads prototypes that come from no file.
    pub fn parse_text(text: &str) -> Result<Self, Diagnostics> {
        Self::parse([(NO_FILE, text)])
    }

    /// As [`parse_text`](Self::parse_text), but a faulty prototype is left out with a warning.
    pub fn salvage_text(text: &str) -> Result<Self, Diagnostics> {
        Self::read([(NO_FILE, text)], OnError::LeaveOut)
    }

    /// Reads header files, and the `.h` and `.hpp` files anywhere below folders.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Self, Diagnostics> {
        Self::read_files(paths, OnError::Fail)
    }

    /// As [`load`](Self::load), but a faulty prototype is left out with a warning.
    pub fn salvage(paths: &[impl AsRef<Path>]) -> Result<Self, Diagnostics> {
        Self::read_files(paths, OnError::LeaveOut)
    }

    fn read_files(paths: &[impl AsRef<Path>], on_error: OnError) -> Result<Self, Diagnostics> {
        let mut headers = Vec::new();
        let mut seen = BTreeSet::new();
        for given in paths {
            let given = given.as_ref();
            let mut pending = vec![given.to_owned()];
            let mut found = false;
            while let Some(path) = pending.pop() {
                let unreadable = |error| cannot_read(&path, &error);
                let is_new = seen.insert(path.canonicalize().map_err(unreadable)?);
                found |= !is_new || !path.is_dir();
                if is_new && path.is_dir() {
                    pending
                        .extend(headers_and_folders(&path).map_err(unreadable)?.into_iter().rev());
                } else if is_new {
                    let text = read_header(&path).map_err(unreadable)?;
                    headers.push((path.display().to_string(), text));
                }
            }
            if !found {
                let message = format!("the folder {} holds no .h or .hpp file", given.display());
                return Err(Diagnostic::new(Code::Io, message).into());
            }
        }
        Self::read(headers.iter().map(|(path, text)| (path.as_str(), text.as_str())), on_error)
    }

    pub fn get(&self, op_type: &str) -> Option<&Arc<OpDef>> {
        self.positions.get(op_type).map(|&position| &self.ops[position])
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Arc<OpDef>> {
        self.ops.iter()
    }

    pub fn len(&self) -> usize {
        self.ops.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ops.is_empty()
    }

    /// Adds a prototype, in place of any of the same type.
    pub fn insert(&mut self, op: Arc<OpDef>) {
        let position = *self.positions.entry(op.op_type.clone()).or_insert(self.ops.len());
        match self.ops.get_mut(position) {
            Some(slot) => *slot = op,
            None => self.ops.push(op),
        }
    }

    /// What was odd in the headers, and why any prototype was left out.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }
}

/// Reads text that holds exactly one prototype.
pub fn parse_one(text: &str) -> Result<OpDef, Diagnostics> {
    match <[_; 1]>::try_from(Registry::parse_text(text)?.ops) {
        Ok([op]) => Ok(Arc::unwrap_or_clone(op)),
        Err(ops) => {
            let message = format!("expected one REG_OP prototype, found {}", ops.len());
            Err(Diagnostic::new(Code::Parse, message).into())
        }
    }
}

fn cannot_read(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(Code::Io, format!("cannot read {}: {error}", path.display()))
}

/// In order of name, and without hidden entries.
fn headers_and_folders(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    let mut paths = BTreeSet::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let wanted = extension == "h" || extension == "hpp" || path.is_dir();
        if wanted && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.insert(path);
        }
    }
    Ok(paths)
}

/// Comments in other encodings are common, so bytes that are not UTF-8 are replaced.
fn read_header(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_HEADER_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_HEADER_BYTES {
        return Err(io::Error::other(format!(
            "a header may have {MAX_HEADER_BYTES} bytes at most"
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
