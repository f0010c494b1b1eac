use ge_kernels::gemm::*;

use crate::support::*;

/// The same sizes stored by rows with gaps, by columns, or with no unit stride.
fn stored(data: &[f32], rows: usize, cols: usize, layout: usize) -> Matrix<'_> {
    let (row_stride, col_stride) = [(cols + 1, 1), (1, rows), (2 * cols, 2)][layout % 3];
    Matrix { data, rows, cols, row_stride, col_stride }
}

fn dot(a: Matrix, b: Matrix, row: usize, col: usize) -> f64 {
    (0..a.cols).map(|k| at(a, row, k) * at(b, k, col)).sum()
}

#[test]
fn products_match_plain_sums_at_every_edge_of_a_tile_and_a_block() {
    let small = (0..60).map(|i| (1 + i % 14, [0, 1, 3, 4, 21, 64, 37][i % 7], 1 + i * 7 % 135));
    let deep =
        [(2, 9000, 7), (20, 9000, 20), (40, 50, 1), (1, 300, 600), (9, 300, 300), (2, 260, 400)];
    let large = [(1, 1100, 200), (2, 1030, 70), (3, 600, 129), (500, 9, 70), (150, 530, 33)];
    for (case, (m, k, n)) in
        small.chain(large).chain(deep).chain([(16, 96, 384), (0, 3, 3)]).enumerate()
    {
        let (a, b) = (noise(1, 2 * m * k + m), noise(2, 2 * k * n + k));
        let (a, b) = (stored(&a, m, k, case / 3), stored(&b, k, n, case));
        let stride = n + case % 2;
        let (bias, residual) = (noise(3, n), noise(4, m * stride));
        let (scale, count, activation) =
            ([1.0, -0.5][case % 2], 1 + case % 3, ACTIVATIONS[case % 5]);
        let value = |index| match (index / stride, index % stride) {
            (_, col) if col == n => f64::NAN,
            (row, col) => {
                let added: f32 = [bias[col], residual[index]][..count - 1].iter().sum();
                activate(activation, f64::from(scale) * dot(a, b, row, col) + f64::from(added))
            }
        };
        let expected: Vec<f64> = (0..m * stride).map(value).collect();
        for b in [Rhs::Packed(&Packed::new(b)), Rhs::Plain(b)] {
            let name = format!("case {case}, {m} x {k} x {n}");
            for place in
                [Spread::Results(&residual), Spread::InPlace].into_iter().take(2 - case % 2)
            {
                let terms = &terms(Spread::One(scale), &bias, place)[..count];
                check(&name, &expected, 1e-6 + 1e-7 * k as f64, |out| {
                    if let Spread::InPlace = place {
                        out.copy_from_slice(&residual);
                    }
                    matmul(a, b, &Epilogue { terms, activation, rounding: None }, out, stride)
                });
            }
        }
    }
}

#[test]
fn a_batch_broadcasts_and_writes_through_strides() {
    let (m, k, n) = (20, 40, 50);
    let (a, b) = (noise(1, 2 * m * k), noise(2, 3 * k * n));
    // The result is [2, m, 3, n].
    let axes = [
        Axis { size: 2, strides: [m * k, 0, m * 3 * n] },
        Axis { size: 3, strides: [0, k * n, n] },
    ];
    let value = |i: usize| {
        let a = Matrix::new(&a[i / (m * 3 * n) * m * k..], m, k);
        dot(a, Matrix::new(&b[i / n % 3 * k * n..], k, n), i / (3 * n) % m, i % n)
    };
    let expected: Vec<f64> = (0..6 * m * n).map(value).collect();
    let (a, b) = (Matrix::new(&a, m, k), Rhs::Plain(Matrix::new(&b, k, n)));
    check("batch", &expected, 1e-5, |out| batched(&axes, a, b, &Epilogue::default(), out, 3 * n));
}

#[test]
fn weights_packed_side_by_side_give_each_product() {
    let (a, b) = (noise(1, 7 * 300), noise(2, 300 * 200));
    let a = Matrix::new(&a, 7, 300);
    let parts = [stored(&b, 300, 70, 0), stored(&b, 300, 5, 1), stored(&b, 300, 90, 1)];
    let row =
        |row| parts.iter().flat_map(move |&b| (0..b.cols).map(move |col| dot(a, b, row, col)));
    let expected: Vec<f64> = (0..7).flat_map(row).collect();
    let packed = Packed::side_by_side(&parts.map(Matrix::unaligned));
    check("merged", &expected, 3e-5, |out| {
        matmul(a, Rhs::Packed(&packed), &Epilogue::default(), out, 165);
    });
}

#[test]
#[should_panic(expected = "reaches past its data")]
fn a_short_operand_is_refused() {
    let a = Matrix::new(&[0.0; 3], 2, 2);
    matmul(a, Rhs::Plain(a), &Epilogue::default(), &mut [0.0; 4], 2);
}
