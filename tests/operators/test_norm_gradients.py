import numpy as np

from .arrays import f16, f32, f64, sample, u8
from .counterparts import tensorflow, torch
from .harness import case, cases, laid_out


def last(x):
    return np.ascontiguousarray(np.moveaxis(x, 1, -1))


def operands(shape, axes, dtype=f32):
    """A gradient, an input, and its mean and variance over the axes, which stay."""
    x = sample(shape, dtype) + dtype.type(3)
    return sample(shape, dtype, seed=1), x, x.mean(axes, keepdims=True), x.var(axes, keepdims=True)


def batch(op):
    g, x, mean, variance = operands((4, 3, 2, 2, 2), (0, 2, 3, 4))
    if "3D" not in op:
        g, x = (a.reshape(4, 3, 4, 2) for a in (g, x))
    return g, x, sample((3,)), mean.ravel(), variance.ravel()


def through_batch_norm(g, x, w, mean, variance, training=True):
    code = """
        saved = mean, (variance + 0.01).rsqrt()
        torch.ops.aten.native_batch_norm_backward(
            g, x, w, mean, variance, *saved, training, 0.01, [True] * 3)
    """
    return torch(code, g=g, x=x, w=w, mean=mean, variance=variance, training=training)


@cases("BatchNormGrad", "BatchNormGradExt2", "BatchNorm3DGrad")
def test_fused_batch_norm(op):
    (g, x, w, mean, variance), nothing = batch(op), np.zeros(0, f32)
    first_layout, last_layout = ("NCDHW", "NDHWC") if "3D" in op else ("NCHW", "NHWC")
    call = "V2(" if "Ext2" in op else "V3(reserve_space_3=v, "
    code = f"""tf.raw_ops.FusedBatchNormGrad{call}y_backprop=g, x=x, scale=w, reserve_space_1=m,
        reserve_space_2=v, epsilon=0.01, data_format=layout, is_training=training)[:3]"""
    for training in (False, True):
        moved, how = [last(g), last(x)], {"epsilon": 0.01, "is_training": training}
        names = {"w": w, "m": mean, "v": variance, "layout": last_layout, "training": training}
        dx, *rest = tensorflow(code, g=moved[0], x=moved[1], **names)
        rest += [nothing] * 2
        yield case(*moved, w, mean, variance, data_format=last_layout, **how).gives(dx, *rest)
        first = case(g, x, w, mean, variance, data_format=first_layout, **how)
        yield first.gives(np.moveaxis(dx, -1, 1), *rest)
    image = "f16[n,3,2,2,3]" if "3D" in op else "f16[n,2,2,3]"
    yield case(image, image, *["f32[3]"] * 3).infers(image, *["f32[3]"] * 2, *["f32[0]"] * 2)
    yield case(g[1:], x, w, mean, variance, data_format=first_layout).fails(
        "shape-mismatch", "`y_backprop`"
    )


@cases("BatchNormGradV3")
def test_native_batch_norm(op):
    g, x, w, mean, variance = batch(op)
    rstd, unread = 1 / np.sqrt(variance + 0.01), w
    expected = through_batch_norm(g, x, w, mean, variance)
    yield case(g, x, w, unread, unread, mean, rstd).gives(*expected)
    expected = through_batch_norm(g, x, w, mean, variance, False)
    yield case(g, x, w, mean, variance, unread, unread, False, 0.01).gives(*expected)
    yield case("f32[n,3]", "f32[n,3]", *["f32[3]"] * 5).infers("f32[n,3]", "f32[3]", "f32[3]")
    yield case(g, x, w, w, w, mean[:2], rstd).fails("shape-mismatch", "`save_mean`")


@cases("BNTrainingUpdateGrad", "BN3DTrainingUpdateGrad")
def test_batch_norm_parameters(op):
    g, x, w, mean, variance = batch(op)
    _, *expected = through_batch_norm(g, x, w, mean, variance)
    yield case(g, x, mean, variance, 0.01).gives(*expected)
    moved = [laid_out(last(a), "NDHWC" if "3D" in op else "NHWC") for a in (g, x)]
    yield case(*moved, mean, variance, 0.01).gives(*expected)
    yield case("f16[n,3,2]", "f16[n,3,2]", "f32[3]", "f32[3]").infers("f32[3]", "f32[3]")
    yield case(g[1:], x, mean, variance).fails("shape-mismatch", "`grads`")


@cases("BNTrainingReduceGrad", "BN3DTrainingReduceGrad")
def test_batch_norm_input(op):
    g, x, w, mean, variance = batch(op)
    dx, dw, db = through_batch_norm(g, x, w, mean, variance)
    yield case(g, x, dw, db, w, mean, variance, 0.01).gives(dx)
    yield case("f16[n,3,2]", "f16[n,3,2]", *["f32[3]"] * 5).infers("f16[n,3,2]")
    yield case(g, x, dw[1:], db, w, mean, variance).fails("shape-mismatch", "`diff_scale`")


@cases("BNInferGrad")
def test_frozen_batch_norm(op):
    g, x, w, mean, variance = batch(op)
    dx, *_ = through_batch_norm(g, x, w, mean, variance, False)
    yield case(g, w, variance, 0.01).gives(dx)
    yield case(laid_out(last(g), "NHWC"), w, variance, 0.01).gives(last(dx))
    yield case("f16[n,3,2,2]", "f32[3]", "f32[3]").infers("f16[n,3,2,2]")
    yield case(g, w[1:], variance).fails("shape-mismatch", "`scale`")


@cases("SyncBatchNormBackwardReduce")
def test_synchronized_sums(op):
    plain, weighted, mean, rstd = (sample((5,), seed=seed) for seed in range(4))
    yield case(plain, weighted, mean, rstd).gives(
        weighted - mean * plain, (weighted - mean * plain) * rstd
    )
    yield case(*["f32[c]"] * 4).infers("f32[c]", "f32[c]")
    yield case(plain, weighted, mean[1:], rstd).fails("shape-mismatch")


@cases("SyncBatchNormBackwardElemt")
def test_synchronized_elements(op):
    g, x, w, mean, variance = batch(op)
    dx, dw, db = through_batch_norm(g, x, w, mean, variance)
    rstd = 1 / np.sqrt(variance + 0.01)
    statistics = [a.reshape(3, 1, 1) for a in (mean, rstd, w, db / 32, dw / rstd / 32)]
    yield case(g, x, *statistics).gives(dx)
    yield case(*["f16[n,3]"] * 2, *["f32[n,3]"] * 5).infers("f16[n,3]")
    yield case(g, x, mean, *statistics[1:]).fails("shape-mismatch")


def layer(shape=(3, 2, 11), rank=1, dtype=f32):
    g, x, mean, variance = operands(shape, tuple(range(-rank, 0)), dtype)
    return g, x, mean, variance, 1 / np.sqrt(variance), sample(shape[-rank:], dtype, seed=2)


def through_layer_norm(g, x, mean, rstd, w):
    code = "torch.ops.aten.native_layer_norm_backward(g, x, w.shape, mean, rstd, w, w, [True] * 3)"
    return torch(code, g=g, x=x, mean=mean, rstd=rstd, w=w)


ROWS, LINES, GAIN = "f16[n,8]", "f32[n,1]", "f16[8]"


@cases(
    "LayerNormGrad",
    "LayerNormGradV3",
    "LayerNormXBackprop",
    "LayerNormXBackpropV2",
    "LayerNormXBackpropV3",
)
def test_layer_norm(op):
    for rank, dtype in [(1, f32), (2, f32), (1, f64)]:
        g, x, mean, variance, rstd, w = layer(rank=rank, dtype=dtype)
        expected = through_layer_norm(g, x, mean, rstd, w)
        if "Backprop" in op:
            expected[1:] = [(x - mean) * rstd] if "V" in op else []
        yield case(g, x, rstd if "V3" in op else variance, mean, w).gives(*expected)
    further = [GAIN] * 2 if "Grad" in op else ["f32[n,8]"] * ("V" in op)
    yield case(ROWS, ROWS, LINES, LINES, GAIN).infers(ROWS, *further)
    yield case(g, x, variance, mean, w[1:]).fails("shape-mismatch", "`gamma`")
    yield case(g, x, variance, mean[..., 0], w).fails("shape-mismatch", "`mean`")


@cases("LayerNormGradV3")
def test_layer_norm_of_halves_of_nothing_and_with_a_wider_gain(op):
    g, x, mean, _, rstd, w = layer()
    dx, dw, db = through_layer_norm(g, x, mean, rstd, w)
    halves = case(g.astype(f16), x.astype(f16), rstd, mean, w)
    yield halves.gives(dx.astype(f16), dw, db, atol=2e-2)
    yield case(g[:0], x[:0], rstd[:0], mean[:0], w).gives(dx[:0], w * 0, w * 0)
    sums = (g * (x - mean) * rstd).sum(0), g.sum(0)
    yield case(g, x, rstd, mean, np.stack([w, w])).gives(dx, *sums)


@cases("LayerNormBetaGammaBackprop", "LayerNormBetaGammaBackpropV2")
def test_layer_norm_parameters(op):
    g, x, mean, variance, rstd, w = layer()
    saved = [(x - mean) * rstd] if "V2" in op else [x, variance, mean]
    yield case(g, *saved, [11]).gives(*through_layer_norm(g, x, mean, rstd, w)[1:])
    yield case(ROWS, *[ROWS, LINES, LINES][: len(saved)], [8]).infers(GAIN, GAIN)
    yield case(g, *saved, [3]).fails("shape-mismatch", "`shape_gamma`")


@cases("LNDropoutGrad")
def test_layer_norm_after_dropout(op):
    (g, x, mean, variance, rstd, w), mask = layer(), sample((128,), u8, 0, 2)
    dx, *rest = through_layer_norm(g, x, mean, rstd, w)
    kept = dx * mask[: x.size].reshape(x.shape) * 2
    yield case(g, x, variance, mean, w, mask, 0.5).gives(dx, kept, *rest)
    yield case(ROWS, ROWS, LINES, LINES, GAIN, "u8[m]", 0.5).infers(ROWS, ROWS, GAIN, GAIN)
    yield case(g, x, variance, mean, w, mask[:9], 0.5).fails("shape-mismatch", "`mask`")


@cases("AddLayerNormGrad")
def test_layer_norm_of_a_sum(op):
    g, x, mean, _, rstd, w = layer()
    rest = x - g
    dx, *sums = through_layer_norm(g, x, mean, rstd, w)
    yield case(g, rest, g, rstd, mean, w).gives(dx, *sums)
    yield case(g, rest, g, rstd, mean, w, x).gives(dx + x, *sums)
    yield case(ROWS, ROWS, ROWS, LINES, LINES, GAIN).infers(ROWS, "f32[8]", "f32[8]")
    yield case(g, x, g[1:], rstd, mean, w).fails("shape-mismatch", "`x2`")


@cases("DeepNormGrad")
def test_deep_norm(op):
    g, x, mean, _, rstd, w = layer()
    dx, dw, db = through_layer_norm(g, x, mean, rstd, w)
    yield case(g, g, x - g / 2, w, mean, rstd, 0.5).gives(dx / 2, dx, db, dw)
    yield case(ROWS, ROWS, ROWS, GAIN, LINES, LINES).infers(ROWS, ROWS, "f32[8]", "f32[8]")
    yield case(g, x, g[1:], w, mean, rstd).fails("shape-mismatch", "`gx`")


@cases("AdaLayerNormGrad")
def test_adaptive_layer_norm(op):
    (g, x, mean, _, rstd, w), scale = layer(), sample((3, 1, 11))
    values = (x - mean) * rstd
    dx, *_ = through_layer_norm(g * (1 + scale), x, mean, rstd, np.ones_like(w))
    sums = [terms.sum(1, keepdims=True) for terms in (g, g * values)]
    yield case(g, x, mean, rstd, scale, values).gives(dx, *sums)
    yield case(ROWS, ROWS, LINES, LINES, GAIN, ROWS).infers(ROWS, "f32[8]", "f32[8]")
    yield case(g, x, mean, rstd, scale[1:], values).fails("shape-mismatch", "`scale`")


@cases("RmsNormGrad")
def test_rms_norm(op):
    code = """
        y = F.rms_norm(x.requires_grad_(), w.shape, w.requires_grad_(), 0.01)
        torch.autograd.grad(y, (x, w), g)
    """
    for rank in (2, 1):
        g, x, *_, w = layer(rank=rank)
        rstd = 1 / np.sqrt((x * x).mean(tuple(range(-rank, 0)), keepdims=True) + 0.01)
        expected = torch(code, g=g, x=x, w=w)
        yield case(g, x, rstd, w).gives(*expected)
    yield case(g, x, rstd[..., 0], w).gives(*expected)
    yield case(ROWS, ROWS, LINES, GAIN).infers(ROWS, "f32[8]")
    yield case(g, x, rstd[1:], w).fails("shape-mismatch", "`rstd`")


@cases("GroupNormGrad")
def test_group_norm(op):
    g, x, mean, variance = operands((3, 2, 10), 2)
    g, x, w = g.reshape(3, 4, 5), x.reshape(3, 4, 5), sample((4,))
    mean, rstd = mean[..., 0], 1 / np.sqrt(variance[..., 0])
    code = "torch.ops.aten.native_group_norm_backward(g, x, mean, rstd, w, *x.shape, 2, [True] * 3)"
    dx, *sums = torch(code, g=g, x=x, mean=mean, rstd=rstd, w=w)
    yield case(g, mean, rstd, x, w, 2).gives(dx, *sums)
    yield case(last(g), mean, rstd, last(x), w, 2, "NHWC").gives(last(dx), *sums)
    image = "f32[n,4,5]"
    yield case(image, "f32[n,2]", "f32[n,2]", image, "f32[4]", 2).infers(image, "f32[4]", "f32[4]")
    yield case(g, mean, rstd, x, w, 3).fails("shape-mismatch", "`num_groups`")


def instances():
    g, x, mean, variance = operands((3, 2, 3, 4), (2, 3))
    values = (x - mean) / np.sqrt(variance + 1e-6)
    sums = [terms.sum((2, 3), keepdims=True) for terms in (g * values, g)]
    return g, x, variance, mean, sums, sample((2,))


def through_instance_norm(g, x, w):
    code = """
        given = x.requires_grad_(), w.requires_grad_(), w.detach().clone().requires_grad_()
        torch.autograd.grad(F.instance_norm(x, None, None, *given[1:], eps=1e-6), given, g)
    """
    return torch(code, g=g, x=x, w=w)


IMAGE, CELL = "f32[n,2,3,4]", "f32[n,2,1,1]"


@cases("InstanceNormGrad")
def test_instance_norm(op):
    *given, _, w = instances()
    dx, *sums = through_instance_norm(*given[:2], w)
    yield case(*given, w).gives(dx, *sums)
    yield case(*map(last, given), w).gives(last(dx), *sums)
    yield case(IMAGE, IMAGE, CELL, CELL, "f32[1,2,1,1]").infers(IMAGE, *["f32[1,2,1,1]"] * 2)
    yield case(*given, sample((3,))).fails("shape-mismatch", "`gamma`")


@cases("INTrainingUpdateGrad")
def test_instance_norm_sums(op):
    *given, sums, _ = instances()
    yield case(*given).gives(*sums)
    yield case(*map(last, given)).gives(*map(last, sums))
    yield case(IMAGE, IMAGE, CELL, CELL).infers(CELL, CELL)
    yield case(given[0][1:], *given[1:]).fails("shape-mismatch", "`dy`")


@cases("INTrainingUpdateGradGammaBeta")
def test_instance_norm_parameters(op):
    *_, (a, b), _ = instances()
    yield case(a, b).gives(*torch("[torch.sum(x, 0, keepdim=True) for x in (a, b)]", a=a, b=b))
    yield case(CELL, CELL).infers(*["f32[1,2,1,1]"] * 2)
    yield case(a, np.float32(1)).fails("shape-mismatch", "`res_beta`")


@cases("INTrainingReduceGrad")
def test_instance_norm_input(op):
    *given, sums, w = instances()
    yield case(*given, *sums, w).gives(through_instance_norm(*given[:2], w)[0])
    yield case(IMAGE, IMAGE, *[CELL] * 4, "f32[2]").infers(IMAGE)
    yield case(*given, sums[0][1:], sums[1], w).fails("shape-mismatch", "`res_gamma`")


@cases("L2NormalizeGrad")
def test_l2_normalize(op):
    g, x = sample((3, 2, 4)), sample((3, 2, 4), seed=1)
    x[0] *= 1e-3
    code = """
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.math.l2_normalize(x, axes, 0.01)
        tape.gradient(y, x, g)
    """
    for axes in ([-1], [1, 2]):
        yield case(x, x, g, axes, 0.01).gives(tensorflow(code, x=x, g=g, axes=axes))
    yield case(ROWS, ROWS, ROWS, [1]).infers(ROWS)
    yield case(x, x, g[1:], [1]).fails("shape-mismatch", "`dy`")


@cases("LRNGrad")
def test_local_response(op):
    g, x = sample((2, 2, 2, 6)), sample((2, 2, 2, 6), seed=1)
    how = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.75}
    y = tensorflow(f"tf.raw_ops.LRN(input=x, **{how})", x=x)
    code = f"tf.raw_ops.LRNGrad(input_grads=g, input_image=x, output_image=y, **{how})"
    dx = tensorflow(code, g=g, x=x, y=y)
    yield case(g, laid_out(x, "NHWC"), y, **how).gives(dx)
    yield case(*[np.moveaxis(a, -1, 1) for a in (g, x, y)], **how).gives(np.moveaxis(dx, -1, 1))
    yield case(IMAGE, IMAGE, IMAGE).infers(IMAGE)
    yield case(g, x, y, -1).fails("bad-attribute", "`depth_radius`")
