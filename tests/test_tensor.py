"""`Tensor`, `TensorDesc` and `Shape`."""

import pickle

import ml_dtypes
import numpy as np
import pytest

from ge.graph import DataType, Format, Placement, Shape, Tensor, TensorDesc
from support import f32


@pytest.mark.parametrize(
    "arguments, expected",
    [
        (([1, 2, 3, 4], None, DataType.DT_FLOAT, Format.FORMAT_ND, [2, 2]), f32([[1, 2], [3, 4]])),
        (([1, 2],), f32([1, 2])),
        (([5], None, DataType.DT_INT32, Format.FORMAT_ND, []), np.int32(5)),
        (([1, 0], None, DataType.DT_BOOL), np.array([True, False])),
        (([1.5], None, DataType.DT_BF16), np.array([1.5], ml_dtypes.bfloat16)),
        (([[1, 2]],), np.array([[1, 2]], np.int64)),
        (([[1, 2.5]],), f32([[1, 2.5]])),
        ((np.array([[1, 2], [3, 4]], ">u2").T,), np.array([[1, 3], [2, 4]], np.uint16)),
        ((np.ones(2), None, DataType.DT_FLOAT), f32([1, 1])),
        ((), f32(0)),
        ((None, None, DataType.DT_INT8, Format.FORMAT_ND, [2]), np.zeros(2, np.int8)),
    ],
)
def test_construction(arguments, expected):
    tensor = Tensor(*arguments)
    np.testing.assert_array_equal(tensor.numpy(), expected, strict=True)
    assert tensor.data == tensor.get_data() == expected.tolist()
    assert tensor.shape == tensor.get_shape() == list(expected.shape)
    assert tensor.placement == Placement.PLACEMENT_HOST


def test_a_raw_file(tmp_path):
    path = tmp_path / "x.bin"
    path.write_bytes(bytes([1, 0, 0, 1, 255, 255]))
    tensor = Tensor(file_path=path, data_type=DataType.DT_INT16, shape=[3, 1])
    assert tensor.data == [[1], [256], [-1]]
    with pytest.raises(ValueError, match="6 bytes"):
        Tensor(file_path=path)
    with pytest.raises(ValueError, match="not both"):
        Tensor([1], path)


@pytest.mark.parametrize(
    "arguments, error",
    [
        ({"data": [1, 2, 3], "shape": [2, 2]}, ValueError),
        ({"data": [1], "shape": [-1]}, ValueError),
        ({"data": [[1], [2, 3]]}, ValueError),
        ({"data": [300], "data_type": DataType.DT_UINT8}, ValueError),
        ({"data": [0.5], "data_type": DataType.DT_INT32}, TypeError),
        ({"data": ["1"]}, TypeError),
    ],
)
def test_refusals(arguments, error):
    with pytest.raises(error):
        Tensor(**arguments)


def test_setters_convert_and_never_reinterpret():
    tensor = Tensor([1, 2]).set_shape([2, 1]).set_format(Format.FORMAT_NC)
    assert tensor.set_data_type(DataType.DT_INT32).data == [[1], [2]]
    assert tensor.get_tensor_desc() == TensorDesc([2, 1], Format.FORMAT_NC, DataType.DT_INT32)
    assert Tensor().set_shape([2]).set_data_type(DataType.DT_BOOL).data == [False, False]


def test_it_copies_its_data_and_shares_its_own():
    array = f32([1, 2])
    tensor = Tensor(array)
    array[0] = 9
    for view in (np.asarray(tensor), np.from_dlpack(tensor)):
        assert np.shares_memory(view, tensor.numpy()) and view.tolist() == [1, 2]
    assert not np.shares_memory(np.array(tensor), tensor.numpy())
    assert str(pickle.loads(pickle.dumps(tensor))) == (
        "Tensor([1., 2.], DT_FLOAT, FORMAT_ND, shape=[2])"
    )


def test_the_origin_of_a_descriptor_follows_it_until_it_is_set():
    desc = TensorDesc().set_shape([1, 3]).set_format(Format.FORMAT_NC)
    assert (desc.origin_shape, desc.get_origin_format()) == ([1, 3], Format.FORMAT_NC)
    desc.set_origin_shape([3]).set_origin_format(Format.FORMAT_ND).set_shape([2])
    assert (desc.get_origin_shape(), desc.origin_format) == ([3], Format.FORMAT_ND)
    assert desc.set_data_type(DataType.DT_BOOL).get_data_type() == DataType.DT_BOOL


@pytest.mark.parametrize(
    "dims, size, unknown",
    [([], 1, False), ([2, 3], 6, False), ([0, 3], 0, False), ([2, -1], -1, True), ([-2], -1, True)],
)
def test_shape(dims, size, unknown):
    shape = Shape(dims)
    assert (shape, shape.get_shape_size(), shape.is_unknown_shape()) == (dims, size, unknown)
