use bytemuck::{cast_slice, cast_slice_mut};
use ge_kernels::ElementType;
use ge_kernels::attention::{Cached, Head, attention};
use ge_kernels::gemm::{Activation, Axis, Matrix, Stored};
use ge_kernels::rows::*;

use crate::support::*;

fn exact_softmax(row: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let max = row.clone().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = row.clone().map(|x| (x - max).exp()).sum();
    row.map(|x| (x - max).exp() / sum).collect()
}

#[test]
fn softmax_handles_any_length_and_special_values() {
    for cols in [1, 3, 16, 37, 128, 9000] {
        let mut x: Vec<f32> = noise(1, 6 * cols).iter().map(|x| 20.0 * x - 500.0).collect();
        (x[0], x[cols], x[3 * cols - 1]) = (f32::NEG_INFINITY, f32::NAN, f32::INFINITY);
        x[3 * cols..4 * cols].fill(f32::MIN);
        let rows = x.chunks(cols).map(|row| exact_softmax(row.iter().map(|&x| x.into())));
        let expected: Vec<f64> = rows.flatten().collect();
        check(&format!("{cols} columns"), &expected, 3e-7, |out| {
            softmax(
                ElementType::F32,
                cast_slice(&x),
                Lines::rows(cols),
                false,
                cast_slice_mut(out),
            );
        });
    }
}

#[test]
fn norms_are_accurate_far_from_zero() {
    for (cols, centred) in [1, 5, 64, 100, 5000].into_iter().flat_map(|n| [(n, true), (n, false)]) {
        let x: Vec<f32> = noise(1, 9 * cols).iter().map(|x| x + 50.0).collect();
        let (gain, bias) = (noise(2, cols), noise(3, cols));
        let mut expected = Vec::new();
        for row in x.chunks(cols) {
            let row = row.iter().map(|&x| f64::from(x));
            let mean = if centred { row.clone().sum::<f64>() / cols as f64 } else { 0.0 };
            let variance = row.clone().map(|x| (x - mean).powi(2)).sum::<f64>() / cols as f64;
            expected.extend(row.enumerate().map(|(i, x)| {
                (x - mean) / (variance + 1e-3).sqrt() * f64::from(gain[i]) + f64::from(bias[i])
            }));
        }
        let affine = Affine { gain: Some(&gain), bias: Some(&bias), repeat: 1 };
        let norm = Normalizer { centred, epsilon: 1e-3, affine, activation: Activation::None };
        check(&format!("{cols} columns"), &expected, 3e-5, |out| {
            norm.run(
                ElementType::F32,
                cast_slice(&x),
                Lines::rows(cols),
                cast_slice_mut(out),
                None,
            );
        });
    }
}

#[test]
fn attention_matches_its_definition_on_interleaved_heads() {
    let cases = [(1, 257, 64), (2, 9, 20), (16, 16, 32), (53, 77, 24), (5, 0, 8), (7, 600, 3)];
    for (case, (queries, keys, depth)) in cases.into_iter().enumerate() {
        let (heads, stride) = (3, 3 * depth);
        let data = [noise(1, queries * stride), noise(2, keys * stride), noise(3, keys * stride)];
        let hide = |x: f32| if x > 0.6 { f32::NEG_INFINITY } else { x };
        let mask: Vec<f32> = noise(4, queries * keys).into_iter().map(hide).collect();
        let mask = Matrix { row_stride: case % 2 * keys, ..Matrix::new(&mask, queries, keys) };
        let head = |index: usize| {
            let [q, k, v] = [(0, queries), (1, keys), (2, keys)].map(|(i, rows)| {
                let data = data[i].get(index * depth..).unwrap_or_default();
                Matrix { row_stride: stride, ..Matrix::new(data, rows, depth) }
            });
            let [k, v] =
                [k, v].map(|floats| Cached { stored: Stored::of_floats(floats), pages: None });
            Head {
                q,
                k,
                v,
                bias: (case != 2).then_some(mask),
                scale: 0.25,
                visible: None,
                zero_if_nan: false,
            }
        };
        let mut expected = Vec::new();
        for (query, index) in (0..queries * heads).map(|i| (i / heads, i % heads)) {
            let Head { q, k, v, bias: mask, .. } = head(index);
            let [k, v] = [k, v].map(|cached| cached.stored.floats().unwrap_or(q));
            let weights = exact_softmax((0..keys).map(|key| {
                let score: f64 = (0..depth).map(|i| at(q, query, i) * at(k, key, i)).sum();
                0.25 * score + mask.map_or(0.0, |mask| at(mask, query, key))
            }));
            let mix = |col| (0..keys).map(|key| weights[key] * at(v, key, col)).sum::<f64>();
            expected.extend((0..depth).map(mix));
        }
        let axes = [Axis {
            size: heads,
            strides: [1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1].map(|n| n * depth),
        }];
        check(&format!("case {case}"), &expected, 2e-6, |out| {
            attention(&axes, &head(0), out, stride)
        });
    }
}
