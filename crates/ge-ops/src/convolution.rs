//! Convolutions. The primitives take `[n, c, ..]`, so other layouts are transposed in and out.

use ge_ir::{Code, Format};
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, ValueId, Window, fail};

use crate::Table;
use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS, pads, relaid};
use crate::matrix::{biased, factors};

pub(crate) const OPERATORS: Table = &[
    ("Conv2D", |cx| convolution(cx, 2)),
    ("Conv3D", |cx| convolution(cx, 3)),
    ("DepthwiseConv2D", depthwise),
    ("Conv2DTranspose", |cx| transposed(cx, "x", 2)),
    ("Conv2DTransposeD", |cx| transposed(cx, "x", 2)),
    ("Conv3DTranspose", |cx| transposed(cx, "x", 3)),
    ("Conv2DBackpropInput", |cx| transposed(cx, "out_backprop", 2)),
    ("Conv2DBackpropInputD", |cx| transposed(cx, "out_backprop", 2)),
    ("Deconvolution", deconvolution),
];

/// The operands of a convolution, with their channels on axis 1.
struct Operands {
    x: ValueId,
    filter: ValueId,
    channels: Channels,
    axes: usize,
}

impl Operands {
    /// An ND filter has the layout of the data if `follows_data` and that is channels-first.
    fn read(cx: &mut Lowering, data: &str, axes: usize, follows_data: bool) -> Result<Self> {
        let channels = Channels::described(cx, data)?.map_or_else(|| Channels::named(cx), Ok)?;
        let (plain, stored) = match (axes, cx.format("filter")) {
            (2, Format::NCHW) => ("NCHW", "NCHW"),
            (2, Format::NHWC) => ("NCHW", "NHWC"),
            (2, Format::ND) if follows_data && channels == Channels::First => ("NCHW", "NCHW"),
            (2, Format::ND | Format::HWCN) => ("NCHW", "HWCN"),
            (3, Format::NCDHW) => ("NCDHW", "NCDHW"),
            (3, Format::NDHWC) => ("NCDHW", "NDHWC"),
            (3, Format::ND) if channels == Channels::First => ("NCDHW", "NCDHW"),
            (3, Format::ND | Format::DHWCN) => ("NCDHW", "DHWCN"),
            (_, other) => {
                return fail(
                    Code::Unsupported,
                    format!("`filter` cannot be in the format {other}"),
                );
            }
        };
        let rank = axes + 2..=axes + 2;
        let (x, filter) = (cx.ranked_input(data, rank.clone())?, cx.ranked_input("filter", rank)?);
        let [x, filter] = factors(cx, x, filter)?;
        let (x, filter) = (channels.to_front(cx, x)?, relaid(cx, filter, stored, plain)?);
        Ok(Self { x, filter, channels, axes })
    }

    fn window(&self, cx: &Lowering) -> Result<Window> {
        self.window_with(cx, self.channels.spatial_entries(cx, "strides", self.axes, STEPS)?)
    }

    fn window_with(&self, cx: &Lowering, strides: Vec<usize>) -> Result<Window> {
        let dilations = self.channels.spatial_entries(cx, "dilations", self.axes, STEPS)?;
        Ok(Window { strides, dilations, pads: pads(cx, "pads", self.axes)? })
    }

    /// Applies the primitive, adds the bias and goes back to the layout of the data.
    fn finish(self, cx: &mut Lowering, prim: Prim) -> Result<Outputs> {
        let mut y = cx.emit(prim, &[self.x, self.filter])?;
        if let Some(bias) = cx.optional_input("bias")? {
            let bias = cx.per_channel(bias, "bias", y, 1)?;
            y = biased(cx, y, bias, "bias")?;
        }
        Ok(self.channels.restore(cx, y)?.into())
    }
}

fn groups(cx: &Lowering) -> Result<usize> {
    cx.int_within("groups", STEPS)
}

fn convolution(cx: &mut Lowering, axes: usize) -> Result<Outputs> {
    let operands = Operands::read(cx, "x", axes, true)?;
    let prim = Prim::Conv { window: operands.window(cx)?, groups: groups(cx)? };
    operands.finish(cx, prim)
}

fn depthwise(cx: &mut Lowering) -> Result<Outputs> {
    let mut operands = Operands::read(cx, "x", 2, false)?;
    let (found, wanted) = (cx.dim(operands.filter, 1)?, cx.dim(operands.x, 1)?);
    let channels = cx.require_equal(found, wanted, "`filter` needs the channels of `x`")?;
    let by_channel = cx.move_axis(operands.filter, 1, 0)?;
    let by_output = cx.merge_axes(by_channel, 0..2)?;
    operands.filter = cx.unsqueeze(by_output, 1)?;
    let prim = Prim::Conv { window: operands.window(cx)?, groups: cx.known(channels)? as usize };
    operands.finish(cx, prim)
}

fn transposed(cx: &mut Lowering, data: &str, axes: usize) -> Result<Outputs> {
    let operands = Operands::read(cx, data, axes, true)?;
    let (mut window, groups) = (operands.window(cx)?, groups(cx)?);
    let mut size = arguments::lengths(cx, "input_size")?;
    cx.require_equal(size.len(), axes + 2, "`input_size` needs an entry for each axis")?;
    let (x, filter) = (cx.shape(operands.x)?, cx.shape(operands.filter)?);

    let extras = if cx.is_equal(size.iter().sum::<Dim>(), 0).unwrap_or(false) {
        let listed = match data {
            "x" => {
                operands.channels.spatial_entries(cx, "output_padding", axes, 0..=*STEPS.end())?
            }
            _ => vec![0; axes],
        };
        listed.into_iter().map(Dim::from).collect()
    } else {
        let channels = size.remove(operands.channels.axis(axes + 2));
        cx.require_equal(
            channels,
            &filter[1] * groups,
            "`input_size` needs the filter's channels",
        )?;
        cx.require_equal(size.remove(0), &x[0], "`input_size` needs the batch of the data")?;
        let rule = "a convolution of `input_size` must give the shape of the data";
        let mut extras = Vec::new();
        for (axis, length) in size.into_iter().enumerate() {
            let ([before, after], stride) = (&window.pads[axis], window.strides[axis]);
            let reach = (&filter[axis + 2] - 1) * window.dilations[axis] + 1;
            let least = (&x[axis + 2] - 1) * stride + reach - before - after;
            // PyTorch also allows an `output_padding` up to the dilation.
            cx.require_at_most(&length, &least + stride.max(window.dilations[axis]) - 1, rule)?;
            cx.require_at_least(&length, &least, rule)?;
            extras.push(length - least);
        }
        extras
    };
    for ([_, after], extra) in window.pads.iter_mut().zip(extras) {
        *after = &*after - extra;
    }
    operands.finish(cx, Prim::ConvTranspose { window, groups })
}

fn deconvolution(cx: &mut Lowering) -> Result<Outputs> {
    let operands = Operands::read(cx, "x", 2, true)?;
    let window = operands.window_with(cx, cx.entries("strides", 2, STEPS)?)?;
    operands.finish(cx, Prim::ConvTranspose { window, groups: groups(cx)? })
}
