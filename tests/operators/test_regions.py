import itertools

import numpy as np

from .arrays import f16, f32, f64, floats, i32, ints, sample
from .counterparts import scipy, torch
from .harness import case, cases, const, laid_out
from .peer import onnx_runtime, relaid

X = sample((2, 7, 9, 11))
# Inside, smaller than a pixel, over an edge, around the image, and outside it.
BOXES = floats([[1, 2, 15, 13], [4, 4, 4.5, 4.3], [-7, 9, 8, 25], [-9, -8, 40, 30], [50, 1, 60, 9]])
OWNERS = ints([1, 0, 0, 1, 1])
CLOSE = {"rtol": 1e-4, "atol": 1e-5}


@cases("OnnxRoiAlign")
def test_onnx_roi_align(op):
    bins = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5}
    mappings = ["half_pixel", "output_half_pixel"]
    for mode, mapping, samples in itertools.product(["avg", "max"], mappings, [0, 2]):
        modes = {"mode": mode, "coordinate_transformation_mode": mapping, "sampling_ratio": samples}
        y = onnx_runtime("RoiAlign", X, BOXES, OWNERS, **modes, **bins)
        yield case(X, BOXES, OWNERS, **modes, **bins).gives(y, **CLOSE)
    y = onnx_runtime("RoiAlign", X, BOXES, OWNERS, **bins)
    yield case(X.astype(f64), BOXES.astype(f64), OWNERS, **bins).gives(y.astype(f64), **CLOSE)
    yield case(X, BOXES[:1, ::-1], OWNERS[:1], **bins).gives(0 * y[:1])
    yield case(X, BOXES[:0], OWNERS[:0], **bins).gives(y[:0])
    yield case("f32[n,8,h,w]", "f32[r,4]", "i64[r]", **bins).infers("f32[r,8,3,2]")
    yield case(X, BOXES, OWNERS + 1).only("named").fails_to_run("index-out-of-range")
    yield case(X, BOXES, OWNERS[1:]).fails("shape-mismatch", "batch_indices")
    yield case(X, BOXES, OWNERS, sampling_ratio=2000).fails("bad-attribute", "sampling_ratio")


@cases("ROIAlign")
def test_roi_align(op):
    rois = np.concatenate([OWNERS[:, None].astype(f32), BOXES], axis=1)
    ours = {"spatial_scale": 0.5, "pooled_height": 3, "pooled_width": 2}

    def theirs(boxes, mapping, samples, rows=3, columns=2):
        modes = {"coordinate_transformation_mode": mapping, "sampling_ratio": samples}
        bins = {"output_height": rows, "output_width": columns, "spatial_scale": 0.5}
        return onnx_runtime("RoiAlign", X, boxes, OWNERS, **modes, **bins)

    for samples in (0, 2):
        y = theirs(BOXES, "output_half_pixel", samples)
        yield case(X, rois, **ours, sample_num=samples, roi_end_mode=0).gives(y, **CLOSE)
    last = laid_out(relaid(X, "NCHW", "NHWC"), "NHWC")
    yield case(last, rois, **ours, roi_end_mode=0).gives(relaid(y, "NCHW", "NHWC"), **CLOSE)
    # One more unit undoes the half pixel that ONNX takes off.
    longer = BOXES + floats([1, 1, 2, 2])
    yield case(X, const(rois), **ours).gives(theirs(longer, "half_pixel", 2), **CLOSE)
    each = theirs(longer, "half_pixel", 1, 6, 4).reshape(5, 7, 3, 2, 2, 2)
    yield case(X, rois, **ours, pool_mode="max").gives(each.max((3, 5)), **CLOSE)
    yield case(X, rois, **ours, roi_end_mode=2).fails("unsupported", "roi_end_mode")
    yield case(X, BOXES, **ours).fails("shape-mismatch", "`rois`")


ROIS = np.concatenate([OWNERS[:, None].astype(f32), BOXES], axis=1)
FEATURES = sample((2, 2, 6, 7))


def as_columns(rois):
    """Rows of regions as one list of columns."""
    return rois.T[None].copy()


@cases("RoiExtractor")
def test_roi_extractor(op):
    maps = [sample((2, 2, 8, 8)), sample((2, 2, 4, 4))]
    rois = floats([[1, 1, 2, 6, 8], [0, 0, 1, 15, 13], [0, 7, 3, 9, 12], [1, -9, -9, 40, 40]])
    ours = {"finest_scale": 4, "spatial_scale": [0.5, 0.25], "pooled_height": 2, "pooled_width": 3}
    for aligned, samples, factor in [(True, 0, 0.0), (False, 2, 1.5)]:
        y = torch(
            """
            starts, ends = rois[:, 1:3], rois[:, 3:]
            is_large = (ends - starts).prod(1).sqrt() >= 8
            margins = (ends - starts) * ((factor or 1) - 1) / 2
            rois = torch.cat([rois[:, :1], starts - margins, ends + margins], 1)
            fine = torchvision.ops.roi_align(maps[0], rois, (2, 3), 0.5, samples, aligned)
            coarse = torchvision.ops.roi_align(maps[1], rois, (2, 3), 0.25, samples, aligned)
            torch.where(is_large[:, None, None, None], coarse, fine)
            """,
            maps=maps,
            rois=rois,
            aligned=aligned,
            samples=samples,
            factor=factor,
        )
        modes = {"aligned": aligned, "sample_num": samples, "roi_scale_factor": factor}
        yield case(maps, rois, **ours, **modes).gives(y, **CLOSE)
    yield case(["f32[n,8,h,w]", "f32[n,8,u,v]"], "f32[r,5]").infers("f32[r,8,7,7]")
    yield case(maps, rois, spatial_scale=[0.5]).fails("shape-mismatch", "`spatial_scale`")
    yield case(maps, rois, ints([0, 1, 2, 3], i32)).fails("unsupported", "`index`")


@cases("RoiAlignRotated")
def test_roi_align_rotated(op):
    centres, sides = (BOXES[:, :2] + BOXES[:, 2:]) / 2, BOXES[:, 2:] - BOXES[:, :2]
    level = np.concatenate([ROIS[:, :1], centres, sides, np.zeros((5, 1), f32)], axis=1)
    for samples in (0, 2):
        code = "torchvision.ops.roi_align(x, rois, (3, 2), 0.5, samples, True)"
        y = torch(code, x=FEATURES, rois=ROIS, samples=samples)
        yield case(FEATURES, level, 3, 2, 0.5, samples).gives(y, **CLOSE)
    # Two samples a side, in 3 by 2 bins of a region 3 wide and 2 high about (3, 2.5).
    v, u = np.meshgrid((np.arange(6) - 2.5) / 3, (np.arange(4) - 1.5) * 0.75, indexing="ij")
    for clockwise, t in [(False, 0.7), (True, -0.7)]:
        at = np.stack([2.5 - u * np.sin(t) + v * np.cos(t), 3 + u * np.cos(t) + v * np.sin(t)])
        read = scipy(
            "[scipy.ndimage.map_coordinates(p, at, order=1) for p in x[1]]", x=FEATURES, at=at
        )
        y = np.reshape(read, (1, 2, 3, 2, 2, 2)).mean((3, 5))
        turned = floats([[1, 3, 2.5, 3, 2, 0.7]])
        yield case(FEATURES, turned, 3, 2, 1.0, 2, False, clockwise).gives(y, **CLOSE)
    yield case("f32[n,8,h,w]", "f32[r,6]", 3, 2, 0.5).infers("f32[r,8,3,2]")
    yield case(FEATURES, ROIS, 3, 2, 0.5).fails("shape-mismatch", "`rois`")
    yield case(FEATURES, level, 3, 2, 1e9).fails_to_run("limit", "samples")


@cases("ROIPooling")
def test_roi_pooling(op):
    bins = {"pooled_h": 3, "pooled_w": 2, "spatial_scale_h": 0.5, "spatial_scale_w": 0.5}
    y = torch("torchvision.ops.roi_pool(x, rois, (3, 2), 0.5)", x=FEATURES, rois=ROIS)
    yield case(FEATURES, ROIS, **bins).gives(y)
    yield case(FEATURES.astype(f16), as_columns(ROIS), **bins).gives(y.astype(f16))
    first_three = np.concatenate([y[:3], np.zeros_like(y[3:])])
    yield case(FEATURES, as_columns(ROIS), ints([[3] + [0] * 7], i32), **bins).gives(first_three)
    narrower = ROIS * floats([1, 0.5, 1, 0.5, 1])
    yield case(FEATURES, narrower, **bins | {"spatial_scale_w": 1.0}).gives(y)
    last = laid_out(relaid(FEATURES, "NCHW", "NHWC"), "NHWC")
    yield case(last, ROIS, **bins).gives(relaid(y, "NCHW", "NHWC"))
    yield case("f32[n,8,h,w]", "f32[2,5,10]", **bins).infers("f32[20,8,3,2]")
    yield case("f32[n,8,h,w]", "f32[r,5]", **bins).infers("f32[r,8,3,2]")
    yield case(FEATURES, BOXES, **bins).fails("shape-mismatch", "`rois`")
    yield case(FEATURES[:1], ROIS, **bins).fails_to_run("index-out-of-range")


@cases("RoiPoolingWithArgMax")
def test_roi_pooling_with_argmax(op):
    bins = {
        "pooled_h": 3,
        "pooled_w": 2,
        "spatial_scale_h": 0.5,
        "spatial_scale_w": 0.25,
        "pool_channel": 2,
    }
    y, argmax = np.zeros((5, 2, 3, 2), f32), np.full((5, 2, 3, 2), -1, i32)
    for r, c, i, j in np.ndindex(y.shape):
        x1, y1, x2, y2 = BOXES[r]
        down, across = np.linspace(y1, y2 + 1, 4) * 0.5, np.linspace(x1, x2 + 1, 3) * 0.25
        rows = [k for k in range(6) if down[i] < k + 1 and k < down[i + 1]]
        columns = [k for k in range(7) if across[j] < k + 1 and k < across[j + 1]]
        if pixels := [row * 7 + column for row in rows for column in columns]:
            values = FEATURES[OWNERS[r], c].ravel()[pixels]
            y[r, c, i, j], argmax[r, c, i, j] = values.max(), pixels[values.argmax()]
    yield case(FEATURES, ROIS, **bins).gives(y, argmax)
    yield case("f32[n,2,h,w]", "f32[r,5]", **bins).infers("f32[r,2,3,2]", "i32[r,2,3,2]")
    yield case(X, ROIS, **bins).fails("shape-mismatch", "`pool_channel`")


@cases("PSROIPoolingV2")
def test_position_sensitive_pooling(op):
    x = sample((2, 8, 4, 5))
    y = torch("torchvision.ops.ps_roi_pool(x, rois, 2, 0.25)", x=x, rois=ROIS)
    yield case(x, as_columns(ROIS), 0.25, 2, 2).gives(y)
    yield case(x.astype(f64), ROIS, 0.25, 2, 2).gives(y.astype(f64), **CLOSE)
    yield case("f16[n,8,h,w]", "f16[1,5,r]", 0.25, 2, 2).infers("f16[r,2,2,2]")
    yield case(x, as_columns(ROIS), 0.25, 3, 2).fails("shape-mismatch", "`output_dim`")
