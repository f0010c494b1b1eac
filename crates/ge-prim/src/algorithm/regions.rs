//! Where the bins of a region of interest take their samples.

use ge_ir::{DataType, Result};

use super::AxisTaps;
use crate::Real;

/// Each bin pools a grid of bilinear samples. One that is more than a pixel outside the image is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RoiAlign {
    /// Rows and columns.
    pub bins: [usize; 2],
    /// On each side of a bin; 0 stands for its length, rounded up.
    pub samples: usize,
    /// From the boxes' units to pixels.
    pub scale: Real,
    /// Whether half a pixel is then taken off.
    pub shifts: bool,
    /// Whether a region's sides are at least one pixel.
    pub widens: bool,
    pub pooling: RegionPooling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegionPooling {
    Mean,
    LargestSample,
    /// ONNX's maximum: of the four weighted pixels of every sample.
    LargestTerm,
}

impl RoiAlign {
    /// The taps of all boxes' bins down the image, and across it. For a maximum, each sample has two
    /// of its own. Places are computed in `data_type`, since that decides how many samples there are.
    pub fn taps(
        &self,
        boxes: &[f64],
        data_type: DataType,
        image: [usize; 2],
    ) -> Result<[AxisTaps; 2]> {
        let round = |x: f64| if data_type == DataType::Float32 { f64::from(x as f32) } else { x };
        let pixel =
            |edge: f64| round(round(edge * self.scale.get()) - f64::from(self.shifts) / 2.0);
        let mut both = [AxisTaps::default(), AxisTaps::default()];
        for (axis, taps) in both.iter_mut().enumerate() {
            let (bins, length) = (self.bins[axis], image[axis] as f64);
            for corners in boxes.chunks_exact(4) {
                let start = pixel(corners[1 - axis]);
                let side = round(pixel(corners[3 - axis]) - start);
                let bin = round(if self.widens { side.max(1.0) } else { side } / bins as f64);
                let count = if self.samples == 0 { bin.ceil() } else { self.samples as f64 };
                for number in 0..bins {
                    let edge = round(start + round(number as f64 * bin));
                    // However large a region is, only the samples near the image take time.
                    let [first, end] = match self.samples {
                        0 => {
                            [(-1.0 - edge) * count / bin - 2.0, (length - edge) * count / bin + 2.0]
                        }
                        _ => [0.0, count],
                    };
                    let near = first.max(0.0) as u64..(end as u64).min(count as u64);
                    let place = |i: u64| round(edge + round(round((i as f64 + 0.5) * bin) / count));
                    let places = near.map(place).filter(|at| (-1.0..=length).contains(at));
                    self.add_bin(taps, places, count, image[axis] - 1)?;
                }
            }
        }
        Ok(both)
    }

    /// `places` are those of the bin's `count` samples that are not outside the image.
    fn add_bin(
        &self,
        taps: &mut AxisTaps,
        places: impl Iterator<Item = f64>,
        count: f64,
        last: usize,
    ) -> Result<()> {
        let (is_mean, mut taken) = (self.pooling == RegionPooling::Mean, 0.0);
        for at in places.map(|at| at.clamp(0.0, last as f64)) {
            let (low, part) = (at as usize, at - (at as usize) as f64);
            for (pixel, weight) in [(low, 1.0 - part), (last.min(low + 1), part)] {
                if is_mean { taps.merge(pixel, weight / count) } else { taps.add(pixel, weight) }?;
            }
            taken += 1.0;
        }
        if !is_mean && taken < count {
            (0..2).try_for_each(|_| taps.add(0, 0.0))?;
        }
        taps.close()
    }
}
