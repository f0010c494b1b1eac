//! Convolution and pooling on channels-last images, `[batch, spatial axes.., channels]`.

mod channelwise;
mod depthwise;
mod direct;
mod filter;
mod filter_gradient;
mod integer;
mod pooling;
mod transposed;
mod typed;
mod window;
mod winograd;

use direct::Laid;
use filter::FilterLayout;
pub use filter::{Filter, Weights};
pub use filter_gradient::{Channels, filter_gradient, filter_gradient_typed};
pub use integer::{ByteFilter, ByteImages, convolve_bytes};
pub use pooling::{Pooling, pool, pool_typed};
use transposed::{PerAxis, digits};
pub use transposed::{TransposedFilter, convolve_transposed};
pub use typed::convolve_typed;
pub use window::Slide;
use window::Windows;

use crate::epilogue::{Epilogue, Target};
use crate::gemm::Panels;
use crate::halves;
use crate::memory::{filled, with_scratch};

/// The fewest tiles for which Winograd's method pays, if its weights are ready and if they are not.
const LEAST_TILES: [usize; 2] = [24, 48];

/// Weights that were laid out beforehand, or that serve this call alone.
pub enum Taps<'a, Prepared> {
    Prepared(&'a Prepared),
    Stored(Weights<'a>),
}

/// Cross-correlates `images` images with the filter. Taps in the padding take no part.
///
/// The method follows from the operands of this call alone.
pub fn convolve(
    x: &[f32],
    images: usize,
    axes: &[Slide],
    taps: Taps<Filter>,
    epilogue: &Epilogue,
    out: &mut [f32],
) {
    let shape = match &taps {
        Taps::Prepared(filter) => filter.shape,
        Taps::Stored(weights) => weights.shape(),
    };
    let windows = Windows::new(x, images, axes, shape.inputs);
    let length = windows.count() * shape.outputs;
    if length > 0 {
        let target = Target::new(epilogue, out, shape.outputs, shape.outputs, length);
        // SAFETY: the target has a row of `outputs` values for each window.
        unsafe { convolve_windows(&windows, taps, &target) };
    }
}

/// The windows without the taps that only ever meet padding, as on the last, tiny images of a deep
/// network, and the stored taps that remain. None unless that saves laying out most of the weights.
fn trimmed(axes: &[Slide], weights: &Weights) -> Option<(PerAxis<Slide>, Vec<usize>)> {
    let used = |axis: &Slide| axis.taps(axis.output - 1).start..axis.taps(0).end;
    let count: usize = axes.iter().map(|axis| used(axis).len()).product();
    if count == 0 || 2 * count > weights.shape().taps {
        return None;
    }
    let mut picks = filled(0, count);
    for (index, pick) in picks.iter_mut().enumerate() {
        let steps = digits(index, axes.iter().map(|axis| used(axis).len()));
        let along = |tap, (axis, step): (&Slide, _)| tap * axis.kernel + used(axis).start + step;
        *pick = weights.stored_tap(axes.iter().zip(steps).fold(0, along));
    }
    let trim = |axis: &Slide| {
        let skipped = (used(axis).start * axis.dilation) as isize;
        Slide { kernel: used(axis).len(), pad: axis.pad - skipped, ..*axis }
    };
    Some((axes.iter().map(trim).collect(), picks))
}

/// # Safety
/// The target has a row of the filter's outputs at each window's place.
unsafe fn convolve_windows(windows: &Windows, taps: Taps<Filter>, target: &Target) {
    let (shape, least) = match &taps {
        Taps::Prepared(filter) => {
            (filter.shape, LEAST_TILES[usize::from(filter.laid().halves.is_some())])
        }
        Taps::Stored(weights) => (weights.shape(), LEAST_TILES[1]),
    };
    assert_eq!(windows.axes.iter().map(|axis| axis.kernel).product::<usize>(), shape.taps);
    if let Taps::Stored(weights) = &taps
        && let Some((axes, picks)) = trimmed(windows.axes, weights)
    {
        let kernel: PerAxis<_> = axes.iter().map(|axis| axis.kernel).collect();
        let weights = Weights { kernel: &kernel, picks: Some(&picks), ..*weights };
        if weights.may_pick() {
            let windows = Windows { axes: &axes, ..*windows };
            // SAFETY: the same windows, without taps that take no part.
            return unsafe { convolve_windows(&windows, Taps::Stored(weights), target) };
        }
    }
    let side = winograd::side(windows, shape.outputs, least).filter(|_| shape.groups == 1);
    // SAFETY: the caller's promise.
    let run = |laid: Laid, tiled: Option<(usize, &[f32])>| unsafe {
        match tiled {
            Some((side, weights)) => winograd::convolve(windows, side, weights, laid, target),
            None if laid.layout != FilterLayout::Rows => {
                direct::convolve(windows, laid, shape.groups, target);
            }
            None if shape.is_depthwise() && laid.finite && depthwise::applies(windows) => {
                depthwise::convolve(windows, laid.data, target);
            }
            None => channelwise::run(
                windows,
                channelwise::Fold::Weighted(laid.data, shape.groups),
                target,
            ),
        }
    };
    // Transformed weights are four times as many, so only a filter of 32 bits keeps them.
    let transform_and_run = |laid: Laid, side: Option<usize>| {
        let Some(side) = side else { return run(laid, None) };
        let length = winograd::positions(side) * Panels::length(shape.depth() / 9, shape.outputs);
        with_scratch(length, |transformed| {
            winograd::transform(side, shape.inputs, laid.panels(0), transformed);
            run(laid, Some((side, transformed)));
        });
    };
    let weights = match taps {
        Taps::Prepared(filter) => {
            let (laid, side) = (filter.laid(), side.filter(|_| filter.suits_winograd()));
            return match laid.halves {
                None => run(laid, side.and_then(|side| Some((side, filter.transformed(side)?)))),
                Some(_) if side.is_none() && laid.layout == FilterLayout::Panels => run(laid, None),
                Some((half, bits)) => with_scratch(bits.len(), |data| {
                    halves::widen(half, bytemuck::cast_slice(bits), data);
                    transform_and_run(shape.laid(data, laid.finite), side);
                }),
            };
        }
        Taps::Stored(weights) => weights,
    };
    let side = side.filter(|_| winograd::suits(&weights));
    if side.is_none() && direct::packs_in_tasks(windows, &shape) {
        // SAFETY: the caller's promise.
        return unsafe { direct::convolve_unpacked(windows, &weights, target) };
    }
    with_scratch(shape.length(), |data| {
        let finite = weights.lay_out(data);
        transform_and_run(shape.laid(data, finite), side);
    });
}
