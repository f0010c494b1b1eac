import subprocess

import pytest

from .tools import CARGO_OPTIONS, ROOT


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """A folder with the C library installed in it."""
    folder = tmp_path_factory.mktemp("prefix")
    subprocess.run([ROOT / "crates/ge-capi/install.sh", folder, *CARGO_OPTIONS], check=True)
    return folder
