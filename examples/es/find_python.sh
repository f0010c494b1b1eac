# Sourced by the scripts beside it. Sets $python to the first interpreter that has ge.

find_python() {
    local checkout
    checkout=$(dirname "${BASH_SOURCE[0]}")/../..
    for python in "${PYTHON:-python3}" "$checkout/.venv/bin/python"; do
        "$python" -c "import ge.es" 2>/dev/null && return
    done
    echo "error: Python cannot import ge. Install the package, or set PYTHON to one that has it." >&2
    return 1
}
