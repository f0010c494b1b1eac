//! Convolution as one matrix product. Nothing is unrolled: a row is the addresses of a window's taps.

use std::ops::Range;

use super::{Filter, Windows};
use crate::epilogue::Target;
use crate::gemm::block::{self, Grid, Left};
use crate::gemm::{Panels, with_rows};
use crate::memory::with_scratch;
use crate::pool;

/// How a window is cut into runs of adjacent values.
#[derive(Clone, Copy)]
struct Runs {
    count: usize,
    length: usize,
    /// The taps in a run: one, or a whole line of the kernel if there are few channels.
    taps: usize,
}

/// # Safety
/// The target has a row of the filter's outputs for each window.
pub(super) unsafe fn convolve(windows: &Windows, filter: &Filter, target: &Target) {
    let Filter { groups, taps, .. } = *filter;
    let (channels, cols) = (filter.inputs / groups, filter.outputs / groups);
    let (last, depth) = (windows.last(), channels * taps);
    let merged = groups == 1 && last.dilation == 1 && channels < 32;
    let in_run = if merged { last.kernel } else { 1 };
    let runs = Runs { count: taps / in_run, length: in_run * channels, taps: in_run };

    let (grid, nanos) = Grid::shared(groups, windows.count(), depth, cols);
    pool::run(groups * grid.tasks(), nanos, &|task| {
        let (group, (rows, own)) = (task / grid.tasks(), grid.task(task % grid.tasks()));
        let data = &filter.block.values()[group * Panels::length(depth, cols)..];
        let right = grid.right(Panels { data, rows: depth, cols }, &rows, &own);
        let target = target.at(rows.start * target.stride, group * cols);
        if windows.are_pixels() {
            let pixels = windows.x.as_ptr().wrapping_add(group * channels);
            let starts = rows.map(|row| pixels.wrapping_add(row * windows.channels));
            // SAFETY: each row lies in `x`, and the tasks' blocks do not overlap.
            return with_rows(starts, |starts| unsafe {
                block::multiply(Left::whole(starts, depth), right, own, &target);
            });
        }
        let spare = runs.length + if in_run > 1 { rows.len() * depth } else { 0 };
        with_scratch(runs.count * rows.len(), |starts: &mut [usize]| {
            with_scratch(spare, |spare| {
                // SAFETY: an address has the layout of a `usize`, and all are written before use.
                let starts = unsafe { &mut *(starts as *mut [usize] as *mut [*const f32]) };
                list(windows, runs, group * channels, rows.clone(), starts, spare);
                let left = Left { starts, rows: rows.len(), runs: runs.count, run: runs.length };
                // SAFETY: each run lies in `x` or in `spare`, and the tasks' blocks do not overlap.
                unsafe { block::multiply(left, right, own, &target) };
            });
        });
    });
}

/// Lists the runs of some windows, from `channel` on. `spare` holds a run of zeros for the
/// padding, and copies of the runs that lie partly in it.
fn list(
    windows: &Windows,
    runs: Runs,
    channel: usize,
    rows: Range<usize>,
    starts: &mut [*const f32],
    spare: &mut [f32],
) {
    let (last, channels) = (windows.last(), windows.channels);
    let (zeros, copies) = spare.split_at_mut(runs.length);
    let mut copies = copies.chunks_exact_mut(runs.length);
    zeros.fill(0.0);
    starts.fill(zeros.as_ptr());
    let (interior, per_line) = (last.interior(), last.kernel / runs.taps);
    let mut row = rows.start;
    while row < rows.end {
        let first = row % last.output;
        let outputs = first..last.output.min(first + rows.end - row);
        let [start, end] = [interior.start, interior.end].map(|at| at.clamp(first, outputs.end));
        let inner = start..end;
        for (number, line) in windows.lines(row / last.output) {
            let line = windows.x.get(line + channel..).unwrap_or_default();
            for run in 0..per_line {
                let listed =
                    &mut starts[(number * per_line + run) * rows.len() + row - rows.start..];
                let at = |output, tap| last.position(output, tap) as usize * channels;
                for output in inner.clone() {
                    listed[output - first] = line.as_ptr().wrapping_add(at(output, run));
                }
                for output in (outputs.start..inner.start).chain(inner.end..outputs.end) {
                    let (start, at) = (&mut listed[output - first], |tap| at(output, tap));
                    let taps = last.taps(output);
                    if runs.taps == 1 && taps.contains(&run) {
                        *start = line.as_ptr().wrapping_add(at(run));
                    } else if runs.taps > 1 && !taps.is_empty() {
                        let copy = copies.next().expect("there is room for every run");
                        let inside = taps.start * channels..taps.end * channels;
                        copy.fill(0.0);
                        copy[inside.clone()]
                            .copy_from_slice(&line[at(taps.start)..][..inside.len()]);
                        *start = copy.as_ptr();
                    }
                }
            }
        }
        row += outputs.len();
    }
}
