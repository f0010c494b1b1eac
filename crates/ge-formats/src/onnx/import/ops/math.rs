//! Arithmetic, activations and matrix products.

use ge_ir::{DataType, Outlet, Result};

use crate::onnx::import::call::OnnxNode;

/// Combines any number of inputs, two at a time.
pub fn fold(c: &OnnxNode, op_type: &str) -> Result<Outlet> {
    c.inputs_from(1)?.into_iter().try_fold(c.input(0)?, |total, x| {
        Ok(c.emit(op_type, vec![total.into(), x.into()], Vec::new())?.output(0))
    })
}

pub fn mean(c: &OnnxNode) -> Result<Outlet> {
    let sum = fold(c, "Add")?;
    Ok(ge!(c, Div(sum, c.like(sum, c.inputs.len() as f64)?)))
}

/// The result has the base's type, whatever the exponent's.
pub fn pow(c: &OnnxNode) -> Result<Outlet> {
    let base = c.input(0)?;
    // No type holds a signed base too, but its powers wrap to the same bits.
    let wraps = c.known_type(c.input(1)?) == Some(DataType::UInt64)
        && c.known_type(base).is_some_and(DataType::is_integer);
    let x = if wraps { c.as_type(base, DataType::UInt64)? } else { base };
    let [x, exponent] = c.joined([x, c.input(1)?])?;
    c.typed_like(ge!(c, Pow(x, exponent)), base)
}

pub fn xor(c: &OnnxNode, a: Outlet, b: Outlet) -> Result<Outlet> {
    Ok(ge!(c, LogicalNot(ge!(c, Equal(a, b)))))
}

/// The namesake of an operator of one input, which in GE takes no integers.
pub fn of_floats(c: &OnnxNode) -> Result<Outlet> {
    c.as_floats(
        c.input(0)?,
        |x| Ok(c.forward_with(&c.node.op_type, vec![x.into()], Vec::new())?[0]),
    )
}

pub fn determinant(c: &OnnxNode) -> Result<Outlet> {
    let x = c.input(0)?;
    c.typed_like(ge!(c, MatrixDeterminant(c.widened(x)?)), x)
}

pub fn log_cum_sum_exp(c: &OnnxNode) -> Result<Outlet> {
    let axis = c.saturated_int32(c.int(c.attr_or("axis", 0)?)?)?;
    Ok(ge!(c, CumulativeLogsumexp(c.input(0)?, axis)))
}

pub fn bit_shift(c: &OnnxNode) -> Result<Vec<Outlet>> {
    c.required::<&str>("direction")?;
    let left = c.choice("direction", &["LEFT", "RIGHT"])? == "LEFT";
    c.forward(if left { "LeftShift" } else { "RightShift" })
}

pub fn clip(c: &OnnxNode) -> Result<Outlet> {
    let x = c.input(0)?;
    // A bound that is left out is the end of the type, or of float32 while the bounds were attributes.
    let end = match c.known_type(x) {
        _ if c.opset < 6 => None,
        _ if c.opset < 11 => Some(f32::MAX.into()),
        Some(DataType::Float16) => Some(65504.0),
        Some(DataType::BFloat16) => Some(f32::from_bits(0x7f7f_0000).into()),
        Some(DataType::Float32) => Some(f32::MAX.into()),
        Some(DataType::Float64) => Some(f64::MAX),
        _ => None,
    };
    let bound = |name, input, sign: f64| match (c.attr::<f32>(name)?, c.optional(input)?) {
        (Some(number), _) => c.like(x, number.into()).map(Some),
        (None, Some(given)) if c.known_rank(given) == Some(1) => c.scalar(given).map(Some),
        (None, Some(given)) => Ok(Some(given)),
        (None, None) => end.map(|end| c.like(x, sign * end)).transpose(),
    };
    Ok(match (bound("min", 1, -1.0)?, bound("max", 2, 1.0)?) {
        (Some(low), Some(high)) => ge!(c, ClipByValueV2(x, low, high)),
        (Some(low), None) => ge!(c, Maximum(x, low)),
        (None, Some(high)) => ge!(c, Minimum(x, high)),
        (None, None) => x,
    })
}

pub fn is_inf(c: &OnnxNode) -> Result<Outlet> {
    let x = c.input(0)?;
    Ok(match (c.attr_or("detect_negative", true)?, c.attr_or("detect_positive", true)?) {
        (true, true) => ge!(c, IsInf(x)),
        (true, false) => ge!(c, IsNegInf(x)),
        (false, true) => ge!(c, IsPosInf(x)),
        (false, false) => ge!(c, Fill(c.shape(x)?, c.bool(false)?)),
    })
}

pub fn leaky_relu(c: &OnnxNode) -> Result<Outlet> {
    Ok(ge!(c, LeakyRelu(c.input(0)?), negative_slope = c.attr_or("alpha", 0.01f32)?))
}

pub fn hard_sigmoid(c: &OnnxNode) -> Result<Outlet> {
    let (alpha, beta) = (c.attr_or("alpha", 0.2f32)?, c.attr_or("beta", 0.5f32)?);
    Ok(ge!(c, HardSigmoid(c.input(0)?), alpha = alpha, beta = beta))
}

pub fn selu(c: &OnnxNode) -> Result<Outlet> {
    let (alpha, gamma) = (c.attr_or("alpha", 1.673_263_2f32)?, c.attr_or("gamma", 1.050_701f32)?);
    Ok(ge!(c, Elu(c.input(0)?), alpha = alpha, scale = gamma))
}

/// GE's `PRelu` lays a vector along axis 1, where ONNX's broadcasts it along the last.
pub fn prelu(c: &OnnxNode) -> Result<Outlet> {
    let (x, slope) = (c.input(0)?, c.input(1)?);
    let is_alike =
        c.known_rank(slope).is_some_and(|rank| rank != 1) || c.known_length(slope, 0) == Some(1);
    if is_alike && c.known_type(x).is_none_or(DataType::is_float) {
        return Ok(ge!(c, PRelu(x, slope)));
    }
    Ok(ge!(c, SelectV2(ge!(c, Less(x, c.like(x, 0.0)?)), ge!(c, Mul(x, slope)), x)))
}

pub fn swish(c: &OnnxNode) -> Result<Outlet> {
    Ok(ge!(c, Swish(c.input(0)?), scale = c.attr_or("alpha", 1f32)?))
}

pub fn gelu(c: &OnnxNode, x: Outlet) -> Result<Outlet> {
    Ok(match c.choice("approximate", &["none", "tanh"])? {
        "none" => ge!(c, Gelu(x)),
        form => ge!(c, GeluV2(x), approximate = form),
    })
}

pub fn geglu(c: &OnnxNode) -> Result<Outlet> {
    let gate = c.input(0)?;
    c.typed_like(ge!(c, Mul(gelu(c, c.widened(gate)?)?, c.widened(c.input(1)?)?)), gate)
}

pub fn gemm(c: &OnnxNode) -> Result<Outlet> {
    // Opset 6 asked before it broadcast `C`.
    c.ignore(&["broadcast"]);
    let (alpha, beta) = (c.attr_or("alpha", 1f32)?, c.attr_or("beta", 1f32)?);
    let scaled = |x, factor: f32| -> Result<Outlet> {
        Ok(if factor == 1.0 { x } else { ge!(c, Muls(x), value = factor) })
    };
    let (a, b) = (c.input(0)?, c.input(1)?);
    let (flip_a, flip_b) = (c.attr_or("transA", false)?, c.attr_or("transB", false)?);
    let product = if c.opset < 29 {
        ge!(c, MatMulV2(a, b), transpose_x1 = flip_a, transpose_x2 = flip_b)
    } else {
        ge!(c, BatchMatMulV2(a, b), adj_x1 = flip_a, adj_x2 = flip_b)
    };
    let product = scaled(product, alpha)?;
    Ok(match c.optional_value(2) {
        Some(bias) if beta != 0.0 => ge!(c, Add(product, scaled(c.outlet(bias)?, beta)?)),
        _ => product,
    })
}

/// Each row of the first input times the matrices of its groups.
pub fn grouped_mat_mul(c: &OnnxNode) -> Result<Outlet> {
    let (rows, groups) = (ge!(c, Unsqueeze(c.input(0)?), axes = [1, 2]), c.input(2)?);
    let weights = ge!(c, GatherV2(c.input(1)?, groups, 0));
    let products = ge!(c, BatchMatMulV2(rows, weights), adj_x2 = c.attr_or("transB", false)?);
    let y = ge!(c, Squeeze(products), axis = [2]);
    c.optional(3)?.map_or(Ok(y), |bias| Ok(ge!(c, Add(y, ge!(c, GatherV2(bias, groups, 0))))))
}

pub fn einsum(c: &OnnxNode) -> Result<Outlet> {
    let (equation, count) = (c.required::<&str>("equation")?, c.inputs.len() as i64);
    Ok(ge!(c, Einsum(c.variadic()?), equation = equation, N = count))
}
