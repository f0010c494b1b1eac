//! Spectrograms and mel-frequency cepstra, as TensorFlow's speech models take them.

use std::f64::consts::PI;

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::Scalar::{self, Add, Div, Le, Max, Mul, Sub};
use ge_prim::{Algorithm, Dim, Lowering, Outputs, Prim, Result, ValueId, fail};

use crate::arguments::one_value;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::onnx::counting;

/// The frequency, in hertz, at which the mel scale bends from linear to logarithmic.
const MEL_BEND: f64 = 700.0;
const MOST_CHANNELS: i64 = 1 << 16;

pub fn spectrogram(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.ranked_input("x", 2..=2)?;
    let width = cx.int_within("window_size", 2..=1 << 30)?;
    let hop = cx.int_within("stride", 1..=i32::MAX.into())?.into();
    let padding = Dim::from(width.next_power_of_two() - width);
    let channels = cx.widen(x)?;
    let channels = cx.swap_last_axes(channels)?;
    let signals = cx.pad_end(channels, 1, padding.clone())?;
    let signals = cx.unsqueeze(signals, 2)?;

    let places = counting(cx, &width.into())?;
    let angles = cx.map_with(Mul, places, PI / width as f64)?;
    let sines = cx.map(Scalar::Sin, [angles])?;
    let hann = cx.mul(sines, sines)?;
    let hann = cx.cast(hann, cx.data_type(signals))?;
    let window = cx.pad_end(hann, 0, padding)?;

    let transform = Algorithm::ShortFourier { hop, one_sided: true };
    let pairs = cx.emit(Prim::Algorithm(transform), &[signals, window])?;
    let spectra = cx.pairs_as_complex(pairs)?;
    let sizes = cx.map(Scalar::Abs, [spectra])?;
    let y = if cx.attr("magnitude_squared")? { cx.mul(sizes, sizes)? } else { sizes };
    cx.cast_all([y], x)
}

/// Triangles that are equally spaced in mels, as `[bins, channels]`, and which bins they use.
fn filter_bank(cx: &mut Lowering, bins: &Dim, channels: usize) -> Result<[ValueId; 2]> {
    let lowest: f64 = cx.attr("lower_frequency_limit")?;
    let highest: f64 = cx.attr("upper_frequency_limit")?;
    if !(0.0 <= lowest && lowest < highest && highest.is_finite()) {
        let message = format!(
            "`lower_frequency_limit` must be from 0 to below `upper_frequency_limit`: \
             got {lowest} and {highest}"
        );
        return fail(Code::BadAttribute, message);
    }
    let rate = one_value(cx, "sample_rate")?;
    cx.require_type(rate, TypeSet::INTEGERS, "sample_rate")?;
    let (rate, length) =
        (cx.cast(rate, DataType::Float64)?, cx.size_scalar((bins - 1) * 2, DataType::Float64)?);
    let spacing = cx.div(rate, length)?;
    let mut bin_of = |hertz: f64, offset: f64| {
        let hertz = cx.scalar_like(hertz, spacing)?;
        let place = cx.div(hertz, spacing)?;
        let place = cx.map_with(Add, place, offset)?;
        cx.map(Scalar::Floor, [place])
    };
    let (first, last) = (bin_of(lowest, 1.5)?, bin_of(highest, 0.0)?);
    let (count, zero) = (cx.size_scalar(bins, DataType::Float64)?, cx.scalar_like(0.0, rate)?);
    let fits = [cx.map(Scalar::Lt, [zero, rate])?, cx.map(Scalar::Lt, [last, count])?];
    let fits = cx.map(Scalar::And, fits)?;
    cx.assert(fits, Code::BadValue, "`sample_rate` must be twice `upper_frequency_limit` or more")?;

    let places = counting(cx, bins)?;
    let limits = [cx.map(Le, [first, places])?, cx.map(Le, [places, last])?];
    let hertz = cx.mul(places, spacing)?;
    let ratios = cx.map_with(Div, hertz, MEL_BEND)?;
    let mels = cx.map(Scalar::Log1p, [ratios])?;
    let [low, high] = [lowest, highest].map(|hertz| (hertz / MEL_BEND).ln_1p());
    let step = (high - low) / (channels + 1) as f64;
    let in_channels = cx.steps(mels, [(Sub, low + step), (Div, step)])?;
    let (in_channels, peaks) = (cx.unsqueeze(in_channels, 1)?, counting(cx, &channels.into())?);
    let offsets = cx.sub(in_channels, peaks)?;
    let distances = cx.map(Scalar::Abs, [offsets])?;
    Ok([cx.steps(distances, [(Mul, -1.0), (Add, 1.0), (Max, 0.0)])?, cx.map(Scalar::And, limits)?])
}

/// The first `count` columns of the second discrete cosine transform.
fn cosines(cx: &mut Lowering, channels: usize, count: usize) -> Result<ValueId> {
    let (places, rates) = (counting(cx, &channels.into())?, counting(cx, &count.into())?);
    let phases = cx.steps(places, [(Add, 0.5), (Mul, PI / channels as f64)])?;
    let phases = cx.unsqueeze(phases, 1)?;
    let angles = cx.mul(phases, rates)?;
    let waves = cx.map(Scalar::Cos, [angles])?;
    cx.map_with(Mul, waves, (2.0 / channels as f64).sqrt())
}

pub fn cepstrum(cx: &mut Lowering) -> Result<Outputs> {
    /// What an empty channel holds, so that it has a logarithm.
    const SILENCE: f64 = 1e-12;
    let x = cx.ranked_input("spectrogram", 3..=3)?;
    let channels = cx.int_within("filterbank_channel_count", 1..=MOST_CHANNELS)?;
    let count = cx.int_within("dct_coefficient_count", 1..=channels as i64)?;
    let bins = cx.dim(x, 2)?;
    cx.require_at_least(&bins, 2, "`spectrogram` has too few bins")?;
    let ([filters, is_used], powers) = (filter_bank(cx, &bins, channels)?, cx.widen(x)?);
    let powers = cx.select_or(is_used, powers, 0.0)?;
    let (sizes, filters) =
        (cx.map(Scalar::Sqrt, [powers])?, cx.cast(filters, cx.data_type(powers))?);
    let energies = cx.matmul(sizes, filters)?;
    let energies = cx.map_with(Max, energies, SILENCE)?;
    let (logarithms, waves) = (cx.map(Scalar::Log, [energies])?, cosines(cx, channels, count)?);
    let waves = cx.cast(waves, cx.data_type(logarithms))?;
    let y = cx.matmul(logarithms, waves)?;
    cx.cast_all([y], x)
}
