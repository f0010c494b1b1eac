"""Every way of installing gives a package that runs the main job outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from support import ROOT

pytestmark = pytest.mark.full

# The routes from source test packaging, not speed, so they skip optimisation.
QUICK = [
    f"--config=profile.dev.package.ge-{crate}.opt-level=0"
    for crate in ("fourier", "kernels", "numerics", "prim")
]
FROM_SOURCE = {
    "MATURIN_PEP517_ARGS": " ".join(["--profile=dev", *QUICK]),
    "CARGO_TARGET_DIR": str(ROOT / "target/installs"),
    # pip unpacks each route afresh, with times that say nothing. When Cargo goes by the files'
    # contents, which is not yet stable, the routes share a crate just where its sources are equal.
    "RUSTC_BOOTSTRAP": "1",
    "CARGO_UNSTABLE_CHECKSUM_FRESHNESS": "true",
}
MACHINES = {"x86_64": "EM_X86_64", "aarch64": "EM_AARCH64"}
ARM_COMPILER = "aarch64-linux-gnu-gcc"
SYSTEM_LIBRARY = r"(lib(c|m|dl|rt|pthread|util|gcc_s)|ld-linux-(x86-64|aarch64))\.so\.\d"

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


def run_the_quickstart(python, folder, **settings):
    """Returns its dump."""
    shutil.copy(ROOT / "examples/quickstart.py", folder)
    assert output(*python, "quickstart.py", folder=folder, **settings).count("matches NumPy") == 2
    (dump,) = folder.glob("ge_onnx_*.pbtxt")
    return dump


def run_a_c_program(toolkit, folder, compiler="cc", emulator=()):
    """It must link and load with no Python about."""
    source = ROOT / "tests/language/programs/gradients.c"
    library = [f"-I{toolkit}/include", f"-L{toolkit}/lib", f"-Wl,-rpath,{toolkit}/lib", "-lge_capi"]
    output(compiler, source, "-o", "gradients", *library, folder=folder)
    assert output(*emulator, "./gradients", folder=folder).split() == ["12", "-4"]


def install_and_run(requirement, folder):
    """Returns the names of what the install brought with it."""
    python, command = folder / "venv/bin/python", folder / "venv/bin/ge"
    output(sys.executable, "-m", "venv", "venv", folder=folder)
    output(python, "-m", "pip", "install", requirement, folder=folder, **FROM_SOURCE)
    assert "Relu" in output(command, "show", run_the_quickstart([python], folder), folder=folder)
    output(command, "toolkit", "toolkit", folder=folder)
    run_a_c_program(folder / "toolkit", folder)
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


@pytest.fixture(scope="module")
def manylinux_wheel(tmp_path_factory):
    """Gives a processor's wheel: from the folder that `GE_WHEELS` names, or else a quick build."""
    given = os.environ.get("GE_WHEELS")
    folder = Path(given).resolve() if given else tmp_path_factory.mktemp("wheels")

    def wheel_for(processor):
        pattern = f"*{processor}.whl"
        if not given and not any(folder.glob(pattern)):
            options = ["--profile=dev", *QUICK, "--out", folder]
            output("bash", "scripts/wheels.sh", processor, *options, folder=ROOT)
        (wheel,) = folder.glob(pattern)
        return wheel

    return wheel_for


@pytest.mark.parametrize("processor", MACHINES)
def test_a_manylinux_wheel_asks_no_more_than_its_tag_says(processor, manylinux_wheel, tmp_path):
    wheel, tag = manylinux_wheel(processor), f"cp310-abi3-manylinux_2_28_{processor}"
    assert wheel.name.endswith(f"-{tag}.whl")
    shutil.unpack_archive(wheel, tmp_path, "zip")
    (description,) = tmp_path.glob("*.dist-info/WHEEL")
    assert re.findall(r"(?m)^Tag: (.*)", description.read_text()) == [tag]
    (extension,) = tmp_path.rglob("*.so*")
    with extension.open("rb") as stream:
        elf = ELFFile(stream)
        assert elf["e_machine"] == MACHINES[processor]
        for entry in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED"):
            assert re.fullmatch(SYSTEM_LIBRARY, entry.needed)
        needs = elf.get_section_by_name(".gnu.version_r").iter_versions()
        names = [version.name for _, versions in needs for version in versions]
        # A function that the old glibc lacks would be left with no version, and fail on loading.
        versions = elf.get_section_by_name(".gnu.version")
        unversioned = [
            symbol.name
            for number, symbol in enumerate(elf.get_section_by_name(".dynsym").iter_symbols())
            if (symbol["st_shndx"], symbol["st_info"]["bind"]) == ("SHN_UNDEF", "STB_GLOBAL")
            and versions.get_symbol(number)["ndx"] in ("VER_NDX_LOCAL", "VER_NDX_GLOBAL")
        ]
    assert max(int(name.split(".")[1]) for name in names if name.startswith("GLIBC_")) <= 28
    assert {name.lstrip("_")[:2] for name in unversioned} == {"Py"}, unversioned


def test_the_manylinux_wheel_of_this_processor_runs(manylinux_wheel, tmp_path):
    wheel = manylinux_wheel(os.uname().machine)
    assert install_and_run(wheel, tmp_path) == {"ge-rs", "numpy", "ml-dtypes"}


def test_the_arm_wheel_runs_on_the_oldest_glibc_and_python(manylinux_wheel, tmp_path):
    for tool in ("qemu-aarch64", ARM_COMPILER, "micromamba"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    arm, site = tmp_path / "arm", tmp_path / "site"
    create = ["micromamba", "create", "-qy", "--override-channels", "-c", "conda-forge", "-p", arm]
    packages = ["--platform=linux-aarch64", "python=3.10", "sysroot_linux-aarch64=2.28"]
    output(*create, *packages, folder=tmp_path)
    platforms = [f"--platform=manylinux{version}_aarch64" for version in ("_2_28", "2014")]
    options = [*platforms, "--python-version=3.10", "--only-binary=:all:", "--no-compile"]
    install = [sys.executable, "-m", "pip", "install", *options, "--target", site]
    output(*install, manylinux_wheel("aarch64"), folder=tmp_path)

    python = ["qemu-aarch64", "-L", arm / "aarch64-conda-linux-gnu/sysroot", arm / "bin/python"]
    there = {"folder": tmp_path, "PYTHONPATH": str(site)}
    asks_glibc = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert output(*python, "-c", asks_glibc, **there) == "glibc 2.28\n"
    assert "Relu" in output(
        *python, "-m", "ge", "show", run_the_quickstart(python, **there), **there
    )
    output(*python, "-m", "ge", "toolkit", "toolkit", **there)
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    run_a_c_program(tmp_path / "toolkit", tmp_path, ARM_COMPILER, emulator)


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
