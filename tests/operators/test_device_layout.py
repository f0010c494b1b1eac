import numpy as np

from ge.graph import Format

from .arrays import f16, f32, i8, sample
from .harness import case, cases
from .peer import relaid


def packed(x, layout, c0=None):
    """`x`, with its channels on axis 1, placed an element at a time."""
    c0 = c0 or (32 if x.itemsize == 1 else 16)

    def place(index):
        if layout == "FRACTAL_NZ":
            *batch, h, w = index
            return *batch, w // c0, h // 16, h % 16, w % c0
        n, c, *position = index
        if layout == "NC1HWC0":
            return n, c // c0, *position, c % c0
        if layout == "NDC1HWC0":
            return n, position[0], c // c0, *position[1:], c % c0
        *depth, h, w = position
        plane = sum(depth) * -(-x.shape[1] // c0) + c // c0
        return (plane * x.shape[-2] + h) * x.shape[-1] + w, n // 16, n % 16, c % c0

    places = {index: place(index) for index in np.ndindex(x.shape)}
    shape = [*(np.max(list(places.values()), 0) + 1)[:-1], c0]
    if "FRACTAL" in layout:
        shape[-2] = 16
    y = np.zeros(shape, x.dtype)
    for index, at in places.items():
        y[at] = x[index]
    return y


@cases("TransData")
def test_trans_data(op):
    def described(shape, layout):
        return lambda y: y.set_shape(list(shape)).set_format(Format[f"FORMAT_{layout}"])

    for dtype, c0 in [(f16, None), (i8, None), (f32, 8)]:
        image, volume = sample((17, 35, 2, 3), dtype), sample((2, 35, 2, 1, 3), dtype)
        for x, order, plain, blocked in [
            (image, "NCHW", "NCHW", "NC1HWC0"),
            (image, "NCHW", "NHWC", "NC1HWC0"),
            (image, "NCHW", "NCHW", "FRACTAL_Z"),
            (image, "NCHW", "HWCN", "FRACTAL_Z"),
            (volume, "NCDHW", "NDHWC", "NDC1HWC0"),
            (volume, "NCDHW", "DHWCN", "FRACTAL_Z_3D"),
            (sample((2, 17, 35), dtype), "ND", "ND", "FRACTAL_NZ"),
        ]:
            y, x = packed(x, blocked, c0), x if plain == "ND" else relaid(x, order, plain)
            packing = case(x, plain, blocked)
            yield (packing.then(described(y.shape, blocked)) if c0 else packing).gives(y)
            yield case(y, blocked, plain).then(described(x.shape, plain)).gives(x)
    vector = sample((20,))
    yield case(vector, "ND", "FRACTAL_NZ").gives(packed(vector[None], "FRACTAL_NZ"))
    x = sample((2, 3, 4, 5))
    yield case(x, "NCHW", "NHWC").gives(relaid(x, "NCHW", "NHWC"))
    yield case(x, "HWCN", "NCHW").gives(relaid(x, "HWCN", "NCHW"))
    y = packed(x, "NC1HWC0")
    yield case(y, "NC1HWC0", "NCHW").gives(np.pad(x, [(0, 0), (0, 13), (0, 0), (0, 0)]))
    yield case("f16[n,40,h,w]", "NCHW", "NC1HWC0").infers("f16[n,3,h,w,16]")
    too_wide = described((2, 17, 4, 5), "NCHW")
    yield case(y, "NC1HWC0", "NCHW").then(too_wide).fails("shape-mismatch")
    yield case(packed(x, "FRACTAL_Z"), "FRACTAL_Z", "NCHW").fails("unsupported", "descriptor")
    yield case(x, "NCHW", "FRACTAL_Z", groups=2).fails("unsupported", "groups")
    yield case(x, "NCHW", "FRACTAL_ZZ").fails("unsupported", "FRACTAL_ZZ")
    yield case(x[0], "NCHW", "NC1HWC0").fails("shape-mismatch", "`src`")
