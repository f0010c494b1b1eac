"""Users' headers as Python modules and plugins, and the `gen` and `ops` commands."""

import inspect
import sys

import numpy as np
import pytest

import ge
from ge import _capi
from ge._capi import _lib_loader
from ge._capi import pyes_graph_builder_wrapper as wrapper
from ge.error import GeError
from ge.es import GraphBuilder, get_plugin, load_prototypes, parse_prototypes
from ge.graph import DataType

from .tools import PROGRAMS, ge_command, run

TRAPS = PROGRAMS / "traps.h"
BLEND = """
/** Mixes two tensors. */
REG_OP(Blend)
    .INPUT(left, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(right, TensorType({DT_FLOAT}))
    .OUTPUT(mix, TensorType({DT_FLOAT}))
    .ATTR(ratio, Float, 0.1f)
    .OP_END_FACTORY_REG(Blend)
"""


def defaults(function):
    return {name: p.default for name, p in inspect.signature(function).parameters.items()}


def test_a_prototype_without_an_implementation_builds_saves_and_is_named_by_check(tmp_path):
    ops = parse_prototypes(BLEND)
    assert ops.Blend.__doc__ == "Mixes two tensors."
    assert defaults(ops.Blend)["ratio"] == 0.1
    builder = GraphBuilder("g")
    builder.set_graph_output(ops.Blend(builder.create_input(0), ratio=0.5), 0)
    graph = builder.build_and_reset()
    graph.save_to_air(tmp_path / "g.air")
    assert ge.load(tmp_path / "g.air").find_node_by_name("Blend_0").get_attr("ratio") == 0.5
    with pytest.raises(GeError, match=r"(?s)unsupported.*test_prototypes\.py:\d+, Blend"):
        graph.check()


def test_a_restated_operator_follows_its_header_and_runs():
    ops = parse_prototypes("""
        REG_OP(LeakyRelu).INPUT(x, ALL).OPTIONAL_INPUT(later, ALL).OUTPUT(y, ALL)
            .ATTR(negative_slope, Float, 0.5).OP_END_FACTORY_REG(LeakyRelu)""")

    def graph(*extra):
        builder = GraphBuilder("g")
        builder.set_graph_output(ops.LeakyRelu(builder.create_input(0), *extra), 0)
        return builder.build_and_reset()

    assert ge.compile(graph())(np.float32([-4, 2]))[0].tolist() == [-2, 2]
    with pytest.raises(GeError, match="LeakyRelu"):
        graph(1.0).check()


def test_names_and_text_survive():
    ops = load_prototypes(TRAPS)
    assert ops.Quoted.__doc__.startswith("Quotes \"\"\" and ''', a backslash \\N \\u, the end */")
    assert defaults(ops.Quoted)["text"] == "\"); \\ */ ??/ \n\t{0} %s é'"
    assert defaults(ops.EveryType)["a_bytes"] == b'"\\'
    builder = GraphBuilder("g")
    x = ops.Sequence(ops.EveryType(owner_builder=builder))
    outputs = ops.Keywords(else_=x, self=x, inputs=x, ref_num=2, lambda_=3, inputs_attr=4)
    new, hidden, count, ref = outputs
    assert (new, hidden, count) == (outputs.new, outputs.output_hidden, outputs.count)
    assert len(ref) == 2
    node = builder.build_and_reset().find_node_by_name(new.name)
    assert [node.get_attr(name) for name in ("lambda", "inputs")] == [3, 4]
    assert node.get_attr("type") == DataType.DT_FLOAT


def test_an_operator_may_be_named_like_an_import():
    names = ["DataType", "Operator", "NamedTuple", "None", "float", "_op_DataType"]
    clauses = ".OUTPUT(a, ALL).OUTPUT(b, ALL).ATTR(t, Type, DT_INT8).ATTR(f, Float, INFINITY)"
    ops = parse_prototypes("".join(f"REG_OP({n}){clauses}.OP_END_FACTORY_REG({n})" for n in names))
    builder = GraphBuilder("g")
    for name in names:
        function = getattr(ops, "None_" if name == "None" else name)
        assert function(owner_builder=builder).b.name.startswith(name)


def test_folders_are_searched_and_a_file_is_read_once(tmp_path):
    (tmp_path / "deep").mkdir()
    header = tmp_path / "deep/blend.HPP"
    header.write_bytes(b"\xef\xbb\xbf// \xd6\xd0\r\n" + BLEND.replace("\n", "\r\n").encode())
    (tmp_path / "notes.txt").write_text("REG_OP(")
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    assert load_prototypes(tmp_path, str(header)).__all__ == ["Blend"]


def test_problems_name_their_place(tmp_path):
    with pytest.raises(GeError, match=r"holds no \.h"):
        load_prototypes(tmp_path)
    with pytest.raises(GeError, match=r"absent\.h"):
        load_prototypes(tmp_path / "absent.h")
    (tmp_path / "a.h").write_text(BLEND)
    (tmp_path / "b.h").write_text(BLEND)
    with pytest.warns(UserWarning, match=r"(?s)twice, first at .*a\.h:3.*b\.h:3:8"):
        assert load_prototypes(tmp_path).Blend
    with pytest.warns(UserWarning, match="unknown type `DT_FLAOT`"):
        assert parse_prototypes(BLEND.replace("DT_FLOAT", "DT_FLAOT", 1)).Blend


def test_an_attribute_without_a_default_is_zero_as_in_cpp():
    kinds = {"Int": 0, "Float": 0.0, "Bool": False, "String": "", "ListInt": [], "Type": 0}
    clauses = "".join(f".ATTR(a{kind}, {kind})" for kind in [*kinds, "Tensor"])
    ops = parse_prototypes(f"REG_OP(A).OUTPUT(y, ALL){clauses}.OP_END_FACTORY_REG(A)")
    builder = GraphBuilder("g")
    (node,) = builder.build_and_reset([ops.A(owner_builder=builder)]).get_all_nodes()
    assert {kind: node.get_attr(f"a{kind}") for kind in kinds} == kinds


@pytest.mark.parametrize(
    "bad",
    [
        "REG_OP(Bad).ATTR(a, Int, kSize).OP_END_FACTORY_REG(Bad)",
        "REG_OP(Bad).INPUT(x, TensorType({DT_FLOAT}).OP_END_FACTORY_REG(Bad)",
        'REG_OP(Bad).ATTR(a, String, "open).OP_END_FACTORY_REG(Bad)',
        "REG_OP(Bad).INPUT(x, ALL)",
    ],
)
def test_one_bad_prototype_does_not_hide_the_others(bad, tmp_path):
    (tmp_path / "ops.h").write_text("\n".join([BLEND, bad, BLEND.replace("Blend", "After")]))
    with pytest.warns(UserWarning) as caught:
        assert sorted(load_prototypes(tmp_path).__all__) == ["After", "Blend"]
    assert "ops.h:" in str(caught[0].message) and str(caught[-1].message).endswith(": Bad")
    done = ge_command("gen", tmp_path / "ops.h", "--lang", "c", "--out", tmp_path / "out")
    assert "Bad" in done.stderr and "After" in (tmp_path / "out/es_ops.h").read_text()


def test_the_wrapper_names_what_the_handles_are():
    builder = GraphBuilder("g")
    assert isinstance(builder._handle, wrapper.EsCGraphBuilder)
    assert isinstance(builder.create_input(0)._handle, wrapper.EsCTensorHolder)
    assert isinstance(builder.build_and_reset(), wrapper.EsCGraph)
    assert wrapper.esb_generated_lib is _lib_loader.get_generated_lib()


def test_the_generated_library_is_built_in():
    assert _capi.is_generated_lib_available()
    assert _capi.get_generated_lib().Relu.__name__ == "Relu"
    assert get_plugin("absent") is None


def test_importing_the_operators_does_not_search_for_plugins():
    program = """
import ge.es.all
from ge.es.all import Add
print(ge.es._plugin_loader._plugins.cache_info().misses)"""
    assert run(sys.executable, "-c", program).stdout == "0\n"


USE_PLUGINS = """
from ge.es import GraphBuilder, get_plugin, list_plugins
from ge.es.all import *
assert get_plugin("blend").Blend is Blend
print(list_plugins(), Blend(Relu(GraphBuilder("g").create_input(0))).name)
"""


def advertise(folder, name, source=None):
    """Leaves what pip would for the plugin `name`."""
    metadata = folder / f"{name}-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(f"[ge.es.plugins]\n{name} = es_{name}\n")
    if source:
        (folder / f"es_{name}.py").write_text(source)


def test_a_broken_plugin_warns_and_the_others_load(tmp_path):
    (tmp_path / "blend.h").write_text(BLEND)
    ge_command("gen", tmp_path / "blend.h", "--lang", "python", "--out", tmp_path)
    advertise(tmp_path, "blend")
    advertise(tmp_path, "absent")
    advertise(tmp_path, "angry", "raise RuntimeError('no device')")
    advertise(tmp_path, "boastful", "__all__ = ['Missing']")
    done = run(sys.executable, "-c", USE_PLUGINS, python_path=[tmp_path])
    assert done.stdout == "['blend'] Blend_1\n"
    assert all(word in done.stderr for word in ["'absent'", "no device", "'boastful'"])


def test_a_plugin_wins_over_a_built_in_that_came_after_it(tmp_path):
    advertise(tmp_path, "mine", "FFN = Relu = 'mine'")
    program = "from ge.es.all import FFN, Relu; print(FFN, Relu.__name__)"
    assert run(sys.executable, "-c", program, python_path=[tmp_path]).stdout == "mine Relu\n"


@pytest.mark.full
def test_a_generated_package_is_typed_and_installs_with_pip(tmp_path):
    package, site = tmp_path / "package", tmp_path / "site"
    (tmp_path / "blend.h").write_text(BLEND)
    ge_command("gen", tmp_path / "blend.h", TRAPS, "--lang", "python", "--out", package)
    run(sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", package / "es_blend")
    run(sys.executable, "-m", "pip", "install", "--target", site, package)
    assert (site / "es_blend/py.typed").exists()
    assert run(sys.executable, "-c", USE_PLUGINS, python_path=[site]).stdout.startswith("['blend']")


def test_gen_rewrites_its_own_files_and_keeps_others(tmp_path):
    command = ["gen", TRAPS, "--lang", "python", "--out", tmp_path]
    assert ge_command(*command).stdout == ge_command(*command).stdout
    (tmp_path / "pyproject.toml").write_text("[project]\n")
    assert "was not generated" in ge_command(*command, status=1).stderr
    assert (tmp_path / "pyproject.toml").read_text() == "[project]\n"


def test_gen_writes_nothing_for_a_faulty_header(tmp_path):
    header, out = tmp_path / "bad.h", tmp_path / "out"
    for text, message in [(BLEND.replace("Float,", "Flaot,"), "bad.h:7:18"), ("", "no REG_OP")]:
        header.write_text(text)
        assert message in ge_command("gen", header, "--lang", "c", "--out", out, status=1).stderr
    assert not out.exists()


def test_ops_lists_and_shows():
    assert "Conv2D " in ge_command("ops").stdout
    shown = ge_command("ops", "Split").stdout
    assert shown.startswith("Split(split_dim, x, y_num=None, num_split=None)")
    assert shown.endswith("It runs here.\n")
    assert "does not run here" in ge_command("ops", "Quoted", "--header", TRAPS).stdout
    assert "similar names: Conv2D" in ge_command("ops", "conv2d", status=1).stderr
