//! The resizes that take TensorFlow's flags `align_corners` and `half_pixel_centers`.

use ge_ir::DataType::{self, Float32};
use ge_ir::{Code, TypeSet};
use ge_prim::term::Formulas;
use ge_prim::{
    Dim, Lowering, Mapping, Outputs, Resampling, ResizeFilter, Result, Rounding, ValueId, fail,
};

use super::filters::Taps;
use super::{blendable, extents, resampled};
use crate::arguments::one_value;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS};
use crate::quantization::converted;
use crate::sampler::{by_rows, counting, require_pixels};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Method {
    Nearest,
    Linear,
    Cubic,
    Area,
}

fn mapping(cx: &Lowering) -> Result<Mapping> {
    match (cx.attr("align_corners")?, cx.optional_attr("half_pixel_centers")? == Some(true)) {
        (false, false) => Ok(Mapping::Asymmetric),
        (true, false) => Ok(Mapping::AlignCorners),
        (false, true) => Ok(Mapping::HalfPixel),
        _ => fail(Code::BadAttribute, "`align_corners` excludes `half_pixel_centers`"),
    }
}

/// Two lengths whose ratio is the distance between the coordinates of neighbouring results.
fn spacing(cx: &mut Lowering, mapping: Mapping, old: &Dim, new: &Dim) -> [Dim; 2] {
    let several = cx.min(new - 1, 1);
    let corners = if mapping == Mapping::AlignCorners { cx.max(several, 0) } else { Dim::ZERO };
    [old - &corners, cx.max(new - corners, 1)]
}

/// The coordinates of float32 positions. They are rounded as TensorFlow's are.
fn coordinates(
    cx: &mut Lowering,
    positions: ValueId,
    mapping: Mapping,
    spacing: &[Dim; 2],
) -> Result<ValueId> {
    let (old, new) = (cx.size_scalar(&spacing[0], Float32)?, cx.size_scalar(&spacing[1], Float32)?);
    cx.compute([positions, old, new], |[i, old, new]| match mapping {
        Mapping::HalfPixel => (i + 0.5) * (old / new) - 0.5,
        _ => i * (old / new),
    })
}

/// Takes the spatial axes of `x` to `size`.
fn resized(cx: &mut Lowering, x: ValueId, size: &[Dim], how: Method) -> Result<ValueId> {
    let first = Channels::of(cx)?.spatial_start();
    resized_from(cx, x, first, size, how)
}

/// Takes the axes from `first` on to `size`.
pub(crate) fn resized_from(
    cx: &mut Lowering,
    x: ValueId,
    first: usize,
    size: &[Dim],
    how: Method,
) -> Result<ValueId> {
    let mapping = mapping(cx)?;
    let rounding = if mapping == Mapping::Asymmetric { Rounding::Down } else { Rounding::HalfUp };
    let filter = match how {
        Method::Nearest => ResizeFilter::Nearest(rounding),
        Method::Linear => ResizeFilter::Linear,
        Method::Cubic | Method::Area => {
            let mut axes = size.iter().enumerate().rev();
            return axes.try_fold(x, |x, (i, new)| filtered(cx, x, first + i, new, how));
        }
    };
    resampled(cx, x, Resampling::to_lengths(first, size.to_vec(), mapping, filter))
}

fn filtered(cx: &mut Lowering, x: ValueId, axis: usize, new: &Dim, how: Method) -> Result<ValueId> {
    let (mapping, old) = (mapping(cx)?, cx.dim(x, axis)?);
    require_pixels(cx, std::slice::from_ref(&old))?;
    let (spacing, positions) = (spacing(cx, mapping, &old, new), counting(cx, new, Float32)?);
    let at = coordinates(cx, positions, mapping, &spacing)?;
    let taps = if how == Method::Cubic {
        Taps::cubic(cx, at, (mapping == Mapping::HalfPixel).then_some(&old))?
    } else {
        let next = cx.compute([positions], |[i]| i + 1.0)?;
        let ends = [at, coordinates(cx, next, mapping, &spacing)?];
        let most = cx.ceil_div(&spacing[0], &spacing[1]) + 1;
        Taps::covered(cx, ends, &most)?
    };
    taps.apply(cx, x, axis)
}

/// The node's images, and the type of its result.
fn read(cx: &mut Lowering, how: Method, rank: usize) -> Result<(ValueId, DataType)> {
    let port = cx.image()?.ports[0];
    let x = cx.ranked_input(port, rank..=rank)?;
    if how == Method::Nearest {
        return Ok((x, cx.data_type(x)));
    }
    let data_type = match cx.prototype().attr("dtype") {
        Some(_) => cx.type_attr("dtype", TypeSet::RUNNABLE)?,
        None => Float32,
    };
    cx.output_types(&[data_type]);
    Ok((blendable(cx, x, port)?, data_type))
}

pub(super) fn resize_to_size(cx: &mut Lowering, how: Method) -> Result<Outputs> {
    let (x, data_type) = read(cx, how, 4)?;
    let size: [Dim; 2] = extents(cx, "size")?;
    let y = resized(cx, x, &size, how)?;
    Ok(if how == Method::Cubic { converted(cx, y, data_type) } else { cx.cast(y, data_type) }?
        .into())
}

pub(super) fn trilinear(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 5..=5)?;
    let (wide, size) = (cx.widen(x)?, extents::<3>(cx, "size")?);
    let y = resized(cx, wide, &size, Method::Linear)?;
    cx.cast_all([y], x)
}

pub(super) fn quantized(cx: &mut Lowering) -> Result<Outputs> {
    let y = resize_to_size(cx, Method::Linear)?[0];
    let range = [y, one_value(cx, "min")?, one_value(cx, "max")?];
    cx.cast_all(range, y)
}

pub(super) fn keeping_ratio(cx: &mut Lowering) -> Result<Outputs> {
    let least = cx.int_within("min_dimension", STEPS)? as f64;
    let most = cx.int_within("max_dimension", STEPS)? as f64;
    let ((x, data_type), first) = (read(cx, Method::Linear, 4)?, Channels::of(cx)?.spatial_start());
    let old = cx.shape(x)?[first..][..2].to_vec();
    require_pixels(cx, &old)?;
    let [height, width] = [cx.known(&old[0])? as f64, cx.known(&old[1])? as f64];
    let (scale, longer) = (least / height.min(width), height.max(width));
    let scale = if (longer * scale).round_ties_even() > most { most / longer } else { scale };
    let size = [height, width].map(|side| Dim::from((side * scale).round_ties_even() as i64));
    let y = resized(cx, x, &size, Method::Linear)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// A height and a width from an attribute that may be empty.
pub(crate) fn extents_or(cx: &mut Lowering, name: &str, default: &[Dim]) -> Result<Vec<Dim>> {
    match cx.attr::<Vec<i64>>(name)?.is_empty() {
        true => Ok(default.to_vec()),
        false => Ok(extents::<2>(cx, name)?.into()),
    }
}

/// A `part` of the result of a bilinear resize to the size `whole`, from a part of its source.
/// `in_rows` gives the form whose transpose adds whole rows.
pub(crate) fn resized_share(
    cx: &mut Lowering,
    mut x: ValueId,
    whole: &[Dim],
    part: &[Dim],
    in_rows: bool,
) -> Result<ValueId> {
    let (mapping, first) = (mapping(cx)?, Channels::of(cx)?.spatial_start());
    let held = cx.shape(x)?[first..][..2].to_vec();
    require_pixels(cx, &held)?;
    let source = extents_or(cx, "ori_image_size", &held)?;
    let [from, to] =
        ["src_start_w", "dst_start_w"].map(|name| cx.int_within(name, 0..=*STEPS.end()));
    for (i, [from, to]) in [(1, [from?, to?]), (0, [0, 0])] {
        let along = |cx: &mut Lowering, x: ValueId, axis: usize| {
            if (from, to, &source[i], &part[i]) == (0, 0, &held[i], &whole[i]) {
                return resized_from(cx, x, axis, &part[i..=i], Method::Linear);
            }
            let positions = counting(cx, &part[i], Float32)?;
            let positions = cx.compute([positions], |[i]| i + to as f64)?;
            let spacing = spacing(cx, mapping, &source[i], &whole[i]);
            let at = coordinates(cx, positions, mapping, &spacing)?;
            let at = cx.compute([at], |[at]| at - from as f64)?;
            Taps::linear(cx, at)?.apply(cx, x, axis)
        };
        x = match in_rows {
            true => by_rows(cx, x, first + i, |cx, rows| along(cx, rows, 0))?,
            false => along(cx, x, first + i)?,
        };
    }
    Ok(x)
}

pub(super) fn share(cx: &mut Lowering) -> Result<Outputs> {
    let (x, data_type) = read(cx, Method::Linear, 4)?;
    let whole: [Dim; 2] = extents(cx, "size")?;
    let part = extents_or(cx, "split_size", &whole)?;
    let y = resized_share(cx, x, &whole, &part, false)?;
    Ok(cx.cast(y, data_type)?.into())
}
