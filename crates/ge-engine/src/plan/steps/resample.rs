//! Resampling, in the layout that the data have. Two axes that adjoin in memory take one step.

use ge_ir::{Result, Tensor};
use ge_kernels::algorithms::{self as kernel, Stretches, TapLists};
use ge_prim::{AxisTaps, Resampling, ResizeFilter, Stretch, Type, Value, eval};
use smallvec::SmallVec;

use super::map::element;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// The taps of fixed lengths up to this are kept with the plan.
const MOST_KEPT: usize = 1 << 16;

pub fn tap_lists(taps: &AxisTaps) -> TapLists<'_> {
    TapLists { ends: &taps.ends, pixels: &taps.pixels, weights: &taps.weights }
}

pub fn resample(s: &mut Scheduler, value: &Value, how: &Resampling) -> Result<View> {
    let x = s.view(value.operands[0])?;
    let order = x.order();
    let mut x = s.dense_in(x, &order)?;
    let stretch = |axis: &usize| how.stretches.iter().find(|stretch| stretch.axis == *axis);
    let runs = order.split(|axis| stretch(axis).is_none());
    for axes in runs.rev().flat_map(|run| run.rchunks(2)) {
        let stretches = axes.iter().filter_map(stretch).cloned().collect();
        x = pass(s, x, &order, Resampling { stretches, ..how.clone() })?;
    }
    Ok(x)
}

/// The stretches are in the order of their axes in memory.
fn pass(s: &mut Scheduler, x: View, order: &[usize], how: Resampling) -> Result<View> {
    let (mut shape, element) = (x.shape.clone(), element(x.data_type));
    how.stretches.iter().for_each(|stretch| shape[stretch.axis] = stretch.length.clone());
    let lasting = |stretch: &Stretch| {
        let [old, new] = [&x.shape, &shape].map(|shape| shape[stretch.axis].fixed());
        let (old, new) = (old? as usize, new? as usize);
        (old.max(new) <= MOST_KEPT).then(|| how.taps(stretch, old, new))
    };
    let kept: Vec<_> =
        how.stretches.iter().map(|s| lasting(s).transpose()).collect::<Result<_>>()?;
    let innermost = how.stretches[how.stretches.len() - 1].axis;
    let inside: Vec<usize> = order.iter().copied().rev().take_while(|&a| a != innermost).collect();
    let fill = eval::cast(&Tensor::scalar(how.fill.get()), x.data_type)?;
    let ty = Type::new(x.data_type, shape);
    Ok(s.step_in(order, "resample", vec![x], &ty, move |frame, result| {
        let (x, shape) = (frame.input(0), frame.result().shape);
        let mut fresh = [AxisTaps::default(), AxisTaps::default()];
        let mut axes = SmallVec::<[_; 2]>::new();
        for ((stretch, kept), fresh) in how.stretches.iter().zip(&kept).zip(&mut fresh) {
            let old = x.shape[stretch.axis];
            if kept.is_none() {
                *fresh = how.taps(stretch, old, shape[stretch.axis])?;
            }
            axes.push((old, tap_lists(kept.as_ref().unwrap_or(fresh))));
        }
        let stretches = Stretches::new(&axes, inside.iter().map(|&axis| shape[axis]).product());
        match how.filter {
            ResizeFilter::Nearest(_) => {
                kernel::nearest(x.values(), stretches, fill.bytes(), result)
            }
            _ => kernel::blend(element, x.values(), stretches, how.fill.get(), result),
        }
        Ok(())
    }))
}
