//! Linear quantisation, and products of quantised integers.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail};

const BYTES: TypeSet = TypeSet::of(&[DataType::Int8, DataType::UInt8]);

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

/// A scale or a zero point, laid out against `x` as `axis` and `block_size` say.
fn laid_out(cx: &mut Lowering, x: ValueId, value: ValueId, port: &str) -> Result<ValueId> {
    let (axis, block) = (cx.attr("axis")?, cx.attr::<usize>("block_size")?);
    if block == 0 {
        return per_position(cx, x, value, axis, port);
    }
    let mut shape = cx.shape(x)?;
    let axis = cx.axis(axis, shape.len())?;
    let counter = cx.iota(&shape[axis])?;
    shape[axis] = cx.ceil_div(&shape[axis], block);
    cx.require_shape(value, &shape, &format!("`{port}` needs one value a block"))?;
    let blocks = cx.map_with(Scalar::Div, counter, block as f64)?;
    cx.gather(value, blocks, axis, false)
}

/// `x - zero` in int32.
fn less(cx: &mut Lowering, x: ValueId, zero: Option<ValueId>, port: &str) -> Result<ValueId> {
    let wide = cx.cast(x, DataType::Int32)?;
    let Some(zero) = zero else { return Ok(wide) };
    cx.require_type(zero, TypeSet::of(&[cx.data_type(x)]), port)?;
    let zero = cx.cast(zero, DataType::Int32)?;
    cx.sub(wide, zero)
}

/// 8-bit `x` in int32, less the zero point at `port`. A vector of those lies along `axis`.
pub fn centered(cx: &mut Lowering, x: ValueId, port: &str, axis: Option<i64>) -> Result<ValueId> {
    cx.require_type(x, BYTES, port.trim_end_matches("_zero_point"))?;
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

fn zero_point(cx: &mut Lowering, x: ValueId) -> Result<Option<ValueId>> {
    cx.optional_input("zero_point")?.map(|zero| laid_out(cx, x, zero, "zero_point")).transpose()
}

pub fn quantize(cx: &mut Lowering) -> Result<Outputs> {
    let [x, scale] = cx.inputs(["x", "scale"])?;
    let to = cx
        .optional_input("zero_point")?
        .map_or(cx.attr("output_dtype"), |z| Ok(cx.data_type(z)))?;
    if !to.is_integer() {
        return fail(Code::TypeMismatch, format!("the result must be an integer type: got {to}"));
    }
    cx.output_types(&[to]);
    let precision = type_or(cx, "precision", cx.require_type(scale, TypeSet::FLOATS, "scale")?)?;
    let (scale, zero) = (laid_out(cx, x, scale, "scale")?, zero_point(cx, x)?);
    let (x, scale) = (cx.cast(x, precision)?, cx.cast(scale, precision)?);
    let steps = cx.div(x, scale)?;
    Ok(saturated(cx, steps, zero, to)?.into())
}

pub fn dequantize(cx: &mut Lowering) -> Result<Outputs> {
    let [x, scale] = cx.inputs(["x", "scale"])?;
    let to = type_or(cx, "output_dtype", cx.require_type(scale, TypeSet::FLOATS, "scale")?)?;
    cx.output_types(&[to]);
    cx.require_type(
        x,
        BYTES.union(TypeSet::of(&[DataType::Int16, DataType::UInt16, DataType::Int32])),
        "x",
    )?;
    let (scale, zero) = (laid_out(cx, x, scale, "scale")?, zero_point(cx, x)?);
    let (steps, scale) = (less(cx, x, zero, "zero_point")?, cx.widen(scale)?);
    let steps = cx.cast(steps, cx.data_type(scale))?;
    let y = cx.mul(steps, scale)?;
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
