//! Matrices that stay as they are stored, and give any part of themselves as floats.

use std::ops::Range;

use super::Matrix;
use super::block::Widen;
use super::pack::fill_panel;
use crate::halves::widen_line;
use crate::memory::with_scratch;
use crate::simd::{Simd, multiversion};
use crate::{ElementType, Half};

/// Floats of 16 or 32 bits, or integers of 8, at any address.
#[derive(Clone, Copy, Debug)]
pub struct Stored<'a> {
    pub element: ElementType,
    /// The data are bytes, but the strides count elements.
    pub values: Matrix<'a, u8>,
    pub scaling: Option<Scaling<'a>>,
}

/// A value stands for `(value - zero) * scale`.
#[derive(Clone, Copy, Debug)]
pub struct Scaling<'a> {
    pub zeros: Matrix<'a>,
    pub scales: Matrix<'a>,
    /// How many rows of values share a row of each.
    pub block: usize,
}

impl<'a> Stored<'a> {
    pub fn of_floats(matrix: Matrix<'a>) -> Self {
        let values = matrix.over(bytemuck::cast_slice(matrix.data));
        Stored { element: ElementType::F32, values, scaling: None }
    }

    /// The matrix itself, if it needs no conversion.
    #[inline]
    pub fn floats(&self) -> Option<Matrix<'a>> {
        let is_plain = self.element == ElementType::F32 && self.scaling.is_none();
        let data = is_plain.then(|| bytemuck::try_cast_slice(self.values.data).ok())??;
        Some(self.values.over(data))
    }

    /// The same values without their scaling.
    pub(super) fn unscaled(self) -> Self {
        Stored { scaling: None, ..self }
    }

    /// Calls `work` with a part as floats, whose values adjoin along the axis on which the stored do.
    pub(crate) fn with_part<R>(
        &self,
        rows: Range<usize>,
        cols: Range<usize>,
        work: impl FnOnce(Matrix) -> R,
    ) -> R {
        let Matrix { row_stride, col_stride, .. } = self.values;
        let (height, width, by_columns) =
            (rows.len(), cols.len(), row_stride == 1 && col_stride > 1);
        with_scratch(height * width, |room| {
            let first = rows.start * row_stride + cols.start * col_stride;
            self.widen_part(first, [rows, cols], by_columns, room);
            work(match by_columns {
                true => Matrix::new(room, width, height).transposed(),
                false => Matrix::new(room, height, width),
            })
        })
    }

    /// Fills `room` with a part, line after line. Its first value is element `first` of the data.
    pub(crate) fn widen_part(
        &self,
        first: usize,
        part: [Range<usize>; 2],
        by_columns: bool,
        room: &mut [f32],
    ) {
        if !room.is_empty() {
            widen_lines(self, first, part, by_columns, room);
        }
    }
}

impl Widen for Stored<'_> {
    fn widen(&self, rows: Range<usize>, cols: Range<usize>, room: &mut [f32]) {
        self.with_part(rows, cols, |part| fill_panel(part, room));
    }
}

multiversion! {
    fn widen_lines(s: S, matrix: &Stored, first: usize, part: [Range<usize>; 2], by_columns: bool, room: &mut [f32]) {
        let ([rows, cols], Matrix { data, row_stride, col_stride, .. }) = (part, matrix.values);
        let (length, along, across) = match by_columns {
            true => (rows.len(), row_stride, col_stride),
            false => (cols.len(), col_stride, row_stride),
        };
        for (index, line) in room.chunks_exact_mut(length).enumerate() {
            let from = &data[(first + index * across) * matrix.element.width()..];
            convert(s, matrix.element, from, along, line);
            let Some(Scaling { zeros, scales, block }) = matrix.scaling else { continue };
            let scaled = |row: usize, col: usize, by_columns: bool| {
                [zeros, scales].map(|all| {
                    let step = if by_columns { all.row_stride } else { all.col_stride };
                    (&all.data[row / block * all.row_stride + col * all.col_stride..], step)
                })
            };
            if !by_columns {
                scale(scaled(rows.start + index, cols.start, false), line);
            } else if block == 1 {
                scale(scaled(rows.start, cols.start + index, true), line);
            } else {
                let mut row = rows.start;
                while row < rows.end {
                    let end = rows.end.min((row / block + 1) * block);
                    let uniform = scaled(row, cols.start + index, true).map(|(values, _)| (values, 0));
                    scale(uniform, &mut line[row - rows.start..end - rows.start]);
                    row = end;
                }
            }
        }
    }
}

/// Converts elements that are `step` apart.
#[inline(always)]
fn convert<S: Simd>(s: S, element: ElementType, from: &[u8], step: usize, to: &mut [f32]) {
    #[inline(always)]
    fn each<const N: usize>(
        from: &[u8],
        step: usize,
        to: &mut [f32],
        read: impl Fn([u8; N]) -> f32,
    ) {
        let from = from.as_chunks().0;
        if step == 1 {
            let from = &from[..to.len()];
            for (to, &from) in to.iter_mut().zip(from) {
                *to = read(from);
            }
        } else {
            for (index, to) in to.iter_mut().enumerate() {
                *to = read(from[index * step]);
            }
        }
    }
    match (element, Half::of(element)) {
        (_, Some(half)) if step == 1 => widen_line(s, half, from, to),
        (_, Some(half)) => each(from, step, to, |bits| half.widen(u16::from_ne_bytes(bits))),
        (ElementType::I8, _) => each(from, step, to, |byte| i8::from_ne_bytes(byte).into()),
        (ElementType::U8, _) => each(from, step, to, |[byte]| byte.into()),
        _ => each(from, step, to, f32::from_ne_bytes),
    }
}

/// Applies zeros and scales, each of which are a step apart.
#[inline(always)]
fn scale([zeros, scales]: [(&[f32], usize); 2], line: &mut [f32]) {
    #[inline(always)]
    fn each((operands, step): (&[f32], usize), line: &mut [f32], apply: impl Fn(f32, f32) -> f32) {
        let (first, length) = (operands[0], line.len());
        match step {
            0 => line.iter_mut().for_each(|x| *x = apply(*x, first)),
            1 => line.iter_mut().zip(&operands[..length]).for_each(|(x, &y)| *x = apply(*x, y)),
            _ => (0..length).for_each(|i| line[i] = apply(line[i], operands[i * step])),
        }
    }
    each(zeros, line, |x, zero| x - zero);
    each(scales, line, |x, scale| x * scale);
}
