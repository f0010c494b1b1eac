//! Top-k, arg-pooling, Fourier transforms and sampling.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::algorithms::{self as kernel, Images, Signals, Transform, WindowAxis};
use ge_kernels::{ElementType, memory};
use ge_prim::{
    Algorithm, Beyond, Dim, GridSampling, Interpolation, RegionPooling, RoiAlign, Value, Window,
};
use smallvec::SmallVec;

use super::indexing::check;
use super::map::element;
use super::numerics;
use super::resample::{resample, tap_lists};
use crate::plan::frame::BoundView;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

pub fn algorithm(s: &mut Scheduler, value: &Value, algorithm: &Algorithm) -> Result<View> {
    match algorithm {
        Algorithm::TopK { axis, descending, .. } => top_k(s, value, *axis, *descending),
        Algorithm::ArgPool { kernel, window } => arg_pool(s, value, kernel.clone(), window.clone()),
        Algorithm::Fourier { length, inverse, one_sided } => {
            fourier(s, value, length.clone(), *inverse, *one_sided)
        }
        Algorithm::ShortFourier { hop, one_sided } => {
            short_fourier(s, value, hop.clone(), *one_sided)
        }
        Algorithm::Resample(how) => resample(s, value, how),
        Algorithm::GridSample(how) => grid_sample(s, value, *how),
        Algorithm::RoiAlign(how) => roi_align(s, value, *how),
        Algorithm::Matrix(routine) => numerics::matrices(s, value, *routine),
        Algorithm::Special(function) => numerics::special(s, value, *function),
    }
}

/// The order in memory in which that axis is the innermost.
fn with_last(axis: usize, rank: usize) -> Vec<usize> {
    (0..rank).filter(|&other| other != axis).chain([axis]).collect()
}

fn top_k(s: &mut Scheduler, value: &Value, axis: usize, descending: bool) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let (order, element) = (with_last(axis, x.rank()), element(x.data_type));
    let inputs = vec![s.dense_in(x, &order)?];
    Ok(s.step_in(&order, "top-k", inputs, &value.ty, move |frame, result| {
        let x = frame.input(0);
        let sizes = [x.shape[axis], frame.result().shape[axis]];
        kernel::top_k(element, x.values(), sizes, descending, cast_slice_mut(result));
        Ok(())
    }))
}

fn arg_pool(s: &mut Scheduler, value: &Value, lengths: Vec<usize>, window: Window) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let (order, element) = (with_last(1, x.rank()), element(x.data_type));
    let inputs = vec![s.dense_in(x, &order)?];
    Ok(s.step_in(&order, "arg pool", inputs, &value.ty, move |frame, result| {
        let (x, shape) = (frame.input(0), frame.result().shape);
        let axis = |axis: usize| WindowAxis {
            input: x.shape[axis + 2],
            output: shape[axis + 2],
            kernel: lengths[axis],
            stride: window.strides[axis],
            dilation: window.dilations[axis],
            pad: window.pads[axis][0].length(frame.sizes),
        };
        let axes: SmallVec<[_; 3]> = (0..lengths.len()).map(axis).collect();
        kernel::arg_pool(element, x.values(), &axes, shape[1], cast_slice_mut(result));
        Ok(())
    }))
}

/// The rows of `[.., samples, parts]`, each taken once.
fn signals(x: BoundView) -> Signals {
    let [samples, parts] = [2, 1].map(|back| x.shape[x.shape.len() - back]);
    Signals { data: x.values(), samples, parts, frames: 1, hop: 0, window: None }
}

fn fourier(
    s: &mut Scheduler,
    value: &Value,
    length: Dim,
    inverse: bool,
    one_sided: bool,
) -> Result<View> {
    let (inputs, element) = (vec![s.dense(value.operands[0])?], element(value.data_type()));
    Ok(s.step("fourier", inputs, &value.ty, move |frame, result| {
        let how = Transform { length: length.length(frame.sizes), inverse, one_sided };
        kernel::fourier(element, how, signals(frame.input(0)), result);
        Ok(())
    }))
}

fn short_fourier(s: &mut Scheduler, value: &Value, hop: Dim, one_sided: bool) -> Result<View> {
    let inputs = vec![s.dense(value.operands[0])?, s.dense(value.operands[1])?];
    let element = element(value.data_type());
    Ok(s.step("short fourier", inputs, &value.ty, move |frame, result| {
        let (window, frames) = (frame.input(1), frame.result().shape[1]);
        let how = Transform { length: window.shape[0], inverse: false, one_sided };
        let (hop, window) = (hop.length(frame.sizes), Some(window.values()));
        let framed = Signals { frames, hop, window, ..signals(frame.input(0)) };
        kernel::fourier(element, how, framed, result);
        Ok(())
    }))
}

/// Sampled images keep their channels where they are, and so does the result.
#[derive(Clone, Copy)]
struct ImageLayout {
    element: ElementType,
    channels_last: bool,
}

impl ImageLayout {
    /// With the step's inputs, of which the images are the first.
    fn of(s: &mut Scheduler, value: &Value) -> Result<(Self, Vec<View>)> {
        let x = s.view(value.operands[0])?;
        let channels_last = !x.is_row_major() && x.order().last() == Some(&1);
        let layout = Self { element: element(x.data_type), channels_last };
        let order = layout.order(x.rank());
        let mut inputs = vec![s.dense_in(x, &order)?];
        for &operand in &value.operands[1..] {
            inputs.push(s.dense(operand)?);
        }
        Ok((layout, inputs))
    }

    fn order(self, rank: usize) -> Vec<usize> {
        if self.channels_last { with_last(1, rank) } else { row_major(rank) }
    }

    fn images(self, x: BoundView) -> Images {
        let Self { element, channels_last } = self;
        Images {
            element,
            data: x.values(),
            channels: x.shape[1],
            shape: &x.shape[2..],
            channels_last,
        }
    }
}

fn grid_sample(s: &mut Scheduler, value: &Value, how: GridSampling) -> Result<View> {
    let mode = kernel::GridMode {
        interpolation: match how.interpolation {
            Interpolation::Nearest => kernel::Interpolation::Nearest,
            Interpolation::Linear => kernel::Interpolation::Linear,
            Interpolation::Cubic => kernel::Interpolation::Cubic,
        },
        beyond: match how.beyond {
            Beyond::Zeros => kernel::Beyond::Zeros,
            Beyond::Border => kernel::Beyond::Border,
            Beyond::Reflection => kernel::Beyond::Reflection,
        },
        aligns_corners: how.aligns_corners,
    };
    let (layout, inputs) = ImageLayout::of(s, value)?;
    Ok(s.step_in(&layout.order(3), "grid sample", inputs, &value.ty, move |frame, result| {
        let (images, grid) = (layout.images(frame.input(0)), frame.input(1));
        kernel::grid_sample(images, grid.values(), grid.shape[1], mode, result);
        Ok(())
    }))
}

fn roi_align(s: &mut Scheduler, value: &Value, how: RoiAlign) -> Result<View> {
    let ((layout, inputs), data_type) = (ImageLayout::of(s, value)?, value.data_type());
    let largest_of = match how.pooling {
        RegionPooling::Mean => None,
        RegionPooling::LargestSample => Some(2),
        RegionPooling::LargestTerm => Some(1),
    };
    Ok(s.step_in(&layout.order(4), "roi align", inputs, &value.ty, move |frame, result| {
        let (x, boxes, owners) = (frame.input(0), frame.input(1), frame.input(2).values());
        check(owners, x.shape[0] as i64)?;
        let mut corners = memory::filled(0.0, 4 * owners.len());
        match data_type {
            DataType::Float64 => corners.copy_from_slice(boxes.values()),
            _ => corners.iter_mut().zip(boxes.values::<f32>()).for_each(|(y, &x)| *y = x.into()),
        }
        let taps = how.taps(&corners, data_type, [x.shape[2], x.shape[3]])?;
        let taps = taps.each_ref().map(tap_lists);
        kernel::pool_regions(layout.images(x), owners, taps, largest_of, result);
        Ok(())
    }))
}
