//! Pooling.

use ge_ir::{Code, Format};
use ge_prim::{
    Dim, Lowering, Mapping, Outputs, Reduction, Resampling, ResizeFilter, Result, Scalar, ValueId,
    fail,
};

use crate::arguments;
use crate::checks::Checks;
use crate::image::resampled;
use crate::layout::{Channels, STEPS, channels_first, pads};
use crate::measures::p_norm;
use crate::pool::{Divisor, Pool, PoolKind};
use crate::window::Padding;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MaxPool", |cx| plain(cx, PoolKind::Max)).formatted(),
    op("AvgPool", |cx| plain(cx, PoolKind::Mean(Divisor::Cells))).formatted(),
    op("MaxPoolV3", |cx| explicit(cx, PoolKind::Max)).formatted(),
    op("AvgPoolV2", avg_pool_v2).formatted(),
    op("MaxPool3D", max_pool_3d).formatted(),
    op("AvgPool3D", avg_pool_3d).formatted(),
    op("MaxPoolWithArgmaxV1", |cx| channels_first(cx, max_pool_with_argmax)).image(Format::NCHW),
    op("Pooling", caffe_pooling).formatted(),
    op("AdaptiveAvgPool2d", adaptive_avg_pool).image(Format::NCHW),
    op("GlobalAveragePool", |cx| any_image(cx, PoolKind::Mean(Divisor::Cells))).image(Format::NCHW),
    op("GlobalLpPool", |cx| any_image(cx, PoolKind::Norm(cx.attr("p")?))).image(Format::NCHW),
];

const PADDINGS: [(&str, Padding); 3] =
    [("VALID", Padding::Valid), ("SAME", Padding::SameUpper), ("CALCULATED", Padding::Listed)];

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

fn plain(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    let mut pool = Pool::read(cx, 2)?;
    pool.pad(cx, cx.choice("padding", &PADDINGS[..2])?, false)?;
    pool.finish(cx, summary)
}

fn explicit(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    if cx.attr("global_pooling")? {
        return whole_image(cx, summary);
    }
    let mut pool = Pool::read(cx, 2)?;
    pool.pad(cx, cx.choice("padding_mode", &PADDINGS)?, cx.attr("ceil_mode")?)?;
    pool.finish(cx, summary)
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

fn max_pool_with_argmax(cx: &mut Lowering) -> Result<Outputs> {
    let index_type = arguments::index_type(cx)?;
    let x = cx.input("x")?;
    cx.output_types(&[cx.data_type(x), index_type]);
    let entries = |cx: &Lowering, name| Channels::Last.spatial_entries(cx, name, 2, STEPS);
    let mut pool = Pool::new(cx, Channels::First, entries(cx, "ksize")?, entries(cx, "strides")?)?;
    pool.window.dilations = entries(cx, "dilation")?;
    let pads = cx.entries("pads", 4, 0..=*STEPS.end())?;
    let pads = pads[1..3].iter().map(|&pad| [pad.into(), pad.into()]).collect();
    pool.pad_with(cx, pads, cx.attr("ceil_mode")?)?;
    let [y, first] = pool.maxima(cx)?;
    Ok([y, cx.cast(first, index_type)?].into())
}

fn adaptive_avg_pool(cx: &mut Lowering) -> Result<Outputs> {
    let is_last = Channels::of(cx)? == Channels::Last;
    let size = cx.entries("output_size", 2, STEPS)?;
    let x = cx.ranked_input("x", 2 + usize::from(is_last)..)?;
    let (rows, wide) = (cx.rank(x)? - 2 - usize::from(is_last), cx.wide_float(x, "x")?);
    for axis in [rows, rows + 1] {
        let length = cx.dim(x, axis)?;
        cx.require_at_least(length, 1, "an image needs a pixel to average")?;
    }
    let y = if size == [1, 1] {
        cx.mean(wide, &[rows, rows + 1])?
    } else {
        let lengths = size.into_iter().map(Dim::from).collect();
        let means = Resampling::to_lengths(rows, lengths, Mapping::Asymmetric, ResizeFilter::Mean);
        resampled(cx, wide, means)?
    };
    Ok(cx.cast(y, cx.data_type(x))?.into())
}

fn any_image(cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
    let (x, channels) = (cx.ranked_input("x", 2..)?, Channels::of(cx)?);
    global(cx, x, channels, summary)
}
