// Pooling of regions of interest.

/**
 * Pools regions of `features`, which are NCHW unless their format is NHWC, to `pooled_height` by
 * `pooled_width` bins of bilinear samples. A row of `rois` is (image, x1, y1, x2, y2), and `rois_n`
 * is not used. `sample_num` is the samples on a bin's side, at most 1024, or 0 for one a pixel.
 * `roi_end_mode` 0 makes a region's sides at least one pixel, and 1 adds 1 to x2 and y2 before
 * scaling. `pool_mode` is avg or max.
 * Checked against ONNX Runtime.
 */
REG_OP(ROIAlign)
    .INPUT(features, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(rois, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(rois_n, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(spatial_scale, Float)
    .REQUIRED_ATTR(pooled_height, Int)
    .REQUIRED_ATTR(pooled_width, Int)
    .ATTR(sample_num, Int, 2)
    .ATTR(roi_end_mode, Int, 1)
    .ATTR(pool_mode, String, "avg")
    .OP_END_FACTORY_REG(ROIAlign)

/**
 * ROIAlign of each region on the level of `features` that suits its size: level 0 below twice
 * `finest_scale`, and one further for each doubling. A positive `roi_scale_factor` then enlarges it
 * about its centre. With `aligned`, half a pixel is taken off its scaled corners; without, its
 * sides are at least one pixel. `index` is refused.
 * Checked against PyTorch.
 */
REG_OP(RoiExtractor)
    .DYNAMIC_INPUT(features, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(rois, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OPTIONAL_INPUT(index, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(finest_scale, Int, 56)
    .ATTR(roi_scale_factor, Float, 0.0)
    .ATTR(spatial_scale, ListFloat, {0.25, 0.125, 0.0625, 0.03125})
    .ATTR(pooled_height, Int, 7)
    .ATTR(pooled_width, Int, 7)
    .ATTR(sample_num, Int, 0)
    .ATTR(pool_mode, String, "avg")
    .ATTR(aligned, Bool, true)
    .OP_END_FACTORY_REG(RoiExtractor)

/**
 * The mean of bilinear samples in each bin of turned regions of NCHW features. A row of `rois` is
 * (image, centre x, centre y, width, height, angle in radians), and `clockwise` negates the angle.
 * `aligned` is as in RoiExtractor. `sampling_ratio` is the samples on a bin's side, or 0 for one a
 * pixel; either way at most 1024.
 * Checked against PyTorch and SciPy.
 */
REG_OP(RoiAlignRotated)
    .INPUT(x, TensorType({DT_FLOAT}))
    .INPUT(rois, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(pooled_h, Int)
    .REQUIRED_ATTR(pooled_w, Int)
    .REQUIRED_ATTR(spatial_scale, Float)
    .ATTR(sampling_ratio, Int, 0)
    .ATTR(aligned, Bool, true)
    .ATTR(clockwise, Bool, false)
    .OP_END_FACTORY_REG(RoiAlignRotated)

/**
 * Fast R-CNN's pooling of NCHW features: the maximum of each bin of a region whose scaled corners
 * are rounded to pixels, or 0 for an empty bin. `rois` is `[batch, 5, n]`, with columns (image, x1,
 * y1, x2, y2), of which those past `roi_actual_num[b, 0]` give zeros. It may also be rows, `[n,
 * 5]`, all of which count.
 * Checked against PyTorch.
 */
REG_OP(ROIPooling)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(rois, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(roi_actual_num, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .REQUIRED_ATTR(pooled_h, Int)
    .REQUIRED_ATTR(pooled_w, Int)
    .REQUIRED_ATTR(spatial_scale_h, Float)
    .REQUIRED_ATTR(spatial_scale_w, Float)
    .OP_END_FACTORY_REG(ROIPooling)

/**
 * As ROIPooling of rows, with MMCV's regions: from `x1 * scale` to `(x2 + 1) * scale`, unrounded.
 * `argmax` is `row * width + column` of each first maximum, or -1 for an empty bin. `pool_channel`
 * must be the channels of `x`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(RoiPoolingWithArgMax)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(rois, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(roi_actual_num, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(argmax, TensorType({DT_INT32}))
    .REQUIRED_ATTR(pooled_h, Int)
    .REQUIRED_ATTR(pooled_w, Int)
    .REQUIRED_ATTR(spatial_scale_h, Float)
    .REQUIRED_ATTR(spatial_scale_w, Float)
    .REQUIRED_ATTR(pool_channel, Int)
    .OP_END_FACTORY_REG(RoiPoolingWithArgMax)

/**
 * Position-sensitive pooling of NCHW features. Bin (i, j) of channel c of the result is the mean of
 * its pixels in channel `(c * group_size + i) * group_size + j`, or 0 if it has none. `rois` is as
 * in ROIPooling. As in torchvision, no bin takes in the last row or column.
 * Checked against PyTorch.
 */
REG_OP(PSROIPoolingV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(rois, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .REQUIRED_ATTR(spatial_scale, Float)
    .REQUIRED_ATTR(output_dim, Int)
    .REQUIRED_ATTR(group_size, Int)
    .OP_END_FACTORY_REG(PSROIPoolingV2)
