#![allow(unsafe_code)]

use bytemuck::Pod;
use ge_kernels::ElementType;
use ge_kernels::map::*;

use crate::support::noise;

pub fn binary<T: Pod>(op: Op, element: ElementType, a: &[T], b: &[T]) -> Vec<T> {
    let mut builder = MapBuilder::new(&[element; 2]);
    let result = builder.apply(op, &[builder.input(0), builder.input(1)]).unwrap();
    let mut y = vec![T::zeroed(); a.len()];
    let layout = MapLayout::new(&[a.len()], 2, |_, _| 1);
    let inputs = [a.as_ptr().cast(), b.as_ptr().cast()];
    // SAFETY: all three are dense vectors of one length.
    unsafe { builder.finish(result).run(&layout, &inputs, y.as_mut_ptr().cast()) };
    y
}

#[test]
fn broadcast_and_transposed_inputs_match_plain_indexing() {
    for (rows, columns) in [(1, 1), (700, 3), (5, 1000), (500, 301)] {
        let x: Vec<f32> = (0..rows * columns).map(|i| i as f32).collect();
        let mut builder = MapBuilder::new(&[ElementType::F32; 4]);
        let [dense, turned, column, one] = [0, 1, 2, 3].map(|k| builder.input(k));
        let sum = builder.apply(Op::Add, &[dense, turned]).unwrap();
        let product = builder.apply(Op::Mul, &[column, one]).unwrap();
        let result = builder.apply(Op::Sub, &[sum, product]).unwrap();
        let strides = [[columns, 1], [1, rows], [1, 0], [0, 0]];
        let layout = MapLayout::new(&[rows, columns], 4, |k, axis| strides[k][axis] as isize);
        let (mut y, from) = (vec![0f32; x.len()], x.as_ptr().cast());
        let inputs = [from, from, from, std::ptr::from_ref(&3f32).cast()];
        // SAFETY: every layout stays inside `x`.
        unsafe { builder.finish(result).run(&layout, &inputs, y.as_mut_ptr().cast()) };
        for (at, &y) in y.iter().enumerate() {
            let (i, j) = (at / columns, at % columns);
            assert_eq!(y, x[at] + x[j * rows + i] - x[i] * 3.0, "{rows} x {columns} at {at}");
        }
    }
}

#[test]
fn narrow_integers_wrap_and_never_trap() {
    let (a, b) = ([-7i8, -128, 5, 127], [2i8, -1, 0, 9]);
    for (op, expected) in [
        (Op::Add, [-5, 127, 5, -120]),
        (Op::Div, [-3, -128, 0, 14]),
        (Op::Rem, [-1, 0, 5, 1]),
        (Op::FloorDiv, [-4, -128, 0, 14]),
        (Op::FloorMod, [1, 0, 5, 1]),
        (Op::Shl, [-28, 0, 5, 0]),
        (Op::Shr, [-2, -1, 5, 0]),
    ] {
        assert_eq!(binary(op, ElementType::I8, &a, &b), expected, "{op:?}");
    }
}

#[test]
fn acosh_is_nan_below_one() {
    let x = [-100f32, -2.0, 0.5];
    assert!(binary(Op::Acosh, ElementType::F32, &x, &x).iter().all(|y| y.is_nan()));
}

fn cast<X: Pod, Y: Pod>(x: &[X], from: ElementType, to: ElementType) -> Vec<Y> {
    let mut builder = MapBuilder::new(&[from]);
    let result = builder.cast(builder.input(0), to);
    let mut y = vec![Y::zeroed(); x.len()];
    let layout = MapLayout::new(&[x.len()], 1, |_, _| 1);
    // SAFETY: both are dense vectors of one length.
    unsafe { builder.finish(result).run(&layout, &[x.as_ptr().cast()], y.as_mut_ptr().cast()) };
    y
}

#[test]
fn every_float16_widens_exactly_and_its_neighbours_round_to_even() {
    use half::f16;
    let halves: Vec<f16> = (0..=u16::MAX).map(f16::from_bits).filter(|x| !x.is_nan()).collect();
    let wide: Vec<f32> = cast(&halves, ElementType::F16, ElementType::F32);
    assert!(halves.iter().zip(&wide).all(|(x, y)| x.to_f32_const().to_bits() == y.to_bits()));

    let around_ties = |x: &f32| [0, 0xfff, 0x1000, 0x1001].map(|more| x.to_bits() + more);
    let floats: Vec<f32> = wide.iter().flat_map(around_ties).map(f32::from_bits).collect();
    let narrow: Vec<f16> = cast(&floats, ElementType::F32, ElementType::F16);
    for (&x, y) in floats.iter().zip(narrow) {
        assert!(y.to_bits() == f16::from_f32_const(x).to_bits() || x.is_nan() && y.is_nan(), "{x}");
    }
}

#[test]
fn max_and_min_keep_nan_in_every_lane() {
    for (length, op) in (1..70).zip([Op::Max, Op::Min].into_iter().cycle()) {
        for at in 0..length {
            let (mut a, b) = (vec![1f32; length], vec![2f32; length]);
            a[at] = f32::NAN;
            for y in [binary(op, ElementType::F32, &a, &b), binary(op, ElementType::F32, &b, &a)] {
                assert!(y.iter().enumerate().all(|(i, y)| y.is_nan() == (i == at)));
            }
        }
    }
}

#[test]
fn random_programs_match_plain_arithmetic_however_their_operations_chain() {
    type Plain = fn(f32, f32) -> f32;
    let operations: [(Op, usize, Plain); 9] = [
        (Op::Add, 2, |a, b| a + b),
        (Op::Sub, 2, |a, b| a - b),
        (Op::Mul, 2, |a, b| a * b),
        (Op::Div, 2, |a, b| a / b),
        (Op::Max, 2, |a, b| if a.is_nan() || b.is_nan() { f32::NAN } else { a.max(b) }),
        (Op::Min, 2, |a, b| if a.is_nan() || b.is_nan() { f32::NAN } else { a.min(b) }),
        (Op::Neg, 1, |a, _| -a),
        (Op::Abs, 1, |a, _| a.abs()),
        (Op::Sqrt, 1, |a, _| a.sqrt()),
    ];
    for seed in 0..400 {
        let mut draws = noise(2 * seed, 100).into_iter();
        let mut below = |end: usize| ((draws.next().unwrap() + 1.0) / 2.0 * end as f32) as usize;
        let length = if seed == 0 { 200_003 } else { 1 + below(700) };
        let mut builder = MapBuilder::new(&[ElementType::F32; 3]);
        let mut values: Vec<_> =
            (0..3).map(|k| (builder.input(k), noise(3 * k as u64 + 7, length))).collect();
        for _ in 0..=below(20) {
            let (op, arity, plain) = operations[below(operations.len())];
            // Half of all operands are the latest value.
            let count = values.len();
            let [a, b] = [0, 1].map(|_| &values[below(2 * count).min(count - 1)]);
            let result = builder.apply(op, &[a.0, b.0][..arity]).unwrap();
            let expected = a.1.iter().zip(&b.1).map(|(&a, &b)| plain(a, b)).collect();
            values.push((result, expected));
        }
        let (result, expected) = values.last().unwrap();
        let inputs = [0, 1, 2].map(|k| values[k].1.as_ptr().cast());
        let (mut y, layout) = (vec![0f32; length], MapLayout::new(&[length], 3, |_, _| 1));
        // SAFETY: all are dense vectors of one length.
        unsafe { builder.finish(*result).run(&layout, &inputs, y.as_mut_ptr().cast()) };
        // Which zero Max and Min give is open, and a division turns that into an infinity's sign.
        let same = |(y, e): (&f32, &f32)| y == e || !y.is_finite() && !e.is_finite();
        assert!(y.iter().zip(expected).all(same), "seed {seed}");
    }
}
