//! What a product or a convolution does to its sums before they leave the core.

use crate::simd::{Several, Simd, multiversion, prefetch};
use crate::{Half, halves, math};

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
    /// `cols` values are valid at each offset `rows` from `tile`.
    #[inline]
    pub(crate) unsafe fn finish(self, tile: *mut f32, rows: &[usize], cols: usize) {
        if !matches!(self, Activation::None | Activation::Clamp(..)) {
            activate(self, tile, rows, cols);
        }
    }
}

multiversion! {
    fn activate(s: S, kind: Activation, tile: *mut f32, rows: &[usize], cols: usize) {
        let whole = cols - cols % (2 * S::LANES);
        macro_rules! each {
            ($function:expr) => {{
                // Four vectors at a time, since one polynomial alone waits on its own latency.
                let mut starts = rows.iter().flat_map(|&row| (row..row + whole).step_by(2 * S::LANES));
                // SAFETY: the promise made to `finish`.
                unsafe {
                    while let Some(first) = starts.next() {
                        let [a, b] = [first, starts.next().unwrap_or(first)].map(|at| tile.add(at));
                        let places = [a, a.add(S::LANES), b, b.add(S::LANES)];
                        let mut four = [s.zero(); 4];
                        for (x, place) in four.iter_mut().zip(places) {
                            *x = s.read(place);
                        }
                        for (x, place) in $function(Several(s), four).into_iter().zip(places) {
                            s.write(place, x);
                        }
                    }
                    for col in (whole..cols).step_by(S::LANES) {
                        for &row in rows {
                            let place = tile.add(row + col);
                            s.write_some(place, cols - col, $function(s, s.read_some(place, cols - col)));
                        }
                    }
                }
            }};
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
    Div,
}

/// The right operand of an [`EpilogueTerm`].
#[derive(Clone, Copy, Debug)]
pub enum Spread<'a> {
    /// One value for all results.
    One(f32),
    /// One for each column, or channel.
    Columns(&'a [f32]),
    /// Laid out as the results are.
    Results(&'a [f32]),
    /// What the results' memory holds beforehand.
    InPlace,
}

#[derive(Clone, Copy, Debug)]
pub enum EpilogueTerm<'a> {
    With(Arithmetic, Spread<'a>),
    /// To the nearest value of that type.
    Round(Half),
}

impl<'a> EpilogueTerm<'a> {
    #[inline(always)]
    pub(crate) fn spread(self) -> Option<Spread<'a>> {
        match self {
            Self::With(_, spread) => Some(spread),
            Self::Round(_) => None,
        }
    }
}

/// Each whole sum meets the terms in order, and then the activation. No term is merged with another
/// or folded into the weights, so each rounds and overflows as it would in a step of its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct Epilogue<'a> {
    pub terms: &'a [EpilogueTerm<'a>],
    pub activation: Activation,
    /// Of the activation's result.
    pub rounding: Option<Half>,
}

impl Epilogue<'_> {
    /// Checks that the terms cover `cols` columns and `extent` results.
    #[inline]
    fn check(&self, cols: usize, extent: usize) {
        for term in self.terms {
            match term.spread() {
                Some(Spread::Columns(values)) => assert!(values.len() >= cols),
                Some(Spread::Results(values)) => assert!(values.len() >= extent),
                _ => {}
            }
        }
    }
}

/// Where a block of results goes, and its epilogue.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub out: *mut f32,
    pub stride: usize,
    pub epilogue: Epilogue<'a>,
    /// How far `out` is from the first result, and its column.
    offset: usize,
    col: usize,
}

// SAFETY: writing through it is unsafe, and tasks keep to their own blocks.
unsafe impl Sync for Target<'_> {}

impl<'a> Target<'a> {
    /// Checks that everything covers `cols` columns and `extent` results.
    #[inline]
    pub(crate) fn new(
        epilogue: &Epilogue<'a>,
        out: &mut [f32],
        stride: usize,
        cols: usize,
        extent: usize,
    ) -> Self {
        epilogue.check(cols, extent);
        Target { epilogue: *epilogue, ..Target::plain(out[..extent].as_mut_ptr(), stride) }
    }

    /// A target that is only for [`apply`](Self::apply), since its results are no floats.
    pub(crate) fn unwritten(epilogue: &Epilogue<'a>, cols: usize, extent: usize) -> Self {
        epilogue.check(cols, extent);
        assert!(!epilogue.terms.iter().any(|term| matches!(term.spread(), Some(Spread::InPlace))));
        assert!(matches!(epilogue.activation, Activation::None | Activation::Clamp(..)));
        assert!(epilogue.rounding.is_none());
        Target { epilogue: *epilogue, ..Target::plain(std::ptr::null_mut(), cols) }
    }

    /// Sums alone, into rows `stride` apart.
    #[inline]
    pub(crate) fn plain(out: *mut f32, stride: usize) -> Self {
        Target { out, stride, epilogue: Epilogue::default(), offset: 0, col: 0 }
    }

    /// Sums that meet `terms`, which the caller has checked.
    #[inline]
    pub(crate) fn with_terms(self, terms: &'a [EpilogueTerm<'a>]) -> Self {
        Target { epilogue: Epilogue { terms, ..self.epilogue }, ..self }
    }

    /// The same target, from `offset` results further on and then `col` columns to the right.
    #[inline(always)]
    pub(crate) fn at(&self, offset: usize, col: usize) -> Self {
        Target {
            out: self.out.wrapping_add(offset + col),
            offset: self.offset + offset + col,
            col: self.col + col,
            ..*self
        }
    }

    /// Asks for the memory that [`write`](Self::write) will touch.
    #[inline(always)]
    pub(crate) fn prefetch<const R: usize>(&self, rows: &[usize; R], cols: usize) {
        let fetch = |start: *const f32| {
            for &row in rows {
                for line in 0..cols.div_ceil(16) {
                    prefetch(start.wrapping_add(row + 16 * line));
                }
            }
        };
        fetch(self.out);
        for term in self.epilogue.terms {
            if let Some(Spread::Results(values)) = term.spread() {
                fetch(values.as_ptr().wrapping_add(self.offset));
            }
        }
    }

    /// Writes the first `count` rows of sums at their offsets `rows`, from column `col`. Each
    /// vector has `lanes` values. [`finish`](Self::finish) is left to the caller.
    ///
    /// # Safety
    /// Results exist at all of `rows`, and only a lone vector has fewer than all its lanes.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
    pub(crate) unsafe fn write<S: Simd, const R: usize, const V: usize>(
        &self,
        s: S,
        (rows, count): (&[usize; R], usize),
        (col, lanes): (usize, usize),
        sums: [[S::V; V]; R],
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            let (out, results) = (self.out.add(col), self.apply(s, rows, (col, lanes), sums));
            for r in 0..R {
                if r < count {
                    for v in 0..V {
                        s.write_some(out.add(rows[r] + v * S::LANES), lanes, results[r][v]);
                    }
                }
            }
        }
    }

    /// What [`write`](Self::write) would write.
    ///
    /// # Safety
    /// As for that.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Indices unroll into registers.
    pub(crate) unsafe fn apply<S: Simd, const R: usize, const V: usize>(
        &self,
        s: S,
        rows: &[usize; R],
        (col, lanes): (usize, usize),
        mut sums: [[S::V; V]; R],
    ) -> [[S::V; V]; R] {
        macro_rules! each {
            (|$r:ident, $v:ident| $new:expr) => {
                for $v in 0..V {
                    for $r in 0..R {
                        sums[$r][$v] = $new;
                    }
                }
            };
            ($arithmetic:expr, |$r:ident, $v:ident| $y:expr) => {
                match $arithmetic {
                    Arithmetic::Add => each!(|$r, $v| s.add(sums[$r][$v], $y)),
                    Arithmetic::Sub => each!(|$r, $v| s.sub(sums[$r][$v], $y)),
                    Arithmetic::Mul => each!(|$r, $v| s.mul(sums[$r][$v], $y)),
                    Arithmetic::Div => each!(|$r, $v| s.div(sums[$r][$v], $y)),
                }
            };
        }
        // SAFETY: the caller's promise, and `new` checked the terms.
        unsafe {
            for &term in self.epilogue.terms {
                let (arithmetic, spread) = match term {
                    EpilogueTerm::With(arithmetic, spread) => (arithmetic, spread),
                    EpilogueTerm::Round(Half::F16) => {
                        each!(|r, v| s.round_to_f16(sums[r][v]));
                        continue;
                    }
                    EpilogueTerm::Round(Half::Bf16) => {
                        each!(|r, v| s.round_to_bf16(sums[r][v]));
                        continue;
                    }
                };
                let from = match spread {
                    Spread::One(y) => {
                        each!(arithmetic, |r, v| s.splat(y));
                        continue;
                    }
                    Spread::Columns(values) => {
                        let from = values.as_ptr().add(self.col + col);
                        each!(arithmetic, |r, v| s.read_some(from.add(v * S::LANES), lanes));
                        continue;
                    }
                    Spread::Results(values) => values.as_ptr().add(self.offset + col),
                    Spread::InPlace => self.out.add(col).cast_const(),
                };
                each!(arithmetic, |r, v| s.read_some(from.add(rows[r] + v * S::LANES), lanes));
            }
            if let Some((low, high)) = self.epilogue.activation.bounds() {
                each!(|r, v| s.at_least(sums[r][v], s.splat(low)));
                if high < f32::INFINITY {
                    each!(|r, v| s.at_most(sums[r][v], s.splat(high)));
                }
            }
        }
        sums
    }

    /// Completes the epilogue of `cols` results at each offset `rows`.
    ///
    /// # Safety
    /// They were just written.
    #[inline]
    pub(crate) unsafe fn finish(&self, rows: &[usize], cols: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            self.epilogue.activation.finish(self.out, rows, cols);
            if let Some(half) = self.epilogue.rounding {
                halves::round_rows(half, self.out, rows, cols);
            }
        }
    }

    /// Applies the whole epilogue to rows of `cols` sums, `stride` apart, and writes them at `rows`.
    ///
    /// # Safety
    /// The target has `cols` results at each of those offsets.
    pub(crate) unsafe fn write_rows(
        &self,
        sums: &[f32],
        stride: usize,
        rows: &[usize],
        cols: usize,
    ) {
        write_rows(self, sums, stride, rows, cols);
        // SAFETY: the caller's promise.
        unsafe { self.finish(rows, cols) };
    }
}

multiversion! {
    fn write_rows(s: S, target: &Target, sums: &[f32], stride: usize, rows: &[usize], cols: usize) {
        let in_fours = cols - cols % (4 * S::LANES);
        for (index, &row) in rows.iter().enumerate() {
            let (sums, row) = (&sums[index * stride..][..cols], (&[row], 1));
            // SAFETY: the promise made to `Target::write_rows`.
            unsafe {
                for col in (0..in_fours).step_by(4 * S::LANES) {
                    let mut four = [s.zero(); 4];
                    for (v, sum) in four.iter_mut().enumerate() {
                        *sum = s.load(&sums[col + v * S::LANES..]);
                    }
                    target.write(s, row, (col, S::LANES), [four]);
                }
                for col in (in_fours..cols).step_by(S::LANES) {
                    target.write(s, row, (col, cols - col), [[s.load_up_to(&sums[col..])]]);
                }
            }
        }
    }
}
