import numpy as np

from .arrays import i32, sample
from .harness import case, cases, const
from .peer import onnx_runtime


@cases("CommonLSTM", "CommonGRU")
def test_recurrent_layers(op):
    is_lstm = op == "CommonLSTM"
    gates, states = (4, 2) if is_lstm else (3, 1)
    x, lengths = sample((4, 3, 5)), np.array([4, 1, 2], i32)

    def operands(directions):
        w, r = (sample((directions, gates * 2, n), low=-1, high=1) for n in (5, 2))
        initial = [sample((directions, 3, 2), seed=seed) for seed in range(states)]
        peepholes = [sample((directions, 6))] if is_lstm else []
        return [x, w, r, sample((directions, gates * 4)), lengths, *initial, *peepholes]

    def row(inputs, **attributes):
        attributes["hidden_size"] = 2
        expected = onnx_runtime(op[6:], *inputs, outputs=1 + states, **attributes)
        return case(inputs[0], *map(const, inputs[1:]), **attributes).gives(*expected)

    yield row(operands(1)[:3])
    yield row(operands(1), clip=0.8)
    yield row(operands(1), direction="reverse")
    yield row(operands(2), direction="bidirectional")
    yield row(operands(2)[:4], direction="bidirectional")
    yield row(operands(1), **{"input_forget" if is_lstm else "linear_before_reset": 1})
    functions = ["HardSigmoid", "LeakyRelu", "Softsign"][: gates - 1]
    parameters = {"activation_alpha": [0.3, 0.1], "activation_beta": [0.4]}
    yield row(operands(1), activations=functions, **parameters)

    w, r = operands(1)[1:3]
    state = ["f32[1,b,2]"] * states
    yield case("f32[t,b,5]", w, r, hidden_size=2).infers("f32[t,1,b,2]", *state)
    nothing = np.zeros((0, 1, 3, 2), x.dtype), *[np.zeros((1, 3, 2), x.dtype)] * states
    yield case(x[:0], w, r, hidden_size=2).gives(*nothing)
    yield case(x, w, r, hidden_size=3).fails("shape-mismatch", "`w`")
    yield case(x, w, r, hidden_size=2, direction="up").fails("unsupported", "up")
    unknown = ["Sine"] * (gates - 1)
    yield case(x, w, r, hidden_size=2, activations=unknown).fails("unsupported", "Sine")
    yield case(x, w, r, None, lengths + 1, hidden_size=2).fails_to_run("index-out-of-range")
