//! Arithmetic on 16-bit floats becomes float32 arithmetic that rounds after each operation.
//!
//! So it has every fusion and every kernel of float32, and gives what 16 bits would. What is only
//! stored and moved, as weights and caches are, keeps its 16 bits.

use ge_ir::DataType::{self, Float32};
use ge_ir::{bf16, f16};
use ge_prim::{Algorithm, Composite, Prim, Program, Reduction, Scalar, Type, Value, ValueId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{MOST_FOLDED, Rewriter};
use crate::plan::analysis::half_of;

/// Through how many moves a widening cast is taken back.
const MOST_MOVES: u8 = 16;

#[derive(Default)]
pub(super) struct Facts {
    /// For each value, the 16-bit type that is known to hold it, if it is a float32.
    exact_in: Vec<Option<DataType>>,
    /// For each 16-bit value that is only a float32 cast and moved: after how many moves.
    moves_from_wide: Vec<Option<u8>>,
    widened: FxHashMap<ValueId, ValueId>,
    /// How many widening casts are being taken back at once.
    depth: u8,
}

fn is_half(value: &Value) -> bool {
    half_of(value.data_type()).is_some()
}

/// Whether each element of the result is an element of an operand.
fn only_moves(prim: &Prim) -> bool {
    use Prim::{Broadcast, Concat, Gather, GatherElements, Pad, Reshape, Slice, Transpose};
    matches!(prim, Reshape(_) | Transpose(_) | Slice(_) | Broadcast(_))
        || matches!(prim, Concat(_) | Pad(_) | Gather(_) | GatherElements(_))
}

/// The same, but for its sign.
fn only_picks(prim: &Prim) -> bool {
    use Reduction::{Max, Min};
    only_moves(prim)
        || matches!(
            prim,
            Prim::Map(Scalar::Neg | Scalar::Abs | Scalar::Max | Scalar::Min | Scalar::Select)
        )
        || matches!(prim, Prim::Reduce(Max | Min, _) | Prim::Pool { reduction: Max | Min, .. })
}

impl Facts {
    /// Records what is known of the value that joins the program next.
    pub fn note(&mut self, program: &Program, value: &Value) {
        let alike = value.operands.iter().copied();
        let alike = alike.filter(|&x| program[x].data_type() == value.data_type());
        let source = value.operands.first().map(|&x| &program[x]);
        let exact_in = match value.prim {
            _ if value.data_type() != Float32 => None,
            Prim::Composite(Composite::Rounded(half)) => Some(half),
            Prim::Map(Scalar::Cast(_)) => source.filter(|x| is_half(x)).map(Value::data_type),
            ref prim if only_picks(prim) => (alike.clone().find_map(|x| self.exact_in[x.index()]))
                .filter(|&half| alike.clone().all(|x| self.is_exact(program, x, half))),
            _ => None,
        };
        let moves = match value.prim {
            _ if !is_half(value) => None,
            Prim::Map(Scalar::Cast(half)) => {
                (self.exact_in[value.operands[0].index()] == Some(half)).then_some(0)
            }
            ref prim if only_moves(prim) => {
                let computed = alike.filter(|&x| program[x].constant().is_none());
                let moves: Option<SmallVec<[u8; 4]>> =
                    computed.map(|x| self.moves_from_wide[x.index()]).collect();
                moves.and_then(|all| Some(all.iter().max()? + 1)).filter(|&n| n <= MOST_MOVES)
            }
            _ => None,
        };
        self.exact_in.push(exact_in);
        self.moves_from_wide.push(moves);
    }

    fn is_exact(&self, program: &Program, x: ValueId, half: DataType) -> bool {
        let fits = |&number: &f32| match half {
            DataType::Float16 => f16::from_f32(number).to_f32() == number,
            _ => bf16::from_f32(number).to_f32() == number,
        };
        let numbers = program[x].constant().filter(|tensor| tensor.len() <= MOST_FOLDED);
        self.exact_in[x.index()] == Some(half)
            || numbers.is_some_and(|numbers| numbers.words().iter().all(fits))
    }

    fn is_wide(&self, x: ValueId) -> bool {
        self.moves_from_wide[x.index()].is_some()
    }
}

/// The value's primitive on its 16-bit operands as float32.
fn in_float32(rw: &mut Rewriter, value: &Value) -> ValueId {
    let widen = |&x: &ValueId| if is_half(&rw[x]) { rw.cast(x, Float32) } else { x };
    let operands: SmallVec<[_; 4]> = value.operands.iter().map(widen).collect();
    let data_type = if is_half(value) { Float32 } else { value.data_type() };
    rw.add(value.prim.clone(), &operands, Type { data_type, ..value.ty.clone() })
}

fn rounded(rw: &mut Rewriter, x: ValueId, half: DataType) -> ValueId {
    rw.add(Composite::Rounded(half).into(), &[x], rw[x].ty.clone())
}

/// Kernels that can read and write 16 bits keep doing so, unless their operand is a float32 anyway.
pub(super) fn compute_wide(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let first = *value.operands.iter().find(|&&x| is_half(&rw[x]))?;
    let is_wide = value.operands.iter().any(|&x| rw.halves.is_wide(x));
    match value.prim {
        Prim::Result(_) if !rw[first].prim.has_further_results() => {
            let mut norm = first;
            while !rw[norm].prim.has_further_results() {
                norm = rw[norm].operands[0];
            }
            return Some(rw.add(value.prim.clone(), &[norm], value.ty.clone()));
        }
        Prim::Map(Scalar::Cast(target)) if target == Float32 || !is_wide => return None,
        Prim::Map(Scalar::Neg | Scalar::Abs | Scalar::Select) if !is_wide => return None,
        Prim::Map(Scalar::Cast(target)) => {
            let wide = rw.cast(first, Float32);
            return Some(rw.cast(wide, target));
        }
        Prim::Map(_) | Prim::MatMul | Prim::Pool { .. } => {}
        Prim::Conv { .. } | Prim::ConvTranspose { .. } | Prim::ConvFilter { .. } => {}
        Prim::Composite(Composite::Gated(_) | Composite::Attention(_)) => {}
        Prim::Composite(Composite::Softmax { .. } | Composite::Norm(_)) if is_wide => {}
        Prim::Reduce(..) | Prim::ArgReduce { .. } if is_wide => {}
        Prim::Algorithm(Algorithm::Resample(_)) if is_wide && value.operands.len() == 1 => {}
        _ => return None,
    }
    let wide = in_float32(rw, value);
    Some(if is_half(value) { rw.cast(wide, value.data_type()) } else { wide })
}

/// Takes a widening cast back to the float32 that its operand was made of, or at least past views,
/// so that it does not part the steps of a formula.
pub(super) fn widen_first(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let x = (value.prim == Prim::Map(Scalar::Cast(Float32))).then(|| value.operands[0])?;
    let is_view = matches!(rw[x].prim, Prim::Reshape(_) | Prim::Transpose(_));
    if !(rw.halves.is_wide(x) || is_view && is_half(&rw[x]) && rw.halves.depth < MOST_MOVES) {
        return None;
    } else if let Prim::Map(_) = rw[x].prim {
        return Some(rw[x].operands[0]);
    } else if let Some(&known) = rw.halves.widened.get(&x) {
        return Some(known);
    }
    rw.halves.depth += 1;
    let wide = in_float32(rw, &rw[x].clone());
    rw.halves.depth -= 1;
    rw.halves.widened.insert(x, wide);
    Some(wide)
}

/// Rounds a float32 before it is cast to 16 bits, for the readers that will widen it again.
pub(super) fn round_first(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (&Prim::Map(Scalar::Cast(half)), &[x]) = (&value.prim, &value.operands[..]) else {
        return None;
    };
    let is_stored = matches!(rw[x].prim, Prim::Const(_));
    if !is_half(value) || rw[x].data_type() != Float32 || is_stored {
        return None;
    }
    let rounded = Some(rounded(rw, x, half)).filter(|&rounded| rounded != x)?;
    Some(rw.cast(rounded, half))
}

pub(super) fn drop_rounding(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Composite(Composite::Rounded(half)) = value.prim else { return None };
    Some(value.operands[0]).filter(|&x| rw.halves.is_exact(&rw.program, x, half))
}

/// Drops a cast to a wider float and back, which changes nothing.
pub(super) fn undo_widening(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Map(Scalar::Cast(narrow)) = value.prim else { return None };
    let middle = &rw[value.operands[0]];
    let Prim::Map(Scalar::Cast(wide)) = middle.prim else { return None };
    let exact = narrow.is_float() && wide.is_float() && wide.size() > narrow.size();
    Some(middle.operands[0]).filter(|&x| exact && rw[x].ty == value.ty)
}

/// Lets a softmax or a norm read and write the 16-bit type that is cast to and from it.
pub(super) fn narrow_composite(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Map(Scalar::Cast(DataType::Float16 | DataType::BFloat16)) = value.prim else {
        return None;
    };
    let Value { prim, mut operands, .. } = rw[value.operands[0]].clone();
    let Prim::Composite(Composite::Softmax { .. } | Composite::Norm(_)) = prim else { return None };
    let Prim::Map(Scalar::Cast(DataType::Float32)) = rw[operands[0]].prim else { return None };
    operands[0] = Some(rw[operands[0]].operands[0]).filter(|&x| rw[x].ty == value.ty)?;
    Some(rw.add(prim, &operands, value.ty.clone()))
}
