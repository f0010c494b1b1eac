//! An operand of any strides and type, read a run at a time as if it were dense and in another type.

use std::mem::MaybeUninit;

use crate::copy;
use crate::map::Conversion;
use crate::nest::Nest;

/// The elements that are packed at once, if they are also converted.
const TILE: usize = 512;

/// Elements in row-major order, wherever they lie.
pub struct Stream<'a> {
    start: *const u8,
    width: usize,
    count: usize,
    /// Absent if the elements adjoin.
    nest: Option<Nest>,
    borrow: std::marker::PhantomData<&'a [u8]>,
}

impl<'a> Stream<'a> {
    /// Strides count elements of `width` bytes.
    ///
    /// # Safety
    /// `start` is aligned, and readable at every offset that the sizes and strides reach.
    pub unsafe fn strided(
        start: *const u8,
        width: usize,
        sizes: &[usize],
        strides: &[isize],
    ) -> Self {
        let nest = Nest::new(sizes, 1, |_, axis| strides[axis]);
        let (count, adjoins) = (nest.count(), nest.last_axis() == 0 && nest.stride(0, 0) == 1);
        Self { start, width, count, nest: (!adjoins).then_some(nest), borrow: Default::default() }
    }

    pub fn dense(bytes: &'a [u8], width: usize) -> Self {
        assert!(bytes.is_empty() || bytes.as_ptr().addr().is_multiple_of(width));
        let (start, count) = (bytes.as_ptr(), bytes.len() / width);
        Self { start, width, count, nest: None, borrow: Default::default() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Where the elements from `first` on lie, if they adjoin and `load` leaves them as they are.
    #[inline]
    pub(crate) fn in_place(&self, load: &Conversion, first: usize) -> Option<*const u8> {
        assert_eq!(load.from_width, self.width);
        (self.nest.is_none() && load.is_idle()).then(|| self.start.wrapping_add(first * self.width))
    }

    /// Writes `count` elements from `first` on, as `load` converts them.
    ///
    /// # Safety
    /// `to` is aligned, has room for them, and is apart from the source.
    pub(crate) unsafe fn read(&self, load: &Conversion, [first, count]: [usize; 2], to: *mut u8) {
        assert!(load.from_width == self.width && first + count <= self.count);
        // SAFETY: the elements are the source's, and a tile holds that many of any type.
        unsafe {
            match &self.nest {
                None => load.run(count, self.start.add(first * self.width), to),
                Some(nest) if load.is_idle() => {
                    copy::pack_range(self.width, (nest, 0), [first, count], self.start, to)
                }
                Some(nest) => {
                    let mut tile = MaybeUninit::<[u64; TILE]>::uninit();
                    for done in (0..count).step_by(TILE) {
                        let (tile, count) = (tile.as_mut_ptr().cast(), TILE.min(count - done));
                        copy::pack_range(
                            self.width,
                            (nest, 0),
                            [first + done, count],
                            self.start,
                            tile,
                        );
                        load.run(count, tile, to.add(done * load.to_width));
                    }
                }
            }
        }
    }

    /// The elements where they lie if they can be used there, and otherwise in `buffer`.
    ///
    /// # Safety
    /// As for [`read`](Self::read), and the elements are the source's.
    #[inline]
    pub(crate) unsafe fn view(
        &self,
        load: &Conversion,
        run: [usize; 2],
        buffer: *mut u8,
    ) -> *const u8 {
        self.in_place(load, run[0]).unwrap_or_else(|| {
            // SAFETY: the caller's promise.
            unsafe { self.read(load, run, buffer) };
            buffer
        })
    }
}
