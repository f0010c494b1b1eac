//! Fourier transforms, and the features of sound that are made from them.

mod audio;

use ge_ir::{Code, TypeSet};
use ge_prim::{Algorithm, Dim, Lowering, Outputs, Prim, Result, Scalar, ValueId, fail};

use crate::arguments::{size, typed_input};
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("FFT", |cx| complex_transform(cx, 1, false)),
    op("IFFT", |cx| complex_transform(cx, 1, true)),
    op("FFT2D", |cx| complex_transform(cx, 2, false)),
    op("IFFT2D", |cx| complex_transform(cx, 2, true)),
    op("RFFT", from_real),
    op("IRFFT", to_real),
    op("STFT", short_time),
    op("AudioSpectrogram", audio::spectrogram),
    op("Mfcc", audio::cepstrum),
];

/// Applies an [`Algorithm::Fourier`] along an axis of numbers whose last axis holds their parts.
pub(crate) fn along(cx: &mut Lowering, how: Algorithm, x: ValueId, axis: usize) -> Result<ValueId> {
    let inner = cx.rank(x)? - 2;
    let rows = cx.move_axis(x, axis, inner)?;
    let y = cx.emit(Prim::Algorithm(how), &[rows])?;
    cx.move_axis(y, inner, axis)
}

/// Real or complex numbers of 32 bits a part or more, with a last axis for the parts.
fn with_parts(cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
    if cx.data_type(x).is_complex() {
        return cx.as_pairs(x);
    }
    let wide = cx.widen(x)?;
    cx.unsqueeze(wide, cx.rank(x)?)
}

fn complex_transform(cx: &mut Lowering, axes: usize, inverse: bool) -> Result<Outputs> {
    typed_input(cx, "x", TypeSet::COMPLEX)?;
    let x = cx.ranked_input("x", axes..)?;
    let (shape, mut y) = (cx.shape(x)?, cx.as_pairs(x)?);
    for (axis, length) in shape.into_iter().enumerate().rev().take(axes) {
        if !cx.is_equal(&length, 0).unwrap_or(false) {
            y = along(cx, Algorithm::Fourier { length, inverse, one_sided: false }, y, axis)?;
        }
    }
    Ok(cx.pairs_as_complex(y)?.into())
}

fn one_sided(cx: &mut Lowering, port: &str, inverse: bool) -> Result<ValueId> {
    let (x, length) = (cx.ranked_input(port, 1..)?, size(cx, "fft_length")?);
    cx.require_at_least(&length, 1, "`fft_length` must be positive")?;
    let x = with_parts(cx, x)?;
    cx.emit(Prim::Algorithm(Algorithm::Fourier { length, inverse, one_sided: true }), &[x])
}

fn from_real(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("input")?;
    cx.output_types(&[cx.data_type(x).complex()]);
    let y = one_sided(cx, "input", false)?;
    Ok(cx.pairs_as_complex(y)?.into())
}

fn to_real(cx: &mut Lowering) -> Result<Outputs> {
    let x = typed_input(cx, "x", TypeSet::COMPLEX)?;
    cx.output_types(&[cx.data_type(x).part()]);
    let y = one_sided(cx, "x", true)?;
    Ok(cx.squeeze(y, &[cx.rank(x)?])?.into())
}

/// An attribute that is `usual` if it is 0.
fn length_or(cx: &Lowering, name: &str, usual: usize, most: usize) -> Result<usize> {
    cx.int_within(name, 0..=most as i64).map(|length| if length == 0 { usual } else { length })
}

/// The window in the middle of a frame of zeros.
fn centred_window(cx: &mut Lowering, frame: usize, like: ValueId) -> Result<ValueId> {
    let length = length_or(cx, "win_length", frame, frame)?;
    let window = match cx.optional_input("window")? {
        Some(window) => window,
        None => cx.full(1.0, cx.data_type(like), &[length.into()])?,
    };
    cx.require_lengths(window, &[length.into()], "window")?;
    let (before, zero) = ((frame - length) / 2, cx.scalar_like(0.0, window)?);
    cx.emit(Prim::Pad(vec![[before.into(), (frame - length - before).into()]]), &[window, zero])
}

fn short_time(cx: &mut Lowering) -> Result<Outputs> {
    const LONGEST: usize = 1 << 30;
    let (x, window) = (cx.ranked_input("x", 1..=2)?, cx.optional_input("window")?);
    let [signal, _] = cx.promote([x, window.unwrap_or(x)])?;
    let (complex, as_complex) = (cx.data_type(signal).complex(), cx.attr("return_complex")?);
    let data_type = if as_complex { complex } else { cx.data_type(signal).part() };
    cx.output_types(&[data_type]);
    let (frame, one_sided) = (cx.int_within("n_fft", 1..=LONGEST as i64)?, cx.attr("onesided")?);
    let hop = length_or(cx, "hop_length", frame / 4, LONGEST)?;
    if hop == 0 {
        return fail(
            Code::BadAttribute,
            format!("`hop_length` is needed where `n_fft` is {frame}"),
        );
    } else if one_sided && cx.data_type(signal).is_complex() {
        return fail(Code::BadAttribute, "`onesided` must be false for a complex `x` or `window`");
    }
    let mut batch = cx.shape(x)?;
    let samples = batch.pop().unwrap_or(Dim::ONE);
    cx.require_at_least(samples, frame, "`x` must hold a frame of `n_fft` samples")?;
    let rows = cx.merge_axes(signal, 0..batch.len())?;
    let rows = with_parts(cx, rows)?;

    let window = centred_window(cx, frame, rows)?;
    let is_complex = cx.data_type(window).is_complex();
    let mut window = cx.cast(window, if is_complex { complex } else { complex.part() })?;
    if cx.attr("normalized")? {
        window = cx.map_with(Scalar::Div, window, (frame as f64).sqrt())?;
    }
    let [real, imaginary] = cx.complex_parts(window)?;
    let transform = Prim::Algorithm(Algorithm::ShortFourier { hop: hop.into(), one_sided });
    let spectra = cx.emit(transform.clone(), &[rows, real])?;
    let mut y = cx.pairs_as_complex(spectra)?;
    if is_complex {
        let spectra = cx.emit(transform, &[rows, imaginary])?;
        let spectra = cx.pairs_as_complex(spectra)?;
        let [a, b] = cx.complex_parts(spectra)?;
        let turned = [cx.map(Scalar::Neg, [b])?, a];
        let turned = cx.complex_of(turned)?;
        y = cx.add(y, turned)?;
    }
    let y = cx.swap_last_axes(y)?;
    let y = if batch.is_empty() { cx.squeeze(y, &[0])? } else { y };
    let y = if as_complex { y } else { cx.as_pairs(y)? };
    Ok(cx.cast(y, data_type)?.into())
}
