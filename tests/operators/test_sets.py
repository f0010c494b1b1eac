from .arrays import i8, i32, i64, sample, u16
from .counterparts import tensorflow
from .harness import case, cases, const
from .triples import raw_op, shuffled, sparse


@cases("DenseToDenseSetOperation", "DenseToSparseSetOperation", "SparseToSparseSetOperation")
def test_set_operations(op):
    forms = op.removesuffix("SetOperation").split("To")
    ports = " ".join(
        f"set{i}" if form == "Dense" else f"set{i}_indices set{i}_values set{i}_shape"
        for i, form in enumerate(forms, 1)
    )

    def operands(dtype, *shapes):
        return [
            part
            for seed, (form, shape) in enumerate(zip(forms, shapes, strict=True))
            for part in (
                [sample(shape, dtype, -2, 4, seed)]
                if form == "Dense"
                else sparse(shape, dtype, seed, -2, 4)
            )
        ]

    for how, dtype, leading in [
        ("a-b", i32, (5,)),
        ("b-a", i64, (2, 3)),
        ("intersection", i8, (5,)),
        ("union", u16, (3, 1, 2)),
    ]:
        arguments = operands(dtype, (*leading, 4), (*leading, 3))
        code, names = raw_op(op, ports, *arguments, set_operation=how)
        yield case(*arguments, how).gives(*tensorflow(code, **names), static=False)
    named = {"Dense": ["i32[n,3]"], "Sparse": ["i64[m,2]", "i32[m]", "i64[2]"]}
    yield case(*named[forms[0]], *named[forms[1]], "union").infers("i64[?,2]", "i32[?]", "i64[2]")
    yield case(*arguments).fails("unsupported", "`set_operation`")
    yield case(*operands(i32, (4, 3), (5, 3)), "union").fails_to_run(
        "shape-mismatch", "leading axes"
    )


@cases("SetSize")
def test_set_size(op):
    for x in (sparse((5, 9), i32, low=0, high=4), sparse((2, 4, 2), i64)):
        code, names = raw_op(op, "set_indices set_values set_shape", *x)
        sizes = tensorflow(code, **names)
        yield case(*x).gives(sizes)
    yield case(*shuffled(x), validate_indices=False).gives(sizes)
    yield case("i64[n,3]", "i8[n]", const(x[2])).infers("i32[2,4]")
    yield case(*shuffled(x)).fails_to_run("bad-value", "`set_indices` is out of order")
    yield case(*sparse((5, 2))).fails("type-mismatch", "`set_values`")
