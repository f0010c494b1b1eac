#!/usr/bin/env bash
# Builds manylinux_2_28 wheels into dist/, for the processors named or else for both:
#     wheels.sh [x86_64] [aarch64] [OPTIONS OF `maturin build`]
set -euo pipefail
cd "$(dirname "$0")/.."

processors=()
while [[ ${1:-} == x86_64 || ${1:-} == aarch64 ]]; do processors+=("$1") && shift; done
[ ${#processors[@]} -gt 0 ] || processors=(x86_64 aarch64)
[[ " $*" =~ \ (--profile|--release|-r) ]] || set -- --release "$@"
[[ " $*" =~ \ (--out|-o) ]] || set -- --out dist "$@"

tools=${XDG_CACHE_HOME:-$HOME/.cache}/ge-rs/wheel-tools
[ -x "$tools/bin/python" ] || python3 -m venv "$tools"
source "$tools/bin/activate"
unset PYO3_PYTHON
# Zig links against the symbols of an old glibc, for any processor.
python -m pip install --quiet --disable-pip-version-check "maturin>=1.12,<2" ziglang==0.15.2

for processor in "${processors[@]}"; do
    bash scripts/oldest-rust.sh maturin build --locked --zig --compatibility manylinux_2_28 \
        --target "$processor-unknown-linux-gnu" "$@"
done
