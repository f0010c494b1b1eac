//! The operators whose meaning, or whose form, changed by opset 7.

use ge_ir::{Outlet, Result, Tensor};

use super::{ImportRule, math, normalization, random};
use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::unsupported;

/// The rule for an operator of an old opset, where it is not the rule for a new one.
pub fn rule(op_type: &str, opset: i64) -> Option<ImportRule> {
    use ImportRule::{Many, One};
    Some(match (op_type, opset) {
        (
            "Add" | "Sub" | "Mul" | "Div" | "Pow" | "And" | "Or" | "Xor" | "Equal" | "Greater"
            | "Less",
            ..7,
        ) => One(binary),
        // A vector of slopes has one for each channel.
        ("PRelu", ..7) => One(|c| Ok(ge!(c, PRelu(c.input(0)?, c.input(1)?)))),
        ("BatchNormalization", ..7) => {
            Many(|c| normalization::batch_norm_in(c, !c.attr_or("is_test", false)?))
        }
        ("Dropout", ..7) => Many(dropout),
        ("Selu", ..6) => One(selu),
        ("Reshape", ..5) => One(|c| {
            Ok(ge!(c, Reshape(c.input(0)?, c.required::<Vec<i64>>("shape")?), allowzero = 0))
        }),
        ("Concat", ..4) => One(|c| c.concat(c.variadic()?, c.attr_or("axis", 1)?)),
        ("Upsample", ..7) | ("Cast" | "Tile", ..6) | ("Pad" | "LpPool" | "GlobalLpPool", 1) => {
            One(|c| Err(unsupported(format!("its form in opset {} cannot be imported", c.opset))))
        }
        _ => return None,
    })
}

/// Attributes of old opsets that only advise a runtime.
pub fn hints(opset: i64) -> &'static [&'static str] {
    if opset < 7 { &["consumed_inputs", "output_sequence"] } else { &[] }
}

/// With `broadcast`, the second operand's axes face those of the first from `axis` on.
fn binary(c: &OnnxNode) -> Result<Outlet> {
    let (a, mut b) = (c.input(0)?, c.input(1)?);
    if let (true, Some(axis)) = (c.attr_or("broadcast", false)?, c.attr::<i64>("axis")?) {
        if axis < 0 {
            return Err(bad_attribute(format!("`axis` cannot be negative: got {axis}")));
        }
        let missing = ge!(c, Sub(ge!(c, Sub(c.rank(a)?, c.rank(b)?)), axis));
        let shape = c.concat(vec![c.shape(b)?, ge!(c, Fill(missing, 1))], 0)?;
        b = ge!(c, Reshape(b, shape));
    }
    let op_type = match c.node.op_type.as_str() {
        "And" => "LogicalAnd",
        "Or" => "LogicalOr",
        "Xor" => return math::xor(c, a, b),
        same => same,
    };
    Ok(c.emit(op_type, vec![a.into(), b.into()], Vec::new())?.output(0))
}

fn dropout(c: &OnnxNode) -> Result<Vec<Outlet>> {
    if c.attr_or("is_test", false)? {
        return random::dropout(c);
    }
    let x = c.input(0)?;
    let ratio = c.literal(Tensor::scalar(c.attr_or("ratio", 0.5f32)?))?;
    let [y, kept] = random::dropped(c, [x, c.bool(true)?], Some(ratio), None)?;
    Ok(vec![y, c.typed_like(kept, x)?])
}

fn selu(c: &OnnxNode) -> Result<Outlet> {
    let (alpha, gamma) = (c.attr_or("alpha", 1.6732f32)?, c.attr_or("gamma", 1.0507f32)?);
    Ok(ge!(c, Elu(c.input(0)?), alpha = alpha, scale = gamma))
}
