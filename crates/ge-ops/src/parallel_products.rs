//! Matrix products of tensor parallelism, each fused with a collective. Sums travel in float32, so
//! that a 16-bit result is rounded once.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, ValueId};

use crate::checks::Checks;
use crate::collective::{gathered, reduced, reduction, scattered};
use crate::fused_layers::rms_norm;
use crate::linear::{Linear, operand};
use crate::matrix::{biased, flipped};
use crate::operator::Apply;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("AllGatherMatmul", all_gather_matmul).with_effect(),
    op("AllGatherMatmulV2", |cx| with_empty_amax(cx, all_gather_matmul)).with_effect(),
    op("MatmulReduceScatter", matmul_reduce_scatter).with_effect(),
    op("MatmulReduceScatterV2", |cx| with_empty_amax(cx, without_bias)).with_effect(),
    op("MatmulAllReduce", matmul_all_reduce).with_codes().with_effect(),
    op("InplaceMatmulAllReduceAddRmsNorm", matmul_all_reduce_norm).with_effect(),
    op("GroupedMatMulAllReduce", grouped_matmul_all_reduce).with_effect(),
];

/// The inputs `x1` and `x2`, each transposed if its flag says so.
fn factors(cx: &mut Lowering) -> Result<[ValueId; 2]> {
    let (a, b) = (cx.ranked_input("x1", 2..)?, cx.ranked_input("x2", 2..=2)?);
    Ok([flipped(cx, a, "is_trans_a")?, flipped(cx, b, "is_trans_b")?])
}

/// The type of a product of matrices, and what goes with it.
fn scaled_layer(cx: &mut Lowering) -> Result<(DataType, Linear)> {
    let x = cx.ranked_input("x1", 2..=2)?;
    let data_type = match cx.data_type(x) {
        float if float.is_float() => float,
        _ => cx.type_attr("y_dtype", TypeSet::FLOATS)?,
    };
    let (scale, row_scale) = (operand(cx, "x2_scale")?, operand(cx, "x1_scale")?);
    Ok((data_type, Linear { bias: operand(cx, "bias")?, scale, row_scale, ..Linear::default() }))
}

/// The second versions have one more output, of which only the absence is known.
fn with_empty_amax(
    cx: &mut Lowering,
    rule: fn(&mut Lowering) -> Result<Outputs>,
) -> Result<Outputs> {
    cx.require_absent(&["quant_scale"])?;
    cx.require_defaults(&["block_size", "group_size", "is_amax_out"])?;
    let mut outputs = rule(cx)?.to_vec();
    outputs.push(cx.full(0.0, DataType::Float32, &[Dim::ZERO])?);
    Ok(outputs.into())
}

fn all_gather_matmul(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_defaults(&["gather_index"])?;
    let ((data_type, mut layer), own) = (scaled_layer(cx)?, cx.input("x1")?);
    cx.output_types(&[data_type, cx.data_type(own), DataType::Float32]);
    let [a, b] = factors(cx)?;
    if let Some((port, scales)) = &mut layer.row_scale {
        let column = [cx.dim(a, 0)?, Dim::ONE];
        let each = cx.along(*scales, 0, 2)?;
        cx.require_broadcast(each, &column, port)?;
        let each = cx.broadcast(each, &column)?;
        *scales = gathered(cx, each)?;
    }
    let mut all = gathered(cx, a)?;
    let y = layer.apply(cx, ("x1", all), b)?;
    if !cx.attr::<bool>("is_gather_out")? {
        all = cx.full(0.0, cx.data_type(all), &[Dim::ZERO])?;
    }
    Ok([cx.cast(y, data_type)?, all].into())
}

fn matmul_reduce_scatter(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, layer) = scaled_layer(cx)?;
    cx.output_types(&[data_type, DataType::Float32]);
    let ([a, b], how) = (factors(cx)?, reduction(cx, "reduce_op")?);
    let own = layer.apply(cx, ("x1", a), b)?;
    let y = scattered(cx, ("x1", own), how)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// Whether the second version adds its bias once or on every rank is not known.
fn without_bias(cx: &mut Lowering) -> Result<Outputs> {
    if let Some(bias) = cx.optional_input("bias")? {
        let is_zero = cx.map_with(Scalar::Eq, bias, 0.0)?;
        cx.assert(is_zero, Code::Unsupported, "a `bias` other than zeros cannot run here")?;
    }
    matmul_reduce_scatter(cx)
}

/// The reduction over the ranks of `x1 @ x2 + bias + x3`, as a float of at least 32 bits.
fn reduced_product(cx: &mut Lowering) -> Result<ValueId> {
    let ([a, b], how) = (factors(cx)?, reduction(cx, "reduce_op")?);
    let scale = match cx.data_type(a).is_float() {
        true => operand(cx, "dequant_scale")?,
        false => Some(("dequant_scale", cx.input("dequant_scale")?)),
    };
    let layer = Linear { scale, ..Linear::with_weight_scales(cx, "is_trans_b")? };
    let mut own = layer.apply(cx, ("x1", a), b)?;
    if let Some((port, addend)) = operand(cx, "x3")? {
        own = biased(cx, own, addend, port)?;
    }
    reduced(cx, own, how)
}

fn matmul_all_reduce(cx: &mut Lowering) -> Result<Outputs> {
    let (x, scale) = (cx.input("x1")?, cx.optional_input("dequant_scale")?);
    let data_type = match (cx.data_type(x), scale.map(|scale| cx.data_type(scale))) {
        (float, _) if float.is_float() => float,
        (_, Some(DataType::BFloat16)) => DataType::BFloat16,
        _ => DataType::Float16,
    };
    cx.output_types(&[data_type]);
    let y = reduced_product(cx)?;
    Ok(cx.cast(y, data_type)?.into())
}

fn matmul_all_reduce_norm(cx: &mut Lowering) -> Result<Outputs> {
    let (residual, _) = (cx.ranked_input("residual", 1..)?, cx.ranked_input("gamma", 1..=1)?);
    cx.output_types(&[cx.data_type(residual)]);
    let (y, wide, shape) = (reduced_product(cx)?, cx.widen(residual)?, cx.shape(residual)?);
    // The product may have its batch and its positions on one axis.
    let rule = "`residual` needs the rows and columns of the product";
    let (columns, count) = (cx.dim(y, cx.rank(y)? - 1)?, cx.count(y)?);
    cx.require_equal(&shape[shape.len() - 1], columns, rule)?;
    cx.require_equal(shape.iter().product::<Dim>(), count, rule)?;
    let y = cx.reshape(y, &shape)?;
    let y = cx.cast(y, cx.data_type(wide))?;
    let sum = cx.add(y, wide)?;
    let sum = cx.cast(sum, cx.data_type(residual))?;
    Ok([sum, rms_norm(cx, sum)?[0]].into())
}

fn grouped_matmul_all_reduce(cx: &mut Lowering) -> Result<Outputs> {
    let (how, first) = (cx.choice("reduceOp", &[("sum", Reduction::Sum)])?, cx.input("x")?);
    let split = ("split_item", (cx.int_within("splitItem", 0..=3)? as i64).into());
    let mut inputs = Vec::new();
    for port in ["x", "weight", "bias"] {
        for member in cx.dynamic_input(port)? {
            inputs.push((port, if port == "x" { cx.widen(member)? } else { member }));
        }
    }
    inputs.extend(cx.optional_input("group_list")?.map(|list| ("group_list", list)));
    let mut ys = cx.apply("GroupedMatmul", &inputs, &[split])?.to_vec();
    for y in &mut ys {
        let total = reduced(cx, *y, how)?;
        *y = cx.cast(total, cx.data_type(first))?;
    }
    Ok(ys.into())
}
