//! Transposed convolution, as ordinary ones.
//!
//! Outputs that are a stride apart meet the same taps. Each such *phase* is a convolution of the
//! input with those taps reversed, whose results are written that stride apart.

use smallvec::SmallVec;

use super::window::Spacing;
use super::{Filter, Slide, Taps, Weights, Windows, convolve_windows};
use crate::Half;
use crate::epilogue::{Epilogue, Target};
use crate::memory::{filled, reserve, with_scratch};
use crate::pool;

/// How the taps of one axis fall into phases: those of a phase are `period` apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Comb {
    kernel: usize,
    period: usize,
}

impl Comb {
    pub(super) fn new(kernel: usize, stride: usize, dilation: usize) -> Comb {
        let (mut divisor, mut rest) = (stride, dilation);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Comb { kernel, period: stride / divisor }
    }

    /// How many phases have taps. Each is known by its first tap.
    fn phases(&self) -> usize {
        self.period.min(self.kernel)
    }

    fn taps(&self, phase: usize) -> usize {
        (self.kernel - phase).div_ceil(self.period)
    }
}

pub(super) type PerAxis<T> = SmallVec<[T; 3]>;

/// The digits of `number`, of which the last counts fastest.
pub(super) fn digits(
    mut number: usize,
    bases: impl DoubleEndedIterator<Item = usize>,
) -> PerAxis<usize> {
    let next = |base| {
        let digit = number % base;
        number /= base;
        digit
    };
    bases.rev().map(next).collect::<PerAxis<_>>().into_iter().rev().collect()
}

/// The kernel of the phase of that number, and which stored tap each of its own is.
fn phase_taps(combs: &[Comb], number: usize) -> (PerAxis<usize>, Vec<usize>) {
    let firsts = digits(number, combs.iter().map(Comb::phases));
    let kernel: PerAxis<_> =
        combs.iter().zip(&firsts).map(|(comb, &first)| comb.taps(first)).collect();
    let mut taps = filled(0, kernel.iter().product());
    for (index, tap) in taps.iter_mut().enumerate() {
        for (axis, step) in digits(index, kernel.iter().copied()).into_iter().enumerate() {
            let Comb { kernel: length, period } = combs[axis];
            *tap = *tap * length + firsts[axis] + (kernel[axis] - 1 - step) * period;
        }
    }
    (kernel, taps)
}

/// As [`with_phase`], but without a copy wherever the filter can be laid out from where it lies.
fn with_picked_phase<R>(
    weights: &Weights,
    combs: &[Comb],
    number: usize,
    work: impl FnOnce(Weights) -> R,
) -> R {
    let ((kernel, taps), [per_input, per_output, per_tap]) =
        (phase_taps(combs, number), weights.strides);
    let strides = [per_output, per_input, per_tap];
    let picked = Weights { kernel: &kernel, strides, picks: Some(&taps), ..*weights };
    if picked.may_pick() { work(picked) } else { with_phase(weights, combs, number, work) }
}

/// Calls `work` with the ordinary filter of the phase of that number.
pub(super) fn with_phase<T: bytemuck::Pod + Send + Sync, R>(
    weights: &Weights<T>,
    combs: &[Comb],
    number: usize,
    work: impl FnOnce(Weights<T>) -> R,
) -> R {
    let (shape, (kernel, taps)) = (weights.shape(), phase_taps(combs, number));
    let (channels, cols) = (shape.inputs / shape.groups, shape.outputs / shape.groups);
    let [per_input, per_output, per_tap] = weights.strides;
    with_scratch(shape.outputs * channels * taps.len(), |values: &mut [T]| {
        let nanos = 2 * values.len();
        pool::for_chunks(values, channels * taps.len(), nanos, |output, values| {
            for (channel, values) in values.chunks_exact_mut(taps.len()).enumerate() {
                let input = output / cols * channels + channel;
                let stored = &weights.values[input * per_input + output % cols * per_output..];
                values
                    .iter_mut()
                    .zip(&taps)
                    .for_each(|(value, &tap)| *value = stored[tap * per_tap]);
            }
        });
        let strides = [channels * taps.len(), taps.len(), 1];
        work(Weights { values, kernel: &kernel, strides, ..*weights })
    })
}

/// Calls `work` with the windows of each phase that has outputs, and its number if it has taps.
/// The `axes` are those of the convolution that this one transposes.
pub(super) fn for_phases<T>(
    x: &[T],
    images: usize,
    axes: &[Slide],
    channels: usize,
    mut work: impl FnMut(&Windows<T>, Option<usize>),
) {
    let starts = || axes.iter().map(|axis| axis.stride.min(axis.input));
    for index in 0..starts().product() {
        let (mut slides, mut spacings, mut number) = (PerAxis::new(), PerAxis::new(), Some(0));
        for (axis, first) in axes.iter().zip(digits(index, starts())) {
            let comb = Comb::new(axis.kernel, axis.stride, axis.dilation);
            // The input that a tap brings to the first output, times the stride.
            let source = |tap: usize| first as isize + axis.pad - (tap * axis.dilation) as isize;
            let phase = (0..comb.phases()).find(|&tap| source(tap) % axis.stride as isize == 0);
            number = number.zip(phase).map(|(number, phase)| number * comb.phases() + phase);
            let phase = phase.unwrap_or(0);
            let kernel = comb.taps(phase);
            slides.push(Slide {
                input: axis.output,
                output: (axis.input - first).div_ceil(axis.stride),
                kernel,
                stride: 1,
                dilation: axis.dilation * comb.period / axis.stride,
                pad: -source(phase + (kernel - 1) * comb.period) / axis.stride as isize,
            });
            spacings.push(Spacing { first, step: axis.stride, length: axis.input });
        }
        let adjoin = axes.iter().all(|axis| axis.stride == 1);
        let spacings = if adjoin { &[][..] } else { &spacings };
        work(&Windows { spacings, ..Windows::new(x, images, &slides, channels) }, number);
    }
}

pub(super) fn combs(axes: &[Slide]) -> PerAxis<Comb> {
    axes.iter().map(|axis| Comb::new(axis.kernel, axis.stride, axis.dilation)).collect()
}

/// The filters of all phases, laid out once.
pub struct TransposedFilter {
    combs: PerAxis<Comb>,
    phases: Vec<Filter>,
}

impl TransposedFilter {
    pub fn new(
        weights: &Weights,
        strides: &[usize],
        dilations: &[usize],
        half: Option<Half>,
    ) -> TransposedFilter {
        let comb = |axis: usize| Comb::new(weights.kernel[axis], strides[axis], dilations[axis]);
        let combs: PerAxis<_> = (0..strides.len()).map(comb).collect();
        let (count, mut phases) = (combs.iter().map(Comb::phases).product(), Vec::new());
        reserve(&mut phases, count);
        phases.extend(
            (0..count).map(|number| {
                with_picked_phase(weights, &combs, number, |w| Filter::new(&w, half))
            }),
        );
        TransposedFilter { combs, phases }
    }
}

/// The transpose of [`convolve`](super::convolve) over `axes`: `x` has their outputs' sizes, and
/// `out` their inputs'.
pub fn convolve_transposed(
    x: &[f32],
    images: usize,
    axes: &[Slide],
    taps: Taps<TransposedFilter>,
    epilogue: &Epilogue,
    out: &mut [f32],
) {
    let (combs, shape) = match &taps {
        Taps::Prepared(filter) => (filter.combs.clone(), filter.phases[0].shape),
        Taps::Stored(weights) => (combs(axes), weights.shape()),
    };
    assert!(combs == self::combs(axes));
    let length = images * axes.iter().map(|axis| axis.input).product::<usize>() * shape.outputs;
    if length == 0 {
        return;
    }
    let target = Target::new(epilogue, out, shape.outputs, shape.outputs, length);
    // SAFETY: each pixel of the target is in one phase.
    for_phases(x, images, axes, shape.inputs, |windows, number| unsafe {
        match (number, &taps) {
            (Some(number), Taps::Prepared(filter)) => {
                convolve_windows(windows, Taps::Prepared(&filter.phases[number]), &target);
            }
            (Some(number), Taps::Stored(weights)) => {
                with_picked_phase(weights, &combs, number, |weights| {
                    convolve_windows(windows, Taps::Stored(weights), &target);
                })
            }
            (None, _) => {
                let zeros = filled(0.0, shape.outputs);
                pool::for_ranges(
                    windows.count(),
                    windows.count() * (8 + zeros.len() / 4),
                    &|rows| {
                        for pixel in windows.places(rows) {
                            target.write_rows(&zeros, 0, &[pixel * zeros.len()], zeros.len());
                        }
                    },
                );
            }
        }
    });
}
