"""Runs the `ge` command and the compilers."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import ge

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).with_name("programs")
# The whole workspace, so that dependencies have the features that they were last built with.
CARGO_OPTIONS = ["--profile=dev", "--workspace", "--lib"]
STRICT = ["-Wall", "-Wextra", "-Werror"]
# Flags for the compiler, and a tool to run under. Valgrind sees inside the library too.
MEMORY_CHECK = (["-fsanitize=address,undefined", "-fno-sanitize-recover=all"], [])
if shutil.which("valgrind"):
    _LEAKS = ["--leak-check=full", "--errors-for-leak-kinds=definite", "--show-leak-kinds=definite"]
    MEMORY_CHECK = ([], ["valgrind", "-q", "--error-exitcode=9", *_LEAKS])
COMPILERS = {".c": ["cc", "-std=c99", "-pedantic"], ".cpp": ["c++", "-std=c++17"]}


def run(*command, status=0, python_path=(), env=None, **options):
    path = os.pathsep.join(map(str, [*python_path, Path(ge.__file__).resolve().parents[1]]))
    environment = {**os.environ, "PYTHONPATH": path, **(env or {})}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
    assert done.returncode == status, (done.stdout + done.stderr)[-6000:]
    return done


def ge_command(*words, **options):
    return run(sys.executable, "-m", "ge", *words, **options)


def compile_program(source, folder, prefix, *flags):
    """Builds a C or C++ program against the library installed in `prefix`."""
    library = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lge_capi"]
    program = folder / f"{source.stem}_{source.suffix[1:]}"
    run(*COMPILERS[source.suffix], *STRICT, *flags, f"-I{folder}", source, "-o", program, *library)
    return program


def run_rust(source, folder):
    """Builds and runs a program that uses crate `ge`."""
    built = run("cargo", "build", *CARGO_OPTIONS, "--message-format=json", cwd=ROOT).stdout
    files = [name for line in built.splitlines() for name in json.loads(line).get("filenames", [])]
    library = next(Path(name) for name in files if name.endswith("/libge.rlib"))
    (folder / "main.rs").write_text(source)
    links = ["--extern", f"ge={library}", "-L", f"dependency={library.parent / 'deps'}"]
    options = ["--edition=2024", "-Dwarnings", *links, "-o", folder / "main"]
    run("rustc", *options, folder / "main.rs", cwd=ROOT)
    return run(folder / "main", cwd=folder).stdout
