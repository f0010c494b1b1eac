//! Special functions of real numbers. Outside its domain each is NaN.
//!
//! A function of one argument is defined by its series or continued fraction, from which a
//! [`Table`](table::Table) is fitted when it is first used. So no coefficient is written out.

mod gamma;
mod incomplete;
mod integrals;
mod normal;
mod table;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SpecialFunction {
    Erfc,
    Erfinv,
    /// The quantile of the standard normal distribution.
    Ndtri,
    /// `log |Γ(x)|`
    Lgamma,
    Digamma,
    /// Hurwitz's, of `x` and `q`.
    Zeta,
    /// The regularised lower incomplete gamma function, of `a` and `x`.
    Igamma,
    /// The upper one.
    Igammac,
    /// The derivative of the lower one by `a`.
    IgammaGradA,
    /// The regularised incomplete beta function, of `a`, `b` and `x`.
    Betainc,
    /// `exp(-|x|) I₀(x)`
    BesselI0e,
    /// `exp(-|x|) I₁(x)`
    BesselI1e,
    Dawson,
    /// `Ei(x)`, for `x` that is not negative.
    Expint,
    /// The dilogarithm of `1 - x`.
    Spence,
    FresnelCos,
    FresnelSin,
}

impl SpecialFunction {
    pub fn arity(self) -> usize {
        match self {
            Self::Betainc => 3,
            Self::Zeta | Self::Igamma | Self::Igammac | Self::IgammaGradA => 2,
            _ => 1,
        }
    }

    /// About how long one value takes.
    pub fn nanos(self) -> usize {
        if self.arity() == 1 { 10 } else { 200 }
    }

    /// Fills `results`, from the start of each of the `arguments`.
    pub fn apply(self, arguments: &[&[f64]], results: &mut [f64]) {
        macro_rules! each {
            ($function:path, $($position:literal),+) => {
                for (i, result) in results.iter_mut().enumerate() {
                    *result = $function($(arguments[$position][i]),+);
                }
            };
        }
        match self {
            Self::Erfc => each!(normal::erfc, 0),
            Self::Erfinv => each!(normal::erfinv, 0),
            Self::Ndtri => each!(normal::quantile, 0),
            Self::Lgamma => each!(libm::lgamma, 0),
            Self::Digamma => each!(gamma::digamma, 0),
            Self::Zeta => each!(gamma::zeta, 0, 1),
            Self::Igamma => each!(incomplete::lower_gamma, 0, 1),
            Self::Igammac => each!(incomplete::upper_gamma, 0, 1),
            Self::IgammaGradA => each!(incomplete::lower_gamma_slope, 0, 1),
            Self::Betainc => each!(incomplete::beta, 0, 1, 2),
            Self::BesselI0e => each!(integrals::bessel_i0e, 0),
            Self::BesselI1e => each!(integrals::bessel_i1e, 0),
            Self::Dawson => each!(integrals::dawson, 0),
            Self::Expint => each!(integrals::exponential, 0),
            Self::Spence => each!(integrals::spence, 0),
            Self::FresnelCos => each!(integrals::fresnel_cos, 0),
            Self::FresnelSin => each!(integrals::fresnel_sin, 0),
        }
    }
}

/// `c[0] + c[1] x + c[2] x² + ...`
#[inline]
fn polynomial(coefficients: &[f64], x: f64) -> f64 {
    coefficients.iter().rev().copied().reduce(|sum, c| sum * x + c).unwrap_or(0.0)
}

/// The sum of `weight(k) t(k)` for `k` below `count`, where `t(0)` is 1 and `t(k)` is
/// `t(k - 1) ratio(k)`. It starts from the far end, which rounds least.
fn series(count: u32, ratio: impl Fn(f64) -> f64, weight: impl Fn(f64) -> f64) -> f64 {
    let tail = (1..count).rev().map(f64::from).fold(0.0, |sum, k| (sum + weight(k)) * ratio(k));
    tail + weight(0.0)
}
