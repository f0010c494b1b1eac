//! Fourier transforms: by halving for a power of two, and as a convolution for any other length.

use std::f64::consts::PI;

use ge_ir::{Result, Tensor, try_filled};

use crate::eval::{ResultType, WideNumber, collect};

type Complex = [f64; 2];

fn times(a: Complex, b: Complex) -> Complex {
    [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]]
}

fn conjugate([real, imaginary]: Complex) -> Complex {
    [real, -imaginary]
}

/// `exp(-i pi numerator / denominator)`
fn turned(numerator: usize, denominator: usize) -> Complex {
    let angle = PI * numerator as f64 / denominator as f64;
    [angle.cos(), -angle.sin()]
}

/// The length must be a power of two.
fn halving(x: &mut [Complex]) {
    let bits = x.len().ilog2();
    for i in 1..x.len() {
        let mirror = i.reverse_bits() >> (usize::BITS - bits);
        if i < mirror {
            x.swap(i, mirror);
        }
    }
    for half in (0..bits).map(|level| 1 << level) {
        for k in 0..half {
            let twiddle = turned(k, half);
            for i in (k..x.len()).step_by(2 * half) {
                let (even, odd) = (x[i], times(x[i + half], twiddle));
                x[i] = [even[0] + odd[0], even[1] + odd[1]];
                x[i + half] = [even[0] - odd[0], even[1] - odd[1]];
            }
        }
    }
}

/// Bluestein's method: `2jk = j² + k² - (k - j)²` turns the sum into a convolution with a chirp.
fn transform(x: &mut [Complex]) -> Result<()> {
    let length = x.len();
    if length.is_power_of_two() {
        halving(x);
        return Ok(());
    }
    let size = (2 * length).next_power_of_two();
    let chirp = collect(length, (0..length).map(|k| turned(k * k % (2 * length), length)))?;
    let (mut a, mut b) = (try_filled([0.0; 2], size)?, try_filled([0.0; 2], size)?);
    for (k, &turn) in chirp.iter().enumerate() {
        a[k] = times(x[k], turn);
        (b[k], b[(size - k) % size]) = (conjugate(turn), conjugate(turn));
    }
    halving(&mut a);
    halving(&mut b);
    a.iter_mut().zip(b).for_each(|(a, b)| *a = conjugate(times(*a, b)));
    halving(&mut a);
    for (k, x) in x.iter_mut().enumerate() {
        *x = times(conjugate(a[k]), chirp[k]).map(|part| part / size as f64);
    }
    Ok(())
}

fn complex_numbers(x: &Tensor) -> Result<Vec<Complex>> {
    let (numbers, parts) = (f64::load(x)?, x.shape()[x.shape().len() - 1]);
    let pairs = numbers.chunks(parts).map(|z| [z[0], z.get(1).copied().unwrap_or(0.0)]);
    collect(numbers.len() / parts, pairs)
}

pub(super) fn whole(
    x: &Tensor,
    length: usize,
    inverse: bool,
    one_sided: bool,
    result: ResultType,
) -> Result<Vec<f64>> {
    let axis = result.shape.len() - 2;
    let (given, written, parts) = (x.shape()[axis], result.shape[axis], result.shape[axis + 1]);
    let (numbers, mut y) = (complex_numbers(x)?, try_filled(0.0, result.count)?);
    for (row, y) in y.chunks_mut(written * parts).enumerate() {
        let read = |k: usize| if k < given { numbers[row * given + k] } else { [0.0; 2] };
        // The inverse is the conjugate of the transform of the conjugate.
        let entry = |k: usize| match (inverse, one_sided) {
            (false, _) => read(k),
            (true, true) if k == 0 || 2 * k == length => [read(k)[0], 0.0],
            (true, true) if 2 * k > length => read(length - k),
            (true, _) => conjugate(read(k)),
        };
        let mut z = collect(length, (0..length).map(entry))?;
        transform(&mut z)?;
        for (y, z) in y.chunks_mut(parts).zip(z) {
            let z = if inverse { conjugate(z).map(|part| part / length as f64) } else { z };
            y.copy_from_slice(&z[..parts]);
        }
    }
    Ok(y)
}

pub(super) fn framed(
    x: &Tensor,
    window: &Tensor,
    hop: usize,
    result: ResultType,
) -> Result<Vec<f64>> {
    let (samples, frames, bins) = (x.shape()[1], result.shape[1], result.shape[2]);
    let (numbers, window) = (complex_numbers(x)?, f64::load(window)?);
    let mut y = try_filled(0.0, result.count)?;
    for (row, y) in y.chunks_mut(2 * bins).enumerate() {
        let frame = &numbers[row / frames * samples + row % frames * hop..];
        let weighted = frame.iter().zip(&window).map(|(z, weight)| z.map(|part| part * weight));
        let mut z = collect(window.len(), weighted)?;
        transform(&mut z)?;
        y.copy_from_slice(z[..bins].as_flattened());
    }
    Ok(y)
}
