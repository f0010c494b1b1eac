//! What a product or a convolution does to its sums before they leave the core.

use crate::math;
use crate::simd::{Simd, multiversion};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Activation {
    #[default]
    None,
    /// Between a lower and an upper bound, keeping NaN. ReLU is `Clamp(0.0, f32::INFINITY)`.
    Clamp(f32, f32),
    Gelu,
    GeluTanh,
    Sigmoid,
    Silu,
    Tanh,
    /// `x * clamp(x / 6 + 0.5, 0, 1)`.
    HardSwish,
}

impl Activation {
    /// The part that is cheap enough to apply in registers.
    #[inline]
    pub(crate) fn bounds(self) -> Option<(f32, f32)> {
        match self {
            Activation::Clamp(low, high) => Some((low, high)),
            _ => None,
        }
    }

    /// Applies what [`bounds`](Self::bounds) leaves, to a tile that was just written.
    ///
    /// # Safety
    /// `tile` is valid for `rows` rows of `cols` values, `stride` apart.
    #[inline]
    pub(crate) unsafe fn finish(self, tile: *mut f32, rows: usize, cols: usize, stride: usize) {
        if !matches!(self, Activation::None | Activation::Clamp(..)) {
            activate(self, tile, rows, cols, stride);
        }
    }
}

multiversion! {
    fn activate(s: S, kind: Activation, tile: *mut f32, rows: usize, cols: usize, stride: usize) {
        macro_rules! each {
            ($function:expr) => {
                for row in 0..rows {
                    // SAFETY: the promise made to `finish`.
                    let row = unsafe { std::slice::from_raw_parts_mut(tile.add(row * stride), cols) };
                    // Two at a time, since one polynomial alone waits on its own latency.
                    let mut pairs = row.chunks_exact_mut(2 * S::LANES);
                    for pair in &mut pairs {
                        let (low, high) = pair.split_at_mut(S::LANES);
                        let (x, y) = ($function(s, s.load(low)), $function(s, s.load(high)));
                        s.store(low, x);
                        s.store(high, y);
                    }
                    for rest in pairs.into_remainder().chunks_mut(S::LANES) {
                        s.store_up_to(rest, $function(s, s.load_up_to(rest)));
                    }
                }
            };
        }
        match kind {
            Activation::None | Activation::Clamp(..) => {}
            Activation::Gelu => each!(math::gelu),
            Activation::GeluTanh => each!(math::gelu_tanh),
            Activation::Sigmoid => each!(math::sigmoid),
            Activation::Silu => each!(math::silu),
            Activation::Tanh => each!(math::tanh),
            Activation::HardSwish => each!(math::hard_swish),
        }
    }
}

/// What is added to each result.
#[derive(Clone, Copy, Debug, Default)]
pub enum Residual<'a> {
    #[default]
    None,
    /// Laid out as the result is.
    Apart(&'a [f32]),
    /// What the result's memory holds beforehand.
    InPlace,
}

/// `activation(scale * sum + bias + residual)`.
#[derive(Clone, Copy, Debug)]
pub struct Epilogue<'a> {
    pub scale: f32,
    /// One value for each column, or channel.
    pub bias: Option<&'a [f32]>,
    pub residual: Residual<'a>,
    pub activation: Activation,
}

impl Default for Epilogue<'_> {
    fn default() -> Self {
        Epilogue { scale: 1.0, bias: None, residual: Residual::None, activation: Activation::None }
    }
}

/// Where a block of results goes, and its epilogue. Absent operands are null.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    pub out: *mut f32,
    pub stride: usize,
    pub scale: f32,
    pub bias: *const f32,
    pub residual: *const f32,
    pub activation: Activation,
}

// SAFETY: writing through it is unsafe, and tasks keep to their own blocks.
unsafe impl Sync for Target {}

impl Target {
    /// Checks that everything covers `cols` columns and `extent` results.
    #[inline]
    pub(crate) fn new(
        epilogue: &Epilogue,
        out: &mut [f32],
        stride: usize,
        cols: usize,
        extent: usize,
    ) -> Target {
        let out = out[..extent].as_mut_ptr();
        Target {
            out,
            stride,
            scale: epilogue.scale,
            bias: epilogue.bias.map_or(std::ptr::null(), |bias| bias[..cols].as_ptr()),
            residual: match epilogue.residual {
                Residual::None => std::ptr::null(),
                Residual::Apart(values) => values[..extent].as_ptr(),
                Residual::InPlace => out,
            },
            activation: epilogue.activation,
        }
    }

    /// Sums alone, into rows `stride` apart.
    #[inline]
    pub(crate) fn plain(out: *mut f32, stride: usize) -> Target {
        let (bias, residual) = (std::ptr::null(), std::ptr::null());
        Target { out, stride, scale: 1.0, bias, residual, activation: Activation::None }
    }

    /// The same target, from `offset` results further on and then `col` columns to the right.
    #[inline(always)]
    pub(crate) fn at(&self, offset: usize, col: usize) -> Target {
        let skip = |p: *const f32, count| if p.is_null() { p } else { p.wrapping_add(count) };
        Target {
            out: self.out.wrapping_add(offset + col),
            bias: skip(self.bias, col),
            residual: skip(self.residual, offset + col),
            ..*self
        }
    }

    /// Writes the first `count` lanes of `sum`, where [`at`](Self::at) would point. The
    /// activation's [`finish`](Activation::finish) is left to the caller.
    ///
    /// # Safety
    /// Those results and their operands exist, and `count <= LANES`.
    #[inline(always)]
    pub(crate) unsafe fn write<S: Simd>(
        &self,
        s: S,
        offset: usize,
        col: usize,
        count: usize,
        sum: S::V,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let bias =
                if self.bias.is_null() { s.zero() } else { s.read_some(self.bias.add(col), count) };
            let mut y = s.mul_add(sum, s.splat(self.scale), bias);
            if !self.residual.is_null() {
                y = s.add(y, s.read_some(self.residual.add(offset + col), count));
            }
            if let Some((low, high)) = self.activation.bounds() {
                y = math::clamp(s, y, low, high);
            }
            s.write_some(self.out.add(offset + col), count, y);
        }
    }

    /// Applies the whole epilogue to rows of `cols` sums, `stride` apart.
    ///
    /// # Safety
    /// The target covers `rows` by `cols`.
    pub(crate) unsafe fn write_rows(&self, sums: &[f32], stride: usize, rows: usize, cols: usize) {
        write_rows(self, sums, stride, rows, cols);
        // SAFETY: the caller's promise.
        unsafe { self.activation.finish(self.out, rows, cols, self.stride) };
    }
}

multiversion! {
    fn write_rows(s: S, target: &Target, sums: &[f32], stride: usize, rows: usize, cols: usize) {
        for row in 0..rows {
            for (i, sums) in sums[row * stride..][..cols].chunks(S::LANES).enumerate() {
                let sum = s.load_up_to(sums);
                // SAFETY: the promise made to `Target::write_rows`.
                unsafe { target.write(s, row * target.stride, i * S::LANES, sums.len(), sum) };
            }
        }
    }
}
