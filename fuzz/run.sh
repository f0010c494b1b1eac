#!/usr/bin/env bash
# Fuzzes one reader, or each in turn, under caps of memory and time:
#     run.sh [all|prototypes|air|ge_proto|ge_onnx|torchair|onnx] [SECONDS FOR EACH] [LIBFUZZER'S OPTIONS]
# Each run starts by replaying its corpus, and 0 seconds does only that.
# The seeds need a `python` that has `ge` and `onnx`.
# The build, the corpus, the logs and the inputs that failed stay in target/fuzz.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
readers=(prototypes air ge_proto ge_onnx torchair onnx)
chosen=${1:-all} seconds=${2:-600}
if [[ " all ${readers[*]} " != *" $chosen "* || ! $seconds =~ ^[0-9]+$ ]]; then
    echo "usage: run.sh [READER] [SECONDS], where READER is one of: all ${readers[*]}" >&2
    exit 2
fi
[ "$chosen" = all ] || readers=("$chosen")
limit=-max_total_time=$seconds
[ "$seconds" -gt 0 ] || limit=-runs=0

work=${CARGO_TARGET_DIR:-$here/../target}/fuzz
# The product's own versions of its dependencies.
cp "$here/../Cargo.lock" "$here"
RUSTC_WRAPPER=$here/instrument.sh cargo build --manifest-path "$here/Cargo.toml" --target-dir "$work"
if [ ! -e "$work/corpus/complete" ]; then
    python "$here/seed.py" "$work/corpus"
    touch "$work/corpus/complete"
fi

mkdir -p "$work"/{logs,failures}
status=0
for reader in "${readers[@]}"; do
    case $reader in prototypes | onnx) program=$reader ;; *) program=ge_file ;; esac
    log=$work/logs/$reader.log
    if "$work/debug/$program" "$work/corpus/$reader" "$limit" -rss_limit_mb=2048 -timeout=10 \
        -artifact_prefix="$work/failures/$reader-" "${@:3}" > "$log" 2>&1; then
        echo "$reader: passed: $(grep DONE "$log" | tail -n 1)"
    else
        tail -n 30 "$log" >&2
        echo "$reader: FAILED: to see it again, pass the file named above to $work/debug/$program"
        status=1
    fi
done
exit $status
