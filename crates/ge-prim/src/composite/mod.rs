//! Primitives whose meaning is a short program of others: their [body](Composite::body).
//!
//! A back end handles the kinds that it knows, and inlines the body of any other.

mod body;

use ge_ir::{Code, DataType, TypeSet};

pub use self::body::joint_shape;
use crate::rules::require_broadcasts_to;
use crate::{Dim, Result, Symbols, Type, fail};

/// A number that is compared by its bits, so that a primitive can hold one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Real(u64);

impl Real {
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

impl From<f64> for Real {
    fn from(number: f64) -> Self {
        Self(number.to_bits())
    }
}

impl std::fmt::Debug for Real {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.get().fmt(f)
    }
}

/// The activations that multiply `x` by a function of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    Gelu,
    GeluTanh,
    Silu,
    HardSwish,
}

/// `(x - mean) / sqrt(variance + epsilon) * gain + bias`, with the [`Statistic`]s as further results.
///
/// The operands are `x`, and then the gain and the bias if it has them, which broadcast to `x`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Norm {
    /// Sorted.
    pub axes: Vec<usize>,
    /// Without it the mean is taken to be 0, as in an RMS norm.
    pub centred: bool,
    pub epsilon: Real,
    pub has_gain: bool,
    pub has_bias: bool,
}

/// The number of each further result of a norm. The normalised axes stay, with length 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    Mean = 1,
    Variance,
    /// `1 / sqrt(variance + epsilon)`.
    Rstd,
}

/// The gradient by a norm's `x`, with those by its gain and by its bias as further results.
///
/// The operands are the gradient of the norm's result, `x`, the gain, the reciprocal deviation and,
/// if it is centred, the mean. All have the rank of `x`, and one type of at least 32 bits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NormGradient {
    /// Sorted.
    pub axes: Vec<usize>,
    pub centred: bool,
    /// Whether the gain has the shape of the statistics, as a batch norm's does. Otherwise it has the
    /// lengths of the normalised axes, and 1 on the others.
    pub by_line: bool,
}

/// What takes the place of the scores that a bool mask makes invisible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hiding {
    pub filler: Real,
    /// Whether the bias is added to the filler too.
    pub before_bias: bool,
}

/// `softmax(scale * q k' + bias) v`, where the leading axes of all three broadcast.
///
/// The operands are `q` as `[.., queries, depth]`, `k` as `[.., keys, depth]` and `v` as `[.., keys,
/// width]`, and then the bias and the mask of visible keys if it has them, which broadcast to the scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attention {
    pub scale: Real,
    pub has_bias: bool,
    pub hiding: Option<Hiding>,
    /// Whether weights that are NaN, as when a query sees no key, count as zeros.
    pub zero_if_nan: bool,
}

/// But for the last three, the first operand is a float, and gives the result its type. A 16-bit one
/// is computed in float32 and rounded once; a norm's other operands and its statistics then are float32.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Composite {
    Gated(Gate),
    /// Jointly over sorted axes. With `log`, its logarithm.
    Softmax {
        axes: Vec<usize>,
        log: bool,
    },
    Norm(Norm),
    NormGradient(NormGradient),
    /// Of `[n, groups * members, ..]`, and a gain and a bias for each channel. Its statistics are
    /// `[n, groups]`.
    GroupNorm {
        groups: Dim,
        members: Dim,
        epsilon: Real,
    },
    /// Of `x`, and a gain, a bias, a mean and a variance for each position on `axis`.
    BatchNorm {
        axis: usize,
        epsilon: Real,
    },
    Attention(Attention),
    /// A float32 as the nearest value of that 16-bit type, and still a float32.
    Rounded(DataType),
    /// `(x - zero) * scale` of bytes `x`, and two float32 operands that broadcast.
    Dequantize,
    /// `round(x / scale) + zero` of float32 `x`, `zero` and `scale`, cast to bytes of that type.
    Quantize(DataType),
}

impl Composite {
    pub fn is_elementwise(&self) -> bool {
        matches!(self, Self::Gated(_) | Self::Rounded(_) | Self::Dequantize | Self::Quantize(_))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Gated(Gate::Gelu) => "gelu",
            Self::Gated(Gate::GeluTanh) => "gelutanh",
            Self::Gated(Gate::Silu) => "silu",
            Self::Gated(Gate::HardSwish) => "hardswish",
            Self::Softmax { log: false, .. } => "softmax",
            Self::Softmax { log: true, .. } => "logsoftmax",
            Self::Norm(Norm { centred: true, .. }) => "layernorm",
            Self::Norm(_) => "rmsnorm",
            Self::NormGradient(_) => "normgradient",
            Self::GroupNorm { .. } => "groupnorm",
            Self::BatchNorm { .. } => "batchnorm",
            Self::Attention(_) => "attention",
            Self::Rounded(_) => "rounded",
            Self::Dequantize => "dequantize",
            Self::Quantize(_) => "quantize",
        }
    }

    pub(crate) fn arity(&self) -> usize {
        match self {
            Self::Gated(_) | Self::Softmax { .. } | Self::Rounded(_) => 1,
            Self::Norm(norm) => 1 + usize::from(norm.has_gain) + usize::from(norm.has_bias),
            Self::NormGradient(kind) => 4 + usize::from(kind.centred),
            Self::GroupNorm { .. } | Self::Dequantize | Self::Quantize(_) => 3,
            Self::BatchNorm { .. } => 5,
            Self::Attention(a) => 3 + usize::from(a.has_bias) + usize::from(a.hiding.is_some()),
        }
    }

    /// The type of the first result, if the first operand has that one.
    fn result_for(&self, x: DataType) -> DataType {
        match self {
            Self::Dequantize => DataType::Float32,
            Self::Quantize(target) => *target,
            _ => x,
        }
    }

    /// The type of the first result. Refuses operands of other types than the body takes.
    pub(crate) fn data_type(&self, operands: &[&Type]) -> Result<DataType> {
        let x = if *self == Self::Dequantize { DataType::Float32 } else { operands[0].data_type };
        if !TypeSet::FLOATS.contains(x) {
            let message = format!("the type must be {}: got {x}", TypeSet::FLOATS);
            return fail(Code::TypeMismatch, message);
        }
        let wanted = |operand: usize| match self {
            Self::Attention(_) if operand < 3 => x,
            Self::Attention(a) if operand == 3 + usize::from(a.has_bias) => DataType::Bool,
            _ => body::widened(x),
        };
        match (1..operands.len()).find(|&k| operands[k].data_type != wanted(k)) {
            Some(k) => {
                let (wanted, found) = (wanted(k), operands[k].data_type);
                let message = format!("the operands must have one type: got {wanted} and {found}");
                fail(Code::TypeMismatch, message)
            }
            None => Ok(self.result_for(x)),
        }
    }

    /// The shape of the first result.
    pub(crate) fn shape(&self, symbols: &mut Symbols, operands: &[&Type]) -> Result<Vec<Dim>> {
        let x = operands[0].dims()?;
        let last_axis = match self {
            Self::Gated(_) | Self::Rounded(_) => None,
            Self::Dequantize | Self::Quantize(_) => {
                let shape = symbols.broadcast_shapes(x, operands[1].dims()?)?;
                return symbols.broadcast_shapes(&shape, operands[2].dims()?);
            }
            Self::Softmax { axes, .. }
            | Self::Norm(Norm { axes, .. })
            | Self::NormGradient(NormGradient { axes, .. }) => axes.last().copied(),
            Self::GroupNorm { .. } => Some(1),
            Self::BatchNorm { axis, .. } => Some(*axis),
            Self::Attention(_) => return attention_shape(symbols, operands),
        };
        if let Some(axis) = last_axis.filter(|&axis| axis >= x.len()) {
            let message = format!("axis {axis} is out of range for rank {}", x.len());
            return fail(Code::BadValue, message);
        }
        let whole = match (self, last_axis) {
            (Self::GroupNorm { .. } | Self::BatchNorm { .. }, Some(axis)) => &x[axis..=axis],
            _ => x,
        };
        for parameter in &operands[1..] {
            require_broadcasts_to(symbols, parameter.dims()?, whole)?;
        }
        Ok(x.to_vec())
    }
}

fn attention_shape(symbols: &mut Symbols, operands: &[&Type]) -> Result<Vec<Dim>> {
    let ([of_q @ .., queries, depth], [of_k @ .., keys, key_depth], [of_v @ .., values, width]) =
        (operands[0].dims()?, operands[1].dims()?, operands[2].dims()?)
    else {
        return fail(Code::ShapeMismatch, "queries, keys and values need rank 2 or more");
    };
    symbols.require_equal(key_depth, depth, "the keys need the depth of the queries")?;
    symbols.require_equal(values, keys, "there must be one value for each key")?;
    let heads = symbols.broadcast_shapes(of_q, of_k)?;
    let scores = [&heads[..], &[queries.clone(), keys.clone()]].concat();
    for mask in &operands[3..] {
        require_broadcasts_to(symbols, mask.dims()?, &scores)?;
    }
    Ok([symbols.broadcast_shapes(&heads, of_v)?, vec![queries.clone(), width.clone()]].concat())
}
