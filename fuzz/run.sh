#!/usr/bin/env bash
# Fuzzes one reader under a memory cap: run.sh prototypes|air|ge_proto|ge_onnx|onnx [SECONDS]
set -euo pipefail
cd "$(dirname "$0")"
reader=$1
case $reader in prototypes | onnx) target=$reader ;; *) target=ge_file ;; esac
[ -d corpus ] || python seed.py
cargo fuzz run --fuzz-dir . --sanitizer none --debug-assertions "$target" "corpus/$reader" -- \
    -max_total_time="${2:-600}" -rss_limit_mb=2048 -timeout=10 -max_len=16384
