//! Pooling over any number of spatial axes.

use ge_ir::{DataType, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, Span, ValueId, Window};

use super::window::{entries, listed_pads, sliding, spatial};
use crate::window::reach;

/// Finding the positions of maxima takes a few primitives for each cell of the window.
const MAX_SEARCHED_CELLS: usize = 4096;

struct Pool {
    x: ValueId,
    kernel: Vec<usize>,
    /// With the padding that the node asks for.
    asked: Window,
    /// With more at the end, where `ceil_mode` lets a last window hang over.
    window: Window,
}

impl Pool {
    fn read(cx: &mut Lowering) -> Result<Self> {
        let x = cx.input("x")?;
        let shape = cx.shape(x)?;
        let image = spatial(&shape, "x")?;
        let kernel = entries(cx, "kernel_shape", image.len(), 1)?;
        let asked = sliding(cx, image, &kernel.iter().map(|&k| k.into()).collect::<Vec<_>>())?;
        let mut window = asked.clone();
        if cx.attr("ceil_mode")? {
            for (axis, [before, after]) in window.pads.iter_mut().enumerate() {
                let (data_end, stride) = (&image[axis] + &*before, asked.strides[axis]);
                let reach = reach(kernel[axis], asked.dilations[axis]);
                let steps = [
                    cx.ceil_div(&data_end + &*after - &reach, stride),
                    cx.floor_div(&data_end - 1, stride),
                ];
                let window_end = cx.min(&steps[0], &steps[1]) * stride + reach;
                *after = cx.max(window_end - data_end, &*after);
            }
        }
        Ok(Self { x, kernel, asked, window })
    }

    fn reduce(&self, cx: &mut Lowering, reduction: Reduction, x: ValueId) -> Result<ValueId> {
        let (kernel, window) = (self.kernel.clone(), self.window.clone());
        cx.emit(Prim::Pool { reduction, kernel, window }, &[x])
    }

    fn wide_input(&self, cx: &mut Lowering) -> Result<ValueId> {
        cx.require_type(self.x, TypeSet::FLOATS, "x")?;
        cx.widen(self.x)
    }

    /// `x` with `value` in the padding.
    fn padded(&self, cx: &mut Lowering, x: ValueId, value: f64) -> Result<ValueId> {
        let pads = [vec![[Dim::ZERO; 2]; 2], self.window.pads.clone()].concat();
        let value = cx.scalar_like(value, x)?;
        cx.emit(Prim::Pad(pads), &[x, value])
    }
}

pub fn max(cx: &mut Lowering) -> Result<Outputs> {
    let pool = Pool::read(cx)?;
    Ok(pool.reduce(cx, Reduction::Max, pool.x)?.into())
}

pub fn average(cx: &mut Lowering) -> Result<Outputs> {
    let mut pool = Pool::read(cx)?;
    let x = pool.wide_input(cx)?;
    let sums = pool.reduce(cx, Reduction::Sum, x)?;
    let mut counted = cx.shape(x)?;
    counted[..2].fill(Dim::ONE);
    if cx.attr("count_include_pad")? {
        for (axis, [before, after]) in pool.asked.pads.iter().enumerate() {
            counted[axis + 2] = &counted[axis + 2] + before + after;
            pool.window.pads[axis] = [Dim::ZERO, &pool.window.pads[axis][1] - after];
        }
    }
    let ones = cx.full(1.0, cx.data_type(x), &counted)?;
    let counts = pool.reduce(cx, Reduction::Sum, ones)?;
    let means = cx.div(sums, counts)?;
    Ok(cx.cast(means, cx.data_type(pool.x))?.into())
}

pub fn norm(cx: &mut Lowering) -> Result<Outputs> {
    let (pool, p) = (Pool::read(cx)?, cx.attr::<usize>("p")?);
    cx.require_at_least(p, 1, "`p` must be positive")?;
    let x = pool.wide_input(cx)?;
    let sizes = cx.map(Scalar::Abs, [x])?;
    let powers = cx.map_with(Scalar::Pow, sizes, p as f64)?;
    let sums = pool.reduce(cx, Reduction::Sum, powers)?;
    let norms = cx.map_with(Scalar::Pow, sums, 1.0 / p as f64)?;
    Ok(cx.cast(norms, cx.data_type(pool.x))?.into())
}

/// Each element's position in the flattened `x`.
fn flat_positions(cx: &mut Lowering, x: ValueId, column_major: bool) -> Result<ValueId> {
    let (shape, counter) = (cx.shape(x)?, cx.iota(cx.count(x)?)?);
    let mut order: Vec<_> = (0..shape.len()).collect();
    if column_major {
        order[2..].reverse();
    }
    let stored =
        cx.reshape(counter, &order.iter().map(|&axis| shape[axis].clone()).collect::<Vec<_>>())?;
    cx.transpose(stored, &order)
}

pub fn max_with_indices(cx: &mut Lowering) -> Result<Outputs> {
    let pool = Pool::read(cx)?;
    let peaks = pool.reduce(cx, Reduction::Max, pool.x)?;
    let cells = pool.kernel.iter().fold(1usize, |cells, &k| cells.saturating_mul(k)).min(1 << 62);
    cx.require_at_most(cells, MAX_SEARCHED_CELLS, "the window has too many cells to search")?;
    let positions = flat_positions(cx, pool.x, cx.attr("storage_order")?)?;
    let (values, positions) = (pool.padded(cx, pool.x, 0.0)?, pool.padded(cx, positions, -1.0)?);
    let mut found = cx.scalar(-1.0, DataType::Int64)?;
    // Backwards, so that the first of equal cells is the one that stays.
    for mut cell in (0..cells).rev() {
        let mut spans: Vec<_> = cx.shape(peaks)?.into_iter().map(|n| Span::new(0, n)).collect();
        for (axis, span) in spans[2..].iter_mut().enumerate().rev() {
            span.start = (cell % pool.kernel[axis] * pool.window.dilations[axis]).into();
            span.step = pool.window.strides[axis] as i64;
            cell /= pool.kernel[axis];
        }
        let value = cx.emit(Prim::Slice(spans.clone()), &[values])?;
        let position = cx.emit(Prim::Slice(spans), &[positions])?;
        let hits = [cx.map(Scalar::Eq, [value, peaks])?, cx.map(Scalar::Ne, [value, value])?];
        let tests = [cx.map(Scalar::Or, hits)?, cx.map_with(Scalar::Ne, position, -1.0)?];
        let wins = cx.map(Scalar::And, tests)?;
        found = cx.select(wins, position, found)?;
    }
    Ok([peaks, found].into())
}

pub fn unpool(cx: &mut Lowering) -> Result<Outputs> {
    let [x, indices] = cx.inputs(["x", "indices"])?;
    let mut shape = cx.shape(x)?;
    cx.require_shape(indices, &shape, "`indices` needs the shape of `x`")?;
    let axes = spatial(&shape, "x")?.len();
    let (kernel, strides) =
        (entries(cx, "kernel_shape", axes, 1)?, entries(cx, "strides", axes, 1)?);
    for (axis, [before, after]) in listed_pads(cx, axes)?.into_iter().enumerate() {
        shape[axis + 2] = (&shape[axis + 2] - 1) * strides[axis] + kernel[axis] - before - after;
    }
    if let Some(wanted) = cx.optional_input("output_shape")? {
        shape = cx.ints(wanted)?;
    }
    let (total, count) = (shape.iter().product::<Dim>(), [cx.count(x)?]);
    let indices = cx.positions(indices, &total, false)?;
    let blank = cx.full(0.0, cx.data_type(x), &[total])?;
    let operands = [blank, cx.reshape(indices, &count)?, cx.reshape(x, &count)?];
    let flat = cx.emit(Prim::Scatter(0, None), &operands)?;
    Ok(cx.reshape(flat, &shape)?.into())
}
