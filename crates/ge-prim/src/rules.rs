//! The type and shape that each primitive gives, and the operands that it refuses.

mod algorithms;

use std::sync::Arc;

use ge_ir::limits::{MAX_ELEMENTS, MAX_RANK};
use ge_ir::{Code, DataType, TypeSet};

use crate::{Dim, Halt, Prim, Result, Scalar, Span, Symbols, Type, Window, fail};

/// An unknown rank gives an unknown rank wherever the result's depends on it.
pub(crate) fn result_type(symbols: &mut Symbols, prim: &Prim, operands: &[&Type]) -> Result<Type> {
    let data_type = data_type(prim, operands)?;
    match shape(symbols, prim, operands) {
        Ok(shape) => within_limits(symbols, &shape).map(|()| Type::new(data_type, shape)),
        Err(Halt::Unknown) => Ok(Type::of_any_rank(data_type)),
        Err(halt) => Err(halt),
    }
}

pub(crate) fn within_limits(symbols: &Symbols, shape: &[Dim]) -> Result<()> {
    if shape.len() > MAX_RANK {
        let rank = shape.len();
        return fail(Code::Limit, format!("a tensor has rank {rank}, and the limit is {MAX_RANK}"));
    }
    let length = |dim: &Dim| symbols.hints().map(|hints| dim.eval(hints)).or(dim.fixed());
    let count = shape.iter().filter_map(length).fold(1i64, |n, len| n.saturating_mul(len.max(1)));
    if count > MAX_ELEMENTS as i64 {
        let shape = symbols.show_shape(shape);
        let message =
            format!("a tensor of shape {shape} is past the limit of {MAX_ELEMENTS} elements");
        return fail(Code::Limit, message);
    }
    Ok(())
}

/// The one type of the operands, which must be among `allowed`.
fn common_type(operands: &[&Type], allowed: TypeSet) -> Result<DataType> {
    let first = operands[0].data_type;
    if let Some(other) = operands.iter().map(|ty| ty.data_type).find(|&other| other != first) {
        let message = format!("the operands must have one type: got {first} and {other}");
        return fail(Code::TypeMismatch, message);
    }
    if !allowed.contains(first) {
        return fail(Code::TypeMismatch, format!("the type must be {allowed}: got {first}"));
    }
    Ok(first)
}

fn data_type(prim: &Prim, operands: &[&Type]) -> Result<DataType> {
    let arity = match prim {
        Prim::Const(_) | Prim::Iota(_) => 0,
        Prim::Map(scalar) => scalar.arity(),
        Prim::Concat(_) => operands.len().max(1),
        Prim::MatMul | Prim::Conv { .. } | Prim::ConvTranspose { .. } | Prim::ConvFilter { .. } => {
            2
        }
        Prim::Pad(_) | Prim::Gather(_) | Prim::GatherElements(_) => 2,
        Prim::Scatter(..) => 3,
        Prim::StopGradient => operands.len().clamp(1, 2),
        Prim::Composite(composite) => composite.arity(),
        Prim::Loop(work) => work.roles.len(),
        Prim::Algorithm(algorithm) => algorithm.arity(),
        _ => 1,
    };
    if operands.len() != arity {
        let message = format!("{} takes {arity} operands, not {}", prim.name(), operands.len());
        return fail(Code::Internal, message);
    }
    let positions = || common_type(&operands[1..2], TypeSet::of(&[DataType::Int64]));
    match prim {
        Prim::Const(tensor) => Ok(tensor.data_type()),
        Prim::Iota(_) => Ok(DataType::Int64),
        Prim::Unpack(packed) => Ok(packed.code()),
        Prim::Pack(packed) => common_type(operands, TypeSet::of(&[packed.code()])).map(|_| *packed),
        Prim::Bitcast(target) if target.is_coded() || operands[0].data_type.is_coded() => {
            Ok(*target)
        }
        Prim::Map(Scalar::Cast(target)) | Prim::Bitcast(target) if !target.is_runnable() => {
            fail(Code::Unsupported, format!("{target} tensors cannot be computed here"))
        }
        Prim::Bitcast(target) => common_type(operands, TypeSet::RUNNABLE).map(|_| *target),
        Prim::Map(Scalar::Select) => {
            common_type(&operands[..1], TypeSet::BOOL)?;
            common_type(&operands[1..], TypeSet::RUNNABLE)
        }
        Prim::Map(scalar) => Ok(scalar.result_type(common_type(operands, scalar.operand_types())?)),
        Prim::Reduce(reduction, _) | Prim::Scan(reduction, _) => {
            common_type(operands, reduction.scalar().operand_types())
        }
        Prim::Pool { reduction, .. } => {
            common_type(operands, reduction.scalar().operand_types().intersection(TypeSet::REAL))
        }
        Prim::ArgReduce { .. } | Prim::ArgSort { .. } => {
            common_type(operands, TypeSet::REAL).map(|_| DataType::Int64)
        }
        Prim::MatMul | Prim::Conv { .. } | Prim::ConvTranspose { .. } | Prim::ConvFilter { .. } => {
            common_type(operands, TypeSet::NUMBERS_OR_COMPLEX)
        }
        Prim::Index { .. } => common_type(operands, TypeSet::INTEGERS).map(|_| DataType::Int64),
        Prim::Gather(_) | Prim::GatherElements(_) => positions().map(|_| operands[0].data_type),
        Prim::Scatter(_, combine) => {
            positions()?;
            let allowed = combine.map_or(TypeSet::RUNNABLE, |how| how.scalar().operand_types());
            common_type(&[operands[0], operands[2]], allowed)
        }
        Prim::Algorithm(algorithm) => algorithms::data_type(algorithm, operands),
        Prim::Random { data_type, .. } if data_type.is_float() => Ok(*data_type),
        Prim::Composite(composite) => composite.data_type(operands),
        Prim::Loop(work)
            if work.body.outputs.iter().any(|&x| work.body[x].data_type().bits() < 8) =>
        {
            fail(Code::Unsupported, "a loop cannot give values of fewer than 8 bits")
        }
        Prim::Loop(work) => Ok(work.result_type(0).data_type),
        Prim::Check(..) => common_type(operands, TypeSet::BOOL),
        Prim::Reshape(_) | Prim::Transpose(_) | Prim::Broadcast(_) | Prim::Slice(_) => {
            Ok(operands[0].data_type)
        }
        Prim::StopGradient => Ok(operands[0].data_type),
        Prim::Concat(_) | Prim::Pad(_) => common_type(operands, TypeSet::RUNNABLE),
        _ => fail(Code::Internal, format!("{} must be given its type", prim.name())),
    }
}

fn require_rank(found: usize, wanted: usize) -> Result<()> {
    if found == wanted {
        return Ok(());
    }
    fail(Code::ShapeMismatch, format!("an operand has rank {found}, expected {wanted}"))
}

/// The shape, which must have that axis.
fn with_axis(ty: &Type, axis: usize) -> Result<Vec<Dim>> {
    match ty.dims()? {
        dims if axis < dims.len() => Ok(dims.to_vec()),
        dims => {
            fail(Code::BadValue, format!("axis {axis} is out of range for rank {}", dims.len()))
        }
    }
}

fn lengths(symbols: &mut Symbols, shape: &[Dim]) -> Result<Vec<Dim>> {
    for dim in shape {
        symbols.require_at_least(dim, 0, "the length of an axis cannot be negative")?;
    }
    Ok(shape.to_vec())
}

pub(crate) fn require_broadcasts_to(symbols: &mut Symbols, from: &[Dim], to: &[Dim]) -> Result<()> {
    let mut fits = |a: &Dim, b: &Dim| {
        a.is_one()
            || symbols.is_equal(a, b).unwrap_or(true)
            || symbols.is_equal(a, 1).unwrap_or(true)
    };
    if from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(|(a, b)| fits(a, b)) {
        return Ok(());
    }
    let (from, to) = (symbols.show_shape(from), symbols.show_shape(to));
    fail(Code::ShapeMismatch, format!("shape {from} does not broadcast to {to}"))
}

fn shape(symbols: &mut Symbols, prim: &Prim, operands: &[&Type]) -> Result<Arc<[Dim]>> {
    let dims = |operand: usize| operands[operand].dims();
    let shape = match prim {
        Prim::Const(tensor) => return Type::of(tensor).shape.ok_or(Halt::Unknown),
        Prim::Iota(length) => lengths(symbols, std::slice::from_ref(length))?,
        Prim::Random { shape, .. } => lengths(symbols, shape)?,
        Prim::Map(_) | Prim::Index { .. } => {
            let mut shape = operands[0].shape.clone().ok_or(Halt::Unknown)?;
            for operand in &operands[1..] {
                if !operand.dims()?.is_empty() && *operand.dims()? != *shape {
                    shape = symbols.broadcast_shapes(&shape, operand.dims()?)?.into();
                }
            }
            return Ok(shape);
        }
        Prim::Reduce(_, axes) => {
            let last = axes.iter().max();
            let mut shape =
                last.map_or_else(|| Ok(dims(0)?.to_vec()), |&a| with_axis(operands[0], a))?;
            axes.iter().for_each(|&axis| shape[axis] = Dim::ONE);
            shape
        }
        Prim::ArgReduce { axis, .. } => {
            let mut shape = with_axis(operands[0], *axis)?;
            symbols.require_at_least(&shape[*axis], 1, "an empty axis has no extreme element")?;
            shape[*axis] = Dim::ONE;
            shape
        }
        Prim::Scan(_, axis) | Prim::ArgSort { axis, .. } => with_axis(operands[0], *axis)?,
        Prim::MatMul => matmul(symbols, dims(0)?, dims(1)?)?,
        Prim::Conv { window, groups } => conv(symbols, dims(0)?, dims(1)?, window, *groups)?,
        Prim::ConvTranspose { window, groups } => {
            conv_transpose(symbols, dims(0)?, dims(1)?, window, *groups)?
        }
        Prim::ConvFilter { window, groups, kernel } => {
            conv_filter(symbols, [dims(0)?, dims(1)?], kernel, window, *groups)?
        }
        Prim::Pool { kernel, window, .. } => {
            let kernel: Vec<_> = kernel.iter().map(|&length| Dim::from(length)).collect();
            let spatial = slide(symbols, dims(0)?, &kernel, window)?;
            [&dims(0)?[..2], &spatial].concat()
        }
        Prim::Reshape(shape) => reshape(symbols, operands[0], shape)?,
        Prim::StopGradient => dims(0)?.to_vec(),
        Prim::Transpose(order) => transpose(dims(0)?, order)?,
        Prim::Broadcast(shape) => {
            let shape = lengths(symbols, shape)?;
            require_broadcasts_to(symbols, dims(0).unwrap_or_default(), &shape)?;
            shape
        }
        Prim::Slice(spans) => slice(symbols, dims(0)?, spans)?,
        Prim::Concat(axis) => concat(symbols, operands, *axis)?,
        Prim::Pad(pads) => {
            require_rank(dims(0)?.len(), pads.len())?;
            require_rank(dims(1)?.len(), 0)?;
            for pad in pads.iter().flatten() {
                symbols.require_at_least(pad, 0, "a padding cannot be negative")?;
            }
            dims(0)?.iter().zip(pads).map(|(dim, [before, after])| dim + before + after).collect()
        }
        Prim::Gather(axis) => {
            let data = with_axis(operands[0], *axis)?;
            [&data[..*axis], dims(1)?, &data[axis + 1..]].concat()
        }
        Prim::GatherElements(axis) => {
            require_within(symbols, dims(1)?, &with_axis(operands[0], *axis)?, *axis)?;
            dims(1)?.to_vec()
        }
        Prim::Scatter(axis, _) => {
            let data = with_axis(operands[0], *axis)?;
            require_within(symbols, dims(2)?, &data, *axis)?;
            require_rank(dims(1)?.len(), data.len())?;
            require_broadcasts_to(symbols, dims(1)?, dims(2)?)?;
            data
        }
        Prim::Composite(composite) => composite.shape(symbols, operands)?,
        Prim::Loop(work) => work.result_type(0).dims()?.to_vec(),
        Prim::Algorithm(algorithm) => algorithms::shape(symbols, algorithm, operands)?,
        Prim::Unpack(packed) if operands[0].data_type != *packed => {
            [operands[0].dims()?, &[(8 / packed.bits()).into()]].concat()
        }
        Prim::Unpack(_) | Prim::Pack(_) => operands[0].dims()?.to_vec(),
        Prim::Bitcast(target) => bitcast(symbols, operands[0], *target)?,
        _ => Vec::new(),
    };
    Ok(shape.into())
}

fn matmul(symbols: &mut Symbols, a: &[Dim], b: &[Dim]) -> Result<Vec<Dim>> {
    let ([a_batch @ .., rows, inner], [b_batch @ .., depth, columns]) = (a, b) else {
        let (a, b) = (a.len(), b.len());
        return fail(Code::ShapeMismatch, format!("matrices need rank 2 or more: got {a} and {b}"));
    };
    symbols.require_equal(depth, inner, "the right matrix needs one row per column of the left")?;
    let mut shape = symbols.broadcast_shapes(a_batch, b_batch)?;
    shape.extend([rows.clone(), columns.clone()]);
    Ok(shape)
}

/// The span of the input that the kernel covers on each spatial axis.
fn reaches(symbols: &mut Symbols, x: &[Dim], kernel: &[Dim], window: &Window) -> Result<Vec<Dim>> {
    require_rank(x.len(), kernel.len() + 2)?;
    let Window { strides, dilations, pads } = window;
    if [strides.len(), dilations.len(), pads.len()] != [kernel.len(); 3] {
        let message = format!("strides, dilations and pads must each cover {} axes", kernel.len());
        return fail(Code::BadAttribute, message);
    }
    if !strides.iter().chain(dilations).all(|step| (1..=i32::MAX as usize).contains(step)) {
        let message =
            format!("strides {strides:?} and dilations {dilations:?} must be from 1 to 2^31");
        return fail(Code::BadAttribute, message);
    }
    for pad in pads.iter().flatten() {
        symbols.require_at_most(pad, MAX_ELEMENTS * 2, "a padding is too large")?;
    }
    for length in kernel {
        symbols.require_at_least(length, 1, "a window cannot be empty")?;
    }
    Ok(kernel
        .iter()
        .zip(dilations)
        .map(|(length, &dilation)| (length - 1) * dilation + 1)
        .collect())
}

fn slide(symbols: &mut Symbols, x: &[Dim], kernel: &[Dim], window: &Window) -> Result<Vec<Dim>> {
    let mut spatial = Vec::new();
    for (axis, reach) in reaches(symbols, x, kernel, window)?.into_iter().enumerate() {
        let [before, after] = &window.pads[axis];
        symbols.require_at_least(before, 0, "a padding cannot be negative")?;
        symbols.require_at_least(after, 0, "a padding cannot be negative")?;
        let padded = &x[axis + 2] + before + after;
        symbols.require_at_most(&reach, &padded, "the window must fit in the padded input")?;
        spatial.push(symbols.floor_div(padded - reach, window.strides[axis]) + 1);
    }
    Ok(spatial)
}

fn require_filter(x: &[Dim], filter: &[Dim], groups: usize) -> Result<()> {
    if groups == 0 {
        return fail(Code::BadAttribute, "the number of groups must be at least 1");
    }
    require_rank(filter.len(), x.len().max(2))
}

fn conv(
    symbols: &mut Symbols,
    x: &[Dim],
    filter: &[Dim],
    window: &Window,
    groups: usize,
) -> Result<Vec<Dim>> {
    require_filter(x, filter, groups)?;
    let spatial = slide(symbols, x, &filter[2..], window)?;
    let rule = "the input needs the channels that the filter takes";
    symbols.require_equal(&x[1], &filter[1] * groups, rule)?;
    symbols.require_multiple(&filter[0], groups, "the groups must share the output channels")?;
    Ok([vec![x[0].clone(), filter[0].clone()], spatial].concat())
}

fn conv_transpose(
    symbols: &mut Symbols,
    x: &[Dim],
    filter: &[Dim],
    window: &Window,
    groups: usize,
) -> Result<Vec<Dim>> {
    require_filter(x, filter, groups)?;
    let reaches = reaches(symbols, x, &filter[2..], window)?;
    symbols.require_equal(
        &x[1],
        &filter[0],
        "the input needs the channels that the filter takes",
    )?;
    symbols.require_multiple(&x[1], groups, "the groups must share the input channels")?;
    let mut shape = vec![x[0].clone(), &filter[1] * groups];
    for (axis, reach) in reaches.into_iter().enumerate() {
        let [before, after] = &window.pads[axis];
        shape.push((&x[axis + 2] - 1) * window.strides[axis] + reach - before - after);
    }
    lengths(symbols, &shape)
}

fn conv_filter(
    symbols: &mut Symbols,
    [x, gradient]: [&[Dim]; 2],
    kernel: &[Dim],
    window: &Window,
    groups: usize,
) -> Result<Vec<Dim>> {
    require_filter(x, gradient, groups)?;
    for (axis, reach) in reaches(symbols, x, kernel, window)?.into_iter().enumerate() {
        let [before, after] = &window.pads[axis];
        let steps = symbols.floor_div(&x[axis + 2] + before + after - reach, window.strides[axis]);
        let rule = "the gradient needs one value for each window";
        symbols.require_equal(&gradient[axis + 2], steps + 1, rule)?;
    }
    symbols.require_equal(&gradient[0], &x[0], "the gradient needs the batch of the input")?;
    symbols.require_multiple(&gradient[1], groups, "the groups must share the output channels")?;
    let inputs =
        symbols.require_multiple(&x[1], groups, "the groups must share the input channels")?;
    Ok([&[gradient[1].clone(), inputs], kernel].concat())
}

fn reshape(symbols: &mut Symbols, x: &Type, shape: &[Dim]) -> Result<Vec<Dim>> {
    within_limits(symbols, shape)?;
    let shape = lengths(symbols, shape)?;
    let Ok(old) = x.dims() else { return Ok(shape) };
    if symbols.is_equal(old.iter().product::<Dim>(), shape.iter().product::<Dim>()).unwrap_or(true)
    {
        return Ok(shape);
    }
    let (old, new) = (symbols.show_shape(old), symbols.show_shape(&shape));
    fail(Code::ShapeMismatch, format!("shapes {old} and {new} hold different numbers of elements"))
}

fn transpose(shape: &[Dim], order: &[usize]) -> Result<Vec<Dim>> {
    let rank = shape.len();
    if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
        return fail(Code::BadValue, format!("{order:?} is not a permutation of {rank} axes"));
    }
    Ok(order.iter().map(|&axis| shape[axis].clone()).collect())
}

fn slice(symbols: &mut Symbols, shape: &[Dim], spans: &[Span]) -> Result<Vec<Dim>> {
    require_rank(shape.len(), spans.len())?;
    for (Span { start, length, step }, dim) in spans.iter().zip(shape) {
        symbols.require_at_least(length, 0, "the length of a slice cannot be negative")?;
        let last = start + (length - 1) * *step;
        let (low, high) = if *step < 0 { (&last, start) } else { (start, &last) };
        let fits = symbols.is_at_most(0, low).unwrap_or(true)
            && symbols.is_less(high, dim).unwrap_or(true);
        if !fits && !symbols.is_equal(length, 0).unwrap_or(true) {
            let [start, last, dim] = [start, &last, dim].map(|size| symbols.show(size));
            let message =
                format!("positions {start} to {last} are outside an axis of length {dim}");
            return fail(Code::IndexOutOfRange, message);
        }
    }
    Ok(spans.iter().map(|span| span.length.clone()).collect())
}

fn concat(symbols: &mut Symbols, parts: &[&Type], axis: usize) -> Result<Vec<Dim>> {
    let mut shape = with_axis(parts[0], axis)?;
    for part in &parts[1..] {
        require_rank(part.dims()?.len(), shape.len())?;
        for (i, dim) in part.dims()?.iter().enumerate().filter(|(i, _)| *i != axis) {
            let rule = "the parts must agree on every axis but the one joined";
            shape[i] = symbols.require_equal(dim, &shape[i], rule)?;
        }
    }
    shape[axis] = parts.iter().filter_map(|part| part.dims().ok()).map(|dims| &dims[axis]).sum();
    Ok(shape)
}

fn require_within(symbols: &mut Symbols, picked: &[Dim], data: &[Dim], axis: usize) -> Result<()> {
    require_rank(picked.len(), data.len())?;
    (0..data.len()).filter(|&i| i != axis).try_for_each(|i| {
        symbols.require_at_most(&picked[i], &data[i], "the indices are longer than the data")
    })
}

fn bitcast(symbols: &mut Symbols, x: &Type, target: DataType) -> Result<Vec<Dim>> {
    let (mut shape, from, to) = (x.dims()?.to_vec(), x.data_type.size(), target.size());
    if from > to {
        shape.push((from / to).into());
    } else if from < to {
        let rule = format!("the last axis must hold one {target}");
        symbols.require_equal(shape.pop().unwrap_or(Dim::ONE), to / from, &rule)?;
    }
    Ok(shape)
}
