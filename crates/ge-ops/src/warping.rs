//! Moves each pixel of an image by a rotation, a projection or a field of flow.

use ge_ir::DataType::Float32;
use ge_ir::{Code, Format, TypeSet};
use ge_prim::term::{Formulas, Term};
use ge_prim::{Dim, Lowering, Outputs, Result, Scalar, ValueId, fail};

use crate::arguments::one_value;
use crate::checks::Checks;
use crate::colour::channel_axis;
use crate::idioms::Idioms;
use crate::image::{IMAGES, exactly_blendable, extents, image_ports};
use crate::layout::Channels;
use crate::quantization::converted;
use crate::sampler::{Between, Sampler, for_all_channels, numbered};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Rotate", rotate).keeps(&["x"]),
    op("ImageProjectiveTransform", project).with_axes(IMAGES),
    op("ImageProjectiveTransformV2", project).with_axes(IMAGES),
    op("DenseImageWarp", dense_warp).with_axes(image_ports(&["image", "flow"], Format::NHWC)),
    op("IMGWarpResize", blend_neighbours),
];

/// The row and the column of each pixel of an image, which broadcast to `[rows, columns]`.
fn pixel_grid(cx: &mut Lowering, size: &[Dim], like: ValueId) -> Result<[ValueId; 2]> {
    let [rows, columns] = [0, 1].map(|axis| {
        let numbers = numbered(cx, &size[axis], axis, 2)?;
        cx.cast(numbers, cx.data_type(like))
    });
    Ok([rows?, columns?])
}

/// Each of `[n, h, w, c]` at points that broadcast to `[n, rows, columns]`. Unless it `blends`, those
/// must be whole, and the type is kept.
fn sampled(
    cx: &mut Lowering,
    (x, port): (ValueId, &str),
    at: [ValueId; 2],
    blends: bool,
    fill: Option<ValueId>,
) -> Result<ValueId> {
    let images = numbered(cx, &cx.dim(x, 0)?, 0, 3)?;
    let x = if blends { exactly_blendable(cx, x, port)? } else { x };
    let fill = fill.map(|fill| cx.cast(fill, cx.data_type(x))).transpose()?;
    let sampler = Sampler::new(cx, x, fill)?;
    if !blends {
        return sampler.read(cx, images, &at);
    }
    let [down, across] = at.map(|at| Between::floor_and_next(cx, at));
    sampler.blend(cx, images, &[down?, across?])
}

/// The height and the width that hold a whole rotated image, as torchvision rounds them.
fn expanded(cx: &mut Lowering, size: &[Dim], map: [[f64; 3]; 2]) -> Result<Vec<Dim>> {
    const TOLERANCE: f64 = 1e-4;
    let half = [cx.known(&size[0])? as f64 / 2.0, cx.known(&size[1])? as f64 / 2.0];
    let side = |axis: usize| {
        let [by_row, by_column, shift] = map[axis];
        let reach = by_row.abs() * half[0] + by_column.abs() * half[1];
        let edge = |reach: f64| ((half[axis] + shift + reach) / TOLERANCE).round() * TOLERANCE;
        Dim::from((edge(reach).ceil() - edge(-reach).floor()) as i64)
    };
    Ok(vec![side(0), side(1)])
}

fn rotate(cx: &mut Lowering) -> Result<Outputs> {
    let blends = cx.choice("interpolation", &[("nearest", false), ("bilinear", true)])?;
    let fills = cx.choice("padding_mode", &[("constant", true), ("edge", false)])?;
    let (angle, x) = (cx.attr::<f64>("angle")?, cx.ranked_input("x", 3..)?);
    if !angle.is_finite() {
        return fail(Code::BadAttribute, format!("`angle` must be finite: got {angle}"));
    }
    let (channels, rank) = (channel_axis(cx, x, "x")?, cx.rank(x)?);
    let images = cx.move_axis(x, channels, rank - 1)?;
    let mut shape = cx.shape(images)?;
    let old = shape[rank - 3..][..2].to_vec();

    // From the middle of the result to the middle of `x`: rows, and then columns.
    let [row, column] = match cx.attr::<Vec<f64>>("center")?[..] {
        [] => [0.0; 2],
        [x, y] => [y - cx.known(&old[0])? as f64 / 2.0, x - cx.known(&old[1])? as f64 / 2.0],
        ref other => {
            return fail(Code::BadAttribute, format!("`center` must be x and y: got {other:?}"));
        }
    };
    let (sin, cos) = angle.to_radians().sin_cos();
    let map = [
        [cos, sin, row - cos * row - sin * column],
        [-sin, cos, column + sin * row - cos * column],
    ];
    let new = if cx.attr("expand")? { expanded(cx, &old, map)? } else { old.clone() };
    let [height, width, rows, columns] =
        [&old[0], &old[1], &new[0], &new[1]].map(|length| cx.size_scalar(length - 1, Float32));
    let [i, j] = pixel_grid(cx, &new, height.clone()?)?;
    let at = cx.compute_all(
        [i, j, height?, width?, rows?, columns?],
        |[i, j, height, width, rows, columns]| {
            let (i, j) = (i - rows * 0.5, j - columns * 0.5);
            [(map[0], height), (map[1], width)].map(|([by_row, by_column, shift], last)| {
                let at = i * by_row + j * by_column + (last * 0.5 + shift);
                if blends { at } else { at.round_ties_even() }
            })
        },
    )?;
    let fill = cx.scalar(cx.attr("padding_value")?, Float32)?;
    let images = cx.merge_axes(images, 0..rank - 3)?;
    let y = sampled(cx, (images, "x"), at, blends, fills.then_some(fill))?;
    let y = if blends { converted(cx, y, cx.data_type(x))? } else { y };
    shape[rank - 3..][..2].clone_from_slice(&new);
    let y = cx.reshape(y, &shape)?;
    Ok(cx.move_axis(y, rank - 1, channels)?.into())
}

#[derive(Clone, Copy, PartialEq)]
enum Outside {
    Constant,
    Nearest,
    Reflect,
    Wrap,
}

impl Outside {
    /// The coordinate that stands for `at`, by TensorFlow's rules.
    fn folded<'f>(self, at: Term<'f>, length: Term<'f>) -> Term<'f> {
        let last = length - 1.0;
        let moved = match self {
            Self::Constant => return at,
            Self::Nearest => at,
            Self::Reflect => {
                let phase =
                    (-1.0 - at).kept_if(at.below(0.0), at).binary(Scalar::Rem, length * 2.0);
                phase.kept_if(phase.below(length), length * 2.0 - phase - 1.0)
            }
            Self::Wrap => {
                let laps = (at / last.max(1.0)).trunc();
                at - length * (laps - 1.0).kept_if(at.below(0.0), laps)
            }
        };
        at.kept_if(at.within(0.0, last), moved.clamp(0.0, last))
    }
}

fn project(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [
        ("CONSTANT", Outside::Constant),
        ("NEAREST", Outside::Nearest),
        ("REFLECT", Outside::Reflect),
        ("WRAP", Outside::Wrap),
    ];
    let outside = cx.choice("fill_mode", &modes)?;
    let blends = cx.choice("interpolation", &[("NEAREST", false), ("BILINEAR", true)])?;
    let (x, channels) = (cx.ranked_input("images", 4..=4)?, Channels::of(cx)?);
    let data_type = cx.require_type(x, TypeSet::NUMBERS, "images")?;
    let (x, size) = (channels.to_back(cx, x)?, extents::<2>(cx, "output_shape")?);
    let (shape, transforms) = (cx.shape(x)?, cx.ranked_input("transforms", 2..=2)?);
    cx.require_lengths(transforms, &[cx.dim(transforms, 0)?, 8.into()], "transforms")?;
    cx.require_broadcast(transforms, &[shape[0].clone(), 8.into()], "transforms")?;
    let fill =
        if cx.has_input("fill_value") { one_value(cx, "fill_value")? } else { cx.index_scalar(0)? };
    let fill = cx.cast(fill, data_type)?;

    let transforms = cx.widen(transforms)?;
    let [i, j] = pixel_grid(cx, &size, transforms)?;
    let mut linear = |first: usize, constant: Option<usize>| {
        let mut entry = |column: usize| {
            let entries = cx.pick(transforms, 1, column)?;
            cx.along(entries, 0, 3)
        };
        let (by_column, by_row, constant) = (entry(first)?, entry(first + 1)?, constant.map(entry));
        let constant = constant.unwrap_or_else(|| cx.scalar_like(1.0, transforms))?;
        cx.compute([by_column, j, by_row, i, constant], |[a, j, b, i, c]| a * j + b * i + c)
    };
    let (mut at, depth) = ([linear(3, Some(5))?, linear(0, Some(2))?], linear(6, None)?);
    for (at, length) in at.iter_mut().zip(&shape[1..]) {
        let length = cx.size_scalar(length, cx.data_type(depth))?;
        *at = cx.compute([*at, depth, length], |[at, depth, length]| {
            let at = outside.folded(at / depth, length);
            if blends { at } else { at.round_away() }
        })?;
    }
    let y = sampled(cx, (x, "images"), at, blends, (outside == Outside::Constant).then_some(fill))?;
    let (y, depth) = (cx.cast(y, data_type)?, for_all_channels(cx, depth)?);
    let y = cx.compute([depth, fill, y], |[depth, fill, y]| fill.kept_if(depth.equals(0.0), y))?;
    Ok(channels.restore_from_back(cx, y)?.into())
}

/// DenseImageWarp, of `image` and `flow`.
pub(crate) fn carried(cx: &mut Lowering, [image, flow]: [ValueId; 2]) -> Result<ValueId> {
    let (channels, mut wanted) = (Channels::of(cx)?, cx.dims::<4>(image, "image")?);
    wanted[channels.axis(4)] = 2.into();
    cx.require_lengths(flow, &wanted, "flow")?;
    let [image, flow] = [image, flow].map(|operand| {
        let wide = cx.widen(operand)?;
        channels.to_back(cx, wide)
    });
    let (sampler, flow) = (Sampler::new(cx, image?, None)?, flow?);
    let pixels = pixel_grid(cx, &sampler.lengths, flow)?;
    let [down, across] = [0, 1].map(|axis| -> Result<_> {
        let last = cx.size_scalar(&sampler.lengths[axis] - 1, cx.data_type(flow))?;
        let operands = [pixels[axis], cx.pick(flow, 3, axis)?, last];
        let [low, high, share] = cx.compute_all(operands, |[pixel, flow, last]| {
            let low = (pixel - flow).floor().min(last - 1.0).max(0.0);
            let share = pixel - flow - low;
            // On the very edge the derivative is that from inside.
            [low, low + 1.0, share.kept_if(share.within(0.0, 1.0), share.clamp(0.0, 1.0))]
        })?;
        Ok(Between { ends: [low, high], share })
    });
    let images = numbered(cx, &wanted[0], 0, 3)?;
    let y = sampler.blend(cx, images, &[down?, across?])?;
    channels.restore_from_back(cx, y)
}

fn dense_warp(cx: &mut Lowering) -> Result<Outputs> {
    let operands = cx.inputs(["image", "flow"])?;
    let y = carried(cx, operands)?;
    cx.cast_all([y], operands[0])
}

fn blend_neighbours(cx: &mut Lowering) -> Result<Outputs> {
    let [image, index] = cx.inputs(["img", "warp_index"])?;
    let [batch, neighbours, _, height, width] = cx.dims(image, "img")?;
    cx.require_equal(neighbours, 4, "`img` needs four neighbours for each pixel")?;
    cx.require_lengths(index, &[batch, 2.into(), height, width], "warp_index")?;
    let wide = cx.widen(image)?;
    let index = cx.float_like(index, "warp_index", wide)?;
    let index = cx.unsqueeze(index, 2)?;
    let [a, b, c, d, x, y] = [(wide, 0), (wide, 1), (wide, 2), (wide, 3), (index, 0), (index, 1)]
        .map(|(operand, part)| cx.pick(operand, 1, part));
    let blended = cx.compute([a?, b?, c?, d?, x?, y?], |[a, b, c, d, x, y]| {
        let (x, y) = (x - x.floor(), y - y.floor());
        (1.0 - y) * ((1.0 - x) * a + x * b) + y * ((1.0 - x) * c + x * d)
    })?;
    cx.cast_all([blended], image)
}
