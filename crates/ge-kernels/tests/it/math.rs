use ge_kernels::ElementType;
use ge_kernels::map::Op;

use crate::map::binary;

/// Checks `function` on a grid and at tiny, huge and special values. `allowed` takes `x` and `y`.
fn check(function: Op, exact: fn(f64) -> f64, allowed: fn(f64, f64) -> f64) {
    let grid = (-40_000..=40_000).flat_map(|i| [i as f32 * 2.63e-3, i as f32 * 1.1e-4]);
    let powers = (-30..38).flat_map(|e| [1.7 * 10f32.powi(e), -1.3 * 10f32.powi(e)]);
    let xs: Vec<f32> =
        grid.chain(powers).chain([f32::NAN, f32::INFINITY, -f32::INFINITY]).collect();
    let ys = binary(function, ElementType::F32, &xs, &xs);
    for (x, y) in xs.into_iter().zip(ys) {
        let wanted = exact(x.into());
        let close = (f64::from(y) - wanted).abs() <= allowed(x.into(), wanted).abs() + 2e-43;
        let same = y == wanted as f32 || y.is_nan() && wanted.is_nan();
        assert!(same || close && wanted.is_finite(), "at {x:e}: {y:e}, expected {wanted:e}");
    }
}

#[test]
fn exp_erf_and_tanh_keep_their_stated_error() {
    check(Op::Exp, f64::exp, |_, y| 2e-7 * y);
    check(Op::Erf, libm::erf, |_, y| 3e-7 * y);
    check(Op::Tanh, f64::tanh, |_, y| 3e-7 * y);
}

#[test]
fn sigmoid_and_silu_keep_their_stated_error() {
    check(Op::Sigmoid, |x| 1.0 / (1.0 + (-x).exp()), |_, y| 3e-7 * y);
    check(Op::Silu, |x| x / (1.0 + (-x).exp()), |_, y| 4e-7 * y);
}

#[test]
fn both_gelus_keep_their_stated_error() {
    let allowed = |x: f64, _| if x < -10.0 { 1e-22 } else { 2e-7 * x };
    check(Op::Gelu, |x| 0.5 * x * libm::erfc(-x / 2f64.sqrt()), allowed);
    let by_tanh = |x: f64| {
        let inner = (2.0 / std::f64::consts::PI).sqrt() * (x + 0.044715 * x.powi(3));
        0.5 * x * (1.0 + inner.tanh())
    };
    check(Op::GeluTanh, by_tanh, allowed);
}
