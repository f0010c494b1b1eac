//! Rewrites primitives into fewer and plainer ones, in one walk.
//!
//! The walk offers each value to the rules, merges it with an equal one, keeps its origin and at
//! the end drops what is dead. A rule sees operands that are already simplified, and only decides.

mod halves;
mod indexing;
mod loops;
mod quantized;

use std::ops::Index;
use std::sync::Arc;

use ge_ir::{DataType, Origin, Tensor};
use ge_prim::{
    Composite, Dim, Norm, Prim, Program, Scalar, Sizes, Span, Type, Value, ValueId, eval,
    joint_shape,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::analysis::{is_fixed, number};
use super::constants::MOST_COMPARED;
use super::raise::Replacement;
use super::view::matrix_transpose;

/// Constant work on more elements than this waits until a step asks for it.
const MOST_FOLDED: usize = 64;

type Simplification = fn(&mut Rewriter, &Value) -> Option<ValueId>;

const RULES: &[Simplification] = &[
    drop_idle,
    fold_small,
    merge_reshapes,
    merge_transposes,
    turn_product,
    reshape_first,
    gather_as_slice,
    indexing::index_first,
    indexing::gather_slices,
    indexing::scatter_slices,
    broadcast_last,
    drop_neutral,
    halves::undo_widening,
    halves::narrow_composite,
    halves::compute_wide,
    halves::widen_first,
    halves::round_first,
    halves::drop_rounding,
    quantized::find_dequantize,
    quantized::find_quantize,
    quantized::drop_round_trip,
    quantized::widen_last,
    quantized::gather_first,
    quantized::multiply_integers,
    quantized::undo_shift,
    drop_neutral_affine,
    expand_power,
    transpose_last,
];

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Computed(Prim, SmallVec<[ValueId; 4]>, Type),
    Stored(*const u8, Type),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lineage {
    /// No input affects it.
    Constant,
    Data,
    /// A convolution or a pooling, or a map of one.
    Window,
}

#[derive(Default)]
pub(super) struct Rewriter {
    program: Program,
    known: FxHashMap<Key, ValueId>,
    lineage: Vec<Lineage>,
    halves: halves::Facts,
    origin: Option<Arc<Origin>>,
}

pub(super) fn simplify(program: &Program) -> Program {
    rewrite(program, &Rewrites::default())
}

#[derive(Default)]
pub(super) struct Rewrites<'a> {
    pub replacements: FxHashMap<ValueId, Replacement<'a>>,
    /// For each rounding that the replacements do not know of, the value by which they name it.
    pub stand_ins: FxHashMap<ValueId, ValueId>,
}

/// Simplifies a program in which some values are made anew.
pub(super) fn rewrite(program: &Program, rewrites: &Rewrites) -> Program {
    let mut rw = Rewriter::default();
    let moved = rw.walk(program, None, rewrites);
    let renumbered = |values: &[ValueId]| values.iter().map(|value| moved[value.index()]).collect();
    let mut simple = Program {
        symbols: program.symbols.clone(),
        values: rw.program.values,
        inputs: renumbered(&program.inputs),
        outputs: renumbered(&program.outputs),
    };
    simple.symbols.renumber(|value| moved[value.index()]);
    simple.prune();
    debug_assert_eq!(simple.verify().map_err(|fault| fault.to_string()), Ok(()));
    simple
}

/// Whether a composite of that type has a step. Any other is replaced by its body.
fn has_step(composite: &Composite, data_type: DataType) -> bool {
    match composite {
        Composite::Gated(_) | Composite::Attention(_) => data_type != DataType::Float64,
        Composite::Rounded(_) | Composite::Dequantize | Composite::Quantize(_) => true,
        Composite::Softmax { axes, .. } | Composite::Norm(Norm { axes, .. }) => {
            data_type != DataType::Float64 && !axes.is_empty()
        }
        Composite::NormGradient(kind) => data_type == DataType::Float32 && !kind.axes.is_empty(),
        Composite::GroupNorm { .. } | Composite::BatchNorm { .. } => false,
    }
}

impl Rewriter {
    /// Adds a program, or a body on `arguments`, and says where each of its values went.
    fn walk(
        &mut self,
        program: &Program,
        arguments: Option<&[ValueId]>,
        Rewrites { replacements, stand_ins }: &Rewrites,
    ) -> Vec<ValueId> {
        let mut moved: Vec<ValueId> = Vec::with_capacity(program.values.len());
        let mut inlined: FxHashMap<ValueId, Vec<ValueId>> = FxHashMap::default();
        for (id, value) in program.iter() {
            if arguments.is_none() {
                self.origin = value.origin.clone();
            }
            let operands: SmallVec<[_; 4]> =
                value.operands.iter().map(|x| moved[x.index()]).collect();
            let new = match (&value.prim, arguments, replacements.get(&id)) {
                (.., Some(replacement)) => replacement(self, &moved),
                (Prim::StopGradient, ..) => operands[0],
                (Prim::Input(number), Some(arguments), _) => arguments[*number],
                (Prim::Composite(kind), ..) if !has_step(kind, value.data_type()) => {
                    inlined.entry(id).or_insert(self.inline(kind, &operands))[0]
                }
                (prim @ Prim::Loop(work), ..) => {
                    match loops::slice_and_stack(self, work, &operands) {
                        Some(results) => inlined.entry(id).or_insert(results)[0],
                        None => self.add(prim.clone(), &operands, value.ty.clone()),
                    }
                }
                (Prim::Result(result), ..) if inlined.contains_key(&value.operands[0]) => {
                    inlined[&value.operands[0]][*result]
                }
                (prim, ..) => self.add(prim.clone(), &operands, value.ty.clone()),
            };
            moved.push(new);
            if let Some(&unrounded) = stand_ins.get(&id) {
                moved[unrounded.index()] = new;
            }
        }
        moved
    }

    /// Adds a composite's body, and gives its results.
    pub fn inline(&mut self, composite: &Composite, operands: &[ValueId]) -> Vec<ValueId> {
        let body = self.program.body_of(composite, operands);
        let moved = self.walk(&body, Some(operands), &Rewrites::default());
        body.outputs.iter().map(|output| moved[output.index()]).collect()
    }

    /// Takes the type as given, so that no rewrite can add a guard.
    pub fn add(&mut self, prim: Prim, operands: &[ValueId], ty: Type) -> ValueId {
        let value = Value { prim, operands: operands.into(), ty, origin: self.origin.clone() };
        self.add_by(RULES, value)
    }

    fn add_by(&mut self, rules: &[Simplification], value: Value) -> ValueId {
        if let Some(simpler) = rules.iter().find_map(|rule| rule(self, &value)) {
            return simpler;
        }
        let key = match &value.prim {
            Prim::Random { .. } => return self.push(value),
            Prim::Const(tensor) if tensor.bytes().len() > MOST_COMPARED => {
                Key::Stored(tensor.bytes().as_ptr(), value.ty.clone())
            }
            prim => Key::Computed(prim.clone(), value.operands.clone(), value.ty.clone()),
        };
        let next = ValueId::from_index(self.program.values.len());
        match *self.known.entry(key).or_insert(next) {
            known if known != next => known,
            _ => self.push(value),
        }
    }

    fn push(&mut self, value: Value) -> ValueId {
        let operands = value.operands.iter().map(|x| self.lineage[x.index()]);
        let inherited = operands.max().unwrap_or(Lineage::Constant);
        self.lineage.push(match value.prim {
            Prim::Input(_) => Lineage::Data,
            Prim::Conv { .. } | Prim::ConvTranspose { .. } | Prim::Pool { .. } => Lineage::Window,
            ref prim if prim.is_elementwise() => inherited,
            _ => inherited.min(Lineage::Data),
        });
        self.halves.note(&self.program, &value);
        self.program.push(value)
    }

    fn cast(&mut self, x: ValueId, data_type: DataType) -> ValueId {
        self.add(Prim::Map(Scalar::Cast(data_type)), &[x], Type::new(data_type, self[x].shape()))
    }

    fn number(&mut self, tensor: Tensor) -> ValueId {
        let ty = Type::of(&tensor);
        self.add(Prim::Const(tensor), &[], ty)
    }

    /// The same elements under that many axes, the first of which have length 1.
    fn with_rank(&mut self, x: ValueId, rank: usize) -> ValueId {
        let shape = [&vec![Dim::ONE; rank - self[x].shape().len()], self[x].shape()].concat();
        self.reshape(x, &shape)
    }

    fn view(&mut self, prim: Prim, x: ValueId, shape: &[Dim]) -> ValueId {
        self.add(prim, &[x], Type::new(self[x].data_type(), shape))
    }

    pub fn broadcast(&mut self, x: ValueId, shape: &[Dim]) -> ValueId {
        self.view(Prim::Broadcast(shape.to_vec()), x, shape)
    }

    /// A map whose result has the type of its operands.
    pub fn map(&mut self, scalar: Scalar, operands: &[ValueId]) -> ValueId {
        let shape = joint_shape(operands.iter().map(|&x| self[x].shape()));
        self.add(Prim::Map(scalar), operands, Type::new(self[operands[0]].data_type(), shape))
    }

    pub fn reshape(&mut self, x: ValueId, shape: &[Dim]) -> ValueId {
        self.view(Prim::Reshape(shape.to_vec()), x, shape)
    }

    pub fn transpose(&mut self, x: ValueId, order: &[usize]) -> ValueId {
        let shape: Vec<Dim> = order.iter().map(|&axis| self[x].shape()[axis].clone()).collect();
        self.view(Prim::Transpose(order.to_vec()), x, &shape)
    }

    fn as_transpose(&self, value: ValueId) -> Option<(ValueId, &[usize])> {
        let Prim::Transpose(order) = &self[value].prim else { return None };
        Some((self[value].operands[0], order))
    }
}

impl Index<ValueId> for Rewriter {
    type Output = Value;

    fn index(&self, value: ValueId) -> &Value {
        &self.program[value]
    }
}

/// Replaces a primitive that changes nothing by its operand.
fn drop_idle(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let x = *value.operands.first()?;
    let idle = match &value.prim {
        Prim::Reshape(_) | Prim::Broadcast(_) | Prim::Reduce(..) | Prim::Pad(_) => true,
        Prim::Map(Scalar::Cast(_)) | Prim::Bitcast(_) => true,
        Prim::Concat(_) => value.operands.len() == 1,
        Prim::Transpose(order) => order.is_sorted(),
        Prim::Slice(spans) => spans.iter().zip(rw[x].shape()).all(|(span, dim)| span.is_whole(dim)),
        _ => false,
    };
    (idle && rw[x].ty == value.ty).then_some(x)
}

/// Computes a small value from small constants. What fails is left for the run to report.
fn fold_small(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let small = |&x: &ValueId| rw[x].constant().filter(|tensor| tensor.len() <= MOST_FOLDED);
    if matches!(value.prim, Prim::Input(_) | Prim::Const(_) | Prim::Random { .. })
        || value.prim.has_further_results()
    {
        return None;
    }
    let operands: Vec<&Tensor> = value.operands.iter().map(small).collect::<Option<_>>()?;
    // A broadcast is left as it is, so that the rules still see the one number in it.
    let spreads = matches!(value.prim, Prim::Broadcast(_));
    // So is a tiny filter of bytes, which an integer kernel takes.
    let is_filter = value.shape().len() > 2
        && value.ty.fixed_count() > Some(1)
        && value.data_type() == DataType::Int32
        && quantized::widens_bytes(rw, value);
    if spreads || is_filter || !is_fixed(value) || value.ty.fixed_count()? > MOST_FOLDED {
        return None;
    }
    let shape = value.ty.fixed_shape()?;
    let folded =
        eval::apply(&value.prim, &operands, value.data_type(), &shape, &Sizes::default()).ok()?;
    Some(rw.add(Prim::Const(folded), &[], value.ty.clone()))
}

fn merge_reshapes(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Reshape(shape) = &value.prim else { return None };
    let middle = &rw[value.operands[0]];
    let source = matches!(middle.prim, Prim::Reshape(_)).then(|| middle.operands[0])?;
    Some(rw.reshape(source, shape))
}

/// Replaces a transpose of a transpose by a single one, or by none.
fn merge_transposes(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Transpose(outer) = &value.prim else { return None };
    let (source, inner) = rw.as_transpose(value.operands[0])?;
    let order: Vec<usize> = outer.iter().map(|&axis| inner[axis]).collect();
    Some(rw.transpose(source, &order))
}

/// Writes `(a' b)'` as `b' a`, which costs the same and is row-major, as a weight's gradient should be.
fn turn_product(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    const SWAP: [usize; 2] = [1, 0];
    let product = matches!(&value.prim, Prim::Transpose(order) if *order == SWAP)
        .then(|| &rw[value.operands[0]])?;
    let (Prim::MatMul, &[turned, b]) = (&product.prim, &product.operands[..]) else { return None };
    let (a, _) = rw.as_transpose(turned)?;
    let left = rw.transpose(b, &SWAP);
    Some(rw.add(Prim::MatMul, &[left, a], value.ty.clone()))
}

/// Reshapes a batch of matrices before it is transposed, where an earlier reshape may cancel.
fn reshape_first(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let Prim::Reshape(shape) = &value.prim else { return None };
    let (source, order) = rw.as_transpose(value.operands[0])?;
    let swapped = matrix_transpose(shape.len())?;
    let turned: Vec<Dim> = swapped.iter().map(|&axis| shape[axis].clone()).collect();
    let same_matrices = rw[source].shape().ends_with(&turned[turned.len() - 2..]);
    if !same_matrices || order != matrix_transpose(order.len())? {
        return None;
    }
    let reshaped = rw.reshape(source, &turned);
    Some(rw.transpose(reshaped, &swapped))
}

/// Takes one constant position as a slice, which moves nothing.
fn gather_as_slice(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (&Prim::Gather(axis), &[x, position]) = (&value.prim, &value.operands[..]) else {
        return None;
    };
    let (position, mut shape) = (number(&rw[position])? as i64, rw[x].shape().to_vec());
    if !(0..shape[axis].fixed()?).contains(&position) {
        return None;
    }
    let mut spans: Vec<Span> = shape.iter().map(|dim| Span::new(0, dim)).collect();
    (spans[axis], shape[axis]) = (Span::new(position, 1), Dim::ONE);
    let slice = rw.view(Prim::Slice(spans), x, &shape);
    Some(rw.reshape(slice, value.shape()))
}

/// Maps the operands of broadcasts, and broadcasts the result if it is still too small.
fn broadcast_last(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let is_broadcast = |&x: &ValueId| matches!(rw[x].prim, Prim::Broadcast(_));
    match value.prim {
        Prim::Broadcast(_) if is_broadcast(&value.operands[0]) => {
            let source = rw[value.operands[0]].operands[0];
            return Some(rw.view(value.prim.clone(), source, value.shape()));
        }
        ref prim if prim.is_elementwise() && value.operands.iter().any(is_broadcast) => {}
        _ => return None,
    }
    let source = |x: &ValueId| if is_broadcast(x) { rw[*x].operands[0] } else { *x };
    let operands: Vec<ValueId> = value.operands.iter().map(source).collect();
    let rank = operands.iter().map(|&x| rw[x].shape().len()).max()?;
    let mut shape = vec![Dim::ONE; rank];
    for &x in &operands {
        let dims = rw[x].shape().iter().rev().zip(value.shape().iter().rev());
        for (joint, (dim, full)) in shape.iter_mut().rev().zip(dims) {
            if !dim.is_one() {
                *joint = full.clone();
            }
        }
    }
    let small = rw.add(value.prim.clone(), &operands, Type::new(value.data_type(), shape));
    Some(rw.view(Prim::Broadcast(value.shape().to_vec()), small, value.shape()))
}

/// Moves the transpose that follows a channels-last convolution past the maps after it, so that
/// they can join the convolution and the transpose can cancel the next one's.
fn transpose_last(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let moves = value.prim.is_elementwise() && !quantized::widens_bytes(rw, value);
    let rank = moves.then(|| value.shape().len())?;
    let mut transposes = value.operands.iter().filter_map(|&x| rw.as_transpose(x));
    let (_, order) = transposes.find(|(x, _)| rw.lineage[x.index()] == Lineage::Window)?;
    // Other data would be turned away from the layout that it has, as in a norm over the channels.
    let follows = |&x: &ValueId| {
        rw.lineage[x.index()] == Lineage::Constant
            || rw.as_transpose(x).is_some_and(|t| t.1 == order)
    };
    if order.len() != rank || !value.operands.iter().all(follows) {
        return None;
    }
    let order = order.to_vec();
    let mut inverse = vec![0; rank];
    order.iter().enumerate().for_each(|(axis, &from)| inverse[from] = axis);
    let mut operands = value.operands.clone();
    for x in &mut operands {
        if rw[*x].ty.fixed_count() != Some(1) {
            let ranked = rw.with_rank(*x, rank);
            *x = rw.transpose(ranked, &inverse);
        }
    }
    let shape: Vec<Dim> = inverse.iter().map(|&axis| value.shape()[axis].clone()).collect();
    // An operand that was just transposed must not start this rule, the last, again.
    let ty = Type::new(value.data_type(), shape);
    let inner = rw.add_by(&RULES[..RULES.len() - 1], Value { operands, ty, ..value.clone() });
    Some(rw.transpose(inner, &order))
}

/// Drops `* 1`, `/ 1`, `- 0` and a choice that is already made. A float `+ 0` turns -0 into 0.
fn drop_neutral(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let is = |x: ValueId, n: f64| number(&rw[x]).is_some_and(|x| x.to_bits() == n.to_bits());
    let Prim::Map(scalar) = value.prim else { return None };
    let whole = value.data_type().is_integer();
    let kept = match (scalar, &value.operands[..]) {
        (Scalar::Mul | Scalar::Div | Scalar::Pow, &[x, c]) if is(c, 1.0) => x,
        (Scalar::Mul, &[c, x]) if is(c, 1.0) => x,
        (Scalar::Sub, &[x, c]) if is(c, 0.0) => x,
        (Scalar::Add, &[x, c] | &[c, x]) if whole && is(c, 0.0) => x,
        (Scalar::Select, &[c, x, _]) if is(c, 1.0) => x,
        (Scalar::Select, &[c, _, x]) if is(c, 0.0) => x,
        _ => return None,
    };
    Some(rw.view(Prim::Broadcast(value.shape().to_vec()), kept, value.shape()))
}

/// Drops a gain of ones and a bias of zeros, with which PyTorch writes a group norm.
fn drop_neutral_affine(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (Prim::Composite(Composite::Norm(norm)), &[x, gain, bias]) =
        (&value.prim, &value.operands[..])
    else {
        return None;
    };
    let is_all = |parameter: ValueId, number: f64| {
        rw[parameter]
            .constant()
            .and_then(Tensor::to_f64s)
            .is_some_and(|all| all.iter().all(|&x| x == number))
    };
    let bare = || Composite::Norm(Norm { has_gain: false, has_bias: false, ..norm.clone() });
    (is_all(gain, 1.0) && is_all(bias, 0.0)).then(|| rw.add(bare().into(), &[x], value.ty.clone()))
}

/// Writes squares and cubes as products.
fn expand_power(rw: &mut Rewriter, value: &Value) -> Option<ValueId> {
    let (Prim::Map(Scalar::Pow), &[x, power]) = (&value.prim, &value.operands[..]) else {
        return None;
    };
    let power = number(&rw[power]).filter(|_| rw[x].ty == value.ty)?;
    let cube = power == 3.0 && value.data_type().size() >= 4;
    let mut times_x = |y| rw.add(Prim::Map(Scalar::Mul), &[y, x], value.ty.clone());
    let square = (power == 2.0 || cube).then(|| times_x(x))?;
    Some(if cube { times_x(square) } else { square })
}
