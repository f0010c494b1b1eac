"""One function for each operator, built in or from a plugin."""

from typing import TYPE_CHECKING

from ge.es import _builtin, _plugin_loader
from ge.es._builtin import *  # noqa: F403

# Finding plugins reads every installed package's metadata, so it waits for a name that needs it.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return list(dict.fromkeys([*_builtin.__all__, *_plugin_loader.exports()]))
        if not name.startswith("__") and name in _plugin_loader.exports():
            return _plugin_loader.exports()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
