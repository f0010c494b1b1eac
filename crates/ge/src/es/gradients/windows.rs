//! Convolutions and pools. GE's have two or three spatial axes and take their pads as attributes.

use ge_ir::{AttrValue, DataType};
use ge_prim::{Dim, Reduction, Value, ValueId, Window};

use super::writer::{Input, Writer};
use crate::Result;
use crate::es::TensorHolder;

type Attrs = Vec<(&'static str, AttrValue)>;

/// The pads, if they are plain numbers that are not negative.
fn listed(pads: &[[Dim; 2]]) -> Option<Vec<i64>> {
    pads.iter().flatten().map(|pad| pad.fixed().filter(|&pad| pad >= 0)).collect()
}

/// An entry for each axis of an image, with ones for those that are not among `spatial`.
fn entries(spatial: &[usize]) -> Vec<i64> {
    let ones = vec![1; 4usize.saturating_sub(spatial.len()).max(2)];
    ones.into_iter().chain(spatial.iter().map(|&entry| entry as i64)).collect()
}

fn with_unit_axes(shape: &[Dim]) -> Vec<Dim> {
    [&shape[..2], &vec![Dim::ONE; 4usize.saturating_sub(shape.len())], &shape[2..]].concat()
}

fn conv_attrs(window: &Window, pads: Option<Vec<i64>>, groups: usize) -> Attrs {
    let (axes, given) = (window.pads.len().max(2), pads.unwrap_or_default());
    let pads = [vec![0; 2 * axes - given.len()], given].concat();
    vec![
        ("strides", entries(&window.strides).into()),
        ("dilations", entries(&window.dilations).into()),
        ("pads", pads.into()),
        ("groups", (groups as i64).into()),
        ("data_format", if axes == 2 { "NCHW" } else { "NCDHW" }.into()),
    ]
}

/// The attributes of a `MaxPoolV3` with this window, if there is one.
pub(super) fn pool_attrs(kernel: &[usize], window: &Window) -> Option<Attrs> {
    let pads = listed(&window.pads).filter(|_| window.dilations == [1, 1])?;
    let is_inside = pads.iter().enumerate().all(|(k, &pad)| pad < kernel[k / 2] as i64);
    let lists = [("ksize", entries(kernel)), ("strides", entries(&window.strides)), ("pads", pads)];
    is_inside.then(|| lists.map(|(name, list)| (name, list.into())).into())
}

impl Writer {
    /// `x`, padded at the ends of its spatial axes.
    fn framed(
        &mut self,
        x: Input,
        pads: &[[Dim; 2]],
        filler: TensorHolder,
    ) -> Result<TensorHolder> {
        let all = [&[[Dim::ZERO; 2], [Dim::ZERO; 2]][..], pads].concat();
        op!(self, "PadV2"(x, self.paddings(&all)?, filler))
    }

    /// An operand with two spatial axes or more, and with those `pads` that no attribute can hold.
    fn image(&mut self, x: ValueId, pads: &[[Dim; 2]]) -> Result<Input> {
        let (mut image, mut shape) = (self.tensor(x)?, self.shape(x));
        if listed(pads).is_none() {
            let zero = self.number(0.0, self.data_type(x))?;
            image = self.framed(image.into(), pads, zero)?;
            shape[2..].iter_mut().zip(pads).for_each(|(dim, [a, b])| *dim = &*dim + a + b);
        }
        if shape.len() < 4 {
            image = op!(self, "Reshape"(image, with_unit_axes(&shape)))?;
        }
        Ok(image.into())
    }

    /// Applies the operator for that many axes, and takes out those that were added.
    fn convolve(
        &mut self,
        [planar, solid]: [&'static str; 2],
        inputs: Vec<Input>,
        attrs: Attrs,
        shape: &[Dim],
    ) -> Result<TensorHolder> {
        let y = match shape.len() {
            ..=4 => self.add(planar, inputs, attrs)?.swap_remove(0),
            5 => self.add(solid, inputs, attrs)?.swap_remove(0),
            _ => return self.refuse("GE's convolutions have at most three spatial axes"),
        };
        if shape.len() < 4 { op!(self, "Reshape"(y, shape.to_vec())) } else { Ok(y) }
    }

    pub(super) fn conv(
        &mut self,
        value: &Value,
        window: &Window,
        groups: usize,
    ) -> Result<TensorHolder> {
        let inputs =
            vec![self.image(value.operands[0], &window.pads)?, self.image(value.operands[1], &[])?];
        let attrs = conv_attrs(window, listed(&window.pads), groups);
        self.convolve(["Conv2D", "Conv3D"], inputs, attrs, value.shape())
    }

    pub(super) fn conv_filter(
        &mut self,
        value: &Value,
        window: &Window,
        groups: usize,
    ) -> Result<TensorHolder> {
        let (x, g) =
            (self.image(value.operands[0], &window.pads)?, self.image(value.operands[1], &[])?);
        let inputs = vec![x, with_unit_axes(value.shape()).into(), g];
        let attrs = conv_attrs(window, listed(&window.pads), groups);
        let wide = self.convolve(
            ["Conv2DBackpropFilter", "Conv3DBackpropFilter"],
            inputs,
            attrs,
            value.shape(),
        )?;
        let own = value.data_type();
        self.cast(wide, if own.bits() == 16 { DataType::Float32 } else { own }, own)
    }

    pub(super) fn conv_transpose(
        &mut self,
        value: &Value,
        window: &Window,
        groups: usize,
    ) -> Result<TensorHolder> {
        // The size asked for may go less than a stride past the last window.
        let reduced = |([before, after], &stride): (&[Dim; 2], &usize)| match after.fixed() {
            Some(after) if after > -(stride as i64) => [before.clone(), after.max(0).into()],
            _ => [before.clone(), after.clone()],
        };
        let pads =
            listed(&window.pads.iter().zip(&window.strides).map(reduced).collect::<Vec<_>>());
        let (mut shape, crops) = (value.shape().to_vec(), pads.is_none());
        if crops {
            shape[2..].iter_mut().zip(&window.pads).for_each(|(dim, [a, b])| *dim = &*dim + a + b);
        }
        let (x, filter) =
            (self.image(value.operands[0], &[])?, self.image(value.operands[1], &[])?);
        let (inputs, attrs) =
            (vec![with_unit_axes(&shape).into(), filter, x], conv_attrs(window, pads, groups));
        let y =
            self.convolve(["Conv2DBackpropInput", "Conv3DBackpropInput"], inputs, attrs, &shape)?;
        if !crops {
            return Ok(y);
        }
        let negated: Vec<_> = window.pads.iter().map(|[before, after]| [-before, -after]).collect();
        let zero = self.number(0.0, value.data_type())?;
        self.framed(y.into(), &negated, zero)
    }

    pub(super) fn pool(
        &mut self,
        value: &Value,
        how: Reduction,
        kernel: &[usize],
        window: &Window,
    ) -> Result<TensorHolder> {
        let (x, data_type) = (value.operands[0], value.data_type());
        if let Some(attrs) = pool_attrs(kernel, window).filter(|_| how == Reduction::Max) {
            return Ok(self.add("MaxPoolV3", vec![x.into()], attrs)?.swap_remove(0));
        }
        let filler = self.number(how.identity(), data_type)?;
        let taps = self.windows(x.into(), filler, kernel, window, value.shape())?;
        self.reduce(how, taps.into(), data_type, &[value.shape().len()], false)
    }

    /// The windows of the pixels' positions say where the maximum of each window is.
    pub(super) fn arg_pool(
        &mut self,
        value: &Value,
        kernel: &[usize],
        window: &Window,
    ) -> Result<TensorHolder> {
        let (x, shape) = (value.operands[0], value.shape());
        let least = self.number(f64::NEG_INFINITY, self.data_type(x))?;
        let taps = self.windows(x.into(), least, kernel, window, shape)?;
        let best =
            op!(self, "ExpandDims"(op!(self, "ArgMaxV2"(&taps, shape.len()))?, shape.len()))?;

        let alone = |shape: &[Dim]| [&[Dim::ONE, Dim::ONE], &shape[2..]].concat();
        let image = alone(&self.shape(x));
        let pixels =
            op!(self, "Reshape"(op!(self, "Range"(0, image.iter().product::<Dim>(), 1))?, image))?;
        let outside = self.number(-1.0, DataType::Int64)?;
        let pixels = self.windows(pixels.into(), outside, kernel, window, &alone(shape))?;
        let pixels = op!(self, "BroadcastTo"(pixels, self.shape_of(&taps)?))?;
        op!(
            self,
            "Reshape"(op!(self, "GatherElements"(pixels, best; dim = -1i64))?, shape.to_vec())
        )
    }

    /// The pixels of each window along a last axis, after the axes of `pooled`.
    fn windows(
        &mut self,
        x: Input,
        filler: TensorHolder,
        kernel: &[usize],
        window: &Window,
        pooled: &[Dim],
    ) -> Result<TensorHolder> {
        let mut taps = self.framed(x, &window.pads, filler)?;
        for (axis, &length) in kernel.iter().enumerate().rev() {
            let (stride, dilation) = (window.strides[axis], window.dilations[axis]);
            let starts = op!(self, "Range"(0, &pooled[axis + 2] * stride, stride))?;
            let offsets = op!(self, "Range"(0, length * dilation, dilation))?;
            let positions = op!(self, "Add"(op!(self, "ExpandDims"(starts, 1))?, offsets))?;
            taps = op!(self, "GatherV2"(taps, positions, axis + 2))?;
        }
        let every_other = |first: usize| (first..).step_by(2).take(kernel.len());
        let order: Vec<usize> = (0..2).chain(every_other(2)).chain(every_other(3)).collect();
        let shape = [pooled, &[kernel.iter().product::<usize>().into()]].concat();
        op!(self, "Reshape"(op!(self, "Transpose"(taps, &order[..]))?, shape))
    }
}
