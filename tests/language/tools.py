"""Runs the `ge` command and the compilers."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import ge

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(__file__).with_name("programs")
STRICT = ["-Wall", "-Wextra", "-Werror"]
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
    """Builds a C or C++ program with the flags that pkg-config gives."""
    search = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    library = shlex.split(run("pkg-config", "--cflags", "--libs", "ge", env=search).stdout)
    program = folder / f"{source.stem}_{source.suffix[1:]}"
    run(*COMPILERS[source.suffix], *STRICT, *flags, f"-I{folder}", source, "-o", program, *library)
    return program


def run_rust(source, folder):
    """Runs a program that depends on crate `ge`, reusing this repository's compiled crates."""
    manifest = folder / "Cargo.toml"
    manifest.write_text(
        '[package]\nname = "generated-check"\nedition = "2024"\n'
        '[[bin]]\nname = "generated-check"\npath = "main.rs"\n'
        f'[dependencies]\nge = {{ path = "{ROOT}/crates/ge" }}\n[workspace]\n'
        + "[profile.dev]"
        + (ROOT / "Cargo.toml").read_text().partition("[profile.dev]")[2]
    )
    (folder / "Cargo.lock").write_bytes((ROOT / "Cargo.lock").read_bytes())
    (folder / "main.rs").write_text(source)
    target = os.environ.get("CARGO_TARGET_DIR", ROOT / "target")
    return run("cargo", "run", "--manifest-path", manifest, "--target-dir", target, cwd=ROOT).stdout
