//! Problems as located data, and their text.

use std::error::Error;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::Arc;

use smol_str::SmolStr;

use crate::Node;
use crate::limits::MAX_ALLOCATION;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A line of the user's program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Source {
    pub file: Arc<str>,
    pub line: u32,
}

impl Source {
    /// The line's text. A loaded graph may name any path, so only program files are opened.
    fn text(&self) -> Option<String> {
        const MOST_READ: u64 = 16 << 20;
        let path = Path::new(&*self.file);
        let is_program =
            matches!(path.extension()?.to_str()?, "py" | "rs" | "c" | "cc" | "cpp" | "h" | "hpp");
        let file = File::open(Some(path).filter(|path| is_program && path.is_file())?).ok()?;
        let line = BufReader::new(file.take(MOST_READ))
            .lines()
            .nth(self.line.checked_sub(1)? as usize)?
            .ok()?;
        Some(line.trim().chars().take(200).collect())
    }
}

/// The path is shortened to start from the current folder.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = Path::new(&*self.file);
        let short = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
        write!(f, "{}:{}", short.unwrap_or(path).display(), self.line)
    }
}

/// The kind of a problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Code {
    /// A call was given a bad value.
    InvalidArgument,
    /// A call was given the wrong kind of thing.
    WrongArgumentType,
    /// An object was used when or where it cannot be.
    Misuse,
    Cycle,
    TypeMismatch,
    ShapeMismatch,
    /// An attribute is missing, or has a value that means nothing.
    BadAttribute,
    /// An input has a value that means nothing, such as an axis past the rank.
    BadValue,
    MissingInput,
    MissingWeights,
    /// An operator, mode or type that cannot run here.
    Unsupported,
    IndexOutOfRange,
    /// A variable was read before its first write.
    Uninitialized,
    BadFeed,
    BadSubgraph,
    /// A file or header cannot be understood.
    Parse,
    Io,
    Limit,
    /// The user's own kernel or composition failed.
    Custom,
    Collective,
    AssertionFailed,
    Interrupted,
    /// A fault in ge-rs itself.
    Internal,
}

/// The name in kebab case, such as `shape-mismatch`.
impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        format!("{self:?}").char_indices().try_for_each(|(i, letter)| {
            let hyphen = if i > 0 && letter.is_uppercase() { "-" } else { "" };
            write!(f, "{hyphen}{}", letter.to_ascii_lowercase())
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// The node that a problem, or a piece of compiled work, comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub name: SmolStr,
    pub op_type: SmolStr,
    pub source: Option<Source>,
}

impl From<&Node> for Origin {
    fn from(node: &Node) -> Self {
        Self { name: node.name.clone(), op_type: node.op_type.clone(), source: node.source.clone() }
    }
}

/// An input of the node at fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub port: SmolStr,
    /// Its type and shape.
    pub found: String,
    pub producer: Option<Origin>,
}

/// The contents of a [`Diagnostic`].
#[derive(Clone, Debug)]
pub struct Details {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub origin: Option<Origin>,
    /// The node's attributes, as `name=value`.
    pub attrs: Vec<String>,
    pub operands: Vec<Operand>,
    pub notes: Vec<String>,
    /// An error of the user's own code, such as a Python exception.
    pub cause: Option<Arc<dyn Error + Send + Sync>>,
}

/// One problem. It is boxed, so a `Result` stays small.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

impl Diagnostic {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            code,
            message: message.into(),
            origin: None,
            attrs: Vec::new(),
            operands: Vec::new(),
            notes: Vec::new(),
            cause: None,
        }))
    }

    #[doc(hidden)]
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        let mut warning = Self::new(code, message);
        warning.severity = Severity::Warning;
        warning
    }

    #[doc(hidden)]
    pub fn out_of_memory(bytes: usize) -> Self {
        let reason = if bytes > MAX_ALLOCATION {
            format!("the limit for one tensor is {MAX_ALLOCATION}")
        } else {
            "out of memory".to_owned()
        };
        Self::new(Code::Limit, format!("cannot allocate {bytes} bytes: {reason}"))
    }

    /// Blames a node, unless one is blamed already.
    #[must_use]
    #[doc(hidden)]
    pub fn at(mut self, node: &Node) -> Self {
        const LONGEST_SHOWN: usize = 60;
        if self.origin.is_none() {
            self.origin = Some(node.into());
            let public = node.attrs.iter().filter(|(name, _)| !name.starts_with('_'));
            let texts = public.map(|(name, value)| format!("{name}={value}"));
            self.attrs = texts.filter(|text| text.len() <= LONGEST_SHOWN).collect();
        }
        self
    }

    /// As [`at`](Self::at), where the node itself is not at hand.
    #[must_use]
    #[doc(hidden)]
    pub fn at_origin(mut self, origin: Option<&Origin>) -> Self {
        self.origin = self.origin.take().or_else(|| origin.cloned());
        self
    }

    #[must_use]
    #[doc(hidden)]
    pub fn with_operands(mut self, operands: Vec<Operand>) -> Self {
        self.operands = operands;
        self
    }

    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    #[must_use]
    pub fn with_cause(mut self, cause: impl Error + Send + Sync + 'static) -> Self {
        self.cause = Some(Arc::new(cause));
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = if self.severity == Severity::Error { "error" } else { "warning" };
        write!(f, "{level}[{}]: {}", self.code, self.message)?;
        if let Some(Origin { name, op_type, source }) = &self.origin {
            let place = source.as_ref().map(|source| format!("{source}, ")).unwrap_or_default();
            write!(f, "\n  {place}{op_type} {name:?}")?;
            if !self.attrs.is_empty() {
                write!(f, " ({})", self.attrs.join(", "))?;
            }
            if let Some(text) = source.as_ref().and_then(Source::text) {
                write!(f, "\n    {text}")?;
            }
        }
        let port_width = self.operands.iter().map(|operand| operand.port.len()).max().unwrap_or(0);
        let found_width =
            self.operands.iter().map(|operand| operand.found.len()).max().unwrap_or(0);
        for Operand { port, found, producer } in &self.operands {
            write!(f, "\n  {:port_width$}  ", port.as_str())?;
            let Some(Origin { name, op_type, source }) = producer else {
                f.write_str(found)?;
                continue;
            };
            write!(f, "{found:found_width$}  from {op_type} {name:?}")?;
            source.iter().try_for_each(|source| write!(f, ", {source}"))?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n  note: {note}"))
    }
}

impl Error for Diagnostic {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.cause.as_deref().map(|cause| cause as _)
    }
}

/// Every problem that one call found.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// The kind of the first error.
    pub fn code(&self) -> Option<Code> {
        self.0
            .iter()
            .find(|problem| problem.severity == Severity::Error)
            .map(|problem| problem.code)
    }

    /// Everything if any is an error, and otherwise the warnings.
    pub fn into_result(self) -> Result<Vec<Diagnostic>, Self> {
        if self.code().is_some() { Err(self) } else { Ok(self.0) }
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(problem: Diagnostic) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 200;
        for (i, problem) in self.0.iter().take(MOST_SHOWN).enumerate() {
            write!(f, "{}{problem}", if i == 0 { "" } else { "\n\n" })?;
        }
        match self.0.len().saturating_sub(MOST_SHOWN) {
            0 => Ok(()),
            hidden => write!(f, "\n\nand {hidden} more problems"),
        }
    }
}

impl Error for Diagnostics {}
