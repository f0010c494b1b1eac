"""Recurrent layers, attention and rotary embeddings."""

import numpy as np

from .precision import in_float64


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _recurrent(cell, states):
    """`cell(input's part, state's weights, their bias, *states)` gives the next states."""

    @in_float64
    def apply(x, w, r, b, lengths, *initial, direction, hidden_size):
        if len(lengths) != x.shape[1] or lengths.max(initial=0) > len(x):
            raise ValueError("the lengths do not fit")
        y = np.zeros((len(x), len(w), x.shape[1], hidden_size))
        last = np.zeros((states, *y.shape[1:]))
        last[: len(initial)] = np.reshape(initial, (len(initial), *y.shape[1:]))
        for way, row in np.ndindex(y.shape[1:3]):
            backwards = way == 1 or direction == "reverse"
            for step in range(int(lengths[row]))[:: -1 if backwards else 1]:
                input_bias, state_bias = np.split(b[way], 2)
                fed = w[way] @ x[step, row] + input_bias
                last[:, way, row] = cell(fed, r[way], state_bias, *last[:, way, row])
                y[step, way, row] = last[0, way, row]
        return y, *last

    return apply


def _lstm_cell(fed, r, bias, h, c):
    keep, show, forget, new = np.split(fed + r @ h + bias, 4)
    c = _sigmoid(forget) * c + _sigmoid(keep) * np.tanh(new)
    return _sigmoid(show) * np.tanh(c), c


def _gru_cell(fed, r, bias, h):
    update, reset, _ = np.split(_sigmoid(fed + r @ h + bias), 3)
    new = np.tanh(np.split(fed + r @ (reset * h) + bias, 3)[2])
    return [(1 - update) * new + update * h]


CommonLSTM, CommonGRU = _recurrent(_lstm_cell, 2), _recurrent(_gru_cell, 1)
OnnxRNN = _recurrent(lambda fed, r, bias, h: [np.tanh(fed + r @ h + bias)], 1)


@in_float64
def PromptFlashAttention(query, key, value, *, num_heads, scale_value, input_layout, sparse_mode):
    assert input_layout == "BNSD" and sparse_mode in (0, 2)
    if not 0 < num_heads == query.shape[1] == key.shape[1] == value.shape[1]:
        raise ValueError("the heads differ")
    weights = np.exp(query @ key.swapaxes(2, 3) * scale_value)
    weights = np.tril(weights) if sparse_mode == 2 else weights
    return weights / weights.sum(-1, keepdims=True) @ value


def IncreFlashAttention(query, key, value, *, num_key_value_heads, **attributes):
    if query.shape[2] != 1 or key[0].shape[1] != num_key_value_heads:
        raise ValueError("there is one query, and the key heads are stated")
    key, value = (x[0].repeat(query.shape[1] // num_key_value_heads, 1) for x in (key, value))
    return PromptFlashAttention(query, key, value, **attributes, sparse_mode=0)


def FusedInferAttentionScore(query, key, value, *, scale, **attributes):
    if query.shape[2] == 1:
        attributes["sparse_mode"] = 0  # One query position has no band.
    (y,) = PromptFlashAttention(query, *key, *value, scale_value=scale, **attributes)
    return y, np.zeros(1, np.float32)


@in_float64
def RotaryPositionEmbedding(x, cos, sin, mode=0):
    if mode == 0:
        a, b = np.split(x, 2, -1)
        return x * cos + np.concatenate([-b, a], -1) * sin
    return x * cos + np.stack([-x[..., 1::2], x[..., ::2]], -1).reshape(x.shape) * sin


RotaryMul = RotaryPositionEmbedding
