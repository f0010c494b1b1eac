import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ge.graph import DataType

from .arrays import f32, f64, floats, ints, sample
from .harness import case, cases, const
from .peer import onnx_runtime

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@cases("OnnxSTFT")
def test_stft(op):
    def spectra(signal, hop, window, transform):
        z = transform(sliding_window_view(signal, len(window), 1)[:, ::hop] * window)
        return np.stack([z.real, z.imag], axis=-1).astype(f32)

    x, window, hop = sample((2, 41, 2)), sample((10,)), const(ints(4))
    real = x[..., 0]
    yield case(real, hop, window).gives(spectra(real, 4, window, np.fft.rfft), **CLOSE)
    y = spectra(real, 4, np.ones(7), np.fft.fft)
    yield case(x[..., :1], hop, None, const(ints(7)), onesided=False).gives(y, **CLOSE)
    y = spectra(real + 1j * x[..., 1], 4, window, np.fft.fft)
    yield case(x, hop, window, onesided=False).gives(y, **CLOSE)
    yield case("f32[n,400,1]", 160, "f32[80]").infers("f32[n,3,41,2]")
    yield case(x, hop, window).fails("shape-mismatch", "onesided")
    yield case(real, const(ints(0)), window).fails("shape-mismatch", "apart")
    yield case(real, hop, window, const(ints(9))).fails("shape-mismatch", "`window`")


@cases("OnnxCosineWindow")
def test_cosine_window(op):
    size, weights = const(ints(9)), const(floats([0.42, -0.5, 0.08], f64))
    yield case(size, weights).gives(np.blackman(10)[:9].astype(f32))
    double = {"periodic": False, "output_datatype": DataType.DT_DOUBLE}
    yield case(size, weights, **double).gives(np.blackman(9))


@cases("OnnxMelWeightMatrix")
def test_mel_weight_matrix(op):
    for bands, length in [(8, 16), (20, 400)]:
        operands = ints(bands), ints(length), ints(16000), floats(20), floats(7600)
        y = onnx_runtime("MelWeightMatrix", *operands)
        yield case(*map(const, operands[:2]), *operands[2:]).gives(y)
