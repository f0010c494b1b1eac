//! From operations on values to instructions on registers.

use smallvec::{SmallVec, smallvec};

use super::chain::{Action, Link};
use super::loops::{self, MapLoop};
use super::{
    Instruction, MAX_RESULTS, MAX_VALUES, MapProgram, Op, REGISTERS, TILE_BYTES, Work, casts, table,
};
use crate::ElementType;

/// The work in one thread's task.
const PIECE_ADDITIONS: usize = 40_000;

/// An input or a result inside a program that is being built.
#[derive(Clone, Copy, Debug)]
pub struct MapValue {
    index: u8,
    element: ElementType,
}

#[derive(Clone, Copy)]
enum Function {
    Loop(MapLoop),
    Link(Action),
}

impl Function {
    fn find(op: Op, element: ElementType) -> Option<Function> {
        let action = Action::of(op).filter(|_| element == ElementType::F32);
        action.map(Function::Link).or_else(|| loops::find(op, element).map(Function::Loop))
    }
}

/// Operands that a function does not take repeat the first.
type Computation = (Function, [u8; 3]);

/// Builds a [`MapProgram`] of at most [`MAX_VALUES`] inputs and operations.
pub struct MapBuilder {
    inputs: usize,
    /// The type of each input, then of each operation's result.
    elements: Vec<ElementType>,
    operations: Vec<Computation>,
    cost: usize,
}

impl MapBuilder {
    pub fn new(inputs: &[ElementType]) -> Self {
        let elements = inputs.to_vec();
        Self { inputs: inputs.len(), elements, operations: Vec::new(), cost: inputs.len() }
    }

    pub fn input(&self, index: usize) -> MapValue {
        MapValue { index: index as u8, element: self.elements[..self.inputs][index] }
    }

    /// Returns `None` if `op` has no meaning for the operands' type.
    pub fn apply(&mut self, op: Op, operands: &[MapValue]) -> Option<MapValue> {
        let element = operands.last()?.element;
        let result = |element| if op.compares() { ElementType::Bool } else { element };
        self.cost += op.cost();
        if let Some(function) = Function::find(op, element) {
            return Some(self.emit(function, operands, result(element)));
        }
        let wide = element.widened();
        let function = Function::find(op, wide)?;
        let operands: Vec<MapValue> = operands.iter().map(|&x| self.cast(x, wide)).collect();
        let value = self.emit(function, &operands, result(wide));
        Some(self.cast(value, result(element)))
    }

    /// Converts as Rust's `as` does; whatever is not zero is true.
    pub fn cast(&mut self, mut x: MapValue, to: ElementType) -> MapValue {
        while x.element != to {
            let (element, run) = casts::hop(x.element, to);
            self.cost += 1;
            x = match run {
                Some(run) => self.emit(Function::Loop(run), &[x], element),
                None => MapValue { element, ..x },
            };
        }
        x
    }

    /// `(x - zero) * scale` in `f32`, of a byte `x`.
    pub fn dequantize(&mut self, operands: [MapValue; 3]) -> MapValue {
        self.cost += 2;
        let run = casts::dequantize(operands[0].element);
        self.emit(Function::Loop(run), &operands, ElementType::F32)
    }

    /// `round(x / scale) + zero` in `f32`, cast to a byte.
    pub fn quantize(&mut self, operands: [MapValue; 3], to: ElementType) -> MapValue {
        self.cost += 5;
        self.emit(Function::Loop(casts::quantize(to)), &operands, to)
    }

    fn emit(
        &mut self,
        function: Function,
        operands: &[MapValue],
        element: ElementType,
    ) -> MapValue {
        let index = u8::try_from(self.elements.len()).expect("a program has few values");
        let operands = [0, 1, 2].map(|k| operands.get(k).unwrap_or(&operands[0]).index);
        self.operations.push((function, operands));
        self.elements.push(element);
        MapValue { index, element }
    }

    pub fn finish(mut self, result: MapValue) -> MapProgram {
        if self.operations.is_empty() || usize::from(result.index) + 1 != self.elements.len() {
            self.copy(result);
        }
        self.ending_in(&[result])
    }

    /// A program that stores each tile of its results only when it has read all it needs of the
    /// inputs, so that a result may take an input's place.
    pub fn finish_several(mut self, results: &[MapValue]) -> MapProgram {
        assert!((1..=MAX_RESULTS).contains(&results.len()), "too many results, or none");
        let computed: Vec<MapValue> = results
            .iter()
            .map(|&x| if usize::from(x.index) < self.inputs { self.copy(x) } else { x })
            .collect();
        for result in computed {
            self.copy(result);
        }
        self.ending_in(results)
    }

    fn copy(&mut self, x: MapValue) -> MapValue {
        self.emit(Function::Loop(loops::copy(x.element.width())), &[x], x.element)
    }

    /// The last operations give the results, one each.
    fn ending_in(self, results: &[MapValue]) -> MapProgram {
        let mut instructions = self.instructions();
        let registers = self.assign_registers(&mut instructions, results.len());
        assert!(registers <= REGISTERS, "a program has at most {MAX_VALUES} values");
        let widest = self.elements.iter().map(|element| element.width()).max().unwrap_or(1);
        let tile = TILE_BYTES / widest;
        let is_costly = results.len() == 1 && self.cost - self.inputs >= table::LEAST_COST;
        let bytes = (0..self.inputs)
            .filter(|&k| matches!(self.elements[k], ElementType::I8 | ElementType::U8));
        MapProgram {
            costly_bytes: bytes.map(|k| u64::from(is_costly) << k).sum(),
            widths: self.elements[..self.inputs].iter().map(|element| element.width()).collect(),
            result_widths: results.iter().map(|result| result.element.width()).collect(),
            instructions,
            registers,
            tile,
            piece: (PIECE_ADDITIONS / self.cost.max(1)).next_multiple_of(tile),
        }
    }

    /// Joins an operation to the chain before it if it alone needs that chain's result.
    fn instructions(&self) -> Vec<Instruction> {
        let mut last_use = vec![0; self.elements.len()];
        for (result, (_, operands)) in (self.inputs as u8..).zip(&self.operations) {
            operands.iter().for_each(|&x| last_use[usize::from(x)] = result);
        }
        let mut instructions: Vec<Instruction> = Vec::new();
        for (result, &(function, operands)) in (self.inputs as u8..).zip(&self.operations) {
            let [a, b, _] = operands;
            if let Function::Link(action) = function
                && let Some(Instruction { work: Work::Chain(first, links), result: running }) =
                    instructions.last_mut()
                && last_use[usize::from(*running)] == result
                && let Some(link) = link(action, [a, b], *running, *first)
            {
                links.push(link);
                *running = result;
                continue;
            }
            let work = match function {
                Function::Loop(run) => Work::Loop(run, operands),
                Function::Link(action) => Work::Chain(a, smallvec![Link { action, operand: b }]),
            };
            instructions.push(Instruction { work, result });
        }
        instructions
    }

    /// Replaces values by registers, and counts those. The inputs keep the first ones, and the
    /// outputs have those after them.
    fn assign_registers(&self, instructions: &mut [Instruction], outputs: usize) -> usize {
        let mut last_use = vec![0; self.elements.len()];
        for (at, instruction) in instructions.iter_mut().enumerate() {
            instruction.work.operands().into_iter().for_each(|x| last_use[usize::from(*x)] = at);
        }
        let mut register: Vec<u8> = (0..=u8::MAX).collect();
        let (mut free, mut registers) = (Vec::new(), (self.inputs + outputs) as u8);
        let first_store = instructions.len() - outputs;
        for (at, Instruction { work, result }) in instructions.iter_mut().enumerate() {
            // Taken before the operands' are freed, so that nothing reads what it writes.
            let output = at.checked_sub(first_store).map(|k| (self.inputs + k) as u8);
            let taken = output.or_else(|| free.pop()).unwrap_or_else(|| {
                registers += 1;
                registers - 1
            });
            register[usize::from(*result)] = taken;
            *result = taken;
            for operand in work.operands() {
                let value = usize::from(*operand);
                *operand = register[value];
                if value >= self.inputs && last_use[value] == at && !free.contains(operand) {
                    free.push(*operand);
                }
            }
        }
        registers.into()
    }
}

/// The link for an operation on `operands`, of which one is `running`. One with no other operand
/// names `unused`.
fn link(action: Action, operands: [u8; 2], running: u8, unused: u8) -> Option<Link> {
    let (action, operand) = match (action, operands.map(|x| x == running)) {
        (_, [true, false]) => (action, operands[1]),
        (_, [false, true]) => (action.swapped(), operands[0]),
        (Action::Mul, _) => (Action::Square, unused),
        _ if action.is_unary() => (action, unused),
        _ => return None,
    };
    Some(Link { action, operand })
}

impl Work {
    fn operands(&mut self) -> SmallVec<[&mut u8; 8]> {
        match self {
            Work::Loop(_, operands) => operands.iter_mut().collect(),
            Work::Chain(first, links) => {
                links.iter_mut().map(|link| &mut link.operand).chain([first]).collect()
            }
        }
    }
}
