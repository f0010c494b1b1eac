use ge_kernels::conv::{ByteFilter, ByteImages, Slide, Weights, convolve_bytes};
use ge_kernels::gemm::{Activation, Arithmetic, Epilogue, EpilogueTerm, Matrix, Spread};
use ge_kernels::int8::*;

use crate::conv::{GEOMETRIES, slide, windows};
use crate::support::*;

/// Bytes with many extremes, which overflow a 16-bit sum of two products.
fn bytes(seed: u64, length: usize, signed: bool, spread: f32) -> Vec<u8> {
    let byte = |x: f32| (x * spread) as i8 as u8 ^ if signed { 0 } else { 0x80 };
    noise(seed, length).into_iter().map(byte).collect()
}

/// Windows of 3 x 3 with long rows, many tiles, ragged tiles and wide padding.
const TILED: [&[[usize; 6]]; 4] = [
    &[[5, 3, 1, 1, 1, 1], [61, 3, 1, 1, 1, 1]],
    &[[7, 3, 2, 1, 0, 1], [64, 3, 2, 1, 0, 1]],
    &[[6, 3, 1, 1, 4, 3], [3, 3, 1, 1, 3, 5]],
    &[[8, 3, 1, 1, 0, 0], [10, 3, 1, 1, 0, 0]],
];

fn value(side: Quantized, row: usize, col: usize, zero: usize) -> i32 {
    let byte = side.values.data[row * side.values.row_stride + col * side.values.col_stride];
    let value = if side.signed { i32::from(byte as i8) } else { i32::from(byte) };
    value - side.zeros[zero % side.zeros.len()]
}

#[test]
fn products_are_exact_for_every_signedness_and_zero_point() {
    for case in 0..48 {
        let (m, k, n) = (
            1 + case * 5 % 31 + case / 40 * 200,
            [64, 1, 7, 1100, 0][case % 5],
            1 + case * 29 % 140,
        );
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
        matmul(a, &packed, None, Results::Sums(&mut out));
        assert_eq!(out, expected, "case {case}");

        let (factors, bias, activation) = (noise(4, n), noise(5, n), ACTIVATIONS[case / 5 % 5]);
        let scaled = |(i, &sum): (usize, &i32)| {
            activate(
                activation,
                f64::from(sum) * 1e-7 * f64::from(factors[i % n]) + f64::from(bias[i % n]),
            )
        };
        let expected: Vec<f64> = expected.iter().enumerate().map(scaled).collect();
        let [scale, bias, _] = terms(Spread::Columns(&factors), &bias, Spread::InPlace);
        let terms = &[EpilogueTerm::With(Arithmetic::Mul, Spread::One(1e-7)), scale, bias];
        let epilogue = Epilogue { terms, activation, rounding: None };
        check(&format!("case {case}"), &expected, 2e-6, |out| {
            matmul(a, &packed, None, Results::Floats(epilogue, out));
        });
    }
}

#[test]
fn convolutions_are_exact_and_requantise() {
    let sizes = [
        [3, 17, 1],
        [70, 9, 1],
        [12, 40, 4],
        [24, 24, 24],
        [66, 40, 2],
        [120, 4, 2],
        [48, 70, 1],
        [35, 35, 35],
    ];
    let cases =
        GEOMETRIES.iter().chain(&TILED).flat_map(|geometry| sizes.map(|sizes| (geometry, sizes)));
    for (case, (geometry, [inputs, outputs, groups])) in cases.enumerate() {
        let axes: Vec<Slide> = geometry.iter().copied().map(slide).collect();
        let (count, signed) = (1 + case % 2, [case % 5 < 2, case % 7 < 4]);
        let (windows, channels) = (windows(count, &axes), inputs / groups);
        let (taps, pixels) =
            (windows[0].len(), axes.iter().map(|axis| axis.input).product::<usize>());
        let x = bytes(1, count * pixels * inputs, signed[0], 200.0);
        let w = bytes(2, outputs * channels * taps, signed[1], [200.0, 68.0][case / 8 % 2]);
        let number = |byte: u8, signed| if signed { i32::from(byte as i8) } else { byte.into() };
        let zero = number(case as u8 * 3, signed[0]);
        let zeros: Vec<i32> =
            (0..outputs).map(|i| number((i * (case % 3) * 37) as u8, signed[1])).collect();
        let bias: Vec<i32> = (0..outputs as i32).map(|i| 1000 * i - 7).collect();
        let sum = |index: usize| {
            let (window, output) = (&windows[index / outputs], index % outputs);
            let mut sum = bias[output];
            for (tap, pixel) in window.iter().enumerate().filter_map(|(tap, p)| Some((tap, (*p)?)))
            {
                for channel in 0..channels {
                    let x = x[pixel * inputs + output / (outputs / groups) * channels + channel];
                    let w = w[(output * channels + channel) * taps + tap];
                    sum += (number(x, signed[0]) - zero) * (number(w, signed[1]) - zeros[output]);
                }
            }
            sum
        };
        let expected: Vec<i32> = (0..windows.len() * outputs).map(sum).collect();

        let kernel: Vec<usize> = axes.iter().map(|axis| axis.kernel).collect();
        let (kernel, strides) = (&kernel[..], [channels * taps, taps, 1]);
        let weights = Weights { values: &w, outputs, inputs, groups, kernel, strides, picks: None };
        let filter = ByteFilter::new(&weights, signed[1], &zeros, case % 11 > 0);
        let images = ByteImages { bytes: &x, count, signed: signed[0], zero };
        let mut sums = vec![-1; expected.len()];
        convolve_bytes(images, &axes, &filter, Some(&bias), Results::Sums(&mut sums));
        assert_eq!(sums, expected, "case {case}");

        let terms = &[EpilogueTerm::With(Arithmetic::Div, Spread::One(1024.0))];
        let (after, mut out) = (Requantize { terms, zero: 3.0, signed: true }, vec![0; sums.len()]);
        convolve_bytes(
            images,
            &axes,
            &filter,
            Some(&bias),
            Results::Bytes(Epilogue::default(), after, &mut out),
        );
        let byte = |&sum: &i32| ((sum as f32 / 1024.0).round_ties_even() + 3.0) as i8 as u8;
        assert_eq!(out, expected.iter().map(byte).collect::<Vec<_>>(), "case {case}");

        let mut scales = noise(5, outputs);
        scales[0] = [0.5, 0.25, f32::NAN][case % 3];
        let terms = &[
            EpilogueTerm::With(Arithmetic::Mul, Spread::Columns(&scales)),
            EpilogueTerm::With(Arithmetic::Add, Spread::One(300.0)),
        ];
        let epilogue = Epilogue { terms, activation: Activation::Clamp(-9e3, 6e4), rounding: None };
        let results = Results::Bytes(epilogue, Requantize { signed: false, ..after }, &mut out);
        convolve_bytes(images, &axes, &filter, Some(&bias), results);
        let byte = |(&sum, scale): (&i32, &f32)| {
            (((sum as f32 * scale + 300.0).clamp(-9e3, 6e4) / 1024.0).round_ties_even() + 3.0) as u8
        };
        let bytes: Vec<u8> = expected.iter().zip(scales.iter().cycle()).map(byte).collect();
        assert_eq!(out, bytes, "case {case}");
    }
}

#[test]
fn the_largest_sums_of_a_tiled_convolution_are_exact() {
    let axes = [slide([8, 3, 1, 1, 0, 0]); 2];
    for inputs in [912, 928] {
        let (x, w) = (vec![255; 64 * inputs], vec![0; 32 * inputs * 9]);
        let (kernel, strides) = (&[3, 3][..], [inputs * 9, 9, 1]);
        let weights =
            Weights { values: &w, outputs: 32, inputs, groups: 1, kernel, strides, picks: None };
        let (filter, mut sums) = (ByteFilter::new(&weights, false, &[255], true), vec![0; 36 * 32]);
        let images = ByteImages { bytes: &x, count: 1, signed: false, zero: 0 };
        convolve_bytes(images, &axes, &filter, None, Results::Sums(&mut sums));
        assert_eq!(sums, [-255 * 255 * 9 * inputs as i32; 36 * 32]);
    }
}

#[test]
fn an_addition_gives_the_bits_of_its_formula() {
    for (case, length) in [0, 1, 31, 64, 20_001, 77].into_iter().enumerate() {
        let (signed, activation) = (case % 2 == 1, Activation::Clamp(-7.3, 50.0));
        let (a, b) = (bytes(1, length, signed, 200.0), bytes(2, length, signed, 200.0));
        let quantizer = Quantizer::new(activation, 0.3, 11.0, signed).unwrap();
        let mut sums = vec![0; length];
        ByteAddition { sides: [[3.0, 0.15], [100.0, 0.07]], signed, quantizer }
            .run([&a, &b], &mut sums);
        let number = |byte: u8| if signed { f32::from(byte as i8) } else { byte.into() };
        let byte = |(&a, &b): (&u8, &u8)| {
            let sum = (number(a) - 3.0) * 0.15 + (number(b) - 100.0) * 0.07;
            let steps = (sum.clamp(-7.3, 50.0) / 0.3).round_ties_even() + 11.0;
            if signed { steps as i8 as u8 } else { steps as u8 }
        };
        assert_eq!(sums, a.iter().zip(&b).map(byte).collect::<Vec<_>>(), "case {case}");
    }
}
