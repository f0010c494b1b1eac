#!/usr/bin/env bash
# Sets everything up and runs the Rust and Python tests.
set -- test
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
cargo test --workspace --locked
python -m pytest
