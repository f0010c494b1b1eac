//! Printing the parameters of the algorithms.

use std::fmt::Debug;

use super::{list, numbers};
use crate::{Algorithm, GridSampling, Program, Resampling, RoiAlign, Stretch};

/// Such as `linear`, or `crop:0.25:1`.
fn mode(mode: impl Debug) -> String {
    format!("{mode:?}").to_lowercase().replace(", ", ":").replace('(', ":").replace(')', "")
}

impl Program {
    pub(super) fn algorithm_text(&self, algorithm: &Algorithm) -> String {
        let size = |dim| self.symbols.text(dim);
        match algorithm {
            Algorithm::TopK { axis, count, descending } => {
                format!("{axis} {} {descending}", size(count))
            }
            Algorithm::ArgPool { kernel, window } => {
                format!("{} {}", numbers(kernel), self.window_text(window))
            }
            Algorithm::Fourier { length, inverse, one_sided } => {
                format!("{} {inverse} {one_sided}", size(length))
            }
            Algorithm::ShortFourier { hop, one_sided } => format!("{} {one_sided}", size(hop)),
            Algorithm::Resample(how) => {
                let Resampling { stretches, filter, antialias, excludes_outside, fill } = how;
                let stretches = list(stretches, |stretch| self.stretch_text(stretch));
                format!("{stretches} {} {antialias} {excludes_outside} {fill:?}", mode(filter))
            }
            Algorithm::GridSample(GridSampling { interpolation, beyond, aligns_corners }) => {
                format!("{} {} {aligns_corners}", mode(interpolation), mode(beyond))
            }
            Algorithm::RoiAlign(RoiAlign { bins, samples, scale, shifts, widens, pooling }) => {
                format!("{} {samples} {scale:?} {shifts} {widens} {}", numbers(bins), mode(pooling))
            }
            Algorithm::Matrix(routine) => format!("{routine:?}"),
            Algorithm::Special(function) => mode(function),
        }
    }

    fn stretch_text(&self, Stretch { axis, length, scale, mapping }: &Stretch) -> String {
        let scale = scale.map(mode).unwrap_or_default();
        format!("{axis}:{}:{scale}:{}", self.symbols.text(length), mode(mapping))
    }
}
