//! Convolutions. The primitives take `[n, c, ..]`, so other layouts are transposed in and out.

use ge_ir::{Code, DataType, Format, TypeSet};
use ge_prim::{Dim, Image, Lowering, Outputs, Prim, Result, ValueId, Window, fail};

use crate::arguments;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::{Channels, STEPS, pads, relaid};
use crate::matrix::{biased, factors};
use crate::operator::FORMATTED;
use crate::quantization::scales;
use crate::window::{Padding, drop_rows, is_along_a_row, spread};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Conv2D", |cx| convolution(cx, 2)).formatted_as(PLANAR),
    op("Conv3D", |cx| convolution(cx, 3)).formatted_as(SOLID),
    op("DepthwiseConv2D", depthwise).formatted_as(DEPTHWISE),
    op("Conv2DTranspose", |cx| transposed(cx, "x", 2))
        .twin("Conv2DTransposeD")
        .formatted_as(PLANAR),
    op("Conv3DTranspose", |cx| transposed(cx, "x", 3)).twin("Conv3DTransposeD").formatted_as(SOLID),
    op("QuantConv2D", quantized).formatted_as(PLANAR),
    op("Conv2DBackpropInput", |cx| transposed(cx, "out_backprop", 2))
        .twin("Conv2DBackpropInputD")
        .formatted_as(BACKWARD),
    op("Deconvolution", deconvolution).formatted_as(PLANAR),
];

pub(crate) const PLANAR: Image = Image {
    filter: Some(|data| if is_first(data) { Format::NCHW } else { Format::HWCN }),
    ..FORMATTED
};
pub(crate) const SOLID: Image = Image {
    filter: Some(|data| if is_first(data) { Format::NCDHW } else { Format::DHWCN }),
    ..FORMATTED
};
pub(crate) const DEPTHWISE: Image = Image { filter: Some(|_| Format::HWCN), ..FORMATTED };
const BACKWARD: Image = Image { ports: &["out_backprop"], ..PLANAR };

fn is_first(data: Format) -> bool {
    data.with_rank(4) == Some(Format::NCHW)
}

/// The operands of a convolution, with their channels on axis 1.
pub(crate) struct Operands {
    pub x: ValueId,
    pub filter: ValueId,
    pub channels: Channels,
    axes: usize,
    padding: Padding,
}

impl Operands {
    pub fn read(cx: &mut Lowering, data: &str, axes: usize) -> Result<Self> {
        let channels = Channels::labelled(cx)?;
        let (plain, stored) = match (axes, cx.filter_layout()?) {
            (2, Format::NCHW) => ("NCHW", "NCHW"),
            (2, Format::NHWC) => ("NCHW", "NHWC"),
            (2, Format::HWCN) => ("NCHW", "HWCN"),
            (3, Format::NCDHW) => ("NCDHW", "NCDHW"),
            (3, Format::NDHWC) => ("NCDHW", "NDHWC"),
            (3, Format::DHWCN) => ("NCDHW", "DHWCN"),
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
        Ok(Self { x, filter, channels, axes, padding: Padding::overriding(cx)? })
    }

    fn window(&self, cx: &Lowering) -> Result<Window> {
        self.window_with(cx, self.channels.spatial_entries(cx, "strides", self.axes, STEPS)?)
    }

    fn window_with(&self, cx: &Lowering, strides: Vec<usize>) -> Result<Window> {
        let dilations = self.channels.spatial_entries(cx, "dilations", self.axes, STEPS)?;
        // Where they are overridden, parsers leave anything in `pads`.
        let pads = match self.padding {
            Padding::Listed => pads(cx, "pads", self.axes)?,
            _ => vec![[Dim::ZERO; 2]; self.axes],
        };
        Ok(Window { strides, dilations, pads })
    }

    /// The spatial lengths of the data and of the filter.
    fn lengths(&self, cx: &Lowering) -> Result<[Vec<Dim>; 2]> {
        Ok([cx.shape(self.x)?.split_off(2), cx.shape(self.filter)?.split_off(2)])
    }

    fn convolve(self, cx: &mut Lowering, groups: usize) -> Result<Outputs> {
        let (mut window, [image, kernel]) = (self.window(cx)?, self.lengths(cx)?);
        self.padding.apply(cx, &mut window, &image, &kernel);
        self.finish(cx, Prim::Conv { window, groups })
    }

    /// The transposed convolution whose size follows from its window.
    fn deconvolve(
        self,
        cx: &mut Lowering,
        mut window: Window,
        extras: &[usize],
    ) -> Result<Outputs> {
        let [image, kernel] = self.lengths(cx)?;
        self.padding.apply_transposed(cx, &mut window, [&image, &kernel], extras);
        self.finish(cx, Prim::ConvTranspose { window, groups: groups(cx)? })
    }

    /// Applies the primitive, adds the bias and goes back to the layout of the data.
    fn finish(self, cx: &mut Lowering, mut prim: Prim) -> Result<Outputs> {
        let (mut operands, mut is_row) = ([self.x, self.filter], false);
        if let Prim::Conv { window, .. } | Prim::ConvTranspose { window, .. } = &mut prim
            && operands.iter().all(|&operand| is_along_a_row(cx, operand, window))
        {
            drop_rows(window);
            (operands, is_row) =
                ([cx.squeeze(self.x, &[2])?, cx.squeeze(self.filter, &[2])?], true);
        }
        let y = cx.emit(prim, &operands)?;
        let y = with_bias(cx, y)?;
        let y = if is_row { cx.unsqueeze(y, 2)? } else { y };
        Ok(self.channels.restore(cx, y)?.into())
    }
}

/// `y`, whose channels are on axis 1, plus the input `bias` if there is one.
pub(crate) fn with_bias(cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
    let Some(bias) = cx.optional_input("bias")? else { return Ok(y) };
    let bias = cx.per_channel(bias, "bias", y, 1)?;
    biased(cx, y, bias, "bias")
}

fn groups(cx: &Lowering) -> Result<usize> {
    cx.int_within("groups", STEPS)
}

fn convolution(cx: &mut Lowering, axes: usize) -> Result<Outputs> {
    let operands = Operands::read(cx, "x", axes)?;
    operands.convolve(cx, groups(cx)?)
}

fn quantized(cx: &mut Lowering) -> Result<Outputs> {
    for port in ["x", "filter"] {
        arguments::typed_input(cx, port, TypeSet::INTEGERS)?;
    }
    // The convolution states the type of its sums, even where it stops for want of a rank.
    let sums = convolution(cx, 2);
    cx.output_types(&[DataType::Float16]);
    let (sums, axis) = (cx.cast(sums?[0], DataType::Float32)?, Channels::labelled(cx)?.axis(4));
    let scale = scales(cx, "scale", sums, axis)?;
    let y = cx.mul(sums, scale)?;
    Ok(cx.cast(y, DataType::Float16)?.into())
}

fn depthwise(cx: &mut Lowering) -> Result<Outputs> {
    let mut operands = Operands::read(cx, "x", 2)?;
    let (found, wanted) = (cx.dim(operands.filter, 1)?, cx.dim(operands.x, 1)?);
    let channels = cx.require_equal(found, wanted, "`filter` needs the channels of `x`")?;
    let by_channel = cx.move_axis(operands.filter, 1, 0)?;
    let by_output = cx.merge_axes(by_channel, 0..2)?;
    operands.filter = cx.unsqueeze(by_output, 1)?;
    let groups = cx.known(channels)? as usize;
    operands.convolve(cx, groups)
}

fn transposed(cx: &mut Lowering, data: &str, axes: usize) -> Result<Outputs> {
    let operands = Operands::read(cx, data, axes)?;
    let (mut window, groups) = (operands.window(cx)?, groups(cx)?);
    let mut size = arguments::lengths(cx, "input_size")?;
    cx.require_equal(size.len(), axes + 2, "`input_size` needs an entry for each axis")?;
    let (x, filter) = (cx.shape(operands.x)?, cx.shape(operands.filter)?);

    if cx.is_equal(size.iter().sum::<Dim>(), 0).unwrap_or(false) {
        let extras = match data {
            "x" => {
                operands.channels.spatial_entries(cx, "output_padding", axes, 0..=*STEPS.end())?
            }
            _ => vec![0; axes],
        };
        return operands.deconvolve(cx, window, &extras);
    }
    let channels = size.remove(operands.channels.axis(axes + 2));
    cx.require_equal(channels, &filter[1] * groups, "`input_size` needs the filter's channels")?;
    cx.require_equal(size.remove(0), &x[0], "`input_size` needs the batch of the data")?;
    operands.padding.apply(cx, &mut window, &size, &filter[2..]);
    let rule = "a convolution of `input_size` must give the shape of the data";
    for (axis, length) in size.into_iter().enumerate() {
        let [before, after] = window.pads[axis].clone();
        let least = spread(&window, axis, &x[axis + 2], &filter[axis + 2]) - &before - &after;
        // PyTorch also allows an `output_padding` up to the dilation.
        let slack = window.strides[axis].max(window.dilations[axis]) - 1;
        cx.require_at_most(&length, &least + slack, rule)?;
        cx.require_at_least(&length, &least, rule)?;
        window.pads[axis] = [before, after - (length - least)];
    }
    operands.finish(cx, Prim::ConvTranspose { window, groups })
}

fn deconvolution(cx: &mut Lowering) -> Result<Outputs> {
    let operands = Operands::read(cx, "x", 2)?;
    let window = operands.window_with(cx, cx.entries("strides", 2, STEPS)?)?;
    operands.deconvolve(cx, window, &[0; 2])
}
