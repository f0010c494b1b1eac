//! Facts about a program's values, and the questions that patterns ask of them.

use std::ops::Index;

use ge_ir::DataType;
use ge_kernels::Half;
use ge_prim::{Composite, Dim, Prim, Program, Scalar, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::view::matrix_transpose;

/// Folding may make a constant larger than its operands up to this many elements.
const MOST_GROWN: usize = 1 << 20;

/// Whether values computed from constants count as constants.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Folding {
    On,
    /// For the plan that computes them.
    Off,
}

/// What a value depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependence {
    /// Computed once, if a step asks for it.
    Constant,
    /// Computed in each run, from constants and sizes alone.
    Sized,
    Data,
}

pub(super) struct Analysis<'a> {
    pub program: &'a Program,
    kinds: Vec<Dependence>,
    uses: Vec<u32>,
    returned: Vec<bool>,
    last_readers: Vec<Option<ValueId>>,
    /// The values of which a further result is read.
    picked: FxHashSet<ValueId>,
    /// While composites are sought: the values whose rounding has been hidden.
    pub rounded: FxHashMap<ValueId, Half>,
}

impl<'a> Analysis<'a> {
    pub fn new(program: &'a Program, folding: Folding) -> Self {
        let count = program.values.len();
        let picks = program.values.iter().filter(|value| matches!(value.prim, Prim::Result(_)));
        let mut this = Self {
            program,
            kinds: Vec::new(),
            uses: vec![0; count],
            returned: vec![false; count],
            last_readers: vec![None; count],
            picked: picks.map(|value| value.operands[0]).collect(),
            rounded: FxHashMap::default(),
        };
        for (id, value) in program.iter() {
            let operands = value.operands.iter().map(|&operand| this.kind(operand)).max();
            this.kinds.push(match (&value.prim, operands.unwrap_or(Dependence::Constant)) {
                (Prim::Const(_), _) => Dependence::Constant,
                (Prim::Input(_) | Prim::Random { .. } | Prim::Loop(_), _) => Dependence::Data,
                _ if this.has_further_readers(id) => Dependence::Data,
                (_, Dependence::Constant)
                    if folding == Folding::On && is_worth_folding(program, value) =>
                {
                    Dependence::Constant
                }
                (_, kind) => kind.max(Dependence::Sized),
            });
            for operand in &value.operands {
                this.uses[operand.index()] += 1;
                this.last_readers[operand.index()] = Some(id);
            }
        }
        for output in &program.outputs {
            this.uses[output.index()] += 1;
            this.returned[output.index()] = true;
        }
        this
    }

    pub fn kind(&self, value: ValueId) -> Dependence {
        self.kinds[value.index()]
    }

    pub fn is_constant(&self, value: ValueId) -> bool {
        self.kind(value) == Dependence::Constant
    }

    /// How many operands and outputs are this value.
    pub fn uses(&self, value: ValueId) -> usize {
        self.uses[value.index()] as usize
    }

    /// The value that reads this one, if nothing else does.
    pub fn sole_reader(&self, value: ValueId) -> Option<ValueId> {
        self.last_readers[value.index()].filter(|_| self.uses(value) == 1)
    }

    /// Whether any primitive has this value as an operand.
    pub fn is_read(&self, value: ValueId) -> bool {
        self.last_readers[value.index()].is_some()
    }

    /// Whether a result of this value's primitive other than the first is read.
    pub fn has_further_readers(&self, value: ValueId) -> bool {
        self.picked.contains(&value)
    }

    pub fn is_returned(&self, value: ValueId) -> bool {
        self.returned[value.index()]
    }

    pub fn shape(&self, value: ValueId) -> &'a [Dim] {
        self.program[value].shape()
    }

    pub fn is_f32(&self, value: ValueId) -> bool {
        self[value].data_type() == DataType::Float32
    }

    /// The operands of a value, if it is that primitive.
    pub fn operands<const N: usize>(&self, value: ValueId, prim: &Prim) -> Option<[ValueId; N]> {
        self[value].operands[..].try_into().ok().filter(|_| self[value].prim == *prim)
    }

    pub fn unary(&self, value: ValueId, scalar: Scalar) -> Option<ValueId> {
        self.operands(value, &Prim::Map(scalar)).map(|[x]| x)
    }

    pub fn binary(&self, value: ValueId, scalar: Scalar) -> Option<[ValueId; 2]> {
        self.operands(value, &Prim::Map(scalar))
    }

    /// The operands of a commutative operation, in both orders.
    pub fn either(&self, value: ValueId, scalar: Scalar) -> impl Iterator<Item = [ValueId; 2]> {
        self.binary(value, scalar).into_iter().flat_map(|[a, b]| [[a, b], [b, a]])
    }

    /// The element of a constant that has only one.
    pub fn number(&self, value: ValueId) -> Option<f64> {
        number(&self[value])
    }

    /// `x` and `c` of `scalar(x, c)`, or of `scalar(c, x)` if that is the same.
    pub fn with_number(&self, value: ValueId, scalar: Scalar) -> Option<(ValueId, f64)> {
        let commutes = matches!(scalar, Scalar::Add | Scalar::Mul | Scalar::Max | Scalar::Min);
        let orders = self.either(value, scalar).take(1 + usize::from(commutes));
        let mut same_shape = orders.filter(|&[x, _]| self.shape(x) == self.shape(value));
        same_shape.find_map(|[x, c]| Some((x, self.number(c)?)))
    }

    /// `x` and the bounds of a maximum or a minimum with a number, or of one of each.
    pub fn clamped(&self, value: ValueId) -> Option<(ValueId, f64, f64)> {
        let (mut x, mut low, mut high) = (value, None, None);
        for _ in 0..2 {
            for (scalar, bound) in [(Scalar::Max, &mut low), (Scalar::Min, &mut high)] {
                if let (None, Some((inner, number))) = (&bound, self.with_number(x, scalar)) {
                    (x, *bound) = (inner, Some(number));
                }
            }
        }
        let (low, high) = (low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY));
        (x != value && low <= high).then_some((x, low, high))
    }

    /// The operand of a reshape that keeps that many of the last axes.
    pub fn reshaped(&self, value: ValueId, kept: usize) -> Option<ValueId> {
        let Prim::Reshape(shape) = &self[value].prim else { return None };
        let (x, last) = (self[value].operands[0], &shape[shape.len().checked_sub(kept)?..]);
        self.shape(x).ends_with(last).then_some(x)
    }

    /// The operand of a transpose that swaps the last two axes alone.
    pub fn transposed(&self, value: ValueId) -> Option<ValueId> {
        let order = matrix_transpose(self.shape(value).len())?;
        self.operands(value, &Prim::Transpose(order)).map(|[x]| x)
    }

    /// The user's node, for a log.
    pub fn place(&self, value: ValueId) -> String {
        match &self[value].origin {
            Some(origin) => format!("{} {:?}", origin.op_type, origin.name),
            None => format!("{value:?}"),
        }
    }

    /// Logs why a fusion was not made.
    pub fn missed<T>(&self, fusion: &str, value: ValueId, reason: &str) -> Option<T> {
        tracing::debug!("no {fusion} at {}: {reason}", self.place(value));
        None
    }
}

impl Index<ValueId> for Analysis<'_> {
    type Output = Value;

    fn index(&self, value: ValueId) -> &Value {
        &self.program[value]
    }
}

/// The element of a constant that has only one.
pub(super) fn number(value: &Value) -> Option<f64> {
    Some(value.constant().filter(|tensor| tensor.len() == 1)?.to_f64s()?[0])
}

pub(super) fn half_of(data_type: DataType) -> Option<Half> {
    match data_type {
        DataType::Float16 => Some(Half::F16),
        DataType::BFloat16 => Some(Half::Bf16),
        _ => None,
    }
}

/// The type that a value rounds its operand to, if that is what it does.
pub(super) fn rounding(value: &Value) -> Option<Half> {
    let Prim::Composite(Composite::Rounded(data_type)) = value.prim else { return None };
    half_of(data_type)
}

/// Whether each element is sure to be a value of that integer type.
pub(super) fn holds_only(
    values: &impl Index<ValueId, Output = Value>,
    mut x: ValueId,
    data_type: DataType,
) -> bool {
    const DEPTH: usize = 8;
    let (least, most) = data_type.integer_range().unwrap_or_default();
    let fits =
        |number: &f64| number.fract() == 0.0 && (least as f64..=most as f64).contains(number);
    for _ in 0..DEPTH {
        match &values[x].prim {
            _ if values[x].data_type() == data_type => return true,
            Prim::Const(tensor) => return tensor.to_f64s().is_some_and(|all| all.iter().all(fits)),
            Prim::Map(Scalar::Cast(DataType::Int32 | DataType::Float32))
            | Prim::Reshape(_)
            | Prim::Transpose(_)
            | Prim::Broadcast(_)
            | Prim::Slice(_) => x = values[x].operands[0],
            _ => break,
        }
    }
    false
}

/// Whether no symbol affects the primitive or its result.
pub(super) fn is_fixed(value: &Value) -> bool {
    value.ty.fixed_count().is_some()
        && value.prim.clone().dims_mut().iter().all(|dim| dim.fixed().is_some())
}

fn is_worth_folding(program: &Program, value: &Value) -> bool {
    let operands = value.operands.iter().filter_map(|&x| program[x].ty.fixed_count());
    let most = operands.fold(MOST_GROWN, usize::saturating_add);
    let most = if matches!(value.prim, Prim::Unpack(_)) { usize::MAX } else { most };
    is_fixed(value) && value.ty.fixed_count().is_some_and(|count| count <= most)
}
