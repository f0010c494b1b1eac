//! ONNX's quantised operators, as GE's own wherever the types and ranks that they need are known.

use ge_ir::DataType::{self, Float32, Float64, Int8, Int32, UInt8};
use ge_ir::{AttrValue, Outlet, Result, Tensor, TypeSet};

use super::convolution::PlaneWindow;
use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::value::Arg;

/// A tensor, its scale and its zero point.
#[derive(Clone, Copy)]
pub struct Scaled {
    pub x: Outlet,
    pub scale: Outlet,
    pub zero: Option<Outlet>,
}

impl Scaled {
    /// Input `first`, and the two after it.
    pub fn at(c: &OnnxNode, first: usize) -> Result<Self> {
        Self::with(c, c.input(first)?, first + 1)
    }

    /// With input `scale`, and the one after it.
    pub fn with(c: &OnnxNode, x: Outlet, scale: usize) -> Result<Self> {
        Ok(Self { x, scale: c.input(scale)?, zero: c.optional(scale + 1)? })
    }

    fn args(self) -> Vec<Arg> {
        vec![self.x.into(), self.scale.into(), self.zero.into()]
    }

    /// `(x - zero) * scale`, where `lay` shapes those two to broadcast. The result has the type `to`.
    pub fn floats(
        self,
        c: &OnnxNode,
        to: DataType,
        lay: impl Fn(Outlet) -> Result<Outlet>,
    ) -> Result<Outlet> {
        let wide = if c.known_type(self.scale) == Some(Float64) { Float64 } else { Float32 };
        let mut steps = c.as_type(self.x, wide)?;
        if let Some(zero) = self.zero {
            steps = ge!(c, Sub(steps, c.as_type(lay(zero)?, wide)?));
        }
        c.as_type(ge!(c, Mul(steps, c.as_type(lay(self.scale)?, wide)?)), to)
    }

    /// Of one scale, or of one for each position on `axis`.
    pub fn dequantized(self, c: &OnnxNode, axis: i64, to: Option<DataType>) -> Result<Outlet> {
        let is_uniform = [self.scale].into_iter().chain(self.zero).all(|x| is_single(c, x));
        let after = if axis < 0 {
            Some(-1 - axis)
        } else {
            c.known_rank(self.x).map(|rank| rank as i64 - 1 - axis)
        };
        let is_along = |after: &i64| {
            let shapes = [self.x, self.scale]
                .map(|x| c.known(x).and_then(|desc| desc.shape.extents().map(<[_]>::to_vec)));
            let [Some(whole), Some(scales)] = shapes else { return false };
            let length =
                usize::try_from(*after).ok().and_then(|after| whole.iter().nth_back(after));
            matches!((length, &scales[..]), (Some(length), [count]) if length == count && count.fixed().is_some())
        };
        match (to.or(c.known_type(self.scale)), after.filter(is_along)) {
            (Some(to), _) if is_uniform => self.floats(c, to, |x| scalar(c, x)),
            (Some(to), Some(after)) => self.floats(c, to, |x| along(c, x, after as usize)),
            _ => {
                let attrs = [("axis", axis.into())]
                    .into_iter()
                    .chain(to.map(|to| ("output_dtype", to.into())));
                Ok(c.emit("OnnxDequantizeLinear", self.args(), attrs.collect())?.output(0))
            }
        }
    }

    /// GE's `Quantize`, if it has the types.
    fn as_bytes(
        self,
        c: &OnnxNode,
        axis: i64,
        unless_zero: Option<DataType>,
    ) -> Result<Option<Outlet>> {
        let name = match self.zero.map_or(unless_zero, |zero| c.known_type(zero)) {
            _ if [self.x, self.scale].iter().any(|&x| c.known_type(x) != Some(Float32)) => {
                return Ok(None);
            }
            Some(Int8) => "torch.qint8",
            Some(UInt8) => "torch.quint8",
            _ => return Ok(None),
        };
        let attrs = vec![("dtype", name.into()), ("axis", axis.into())];
        Ok(Some(c.emit("Quantize", self.args(), attrs)?.output(0)))
    }

    /// Of one scale. Without a zero point, the type is that of `like`.
    pub fn quantized(self, c: &OnnxNode, like: Outlet) -> Result<Outlet> {
        if let Some(bytes) = self.as_bytes(c, 1, c.known_type(like))? {
            return Ok(bytes);
        }
        let zero = self.zero.map_or_else(|| c.like(like, 0.0), Ok)?;
        Ok(ge!(c, OnnxQuantizeLinear(self.x, self.scale, zero)))
    }
}

pub fn known_lengths(c: &OnnxNode, x: Outlet) -> Option<Vec<usize>> {
    c.known(x)?.shape.lengths()
}

fn is_single(c: &OnnxNode, x: Outlet) -> bool {
    known_lengths(c, x).is_some_and(|lengths| lengths.iter().all(|&length| length == 1))
}

fn scalar(c: &OnnxNode, x: Outlet) -> Result<Outlet> {
    if c.known_rank(x) == Some(0) { Ok(x) } else { c.scalar(x) }
}

/// One value or a vector, shaped to face the axis that has so many after it.
fn along(c: &OnnxNode, x: Outlet, after: usize) -> Result<Outlet> {
    match after {
        _ if is_single(c, x) => scalar(c, x),
        0 => Ok(x),
        _ => Ok(ge!(c, Reshape(x, [vec![-1], vec![1; after]].concat()))),
    }
}

pub fn quantize(c: &OnnxNode) -> Result<Outlet> {
    let (given, to) = (Scaled::at(c, 0)?, c.type_attr("output_dtype")?.or(Some(UInt8)));
    c.ignore(&["saturate"]);
    let is_plain = c.attr_or("block_size", 0i64)? == 0
        && c.type_attr("precision")?.is_none_or(|t| t == Float32);
    let bytes = if is_plain { given.as_bytes(c, c.attr_or("axis", 1)?, to)? } else { None };
    bytes.map_or_else(|| Ok(c.forward("OnnxQuantizeLinear")?[0]), Ok)
}

pub fn dequantize(c: &OnnxNode) -> Result<Outlet> {
    let (given, axis, to) =
        (Scaled::at(c, 0)?, c.attr_or("axis", 1i64)?, c.type_attr("output_dtype")?);
    let block = c.attr_or("block_size", 0i64)?;
    if block == 0 {
        return given.dequantized(c, axis, to);
    }
    let lengths =
        |x| known_lengths(c, x).map(|all| all.into_iter().map(|n| n as i64).collect::<Vec<_>>());
    let whole_blocks =
        lengths(given.x).zip(to.or(c.known_type(given.scale))).and_then(|(shape, to)| {
            let axis =
                usize::try_from(if axis < 0 { axis + shape.len() as i64 } else { axis }).ok()?;
            let mut counts = shape.clone();
            *counts.get_mut(axis).filter(|length| block > 0 && **length % block == 0)? /= block;
            let agree = [given.scale]
                .into_iter()
                .chain(given.zero)
                .all(|x| lengths(x).as_ref() == Some(&counts));
            counts.insert(axis + 1, block);
            (agree && !shape.contains(&0)).then_some((shape, counts, axis as i64, to))
        });
    let Some((shape, by_block, axis, to)) = whole_blocks else {
        return Ok(c.forward("OnnxDequantizeLinear")?[0]);
    };
    let split = Scaled { x: ge!(c, Reshape(given.x, by_block)), ..given };
    let y = split.floats(c, to, |x| Ok(ge!(c, Unsqueeze(x), axes = [axis + 1])))?;
    Ok(ge!(c, Reshape(y, shape)))
}

/// `x` as uint8, over a range that holds it all and zero.
pub fn dynamically_quantized(c: &OnnxNode, x: Outlet) -> Result<Scaled> {
    let (axes, number) = (c.axes_from(x, 0)?, Tensor::scalar::<f32>);
    let low = ge!(c, Minimum(ge!(c, ReduceMin(x, axes)), number(0.0)));
    let high = ge!(c, Maximum(ge!(c, ReduceMax(x, axes)), number(0.0)));
    let step = ge!(c, RealDiv(ge!(c, Sub(high, low)), number(255.0)));
    // A tensor of zeros has no range, and gets the scale 1.
    let scale = ge!(c, SelectV2(ge!(c, Equal(high, low)), number(1.0), step));
    let zero = ge!(c, Quantize(ge!(c, Neg(low)), scale), dtype = "torch.quint8");
    Ok(Scaled {
        x: ge!(c, Quantize(x, scale, zero), dtype = "torch.quint8"),
        scale,
        zero: Some(zero),
    })
}

pub fn dynamic_quantize(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let Scaled { x, scale, zero } = dynamically_quantized(c, c.input(0)?)?;
    Ok([x, scale].into_iter().chain(zero).collect())
}

/// `x - zero` in int32. A vector of zeros faces the axis that has so many after it.
fn centred(c: &OnnxNode, x: Outlet, zero: Option<Outlet>, after: usize) -> Result<Outlet> {
    let wide = c.cast(x, Int32)?;
    let Some(zero) = zero else { return Ok(wide) };
    let zero =
        if c.known_rank(zero).is_some_and(|rank| rank > 1) { zero } else { along(c, zero, after)? };
    Ok(ge!(c, Sub(wide, c.cast(zero, Int32)?)))
}

/// The int32 product of two sides, each with its zero points.
pub fn integer_product(c: &OnnxNode, [a, b]: [(Outlet, Option<Outlet>); 2]) -> Result<Outlet> {
    let is_byte = |x: Outlet| c.known_type(x).is_some_and(|found| TypeSet::BYTES.contains(found));
    if !is_byte(a.0) || !is_byte(b.0) || a.1.is_some_and(|zero| c.known_rank(zero).is_none()) {
        return Ok(ge!(c, OnnxMatMulInteger(a.0, b.0, a.1, b.1)));
    }
    Ok(ge!(c, BatchMatMulV2(centred(c, a.0, a.1, 1)?, centred(c, b.0, b.1, 0)?)))
}

pub fn mat_mul_integer(c: &OnnxNode) -> Result<Outlet> {
    integer_product(c, [(c.input(0)?, c.optional(2)?), (c.input(1)?, c.optional(3)?)])
}

/// The int32 convolution of the inputs of those numbers: each side, and its zero points.
fn integer_conv(c: &OnnxNode, sides: [[usize; 2]; 2], bias: Option<Outlet>) -> Result<Outlet> {
    let [[x, x_zero], [w, w_zero]] = sides;
    let (image, filter) = (c.input(x)?, c.input(w)?);
    let kernel =
        c.attr_or("kernel_shape", vec![0i64; c.known_rank(filter).unwrap_or(0).saturating_sub(2)])?;
    let Some(window) = PlaneWindow::of(c, Some(&kernel))? else {
        let args = [Some(image), Some(filter), bias, c.optional(x_zero)?, c.optional(w_zero)?];
        return Ok(c.forward_with("OnnxConv", args.map(Arg::from).into(), Vec::new())?[0]);
    };
    // GE takes int8, with one constant zero point for the data and none for the filter.
    let as_int8 = |side: Outlet, zeros: usize| {
        let shift = [(Int8, 0), (UInt8, 128)]
            .into_iter()
            .find(|kind| c.known_type(side) == Some(kind.0))?
            .1;
        let zeros = c.optional_value(zeros).map_or(Some(vec![0]), |_| c.constant_ints(zeros))?;
        let zero = zeros.first().filter(|&&first| zeros.iter().all(|&zero| zero == first))?;
        Some((shift, zero - i64::from(shift)))
    };
    let shifted = |side: Outlet, shift: i32| match shift {
        0 => Ok(side),
        _ => c.cast(ge!(c, Sub(c.cast(side, Int32)?, Tensor::scalar(shift))), Int8),
    };
    let mut attrs = window.conv_attrs(c)?;
    let (image, filter) = match (as_int8(image, x_zero), as_int8(filter, w_zero)) {
        (Some((image_shift, offset)), Some((filter_shift, 0))) => {
            attrs.push(("offset_x", AttrValue::from(offset)));
            (shifted(image, image_shift)?, shifted(filter, filter_shift)?)
        }
        _ => (
            centred(c, image, c.optional(x_zero)?, 3)?,
            centred(c, filter, c.optional(w_zero)?, 3)?,
        ),
    };
    Ok(c.forward_with("Conv2D", vec![image.into(), filter.into(), bias.into()], attrs)?[0])
}

pub fn conv_integer(c: &OnnxNode) -> Result<Outlet> {
    integer_conv(c, [[0, 2], [1, 3]], None)
}

/// The product of two scales, in float32.
pub fn joint_scale(c: &OnnxNode, a: Outlet, b: Outlet) -> Result<Outlet> {
    Ok(ge!(c, Mul(c.as_type(a, Float32)?, c.as_type(b, Float32)?)))
}

/// Scales int32 `sums` to the output's scale, which is that input, and its zero point. `lay` shapes
/// the factor to broadcast.
pub fn requantized(
    c: &OnnxNode,
    (sums, scale): (Outlet, Outlet),
    y_scale: usize,
    lay: impl Fn(Outlet) -> Result<Outlet>,
) -> Result<Outlet> {
    let factor = lay(ge!(c, RealDiv(scale, c.as_type(c.input(y_scale)?, Float32)?)))?;
    let (x, scale) =
        (ge!(c, Mul(c.cast(sums, Float32)?, factor)), c.literal(Tensor::scalar(1f32))?);
    Scaled { x, scale, zero: c.optional(y_scale + 1)? }.quantized(c, c.input(0)?)
}

pub fn conv(c: &OnnxNode) -> Result<Outlet> {
    let sums = integer_conv(c, [[0, 2], [3, 5]], c.optional(8)?)?;
    requantized(c, (sums, joint_scale(c, c.input(1)?, c.input(4)?)?), 6, |factor| {
        if let Some(rank @ 2..) = c.known_rank(c.input(3)?) {
            return along(c, factor, rank - 2);
        }
        let ones = ge!(c, Fill(c.flat(ge!(c, Sub(c.rank(sums)?, 2)))?, 1));
        Ok(ge!(c, Reshape(factor, c.concat(vec![c.ints(&[-1])?, ones], 0)?)))
    })
}

pub fn mat_mul(c: &OnnxNode) -> Result<Outlet> {
    let (a, b) = (Scaled::at(c, 0)?, Scaled::at(c, 3)?);
    let sums = integer_product(c, [(a.x, a.zero), (b.x, b.zero)])?;
    let by_row = match c.known_rank(a.scale) {
        Some(1) => along(c, a.scale, 1)?,
        Some(_) => a.scale,
        None => c.scalar(a.scale)?,
    };
    requantized(c, (sums, joint_scale(c, by_row, b.scale)?), 6, Ok)
}
