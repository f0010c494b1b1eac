#!/usr/bin/env bash
# Prints the folder that holds a model exported by PyTorch, exporting it first if need be.
# Usage: export.sh NAME.
set -euo pipefail
script="$(dirname "$0")/export.py"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/ge-rs"
folder="$cache/exports/$1-$(cksum <"$script" | cut -d' ' -f1)"

if [ ! -d "$folder" ]; then
    python="$(bash "$(dirname "$0")/../../scripts/torch-python.sh")"
    mkdir -p "$cache/exports"
    partial="$(mktemp -d "$folder.XXXXXX")"
    trap 'rm -rf "$partial"' EXIT
    "$python" -I "$script" "$1" "$partial" >&2
    mv "$partial" "$folder"
fi
echo "$folder"
