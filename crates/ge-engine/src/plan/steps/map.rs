//! Element-wise operations, fused into one pass over memory.
#![allow(unsafe_code)]

use ge_ir::{DataType, Result};
use ge_kernels::ElementType;
use ge_kernels::map::{self as kernel, MAX_RESULTS, MAX_VALUES, MapBuilder, MapLayout, Op};
use ge_prim::{Composite, Gate, Prim, Scalar, Type, ValueId};
use smallvec::SmallVec;

use crate::plan::analysis::{Analysis, rounding};
use crate::plan::frame::{BoundView, Frame};
use crate::plan::patterns::Fusion;
use crate::plan::schedule::Scheduler;
use crate::plan::view::{View, row_major};

/// A step's name lists no more operations than this.
const MOST_NAMED: usize = 8;

#[derive(Clone, Copy)]
enum MapFunction {
    Apply(Op),
    Cast(ElementType),
    Dequantize,
    Quantize(ElementType),
}

/// One instruction of a fused map.
pub struct Operation {
    function: MapFunction,
    pub operands: SmallVec<[ValueId; 4]>,
}

impl Operation {
    /// How to compute a value, if it is element-wise.
    pub fn of(graph: &Analysis, id: ValueId) -> Option<Self> {
        let (value, mut operands) = (&graph[id], graph[id].operands.clone());
        // A cast rounds by itself.
        if let (Prim::Map(Scalar::Cast(target)), [x]) = (&value.prim, &mut operands[..])
            && graph[*x].prim == Composite::Rounded(*target).into()
            && graph.uses(*x) == 1
        {
            *x = graph[*x].operands[0];
        }
        let function = match value.prim {
            Prim::Composite(Composite::Rounded(DataType::Float16)) => {
                MapFunction::Apply(Op::RoundToF16)
            }
            Prim::Composite(Composite::Rounded(_)) => MapFunction::Apply(Op::RoundToBf16),
            Prim::Composite(Composite::Dequantize) => MapFunction::Dequantize,
            Prim::Composite(Composite::Quantize(target)) => MapFunction::Quantize(element(target)),
            Prim::Map(scalar) => function(scalar),
            Prim::Composite(Composite::Gated(gate)) => MapFunction::Apply(match gate {
                Gate::Gelu => Op::Gelu,
                Gate::GeluTanh => Op::GeluTanh,
                Gate::Silu => Op::Silu,
                Gate::HardSwish => Op::HardSwish,
            }),
            _ => return None,
        };
        Some(Self { function, operands })
    }
}

/// Maps of one shape, of which only the root is read by other steps.
pub struct FusedMap {
    /// The root, and then any other values that the program returns.
    results: Vec<MapResult>,
    /// From the root backwards.
    operations: Vec<(ValueId, Operation)>,
    inputs: Vec<ValueId>,
}

pub struct MapResult {
    pub value: ValueId,
    /// The program's input of which it is the next value, if it may be written there.
    pub replaces: Option<usize>,
}

impl FusedMap {
    pub fn new(root: ValueId) -> Self {
        let results = vec![MapResult { value: root, replaces: None }];
        Self { results, operations: Vec::new(), inputs: Vec::new() }
    }

    pub fn root(&self) -> ValueId {
        self.results[0].value
    }

    pub fn results_mut(&mut self) -> &mut [MapResult] {
        &mut self.results
    }

    /// A smaller value stays apart, or it would be computed anew wherever it is broadcast.
    pub fn admits(&self, graph: &Analysis, value: ValueId) -> bool {
        let has_room = self.operations.len() + self.inputs.len() + 3 <= MAX_VALUES;
        let (part, whole) = (graph.shape(value), graph.shape(self.root()));
        if graph.is_returned(value) {
            let can_return = graph.is_returned(self.root()) && self.results.len() < MAX_RESULTS;
            return has_room && can_return && part == whole;
        }
        has_room && whole.strip_suffix(part).is_some_and(|rest| rest.iter().all(|dim| dim.is_one()))
    }

    pub fn add(&mut self, graph: &Analysis, value: ValueId, operation: Operation) {
        if graph.is_returned(value) && value != self.root() {
            self.results.push(MapResult { value, replaces: None });
        }
        self.inputs.retain(|&input| input != value);
        for operand in &operation.operands {
            if !self.inputs.contains(operand) {
                self.inputs.push(*operand);
            }
        }
        self.operations.push((value, operation));
    }

    /// Adds the operations to a builder whose inputs are `known`, and gives the results.
    fn build(&self, builder: &mut MapBuilder, mut known: Vec<ValueId>) -> Vec<kernel::MapValue> {
        let mut values: Vec<_> = (0..known.len()).map(|input| builder.input(input)).collect();
        let place = |known: &[ValueId], x: ValueId| known.iter().position(|&known| known == x);
        for (value, Operation { function, operands }) in self.operations.iter().rev() {
            let operands: SmallVec<[_; 3]> =
                operands.iter().filter_map(|&x| Some(values[place(&known, x)?])).collect();
            values.push(match *function {
                MapFunction::Apply(op) => builder.apply(op, &operands).expect("types were checked"),
                MapFunction::Cast(element) => builder.cast(operands[0], element),
                MapFunction::Dequantize => builder.dequantize([0, 1, 2].map(|k| operands[k])),
                MapFunction::Quantize(to) => builder.quantize([0, 1, 2].map(|k| operands[k]), to),
            });
            known.push(*value);
        }
        self.results
            .iter()
            .filter_map(|result| Some(values[place(&known, result.value)?]))
            .collect()
    }

    /// The step of a map that has several results, or that may write over its inputs.
    fn updating_step(&self, s: &mut Scheduler, known: Vec<ValueId>, inputs: Vec<View>) -> View {
        let mut builder = builder_for(&inputs);
        let results = self.build(&mut builder, known);
        let (program, order) = (builder.finish_several(&results), row_major(inputs[0].rank()));
        let typed = |result: &MapResult| (s.graph[result.value].ty.clone(), order.clone());
        let types: Vec<_> = self.results.iter().map(typed).collect();
        let run = move |frame: &Frame, results: &mut [&mut [u8]]| {
            let outputs: SmallVec<[_; MAX_RESULTS]> =
                results.iter_mut().map(|result| result.as_mut_ptr()).collect();
            let (layout, mut addresses) = operands(frame);
            // An input that a result replaces is read through that result.
            for address in &mut addresses {
                if let Some(output) = outputs.iter().find(|output| output.addr() == address.addr())
                {
                    *address = output.cast_const();
                }
            }
            // SAFETY: each input is a view of the results' shape: in another buffer, or row-major
            // and all of the buffer that a result of its type replaces.
            unsafe { program.run_several(&layout, &addresses, &outputs) };
            Ok(())
        };
        let first = s.step_with_results(self.root(), self.name(), inputs, &types, run);
        for (result, view) in self.results.iter().zip(s.results_of(self.root())) {
            if let Some(input) = result.replaces {
                s.allow_replacing(input, &view);
            }
            s.define(result.value, view);
        }
        first
    }
}

impl Fusion for FusedMap {
    fn name(&self) -> String {
        let names =
            self.operations.iter().rev().filter_map(|(_, operation)| match operation.function {
                MapFunction::Apply(Op::RoundToF16 | Op::RoundToBf16) => None,
                MapFunction::Apply(op) => Some(format!("{op:?}").to_lowercase()),
                MapFunction::Cast(_) => Some("cast".to_owned()),
                MapFunction::Dequantize => Some("dequantize".to_owned()),
                MapFunction::Quantize(_) => Some("quantize".to_owned()),
            });
        let names: Vec<String> = names.collect();
        match names.len() {
            0 => "round to 16 bits".to_owned(),
            1..=MOST_NAMED => names.join("+"),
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
        if !matches!(self.results[..], [MapResult { replaces: None, .. }]) {
            return Ok(self.updating_step(s, known, views));
        }
        if let ([_], [view], Some(half)) =
            (&self.operations[..], &views[..], rounding(&s.graph[root]))
            && is_private(s.graph, known[0])
            && s.round_last_step(view, half)
        {
            return Ok(view.clone());
        }
        // The result keeps the layout of its inputs, such as channels last, if they agree.
        let mut orders = views.iter().filter(|view| !view.is_broadcast()).map(View::order);
        let first = orders.next().filter(|_| !s.graph.is_returned(root));
        let order = first.filter(|first| orders.all(|order| order == *first));
        let order = order.unwrap_or_else(|| s.wanted_order(root));
        Ok(step(s, self.name(), views, &s.graph.program[root].ty, &order, |builder| {
            self.build(builder, known)[0]
        }))
    }
}

/// Whether the value has one reader, and all of a kernel's result to itself.
fn is_private(graph: &Analysis, mut value: ValueId) -> bool {
    while graph.uses(value) == 1
        && matches!(graph[value].prim, Prim::Reshape(_) | Prim::Transpose(_))
    {
        value = graph[value].operands[0];
    }
    let is_computed =
        matches!(graph[value].prim, Prim::Composite(_) | Prim::MatMul | Prim::Reduce(..));
    is_computed && graph.uses(value) == 1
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
    let mut builder = builder_for(&inputs);
    let result = build(&mut builder);
    let program = builder.finish(result);
    let shape = ty.shape.as_deref().unwrap_or_default();
    let inputs = inputs.iter().map(|input| input.broadcast(shape).transpose(order)).collect();
    s.step_in(order, name, inputs, ty, move |frame, result| {
        let (layout, addresses) = operands(frame);
        // SAFETY: each input is a view of the result's shape, in another buffer.
        unsafe { program.run(&layout, &addresses, result.as_mut_ptr()) };
        Ok(())
    })
}

fn builder_for(inputs: &[View]) -> MapBuilder {
    MapBuilder::new(&inputs.iter().map(|input| element(input.data_type)).collect::<Vec<_>>())
}

/// How a step's inputs lie in this run, and where.
#[inline(always)]
fn operands(frame: &Frame) -> (MapLayout, SmallVec<[*const u8; MAX_VALUES]>) {
    let inputs: SmallVec<[BoundView; MAX_VALUES]> = frame.inputs().collect();
    let layout = MapLayout::new(inputs[0].shape, inputs.len(), |k, axis| inputs[k].strides[axis]);
    (layout, inputs.iter().map(|input| input.address).collect())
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
