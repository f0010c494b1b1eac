//! Declared shapes and tensor descriptors.

use std::fmt;

use smol_str::SmolStr;

use crate::{Attrs, DataType, Format};

/// The length of one axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    Fixed(usize),
    /// Any length, but the same wherever the name appears among a graph's inputs.
    Named(SmolStr),
    Unknown,
}

impl Extent {
    pub fn fixed(&self) -> Option<usize> {
        match self {
            Self::Fixed(length) => Some(*length),
            _ => None,
        }
    }
}

impl From<i64> for Extent {
    fn from(length: i64) -> Self {
        usize::try_from(length).map_or(Self::Unknown, Self::Fixed)
    }
}

impl From<&str> for Extent {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(length) => write!(f, "{length}"),
            Self::Named(name) => f.write_str(name),
            Self::Unknown => f.write_str("?"),
        }
    }
}

/// What is known of a tensor's shape before a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Nobody gave one. It reports `[]` and fits any tensor.
    #[default]
    Omitted,
    /// Declared to be of any rank: GE's `[-2]`.
    AnyRank,
    Ranked(Vec<Extent>),
}

impl Shape {
    /// Reads GE's form, in which -1 is an unknown extent and `[-2]` an unknown rank.
    pub fn from_dims(dims: &[i64]) -> Self {
        match dims {
            [-2] => Self::AnyRank,
            _ => Self::Ranked(dims.iter().map(|&length| length.into()).collect()),
        }
    }

    pub fn fixed(lengths: &[usize]) -> Self {
        Self::Ranked(lengths.iter().map(|&length| Extent::Fixed(length)).collect())
    }

    /// GE's form, which has no place for names.
    pub fn dims(&self) -> Vec<i64> {
        match self {
            Self::Omitted => Vec::new(),
            Self::AnyRank => vec![-2],
            Self::Ranked(extents) => {
                extents.iter().map(|e| e.fixed().map_or(-1, |n| n as i64)).collect()
            }
        }
    }

    pub fn extents(&self) -> Option<&[Extent]> {
        match self {
            Self::Ranked(extents) => Some(extents),
            _ => None,
        }
    }

    /// Whether a tensor of these lengths has the declared rank and every fixed extent.
    pub fn allows(&self, lengths: &[usize]) -> bool {
        let allows = |(extent, &length): (&Extent, _)| extent.fixed().is_none_or(|n| n == length);
        self.extents().is_none_or(|extents| {
            extents.len() == lengths.len() && extents.iter().zip(lengths).all(allows)
        })
    }

    /// The lengths, if all are fixed.
    pub fn lengths(&self) -> Option<Vec<usize>> {
        self.extents()?.iter().map(Extent::fixed).collect()
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.extents() {
            Some(extents) => {
                write!(
                    f,
                    "[{}]",
                    extents.iter().map(Extent::to_string).collect::<Vec<_>>().join(", ")
                )
            }
            None => f.write_str("[*]"),
        }
    }
}

/// A tensor's declared type, shape and layout.
#[derive(Clone, Debug, PartialEq)]
pub struct TensorDesc {
    /// `Undefined` where none was declared.
    pub data_type: DataType,
    pub shape: Shape,
    pub format: Format,
    /// The user's view of the tensor, where it was set apart from its storage.
    pub origin_shape: Option<Shape>,
    pub origin_format: Option<Format>,
    pub attrs: Attrs,
}

impl TensorDesc {
    pub fn new(data_type: DataType, shape: Shape) -> Self {
        Self { data_type, shape, ..Self::default() }
    }

    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }
}

/// A descriptor that declares nothing.
impl Default for TensorDesc {
    fn default() -> Self {
        Self {
            data_type: DataType::Undefined,
            shape: Shape::Omitted,
            format: Format::ND,
            origin_shape: None,
            origin_format: None,
            attrs: Attrs::default(),
        }
    }
}

impl fmt::Display for TensorDesc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.data_type, self.shape)
    }
}
