//! 8-bit weights as panels, in which each column holds four values of the depth in a row.
//!
//! Without VNNI, the fast instruction adds two products in 16 bits, and saturates. Few pairs of
//! real weights are large enough for that, so one of each such pair moves to an extra row. The
//! sums stay exact, at close to the full speed.

use std::sync::OnceLock;

use super::Quantized;
use super::tile::{ByteKernels, MAX_WIDTH};
use crate::gemm::Matrix;
use crate::memory::{WeightMemory, filled, reserve};
use crate::pool;

/// A constant 8-bit right side, laid out once for the active instruction set.
pub struct PackedBytes {
    pub(super) block: WeightMemory,
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) panels: Vec<Panel>,
    /// Each column's zero point, for its weights as signed bytes. Empty if all are zero.
    pub(super) zeros: Vec<i32>,
}

pub(super) struct Panel {
    /// Of each column, less its zero point.
    pub sums: [i32; MAX_WIDTH],
    pub extra: WeightMemory,
    pub extra_quads: Vec<u32>,
}

impl std::fmt::Debug for PackedBytes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "Packed8[{}, {}]", self.rows, self.cols)
    }
}

impl PackedBytes {
    /// The zero points are one for all, or one a column.
    pub fn new(weights: Quantized) -> PackedBytes {
        let Matrix { data, rows, cols, row_stride, col_stride } = weights.values;
        weights.values.check(0);
        let ByteKernels { width, saturates, .. } = ByteKernels::active();
        let flip = if weights.signed { 0 } else { 0x80 };
        let mut zeros = filled(0, cols);
        zeros
            .iter_mut()
            .enumerate()
            .for_each(|(col, zero)| *zero = weights.zero(col).wrapping_sub(i32::from(flip)));
        // A panel of no rows still needs its task.
        let (count, length) = (cols.div_ceil(width), rows.div_ceil(4).max(1) * width);
        let mut block = WeightMemory::zeroed::<i32>(count * length);
        let mut panels = Vec::new();
        reserve(&mut panels, count);
        panels.resize_with(count, OnceLock::new);
        let quads = &mut block.values_mut::<[i8; 4]>()[..count * length];
        pool::for_chunks(quads, length, rows * cols, |index, panel| {
            let (first, mut sums) = (index * width, [0i32; MAX_WIDTH]);
            for row in 0..rows {
                let quads = panel[row / 4 * width..][..width.min(cols - first)].iter_mut();
                let values = &data[row * row_stride + first * col_stride..];
                for (col, (quad, sum)) in quads.zip(&mut sums).enumerate() {
                    quad[row % 4] = (values[col * col_stride] ^ flip) as i8;
                    *sum =
                        sum.wrapping_add(i32::from(quad[row % 4]).wrapping_sub(zeros[first + col]));
                }
            }
            let (extra, extra_quads) =
                if saturates { split(panel, width) } else { Default::default() };
            let mut block = WeightMemory::zeroed::<i32>(extra.len());
            block.values_mut()[..extra.len()].copy_from_slice(&extra);
            panels[index].get_or_init(|| Panel { sums, extra: block, extra_quads });
        });
        if zeros.iter().all(|&zero| zero == 0) {
            zeros = Vec::new();
        }
        let panels = panels.into_iter().filter_map(OnceLock::into_inner).collect();
        PackedBytes { block, rows, cols, panels, zeros }
    }

    pub fn cols(&self) -> usize {
        self.cols
    }
}

/// Moves every second weight of the rows that could saturate into extra rows.
fn split(panel: &mut [[i8; 4]], width: usize) -> (Vec<[i8; 4]>, Vec<u32>) {
    // 255 times 128 fits in 16 bits, and weights of opposite signs cannot add up to more.
    let large = |a: i8, b: i8| (i16::from(a) + i16::from(b)).abs() > 128;
    let (mut extra, mut quads) = (Vec::new(), Vec::new());
    for (quad, row) in (0..).zip(panel.chunks_exact_mut(width)) {
        if row.iter().fold(false, |any, w| any | large(w[0], w[1]) | large(w[2], w[3])) {
            reserve(&mut quads, 1);
            reserve(&mut extra, width);
            quads.push(quad);
            extra.extend(row.iter().map(|w| [0, w[1], 0, w[3]]));
            row.iter_mut().for_each(|w| *w = [w[0], 0, w[2], 0]);
        }
    }
    (extra, quads)
}
