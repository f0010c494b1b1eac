//! Resampling, and sampling at points and in regions.

use ge_ir::{Code, Diagnostic, Result, Tensor, element_count, try_filled};

use super::rounding;
use crate::eval::{ResultType, WideNumber, collect};
use crate::{
    Beyond, GridSampling, Interpolation, Real, RegionPooling, Resampling, ResizeFilter, RoiAlign,
};

pub(super) fn resample(x: &Tensor, how: &Resampling, result: ResultType) -> Result<Tensor> {
    let fill = crate::eval::cast(&Tensor::scalar(how.fill.get()), result.data_type)?;
    if !result.data_type.is_float() {
        let y = stretched(x, how, &fill, result, |pixels: &[i128], _| pixels[0])?;
        return i128::store(result, &mut y.into_iter());
    }
    let blend =
        |pixels: &[f64], weights: &[f64]| pixels.iter().zip(weights).map(|(x, w)| x * w).sum();
    f64::store(result, &mut stretched(x, how, &fill, result, blend)?.into_iter())
}

fn stretched<N: WideNumber>(
    x: &Tensor,
    how: &Resampling,
    fill: &Tensor,
    result: ResultType,
    blend: impl Fn(&[N], &[f64]) -> N,
) -> Result<Vec<N>> {
    let (mut numbers, mut shape, fill) = (N::load(x)?, x.shape().to_vec(), N::load(fill)?[0]);
    for stretch in &how.stretches {
        let (old, new) = (shape[stretch.axis], result.shape[stretch.axis]);
        shape[stretch.axis] = new;
        let mut y = try_filled(fill, element_count(&shape)?)?;
        let (taps, mut read) = (how.taps(stretch, old, new)?, Vec::new());
        let inner: usize = shape[stretch.axis + 1..].iter().product();
        for (i, y) in y.iter_mut().enumerate() {
            let (outer, (pixels, weights)) = (i / inner / new, taps.at(i / inner % new));
            read.clear();
            read.extend(pixels.iter().map(|p| numbers[(outer * old + p) * inner + i % inner]));
            if !read.is_empty() {
                *y = blend(&read, weights);
            }
        }
        numbers = y;
    }
    Ok(numbers)
}

/// The pixels that a point reads along one axis, with their weights.
fn reads(how: GridSampling, unit: f64, length: usize, round: fn(f64) -> f64) -> Vec<(usize, f64)> {
    let last = length as f64 - 1.0;
    // The grid's -1 is at `edge`, and its 1 is `span` further on.
    let (edge, span) = if how.aligns_corners { (0.0, last) } else { (-0.5, last + 1.0) };
    let at = round(round(round(unit + 1.0) / 2.0 * span) + edge);
    let reflected = |at: f64| match how.beyond {
        Beyond::Reflection => span - ((at - edge).rem_euclid(2.0 * span) - span).abs() + edge,
        _ => at,
    };
    let weighted = |filter: ResizeFilter| {
        let (pieces, below) = (filter.pieces(), at.floor());
        let reach = pieces.len() as i32;
        let tap = |offset: f64| {
            (reflected(below + offset), ResizeFilter::weight(&pieces, (at - below - offset).abs()))
        };
        (1 - reach..=reach).map(f64::from).map(tap).collect()
    };
    let taps: Vec<(f64, f64)> = match how.interpolation {
        Interpolation::Nearest => vec![(reflected(at).round_ties_even(), 1.0)],
        Interpolation::Linear => weighted(ResizeFilter::Linear),
        Interpolation::Cubic => weighted(ResizeFilter::Cubic(Real::from(-0.75))),
    };
    let counts = |pixel: &f64| how.beyond != Beyond::Zeros || (0.0..=last).contains(pixel);
    let counted = taps.into_iter().filter(|(pixel, _)| counts(pixel));
    counted.map(|(pixel, weight)| ((pixel as usize).min(length - 1), weight)).collect()
}

pub(super) fn grid(
    x: &Tensor,
    points: &Tensor,
    how: GridSampling,
    result: ResultType,
) -> Result<Vec<f64>> {
    let (numbers, mut y) = (f64::load(x)?, try_filled(0.0, result.count)?);
    let (image, channels, count) = (&x.shape()[2..], result.shape[1], result.shape[2]);
    let plane: usize = image.iter().product();
    for (i, point) in f64::load(points)?.chunks(image.len()).enumerate() {
        let mut corners = vec![(0, 1.0)];
        for (&length, &unit) in image.iter().zip(point.iter().rev()) {
            let along = reads(how, unit, length, rounding(result.data_type));
            let extended = corners.iter().flat_map(|&(outer, weight)| {
                along.iter().map(move |(pixel, share)| (outer * length + pixel, weight * share))
            });
            corners = collect(corners.len() * along.len(), extended)?;
        }
        for channel in i / count * channels..(i / count + 1) * channels {
            let terms = corners.iter().map(|(at, weight)| numbers[channel * plane + at] * weight);
            y[channel * count + i % count] = terms.fold(0.0, |sum, term| sum + term);
        }
    }
    Ok(y)
}

pub(super) fn regions(
    operands: &[&Tensor],
    how: &RoiAlign,
    result: ResultType,
) -> Result<Vec<f64>> {
    let [batch, channels, height, width] = [0, 1, 2, 3].map(|axis| operands[0].shape()[axis]);
    let (numbers, mut y) = (f64::load(operands[0])?, try_filled(0.0, result.count)?);
    let [down, across] = how.taps(&f64::load(operands[1])?, result.data_type, [height, width])?;
    let (images, [rows, columns]) = (operands[2].words::<i64>(), how.bins);
    if let Some(image) = images.iter().find(|&&image| image as u64 >= batch as u64) {
        let message = format!("index {image} is out of range for an axis of length {batch}");
        return Err(Diagnostic::new(Code::IndexOutOfRange, message));
    }
    // The taps of each axis are summed in groups, and the largest of the sums is the result.
    let group = match how.pooling {
        RegionPooling::Mean => usize::MAX,
        RegionPooling::LargestSample => 2,
        RegionPooling::LargestTerm => 1,
    };
    for (i, y) in y.iter_mut().enumerate() {
        let (region, channel) = (i / (rows * columns) / channels, i / (rows * columns) % channels);
        let plane = &numbers[(images[region] as usize * channels + channel) * height * width..];
        let ((ys, y_weights), (xs, x_weights)) = (
            down.at(region * rows + i / columns % rows),
            across.at(region * columns + i % columns),
        );
        let sums = ys.chunks(group).zip(y_weights.chunks(group)).flat_map(|(ys, y_weights)| {
            xs.chunks(group).zip(x_weights.chunks(group)).map(move |(xs, x_weights)| {
                let line = |row: usize| -> f64 {
                    xs.iter().zip(x_weights).map(|(x, w)| plane[row * width + x] * w).sum()
                };
                ys.iter().zip(y_weights).map(|(&row, weight)| line(row) * weight).sum::<f64>()
            })
        });
        *y = sums.reduce(|a, b| if b > a || b.is_nan() { b } else { a }).unwrap_or(0.0);
    }
    Ok(y)
}
