//! Separable resampling. A coordinate is a float that is whole at the centre of a pixel.

use ge_ir::Result;

use super::AxisTaps;
use crate::{Dim, Real};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Resampling {
    /// In the order of their axes.
    pub stretches: Vec<Stretch>,
    pub filter: ResizeFilter,
    /// Widens a linear or cubic filter by as much as an axis shrinks.
    pub antialias: bool,
    /// Whether the pixels inside share out the weight of those beyond the edge, which otherwise
    /// repeat the outermost one.
    pub excludes_outside: bool,
    /// What a crop gives outside the image.
    pub fill: Real,
}

/// The resizing of one axis.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stretch {
    pub axis: usize,
    pub length: Dim,
    /// If it was given: it may differ from the ratio of the two lengths.
    pub scale: Option<Real>,
    pub mapping: Mapping,
}

/// How a position of the result becomes a coordinate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mapping {
    Asymmetric,
    AlignCorners,
    HalfPixel,
    HalfPixelSymmetric,
    PytorchHalfPixel,
    /// Between these two fractions of the axis.
    Crop(Real, Real),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ResizeFilter {
    Nearest(Rounding),
    Linear,
    /// With this coefficient.
    Cubic(Real),
    /// Of the pixels from `floor(i * old / new)` up to `ceil((i + 1) * old / new)`, whatever the mapping.
    Mean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    HalfDown,
    HalfUp,
}

impl ResizeFilter {
    /// The weight as a polynomial in the distance, highest power first: below 1, and from 1 to 2.
    pub fn pieces(self) -> Vec<Vec<f64>> {
        match self {
            Self::Linear => vec![vec![-1.0, 1.0]],
            Self::Cubic(a) => {
                let a = a.get();
                vec![vec![a + 2.0, -a - 3.0, 0.0, 1.0], vec![a, -5.0 * a, 8.0 * a, -4.0 * a]]
            }
            Self::Nearest(_) | Self::Mean => Vec::new(),
        }
    }

    /// The weight at a distance, given the [`pieces`](Self::pieces).
    pub(crate) fn weight(pieces: &[Vec<f64>], distance: f64) -> f64 {
        let value = |piece: &Vec<f64>| piece.iter().fold(0.0, |sum, c| sum * distance + c);
        pieces.get(distance as usize).map_or(0.0, value)
    }
}

impl Stretch {
    /// Multiplying before dividing keeps a coordinate exact where it falls on a tie.
    fn coordinate(&self, i: f64, old: f64, whole: f64) -> f64 {
        let new = self.scale.map_or(whole, |scale| old * scale.get());
        let last = old - 1.0;
        match self.mapping {
            Mapping::Asymmetric => i * old / new,
            Mapping::AlignCorners | Mapping::PytorchHalfPixel if whole == 1.0 => 0.0,
            Mapping::AlignCorners => i * last / (whole - 1.0),
            Mapping::HalfPixel | Mapping::PytorchHalfPixel => (i + 0.5) * old / new - 0.5,
            Mapping::HalfPixelSymmetric => (i + 0.5 + (new - whole) * 0.5) * old / new - 0.5,
            Mapping::Crop(start, end) if whole == 1.0 => last * start.get().midpoint(end.get()),
            Mapping::Crop(start, end) => {
                last * start.get() + i * (last * (end.get() - start.get())) / (whole - 1.0)
            }
        }
    }
}

impl Resampling {
    /// Takes the axes from `first` on to those lengths, with no further option.
    pub fn to_lengths(
        first: usize,
        lengths: Vec<Dim>,
        mapping: Mapping,
        filter: ResizeFilter,
    ) -> Self {
        let stretch = |(axis, length)| Stretch { axis, length, scale: None, mapping };
        let stretches = (first..).zip(lengths).map(stretch).collect();
        Self { stretches, filter, antialias: false, excludes_outside: false, fill: 0.0.into() }
    }

    /// What takes an axis from `old` pixels to `new`. A position without any takes the fill.
    pub fn taps(&self, stretch: &Stretch, old: usize, new: usize) -> Result<AxisTaps> {
        let (mut taps, pieces) = (AxisTaps::default(), self.filter.pieces());
        let scale = stretch.scale.map_or(new as f64 / old as f64, Real::get);
        let narrowing = if self.antialias { scale.min(1.0) } else { 1.0 };
        let reach = (pieces.len() as f64 / narrowing).ceil() as i64;
        let inside = |pixel: i64| pixel.clamp(0, old as i64 - 1) as usize;
        let crops = matches!(stretch.mapping, Mapping::Crop(..));
        for i in 0..new {
            let at = stretch.coordinate(i as f64, old as f64, new as f64);
            match self.filter {
                _ if crops && !(0.0..=old as f64 - 1.0).contains(&at) => {}
                ResizeFilter::Mean => {
                    let [start, end] = [i, i + 1].map(|edge| edge as u128 * old as u128);
                    let cells = start / new as u128..end.div_ceil(new as u128);
                    cells.into_iter().try_for_each(|pixel| taps.add(pixel as usize, 1.0))?;
                    taps.normalise();
                }
                ResizeFilter::Nearest(rounding) => {
                    let pixel = match rounding {
                        Rounding::Down => at.floor(),
                        Rounding::Up => at.ceil(),
                        Rounding::HalfDown => (at - 0.5).ceil(),
                        Rounding::HalfUp => (at + 0.5).floor(),
                    };
                    taps.add(inside(pixel as i64), 1.0)?;
                }
                ResizeFilter::Linear | ResizeFilter::Cubic(_) => {
                    let below = at.floor() as i64;
                    for pixel in below + 1 - reach..=below + reach {
                        let weight =
                            ResizeFilter::weight(&pieces, (pixel as f64 - at).abs() * narrowing);
                        let is_excluded = self.excludes_outside && inside(pixel) as i64 != pixel;
                        if narrowing == 1.0 {
                            taps.add(inside(pixel), if is_excluded { 0.0 } else { weight })?;
                        } else if weight != 0.0 && !is_excluded {
                            taps.merge(inside(pixel), weight)?;
                        }
                    }
                    if self.excludes_outside || narrowing < 1.0 {
                        taps.normalise();
                    }
                }
            }
            taps.close()?;
        }
        Ok(taps)
    }
}
