# Sourced by each sample's run_sample.sh: writes a header of some operators' prototypes, generates
# the module es_NAME from it, and runs a script.
# Usage: run_python_sample NAME "OPERATOR..." SCRIPT -t sample_and_run_python

source "$(dirname "${BASH_SOURCE[0]}")/find_python.sh"

run_python_sample() {
    local name=$1 operators=$2 script=$3
    shift 3
    if [[ $* != "-t sample_and_run_python" && $* != "--target sample_and_run_python" && $# != 0 ]]; then
        echo "usage: bash run_sample.sh -t sample_and_run_python" >&2
        return 2
    fi

    local python operator
    find_python
    generated=$(mktemp -d)
    trap 'rm -rf "$generated"' EXIT
    for operator in $operators; do
        "$python" -m ge ops "$operator" | sed -n '/^REG_OP(/,/OP_END_FACTORY_REG/p'
    done > "$generated/$name.h"
    "$python" -m ge gen "$generated/$name.h" --lang python --out "$generated"
    PYTHONPATH="$generated${PYTHONPATH:+:$PYTHONPATH}" "$python" "$script"
}
