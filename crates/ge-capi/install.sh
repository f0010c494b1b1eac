#!/usr/bin/env bash
# Builds the C library, and installs it with its headers, CMake package and pkg-config file, and
# under the folders and names of GE's toolkit.
set -euo pipefail

if [[ $# -lt 1 || $1 == -* ]]; then
    echo "usage: $0 PREFIX [CARGO_OPTION...]   (default: --release)" >&2
    exit 2
fi
prefix=$1
shift
crate=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
bash "$crate/lay-out.sh" "$prefix"

library=$(
    cargo build --manifest-path "$crate/Cargo.toml" "${@:---release}" \
        --message-format json-render-diagnostics |
        grep -oE '[^"]*/libge_capi\.(so|dylib)' | tail -n 1
)
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$crate/../../Cargo.toml")

bash "$crate/lay-out.sh" "$prefix" "$library" "$version"
