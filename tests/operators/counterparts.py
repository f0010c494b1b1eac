"""Results of TensorFlow, PyTorch and SciPy, read from the tables in `recorded/`.

    y = torch("torch.cdist(a, b, p)", a=a, b=b, p=3.0)
    values, indices = tensorflow("tf.raw_ops.TopKV2(input=x, k=k)", x=x, k=2)

The text is Python, and its last expression gives the result: an array or, if there are several, a
flat list of them. Arrays among the names arrive as the library's tensors. `np`, and the library as
`tf`, as `torch`, `F` and `torchvision`, or as `scipy`, are imported.

With `GE_RECORD=1`, a call that its module's table lacks is run and added. The slow checks run every
call again, and `python -m operators.counterparts`, in `tests/`, writes the tables afresh.
"""

import base64
import functools
import hashlib
import importlib
import inspect
import json
import os
import pickle
import subprocess
import sys
import textwrap
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
RECORDED = HERE / "recorded"
# Every call so far, in order.
CALLS = []


@dataclass(frozen=True)
class Call:
    library: str
    code: str
    names: dict
    module: str = ""

    def run(self):
        return self._ask(0)[0]

    def timed(self, rounds):
        """The results, and the least time of several runs on one thread."""
        return self._ask(rounds)

    def _ask(self, rounds):
        worker = _worker(self.library)
        pickle.dump((self.code, _portable(self.names), rounds), worker.stdin)
        worker.stdin.flush()
        if not worker.stdout.peek(1):
            _worker.cache_clear()
            raise RuntimeError(f"{self.library} dies on {self.code}")
        answer = pickle.load(worker.stdout)
        if isinstance(answer, str):
            raise RuntimeError(f"{self.library} fails on {self.code}:\n{answer}")
        return [_array(*packed) for packed in answer[0]], answer[1]

    def identity(self):
        """A digest of all but the floats, and sums of those, which may differ by a rounding."""
        sums = []

        def outline(value):
            if isinstance(value, list | tuple):
                return [outline(member) for member in value]
            if not isinstance(value, np.ndarray | np.generic):
                return repr(value)
            if value.dtype.kind in "iub":
                return value.dtype.name, value.shape, value.tobytes().hex()
            flat = np.nan_to_num(np.ravel(value).astype(complex), nan=3, posinf=5, neginf=-7)
            tame = np.arcsinh(flat.real) + np.arcsinh(flat.imag) / 2
            sums.append(round(float(tame @ np.cos(np.arange(tame.size))), 9))
            return value.dtype.name, value.shape

        text = repr((self.library, self.code, [(k, outline(v)) for k, v in self.names.items()]))
        return hashlib.sha256(text.encode()).hexdigest()[:12], sums


def _array(dtype, shape, data):
    return np.frombuffer(data, dtype).reshape(shape).copy()


def _portable(value):
    """Arrays as bytes, since the libraries' environments may have other versions of NumPy."""
    if isinstance(value, dict):
        return {name: _portable(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_portable, value))
    if isinstance(value, np.ndarray | np.generic):
        return {"dtype": value.dtype.name, "shape": value.shape, "data": value.tobytes()}
    return value


@functools.cache
def _worker(library):
    script = HERE.parents[1] / "scripts" / f"{library}-python.sh"
    python = sys.executable
    if script.exists():
        python = subprocess.check_output(["bash", script], text=True).strip()
    command = [python, "-I", HERE / "counterpart_worker.py", library]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def _line(call, results):
    digest, sums = call.identity()
    packed = [
        [y.dtype.name, y.shape, base64.b64encode(zlib.compress(y.tobytes())).decode()]
        for y in results
    ]
    return json.dumps([digest, sums, packed], separators=(",", ":")) + "\n"


@functools.cache
def _table(module):
    path, table = RECORDED / f"{module}.jsonl", {}
    for line in path.read_text().splitlines() if path.exists() else []:
        digest, sums, packed = json.loads(line)
        table.setdefault(digest, []).append((sums, packed))
    return table


def recorded(call):
    """The results in the table, or None."""
    digest, sums = call.identity()
    entries = _table(call.module).get(digest, [])
    distances = [np.abs(np.subtract(known, sums)).max(initial=0) for known, _ in entries]
    if not entries or min(distances) > 1e-5:
        return None
    _, packed = entries[np.argmin(distances)]
    return [_array(t, shape, zlib.decompress(base64.b64decode(data))) for t, shape, data in packed]


def _result(library, code, names):
    caller = Path(inspect.currentframe().f_back.f_back.f_code.co_filename)
    call = Call(library, textwrap.dedent(code).strip(), names, caller.stem.removeprefix("test_"))
    CALLS.append(call)
    results = recorded(call)
    if results is None:
        assert os.environ.get("GE_RECORD"), f"not recorded; run with GE_RECORD=1: {call.code}"
        results = call.run()
        with (RECORDED / f"{call.module}.jsonl").open("a") as table:
            table.write(_line(call, results))
        _table.cache_clear()
    return results[0] if len(results) == 1 else results


def tensorflow(code, /, **names):
    return _result("tensorflow", code, names)


def torch(code, /, **names):
    return _result("torch", code, names)


def scipy(code, /, **names):
    return _result("scipy", code, names)


def rows_with_calls():
    """Each row of each operator's tables, with the calls that were made since the row before."""
    for module in sorted(HERE.glob("test_*.py")):
        importlib.import_module(f".{module.stem}", __package__)
    for op, table in importlib.import_module(".harness", __package__).TABLES:
        with np.errstate(all="ignore"):
            start = len(CALLS)
            for row in table(op):
                yield op, row, CALLS[start:]
                start = len(CALLS)


def rewrite_tables():
    list(rows_with_calls())
    tables = {}
    for call in CALLS:
        tables.setdefault(call.module, {})[repr(call.identity())] = call
    lines = {name: [_line(c, c.run()) for c in calls.values()] for name, calls in tables.items()}
    for path in RECORDED.glob("*.jsonl"):
        path.unlink()
    for name, table in lines.items():
        (RECORDED / f"{name}.jsonl").write_text("".join(table))


if __name__ == "__main__":
    os.environ["GE_RECORD"] = "1"
    importlib.import_module(__spec__.name).rewrite_tables()
