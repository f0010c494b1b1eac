//! The inner loop of gathers and scatters, and what it can do with an element.

use std::marker::PhantomData;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use crate::combine::{Combine, by_combiner};
use crate::simd::prefetch;
use crate::{ElementType, Reduction};

/// How many rows ahead the loop asks for memory, and for how much of each.
const AHEAD: usize = 6;
const FETCHED_BYTES: usize = 512;

/// One side of a block. Its element `[i, j]` is `i * steps[0] + j * steps[1] + position * jump` on.
#[derive(Clone, Copy)]
pub(super) struct TransferSide {
    pub start: *mut u8,
    pub offset: isize,
    pub steps: [isize; 2],
    pub jump: isize,
}

impl TransferSide {
    #[inline(always)]
    pub fn at<T>(&self, row: isize, column: isize, position: isize) -> *mut T {
        let within = row * self.steps[0] + column * self.steps[1] + position * self.jump;
        self.start.cast::<T>().wrapping_offset(self.offset + within)
    }
}

/// Elements on two axes, which are visited in row-major order.
#[derive(Clone, Copy)]
pub(super) struct TransferBlock<'a> {
    pub sizes: [usize; 2],
    /// The numbers of the rows, unless they count from zero.
    pub rows: Option<&'a [u32]>,
    /// Of the axis on which the positions lie, if they may be negative.
    pub length: Option<usize>,
    pub from: TransferSide,
    pub to: TransferSide,
    pub positions: TransferSide,
}

/// Every element that the block reaches is valid, and no source is a target.
pub(super) type TransferLoop = unsafe fn(&TransferBlock);

trait ElementTransfer {
    type From: Copy;
    type To: Copy;
    /// Whether gathers use it.
    const GATHERS: bool = false;

    /// # Safety
    /// `to` is writable, and holds a value unless it is just replaced.
    unsafe fn one(from: Self::From, to: *mut Self::To);

    /// # Safety
    /// As for `one`, on `count` adjoining elements of each side.
    #[inline(always)]
    unsafe fn run(count: usize, from: *const Self::From, to: *mut Self::To) {
        // SAFETY: the caller's promise.
        (0..count).for_each(|i| unsafe { Self::one(*from.add(i), to.add(i)) });
    }
}

#[inline(never)]
fn fetch(start: *const u8, bytes: usize) {
    (0..bytes.min(FETCHED_BYTES)).step_by(64).for_each(|at| prefetch(start.wrapping_add(at)));
}

unsafe fn transfer<T: ElementTransfer>(block: &TransferBlock) {
    let TransferBlock { sizes: [count, columns], rows, length, from, to, positions } = *block;
    let row = |turn: usize| rows.map_or(turn, |rows| rows[turn] as usize) as isize;
    let is_by_row = positions.steps[1] == 0;
    let is_plain_gather = length.is_some() && !is_by_row && [from.steps[1], to.steps[1]] == [0, 1];
    // SAFETY: the contract of a `TransferLoop`.
    unsafe {
        let end = length.unwrap_or(1);
        // Capped, since these may be the caller's own array, which another thread can change.
        let counted = |index: i64| {
            (index as usize).min((index as usize).wrapping_add(end)).min(end - 1) as isize
        };
        let position = |i: isize, j: isize| {
            let index = *positions.at::<i64>(i, j, 0);
            if T::GATHERS && length.is_some() { counted(index) } else { index as isize }
        };
        for turn in 0..count {
            let i = row(turn);
            if T::GATHERS && is_plain_gather {
                let (table, to) = (from.at::<T::From>(i, 0, 0), to.at::<T::To>(i, 0, 0));
                for j in 0..columns as isize {
                    T::one(
                        *table.offset(counted(*positions.at(i, j, 0)) * from.jump),
                        to.offset(j),
                    );
                }
                continue;
            }
            if !is_by_row {
                for j in 0..columns as isize {
                    let at = position(i, j);
                    T::one(*from.at(i, j, at), to.at(i, j, at));
                }
                continue;
            }
            if [from.steps[1], to.steps[1]] != [1; 2] {
                let at = position(i, 0);
                let (source, target) = (from.at::<T::From>(i, 0, at), to.at::<T::To>(i, 0, at));
                for j in 0..columns as isize {
                    T::one(*source.offset(j * from.steps[1]), target.offset(j * to.steps[1]));
                }
                continue;
            }
            if turn + AHEAD < count {
                let (i, at) = (row(turn + AHEAD), position(row(turn + AHEAD), 0));
                if from.jump != 0 || rows.is_some() {
                    fetch(from.at::<T::From>(i, 0, at).cast(), columns * size_of::<T::From>());
                }
                if to.jump != 0 {
                    fetch(to.at::<T::To>(i, 0, at).cast(), columns * size_of::<T::To>());
                }
            }
            let at = position(i, 0);
            T::run(columns, from.at(i, 0, at), to.at(i, 0, at));
        }
    }
}

/// Bytes need no alignment, so a table can stay where its file was read.
struct Replace<const WIDTH: usize>;

impl<const WIDTH: usize> ElementTransfer for Replace<WIDTH> {
    type From = [u8; WIDTH];
    type To = [u8; WIDTH];
    const GATHERS: bool = true;

    #[inline(always)]
    unsafe fn one(from: [u8; WIDTH], to: *mut [u8; WIDTH]) {
        // SAFETY: the caller's promise.
        unsafe { to.write(from) }
    }

    #[inline(always)]
    unsafe fn run(count: usize, from: *const [u8; WIDTH], to: *mut [u8; WIDTH]) {
        // SAFETY: the caller's promise.
        unsafe { to.copy_from_nonoverlapping(from, count) }
    }
}

struct Join<C>(PhantomData<C>);

impl<C: Combine> ElementTransfer for Join<C> {
    type From = C::Item;
    type To = C::Item;

    #[inline(always)]
    unsafe fn one(from: C::Item, to: *mut C::Item) {
        // SAFETY: the caller's promise.
        unsafe { *to = C::narrow(C::join(C::widen(*to), C::widen(from))) }
    }
}

/// Between a 16-bit float and the `f32` in which its updates add up.
struct Widen<H>(PhantomData<H>);
struct Narrow<H>(PhantomData<H>);
struct JoinWide<H, C>(PhantomData<(H, C)>);

macro_rules! halves {
    ($($half:ty)*) => {$(
        impl ElementTransfer for Widen<$half> {
            type From = $half;
            type To = f32;

            #[inline(always)]
            unsafe fn one(from: $half, to: *mut f32) {
                // SAFETY: the caller's promise.
                unsafe { to.write(from.to_f32()) }
            }

            #[inline(always)]
            unsafe fn run(count: usize, from: *const $half, to: *mut f32) {
                // SAFETY: the caller's promise. The target is only written.
                unsafe { from_raw_parts(from, count).convert_to_f32_slice(from_raw_parts_mut(to, count)) }
            }
        }

        impl ElementTransfer for Narrow<$half> {
            type From = f32;
            type To = $half;

            #[inline(always)]
            unsafe fn one(from: f32, to: *mut $half) {
                // SAFETY: the caller's promise.
                unsafe { to.write(<$half>::from_f32(from)) }
            }

            #[inline(always)]
            unsafe fn run(count: usize, from: *const f32, to: *mut $half) {
                // SAFETY: the caller's promise.
                unsafe { from_raw_parts_mut(to, count).convert_from_f32_slice(from_raw_parts(from, count)) }
            }
        }
    )*};
}

halves!(f16 bf16);

impl<H: Copy, C: Combine<Item = f32>> ElementTransfer for JoinWide<H, C>
where
    Widen<H>: ElementTransfer<From = H, To = f32>,
{
    type From = H;
    type To = f32;

    #[inline(always)]
    unsafe fn one(from: H, to: *mut f32) {
        let mut wide = 0.0;
        // SAFETY: the caller's promise.
        unsafe {
            Widen::<H>::one(from, &raw mut wide);
            Join::<C>::one(wide, to);
        }
    }

    #[inline(always)]
    unsafe fn run(count: usize, from: *const H, to: *mut f32) {
        let mut wide = [0.0; 64];
        for start in (0..count).step_by(wide.len()) {
            let count = wide.len().min(count - start);
            // SAFETY: the caller's promise.
            unsafe {
                Widen::<H>::run(count, from.add(start), wide.as_mut_ptr());
                Join::<C>::run(count, wide.as_ptr(), to.add(start));
            }
        }
    }
}

pub(super) fn replace(width: usize) -> TransferLoop {
    match width {
        1 => transfer::<Replace<1>>,
        2 => transfer::<Replace<2>>,
        4 => transfer::<Replace<4>>,
        8 => transfer::<Replace<8>>,
        16 => transfer::<Replace<16>>,
        _ => unreachable!("no element is {width} bytes wide"),
    }
}

/// For any type but the 16-bit floats.
pub(super) fn join(how: Reduction, element: ElementType) -> TransferLoop {
    fn of<C: Combine>() -> TransferLoop {
        transfer::<Join<C>>
    }
    by_combiner!(how, element, of)
}

/// For a 16-bit float: the loops that widen the targets, join the updates, and narrow the totals.
pub(super) fn join_wide(how: Reduction, element: ElementType) -> [TransferLoop; 3] {
    use crate::combine::{Adding, Max, Min, Multiplying};
    macro_rules! loops {
        ($half:ty) => {{
            let join: TransferLoop = match how {
                Reduction::Sum => transfer::<JoinWide<$half, Adding<f32>>>,
                Reduction::Product => transfer::<JoinWide<$half, Multiplying<f32>>>,
                Reduction::Max => transfer::<JoinWide<$half, Max<f32>>>,
                Reduction::Min => transfer::<JoinWide<$half, Min<f32>>>,
            };
            [transfer::<Widen<$half>>, join, transfer::<Narrow<$half>>]
        }};
    }
    if element == ElementType::F16 { loops!(f16) } else { loops!(bf16) }
}
