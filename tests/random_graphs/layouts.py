"""The layout in which the model of each operator reads an image, and how `ge` comes to know it."""

import functools
import inspect

from ge.es import TensorHolder
from ge.es import all as es
from ge.graph import Format
from operators.model import evaluate
from operators.peer import relaid

# The layouts of the operators that have a channel axis and no `data_format` that they read.
USUAL_LAYOUTS = {
    "NCHW": (
        "PRelu",
        "BN",
        "LRN",
        "GroupNorm",
        "Adaptive",
        "Global",
        "MaxPoolWith",
        "GridSample",
        "OnnxConv",
        "OnnxMaxPool",
        "OnnxAveragePool",
        "OnnxLpPool",
    ),
    "NHWC": ("ResizeBilinear", "ResizeNearest", "AscendDequant", "AscendRequant"),
}


@functools.cache
def _usual_layout(op):
    return next((layout for layout, stems in USUAL_LAYOUTS.items() if op.startswith(stems)), None)


@functools.cache
def _parameters(op):
    return inspect.signature(getattr(es, op)).parameters


def labelled(step, arguments):
    """The arguments, with an image and its filter labelled as the model of the step reads them."""
    parameters, layout = _parameters(step.op), _usual_layout(step.op)
    if layout is None and "data_format" in parameters:
        given = dict(zip(parameters, step.arguments, strict=False)) | step.keywords
        layout = given.get("data_format", parameters["data_format"].default)
    if layout is None:
        return arguments
    is_first = layout.startswith("NC") and step.op != "DepthwiseConv2D"
    filters = layout if is_first else "DHWCN" if "3D" in step.op else "HWCN"
    layouts = {"x": layout, "out_backprop": layout, "filter": filters}
    return [
        es.Identity(x).set_format(Format[f"FORMAT_{layouts[name]}"])
        if name in layouts and isinstance(x, TensorHolder)
        else x
        for name, x in zip(parameters, arguments, strict=False)
    ]


def evaluate_in(layout, op, *arguments, **attributes):
    """As `evaluate`, with the first operand and the first result in `layout`, if one is given."""
    usual = _usual_layout(op)
    if not (layout and usual):
        return evaluate(op, *arguments, **attributes)
    y, *others = evaluate(op, relaid(arguments[0], layout, usual), *arguments[1:], **attributes)
    return [relaid(y, usual, layout), *others]
