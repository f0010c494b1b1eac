//! Finds quantisation in its formulas, and keeps bytes as bytes for as long as that gives the same.

use ge_ir::DataType::{Float32, Int8, Int32, UInt8};
use ge_ir::{Tensor, TypeSet};
use ge_prim::Composite::{Dequantize, Quantize};
use ge_prim::Scalar::{self, Add, Cast, Div, Mul, Round, Sub};
use ge_prim::{Dim, Prim, Reduction, Type, Value, ValueId};
use smallvec::SmallVec;

use super::{Lineage, Rewriter};
use crate::plan::analysis::{half_of, holds_only, number, rounding};

/// No sum of this many products of bytes, less their zero points, overflows 32 bits.
const MOST_SUMMED: i64 = i32::MAX as i64 / (255 * 255);

impl Rewriter {
    fn operands_of<const N: usize>(&self, x: ValueId, prim: Prim) -> Option<[ValueId; N]> {
        self[x].operands[..].try_into().ok().filter(|_| self[x].prim == prim)
    }

    fn mapped<const N: usize>(&self, x: ValueId, scalar: Scalar) -> Option<[ValueId; N]> {
        self.operands_of(x, Prim::Map(scalar))
    }

    /// The bytes of which `x` is a cast.
    fn bytes_of(&self, x: ValueId) -> Option<ValueId> {
        let [bytes] = self.mapped(x, Cast(self[x].data_type()))?;
        TypeSet::BYTES.contains(self[bytes].data_type()).then_some(bytes)
    }

    fn is_single(&self, x: ValueId) -> bool {
        self[x].ty.fixed_count() == Some(1)
    }

    /// The bytes, the zero and the scale of `x`, even if it has been rounded since.
    fn dequantized(&self, x: ValueId) -> Option<[ValueId; 3]> {
        let x = if rounding(&self[x]).is_some() { self[x].operands[0] } else { x };
        self.operands_of::<3>(x, Dequantize.into())
            .filter(|&[bytes, ..]| self[bytes].shape() == self[x].shape())
    }
}

/// The bytes and the zero of a float32 `bytes - zero`.
fn centred(rw: &mut Rewriter, x: ValueId) -> Option<[ValueId; 2]> {
    if let Some(bytes) = rw.bytes_of(x) {
        return Some([bytes, rw.number(Tensor::scalar(0f32))]);
    } else if let Some([wide, zero]) = rw.mapped(x, Sub) {
        return Some([rw.bytes_of(wide)?, zero]);
    } else if let Some([wide, offset]) = rw.mapped(x, Add) {
        return Some([rw.bytes_of(wide)?, rw.map(Scalar::Neg, &[offset])]);
    }
    let [whole] = rw.mapped(x, Cast(Float32)).filter(|&[whole]| rw[whole].data_type() == Int32)?;
    let Some([wide, zero]) = rw.mapped(whole, Sub) else {
        return Some([rw.bytes_of(whole)?, rw.number(Tensor::scalar(0f32))]);
    };
    let bytes = rw.bytes_of(wide).filter(|&bytes| holds_only(rw, zero, rw[bytes].data_type()))?;
    Some([bytes, rw.cast(zero, Float32)])
}

pub(super) fn find_dequantize(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (Prim::Map(Mul), Float32, &[a, b]) = (&value.prim, value.data_type(), &value.operands[..])
    else {
        return None;
    };
    [[a, b], [b, a]].into_iter().find_map(|[x, scale]| {
        // Bytes that multiply other data are a mask.
        let is_scale =
            rw[scale].shape() != value.shape() || rw.lineage[scale.index()] == Lineage::Constant;
        let [bytes, zero] = is_scale.then(|| centred(rw, x))??;
        (rw[bytes].shape() == value.shape())
            .then(|| rw.add(Dequantize.into(), &[bytes, zero, scale], value.ty.clone()))
    })
}

pub(super) fn find_quantize(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Map(Cast(target @ (Int8 | UInt8))) = value.prim else { return None };
    let moved = Some(value.operands[0]).filter(|&x| rw[x].data_type() == Float32)?;
    let (whole, zero) = rw.mapped(moved, Add).map_or((moved, None), |[x, zero]| (x, Some(zero)));
    let [steps] = rw.mapped(whole, Round)?;
    let [x, scale] =
        rw.mapped(steps, Div).unwrap_or_else(|| [steps, rw.number(Tensor::scalar(1f32))]);
    let zero = zero.unwrap_or_else(|| rw.number(Tensor::scalar(0f32)));
    Some(rw.add(Quantize(target).into(), &[x, zero, scale], value.ty.clone()))
}

/// Drops a quantisation that undoes a dequantisation, and does the parts of a concatenation apart.
pub(super) fn drop_round_trip(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (Prim::Composite(Quantize(_)), &[x, zero, scale]) = (&value.prim, &value.operands[..])
    else {
        return None;
    };
    let Value { prim, operands: parts, .. } = rw[x].clone();
    let is_uniform = [zero, scale].iter().all(|&given| rw[given].shape().is_empty());
    if matches!(prim, Prim::Concat(_))
        && is_uniform
        && parts.iter().all(|&x| rw.dequantized(x).is_some())
    {
        let quantize = |&part: &ValueId| {
            let ty = Type::new(value.data_type(), rw[part].shape());
            rw.add(value.prim.clone(), &[part, zero, scale], ty)
        };
        let parts: Vec<ValueId> = parts.iter().map(quantize).collect();
        return Some(rw.add(prim, &parts, value.ty.clone()));
    }
    let [bytes, old_zero, old_scale] = rw.operands_of(x, Dequantize.into())?;
    let is_ordinary = number(&rw[scale]).is_some_and(|scale| (1e-30..1e30).contains(&scale));
    let is_same = [old_zero, old_scale] == [zero, scale] && rw[bytes].ty == value.ty;
    (is_same && is_ordinary && holds_only(rw, zero, value.data_type())).then_some(bytes)
}

/// Whether the value is bytes as wider numbers, less a zero point and times a scale if it has those.
pub(super) fn widens_bytes(rw: &Rewriter, value: &Value) -> bool {
    match (&value.prim, value.data_type()) {
        (Prim::Map(Cast(_)), Int32) => TypeSet::BYTES.contains(rw[value.operands[0]].data_type()),
        (Prim::Map(Sub), Int32) => rw.bytes_of(value.operands[0]).is_some(),
        (prim, _) => *prim == Dequantize.into(),
    }
}

/// Moves bytes, or takes their maxima, before they are widened.
pub(super) fn widen_last(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let is_move = matches!(value.prim, Prim::Reshape(_) | Prim::Transpose(_) | Prim::Pool { .. });
    let wide =
        is_move.then(|| &rw[value.operands[0]]).filter(|wide| widens_bytes(rw, wide))?.clone();
    let (bytes, others) =
        wide.operands.split_first().filter(|(x, _)| rw[**x].shape() == wide.shape())?;
    let is_uniform = others.iter().all(|&x| rw.is_single(x));
    let commutes = match &value.prim {
        Prim::Pool { reduction: Reduction::Max, kernel, window } => {
            let meets_image = |((&side, pads), &dilation): ((&usize, &[Dim; 2]), &usize)| {
                dilation == 1
                    && pads.iter().all(|pad| pad.fixed().is_some_and(|pad| pad < side as i64))
            };
            is_uniform
                && others
                    .get(1)
                    .and_then(|&scale| number(&rw[scale]))
                    .is_some_and(|s| s > 0.0 && s.is_finite())
                && kernel.iter().zip(&window.pads).zip(&window.dilations).all(meets_image)
        }
        prim => {
            matches!(prim, Prim::Transpose(_)) || matches!(prim, Prim::Reshape(_)) && is_uniform
        }
    };
    if !commutes {
        return None;
    }
    let mut operands: SmallVec<[_; 3]> =
        smallvec::smallvec![rw.view(value.prim.clone(), *bytes, value.shape())];
    for &other in others {
        operands.push(match &value.prim {
            Prim::Transpose(order) if !rw.is_single(other) => {
                let ranked = rw.with_rank(other, order.len());
                rw.transpose(ranked, order)
            }
            _ => rw.reshape(other, &[]),
        });
    }
    Some(rw.add(wide.prim, &operands, value.ty.clone()))
}

/// Takes rows of a constant table before they are widened, so that the table never is.
pub(super) fn gather_first(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    const DEPTH: usize = 4;
    let (Prim::Gather(0), &[table, positions]) = (&value.prim, &value.operands[..]) else {
        return None;
    };
    let rows = rw[table].shape()[0].clone();
    let keeps_rows = |x: &ValueId| rw[*x].shape().first() == Some(&rows);
    let passes_on = |x: &Value| rounding(x).is_some() || matches!(x.prim, Prim::Reshape(_));
    let inner = |&x: &ValueId| passes_on(&rw[x]).then(|| rw[x].operands[0]).filter(keeps_rows);
    let source = std::iter::successors(Some(table), inner).take(DEPTH).last()?;
    let is_narrow = rw.dequantized(source).is_some()
        || rw.mapped(source, Cast(Float32)).is_some_and(|[x]| half_of(rw[x].data_type()).is_some());
    if !is_narrow || rw.lineage[table.index()] != Lineage::Constant {
        return None;
    }
    let (mut table, lead) = (rw[table].clone(), rw[positions].shape().to_vec());
    let rank = table.shape().len();
    for (place, x) in table.operands.iter_mut().enumerate() {
        if place == 0 || rw[*x].shape().len() == rank && !rw[*x].shape()[0].is_one() {
            let ty = Type::new(rw[*x].data_type(), [&lead, &rw[*x].shape()[1..]].concat());
            *x = rw.add(Prim::Gather(0), &[*x, positions], ty);
        } else if rw[*x].shape().len() == rank {
            let shape = rw[*x].shape()[1..].to_vec();
            *x = rw.reshape(*x, &shape);
        }
    }
    Some(match table.prim {
        Prim::Reshape(_) => rw.reshape(table.operands[0], value.shape()),
        prim => rw.add(prim, &table.operands, value.ty.clone()),
    })
}

/// Multiplies or convolves two dequantised tensors as integers, and scales the sums.
pub(super) fn multiply_integers(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (Prim::MatMul | Prim::Conv { .. }, &[x, w]) = (&value.prim, &value.operands[..]) else {
        return None;
    };
    let (sides, shape) = ([rw.dequantized(x)?, rw.dequantized(w)?], rw[w].shape());
    // The axis of outputs in the weights and in the result, from their ends.
    let (of_weights, of_result, depth) = match value.prim {
        Prim::MatMul => (0, 0, shape.iter().rev().skip(1).product::<Dim>()),
        _ => (shape.len() - 1, shape.len() - 2, shape[1..].iter().product()),
    };
    let by_output = |&given: &ValueId| {
        rw[given].shape().iter().rev().enumerate().all(|(axis, n)| axis == of_weights || n.is_one())
    };
    let suits = sides[0][1..].iter().all(|&given| rw.is_single(given))
        && sides[1][1..].iter().all(by_output)
        && sides.iter().all(|&[bytes, zero, _]| holds_only(rw, zero, rw[bytes].data_type()))
        && (value.prim != Prim::MatMul || shape.iter().rev().skip(2).all(Dim::is_one))
        && depth.fixed().is_some_and(|depth| depth <= MOST_SUMMED);
    if !suits {
        return None;
    }
    let integers = sides.map(|[bytes, zero, _]| {
        let [bytes, zero] = [bytes, zero].map(|x| rw.cast(x, Int32));
        rw.map(Sub, &[bytes, zero])
    });
    let sums = rw.add(value.prim.clone(), &integers, Type::new(Int32, value.shape()));
    let mut shape = vec![Dim::ONE; of_result + 1];
    shape[0] = rw[sides[1][2]].shape().iter().product();
    let scales = [rw.reshape(sides[0][2], &[]), rw.reshape(sides[1][2], &shape)];
    let (sums, scale) = (rw.cast(sums, Float32), rw.map(Mul, &scales));
    Some(rw.map(Mul, &[sums, scale]))
}

/// GE's convolutions take int8 alone, so uint8 data reaches them less 128. This reads it as it was.
pub(super) fn undo_shift(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    const SHIFT: f64 = 128.0;
    let shifted = |x: ValueId| {
        let [wide, shift] = rw.mapped(x, Sub).filter(|_| rw[x].data_type() == Int32)?;
        let bytes =
            rw.bytes_of(wide).filter(|&bytes| rw[bytes].ty == Type::new(UInt8, rw[x].shape()));
        bytes.and(Some(wide)).filter(|_| number(&rw[shift]) == Some(SHIFT))
    };
    match (&value.prim, &value.operands[..]) {
        (Prim::Map(Cast(Int32)), &[signed]) => {
            let [difference] = rw.mapped(signed, Cast(Int8))?;
            shifted(difference).map(|_| difference)
        }
        (Prim::Map(Sub), &[difference, zero]) if rw[difference].ty == value.ty => {
            let (wide, zero) = (
                shifted(difference)?,
                number(&rw[zero]).filter(|zero| (-SHIFT..SHIFT).contains(zero))?,
            );
            let zero = rw.number(Tensor::scalar((zero + SHIFT) as i32));
            Some(rw.map(Sub, &[wide, zero]))
        }
        _ => None,
    }
}
