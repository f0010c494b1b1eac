//! Several vectors as one. A long formula waits on its own latency unless its operations alternate
//! among independent vectors.

use super::Simd;

/// For arithmetic: it may have more lanes than the trait's partial reads and writes allow.
#[derive(Clone, Copy)]
pub(crate) struct Several<S, const N: usize>(pub S);

macro_rules! by_vector {
    ($($name:ident($first:ident $(, $other:ident)*))*) => {$(
        #[inline(always)]
        fn $name(self, mut $first: Self::V $(, $other: Self::V)*) -> Self::V {
            for i in 0..N {
                $first[i] = self.0.pinned(self.0.$name($first[i] $(, $other[i])*));
            }
            $first
        }
    )*};
}

#[allow(clippy::needless_range_loop)] // Indices unroll into registers.
impl<S: Simd, const N: usize> Simd for Several<S, N> {
    type V = [S::V; N];
    const LANES: usize = N * S::LANES;

    by_vector! {
        add(a, b) sub(a, b) mul(a, b) div(a, b) mul_add(a, b, c) at_most(x, bound) at_least(x, bound)
        max(a, b) abs(x) with_sign(magnitude, sign) round(x) scale(x, n) scale_near(x, n)
        if_less(a, b, yes, no) and(a, b) or(a, b) add_bits(a, b) high_half(x) ints_to_floats(x)
        round_to_f16(x)
    }

    #[inline(always)]
    fn splat(self, x: f32) -> Self::V {
        [self.0.splat(x); N]
    }

    #[inline(always)]
    fn interleave(self, a: Self::V, b: Self::V) -> (Self::V, Self::V) {
        let mut halves = [a, b];
        for i in 0..N {
            let both = halves.as_flattened_mut();
            (both[2 * i], both[2 * i + 1]) = self.0.interleave(a[i], b[i]);
        }
        (halves[0], halves[1])
    }

    #[inline(always)]
    fn sum_lanes(self, x: Self::V) -> f32 {
        let mut sum = 0.0;
        for vector in x {
            sum += self.0.sum_lanes(vector);
        }
        sum
    }
}
