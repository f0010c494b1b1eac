//! Where each window lies in a batch of images.

use std::ops::Range;

use smallvec::SmallVec;

use crate::memory::reserve;

/// How a window moves along one spatial axis.
#[derive(Clone, Copy, Debug)]
pub struct Slide {
    pub input: usize,
    pub output: usize,
    pub kernel: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the input. That after it follows from `output`.
    pub pad: isize,
}

impl Slide {
    /// An axis of length 1.
    pub const UNIT: Slide =
        Slide { input: 1, output: 1, kernel: 1, stride: 1, dilation: 1, pad: 0 };

    /// The input position of a tap, which may lie in the padding.
    #[inline(always)]
    pub(super) fn position(&self, output: usize, tap: usize) -> isize {
        (output * self.stride + tap * self.dilation) as isize - self.pad
    }

    /// The taps of an output that fall on the input.
    #[inline]
    pub(super) fn taps(&self, output: usize) -> Range<usize> {
        self.within(self.position(output, 0), self.dilation, self.kernel)
    }

    /// The outputs of which that tap falls on the input.
    #[inline]
    pub(super) fn outputs(&self, tap: usize) -> Range<usize> {
        self.within(self.position(0, tap), self.stride, self.output)
    }

    /// The outputs whose taps all fall on the input.
    pub(super) fn interior(&self) -> Range<usize> {
        let start = self.outputs(0).start;
        start..self.outputs(self.kernel - 1).end.max(start)
    }

    /// Which of `count` positions, `step` apart from `first`, fall on the input.
    #[inline]
    fn within(&self, first: isize, step: usize, count: usize) -> Range<usize> {
        let before = |limit: isize| {
            let distance = (limit - first).max(0) as usize;
            if step == 1 { distance } else { distance.div_ceil(step) }.min(count)
        };
        before(0)..before(self.input as isize)
    }
}

/// Where the outputs along one axis go: `step` apart from `first`, on an axis of `length`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spacing {
    pub first: usize,
    pub step: usize,
    pub length: usize,
}

/// Outputs are taken a line at a time: those that differ only along the last spatial axis.
pub(super) struct Windows<'a, T = f32> {
    pub x: &'a [T],
    pub images: usize,
    pub axes: &'a [Slide],
    pub channels: usize,
    /// Empty if the outputs adjoin.
    pub spacings: &'a [Spacing],
}

/// For each line of the kernel that falls on the input: its number, and where its line of `x` starts.
pub(super) type KernelLines = SmallVec<[(usize, usize); 16]>;

impl<'a, T> Windows<'a, T> {
    pub(super) fn new(x: &'a [T], images: usize, axes: &'a [Slide], channels: usize) -> Self {
        assert!(!axes.is_empty());
        assert!(axes.iter().all(|axis| axis.kernel > 0 && axis.stride > 0 && axis.dilation > 0));
        let pixels: usize = axes.iter().map(|axis| axis.input).product();
        Windows { x: &x[..images * pixels * channels], images, axes, channels, spacings: &[] }
    }

    pub(super) fn count(&self) -> usize {
        self.images * self.axes.iter().map(|axis| axis.output).product::<usize>()
    }

    /// Whether each window is the one pixel of the same number.
    pub(super) fn are_pixels(&self) -> bool {
        self.axes.iter().all(|a| (a.kernel, a.stride, a.pad, a.output) == (1, 1, 0, a.input))
    }

    /// Whether any tap falls in the padding.
    pub(super) fn are_padded(&self) -> bool {
        self.axes.iter().any(|axis| axis.interior().len() < axis.output)
    }

    /// Cuts a range of windows into parts of lines: each line's number, and its outputs.
    pub(super) fn by_line(
        &self,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> + use<T> {
        let length = self.last().output;
        (rows.start / length..rows.end.div_ceil(length)).map(move |line| {
            let start = line * length;
            (line, rows.start.saturating_sub(start)..length.min(rows.end - start))
        })
    }

    /// The pixel that takes a line's first output, and the step to the next.
    pub(super) fn place(&self, mut line: usize) -> (usize, usize) {
        let Some((last, outer)) = self.spacings.split_last() else {
            return (line * self.last().output, 1);
        };
        let (mut pixel, mut below) = (last.first, last.length);
        for (spacing, axis) in outer.iter().zip(self.axes).rev() {
            pixel += (spacing.first + line % axis.output * spacing.step) * below;
            (line, below) = (line / axis.output, below * spacing.length);
        }
        (pixel + line * below, last.step)
    }

    /// The pixel that takes each of those outputs.
    pub(super) fn places(&self, rows: Range<usize>) -> impl Iterator<Item = usize> {
        self.by_line(rows).flat_map(|(line, outputs)| {
            let (first, step) = self.place(line);
            outputs.map(move |output| first + output * step)
        })
    }

    pub(super) fn last(&self) -> &Slide {
        &self.axes[self.axes.len() - 1]
    }

    /// Calls `visit(tap, windows, start, step)` for each run of those windows in which a tap falls on
    /// the input: at `start` in `x` for the first of them, and `step` further for each next.
    #[inline]
    pub(super) fn for_meetings(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, Range<usize>, usize, usize),
    ) {
        let last = self.last();
        for (line, outputs) in self.by_line(rows) {
            let (lines, first) = (self.lines(line), line * last.output);
            for tap in 0..last.kernel {
                let met = last.outputs(tap);
                let (start, end) = (met.start.max(outputs.start), met.end.min(outputs.end));
                for &(number, line) in lines.iter().filter(|_| start < end) {
                    let pixel = line + last.position(start, tap) as usize * self.channels;
                    let step = last.stride * self.channels;
                    visit(number * last.kernel + tap, first + start..first + end, pixel, step);
                }
            }
        }
    }

    /// The lines of input under that line of output, in the kernel's order.
    pub(super) fn lines(&self, line: usize) -> KernelLines {
        let outer = &self.axes[..self.axes.len() - 1];
        let mut below: usize = outer.iter().map(|axis| axis.output).product();
        let mut lines = KernelLines::from_slice(&[(0, line / below)]);
        for axis in outer {
            below /= axis.output;
            let output = line / below % axis.output;
            let (above, taps) = (std::mem::take(&mut lines), axis.taps(output));
            if above.len() * taps.len() > lines.inline_size() {
                let mut room = Vec::new();
                reserve(&mut room, above.len() * taps.len());
                lines = KernelLines::from_vec(room);
            }
            for (number, start) in above {
                for tap in taps.clone() {
                    let position = axis.position(output, tap) as usize;
                    lines.push((number * axis.kernel + tap, start * axis.input + position));
                }
            }
        }
        lines.iter_mut().for_each(|(_, start)| *start *= self.last().input * self.channels);
        lines
    }
}
