#!/usr/bin/env bash
# Runs a command with the oldest Rust that Cargo.toml claims, which can build for x86-64 and Arm:
#     oldest-rust.sh cargo check
# micromamba fetches it into the user's cache, or else rustup does.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
version=$(sed -n 's/^rust-version = "\([0-9]*\.[0-9]*\).*/\1.0/p' "$root/Cargo.toml")
targets=({x86_64,aarch64}-unknown-linux-gnu)
# A folder of its own, so that neither compiler's build replaces the other's.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$root/target}/rust-$version

if command -v micromamba > /dev/null; then
    prefix=${XDG_CACHE_HOME:-$HOME/.cache}/ge-rs/rust-$version
    if [ ! -e "$prefix/complete" ]; then
        rm -rf "$prefix"
        packages=(rust "${targets[@]/#/rust-std-}")
        # What these depend on is a C compiler, and the system's will do.
        micromamba create -q -y -p "$prefix" -c conda-forge --override-channels --no-deps \
            "${packages[@]/%/==$version}" >&2
        touch "$prefix/complete"
    fi
    PATH=$prefix/bin:$PATH exec "$@"
elif command -v rustup > /dev/null; then
    rustup toolchain install "$version" --no-self-update --profile minimal \
        "${targets[@]/#/--target=}" >&2
    exec rustup run "$version" "$@"
fi
echo "error: fetching Rust $version needs rustup or micromamba" >&2
exit 1
