use ge_kernels::Half;
use ge_kernels::conv::*;
use ge_kernels::gemm::{Epilogue, Spread};

use crate::support::*;

pub fn slide([input, kernel, stride, dilation, before, after]: [usize; 6]) -> Slide {
    let output = (input + before + after - (kernel - 1) * dilation - 1) / stride + 1;
    Slide { input, output, kernel, stride, dilation, pad: before as isize }
}

/// For each window of each image, the input pixel under each tap, unless it is padding.
pub fn windows(images: usize, axes: &[Slide]) -> Vec<Vec<Option<usize>>> {
    let mut windows: Vec<_> = (0..images).map(|image| vec![Some(image)]).collect();
    for axis in axes {
        let widen = |window: &[Option<usize>], output: usize| {
            let under = |pixel: Option<usize>, tap: usize| {
                let at =
                    (output * axis.stride + tap * axis.dilation).checked_sub(axis.pad as usize);
                Some(pixel? * axis.input + at.filter(|at| *at < axis.input)?)
            };
            window.iter().flat_map(|&p| (0..axis.kernel).map(move |tap| under(p, tap))).collect()
        };
        windows = windows.iter().flat_map(|w| (0..axis.output).map(|o| widen(w, o))).collect();
    }
    windows
}

/// Each axis is input, kernel, stride, dilation, and padding before and after.
pub const GEOMETRIES: [&[[usize; 6]]; 12] = [
    &[[7, 3, 2, 2, 3, 0], [6, 3, 2, 1, 0, 1]],
    &[[4, 3, 1, 1, 0, 0], [5, 3, 1, 1, 0, 0]],
    &[[8, 3, 2, 1, 1, 1], [19, 3, 2, 1, 1, 1]],
    &[[9, 3, 1, 1, 1, 1], [13, 3, 1, 1, 1, 1]],
    &[[5, 1, 1, 1, 0, 0], [7, 1, 1, 1, 0, 0]],
    &[[7, 1, 2, 1, 0, 0], [8, 1, 2, 1, 0, 0]],
    &[[11, 5, 2, 1, 2, 2], [17, 4, 2, 1, 3, 1]],
    &[[6, 2, 1, 3, 4, 0], [9, 3, 3, 2, 6, 7]],
    &[[2, 3, 1, 1, 1, 1], [1, 3, 1, 1, 4, 1]],
    &[[150, 3, 1, 1, 1, 0]],
    &[[3, 2, 1, 1, 1, 0], [4, 3, 2, 1, 1, 1], [6, 2, 1, 1, 0, 1]],
    &[[1, 3, 1, 1, 1, 1], [2, 3, 2, 1, 1, 1]],
];

fn check_convolution(case: usize, axes: &[Slide], sizes: [usize; 3]) {
    let ([inputs, outputs, groups], images) = (sizes, 1 + case % 2);
    let windows = windows(images, axes);
    let (taps, channels) = (windows[0].len(), inputs / groups);
    let x = noise(1, images * inputs * axes.iter().map(|a| a.input).product::<usize>());
    let (w, scale) = (noise(2, outputs * channels * taps), noise(3, outputs));
    let half = [None, Some(Half::F16)][case / 2 % 2];
    let w: Vec<f32> =
        w.into_iter().map(|x| half.map_or(x, |_| half::f16::from_f32(x).to_f32())).collect();
    let (bias, residual) = (noise(4, outputs), noise(5, windows.len() * outputs));
    let activation = ACTIVATIONS[case % 5];
    let value = |index: usize, residual: f32| {
        let (window, output) = (&windows[index / outputs], index % outputs);
        let mut sum = 0.0;
        for (tap, pixel) in window.iter().enumerate().filter_map(|(tap, p)| Some((tap, (*p)?))) {
            let x = &x[pixel * inputs + output / (outputs / groups) * channels..][..channels];
            for (channel, &x) in x.iter().enumerate() {
                sum += f64::from(x) * f64::from(w[(output * channels + channel) * taps + tap]);
            }
        }
        activate(activation, sum * f64::from(scale[output]) + f64::from(bias[output] + residual))
    };
    let kernel: Vec<usize> = axes.iter().map(|axis| axis.kernel).collect();
    let weights = Weights {
        values: bytemuck::cast_slice(&w),
        outputs,
        inputs,
        groups,
        kernel: &kernel,
        strides: [channels * taps, taps, 1],
        picks: None,
    };
    let (filter, tolerance) =
        (Filter::new(&weights, half), 2e-6 * ((channels * taps) as f64).sqrt());
    for (place, prepared) in
        [(Spread::One(0.0), true), (Spread::Results(&residual), false), (Spread::InPlace, true)]
    {
        let added = |index| if let Spread::One(_) = place { 0.0 } else { residual[index] };
        let expected: Vec<f64> = (0..residual.len()).map(|i| value(i, added(i))).collect();
        let epilogue = Epilogue {
            terms: &terms(Spread::Columns(&scale), &bias, place),
            activation,
            rounding: None,
        };
        check(&format!("{sizes:?} over {axes:?}"), &expected, tolerance, |out| {
            if let Spread::InPlace = place {
                out.copy_from_slice(&residual);
            }
            let taps = if prepared { Taps::Prepared(&filter) } else { Taps::Stored(weights) };
            convolve(&x, images, axes, taps, &epilogue, out);
        });
    }
}

#[test]
fn convolutions_match_their_definition() {
    let sizes = [
        [3, 17, 1],
        [70, 9, 1],
        [12, 40, 4],
        [37, 37, 37],
        [1, 1, 1],
        [9, 3, 1],
        [4, 8, 4],
        [80, 80, 80],
    ];
    for (row, geometry) in GEOMETRIES.iter().enumerate() {
        let axes: Vec<Slide> = geometry.iter().copied().map(slide).collect();
        for (col, sizes) in sizes.into_iter().enumerate() {
            check_convolution(row + col, &axes, sizes);
        }
    }
    for case in [0, 2] {
        check_convolution(case, &[slide([4, 2, 1, 1, 1, 0])], [600, 70, 1]);
    }
}

#[test]
fn winograd_matches_on_ragged_tiles_and_channels() {
    let cases =
        [(10, 1, [35, 70, 1]), (7, 1, [32, 32, 1]), (30, 0, [33, 37, 1]), (11, 3, [32, 48, 1])];
    for (case, (side, pad, sizes)) in cases.into_iter().enumerate() {
        let axes = [slide([side, 3, 1, 1, pad, pad]), slide([side + 3, 3, 1, 1, pad, 0])];
        check_convolution(case, &axes, sizes);
    }
}

fn check_filter_gradient(images: usize, axes: &[Slide], [inputs, outputs, groups]: [usize; 3]) {
    let windows = windows(images, axes);
    let (taps, channels) = (windows[0].len(), inputs / groups);
    let x = noise(1, images * inputs * axes.iter().map(|a| a.input).product::<usize>());
    let gradient = noise(2, windows.len() * outputs);
    let weight = |index: usize| {
        let (output, tap) = (index / taps / channels, index % taps);
        let input = output / (outputs / groups) * channels + index / taps % channels;
        let term = |(window, row): (&Vec<Option<usize>>, &[f32])| {
            Some(f64::from(x[window[tap]? * inputs + input]) * f64::from(row[output]))
        };
        windows.iter().zip(gradient.chunks(outputs)).filter_map(term).sum()
    };
    let expected: Vec<f64> = (0..outputs * channels * taps).map(weight).collect();
    let (channels, tolerance) =
        (Channels { inputs, outputs, groups }, 2e-6 * (windows.len() as f64).sqrt());
    check(&format!("{channels:?} over {axes:?}"), &expected, tolerance, |out| {
        filter_gradient(&x, &gradient, images, axes, channels, out);
    });
}

#[test]
fn filter_gradients_match_their_definition() {
    let sizes = [[3, 17, 1], [70, 83, 1], [12, 40, 4], [37, 37, 37], [1, 1, 1], [4, 8, 4]];
    for (row, geometry) in GEOMETRIES.iter().enumerate() {
        let axes: Vec<Slide> = geometry.iter().copied().map(slide).collect();
        for (col, sizes) in sizes.into_iter().enumerate() {
            check_filter_gradient(1 + (row + col) % 4, &axes, sizes);
        }
    }
    // Sums that are long enough to be carried in float64.
    for sizes in [[2, 3, 1], [2, 2, 2]] {
        check_filter_gradient(3, &[slide([70_000, 2, 1, 1, 1, 0])], sizes);
    }
}

#[test]
fn pooling_skips_padding_and_keeps_nan() {
    for (geometry, channels) in GEOMETRIES.iter().flat_map(|g| [(g, 3), (g, 35)]) {
        let axes: Vec<Slide> = geometry.iter().copied().map(slide).collect();
        let mut x = noise(1, 2 * channels * axes.iter().map(|a| a.input).product::<usize>());
        x[channels] = f32::NAN;
        let max = |a: f64, b: f64| if a > b || a.is_nan() { a } else { b };
        for pooling in [Pooling::Max, Pooling::Sum] {
            let mut expected = Vec::new();
            for window in windows(2, &axes) {
                expected.extend((0..channels).map(|channel| {
                    let values =
                        window.iter().flatten().map(|p| f64::from(x[p * channels + channel]));
                    if pooling == Pooling::Max {
                        values.fold(f64::NEG_INFINITY, max)
                    } else {
                        values.sum()
                    }
                }));
            }
            check(&format!("{pooling:?} over {axes:?}"), &expected, 2e-6, |out| {
                pool(&x, 2, &axes, channels, pooling, &Epilogue::default(), out);
            });
        }
    }
}
