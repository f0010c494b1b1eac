//! Each primitive's own step in every type, at odd sizes and strides.

use ge_ir::{DataType, Tensor, TypeSet};
use ge_kernels::pool::with_threads;
use ge_prim::{Dim, Prim, Program, Reduction, Scalar, Span, Type, Value, ValueId, eval};

use super::{Dice, plan, step_names};
use crate::plan::Caller;

const REDUCTIONS: [Reduction; 4] =
    [Reduction::Sum, Reduction::Prod, Reduction::Max, Reduction::Min];

/// A program of one primitive, and its inputs.
struct Trial {
    program: Program,
    inputs: Vec<Tensor>,
    operands: Vec<ValueId>,
}

impl Trial {
    /// The tensors' last axes are read with `step`.
    fn new(tensors: &[Tensor], step: i64) -> Self {
        let (mut program, mut operands) = (Program::default(), Vec::new());
        for (number, tensor) in tensors.iter().enumerate() {
            let (prim, ty) = (Prim::Input(number), Type::of(tensor));
            let input = program.push(Value { prim, operands: [][..].into(), ty, origin: None });
            program.inputs.push(input);
            let mut spans: Vec<Span> = tensor.shape().iter().map(|&n| Span::new(0, n)).collect();
            if let (Some(span), Some(&n)) = (spans.last_mut(), tensor.shape().last()) {
                let start = if step < 0 { n as i64 - 1 } else { 0 };
                *span = Span { step, ..Span::new(start, n.div_ceil(step.unsigned_abs() as usize)) };
            }
            operands.push(program.add(Prim::Slice(spans), &[input], None).unwrap());
        }
        Self { program, inputs: tensors.to_vec(), operands }
    }

    /// `None` if the primitive does not take these types.
    fn of(mut self, prim: Prim) -> Option<Self> {
        self.program.outputs = vec![self.program.add(prim, &self.operands, None).ok()?];
        Some(self)
    }

    fn planned(&self, threads: usize) -> Tensor {
        let sizes = self.program.bind(&self.inputs).unwrap();
        let run = || plan(&self.program).run(&sizes, &mut self.inputs.clone(), Caller::default());
        with_threads(threads, run).unwrap().remove(0)
    }

    /// Floats may differ by that many units in the last place, and by nothing if it is zero.
    #[track_caller]
    fn check(&self, units: f64) {
        let sizes = self.program.bind(&self.inputs).unwrap();
        let expected = eval::run(&self.program, &self.inputs, &sizes).unwrap().remove(0);
        let found = self.planned(3);
        if found == expected {
            return;
        }
        let (epsilon, least) = match found.data_type() {
            DataType::Float16 => (2f64.powi(-10), 6e-8),
            DataType::BFloat16 => (2f64.powi(-7), 1e-40),
            DataType::Float32 => (f32::EPSILON.into(), 1.5e-45),
            DataType::Float64 => (f64::EPSILON, 5e-324),
            _ => panic!("integers differ:\n{}", self.program),
        };
        let [expected, found] = [expected, found].map(|tensor| tensor.to_f64s().unwrap());
        for (at, (x, y)) in expected.into_iter().zip(found).enumerate() {
            let is_near = x.is_finite() && (x - y).abs() <= units * (x.abs() * epsilon).max(least);
            assert!(
                x == y || is_near || x.is_nan() && y.is_nan(),
                "{y:e} for {x:e} at {at}:\n{}",
                self.program
            );
        }
    }
}

impl Dice {
    /// Any bits, among many small numbers and the type's own extremes.
    fn wild(&mut self, data_type: DataType, shape: &[usize]) -> Tensor {
        let special =
            [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 2147483648.0, 65504.0];
        let special = eval::cast(&Tensor::vector(special.to_vec()), data_type).unwrap();
        let (width, mut bytes) = (data_type.size(), self.tensor(data_type, shape).bytes().to_vec());
        for element in bytes.chunks_mut(width).filter(|_| data_type != DataType::Bool) {
            match self.below(8) {
                0..4 => element.copy_from_slice(&self.below(usize::MAX).to_le_bytes()[..width]),
                4 => element.copy_from_slice(&special.bytes()[self.below(7) * width..][..width]),
                _ => {}
            }
        }
        Tensor::from_bytes(data_type, shape, bytes.into()).unwrap()
    }

    /// Numbers whose sums are exact and whose products stay in range. One float may be NaN.
    fn tame(&mut self, data_type: DataType, shape: &[usize]) -> Tensor {
        let count: usize = shape.iter().product();
        let rare = if data_type.is_float() { [2.0, 0.5, 0.5, 2.0] } else { [3.0, -5.0, 7.0, 99.0] };
        let usual =
            if data_type == DataType::Bool { [self.below(2) as f64; 2] } else { [1.0, -1.0] };
        let mut values: Vec<f64> = (0..count).map(|_| self.pick(&usual)).collect();
        for _ in 0..count.min(6) {
            values[self.below(count)] = self.pick(&rare) * self.pick(&[1.0, -1.0, 0.0, 1.0]);
        }
        if count > 0 && self.below(3) == 0 {
            values[self.below(count)] = f64::NAN;
        }
        eval::cast(&Tensor::new(shape, values).unwrap(), data_type).unwrap()
    }

    fn positions(&mut self, shape: &[usize], length: usize) -> Tensor {
        let positions = (0..shape.iter().product()).map(|_| self.below(length) as i64);
        Tensor::new(shape, positions.collect()).unwrap()
    }
}

#[test]
fn every_map_agrees_on_any_bits() {
    let mut dice = Dice(1);
    let casts: Vec<Scalar> = TypeSet::REAL.iter().map(Scalar::Cast).collect();
    for data_type in TypeSet::REAL.iter() {
        let [a, b] = [0, 1].map(|_| dice.wild(data_type, &[3, 1111]));
        let all = [dice.wild(DataType::Bool, &[3, 1111]), a, b];
        for &scalar in
            Scalar::UNARY.iter().chain(Scalar::BINARY).chain(&casts).chain(&[Scalar::Select])
        {
            let trial = Trial::new(&all[3 - scalar.arity()..], dice.pick(&[1, 1, 2, -1, 3]));
            let trial = trial.of(Prim::Map(scalar));
            assert_eq!(trial.is_some(), scalar.operand_types().contains(data_type));
            let is_exact = matches!(scalar, Scalar::Cast(_) | Scalar::Rem | Scalar::FloorDiv);
            trial.inspect(|trial| trial.check(if is_exact { 0.0 } else { 4.0 }));
        }
    }
}

#[test]
fn reductions_scans_and_extremes_agree_along_every_axis() {
    let mut dice = Dice(2);
    let shapes = [[3, 0, 2], [7, 5, 3], [2, 150, 67], [1, 2, 33_001], [2, 1301, 2], [1, 3, 4201]];
    for (data_type, shape) in TypeSet::REAL.iter().flat_map(|t| shapes.map(|shape| (t, shape))) {
        for axis in [1, 2] {
            let x = [dice.tame(data_type, &shape)];
            let axes = dice.pick(&[vec![axis], vec![axis], vec![0, 2], vec![0, 1, 2]]);
            let [largest, last] = [0, 1].map(|_| dice.below(2) == 0);
            let mut prims = vec![Prim::ArgReduce { axis, largest, last }];
            prims.extend(REDUCTIONS.map(|how| Prim::Reduce(how, axes.clone())));
            prims.extend(
                [Reduction::Sum, dice.pick(&REDUCTIONS[1..])].map(|how| Prim::Scan(how, axis)),
            );
            for prim in prims {
                Trial::new(&x, dice.pick(&[1, 1, -1, 2]))
                    .of(prim)
                    .inspect(|trial| trial.check(0.0));
            }
        }
    }
}

#[test]
fn an_extreme_or_nan_is_found_at_every_position() {
    for (largest, odd) in [(true, 2.0), (false, -2.0), (true, f32::NAN), (false, f32::NAN)] {
        let x = (0..150 * 150).map(|i| if i % 151 == 0 { odd } else { 1.0 });
        let x = [Tensor::new(&[150, 150], x.collect()).unwrap()];
        for (axis, last) in [(0, false), (0, true), (1, false), (1, true)] {
            let how = if largest { Reduction::Max } else { Reduction::Min };
            Trial::new(&x, 1).of(Prim::Reduce(how, vec![axis])).unwrap().check(0.0);
            let found =
                Trial::new(&x, 1).of(Prim::ArgReduce { axis, largest, last }).unwrap().planned(1);
            assert_eq!(found.to_i64s().unwrap(), Vec::from_iter(0..150));
        }
    }
}

#[test]
fn sorts_are_stable_on_any_bits() {
    let mut dice = Dice(3);
    for data_type in TypeSet::REAL.iter() {
        for (shape, axis) in [([1, 17_003], 1), ([17, 301], 1), ([9, 5], 0), ([2, 0], 1)] {
            let (x, descending) = ([dice.wild(data_type, &shape)], dice.below(2) == 0);
            Trial::new(&x, dice.pick(&[1, -1]))
                .of(Prim::ArgSort { axis, descending })
                .unwrap()
                .check(0.0);
        }
    }
}

#[test]
fn gathers_and_scatters_agree_by_rows_and_by_elements() {
    let mut dice = Dice(4);
    // The data, the axis, the positions and the updates.
    let forms = [
        ([37, 1, 70], 0, [601, 1, 1], [601, 1, 70]),
        ([40, 9, 23], 1, [40, 31, 1], [40, 31, 23]),
        ([40, 9, 23], 2, [39, 7, 51], [39, 7, 51]),
        ([5, 2, 300], 0, [33, 1, 300], [33, 2, 300]),
        ([5, 2, 3], 1, [5, 0, 3], [5, 0, 3]),
    ];
    for data_type in TypeSet::REAL.iter() {
        for (shape, axis, picks, written) in forms {
            let (data, updates) = (dice.tame(data_type, &shape), dice.tame(data_type, &written));
            let all = [data, dice.positions(&picks, shape[axis]), updates];
            for how in [None, Some(Reduction::Sum), Some(dice.pick(&REDUCTIONS[1..]))] {
                let trial = Trial::new(&all, dice.pick(&[1, 1, -1])).of(Prim::Scatter(axis, how));
                trial.inspect(|trial| trial.check(0.0));
            }
            let step = dice.pick(&[1, -1]);
            Trial::new(&all[..2], step).of(Prim::GatherElements(axis)).unwrap().check(0.0);
            let taken = [all[0].clone(), dice.positions(&[3, 11], shape[axis])];
            Trial::new(&taken, step).of(Prim::Gather(axis)).unwrap().check(0.0);
        }
    }
}

#[test]
fn the_first_index_out_of_range_is_named() {
    let mut dice = Dice(5);
    for data_type in TypeSet::INTEGERS.iter() {
        for (x, wrap) in [
            (dice.wild(data_type, &[9001]), true),
            (dice.tensor(data_type, &[9001]), true),
            (dice.tensor(data_type, &[77]), false),
        ] {
            let mut trial = Trial::new(&[x], 1).of(Prim::Index { length: 9.into(), wrap }).unwrap();
            let sizes = trial.program.bind(&trial.inputs).unwrap();
            let expected = eval::run(&trial.program, &trial.inputs, &sizes);
            let found = plan(&trial.program).run(&sizes, &mut trial.inputs, Caller::default());
            assert_eq!(
                found.map_err(|fault| fault.message.clone()),
                expected.map_err(|fault| fault.message.clone())
            );
        }
    }
}

#[test]
fn moves_and_bitcasts_keep_every_bit() {
    let mut dice = Dice(6);
    for data_type in TypeSet::REAL.iter() {
        for (shape, step) in [([37, 531], 1), ([531, 35], -1), ([33, 3], 2), ([2, 99], 2)] {
            let x = dice.wild(data_type, &shape);
            Trial::new(&vec![x.clone(); 19], step)
                .of(Prim::Concat(dice.below(2)))
                .unwrap()
                .check(0.0);
            Trial::new(&[x], step).of(Prim::Transpose(vec![1, 0])).unwrap().check(0.0);
        }
        for target in TypeSet::REAL.iter() {
            let x = dice.wild(data_type, &[5, (target.size() / data_type.size()).max(1)]);
            Trial::new(&[x], dice.pick(&[1, -1])).of(Prim::Bitcast(target)).unwrap().check(0.0);
        }
    }
}

#[test]
fn random_numbers_are_the_reference_s() {
    for data_type in TypeSet::FLOATS.iter() {
        let prim = Prim::Random { shape: vec![Dim::from(9001)], data_type, seed: None };
        let trial = Trial::new(&[Tensor::scalar(u64::MAX - 7)], 1).of(prim).unwrap();
        trial.check(0.0);
    }
}

#[test]
fn non_zero_elements_are_listed_in_order() {
    let mut dice = Dice(7);
    for data_type in TypeSet::REAL.iter() {
        for shape in [&[][..], &[0, 3], &[70], &[131, 129], &[5, 1, 7, 2]] {
            for x in [dice.wild(data_type, shape), dice.tame(data_type, shape)] {
                assert_eq!(crate::plan::non_zero(&x).unwrap(), eval::non_zero(&x).unwrap());
            }
        }
    }
}

#[test]
fn sums_do_not_depend_on_the_threads() {
    let mut dice = Dice(8);
    let x = (0..300_000).map(|_| dice.below(1 << 50) as f64 / 7e14);
    let x = Tensor::new(&[3, 1000, 100], x.collect()).unwrap();
    for data_type in [DataType::Float32, DataType::Float64] {
        let x = eval::cast(&x, data_type).unwrap();
        let (all, rows) = (x.reshaped(&[300_000]).unwrap(), x.reshaped(&[3000, 100]).unwrap());
        let scattered = [dice.tensor(data_type, &[50, 100]), dice.positions(&[3000, 1], 50), rows];
        for trial in [
            Trial::new(std::slice::from_ref(&x), 1).of(Prim::Reduce(Reduction::Sum, vec![0, 1, 2])),
            Trial::new(&[x], 1).of(Prim::Reduce(Reduction::Sum, vec![1])),
            Trial::new(&[all], 1).of(Prim::Scan(Reduction::Sum, 0)),
            Trial::new(&scattered, 1).of(Prim::Scatter(0, Some(Reduction::Sum))),
        ] {
            let trial = trial.unwrap();
            assert!([2, 5].iter().all(|&threads| trial.planned(threads) == trial.planned(1)));
        }
    }
}

#[test]
fn a_reduction_widens_its_operand_itself() {
    let mean = "x = input i8[a,b]; w = cast x i64; s = reduce w sum [1]; return s";
    assert_eq!(step_names(mean), "reduce sum");
}
