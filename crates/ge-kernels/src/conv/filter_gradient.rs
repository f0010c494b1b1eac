//! The gradient of a convolution's filter: for each tap, the product of the inputs that it meets
//! with the gradients of their windows.
//!
//! Nothing is unrolled. The windows go by in chunks, for each of which every tap lists where it
//! falls on the input. So padding costs nothing, whatever the rank, the strides and the dilations.

use std::ops::Range;
use std::sync::atomic::{Ordering, compiler_fence};

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::{Slide, Windows};
use crate::ElementType;
use crate::gemm::numbers::{Stored, by_element};
use crate::gemm::typed::{Blocks, multiply};
use crate::gemm::{Kernels, Matrix, Panels, ROWS, block, copy_matrix_to};
use crate::memory::with_scratch;
use crate::pool::{self, Shared, share};
use crate::simd::{Simd, multiversion, prefetch_far};

/// The most windows that are summed in registers.
const CHUNK: usize = 192;
/// The most chunks that are summed in float32.
const MAX_CARRIED: usize = 64;
/// About the most meetings that are listed at once.
const MAX_LISTED: usize = 1 << 16;
/// The windows are cut into pieces until there are about this many tasks.
const TASKS: usize = 16;

/// The channels of a convolution.
#[derive(Clone, Copy, Debug)]
pub struct Channels {
    pub inputs: usize,
    pub outputs: usize,
    pub groups: usize,
}

impl Channels {
    /// The inputs and the outputs of one group.
    fn per_group(self) -> [usize; 2] {
        assert!(
            self.inputs.is_multiple_of(self.groups) && self.outputs.is_multiple_of(self.groups)
        );
        [self.inputs / self.groups, self.outputs / self.groups]
    }
}

/// Where a tap meets the input, above 16 bits that number its window within the chunk.
type Meeting = u64;

#[inline(always)]
fn pixel_and_window(meeting: Meeting) -> (usize, usize) {
    ((meeting >> 16) as usize, usize::from(meeting as u16))
}

/// The meetings of each tap in one chunk.
struct Meetings<'a> {
    lists: &'a mut [Meeting],
    lengths: &'a mut [usize],
}

impl Meetings<'_> {
    fn list(&mut self, windows: &Windows, chunk: Range<usize>) {
        let (room, first) = (self.lists.len() / self.lengths.len(), chunk.start);
        self.lengths.fill(0);
        windows.for_meetings(chunk, |tap, own, pixel, step| {
            let list = &mut self.lists[tap * room + self.lengths[tap]..][..own.len()];
            self.lengths[tap] += own.len();
            for (index, (meeting, window)) in list.iter_mut().zip(own).enumerate() {
                *meeting = ((pixel + index * step) as u64) << 16 | (window - first) as u64;
            }
        });
    }

    /// Each tap that meets the input, and where.
    #[inline(always)]
    fn by_tap(&self) -> impl Iterator<Item = (usize, &[Meeting])> {
        let lists = self.lists.chunks_exact(self.lists.len() / self.lengths.len());
        let lists = lists.zip(&*self.lengths).map(|(list, &length)| &list[..length]);
        lists.enumerate().filter(|(_, list)| !list.is_empty())
    }
}

/// Asks for that share of the rows of a matrix.
#[inline(always)]
fn fetch(matrix: Matrix, rows: Range<usize>) {
    for row in rows.start..rows.end.min(matrix.rows) {
        let start = matrix.data.as_ptr().wrapping_add(row * matrix.row_stride);
        (0..matrix.cols + 15).step_by(16).for_each(|col| prefetch_far(start.wrapping_add(col)));
    }
}

/// Writes `[outputs, inputs / groups, kernel..]`, from images and the gradient of their convolution.
pub fn filter_gradient(
    x: &[f32],
    gradient: &[f32],
    images: usize,
    axes: &[Slide],
    channels: Channels,
    out: &mut [f32],
) {
    if x.is_empty() || gradient.is_empty() {
        return out.fill(0.0);
    }
    let job = Job::new(Windows::new(x, images, axes, channels.inputs), gradient, channels);
    assert_eq!(out.len(), channels.outputs * job.inputs * job.taps);
    let (count, length) = (job.windows.count(), out.len());
    let blocks = job.groups * job.cuts[0] * job.cuts[1];
    let pieces = TASKS.div_ceil(blocks).min(count.div_ceil(2 * CHUNK));
    let nanos = block::nanos(job.inputs * job.taps, count, channels.outputs);
    let sum_pieces = |sums: &mut [f32]| {
        let sums = Shared::new(sums);
        pool::run(pieces * blocks, nanos, &|task| {
            let piece = task / blocks;
            job.sum_block(task % blocks, share(count, pieces, piece), &sums, piece * length);
        });
    };
    if pieces == 1 {
        return sum_pieces(out);
    }
    with_scratch(pieces * length, |sums: &mut [f32]| {
        const PART: usize = 4096;
        sum_pieces(sums);
        pool::for_chunks(out, PART, sums.len() / 4, |index, out| {
            out.fill(0.0);
            for piece in sums.chunks_exact(length) {
                out.iter_mut().zip(&piece[index * PART..]).for_each(|(sum, part)| *sum += part);
            }
        });
    });
}

struct Job<'a> {
    windows: Windows<'a>,
    /// A row for each window.
    gradient: Matrix<'a>,
    taps: usize,
    /// Whether each output has the input of its own number. All are then taken as one group.
    is_depthwise: bool,
    groups: usize,
    /// Of one group.
    inputs: usize,
    outputs: usize,
    /// How many blocks those two are cut into.
    cuts: [usize; 2],
}

impl<'a> Job<'a> {
    fn new(windows: Windows<'a>, gradient: &'a [f32], channels: Channels) -> Self {
        let gradient = Matrix::new(gradient, windows.count(), channels.outputs);
        gradient.check(0);
        let taps: usize = windows.axes.iter().map(|axis| axis.kernel).product();
        let [inputs, outputs] = channels.per_group();
        let is_depthwise = [inputs, outputs] == [1, 1];
        let (groups, outputs) =
            if is_depthwise { (1, channels.outputs) } else { (channels.groups, outputs) };
        // A block's sums, and what it reads of a chunk, stay in the second-level cache.
        let most_inputs = (72 / taps).clamp(1, 16) * ROWS;
        let most_outputs = if is_depthwise { 256 } else { 64 };
        let cuts = [inputs.div_ceil(most_inputs), outputs.div_ceil(most_outputs)];
        Job { windows, gradient, taps, is_depthwise, groups, inputs, outputs, cuts }
    }

    /// Sums a block over some windows, into the filter that starts at `start` of `out`.
    fn sum_block(&self, number: usize, windows: Range<usize>, out: &Shared<f32>, start: usize) {
        let (&Job { taps, cuts, .. }, kernels) = (self, Kernels::active());
        let cut = |size: usize, unit: usize, parts: usize, index: usize| {
            let units = share(size.div_ceil(unit), parts, index % parts);
            unit * units.start..size.min(unit * units.end)
        };
        let group = number / (cuts[0] * cuts[1]);
        let inputs = cut(self.inputs, ROWS, cuts[0], number / cuts[1]);
        let own = cut(self.outputs, kernels.width, cuts[1], number);
        let outputs = group * self.outputs + own.start..group * self.outputs + own.end;
        let first = if self.is_depthwise { own.start } else { group * self.inputs + inputs.start };
        let (rows, stride) = (inputs.len() * taps, kernels.padded(outputs.len()));
        with_scratch(rows * stride, |sums: &mut [f32]| {
            self.sum_chunks(windows, first..first + inputs.len(), outputs.clone(), sums);
            let sums = Matrix { row_stride: stride, ..Matrix::new(sums, rows, outputs.len()) };
            let depth = self.inputs * taps;
            let to = out.at(start + outputs.start * depth + inputs.start * taps);
            // SAFETY: these weights of these outputs are this task's.
            unsafe { copy_matrix_to(sums.transposed().unaligned(), to, depth) };
        });
    }

    /// About what those windows will read that earlier ones have not, of the input and the gradient.
    fn ahead(
        &self,
        windows: Range<usize>,
        inputs: &Range<usize>,
        outputs: &Range<usize>,
    ) -> [Matrix<'a>; 2] {
        let Windows { x, channels, .. } = self.windows;
        let x = Matrix::new(x, x.len() / channels, channels);
        let pixel =
            |window: usize| (window as f64 * x.rows as f64 / self.gradient.rows as f64) as usize;
        let pixels = pixel(windows.start)..pixel(windows.end).min(pixel(windows.start) + 4 * CHUNK);
        [x.part(pixels, inputs.clone()), self.gradient.part(windows, outputs.clone())]
    }

    /// Fills a row of `sums`, padded to whole vectors, for each of the inputs and then each tap.
    fn sum_chunks(
        &self,
        windows: Range<usize>,
        inputs: Range<usize>,
        outputs: Range<usize>,
        sums: &mut [f32],
    ) {
        let most = if self.is_depthwise { CHUNK / 3 } else { CHUNK };
        let chunks = windows.len().div_ceil((MAX_LISTED / self.taps).clamp(1, most));
        let (room, x) = (windows.len().div_ceil(chunks), &self.windows.x[inputs.start..]);
        let add_chunk = |meetings: &mut Meetings, index: usize, sums: &mut [f32]| {
            let own = share(windows.len(), chunks, index);
            let chunk = windows.start + own.start..windows.start + own.end;
            meetings.list(&self.windows, chunk.clone());
            let ahead = self.ahead(chunk.end..chunk.end + room, &inputs, &outputs);
            let gradient = self.gradient.part(chunk, outputs.clone());
            match self.is_depthwise {
                true => add_by_channel(x, gradient, meetings, sums),
                false => with_scratch(Panels::length(room, outputs.len()), |panels| {
                    let panels = Panels::fill(gradient, panels);
                    add_products(x, inputs.len(), panels, meetings, ahead, sums);
                }),
            }
        };
        sums.fill(0.0);
        with_scratch(self.taps * room, |lists| {
            with_scratch(self.taps, |lengths| {
                let meetings = &mut Meetings { lists, lengths };
                if chunks <= MAX_CARRIED {
                    return (0..chunks).for_each(|index| add_chunk(meetings, index, sums));
                }
                with_scratch(sums.len(), |totals: &mut [f64]| {
                    totals.fill(0.0);
                    for first in (0..chunks).step_by(MAX_CARRIED) {
                        for index in first..chunks.min(first + MAX_CARRIED) {
                            add_chunk(meetings, index, sums);
                        }
                        for (total, sum) in totals.iter_mut().zip(&mut *sums) {
                            *total += f64::from(std::mem::take(sum));
                        }
                    }
                    sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum = *total as f32);
                });
            });
        });
    }
}

multiversion! {
    /// Each pixel of `x` that is met has `inputs` values, and the panels a row for each window.
    /// Each tile asks for its share of what lies `ahead`.
    fn add_products(s: S, x: &[f32], inputs: usize, panels: Panels, meetings: &Meetings, ahead: [Matrix; 2], sums: &mut [f32]) {
        let (stride, tiles) = (Kernels::active().padded(panels.cols), inputs.div_ceil(ROWS));
        let gap = meetings.lengths.len() * stride;
        assert_eq!(sums.len(), inputs * gap);
        let calls = (Panels::columns(panels.cols).count() * tiles * meetings.by_tap().count()).max(1);
        let (shares, mut call) = ([ahead[0].rows.div_ceil(calls), ahead[1].rows.div_ceil(calls)], 0);
        for cols in Panels::columns(panels.cols) {
            let panel = panels.data[cols.start * panels.rows..].as_ptr();
            for rows in (0..tiles).map(|tile| share(inputs, tiles, tile)) {
                for (tap, list) in meetings.by_tap() {
                    for (matrix, share) in ahead.into_iter().zip(shares) {
                        fetch(matrix, call * share..(call + 1) * share);
                    }
                    call += 1;
                    let x = x[rows.start..].as_ptr();
                    let sums = sums[rows.start * gap + tap * stride + cols.start..].as_mut_ptr();
                    macro_rules! by_size {
                        ($($rows:literal)*) => {
                            match (rows.len(), cols.len().div_ceil(S::LANES)) {
                                $(($rows, 1) => add_tile::<S, $rows, 1>(s, x, panel, list, sums, gap),
                                ($rows, 2) => add_tile::<S, $rows, 2>(s, x, panel, list, sums, gap),
                                ($rows, 3) => add_tile::<S, $rows, 3>(s, x, panel, list, sums, gap),
                                ($rows, 4) => add_tile::<S, $rows, 4>(s, x, panel, list, sums, gap),)*
                                _ => unreachable!("no tile is that large"),
                            }
                        };
                    }
                    // SAFETY: the promise above, and the assertion.
                    unsafe { by_size!(1 2 3 4 5 6) };
                }
            }
        }
    }
}

/// # Safety
/// Each meeting has `R` values in `x` and `V` vectors in the panel. `sums` has `R` rows, `gap` apart.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
unsafe fn add_tile<S: Simd, const R: usize, const V: usize>(
    s: S,
    x: *const f32,
    panel: *const f32,
    meetings: &[Meeting],
    sums: *mut f32,
    gap: usize,
) {
    let mut tile = [[s.zero(); V]; R];
    // SAFETY: the caller's promise.
    unsafe {
        for &meeting in meetings {
            let (pixel, window) = pixel_and_window(meeting);
            let mut b = [s.zero(); V];
            for v in 0..V {
                b[v] = s.read(panel.add((window * V + v) * S::LANES));
            }
            for r in 0..R {
                let a = s.splat(*x.add(pixel + r));
                for v in 0..V {
                    tile[r][v] = s.mul_add(a, b[v], tile[r][v]);
                }
            }
            // Loads moved up from the next step would push sums out of their registers.
            compiler_fence(Ordering::SeqCst);
        }
        for r in 0..R {
            for v in 0..V {
                let place = sums.add(r * gap + v * S::LANES);
                s.write(place, s.add(s.read(place), tile[r][v]));
            }
        }
    }
}

multiversion! {
    /// Each pixel of `x` that is met has a value for each column of the gradient.
    fn add_by_channel(s: S, x: &[f32], gradient: Matrix, meetings: &Meetings, sums: &mut [f32]) {
        let (stride, mut col) = (Kernels::active().padded(gradient.cols), 0);
        while col < gradient.cols {
            let (x, own, left) = (x[col..].as_ptr(), gradient.skip(col), gradient.cols - col);
            for (tap, list) in meetings.by_tap() {
                let sums = &mut sums[tap * stride + col..];
                // SAFETY: the promise above.
                unsafe {
                    match left >= 4 * S::LANES {
                        true => add_lanes::<S, 4>(s, x, own, S::LANES, list, sums),
                        false => add_lanes::<S, 1>(s, x, own, left, list, sums),
                    }
                }
            }
            col += if left >= 4 * S::LANES { 4 * S::LANES } else { S::LANES };
        }
    }
}

/// # Safety
/// Each meeting has `V` vectors, of at most `lanes` values, in `x` and in the gradient.
#[inline(always)]
unsafe fn add_lanes<S: Simd, const V: usize>(
    s: S,
    x: *const f32,
    gradient: Matrix,
    lanes: usize,
    meetings: &[Meeting],
    sums: &mut [f32],
) {
    let mut own = [s.zero(); V];
    for &meeting in meetings {
        let (pixel, window) = pixel_and_window(meeting);
        let row = gradient.data.as_ptr().wrapping_add(window * gradient.row_stride);
        for (v, sum) in own.iter_mut().enumerate() {
            // SAFETY: the caller's promise.
            let (a, b) = unsafe {
                let at = v * S::LANES;
                (s.read_some(x.add(pixel + at), lanes), s.read_some(row.add(at), lanes))
            };
            *sum = s.mul_add(a, b, *sum);
        }
    }
    for (sums, own) in sums.chunks_exact_mut(S::LANES).zip(own) {
        s.store(sums, s.add(s.load(sums), own));
    }
}

/// [`filter_gradient`] on the bytes of float64 or of integers.
pub fn filter_gradient_typed(
    element: ElementType,
    [x, gradient]: [&[u8]; 2],
    images: usize,
    axes: &[Slide],
    channels: Channels,
    out: &mut [u8],
) {
    if x.is_empty() || gradient.is_empty() {
        return out.fill(0);
    }
    by_element!(element, typed(x, gradient, images, axes, channels, out));
}

fn typed<T: Stored>(
    x: &[u8],
    gradient: &[u8],
    images: usize,
    axes: &[Slide],
    channels: Channels,
    out: &mut [u8],
) {
    let windows = Windows::<T>::new(cast_slice(x), images, axes, channels.inputs);
    let (count, [inputs, outputs]) = (windows.count(), channels.per_group());
    let gradient = Matrix::<T>::new(cast_slice(gradient), count, channels.outputs);
    let taps: usize = axes.iter().map(|axis| axis.kernel).product();
    let (groups, depth) = (channels.groups, inputs * taps);
    let (blocks, out) =
        (Blocks::new(groups, depth, count, outputs), Shared::<T>::new(cast_slice_mut(out)));
    pool::run(groups * blocks.count(), blocks.nanos, &|task| {
        let (group, [rows, own]) = (task % groups, blocks.block(task / groups));
        let own = group * outputs + own.start..group * outputs + own.end;
        let fill = |rows: Range<usize>, part: Range<usize>, to: &mut [T::Sum]| {
            to.fill(Zeroable::zeroed());
            windows.for_meetings(part.clone(), |tap, met, pixel, step| {
                let first_from = |row: usize| row.saturating_sub(tap).div_ceil(taps);
                for input in first_from(rows.start)..first_from(rows.end) {
                    let start = (input * taps + tap - rows.start) * part.len();
                    let to = &mut to[start + met.start - part.start..][..met.len()];
                    let values = windows.x[pixel + group * inputs + input..].iter().step_by(step);
                    to.iter_mut().zip(values).for_each(|(to, value)| *to = value.widen());
                }
            });
        };
        multiply(rows.clone(), &fill, gradient.part(0..count, own.clone()), |sums, stride| {
            for (col, start) in own.map(|output| output * depth).enumerate() {
                // SAFETY: each block is one task's.
                let weights = unsafe { out.range(start + rows.start..start + rows.end) };
                for (row, weight) in weights.iter_mut().enumerate() {
                    *weight = T::narrow(sums[row * stride + col]);
                }
            }
        });
    });
}
