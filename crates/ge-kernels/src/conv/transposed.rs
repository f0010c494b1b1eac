//! The second half of a transposed convolution. The first is a matrix product.

use smallvec::SmallVec;

use super::Slide;
use crate::pool;

/// Adds overlapping windows, `[images, outputs.., groups, taps.., channels]`, into the images that
/// they slide over, `[images, inputs.., groups, channels]`.
pub fn add_windows(
    windows: &[f32],
    axes: &[Slide],
    groups: usize,
    channels: usize,
    out: &mut [f32],
) {
    let taps: usize = axes.iter().map(|axis| axis.kernel).product();
    // For each axis and position, the windows that cover it, and with which tap.
    let cover = |axis: &Slide| {
        let mut cover = crate::memory::filled(SmallVec::<[(usize, usize); 2]>::new(), axis.input);
        for window in 0..axis.output {
            for tap in axis.taps(window) {
                cover[axis.position(window, tap) as usize].push((window, tap));
            }
        }
        cover
    };
    let covers: Vec<_> = axes.iter().map(cover).collect();
    let pixels: usize = axes.iter().map(|axis| axis.input).product();
    let nanos = windows.len() / 4 + out.len();
    pool::for_chunks(out, 64 * groups * channels, nanos, |chunk, out| {
        let (mut terms, mut wider) = (Vec::new(), Vec::new());
        for (pixel, out) in (64 * chunk..).zip(out.chunks_exact_mut(groups * channels)) {
            terms.clear();
            terms.push((pixel / pixels, 0));
            let mut below = pixels;
            for (axis, cover) in axes.iter().zip(&covers) {
                below /= axis.input;
                let cover = &cover[pixel / below % axis.input];
                wider.clear();
                for &(window, tap) in &terms {
                    wider.extend(
                        cover
                            .iter()
                            .map(|(w, t)| (window * axis.output + w, tap * axis.kernel + t)),
                    );
                }
                std::mem::swap(&mut terms, &mut wider);
            }
            out.fill(0.0);
            for &(window, tap) in &terms {
                for (group, out) in out.chunks_exact_mut(channels).enumerate() {
                    let term = &windows[((window * groups + group) * taps + tap) * channels..];
                    out.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
                }
            }
        }
    });
}
