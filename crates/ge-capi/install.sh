#!/usr/bin/env bash
# Builds the C library, and installs it with its headers, CMake package and pkg-config file.
set -euo pipefail

if [[ $# -lt 1 || $1 == -* ]]; then
    echo "usage: $0 PREFIX [CARGO_OPTION...]   (default: --release)" >&2
    exit 2
fi
prefix=$1
shift
crate=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

library=$(
    cargo build --manifest-path "$crate/Cargo.toml" "${@:---release}" \
        --message-format json-render-diagnostics |
        grep -oE '[^"]*/libge_capi\.(so|dylib)' | tail -n 1
)
version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$crate/../../Cargo.toml")

mkdir -p "$prefix/lib/cmake/ge" "$prefix/lib/pkgconfig"
cp -R "$crate/include" "$prefix"
install -m 755 "$library" "$prefix/lib"
for file in cmake/ge/geConfig.cmake cmake/ge/geConfigVersion.cmake pkgconfig/ge.pc; do
    sed "s/@VERSION@/$version/" "$crate/lib/$file" > "$prefix/lib/$file"
done
echo "installed ge $version in $prefix"
