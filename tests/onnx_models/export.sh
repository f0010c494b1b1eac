#!/usr/bin/env bash
# Prints the folder that holds a model exported by PyTorch, exporting it first if need be.
# Usage: export.sh NAME. GE_TORCH_PYTHON names a Python with PyTorch; without it, micromamba makes one.
set -euo pipefail
script="$(dirname "$0")/export.py"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/ge-rs"
folder="$cache/exports/$1-$(cksum <"$script" | cut -d' ' -f1)"

if [ ! -d "$folder" ]; then
    python="${GE_TORCH_PYTHON:-$cache/torch/bin/python}"
    if [ -z "${GE_TORCH_PYTHON:-}" ] && [ ! -e "$cache/torch/complete" ]; then
        rm -rf "$cache/torch"
        micromamba create -q -y -p "$cache/torch" -c conda-forge \
            python=3.11 pip pytorch-cpu=2.13 transformers=5.17 onnx >&2
        # The build on conda-forge is too old for this PyTorch.
        "$python" -m pip install -q onnxscript==0.7.2 >&2
        touch "$cache/torch/complete"
    fi
    mkdir -p "$cache/exports"
    partial="$(mktemp -d "$folder.XXXXXX")"
    trap 'rm -rf "$partial"' EXIT
    "$python" -I "$script" "$1" "$partial" >&2
    mv "$partial" "$folder"
fi
echo "$folder"
