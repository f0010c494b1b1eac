// Rotation, projection and flow.

/**
 * Turns images anticlockwise by `angle` degrees about `center` (x and y from the top left corner)
 * or, without one, their middle. `expand` enlarges the result to hold all of them. `interpolation`
 * is nearest or bilinear. What lies outside is `padding_value` if `padding_mode` is constant, and
 * the nearest pixel if it is edge. `data_format` is HWC or CHW. With `center` or `expand`, each
 * image size compiles a variant.
 * Checked against PyTorch and SciPy.
 */
REG_OP(Rotate)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .REQUIRED_ATTR(angle, Float)
    .ATTR(center, ListInt, {})
    .ATTR(expand, Bool, false)
    .ATTR(interpolation, String, "nearest")
    .ATTR(padding_mode, String, "constant")
    .ATTR(padding_value, Float, 0.0)
    .ATTR(data_format, String, "HWC")
    .DATATYPE(T, TensorType({DT_UINT8, DT_FLOAT}))
    .OP_END_FACTORY_REG(Rotate)

/**
 * Gives NHWC images of `output_shape` whose pixel (x, y) is read at `((a0 x + a1 y + a2) / k, (b0 x
 * + b1 y + b2) / k)`, where `k = c0 x + c1 y + 1`. `transforms` has a row of those eight numbers
 * for each image, or one for all. `interpolation` is NEAREST or BILINEAR, and `fill_mode` is
 * CONSTANT, for zeros, NEAREST, REFLECT or WRAP. Integers round toward zero.
 * Checked against TensorFlow.
 */
REG_OP(ImageProjectiveTransform)
    .INPUT(images, TensorType({DT_UINT8, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(transforms, TensorType({DT_FLOAT}))
    .INPUT(output_shape, TensorType({DT_INT32}))
    .OUTPUT(transformed_images, TensorType({DT_UINT8, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT,
        DT_DOUBLE}))
    .REQUIRED_ATTR(interpolation, String)
    .ATTR(fill_mode, String, "CONSTANT")
    .OP_END_FACTORY_REG(ImageProjectiveTransform)

/**
 * ImageProjectiveTransform with the scalar `fill_value` in place of zeros.
 * Checked against TensorFlow.
 */
REG_OP(ImageProjectiveTransformV2)
    .INPUT(images, TensorType({DT_UINT8, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(transforms, TensorType({DT_FLOAT}))
    .INPUT(output_shape, TensorType({DT_INT32}))
    .OPTIONAL_INPUT(fill_value, TensorType({DT_UINT8, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT,
        DT_DOUBLE}))
    .OUTPUT(transformed_images, TensorType({DT_UINT8, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT,
        DT_DOUBLE}))
    .REQUIRED_ATTR(interpolation, String)
    .ATTR(fill_mode, String, "CONSTANT")
    .OP_END_FACTORY_REG(ImageProjectiveTransformV2)

/**
 * Reads each pixel of NHWC images bilinearly at its own place minus its `flow`, which is rows and
 * then columns. A place outside moves to the edge.
 * Checked against SciPy.
 */
REG_OP(DenseImageWarp)
    .INPUT(image, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(flow, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OP_END_FACTORY_REG(DenseImageWarp)

/**
 * Blends four gathered neighbours, `[n, 4, c, h, w]` from top left to bottom right, by the
 * fractions of the coordinates in `warp_index`, which is `[n, 2, h, w]` with x first.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(IMGWarpResize)
    .INPUT(img, TensorType({DT_FLOAT}))
    .INPUT(warp_index, TensorType({DT_FLOAT}))
    .OUTPUT(warp_img, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(IMGWarpResize)
