"""One ONNX operator run by ONNX Runtime, as an outside opinion."""

import onnxruntime
from onnx import helper


def onnx_runtime(op, *inputs, outputs=1, opset=20, **attributes):
    """The result, or a list if there are several `outputs`. None is an absent input."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    feeds = {name: x for name, x in zip(names, inputs, strict=True) if name}
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    found = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)
    return found if outputs > 1 else found[0]


def relaid(x, source, target):
    """`x` with its axes moved from one layout, such as "NCHW", to another."""
    return x.transpose([source.index(letter) for letter in target]).copy()
