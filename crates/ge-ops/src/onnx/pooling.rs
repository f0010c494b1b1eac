//! Pooling over any number of spatial axes.

use ge_ir::TypeSet;
use ge_prim::{
    Algorithm, Dim, Lowering, Outputs, Prim, Reduction, Result, Scalar, ValueId, Window,
};

use super::window::{entries, listed_pads, sliding, spatial};
use crate::idioms::Idioms;
use crate::window::reach;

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

/// Turns positions in an image of `x` into positions in all of it. A negative one stays.
fn flat_positions(cx: &mut Lowering, x: ValueId, pixels: ValueId) -> Result<ValueId> {
    let shape = cx.shape(x)?;
    let (mut places, plane) = (pixels, shape[2..].iter().product::<Dim>());
    if cx.attr("storage_order")? {
        let mut rest = pixels;
        places = cx.index_scalar(0)?;
        for (axis, length) in shape.iter().enumerate().skip(2).rev() {
            let step: Dim = shape[2..axis].iter().product();
            let (length, step) = (cx.index_scalar(length)?, cx.index_scalar(step)?);
            let coordinate = cx.map(Scalar::Rem, [rest, length])?;
            let offset = cx.mul(coordinate, step)?;
            (places, rest) = (cx.add(places, offset)?, cx.div(rest, length)?);
        }
    }
    let (images, plane) = (cx.iota(&shape[0] * &shape[1])?, cx.index_scalar(plane)?);
    let starts = cx.mul(images, plane)?;
    let starts = cx.reshape(starts, &[&shape[..2], &vec![Dim::ONE; shape.len() - 2]].concat())?;
    let (places, is_none) = (cx.add(starts, places)?, cx.map_with(Scalar::Lt, pixels, 0.0)?);
    cx.select(is_none, pixels, places)
}

pub fn max_with_indices(cx: &mut Lowering) -> Result<Outputs> {
    let pool = Pool::read(cx)?;
    let peaks = pool.reduce(cx, Reduction::Max, pool.x)?;
    let search = Algorithm::ArgPool { kernel: pool.kernel, window: pool.window };
    let pixels = cx.emit(Prim::Algorithm(search), &[pool.x])?;
    Ok([peaks, flat_positions(cx, pool.x, pixels)?].into())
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
