#!/usr/bin/env bash
# Wraps rustc, and gives libFuzzer its counters in the crates that read and check a graph.
# Counters in the kernels would guide nothing, and slow both the build and each input.
case ${CARGO_PKG_NAME:-} in
    ge | ge-formats | ge-fuzz | ge-ir | ge-opdef | ge-ops | ge-prim)
        set -- "$@" -Cpasses=sancov-module \
            -Cllvm-args=-sanitizer-coverage-{level=3,inline-8bit-counters,pc-table,trace-compares}
        ;;
esac
exec "$@"
