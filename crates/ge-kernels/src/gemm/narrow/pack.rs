//! Lays narrow weights out in strips, in the fewest bits that hold them.

use std::ops::Range;

use bytemuck::cast_slice_mut;

use super::{Code, Narrow, Zeros};
use crate::gemm::block::UNIT;
use crate::gemm::{Kernels, Matrix, Scaling, Stored, Unaligned, copy_matrix};
use crate::memory::{WeightMemory, with_scratch};
use crate::simd::vectorised;
use crate::{ElementType, Half, halves, pool};

/// How many rows of a strip are converted at once.
const AT_ONCE: usize = 64 * UNIT;
/// Float16 holds every whole number up to this.
const MOST_WHOLE: f32 = 2048.0;

impl Narrow {
    /// Whether [`side_by_side`](Self::side_by_side) takes a matrix of that type, whose scales
    /// change every `block` rows.
    pub fn takes(element: ElementType, block: Option<usize>) -> bool {
        let is_byte = matches!(element, ElementType::I8 | ElementType::U8);
        (is_byte || element.is_half()) && block.is_none_or(|block| block.is_multiple_of(UNIT))
    }

    /// Packs the matrix whose columns are those of each part in turn. The parts are not empty, and
    /// agree in their type, their rows and their blocks. Only bytes are scaled.
    pub fn side_by_side(parts: &[Stored]) -> Narrow {
        let (code, least) = match Half::of(parts[0].element) {
            Some(half) => (Code::Half(half), 0.0),
            None => {
                let ends = parts.iter().map(|part| ends(part.values, part.element));
                let [least, most] = ends.fold([255, -128], |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
                (Code::Bits(if most - least < 16 { 4 } else { 8 }), f32::from(least))
            }
        };
        Narrow::packed(parts, code, least)
    }

    /// The same for floats, if one type of 8 bits holds them all. Their zeros are 0.
    pub fn of_float8(parts: &[Stored]) -> Option<Narrow> {
        let fits = |&mantissa: &u32| {
            parts.iter().all(|part| are_float8(part.values.data.as_chunks().0, mantissa))
        };
        [3, 2].into_iter().find(fits).map(|bits| Narrow::packed(parts, Code::Float8(bits), 0.0))
    }

    /// Integers count from `least`.
    fn packed(parts: &[Stored], code: Code, least: f32) -> Narrow {
        let (rows, lanes) = (parts[0].values.rows, Kernels::active().lanes);
        let cols: usize = parts.iter().map(|part| part.values.cols).sum();
        let blocks = parts.iter().flat_map(|part| part.scaling).map(|scaling| scaling.block);
        let block = blocks.fold(rows, usize::min).div_ceil(UNIT);
        let (strips, strip) = (cols.div_ceil(lanes), rows.div_ceil(UNIT) * code.unit(lanes));
        let mut units = WeightMemory::zeroed::<u8>(strips * strip);
        let bytes = &mut units.values_mut::<u8>()[..strips * strip];
        pool::for_chunks(bytes, strip, rows * cols, |index, strip| {
            for (run, to) in strip.chunks_mut(AT_ONCE / UNIT * code.unit(lanes)).enumerate() {
                let own = run * AT_ONCE..rows.min((run + 1) * AT_ONCE);
                with_scratch(own.len().next_multiple_of(UNIT) * lanes, |floats| {
                    floats.fill(least);
                    for (part, cols, lane) in pieces(parts, index * lanes..(index + 1) * lanes) {
                        let copy =
                            |x: Matrix| copy_matrix(x.unaligned(), &mut floats[lane..], lanes);
                        part.unscaled().with_part(own.clone(), cols, copy);
                    }
                    match code {
                        Code::Half(half) => halves::narrow(half, floats, cast_slice_mut(to)),
                        Code::Float8(mantissa) => encode_float8(floats, mantissa, to),
                        Code::Bits(bits) => {
                            encode(floats, least, [bits, lanes], cast_slice_mut(to))
                        }
                    }
                });
            }
        });
        let (scales, zeros) = match code {
            Code::Half(_) => (WeightMemory::zeroed::<f32>(0), Zeros::Uniform(0.0)),
            _ => scaling(parts, [strips, rows.div_ceil(UNIT * block)], least),
        };
        Narrow { code, rows, cols, block, units, scales, zeros }
    }
}

/// Each part that has some of those columns, which of its own they are, and how many come before.
fn pieces<'a>(
    parts: &'a [Stored<'a>],
    cols: Range<usize>,
) -> impl Iterator<Item = (&'a Stored<'a>, Range<usize>, usize)> {
    let mut end = 0;
    parts.iter().filter_map(move |part| {
        let start = end;
        end += part.values.cols;
        let shared = cols.start.max(start)..cols.end.min(end);
        (!shared.is_empty())
            .then(|| (part, shared.start - start..shared.end - start, shared.start - cols.start))
    })
}

/// The least and the greatest of some bytes.
fn ends(values: Matrix<u8>, element: ElementType) -> [i16; 2] {
    vectorised! {
        fn widen_ends(line: &[u8], flip: u8, ends: [u8; 2]) -> [u8; 2] {
            let (least, most) = line.iter().fold((ends[0], ends[1]), |(least, most), byte| {
                (least.min(byte ^ flip), most.max(byte ^ flip))
            });
            [least, most]
        }
    }
    let flip = if element == ElementType::I8 { 0x80 } else { 0 };
    let lines = if values.col_stride == 1 { values } else { values.transposed() };
    let ends = (0..lines.rows).fold([u8::MAX, 0], |ends, row| {
        let span = (lines.cols - 1) * lines.col_stride + 1;
        widen_ends(&lines.data[row * lines.row_stride..][..span], flip, ends)
    });
    ends.map(|end| i16::from(end) - i16::from(flip))
}

vectorised! {
    /// Puts the values of adjoining rows, less `least`, in one word.
    fn encode(floats: &[f32], least: f32, sizes: [usize; 2], words: &mut [u32]) {
        let [bits, lanes] = sizes;
        // Adding it leaves a whole number in the low bits.
        let lifted = (1 << 23) as f32 - least;
        for (words, rows) in words.chunks_exact_mut(lanes).zip(floats.chunks_exact(32 / bits * lanes)) {
            for (place, row) in rows.chunks_exact(lanes).enumerate() {
                for (word, value) in words.iter_mut().zip(row) {
                    *word |= ((value + lifted).to_bits() & 0xff) << (place * bits);
                }
            }
        }
    }
}

/// The bias of the exponent of an 8-bit float.
fn bias(mantissa: u32) -> i32 {
    (1 << (6 - mantissa)) - 1
}

vectorised! {
    fn are_float8(floats: &[Unaligned], mantissa: u32) -> bool {
        let largest = if mantissa == 3 { 448.0 } else { 57344.0 };
        let least_parts = 2f32.powi(bias(mantissa) - 1 + mantissa as i32);
        floats.iter().map(|&bytes| f32::from_ne_bytes(bytes)).fold(true, |all, x| {
            let steps = x * least_parts;
            all & (x.to_bits() << (9 + mantissa) == 0) & (x.abs() <= largest) & (steps.trunc() == steps)
        })
    }
}

vectorised! {
    fn encode_float8(floats: &[f32], mantissa: u32, codes: &mut [u8]) {
        // With the same bias, the fields are those of a float32.
        let unbiased = 2f32.powi(bias(mantissa) - 127);
        for (code, x) in codes.iter_mut().zip(floats) {
            let bits = (x * unbiased).to_bits();
            *code = (bits >> 24 & 0x80 | bits >> (23 - mantissa) & 0x7f) as u8;
        }
    }
}

/// The scales and the zeros of each block of each strip, for codes that count from `least`.
fn scaling(parts: &[Stored], [strips, blocks]: [usize; 2], least: f32) -> (WeightMemory, Zeros) {
    let lanes = Kernels::active().lanes;
    let length = strips * blocks * lanes;
    let laid = |pick: &(dyn Fn(&Scaling, usize, usize) -> f32 + Sync), absent: f32| {
        let mut laid = WeightMemory::zeroed::<f32>(length);
        let values = &mut laid.values_mut::<f32>()[..length];
        pool::for_chunks(values, blocks * lanes, 2 * length, |strip, values| {
            for (part, cols, lane) in pieces(parts, strip * lanes..(strip + 1) * lanes) {
                for (block, row) in values.chunks_exact_mut(lanes).enumerate() {
                    for (value, col) in row[lane..].iter_mut().zip(cols.clone()) {
                        *value = part.scaling.map_or(absent, |scaling| pick(&scaling, block, col));
                    }
                }
            }
        });
        laid
    };
    let at =
        |all: Matrix, row: usize, col: usize| all.data[row * all.row_stride + col * all.col_stride];
    let scales = laid(&|scaling, block, col| at(scaling.scales, block, col), 1.0);
    let is_whole = |zero: &f32| zero.fract() == 0.0 && zero.abs() <= MOST_WHOLE;
    let given = parts.iter().flat_map(|part| part.scaling.map_or(&[0.0][..], |all| all.zeros.data));
    let mut given = given.map(|zero| zero - least).peekable();
    let first = given.peek().copied().filter(is_whole);
    if let Some(zero) = first.filter(|&first| given.all(|zero| zero == first)) {
        return (scales, Zeros::Uniform(zero));
    }
    let zeros = laid(&|scaling, block, col| at(scaling.zeros, block, col) - least, -least);
    if !zeros.values()[..length].iter().all(is_whole) {
        return (scales, Zeros::Any(zeros));
    }
    let mut whole = WeightMemory::zeroed::<u16>(length);
    halves::narrow(Half::F16, &zeros.values()[..length], &mut whole.values_mut()[..length]);
    (scales, Zeros::Whole(whole))
}
