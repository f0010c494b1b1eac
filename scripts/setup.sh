#!/usr/bin/env bash
# Builds the package into .venv, with the dependency groups given as arguments. Source it to
# stay in that environment.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

[ -x .venv/bin/python ] || python3 -m venv .venv
source .venv/bin/activate
export PYO3_PYTHON=$VIRTUAL_ENV/bin/python
python -m pip install --quiet "pip>=25.1" "maturin>=1.9,<2"
for group in "$@"; do python -m pip install --quiet --group "$group"; done
maturin develop --release --locked
python -m compileall -q python
