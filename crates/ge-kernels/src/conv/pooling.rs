//! Pooling. Padding takes no part, and a large window is reduced one axis at a time.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::channelwise::{self, Fold};
use super::{Slide, Windows};
use crate::ElementType;
use crate::epilogue::{Epilogue, Target};
use crate::memory::with_scratch;
use crate::pool;

/// `Max` and `Min` keep NaN, and integers wrap. A window that lies wholly in the padding gives
/// the identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pooling {
    Max,
    Min,
    Sum,
    Product,
}

/// Reduces each window of each channel by `Max` or `Sum`.
pub fn pool(
    x: &[f32],
    images: usize,
    axes: &[Slide],
    channels: usize,
    pooling: Pooling,
    epilogue: &Epilogue,
    out: &mut [f32],
) {
    let fold = match pooling {
        Pooling::Max => Fold::Max,
        Pooling::Sum => Fold::Sum,
        Pooling::Min | Pooling::Product => panic!("{pooling:?} has only a typed kernel"),
    };
    let run = |windows: &Windows, epilogue: &Epilogue, out: &mut [f32]| {
        let (channels, length) = (windows.channels, windows.count() * windows.channels);
        if length > 0 {
            let target = Target::new(epilogue, out, channels, channels, length);
            // SAFETY: the target has a row of `channels` values for each window.
            unsafe { channelwise::run(windows, fold, &target) };
        }
    };
    let windows = Windows::new(x, images, axes, channels);
    // How often each input is read.
    let reads =
        axes.iter().map(|axis| axis.kernel.min(axis.output * axis.stride).div_ceil(axis.stride));
    if channels >= 4 && reads.product::<usize>() <= 16 {
        return run(&windows, epilogue, out);
    }
    by_axes(&windows, out, &|windows, is_last, out| {
        run(windows, &if is_last { *epilogue } else { Epilogue::default() }, out);
    });
}

/// Reduces the windows of one axis, and is told whether that is the last.
type AlongAxis<'a, T> = &'a dyn Fn(&Windows<T>, bool, &mut [T]);

/// Takes the axes from the outermost, with all that lies inside each as its channels.
fn by_axes<T: Pod>(windows: &Windows<T>, out: &mut [T], along: AlongAxis<T>) {
    let Windows { x, images, axes, channels, .. } = *windows;
    let (first, rest) = axes.split_at(1);
    if rest.is_empty() {
        return along(windows, true, out);
    }
    let inner = channels * rest.iter().map(|axis| axis.input).product::<usize>();
    let lines = images * first[0].output;
    with_scratch(lines.saturating_mul(inner), |reduced| {
        along(&Windows::new(x, images, first, inner), false, reduced);
        by_axes(&Windows::new(reduced, lines, rest, channels), out, along);
    });
}

/// [`pool`] for any reduction of any type but the 16-bit floats.
pub fn pool_typed(
    element: ElementType,
    x: &[u8],
    images: usize,
    axes: &[Slide],
    channels: usize,
    pooling: Pooling,
    out: &mut [u8],
) {
    macro_rules! run {
        ($type:ty as $total:ty, [$least:expr, $most:expr], $add:expr, $multiply:expr) => {{
            // Only NaN differs from itself.
            #[allow(clippy::eq_op, clippy::unnecessary_cast)]
            let along = |windows: &Windows<$type>, _, out: &mut [$type]| match pooling {
                Pooling::Max => {
                    fold(windows, out, $least, |a, x| if a > x || a != a { a } else { x }, |a| a)
                }
                Pooling::Min => {
                    fold(windows, out, $most, |a, x| if a < x || a != a { a } else { x }, |a| a)
                }
                Pooling::Sum => {
                    fold(windows, out, 0 as $total, |a, x| $add(a, x as $total), |a| a as $type)
                }
                Pooling::Product => fold(
                    windows,
                    out,
                    1 as $total,
                    |a, x| $multiply(a, x as $total),
                    |a| a as $type,
                ),
            };
            let x = if x.is_empty() { &[] } else { cast_slice(x) };
            by_axes(&Windows::new(x, images, axes, channels), cast_slice_mut(out), &along)
        }};
        (float $type:ty) => {
            run!(
                $type as f64,
                [<$type>::NEG_INFINITY, <$type>::INFINITY],
                std::ops::Add::add,
                std::ops::Mul::mul
            )
        };
        ($type:ty, $most:expr) => {
            run!(
                $type as $type,
                [<$type>::MIN, $most],
                <$type>::wrapping_add,
                <$type>::wrapping_mul
            )
        };
    }
    match element {
        ElementType::Bool | ElementType::U8 => {
            let most = if element == ElementType::Bool { 1 } else { u8::MAX };
            run!(u8, most);
        }
        ElementType::I8 => run!(i8, i8::MAX),
        ElementType::I16 => run!(i16, i16::MAX),
        ElementType::I32 => run!(i32, i32::MAX),
        ElementType::I64 => run!(i64, i64::MAX),
        ElementType::U16 => run!(u16, u16::MAX),
        ElementType::U32 => run!(u32, u32::MAX),
        ElementType::U64 => run!(u64, u64::MAX),
        ElementType::F32 => run!(float f32),
        ElementType::F64 => run!(float f64),
        ElementType::F16 | ElementType::Bf16 => panic!("{element:?} is pooled as float32"),
    }
}

/// Folds the windows of one axis.
fn fold<T: Pod + Send + Sync, Total: Copy + Sync>(
    windows: &Windows<T>,
    out: &mut [T],
    start: Total,
    join: impl Fn(Total, T) -> Total + Sync,
    narrow: impl Fn(Total) -> T + Sync,
) {
    const AT_ONCE: usize = 256;
    let (axis, channels) = (windows.last(), windows.channels);
    let (interior, line) = (axis.interior(), axis.output * channels);
    let nanos = out.len().saturating_mul(axis.kernel.min(axis.input)) / 4;
    let chunk = out.len().div_ceil(64).next_multiple_of(AT_ONCE);
    pool::for_chunks(out, chunk, nanos, |index, mut out| {
        let (mut at, mut totals) = (index * chunk, [start; AT_ONCE]);
        while !out.is_empty() {
            let (image, output, channel) = (at / line, at % line / channels, at % channels);
            // Results whose inputs adjoin: a pixel's, or all of the interior if the stride is 1.
            let together = axis.stride == 1 && interior.contains(&output);
            let pixels = if together { interior.end - output } else { 1 };
            let count = (pixels * channels - channel).min(AT_ONCE).min(out.len());
            let totals = &mut totals[..count];
            totals.fill(start);
            for tap in axis.taps(output) {
                let pixel = image * axis.input + axis.position(output, tap) as usize;
                let x = &windows.x[pixel * channels + channel..][..count];
                totals.iter_mut().zip(x).for_each(|(total, &x)| *total = join(*total, x));
            }
            let (own, rest) = out.split_at_mut(count);
            own.iter_mut().zip(totals).for_each(|(result, total)| *result = narrow(*total));
            (out, at) = (rest, at + count);
        }
    });
}
