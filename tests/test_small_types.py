"""The 4-bit and 2-bit integers and the small floats, against `ml_dtypes`."""

import ml_dtypes as ml
import numpy as np
import pytest

import ge
from ge.error import GeError
from ge.es import GraphBuilder
from ge.es import all as es
from ge.graph import DataType, DumpFormat, Tensor
from support import graph_of

FLOATS = {
    ml.float8_e4m3fn: DataType.DT_FLOAT8_E4M3FN,
    ml.float8_e5m2: DataType.DT_FLOAT8_E5M2,
    ml.float8_e4m3fnuz: DataType.DT_FLOAT8_E4M3FNUZ,
    ml.float8_e5m2fnuz: DataType.DT_FLOAT8_E5M2FNUZ,
    ml.float8_e8m0fnu: DataType.DT_FLOAT8_E8M0,
    ml.float4_e2m1fn: DataType.DT_FLOAT4_E2M1,
}
INTEGERS = {
    ml.int4: DataType.DT_INT4,
    ml.uint4: DataType.DT_UINT4,
    ml.int2: DataType.DT_INT2,
    ml.uint2: DataType.DT_UINT2,
}
TYPES = FLOATS | INTEGERS


def every_value(kind):
    bits = (ml.finfo if kind in FLOATS else ml.iinfo)(kind).bits
    return np.arange(2**bits, dtype=np.uint8).view(kind)


def check(function, x, expected):
    """Fed and as a constant, on both evaluators."""
    builder = GraphBuilder("constant")
    constant = builder.build_and_reset([function(builder.create_const(x))])
    for graph, feeds in [(graph_of(function, 1, data_type=x.dtype), [x]), (constant, [])]:
        for optimize in (False, True):
            (found,) = ge.compile(graph, optimize=optimize)(*feeds)
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
            np.testing.assert_array_equal(found.astype(np.float64), expected.astype(np.float64))


@pytest.mark.parametrize("kind", TYPES)
def test_every_code_has_its_value(kind):
    x = np.tile(every_value(kind), 301)[1:]
    check(lambda x: es.Cast(x, DataType.DT_FLOAT), x, x.astype(np.float32))


@pytest.mark.parametrize("kind", FLOATS)
def test_a_cast_rounds_to_the_nearest_and_ties_to_even(kind):
    values = np.unique(every_value(kind).astype(np.float64))
    values = values[np.isfinite(values) & (np.abs(values) != 2.0**-127)]
    ties = ((values[1:] + values[:-1]) / 2).astype(np.float32)
    ends = [0, -0.0, np.inf, -np.inf, np.nan, min(values[-1] * 1.03, 3e38), 3e38, -1e30, 1e-36]
    x = np.float32([*values, *ties, *np.nextafter(ties, 0), *np.nextafter(ties, np.inf), *ends])
    check(lambda x: es.Cast(x, FLOATS[kind]), x, x.astype(kind))


@pytest.mark.parametrize("kind", INTEGERS)
def test_integers_wrap_and_floats_saturate(kind):
    x, info = np.arange(-20, 21, dtype=np.int32), ml.iinfo(kind)
    check(lambda x: es.Cast(x, INTEGERS[kind]), x, x.astype(kind))
    floats = np.float32([*x * 0.75, np.nan])
    whole = np.nan_to_num(floats).clip(info.min, info.max).astype(np.int8)
    check(lambda x: es.Cast(x, INTEGERS[kind]), floats, whole.astype(kind))


@pytest.mark.parametrize("kind", [ml.int4, ml.float4_e2m1fn, ml.float8_e5m2])
def test_elements_move(kind):
    x = every_value(kind)[:15].reshape(3, 5)

    def moved(x):
        return es.Gather(
            es.ConcatV2([es.Transpose(x, [1, 0]), es.Reshape(x, [5, 3])], 1), [4, 1, 2]
        )

    check(moved, x, np.concatenate([x.T, x.reshape(5, 3)], 1)[[4, 1, 2]])
    check(es.Identity, x, x)


def test_int4_lies_in_int32_from_the_lowest_bit_up():
    values = np.random.default_rng(0).integers(-8, 8, (3, 16))
    words = ((values.reshape(3, 2, 8) & 15) << np.arange(0, 32, 4)).sum(-1).astype(np.uint32)
    words, values = words.view(np.int32), values.astype(ml.int4)
    check(lambda x: es.Bitcast(x, DataType.DT_INT4, keep_dim=True), words, values)
    check(lambda x: es.Bitcast(x, DataType.DT_INT32), values.reshape(3, 2, 8), words)
    check(lambda x: es.Bitcast(x, DataType.DT_UINT4), values, values.view(ml.uint4))
    codes = every_value(ml.float8_e4m3fn)
    check(lambda x: es.Bitcast(x, DataType.DT_INT8), codes, codes.view(np.int8))


@pytest.mark.parametrize("kind", TYPES)
def test_a_constant_survives_every_file(kind, tmp_path):
    x, builder = np.tile(every_value(kind), 2)[:7], GraphBuilder("kept")
    assert Tensor(x).data_type == TYPES[kind]
    graph = builder.build_and_reset([es.Identity(builder.create_const(x))])
    graph.save_to_air(str(tmp_path / "0"))
    for number, form in enumerate([DumpFormat.kTxt, DumpFormat.kOnnx], 1):
        (tmp_path / str(number)).write_text(graph.dump_to_stream(form))
    for path in tmp_path.iterdir():
        loaded = ge.load(path)
        (constant,) = [node for node in loaded.get_all_nodes() if node.type == "Const"]
        for found in (ge.compile(loaded)()[0], constant.get_attr("value").numpy()):
            assert (found.dtype, found.tobytes()) == (x.dtype, x.tobytes())


def test_arithmetic_asks_for_a_cast():
    with pytest.raises(GeError, match=r"`x1` is int4.*cast it first"):
        graph_of(es.Add, 2, data_type=DataType.DT_INT4).check()
