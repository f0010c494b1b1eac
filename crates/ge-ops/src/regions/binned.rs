//! Regions whose bins are whole pixels.

use std::ops::Range;

use ge_ir::DataType::{self, Float32, Float64, Int32, Int64};
use ge_ir::{Tensor, TypeSet, element_count, try_filled};
use ge_prim::term::Formulas;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Span, Type, ValueId};

use super::{split_rois, with_floats};
use crate::arguments::typed_input;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS};
use crate::procedure::Procedures;
use crate::sampler::{numbered, require_pixels};

/// Whose rounding puts the bins on the pixels.
#[derive(Clone, Copy, PartialEq)]
enum Convention {
    FastRcnn,
    Mmcv,
    /// Each bin of a channel of the result also reads a channel of its own.
    PositionSensitive,
}

#[derive(Clone, Copy)]
struct Binning {
    convention: Convention,
    /// Down the image, and across it.
    bins: [usize; 2],
    scales: [f32; 2],
}

/// The pixels of one bin.
struct Bin {
    /// Where its channel starts among the features.
    plane: usize,
    width: usize,
    rows: Range<usize>,
    columns: Range<usize>,
}

impl Bin {
    /// Its rows, as runs of the flattened channel.
    fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let Range { start, end } = self.columns;
        self.rows.clone().map(move |row| row * self.width + start..row * self.width + end)
    }

    fn mean_of(&self, total: f64) -> f64 {
        total / (self.rows.len() * self.columns.len()).max(1) as f64
    }
}

impl Binning {
    fn pixels(&self, corners: &[f32; 4], axis: usize, bin: usize, length: usize) -> Range<usize> {
        let (scale, count) = (self.scales[axis], self.bins[axis] as f32);
        let (first, last) = (corners[1 - axis], corners[3 - axis]);
        let (start, end) = ((first * scale).round(), (last * scale).round());
        // `origin` is added before rounding, and `start` after it.
        let (start, origin, side, limit) = match self.convention {
            Convention::FastRcnn => (start, 0.0, (end - start + 1.0).max(1.0), length),
            Convention::Mmcv => (0.0, first * scale, (last + 1.0) * scale - first * scale, length),
            Convention::PositionSensitive => (start, 0.0, (end - start).max(1.0), length - 1),
        };
        let edge = |bin: usize| bin as f32 * (side / count) + origin;
        let [low, high] =
            [edge(bin).floor(), edge(bin + 1).ceil()].map(|at| limit.min((at + start) as usize));
        low..if side > 0.0 { high.max(low) } else { low }
    }

    fn result_shape(&self, regions: usize, channels: usize) -> [usize; 4] {
        let shared =
            if self.convention == Convention::PositionSensitive { self.bins } else { [1, 1] };
        [regions, channels / (shared[0] * shared[1]), self.bins[0], self.bins[1]]
    }

    /// Visits the bins in the order of the result. `regions` are boxes and checked image numbers.
    fn for_each_bin(
        &self,
        regions: &[Tensor],
        features: &[usize],
        mut visit: impl FnMut(usize, Bin),
    ) {
        let (boxes, images) = (regions[0].words::<f32>(), regions[1].words::<i64>());
        let [_, depth, rows, columns] = self.result_shape(images.len(), features[1]);
        let (height, width, mut number) = (features[2], features[3], 0);
        for (corners, &image) in boxes.as_chunks().0.iter().zip(images.iter()).filter(|_| depth > 0)
        {
            let down = Vec::from_iter((0..rows).map(|i| self.pixels(corners, 0, i, height)));
            let across = Vec::from_iter((0..columns).map(|j| self.pixels(corners, 1, j, width)));
            for result_channel in 0..depth {
                for (i, down) in down.iter().enumerate() {
                    for (j, across) in across.iter().enumerate() {
                        let channel = match self.convention {
                            Convention::PositionSensitive => {
                                (result_channel * rows + i) * columns + j
                            }
                            _ => result_channel,
                        };
                        let plane = (image as usize * features[1] + channel) * height * width;
                        visit(
                            number,
                            Bin { plane, width, rows: down.clone(), columns: across.clone() },
                        );
                        number += 1;
                    }
                }
            }
        }
    }

    /// A summary of each bin, given the features, the boxes and the images' numbers.
    fn summarised<T: ge_ir::Element + Default>(
        &self,
        operands: &[Tensor],
        summary: impl Fn(&Bin) -> T,
    ) -> ge_ir::Result<Vec<Tensor>> {
        let features = operands[0].shape();
        let shape = self.result_shape(operands[2].len(), features[1]);
        let mut y = try_filled(T::default(), element_count(&shape)?)?;
        self.for_each_bin(&operands[1..], features, |number, bin| y[number] = summary(&bin));
        Ok(vec![Tensor::new(&shape, y)?])
    }
}

/// The first pixel at which each bin has its maximum, or -1. NaN is passed over.
fn first_maxima<T: Copy + Into<f64>>(
    x: &[T],
    how: Binning,
    operands: &[Tensor],
) -> ge_ir::Result<Vec<Tensor>> {
    how.summarised(operands, |bin| {
        let (mut best, mut place) = (f64::NAN, -1);
        for run in bin.runs() {
            for (pixel, &value) in run.clone().zip(&x[bin.plane..][run]) {
                if value.into() > best || best.is_nan() {
                    (best, place) = (value.into(), pixel as i64);
                }
            }
        }
        place
    })
}

fn means<T: Copy + Into<f64>>(
    x: &[T],
    how: Binning,
    operands: &[Tensor],
) -> ge_ir::Result<Vec<Tensor>> {
    how.summarised(operands, |bin| {
        let pixels = bin.runs().flat_map(|run| &x[bin.plane..][run]);
        bin.mean_of(pixels.fold(0.0, |total, &value| total + value.into()))
    })
}

/// The adjoint of [`means`]: of their gradients, the boxes, the images' numbers and the features' shape.
fn spread_means(how: Binning, operands: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
    let features = Vec::from_iter(operands[3].words::<i64>().iter().map(|&length| length as usize));
    let (grads, mut y) = (operands[0].words::<f64>(), try_filled(0.0, element_count(&features)?)?);
    how.for_each_bin(&operands[1..], &features, |number, bin| {
        let share = bin.mean_of(grads[number]);
        bin.runs().for_each(|run| y[bin.plane..][run].iter_mut().for_each(|y| *y += share));
    });
    Ok(vec![Tensor::new(&features, y)?])
}

/// The input `rois`: float32 boxes, and the checked number of each one's image.
struct Regions {
    boxes: ValueId,
    images: ValueId,
    /// Which are among those that `roi_actual_num` counts.
    counted: Option<ValueId>,
}

impl Regions {
    /// From rows `[n, 5]`, or from columns `[batch, 5, n]`.
    fn read(cx: &mut Lowering, batch: &Dim) -> Result<Self> {
        let (mut rois, mut counted) = (cx.ranked_input("rois", 2..=3)?, None);
        if let [lists, _, length] = &cx.shape(rois)?[..] {
            let rows = cx.swap_last_axes(rois)?;
            rois = cx.merge_axes(rows, 0..2)?;
            if cx.has_input("roi_actual_num") {
                let counts = typed_input(cx, "roi_actual_num", TypeSet::INTEGERS)?;
                let rows = cx.dim(counts, 0)?;
                cx.require_equal(rows, lists, "`roi_actual_num` needs a row for each of `rois`")?;
                let counts = cx.merge_axes(counts, 1..cx.rank(counts)?)?;
                let counts = cx.slice(counts, 1, Span::new(0, 1))?;
                let operands = [cx.iota(length)?, cx.cast(counts, Int64)?];
                let is_counted = cx.map(Scalar::Lt, operands)?;
                counted = Some(cx.flatten(is_counted)?);
            }
        }
        let [boxes, images] = split_rois(cx, rois, 4)?;
        let images = counted.map_or(Ok(images), |counted| cx.select_or(counted, images, 0.0))?;
        Ok(Self {
            boxes: cx.cast(boxes, Float32)?,
            images: cx.positions(images, batch, false)?,
            counted,
        })
    }
}

/// The input `x` with its channels on axis 1.
pub(crate) fn features(cx: &mut Lowering) -> Result<(ValueId, Channels)> {
    let (x, channels) = (cx.ranked_input("x", 4..=4)?, Channels::of(cx)?);
    let x = channels.to_front(cx, x)?;
    require_pixels(cx, &cx.shape(x)?[2..])?;
    Ok((x, channels))
}

/// Runs a procedure whose one result has that type and shape.
pub(super) fn shaped(
    cx: &mut Lowering,
    operands: &[ValueId],
    (data_type, shape): (DataType, &[Dim]),
    run: impl Fn(&[Tensor]) -> ge_ir::Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Result<ValueId> {
    let y = cx.procedure(operands, vec![Type::new(data_type, shape).into()], run)?[0];
    cx.reshape(y, shape)
}

/// For `pixels` of `[regions, c, rows, columns]`: their positions in all of `x`, and which are not -1.
pub(crate) fn places(
    cx: &mut Lowering,
    x: ValueId,
    images: ValueId,
    pixels: ValueId,
) -> Result<[ValueId; 2]> {
    let [_, depth, height, width] = cx.dims(x, "x")?;
    let operands = [
        cx.along(images, 0, 4)?,
        cx.index_scalar(&depth)?,
        numbered(cx, &depth, 1, 4)?,
        cx.index_scalar(height * width)?,
        pixels,
    ];
    cx.compute_all(operands, |[image, depth, channel, plane, pixel]| {
        [(image * depth + channel) * plane + pixel.max(0.0), pixel.at_least(0.0)]
    })
}

/// The maxima of the bins and their pixels, in the layout of the data.
fn maxima(cx: &mut Lowering, convention: Convention) -> Result<[ValueId; 2]> {
    let bins = [cx.int_within("pooled_h", STEPS)?, cx.int_within("pooled_w", STEPS)?];
    let scales =
        [cx.attr::<f64>("spatial_scale_h")? as f32, cx.attr::<f64>("spatial_scale_w")? as f32];
    let (how, (x, channels)) = (Binning { convention, bins, scales }, features(cx)?);
    let Regions { boxes, images, counted } = Regions::read(cx, &cx.dim(x, 0)?)?;
    let shape = [cx.count(images)?, cx.dim(x, 1)?, bins[0].into(), bins[1].into()];
    let operands = [cx.widen(x)?, boxes, images];
    let mut pixels = shaped(cx, &operands, (Int64, &shape), move |operands| {
        with_floats!(operands[0], first_maxima(how, operands))
    })?;
    if let Some(counted) = counted {
        let counted = cx.along(counted, 0, 4)?;
        pixels = cx.select_or(counted, pixels, -1.0)?;
    }
    let ([positions, is_found], flat) = (places(cx, x, images, pixels)?, cx.flatten(x)?);
    let y = cx.emit(Prim::Gather(0), &[flat, positions])?;
    let y = cx.select_or(is_found, y, 0.0)?;
    Ok([channels.restore(cx, y)?, channels.restore(cx, pixels)?])
}

pub(super) fn fast_rcnn(cx: &mut Lowering) -> Result<Outputs> {
    Ok(maxima(cx, Convention::FastRcnn)?[0].into())
}

pub(crate) fn require_pool_channel(cx: &mut Lowering, x: ValueId) -> Result<()> {
    let (stated, depth) = (cx.attr::<i64>("pool_channel")?, cx.dim(x, 1)?);
    cx.require_equal(stated, depth, "`pool_channel` must be the channels of `x`").map(drop)
}

pub(super) fn with_argmax(cx: &mut Lowering) -> Result<Outputs> {
    let (x, _) = features(cx)?;
    require_pool_channel(cx, x)?;
    let [y, pixels] = maxima(cx, Convention::Mmcv)?;
    Ok([y, cx.cast(pixels, Int32)?].into())
}

/// The bins of PSROIPoolingV2, and the channels of its result and of its features.
fn sensitive_bins(cx: &Lowering) -> Result<(Binning, [Dim; 2])> {
    let (side, depth) =
        (cx.int_within("group_size", 1..=1 << 15)?, cx.int_within("output_dim", STEPS)?);
    let scales = [cx.attr::<f64>("spatial_scale")? as f32; 2];
    let how = Binning { convention: Convention::PositionSensitive, bins: [side; 2], scales };
    Ok((how, [depth.into(), (depth * side * side).into()]))
}

pub(super) fn position_sensitive(cx: &mut Lowering) -> Result<Outputs> {
    let ((how, [depth, needed]), (x, channels)) = (sensitive_bins(cx)?, features(cx)?);
    let found = cx.dim(x, 1)?;
    cx.require_equal(found, needed, "`x` needs `output_dim` channels for each bin")?;
    let Regions { boxes, images, .. } = Regions::read(cx, &cx.dim(x, 0)?)?;
    let shape = [cx.count(images)?, depth, how.bins[0].into(), how.bins[1].into()];
    let operands = [cx.widen(x)?, boxes, images];
    let y = shaped(cx, &operands, (Float64, &shape), move |operands| {
        with_floats!(operands[0], means(how, operands))
    })?;
    let y = channels.restore(cx, y)?;
    cx.cast_all([y], x)
}

pub(crate) fn position_sensitive_gradient(cx: &mut Lowering) -> Result<Outputs> {
    let ((how, [depth, needed]), (grads, channels)) = (sensitive_bins(cx)?, features(cx)?);
    let (size, rois) = (cx.entries("input_size", 2, STEPS)?, cx.ranked_input("rois", 3..=3)?);
    let shape = [cx.dim(rois, 0)?, needed, size[0].into(), size[1].into()];
    let Regions { boxes, images, .. } = Regions::read(cx, &shape[0])?;
    cx.require_lengths(
        grads,
        &[cx.count(images)?, depth, how.bins[0].into(), how.bins[1].into()],
        "x",
    )?;
    let operands = [cx.cast(grads, Float64)?, boxes, images, cx.sizes(&shape, Int64)?];
    let y = shaped(cx, &operands, (Float64, &shape), move |operands| spread_means(how, operands))?;
    let y = channels.restore(cx, y)?;
    cx.cast_all([y], grads)
}
