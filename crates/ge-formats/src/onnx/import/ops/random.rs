//! Random numbers, and dropout. A seed makes runs repeat, but not as another engine's do.

use ge_ir::{AttrValue, DataType, Outlet, Result};

use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::value::Arg;

/// GE takes two zeros to mean no seed, so the second one says that there is a seed.
fn seeds(seed: Option<i64>) -> Vec<(&'static str, AttrValue)> {
    vec![("seed", seed.unwrap_or(0).into()), ("seed2", i64::from(seed.is_some()).into())]
}

fn float_seed(c: &OnnxNode) -> Result<Option<i64>> {
    Ok(c.attr::<f32>("seed")?.map(|seed| seed.to_bits().into()))
}

fn draw(c: &OnnxNode, op_type: &str, shape: Outlet, seed: Option<i64>) -> Result<Outlet> {
    let mut attrs = seeds(seed);
    attrs.push(("dtype", DataType::Float32.into()));
    Ok(c.emit(op_type, vec![shape.into()], attrs)?.output(0))
}

/// `y` in the type that `dtype` names, or else in that of the input, if the node has one.
fn typed(c: &OnnxNode, y: Outlet, has_input: bool) -> Result<Outlet> {
    match c.type_attr("dtype")? {
        Some(data_type) => c.cast(y, data_type),
        None if has_input => c.typed_like(y, c.input(0)?),
        None => Ok(y),
    }
}

fn spread(c: &OnnxNode, op_type: &str, like: bool, scale: f32, shift: f32) -> Result<Outlet> {
    let shape = if like { c.shape(c.input(0)?)? } else { c.ints(&c.required::<Vec<_>>("shape")?)? };
    let unit = draw(c, op_type, shape, float_seed(c)?)?;
    typed(c, ge!(c, Adds(ge!(c, Muls(unit), value = scale)), value = shift), like)
}

pub fn uniform(c: &OnnxNode, like: bool) -> Result<Outlet> {
    let (low, high) = (c.attr_or("low", 0f32)?, c.attr_or("high", 1f32)?);
    spread(c, "RandomUniform", like, high - low, low)
}

pub fn normal(c: &OnnxNode, like: bool) -> Result<Outlet> {
    spread(c, "RandomStandardNormal", like, c.attr_or("scale", 1.0)?, c.attr_or("mean", 0.0)?)
}

pub fn bernoulli(c: &OnnxNode) -> Result<Outlet> {
    let chances = c.input(0)?;
    let unit = draw(c, "RandomUniform", c.shape(chances)?, float_seed(c)?)?;
    let [unit, chances] = c.joined([unit, chances])?;
    typed(c, ge!(c, Less(unit, chances)), true)
}

pub fn multinomial(c: &OnnxNode) -> Result<Outlet> {
    let mut attrs = seeds(float_seed(c)?);
    attrs.push(("dtype", c.type_attr("dtype")?.unwrap_or(DataType::Int32).into()));
    let args = vec![c.input(0)?.into(), Arg::from(c.attr_or("sample_size", 1i64)?)];
    Ok(c.emit("Multinomial", args, attrs)?.output(0))
}

pub fn dropout(c: &OnnxNode) -> Result<Vec<Outlet>> {
    // From opset 7 to 11 a dropout never trains.
    c.ignore(&["ratio"]);
    let (x, seed) = (c.input(0)?, c.attr::<i64>("seed")?);
    if c.optional_value(2).is_none() || c.constant_int(2) == Some(0) {
        if !c.wants_output(1) {
            return Ok(vec![x]);
        }
        let kept = if c.opset < 10 { c.like(x, 1.0)? } else { c.bool(true)? };
        return Ok(vec![x, ge!(c, Fill(c.shape(x)?, kept))]);
    }
    Ok(dropped(c, [x, c.input(2)?], c.optional(1)?, seed)?.into())
}

/// `x` with a share `ratio` of its elements dropped in training, and whether each was kept.
pub fn dropped(
    c: &OnnxNode,
    [x, is_training]: [Outlet; 2],
    ratio: Option<Outlet>,
    seed: Option<i64>,
) -> Result<[Outlet; 2]> {
    let node =
        c.emit("OnnxDropout", vec![x.into(), is_training.into(), ratio.into()], seeds(seed))?;
    Ok([0, 1].map(|port| node.output(port)))
}
