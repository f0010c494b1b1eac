import itertools

import numpy as np

from .arrays import GE_TYPE, f16, f32, f64, floats, i32, i64, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases, const, laid_out
from .peer import relaid

X, GRADS = sample((2, 3, 5, 2)), sample((2, 5, 4, 2))
FLAGS = [{}, {"align_corners": True}, {"half_pixel_centers": True}]


def nchw(x):
    return relaid(x, "NHWC", "NCHW")


@cases("ResizeBilinearV2Grad", "ResizeBicubicGrad", "SyncResizeBilinearV2Grad")
def test_tensorflow_resizes(op):
    theirs = op.removeprefix("Sync").replace("V2", "")
    for flags in FLAGS:
        y = tensorflow(f"tf.raw_ops.{theirs}(grads=g, original_image=x, **{flags})", g=GRADS, x=X)
        yield case(GRADS, X, **flags).gives(y)
    yield case(laid_out(nchw(GRADS), "NCHW"), nchw(X), **flags).gives(nchw(y))
    if op.startswith("Sync"):
        right = GRADS * (np.arange(4) >= 2)[:, None]
        y = tensorflow("tf.raw_ops.ResizeBilinearGrad(grads=g, original_image=x)", g=right, x=X)
        yield case(GRADS[:, :, 2:], X[:, :, 2:], [5, 4], [3, 5], 2, 2).gives(y[:, :, 2:])
    yield case("f32[n,7,9,3]", "f64[n,h,w,3]").infers("f64[n,h,w,3]")
    yield case(GRADS[:1], X).fails("shape-mismatch", "`grads`")


@cases("ResizeNearestNeighborV2Grad", "ResizeNearestNeighborV2GradD")
def test_nearest(op):
    size = [3, 5] if op.endswith("D") else const(ints([3, 5], i32))
    for flags in FLAGS:
        y = tensorflow(
            f"tf.raw_ops.ResizeNearestNeighborGrad(grads=g, size=[3, 5], **{flags})", g=GRADS
        )
        yield case(GRADS, size, **flags).gives(y)
    yield case(laid_out(nchw(GRADS), "NCHW"), size, **flags).gives(nchw(y))
    if not op.endswith("D"):
        yield case(np.full((1, 6, 5, 1), 7, i32), size).gives(np.full((1, 3, 5, 1), 14, i32))
    yield case("f16[n,h,w,3]", size).infers("f16[n,3,5,3]")
    yield case(GRADS[0], size).fails("shape-mismatch", "`grads`")


@cases("ScaleAndTranslateGrad")
def test_scale_and_translate(op):
    scale, shift = floats([1.6, 0.7]), floats([0.3, -0.4])
    for kernel, antialias in [("lanczos3", True), ("triangle", False)]:
        y = tensorflow(
            """tf.raw_ops.ScaleAndTranslateGrad(
                grads=g, original_image=x, scale=scale, translation=shift, kernel_type=k,
                antialias=a)""",
            g=GRADS,
            x=X,
            scale=scale,
            shift=shift,
            k=kernel,
            a=antialias,
        )
        yield case(GRADS, X, const(scale), const(shift), kernel, antialias).gives(y)
    yield case("f32[n,7,9,3]", "f32[n,h,w,3]", scale, shift).infers("f32[n,h,w,3]")
    yield case(GRADS, X, scale[:1], shift).fails("shape-mismatch", "`scale`")


@cases("ResizeGrad", "ResizeGradD")
def test_onnx_resizes(op):
    def back(grads, shape, scales, **modes):
        if op.endswith("D"):
            return case(grads, shape, scales=scales, **modes)
        listed = const(floats([1, 1, *scales])) if scales else None
        return case(grads, None, listed, const(ints(shape)), **modes)

    grads, shape = nchw(GRADS), [2, 2, 3, 5]
    for mode, theirs in [("cubic", "bicubic"), ("linear", "bilinear")]:
        for mapping, scales in [("align_corners", []), ("half_pixel", [1.75, 0.9])]:
            y = torch(
                f"torch.ops.aten.upsample_{theirs}2d_backward(g, [5, 4], [len(g), 2, 3, 5], a, *s)",
                g=grads,
                a=not scales,
                s=scales,
            )
            yield back(
                grads, shape, scales, mode=mode, coordinate_transformation_mode=mapping
            ).gives(y)
    y = torch(
        "torch.ops.aten.upsample_nearest2d_backward(g, g.shape[2:], [len(g), 2, 3, 5])", g=grads
    )
    floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    yield back(grads, shape, [], **floor).gives(y)
    yield back("f16[2,2,h,w]", shape, []).infers("f16[2,2,3,5]")
    yield back(grads, shape[2:], []).fails("shape-mismatch", "`original_size`")


@cases("UpsampleNearest1dGrad", "UpsampleNearest3dGrad", "UpsampleTrilinear3dGrad")
def test_upsamples(op):
    axes, mode = int(op[-6]), op[8:-6].lower()
    old, new, scales = [2, 2, 3, 2, 4][: axes + 2], [5, 3, 2][:axes], [1.7, 1.5, 0.6][:axes]
    grads = sample((2, 2, *new))
    flags = [[]] if mode == "nearest" else [[False], [True]]
    for aligns, stated in itertools.product(flags, [[], scales]):
        code = f"torch.ops.aten.upsample_{mode}{axes}d_backward(g, new, [len(g), *old], *more)"
        y = torch(code, g=grads, new=new, old=old[1:], more=aligns + stated)
        yield case(grads, old, [] if stated and axes == 3 else new, stated, *aligns).gives(y)
    yield case(grads, old[2:], new, scales, *aligns).gives(y)
    sizes = ",".join(map(str, new)), ",".join(map(str, old[2:]))
    yield case(f"f16[n,2,{sizes[0]}]", old[2:], new).infers(f"f16[n,2,{sizes[1]}]")
    yield case(grads[..., 1:], old, new).fails("shape-mismatch", "`grad_output`")


@cases("GridSampler2DGrad", "GridSampler3DGrad")
def test_grid_samplers(op):
    axes = int(op[-6])
    x, points = sample((2, 2, 2, 3, 4)[: axes + 2]), (2, 3, 2)[:axes]
    grid, grads = sample((2, *points, axes), low=-1.5, high=1.5), sample((2, 2, *points))
    modes, paddings = (
        ["bilinear", "nearest", "bicubic"][: 5 - axes],
        ["zeros", "border", "reflection"],
    )
    for (i, mode), (j, padding) in itertools.product(enumerate(modes), enumerate(paddings)):
        aligns = (i + j) % 2 == 1
        code = f"torch.ops.aten.grid_sampler_{axes}d_backward(g, x, grid, *modes, [True, True])"
        results = torch(code, g=grads, x=x, grid=grid, modes=(i, j, aligns))
        yield (
            case(grads, x, grid, mode, padding, aligns)
            .only("named", "constant")
            .gives(*results, atol=1e-4)
        )
    named = f"f16[n,3{',h' * axes}]", f"f16[n{',7' * axes},{axes}]"
    yield case(f"f16[n,3{',7' * axes}]", *named).infers(*named)
    yield case(grads[:, :1], x, grid).fails("shape-mismatch", "`grad`")


@cases("DenseImageWarpGrad")
def test_dense_image_warp(op):
    flow, grads = sample(X.shape, seed=1), sample(X.shape, seed=2)
    results = torch(
        """
        x.requires_grad_(), flow.requires_grad_()
        lasts = torch.tensor(x.shape[1:3]) - 1
        at = torch.stack(torch.meshgrid(*map(torch.arange, x.shape[1:3]), indexing="ij"), 2) - flow
        y = F.grid_sample(x.movedim(3, 1), (at / lasts * 2 - 1).flip(3), "bilinear", "border", True)
        torch.autograd.grad(y.movedim(1, 3), [x, flow], g)
        """,
        g=grads,
        x=X,
        flow=flow,
    )
    yield case(grads, X, flow).gives(*results)
    # Without flow, the slope is that to the next pixel or, at the edge, from the one before.
    ramp, still = floats([0, 1, 4]).reshape(1, 1, 3, 1), np.zeros((1, 1, 3, 2), f32)
    slopes = floats([[0, -1], [0, -3], [0, -3]]).reshape(still.shape)
    yield case(np.ones_like(ramp), ramp, still).gives(np.ones_like(ramp), slopes)
    named = "f32[n,h,w,3]", "f32[n,h,w,2]"
    yield case(named[0], *named).infers(*named)
    yield case(grads[:1], X, flow).fails("shape-mismatch", "`grad`")


@cases("DeformableOffsetsGrad")
def test_deformable_offsets(op):
    x, grads = sample((2, 4, 3, 4)), sample((2, 4, 4, 4))
    window = {
        "strides": [1, 1, 2, 1],
        "pads": [1, 1, 0, 0],
        "ksize": [2, 2],
        "dilations": [1, 1, 1, 2],
        "deformable_groups": 2,
    }
    # Training starts from whole offsets, where the two slopes differ.
    for offsets in (sample((2, 24, 2, 2)), sample((2, 24, 2, 2)).round()):
        results = torch(
            """
            x.requires_grad_(), offsets.requires_grad_()
            across, down, masks = offsets.chunk(3, 1)
            moves = torch.stack([down, across], 2).flatten(1, 2)
            taps = torch.eye(16).view(16, 4, 2, 2)
            y = torchvision.ops.deform_conv2d(x, moves, taps, None, (2, 1), (1, 0), (1, 2), masks)
            torch.autograd.grad(F.pixel_shuffle(y, 2), [x, offsets], g)
            """,
            g=grads,
            x=x,
            offsets=offsets,
        )
        yield case(grads, x, offsets, **window).gives(*results)
    named = "f16[n,4,3,4]", "f16[n,24,2,2]"
    yield case("f16[n,4,4,4]", *named, **window).infers(*named)
    yield case(grads[..., 1:], x, offsets, **window).fails("shape-mismatch", "`grad`")


BOXES = floats([[0, 0, 1, 1], [0.1, 0.3, 0.7, 0.6], [0.9, 0.8, 0.2, 0.1], [-0.3, 0.4, 0.6, 1.4]])
OWNERS = ints([1, 0, 0, 1], i32)


@cases("CropAndResizeGradImage")
def test_crops_by_image(op):
    grads, size = sample((4, 3, 4, 2)), ints(X.shape, i32)
    for method, dtype in [("bilinear", f32), ("nearest", f64)]:
        y = tensorflow(
            """tf.raw_ops.CropAndResizeGradImage(
                grads=g, boxes=boxes, box_ind=owners, image_size=size, T=T, method=method)""",
            g=grads,
            boxes=BOXES,
            owners=OWNERS,
            size=size,
            T=dtype.name,
            method=method,
        )
        yield case(grads, BOXES, OWNERS, const(size), method, T=GE_TYPE[dtype]).gives(y, atol=1e-5)
    yield case("f32[b,3,4,2]", "f32[b,4]", "i32[b]", const(size), T=GE_TYPE[f16]).infers(
        "f16[2,3,5,2]"
    )
    yield case(grads[1:], BOXES, OWNERS, const(size), T=GE_TYPE[f32]).fails(
        "shape-mismatch", "`grads`"
    )


@cases("CropAndResizeGradBoxes")
def test_crops_by_boxes(op):
    for grads in (sample((4, 3, 4, 2)), sample((4, 1, 2, 2))):
        code = "tf.raw_ops.CropAndResizeGradBoxes(grads=g, image=x, boxes=boxes, box_ind=owners)"
        y = tensorflow(code, g=grads, x=X, boxes=BOXES, owners=OWNERS)
        yield case(grads, X, BOXES, OWNERS).gives(y)
    yield case("f32[b,3,4,2]", "u8[n,h,w,2]", "f32[b,4]", "i32[b]").infers("f32[b,4]")
    yield case(grads, X, BOXES, OWNERS, "nearest").fails("unsupported", "nearest")


@cases("FractionalAvgPoolGrad", "FractionalMaxPoolGrad")
def test_fractional_pools(op):
    rows, columns = ints([0, 1, 4, 6]), ints([0, 3, 5])
    for dtype, overlapping in [(f32, False), (f32, True), (i64, True)]:
        x, grads = sample((2, 6, 5, 2), i32).astype(dtype), sample((2, 3, 2, 2), i32).astype(dtype)
        if "Max" in op:
            cells = itertools.product(itertools.pairwise(rows), itertools.pairwise(columns))
            peaks = [
                x[:, a : b + overlapping, c : d + overlapping].max((1, 2))
                for (a, b), (c, d) in cells
            ]
            forward = {"orig_input": x, "orig_output": np.stack(peaks, 1).reshape(grads.shape)}
        else:
            # Multiples of every cell's size leave no integer to round.
            forward, grads = {"orig_input_tensor_shape": ints(x.shape)}, grads * 16 * 3
        y = tensorflow(
            f"""tf.raw_ops.{op}(
                {", ".join(f"{name}={name}" for name in forward)}, out_backprop=g,
                row_pooling_sequence=rows, col_pooling_sequence=columns, overlapping=shares)""",
            **forward,
            g=grads,
            rows=rows,
            columns=columns,
            shares=overlapping,
        )
        first = list(forward.values()) if "Max" in op else [const(ints(x.shape))]
        yield case(*first, grads, const(rows), const(columns), overlapping).gives(y)
    yield case(*first, "i64[2,r,c,2]", "i64[4]", "i64[3]").infers("i64[2,6,5,2]")
    yield case(*first, grads[:1], rows, columns).fails("shape-mismatch", "`out_backprop`")
    yield case(*first, grads, rows, columns + 1).fails_to_run("bad-value", "`col_pooling_sequence`")


ROIS = floats([[1, 1, 2, 7, 6], [0, 4, 4, 4.5, 4.3], [0, -3, 1, 5, 7], [1, 50, 1, 60, 9]])


@cases("ROIAlignGrad")
def test_roi_align(op):
    grads, shape = sample((4, 2, 3, 2)), [2, 2, 5, 6]
    bins = {"xdiff_shape": shape, "pooled_width": 2, "pooled_height": 3, "spatial_scale": 0.5}
    code = "torch.ops.torchvision._roi_align_backward(g, rois, 0.5, 3, 2, *shape, samples, aligned)"
    for samples in (0, 2):
        y = torch(
            f"import torchvision; {code}",
            g=grads,
            rois=ROIS,
            shape=shape,
            samples=samples,
            aligned=False,
        )
        yield case(grads, ROIS, **bins, sample_num=samples, roi_end_mode=0).gives(y)
    # One more unit undoes the half pixel that torchvision takes off.
    longer = ROIS + floats([0, 1, 1, 2, 2])
    y = torch(
        f"import torchvision; {code}", g=grads, rois=longer, shape=shape, samples=2, aligned=True
    )
    yield case(grads, ROIS, **bins).gives(y)
    yield case("f32[r,2,3,2]", "f32[r,5]", **bins).infers("f32[2,2,5,6]")
    yield case(grads[1:], ROIS, **bins).fails("shape-mismatch", "`ydiff`")


@cases("RoiPoolingGradWithArgMax")
def test_roi_pooling(op):
    x, grads, argmax = sample((2, 2, 2, 3)), sample((4, 2, 3, 2)), sample((4, 2, 3, 2), i32, -1, 6)
    code = """
    import torchvision
    torch.ops.torchvision._roi_pool_backward(g, rois, argmax, 0.5, 3, 2, *x.shape)
    """
    y, bins = torch(code, g=grads, x=x, rois=ROIS, argmax=argmax), (3, 2, 0.5, 0.5, 2)
    yield case(grads, x, ROIS, None, argmax, *bins).gives(y)
    named = "f16[r,2,3,2]", "f16[n,2,h,w]", "f16[r,5]", None, "i32[r,2,3,2]"
    yield case(*named, *bins).infers("f16[n,2,h,w]")
    yield case(grads, x, ROIS, None, argmax + 1, *bins).fails_to_run(
        "index-out-of-range", "`argmax`"
    )


@cases("PSROIPoolingGradV2D")
def test_position_sensitive_pooling(op):
    grads, rois = sample((4, 2, 2, 2)), np.concatenate([ROIS[:3], floats([[1, 0, 0, 8, 5]])])
    columns = rois.reshape(2, 2, 5).transpose(0, 2, 1).copy()
    y = torch(
        """
        x = torch.zeros(2, 8, 5, 6, requires_grad=True)
        torch.autograd.grad(torchvision.ops.ps_roi_pool(x, rois, 2, 0.5), x, g)
        """,
        g=grads,
        rois=rois,
    )
    yield case(grads, columns, 0.5, 2, 2, [5, 6]).gives(y)
    yield case("f16[r,2,2,2]", "f16[n,5,k]", 0.5, 2, 2, [5, 6]).infers("f16[n,8,5,6]")
    yield case(grads[1:], columns, 0.5, 2, 2, [5, 6]).fails("shape-mismatch", "`x`")


@cases("GIoUGrad", "DIoUGrad", "CIoUGrad")
def test_overlaps(op):
    found, truth = (sample((4, 6), low=1, high=6, seed=seed) for seed in (0, 1))
    grads, theirs = sample((6,)), {"G": "generalized", "D": "distance", "C": "complete"}[op[0]]
    results = torch(
        f"""
        found.requires_grad_(), truth.requires_grad_()
        corners = [torchvision.ops.box_convert(b.T, "cxcywh", "xyxy") for b in (found, truth)]
        torch.autograd.grad(1 - torchvision.ops.{theirs}_box_iou_loss(*corners), [found, truth], g)
        """,
        g=grads,
        found=found,
        truth=truth,
    )
    tilts = [np.zeros((1, 6), f32)] * (op == "CIoUGrad")
    yield case(grads, found, truth, *tilts, True, False).gives(*results)
    yield case("f16[n]", "f16[4,n]", "f16[4,n]", *tilts, True, False).infers("f16[4,n]", "f16[4,n]")
    yield case(grads, found, truth, *tilts).fails("shape-mismatch", "`dy`")
