use ge_kernels::gemm::*;
use ge_kernels::{ElementType, Half};
use half::{bf16, f16};

use crate::support::*;

fn rounded(half: Half, x: f32) -> (u16, f32) {
    match half {
        Half::F16 => (f16::from_f32(x).to_bits(), f16::from_f32(x).to_f32()),
        Half::Bf16 => (bf16::from_f32(x).to_bits(), bf16::from_f32(x).to_f32()),
    }
}

#[test]
fn products_with_narrow_weights_match_their_definition() {
    use ElementType::{Bf16, F16, I8, U8};
    let kinds = [(F16, 1.0), (Bf16, 1.0), (I8, 127.0), (U8, 127.0), (I8, 7.5), (U8, 7.5)];
    for case in 0..180 {
        let (element, spread) = kinds[case % 6];
        let (m, k, n) =
            ([1, 3, 8, 9, 40][case % 5], [64, 5, 100, 1100][case / 6 % 4], 7 + case * 29 % 140);
        let (mut bytes, mut values) = (vec![0], Vec::new());
        for x in noise(2, k * n) {
            let whole = (x * spread + if element == U8 { spread } else { 0.0 }).floor();
            let (bits, value) =
                Half::of(element).map_or((whole as i16 as u16, whole), |half| rounded(half, x));
            bytes.extend(&bits.to_le_bytes()[..element.width()]);
            values.push(value);
        }
        let lay = |data| {
            if case % 7 < 3 {
                Matrix::new(data, k, n)
            } else {
                Matrix::new(data, n, k).transposed()
            }
        };
        let (block, values) = ([32, usize::MAX, 8][case / 24 % 3], lay(&values[..]));
        let blocks = k.div_ceil(block);
        let zero = |x: f32| [0.0, (x * 8.0).round(), x * 8.0][case / 60];
        let zeros: Vec<f32> = noise(3, blocks * n).into_iter().map(zero).collect();
        let scales: Vec<f32> = noise(4, blocks * n).iter().map(|x| x / spread).collect();
        let [zeros, scales] = [&zeros, &scales].map(|all| Matrix::new(all, blocks, n));
        let scaling = (!element.is_half()).then_some(Scaling { zeros, scales, block });
        let weight = |row: usize, col| match scaling {
            Some(_) => {
                (at(values, row, col) - at(zeros, row / block, col)) * at(scales, row / block, col)
            }
            None => at(values, row, col),
        };
        let a = noise(1, m * k);
        let a = Matrix::new(&a, m, k);
        let dot = |i: usize| (0..k).map(|depth| at(a, i / n, depth) * weight(depth, i % n)).sum();
        let expected: Vec<f64> = (0..m * n).map(dot).collect();

        let stored = Stored { element, values: values.over(&bytes[1..]), scaling };
        let packed = Narrow::side_by_side(&[stored]);
        for right in [Rhs::Narrow(&packed), Rhs::Stored(&stored)] {
            check(&format!("case {case}"), &expected, 4e-6 * (k as f64).sqrt(), |out| {
                matmul(a, right, &Epilogue::default(), out, n);
            });
        }
    }
}

#[test]
fn every_8_bit_float_is_packed_whole() {
    for (mantissa, bias, codes) in [(3, 7, 0x7f), (2, 15, 0x7c)] {
        let value = |code: i32| {
            let (exponent, digits) = (code >> mantissa, code % (1 << mantissa));
            let digits = digits + if exponent > 0 { 1 << mantissa } else { 0 };
            digits as f32 * 2f32.powi(exponent.max(1) - bias - mantissa)
        };
        let mut values: Vec<f32> = (0..codes).flat_map(|x| [value(x), -value(x)]).collect();
        let (n, scales) = (values.len(), noise(1, values.len()));
        let zeros = vec![0.0; n];
        let [zeros, by] = [&zeros, &scales].map(|all| Matrix::new(all, 1, n));
        let pack = |values: &[f32]| {
            let scaling = Some(Scaling { zeros, scales: by, block: usize::MAX });
            Narrow::of_float8(&[Stored { scaling, ..Stored::of_floats(Matrix::new(values, 1, n)) }])
        };
        let packed = pack(&values).expect("they are 8-bit floats");
        let row: Vec<f64> = values.iter().zip(&scales).map(|(x, by)| (x * by).into()).collect();
        for m in [1, 3, 20] {
            let ones = vec![1.0; m];
            check("8-bit floats", &row.repeat(m), 0.0, |out| {
                matmul(Matrix::new(&ones, m, 1), Rhs::Narrow(&packed), &Epilogue::default(), out, n)
            });
        }
        for misfit in [1.0625, 1e5, 0.5f32.powi(17), f32::NAN] {
            values[0] = misfit;
            assert!(pack(&values).is_none());
        }
    }
}

#[test]
fn a_weight_at_its_zero_point_hides_any_factor() {
    let (codes, zeros, scales) = ([[9u8; 8], [11; 8]].concat(), [9.0; 8], [0.1; 8]);
    let [zeros, scales] = [&zeros, &scales].map(|all| Matrix::new(all, 1, 8));
    let scaling = Some(Scaling { zeros, scales, block: 8 });
    let stored = Stored { element: ElementType::U8, values: Matrix::new(&codes, 2, 8), scaling };
    let (a, packed) = (Matrix::new(&[1e30, 5.0], 1, 2), Narrow::side_by_side(&[stored]));
    check("outlier", &[1.0; 8], 1e-6, |out| {
        matmul(a, Rhs::Narrow(&packed), &Epilogue::default(), out, 8)
    });
}

#[test]
fn an_epilogue_rounds_as_a_cast_does() {
    let mut x = noise(1, 60);
    x.extend([
        1.0 + 0.5f32.powi(8),
        1.0 + 0.5f32.powi(11),
        7e4,
        f32::MAX,
        3e-8,
        -6e-6,
        f32::NAN,
        f32::INFINITY,
    ]);
    for half in [Half::F16, Half::Bf16] {
        let expected: Vec<f64> = x.iter().map(|&x| rounded(half, x).1.into()).collect();
        let (a, b) = (Matrix::new(&[1.0], 1, 1), Rhs::Plain(Matrix::new(&x, 1, x.len())));
        let within = Epilogue { terms: &[EpilogueTerm::Round(half)], ..Epilogue::default() };
        for epilogue in [within, Epilogue { rounding: Some(half), ..Epilogue::default() }] {
            check("rounding", &expected, 0.0, |out| matmul(a, b, &epilogue, out, x.len()));
        }
    }
}
