#!/usr/bin/env bash
# Installs a release build of ge-rs and its peers in target/benchmarks, and runs the benchmark.
# Arguments go to `python -m benchmarks`, unless the first is `models`, `narrow`, `cliffs`,
# `primitives`, `operators` or `training`.
set -euo pipefail
cd -P "$(dirname "$0")/.."
venv=target/benchmarks/venv
[ -d "$venv" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet . -r benchmarks/requirements.txt
# Without its dependencies, which include a telemetry package.
"$venv/bin/pip" install --quiet --no-deps openvino
module=benchmarks
case "${1:-}" in models | narrow | cliffs | primitives | operators | training) module="benchmarks.$1" && shift ;; esac
exec "$venv/bin/python" -m "$module" "$@"
