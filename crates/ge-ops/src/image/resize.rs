//! Resizing.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{
    Algorithm, Dim, Lowering, Mapping, Outputs, Prim, Real, Resampling, ResizeFilter, Result,
    Rounding, Scalar, Stretch, ValueId, fail,
};

use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;

/// Leaves out the stretches that change nothing.
pub(crate) fn resampled(cx: &mut Lowering, x: ValueId, mut how: Resampling) -> Result<ValueId> {
    let shape = cx.shape(x)?;
    how.stretches.retain(|Stretch { axis, length, scale, mapping }| {
        let crops =
            matches!(mapping, Mapping::Crop(start, end) if (start.get(), end.get()) != (0.0, 1.0));
        let is_unscaled = !crops && scale.is_none_or(|scale| scale.get() == 1.0);
        !(is_unscaled && cx.is_equal(&shape[*axis], length).unwrap_or(false))
    });
    if how.stretches.is_empty() {
        return Ok(x);
    }
    how.stretches.sort_unstable_by_key(|stretch| stretch.axis);
    cx.emit(Prim::Algorithm(Algorithm::Resample(how)), &[x])
}

/// `x` in a float type in which it can be interpolated.
fn blendable(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    cx.require_type(x, TypeSet::NUMBERS, "x")?;
    let found = cx.data_type(x);
    let needs_double = found == DataType::Float64 || found.is_integer() && found.bits() >= 32;
    cx.cast(x, if needs_double { DataType::Float64 } else { DataType::Float32 })
}

/// As [`blendable`], for a result in the type of `x`. A run fails on an integer that would be rounded.
fn exactly_blendable(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    let (wide, found) = (blendable(cx, x)?, cx.data_type(x));
    if cx.is_running() && found.is_integer() && found.bits() == 64 {
        let size = cx.map(Scalar::Abs, [wide])?;
        let fits = cx.map_with(Scalar::Lt, size, 2f64.powi(f64::MANTISSA_DIGITS as i32))?;
        cx.assert(fits, Code::BadValue, "integers of 2^53 or more cannot be interpolated exactly")?;
    }
    Ok(wide)
}

pub(super) fn tensorflow_resize(cx: &mut Lowering, is_linear: bool) -> Result<Outputs> {
    let (mapping, rounding) = match (cx.attr("align_corners")?, cx.attr("half_pixel_centers")?) {
        (false, false) => (Mapping::Asymmetric, Rounding::Down),
        (true, false) => (Mapping::AlignCorners, Rounding::HalfUp),
        (false, true) => (Mapping::HalfPixel, Rounding::HalfUp),
        _ => return fail(Code::BadAttribute, "`align_corners` excludes `half_pixel_centers`"),
    };
    let rows = Channels::of(cx)?.spatial_start();
    let x = cx.ranked_input("x", 4..=4)?;
    let data_type = if is_linear {
        cx.optional_attr("dtype")?.unwrap_or(DataType::Float32)
    } else {
        cx.data_type(x)
    };
    cx.output_types(&[data_type]);
    let size = arguments::lengths(cx, "size")?;
    cx.require_equal(size.len(), 2, "`size` must be a height and a width")?;
    let (y, filter) = match is_linear {
        true => (blendable(cx, x)?, ResizeFilter::Linear),
        false => (x, ResizeFilter::Nearest(rounding)),
    };
    let y = resampled(cx, y, Resampling::to_lengths(rows, size, mapping, filter))?;
    Ok(cx.cast(y, data_type)?.into())
}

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
fn scaled_length(cx: &mut Lowering, length: &Dim, scale: f64) -> Result<Dim> {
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

pub(super) fn resize(cx: &mut Lowering) -> Result<Outputs> {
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
        ("tf_crop_and_resize", Mapping::Crop(0.0.into(), 1.0.into())),
    ];
    let filter = cx.choice("mode", &filters)?;
    let mapping = cx.choice("coordinate_transformation_mode", &mappings)?;
    let excludes_outside = cx.int_within("exclude_outside", 0..=1)? == 1;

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
    let roi = if let Mapping::Crop(..) = mapping { listed(cx, "roi", 2 * rank)? } else { None };
    let roi = roi.map(|roi| numbers(cx, roi)).transpose()?;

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
        excludes_outside,
        fill: cx.attr::<f64>("extrapolation_value")?.into(),
    };
    let pixels = if let ResizeFilter::Nearest(_) = filter { x } else { exactly_blendable(cx, x)? };
    let mut y = resampled(cx, pixels, how)?;
    if cx.data_type(y).is_float() && !cx.data_type(x).is_float() {
        y = cx.map(Scalar::Round, [y])?;
    }
    cx.cast_all([y], x)
}
