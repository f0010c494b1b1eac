use ge_kernels::gemm::{Arithmetic, Epilogue, EpilogueTerm, Matrix, Spread};
use ge_kernels::int8::*;

use crate::support::*;

/// Bytes with many extremes, which overflow a 16-bit sum of two products.
fn bytes(seed: u64, length: usize, signed: bool, spread: f32) -> Vec<u8> {
    let byte = |x: f32| (x * spread) as i8 as u8 ^ if signed { 0 } else { 0x80 };
    noise(seed, length).into_iter().map(byte).collect()
}

fn value(side: Quantized, row: usize, col: usize, zero: usize) -> i32 {
    let byte = side.values.data[row * side.values.row_stride + col * side.values.col_stride];
    let value = if side.signed { i32::from(byte as i8) } else { i32::from(byte) };
    value - side.zeros[zero % side.zeros.len()]
}

#[test]
fn products_are_exact_for_every_signedness_and_zero_point() {
    for case in 0..48 {
        let (m, k, n) = (1 + case * 5 % 31, [64, 1, 7, 260, 0][case % 5], 1 + case * 29 % 140);
        let (signed_a, signed_b) = (case & 1 == 1, case & 2 == 0);
        let (a, b) =
            (bytes(1, m * k, signed_a, 200.0), bytes(2, k * n, signed_b, [200.0, 67.0][case / 24]));
        let zeros =
            |count| noise(3, count).iter().map(|x| (x.abs() * 127.0) as i32).collect::<Vec<_>>();
        let zeros_a = zeros(if case & 4 == 0 { 1 } else { m });
        let zeros_b = [vec![0], zeros(1), zeros(n)][case % 3].clone();
        let a = Quantized { values: Matrix::new(&a, m, k), signed: signed_a, zeros: &zeros_a };
        let values =
            if case & 8 == 0 { Matrix::new(&b, k, n) } else { Matrix::new(&b, n, k).transposed() };
        let b = Quantized { values, signed: signed_b, zeros: &zeros_b };
        let dot = |row, col| (0..k).map(|i| value(a, row, i, row) * value(b, i, col, col)).sum();
        let expected: Vec<i32> = (0..m * n).map(|i| dot(i / n, i % n)).collect();

        let (packed, mut out) = (PackedBytes::new(b), vec![-1; m * n]);
        matmul(a, &packed, &mut out);
        assert_eq!(out, expected, "case {case}");

        let (factors, bias, activation) = (noise(4, n), noise(5, n), ACTIVATIONS[case / 5 % 5]);
        let scaled = |(i, &sum): (usize, &i32)| {
            activate(
                activation,
                f64::from(sum) * 1e-6 * f64::from(factors[i % n]) + f64::from(bias[i % n]),
            )
        };
        let expected: Vec<f64> = expected.iter().enumerate().map(scaled).collect();
        let [scale, bias, _] = terms(Spread::Columns(&factors), &bias, Spread::InPlace);
        let terms = &[EpilogueTerm(Arithmetic::Mul, Spread::One(1e-6)), scale, bias];
        let epilogue = Epilogue { terms, activation };
        check(&format!("case {case}"), &expected, 2e-6, |out| {
            matmul_scaled(a, &packed, &epilogue, out);
        });
    }
}
