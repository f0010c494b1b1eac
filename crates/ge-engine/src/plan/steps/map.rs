//! Element-wise operations, fused into one pass over memory.
#![allow(unsafe_code)]

use ge_ir::{DataType, Result};
use ge_kernels::ElementType;
use ge_kernels::map::{self as kernel, MAX_VALUES, MapBuilder, MapLayout, Op};
use ge_prim::{Composite, Gate, Prim, Scalar, Type, Value, ValueId};
use smallvec::SmallVec;

use crate::plan::analysis::Analysis;
use crate::plan::frame::BoundView;
use crate::plan::patterns::Fusion;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// A step's name lists no more operations than this.
const MOST_NAMED: usize = 8;

#[derive(Clone, Copy)]
enum MapFunction {
    Apply(Op),
    Cast(ElementType),
}

/// One instruction of a fused map.
pub struct Operation {
    function: MapFunction,
    pub operands: SmallVec<[ValueId; 4]>,
}

impl Operation {
    /// How to compute a value, if it is element-wise.
    pub fn of(value: &Value) -> Option<Self> {
        let function = match value.prim {
            Prim::Map(scalar) => function(scalar),
            Prim::Composite(Composite::Gated(gate)) => MapFunction::Apply(match gate {
                Gate::Gelu => Op::Gelu,
                Gate::GeluTanh => Op::GeluTanh,
                Gate::Silu => Op::Silu,
                Gate::HardSwish => Op::HardSwish,
            }),
            _ => return None,
        };
        Some(Self { function, operands: value.operands.clone() })
    }
}

/// Maps of one shape, of which only the root is read from outside.
pub struct FusedMap {
    root: ValueId,
    /// From the root backwards.
    operations: Vec<(ValueId, Operation)>,
    inputs: Vec<ValueId>,
}

impl FusedMap {
    pub fn new(root: ValueId) -> Self {
        Self { root, operations: Vec::new(), inputs: Vec::new() }
    }

    pub fn root(&self) -> ValueId {
        self.root
    }

    /// A smaller value stays apart, or it would be computed anew wherever it is broadcast.
    pub fn admits(&self, graph: &Analysis, value: ValueId) -> bool {
        let has_room = self.operations.len() + self.inputs.len() + 3 <= MAX_VALUES;
        let (part, whole) = (graph.shape(value), graph.shape(self.root));
        has_room && whole.strip_suffix(part).is_some_and(|rest| rest.iter().all(|dim| dim.is_one()))
    }

    pub fn add(&mut self, value: ValueId, operation: Operation) {
        self.inputs.retain(|&input| input != value);
        for operand in &operation.operands {
            if !self.inputs.contains(operand) {
                self.inputs.push(*operand);
            }
        }
        self.operations.push((value, operation));
    }
}

impl Fusion for FusedMap {
    fn name(&self) -> String {
        let names = self.operations.iter().rev().map(|(_, operation)| match operation.function {
            MapFunction::Apply(op) => format!("{op:?}").to_lowercase(),
            MapFunction::Cast(_) => "cast".to_owned(),
        });
        match self.operations.len() {
            ..=MOST_NAMED => names.collect::<Vec<_>>().join("+"),
            count => format!("map of {count}"),
        }
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.inputs.clone()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let mut known = self.inputs();
        known.sort_unstable();
        let shape = s.graph.shape(root);
        let views = known.iter().map(|&input| Ok(s.view(input)?.broadcast(shape)));
        let views: Vec<View> = views.collect::<Result<_>>()?;
        // The result keeps the layout of its inputs, such as channels last, if they agree.
        let mut orders = views.iter().filter(|view| !view.is_broadcast()).map(View::order);
        let first = orders.next().filter(|_| !s.graph.is_returned(root));
        let order = first.filter(|first| orders.all(|order| order == *first));
        let order = order.unwrap_or_else(|| s.wanted_order(root));
        Ok(step(s, self.name(), views, &s.graph.program[root].ty, &order, |builder| {
            let mut values: Vec<_> = (0..known.len()).map(|input| builder.input(input)).collect();
            for (value, Operation { function, operands }) in self.operations.iter().rev() {
                let find = |x| known.iter().position(|known| known == x).map(|at| values[at]);
                let operands: SmallVec<[_; 3]> = operands.iter().filter_map(find).collect();
                values.push(match *function {
                    MapFunction::Apply(op) => {
                        builder.apply(op, &operands).expect("types were checked")
                    }
                    MapFunction::Cast(element) => builder.cast(operands[0], element),
                });
                known.push(*value);
            }
            values[values.len() - 1]
        }))
    }
}

/// Adds a step that runs what `build` makes of `inputs`, which broadcast to the shape of `ty`.
pub fn step(
    s: &mut Scheduler,
    name: impl Into<String>,
    inputs: Vec<View>,
    ty: &Type,
    order: &[usize],
    build: impl FnOnce(&mut MapBuilder) -> kernel::MapValue,
) -> View {
    let elements: Vec<ElementType> = inputs.iter().map(|input| element(input.data_type)).collect();
    let mut builder = MapBuilder::new(&elements);
    let result = build(&mut builder);
    let program = builder.finish(result);
    let shape = ty.shape.as_deref().unwrap_or_default();
    let inputs = inputs.iter().map(|input| input.broadcast(shape).transpose(order)).collect();
    s.step_in(order, name, inputs, ty, move |frame, result| {
        let inputs: SmallVec<[BoundView; MAX_VALUES]> = frame.inputs().collect();
        let layout =
            MapLayout::new(inputs[0].shape, inputs.len(), |k, axis| inputs[k].strides[axis]);
        let addresses: SmallVec<[_; MAX_VALUES]> =
            inputs.iter().map(|input| input.address).collect();
        // SAFETY: each input is a view of the result's shape, in another buffer.
        unsafe { program.run(&layout, &addresses, result.as_mut_ptr()) };
        Ok(())
    })
}

pub fn element(data_type: DataType) -> ElementType {
    match data_type {
        DataType::Bool => ElementType::Bool,
        DataType::Int8 => ElementType::I8,
        DataType::Int16 => ElementType::I16,
        DataType::Int32 => ElementType::I32,
        DataType::Int64 => ElementType::I64,
        DataType::UInt8 => ElementType::U8,
        DataType::UInt16 => ElementType::U16,
        DataType::UInt32 => ElementType::U32,
        DataType::UInt64 => ElementType::U64,
        DataType::Float16 => ElementType::F16,
        DataType::BFloat16 => ElementType::Bf16,
        DataType::Float32 => ElementType::F32,
        DataType::Float64 => ElementType::F64,
        _ => unreachable!("no map takes {data_type}"),
    }
}

fn function(scalar: Scalar) -> MapFunction {
    macro_rules! namesakes {
        ($($name:ident)*) => {
            match scalar {
                Scalar::Cast(target) => MapFunction::Cast(element(target)),
                $(Scalar::$name => MapFunction::Apply(Op::$name),)*
            }
        };
    }
    namesakes! {
        Neg Abs Sign Not Floor Ceil Round Trunc Sqrt Exp Expm1 Log Log1p Sin Cos Tan Asin Acos Atan
        Sinh Cosh Tanh Asinh Acosh Atanh Erf Sigmoid Add Sub Mul Div Rem FloorDiv FloorMod Pow Max
        Min And Or Xor Shl Shr Atan2 Eq Ne Lt Le Select
    }
}
