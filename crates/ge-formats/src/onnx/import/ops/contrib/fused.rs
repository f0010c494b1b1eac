//! Products and convolutions with what the optimiser has joined to them.

use ge_ir::{Outlet, Result};

use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::unsupported;

/// `x` plus that input, if it is given.
pub fn biased(c: &OnnxNode, x: Outlet, input: usize) -> Result<Outlet> {
    c.optional(input)?.map_or(Ok(x), |bias| Ok(ge!(c, Add(x, bias))))
}

/// Applies the attribute `activation`, which has those parameters.
fn activated(c: &OnnxNode, x: Outlet, parameters: &[f32]) -> Result<Outlet> {
    Ok(match (c.attr_or("activation", "")?, parameters) {
        ("", _) => x,
        (name @ ("Relu" | "Sigmoid" | "Tanh" | "Softplus" | "Softsign" | "HardSwish"), _) => {
            c.standard_of(name, &[x])?
        }
        ("LeakyRelu", &[slope, ..]) => ge!(c, LeakyRelu(x), negative_slope = slope),
        ("Elu", &[alpha, ..]) => ge!(c, Elu(x), alpha = alpha),
        ("HardSigmoid", &[alpha, beta, ..]) => ge!(c, HardSigmoid(x), alpha = alpha, beta = beta),
        ("Clip", &[low, high, ..]) => {
            ge!(c, ClipByValue(x, c.like(x, low.into())?, c.like(x, high.into())?))
        }
        (name, _) => {
            return Err(unsupported(format!(
                "the activation {name:?} with {parameters:?} is not known"
            )));
        }
    })
}

/// The standard operator on this node's first three inputs.
fn unfused(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    Ok(c.as_standard(op_type, (0..3).map(|i| c.optional_value(i).cloned()).collect())?[0])
}

pub fn conv(c: &OnnxNode) -> Result<Outlet> {
    let y = biased(c, unfused(c, "Conv")?, 3)?;
    activated(c, y, &c.attr_or("activation_params", Vec::new())?)
}

pub fn gemm(c: &OnnxNode) -> Result<Outlet> {
    let parameters = ["alpha", "beta", "gamma"].map(|name| c.attr(&format!("activation_{name}")));
    let parameters = parameters.into_iter().collect::<Result<Vec<Option<f32>>>>()?;
    activated(
        c,
        unfused(c, "Gemm")?,
        &parameters.into_iter().map_while(|given| given).collect::<Vec<_>>(),
    )
}

pub fn mat_mul(c: &OnnxNode) -> Result<Outlet> {
    let side = |input: usize, flag: &str| -> Result<Outlet> {
        let x = c.input(input)?;
        if !c.attr_or(flag, false)? {
            return Ok(x);
        }
        // The first axis holds the rows.
        let last = ge!(c, Sub(c.rank(x)?, 1));
        let order = vec![ge!(c, Range(1, last, 1)), c.ints(&[0])?, c.flat(last)?];
        Ok(ge!(c, Transpose(x, c.concat(order, 0)?)))
    };
    let (a, b) = (side(0, "transBatchA")?, side(1, "transBatchB")?);
    let y = ge!(
        c,
        BatchMatMulV2(a, b),
        adj_x1 = c.attr_or("transA", false)?,
        adj_x2 = c.attr_or("transB", false)?
    );
    let alpha = c.attr_or("alpha", 1f32)?;
    Ok(if alpha == 1.0 { y } else { ge!(c, Muls(y), value = alpha) })
}
