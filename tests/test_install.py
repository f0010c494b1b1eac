"""Every way of installing gives a package that runs the main job outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from support import ROOT

pytestmark = pytest.mark.full

# The routes from source test packaging, not speed, so they skip optimisation and share a cache.
QUICK = [f"--config=profile.dev.package.{crate}.opt-level=0" for crate in ("ge-kernels", "ge-prim")]
FROM_SOURCE = {
    "MATURIN_PEP517_ARGS": " ".join(["--profile=dev", *QUICK]),
    "CARGO_TARGET_DIR": str(ROOT / "target/installs"),
}

RUST_PROGRAM = """
fn main() -> ge::Result<()> {
    let builder = ge::es::GraphBuilder::new("double");
    let x = builder.create_input(0, ge::es::InputSpec::named("x"))?;
    builder.set_graph_output(&(&x + &x)?, 0)?;
    let graph = builder.build_and_reset()?;
    graph.dump_to_file(ge::DumpFormat::Onnx, "")?;
    println!("{:?}", ge::compile(&graph)?.run(&[ge::Tensor::vector(vec![1f32, 2.5])])?);
    Ok(())
}
"""


def output(*command, folder, **settings):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=clean | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_and_run(requirement, folder):
    """Returns the names of what the install brought with it."""
    python = folder / "venv/bin/python"
    output(sys.executable, "-m", "venv", "venv", folder=folder)
    output(python, "-m", "pip", "install", requirement, folder=folder, **FROM_SOURCE)
    shutil.copy(ROOT / "examples/quickstart.py", folder)
    assert output(python, "quickstart.py", folder=folder).count("matches NumPy") == 2
    (dump,) = folder.glob("ge_onnx_*.pbtxt")
    assert "Relu" in output(folder / "venv/bin/ge", "show", dump, folder=folder)
    listed = json.loads(output(python, "-m", "pip", "list", "--format=json", folder=folder))
    return {package["name"].replace("_", "-") for package in listed} - {"pip", "setuptools"}


def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return ROOT.as_uri(), output("git", "rev-parse", "HEAD", folder=ROOT).strip()


def test_the_wheel_is_portable_and_needs_only_numpy_and_ml_dtypes(tmp_path):
    output(sys.executable, "-m", "maturin", "build", "--release", "-o", tmp_path, folder=ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert "-cp310-abi3-" in wheel.name
    assert {"ge/py.typed", "ge/_native.pyi"} <= set(zipfile.ZipFile(wheel).namelist())
    settings = [ROOT / "Cargo.toml", ROOT / "pyproject.toml", *ROOT.glob(".cargo/*")]
    assert not any("target-cpu" in path.read_text() for path in settings)
    assert install_and_run(wheel, tmp_path) == {"ge-rs", "numpy", "ml-dtypes"}


def test_from_the_sdist(tmp_path):
    output(sys.executable, "-m", "maturin", "sdist", "-o", tmp_path, folder=ROOT)
    (sdist,) = tmp_path.glob("*.tar.gz")
    assert "ge-rs" in install_and_run(sdist, tmp_path)


def test_from_a_git_url(tmp_path):
    url, commit = git_url()
    assert "ge-rs" in install_and_run(f"git+{url}@{commit}", tmp_path)


def test_a_rust_program_that_depends_on_ge_by_git_url(tmp_path):
    url, commit = git_url()
    (tmp_path / "src").mkdir()
    (tmp_path / "src/main.rs").write_text(RUST_PROGRAM)
    (tmp_path / "Cargo.toml").write_text(
        '[package]\nname = "user"\nedition = "2024"\n'
        f'[dependencies]\nge = {{ git = "{url}", rev = "{commit}" }}\n'
        "[profile.dev]\ndebug = false\n"
    )
    assert output("cargo", "run", "-q", folder=tmp_path, **FROM_SOURCE) == "[float32[2] 2 5]\n"
    assert len(list(tmp_path.glob("ge_onnx_*_double.pbtxt"))) == 1


def test_cargo_install_gives_the_command(tmp_path):
    install = ["cargo", "install", "--debug", "--locked", "--path=crates/ge-cli", *QUICK]
    output(*install, "--root", tmp_path, folder=ROOT, **FROM_SOURCE)
    assert "Conv2D" in output(tmp_path / "bin/ge", "ops", folder=tmp_path)
