//! A step's operands in one run, as its kernel sees them.
#![allow(unsafe_code)]

use std::any::Any;
use std::hash::Hash;
use std::sync::Arc;

use bytemuck::Pod;
use ge_ir::Result;
use ge_kernels::gemm::Matrix;
use ge_prim::Sizes;
use smallvec::SmallVec;

use super::Provenance;
use super::forms::FormsOf;
use super::view::{BufferId, View};

/// Fills the bytes of a step's result, which is not empty.
pub(super) type StepKernel = Box<dyn Fn(&Frame, &mut [u8]) -> Result<()> + Send + Sync>;

/// Called between steps. Its error ends the run.
pub(super) type Pause<'a> = Option<&'a dyn Fn() -> Result<()>>;

/// The kernel of a step that fills the bytes of several results.
pub(super) fn with_further(
    kernel: impl Fn(&Frame, &mut [&mut [u8]]) -> Result<()>,
) -> impl Fn(&Frame, &mut [u8]) -> Result<()> {
    move |frame, first| {
        let mut results: SmallVec<[&mut [u8]; 4]> = smallvec::smallvec![first];
        // SAFETY: the memory plan keeps each result apart from every other live buffer.
        results.extend(frame.further.iter().map(|&buffer| unsafe {
            std::slice::from_raw_parts_mut(frame.addresses[buffer], frame.bytes[buffer])
        }));
        kernel(frame, &mut results)
    }
}

/// The evaluated views of all steps, one after another.
#[derive(Default)]
pub(super) struct Geometry {
    pub shapes: Vec<usize>,
    pub strides: Vec<isize>,
    /// Of each view: where its axes start in the lists above, and its offset in bytes.
    pub views: Vec<(usize, isize)>,
}

pub(super) struct Frame<'a> {
    /// For sizes that are in no operand's shape.
    pub sizes: &'a Sizes,
    pub(super) inputs: &'a [View],
    pub(super) output: &'a View,
    pub(super) further: &'a [BufferId],
    pub(super) geometry: &'a Geometry,
    /// The place in the geometry of the first input. The result follows the last.
    pub(super) first: usize,
    /// Where each buffer starts, and its length.
    pub(super) addresses: &'a [*mut u8],
    pub(super) bytes: &'a [usize],
    /// For a kernel that runs steps of its own.
    pub pause: Pause<'a>,
    pub forms: FormsOf<'a>,
}

/// Strides count elements.
#[derive(Clone, Copy)]
pub(super) struct BoundView<'a> {
    pub address: *const u8,
    pub width: usize,
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

impl<'a> Frame<'a> {
    #[inline]
    pub fn input(&self, number: usize) -> BoundView<'a> {
        self.operand(number, &self.inputs[number])
    }

    pub fn inputs(&self) -> impl Iterator<Item = BoundView<'a>> {
        (0..self.inputs.len()).map(|number| self.input(number))
    }

    /// The values of an optional input.
    #[inline]
    pub fn values<T: Pod>(&self, number: Option<usize>) -> Option<&'a [T]> {
        number.map(|number| self.input(number).values())
    }

    /// What `make` derives from an operand, kept for later runs, if its `source` is an input that
    /// lasts. `form` holds all else that it depends on.
    pub fn lasting<T: Any + Send + Sync>(
        &self,
        number: usize,
        source: Provenance,
        form: impl Hash,
        make: impl FnOnce() -> T,
    ) -> Option<Arc<T>> {
        let Provenance::Input(input) = source else { return None };
        let (forms, BoundView { shape, strides, width, .. }) =
            (self.forms?(input)?, self.input(number));
        let offset = self.geometry.views[self.first + number].1;
        let elements = [shape.iter().product(), self.bytes[self.inputs[number].buffer] / width];
        let key = (offset, self.inputs[number].data_type, shape, strides, form);
        (1..=elements[1]).contains(&elements[0]).then(|| forms.get(key, elements, make))
    }

    /// The layout of the result.
    #[inline]
    pub fn result(&self) -> BoundView<'a> {
        self.operand(self.inputs.len(), self.output)
    }

    #[inline]
    fn operand(&self, number: usize, view: &View) -> BoundView<'a> {
        let (start, offset) = self.geometry.views[self.first + number];
        BoundView {
            address: self.addresses[view.buffer].wrapping_offset(offset),
            width: view.data_type.size(),
            shape: &self.geometry.shapes[start..][..view.rank()],
            strides: &self.geometry.strides[start..][..view.rank()],
        }
    }
}

impl<'a> BoundView<'a> {
    /// The stride of an axis that does not run backwards.
    #[inline]
    pub fn stride(&self, axis: usize) -> usize {
        self.strides[axis].max(0) as usize
    }

    /// The memory from the first element to the last. No axis may run backwards.
    #[inline]
    pub fn values<T: Pod>(&self) -> &'a [T] {
        if self.shape.contains(&0) {
            // Aligned for every type, since a kernel may cast bytes.
            return bytemuck::cast_slice::<u64, T>(&[]);
        }
        let steps =
            self.shape.iter().enumerate().map(|(axis, size)| (size - 1) * self.stride(axis));
        let bytes = (steps.sum::<usize>() + 1) * self.width;
        // SAFETY: a view lies inside its buffer, which no step writes while this one reads it.
        bytemuck::cast_slice(unsafe { std::slice::from_raw_parts(self.address, bytes) })
    }

    /// The bytes of adjoining elements that have so many bits.
    pub fn packed(&self, bits: usize) -> &'a [u8] {
        let length = (self.shape.iter().product::<usize>() * bits).div_ceil(8);
        // SAFETY: a view lies inside its buffer, which no step writes while this one reads it.
        unsafe { std::slice::from_raw_parts(self.address, length) }
    }

    /// The elements in row-major order.
    #[inline]
    pub fn stream(&self) -> ge_kernels::Stream<'a> {
        // SAFETY: a view lies inside its aligned buffer, which no step writes while this one reads it.
        unsafe { ge_kernels::Stream::strided(self.address, self.width, self.shape, self.strides) }
    }

    /// The last two axes, at the start of the others.
    #[inline]
    pub fn matrix<T: Pod>(&self) -> Matrix<'a, T> {
        let [rows, cols] = [2, 1].map(|back| self.shape.len() - back);
        Matrix {
            data: self.values(),
            rows: self.shape[rows],
            cols: self.shape[cols],
            row_stride: self.stride(rows),
            col_stride: if self.shape[cols] == 1 { 1 } else { self.stride(cols) },
        }
    }
}
