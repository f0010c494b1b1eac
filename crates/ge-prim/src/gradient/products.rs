//! The derivatives of matrix products, convolutions and pools.

use super::indexing::scattered;
use super::sweep::{Forward, no_derivative};
use crate::{Algorithm, Dim, Lowering, Prim, Reduction, Result, Scalar, Span, ValueId, Window};

pub(super) fn transposed(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let rank = cx.rank(x)?;
    cx.move_axis(x, rank - 1, rank - 2)
}

pub(super) fn matmul(cx: &mut Lowering, f: &Forward, g: ValueId, k: usize) -> Result<ValueId> {
    product(cx, [f.operands[0], f.operands[1]], g, k)
}

/// The gradient by factor `k`.
pub(super) fn product(
    cx: &mut Lowering,
    factors: [ValueId; 2],
    mut g: ValueId,
    k: usize,
) -> Result<ValueId> {
    let (own, mut other) = (factors[k], factors[1 - k]);
    let shape = cx.shape(own)?;
    // The batch of a shared matrix joins the axis that is summed, and is never held apart.
    let is_shared = cx.rank(g)? > 2 && shape[..shape.len() - 2].iter().all(Dim::is_one);
    if is_shared {
        for x in [&mut other, &mut g] {
            let rows = if k == 0 { transposed(cx, *x)? } else { *x };
            let mut shape = cx.shape(rows)?;
            let width = shape.pop().unwrap_or(Dim::ONE);
            let matrix = cx.reshape(rows, &[shape.iter().product(), width])?;
            *x = if k == 0 { transposed(cx, matrix)? } else { matrix };
        }
    }
    let other = transposed(cx, other)?;
    let whole = if k == 0 { cx.matmul(g, other)? } else { cx.matmul(other, g)? };
    if is_shared { Ok(whole) } else { cx.sum_like(whole, own) }
}

/// The transposed convolution that takes the gradient of windows back to the image `x`.
fn spread(
    cx: &mut Lowering,
    window: &Window,
    groups: usize,
    [g, filter]: [ValueId; 2],
    x: ValueId,
) -> Result<ValueId> {
    let (mut window, image) = (window.clone(), cx.shape(x)?);
    for (axis, [before, after]) in window.pads.iter_mut().enumerate() {
        let reach = (cx.dim(filter, axis + 2)? - 1) * window.dilations[axis] + 1;
        let covered = (cx.dim(g, axis + 2)? - 1) * window.strides[axis] + reach;
        *after = covered - &*before - &image[axis + 2];
    }
    cx.emit(Prim::ConvTranspose { window, groups }, &[g, filter])
}

fn filter_gradient(
    cx: &mut Lowering,
    window: &Window,
    groups: usize,
    operands: [ValueId; 2],
    filter: ValueId,
) -> Result<ValueId> {
    let kernel = cx.shape(filter)?.split_off(2);
    cx.emit(Prim::ConvFilter { window: window.clone(), groups, kernel }, &operands)
}

pub(super) fn conv(
    cx: &mut Lowering,
    window: &Window,
    groups: usize,
    f: &Forward,
    g: ValueId,
    k: usize,
) -> Result<ValueId> {
    let (x, filter) = (f.operands[0], f.operands[1]);
    match k {
        0 => spread(cx, window, groups, [g, filter], x),
        _ => filter_gradient(cx, window, groups, [x, g], filter),
    }
}

pub(super) fn conv_transpose(
    cx: &mut Lowering,
    window: &Window,
    groups: usize,
    f: &Forward,
    mut g: ValueId,
    k: usize,
) -> Result<ValueId> {
    let (x, filter, mut window) = (f.operands[0], f.operands[1], window.clone());
    // What a negative pad added depends on neither operand.
    for (axis, pads) in window.pads.iter_mut().enumerate() {
        let [before, after] = pads.each_mut().map(|pad| {
            let added = cx.max(-&*pad, 0);
            *pad = &*pad + &added;
            added
        });
        let length = cx.dim(g, axis + 2)? - &before - after;
        g = cx.slice(g, axis + 2, Span::new(before, length))?;
    }
    match k {
        0 => cx.emit(Prim::Conv { window, groups }, &[g, filter]),
        _ => filter_gradient(cx, &window, groups, [g, x], filter),
    }
}

pub(super) fn conv_filter(
    cx: &mut Lowering,
    window: &Window,
    groups: usize,
    f: &Forward,
    g: ValueId,
    k: usize,
) -> Result<ValueId> {
    let (x, of_windows) = (f.operands[0], f.operands[1]);
    match k {
        0 => spread(cx, window, groups, [of_windows, g], x),
        _ => cx.emit(Prim::Conv { window: window.clone(), groups }, &[x, g]),
    }
}

pub(super) fn pool(
    cx: &mut Lowering,
    how: Reduction,
    kernel: &[usize],
    window: &Window,
    x: ValueId,
    g: ValueId,
) -> Result<ValueId> {
    match how {
        Reduction::Sum => sum_pool(cx, kernel, window, x, g),
        Reduction::Max => max_pool(cx, kernel, window, x, g),
        Reduction::Min => {
            let negated = cx.map(Scalar::Neg, [x])?;
            max_pool(cx, kernel, window, negated, g)
        }
        Reduction::Prod => no_derivative(cx, "it multiplies the elements of windows"),
    }
}

/// The first maximum of each window has its gradient.
fn max_pool(
    cx: &mut Lowering,
    kernel: &[usize],
    window: &Window,
    x: ValueId,
    g: ValueId,
) -> Result<ValueId> {
    let find = Algorithm::ArgPool { kernel: kernel.to_vec(), window: window.clone() };
    let positions = cx.emit(Prim::Algorithm(find), &[x])?;
    let [image, positions, g] = [x, positions, g].map(|x| {
        let shape = cx.shape(x)?;
        cx.reshape(x, &[shape[0].clone(), shape[1].clone(), shape[2..].iter().product()])
    });
    let (mut positions, mut g) = (positions?, g?);
    if window.pads.iter().flatten().any(|pad| *pad != Dim::ZERO) {
        let is_padding = cx.map_with(Scalar::Lt, positions, 0.0)?;
        (positions, g) = (cx.replace(is_padding, 0.0, positions)?, cx.replace(is_padding, 0.0, g)?);
    }
    scattered(cx, image?, 2, positions, g)
}

fn sum_pool(
    cx: &mut Lowering,
    kernel: &[usize],
    window: &Window,
    x: ValueId,
    g: ValueId,
) -> Result<ValueId> {
    let is_unpadded = window.pads.iter().all(|[before, _]| *before == Dim::ZERO);
    if is_unpadded && window.strides == kernel && window.dilations.iter().all(|&step| step == 1) {
        return repeated(cx, kernel, x, g);
    }
    // Every channel is a group. Where their number is not fixed, they join the batch instead.
    let mut shape = cx.shape(g)?;
    let groups = shape[1].fixed().filter(|&channels| channels > 0).unwrap_or_else(|| {
        (shape[0], shape[1]) = (&shape[0] * &shape[1], Dim::ONE);
        1
    }) as usize;
    let filter: Vec<Dim> = [groups, 1].iter().chain(kernel).map(|&length| length.into()).collect();
    let operands = [cx.reshape(g, &shape)?, cx.full(1.0, cx.data_type(g), &filter)?];
    spread(cx, window, groups, operands, x)
}

/// The gradient of sums over windows that tile the image.
fn repeated(cx: &mut Lowering, kernel: &[usize], x: ValueId, g: ValueId) -> Result<ValueId> {
    let (image, windows) = (cx.shape(x)?, cx.shape(g)?);
    let [mut apart, mut wide, mut joined] = [(); 3].map(|()| windows[..2].to_vec());
    for (count, &length) in windows[2..].iter().zip(kernel) {
        apart.extend([count.clone(), Dim::ONE]);
        wide.extend([count.clone(), length.into()]);
        joined.push(count * length);
    }
    let apart = cx.reshape(g, &apart)?;
    let wide = cx.broadcast(apart, &wide)?;
    let joined = cx.reshape(wide, &joined)?;
    (2..image.len()).try_fold(joined, |g, axis| cx.fitted(g, axis, &image[axis]))
}
