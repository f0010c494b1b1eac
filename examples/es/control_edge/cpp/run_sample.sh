#!/usr/bin/env bash
exec bash "$(dirname "${BASH_SOURCE[0]}")/../../run_cpp_sample.sh" "$(dirname "${BASH_SOURCE[0]}")" "$@"
