//! Depthwise 3 x 3 convolution from bytes to bytes. One vector of channels slides along two rows of
//! outputs, whose sums are whole numbers in floats and never leave the registers.

use std::ops::Range;

use super::ByteImages;
use crate::conv::filter::FilterLayout;
use crate::conv::{Filter, Windows};
use crate::gemm::Kernels;
use crate::int8::{Rescale, Sink};
use crate::memory::with_scratch;
use crate::pool::{self, Shared, share};
use crate::simd::{Simd, multiversion};

/// With no larger bias, every partial sum is below 2^24.
const MOST_BIAS: u32 = (1 << 24) - 18 * 255 * 255;
/// The most outputs of a row that are walked at once. Their inputs stay near for the next vector.
const WALK: usize = 28;

pub(super) struct Depthwise<'a> {
    x: ByteImages<'a>,
    windows: &'a Windows<'a, u8>,
    /// A row of channels for each tap, padded to whole vectors.
    weights: &'a [f32],
    bias: Option<&'a [i32]>,
    rescale: &'a Rescale<'a>,
    out: &'a Shared<'a, u8>,
}

impl<'a> Depthwise<'a> {
    pub fn of(
        x: ByteImages<'a>,
        windows: &'a Windows<u8>,
        filter: &'a Filter,
        sink: &'a Sink,
    ) -> Option<Self> {
        let ([down, across], (rescale, out)) = (windows.axes, sink.rescaled()?) else {
            return None;
        };
        let (laid, bias) = (filter.laid(), sink.bias);
        let suits = (filter.shape.is_depthwise() && laid.layout == FilterLayout::Rows)
            && windows.channels >= Kernels::active().lanes
            && [down, across].iter().all(|axis| (axis.kernel, axis.dilation) == (3, 1))
            && (down.stride == across.stride && down.stride <= 2)
            && bias.unwrap_or_default().iter().all(|bias| bias.unsigned_abs() <= MOST_BIAS);
        suits.then_some(Depthwise { x, windows, weights: laid.data, bias, rescale, out })
    }

    pub fn run(&self) {
        let Windows { images, axes, channels, .. } = *self.windows;
        let (pairs, nanos) = (axes[0].output.div_ceil(2), self.windows.count() * channels / 3);
        let pitch = ((axes[1].output - 1) * axes[1].stride + 3) * channels;
        with_scratch(channels, |starts: &mut [f32]| {
            self.start(starts);
            pool::for_ranges(images * pairs, nanos, &|own| {
                with_scratch((axes[0].stride + 3) * pitch, |ring: &mut [u8]| {
                    ring.fill(self.unsigned(self.x.zero as u8));
                    for index in own.clone() {
                        let (image, row) = (index / pairs, index % pairs * 2);
                        let lines = self.lines(image, row, index > own.start && row > 0, ring);
                        two_rows(self, starts, lines, image, row);
                    }
                });
            });
        });
    }

    #[inline(always)]
    fn unsigned(&self, byte: u8) -> u8 {
        byte ^ if self.x.signed { 0x80 } else { 0 }
    }

    /// What each channel's sum starts from: its bias, less what the zero point will add.
    fn start(&self, starts: &mut [f32]) {
        let zero = f32::from(self.unsigned(self.x.zero as u8));
        match self.bias {
            Some(bias) => starts.iter_mut().zip(bias).for_each(|(start, &x)| *start = x as f32),
            None => starts.fill(0.0),
        }
        for tap in self.weights.chunks_exact(Kernels::active().padded(starts.len())).take(9) {
            starts.iter_mut().zip(tap).for_each(|(start, weight)| *start -= zero * weight);
        }
    }

    /// The lines under two rows of outputs, padded and unsigned. If these `follow` the last two,
    /// the ring already has the first lines.
    fn lines(&self, image: usize, row: usize, follow: bool, ring: &mut [u8]) -> [*const u8; 5] {
        let (down, across, channels) =
            (self.windows.axes[0], self.windows.axes[1], self.windows.channels);
        let (count, first) = (down.stride + 3, row * down.stride);
        let pitch = ring.len() / count;
        let [start, end] = [across.pad, across.pad + across.input as isize]
            .map(|at| (at.max(0) as usize * channels).min(pitch));
        for line in if follow { 3 - down.stride } else { 0 }..count {
            let to = &mut ring[(first + line) % count * pitch..][start..end];
            let position = usize::try_from(down.position(row, line)).ok();
            match position.filter(|&position| position < down.input && start < end) {
                Some(position) => {
                    let pixel = (image * down.input + position) * across.input;
                    let from =
                        &self.windows.x[(pixel + across.pad.min(0).unsigned_abs()) * channels..];
                    copy_flipped(from, self.unsigned(0), to);
                }
                None => to.fill(self.unsigned(self.x.zero as u8)),
            }
        }
        std::array::from_fn(|line| ring[(first + line) % count * pitch..].as_ptr())
    }
}

multiversion! {
    fn copy_flipped(_s: S, from: &[u8], flip: u8, to: &mut [u8]) {
        to.iter_mut().zip(from).for_each(|(to, byte)| *to = byte ^ flip);
    }
}

multiversion! {
    fn two_rows(s: S, work: &Depthwise, starts: &[f32], lines: [*const u8; 5], image: usize, row: usize) {
        let (down, across) = (work.windows.axes[0], work.windows.axes[1]);
        // Where there is no second row, it is written over by the first.
        let rows = [row, (row + 1).min(down.output - 1)];
        let out = rows.map(|row| work.out.at((image * down.output + row) * across.output * starts.len()));
        let walks = across.output.div_ceil(WALK);
        for outputs in (0..walks).map(|walk| share(across.output, walks, walk)) {
            // SAFETY: the ring's lines cover every window, and each pair of rows is one task's.
            unsafe {
                match down.stride {
                    1 => walk::<S, 1>(s, work, starts, lines, outputs, out),
                    _ => walk::<S, 2>(s, work, starts, lines, outputs, out),
                }
            }
        }
    }
}

/// # Safety
/// The lines have the windows of those outputs, which are writable in both rows.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn walk<S: Simd, const STRIDE: usize>(
    s: S,
    work: &Depthwise,
    starts: &[f32],
    lines: [*const u8; 5],
    outputs: Range<usize>,
    out: [*mut u8; 2],
) {
    let (channels, quantizer) = (starts.len(), work.rescale.quantizer);
    let pitch = Kernels::active().padded(channels);
    // A last vector that would be short repeats some channels of the one before.
    for channel in (0..channels).step_by(S::LANES).map(|first| first.min(channels - S::LANES)) {
        let mut taps = [s.zero(); 9];
        for tap in 0..9 {
            taps[tap] = s.load(&work.weights[tap * pitch + channel..]);
        }
        let start = [s.load(&starts[channel..]); 2];
        let [scale, offset] = work.rescale.factors(s, channel);
        let mut at = outputs.start * STRIDE * channels + channel;
        // Adds the next column to each pair of sums, as that tap of their windows.
        macro_rules! add_column {
            ($($sums:expr => $tap:literal),*) => {{
                let mut all = [$($sums),*];
                for line in 0..STRIDE + 3 {
                    // SAFETY: the caller's promise.
                    let x = unsafe { s.read_bytes(false, lines[line].add(at)) };
                    for (sums, tap) in all.iter_mut().zip([$($tap),*]) {
                        for r in 0..2 {
                            if let Some(within @ 0..3) = line.checked_sub(r * STRIDE) {
                                sums[r] = s.mul_add(x, taps[3 * within + tap], sums[r]);
                            }
                        }
                    }
                }
                at = at.wrapping_add(channels);
                all
            }};
        }
        // The sums that have met one column so far, and two.
        let ([mut one], mut two) = (add_column!(start => 0), start);
        if STRIDE == 1 {
            [two, one] = add_column!(one => 1, start => 0);
        }
        // Sums become steps a turn later, and bytes in the next: one turn cannot hide their latency.
        let (mut sums, mut steps) = (start, start);
        for turn in 0..outputs.len() + 2 {
            if let Some(output) = turn.checked_sub(2) {
                let bytes = quantizer.bytes(s, steps);
                for r in [1, 0] {
                    // SAFETY: the caller's promise.
                    unsafe {
                        let to = out[r].add((outputs.start + output) * channels + channel);
                        to.copy_from_nonoverlapping(bytes[r * S::LANES..].as_ptr(), S::LANES);
                    }
                }
            }
            for r in 0..2 {
                steps[r] = quantizer.steps(s, s.add(s.mul(sums[r], scale), offset));
            }
            if turn >= outputs.len() {
                continue;
            } else if STRIDE == 1 {
                [sums, two, one] = add_column!(two => 2, one => 1, start => 0);
            } else {
                [two] = add_column!(one => 1);
                [sums, one] = add_column!(two => 2, start => 0);
            }
        }
    }
}
