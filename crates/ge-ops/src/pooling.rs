//! Pooling.

use ge_ir::{Code, Format};
use ge_prim::{
    Algorithm, Dim, Lowering, Mapping, Outputs, Prim, Reduction, Resampling, ResizeFilter, Result,
    Scalar, ValueId, Window, fail,
};

use crate::arguments;
use crate::checks::Checks;
use crate::image::resampled;
use crate::layout::{Channels, STEPS, channels_first, pads};
use crate::window::{Padding, reach};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MaxPool", |cx| plain(cx, Statistic::Max)).formatted(),
    op("AvgPool", |cx| plain(cx, Statistic::Mean(Divisor::Cells))).formatted(),
    op("MaxPoolV3", |cx| explicit(cx, Statistic::Max)).formatted(),
    op("AvgPoolV2", avg_pool_v2).formatted(),
    op("MaxPool3D", max_pool_3d).formatted(),
    op("AvgPool3D", avg_pool_3d).formatted(),
    op("MaxPoolWithArgmaxV1", |cx| channels_first(cx, max_pool_with_argmax)).image(Format::NCHW),
    op("Pooling", caffe_pooling).formatted(),
    op("AdaptiveAvgPool2d", adaptive_avg_pool).image(Format::NCHW),
    op("GlobalAveragePool", global_average_pool).image(Format::NCHW),
];

#[derive(Clone, Copy)]
enum Statistic {
    Max,
    Mean(Divisor),
}

/// What the sum of a window is divided by.
#[derive(Clone, Copy)]
enum Divisor {
    Cells,
    CellsAndPadding,
    Fixed(i64),
}

impl Divisor {
    fn read(cx: &Lowering, counts_padding: bool) -> Result<Self> {
        Ok(match cx.attr("divisor_override")? {
            0 if counts_padding => Self::CellsAndPadding,
            0 => Self::Cells,
            divisor => Self::Fixed(divisor),
        })
    }
}

const PADDINGS: [(&str, Padding); 3] =
    [("VALID", Padding::Valid), ("SAME", Padding::SameUpper), ("CALCULATED", Padding::Listed)];

/// The windows of a pool over `x`, which has its channels on axis 1.
struct Pool {
    x: ValueId,
    channels: Channels,
    kernel: Vec<usize>,
    window: Window,
    /// How far the last window of each axis reaches past the padding, when sizes round up.
    overhang: Vec<Dim>,
}

impl Pool {
    /// Without padding or dilation.
    fn new(
        cx: &mut Lowering,
        channels: Channels,
        kernel: Vec<usize>,
        strides: Vec<usize>,
    ) -> Result<Self> {
        let axes = kernel.len();
        let x = cx.ranked_input("x", axes + 2..=axes + 2)?;
        let pads = vec![[Dim::ZERO; 2]; axes];
        let window = Window { strides, dilations: vec![1; axes], pads };
        let x = channels.to_front(cx, x)?;
        Ok(Self { x, channels, kernel, window, overhang: vec![Dim::ZERO; axes] })
    }

    /// From `ksize` and `strides`, which list every axis in `data_format`.
    fn read(cx: &mut Lowering, axes: usize) -> Result<Self> {
        let channels = Channels::of(cx)?;
        let [kernel, strides] = ["ksize", "strides"].map(|name| {
            Ok::<_, ge_prim::Halt>(match cx.attr::<Vec<i64>>(name)?.len() {
                1 if axes == 3 => cx.entries(name, 1, STEPS)?.repeat(3),
                3 if axes == 3 => cx.entries(name, 3, STEPS)?,
                _ => channels.spatial_entries(cx, name, axes, STEPS)?,
            })
        });
        Self::new(cx, channels, kernel?, strides?)
    }

    fn reach(&self, axis: usize) -> Dim {
        reach(self.kernel[axis], self.window.dilations[axis])
    }

    fn pad(&mut self, cx: &mut Lowering, padding: Padding, rounds_up: bool) -> Result<()> {
        if padding == Padding::Listed {
            return self.pad_with(cx, pads(cx, "pads", self.kernel.len())?, rounds_up);
        }
        let kernel: Vec<Dim> = self.kernel.iter().map(|&length| length.into()).collect();
        padding.apply(cx, &mut self.window, &cx.shape(self.x)?[2..], &kernel);
        Ok(())
    }

    fn pad_with(&mut self, cx: &mut Lowering, pads: Vec<[Dim; 2]>, rounds_up: bool) -> Result<()> {
        for (axis, [before, after]) in pads.iter().enumerate() {
            let (reach, stride) = (self.reach(axis), self.window.strides[axis]);
            if !(cx.is_less(before, &reach)? && cx.is_less(after, &reach)?) {
                return fail(Code::BadAttribute, "the pads must be smaller than the window");
            }
            if rounds_up {
                let end = cx.dim(self.x, axis + 2)? + before;
                let steps = cx.ceil_div(&end + after - &reach, stride);
                let steps_from_data = cx.floor_div(&end - 1, stride);
                let last_start = cx.min(steps, steps_from_data) * stride;
                self.overhang[axis] = cx.max(last_start + reach - end - after, 0);
            }
        }
        self.window.pads = pads;
        Ok(())
    }

    /// The window, with the overhang as padding. Without `pad`, that is all its padding.
    fn overhanging(&self, pad: bool) -> Window {
        let mut window = self.window.clone();
        for (pads, overhang) in window.pads.iter_mut().zip(&self.overhang) {
            let [before, after] = if pad { pads.clone() } else { [Dim::ZERO; 2] };
            *pads = [before, after + overhang];
        }
        window
    }

    fn reduce(&self, cx: &mut Lowering, how: Reduction, x: ValueId, pad: bool) -> Result<ValueId> {
        let window = self.overhanging(pad);
        cx.emit(Prim::Pool { reduction: how, kernel: self.kernel.clone(), window }, &[x])
    }

    fn divisors(&self, cx: &mut Lowering, divisor: Divisor, like: ValueId) -> Result<ValueId> {
        let counts_padding = match divisor {
            Divisor::Fixed(count) => return cx.scalar_like(count as f64, like),
            Divisor::Cells => false,
            Divisor::CellsAndPadding => true,
        };
        let uncounted = self.window.pads.iter().flatten().filter(|_| !counts_padding);
        if uncounted.chain(&self.overhang).all(|cells| *cells == Dim::ZERO) {
            return cx.scalar_like(self.kernel.iter().map(|&k| k as f64).product(), like);
        }
        let mut shape = vec![Dim::ONE; 2];
        for (length, [before, after]) in cx.shape(self.x)?[2..].iter().zip(&self.window.pads) {
            shape.push(if counts_padding { length + before + after } else { length.clone() });
        }
        let ones = cx.full(1.0, cx.data_type(like), &shape)?;
        self.reduce(cx, Reduction::Sum, ones, !counts_padding)
    }

    fn finish(&self, cx: &mut Lowering, statistic: Statistic) -> Result<Outputs> {
        let y = match statistic {
            Statistic::Max => self.reduce(cx, Reduction::Max, self.x, true)?,
            Statistic::Mean(divisor) => {
                let x = cx.wide_float(self.x, "x")?;
                let sums = self.reduce(cx, Reduction::Sum, x, true)?;
                let divisors = self.divisors(cx, divisor, x)?;
                let means = cx.div(sums, divisors)?;
                cx.cast(means, cx.data_type(self.x))?
            }
        };
        Ok(self.channels.restore(cx, y)?.into())
    }
}

/// One window that takes the whole of each image.
fn global(cx: &mut Lowering, x: ValueId, channels: Channels, of: Statistic) -> Result<Outputs> {
    let axes = channels.spatial_axes(cx.rank(x)?);
    let y = match of {
        Statistic::Max => cx.reduce(Reduction::Max, x, &axes)?,
        Statistic::Mean(divisor) => {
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

fn whole_image(cx: &mut Lowering, statistic: Statistic) -> Result<Outputs> {
    let (x, channels) = (cx.ranked_input("x", 4..=4)?, Channels::of(cx)?);
    global(cx, x, channels, statistic)
}

fn plain(cx: &mut Lowering, statistic: Statistic) -> Result<Outputs> {
    let mut pool = Pool::read(cx, 2)?;
    pool.pad(cx, cx.choice("padding", &PADDINGS[..2])?, false)?;
    pool.finish(cx, statistic)
}

fn explicit(cx: &mut Lowering, statistic: Statistic) -> Result<Outputs> {
    if cx.attr("global_pooling")? {
        return whole_image(cx, statistic);
    }
    let mut pool = Pool::read(cx, 2)?;
    pool.pad(cx, cx.choice("padding_mode", &PADDINGS)?, cx.attr("ceil_mode")?)?;
    pool.finish(cx, statistic)
}

fn avg_pool_v2(cx: &mut Lowering) -> Result<Outputs> {
    let divisor = Divisor::read(cx, !cx.attr::<bool>("exclusive")?)?;
    explicit(cx, Statistic::Mean(divisor))
}

fn max_pool_3d(cx: &mut Lowering) -> Result<Outputs> {
    let mut pool = Pool::read(cx, 3)?;
    pool.window.dilations = pool.channels.spatial_entries(cx, "dilation", 3, STEPS)?;
    pool.pad(cx, cx.choice("padding", &PADDINGS)?, cx.int_within("ceil_mode", 0..=1)? == 1)?;
    pool.finish(cx, Statistic::Max)
}

fn avg_pool_3d(cx: &mut Lowering) -> Result<Outputs> {
    let mut pool = Pool::read(cx, 3)?;
    pool.pad(cx, Padding::overriding(cx)?, cx.attr("ceil_mode")?)?;
    pool.finish(cx, Statistic::Mean(Divisor::read(cx, cx.attr("count_include_pad")?)?))
}

fn caffe_pooling(cx: &mut Lowering) -> Result<Outputs> {
    let modes = [Statistic::Max, Statistic::Mean(Divisor::CellsAndPadding)];
    let statistic = modes[cx.int_within("mode", 0..=1)?];
    if cx.attr("global_pooling")? {
        return whole_image(cx, statistic);
    }
    if cx.attr::<Vec<i64>>("dilation")?.iter().any(|&dilation| dilation != 1) {
        return fail(Code::Unsupported, "a `dilation` other than 1 is not supported");
    }
    let (kernel, strides) = (cx.entries("window", 2, STEPS)?, cx.entries("stride", 2, STEPS)?);
    let channels = Channels::of(cx)?;
    let mut pool = Pool::new(cx, channels, kernel, strides)?;
    pool.pad_with(cx, pads(cx, "pad", 2)?, cx.int_within("ceil_mode", 0..=1)? == 0)?;
    pool.finish(cx, statistic)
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
    let y = pool.reduce(cx, Reduction::Max, pool.x, true)?;
    let (kernel, window) = (pool.kernel.clone(), pool.overhanging(true));
    let first = cx.emit(Prim::Algorithm(Algorithm::ArgPool { kernel, window }), &[pool.x])?;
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

fn global_average_pool(cx: &mut Lowering) -> Result<Outputs> {
    let (x, channels) = (cx.ranked_input("x", 2..)?, Channels::of(cx)?);
    global(cx, x, channels, Statistic::Mean(Divisor::Cells))
}
