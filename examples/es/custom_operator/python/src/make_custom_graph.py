"""Two operators of your own: one composed of others, and one computed by NumPy."""

import numpy as np
from numpy.typing import NDArray

import ge
from ge.es import GraphBuilder, TensorHolder, custom_kernel, custom_op
from ge.es.all import Tanh
from ge.graph import TensorDesc


@custom_op("""
REG_OP(SoftCap)
    .INPUT(x, TensorType::FloatingDataType())
    .OUTPUT(y, TensorType::FloatingDataType())
    .ATTR(cap, Float, 30.0)
    .OP_END_FACTORY_REG(SoftCap)
""")
def SoftCap(x: TensorHolder, cap: float) -> TensorHolder:
    return Tanh(x / cap) * cap


@custom_kernel(
    """
    REG_OP(RowMedian)
        .INPUT(x, TensorType({DT_FLOAT}))
        .OUTPUT(y, TensorType({DT_FLOAT}))
        .OP_END_FACTORY_REG(RowMedian)
    """,
    infer=lambda x: TensorDesc(x.shape[:-1], data_type=x.data_type),
)
def RowMedian(x: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.median(x, axis=-1))


builder = GraphBuilder("custom_operator")
x = builder.create_input(0, name="x", shape=["batch", 3])
graph = builder.build_and_reset([RowMedian(SoftCap(x, cap=2.0))])

[medians] = ge.compile(graph)([[9, 1, 3], [-4, 0, 4]])
np.testing.assert_allclose(medians, np.tanh([1.5, 0]) * 2, rtol=1e-6)
print(graph)
