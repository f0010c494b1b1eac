//! The primitives. Each is a pure function. A value is the first result of its primitive, and
//! [`Prim::Result`] picks any other.

use std::sync::Arc;

use ge_ir::{Code, DataType, SmolStr, Tensor};

use crate::{Algorithm, Composite, Dim, Loop, Scalar, Structured};

/// How elements combine. On bool, `Max` is "any" and `Min` is "all".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Prod,
    /// Of nothing it is minus infinity, or the type's least value.
    Max,
    Min,
}

impl Reduction {
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Sum => Scalar::Add,
            Self::Prod => Scalar::Mul,
            Self::Max => Scalar::Max,
            Self::Min => Scalar::Min,
        }
    }

    /// The result of combining nothing. It saturates when cast to an integer type.
    pub fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Prod => 1.0,
            Self::Max => f64::NEG_INFINITY,
            Self::Min => f64::INFINITY,
        }
    }
}

/// The positions `start + i * step` for `i` below `length`. The step may be negative.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: Dim,
    pub length: Dim,
    pub step: i64,
}

impl Span {
    pub fn new(start: impl Into<Dim>, length: impl Into<Dim>) -> Self {
        Self { start: start.into(), length: length.into(), step: 1 }
    }

    /// Whether this takes all of an axis of that length, in order.
    pub fn is_whole(&self, length: &Dim) -> bool {
        *self == Self::new(0, length)
    }
}

/// How a filter slides, with one entry for each spatial axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    pub strides: Vec<usize>,
    pub dilations: Vec<usize>,
    /// Before and after.
    pub pads: Vec<[Dim; 2]>,
}

/// Wherever operands broadcast in a program compiled for a run, a stretched axis is literally 1.
/// Sums of 16-bit floats accumulate in float32 or wider.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    /// The program's input of that number.
    Input(usize),
    Const(Tensor),
    /// A small integer or bool tensor whose elements are computed from sizes.
    Sizes(Vec<Dim>),
    /// The int64 vector 0, 1, 2, ...
    Iota(Dim),
    /// Operands broadcast as in NumPy.
    Map(Scalar),
    /// Over sorted axes, which stay with length 1.
    Reduce(Reduction, Vec<usize>),
    /// The int64 position of the extreme along an axis, which stays with length 1. NaN is the
    /// extreme. A tie goes to the first position, unless `last`.
    ArgReduce {
        axis: usize,
        largest: bool,
        last: bool,
    },
    /// The running result along an axis, each element included.
    Scan(Reduction, usize),
    /// `[.., m, k]` by `[.., k, n]`; the leading axes broadcast.
    MatMul,
    /// Cross-correlates `[n, c, ..]` with `[out, c / groups, ..]`, padding with zeros.
    Conv {
        window: Window,
        groups: usize,
    },
    /// The transpose of `Conv`, of `[n, c, ..]` with `[c, out / groups, ..]`. Pads crop the
    /// result, and a negative pad extends it.
    ConvTranspose {
        window: Window,
        groups: usize,
    },
    /// The gradient of `Conv`'s filter, `[out, c / groups, kernel..]`, from its input `[n, c, ..]`
    /// and its result's gradient `[n, out, ..]`. A negative pad crops the input.
    ConvFilter {
        window: Window,
        groups: usize,
        kernel: Vec<Dim>,
    },
    /// Reduces each window of `[n, c, ..]`. Padding takes no part.
    Pool {
        reduction: Reduction,
        kernel: Vec<usize>,
        window: Window,
    },
    Reshape(Vec<Dim>),
    /// Axis `i` of the result is axis `order[i]` of the operand.
    Transpose(Vec<usize>),
    Broadcast(Vec<Dim>),
    /// One span for each axis.
    Slice(Vec<Span>),
    Concat(usize),
    /// Adds the second operand, a scalar, before and after each axis.
    Pad(Vec<[Dim; 2]>),
    /// Turns integers into int64 positions on an axis of that length, failing on any out of range.
    /// With `wrap`, negative ones count from the end.
    Index {
        length: Dim,
        wrap: bool,
    },
    /// `numpy.take` along an axis, at int64 positions that should come from `Index`. Here and in
    /// the next two, one that is out of range is still an error.
    Gather(usize),
    /// `numpy.take_along_axis`. The result has the shape of the positions, which may be shorter
    /// than the data on the other axes.
    GatherElements(usize),
    /// Of data, positions and updates: the inverse of `GatherElements`, in row-major order. The
    /// positions have the updates' rank, and broadcast to their shape.
    Scatter(usize, Option<Reduction>),
    /// The int64 positions that sort an axis. It is stable, and NaN is the greatest.
    ArgSort {
        axis: usize,
        descending: bool,
    },
    Algorithm(Algorithm),
    /// The same bytes. A narrower type adds a last axis, and a wider one consumes it.
    Bitcast(DataType),
    /// Gives each element of that type, of fewer than 8 bits, a byte of its own. The operand has
    /// the type, or is uint8, whose elements then come on a new last axis.
    Unpack(DataType),
    /// The inverse of `Unpack`, into that type.
    Pack(DataType),
    /// Uniform numbers in [0, 1), decided by the operand: a uint64 key that is new in every run.
    Random {
        shape: Vec<Dim>,
        data_type: DataType,
        seed: Option<u64>,
    },
    /// A true scalar, or this error unless every element of the bool operand is true.
    Check(Code, SmolStr),
    /// The first operand, to which no gradient flows. It goes to the second, if there is one.
    StopGradient,
    Composite(Composite),
    Loop(Arc<Loop>),
    /// That result of the primitive of the operand.
    Result(usize),
    /// Only without a run: a value of which no more than the type is known.
    Unknown,
    /// A parameter of a [`Block`](crate::Block), or of a loop's body while it is lowered.
    Param,
    /// Only without a run: work with any number of results. Its own type means nothing.
    Structured(Box<Structured>),
}

impl From<Composite> for Prim {
    fn from(composite: Composite) -> Self {
        Self::Composite(composite)
    }
}

impl Prim {
    /// The sizes that this primitive holds.
    pub fn dims_mut(&mut self) -> Vec<&mut Dim> {
        match self {
            Self::Sizes(dims) | Self::Reshape(dims) | Self::Broadcast(dims) => {
                dims.iter_mut().collect()
            }
            Self::Random { shape, .. } => shape.iter_mut().collect(),
            Self::Iota(length) | Self::Index { length, .. } => vec![length],
            Self::Slice(spans) => {
                spans.iter_mut().flat_map(|s| [&mut s.start, &mut s.length]).collect()
            }
            Self::Composite(Composite::GroupNorm { groups, members, .. }) => vec![groups, members],
            Self::Loop(work) => Arc::make_mut(work).dims_mut(),
            Self::Algorithm(algorithm) => algorithm.dims_mut(),
            Self::Pad(pads) => pads.iter_mut().flatten().collect(),
            Self::Conv { window, .. }
            | Self::ConvTranspose { window, .. }
            | Self::Pool { window, .. } => window.pads.iter_mut().flatten().collect(),
            Self::ConvFilter { window, kernel, .. } => {
                window.pads.iter_mut().flatten().chain(kernel).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Whether [`Prim::Result`] may pick from it, so that no other value can stand in its place.
    pub fn has_further_results(&self) -> bool {
        use Composite::{GroupNorm, Norm, NormGradient};
        matches!(
            self,
            Self::Composite(Norm(_) | NormGradient(_) | GroupNorm { .. })
                | Self::Loop(_)
                | Self::Structured(_)
        )
    }

    /// Whether each element of the result depends only on the operands' elements in its place.
    pub fn is_elementwise(&self) -> bool {
        matches!(self, Self::Map(_))
            || matches!(self, Self::Composite(kind) if kind.is_elementwise())
    }

    /// The name in lower case.
    pub fn name(&self) -> String {
        match self {
            Self::Map(scalar) => return scalar.name(),
            Self::Input(_) => "input",
            Self::Const(_) => "const",
            Self::Sizes(_) => "sizes",
            Self::Iota(_) => "iota",
            Self::Reduce(..) => "reduce",
            Self::ArgReduce { .. } => "argreduce",
            Self::Scan(..) => "scan",
            Self::MatMul => "matmul",
            Self::Conv { .. } => "conv",
            Self::ConvTranspose { .. } => "convtranspose",
            Self::ConvFilter { .. } => "convfilter",
            Self::Pool { .. } => "pool",
            Self::Reshape(_) => "reshape",
            Self::Transpose(_) => "transpose",
            Self::Broadcast(_) => "broadcast",
            Self::Slice(_) => "slice",
            Self::Concat(_) => "concat",
            Self::Pad(_) => "pad",
            Self::Index { .. } => "index",
            Self::Gather(_) => "gather",
            Self::GatherElements(_) => "gatherelements",
            Self::Scatter(..) => "scatter",
            Self::ArgSort { .. } => "argsort",
            Self::Algorithm(algorithm) => algorithm.name(),
            Self::Bitcast(_) => "bitcast",
            Self::Unpack(_) => "unpack",
            Self::Pack(_) => "pack",
            Self::Random { .. } => "random",
            Self::Check(..) => "check",
            Self::Composite(composite) => composite.name(),
            Self::StopGradient => "stopgradient",
            Self::Loop(_) => "loop",
            Self::Unknown => "unknown",
            Self::Param => "param",
            Self::Structured(_) => "structured",
            Self::Result(_) => "result",
        }
        .to_owned()
    }
}
