//! Conversions between element types.

use ge_ir::{DataType, Outlet, Result, Tensor};

use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::unsupported;
use crate::onnx::types::data_type;

pub fn cast(c: &OnnxNode) -> Result<Outlet> {
    convert(c, data_type(c.required("to")?)?)
}

pub fn cast_like(c: &OnnxNode) -> Result<Outlet> {
    match c.settled(1).map(Tensor::data_type) {
        Some(to) => convert(c, to),
        None => c.known_type(c.input(1)?).map_or_else(
            || match c.raw_attr("saturate").or(c.raw_attr("round_mode")) {
                None => Ok(ge!(c, CastLike(c.input(0)?, c.input(1)?))),
                Some(_) => {
                    Err(unsupported("with those attributes, the type must be known before a run"))
                }
            },
            |to| convert(c, to),
        ),
    }
}

pub fn bit_cast(c: &OnnxNode) -> Result<Outlet> {
    let to = data_type(c.required("to")?)?;
    Ok(c.forward_with("Bitcast", vec![c.input(0)?.into()], vec![("type", to.into())])?[0])
}

fn convert(c: &OnnxNode, to: DataType) -> Result<Outlet> {
    let (mut x, saturates) = (c.input(0)?, c.attr_or("saturate", true)?);
    let rounding = c.choice("round_mode", &["up", "down", "nearest"])?;
    if let Some((least, most)) = to.integer_range().filter(|_| to.is_coded())
        && c.known_type(x).is_some_and(DataType::is_float)
    {
        // The standard leaves a float out of range undefined. Its reference evaluator gives 0.
        let whole = c.cast(x, DataType::Int32)?;
        let [least, most, zero] = [least, most, 0].map(|number| Tensor::scalar(number as i32));
        x = ge!(
            c,
            SelectV2(ge!(c, Equal(whole, ge!(c, ClipByValue(whole, least, most)))), whole, zero)
        );
    }
    let Some(largest) = to.largest_float() else { return c.cast(x, to) };
    let wide = if c.known_type(x) == Some(DataType::Float64) {
        DataType::Float64
    } else {
        DataType::Float32
    };
    x = c.cast(x, wide)?;
    let number = |number: f64| c.cast(c.literal(Tensor::scalar(number))?, wide);
    if saturates {
        let least = if to == DataType::Float8E8M0 { largest.recip() } else { -largest };
        let within = ge!(c, ClipByValue(x, number(least)?, number(largest)?));
        let has_one_zero = matches!(to, DataType::Float8E4M3FnUz | DataType::Float8E5M2FnUz);
        x = if has_one_zero && c.opset < 24 {
            ge!(c, SelectV2(ge!(c, IsInf(x)), x, within))
        } else {
            within
        };
    }
    if to == DataType::Float8E8M0 && rounding != "nearest" {
        let nearest = c.cast(c.cast(x, to)?, wide)?;
        let (misses, factor) = match rounding {
            "up" => (ge!(c, Less(nearest, x)), 2.0),
            _ => (ge!(c, Less(x, nearest)), 0.5),
        };
        x = ge!(c, SelectV2(misses, ge!(c, Mul(nearest, number(factor)?)), nearest));
    }
    c.cast(x, to)
}
