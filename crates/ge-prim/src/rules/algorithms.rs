//! The types and shapes of the algorithms.

use ge_ir::{Code, DataType, TypeSet};

use super::{common_type, lengths, require_rank, slide, with_axis};
use crate::{Algorithm, Dim, ResizeFilter, Result, Symbols, Type, fail, matrix_results};

/// The longest Fourier transform. Its tables alone take 16 bytes a point.
const MAX_FOURIER_LENGTH: usize = 1 << 30;

pub(super) fn data_type(algorithm: &Algorithm, operands: &[&Type]) -> Result<DataType> {
    let wide_floats = TypeSet::of(&[DataType::Float32, DataType::Float64]);
    match algorithm {
        Algorithm::TopK { .. } | Algorithm::ArgPool { .. } => {
            common_type(operands, TypeSet::REAL).map(|_| DataType::Int64)
        }
        Algorithm::Resample(how) if matches!(how.filter, ResizeFilter::Nearest(_)) => {
            common_type(operands, TypeSet::REAL)
        }
        Algorithm::RoiAlign(_) => {
            common_type(&operands[2..], TypeSet::of(&[DataType::Int64]))?;
            common_type(&operands[..2], wide_floats)
        }
        Algorithm::Matrix(_) | Algorithm::Special(_) => {
            common_type(operands, TypeSet::of(&[DataType::Float64]))
        }
        _ => common_type(operands, wide_floats),
    }
}

fn ranked<const N: usize>(ty: &Type) -> Result<&[Dim; N]> {
    let dims = ty.dims()?;
    require_rank(dims.len(), N)?;
    Ok(dims.try_into().expect("the rank was checked"))
}

pub(super) fn shape(
    symbols: &mut Symbols,
    algorithm: &Algorithm,
    operands: &[&Type],
) -> Result<Vec<Dim>> {
    let x = operands[0];
    Ok(match algorithm {
        Algorithm::TopK { axis, count, .. } => {
            let mut shape = with_axis(x, *axis)?;
            symbols.require_at_most(count, &shape[*axis], "more elements are picked than exist")?;
            symbols.require_at_most(&shape[*axis], u32::MAX as usize, "the axis is too long")?;
            shape[*axis] = count.clone();
            lengths(symbols, &shape)?
        }
        Algorithm::ArgPool { kernel, window } => {
            let kernel: Vec<_> = kernel.iter().map(|&length| Dim::from(length)).collect();
            let spatial = slide(symbols, x.dims()?, &kernel, window)?;
            [&x.dims()?[..2], &spatial].concat()
        }
        Algorithm::Fourier { length, inverse, one_sided } => {
            let shape = with_axis(x, 1)?;
            let (others, parts) = (&shape[..shape.len() - 2], &shape[shape.len() - 1]);
            [others, &transformed(symbols, length, parts, *inverse, *one_sided)?].concat()
        }
        Algorithm::ShortFourier { hop, one_sided } => {
            let ([batch, samples, parts], [length]) = (ranked(x)?, ranked(operands[1])?);
            symbols.require_at_least(hop, 1, "frames must be at least one sample apart")?;
            let hops = symbols.floor_div(samples - length, hop);
            let [bins, parts] = transformed(symbols, length, parts, false, *one_sided)?;
            vec![batch.clone(), symbols.max(hops + 1, 0), bins, parts]
        }
        Algorithm::Resample(how) => {
            let mut shape = with_axis(x, how.stretches.iter().map(|s| s.axis).max().unwrap_or(0))?;
            if !how.stretches.is_sorted_by(|a, b| a.axis < b.axis) {
                return fail(Code::Internal, "the resampled axes must be in order");
            }
            for stretch in &how.stretches {
                let (old, needed) = (&shape[stretch.axis], symbols.min(&stretch.length, 1));
                symbols.require_at_least(old, needed, "an empty axis cannot be resized")?;
                shape[stretch.axis] = stretch.length.clone();
            }
            lengths(symbols, &shape)?
        }
        Algorithm::GridSample(_) => {
            let (image, [batch, points, axes]) = (with_axis(x, 2)?, ranked(operands[1])?);
            require_pixels(symbols, &image)?;
            symbols.require_equal(axes, image.len() - 2, "a point needs one number an axis")?;
            let batch = symbols.require_equal(batch, &image[0], "each image needs its points")?;
            vec![batch, image[1].clone(), points.clone()]
        }
        Algorithm::RoiAlign(how) => {
            let image: &[Dim; 4] = ranked(x)?;
            let ([regions, corners], [images]) = (ranked(operands[1])?, ranked(operands[2])?);
            require_pixels(symbols, image)?;
            symbols.require_equal(corners, 4, "a box is four numbers")?;
            let regions = symbols.require_equal(images, regions, "each box needs its image")?;
            vec![regions, image[1].clone(), how.bins[0].into(), how.bins[1].into()]
        }
        Algorithm::Matrix(routine) => {
            let [_, rows, columns, parts] = ranked(x)?;
            let [count, _, sides, _] = ranked(operands[operands.len() - 1])?;
            let results = matrix_results(symbols, *routine, [rows, columns], sides);
            let length = results.iter().map(|shape| shape.iter().product::<Dim>()).sum();
            vec![count.clone(), length, parts.clone()]
        }
        Algorithm::Special(_) => x.dims()?.to_vec(),
    })
}

fn require_pixels(symbols: &mut Symbols, image: &[Dim]) -> Result<()> {
    let rule = "an empty image cannot be sampled";
    image[2..].iter().try_for_each(|length| symbols.require_at_least(length, 1, rule))
}

/// The last two axes of a Fourier transform's result.
fn transformed(
    symbols: &mut Symbols,
    length: &Dim,
    parts: &Dim,
    inverse: bool,
    one_sided: bool,
) -> Result<[Dim; 2]> {
    symbols.require_at_least(length, 1, "the transform needs a positive length")?;
    symbols.require_at_most(length, MAX_FOURIER_LENGTH, "the transform is too long")?;
    if one_sided {
        let rule = "with `onesided`, the last axis must be 1 for a signal and 2 for a spectrum";
        symbols.require_equal(parts, 1 + i64::from(inverse), rule)?;
    } else {
        symbols.require_at_least(parts, 1, "the last axis must be 1 or 2")?;
        symbols.require_at_most(parts, 2, "the last axis must be 1 or 2")?;
    }
    Ok(match (one_sided, inverse) {
        (false, _) => [length.clone(), 2.into()],
        (true, false) => [symbols.floor_div(length, 2) + 1, 2.into()],
        (true, true) => [length.clone(), Dim::ONE],
    })
}
