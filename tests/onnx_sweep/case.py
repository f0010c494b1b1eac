"""One node of an operator, drawn from a seed within what its schema allows."""

import random
from collections import defaultdict

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OLDEST_OPSET = 7
TYPES = {
    f"tensor({name.lower()})": helper.tensor_dtype_to_np_dtype(TensorProto.DataType.Value(name))
    for name in [
        "FLOAT",
        "FLOAT16",
        "BFLOAT16",
        "DOUBLE",
        "BOOL",
        "INT8",
        "INT16",
        "INT32",
        "INT64",
        "UINT8",
        "UINT16",
        "UINT32",
        "UINT64",
    ]
}
VERSIONS = defaultdict(set)
for _schema in onnx.defs.get_all_schemas_with_history():
    if _schema.domain == "" and not _schema.deprecated:
        VERSIONS[_schema.name].add(max(_schema.since_version, OLDEST_OPSET))


def is_float(dtype):
    return dtype.kind not in "iub"


class Case(random.Random):
    """A recipe calls `give` with each operand and attribute that the operator ever had."""

    def __init__(self, op, seed):
        super().__init__(f"{op} {seed}")
        self.op, self.opset = op, self.choice(sorted(VERSIONS[op]))
        self.schema = onnx.defs.get_schema(op, self.opset)
        self.numbers = np.random.default_rng(self.getrandbits(32))
        self.types = {c.type_param_str: self._type_of(c) for c in self.schema.type_constraints}
        self.inputs, self.attributes, self.outputs = {}, {}, self.schema.min_output

    def _type_of(self, constraint):
        allowed = [TYPES[name] for name in sorted(constraint.allowed_type_strs) if name in TYPES]
        # ONNX Runtime has most operators only in float32.
        if not allowed or (np.float32 in allowed and self.chance(0.4)):
            return np.dtype(np.float32)
        return self.choice(allowed)

    def chance(self, share=0.5):
        return self.random() < share

    def dtype(self, position=0):
        name = self.schema.inputs[min(position, len(self.schema.inputs) - 1)].type_str
        return self.types.get(name) or TYPES[name]

    def shape(self, least=0, most=4, empty=0.08):
        lengths = [self.randint(1, 4) for _ in range(self.randint(least, most))]
        if lengths and self.chance(empty):
            lengths[self.randrange(len(lengths))] = 0
        return lengths

    def broadcastable(self, shape):
        return [n if self.chance(0.7) else 1 for n in shape[self.randint(0, len(shape)) :]]

    def axis(self, rank):
        return self.randrange(-rank if self.opset >= 11 else 0, rank)

    def axes(self, rank, least=1):
        chosen = self.sample(range(rank), self.randint(min(least, rank), rank))
        return [axis - rank * (self.opset >= 11 and self.chance()) for axis in chosen]

    def values(self, shape, low=-3, high=3, position=0):
        """Eighths, which every float type holds, or whole numbers for that input's type."""
        dtype = self.dtype(position)
        if is_float(dtype):
            return self.numbers.integers(int(low * 8), int(high * 8) + 1, shape) / 8
        if dtype.kind == "b":
            return self.numbers.integers(0, 2, shape)
        low = max(low, 0) if dtype.kind == "u" else low
        return self.numbers.integers(int(np.ceil(low)), int(high) + 1, shape)

    def data(self, position, shape, low=-3, high=3):
        self.put(position, self.values(shape, low, high, position))

    def put(self, position, value):
        self.inputs[position] = np.asarray(value).astype(self.dtype(position))

    def has(self, name):
        return name in self.schema.attributes or any(x.name == name for x in self.schema.inputs)

    def give(self, **named):
        """Each as the attribute or the input of that name, if this opset has one."""
        positions = {x.name: k for k, x in enumerate(self.schema.inputs)}
        for name, value in named.items():
            if name in self.schema.attributes:
                self.attributes[name] = value
            elif name in positions:
                self.put(positions[name], value)

    def maybe(self, **named):
        """Leaves each at its default, or gives it one of its choices."""
        self.give(
            **{name: self.choice(choices) for name, choices in named.items() if self.chance()}
        )

    def model(self):
        """The model and its feeds. An input is a weight, or is fed with fixed or open lengths."""
        names = [
            f"x{k}" if k in self.inputs else "" for k in range(max(self.inputs, default=-1) + 1)
        ]
        outputs = [f"y{k}" for k in range(self.outputs)]
        node = helper.make_node(self.op, names, outputs)
        for name, value in self.attributes.items():
            kind = int(self.schema.attributes[name].type)
            node.attribute.append(helper.make_attribute(name, value, attr_type=kind))
        declared, weights, feeds = [], [], {}
        for position, value in sorted(self.inputs.items()):
            name = names[position]
            if position > 0 and self.chance():
                weights.append(numpy_helper.from_array(value, name))
                continue
            is_open = self.chance(0.4)
            shape = [f"{name}_{k}" if is_open else n for k, n in enumerate(value.shape)]
            number = helper.np_dtype_to_tensor_dtype(value.dtype)
            declared.append(helper.make_tensor_value_info(name, number, shape))
            feeds[name] = value
        returned = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph([node], self.op, declared, returned, weights)
        imports = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=imports, ir_version=10), feeds

    def __str__(self):
        inputs = {
            k: f"{x.dtype}{list(x.shape)}" + (f" {x.tolist()}" if x.size <= 8 else "")
            for k, x in sorted(self.inputs.items())
        }
        return f"{self.op}-{self.opset} {self.attributes} {inputs}"
