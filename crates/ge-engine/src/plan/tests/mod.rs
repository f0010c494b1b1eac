//! Every test also compares the plan's results with the reference evaluator's.

mod backward;
mod fusion;
mod gathering;
mod layouts;
mod primitives;
mod random;
mod running;
mod simplifying;
mod windows;

use std::sync::Arc;

use expect_test::Expect;
use ge_ir::{DataType, Tensor};
use ge_prim::{Program, eval};

use super::Plan;

/// A seeded source of small numbers.
struct Dice(u64);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = eval::mix(self.0, 0);
        (self.0 % count as u64) as usize
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Quarters from -2 to 2, whose sums and products are exact; whole numbers for other types.
    fn tensor(&mut self, data_type: DataType, shape: &[usize]) -> Tensor {
        let unit = if data_type.is_float() { 0.25 } else { 1.0 };
        let count: usize = shape.iter().product();
        let values = (0..count).map(|_| (self.below(17) as f64 - 8.0) * unit);
        let values = values.map(|x| if data_type == DataType::Bool { x.max(0.0) } else { x });
        eval::cast(&Tensor::new(shape, values.collect()).unwrap(), data_type).unwrap()
    }

    /// Inputs for a program whose symbols have those values, in the order of their first use.
    fn inputs(&mut self, program: &Program, symbols: &[usize]) -> Vec<Tensor> {
        let length = |dim: &ge_prim::Dim| {
            let product = |factors: &[ge_prim::Symbol]| -> usize {
                factors.iter().map(|symbol| symbols[symbol.index()]).product()
            };
            dim.terms().map(|(count, factors)| count as usize * product(factors)).sum()
        };
        let input = |&id| {
            let shape: Vec<usize> = program[id].shape().iter().map(length).collect();
            self.tensor(program[id].data_type(), &shape)
        };
        program.inputs.iter().map(input).collect()
    }
}

fn plan(program: &Program) -> Plan {
    Plan::new(program, &Arc::default()).unwrap()
}

/// Parses statements that are parted by lines or semicolons.
fn parse(text: &str) -> Program {
    Program::parse(&text.replace(';', "\n")).unwrap()
}

/// Plans a program, and runs that one plan at several sizes.
#[track_caller]
fn checked_plan(text: &str) -> Plan {
    let program = parse(text);
    let plan = plan(&program);
    for symbols in [[2, 5, 3], [1, 1, 1], [3, 37, 18], [2, 0, 4]] {
        assert_agrees(&program, &plan, Dice(1).inputs(&program, &symbols));
    }
    plan
}

#[track_caller]
fn check_steps(text: &str, expected: Expect) {
    expected.assert_eq(&checked_plan(text).to_string());
}

#[track_caller]
fn step_names(text: &str) -> String {
    checked_plan(text).steps().iter().map(|step| &step.name[..]).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn assert_agrees(program: &Program, plan: &Plan, mut inputs: Vec<Tensor>) {
    let sizes = program.bind(&inputs).expect("the inputs fit");
    let (expected, found) = match (
        eval::run(program, &inputs, &sizes),
        plan.run(&sizes, &mut inputs, Default::default()),
    ) {
        (Ok(expected), Ok(found)) => (expected, found),
        (Err(expected), Err(found)) => return assert_eq!(found.code, expected.code),
        (expected, found) => panic!("expected {expected:?}, got {found:?}\n{plan}"),
    };
    assert_eq!(found.len(), expected.len());
    for (number, (expected, found)) in expected.iter().zip(&found).enumerate() {
        assert_eq!((found.data_type(), found.shape()), (expected.data_type(), expected.shape()));
        let tolerance = match expected.data_type() {
            DataType::Float16 | DataType::BFloat16 => 1e-2,
            data_type if data_type.is_float() => 1e-5,
            _ => 0.0,
        };
        let [expected, found] = [expected, found].map(|tensor| tensor.to_f64s().unwrap());
        let scale =
            expected.iter().filter(|x| x.is_finite()).fold(1.0, |most, x| x.abs().max(most));
        for (at, (x, y)) in expected.iter().zip(&found).enumerate() {
            let same = x == y || x.is_nan() && y.is_nan() || (x - y).abs() <= tolerance * scale;
            assert!(same, "output {number} at {at}: expected {x}, got {y}\n{program:?}\n{plan}");
        }
    }
}
