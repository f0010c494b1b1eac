//! Quantisation to floats of 8 and 4 bits, and microscaling: a power of two for each block.

use ge_ir::DataType::{
    self, Float4E2M1, Float8E4M3Fn, Float8E5M2, Float8E8M0, Float32, Int32, UInt8,
};
use ge_ir::TypeSet;
use ge_prim::Scalar::{Abs, Le, Max, Min, Shr, Sub};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, ValueId};

use super::Blocks;
use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::STEPS;

const ELEMENTS: TypeSet = TypeSet::of(&[Float4E2M1, Float8E4M3Fn, Float8E5M2]);
const BLOCK: usize = 32;

/// `x` in a small float type, where what is too large for that becomes its largest.
pub(crate) fn saturated(cx: &mut Lowering, x: ValueId, data_type: DataType) -> Result<ValueId> {
    let largest = data_type.largest_float().unwrap_or(f64::INFINITY);
    let within = cx.steps(x, [(Max, -largest), (Min, largest)])?;
    cx.cast(within, data_type)
}

fn wide_input(cx: &mut Lowering, least_rank: usize) -> Result<ValueId> {
    cx.choice("round_mode", &[("rint", ())])?;
    let x = cx.ranked_input("x", least_rank..)?;
    cx.cast(x, Float32)
}

pub(super) fn scaled_with_peak(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dst_type", TypeSet::of(&[Float8E4M3Fn, Float8E5M2]))?;
    let given = cx.input("x")?;
    cx.output_types(&[data_type, cx.data_type(given)]);
    let (x, scale) = (wide_input(cx, 0)?, arguments::one_value(cx, "scale")?);
    let (scale, sizes) = (cx.cast(scale, Float32)?, cx.map(Abs, [given])?);
    let (y, peak) = (cx.mul(x, scale)?, cx.reduce_all(Reduction::Max, sizes)?);
    let peak = cx.map_with(Max, peak, 0.0)?;
    Ok([saturated(cx, y, data_type)?, cx.reshape(peak, &[Dim::ONE])?].into())
}

/// The elements and the scales. Those of two blocks in a row lie on a new last axis.
fn along(cx: &mut Lowering, x: ValueId, axis: usize, length: usize) -> Result<[ValueId; 2]> {
    let data_type = cx.type_attr("dst_type", ELEMENTS)?;
    cx.require_defaults(&["scale_alg", "dst_type_max"])?;
    let blocks = Blocks::of_length(cx, axis, &cx.dim(x, axis)?, length);
    let by_block = blocks.split(cx, x)?;
    let sizes = cx.map(Abs, [by_block])?;
    let peaks = cx.reduce(Reduction::Max, sizes, &[axis + 1])?;
    let (is_finite, bits) =
        (cx.map_with(Le, peaks, f32::MAX.into())?, cx.emit(Prim::Bitcast(Int32), &[peaks])?);
    // A scale is a float32's exponent alone.
    let top = data_type.largest_float().unwrap_or(1.0).log2().floor();
    let exponents = cx.steps(bits, [(Shr, 23.0), (Sub, top), (Max, 0.0)])?;
    let exponents = cx.select_or(is_finite, exponents, u8::MAX.into())?;
    let codes = cx.cast(exponents, UInt8)?;
    let scales = cx.emit(Prim::Bitcast(Float8E8M0), &[codes])?;
    let divisors = cx.cast(scales, Float32)?;
    let y = cx.div(by_block, divisors)?;
    let (y, scales) = (blocks.join(cx, y)?, cx.squeeze(scales, &[axis + 1])?);
    let pairs = pairs(cx, &blocks);
    let codes = cx.emit(Prim::Bitcast(UInt8), &[scales])?;
    let paired = pairs.split(cx, codes)?;
    let paired = cx.move_axis(paired, axis + 1, cx.rank(x)?)?;
    Ok([saturated(cx, y, data_type)?, cx.emit(Prim::Bitcast(Float8E8M0), &[paired])?])
}

fn pairs(cx: &mut Lowering, blocks: &Blocks) -> Blocks {
    Blocks { length: 2.into(), ..Blocks::of_length(cx, blocks.axis, &blocks.count, 2) }
}

pub(super) fn microscaled(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dst_type", ELEMENTS)?;
    cx.output_types(&[data_type, Float8E8M0]);
    let x = wide_input(cx, 1)?;
    let (axis, length) =
        (arguments::axis(cx, "axis", cx.rank(x)?)?, cx.int_within("blocksize", STEPS)?);
    Ok(along(cx, x, axis, length)?.into())
}

pub(super) fn microscaled_twice(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dst_type", ELEMENTS)?;
    cx.output_types(&[data_type, Float8E8M0, data_type, Float8E8M0]);
    let x = wide_input(cx, 2)?;
    let last = cx.rank(x)? - 1;
    Ok([along(cx, x, last, BLOCK)?, along(cx, x, last - 1, BLOCK)?].concat().into())
}

pub(super) fn from_microscaled(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dst_type", TypeSet::FLOATS)?;
    let (x, scales) = (
        cx.ranked_input("x", 1..)?,
        arguments::typed_input(cx, "mxscale", TypeSet::of(&[Float8E8M0]))?,
    );
    cx.require_type(x, ELEMENTS, "x")?;
    let (mut shape, axis) = (cx.shape(x)?, arguments::axis(cx, "axis", cx.rank(x)?)?);
    let blocks = Blocks::of_length(cx, axis, &shape[axis], BLOCK);
    let pairs = pairs(cx, &blocks);
    shape[axis] = pairs.count.clone();
    shape.push(2.into());
    cx.require_shape(scales, &shape, "`mxscale` needs a pair of scales for each two blocks")?;
    let (x, scales) = (cx.cast(x, Float32)?, cx.cast(scales, Float32)?);
    let scales = cx.move_axis(scales, shape.len() - 1, axis + 1)?;
    let (by_block, scales) = (blocks.split(cx, x)?, pairs.join(cx, scales)?);
    let scales = cx.unsqueeze(scales, axis + 1)?;
    let y = cx.mul(by_block, scales)?;
    let y = blocks.join(cx, y)?;
    Ok(cx.cast(y, data_type)?.into())
}
