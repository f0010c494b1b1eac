//! Parsing the parameters of the algorithms. A stretch is `axis:length:scale:mapping`.

use std::fmt::Debug;

use super::{ProgramParser, expect, items, literal};
use crate::{
    Algorithm, Beyond, GridSampling, Interpolation, Mapping, Real, RegionPooling, Resampling,
    ResizeFilter, Result, RoiAlign, Rounding, Stretch,
};

fn mode<T: Debug, const N: usize>(word: &str, all: [T; N]) -> Result<T> {
    let found = all.into_iter().find(|mode| format!("{mode:?}").eq_ignore_ascii_case(word));
    expect(found, "a mode", word)
}

fn real(word: &str) -> Result<Real> {
    literal::<f64>(word).map(Real::from)
}

fn filter(word: &str) -> Result<ResizeFilter> {
    use Rounding::{Down, HalfDown, HalfUp, Up};
    match word.split_once(':') {
        Some(("nearest", rounding)) => {
            mode(rounding, [Down, Up, HalfDown, HalfUp]).map(ResizeFilter::Nearest)
        }
        Some(("cubic", coefficient)) => real(coefficient).map(ResizeFilter::Cubic),
        _ => mode(word, [ResizeFilter::Linear, ResizeFilter::Mean]),
    }
}

impl ProgramParser<'_> {
    /// None if `kind` names no algorithm.
    pub(super) fn algorithm(&mut self, kind: &str) -> Result<Option<Algorithm>> {
        use Interpolation::{Cubic, Linear, Nearest};
        use RegionPooling::{LargestSample, LargestTerm, Mean};
        Ok(Some(match kind {
            "topk" => Algorithm::TopK {
                axis: self.literal()?,
                count: self.next_dim()?,
                descending: self.literal()?,
            },
            "argpool" => Algorithm::ArgPool { kernel: self.numbers()?, window: self.window()? },
            "fourier" => Algorithm::Fourier {
                length: self.next_dim()?,
                inverse: self.literal()?,
                one_sided: self.literal()?,
            },
            "shortfourier" => {
                Algorithm::ShortFourier { hop: self.next_dim()?, one_sided: self.literal()? }
            }
            "resample" => Algorithm::Resample(Resampling {
                stretches: items(self.word()).map(|s| self.stretch(s)).collect::<Result<_>>()?,
                filter: filter(self.word())?,
                antialias: self.literal()?,
                excludes_outside: self.literal()?,
                fill: real(self.word())?,
            }),
            "gridsample" => Algorithm::GridSample(GridSampling {
                interpolation: mode(self.word(), [Nearest, Linear, Cubic])?,
                beyond: mode(self.word(), [Beyond::Zeros, Beyond::Border, Beyond::Reflection])?,
                aligns_corners: self.literal()?,
            }),
            "roialign" => Algorithm::RoiAlign(RoiAlign {
                bins: expect(self.numbers()?.try_into().ok(), "two counts of bins", kind)?,
                samples: self.literal()?,
                scale: real(self.word())?,
                shifts: self.literal()?,
                widens: self.literal()?,
                pooling: mode(self.word(), [Mean, LargestSample, LargestTerm])?,
            }),
            _ => return Ok(None),
        }))
    }

    fn stretch(&self, text: &str) -> Result<Stretch> {
        use Mapping::{AlignCorners, Asymmetric, HalfPixel, HalfPixelSymmetric, PytorchHalfPixel};
        let mut parts = text.split(':');
        let mut next = || parts.next().unwrap_or_default();
        Ok(Stretch {
            axis: literal(next())?,
            length: self.dim(next())?,
            scale: Some(next()).filter(|scale| !scale.is_empty()).map(real).transpose()?,
            mapping: match next() {
                "crop" => Mapping::Crop(real(next())?, real(next())?),
                name => mode(
                    name,
                    [Asymmetric, AlignCorners, HalfPixel, HalfPixelSymmetric, PytorchHalfPixel],
                )?,
            },
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::Program;

    #[test]
    fn printing_inverts_parsing() {
        let text = "v0 = input f32[n,4,6,2]
v1 = input f32[n,5,2]
v2 = input f32[3,4]
v3 = input i64[3]
v4 = input f32[4]
v5 = topk v0 2 3 true
v6 = argpool v0 [2,2] [1,1] [1,1] [0:1,0:0]
v7 = fourier v0 11 true true
v8 = shortfourier v1 v4 1 false
v9 = resample v0 [2:2*n::halfpixel,3:3:1.5:crop:-0.25:1.0] cubic:-0.75 true false 9.0
v10 = resample v0 [1:8::asymmetric] nearest:halfup false false 0.0
v11 = gridsample v0 v1 linear reflection true
v12 = roialign v0 v2 v3 [7,5] 0 0.25 true false largestterm
return v5, v6, v7, v8, v9, v10, v11, v12";
        let program = Program::parse(text).unwrap();
        program.verify().unwrap();
        assert_eq!(program.to_string(), text);
        let types: Vec<_> = program.outputs.iter().map(|&y| program.type_text(y)).collect();
        assert_eq!(
            types.join(" "),
            "i64[n,4,3,2] i64[n,4,6,1] f32[n,4,11,1] f32[n,2,4,2] f32[n,4,2*n,3] f32[n,8,6,2] \
             f32[n,4,5] f32[3,4,7,5]"
        );
    }
}
