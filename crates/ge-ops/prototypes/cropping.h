// Crops and glimpses.

/**
 * Resamples each box of the NHWC image that `box_index` names to `crop_size`, in the type of
 * `boxes`. A box is (y1, x1, y2, x2), where 0 and 1 are the centres of the outermost pixels.
 * `method` is bilinear or nearest, and a point outside the image gives `extrapolation_value`.
 * Checked against TensorFlow.
 */
REG_OP(CropAndResize)
    .INPUT(x, TensorType({DT_UINT8, DT_UINT16, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_DOUBLE}))
    .INPUT(boxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(box_index, TensorType({DT_INT32}))
    .INPUT(crop_size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(extrapolation_value, Float, 0.0)
    .ATTR(method, String, "bilinear")
    .OP_END_FACTORY_REG(CropAndResize)

/**
 * CropAndResize with `crop_size` as an attribute.
 * Checked against TensorFlow.
 */
REG_OP(CropAndResizeD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(boxes, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(box_index, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(crop_size, ListInt)
    .ATTR(extrapolation_value, Float, 0.0)
    .ATTR(method, String, "bilinear")
    .OP_END_FACTORY_REG(CropAndResizeD)

/**
 * CropAndResize giving `dtype`. An integer type rounds to the nearest and saturates.
 * Checked against TensorFlow.
 */
REG_OP(CropAndResizeV2)
    .INPUT(x, TensorType({DT_UINT8, DT_UINT16, DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT16,
        DT_FLOAT, DT_DOUBLE}))
    .INPUT(boxes, TensorType({DT_FLOAT}))
    .INPUT(box_index, TensorType({DT_INT32}))
    .INPUT(crop_size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_UINT8, DT_FLOAT16, DT_FLOAT}))
    .ATTR(extrapolation_value, Float, 0.0)
    .ATTR(method, String, "bilinear")
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(CropAndResizeV2)

/**
 * Cuts each box out of the image that `box_index` names. A box is (left, top, right, bottom) in
 * pixels, without its far edges. All must be inside the image, and of one size. `data_format` is
 * CHW or HWC.
 * Checked against PyTorch.
 */
REG_OP(ImgCrop)
    .INPUT(x, TensorType({DT_FLOAT, DT_UINT8}))
    .INPUT(boxes, TensorType({DT_UINT32, DT_INT32}))
    .INPUT(box_index, TensorType({DT_UINT32, DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_UINT8}))
    .ATTR(data_format, String, "CHW")
    .OP_END_FACTORY_REG(ImgCrop)

/**
 * A window of `size` from each NHWC image, centred at its row of `offsets` (y, x). With
 * `normalized` those are fractions of the image, and with `centered` they are doubled distances
 * from its middle. Outside the image, `noise` is zero, uniform over the image's range, or gaussian
 * like its channel. If `noise` is empty, `uniform_noise` chooses between the last two.
 * Checked against TensorFlow.
 */
REG_OP(ExtractGlimpse)
    .INPUT(x, TensorType({DT_FLOAT}))
    .INPUT(size, TensorType({DT_INT32}))
    .INPUT(offsets, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(centered, Bool, true)
    .ATTR(normalized, Bool, true)
    .ATTR(uniform_noise, Bool, true)
    .ATTR(noise, String, "uniform")
    .OP_END_FACTORY_REG(ExtractGlimpse)

/**
 * As ExtractGlimpse if both `centered` and `normalized` are set. Otherwise `offsets` place the
 * window's top left corner, and with `centered` they are plain distances from the middle.
 * Checked against TensorFlow.
 */
REG_OP(ExtractGlimpseV2)
    .INPUT(input, TensorType({DT_FLOAT}))
    .INPUT(size, TensorType({DT_INT32}))
    .INPUT(offsets, TensorType({DT_FLOAT}))
    .OUTPUT(glimpse, TensorType({DT_FLOAT}))
    .ATTR(centered, Bool, true)
    .ATTR(normalized, Bool, true)
    .ATTR(uniform_noise, Bool, true)
    .ATTR(noise, String, "uniform")
    .OP_END_FACTORY_REG(ExtractGlimpseV2)

/**
 * A random window of an image of `image_size` (height, width, channels), whose aspect ratio and
 * share of the area are within their ranges, and which covers at least `min_object_covered` of one
 * of `bounding_boxes`. After `max_attempts`, at most 2^20, it is the whole image. `begin` and
 * `size` suit Slice, and `bboxes` suits DrawBoundingBoxes. It is seeded as RandomUniform is.
 * Checked against TensorFlow.
 */
REG_OP(SampleDistortedBoundingBox)
    .INPUT(image_size, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .INPUT(bounding_boxes, TensorType({DT_FLOAT}))
    .OUTPUT(begin, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .OUTPUT(size, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .OUTPUT(bboxes, TensorType({DT_FLOAT}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(min_object_covered, Float, 0.1)
    .ATTR(aspect_ratio_range, ListFloat, {0.75, 1.33})
    .ATTR(area_range, ListFloat, {0.05, 1.0})
    .ATTR(max_attempts, Int, 100)
    .ATTR(use_image_if_no_bounding_boxes, Bool, false)
    .OP_END_FACTORY_REG(SampleDistortedBoundingBox)

/**
 * SampleDistortedBoundingBox with `min_object_covered` as an input.
 * Checked against TensorFlow.
 */
REG_OP(SampleDistortedBoundingBoxExt2)
    .INPUT(image_size, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .INPUT(bounding_boxes, TensorType({DT_FLOAT}))
    .INPUT(min_object_covered, TensorType({DT_FLOAT}))
    .OUTPUT(begin, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .OUTPUT(size, TensorType({DT_UINT8, DT_INT8, DT_INT16, DT_INT32, DT_INT64}))
    .OUTPUT(bboxes, TensorType({DT_FLOAT}))
    .ATTR(seed, Int, 0)
    .ATTR(seed2, Int, 0)
    .ATTR(aspect_ratio_range, ListFloat, {0.75, 1.33})
    .ATTR(area_range, ListFloat, {0.05, 1.0})
    .ATTR(max_attempts, Int, 100)
    .ATTR(use_image_if_no_bounding_boxes, Bool, false)
    .OP_END_FACTORY_REG(SampleDistortedBoundingBoxExt2)
