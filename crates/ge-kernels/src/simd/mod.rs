//! One vector interface over every instruction set, so that a kernel is written once.
//!
//! Declare a kernel with [`multiversion!`]. Whatever it calls with vectors must be
//! `#[inline(always)]`, closures included: code that is not inlined loses the instruction set.
//! Work in other types than `f32` is written as loops without branches, under either that macro or
//! [`vectorised!`], and the compiler gives each type its vectors.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod portable;
mod several;

#[cfg(target_arch = "x86_64")]
pub(crate) use {avx2::Avx2, avx512::Avx512};

#[cfg(target_arch = "aarch64")]
pub(crate) use neon::Neon;
pub(crate) use portable::Portable;
pub(crate) use several::Several;

use crate::Half;

/// The most lanes that any vector has.
pub(crate) const MAX_LANES: usize = 16;

/// The bits of a float16 that [`Simd::read_cut_halves`] fills.
const fn cut_half_mask(low: i32) -> i16 {
    i16::MIN | 0x7f << low
}

/// Operations on vectors of `f32`. Holding a value proves that the processor has them.
pub(crate) trait Simd: Copy {
    type V: Copy;
    const LANES: usize;
    /// Whether the processor multiplies and adds with one rounding.
    const IS_FUSED: bool = true;

    fn splat(self, x: f32) -> Self::V;
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn sub(self, a: Self::V, b: Self::V) -> Self::V;
    fn mul(self, a: Self::V, b: Self::V) -> Self::V;
    fn div(self, a: Self::V, b: Self::V) -> Self::V;
    /// `a * b + c`, fused except in portable code.
    fn mul_add(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    /// The smaller lane. A NaN in `x` is kept; one in `bound` may be lost.
    fn at_most(self, x: Self::V, bound: Self::V) -> Self::V;
    /// The larger lane. A NaN in `x` is kept; one in `bound` may be lost.
    fn at_least(self, x: Self::V, bound: Self::V) -> Self::V;
    /// The larger lane, or NaN if either is.
    fn max(self, a: Self::V, b: Self::V) -> Self::V;
    fn abs(self, x: Self::V) -> Self::V;
    /// `magnitude`, which is not negative, with the sign of `sign`.
    fn with_sign(self, magnitude: Self::V, sign: Self::V) -> Self::V;
    /// The nearest integer, ties to even.
    fn round(self, x: Self::V) -> Self::V;
    /// `x * 2^n` for a whole `n` within ±252.
    fn scale(self, x: Self::V, n: Self::V) -> Self::V;
    /// `if a < b { yes } else { no }` in each lane.
    fn if_less(self, a: Self::V, b: Self::V, yes: Self::V, no: Self::V) -> Self::V;
    /// `a0 b0 a1 b1 ...`, as two vectors.
    fn interleave(self, a: Self::V, b: Self::V) -> (Self::V, Self::V);
    fn sum_lanes(self, x: Self::V) -> f32;

    // These take each lane as 32 bits.
    fn and(self, a: Self::V, b: Self::V) -> Self::V;
    fn or(self, a: Self::V, b: Self::V) -> Self::V;
    fn add_bits(self, a: Self::V, b: Self::V) -> Self::V;
    /// Shifted right by 16.
    fn high_half(self, x: Self::V) -> Self::V;
    /// The floats nearest to the int32 that the bits are.
    fn ints_to_floats(self, x: Self::V) -> Self::V;
    /// The nearest float16, ties to even.
    fn round_to_f16(self, x: Self::V) -> Self::V;

    #[inline(always)]
    fn splat_bits(self, bits: u32) -> Self::V {
        self.splat(f32::from_bits(bits))
    }

    /// The nearest bfloat16, ties to even.
    #[inline(always)]
    fn round_to_bf16(self, x: Self::V) -> Self::V {
        let is_odd = self.and(self.high_half(x), self.splat_bits(1));
        let carried = self.add_bits(self.add_bits(x, is_odd), self.splat_bits(0x7fff));
        let rounded = self.and(carried, self.splat_bits(0xffff_0000));
        self.if_less(self.abs(x), self.splat(f32::INFINITY), rounded, x)
    }

    #[inline(always)]
    fn round_to(self, half: Half, x: Self::V) -> Self::V {
        match half {
            Half::F16 => self.round_to_f16(x),
            Half::Bf16 => self.round_to_bf16(x),
        }
    }

    /// # Safety
    /// `from` is readable for `LANES` values, at any address.
    #[inline(always)]
    unsafe fn read_halves(self, half: Half, from: *const u8) -> Self::V {
        let mut lanes = [0.0; MAX_LANES];
        for (i, lane) in lanes.iter_mut().enumerate().take(Self::LANES) {
            // SAFETY: the caller's promise.
            *lane = half.widen(unsafe { from.cast::<u16>().add(i).read_unaligned() });
        }
        self.load(&lanes)
    }

    /// Each byte is the sign of a float16 and the seven bits from its bit `LOW` on.
    ///
    /// # Safety
    /// `from` is readable for `LANES` bytes.
    #[inline(always)]
    unsafe fn read_cut_halves<const LOW: i32>(self, from: *const u8) -> Self::V {
        let mut lanes = [0.0; MAX_LANES];
        for (i, lane) in lanes.iter_mut().enumerate().take(Self::LANES) {
            // SAFETY: the caller's promise.
            let byte = i16::from(unsafe { from.cast::<i8>().add(i).read() });
            *lane = Half::F16.widen((byte << LOW & cut_half_mask(LOW)).cast_unsigned());
        }
        self.load(&lanes)
    }

    /// # Safety
    /// `from` is readable for `LANES` bytes.
    #[inline(always)]
    unsafe fn read_bytes(self, signed: bool, from: *const u8) -> Self::V {
        let mut lanes = [0.0; MAX_LANES];
        for (i, lane) in lanes.iter_mut().enumerate().take(Self::LANES) {
            // SAFETY: the caller's promise.
            let byte = unsafe { from.add(i).read() };
            *lane = if signed { byte.cast_signed().into() } else { byte.into() };
        }
        self.load(&lanes)
    }

    /// The low byte of each lane, which is a small whole number, or 0 for NaN.
    #[inline(always)]
    fn low_bytes(self, x: Self::V) -> [u8; MAX_LANES] {
        self.lanes(x).map(|lane| lane as i32 as u8)
    }

    /// The low bytes of `round(x) + zero`, for the lanes of one vector and then of the other. They
    /// are small, and not NaN.
    #[inline(always)]
    fn rounded_bytes(self, pair: [Self::V; 2], zero: u8) -> [u8; 2 * MAX_LANES] {
        let (mut bytes, zero) = ([0; 2 * MAX_LANES], self.splat(zero.into()));
        for (bytes, x) in bytes.chunks_exact_mut(Self::LANES).zip(pair) {
            bytes.copy_from_slice(&self.low_bytes(self.add(self.round(x), zero))[..Self::LANES]);
        }
        bytes
    }

    /// [`scale`](Self::scale) for `n` within ±126.
    #[inline(always)]
    fn scale_near(self, x: Self::V, n: Self::V) -> Self::V {
        self.scale(x, n)
    }

    /// `x`, at a point that the compiler keeps in order with the other such points.
    #[inline(always)]
    fn pinned(self, x: Self::V) -> Self::V {
        x
    }

    /// Reads `count <= LANES` values; the other lanes are zero.
    ///
    /// # Safety
    /// `from` is readable for `count` values.
    #[inline(always)]
    unsafe fn read_first(self, from: *const f32, count: usize) -> Self::V {
        let mut lanes = [0.0; MAX_LANES];
        for (i, lane) in lanes.iter_mut().enumerate().take(Self::LANES) {
            if i < count {
                // SAFETY: the caller's promise.
                *lane = unsafe { from.add(i).read_unaligned() };
            }
        }
        self.load(&lanes)
    }

    /// Writes the first `count <= LANES` lanes.
    ///
    /// # Safety
    /// `to` is writable for `count` values.
    #[inline(always)]
    unsafe fn write_first(self, to: *mut f32, count: usize, x: Self::V) {
        for (i, lane) in self.lanes(x).into_iter().enumerate().take(Self::LANES) {
            if i < count {
                // SAFETY: the caller's promise.
                unsafe { *to.add(i) = lane };
            }
        }
    }

    /// # Safety
    /// `from` is readable for `LANES` values.
    #[inline(always)]
    unsafe fn read(self, from: *const f32) -> Self::V {
        // SAFETY: a vector is `LANES` plain floats.
        unsafe { from.cast::<Self::V>().read_unaligned() }
    }

    /// # Safety
    /// `to` is writable for `LANES` values.
    #[inline(always)]
    unsafe fn write(self, to: *mut f32, x: Self::V) {
        // SAFETY: a vector is `LANES` plain floats.
        unsafe { to.cast::<Self::V>().write_unaligned(x) }
    }

    /// [`read_first`](Self::read_first), without a mask when the vector is whole.
    ///
    /// # Safety
    /// `from` is readable for `count` values.
    #[inline(always)]
    unsafe fn read_some(self, from: *const f32, count: usize) -> Self::V {
        // SAFETY: the caller's promise.
        unsafe { if count >= Self::LANES { self.read(from) } else { self.read_first(from, count) } }
    }

    /// [`write_first`](Self::write_first), without a mask when the vector is whole.
    ///
    /// # Safety
    /// `to` is writable for `count` values.
    #[inline(always)]
    unsafe fn write_some(self, to: *mut f32, count: usize, x: Self::V) {
        // SAFETY: the caller's promise.
        unsafe {
            if count >= Self::LANES { self.write(to, x) } else { self.write_first(to, count, x) }
        }
    }

    /// The first `LANES` values of `from`; lanes past its end are zero.
    #[inline(always)]
    fn load_up_to(self, from: &[f32]) -> Self::V {
        if from.len() >= Self::LANES {
            return self.load(from);
        }
        // SAFETY: the count is the slice's length.
        unsafe { self.read_first(from.as_ptr(), from.len()) }
    }

    /// Writes as many lanes as `to` has room for.
    #[inline(always)]
    fn store_up_to(self, to: &mut [f32], x: Self::V) {
        if to.len() >= Self::LANES {
            return self.store(to, x);
        }
        // SAFETY: the count is the slice's length.
        unsafe { self.write_first(to.as_mut_ptr(), to.len(), x) }
    }

    #[inline(always)]
    fn load(self, from: &[f32]) -> Self::V {
        // SAFETY: the slicing checks the length.
        unsafe { self.read(from[..Self::LANES].as_ptr()) }
    }

    #[inline(always)]
    fn store(self, to: &mut [f32], x: Self::V) {
        // SAFETY: the slicing checks the length.
        unsafe { self.write(to[..Self::LANES].as_mut_ptr(), x) }
    }

    #[inline(always)]
    fn zero(self) -> Self::V {
        self.splat(0.0)
    }

    #[inline(always)]
    fn neg(self, x: Self::V) -> Self::V {
        self.sub(self.splat(-0.0), x)
    }

    /// The smaller lane, or NaN if either is.
    #[inline(always)]
    fn min(self, a: Self::V, b: Self::V) -> Self::V {
        self.neg(self.max(self.neg(a), self.neg(b)))
    }

    /// The lanes of `x`, followed by zeros.
    #[inline(always)]
    fn lanes(self, x: Self::V) -> [f32; MAX_LANES] {
        let mut lanes = [0.0; MAX_LANES];
        self.store(&mut lanes, x);
        lanes
    }

    /// The largest lane. NaN may be lost.
    #[inline(always)]
    fn max_lane(self, mut x: Self::V) -> f32 {
        for _ in 0..Self::LANES.ilog2() {
            let (low, high) = self.interleave(x, x);
            x = self.at_least(low, high);
        }
        self.lanes(x)[0]
    }

    /// Transposes the square held by the first `LANES` vectors.
    #[inline(always)]
    fn transpose(self, rows: &mut [Self::V; MAX_LANES]) {
        let half = Self::LANES / 2;
        for _ in 0..Self::LANES.ilog2() {
            let old = *rows;
            for i in 0..half {
                (rows[2 * i], rows[2 * i + 1]) = self.interleave(old[i], old[i + half]);
            }
        }
    }
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// As [`prefetch`], but only into the second-level cache.
#[inline(always)]
pub(crate) fn prefetch_far<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults.
    unsafe {
        std::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Declares a function that is compiled once for each instruction set and runs the active one.
/// Callers leave out the first parameter. In the body it is the [`Simd`] value, of type `S`; plain
/// loops there are vectorised for the same set.
macro_rules! multiversion {
    ($(#[$meta:meta])* $vis:vis fn $name:ident($s:ident: S $(, $arg:ident: $type:ty)* $(,)?)
        $(-> $result:ty)? $body:block) => {
        $(#[$meta])*
        $vis fn $name($($arg: $type),*) $(-> $result)? {
            #[inline(always)]
            fn body<S: $crate::simd::Simd>($s: S, $($arg: $type),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")]
            fn avx512($($arg: $type),*) $(-> $result)? {
                body($crate::simd::Avx512::new(), $($arg),*)
            }

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,f16c")]
            fn avx2($($arg: $type),*) $(-> $result)? {
                body($crate::simd::Avx2::new(), $($arg),*)
            }

            #[inline(never)]
            fn portable($($arg: $type),*) $(-> $result)? {
                body($crate::simd::Portable, $($arg),*)
            }

            match $crate::Isa::active() {
                #[cfg(target_arch = "x86_64")]
                // SAFETY: the active set is one that the processor has.
                $crate::Isa::Avx512 | $crate::Isa::Avx512Vnni => unsafe { avx512($($arg),*) },
                #[cfg(target_arch = "x86_64")]
                // SAFETY: the active set is one that the processor has.
                $crate::Isa::Avx2 => unsafe { avx2($($arg),*) },
                #[cfg(target_arch = "aarch64")]
                $crate::Isa::Neon => body($crate::simd::Neon, $($arg),*),
                _ => portable($($arg),*),
            }
        }
    };
}
pub(crate) use multiversion;

/// Declares a function of plain loops, in any element type, which the compiler vectorises for AVX2
/// and for the target's baseline. It is for work that waits on memory, and would gain nothing from a
/// third copy for AVX-512.
macro_rules! vectorised {
    ($(#[$meta:meta])* $vis:vis fn $name:ident $(<$generic:ident: $bound:path>)?
        ($($arg:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block) => {
        $(#[$meta])*
        #[inline(never)]
        $vis fn $name $(<$generic: $bound>)? ($($arg: $type),*) $(-> $result)? {
            #[inline(always)]
            fn body $(<$generic: $bound>)? ($($arg: $type),*) $(-> $result)? $body

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx2,fma,f16c")]
            fn avx2 $(<$generic: $bound>)? ($($arg: $type),*) $(-> $result)? {
                body $(::<$generic>)? ($($arg),*)
            }

            #[cfg(target_arch = "x86_64")]
            if $crate::Isa::active() >= $crate::Isa::Avx2 {
                // SAFETY: the active set is one that the processor has.
                return unsafe { avx2 $(::<$generic>)? ($($arg),*) };
            }
            body $(::<$generic>)? ($($arg),*)
        }
    };
}
pub(crate) use vectorised;

/// Implements trait methods by expressions made of intrinsics.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! intrinsics {
    ($(fn $name:ident($($arg:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name(self, $($arg: $type),*) -> $result {
            // SAFETY: `self` proves that the processor has these instructions.
            unsafe { $body }
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(crate) use intrinsics;
