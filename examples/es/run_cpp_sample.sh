#!/usr/bin/env bash
# Builds and runs the C++ sample in the folder $1. Each sample's run_sample.sh calls this.
set -euo pipefail

sample=$1
if [[ $# -ne 3 || ($2 != -t && $2 != --target) || $3 != sample_and_run ]]; then
    echo "usage: bash run_sample.sh -t sample_and_run" >&2
    exit 2
fi

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
if ! cmake -S "$sample" -B "$build/sample" > /dev/null 2>&1; then
    source "$(dirname "${BASH_SOURCE[0]}")/find_python.sh"
    find_python
    "$python" -m ge toolkit "$build/prefix"
    cmake -S "$sample" -B "$build/sample" -DCMAKE_PREFIX_PATH="$build/prefix"
fi
cmake --build "$build/sample"
"$build/sample/sample"
echo "[Success] sample executed successfully, pbtxt dump generated in current directory." \
    "This file starts with ge_onnx_ and can be opened in netron for display"
