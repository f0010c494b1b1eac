// Resizing of images, and sampling on a grid.

/**
 * Resizes to `size` (height, width) by bilinear interpolation, giving `dtype`. `x` is NHWC
 * unless its format is NCHW. With neither flag, output position i reads `i * in / out`.
 * Checked against ONNX Runtime.
 */
REG_OP(ResizeBilinearV2)
    .INPUT(x, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_UINT8, DT_FLOAT, DT_FLOAT16}))
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(ResizeBilinearV2)

/**
 * ResizeBilinearV2 with `size` as an attribute, giving float32.
 * Checked against ONNX Runtime.
 */
REG_OP(ResizeBilinearV2D)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .REQUIRED_ATTR(size, ListInt)
    .OP_END_FACTORY_REG(ResizeBilinearV2D)

/**
 * Resizes to `size` (height, width) by copying the nearest pixel, as TensorFlow does. `x` is
 * NHWC unless its format is NCHW.
 * Checked against ONNX Runtime and PyTorch's results for torchair's graphs.
 */
REG_OP(ResizeNearestNeighborV2)
    .INPUT(x, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .INPUT(size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BF16}))
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .OP_END_FACTORY_REG(ResizeNearestNeighborV2)

/**
 * ResizeNearestNeighborV2 with `size` as an attribute.
 * Checked against ONNX Runtime.
 */
REG_OP(ResizeNearestNeighborV2D)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT32, DT_INT8, DT_UINT8}))
    .REQUIRED_ATTR(size, ListInt)
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .OP_END_FACTORY_REG(ResizeNearestNeighborV2D)

/**
 * ONNX's Resize: `mode` is nearest, linear or cubic, and either `scales` or `sizes` has an
 * entry for every axis. Blending an integer of 2^53 or more is an error. OnnxResize adds
 * `antialias`.
 * Checked against ONNX Runtime.
 */
REG_OP(Resize)
    .INPUT(x, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(roi, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OPTIONAL_INPUT(scales, TensorType({DT_FLOAT}))
    .OPTIONAL_INPUT(sizes, TensorType({DT_INT64, DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64, DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(coordinate_transformation_mode, String, "half_pixel")
    .ATTR(cubic_coeff_a, Float, -0.75)
    .ATTR(exclude_outside, Int, 0)
    .ATTR(extrapolation_value, Float, 0.0)
    .ATTR(mode, String, "nearest")
    .ATTR(nearest_mode, String, "round_prefer_floor")
    .OP_END_FACTORY_REG(Resize)

/**
 * Samples `x` (NCHW or NCDHW, or with `channel_last` the channels last) at the positions in
 * `grid`, which run from -1 to 1, as PyTorch does. `interpolation_mode` is bilinear, nearest or
 * bicubic, and `padding_mode` is zeros, border or reflection.
 * Checked against ONNX Runtime.
 */
REG_OP(GridSample)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(grid, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(interpolation_mode, String, "bilinear")
    .ATTR(padding_mode, String, "zeros")
    .ATTR(align_corners, Bool, false)
    .ATTR(channel_last, Bool, false)
    .OP_END_FACTORY_REG(GridSample)

/**
 * Resizes to `size` with TensorFlow's cubic filter, whose weights come in steps of 1/1024 of a
 * pixel. Its coefficient is -0.75, or -0.5 with `half_pixel_centers`, which also leaves out what
 * lies beyond the edge. `images` are NHWC unless their format is NCHW. An integer `dtype` rounds
 * and saturates.
 * Checked against TensorFlow.
 */
REG_OP(ResizeBicubic)
    .INPUT(images, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_UINT8, DT_FLOAT}))
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(ResizeBicubic)

/**
 * Resizes to `size` by averaging the area that each new pixel covers, giving float32. `images` are
 * NHWC unless their format is NCHW.
 * Checked against TensorFlow.
 */
REG_OP(ResizeArea)
    .INPUT(images, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(align_corners, Bool, false)
    .OP_END_FACTORY_REG(ResizeArea)

/**
 * As ResizeBilinearV2 on three axes, in the type of `x`, which is NCDHW unless its format is NDHWC.
 * Checked against PyTorch and ONNX Runtime.
 */
REG_OP(ResizeTrilinear)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .OP_END_FACTORY_REG(ResizeTrilinear)

/**
 * ResizeBilinearV2, with `min` and `max` passed on. Only float images run here.
 * Checked against TensorFlow.
 */
REG_OP(QuantizedResizeBilinear)
    .INPUT(images, TensorType({DT_QUINT8, DT_QINT32, DT_FLOAT}))
    .INPUT(size, TensorType({DT_INT32}))
    .INPUT(min, TensorType({DT_FLOAT}))
    .INPUT(max, TensorType({DT_FLOAT}))
    .OUTPUT(resized_images, TensorType({DT_QUINT8, DT_QINT32, DT_FLOAT}))
    .OUTPUT(y_min, TensorType({DT_FLOAT}))
    .OUTPUT(y_max, TensorType({DT_FLOAT}))
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .OP_END_FACTORY_REG(QuantizedResizeBilinear)

/**
 * ResizeBilinearV2 to the size that keeps the aspect ratio and makes the shorter side
 * `min_dimension`, unless the longer would then pass `max_dimension`, which it then becomes. Each
 * image size compiles a variant.
 * Checked against TensorFlow.
 */
REG_OP(KeepRatioResizeBilinear)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(min_dimension, Int)
    .REQUIRED_ATTR(max_dimension, Int)
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .OP_END_FACTORY_REG(KeepRatioResizeBilinear)

/**
 * One rank's share of a ResizeBilinearV2 from `ori_image_size` to `size` that is cut along the
 * width. `x` holds the source's columns from `src_start_w` on, and the result, of `split_size`,
 * those from `dst_start_w` on. An empty list stands for the whole. Nothing is exchanged between
 * ranks.
 * Checked against TensorFlow.
 */
REG_OP(SyncResizeBilinearV2)
    .INPUT(x, TensorType({DT_FLOAT}))
    .INPUT(size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(ori_image_size, ListInt, {})
    .ATTR(split_size, ListInt, {})
    .ATTR(src_start_w, Int, 0)
    .ATTR(dst_start_w, Int, 0)
    .ATTR(align_corners, Bool, false)
    .ATTR(half_pixel_centers, Bool, false)
    .OP_END_FACTORY_REG(SyncResizeBilinearV2)

/**
 * Scales NHWC images by `scale`, moves them by `translation` (both height first) and gives the
 * float32 canvas of `size`, which is 0 where they do not reach. `kernel_type` is lanczos1,
 * lanczos3, lanczos5, gaussian, box, triangle, keyscubic or mitchellcubic. With `antialias` it
 * widens as an axis shrinks.
 * Checked against TensorFlow.
 */
REG_OP(ScaleAndTranslate)
    .INPUT(images, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(size, TensorType({DT_INT32}))
    .INPUT(scale, TensorType({DT_FLOAT}))
    .INPUT(translation, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .ATTR(kernel_type, String, "lanczos3")
    .ATTR(antialias, Bool, true)
    .OP_END_FACTORY_REG(ScaleAndTranslate)

/**
 * Resize with attributes for its lists. `sizes` and `scales` each cover every axis, or the last
 * spatial ones. `sizes` gives the shape, and a scale that is absent or 0 is the ratio of the
 * lengths. `roi` covers every axis.
 * Checked against PyTorch.
 */
REG_OP(ResizeD)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(sizes, ListInt)
    .ATTR(scales, ListFloat, {})
    .ATTR(roi, ListInt, {})
    .ATTR(coordinate_transformation_mode, String, "half_pixel")
    .ATTR(cubic_coeff_a, Float, -0.75)
    .ATTR(exclude_outside, Int, 0)
    .ATTR(extrapolation_value, Float, 0.0)
    .ATTR(mode, String, "nearest")
    .ATTR(nearest_mode, String, "round_prefer_floor")
    .ATTR(data_format, String, "NCHW")
    .OP_END_FACTORY_REG(ResizeD)

/**
 * Darknet's layer: repeats each pixel `stride_h` by `stride_w` times, and multiplies its value by
 * `scale`. `x` is NCHW unless its format is NHWC.
 * Checked against PyTorch.
 */
REG_OP(Upsample)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(scale, Float, 1.0)
    .ATTR(stride_h, Int, 2)
    .ATTR(stride_w, Int, 2)
    .OP_END_FACTORY_REG(Upsample)

/**
 * Takes `[n, c, width]` to `output_size` as PyTorch's nearest mode does: position i copies `floor(i
 * / scale)`. Without a positive entry in `scales`, the scale is the ratio of the lengths.
 * Checked against PyTorch.
 */
REG_OP(UpsampleNearest1d)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .REQUIRED_ATTR(output_size, ListInt)
    .ATTR(scales, ListFloat, {})
    .OP_END_FACTORY_REG(UpsampleNearest1d)

/**
 * As UpsampleNearest1d, for NCDHW data. Without `output_size`, each side is multiplied by its scale
 * and rounded down.
 * Checked against PyTorch.
 */
REG_OP(UpsampleNearest3d)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_UINT8}))
    .ATTR(output_size, ListInt, {})
    .ATTR(scales, ListFloat, {})
    .OP_END_FACTORY_REG(UpsampleNearest3d)

/**
 * As UpsampleNearest3d, interpolating linearly between the centres of pixels or, with
 * `align_corners`, from the first pixel to the last.
 * Checked against PyTorch.
 */
REG_OP(UpsampleTrilinear3d)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(output_size, ListInt, {})
    .ATTR(scales, ListFloat, {})
    .ATTR(align_corners, Bool, false)
    .OP_END_FACTORY_REG(UpsampleTrilinear3d)

/**
 * GridSample of NCHW images, at a `grid` of `[n, rows, columns, 2]` with x first.
 * Checked against PyTorch.
 */
REG_OP(GridSampler2D)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(grid, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(interpolation_mode, String, "bilinear")
    .ATTR(padding_mode, String, "zeros")
    .ATTR(align_corners, Bool, false)
    .OP_END_FACTORY_REG(GridSampler2D)

/**
 * GridSample of volumes in `data_format`, at a `grid` of `[n, planes, rows, columns, 3]` with x
 * first.
 * Checked against PyTorch.
 */
REG_OP(GridSampler3D)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .INPUT(grid, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .ATTR(interpolation_mode, String, "bilinear")
    .ATTR(padding_mode, String, "zeros")
    .ATTR(data_format, String, "NCDHW")
    .ATTR(align_corners, Bool, false)
    .OP_END_FACTORY_REG(GridSampler3D)

/**
 * The grid for GridSampler2D or GridSampler3D that moves images by the matrices `theta`.
 * `output_size` is the images' whole shape, with the channels first.
 * Checked against PyTorch.
 */
REG_OP(AffineGrid)
    .INPUT(theta, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(output_size, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(align_corners, Bool, false)
    .OP_END_FACTORY_REG(AffineGrid)
