// A library of prototypes, with no main and no kernels. Loading it registers them.
#include "graph/operator_reg.h"

namespace ge {

// The best `count` rows of a matrix. Only a device has its kernel.
REG_OP(BestRows)
    .INPUT(x, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(count, Int, 1)
    .OP_END_FACTORY_REG(BestRows)

IMPLEMT_VERIFIER(BestRows, VerifyBestRows) {
    const Shape shape = op.get_input_desc_x().GetShape();
    const bool fits = shape.GetDimNum() == 2 && op.get_attr_count() <= shape.GetDim(0);
    return fits ? GRAPH_SUCCESS : GRAPH_FAILED;
}

IMPLEMT_INFERFUNC(BestRows, InferBestRows) {
    TensorDesc desc = op.get_input_desc_x();
    desc.SetShape(Shape({op.get_attr_count(), desc.GetShape().GetDim(1)}));
    return op.update_output_desc_y(desc);
}

VERIFY_FUNC_REG(BestRows, VerifyBestRows);
INFER_FUNC_REG(BestRows, InferBestRows);

// A stricter Add. It has the ports of the built-in one, whose kernel therefore runs it.
REG_OP(Add)
    .INPUT(x1, TensorType({DT_FLOAT}))
    .INPUT(x2, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Add)

IMPLEMT_VERIFIER(Add, VerifyAdd) {
    const auto shape_of = [&](const char* input) { return op.GetInputDescByName(input).GetShape(); };
    return shape_of("x1").GetDims() == shape_of("x2").GetDims() ? GRAPH_SUCCESS : GRAPH_FAILED;
}

IMPLEMT_COMMON_INFERFUNC(InferAdd) { return op.UpdateOutputDesc("y", op.GetInputDescByName("x1")); }

VERIFY_FUNC_REG(Add, VerifyAdd);
COMMON_INFER_FUNC_REG(Add, InferAdd);

}  // namespace ge
