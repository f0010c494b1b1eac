"""Other libraries' tensors as feeds and constants."""

import ctypes
import subprocess

import ml_dtypes
import numpy as np
import pytest

import ge
from ge.es import GraphBuilder, InputType
from ge.es.all import Assign
from ge.graph import DataType, Tensor
from support import ROOT, f32, graph_of, succeed

X = f32([[1, -2, 3], [0.5, 8, -16]])


class Foreign:
    """Speaks only DLPack. NumPy makes the capsule, and bfloat16 is written into it afterwards."""

    def __init__(self, array, device=1):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self, **options):
        if self.array.dtype != ml_dtypes.bfloat16:
            return self.array.__dlpack__(**options)
        capsule = self.array.view(np.uint16).__dlpack__()
        signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        type_code_offset, bfloat = 20, 4
        ctypes.c_uint8.from_address(address + type_code_offset).value = bfloat
        return capsule


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int64])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[:, ::2], np.s_[:0]], ids=str)
def test_a_dlpack_tensor_is_a_feed_a_constant_and_a_tensor(dtype, view):
    array = X.astype(dtype)[view]
    graph = graph_of(lambda x: x + Foreign(array), 1, data_type=array.dtype)
    np.testing.assert_array_equal(ge.compile(graph)(Foreign(array))[0], array + array, strict=True)
    np.testing.assert_array_equal(Tensor(Foreign(array)).numpy(), array, strict=True)


def test_a_bfloat16_tensor_of_ours_is_still_read():
    array = X.astype(ml_dtypes.bfloat16)
    np.testing.assert_array_equal(Tensor(Tensor(array)).numpy(), array, strict=True)


def test_a_dlpack_tensor_is_written_in_place():
    builder, array = GraphBuilder("g"), X.copy()
    x = builder.create_input(0, type_str=InputType.REF_DATA)
    ge.compile(builder.build_and_reset([Assign(x, x * 2.0)]))(Foreign(array))
    np.testing.assert_array_equal(array, 2 * X)


def test_what_cannot_be_fed_is_named():
    compiled = ge.compile(graph_of(lambda x: -x, 1, data_type=DataType.DT_FLOAT))
    with pytest.raises(TypeError, match=r"input_0.*copy it to the CPU"):
        compiled(Foreign(X, device=2))
    with pytest.raises(ge.error.GeError, match="bfloat16"):
        compiled(Foreign(X.astype(ml_dtypes.bfloat16)))


WITH_PYTORCH = """
import torch, ge
from ge.es import GraphBuilder
from ge.graph import DataType as T
from ge.session import Session

for dtype, data_type in [(torch.float32, T.DT_FLOAT), (torch.bfloat16, T.DT_BF16)]:
    builder = GraphBuilder("g")
    graph = builder.build_and_reset([builder.create_input(0, data_type=data_type) * 2.0])
    session = Session()
    session.add_graph(0, graph)
    x = torch.randn(3, 4).to(dtype)
    views = [x.T, x[:, ::2], x[0, 0], x[:1].expand(5, 4), x._neg_view()]
    for feed in [x, torch.nn.Parameter(x), *views]:
        expected = (feed * 2).tolist()
        assert ge.compile(graph)(feed)[0].tolist() == expected
        assert session.run_graph(0, [feed])[0].data == expected
"""


@pytest.mark.full
def test_pytorch_s_tensors_are_feeds(tmp_path):
    python = subprocess.check_output(["bash", ROOT / "scripts/torch-python.sh"], text=True).strip()
    succeed([python, "-c", WITH_PYTORCH], tmp_path)
