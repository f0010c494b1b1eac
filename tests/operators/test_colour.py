import numpy as np

from .arrays import GE_TYPE, f16, f32, f64, floats, sample, u8
from .counterparts import scipy, tensorflow, torch
from .harness import case, cases, laid_out
from .peer import relaid

RGB = sample((2, 3, 4, 3), low=0, high=1)
# Black, grey, and each channel alone or tied for the brightest.
RGB[0, 0], RGB[0, 1] = (
    [[0] * 3, [0.5] * 3, [1, 0, 0], [0, 1, 0]],
    [[0, 0, 1], [1, 1, 0], [0, 1, 1], [1, 0, 1]],
)
LEVELS = sample((2, 3, 4, 5), u8, 0, 256)
VISION = "torchvision.transforms.functional"


def chw(x):
    return relaid(x, "NHWC", "NCHW")


def hwc(x):
    return relaid(x, "NCHW", "NHWC")


def within_a_level(expected):
    """Where integers are cut off, a last bit decides between two."""

    def check(y):
        assert (y.dtype, y.shape) == (expected.dtype, expected.shape)
        errors = np.abs(y.astype(int) - expected)
        assert errors.max() <= 1 and errors.mean() < 0.1, errors

    return check


@cases("AdjustBrightness")
def test_brightness(op):
    delta = np.float32(0.4)
    y = tensorflow("tf.image.adjust_brightness(x, delta)", x=RGB, delta=delta)
    yield case(RGB, delta).gives(y)
    yield case("f16[n,h,w,3]", 0.5).infers("f16[n,h,w,3]")
    yield case(RGB, floats([1, 2])).fails("shape-mismatch", "`delta`")


@cases("AdjustBrightnessV2", "AdjustSaturationV2")
def test_blends_of_levels(op):
    theirs = "adjust_brightness" if "Brightness" in op else "adjust_saturation"
    for factor in (0.25, 1.75):
        y = torch(f"{VISION}.{theirs}(x, factor)", x=LEVELS, factor=factor)
        yield case(LEVELS, np.float32(factor)).gives(y)
    if "Saturation" in op:
        yield case(hwc(LEVELS), np.float32(factor), "HWC").gives(hwc(y))
    yield case("u8[n,3,h,w]", 0.5).infers("u8[n,3,h,w]")
    yield case(LEVELS, floats([1, 2])).fails("shape-mismatch", "one element")


@cases("AdjustContrast")
def test_contrast(op):
    factor = np.float32(1.5)
    y = tensorflow("tf.raw_ops.AdjustContrastv2(images=x, contrast_factor=f)", x=RGB, f=factor)
    yield case(RGB, factor).gives(y)
    yield case(chw(RGB)[0], factor, "CHW").gives(chw(y)[0])
    y = torch(f"{VISION}.adjust_contrast(x, 1.5)", x=LEVELS)
    yield case(LEVELS, factor, "CHW", "chn_y").satisfies(within_a_level(y))
    yield case(LEVELS, np.float32(1), "CHW").gives(LEVELS)
    yield case("f16[n,h,w,3]", 0.5).infers("f16[n,h,w,3]")
    yield case(RGB, factor, mean_mode="median").fails("unsupported", "median")


@cases("AdjustContrastWithMean")
def test_contrast_with_mean(op):
    mean, factor = floats([0.2, 0.5, 0.7]), np.float32(2)
    y = (RGB - mean) * 2 + mean
    yield case(RGB, mean, factor).gives(y)
    yield case(chw(RGB), mean, factor, "CHW").gives(chw(y))
    yield case(chw(RGB), mean.reshape(1, 3, 1, 1), factor, "CHW").gives(chw(y))
    y = (LEVELS.astype(int) * 2 - 100).clip(0, 255).astype(u8)
    yield case(LEVELS, np.full(3, 100, u8), factor, "CHW").gives(y)
    yield case("f16[n,h,w,3]", "f16[3]", 0.5).infers("f16[n,h,w,3]")
    yield case(RGB, mean[:2], factor).fails("shape-mismatch", "`mean`")


@cases("AdjustHue", "AdjustSaturation")
def test_changes_in_hsv(op):
    name = "delta" if op == "AdjustHue" else "scale"
    for amount in floats([-0.3, 0.6, 0.95] if op == "AdjustHue" else [0, 0.6, 2.5]):
        y = tensorflow(f"tf.raw_ops.{op}(images=x, {name}=amount)", x=RGB, amount=amount)
        yield case(RGB, amount).gives(y)
    if op == "AdjustHue":
        yield case(chw(RGB), amount, "CHW").gives(chw(y))
        yield case(LEVELS, np.float32(1 / 3), "CHW").gives(np.roll(LEVELS, 1, axis=1))
    yield case("f16[n,h,w,3]", 0.5).infers("f16[n,h,w,3]")
    yield case(RGB[..., :2], amount).fails("shape-mismatch", "three channels")


@cases("RgbToGrayscale")
def test_grayscale(op):
    x = chw(RGB)
    y = torch(f"{VISION}.rgb_to_grayscale(x)", x=x)
    yield case(x, "CHW").gives(y)
    yield case(RGB, output_channels=3).gives(hwc(y).repeat(3, axis=3))
    yield case(y, "CHW").only("fixed", "unshaped").gives(y)
    y = torch(f"{VISION}.rgb_to_grayscale(x, 3)", x=LEVELS)
    yield case(LEVELS, "CHW", 3).satisfies(within_a_level(y))
    yield case("u8[n,h,w,3]").infers("u8[n,h,w,1]")
    yield case(RGB, output_channels=2).fails("bad-attribute", "`output_channels`")


@cases("RGBToHSV", "HSVToRGB")
def test_colour_spaces(op):
    for x in (RGB, RGB[0, 1, 0].astype(f64), RGB[1].astype(f64)):
        yield case(x).gives(tensorflow(f"tf.raw_ops.{op}(images=x)", x=x))
    yield case("f16[n,3]").infers("f16[n,3]")
    yield case(RGB[..., :2]).fails("shape-mismatch", "three channels")


@cases("LUT3D")
def test_look_up_table(op):
    image, table = hwc(LEVELS)[0].copy(), sample((3, 3, 3, 3))
    image[0, 0] = [0, 255, 255]
    code = "scipy.interpolate.interpn([np.linspace(0, 255, len(t))] * 3, t, x).astype(np.float32)"
    yield case(image, table).gives(scipy(code, x=image, t=table))
    yield case("u8[h,w,3]", "f32[17,17,17,3]").infers("f32[h,w,3]")
    yield case(image, table[:2]).fails("shape-mismatch", "`lut_table`")


@cases("ImgToTensor")
def test_image_to_tensor(op):
    x = hwc(LEVELS)
    y = torch(f"torch.stack([{VISION}.to_tensor(image.numpy()) for image in x])", x=x)
    yield case(laid_out(x, "NHWC")).gives(y)
    yield case(LEVELS).gives(y)
    yield case(laid_out("u8[n,h,w,3]", "NHWC")).infers("f32[n,3,h,w]")
    yield case(LEVELS[0]).fails("shape-mismatch", "`x`")


@cases("NormalizeV2")
def test_normalize(op):
    x, mean, deviation = chw(RGB), sample((1, 3, 1, 1)), sample((1, 3, 1, 1), low=0.5)
    y = torch(f"{VISION}.normalize(x, m.flatten(), d.flatten())", x=x, m=mean, d=deviation)
    yield case(x, mean, deviation).gives(y)
    yield case(RGB, hwc(mean), hwc(deviation), GE_TYPE[f16]).gives(hwc(y).astype(f16))
    yield case("f16[n,3,h,w]", mean, deviation).infers("f32[n,3,h,w]")
    yield case(x, mean.ravel(), deviation).fails("shape-mismatch", "`mean`")


@cases("GaussianBlur")
def test_gaussian_blur(op):
    x, bell = LEVELS.astype(f32), ([5, 3], [1.5, 0.8])
    y = torch(f"{VISION}.gaussian_blur(x, *bell)", x=x, bell=bell)
    yield case(x, *bell, "reflect").gives(y)
    yield case(laid_out(hwc(LEVELS), "NHWC"), *bell, "reflect").gives(hwc(y).round().astype(u8))
    y = torch(f"{VISION}.gaussian_blur(F.pad(x, [2] * 4), *bell)[..., 2:-2, 2:-2]", x=x, bell=bell)
    yield case(x, *bell).gives(y)
    yield case("f32[n,3,h,w]", *bell).infers("f32[n,3,h,w]")
    yield case(x, [4, 3], [1.0, 1.0]).fails("bad-attribute", "`kernel_size`")
    yield case(x, [3, 3], [0.0, 1.0]).fails("bad-attribute", "`sigma`")
