//! Numbers that are drawn by rejection. Each loop accepts a good share of its proposals.

use std::f64::consts::TAU;

use ge_ir::{Code, Diagnostic, Result};
use libm::lgamma;

use crate::random::philox::Philox;

/// Below this mean, counting events is faster than proposing a count.
const LEAST_PROPOSED_MEAN: f64 = 10.0;
/// Above this, rounding would swamp the logarithms of factorials that decide on a proposal.
const MOST_EVENTS: f64 = 1e12;

fn bad(message: String) -> Diagnostic {
    Diagnostic::new(Code::BadValue, message)
}

fn normal(source: &mut Philox) -> f64 {
    (-2.0 * source.fraction().ln()).sqrt() * (TAU * source.fraction()).cos()
}

/// By the method of Marsaglia and Tsang (2000). It is NaN unless `alpha` is positive.
pub(crate) fn gamma(source: &mut Philox, [alpha]: [f64; 1]) -> Result<f64> {
    if !(alpha > 0.0 && alpha.is_finite()) {
        return Ok(if alpha > 0.0 { alpha } else { f64::NAN });
    }
    let is_small = alpha < 1.0;
    let d = alpha + f64::from(is_small) - 1.0 / 3.0;
    let c = 1.0 / (3.0 * d.sqrt());
    loop {
        let (z, u) = (normal(source), source.fraction());
        let v = (1.0 + c * z).powi(3);
        let is_squeezed = u < 1.0 - 0.0331 * z.powi(4);
        if v > 0.0 && (is_squeezed || u.ln() < 0.5 * z * z + d * (1.0 - v + v.ln())) {
            return Ok(d * v * if is_small { source.fraction().powf(1.0 / alpha) } else { 1.0 });
        }
    }
}

/// Hörmann's transformed rejection (1993), for a count with a bell-shaped distribution.
struct Hat {
    a: f64,
    b: f64,
    centre: f64,
    /// Central proposals are accepted with at least this probability.
    surely: f64,
    height: f64,
    most: f64,
}

impl Hat {
    fn draw(&self, source: &mut Philox, log_density: impl Fn(f64) -> f64) -> f64 {
        loop {
            let (u, v) = (source.fraction() - 0.5, source.fraction());
            let margin = 0.5 - u.abs();
            let count = ((2.0 * self.a / margin + self.b) * u + self.centre).floor();
            let level = || (v * self.height / (self.a / (margin * margin) + self.b)).ln();
            if (0.0..=self.most).contains(&count)
                && (margin >= 0.07 && v <= self.surely || level() <= log_density(count))
            {
                return count;
            }
        }
    }
}

/// The count whose share of the unit interval holds a uniform number, for a small mean.
fn by_inversion(source: &mut Philox, chance_of_none: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut rest, mut chance, mut count) = (source.fraction(), chance_of_none, 0.0);
    while rest > chance && ratio(count) * chance > 0.0 {
        (rest, chance, count) = (rest - chance, chance * ratio(count), count + 1.0);
    }
    count
}

pub(crate) fn poisson(source: &mut Philox, [rate]: [f64; 1]) -> Result<f64> {
    if !(0.0..=MOST_EVENTS).contains(&rate) {
        return Err(bad(format!("a rate must be from 0 to {MOST_EVENTS:e}: got {rate:?}")));
    } else if rate < LEAST_PROPOSED_MEAN {
        return Ok(by_inversion(source, (-rate).exp(), |count| rate / (count + 1.0)));
    }
    let b = 0.931 + 2.53 * rate.sqrt();
    let hat = Hat {
        a: 0.02483 * b - 0.059,
        b,
        centre: rate + 0.43,
        surely: 0.9277 - 3.6224 / (b - 2.0),
        height: 1.1239 + 1.1328 / (b - 3.4),
        most: f64::MAX,
    };
    Ok(hat.draw(source, |count| count * rate.ln() - rate - lgamma(count + 1.0)))
}

pub(crate) fn binomial(source: &mut Philox, [trials, chance]: [f64; 2]) -> Result<f64> {
    if !(0.0..=MOST_EVENTS).contains(&trials) || trials.fract() != 0.0 {
        return Err(bad(format!(
            "`counts` must be whole, from 0 to {MOST_EVENTS:e}: got {trials:?}"
        )));
    } else if !(0.0..=1.0).contains(&chance) {
        return Err(bad(format!("`probs` must be from 0 to 1: got {chance:?}")));
    } else if chance > 0.5 {
        return Ok(trials - binomial(source, [trials, 1.0 - chance])?);
    }
    let (mean, odds) = (trials * chance, chance / (1.0 - chance));
    if mean < LEAST_PROPOSED_MEAN {
        let chance_of_none = (trials * (-chance).ln_1p()).exp();
        return Ok(by_inversion(source, chance_of_none, |k| odds * (trials - k) / (k + 1.0)));
    }
    let (deviation, mode) = ((mean * (1.0 - chance)).sqrt(), (mean + chance).floor());
    let b = 1.15 + 2.53 * deviation;
    let hat = Hat {
        a: 0.0248 * b + 0.01 * chance - 0.0873,
        b,
        centre: mean + 0.5,
        surely: 0.92 - 4.2 / b,
        height: (2.83 + 5.1 / b) * deviation,
        most: trials,
    };
    let orders = |count: f64| lgamma(count + 1.0) + lgamma(trials - count + 1.0);
    Ok(hat.draw(source, |count| orders(mode) - orders(count) + (count - mode) * odds.ln()))
}

/// By the proposals of Robert (1995), which also serve far out in a tail.
pub(crate) fn truncated_normal(source: &mut Philox, parameters: [f64; 4]) -> Result<f64> {
    let [mean, deviation, least, most] = parameters;
    if !(mean.is_finite() && deviation.is_finite() && deviation > 0.0) {
        let found = format!("got {mean:?} and {deviation:?}");
        return Err(bad(format!("`means` must be finite, and `stdevs` positive too: {found}")));
    } else if least.partial_cmp(&most).is_none_or(|order| order.is_ge()) {
        return Err(bad(format!("`min` must be less than `max`: got {least:?} and {most:?}")));
    }
    let [start, end] = [least, most].map(|bound| (bound - mean) / deviation);
    let width = (most - least) / deviation;
    let y = match (start, end) {
        (0.0.., _) => least + deviation * into_tail(source, start, width),
        (_, ..=0.0) => most - deviation * into_tail(source, -end, width),
        _ => mean + deviation * around_the_mean(source, start, end),
    };
    Ok(y.clamp(least, most))
}

fn around_the_mean(source: &mut Philox, start: f64, end: f64) -> f64 {
    let is_narrow = end - start < TAU.sqrt();
    loop {
        let z = if is_narrow { start + (end - start) * source.fraction() } else { normal(source) };
        if (start..=end).contains(&z) && (!is_narrow || source.fraction() < (-0.5 * z * z).exp()) {
            return z;
        }
    }
}

/// How far beyond `start`, which is not negative, a normal number lies that is within `width` of it.
fn into_tail(source: &mut Philox, start: f64, width: f64) -> f64 {
    let fall = |distance: f64| distance * (start + 0.5 * distance);
    let rate = 0.5 * start + (0.5 * start).hypot(1.0);
    loop {
        let (distance, loss) = if fall(width) <= 1.0 {
            let distance = width * source.fraction();
            (distance, fall(distance))
        } else {
            let distance = -source.fraction().ln() / rate;
            (distance, 0.5 * (distance - 1.0 / rate).powi(2))
        };
        if distance <= width && source.fraction() < (-loss).exp() {
            return distance;
        }
    }
}
