"""The cases on which an outside reference is not believed, each with the reason."""

import numpy as np

from .case import is_float


def uses_more_than_the_plain_cell(c):
    return 4 in c.inputs or {"activations", "clip", "input_forget"} & c.attributes.keys()


def starts_before_the_first_going_backwards(c):
    if 4 not in c.inputs:
        return False
    lengths = np.take(c.inputs[0].shape, c.inputs.get(3, range(len(c.inputs[1]))))
    return ((c.inputs[4] < 0) & (c.inputs[1] < -lengths)).any()


def skips_cells_between_windows(c):
    kernel = c.attributes.get("kernel_shape") or c.inputs[1].shape[2:]
    is_same = c.attributes.get("auto_pad", "").startswith("SAME")
    return is_same and np.less(kernel, c.attributes.get("strides", 1)).any()


NEGATIVE_PADDING = (
    "AveragePool LpPool MaxPool",
    skips_cells_between_windows,
    "crops the image by a negative padding, which TensorFlow's SAME and its own `Conv` do not",
)


def mixes_types(c):
    return len({x.dtype for x in c.inputs.values()}) > 1


# By reference: the operators, which of their cases, and what it does with them.
FAULTS = {
    "evaluator": [
        NEGATIVE_PADDING,
        (
            "Attention",
            lambda c: (
                c.outputs == 4
                and c.attributes.get("softcap")
                and not c.attributes.get("qk_matmul_output_mode")
            ),
            "caps the scores of mode 0, which are the plain products",
        ),
        (
            "AveragePool",
            lambda c: c.attributes.get("ceil_mode") and c.attributes.get("count_include_pad"),
            "counts what hangs over the padding, unlike PyTorch and ONNX Runtime",
        ),
        (
            "BatchNormalization",
            lambda c: c.opset < 14,
            "blends in the batch's statistics, though a node with one output does not train",
        ),
        (
            "BatchNormalization",
            lambda c: c.outputs > 1 and mixes_types(c),
            "gives the running statistics the type of the data, not their own",
        ),
        (
            "Clip",
            lambda c: c.opset >= 11 and np.isinf(c.inputs[0].astype(float)).any(),
            "leaves infinities, where the default bounds are the ends of the type",
        ),
        (
            "ConvTranspose",
            lambda c: c.attributes["group"] > 1 and 2 in c.inputs,
            "adds the first group's bias to every group",
        ),
        (
            "GridSample",
            lambda c: (
                "cubic" in c.attributes.get("mode", "")
                and c.attributes.get("padding_mode") == "border"
            ),
            "differs from ONNX Runtime at some points beyond the border",
        ),
        (
            "GRU LSTM RNN",
            uses_more_than_the_plain_cell,
            "ignores `sequence_lens`, `clip`, `input_forget` and most `activations`",
        ),
        (
            "Hardmax LogSoftmax Softmax",
            lambda c: c.opset < 13,
            "has only the meaning of opset 13, along one axis",
        ),
        (
            "MaxPool",
            lambda c: (
                {*c.attributes.get("strides", [1]), *c.attributes.get("dilations", [1])} == {1}
            ),
            "with unit steps, misreads `pads` and counts positions within the padded image",
        ),
        (
            "MaxPool",
            lambda c: (
                c.attributes.get("auto_pad") == "SAME_LOWER"
                and np.mod(c.inputs[0].shape[2:], c.attributes.get("strides", 1)).any()
            ),
            "rounds the number of windows down, where the standard and ONNX Runtime round it up",
        ),
        (
            "ReduceSumSquare",
            lambda c: not is_float(c.dtype()),
            "widens 32-bit integers, as NumPy does",
        ),
        ("RoiAlign", lambda c: c.opset < 16, "shifts by half a pixel, which came with opset 16"),
        (
            "Slice",
            starts_before_the_first_going_backwards,
            "takes nothing, as NumPy does, where the standard clamps the start to 0",
        ),
        (
            "Unsqueeze",
            lambda c: c.opset < 13 and c.attributes["axes"] != sorted(c.attributes["axes"]),
            "adds the axes one by one, though they number those of the result",
        ),
    ],
    "runtime": [
        NEGATIVE_PADDING,
        (
            "Attention",
            lambda c: (
                4 in c.inputs
                and c.attributes.get("is_causal")
                and c.inputs[0].shape[-2] != c.inputs[1].shape[-2]
            ),
            "faces the last query to the last key, not the first to the first after the past",
        ),
        (
            "Attention",
            lambda c: c.outputs == 4 and c.attributes.get("qk_matmul_output_mode") == 2,
            "shows a hidden key's score as the lowest float, not as minus infinity",
        ),
        (
            "Clip",
            lambda c: c.opset == 11 and c.dtype() == np.float16 and np.isinf(c.inputs[0]).any(),
            "clips in float32, whose default bounds round to infinity in float16",
        ),
        (
            "ConvTranspose",
            skips_cells_between_windows,
            "gives fewer cells than the standard's length times the stride",
        ),
        (
            "ReduceLogSumExp",
            lambda c: not is_float(c.dtype()),
            "rounds each exponential to an integer before it sums them",
        ),
    ],
}


def overruled(case, reference):
    return any(case.op in ops.split() and holds(case) for ops, holds, _ in FAULTS[reference])
