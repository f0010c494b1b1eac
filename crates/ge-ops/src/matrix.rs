//! Matrix products.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::arguments::{self, one_value};
use crate::checks::Checks;
use crate::device_layout::weight_input;
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MatMul", mat_mul),
    op("MatMulV2", mat_mul),
    op("BatchMatMul", batch_mat_mul),
    op("BatchMatMulV2", batch_mat_mul),
    op("TransposeBatchMatMul", transpose_batch_mat_mul),
    op("GEMM", gemm),
    op("FullyConnection", fully_connection),
    op("GroupedMatmul", crate::grouped_matmul::grouped_matmul).with_codes(),
    op("Einsum", crate::einsum::einsum),
];

/// The type in which products of data and weights are summed.
pub(crate) fn product_type(cx: &mut Lowering, factors: [ValueId; 2]) -> Result<DataType> {
    let factors = [cx.widen_to_bytes(factors[0])?, cx.widen_to_bytes(factors[1])?];
    let is_byte = |value| TypeSet::BYTES.contains(cx.data_type(value));
    if factors.into_iter().all(is_byte) {
        return Ok(DataType::Int32);
    }
    let [promoted, _] = cx.promote(factors)?;
    Ok(cx.data_type(promoted))
}

/// Data and weights in their [`product_type`], which the outputs have too, less `offset_x`.
pub(crate) fn factors(cx: &mut Lowering, x: ValueId, weights: ValueId) -> Result<[ValueId; 2]> {
    cx.require_absent(&["offset_w"])?;
    let data_type = product_type(cx, [x, weights])?;
    cx.output_types(&[data_type]);
    let (x, weights) = (cx.cast(x, data_type)?, cx.cast(weights, data_type)?);
    match cx.optional_attr::<i64>("offset_x")?.unwrap_or(0) {
        0 => Ok([x, weights]),
        _ if !cx.data_type(x).is_integer() => {
            fail(Code::Unsupported, "`offset_x` needs integer data")
        }
        offset => Ok([cx.map_with(Scalar::Sub, x, offset as f64)?, weights]),
    }
}

/// `y + bias`, in the type and shape of `y`.
pub(crate) fn biased(cx: &mut Lowering, y: ValueId, bias: ValueId, port: &str) -> Result<ValueId> {
    cx.require_broadcast(bias, &cx.shape(y)?, port)?;
    if cx.data_type(bias).is_float() && cx.data_type(y).is_integer() {
        return fail(
            Code::TypeMismatch,
            format!("`{port}` must be an integer type, as the data is"),
        );
    }
    let bias = cx.no_wider_than(bias, &cx.shape(y)?)?;
    let [wide, bias] = cx.promote([y, bias])?;
    let sum = cx.add(wide, bias)?;
    cx.cast(sum, cx.data_type(y))
}

fn with_optional_bias(cx: &mut Lowering, y: ValueId, port: &str) -> Result<ValueId> {
    cx.optional_input(port)?.map_or(Ok(y), |bias| biased(cx, y, bias, port))
}

/// `x` with its last two axes swapped if the attribute `flag` is set. A vector has none to swap.
pub(crate) fn flipped(cx: &mut Lowering, x: ValueId, flag: &str) -> Result<ValueId> {
    match cx.attr::<bool>(flag)? && cx.rank(x)? >= 2 {
        true => cx.swap_last_axes(x),
        false => Ok(x),
    }
}

fn matrix_product(cx: &mut Lowering, ports: [&str; 2]) -> Result<ValueId> {
    let (a, b) = (cx.ranked_input(ports[0], 2..=2)?, weight_input(cx, ports[1], 2..=2)?);
    let [a, b] = factors(cx, a, b)?;
    let a = flipped(cx, a, &format!("transpose_{}", ports[0]))?;
    let b = flipped(cx, b, &format!("transpose_{}", ports[1]))?;
    cx.matmul(a, b)
}

fn mat_mul(cx: &mut Lowering) -> Result<Outputs> {
    let y = matrix_product(cx, ["x1", "x2"])?;
    Ok(with_optional_bias(cx, y, "bias")?.into())
}

fn batch_mat_mul(cx: &mut Lowering) -> Result<Outputs> {
    let (a, b) = (cx.ranked_input("x1", 1..)?, weight_input(cx, "x2", 1..)?);
    let [a, b] = factors(cx, a, b)?;
    let mut adjoint = |x: ValueId, flag: &str| {
        let x = if cx.attr(flag)? { cx.conjugate(x)? } else { x };
        flipped(cx, x, flag)
    };
    let (a, b) = (adjoint(a, "adj_x1")?, adjoint(b, "adj_x2")?);
    let y = numpy_matmul(cx, a, b)?;
    Ok(with_optional_bias(cx, y, "bias")?.into())
}

/// `x` with its three axes in the order of the attribute `name`, or in `usual` if that is empty.
fn permuted(cx: &mut Lowering, x: ValueId, name: &str, usual: [usize; 3]) -> Result<ValueId> {
    let order = match cx.attr::<Vec<i64>>(name)?.is_empty() {
        true => usual.to_vec(),
        false => arguments::axes(cx, name, 3)?,
    };
    cx.require_equal(order.len(), 3, &format!("`{name}` needs an entry for each axis"))?;
    cx.transpose(x, &order)
}

fn transpose_batch_mat_mul(cx: &mut Lowering) -> Result<Outputs> {
    cx.require_absent(&["scale"])?;
    cx.require_defaults(&["batch_split_factor"])?;
    let (a, b) = (cx.ranked_input("x1", 3..=3)?, cx.ranked_input("x2", 3..=3)?);
    let [a, b] = factors(cx, a, b)?;
    let (a, b) = (permuted(cx, a, "perm_x1", [0, 1, 2])?, permuted(cx, b, "perm_x2", [0, 1, 2])?);
    let y = cx.matmul(a, b)?;
    let y = with_optional_bias(cx, y, "bias")?;
    Ok(permuted(cx, y, "perm_y", [1, 0, 2])?.into())
}

/// A product in which a vector counts as a row on the left, and as a column on the right.
pub(crate) fn numpy_matmul(cx: &mut Lowering, a: ValueId, b: ValueId) -> Result<ValueId> {
    let (is_row, is_column) = (cx.rank(a)? == 1, cx.rank(b)? == 1);
    let a = if is_row { cx.unsqueeze(a, 0)? } else { a };
    let b = if is_column { cx.unsqueeze(b, 1)? } else { b };
    let y = cx.matmul(a, b)?;
    let rank = cx.rank(y)?;
    let added = [is_row.then_some(rank - 2), is_column.then_some(rank - 1)];
    cx.squeeze(y, &added.into_iter().flatten().collect::<Vec<_>>())
}

fn gemm(cx: &mut Lowering) -> Result<Outputs> {
    let (product, c) = (matrix_product(cx, ["a", "b"])?, cx.input("c")?);
    cx.require_broadcast(c, &cx.shape(product)?, "c")?;
    let (alpha, beta) = (one_value(cx, "alpha")?, one_value(cx, "beta")?);
    let [product, addend, alpha, beta] = cx.promote([product, c, alpha, beta])?;
    let (product, addend) = (cx.mul(product, alpha)?, cx.mul(addend, beta)?);
    let y = cx.add(product, addend)?;
    Ok(cx.cast(y, cx.data_type(c))?.into())
}

fn fully_connection(cx: &mut Lowering) -> Result<Outputs> {
    let (x, w) = (cx.input("x")?, cx.ranked_input("w", 2..)?);
    let [x, w] = factors(cx, x, w)?;
    let mut shape = cx.shape(x)?;
    let inputs: Dim = shape.split_off(arguments::axis(cx, "axis", shape.len())?).iter().product();
    let x = cx.reshape(x, &[shape.iter().product(), inputs])?;
    let stored = cx.shape(w)?;
    let w = if cx.attr("transpose")? {
        let (inputs, outputs) = stored.split_at(stored.len() - 1);
        cx.reshape(w, &[inputs.iter().product(), outputs[0].clone()])?
    } else {
        let rows = cx.reshape(w, &[stored[0].clone(), stored[1..].iter().product()])?;
        cx.swap_last_axes(rows)?
    };
    let (found, wanted) = (cx.dim(w, 1)?, cx.attr::<i64>("num_output")?);
    shape.push(cx.require_equal(found, wanted, "`w` needs `num_output` outputs")?);
    let y = cx.matmul(x, w)?;
    let y = with_optional_bias(cx, y, "b")?;
    Ok(cx.reshape(y, &shape)?.into())
}
