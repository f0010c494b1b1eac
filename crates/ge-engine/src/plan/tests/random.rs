//! Random programs, rich in views, sharing and empty axes.

use ge_ir::{DataType, Tensor, TypeSet};
use ge_prim::{Dim, Prim, Program, Reduction, Scalar, Span, Type, Value, ValueId};

use super::{Dice, assert_agrees, parse, plan};

struct Generator {
    program: Program,
    dice: Dice,
    made: Vec<ValueId>,
}

impl Generator {
    fn add(&mut self, prim: Prim, operands: &[ValueId]) -> Option<ValueId> {
        self.program.add(prim, operands, None).ok()
    }

    fn shape(&self, x: ValueId) -> Vec<Dim> {
        self.program[x].shape().to_vec()
    }

    /// A recent value more often than an old one.
    fn operand(&mut self) -> ValueId {
        let recent = self.dice.pick(&[1, 2, 4, usize::MAX]).min(self.made.len());
        self.dice.pick(&self.made[self.made.len() - recent..])
    }

    /// A new input or constant.
    fn leaf(&mut self, data_type: DataType, shape: &[Dim]) -> Option<ValueId> {
        let ty = Type::new(data_type, shape);
        if let (Some(shape), 0) = (ty.fixed_shape(), self.dice.below(2)) {
            let tensor = self.dice.tensor(data_type, &shape);
            return self.add(Prim::Const(tensor), &[]);
        }
        let plain = |dim: &Dim| dim.terms().all(|(count, _)| count > 0);
        shape.iter().all(plain).then_some(())?;
        let prim = Prim::Input(self.program.inputs.len());
        let input = self.program.push(Value { prim, operands: [][..].into(), ty, origin: None });
        self.program.inputs.push(input);
        Some(input)
    }

    /// A value that broadcasts to the shape of `x`.
    fn partner(&mut self, x: ValueId, data_type: DataType) -> Option<ValueId> {
        let (shape, other) = (self.shape(x), self.operand());
        let mut pairs = self.program[other].shape().iter().rev().zip(shape.iter().rev());
        if pairs.all(|(a, b)| a == b || a.is_one()) && self.program[other].data_type() == data_type
        {
            return Some(other);
        }
        let first = self.dice.below(shape.len() + 1);
        let kept = shape[first..].iter().map(|dim| self.dice.pick(&[dim, dim, &Dim::ONE]).clone());
        let kept: Vec<Dim> = kept.collect();
        self.leaf(data_type, &kept)
    }

    fn positions(&mut self, shape: &[Dim], length: &Dim) -> Option<ValueId> {
        let length = length.fixed().filter(|&length| length > 0)?;
        let numbers = self.leaf(DataType::Int64, shape)?;
        let divisor = self.add(Prim::Const(Tensor::scalar(length)), &[])?;
        let indices = self.add(Prim::Map(Scalar::Rem), &[numbers, divisor])?;
        self.add(Prim::Index { length: length.into(), wrap: true }, &[indices])
    }

    fn next(&mut self) -> Option<ValueId> {
        use Scalar::*;
        let x = self.operand();
        let (mut shape, data_type) = (self.shape(x), self.program[x].data_type());
        let (rank, kind) = (shape.len(), self.dice.below(19));
        let axis = self.dice.below(rank.max(1));
        match kind {
            0 => {
                let scalar = self.dice.pick(&[Neg, Abs, Sign, Not, Floor, Ceil, Round, Trunc]);
                self.add(Prim::Map(scalar), &[x])
            }
            1..=3 => {
                let all =
                    [Add, Add, Add, Sub, Mul, Max, Min, And, Or, Xor, Shl, Shr, Eq, Ne, Lt, Le];
                let (scalar, y) = (self.dice.pick(&all), self.partner(x, data_type)?);
                let operands = self.dice.pick(&[[x, y], [y, x]]);
                self.add(Prim::Map(scalar), &operands)
            }
            4 => {
                let operands = [self.partner(x, DataType::Bool)?, x, self.partner(x, data_type)?];
                self.add(Prim::Map(Select), &operands)
            }
            5 => {
                let any = self.dice.pick(&TypeSet::REAL.iter().collect::<Vec<_>>());
                let target = self.dice.pick(&[any, DataType::Float32]);
                self.add(Prim::Map(Cast(target)), &[x])
            }
            6 => {
                shape.insert(axis, self.dice.pick(&[1, 2]).into());
                let mut ones = shape.clone();
                ones[axis] = Dim::ONE;
                let x = self.add(Prim::Reshape(ones), &[x])?;
                self.add(Prim::Broadcast(shape), &[x])
            }
            _ if rank == 0 => None,
            7 | 8 => {
                let mut order: Vec<usize> = (0..rank).collect();
                order.swap(axis, self.dice.below(rank));
                self.add(Prim::Transpose(order), &[x])
            }
            9 | 10 => {
                match shape[axis].exact_div(&2.into()) {
                    Some(half) if kind == 9 => drop(shape.splice(axis..=axis, [half, 2.into()])),
                    _ => {
                        let joined = shape.drain(axis..rank.min(axis + 2)).product();
                        shape.insert(axis, joined);
                    }
                }
                self.add(Prim::Reshape(shape), &[x])
            }
            11 => {
                let mut spans: Vec<Span> = shape.iter().map(|dim| Span::new(0, dim)).collect();
                spans[axis] = match shape[axis].exact_div(&2.into()) {
                    Some(half) if self.dice.below(2) == 0 => Span::new(&half, &half),
                    Some(half) => Span { step: 2, ..Span::new(0, half) },
                    None => Span { step: -1, ..Span::new(&shape[axis] - 1, &shape[axis]) },
                };
                self.add(Prim::Slice(spans), &[x])
            }
            12 => {
                shape[axis] = self.dice.below(3).into();
                let parts = [x, self.leaf(data_type, &shape)?, x];
                let first = self.dice.below(2);
                self.add(Prim::Concat(axis), &parts[first..])
            }
            13 => {
                let pads = (0..rank).map(|_| [0, 0].map(|_| self.dice.pick(&[0, 0, 1]).into()));
                let (pads, filler) = (pads.collect(), self.leaf(data_type, &[])?);
                self.add(Prim::Pad(pads), &[x, filler])
            }
            14 if shape[axis].fixed().is_some() && self.dice.below(3) == 0 => {
                let [largest, last] = [0, 0].map(|_| self.dice.below(2) == 0);
                self.add(Prim::ArgReduce { axis, largest, last }, &[x])
            }
            14 => {
                let how = self.dice.pick(&[Reduction::Sum, Reduction::Max, Reduction::Min]);
                let axes = (0..rank).filter(|_| self.dice.below(2) == 0).collect();
                self.add(Prim::Reduce(how, axes), &[x])
            }
            15 | 16 => {
                let batch = &shape[..self.dice.pick(&[0, rank.checked_sub(2)?])];
                let columns = self.dice.pick(&[1, 4, 19]).into();
                let right = [batch, &[shape[rank - 1].clone(), columns]].concat();
                let right = self.leaf(data_type, &right)?;
                self.add(Prim::MatMul, &[x, right])
            }
            17 => {
                let picked = self.dice.pick(&[vec![], vec![3.into()]]);
                let positions = self.positions(&picked, &shape[axis])?;
                self.add(Prim::Gather(axis), &[x, positions])
            }
            _ => {
                let length = std::mem::replace(&mut shape[axis], 2.into());
                let mut along = vec![Dim::ONE; rank];
                along[axis] = 2.into();
                let picked = self.dice.pick(&[along, shape.clone()]);
                let (positions, updates) =
                    (self.positions(&picked, &length)?, self.leaf(data_type, &shape)?);
                match self.dice.below(3) {
                    0 if picked == shape => self.add(Prim::GatherElements(axis), &[x, positions]),
                    _ => self.add(Prim::Scatter(axis, None), &[x, positions, updates]),
                }
            }
        }
    }
}

#[test]
fn random_programs_agree_with_the_reference_at_every_size() {
    for seed in 0..900 {
        let shape = ["3,2,4", "a,b,4", "a,6,b"][seed as usize % 3];
        let program = parse(&format!("x = input f32[{shape}]"));
        let mut generator = Generator { made: program.inputs.clone(), program, dice: Dice(seed) };
        while generator.made.len() < 12 {
            let next = generator.next();
            generator.made.extend(next);
        }
        generator.program.outputs = (0..3).map(|_| generator.operand()).collect();
        let Generator { mut program, mut dice, .. } = generator;
        program.prune();
        let plan = plan(&program);
        for symbols in [[3, 2], [1, 7], [2, 0]] {
            assert_agrees(&program, &plan, dice.inputs(&program, &symbols));
        }
    }
}
