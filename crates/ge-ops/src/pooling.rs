//! Pooling.

use ge_ir::DataType::{self, Int32, Int64, UInt16};
use ge_ir::{Code, Format, TypeSet};
use ge_prim::{Dim, Lowering, Outputs, Reduction, Result, Scalar, ValueId, fail};

use crate::adaptive_pooling::adaptive_means;
use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::image::exactly_blendable;
use crate::layout::{Channels, STEPS, pads};
use crate::measures::p_norm;
use crate::operator::Apply;
use crate::pool::{Divisor, Pool, PoolKind, steps};
use crate::window::{PADDINGS, Padding};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MaxPool", |cx| plain(cx, PoolKind::Max)).twin("MaxPoolExt2").formatted(),
    op("MaxPoolV2", max_pool_v2).formatted(),
    op("AvgPool", |cx| plain(cx, PoolKind::Mean(Divisor::Cells))).formatted(),
    op("MaxPoolV3", |cx| explicit(cx, PoolKind::Max)).formatted(),
    op("AvgPoolV2", avg_pool_v2).formatted(),
    op("MaxPool3D", max_pool_3d).formatted(),
    op("AvgPool3D", avg_pool_3d).twin("AvgPool3DD").formatted(),
    op("AvgPool1D", avg_pool_1d).twin("AvgPool1DD").keeps(&["x"]),
    op("MaxPoolWithArgmax", tensorflow_argmax).image(Format::NHWC),
    op("MaxPoolWithArgmaxV1", |cx| pytorch_argmax(cx, Channels::Last)).image(Format::NCHW),
    op("MaxPoolWithArgmaxV2", |cx| pytorch_argmax(cx, Channels::First)).image(Format::NCHW),
    op("MaxPool3DWithArgmax", solid_argmax).formatted(),
    op("MaxPool3DWithArgmaxV2", solid_argmax).formatted(),
    op("Pooling", caffe_pooling).formatted(),
    op("AdaptiveAvgPool2d", adaptive_avg_pool_2d).image(Format::NCHW),
    op("GlobalAveragePool", |cx| any_image(cx, PoolKind::Mean(Divisor::Cells))).image(Format::NCHW),
    op("GlobalLpPool", |cx| any_image(cx, PoolKind::Norm(cx.attr("p")?))).image(Format::NCHW),
];

/// One window that takes the whole of each image.
fn global(cx: &mut Lowering, x: ValueId, channels: Channels, of: PoolKind) -> Result<Outputs> {
    let axes = channels.spatial_axes(cx.rank(x)?);
    let y = match of {
        PoolKind::Max => cx.reduce(Reduction::Max, x, &axes)?,
        PoolKind::Norm(p) => {
            let wide = cx.wide_float(x, "x")?;
            p_norm(cx, wide, p, |cx, powers| cx.reduce(Reduction::Sum, powers, &axes))?
        }
        PoolKind::Mean(divisor) => {
            let wide = cx.wide_float(x, "x")?;
            if let Divisor::Fixed(count) = divisor {
                let sum = cx.reduce(Reduction::Sum, wide, &axes)?;
                cx.map_with(Scalar::Div, sum, count as f64)?
            } else {
                cx.mean(wide, &axes)?
            }
        }
    };
    Ok(cx.cast(y, cx.data_type(x))?.into())
}

fn whole_image(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    let (x, channels) = (cx.ranked_input("x", 4..=4)?, Channels::of(cx)?);
    global(cx, x, channels, summary)
}

pub(crate) fn plain_windows(cx: &mut Lowering) -> Result<Pool> {
    let mut pool = Pool::read(cx, 2)?;
    pool.pad(cx, cx.choice("padding", &PADDINGS[..2])?, false)?;
    Ok(pool)
}

fn plain(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    plain_windows(cx)?.finish(cx, summary)
}

pub(crate) fn explicit_windows(cx: &mut Lowering) -> Result<Pool> {
    let mut pool = Pool::read(cx, 2)?;
    pool.pad(cx, cx.choice("padding_mode", &PADDINGS)?, cx.attr("ceil_mode")?)?;
    Ok(pool)
}

fn explicit(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    if cx.attr("global_pooling")? {
        return whole_image(cx, summary);
    }
    explicit_windows(cx)?.finish(cx, summary)
}

fn avg_pool_v2(cx: &mut Lowering) -> Result<Outputs> {
    let divisor = Divisor::read(cx, !cx.attr::<bool>("exclusive")?)?;
    explicit(cx, PoolKind::Mean(divisor))
}

fn max_pool_3d(cx: &mut Lowering) -> Result<Outputs> {
    let mut pool = Pool::read(cx, 3)?;
    pool.window.dilations = pool.channels.spatial_entries(cx, "dilation", 3, STEPS)?;
    pool.pad(cx, cx.choice("padding", &PADDINGS)?, cx.int_within("ceil_mode", 0..=1)? == 1)?;
    pool.finish(cx, PoolKind::Max)
}

fn avg_pool_3d(cx: &mut Lowering) -> Result<Outputs> {
    let mut pool = Pool::read(cx, 3)?;
    pool.pad(cx, Padding::overriding(cx)?, cx.attr("ceil_mode")?)?;
    pool.finish(cx, PoolKind::Mean(Divisor::read(cx, cx.attr("count_include_pad")?)?))
}

fn caffe_pooling(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [PoolKind::Max, PoolKind::Mean(Divisor::CellsAndPadding)];
    let summary = modes[cx.int_within("mode", 0..=1)?];
    if cx.attr("global_pooling")? {
        return whole_image(cx, summary);
    }
    if cx.attr::<Vec<i64>>("dilation")?.iter().any(|&dilation| dilation != 1) {
        return fail(Code::Unsupported, "a `dilation` other than 1 is not supported");
    }
    let (kernel, strides) = (cx.entries("window", 2, STEPS)?, cx.entries("stride", 2, STEPS)?);
    let channels = Channels::of(cx)?;
    let mut pool = Pool::new(cx, channels, kernel, strides)?;
    pool.pad_with(cx, pads(cx, "pad", 2)?, cx.int_within("ceil_mode", 0..=1)? == 0)?;
    pool.finish(cx, summary)
}

fn max_pool_v2(cx: &mut Lowering) -> Result<Outputs> {
    let format = if Channels::of(cx)? == Channels::First { "NCHW" } else { "NHWC" };
    let attrs = [
        ("ksize", arguments::integers(cx, "ksize")?.into()),
        ("strides", arguments::integers(cx, "strides")?.into()),
        ("padding", cx.attr::<String>("padding")?.into()),
        ("data_format", format.into()),
    ];
    let x = cx.input("x")?;
    cx.apply("MaxPool", &[("x", x)], &attrs)
}

fn avg_pool_1d(cx: &mut Lowering) -> Result<Outputs> {
    let (kernel, strides) = (cx.entries("ksize", 1, STEPS)?, cx.entries("strides", 1, STEPS)?);
    let divisor =
        if cx.attr("count_include_pad")? { Divisor::CellsAndPadding } else { Divisor::Cells };
    let x = cx.ranked_input("x", 1..)?;
    let (wide, mut shape) = (exactly_blendable(cx, x, "x")?, cx.shape(x)?);
    let last = shape.len() - 1;
    let rows = cx.merge_axes(wide, 0..last)?;
    let mut pool = Pool::over(cx.unsqueeze(rows, 0)?, kernel, strides);
    pool.pad(cx, Padding::Listed, cx.attr("ceil_mode")?)?;
    let y = pool.finish(cx, PoolKind::Mean(divisor))?[0];
    shape[last] = cx.dim(y, 2)?;
    let y = cx.reshape(y, &shape)?;
    cx.cast_all([y], x)
}

fn state_index_type(cx: &mut Lowering, index_type: DataType) -> Result<()> {
    let x = cx.input("x")?;
    cx.output_types(&[cx.data_type(x), index_type]);
    Ok(())
}

/// The maxima and their positions, in the layout of the data.
fn with_positions(cx: &mut Lowering, pool: &Pool, index_type: DataType) -> Result<Outputs> {
    let [y, first] = pool.maxima(cx)?;
    let first = cx.cast(first, index_type)?;
    Ok([pool.channels.restore(cx, y)?, pool.channels.restore(cx, first)?].into())
}

/// Without padding or dilation. The attributes are in the layout `lists`, whatever that of the data.
fn listed_as(cx: &mut Lowering, lists: Channels) -> Result<Pool> {
    let [kernel, strides] = ["ksize", "strides"].map(|name| steps(cx, lists, name, 2));
    let channels = Channels::of(cx)?;
    Pool::new(cx, channels, kernel?, strides?)
}

fn on_both_sides(pads: &[usize]) -> Vec<[Dim; 2]> {
    pads.iter().map(|&pad| [pad.into(), pad.into()]).collect()
}

pub(crate) fn pytorch_windows(cx: &mut Lowering, lists: Channels) -> Result<Pool> {
    let mut pool = listed_as(cx, lists)?;
    pool.window.dilations = steps(cx, lists, "dilation", 2)?;
    let pads = cx.entries("pads", 4, 0..=*STEPS.end())?;
    let pads = on_both_sides(&pads[lists.spatial_start()..][..2]);
    pool.pad_with(cx, pads, cx.attr("ceil_mode")?)?;
    Ok(pool)
}

fn pytorch_argmax(cx: &mut Lowering, lists: Channels) -> Result<Outputs> {
    let index_type = arguments::index_type(cx)?;
    state_index_type(cx, index_type)?;
    with_batch_axis(cx, ["x"], |cx| {
        let pool = pytorch_windows(cx, lists)?;
        with_positions(cx, &pool, index_type)
    })
}

/// Lowers with a batch axis on those inputs, of which the first is the image. PyTorch pools one that
/// has none, and torchair passes it on so.
pub(crate) fn with_batch_axis<const N: usize>(
    cx: &mut Lowering,
    ports: [&str; N],
    lower: impl FnOnce(&mut Lowering) -> Result<Outputs>,
) -> Result<Outputs> {
    let inputs = cx.inputs(ports)?;
    if cx.rank(inputs[0])? != 3 || Channels::of(cx)? != Channels::First {
        return lower(cx);
    }
    let batched = ports.into_iter().zip(inputs).map(|(port, x)| Ok((port, cx.unsqueeze(x, 0)?)));
    let batched = batched.collect::<Result<Vec<_>>>()?;
    let results = cx.lower_with(&batched, lower)?;
    Ok(results.iter().map(|&y| cx.squeeze(y, &[0])).collect::<Result<Vec<_>>>()?.into())
}

pub(crate) fn tensorflow_windows(cx: &mut Lowering) -> Result<Pool> {
    let mut pool = listed_as(cx, Channels::Last)?;
    pool.pad(cx, cx.choice("padding", &PADDINGS[..2])?, false)?;
    Ok(pool)
}

fn tensorflow_argmax(cx: &mut Lowering) -> Result<Outputs> {
    // uint16 stands for a device's mask, and is too narrow for positions.
    let index_type = match cx.type_attr("Targmax", TypeSet::of(&[Int32, Int64, UInt16]))? {
        UInt16 => Int64,
        stated => stated,
    };
    state_index_type(cx, index_type)?;
    let pool = tensorflow_windows(cx)?;
    let (pooled, depth) = (with_positions(cx, &pool, index_type)?, cx.dim(pool.x, 1)?);
    let (channel, depth) = (cx.iota(&depth)?, cx.size_scalar(depth, index_type)?);
    let channel = cx.cast(channel, index_type)?;
    let (channel, start) =
        (cx.along(channel, pool.channels.axis(4), 4)?, cx.mul(pooled[1], depth)?);
    Ok([pooled[0], cx.add(start, channel)?].into())
}

fn solid_argmax(cx: &mut Lowering) -> Result<Outputs> {
    let types = [
        ("bitmask", Int32),
        ("index_int32", Int32),
        ("int32", Int32),
        ("index_int64", Int64),
        ("int64", Int64),
    ];
    let index_type = match arguments::is_given(cx, "argmax_type") {
        true => cx.choice("argmax_type", &types)?,
        false => arguments::index_type(cx)?,
    };
    state_index_type(cx, index_type)?;
    let mut pool = Pool::read(cx, 3)?;
    pool.window.dilations = steps(cx, pool.channels, "dilation", 3)?;
    let pads = match cx.attr::<Vec<i64>>("pads")?.len() {
        3 => on_both_sides(&cx.entries("pads", 3, 0..=*STEPS.end())?),
        _ => pads(cx, "pads", 3)?,
    };
    pool.pad_with(cx, pads, cx.attr("ceil_mode")?)?;
    with_positions(cx, &pool, index_type)
}

fn adaptive_avg_pool_2d(cx: &mut Lowering) -> Result<Outputs> {
    let size = cx.entries("output_size", 2, STEPS)?;
    adaptive_means(cx, size.into_iter().map(Dim::from).collect())
}

fn any_image(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    let (x, channels) = (cx.ranked_input("x", 2..)?, Channels::of(cx)?);
    global(cx, x, channels, summary)
}
