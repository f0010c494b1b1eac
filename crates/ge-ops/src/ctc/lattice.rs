//! The alignments of labels to steps of time. All numbers are logarithms of probabilities.

use std::borrow::Cow;

use ge_ir::{DataType, Result, Tensor, try_filled};

use crate::procedure::try_collect;

pub(super) const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

pub(super) fn log_add(a: f64, b: f64) -> f64 {
    let (high, low) = if a < b { (b, a) } else { (a, b) };
    if low == IMPOSSIBLE { high } else { high + (low - high).exp().ln_1p() }
}

/// A float32 or float64 tensor of rank 3, which is read where it lies.
pub(super) struct Cube<'a> {
    numbers: Numbers<'a>,
    pub shape: [usize; 3],
}

enum Numbers<'a> {
    Single(Cow<'a, [f32]>),
    Double(Cow<'a, [f64]>),
}

impl<'a> Cube<'a> {
    pub fn of(tensor: &'a Tensor) -> Self {
        let numbers = match tensor.data_type() {
            DataType::Float32 => Numbers::Single(tensor.words()),
            _ => Numbers::Double(tensor.words()),
        };
        Self { numbers, shape: [0, 1, 2].map(|axis| tensor.shape()[axis]) }
    }

    #[inline]
    pub fn place(&self, [i, j, k]: [usize; 3]) -> usize {
        (i * self.shape[1] + j) * self.shape[2] + k
    }

    #[inline]
    pub fn at(&self, index: [usize; 3]) -> f64 {
        match &self.numbers {
            Numbers::Single(numbers) => numbers[self.place(index)].into(),
            Numbers::Double(numbers) => numbers[self.place(index)],
        }
    }
}

/// The states of one sample: its labels, with a blank before, between and after them.
pub(super) struct Lattice<'a> {
    /// As `[time, batch, classes]`.
    scores: &'a Cube<'a>,
    sample: usize,
    pub steps: usize,
    pub classes: Vec<usize>,
    /// Whether a label that lasts for several steps is one label.
    merges_repeats: bool,
}

impl<'a> Lattice<'a> {
    /// The steps and all classes must be within the scores.
    pub fn new(
        scores: &'a Cube<'a>,
        (sample, steps): (usize, usize),
        (labels, blank): (&[i64], usize),
        merges_repeats: bool,
    ) -> Result<Self> {
        let class = |state: usize| if state % 2 == 1 { labels[state / 2] as usize } else { blank };
        let classes = try_collect((0..2 * labels.len() + 1).map(class))?;
        Ok(Self { scores, sample, steps, classes, merges_repeats })
    }

    fn score(&self, step: usize, state: usize) -> f64 {
        self.scores.at([step, self.sample, self.classes[state]])
    }

    /// Whether one step can lead to `state` from that many states before it.
    #[inline]
    fn leads_to(&self, state: usize, stride: usize) -> bool {
        let is_label = state % 2 == 1;
        match stride {
            _ if stride > state || state >= self.classes.len() => false,
            0 => self.merges_repeats || !is_label,
            1 => true,
            _ => {
                is_label && !(self.merges_repeats && self.classes[state] == self.classes[state - 2])
            }
        }
    }

    /// Fills a row of `width` for each step, with the probability of being in each state after it.
    pub fn forward(&self, alphas: &mut [f64], width: usize) {
        for step in 0..self.steps {
            for state in 0..self.classes.len() {
                let before = match step.checked_sub(1) {
                    None => {
                        if state < 2 {
                            0.0
                        } else {
                            IMPOSSIBLE
                        }
                    }
                    Some(last) => (0..3)
                        .filter(|&stride| self.leads_to(state, stride))
                        .map(|stride| alphas[last * width + state - stride])
                        .fold(IMPOSSIBLE, log_add),
                };
                alphas[step * width + state] = before + self.score(step, state);
            }
        }
    }

    /// The probability of the labels, given the forward ones by step and state.
    pub fn likelihood(&self, alpha: impl Fn(usize, usize) -> f64) -> f64 {
        let states = self.classes.len();
        match self.steps.checked_sub(1) {
            Some(last) => (states.saturating_sub(2)..states)
                .map(|end| alpha(last, end))
                .fold(IMPOSSIBLE, log_add),
            None if states == 1 => 0.0,
            None => IMPOSSIBLE,
        }
    }

    /// Adds to `posteriors`, which is shaped as the scores, the plain probability of each class at
    /// each step among the alignments of the labels.
    pub fn add_posteriors(
        &self,
        alpha: impl Fn(usize, usize) -> f64,
        likelihood: f64,
        posteriors: &mut [f64],
    ) -> Result<()> {
        let states = self.classes.len();
        // The probability of the rest of the labels, after this step.
        let mut betas = try_filled(IMPOSSIBLE, states)?;
        betas[states.saturating_sub(2)..].fill(0.0);
        for step in (0..self.steps).rev() {
            for (state, beta) in betas.iter_mut().enumerate() {
                let place = self.scores.place([step, self.sample, self.classes[state]]);
                posteriors[place] += (alpha(step, state) + *beta - likelihood).exp();
                *beta += self.score(step, state);
            }
            for state in 0..states {
                let strides = (0..3).filter(|&stride| self.leads_to(state + stride, stride));
                betas[state] =
                    strides.map(|stride| betas[state + stride]).fold(IMPOSSIBLE, log_add);
            }
        }
        Ok(())
    }
}
