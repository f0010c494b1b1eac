//! ONNX's Resize, and its twin with attributes.

use std::ops::RangeInclusive;

use ge_ir::Code;
use ge_prim::{
    Dim, Lowering, Mapping, Outputs, Real, Resampling, ResizeFilter, Result, Rounding, Span,
    Stretch, ValueId, fail,
};

use super::{exactly_blendable, resampled};
use crate::arguments;
use crate::checks::Checks;
use crate::layout::Channels;
use crate::quantization::converted;

/// The scales that may be stated beside a size. Beyond them, coordinates could overflow.
const SCALES: RangeInclusive<f64> = 1e-7..=1e7;

/// The mapping of opsets 11 and 12 that takes pixel `i` from `(i + 0.5) / scale`.
const FROM_CENTRES: &str = "tf_half_pixel_for_nn";

/// An input of `Resize` with `count` entries. An empty one counts as absent.
fn listed(cx: &mut Lowering, port: &str, count: usize) -> Result<Option<ValueId>> {
    let Some(list) = cx.optional_input(port)? else { return Ok(None) };
    let found = cx.count(list)?;
    if cx.is_equal(&found, 0)? {
        return Ok(None);
    }
    cx.require_equal(found, count, &format!("`{port}` must cover every axis of `x`"))?;
    Ok(Some(list))
}

fn numbers(cx: &mut Lowering, list: ValueId) -> Result<Vec<f64>> {
    Ok(cx.data(list)?.to_f64s().unwrap_or_default())
}

/// `floor(length * scale)`. It stays symbolic for the usual scales, which are exact in binary.
pub(super) fn scaled_length(cx: &mut Lowering, length: &Dim, scale: f64) -> Result<Dim> {
    if !(scale > 0.0 && scale.is_finite()) {
        return fail(Code::BadValue, format!("`scales` must be positive: got {scale}"));
    }
    if let Some(denominator) =
        (0..10).map(|bits| 1 << bits).find(|&d| (scale * f64::from(d)).fract() == 0.0)
    {
        return Ok(cx.floor_div(length * (scale * f64::from(denominator)) as i64, denominator));
    }
    // In float32, so that 10 * 0.7 is 7.
    Ok(((cx.known(length)? as f32 * scale as f32) as i64).into())
}

type NearestRule = fn(f64, f64) -> f64;

/// The new lengths, each with its scale if `keep_aspect_ratio_policy` makes them all share one.
fn fitted(cx: &mut Lowering, shape: &[Dim]) -> Result<Vec<(Dim, Option<f64>)>> {
    const POLICY: &str = "keep_aspect_ratio_policy";
    let policies: [(_, Option<NearestRule>); 3] =
        [("stretch", None), ("not_larger", Some(f64::min)), ("not_smaller", Some(f64::max))];
    let lengths = arguments::lengths(cx, "sizes")?;
    let policy = cx.optional_attr::<String>(POLICY)?.map(|_| cx.choice(POLICY, &policies));
    let Some(choose) = policy.transpose()?.flatten() else {
        return Ok(lengths.into_iter().map(|length| (length, None)).collect());
    };
    let old =
        shape.iter().map(|length| Ok(cx.known(length)? as f64)).collect::<Result<Vec<_>>>()?;
    let new = lengths.into_iter().map(|length| cx.known(length)).collect::<Result<Vec<_>>>()?;
    let scales = new.into_iter().zip(&old).map(|(new, old)| new as f64 / old);
    let scale = scales.reduce(choose).unwrap_or(1.0);
    Ok(old.iter().map(|old| (((old * scale + 0.5) as i64).into(), Some(scale))).collect())
}

/// The filter and the mapping that the attributes select.
fn modes(cx: &Lowering) -> Result<(ResizeFilter, Mapping)> {
    let roundings = [
        ("round_prefer_floor", ResizeFilter::Nearest(Rounding::HalfDown)),
        ("round_prefer_ceil", ResizeFilter::Nearest(Rounding::HalfUp)),
        ("floor", ResizeFilter::Nearest(Rounding::Down)),
        ("ceil", ResizeFilter::Nearest(Rounding::Up)),
    ];
    let (nearest, cubic) =
        (cx.choice("nearest_mode", &roundings)?, cx.attr::<f64>("cubic_coeff_a")?);
    let filters = [
        ("nearest", nearest),
        ("linear", ResizeFilter::Linear),
        ("cubic", ResizeFilter::Cubic(cubic.into())),
    ];
    let mappings = [
        ("half_pixel", Mapping::HalfPixel),
        ("half_pixel_symmetric", Mapping::HalfPixelSymmetric),
        ("pytorch_half_pixel", Mapping::PytorchHalfPixel),
        ("align_corners", Mapping::AlignCorners),
        ("asymmetric", Mapping::Asymmetric),
        (FROM_CENTRES, Mapping::Asymmetric),
        ("tf_crop_and_resize", Mapping::Crop(0.0.into(), 1.0.into())),
    ];
    Ok((cx.choice("mode", &filters)?, cx.choice("coordinate_transformation_mode", &mappings)?))
}

/// The crop's starts and then its ends, on that many axes, if the mode has one and it is given.
fn region(cx: &mut Lowering, axes: usize) -> Result<Option<Vec<f64>>> {
    if !matches!(modes(cx)?.1, Mapping::Crop(..)) {
        return Ok(None);
    }
    let Some(roi) = cx.optional_attr::<Vec<f64>>("roi")?.filter(|roi| !roi.is_empty()) else {
        return listed(cx, "roi", 2 * axes)?.map(|roi| numbers(cx, roi)).transpose();
    };
    cx.require_equal(roi.len(), 2 * axes, "`roi` must cover every axis of `x`")?;
    Ok(Some(roi))
}

/// Takes each of the axes to its length, by its scale if it has one.
fn stretched(
    cx: &mut Lowering,
    x: ValueId,
    axes: Vec<usize>,
    targets: Vec<(Dim, Option<f64>)>,
) -> Result<ValueId> {
    let ((filter, mapping), rank) = (modes(cx)?, axes.len());
    let roi = region(cx, rank)?;
    let crop = |roi: &Vec<f64>, i: usize| Mapping::Crop(roi[i].into(), roi[rank + i].into());
    let stretches =
        axes.into_iter().zip(targets).enumerate().map(|(i, (axis, (length, scale)))| {
            let mapping = roi.as_ref().map_or(mapping, |roi| crop(roi, i));
            Stretch { axis, length, scale: scale.map(Real::from), mapping }
        });
    let how = Resampling {
        stretches: stretches.collect(),
        filter,
        antialias: cx.optional_attr("antialias")? == Some(true),
        excludes_outside: cx.int_within("exclude_outside", 0..=1)? == 1,
        fill: cx.attr::<f64>("extrapolation_value")?.into(),
    };
    let is_centred = cx.attr::<String>("coordinate_transformation_mode")? == FROM_CENTRES;
    let resample = if is_centred { at_centres } else { resampled };
    if let ResizeFilter::Nearest(_) = filter {
        return resample(cx, x, how);
    }
    let pixels = exactly_blendable(cx, x, "x")?;
    let y = resample(cx, pixels, how)?;
    converted(cx, y, cx.data_type(x))
}

/// The centres of the new pixels are the odd corners of twice as many. An axis that is not scaled stays.
fn at_centres(cx: &mut Lowering, mut x: ValueId, mut how: Resampling) -> Result<ValueId> {
    for Stretch { axis, length, scale, mapping } in std::mem::take(&mut how.stretches) {
        let old = cx.dim(x, axis)?;
        if scale.map_or_else(|| cx.is_equal(old, &length), |scale| Ok(scale.get() == 1.0))? {
            continue;
        }
        let scale = scale.map(|scale| (2.0 * scale.get()).into());
        let stretches = vec![Stretch { axis, length: &length * 2, scale, mapping }];
        let fine = resampled(cx, x, Resampling { stretches, ..how })?;
        x = cx.slice(fine, axis, Span { start: Dim::ONE, length, step: 2 })?;
    }
    Ok(x)
}

pub(super) fn resize(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let axes = match cx.optional_attr::<Vec<i64>>("axes")?.filter(|axes| !axes.is_empty()) {
        Some(axes) => cx.axes(&axes, cx.rank(x)?)?,
        None => (0..cx.rank(x)?).collect(),
    };
    let (shape, rank) =
        (axes.iter().map(|&axis| cx.dim(x, axis)).collect::<Result<Vec<_>>>()?, axes.len());
    let targets: Vec<_> = match (listed(cx, "scales", rank)?, listed(cx, "sizes", rank)?) {
        (None, Some(_)) => fitted(cx, &shape)?,
        (Some(scales), None) => (numbers(cx, scales)?.into_iter().zip(&shape))
            .map(|(scale, old)| Ok((scaled_length(cx, old, scale)?, Some(scale))))
            .collect::<Result<_>>()?,
        _ => return fail(Code::MissingInput, "exactly one of `scales` and `sizes` is needed"),
    };
    Ok(stretched(cx, x, axes, targets)?.into())
}

/// A scale that is stated beside a size, where 0 or less stands for none.
pub(super) fn stated_scale(scale: f64) -> Result<Option<f64>> {
    if scale <= 0.0 || SCALES.contains(&scale) {
        return Ok(Some(scale).filter(|&scale| scale > 0.0));
    }
    fail(Code::BadValue, format!("`scales` must be within {SCALES:?}: got {scale}"))
}

/// The first axis that a list covers. It has an entry for every axis, or for the last spatial ones.
fn first_listed(name: &str, entries: usize, rank: usize, channels: Channels) -> Result<usize> {
    if entries == rank {
        return Ok(0);
    }
    match rank.checked_sub(entries + 2) {
        Some(skipped) => Ok(channels.spatial_start() + skipped),
        None => {
            let rule = format!("`{name}` must list all {rank} axes, or only spatial ones");
            fail(Code::BadAttribute, format!("{rule}: got {entries} entries"))
        }
    }
}

/// Takes `x` to a whole new shape. `scales`, an attribute or an input, may say how it gets there.
pub(crate) fn to_shape(
    cx: &mut Lowering,
    x: ValueId,
    shape: Vec<Dim>,
    channels: Channels,
) -> Result<ValueId> {
    let rank = shape.len();
    let scales = match cx.optional_input("scales")? {
        Some(list) => numbers(cx, list)?,
        None => cx.optional_attr("scales")?.unwrap_or_default(),
    };
    let mut targets: Vec<_> = shape.into_iter().map(|length| (length, None)).collect();
    if !scales.is_empty() {
        let first = first_listed("scales", scales.len(), rank, channels)?;
        for (target, scale) in targets[first..].iter_mut().zip(scales) {
            target.1 = stated_scale(scale)?;
        }
    }
    stretched(cx, x, (0..rank).collect(), targets)
}

pub(super) fn resize_by_attributes(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = (cx.input("x")?, Channels::of(cx)?);
    let (sizes, mut shape) = (arguments::lengths(cx, "sizes")?, cx.shape(x)?);
    if sizes.is_empty() {
        return fail(Code::BadAttribute, "`sizes` cannot be empty");
    }
    let first = first_listed("sizes", sizes.len(), shape.len(), channels)?;
    shape[first..][..sizes.len()].clone_from_slice(&sizes);
    Ok(to_shape(cx, x, shape, channels)?.into())
}
