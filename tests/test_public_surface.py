"""Whatever is public is a promise, so a change to it must show as a change to tests/surface/.

After an intended change, `python tests/test_public_surface.py` writes the snapshots again.
"""

import enum
import importlib
import inspect
import pkgutil
import re
import sys

import pytest

import ge
from support import ROOT, succeed

SNAPSHOTS = ROOT / "tests" / "surface"
SPECIAL_METHODS = re.compile(
    r"__(init|call|r?(add|sub|mul|truediv|matmul)|neg|array|dlpack|dlpack_device)__"
)


def parameters(function):
    """The signature without annotations, whose text depends on the version of Python."""

    def show(p):
        default = p.default.name if isinstance(p.default, enum.Enum) else repr(p.default)
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**", p.KEYWORD_ONLY: "*:"}.get(p.kind, "")
        return stars + p.name + ("" if p.default is p.empty else f"={default}")

    found = inspect.signature(function).parameters.values()
    return f"({', '.join(show(p) for p in found if p.name != 'self')})"


def python_members(name, value):
    if isinstance(value, enum.EnumMeta):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in value)
    elif inspect.isclass(value) and hasattr(value, "_fields") and issubclass(value, tuple):
        yield f"{name}: {', '.join(value._fields)}"
    elif inspect.isclass(value):
        yield name
        for key in sorted(vars(value)):
            if not key.startswith("_") or SPECIAL_METHODS.fullmatch(key):
                yield from python_members(f"{name}.{key}", getattr(value, key))
    else:
        yield name + (parameters(value) if inspect.isroutine(value) else "")


def python_surface():
    """`*:` marks a keyword-only parameter. What has been listed before is only named."""
    names = ["ge", *(found.name for found in pkgutil.walk_packages(ge.__path__, "ge."))]
    seen = set()
    for module in (importlib.import_module(name) for name in sorted(names) if "._" not in name):
        for key in sorted(module.__all__):
            name, value = f"{module.__name__}.{key}", getattr(module, key)
            yield from [name] if id(value) in seen else python_members(name, value)
            seen.add(id(value))


def rust_items(path):
    """The items of a formatted file that rustdoc would show, each as its head and its body."""
    text = re.sub(r"(?m)^ *//.*\n", "", path.read_text(encoding="utf-8"))
    text = re.sub(r"(?ms)^( *)#\[doc\(hidden\)\]\n(?:\1[^\n]*[;}]\n|.*?^\1\};?\n)", "", text)
    item = r"(?ms)^((?:pub |impl\b)[^{;]*?(?:\[[^\]]*\][^{;]*?)*)(?:;|\{([^\n]*)\};?$|\{(.*?)^\})"
    return [(" ".join(head.split()), a + b) for head, a, b in re.findall(item, text)]


def rust_surface():
    """Crate `ge`, with the types that it takes from `ge-ir`."""
    crate = ROOT / "crates" / "ge" / "src"
    doors = [crate / "lib.rs", crate / "es" / "mod.rs", crate / "onnx.rs"]
    exported = set()
    for door in doors:
        for head, body in rust_items(door):
            if head.startswith("pub use"):
                names = re.findall(r"\w+", body) or [head.split("::")[-1]]
            else:
                names = re.findall(r"^pub (?:mod|type|fn) (\w+)", head)
            exported.update(names)
            yield from (f"{door.relative_to(crate)} exports {name}" for name in names)
    for path in sorted([*crate.rglob("*.rs"), *(ROOT / "crates/ge-ir/src").glob("*.rs")]):
        is_shadowed = path.parent.parent.name == "ge-ir" and path.stem in ("graph", "node", "order")
        for head, body in rust_items(path) if not is_shadowed else []:
            subject = re.search(r"(?:fn|struct|enum|trait|type|for|^impl(?:<.*?>)?) &?(\w+)", head)
            owner = re.search(r" for &?(\w+)", head) or subject
            if owner and (owner[1] in exported or path.parent.name == "all"):
                members = re.findall(r"(?m)^    (pub (?:const )?fn [^{]*|pub [^(].*)", body)
                members += re.findall(r"(?m)^    (\w+)", body) if " enum " in head else []
                if not head.startswith("impl") or " for " in head:
                    yield head
                yield from (f"{owner[1]}: {' '.join(member.split())}" for member in members)


def c_surface():
    """The declarations of the C and C++ headers. The generated functions follow Python's."""
    for header in sorted((ROOT / "crates/ge-capi/include").rglob("*.h*")):
        if "all" in header.stem or header.parent.name in ("es", "ops"):
            continue
        text = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", "", header.read_text(encoding="utf-8"))
        declaration = r"(?m)^(?:#define \w+|(?:class|struct|enum|typedef) [^{;]*|  ?  ?\w+ = \d+)"
        function = (
            r"^ {0,4}(?! |:|return|if|for|throw|while)[\w:<>,*& ]+[ *&][\w+*/=-]+\([^;{\\]*\)"
        )
        function += r"(?=;)" if header.name == "c_api.h" else r"(?= (?:const )?\{)"
        for found in re.findall(f"{declaration}|{function}", text):
            yield f"{header.name}: {' '.join(found.split())}"


def command_surface():
    def help_of(*words):
        return succeed([sys.executable, "-m", "ge", *words, "-h"], ROOT)

    commands = re.findall(r"(?m)^  ([a-z]+)  ", help_of())
    for words in [[], *([command] for command in commands if command != "help")]:
        usage = r"(?m)^Usage: .*|^ +(?:-\w, )?--[\w-]+(?: \S*<\S+)?|\[possible values: .*?\]"
        yield from (line.rstrip() for line in re.findall(usage, help_of(*words)))


SURFACES = {
    "python": python_surface,
    "rust": lambda: sorted(set(rust_surface())),
    "c": c_surface,
    "command": command_surface,
}


@pytest.mark.parametrize("name", SURFACES)
def test_the_surface_is_as_recorded(name):
    recorded = (SNAPSHOTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    assert list(SURFACES[name]()) == recorded, __doc__


def test_the_stubs_describe_the_extension(tmp_path):
    stubs = str(ROOT / "python")
    succeed([sys.executable, "-m", "mypy.stubtest", "ge._native"], tmp_path, MYPYPATH=stubs)


if __name__ == "__main__":
    SNAPSHOTS.mkdir(exist_ok=True)
    for name, surface in SURFACES.items():
        lines = "".join(f"{line}\n" for line in surface())
        (SNAPSHOTS / f"{name}.txt").write_text(lines, encoding="utf-8")
