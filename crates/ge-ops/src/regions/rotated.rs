//! Regions that are turned about their centres.

use ge_ir::DataType::Float64;
use ge_ir::{Code, Diagnostic, Tensor, element_count, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result};

use super::binned::{features, shaped};
use super::{MAX_SAMPLES, samples, split_rois, with_floats};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS};

#[derive(Clone, Copy)]
struct Turning {
    bins: [usize; 2],
    samples: usize,
    scale: f64,
    shifts: bool,
    clockwise: bool,
    channels_last: bool,
}

impl Turning {
    /// On the side of a bin of that length.
    fn sample_count(&self, bin: f64) -> ge_ir::Result<usize> {
        // A length that is whole in float32 must not gain a sample here.
        let count = if self.samples == 0 { (bin as f32).ceil() as usize } else { self.samples };
        if count <= MAX_SAMPLES as usize {
            return Ok(count);
        }
        let message =
            format!("a bin is {bin} pixels long, and can take {MAX_SAMPLES} samples a side");
        Err(Diagnostic::new(Code::Limit, message))
    }
}

/// The two pixels around a coordinate and their weights, unless it is over a pixel outside.
fn neighbours(at: f64, length: usize) -> Option<[(usize, f64); 2]> {
    let at =
        Some(at).filter(|at| (-1.0..=length as f64).contains(at))?.clamp(0.0, length as f64 - 1.0);
    let low = at as usize;
    Some([(low, 1.0 - at.fract()), ((low + 1).min(length - 1), at.fract())])
}

/// Of features, regions and their checked images: `[regions, rows, columns, c]`.
fn pooled<T: Copy + Into<f64>>(
    x: &[T],
    how: Turning,
    operands: &[Tensor],
) -> ge_ir::Result<Vec<Tensor>> {
    let axes = if how.channels_last { [1, 2, 3] } else { [2, 3, 1] };
    let [height, width, depth] = axes.map(|axis| operands[0].shape()[axis]);
    let (regions, images) = (operands[1].words::<f64>(), operands[2].words::<i64>());
    let ([rows, columns], regions) = (how.bins, regions.as_chunks::<5>().0);
    let shape = [regions.len(), rows, columns, depth];
    let mut y = try_filled(0.0, element_count(&shape)?)?;
    for (number, sums) in y.chunks_mut(depth.max(1)).enumerate() {
        let (region, bin) =
            (number / (rows * columns), [number / columns % rows, number % columns]);
        let [across, down, wide, tall, angle] = regions[region];
        let centre = [down, across].map(|at| at * how.scale - if how.shifts { 0.5 } else { 0.0 });
        let sides = [tall, wide].map(|side| side * how.scale);
        let sides = if how.shifts { sides } else { sides.map(|side| side.max(1.0)) };
        let steps = [sides[0] / rows as f64, sides[1] / columns as f64];
        let counts = [how.sample_count(steps[0])?, how.sample_count(steps[1])?];
        let (sin, cos) = if how.clockwise { -angle } else { angle }.sin_cos();
        let offset = |axis: usize, sample: usize| {
            (bin[axis] as f64 + (sample as f64 + 0.5) / counts[axis] as f64) * steps[axis]
                - sides[axis] / 2.0
        };
        for sample in 0..counts[0] * counts[1] {
            let (v, u) = (offset(0, sample / counts[1]), offset(1, sample % counts[1]));
            let down = neighbours(centre[0] - u * sin + v * cos, height);
            let across = neighbours(centre[1] + u * cos + v * sin, width);
            let Some((down, across)) = down.zip(across) else { continue };
            for ((row, weight), (column, share)) in
                down.into_iter().flat_map(|r| across.map(|c| (r, c)))
            {
                let image = &x[images[region] as usize * height * width * depth..];
                let weight = weight * share / (counts[0] * counts[1]) as f64;
                let add = |(sum, &value): (&mut f64, &T)| *sum += value.into() * weight;
                let (sums, pixel) = (sums.iter_mut(), row * width + column);
                if how.channels_last {
                    sums.zip(&image[pixel * depth..]).for_each(add);
                } else {
                    sums.zip(image[pixel..].iter().step_by(height * width)).for_each(add);
                }
            }
        }
    }
    Ok(vec![Tensor::new(&shape, y)?])
}

pub(super) fn align(cx: &mut Lowering) -> Result<Outputs> {
    let mut how = Turning {
        bins: [cx.int_within("pooled_h", STEPS)?, cx.int_within("pooled_w", STEPS)?],
        samples: samples(cx, "sampling_ratio")?,
        scale: cx.attr("spatial_scale")?,
        shifts: cx.attr("aligned")?,
        clockwise: cx.attr("clockwise")?,
        channels_last: true,
    };
    let ((x, channels), rois) = (features(cx)?, cx.input("rois")?);
    let ([regions, images], wide) = (split_rois(cx, rois, 5)?, cx.widen(x)?);
    let shape = [cx.count(images)?, how.bins[0].into(), how.bins[1].into(), cx.dim(x, 1)?];
    // Moving the channels repays only if the regions read about as many pixels as there are.
    let [batch, _, height, width] = cx.dims(x, "x")?;
    let reads = shape[..3].iter().product::<Dim>() * 4;
    how.channels_last =
        channels == Channels::Last || cx.is_at_most(batch * height * width, reads).unwrap_or(true);
    let operands = [
        if how.channels_last { Channels::First.to_back(cx, wide)? } else { wide },
        cx.cast(regions, Float64)?,
        cx.positions(images, cx.dim(x, 0)?, false)?,
    ];
    let y = shaped(cx, &operands, (Float64, &shape), move |operands| {
        with_floats!(operands[0], pooled(how, operands))
    })?;
    let y = channels.restore_from_back(cx, y)?;
    cx.cast_all([y], x)
}
