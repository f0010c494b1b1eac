use ge_kernels::gemm::{Activation, Arithmetic, EpilogueTerm, Matrix, Spread};
use ge_kernels::pool;

/// Repeatable values in -1..1.
pub fn noise(seed: u64, length: usize) -> Vec<f32> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1;
    let next = |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    };
    (0..length).map(next).collect()
}

pub fn at(matrix: Matrix, row: usize, col: usize) -> f64 {
    matrix.data[row * matrix.row_stride + col * matrix.col_stride].into()
}

pub const ACTIVATIONS: [Activation; 5] = [
    Activation::None,
    Activation::Clamp(0.0, 0.75),
    Activation::Gelu,
    Activation::Tanh,
    Activation::HardSwish,
];

pub fn activate(activation: Activation, x: f64) -> f64 {
    match activation {
        Activation::None => x,
        Activation::Clamp(low, high) => x.clamp(low.into(), high.into()),
        Activation::Gelu => 0.5 * x * libm::erfc(-x / 2f64.sqrt()),
        Activation::Tanh => x.tanh(),
        Activation::HardSwish => x * (x + 3.0).clamp(0.0, 6.0) / 6.0,
        other => panic!("no reference for {other:?}"),
    }
}

/// `* scale + bias + residual`.
pub fn terms<'a>(
    scale: Spread<'a>,
    bias: &'a [f32],
    residual: Spread<'a>,
) -> [EpilogueTerm<'a>; 3] {
    let add = |spread| EpilogueTerm::With(Arithmetic::Add, spread);
    [EpilogueTerm::With(Arithmetic::Mul, scale), add(Spread::Columns(bias)), add(residual)]
}

/// Checks what `kernel` writes over NaN, and that other thread counts give the very same bits.
#[track_caller]
pub fn check(case: &str, expected: &[f64], tolerance: f64, kernel: impl Fn(&mut [f32])) {
    let [one, others @ ..] = [1, 2, 5].map(|threads| {
        let mut out = vec![f32::NAN; expected.len()];
        pool::with_threads(threads, || kernel(&mut out));
        out
    });
    for (index, (&got, &wanted)) in one.iter().zip(expected).enumerate() {
        let same = f64::from(got) == wanted || got.is_nan() && wanted.is_nan();
        let close = (f64::from(got) - wanted).abs() <= tolerance;
        assert!(same || close, "{case}: {got} at {index}, expected {wanted}");
    }
    for other in others {
        let same = bytemuck::cast_slice::<_, u32>(&one) == bytemuck::cast_slice::<_, u32>(&other);
        assert!(same, "{case}: the result depends on the thread count");
    }
}
