//! The positions that sort rows, stably, with NaN the greatest.
//!
//! An element becomes an unsigned key that orders as it does, and up to 32 bits of that share a word
//! with its position. Short rows of words are compared, and long ones are sorted a byte at a time.
//! Words that tie on part of a wider key are sorted again by the rest.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::ElementType;
use crate::element::by_width;
use crate::memory::with_scratch;
use crate::nest::in_pieces;
use crate::pool::{self, Shared};

/// Comparing is faster up to this many words for each byte of the key.
const COMPARED_PER_BYTE: usize = 64;
/// A long row is cut into this many tasks.
const CHUNKS: usize = 16;
/// The elements that are worth a task.
const PIECE: usize = 1024;
const DIGITS: usize = 256;

/// How an element's bits become a key.
#[derive(Clone, Copy)]
struct Keying {
    sign: u64,
    /// The bits of a float's infinity.
    infinity: Option<u64>,
    /// What is inverted last.
    flip: u64,
}

impl Keying {
    fn new(element: ElementType, descending: bool) -> Self {
        let sign = 1 << (8 * element.width() - 1);
        let infinity = match element {
            ElementType::F16 => Some(half::f16::INFINITY.to_bits().into()),
            ElementType::Bf16 => Some(half::bf16::INFINITY.to_bits().into()),
            ElementType::F32 => Some(f32::INFINITY.to_bits().into()),
            ElementType::F64 => Some(f64::INFINITY.to_bits()),
            _ => None,
        };
        let reversal = if descending { sign | (sign - 1) } else { 0 };
        Self { sign, infinity, flip: reversal ^ if element.is_signed() { sign } else { 0 } }
    }

    /// Both zeros have one key, and so have all NaNs.
    #[inline(always)]
    fn key(self, bits: u64) -> u64 {
        let Some(infinity) = self.infinity else { return bits ^ self.flip };
        let size = bits & (self.sign - 1);
        let is_negative = (bits != size) & (size <= infinity);
        let size = size.min(infinity + 1);
        std::hint::select_unpredictable(is_negative, self.sign - size, self.sign + size) ^ self.flip
    }
}

/// Fills each row of `positions`, which are `length` long, for that row of `x`.
pub fn arg_sort(
    element: ElementType,
    descending: bool,
    x: &[u8],
    length: usize,
    positions: &mut [i64],
) {
    assert_eq!(x.len(), positions.len() * element.width());
    if x.is_empty() {
        return;
    }
    let (keying, rows) = (Keying::new(element, descending), positions.len() / length);
    let chunks = if rows < CHUNKS && length >= CHUNKS * PIECE { CHUNKS } else { 1 };
    let piece = if chunks > 1 { rows } else { PIECE.div_ceil(length) };
    let words = Shared::new(cast_slice_mut::<_, u64>(positions));
    in_pieces(rows, piece, |start, end| {
        with_scratch(length, |spare| {
            for row in start..end {
                let range = row * length..(row + 1) * length;
                // SAFETY: the row is this task's own.
                let words = unsafe { words.range(range.clone()) };
                by_width!(element.width(), T => {
                    SortedRow::<T> { x: &cast_slice(x)[range], keying, chunks }.sort(words, spare, true);
                });
            }
        });
    });
}

struct SortedRow<'a, T> {
    x: &'a [T],
    keying: Keying,
    chunks: usize,
}

impl<T: Pod + Into<u64> + Sync> SortedRow<'_, T> {
    /// Sorts ascending positions by their elements. `is_whole` stands for all positions.
    fn sort(&self, words: &mut [u64], spare: &mut [u64], is_whole: bool) {
        let (x, keying) = (self.x, self.keying);
        let key = move |position: u64| keying.key(x[position as usize].into());
        let (mut least, mut most) = (0, keying.sign | (keying.sign - 1));
        if size_of::<T>() == 8 || !is_whole {
            let keys = (0..words.len()).map(|at| key(if is_whole { at as u64 } else { words[at] }));
            (least, most) =
                keys.fold((u64::MAX, 0), |(least, most), key| (least.min(key), most.max(key)));
        }
        let bits = |number: u64| u64::BITS - number.leading_zeros();
        let low = bits(x.len() as u64);
        let kept = bits(most - least).min(32).min(u64::BITS - low);
        let dropped = bits(most - least) - kept;
        let chunk = words.len().div_ceil(self.chunks).max(PIECE);
        pool::for_chunks(words, chunk, words.len(), |number, words| {
            for (word, at) in words.iter_mut().zip((number * chunk) as u64..) {
                let position = if is_whole { at } else { *word };
                *word = ((key(position) - least) >> dropped << low) | position;
            }
        });
        sort_words(words, &mut spare[..words.len()], low..low + kept, chunk);
        if dropped == 0 {
            return keep_positions(words, low, chunk);
        }
        for tied in words.chunk_by_mut(|a, b| a >> low == b >> low) {
            tied.iter_mut().for_each(|word| *word &= (1 << low) - 1);
            if tied.len() > 1 {
                self.sort(tied, spare, false);
            }
        }
    }
}

fn keep_positions(words: &mut [u64], bits: u32, chunk: usize) {
    pool::for_chunks(words, chunk, words.len() / 4, |_, words| {
        words.iter_mut().for_each(|word| *word &= (1 << bits) - 1);
    });
}

/// Sorts words by those bits. They have no higher ones, and the lower ones ascend.
fn sort_words(words: &mut [u64], spare: &mut [u64], bits: std::ops::Range<u32>, chunk: usize) {
    if words.len() <= COMPARED_PER_BYTE * bits.len().div_ceil(8) {
        return words.sort_unstable();
    }
    let (mut from, mut to, mut is_moved) = (words, spare, false);
    with_scratch(from.len().div_ceil(chunk), |places| {
        for shift in bits.step_by(8) {
            if distribute(from, to, shift, chunk, places) {
                std::mem::swap(&mut from, &mut to);
                is_moved = !is_moved;
            }
        }
    });
    if is_moved {
        pool::for_chunks(to, chunk, from.len() / 4, |number, words| {
            words.copy_from_slice(&from[number * chunk..][..words.len()]);
        });
    }
}

/// Moves the words in the order of one byte, unless they all agree in it.
fn distribute(
    from: &[u64],
    to: &mut [u64],
    shift: u32,
    chunk: usize,
    places: &mut [[usize; DIGITS]],
) -> bool {
    let digit = move |word: u64| usize::from((word >> shift) as u8);
    let part = |number: usize| &from[number * chunk..from.len().min((number + 1) * chunk)];
    pool::for_chunks(places, 1, from.len(), |number, counts| {
        let counts = &mut counts[0];
        counts.fill(0);
        part(number).iter().for_each(|&word| counts[digit(word)] += 1);
    });
    if places.iter().map(|counts| counts[digit(from[0])]).sum::<usize>() == from.len() {
        return false;
    }
    let mut next = 0;
    for digit in 0..DIGITS {
        for places in &mut *places {
            next += std::mem::replace(&mut places[digit], next);
        }
    }
    let to = Shared::new(&mut to[..from.len()]);
    pool::for_chunks(places, 1, 2 * from.len(), |number, places| {
        let (places, to) = (&mut places[0], to.at(0));
        for &word in part(number) {
            let place = &mut places[digit(word)];
            // SAFETY: the counts give each word a place of its own, below their number.
            unsafe { to.add(*place).write(word) };
            *place += 1;
        }
    });
    true
}
