import itertools

import numpy as np

from .arrays import f16, f32, floats, i32, ints, sample, u8
from .counterparts import scipy, tensorflow, torch
from .harness import case, cases, const, laid_out
from .peer import relaid

X = sample((2, 4, 5, 2))


def nchw(x):
    return relaid(x, "NHWC", "NCHW")


@cases("Rotate")
def test_rotate(op):
    x = nchw(X)
    code = """
    modes = torchvision.transforms.InterpolationMode
    torchvision.transforms.functional.rotate(x, angle, modes(mode), expand, center or None, fill)
    """
    for angle, centre, expand, mode, fill in [
        (31.0, [], False, "bilinear", None),
        (-110.0, [], True, "bilinear", None),
        (47.0, [1, 3], True, "bilinear", None),
        (90.0, [], True, "nearest", None),
        (25.0, [4, 1], False, "nearest", 7.0),
    ]:
        y = torch(code, x=x, angle=angle, center=centre, expand=expand, mode=mode, fill=fill)
        yield case(x, angle, centre, expand, mode, "constant", fill or 0.0, "CHW").gives(y)
    yield case(X[0], angle, centre, padding_value=fill).gives(y[0].transpose(1, 2, 0))
    y = scipy("scipy.ndimage.rotate(x, 31, (1, 2), False, order=1, mode='nearest')", x=X)
    yield case(X, 31.0, interpolation="bilinear", padding_mode="edge").gives(y)
    levels = sample((4, 5, 3), u8, 0, 256)
    yield case(levels, 180.0, interpolation="bilinear").gives(levels[::-1, ::-1])
    yield case("u8[n,h,w,3]", 10.0).infers("u8[n,h,w,3]")
    yield case(X, 10.0, [1]).fails("bad-attribute", "`center`")


@cases("ImageProjectiveTransform", "ImageProjectiveTransformV2")
def test_projective_transform(op):
    rows = floats(
        [[1.3, 0.4, -3.1, -0.7, 1.1, 1.2, 0.02, -0.05], [4.1, 0, -9.3, 0, 2.7, -4.2, -0.5, 0]]
    )
    size, has_fill = ints([3, 6], i32), op.endswith("V2")
    fills = [np.float32(5)] * has_fill
    theirs = "V3(fill_value=5.0, " if has_fill else "V2("
    code = f"""tf.raw_ops.ImageProjectiveTransform{theirs}
        images=x, transforms=rows, output_shape=size, interpolation=modes[0], fill_mode=modes[1])"""
    for modes in itertools.product(
        ["BILINEAR", "NEAREST"], ["CONSTANT", "NEAREST", "REFLECT", "WRAP"]
    ):
        y = tensorflow(code, x=X, rows=rows, size=size, modes=modes)
        named = {"interpolation": modes[0], "fill_mode": modes[1]}
        yield (
            case(X, rows, const(size), *fills, **named)
            .only("named", "constant")
            .gives(y, atol=1e-4)
        )
    yield case(laid_out(nchw(X), "NCHW"), rows, const(size), *fills, **named).gives(nchw(y))
    levels, halves = sample(X.shape, u8, 0, 256), floats([[1, 0, 0.5, 0, 1, -0.25, 0, 0]])
    y = tensorflow(code, x=levels, rows=halves, size=size, modes=("BILINEAR", "CONSTANT"))
    fills = [np.uint8(5)] * has_fill
    yield case(levels, halves, const(size), *fills, interpolation="BILINEAR").gives(y)
    yield case("f16[n,h,w,3]", "f32[n,8]", [3, 6], **named).infers("f16[n,3,6,3]")
    yield case(X, rows[:, :6], [3, 6], **named).fails("shape-mismatch", "`transforms`")


@cases("DenseImageWarp")
def test_dense_image_warp(op):
    flow = sample(X.shape, seed=1)
    y = scipy(
        """
        at = np.indices(x.shape).astype(float)
        at[1:3] -= np.moveaxis(flow, 3, 0)[..., None]
        scipy.ndimage.map_coordinates(x, at, order=1, mode="nearest")
        """,
        x=X,
        flow=flow,
    )
    yield case(X, flow).gives(y)
    yield case(laid_out(nchw(X), "NCHW"), nchw(flow)).gives(nchw(y))
    yield case(X[:, :1, :1].astype(f16), flow[:, :1, :1]).gives(X[:, :1, :1].astype(f16))
    yield case("f32[n,h,w,3]", "f32[n,h,w,2]").infers("f32[n,h,w,3]")
    yield case(X, flow[:, 1:]).fails("shape-mismatch", "`flow`")


@cases("IMGWarpResize")
def test_blend_of_gathered_neighbours(op):
    image, index = sample((2, 4, 3, 2, 5)), sample((2, 2, 2, 5), low=-3, high=9)
    across, down = (np.stack([1 - part, part]) for part in np.moveaxis(index % 1, 1, 0))
    y = np.einsum("inhw,jnhw,nijchw->nchw", down, across, image.reshape(2, 2, 2, 3, 2, 5))
    yield case(image, index).gives(y.astype(f32))
    yield case("f32[n,4,3,h,w]", "f32[n,2,h,w]").infers("f32[n,3,h,w]")
    yield case(image[:, :3], index).fails("shape-mismatch", "`img`")
