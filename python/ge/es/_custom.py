"""Operators that a program defines: compositions of other operators, and NumPy kernels."""

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ge import _native
from ge.es._prototypes import parse_prototypes
from ge.es._scopes import entered
from ge.es.graph_builder import GraphBuilder

Function: TypeAlias = Callable[..., Any]


def custom_op(prototype: str | Function) -> Callable[[Function], Function]:
    """Makes the decorated function the meaning of `prototype`, as a composition of operators.

    `prototype` is the text of one `REG_OP`, or a function from `load_prototypes`. The decorated
    function takes the inputs in order, as `TensorHolder`s, and by name whichever attributes it
    wants, or `owner_builder`. What it builds is inlined, inferred and fused like a built-in. The
    result of decorating is the operator's function.
    """
    generated, operator = _resolve(prototype)

    def decorate(body: Function) -> Function:
        call = _adapt(body, generated)

        def compose(inputs: list[Any], settings: list[Any], builder: GraphBuilder) -> list[Any]:
            with entered(None):
                return call(inputs, [*settings, builder])

        _native.define_composition(operator, compose)
        return _named_after(body, generated)

    return decorate


def custom_kernel(
    prototype: str | Function, *, infer: Function, gradient: Function | None = None
) -> Callable[[Function], Function]:
    """Makes the decorated function the meaning of `prototype`, as a kernel on NumPy arrays.

    It takes the inputs in order, and by name whichever attributes it wants. `infer` takes the same
    with a `TensorDesc` for each array, and returns a `TensorDesc` for each output. Before a run a
    size may be -1. At a run every size is known, and the kernel's results must fit.

    `gradient(dy, y, *inputs)` gives it a derivative, for `gradients`. It takes `TensorHolder`s,
    with a list each for `dy` and `y` if there are several outputs, and attributes by name. It adds
    operators, and returns the gradient by each input, or `None` for zeros.
    """
    generated, operator = _resolve(prototype)

    def decorate(kernel: Function) -> Function:
        call = _adapt(kernel, generated)

        def run(inputs: list[Any], settings: list[Any]) -> list[Any]:
            return [np.asarray(result) for result in call(inputs, settings)]

        _native.define_kernel(operator, _adapt(infer, generated), run)
        if gradient is not None:
            _native.define_gradient(operator, _adapt_gradient(gradient, generated))
        return _named_after(kernel, generated)

    return decorate


def _resolve(prototype: str | Function) -> tuple[Function, _native.Operator]:
    """The generated function of a prototype, and the operator that it calls."""
    is_text = isinstance(prototype, str)
    if isinstance(prototype, str):
        members = vars(parse_prototypes(prototype)).values()
        functions = [member for member in members if _operator_of(member)]
        if len(functions) != 1:
            raise ValueError(f"the text must hold one prototype, got {len(functions)}")
        prototype = functions[0]
    operator = _operator_of(prototype)
    if operator is None or not callable(prototype):
        raise TypeError(f"`prototype` must be REG_OP text or a generated function: {prototype!r}")
    if is_text:
        operator.without_header()
    # A built-in's own function must keep its meaning, so the definition gets a copy.
    text = operator.builtin_text()
    return _resolve(text) if text else (prototype, operator)


def _operator_of(function: object) -> _native.Operator | None:
    if not inspect.isfunction(function):
        return None
    # The function of a built-in operator that has grown names its longer prototype first.
    used = map(function.__globals__.get, reversed(function.__code__.co_names))
    return next((value for value in used if isinstance(value, _native.Operator)), None)


def _keywords(
    function: Function, generated: Function
) -> Callable[[int, list[Any]], dict[str, Any]]:
    """Picks, from the parameters that follow that many inputs, those that `function` takes."""
    names = list(inspect.signature(generated).parameters)
    parameters = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    return lambda inputs, settings: {
        name: value
        for name, value in zip(names[inputs:], settings, strict=False)
        if name in parameters or (takes_any and name != "owner_builder")
    }


def _adapt(function: Function, generated: Function) -> Callable[[list[Any], list[Any]], list[Any]]:
    """`function` over the lists that the engine has: the inputs, and the parameters after them."""
    wanted = _keywords(function, generated)

    def call(inputs: list[Any], settings: list[Any]) -> list[Any]:
        results = function(*inputs, **wanted(len(inputs), settings))
        if not isinstance(results, list | tuple):
            return [] if results is None else [results]
        groups = [result if isinstance(result, list) else [result] for result in results]
        return [member for group in groups for member in group]

    return call


def _adapt_gradient(gradient: Function, generated: Function) -> Function:
    """`gradient` over the engine's lists. It gives an entry for each tensor among the inputs."""
    wanted = _keywords(gradient, generated)

    def call(inputs: list[Any], settings: list[Any], ys: list[Any], dys: list[Any]) -> list[Any]:
        leading = (dys[0], ys[0]) if len(ys) == 1 else (dys, ys)
        found = gradient(*leading, *inputs, **wanted(len(inputs), settings))
        is_listed = isinstance(found, tuple if isinstance(inputs[0], list) else list | tuple)
        found = found if is_listed or len(inputs) > 1 else [found]
        if not isinstance(found, list | tuple) or len(found) != len(inputs):
            raise TypeError(f"it must return a gradient or None for each of {len(inputs)} inputs")
        members: list[Any] = []
        for given, result in zip(inputs, found, strict=True):
            if isinstance(given, list):
                members += [None] * len(given) if result is None else result
            elif given is not None:
                members.append(result)
        return members

    return call


def _named_after(function: Function, generated: Function) -> Function:
    generated.__doc__ = function.__doc__ or generated.__doc__
    return generated
