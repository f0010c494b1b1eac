import numpy as np

from .arrays import COMPLEX, c64, c128, f32, f64, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@cases("FFT", "IFFT", "FFT2D", "IFFT2D")
def test_complex_transforms(op):
    for x in (sample((2, 4, 8), c64), sample((2, 3, 7), c128)):
        yield case(x).gives(tensorflow(f"tf.raw_ops.{op}(input=x)", x=x))
    x = sample((30, 101), c128)
    yield case(x).gives(getattr(np.fft, op.lower().removesuffix("d"))(x))
    for shape in ((0, 4), (3, 0)):
        yield case(sample(shape, c64)).gives(sample(shape, c64))
    yield case("c64[n,m,8]").infers("c64[n,m,8]")
    yield case("c128[*]").infers("c128[*]")
    yield case("f32[2,4]").fails("type-mismatch", "complex64")
    yield case(sample((), c64)).fails("shape-mismatch", "rank")


@cases("RFFT")
def test_rfft(op):
    x = sample((3, 16))
    for n in (ints([16], i32), ints([7], i32)):
        yield case(x, const(n)).gives(
            tensorflow("tf.raw_ops.RFFT(input=x, fft_length=n)", x=x, n=n)
        )
    x = sample((5,), f64)
    yield case(x, const(ints([12], i32))).gives(np.fft.rfft(x, 12))
    yield case("f32[n,400]", [512]).infers("c64[n,257]")
    yield case(x, const(ints([0], i32))).fails("shape-mismatch", "`fft_length`")
    yield case("c64[4]", [4]).fails("type-mismatch", "`input`")


@cases("IRFFT")
def test_irfft(op):
    x = sample((3, 9), c64)
    for n in (ints([16], i32), ints([7], i32)):
        y = tensorflow("tf.raw_ops.IRFFT(input=x, fft_length=n)", x=x, n=n)
        yield case(x, const(n)).gives(y)
    x = sample((3,), c128)
    yield case(x, const(ints([12], i32))).gives(np.fft.irfft(x, 12))
    yield case("c64[n,257]", [512]).infers("f32[n,512]")
    yield case("f32[4]", [4]).fails("type-mismatch", "`x`")


@cases("STFT")
def test_stft(op):
    def like_torch(x, window, **given):
        named = {"onesided": True, "return_complex": True} | given
        arguments = ", ".join(f"{name}={value}" for name, value in named.items())
        y = torch(f"torch.stft(x, window=w, center=False, {arguments})", x=x, w=window)
        return case(x, window, **given).gives(y)

    x = sample((2, 24))
    yield like_torch(x, sample((8,)), n_fft=8, hop_length=4)
    yield like_torch(x[0].astype(f64), None, n_fft=12, win_length=7, normalized=True)
    yield like_torch(x, sample((4,)), n_fft=7, win_length=4, hop_length=9, return_complex=False)
    yield like_torch(x, None, n_fft=6, hop_length=9, onesided=False)
    for dtype in COMPLEX:
        z, window = sample((14,), dtype), sample((6,), dtype)
        yield like_torch(z, window.real.copy(), n_fft=6, hop_length=4, onesided=False)
        yield like_torch(z.real.copy(), window, n_fft=6, hop_length=4, onesided=False)
    yield case("f32[n,1000]", n_fft=400, hop_length=160).infers("c64[n,201,4]")
    yield case("f64[*]", n_fft=8, return_complex=False).infers("f64[*]")
    yield case(sample((9,), c64), n_fft=8).fails("bad-attribute", "`onesided`")
    yield case(x, n_fft=32).fails("shape-mismatch", "`n_fft`")
    yield case(x, n_fft=8, win_length=9).fails("bad-attribute", "`win_length`")
    yield case(x, sample((5,)), n_fft=8).fails("shape-mismatch", "`window`")


@cases("AudioSpectrogram")
def test_audio_spectrogram(op):
    call = "tf.raw_ops.AudioSpectrogram(input=x, window_size=n, stride=s, magnitude_squared=m)"
    for shape, n, s, m in [((30, 2), 8, 5, False), ((23, 1), 6, 3, True)]:
        x = sample(shape)
        y = tensorflow(call, x=x, n=n, s=s, m=m)
        yield case(x, window_size=n, stride=s, magnitude_squared=m).gives(y)
    no_frames = np.zeros((2, 0, 5), f32)
    yield case(sample((4, 2)), window_size=6, stride=3).only("fixed", "unshaped").gives(no_frames)
    yield case("f32[16000,n]", window_size=480, stride=160).infers("f32[n,98,257]")
    yield case(x, window_size=1, stride=1).fails("bad-attribute", "`window_size`")
    yield case("f32[9]", window_size=4, stride=1).fails("shape-mismatch", "rank")


@cases("Mfcc")
def test_mfcc(op):
    narrow = {"lower_frequency_limit": 300.0, "upper_frequency_limit": 3400.0}
    few = {"filterbank_channel_count": 6, "dct_coefficient_count": 4}
    for shape, hertz, given in [((1, 2, 257), 16000, {}), ((2, 3, 17), 8000, narrow | few)]:
        x, rate = sample(shape, f32, 0, 9), ints(hertz, i32)
        arguments = "".join(f", {name}={value}" for name, value in given.items())
        y = tensorflow(f"tf.raw_ops.Mfcc(spectrogram=x, sample_rate=r{arguments})", x=x, r=rate)
        yield case(x, rate, **given).gives(y, **CLOSE)
    x, rate = sample((1, 1, 9), f32, 0, 9), ints(8000, i32)
    y = tensorflow("tf.raw_ops.Mfcc(spectrogram=x, sample_rate=r)", x=x, r=rate)
    yield case(x, rate).gives(y, **CLOSE)
    yield case("f32[1,n,257]", 16000).infers("f32[1,n,13]")
    yield case(x, ints(4000, i32)).fails_to_run("bad-value", "`sample_rate`")
    yield case(x, rate, dct_coefficient_count=41).fails("bad-attribute", "`dct_coefficient_count`")
    yield case(x, rate, lower_frequency_limit=5e3).fails("bad-attribute", "`lower_frequency_limit`")
