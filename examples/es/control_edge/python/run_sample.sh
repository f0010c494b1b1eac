#!/usr/bin/env bash
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
source "$here/../../run_python_sample.sh"

run_python_sample state "AssignAdd Identity" "$here/src/make_control_edge_graph.py" "$@"
echo "[Success] sample executed successfully, pbtxt dump generated in current directory. This file starts with ge_onnx_ and can be opened in netron for display"
