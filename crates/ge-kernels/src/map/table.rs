//! A long formula of one tensor of bytes, such as a quantised activation, has only 256 results.
//! They are computed once for each run, and looked up.

use super::{InputAccess, MAX_VALUES, MapLayout, MapProgram};
use crate::nest::in_pieces;

/// From this many additions an element, a look-up costs less.
pub(super) const LEAST_COST: usize = 10;
/// The fewest elements that repay making the table, and how many a task looks up.
const LEAST_COUNT: usize = 2 << 10;
const PIECE: usize = 16 << 10;

impl MapProgram {
    /// The input that alone varies, if a table pays.
    #[inline]
    pub(super) fn table_input(&self, layout: &MapLayout) -> Option<usize> {
        if self.costly_bytes == 0 || layout.count < LEAST_COUNT {
            return None;
        }
        let mut varying =
            (0..self.widths.len()).filter(|&k| layout.access[k] != InputAccess::Uniform);
        let input = varying.next().filter(|&k| layout.access[k] == InputAccess::Dense)?;
        (varying.next().is_none() && self.costly_bytes >> input & 1 == 1).then_some(input)
    }

    /// # Safety
    /// As for [`run`](Self::run), where that is the [`table_input`](Self::table_input).
    pub(super) unsafe fn look_up(
        &self,
        input: usize,
        count: usize,
        inputs: &[*const u8],
        output: *mut u8,
    ) {
        let (codes, mut table) =
            (std::array::from_fn::<u8, 256, _>(|code| code as u8), [0u64; 256]);
        let mut samples = smallvec::SmallVec::<[_; MAX_VALUES]>::from_slice(inputs);
        samples[input] = codes.as_ptr();
        let layout = MapLayout::new(&[codes.len()], inputs.len(), |k, _| isize::from(k == input));
        let each = match self.result_widths[0] {
            1 => each::<u8>,
            2 => each::<u16>,
            4 => each::<u32>,
            _ => each::<u64>,
        };
        // SAFETY: the table has room for a result of any type for each code, and the pieces are
        // disjoint parts of what the caller's pointers cover.
        unsafe {
            self.run_range(&layout, &samples, &[table.as_mut_ptr().cast()], 0, codes.len());
            in_pieces(count, PIECE, |start, end| each(&table, inputs[input], output, start..end));
        }
    }
}

/// # Safety
/// Both sides have those elements. They may be the same.
unsafe fn each<T: bytemuck::Pod>(
    table: &[u64; 256],
    codes: *const u8,
    output: *mut u8,
    range: std::ops::Range<usize>,
) {
    let table: &[T] = &bytemuck::cast_slice(table)[..256];
    for at in range {
        // SAFETY: the caller's promise.
        unsafe { output.cast::<T>().add(at).write(table[usize::from(codes.add(at).read())]) };
    }
}
