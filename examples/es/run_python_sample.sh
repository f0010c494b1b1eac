# Sourced by each sample's run_sample.sh: generates the ES interface of a header, then runs a script.
# Usage: run_python_sample HEADER SCRIPT -t sample_and_run_python

run_python_sample() {
    local header=$1 script=$2
    shift 2
    if [[ $* != "-t sample_and_run_python" && $* != "--target sample_and_run_python" && $# != 0 ]]; then
        echo "usage: bash run_sample.sh -t sample_and_run_python" >&2
        return 2
    fi

    local root python
    root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
    for python in "${PYTHON:-python3}" "$root/.venv/bin/python" ""; do
        if [[ -z $python ]]; then
            echo "error: Python cannot import ge. Install it with: pip install $root" >&2
            return 1
        fi
        "$python" -c "import ge.es" 2>/dev/null && break
    done

    generated=$(mktemp -d)
    trap 'rm -rf "$generated"' EXIT
    "$python" -m ge gen "$root/crates/ge-ops/prototypes/$header" --lang python --out "$generated"
    PYTHONPATH="$generated${PYTHONPATH:+:$PYTHONPATH}" "$python" "$script"
}
