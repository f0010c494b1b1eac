//! The losses of a linear model, their duals, and the best next dual of one example.

#[derive(Clone, Copy)]
pub(super) enum Loss {
    Logistic,
    Squared,
    /// With the width over which its corner is rounded.
    Hinge(f64),
    Poisson,
}

const NEWTON_STEPS: usize = 10;

fn newton(start: f64, value_and_slope: impl Fn(f64) -> [f64; 2]) -> f64 {
    (0..NEWTON_STEPS).fold(start, |x, _| {
        let [value, slope] = value_and_slope(x);
        x - value / slope
    })
}

fn x_log_x(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x * x.ln() }
}

impl Loss {
    /// The label as the formulas take it, if this loss allows it. Classes 0 and 1 become -1 and 1.
    pub fn label(self, given: f64) -> Option<f64> {
        match self {
            Self::Squared => Some(given),
            Self::Poisson => (given >= 0.0).then_some(given),
            Self::Logistic | Self::Hinge(_) => {
                (given == 0.0 || given == 1.0).then_some(2.0 * given - 1.0)
            }
        }
    }

    pub fn primal(self, score: f64, label: f64) -> f64 {
        let margin = label * score;
        match self {
            Self::Logistic => (-margin).max(0.0) + (-margin.abs()).exp().ln_1p(),
            Self::Squared => 0.5 * (score - label).powi(2),
            Self::Hinge(_) if margin >= 1.0 => 0.0,
            Self::Hinge(width) if margin <= 1.0 - width => 1.0 - margin - 0.5 * width,
            Self::Hinge(width) => 0.5 * (1.0 - margin).powi(2) / width,
            Self::Poisson => score.exp() - margin,
        }
    }

    pub fn dual(self, dual: f64, label: f64) -> f64 {
        let share = dual * label;
        match self {
            Self::Logistic => x_log_x(share) + x_log_x(1.0 - share),
            Self::Squared => dual * (0.5 * dual - label),
            Self::Hinge(width) if (0.0..=1.0).contains(&share) => 0.5 * width * dual * dual - share,
            Self::Poisson if label >= dual => x_log_x(label - dual) - (label - dual),
            Self::Hinge(_) | Self::Poisson => f64::INFINITY,
        }
    }

    /// `stiffness` is how far the score moves for each unit by which the dual does.
    pub fn next_dual(self, dual: f64, label: f64, score: f64, stiffness: f64) -> f64 {
        match self {
            Self::Squared => dual + (label - dual - score) / (1.0 + stiffness),
            Self::Hinge(width) => {
                let free = dual + (label - score - width * dual) / (stiffness + width);
                label * (label * free).clamp(0.0, 1.0)
            }
            Self::Logistic => {
                let dual_at = |x: f64| 0.5 * (1.0 + x.tanh()) * label;
                dual_at(newton(0.0, |x| {
                    let slope = label * (2.0 + 0.5 * stiffness * (1.0 - x.tanh().powi(2)));
                    [2.0 * label * x + score + stiffness * (dual_at(x) - dual), slope]
                }))
            }
            Self::Poisson => {
                let start = if label > dual { (label - dual).ln() } else { 0.0 };
                let rate = newton(start, |x| {
                    [x - score - stiffness * (label - dual - x.exp()), 1.0 + stiffness * x.exp()]
                });
                label - rate.exp()
            }
        }
    }
}
