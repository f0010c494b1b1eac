"""One function for each operator, built in or from a plugin."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ge.es._builtin import *  # noqa: F403
else:
    from importlib import import_module as _import_module

    from ge._native import Operator as _Operator
    from ge.es import _builtin, _plugin_loader

    _FAMILY = {name: family for family, names in _builtin.NAMES.items() for name in names.split()}

    # A family is imported at the first use of one of its names. Finding plugins reads every
    # installed package's metadata, so that too waits for a name that needs it.
    def __getattr__(name: str) -> object:
        yields = any(map(_Operator.yields_to_users, (name, name.removesuffix("Output"))))
        if name in _FAMILY and not (yields and name in _plugin_loader.exports()):
            globals()[name] = getattr(_import_module(f"ge.es._families.{_FAMILY[name]}"), name)
            return globals()[name]
        if name == "__all__":
            return list(dict.fromkeys([*_FAMILY, *_plugin_loader.exports()]))
        if not name.startswith("__") and name in _plugin_loader.exports():
            return _plugin_loader.exports()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
