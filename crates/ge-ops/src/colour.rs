//! What changes the colours of an image, and moves no pixel.

use ge_ir::DataType::{Float32, Int64};
use ge_ir::{Code, Format, TypeSet};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, Span, ValueId, fail};

use crate::arguments::one_value;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::image::blendable;
use crate::layout::Channels;
use crate::operator::Apply;
use crate::quantization::converted;
use crate::sampler::{Between, Sampler};
use crate::window::padded;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("AdjustBrightness", |cx| brightness(cx, Scalar::Add, "delta")).keeps(IMAGES),
    op("AdjustBrightnessV2", |cx| brightness(cx, Scalar::Mul, "factor")).keeps(IMAGES),
    op("AdjustContrast", contrast).keeps(IMAGES),
    op("AdjustContrastWithMean", contrast_with_mean).keeps(IMAGES),
    op("AdjustHue", hue).keeps(IMAGES),
    op("AdjustSaturation", saturation).keeps(IMAGES),
    op("AdjustSaturationV2", saturation_by_grey).keeps(IMAGES),
    op("RgbToGrayscale", grayscale).keeps(IMAGES),
    op("RGBToHSV", rgb_to_hsv).keeps(IMAGES),
    op("HSVToRGB", hsv_to_rgb).keeps(IMAGES),
    op("LUT3D", look_up).keeps(&["img"]),
    op("ImgToTensor", to_tensor),
    op("NormalizeV2", normalize).keeps(&["x"]),
    op("GaussianBlur", blur).image(Format::NCHW),
];

const IMAGES: &[&str] = &["images"];
/// The longest side of a blur, each of whose taps is a term of a sum.
const MAX_BLUR: i64 = 255;

/// The channel axis of one image or a batch: as a `data_format` of HWC or CHW says, or else the last.
pub(crate) fn channel_axis(cx: &Lowering, x: ValueId, port: &str) -> Result<usize> {
    let formats = [("HWC", 1), ("CHW", 3), ("NHWC", 1), ("NCHW", 3)];
    let from_end = match cx.prototype().attr("data_format") {
        Some(_) => cx.choice("data_format", &formats)?,
        None => 1,
    };
    let rank = cx.rank(x)?;
    rank.checked_sub(from_end).map_or_else(
        || {
            fail(
                Code::ShapeMismatch,
                format!("`{port}` must have rank {from_end} or more: got {rank}"),
            )
        },
        Ok,
    )
}

/// The input `images`, and the same in floats.
struct Images {
    given: ValueId,
    wide: ValueId,
}

impl Images {
    fn read(cx: &mut Lowering, least_rank: usize) -> Result<Self> {
        let given = cx.ranked_input("images", least_rank..)?;
        Ok(Self { given, wide: blendable(cx, given, "images")? })
    }

    fn axis(&self, cx: &Lowering) -> Result<usize> {
        channel_axis(cx, self.given, "images")
    }

    fn setting(&self, cx: &mut Lowering, port: &str) -> Result<ValueId> {
        let number = one_value(cx, port)?;
        cx.cast(number, cx.data_type(self.wide))
    }

    /// The three channels, each of which keeps that axis.
    fn planes(&self, cx: &mut Lowering) -> Result<[ValueId; 3]> {
        let axis = self.axis(cx)?;
        let depth = cx.dim(self.wide, axis)?;
        cx.require_equal(depth, 3, "`images` must have three channels")?;
        let [a, b, c] = [0, 1, 2].map(|channel| cx.slice(self.wide, axis, Span::new(channel, 1)));
        Ok([a?, b?, c?])
    }

    fn with_planes(&self, cx: &mut Lowering, planes: [ValueId; 3]) -> Result<Outputs> {
        let y = cx.concat(&planes, self.axis(cx)?)?;
        Ok(converted(cx, y, cx.data_type(self.given))?.into())
    }

    /// With torchvision's weights. Integer images give whole numbers, rounded down.
    fn grey(&self, cx: &mut Lowering) -> Result<ValueId> {
        let axis = self.axis(cx)?;
        let depth = cx.dim(self.wide, axis)?;
        if depth.is_one() || cx.is_running() && cx.is_equal(depth, 1)? {
            return Ok(self.wide);
        }
        let planes = self.planes(cx)?;
        let grey = cx.compute(planes, |[r, g, b]| 0.2989 * r + 0.587 * g + 0.114 * b)?;
        if cx.data_type(self.given).is_float() { Ok(grey) } else { cx.map(Scalar::Trunc, [grey]) }
    }

    /// The images moved away from `base` by the factor at that port.
    fn away_from(&self, cx: &mut Lowering, base: ValueId, port: &str) -> Result<Outputs> {
        let operands = [self.wide, base, self.setting(cx, port)?];
        let y = cx.compute(operands, |[x, base, factor]| factor * x + (1.0 - factor) * base)?;
        cx.cast_all([y], self.given)
    }
}

fn brightness(cx: &mut Lowering, how: Scalar, port: &str) -> Result<Outputs> {
    let images = Images::read(cx, 0)?;
    let amount = images.setting(cx, port)?;
    let y = cx.map(how, [images.wide, amount])?;
    cx.cast_all([y], images.given)
}

fn contrast(cx: &mut Lowering) -> Result<Outputs> {
    let is_grey = cx.choice("mean_mode", &[("chn_wise", false), ("chn_y", true)])?;
    let images = Images::read(cx, 3)?;
    let (rank, channels) = (cx.rank(images.given)?, images.axis(cx)?);
    let levels = if is_grey { images.grey(cx)? } else { images.wide };
    let mean = cx.mean(levels, &Vec::from_iter((rank - 3..rank).filter(|&a| a != channels)))?;
    images.away_from(cx, mean, "contrast_factor")
}

fn contrast_with_mean(cx: &mut Lowering) -> Result<Outputs> {
    let (images, mean) = (Images::read(cx, 3)?, cx.input("mean")?);
    let (mut mean, shape) = (cx.cast(mean, cx.data_type(images.wide))?, cx.shape(images.wide)?);
    if cx.rank(mean)? == shape.len() {
        cx.require_broadcast(mean, &shape, "mean")?;
    } else {
        mean = cx.per_channel(mean, "mean", images.wide, images.axis(cx)?)?;
    }
    images.away_from(cx, mean, "contrast_factor")
}

fn saturation_by_grey(cx: &mut Lowering) -> Result<Outputs> {
    let images = Images::read(cx, 3)?;
    let grey = images.grey(cx)?;
    images.away_from(cx, grey, "scale")
}

fn grayscale(cx: &mut Lowering) -> Result<Outputs> {
    let depth = cx.int_within("output_channels", 1..=3)?;
    if depth == 2 {
        return fail(Code::BadAttribute, "`output_channels` must be 1 or 3: got 2");
    }
    let images = Images::read(cx, 3)?;
    let (grey, mut shape) = (images.grey(cx)?, cx.shape(images.given)?);
    shape[images.axis(cx)?] = depth.into();
    let grey = cx.cast(grey, cx.data_type(images.given))?;
    Ok(cx.broadcast(grey, &shape)?.into())
}

/// The brightest channel, and how far below it the darkest is.
fn peak_and_range([r, g, b]: [Term<'_>; 3]) -> [Term<'_>; 2] {
    let peak = r.max(g).max(b);
    [peak, peak - r.min(g).min(b)]
}

/// The hue in sixths of a turn, from -1 to 5. Grey has the hue 0.
fn sextant(rgb: [Term<'_>; 3]) -> Term<'_> {
    let ([r, g, b], [peak, range]) = (rgb, peak_and_range(rgb));
    let (is_coloured, spread) = (range.above(0.0), range.kept_if(range.above(0.0), 1.0));
    let cool = ((b - r) / spread + 2.0).kept_if(g.equals(peak), (r - g) / spread + 4.0);
    ((g - b) / spread).kept_if(r.equals(peak), cool).kept_if(is_coloured, 0.0)
}

/// The fully saturated colour of a hue from 0 to 6.
fn pure(sextant: Term<'_>) -> [Term<'_>; 3] {
    let from = |centre: f64| (sextant - centre).abs();
    [from(3.0) - 1.0, 2.0 - from(2.0), 2.0 - from(4.0)].map(|share| share.clamp(0.0, 1.0))
}

fn saturation_of([peak, range]: [Term<'_>; 2]) -> Term<'_> {
    (range / peak.kept_if(peak.above(0.0), 1.0)).kept_if(peak.above(0.0), 0.0)
}

fn rgb_to_hsv(cx: &mut Lowering) -> Result<Outputs> {
    let images = Images::read(cx, 1)?;
    let planes = images.planes(cx)?;
    let hsv = cx.compute_all(planes, |rgb| {
        let (turn, [peak, range]) = (sextant(rgb) / 6.0, peak_and_range(rgb));
        [(turn + 1.0).kept_if(turn.below(0.0), turn), saturation_of([peak, range]), peak]
    })?;
    images.with_planes(cx, hsv)
}

fn hsv_to_rgb(cx: &mut Lowering) -> Result<Outputs> {
    let images = Images::read(cx, 1)?;
    let planes = images.planes(cx)?;
    let rgb =
        cx.compute_all(planes, |[h, s, v]| pure(h * 6.0).map(|share| (1.0 - s + s * share) * v))?;
    images.with_planes(cx, rgb)
}

fn hue(cx: &mut Lowering) -> Result<Outputs> {
    let images = Images::read(cx, 3)?;
    let ([r, g, b], delta) = (images.planes(cx)?, images.setting(cx, "delta")?);
    let rgb = cx.compute_all([r, g, b, delta], |[r, g, b, delta]| {
        let (turned, [peak, range]) = (sextant([r, g, b]) + delta * 6.0, peak_and_range([r, g, b]));
        pure(turned - (turned / 6.0).floor() * 6.0).map(|share| peak - range * (1.0 - share))
    })?;
    images.with_planes(cx, rgb)
}

fn saturation(cx: &mut Lowering) -> Result<Outputs> {
    let images = Images::read(cx, 3)?;
    let ([r, g, b], scale) = (images.planes(cx)?, images.setting(cx, "scale")?);
    let rgb = cx.compute_all([r, g, b, scale], |[r, g, b, scale]| {
        // With the hue kept, every channel's distance from the peak grows by one factor.
        let [peak, range] = peak_and_range([r, g, b]);
        let wanted = (saturation_of([peak, range]) * scale).clamp(0.0, 1.0);
        let factor = wanted * peak / range.kept_if(range.above(0.0), 1.0);
        [r, g, b].map(|channel| peak - (peak - channel) * factor)
    })?;
    images.with_planes(cx, rgb)
}

fn look_up(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Float32]);
    let (image, table) = (cx.ranked_input("img", 1..)?, cx.ranked_input("lut_table", 4..=4)?);
    let (last, side) = (cx.rank(image)? - 1, cx.dim(table, 0)?);
    cx.require_lengths(table, &[side.clone(), side.clone(), side.clone(), 3.into()], "lut_table")?;
    let depth = cx.dim(image, last)?;
    cx.require_equal(depth, 3, "`img` must have three channels")?;
    let (image, table) = (cx.cast(image, Float32)?, cx.cast(table, Float32)?);
    let (table, top) = (cx.unsqueeze(table, 0)?, cx.size_scalar(side - 1, Float32)?);
    let axes = (0..3).map(|channel| {
        let levels = cx.pick(image, last, channel)?;
        let at = cx.compute([levels, top], |[level, top]| level * top / 255.0)?;
        Between::floor_and_next(cx, at)
    });
    let (axes, only) = (axes.collect::<Result<Vec<_>>>()?, cx.index_scalar(0)?);
    Ok(Sampler::new(cx, table, None)?.blend(cx, only, &axes)?.into())
}

/// No layout passes through it, since the result is NCHW whatever `x` is.
fn to_tensor(cx: &mut Lowering) -> Result<Outputs> {
    cx.output_types(&[Float32]);
    let x = cx.input("x")?;
    cx.dims::<4>(x, "x")?;
    let is_last = cx.input_layouts(&[x]) == [Format::NHWC];
    let x = if is_last { Channels::Last.to_front(cx, x)? } else { x };
    let levels = cx.cast(x, Float32)?;
    Ok(cx.map_with(Scalar::Div, levels, 255.0)?.into())
}

fn normalize(cx: &mut Lowering) -> Result<Outputs> {
    let (data_type, x) = (cx.type_attr("dtype", TypeSet::FLOATS)?, cx.input("x")?);
    let (x, shape) = (cx.widen(x)?, cx.shape(x)?);
    let [mean, deviation] = ["mean", "variance"].map(|port| {
        // A bare vector would go along the last axis, which need not be the channels.
        let values = cx.ranked_input(port, shape.len()..=shape.len())?;
        cx.require_broadcast(values, &shape, port)?;
        cx.float_like(values, port, x)
    });
    let y = cx.compute([x, mean?, deviation?], |[x, mean, deviation]| (x - mean) / deviation)?;
    Ok(cx.cast(y, data_type)?.into())
}

/// The sum along an axis of neighbours times `weights`. `x` is already padded.
fn smoothed(cx: &mut Lowering, x: ValueId, axis: usize, weights: &[f64]) -> Result<ValueId> {
    let (length, total) = (cx.dim(x, axis)? - (weights.len() - 1), weights.iter().sum::<f64>());
    let terms = weights.iter().enumerate().map(|(tap, weight)| {
        let neighbours = cx.slice(x, axis, Span::new(tap, &length))?;
        cx.map_with(Scalar::Mul, neighbours, weight / total)
    });
    let terms = terms.collect::<Result<Vec<_>>>()?;
    Ok(cx.combined(Scalar::Add, terms)?.unwrap_or(x))
}

fn blur(cx: &mut Lowering) -> Result<Outputs> {
    let reflects = cx.choice("padding_mode", &[("constant", false), ("reflect", true)])?;
    let (sides, sigmas) =
        (cx.entries("kernel_size", 2, 1..=MAX_BLUR)?, cx.attr::<Vec<f64>>("sigma")?);
    if sides.iter().any(|side| side.is_multiple_of(2)) {
        return fail(Code::BadAttribute, format!("`kernel_size` must be odd: got {sides:?}"));
    }
    if sigmas.len() != 2 || !sigmas.iter().all(|&sigma| sigma > 0.0) {
        return fail(
            Code::BadAttribute,
            format!("`sigma` must be two positive numbers: got {sigmas:?}"),
        );
    }
    let (x, rows) = (cx.ranked_input("x", 4..=4)?, Channels::of(cx)?.spatial_start());
    let margins = [sides[1], sides[0]].map(|side| [Dim::from(side / 2), Dim::from(side / 2)]);
    let wide = blendable(cx, x, "x")?;
    let mut y = if reflects {
        let mut pads = vec![[Dim::ZERO; 2]; 4];
        pads[rows..][..2].clone_from_slice(&margins);
        let pads = cx.sizes(pads.as_flattened(), Int64)?;
        let inputs = [("x", wide), ("paddings", cx.reshape(pads, &[4.into(), 2.into()])?)];
        cx.apply("MirrorPad", &inputs, &[("mode", "REFLECT".into())])?[0]
    } else {
        padded(cx, wide, rows, &margins, 0.0)?
    };
    for (axis, side, sigma) in [(rows, sides[1], sigmas[1]), (rows + 1, sides[0], sigmas[0])] {
        let bell = |tap: usize| (-0.5 * (tap.abs_diff(side / 2) as f64 / sigma).powi(2)).exp();
        y = smoothed(cx, y, axis, &Vec::from_iter((0..side).map(bell)))?;
    }
    Ok(converted(cx, y, cx.data_type(x))?.into())
}
