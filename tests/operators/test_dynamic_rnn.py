import numpy as np

from .arrays import f16, f32, i32, ints, sample
from .counterparts import tensorflow, torch
from .harness import case, cases

STEPS, BATCH, WIDTH, HIDDEN = 5, 2, 4, 3
X, DY = sample((STEPS, BATCH, WIDTH)), sample((STEPS, BATCH, HIDDEN), seed=1)
H0, C0, DH, DC = (sample((BATCH, HIDDEN), seed=seed) for seed in range(4))
W, B = sample((WIDTH + HIDDEN, 4 * HIDDEN)) / 3, sample((4 * HIDDEN,))
W_X, W_H = W[:WIDTH], W[WIDTH:]
LENGTHS = ints([3, 5], i32)
GOES_ON = (np.arange(STEPS)[:, None] < LENGTHS)[..., None]

BLOCK_LSTM = """
    none = tf.zeros_like(c0[0])
    given = dict(seq_len_max=len(x), x=x, cs_prev=c0, h_prev=h0, w=w, b=b)
    given.update(wci=none, wcf=none, wco=none, use_peephole=False)
"""


def block_lstm(bias=0.0, clip=-1.0):
    """The outputs of DynamicRNN."""
    code = """
    i, c, f, o, j, tanhc, h = tf.raw_ops.BlockLSTM(**given, forget_bias=bias, cell_clip=clip)
    h, h, c, i, j, f, o, tanhc
    """
    return tensorflow(BLOCK_LSTM + code, x=X, w=W, b=B, h0=H0, c0=C0, bias=bias, clip=clip)


def block_lstm_grad(saved):
    """The outputs of DynamicRNNGrad."""
    code = """
    _, h, c, i, j, f, o, tanhc = saved
    last = lambda state: tf.concat([tf.zeros_like(dy[1:]), state[None]], 0)
    given.update(i=i, cs=c, f=f, o=o, ci=j, co=tanhc, h=h, cs_grad=last(dc), h_grad=dy + last(dh))
    dx, dc0, dh0, dw, _, _, _, db = tf.raw_ops.BlockLSTMGrad(**given)
    dw, db, dx, dh0, dc0
    """
    given = {"x": X, "w": W, "b": B, "h0": H0, "c0": C0, "dy": DY, "dh": DH, "dc": DC}
    return tensorflow(BLOCK_LSTM + code, saved=saved, **given)


def swapped(x, first, second, count):
    """Exchanges two of the blocks of the last axis."""
    blocks = np.split(x, count, -1)
    blocks[first], blocks[second] = blocks[second], blocks[first]
    return np.concatenate(blocks, -1)


def batch_first(x):
    return x.swapaxes(0, 1).copy()


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def lstm_by_steps(gate=sigmoid, goes_on=np.ones_like(GOES_ON), order=range(STEPS)):  # noqa: B008
    outputs, h, c = np.zeros((8, *DY.shape), f32), H0, C0
    for t in order:
        i, j, f, o = np.split(np.hstack([X[t], h]) @ W + B, 4, 1)
        i, j, f, o = gate(i), np.tanh(j), gate(f), gate(o)
        c = np.where(goes_on[t], f * c + i * j, c)
        h = np.where(goes_on[t], o * np.tanh(c), h)
        outputs[:, t] = np.where(goes_on[t], [h, h, c, i, j, f, o, np.tanh(c)], 0)
        outputs[1:3, t] = h, c
    return outputs


@cases("DynamicRNN")
def test_dynamic_rnn(op):
    def layer(x=X, w=W, b=B, lengths=None, **attrs):
        return case(x, w, b, lengths, H0[None], C0[None], **attrs)

    yield layer(forget_bias=0.5, cell_clip=0.75).gives(*block_lstm(0.5, 0.75))
    outputs = block_lstm()
    yield layer(w=swapped(W, 1, 2, 4), b=swapped(B, 1, 2, 4), gate_order="ifjo").gives(*outputs)
    yield layer(batch_first(X), time_major=False).gives(*map(batch_first, outputs))
    mixed = [y.astype(f16 if port == 1 else f32) for port, y in enumerate(outputs)]
    yield layer(X.astype(f16), W.astype(f16)).gives(*mixed, atol=4e-3)
    yield layer(lengths=LENGTHS).gives(*lstm_by_steps(goes_on=GOES_ON))
    yield layer(lengths=GOES_ON.repeat(HIDDEN, 2).astype(f16)).gives(
        *lstm_by_steps(goes_on=GOES_ON)
    )
    backward = lstm_by_steps(goes_on=GOES_ON, order=range(STEPS)[::-1])
    yield layer(lengths=LENGTHS, direction="REDIRECTIONAL").gives(*backward)
    yield case(X[:0], W, B).gives(*[DY[:0]] * 8)
    yield case("f32[t,n,4]", W, B).infers(*["f32[t,n,3]"] * 8)
    yield layer(w=W[1:]).fails("shape-mismatch", "`w`")
    yield layer(lengths=LENGTHS + 1).fails_to_run("index-out-of-range")
    for name, value in {"use_peephole": True, "keep_prob": 0.5, "cell_depth": 2, "wci": C0}.items():
        yield layer(**{name: value}).fails("unsupported", name)


# PyTorch's own layer, on these weights. Sequences of other lengths are packed.
TORCH_LAYER = """
    layer = getattr(torch.nn, kind)(x.shape[2], len(w_h))
    for parameter, value in zip(layer.parameters(), [w_x.T, w_h.T, b_x, b_h]):
        parameter.data = value.contiguous()
    leaves = [leaf.requires_grad_(bool(cotangents)) for leaf in [x, *initial]]
    first = tuple(state[None] for state in initial)
    rnn = torch.nn.utils.rnn
    given = x if lengths is None else rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
    with torch.set_grad_enabled(bool(cotangents)):
        y, last = layer(given, first if kind == "LSTM" else first[0])
        y = y if lengths is None else rnn.pad_packed_sequence(y)[0]
    results = [y, *last] if kind == "LSTM" else [y, last]
    if cotangents:
        shaped = [dy.view_as(result) for dy, result in zip(cotangents, results)]
        dw_x, dw_h, *rest = torch.autograd.grad(results, [*layer.parameters(), *leaves], shaped)
        results = [dw_x.T, dw_h.T, *rest]
    results
"""


def torch_layer(kind, weights, initial, lengths=None, cotangents=()):
    weights = dict(zip(["w_x", "w_h", "b_x", "b_h"], weights, strict=True))
    given = {"initial": initial, "lengths": lengths, "cotangents": cotangents}
    return torch(TORCH_LAYER, kind=kind, x=X, **weights, **given)


IFCO = [swapped(x, 1, 2, 4) for x in (W_X, W_H, B)]


@cases("DynamicRNNV2")
def test_dynamic_rnn_v2(op):
    for lengths in (None, LENGTHS):
        y, h, c = torch_layer("LSTM", [*IFCO, B * 0], [H0, C0], lengths)
        yield case(X, *IFCO, lengths, H0, C0, gate_order="ifco").gives(y, h, c, *[None] * 5)
    y, h, c, *rest = lstm_by_steps(lambda x: np.clip(0.2 * x + 0.5, 0, 1))
    hard = case(X, W_X, W_H, B, None, H0, C0, recurrent_activation="hard_sigmoid")
    yield hard.gives(y, h[-1:], c[-1:], *rest)
    each, last = "f32[t,n,3]", "f32[1,n,3]"
    yield case("f32[t,n,4]", W_X, W_H).infers(each, last, last, *[each] * 5)
    yield case(X, W_X, W_H, activation="clip").fails("unsupported", "activation")
    yield case(X, W_X, W_H, stateful=True).fails("unsupported", "stateful")
    yield case(X, W_X, W_X).fails("shape-mismatch", "`weight_hidden`")


@cases("DynamicRNNGrad")
def test_dynamic_rnn_grad(op):
    def gradient(saved, x=X, w=W, dy=DY, **keywords):
        y, h, c, *gates = saved
        return case(x, w, B, y, H0[None], C0[None], h, c, dy, DH, DC, *gates, **keywords)

    saved = block_lstm(0.5)
    dw, db, dx, dh, dc = block_lstm_grad(saved)
    yield gradient(saved).gives(dw, db, dx, dh, dc)
    yield gradient(saved[:-1], w=swapped(W, 1, 2, 4), gate_order="ifjo").gives(
        swapped(dw, 1, 2, 4), swapped(db, 1, 2, 4), dx, dh, dc
    )
    yield gradient(
        map(batch_first, saved), batch_first(X), dy=batch_first(DY), time_major=False
    ).gives(dw, db, batch_first(dx), dh, dc)
    backward = [y[::-1].copy() for y in saved]
    yield gradient(backward, X[::-1].copy(), dy=DY[::-1].copy(), direction="REDIRECTIONAL").gives(
        dw, db, dx[::-1], dh, dc
    )
    each = "f32[t,2,3]"
    yield gradient([each] * 8, "f32[t,2,4]", dy=each).infers(
        "f32[7,12]", "f32[12]", "f32[t,2,4]", "f32[2,3]", "f32[2,3]"
    )
    yield gradient(saved, cell_clip=1.0).fails("unsupported", "cell_clip")
    yield gradient(saved, dy=DY[1:]).fails("shape-mismatch", "`dy`")


@cases("DynamicRNNV2Grad")
def test_dynamic_rnn_v2_grad(op):
    def gradient(saved, x=X, dy=DY, **keywords):
        y, _, _, *gates = saved
        states = [H0[None], C0[None]]
        return case(x, *IFCO[:2], y, *states, *states, dy, DH, DC, *gates, **keywords)

    for lengths, saved in [(None, lstm_by_steps()), (LENGTHS, lstm_by_steps(goes_on=GOES_ON))]:
        dw_x, dw_h, db, _, *rest = torch_layer(
            "LSTM", [*IFCO, B * 0], [H0, C0], lengths, [DY, DH, DC]
        )
        yield gradient(saved, seq_length=lengths, gate_order="ifco").gives(dw_x, dw_h, db, *rest)
    each = "f32[t,2,3]"
    yield gradient([each] * 8, "f32[t,2,4]", each).infers(
        "f32[4,12]", "f32[3,12]", "f32[12]", "f32[t,2,4]", "f32[2,3]", "f32[2,3]"
    )
    yield gradient(saved, recurrent_activation="hard_sigmoid").fails("unsupported", "recurrent")


@cases("LSTMInputGrad")
def test_lstm_input_grad(op):
    saved = block_lstm()
    dw, db, *expected = block_lstm_grad(saved)
    given = case(W, C0, saved[2], DY, DH, DC, *saved[3:])
    yield given.gives(*expected, None)

    def adds_up_to_the_parameters_gradients(dgate):
        assert dgate.dtype == f16
        np.testing.assert_allclose(dgate.astype(f32).sum((0, 1)), db, atol=1e-2)
        np.testing.assert_allclose(np.einsum("tbi,tbg->ig", X, dgate), dw[:WIDTH], atol=1e-2)

    yield given.then(lambda y: y.dgate).satisfies(adds_up_to_the_parameters_gradients)
    each = "f32[t,2,3]"
    yield case(W, C0, each, each, DH, DC, *[each] * 4).infers(
        "f32[t,2,4]", "f32[2,3]", "f32[2,3]", "f16[t,2,12]"
    )
    yield case(W[:2], C0, saved[2], DY, DH, DC, *saved[3:]).fails("shape-mismatch", "`w`")


def block_cell(bias):
    code = """
        none = tf.zeros_like(c[0])
        given = dict(x=x, cs_prev=c, h_prev=h, w=w, b=b, wci=none, wcf=none, wco=none)
        given.update(forget_bias=bias, cell_clip=-1.0)
        i, c, f, o, j, tanhc, h = tf.raw_ops.LSTMBlockCell(**given)
        c, h, i, j, f, o, tanhc
    """
    return tensorflow(code, x=X[0], h=H0, c=C0, w=W, b=B, bias=bias)


@cases("BasicLSTMCell")
def test_basic_lstm_cell(op):
    yield case(X[0], H0, C0, W, B, forget_bias=0.25).gives(*block_cell(0.25))
    c, h, *gates = block_cell(1.0)
    halves = case(X[0].astype(f16), H0.astype(f16), C0, W.astype(f16), B)
    yield halves.gives(c, h.astype(f16), *gates, atol=4e-3)
    yield case("f32[n,4]", "f32[n,3]", "f32[n,3]", W, B).infers(*["f32[n,3]"] * 7)
    yield case(X[0], H0, C0, W, B, keep_prob=0.5).fails("unsupported", "keep_prob")


@cases("BasicLSTMCellCStateGrad")
def test_basic_lstm_cell_c_state_grad(op):
    gates = block_cell(1.0)[2:]
    code = """
        none = tf.zeros_like(c0[0])
        i, j, f, o, tanhc = gates
        given = dict(x=c0, cs_prev=c0, h_prev=c0, w=w[1:], b=w[0], wci=none, wcf=none, wco=none)
        saved = dict(i=i, cs=tanhc, f=f, o=o, ci=j, co=tanhc, cs_grad=dc, h_grad=dh)
        tf.raw_ops.LSTMBlockCellGrad(**given, **saved, use_peephole=False)[1::-1]
    """
    dgate, dc = tensorflow(code, c0=C0, w=W, gates=gates, dh=DH, dc=DC)
    yield case(C0, DH, DC, *gates, forget_bias=2.0).gives(dgate.astype(f16), dc)
    yield case(*["f32[n,3]"] * 8).infers("f16[n,12]", "f32[n,3]")
    yield case(C0, DH, DC, *gates, activation="relu").fails("unsupported", "activation")
    yield case(C0, DH[:1], DC, *gates).fails("shape-mismatch", "`dht`")


DGATE = sample((BATCH, 4 * HIDDEN))


@cases("BasicLSTMCellInputGrad")
def test_basic_lstm_cell_input_grad(op):
    yield case(DGATE, W).gives(DGATE @ W_X.T, DGATE @ W_H.T)
    yield case("f16[n,12]", "f16[7,12]").infers("f16[n,4]", "f16[n,3]")
    yield case(DGATE, W, keep_prob=0.5).fails("unsupported", "keep_prob")


@cases("BasicLSTMCellWeightGrad")
def test_basic_lstm_cell_weight_grad(op):
    yield case(X[0], H0, DGATE).gives(np.hstack([X[0], H0]).T @ DGATE, DGATE.sum(0))
    yield case("f16[n,4]", "f16[n,3]", "f16[n,12]").infers("f16[7,12]", "f16[12]")
    yield case(X[0], X[0], DGATE).fails("shape-mismatch", "`h`")


# In PyTorch's order: reset, update, candidate.
RZH = [W_X[:, :9].copy(), W_H[:, :9].copy(), B[:9], B[3:]]
ZRH = [swapped(x, 0, 1, 3) for x in RZH]


def gru_by_steps(reset_after=True, goes_on=np.ones_like(GOES_ON), order=range(STEPS)):  # noqa: B008
    (w_x, w_h, b_x, b_h), outputs, h = ZRH, np.zeros((6, *DY.shape), f32), H0
    for t in order:
        direct, recurrent = np.split(X[t] @ w_x + b_x, 3, 1), np.split(h @ w_h + b_h, 3, 1)
        z, r = (sigmoid(direct[k] + recurrent[k]) for k in (0, 1))
        share = recurrent[2] if reset_after else (r * h) @ w_h[:, 6:] + b_h[6:]
        new = np.tanh(direct[2] + (r * share if reset_after else share))
        h = np.where(goes_on[t], (1 - z) * new + z * h, h)
        outputs[:, t] = np.where(goes_on[t], [h, h, z, r, new, share], 0)
        outputs[1, t] = h
    return outputs


@cases("DynamicGRUV2", "DynamicGRUV2Hidden")
def test_dynamic_gru(op):
    def layer(weights=ZRH, lengths=None, x=X, **attrs):
        w_x, w_h, b_x, b_h = weights
        if op == "DynamicGRUV2":
            return case(x, w_x, w_h, b_x, b_h, lengths, H0, **attrs)
        return case(x if isinstance(x, str) else x @ w_x + b_x, w_h, b_h, lengths, H0, **attrs)

    for lengths in (None, LENGTHS):
        y, _ = torch_layer("GRU", RZH, [H0], lengths)
        yield layer(RZH, lengths, gate_order="rzh").gives(y, *[None] * 5)
    yield layer(x=batch_first(X), time_major=False).gives(*map(batch_first, gru_by_steps()))
    yield layer(reset_after=False).gives(*gru_by_steps(False))
    backward = gru_by_steps(goes_on=GOES_ON, order=range(STEPS)[::-1])
    yield layer(lengths=LENGTHS, direction="REDIRECTIONAL").gives(*backward)
    yield layer(x=f"f32[t,2,{4 if op == 'DynamicGRUV2' else 9}]").infers(*["f32[t,2,3]"] * 6)
    yield layer(gate_order="hrz").fails("unsupported", "gate_order")
    yield layer(cell_clip=1.0).fails("unsupported", "cell_clip")


@cases("DynamicGRUV2Grad")
def test_dynamic_gru_grad(op):
    def gradient(saved, weights=RZH, x=X, dy=DY, **keywords):
        y, h, *gates = saved
        return case(x, *weights[:2], y, H0, h, dy, DH, *gates, **keywords)

    for lengths, saved in [(None, gru_by_steps()), (LENGTHS, gru_by_steps(goes_on=GOES_ON))]:
        expected = torch_layer("GRU", RZH, [H0], lengths, [DY, DH])
        yield gradient(saved, seq_length=lengths, gate_order="rzh").gives(*expected)
    parameters = [swapped(x, 0, 1, 3) for x in expected[:4]]
    yield gradient(saved, ZRH, seq_length=LENGTHS).gives(*parameters, *expected[4:])
    each = "f32[t,2,3]"
    yield gradient([each] * 6, x="f32[t,2,4]", dy=each).infers(
        "f32[4,9]", "f32[3,9]", "f32[9]", "f32[9]", "f32[t,2,4]", "f32[2,3]"
    )
    yield gradient(saved, reset_after=False).fails("unsupported", "reset_after")


@cases("RnnGenMaskV2")
def test_rnn_gen_mask(op):
    code = "tf.repeat(tf.transpose(tf.sequence_mask(n, len(x), x.dtype))[..., None], size, 2)"
    yield case(LENGTHS, X, 3).gives(tensorflow(code, n=LENGTHS, x=X, size=3))
    yield case("i32[n]", "f16[t,n,4]", 6).infers("f16[t,n,6]")
    yield case(LENGTHS[:1], X, 3).fails("shape-mismatch", "`seq_length`")
