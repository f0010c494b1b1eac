//! Convolution, its transpose, its filter's gradient, and pooling.

use ge_ir::{Result, Tensor, try_filled};

use super::{ResultType, WideNumber, collect};
use crate::{Prim, Sizes, Window};

/// Calls `visit(tap, pairs)` for each tap of the kernel. A pair holds the offset of a window
/// among `windows`, and the offset in `image` on which that window's tap falls.
pub(super) fn for_each_tap(
    (image, kernel, windows): (&[usize], &[usize], &[usize]),
    window: &Window,
    sizes: &Sizes,
    mut visit: impl FnMut(usize, &[(usize, usize)]),
) -> Result<()> {
    for tap in 0..kernel.iter().product() {
        let (mut pairs, mut taps_after) = (vec![(0, 0)], kernel.iter().product::<usize>());
        for axis in 0..kernel.len() {
            taps_after /= kernel[axis];
            let reach = (tap / taps_after % kernel[axis] * window.dilations[axis]) as i128;
            let first = reach - i128::from(window.pads[axis][0].eval(sizes));
            let falls = (0..windows[axis]).filter_map(|w| {
                let position =
                    usize::try_from(first + w as i128 * window.strides[axis] as i128).ok()?;
                (position < image[axis]).then_some((w, position))
            });
            let extended = pairs.iter().flat_map(|&(w, i)| {
                falls.clone().map(move |(dw, di)| (w * windows[axis] + dw, i * image[axis] + di))
            });
            pairs = collect(pairs.len() * falls.clone().count(), extended)?;
        }
        visit(tap, &pairs);
    }
    Ok(())
}

pub(super) fn apply<N: WideNumber>(
    prim: &Prim,
    x: &[N],
    operands: &[&Tensor],
    sizes: &Sizes,
    result: ResultType,
) -> Result<Vec<N>> {
    let (shape, data_type) = (operands[0].shape(), result.data_type);
    let (source, target) = (&shape[2..], &result.shape[2..]);
    let [source_plane, target_plane] =
        [source, target].map(|spatial| spatial.iter().product::<usize>());
    let start = match prim {
        Prim::Pool { reduction, .. } => N::identity(*reduction, data_type),
        _ => N::ZERO,
    };
    let mut y = try_filled(start, result.count)?;
    match prim {
        _ if x.is_empty() || y.is_empty() => {}
        Prim::Pool { reduction, kernel, window } => {
            for_each_tap((source, kernel, target), window, sizes, |_, pairs| {
                for (y, x) in y.chunks_mut(target_plane).zip(x.chunks(source_plane)) {
                    pairs.iter().for_each(|&(w, i)| {
                        y[w] = y[w].binary(reduction.scalar(), x[i], data_type)
                    });
                }
            })?
        }
        Prim::Conv { window, groups } | Prim::ConvTranspose { window, groups } => {
            let (filter, kernel) = (N::load(operands[1])?, &operands[1].shape()[2..]);
            let (inputs, outputs) = (shape[1] / groups, result.shape[1] / groups);
            let (taps, is_transposed) =
                (kernel.iter().product::<usize>(), matches!(prim, Prim::ConvTranspose { .. }));
            let spaces =
                if is_transposed { (target, kernel, source) } else { (source, kernel, target) };
            for_each_tap(spaces, window, sizes, |tap, pairs| {
                for (plane, y) in y.chunks_mut(target_plane).enumerate() {
                    let (batch_group, output) = (plane / outputs, plane % outputs);
                    let group = batch_group % groups;
                    for (input, x) in
                        x.chunks(source_plane).skip(batch_group * inputs).take(inputs).enumerate()
                    {
                        if is_transposed {
                            let weight =
                                filter[((group * inputs + input) * outputs + output) * taps + tap];
                            pairs.iter().for_each(|&(w, i)| y[i] = y[i].add_product(x[w], weight));
                        } else {
                            let weight =
                                filter[((group * outputs + output) * inputs + input) * taps + tap];
                            pairs.iter().for_each(|&(w, i)| y[w] = y[w].add_product(x[i], weight));
                        }
                    }
                }
            })?;
        }
        Prim::ConvFilter { window, groups, .. } => {
            let (gradient, of_gradient) = (N::load(operands[1])?, operands[1].shape());
            let (outputs, inputs, taps) = (result.shape[0], result.shape[1], target_plane);
            let windows: usize = of_gradient[2..].iter().product();
            for_each_tap((source, target, &of_gradient[2..]), window, sizes, |tap, pairs| {
                for (plane, gradient) in gradient.chunks(windows.max(1)).enumerate() {
                    let (output, batch_group) = (plane % outputs, plane / (outputs / groups));
                    let planes = x.chunks(source_plane).skip(batch_group * inputs).take(inputs);
                    for (input, x) in planes.enumerate() {
                        let sum = &mut y[(output * inputs + input) * taps + tap];
                        pairs.iter().for_each(|&(w, i)| *sum = sum.add_product(x[i], gradient[w]));
                    }
                }
            })?;
        }
        _ => {}
    }
    Ok(y)
}
