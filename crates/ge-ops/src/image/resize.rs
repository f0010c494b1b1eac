//! Resizing, one axis at a time.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::Scalar::{self, Abs, Add, Ceil, Eq, Floor, Max, Min, Mul, Round, Sub};
use ge_prim::{Dim, Lowering, Outputs, Prim, Reduction, Result, ValueId, fail};

use super::filter::{Filter, Tap, nearest_inside, sum};
use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::Channels;

/// How a resize maps a position of its result to a coordinate.
#[derive(Clone, Copy, PartialEq)]
enum Mapping {
    Asymmetric,
    AlignCorners,
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    /// Between these two fractions of the axis.
    Crop(f64, f64),
}

/// The resizing of one axis.
struct Stretch {
    axis: usize,
    length: Dim,
    /// If it was given: it may differ from the ratio of the two lengths.
    scale: Option<f64>,
    mapping: Mapping,
}

impl Stretch {
    fn coordinates(&self, cx: &mut Lowering, old: &Dim) -> Result<ValueId> {
        let counter = cx.iota(&self.length)?;
        let (i, old) =
            (cx.cast(counter, DataType::Float64)?, cx.size_scalar(old, DataType::Float64)?);
        let whole = cx.size_scalar(&self.length, DataType::Float64)?;
        let new = self.scale.map_or(Ok(whole), |scale| cx.map_with(Mul, old, scale))?;
        let one = cx.scalar_like(1.0, new)?;
        let is_several = cx.map(Scalar::Lt, [one, whole])?;
        // Multiplying before dividing keeps a coordinate exact where it falls on a tie.
        let scaled = |cx: &mut Lowering, i, numerator, denominator| {
            let product = cx.mul(i, numerator)?;
            cx.div(product, denominator)
        };
        let (start, end, lone) = match self.mapping {
            Mapping::Asymmetric => return scaled(cx, i, old, new),
            Mapping::AlignCorners => (0.0, 1.0, 0.0),
            Mapping::Crop(start, end) => (start, end, start.midpoint(end)),
            half_pixel => {
                let mut centre = cx.map_with(Add, i, 0.5)?;
                if half_pixel == Mapping::HalfPixelSymmetric {
                    let lost = cx.sub(new, whole)?;
                    let margin = cx.map_with(Mul, lost, 0.5)?;
                    centre = cx.add(centre, margin)?;
                }
                let centre = scaled(cx, centre, old, new)?;
                let at = cx.map_with(Sub, centre, 0.5)?;
                let zeroes_lone = half_pixel == Mapping::PytorchHalfPixel;
                return if zeroes_lone { cx.select_or(is_several, at, 0.0) } else { Ok(at) };
            }
        };
        let (last, steps) = (cx.sub(old, one)?, cx.sub(whole, one)?);
        let [first, span, lone] =
            [start, end - start, lone].map(|part| cx.map_with(Mul, last, part));
        let offset = scaled(cx, i, span?, steps)?;
        let at = cx.add(first?, offset)?;
        cx.select(is_several, at, lone?)
    }

    /// With `excludes_outside`, the pixels inside share out the weight of those beyond the edge.
    fn apply(
        &self,
        cx: &mut Lowering,
        x: ValueId,
        filter: Filter,
        excludes_outside: bool,
    ) -> Result<ValueId> {
        let (old, rank) = (cx.dim(x, self.axis)?, cx.rank(x)?);
        let is_whole =
            !matches!(self.mapping, Mapping::Crop(start, end) if (start, end) != (0.0, 1.0));
        let is_unscaled = is_whole && self.scale.is_none_or(|scale| scale == 1.0);
        if is_unscaled && cx.is_equal(&old, &self.length).unwrap_or(false) {
            return Ok(x);
        }
        let needed = cx.min(&self.length, 1);
        cx.require_at_least(&old, needed, "an empty axis cannot be resized")?;
        let at = self.coordinates(cx, &old)?;
        let y = match (filter, cx.optional_attr("antialias")?) {
            (Filter::Linear | Filter::Cubic(_), Some(true)) => {
                self.blend_widely(cx, x, at, filter, excludes_outside)?
            }
            _ => self.blend(cx, x, at, filter, excludes_outside)?,
        };
        if is_whole {
            return Ok(y);
        }
        let last = cx.size_scalar(old - 1, DataType::Float64)?;
        let clipped = cx.map_with(Max, at, 0.0)?;
        let clipped = cx.map(Min, [clipped, last])?;
        let is_inside = cx.map(Eq, [clipped, at])?;
        let is_inside = cx.along(is_inside, self.axis, rank)?;
        cx.select_or(is_inside, y, cx.attr("extrapolation_value")?)
    }

    fn blend(
        &self,
        cx: &mut Lowering,
        x: ValueId,
        at: ValueId,
        filter: Filter,
        excludes_outside: bool,
    ) -> Result<ValueId> {
        let (old, rank) = (cx.dim(x, self.axis)?, cx.rank(x)?);
        let (mut terms, mut weights) = (Vec::new(), Vec::new());
        for Tap { pixel, weight } in filter.taps(cx, at)? {
            let [taken, is_inside] = nearest_inside(cx, pixel, &old)?;
            let pixels = cx.emit(Prim::Gather(self.axis), &[x, taken])?;
            let Some(mut weight) = weight else {
                terms.push(pixels);
                continue;
            };
            if excludes_outside {
                weight = cx.select_or(is_inside, weight, 0.0)?;
            }
            let weight = cx.cast(weight, cx.data_type(x))?;
            let weight = cx.along(weight, self.axis, rank)?;
            weights.push(weight);
            terms.push(cx.mul(pixels, weight)?);
        }
        let mut y = sum(cx, &terms)?;
        if excludes_outside && let Some(total) = cx.combined(Add, weights)? {
            y = cx.div(y, total)?;
        }
        Ok(y)
    }

    /// As [`blend`](Self::blend), with the filter widened by as much as the axis shrinks.
    fn blend_widely(
        &self,
        cx: &mut Lowering,
        x: ValueId,
        at: ValueId,
        filter: Filter,
        excludes_outside: bool,
    ) -> Result<ValueId> {
        let (old, rank) = (cx.dim(x, self.axis)?, cx.rank(x)?);
        let radius = if let Filter::Cubic(_) = filter { 2 } else { 1 };
        let (new, some) =
            (cx.size_scalar(&self.length, DataType::Float64)?, cx.max(&self.length, 1));
        let scale = match self.scale {
            Some(scale) => cx.scalar_like(scale, at)?,
            None => cx.size_scalar(&old, DataType::Float64).and_then(|old| cx.div(new, old))?,
        };
        let (scale, reach) =
            (cx.map_with(Min, scale, 1.0)?, (cx.floor_div(&old, some) + 1) * radius);
        let (counter, first) = (cx.iota(&reach * 2)?, cx.index_scalar(reach - 1)?);
        let offsets = cx.sub(counter, first)?;
        let (offsets, at) = (cx.cast(offsets, DataType::Float64)?, cx.unsqueeze(at, 1)?);
        let base = cx.map(Floor, [at])?;
        let pixel = cx.add(base, offsets)?;
        let distance = cx.sub(pixel, at)?;
        let distance = cx.mul(distance, scale)?;
        let distance = cx.map(Abs, [distance])?;
        let mut weight = cx.scalar_like(0.0, at)?;
        for ring in (0..radius).rev() {
            let is_within = cx.map_with(Scalar::Lt, distance, (ring + 1) as f64)?;
            let curve = filter.weight(cx, distance, ring == 0)?;
            weight = cx.select(is_within, curve, weight)?;
        }
        let [taken, is_inside] = nearest_inside(cx, pixel, &old)?;
        if excludes_outside {
            weight = cx.select_or(is_inside, weight, 0.0)?;
        }
        let total = cx.reduce(Reduction::Sum, weight, &[1])?;
        let weight = cx.div(weight, total)?;
        let aligned = [cx.shape(weight)?, vec![Dim::ONE; rank - self.axis - 1]].concat();
        let weight = cx.reshape(weight, &aligned)?;
        let (pixels, weight) =
            (cx.emit(Prim::Gather(self.axis), &[x, taken])?, cx.cast(weight, cx.data_type(x))?);
        let terms = cx.mul(pixels, weight)?;
        let y = cx.reduce(Reduction::Sum, terms, &[self.axis + 1])?;
        cx.squeeze(y, &[self.axis + 1])
    }
}

/// `x` in a float type in which it can be interpolated.
fn blendable(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    cx.require_type(x, TypeSet::NUMBERS, "x")?;
    let found = cx.data_type(x);
    let needs_double = found == DataType::Float64 || found.is_integer() && found.bits() >= 32;
    cx.cast(x, if needs_double { DataType::Float64 } else { DataType::Float32 })
}

pub(super) fn tensorflow_resize(cx: &mut Lowering, is_linear: bool) -> Result<Outputs> {
    let (mapping, shift) = match (cx.attr("align_corners")?, cx.attr("half_pixel_centers")?) {
        (false, false) => (Mapping::Asymmetric, 0.0),
        (true, false) => (Mapping::AlignCorners, 0.5),
        (false, true) => (Mapping::HalfPixel, 0.5),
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
    let (mut y, filter) = match is_linear {
        true => (blendable(cx, x)?, Filter::Linear),
        false => (x, Filter::Nearest(shift, Floor)),
    };
    for (axis, length) in (rows..).zip(size) {
        y = Stretch { axis, length, scale: None, mapping }.apply(cx, y, filter, false)?;
    }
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

type Choice = fn(f64, f64) -> f64;

/// The new lengths, each with its scale if `keep_aspect_ratio_policy` makes them all share one.
fn fitted(cx: &mut Lowering, shape: &[Dim]) -> Result<Vec<(Dim, Option<f64>)>> {
    const POLICY: &str = "keep_aspect_ratio_policy";
    let policies: [(_, Option<Choice>); 3] =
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
        ("round_prefer_floor", Filter::Nearest(-0.5, Ceil)),
        ("round_prefer_ceil", Filter::Nearest(0.5, Floor)),
        ("floor", Filter::Nearest(0.0, Floor)),
        ("ceil", Filter::Nearest(0.0, Ceil)),
    ];
    let (nearest, cubic) = (cx.choice("nearest_mode", &roundings)?, cx.attr("cubic_coeff_a")?);
    let filters =
        [("nearest", nearest), ("linear", Filter::Linear), ("cubic", Filter::Cubic(cubic))];
    let mappings = [
        ("half_pixel", Mapping::HalfPixel),
        ("half_pixel_symmetric", Mapping::HalfPixelSymmetric),
        ("pytorch_half_pixel", Mapping::PytorchHalfPixel),
        ("align_corners", Mapping::AlignCorners),
        ("asymmetric", Mapping::Asymmetric),
        ("tf_crop_and_resize", Mapping::Crop(0.0, 1.0)),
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

    let mut y = if let Filter::Nearest(..) = filter { x } else { blendable(cx, x)? };
    for (i, (axis, (length, scale))) in axes.into_iter().zip(targets).enumerate() {
        let mapping = roi.as_ref().map_or(mapping, |roi| Mapping::Crop(roi[i], roi[rank + i]));
        y = Stretch { axis, length, scale, mapping }.apply(cx, y, filter, excludes_outside)?;
    }
    if cx.data_type(y).is_float() && !cx.data_type(x).is_float() {
        y = cx.map(Round, [y])?;
    }
    cx.cast_all([y], x)
}
