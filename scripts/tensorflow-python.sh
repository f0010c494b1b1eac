#!/usr/bin/env bash
# Prints the path of a Python with TensorFlow. GE_TENSORFLOW_PYTHON names one; without it, one is
# made in the user's cache.
set -euo pipefail
prefix="${XDG_CACHE_HOME:-$HOME/.cache}/ge-rs/tensorflow"
wanted=tensorflow-cpu==2.22.1

if [ -z "${GE_TENSORFLOW_PYTHON:-}" ] && [ "$(cat "$prefix/complete" 2>/dev/null)" != "$wanted" ]; then
    rm -rf "$prefix"
    python3 -m venv "$prefix"
    "$prefix/bin/python" -m pip install -q "$wanted" >&2
    echo "$wanted" >"$prefix/complete"
fi
echo "${GE_TENSORFLOW_PYTHON:-$prefix/bin/python}"
