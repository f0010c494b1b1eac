"""Finds the operator packages that `ge gen` wrote and pip installed."""

import functools
import warnings
from types import ModuleType

ENTRY_POINT_GROUP = "ge.es.plugins"


def _exports_of(module: ModuleType) -> dict[str, object]:
    public = [name for name in vars(module) if not name.startswith("_")]
    return {name: getattr(module, name) for name in getattr(module, "__all__", public)}


@functools.cache
def _plugins() -> dict[str, ModuleType]:
    from importlib.metadata import entry_points  # Slow to import.

    plugins = {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            found = entry.load()
            module = found() if callable(found) else found
            _exports_of(module)
        except (Exception, SystemExit) as error:
            message = f"the plugin {entry.name!r} ({entry.value}) failed to load: {error!r}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            plugins[entry.name] = module
    return plugins


@functools.cache
def exports() -> dict[str, object]:
    """The plugins' functions by name. Of two with one name, the first plugin's is kept."""
    modules = reversed(_plugins().values())
    return {name: value for module in modules for name, value in _exports_of(module).items()}


def list_plugins() -> list[str]:
    """The names of the installed plugins that load, in alphabetical order."""
    return list(_plugins())


def get_plugin(name: str) -> ModuleType | None:
    """The module of the plugin `name`, or None if there is none."""
    return _plugins().get(name)
