#!/usr/bin/env bash
# Runs the kernel tests for 64-bit Arm under emulation.
# Needs Debian's gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
export GE_RS_ISA=neon
tests=(bash scripts/oldest-rust.sh cargo test -p ge-kernels --locked --target aarch64-unknown-linux-gnu)
QEMU_CPU=neoverse-n1 "${tests[@]}" --lib --tests "$@"
# Without the dot product, only the int8 kernels differ.
QEMU_CPU=cortex-a72 "${tests[@]}" --test it "$@" -- int8::
