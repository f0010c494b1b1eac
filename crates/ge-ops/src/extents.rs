//! Arithmetic on shapes, axes and coordinates that are held in tensors.

use ge_ir::limits::MAX_RANK;
use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::arguments::{axis, index_type, lengths, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::operator::Apply;
use crate::shapes::product;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("GetShape", get_shape),
    op("GatherShapes", gather_shapes),
    op("BroadcastArgs", broadcast_args),
    op("BroadcastGradientArgs", broadcast_gradient_args),
    op("ConcatOffset", concat_offset).twin("ConcatOffsetD"),
    op("DataFormatDimMap", dim_map),
    op("DataFormatVecPermute", permute_vector),
    op("UnravelIndex", unravel_index),
    op("CaseCondition", case_condition),
];

fn get_shape(cx: &mut Lowering) -> Result<Outputs> {
    let inputs: Vec<_> = cx.dynamic_input("x")?.into_iter().map(|x| ("x", x)).collect();
    let shapes = cx.apply("ShapeN", &inputs, &[])?;
    Ok(cx.concat(&shapes, 0)?.into())
}

fn gather_shapes(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, tensors) = (index_type(cx)?, cx.dynamic_input("x")?);
    let mut extents = Vec::new();
    for pair in cx.attr::<Vec<Vec<i64>>>("axes")? {
        let tensor = |number| usize::try_from(number).ok().and_then(|number| tensors.get(number));
        let (&[_, axis], Some(&x)) = (&pair[..], pair.first().copied().and_then(tensor)) else {
            let rule = "an entry of `axes` must be the number of a tensor of `x` and an axis";
            return fail(Code::BadAttribute, format!("{rule}: got {pair:?}"));
        };
        let extent = cx.dim(x, cx.axis(axis, cx.rank(x)?)?)?;
        if data_type == DataType::Int32 {
            cx.require_at_most(&extent, i32::MAX, "a size needs the `dtype` int64")?;
        }
        extents.push(extent);
    }
    Ok(cx.sizes(&extents, data_type)?.into())
}

/// The shapes `x1` and `x2`, that to which they broadcast, and their type.
fn two_shapes(cx: &mut Lowering) -> Result<([Vec<Dim>; 3], DataType)> {
    let given = [cx.ranked_input("x1", 1..=1)?, cx.ranked_input("x2", 1..=1)?];
    let [common, _] = cx.promote(given)?;
    let data_type = cx.data_type(common);
    cx.output_types(&[data_type]);
    let (first, second) = (lengths(cx, "x1")?, lengths(cx, "x2")?);
    let joint = cx.broadcast_shapes(&first, &second)?;
    Ok(([first, second, joint], data_type))
}

fn broadcast_args(cx: &mut Lowering) -> Result<Outputs> {
    let ([.., joint], data_type) = two_shapes(cx)?;
    Ok(cx.sizes(&joint, data_type)?.into())
}

fn broadcast_gradient_args(cx: &mut Lowering) -> Result<Outputs> {
    let ([first, second, joint], data_type) = two_shapes(cx)?;
    let mut are_alike = first.len() == second.len();
    for (a, b) in first.iter().zip(&second) {
        are_alike = are_alike && cx.is_equal(a, b)?;
    }
    let mut summed_axes = |own: Vec<Dim>| {
        let (missing, mut axes) = (joint.len() - own.len(), Vec::new());
        for axis in (0..joint.len()).filter(|_| !are_alike) {
            if axis < missing || cx.is_equal(&own[axis - missing], 1)? {
                axes.push(Dim::from(axis));
            }
        }
        cx.sizes(&axes, data_type)
    };
    Ok([summed_axes(first)?, summed_axes(second)?].into())
}

fn concat_offset(cx: &mut Lowering) -> Result<Outputs> {
    let given = cx.dynamic_input("x")?;
    let Some(&first) = given.first() else {
        return fail(Code::MissingInput, "`x` needs at least one shape");
    };
    let (data_type, common) = (cx.require_type(first, TypeSet::INTEGERS, "x")?, cx.ints(first)?);
    let joined = axis(cx, "concat_dim", common.len())?;
    let (mut offset, mut offsets) = (vec![Dim::ZERO; common.len()], Vec::new());
    for shape in given {
        cx.require_lengths(shape, &[common.len().into()], "x")?;
        let shape = cx.ints(shape)?;
        cx.require_equal(shape.len(), common.len(), "the shapes of `x` need one rank")?;
        for axis in (0..common.len()).filter(|&axis| axis != joined) {
            let rule = "the shapes of `x` can differ only on `concat_dim`";
            cx.require_equal(&shape[axis], &common[axis], rule)?;
        }
        offsets.push(cx.sizes(&offset, data_type)?);
        offset[joined] = &offset[joined] + &shape[joined];
    }
    Ok(offsets.into())
}

/// `src_format` and `dst_format`, which spell the same four or five letters.
fn formats(cx: &Lowering) -> Result<[String; 2]> {
    let (from, to): (String, String) = (cx.attr("src_format")?, cx.attr("dst_format")?);
    let is_in_both_once = |letter| [&from, &to].iter().all(|f| f.matches(letter).count() == 1);
    if matches!(from.len(), 4 | 5)
        && from.is_ascii()
        && to.len() == from.len()
        && from.chars().all(is_in_both_once)
    {
        return Ok([from, to]);
    }
    let rule = "`src_format` and `dst_format` must order the same four or five letters";
    fail(Code::BadAttribute, format!("{rule}: got {from:?} and {to:?}"))
}

/// Where each of `letters` is in `format`.
fn places(cx: &mut Lowering, letters: &str, format: &str, data_type: DataType) -> Result<ValueId> {
    let places: Vec<_> = letters.chars().filter_map(|c| format.find(c)).map(Dim::from).collect();
    cx.sizes(&places, data_type)
}

fn dim_map(cx: &mut Lowering) -> Result<Outputs> {
    let (x, [from, to]) = (typed_input(cx, "x", TypeSet::INTEGERS)?, formats(cx)?);
    let table = places(cx, &from, &to, cx.data_type(x))?;
    Ok(cx.gather(table, x, 0, true)?.into())
}

fn permute_vector(cx: &mut Lowering) -> Result<Outputs> {
    let (x, mut formats) = (cx.ranked_input("x", 1..=2)?, formats(cx)?);
    let mut shape = cx.shape(x)?;
    if cx.is_equal(&shape[0], formats[0].len() - 2)? {
        formats.iter_mut().for_each(|format| format.retain(|letter| "DHW".contains(letter)));
    }
    let [from, to] = formats;
    shape.fill(2.into());
    shape[0] = from.len().into();
    cx.require_lengths(x, &shape, "x")?;
    let order = places(cx, &to, &from, DataType::Int64)?;
    Ok(cx.gather(x, order, 0, false)?.into())
}

fn unravel_index(cx: &mut Lowering) -> Result<Outputs> {
    let indices = cx.ranked_input("indices", 0..=1)?;
    let data_type = cx.require_type(indices, TypeSet::INTEGERS, "indices")?;
    let (shape, rank) = (lengths(cx, "dims")?, cx.rank(indices)?);
    cx.require_at_most(shape.len(), MAX_RANK, "`dims` has too many entries")?;
    let count = product(&shape);
    cx.require_at_most(&count, 1i64 << 62, "the product of `dims` is too large")?;
    let strides: Vec<_> = (1..=shape.len()).map(|after| product(&shape[after..])).collect();
    let mut column = |sizes: &[Dim]| {
        let vector = cx.sizes(sizes, DataType::Int64)?;
        cx.along(vector, 0, rank + 1)
    };
    let (strides, shape) = (column(&strides)?, column(&shape)?);
    let positions = cx.positions(indices, count, false)?;
    let steps = cx.div(positions, strides)?;
    let coordinates = cx.map(Scalar::Rem, [steps, shape])?;
    Ok(cx.cast(coordinates, data_type)?.into())
}

fn case_condition(cx: &mut Lowering) -> Result<Outputs> {
    use Scalar::{Eq, Le, Lt};
    cx.choice("algorithm", &[("LU", ())])?;
    let x = typed_input(cx, "x", TypeSet::INTEGERS)?;
    cx.require_lengths(x, &[3.into()], "x")?;
    let (i, j, k) = (cx.pick(x, 0, 0)?, cx.pick(x, 0, 1)?, cx.pick(x, 0, 2)?);
    // Each case compares `k` with `i`, and then a pair.
    let cases =
        [(Le, Lt, [j, k]), (Eq, Eq, [j, k]), (Lt, Eq, [j, k]), (Eq, Lt, [k, j]), (Lt, Lt, [k, j])];
    let mut y = cx.scalar(cases.len() as f64, DataType::Int32)?;
    for (number, (row, column, pair)) in cases.into_iter().enumerate() {
        let both = [cx.map(row, [k, i])?, cx.map(column, pair)?];
        let (holds, number) = (cx.map(Scalar::And, both)?, cx.scalar_like(number as f64, y)?);
        y = cx.select(holds, number, y)?;
    }
    Ok(y.into())
}
