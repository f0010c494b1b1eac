//! Linear quantisation, and products of quantised integers.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail};

use crate::quantization::{self, Blocks, WHOLE};

const SCALES: TypeSet = TypeSet::FLOATS.union(TypeSet::of(&[DataType::Float8E8M0]));

fn is_single(cx: &mut Lowering, value: ValueId) -> Result<bool> {
    let count = cx.count(value)?;
    cx.is_equal(count, 1)
}

/// One number, or a vector of one for each position on `axis`, shaped to broadcast against `x`.
fn per_position(
    cx: &mut Lowering,
    x: ValueId,
    value: ValueId,
    axis: i64,
    port: &str,
) -> Result<ValueId> {
    if is_single(cx, value)? {
        return cx.reshape(value, &[]);
    }
    let rank = cx.rank(x)?;
    let axis = cx.axis(axis, rank)?;
    cx.require_shape(
        value,
        &[cx.dim(x, axis)?],
        &format!("`{port}` needs one value, or one a position on axis {axis}"),
    )?;
    cx.along(value, axis, rank)
}

/// The input `x`, in blocks if it has them, with its scale and its zero point laid out against it.
struct Operands {
    x: ValueId,
    scale: ValueId,
    zero: Option<ValueId>,
    blocks: Option<Blocks>,
}

impl Operands {
    fn read(cx: &mut Lowering) -> Result<Self> {
        let ([x, scale], zero) = (cx.inputs(["x", "scale"])?, cx.optional_input("zero_point")?);
        let (axis, length) = (cx.attr("axis")?, cx.attr::<usize>("block_size")?);
        if length == 0 {
            let zero =
                zero.map(|zero| per_position(cx, x, zero, axis, "zero_point")).transpose()?;
            return Ok(Self {
                x,
                scale: per_position(cx, x, scale, axis, "scale")?,
                zero,
                blocks: None,
            });
        }
        let mut shape = cx.shape(x)?;
        let axis = cx.axis(axis, shape.len())?;
        let blocks = Blocks::of_length(cx, axis, &shape[axis], length);
        shape[axis] = blocks.count.clone();
        let mut by_block = |value: ValueId, port: &str| {
            cx.require_shape(value, &shape, &format!("`{port}` needs one value a block"))?;
            cx.unsqueeze(value, axis + 1)
        };
        let (scale, zero) =
            (by_block(scale, "scale")?, zero.map(|zero| by_block(zero, "zero_point")).transpose()?);
        Ok(Self { x: blocks.split(cx, x)?, scale, zero, blocks: Some(blocks) })
    }

    /// A result in the shape of the input.
    fn joined(&self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        self.blocks.as_ref().map_or(Ok(y), |blocks| blocks.join(cx, y))
    }
}

/// `x - zero` in int32, or for small floats in float32.
fn less(cx: &mut Lowering, x: ValueId, zero: Option<ValueId>, port: &str) -> Result<ValueId> {
    let data_type =
        if WHOLE.contains(cx.data_type(x)) { DataType::Int32 } else { DataType::Float32 };
    let wide = cx.cast(x, data_type)?;
    let Some(zero) = zero else { return Ok(wide) };
    cx.require_type(zero, TypeSet::of(&[cx.data_type(x)]), port)?;
    let zero = cx.cast(zero, data_type)?;
    cx.sub(wide, zero)
}

/// 8-bit `x` in int32, less the zero point at `port`. A vector of those lies along `axis`.
pub fn centered(cx: &mut Lowering, x: ValueId, port: &str, axis: Option<i64>) -> Result<ValueId> {
    cx.require_type(x, TypeSet::BYTES, port.trim_end_matches("_zero_point"))?;
    let zero = match (cx.optional_input(port)?, axis) {
        (None, _) => None,
        (Some(zero), None) => Some(cx.reshape(zero, &[])?),
        (Some(zero), Some(..0)) if cx.rank(zero)? > 1 => Some(zero),
        (Some(zero), Some(axis)) => Some(per_position(cx, x, zero, axis, port)?),
    };
    less(cx, x, zero, port)
}

/// Rounds `steps`, adds the zero point, and saturates, which a cast from a float does.
fn saturated(
    cx: &mut Lowering,
    steps: ValueId,
    zero: Option<ValueId>,
    to: DataType,
) -> Result<ValueId> {
    let steps = cx.widen(steps)?;
    let mut y = cx.map(Scalar::Round, [steps])?;
    if let Some(zero) = zero {
        let zero = cx.cast(zero, cx.data_type(y))?;
        y = cx.add(y, zero)?;
    }
    cx.cast(y, to)
}

fn type_or(cx: &Lowering, name: &str, default: DataType) -> Result<DataType> {
    Ok(Some(cx.attr(name)?).filter(|&stated| stated != DataType::Undefined).unwrap_or(default))
}

pub fn quantize(cx: &mut Lowering) -> Result<Outputs> {
    let scale = cx.input("scale")?;
    let to = cx
        .optional_input("zero_point")?
        .map_or(cx.attr("output_dtype"), |z| Ok(cx.data_type(z)))?;
    if !to.is_integer() && !to.is_coded() {
        let message = format!("the result must be an integer type or a small float: got {to}");
        return fail(Code::TypeMismatch, message);
    }
    cx.output_types(&[to]);
    let precision = type_or(cx, "precision", cx.require_type(scale, SCALES, "scale")?)?;
    let precision = if precision.is_coded() { DataType::Float32 } else { precision };
    let given = Operands::read(cx)?;
    let (x, scale) = (cx.cast(given.x, precision)?, cx.cast(given.scale, precision)?);
    let steps = cx.div(x, scale)?;
    let y = if WHOLE.contains(to) {
        saturated(cx, steps, given.zero, to)?
    } else {
        let mut y = cx.widen(steps)?;
        if let Some(zero) = given.zero {
            let zero = cx.cast(zero, cx.data_type(y))?;
            y = cx.add(y, zero)?;
        }
        if cx.attr("saturate")? { quantization::saturated(cx, y, to)? } else { cx.cast(y, to)? }
    };
    Ok(given.joined(cx, y)?.into())
}

pub fn dequantize(cx: &mut Lowering) -> Result<Outputs> {
    use DataType::{Float32, Float64, Int16, Int32, UInt16};
    let [x, scale] = cx.inputs(["x", "scale"])?;
    let to = type_or(cx, "output_dtype", cx.require_type(scale, SCALES, "scale")?)?;
    cx.output_types(&[to]);
    let stored = TypeSet::BYTES.union(TypeSet::CODED).union(TypeSet::of(&[Int16, UInt16, Int32]));
    cx.require_type(x, stored, "x")?;
    let (given, wide) =
        (Operands::read(cx)?, if cx.data_type(scale) == Float64 { Float64 } else { Float32 });
    let steps = less(cx, given.x, given.zero, "zero_point")?;
    let (steps, scale) = (cx.cast(steps, wide)?, cx.cast(given.scale, wide)?);
    let y = cx.mul(steps, scale)?;
    let y = given.joined(cx, y)?;
    Ok(cx.cast(y, to)?.into())
}

pub fn dynamic_quantize(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    cx.require_type(x, TypeSet::of(&[DataType::Float32]), "x")?;
    let axes: Vec<_> = (0..cx.rank(x)?).collect();
    let mut bound = |how: Reduction| {
        let extreme = cx.reduce(how, x, &axes)?;
        let extreme = cx.reshape(extreme, &[])?;
        cx.map_with(how.scalar(), extreme, 0.0)
    };
    let (low, high) = (bound(Reduction::Min)?, bound(Reduction::Max)?);
    let range = cx.sub(high, low)?;
    // A tensor of zeros has no range, and gets the scale 1.
    let (is_flat, one) = (cx.map_with(Scalar::Eq, range, 0.0)?, cx.scalar_like(1.0, x)?);
    let step = cx.map_with(Scalar::Div, range, 255.0)?;
    let scale = cx.select(is_flat, one, step)?;
    let depth = cx.map(Scalar::Neg, [low])?;
    let (depth, steps) = (cx.div(depth, scale)?, cx.div(x, scale)?);
    let zero = saturated(cx, depth, None, DataType::UInt8)?;
    Ok([saturated(cx, steps, Some(zero), DataType::UInt8)?, scale, zero].into())
}

pub fn mat_mul(cx: &mut Lowering) -> Result<Outputs> {
    let [a, b] = cx.inputs(["a", "b"])?;
    let (a, b) =
        (centered(cx, a, "a_zero_point", Some(-2))?, centered(cx, b, "b_zero_point", Some(-1))?);
    Ok(crate::matrix::numpy_matmul(cx, a, b)?.into())
}
