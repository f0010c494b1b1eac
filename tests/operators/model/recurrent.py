"""ONNX's recurrent layers, with their default activations and a zero initial state."""

import numpy as np

from .precision import in_float64


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


def _layer(cell, states):
    """`cell` maps the input's share of the gates, `r`, its bias and the states to new states."""

    @in_float64
    def run(x, w, r, b, *, hidden_size, direction):
        y = np.zeros((len(x), len(w), x.shape[1], hidden_size))
        finals = []
        for lane in range(len(w)):
            state = [np.zeros(y.shape[2:])] * states
            input_bias, state_bias = np.split(b[lane], 2)
            for t in range(len(x))[:: -1 if lane or direction == "reverse" else 1]:
                state = cell(x[t] @ w[lane].T + input_bias, r[lane], state_bias, *state)
                y[t, lane] = state[0]
            finals.append(state)
        return y, *np.swapaxes(finals, 0, 1)

    return run


def _plain(gates, r, bias, h):
    return [np.tanh(gates + h @ r.T + bias)]


def _gru(gates, r, bias, h):
    (update, reset, new), (r_update, r_reset, r_new) = np.split(gates + bias, 3, 1), np.split(r, 3)
    update, reset = _sigmoid(update + h @ r_update.T), _sigmoid(reset + h @ r_reset.T)
    return [(1 - update) * np.tanh(new + (reset * h) @ r_new.T) + update * h]


def _lstm(gates, r, bias, h, c):
    admit, emit, keep, new = np.split(gates + h @ r.T + bias, 4, 1)
    c = _sigmoid(keep) * c + _sigmoid(admit) * np.tanh(new)
    return [_sigmoid(emit) * np.tanh(c), c]


OnnxRNN, CommonGRU, CommonLSTM = _layer(_plain, 1), _layer(_gru, 1), _layer(_lstm, 2)
