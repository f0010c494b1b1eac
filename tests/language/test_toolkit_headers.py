"""A whole toolkit's prototypes, printed from their catalogue in the spellings of real headers."""

import ast
import inspect
import itertools
import json
import re

import numpy as np
import pytest

from ge import _native
from ge.es import GraphBuilder, load_prototypes
from ge.graph import DataType

from .tools import COMPILERS, ROOT, STRICT, ge_command, run, run_rust

CATALOGUE = ROOT.parent / "shared/reference/operators.jsonl"
pytestmark = pytest.mark.skipif(not CATALOGUE.exists(), reason=f"{CATALOGUE} is absent")

PREFIXES = {"required": "", "optional": "OPTIONAL_", "dynamic": "DYNAMIC_"}
INTENDED = {
    "DT_FLOAT32": "DT_FLOAT",
    "DT_BFLOAT16": "DT_BF16",
    "DT_FLOAT64": "DT_DOUBLE",
    "float16": "DT_FLOAT16",
    "float32": "DT_FLOAT",
    "DI_UINT16": "DT_UINT16",
    "REALNUMBERTYPE": "RealNumberType",
    "DT_B16": "DT_BF16",
    "DT_RESOURSE": "DT_RESOURCE",
}
LISTS = [
    "TensorType({%s})",
    "ge::TensorType({%s})",
    "TensorType(%s)",
    "TensorType{%s}",
    "%s",
    "TensorType({%s)",
    "TensorType(%s})",
    "TensorType{(%s)}",
    "TensorType::({%s})",
]
GROUPS = ["%s", "%s()", "TensorType::%s()", "TensorType:%s()"]
COMMAS = [", ", ",", ", \\\n", "\n", " \N{FULLWIDTH COMMA} ", ", /* ) */ "]
CLAUSES = ["\n    .%s(%s)", "\n\t. %s (%s) \\", "\n\n    .%s(%s) // it's (odd\n"]


class Printer:
    """Goes round the spellings, so that each meets many prototypes."""

    def __init__(self):
        self.lists, self.groups, self.commas, self.clauses = map(
            itertools.cycle, [LISTS, GROUPS, [*COMMAS, ", "], CLAUSES]
        )
        self.floats = itertools.cycle(["%r", "%rf", "%.9e", "%r / 1"])

    def types(self, names, symbols=()):
        if names[0] in symbols:
            return f'"{names[0]}"'
        spelt = [name if name.startswith("D") else next(self.groups) % name for name in names]
        return next(self.lists) % next(self.commas).join(spelt + spelt[:1])

    def value(self, value, kind):
        if value in ([-2], [-1]):
            return "ge::UNKNOWN_RANK" if value == [-2] else "ge::UNKNOWN_SHAPE"
        if isinstance(value, list):
            return "{" + ", ".join(self.value(item, kind) for item in value) + "}"
        if isinstance(value, float):
            return str(int(value)) if value.is_integer() else next(self.floats) % value
        return "Tensor()" if value is None else value if "Type" in kind else json.dumps(value)

    def prototype(self, op):
        clauses = []
        for attr in op["attrs"]:
            head = f"{attr['name']}, {attr['type']}"
            default = f"{head}, {self.value(attr['default'], attr['type'])}"
            clauses.append(("REQUIRED_ATTR", head) if attr["required"] else ("ATTR", default))
        for side in "output", "input":
            for port in op[f"{side}s"]:
                arguments = f"{port['name']}, {self.types(port['types'], op['datatypes'])}"
                clauses.append((PREFIXES[port["kind"]] + side.upper(), arguments))
        clauses += [("DYNAMIC_" * g["dynamic"] + "GRAPH", g["name"]) for g in op["subgraphs"]]
        for name, types in op["datatypes"].items():
            promoted = isinstance(types, dict) and f"Promote({self.value(types['promote'], '')})"
            clauses.append(("DATATYPE", f"{name}, {promoted or self.types(types)}"))
        body = "".join(next(self.clauses) % clause for clause in clauses)
        name = op["type"]
        end = f"\n    .OP_END_FACTORY_REG({name}){';' * (len(name) % 2)}"
        return f'/**\n*@brief The "{name} (.\n*/\nREG_OP({name}){body}{end}\n'


@pytest.fixture(scope="module")
def catalogue():
    ops = [json.loads(line) for line in CATALOGUE.read_text().splitlines()]
    assert len(ops) == 1592
    return ops


@pytest.fixture(scope="module")
def headers(catalogue, tmp_path_factory):
    folder, printer = tmp_path_factory.mktemp("headers"), Printer()
    for i, (family, ops) in enumerate(itertools.groupby(catalogue, lambda op: op["family"])):
        body = "\n".join(map(printer.prototype, ops))
        text = f'#ifndef H{i}\n#define H{i}\n#include "graph/operator_reg.h"\n'
        text += f"namespace ge {{\n{body}}}\n#endif"
        line_end = "\r\n" if i % 3 == 0 else "\n"
        (folder / f"{family}.h").write_text(text, encoding="utf-8", newline=line_end)
    return folder


def expected_clauses(op):
    """Each clause as its keyword and the names in it, with an attribute's default left off."""

    def types(names):
        return list(dict.fromkeys(INTENDED.get(name, name) for name in names))

    for side in "input", "output":
        for port in op[f"{side}s"]:
            yield [PREFIXES[port["kind"]] + side.upper(), port["name"], *types(port["types"])]
    for graph in op["subgraphs"]:
        yield ["DYNAMIC_" * graph["dynamic"] + "GRAPH", graph["name"]]
    for attr in op["attrs"]:
        yield ["REQUIRED_" * attr["required"] + "ATTR", attr["name"], attr["type"]]
    for name, names in op["datatypes"].items():
        listed = ["Promote", *names["promote"]] if isinstance(names, dict) else types(names)
        yield ["DATATYPE", name, *listed]


def test_the_parser_gives_the_catalogue_back(catalogue, headers):
    source, warnings = _native.source_of_headers([str(headers)])
    assert warnings == []
    calls = re.findall(r"^_op_\w+ = Operator(\(.*\))$", source, re.MULTILINE)
    parsed = dict(map(ast.literal_eval, calls))
    assert len(parsed) == len(catalogue)
    for op in catalogue:
        clauses = re.split(r"(?<=\))\.", parsed[op["type"]])[1:-1]
        words = [re.findall(r"\w+", clause.replace("TensorType", "")) for clause in clauses]
        found = [clause[:3] if clause[0] == "ATTR" else clause for clause in words]
        assert found == list(expected_clauses(op)), op["type"]


def test_every_function_has_its_defaults_and_builds_a_node(catalogue, headers):
    module = load_prototypes(headers)
    inner = GraphBuilder("inner")
    inner.set_graph_output(inner.create_input(0), 0)
    subgraph = inner.build_and_reset()
    builder = GraphBuilder("everything")
    x = builder.create_input(0)
    samples = {"Int": 1, "Float": 1.0, "Bool": True, "String": "s", "Type": DataType.DT_FLOAT}
    for op in catalogue:
        function = getattr(module, op["type"])
        parameters = list(inspect.signature(function).parameters.values())[:-2]
        values = [[x] if port["kind"] == "dynamic" else x for port in op["inputs"]]
        values += [1 for port in op["outputs"] if port["kind"] == "dynamic"]
        values += [[subgraph] if graph["dynamic"] else subgraph for graph in op["subgraphs"]]
        arguments = {
            parameter.name: value for parameter, value in zip(parameters, values, strict=False)
        }
        for attr, parameter in zip(op["attrs"], parameters[len(values) :], strict=True):
            default, wanted = parameter.default, attr["default"]
            if default is parameter.empty:
                assert attr["required"]
                arguments[parameter.name] = samples.get(attr["type"], [])
            elif default is None:
                assert attr["name"] in ("N", "num", "num_split") or attr["type"] == "Tensor"
            elif "Float" in attr["type"]:
                assert np.array_equal(np.float32(default), np.float32(wanted))
            else:
                assert (default.name if attr["type"] == "Type" else default) == wanted
        function(**arguments, owner_builder=builder, node_name=f"the_{op['type']}")
    graph = builder.build_and_reset()
    assert all(graph.find_node_by_name(f"the_{op['type']}").type == op["type"] for op in catalogue)


@pytest.mark.full
def test_generated_rust_compiles(headers, tmp_path):
    ge_command("gen", headers, "--lang", "rust", "--name", "toolkit", "--out", tmp_path)
    program = """mod es_toolkit;
        fn main() {
            let builder = ge::es::GraphBuilder::new("g");
            print!("{}", es_toolkit::Lgamma(1.0).owner_builder(&builder).build().unwrap().name());
        }"""
    assert run_rust(program, tmp_path).startswith("Lgamma_")


@pytest.mark.full
def test_generated_c_and_cpp_and_the_headers_themselves_compile(headers, tmp_path):
    for language in "c", "cpp":
        ge_command("gen", headers, "--lang", language, "--name", "toolkit", "--out", tmp_path)
    sources = {
        "functions.c": [tmp_path / "es_toolkit.h"],
        "functions.cpp": [tmp_path / "es_toolkit.h", tmp_path / "es_toolkit.hpp"],
        "classes.cpp": sorted(headers.iterdir()),
    }
    for name, included in sources.items():
        source = tmp_path / name
        source.write_text("".join(f'#include "{path}"\n' for path in included))
        flags = [*STRICT, "-fsyntax-only", f"-I{ROOT}/crates/ge-capi/include"]
        run(*COMPILERS[source.suffix], *flags, source)
