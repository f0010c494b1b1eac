"""Runs the calls of `counterparts.py` in the environment that has their library."""

import ast
import os
import pickle
import sys
import time
import traceback

import ml_dtypes
import numpy as np


def with_tensorflow():
    os.environ.update(TF_CPP_MIN_LOG_LEVEL="3", TF_ENABLE_ONEDNN_OPTS="0")
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    return {"tf": tf}, tf.constant, np.asarray, lambda: tf.random.set_seed(0)


def with_torch():
    import torch

    class Names(dict):
        def __missing__(self, name):
            if name != "torchvision":
                raise KeyError(name)
            return __import__(name)

    def tensor(x):
        if x.dtype == ml_dtypes.bfloat16:
            return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(x)

    def array(y):
        if not isinstance(y, torch.Tensor):
            return np.asarray(y)
        if y.dtype == torch.bfloat16:
            return y.detach().view(torch.int16).numpy().view(ml_dtypes.bfloat16)
        return y.numpy(force=True)

    torch.set_num_threads(1)
    return Names(torch=torch, F=torch.nn.functional), tensor, array, lambda: torch.manual_seed(0)


def with_scipy():
    import scipy

    return {"scipy": scipy}, np.asarray, np.asarray, lambda: None


def flat(results):
    if not isinstance(results, list | tuple):
        return [results]
    return [result for member in results for result in flat(member)]


def serve(library):
    # Libraries print, and the answers need the pipe to themselves.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    modules, tensor, array, reseed = globals()[f"with_{library}"]()

    def unpack(value):
        if isinstance(value, dict):
            flat = np.frombuffer(value["data"], value["dtype"])
            return tensor(flat.reshape(value["shape"]).copy())
        return type(value)(map(unpack, value)) if isinstance(value, list | tuple) else value

    def answer(code, names, rounds):
        *statements, last = ast.parse(code).body
        before = compile(ast.Module(statements, []), "<call>", "exec")
        result = compile(ast.Expression(last.value), "<call>", "eval")
        least = float("inf")
        for _ in range(rounds + 1):
            scope = type(modules)(modules, np=np, **{k: unpack(v) for k, v in names.items()})
            reseed()
            start = time.perf_counter()
            exec(before, scope, scope)
            results = flat(eval(result, scope, scope))
            least = min(least, time.perf_counter() - start)
        return [(y.dtype.name, y.shape, y.tobytes()) for y in map(array, results)], least

    while sys.stdin.buffer.peek(1):
        request = pickle.load(sys.stdin.buffer)
        try:
            pickle.dump(answer(*request), answers)
        except Exception:
            pickle.dump(traceback.format_exc(limit=-2), answers)
        answers.flush()


if __name__ == "__main__":
    serve(sys.argv[1])
