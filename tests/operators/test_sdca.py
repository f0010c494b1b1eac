import numpy as np

from .arrays import floats, ints, sample
from .counterparts import tensorflow
from .harness import case, cases

# TensorFlow visits the examples in a random order, so its results are of one example at a time.
ONE_AT_A_TIME = """
    sparse, dense, rows = tf.zeros_like(sparse_weights), tf.zeros_like(dense_weights), []
    for i in range(len(labels)):
        own = examples == i
        row, [on_sparse], [on_dense] = tf.raw_ops.SdcaOptimizerV2(
            sparse_example_indices=[examples[own] * 0],
            sparse_feature_indices=[features[own]],
            sparse_feature_values=[values[own]] if has_values else [],
            dense_features=[matrix[i : i + 1]],
            example_weights=weights[i : i + 1],
            example_labels=labels[i : i + 1],
            sparse_indices=[known],
            sparse_weights=[sparse_weights + 2 * sparse],
            dense_weights=[dense_weights + 2 * dense],
            example_state_data=state[i : i + 1],
            loss_type=loss, l1=0.25, l2=2.0, num_loss_partitions=2, num_inner_iterations=1,
            adaptive=False,
        )
        sparse, dense, rows = sparse + on_sparse, dense + on_dense, [*rows, row]
    tf.concat(rows, 0), sparse, dense
"""
GIVEN = {
    "examples": ints([0, 0, 1, 2, 2]),
    "features": ints([7, 3, 7, 40, 3]),
    "values": sample((5,)),
    "matrix": sample((3, 2)),
    "weights": floats([1, 0.5, 2]),
    "labels": floats([1, 0, 1]),
    "known": ints([40, 7, 3]),
    "sparse_weights": sample((3,)) / 2,
    "dense_weights": sample((2,)) / 2,
    "state": floats([[0.25, 0, 0, 0], [-0.5, 0, 0, 0], [0, 0, 0, 0]]),
}
SINGLE = ("weights", "labels", "state")


def sdca(given, **attributes):
    operands = [x if name in SINGLE else [] if x is None else [x] for name, x in given.items()]
    return case(*operands, 1, 1, l1=0.25, l2=2.0, num_loss_partitions=2, **attributes)


@cases("SdcaOptimizerV2")
def test_sdca(op):
    for name in ("logistic", "squared", "hinge", "smooth_hinge", "poisson"):
        loss, has_values = f"{name}_loss", name != "squared"
        expected = tensorflow(ONE_AT_A_TIME, **GIVEN, loss=loss, has_values=has_values)

        def check(state, *changes, expected=expected):
            # The primal loss is that of the given weights, which only the first call sees.
            np.testing.assert_allclose(state[0], expected[0][0], 1e-4, 1e-5)
            np.testing.assert_allclose(state[:, [0, 2, 3]], expected[0][:, [0, 2, 3]], 1e-4, 1e-5)
            for found, wanted in zip(changes, expected[1:], strict=True):
                np.testing.assert_allclose(found, wanted, 1e-4, 1e-5, strict=True)

        given = GIVEN if has_values else GIVEN | {"values": None}
        yield sdca(given, loss_type=loss).satisfies(check)
    named = {"sparse_weights": "f32[k]", "known": "i64[k]"}
    yield sdca(GIVEN | named).infers("f32[3,4]", "f32[k]", "f32[2]")
    yield sdca(GIVEN | {"known": ints([40, 7, 4])}).fails_to_run("bad-value", "feature 3")
    yield sdca(GIVEN | {"labels": floats([1, 0, 2])}).fails_to_run("bad-value", "`example_labels`")
    yield sdca(GIVEN | {"matrix": sample((3, 3))}).fails("shape-mismatch", "`dense_features`")
    yield sdca(GIVEN, adaptive=True).fails("unsupported", "adaptive")
