//! Runs of `f32` operations in which each takes the result of the one before. That result stays in
//! vector registers, so a run reads its operands and writes its last result, and nothing between.

use super::{Op, Streams};
use crate::math;
use crate::simd::{Simd, multiversion};

/// How many vectors go through a link together: enough to hide its latency and its dispatch.
const VECTORS: usize = 8;

/// What is done to the running value `x`, with another operand `y` if it takes one.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[rustfmt::skip]
pub(super) enum Action {
    Neg, Abs, Square, Exp, Erf, Tanh, Sigmoid, Silu, Gelu, GeluTanh, HardSwish,
    RoundToF16, RoundToBf16,
    Add, Mul, Sub, Div, Max, Min,
    /// The same, of `y` and `x`.
    SubFrom, DivInto, MaxOf, MinOf,
}

impl Action {
    /// The action that takes the running value as the first operand of `op`.
    pub(super) fn of(op: Op) -> Option<Action> {
        macro_rules! namesakes {
            ($($name:ident)*) => {
                match op {
                    $(Op::$name => Some(Action::$name),)*
                    _ => None,
                }
            };
        }
        namesakes! {
            Neg Abs Exp Erf Tanh Sigmoid Silu Gelu GeluTanh HardSwish RoundToF16 RoundToBf16
            Add Mul Sub Div Max Min
        }
    }

    pub(super) fn is_unary(self) -> bool {
        self < Action::Add
    }

    /// The action that takes the running value as the second operand.
    pub(super) fn swapped(self) -> Action {
        match self {
            Action::Sub => Action::SubFrom,
            Action::Div => Action::DivInto,
            Action::Max => Action::MaxOf,
            Action::Min => Action::MinOf,
            symmetric => symmetric,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub action: Action,
    /// The register of `y`.
    pub operand: u8,
}

/// One chain on one tile.
pub(super) struct ChainRun<'a> {
    pub count: usize,
    pub first: *const f32,
    pub links: &'a [Link],
    pub registers: &'a [*mut u8],
    pub result: *mut f32,
}

/// # Safety
/// The first operand, the result and the register of each link have `count` values.
#[inline]
pub(super) unsafe fn run(call: &ChainRun, streams: &Streams) {
    multiversion! {
        fn run(s: S, call: &ChainRun, streams: &Streams) {
            let (mut at, step) = (0, VECTORS * S::LANES);
            // SAFETY: the promise made to the outer function.
            unsafe {
                while at + step <= call.count {
                    streams.fetch_part(at, step);
                    block::<S, VECTORS>(s, call, at, S::LANES);
                    at += step;
                }
                while at < call.count {
                    block::<S, 1>(s, call, at, call.count - at);
                    at += S::LANES;
                }
            }
        }
    }
    run(call, streams);
}

/// `N` vectors from `at` on, each of at most `lanes` values.
///
/// # Safety
/// As for [`run`], and those values are among the `count`.
#[inline(always)]
unsafe fn block<S: Simd, const N: usize>(s: S, call: &ChainRun, at: usize, lanes: usize) {
    let mut running = [s.zero(); VECTORS];
    // Spelled out, since a loop that was not unrolled would put the values in memory.
    macro_rules! each {
        (|$x:pat_param, $offset:pat_param| $value:expr) => {
            each!(0 1 2 3 4 5 6 7; $x, $offset, $value)
        };
        ($($i:literal)*; $x:pat_param, $offset:pat_param, $value:expr) => {{$(
            if $i < N {
                let ($x, $offset) = (running[$i], $i * S::LANES);
                running[$i] = $value;
            }
        )*}};
    }
    // SAFETY: the caller's promise.
    unsafe {
        let (first, result) = (call.first.add(at), call.result.add(at));
        each!(|_, offset| s.read_some(first.add(offset), lanes));
        for link in call.links {
            let operand = call.registers[usize::from(link.operand)].cast::<f32>().add(at);
            macro_rules! with_operand {
                (|$x:ident, $y:ident| $value:expr) => {
                    each!(|$x, offset| {
                        let $y = s.read_some(operand.add(offset), lanes);
                        $value
                    })
                };
            }
            match link.action {
                Action::Neg => each!(|x, _| s.neg(x)),
                Action::Abs => each!(|x, _| s.abs(x)),
                Action::Square => each!(|x, _| s.mul(x, x)),
                Action::Exp => each!(|x, _| math::exp(s, x)),
                Action::Erf => each!(|x, _| math::erf(s, x)),
                Action::Tanh => each!(|x, _| math::tanh(s, x)),
                Action::Sigmoid => each!(|x, _| math::sigmoid(s, x)),
                Action::Silu => each!(|x, _| math::silu(s, x)),
                Action::Gelu => each!(|x, _| math::gelu(s, x)),
                Action::GeluTanh => each!(|x, _| math::gelu_tanh(s, x)),
                Action::HardSwish => each!(|x, _| math::hard_swish(s, x)),
                Action::RoundToF16 => each!(|x, _| s.round_to_f16(x)),
                Action::RoundToBf16 => each!(|x, _| s.round_to_bf16(x)),
                Action::Add => with_operand!(|x, y| s.add(x, y)),
                Action::Mul => with_operand!(|x, y| s.mul(x, y)),
                Action::Sub => with_operand!(|x, y| s.sub(x, y)),
                Action::Div => with_operand!(|x, y| s.div(x, y)),
                Action::Max => with_operand!(|x, y| s.max(x, y)),
                Action::Min => with_operand!(|x, y| s.min(x, y)),
                Action::SubFrom => with_operand!(|x, y| s.sub(y, x)),
                Action::DivInto => with_operand!(|x, y| s.div(y, x)),
                Action::MaxOf => with_operand!(|x, y| s.max(y, x)),
                Action::MinOf => with_operand!(|x, y| s.min(y, x)),
            }
        }
        for (i, &x) in running[..N].iter().enumerate() {
            s.write_some(result.add(i * S::LANES), lanes, x);
        }
    }
}
