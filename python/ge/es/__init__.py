"""The Eager-Style builder: a graph is written as calls of operator functions on tensors."""

from ge.es._custom import custom_kernel, custom_op
from ge.es._gradients import gradients
from ge.es._plugin_loader import get_plugin, list_plugins
from ge.es._prototypes import load_prototypes, parse_prototypes
from ge.es._scopes import attr_scope, control_dependency_scope, name_scope
from ge.es.graph_builder import GraphBuilder, InputType
from ge.es.tensor_holder import TensorHolder

__all__ = [
    "GraphBuilder",
    "InputType",
    "TensorHolder",
    "attr_scope",
    "control_dependency_scope",
    "custom_kernel",
    "custom_op",
    "get_plugin",
    "gradients",
    "list_plugins",
    "load_prototypes",
    "name_scope",
    "parse_prototypes",
]
