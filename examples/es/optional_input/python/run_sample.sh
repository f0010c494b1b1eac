#!/usr/bin/env bash
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
source "$here/../../run_python_sample.sh"

run_python_sample normalization BatchNorm "$here/src/make_batchnorm_graph.py" "$@"
echo "[Success] sample executed successfully, pbtxt dump has been generated in current directory. This file starts with ge_onnx_ and can be opened in netron for display"
