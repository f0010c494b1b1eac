#!/usr/bin/env bash
# Sets everything up, then builds, checks, dumps and runs a graph.
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
DUMP_GRAPH_PATH=target/dumps python examples/quickstart.py
