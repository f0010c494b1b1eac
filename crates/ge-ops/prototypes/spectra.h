// Spectra.

/**
 * The discrete Fourier transform of a complex tensor along its last axis, of any length, unscaled.
 * Checked against TensorFlow.
 */
REG_OP(FFT)
    .INPUT(x, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(FFT)

/**
 * The inverse of FFT, which divides by the length.
 * Checked against TensorFlow.
 */
REG_OP(IFFT)
    .INPUT(x, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(IFFT)

/**
 * FFT along each of the last two axes.
 * Checked against TensorFlow.
 */
REG_OP(FFT2D)
    .INPUT(x, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(FFT2D)

/**
 * The inverse of FFT2D.
 * Checked against TensorFlow.
 */
REG_OP(IFFT2D)
    .INPUT(x, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_COMPLEX64, DT_COMPLEX128}))
    .OP_END_FACTORY_REG(IFFT2D)

/**
 * The first `n // 2 + 1` bins of the transform of real `input`, whose last axis is cut or padded
 * with zeros to `n`, the one number in `fft_length`. float64 gives complex128.
 * Checked against TensorFlow.
 */
REG_OP(RFFT)
    .INPUT(input, TensorType({DT_FLOAT}))
    .INPUT(fft_length, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_COMPLEX64}))
    .OP_END_FACTORY_REG(RFFT)

/**
 * The inverse of RFFT: a real signal of length `n`, the one number in `fft_length`, from bins that
 * are cut or padded with zeros to `n // 2 + 1`.
 * Checked against TensorFlow.
 */
REG_OP(IRFFT)
    .INPUT(x, TensorType({DT_COMPLEX64}))
    .INPUT(fft_length, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(IRFFT)

/**
 * The transforms of frames of `n_fft` samples that start `hop_length` apart, or `n_fft // 4` if
 * that is 0. `x` is `[batch, samples]` or a vector, and is not padded; `y` is `[batch, bins,
 * frames]` or a matrix. `window` has `win_length` weights, or `n_fft` if that is 0, lies in the
 * middle of the frame, and is ones if absent. `onesided` keeps `n_fft // 2 + 1` bins, and must be
 * false for complex operands. `normalized` divides by `sqrt(n_fft)`. Without `return_complex` a
 * last axis holds the two parts.
 * Checked against PyTorch.
 */
REG_OP(STFT)
    .INPUT(x, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OPTIONAL_INPUT(window, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(hop_length, Int, 0)
    .ATTR(win_length, Int, 0)
    .ATTR(normalized, Bool, false)
    .ATTR(onesided, Bool, true)
    .ATTR(return_complex, Bool, true)
    .REQUIRED_ATTR(n_fft, Int)
    .OP_END_FACTORY_REG(STFT)

/**
 * The magnitudes, or their squares, of the spectra of `[samples, channels]`, as `[channels, frames,
 * bins]`. Frames start `stride` apart, are weighted by a periodic Hann window of `window_size`, and
 * are padded with zeros to a power of two.
 * Checked against TensorFlow.
 */
REG_OP(AudioSpectrogram)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(spectrogram, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(window_size, Int)
    .REQUIRED_ATTR(stride, Int)
    .ATTR(magnitude_squared, Bool, false)
    .OP_END_FACTORY_REG(AudioSpectrogram)

/**
 * Mel-frequency cepstral coefficients of a `spectrogram` of squared magnitudes, `[channels, frames,
 * bins]`. Triangular filters between the two limits, in hertz, sum the magnitudes, and `y` holds
 * the first terms of the cosine transform of the sums' logarithms. An upper limit beyond the last
 * bin fails the run.
 * Checked against TensorFlow.
 */
REG_OP(Mfcc)
    .INPUT(spectrogram, TensorType({DT_FLOAT}))
    .INPUT(sample_rate, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(upper_frequency_limit, Float, 4000.0)
    .ATTR(lower_frequency_limit, Float, 20.0)
    .ATTR(filterbank_channel_count, Int, 40)
    .ATTR(dct_coefficient_count, Int, 13)
    .OP_END_FACTORY_REG(Mfcc)
