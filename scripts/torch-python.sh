#!/usr/bin/env bash
# Prints the path of a Python with PyTorch, torchvision, timm, transformers and onnxscript.
# GE_TORCH_PYTHON names one; without it, micromamba makes one in the user's cache.
set -euo pipefail
prefix="${XDG_CACHE_HOME:-$HOME/.cache}/ge-rs/torch"
from_conda=(python=3.11 pip pytorch-cpu=2.13 'torchvision=*=cpu*' transformers=5.17 onnx)
# conda-forge's onnxscript is too old for this PyTorch.
from_pypi=(onnxscript==0.7.2 timm==1.0.31)
wanted="${from_conda[*]} ${from_pypi[*]}"

if [ -z "${GE_TORCH_PYTHON:-}" ] && [ "$(cat "$prefix/complete" 2>/dev/null)" != "$wanted" ]; then
    rm -rf "$prefix"
    micromamba create -q -y -p "$prefix" -c conda-forge "${from_conda[@]}" >&2
    "$prefix/bin/python" -m pip install -q "${from_pypi[@]}" >&2
    echo "$wanted" >"$prefix/complete"
fi
echo "${GE_TORCH_PYTHON:-$prefix/bin/python}"
