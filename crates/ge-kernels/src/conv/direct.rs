//! Convolution as one matrix product. Nothing is unrolled: a row is the addresses of a window's taps.

use std::ops::Range;

use super::Windows;
use super::filter::{FilterLayout, FilterShape, Weights};
use crate::Half;
use crate::epilogue::Target;
use crate::gemm::block::{self, Left, Right};
use crate::gemm::{Grid, Kernels, Matrix, Panels, dots, with_rows};
use crate::halves::HalfPanels;
use crate::memory::with_scratch;
use crate::pool::{self, share};

/// About the most values that are listed or copied for the rows of one block.
const MAX_LISTED: usize = 1 << 20;

/// The weights of some groups, as panels or columns.
#[derive(Clone, Copy)]
pub(super) struct Laid<'a> {
    /// Empty if there are `halves`.
    pub data: &'a [f32],
    /// Panels in 16 bits.
    pub halves: Option<(Half, &'a [u16])>,
    pub layout: FilterLayout,
    /// Of one group.
    pub depth: usize,
    pub cols: usize,
    pub finite: bool,
}

impl<'a> Laid<'a> {
    fn listing(&self, windows: &Windows) -> Listing {
        Listing {
            depth: self.depth,
            apart: !self.finite && windows.are_padded(),
            merges: self.layout == FilterLayout::Columns,
            filler: 0.0,
        }
    }

    pub(super) fn panels(&self, group: usize) -> Panels<'a> {
        let data = &self.data[group * Panels::length(self.depth, self.cols)..];
        Panels { data, rows: self.depth, cols: self.cols }
    }
}

/// What a product asks of the windows that are its left side.
#[derive(Clone, Copy)]
pub(super) struct Listing {
    /// The values of one group in a window.
    pub depth: usize,
    /// As in [`Left`].
    pub apart: bool,
    /// Whether a line of taps should be one run, however many channels there are.
    pub merges: bool,
    /// What the padding holds.
    pub filler: f32,
}

/// How a window is cut into runs of adjacent values.
#[derive(Clone, Copy)]
struct Runs {
    count: usize,
    length: usize,
    /// The taps in a run: one, or a whole line of the kernel if there are few channels.
    taps: usize,
}

/// # Safety
/// The target has a row of the filter's outputs at each window's place.
pub(super) unsafe fn convolve(windows: &Windows, filter: Laid, groups: usize, target: &Target) {
    let (grid, nanos) = Grid::shared(groups, windows.count(), filter.depth, filter.cols);
    let grid = if filter.halves.is_some() { grid.by_columns() } else { grid };
    let listing = filter.listing(windows);
    // Groups share a task's list of windows, if there are tasks enough.
    let bundles = Grid::tasks_for(nanos).div_ceil(grid.tasks()).min(groups);
    pool::run(grid.tasks() * bundles, nanos, &|task| {
        let (rows, cols) = grid.task(task / bundles);
        with_left(windows, std::slice::from_ref(&rows), listing, target.stride, &|left| {
            for group in share(groups, bundles, task % bundles) {
                let left = Left { skip: group * (windows.channels / groups), ..left };
                let target = target.at(0, group * filter.cols);
                // SAFETY: each run lies in `x` or in scratch, and the tasks' blocks do not overlap.
                unsafe {
                    if filter.layout == FilterLayout::Columns {
                        let data = &filter.data[group * filter.depth * filter.cols..];
                        let right = Matrix::new(data, filter.cols, filter.depth).transposed();
                        dots::multiply(left, right, cols.clone(), &target);
                    } else if let Some((half, bits)) = filter.halves {
                        let bits = &bits[group * Panels::length(filter.depth, filter.cols)..];
                        let panels = HalfPanels { half, bits, rows: filter.depth };
                        block::multiply(left, Right::Narrow(&panels), cols.clone(), false, &target);
                    } else {
                        let right = grid.right(filter.panels(group), &rows, &cols);
                        block::multiply(left, right, cols.clone(), false, &target);
                    }
                }
            }
        });
    });
}

/// Whether each task should lay out its own weights, which then never leave the cache.
pub(super) fn packs_in_tasks(windows: &Windows, shape: &FilterShape) -> bool {
    let (grid, _) = Grid::shared(1, windows.count(), shape.depth(), shape.outputs);
    shape.groups == 1 && shape.layout() == FilterLayout::Panels && !grid.repeats_weights()
}

/// # Safety
/// As for [`convolve`].
pub(super) unsafe fn convolve_unpacked(windows: &Windows, weights: &Weights, target: &Target) {
    let (shape, rows) = (weights.shape(), 0..windows.count());
    let nanos = block::nanos(rows.len() + 16, shape.depth(), shape.outputs);
    let width = Kernels::active().width;
    pool::run(shape.outputs.div_ceil(width), nanos, &|panel| {
        let own = panel * width..shape.outputs.min((panel + 1) * width);
        with_scratch(Panels::length(shape.depth(), own.len()), |data| {
            let finite = weights.lay_panel(own.clone(), data);
            let (depth, cols) = (shape.depth(), own.len());
            let filter =
                Laid { data, halves: None, layout: FilterLayout::Panels, depth, cols, finite };
            let target = target.at(0, own.start);
            // SAFETY: the caller's promise, and each panel is one task's.
            unsafe { block(windows, std::slice::from_ref(&rows), filter, 0..cols, &target) };
        });
    });
}

/// Convolves at most a block's rows with some panels of one group, on this thread.
///
/// # Safety
/// Those results are this thread's to write.
pub(super) unsafe fn block(
    windows: &Windows,
    rows: &[Range<usize>],
    filter: Laid,
    cols: Range<usize>,
    target: &Target,
) {
    let right = Right::Panels(filter.panels(0), std::ptr::null());
    // SAFETY: the caller's promise, and each run lies in `x` or in scratch.
    with_left(windows, rows, filter.listing(windows), target.stride, &|left| unsafe {
        block::multiply(left, right, cols.clone(), false, target);
    });
}

/// Calls `work` with those windows as the left side of a product, whose results' pixels are
/// `stride` apart. Very long windows come a few at a time.
pub(super) fn with_left(
    windows: &Windows,
    rows: &[Range<usize>],
    listing: Listing,
    stride: usize,
    work: &dyn Fn(Left),
) {
    let (last, count) = (windows.last(), rows.iter().map(Range::len).sum::<usize>());
    let taps: usize = windows.axes.iter().map(|axis| axis.kernel).product();
    let Listing { depth, apart, merges, filler } = listing;
    let channels = depth / taps;
    let few = channels < 32 || merges;
    let merged = few && channels == windows.channels && last.dilation == 1 && !apart;
    let in_run = if merged { last.kernel } else { 1 };
    let runs = Runs { count: taps / in_run, length: in_run * channels, taps: in_run };
    let copied = if in_run > 1 && last.interior().len() < last.output { depth } else { 0 };
    if count > 1 && count * (runs.count + copied) > MAX_LISTED {
        let at_once = (MAX_LISTED / (runs.count + copied)).max(1);
        for rows in rows {
            for first in rows.clone().step_by(at_once) {
                let part = first..rows.end.min(first + at_once);
                with_left(windows, std::slice::from_ref(&part), listing, stride, work);
            }
        }
        return;
    }
    if let ([rows], true, []) = (rows, windows.are_pixels(), windows.spacings) {
        let starts =
            rows.clone().map(|row| windows.x.as_ptr().wrapping_add(row * windows.channels));
        return with_rows(starts, |starts| {
            let places = rows.clone().map(|row| row * stride);
            with_rows(places, |places| work(Left::whole(starts, places, channels)));
        });
    }
    let zeros = in_run * windows.channels;
    with_scratch(runs.count * count, |starts: &mut [usize]| {
        with_scratch(zeros + count * copied, |spare| {
            // SAFETY: an address has the layout of a `usize`, and all are written before use.
            let starts = unsafe { &mut *(starts as *mut [usize] as *mut [*const f32]) };
            let (zeros, copies) = spare.split_at_mut(zeros);
            zeros.fill(filler);
            let padding = zeros.as_ptr();
            starts.fill(padding);
            list(windows, runs, rows, starts, (copies, filler));
            let places = rows.iter().flat_map(|rows| windows.places(rows.clone()));
            with_rows(places.map(|pixel| pixel * stride), |places| {
                let (runs, run) = (runs.count, runs.length);
                work(Left { starts, places, runs, run, skip: 0, padding, apart });
            });
        });
    });
}

/// Lists the runs of some windows that are not all padding. Those that lie partly in it are copied.
fn list(
    windows: &Windows,
    runs: Runs,
    rows: &[Range<usize>],
    starts: &mut [*const f32],
    (copies, filler): (&mut [f32], f32),
) {
    let (last, channels, count) = (windows.last(), windows.channels, starts.len() / runs.count);
    let mut copies = copies.chunks_exact_mut(runs.length);
    let (interior, per_line) = (last.interior(), last.kernel / runs.taps);
    let at = |output, tap| last.position(output, tap) as usize * channels;
    let mut row = 0;
    for (line, outputs) in rows.iter().flat_map(|rows| windows.by_line(rows.clone())) {
        let (lines, first) = (windows.lines(line), outputs.start);
        let [start, end] = [interior.start, interior.end].map(|at| at.clamp(first, outputs.end));
        for &(number, line) in &lines {
            let line = windows.x.as_ptr().wrapping_add(line);
            for run in 0..per_line {
                let listed = &mut starts[(number * per_line + run) * count + row..];
                for (listed, output) in listed[start - first..].iter_mut().zip(start..end) {
                    *listed = line.wrapping_add(at(output, run));
                }
            }
        }
        for output in (first..start).chain(end..outputs.end) {
            let (taps, own) = (last.taps(output), row + output - first);
            for &(number, line) in &lines {
                if runs.taps == 1 {
                    for tap in taps.clone() {
                        let pixel = &windows.x[line + at(output, tap)..];
                        starts[(number * per_line + tap) * count + own] = pixel.as_ptr();
                    }
                } else if !taps.is_empty() {
                    let copy = copies.next().expect("there is room for every run");
                    let inside = taps.start * channels..taps.end * channels;
                    let pixels = &windows.x[line + at(output, taps.start)..][..inside.len()];
                    copy.fill(filler);
                    copy[inside].copy_from_slice(pixels);
                    starts[number * count + own] = copy.as_ptr();
                }
            }
        }
        row += outputs.len();
    }
}
