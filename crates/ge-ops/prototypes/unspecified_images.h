// Unspecified images.

/**
 * The patches under a sliding window. It does not run here: what is published of it does not settle
 * the result's layout.
 */
REG_OP(Im2col)
    .INPUT(x, TensorType::RealNumberType())
    .OUTPUT(y, TensorType::RealNumberType())
    .REQUIRED_ATTR(ksizes, ListInt)
    .ATTR(strides, ListInt, {1})
    .ATTR(dilations, ListInt, {1})
    .ATTR(padding_mode, String, "CALCULATED")
    .ATTR(pads, ListInt, {0})
    .OP_END_FACTORY_REG(Im2col)

/**
 * Moves blocks of pixels into channels, or back, for YOLOv2. It does not run here: what is
 * published of it does not settle the order of the elements.
 */
REG_OP(PassThrough)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32,
        DT_UINT32, DT_INT64, DT_UINT64}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32,
        DT_UINT32, DT_INT64, DT_UINT64}))
    .ATTR(stride, Int, 2)
    .ATTR(reverse, Bool, false)
    .OP_END_FACTORY_REG(PassThrough)

/**
 * Correlates each sample with a filter of its own. It does not run here: what is published of it
 * does not settle the padding, and the result's shape.
 */
REG_OP(Correlation)
    .INPUT(filter, TensorType({DT_FLOAT16, DT_INT8}))
    .INPUT(x, TensorType({DT_FLOAT16, DT_INT8}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_INT32}))
    .ATTR(groups, Int, 1)
    .OP_END_FACTORY_REG(Correlation)

/**
 * Warps images by a 2 x 3 matrix. It does not run here: what is published of it does not settle the
 * matrix's direction and units.
 */
REG_OP(WarpAffine)
    .INPUT(x, TensorType({DT_FLOAT}))
    .INPUT(matrix, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .REQUIRED_ATTR(out_height, Int)
    .REQUIRED_ATTR(out_width, Int)
    .ATTR(interpolation_mode, String, "bilinear")
    .ATTR(padding_mode, String, "const")
    .ATTR(padding_value, Int, 0)
    .OP_END_FACTORY_REG(WarpAffine)

/**
 * Warps images by a 2 x 3 matrix, to a given size. It does not run here: what is published of it
 * does not settle the matrix's direction.
 */
REG_OP(WarpAffineV2)
    .INPUT(x, TensorType({DT_FLOAT, DT_UINT8}))
    .INPUT(matrix, TensorType({DT_FLOAT}))
    .INPUT(dst_size, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_UINT8}))
    .ATTR(interpolation, String, "bilinear")
    .ATTR(border_type, String, "constant")
    .ATTR(border_value, Float, 0.0)
    .ATTR(data_format, String, "HWC")
    .OP_END_FACTORY_REG(WarpAffineV2)

/**
 * Warps images by a 3 x 3 matrix. It does not run here: what is published of it does not settle the
 * matrix's direction.
 */
REG_OP(WarpPerspective)
    .INPUT(x, TensorType({DT_FLOAT, DT_UINT8}))
    .INPUT(matrix, TensorType({DT_DOUBLE, DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_UINT8}))
    .REQUIRED_ATTR(out_height, Int)
    .REQUIRED_ATTR(out_width, Int)
    .ATTR(interpolation_mode, String, "bilinear")
    .ATTR(border_type, String, "BORDER_CONSTANT")
    .ATTR(constant, Float, 0.0)
    .ATTR(data_format, String, "CHW")
    .OP_END_FACTORY_REG(WarpPerspective)

/**
 * Resizes images by one of four interpolations. It does not run here: what is published of it does
 * not settle where pixels' centres lie, and the order of `dst_size`.
 */
REG_OP(ResizeV2)
    .INPUT(x, TensorType({DT_FLOAT, DT_UINT8}))
    .INPUT(dst_size, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_UINT8}))
    .ATTR(interpolation, String, "nearest")
    .ATTR(data_format, String, "HWC")
    .OP_END_FACTORY_REG(ResizeV2)

/**
 * Samples images bilinearly at offsets. It does not run here: what is published of it does not
 * settle whether those are positions or displacements.
 */
REG_OP(IMGWarp)
    .INPUT(img, TensorType({DT_UINT8, DT_FLOAT16, DT_FLOAT}))
    .INPUT(warp_offset, TensorType({DT_FLOAT}))
    .OUTPUT(warp_img, TensorType({DT_UINT8, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(IMGWarp)

/**
 * Gathers the four pixels around each sample. It does not run here: what is published of it does
 * not settle the unit of `offsets`.
 */
REG_OP(IMGWarpOffsets)
    .INPUT(images, TensorType({DT_UINT8, DT_FLOAT16, DT_FLOAT}))
    .INPUT(offsets, TensorType({DT_FLOAT, DT_INT32}))
    .OUTPUT(warp_images, TensorType({DT_UINT8, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(IMGWarpOffsets)

/**
 * Samples images bilinearly at mapped positions. It does not run here: what is published of it does
 * not settle what lies outside the image.
 */
REG_OP(Remap)
    .INPUT(img, TensorType({DT_UINT8, DT_FLOAT16, DT_FLOAT}))
    .INPUT(map_offset, TensorType({DT_FLOAT}))
    .OUTPUT(map_img, TensorType({DT_UINT8, DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(Remap)

/**
 * Resamples images by an affine map. It does not run here: what is published of it does not settle
 * the order of the coefficients, and the grid.
 */
REG_OP(SpatialTransformer)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_UINT16, DT_INT16,
        DT_INT32, DT_UINT32, DT_UINT64, DT_INT64}))
    .OPTIONAL_INPUT(theta, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8,
        DT_UINT16, DT_INT16, DT_INT32, DT_UINT32, DT_UINT64, DT_INT64}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16, DT_DOUBLE, DT_UINT8, DT_INT8, DT_UINT16, DT_INT16,
        DT_INT32, DT_UINT32, DT_UINT64, DT_INT64}))
    .ATTR(output_size, ListInt, {-1, -1})
    .ATTR(default_theta, ListFloat, {})
    .ATTR(align_corners, Bool, false)
    .ATTR(use_default_theta, ListInt, {})
    .OP_END_FACTORY_REG(SpatialTransformer)

/**
 * `SpatialTransformer`, with its choices as bools. It does not run here: what is published of it
 * does not settle the order of the coefficients, and the grid.
 */
REG_OP(SpatialTransformerD)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(theta, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_FLOAT16}))
    .ATTR(output_size, ListInt, {-1, -1})
    .ATTR(default_theta, ListFloat, {})
    .ATTR(align_corners, Bool, false)
    .ATTR(use_default_theta, ListBool, {})
    .OP_END_FACTORY_REG(SpatialTransformerD)

/**
 * Turns a sampling grid into pixel positions and fractions. It does not run here: what is published
 * of it does not settle what `assist` holds.
 */
REG_OP(GridUnnormal)
    .INPUT(grid, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(assist, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(diff, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OUTPUT(position, TensorType({DT_INT32}))
    .ATTR(align_corners, Bool, false)
    .OP_END_FACTORY_REG(GridUnnormal)

/**
 * Gathers the pixels around positions. It does not run here: what is published of it does not
 * settle the result's layout.
 */
REG_OP(ImageUnfold)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(position, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(padding_mode, String, "zeros")
    .OP_END_FACTORY_REG(ImageUnfold)

/**
 * Cuts boxes out of a camera's image and resizes them. It does not run here: what is published of
 * it does not settle the boxes' form, and the interpolation.
 */
REG_OP(TargetCropAndResize)
    .INPUT(x, TensorType({DT_UINT8}))
    .INPUT(boxes, TensorType({DT_INT32}))
    .INPUT(box_index, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .ATTR(output_h, Int, 224)
    .ATTR(output_w, Int, 224)
    .ATTR(input_format, String, "YUV420SP_U8")
    .OP_END_FACTORY_REG(TargetCropAndResize)

/**
 * Multiplies colours by their opacity. It does not run here: what is published of it does not
 * settle the scale and rounding.
 */
REG_OP(MrgbaCustom)
    .INPUT(rgb, TensorType({DT_UINT8}))
    .INPUT(alpha, TensorType({DT_UINT8}))
    .OUTPUT(dst, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(MrgbaCustom)

/**
 * Blends an image with a background, by a mask. It does not run here: what is published of it does
 * not settle which of them the mask picks.
 */
REG_OP(BackgroundReplace)
    .INPUT(bkg, TensorType({DT_UINT8, DT_FLOAT16}))
    .INPUT(src, TensorType({DT_UINT8, DT_FLOAT16}))
    .INPUT(mask, TensorType({DT_FLOAT16}))
    .OUTPUT(out, TensorType({DT_UINT8, DT_FLOAT16}))
    .OP_END_FACTORY_REG(BackgroundReplace)

/**
 * Lays an image over frames. It does not run here: what is published of it does not settle which of
 * them `alpha` weights.
 */
REG_OP(BlendImagesCustom)
    .INPUT(rgb, TensorType({DT_UINT8}))
    .INPUT(alpha, TensorType({DT_UINT8}))
    .INPUT(frame, TensorType({DT_UINT8}))
    .OUTPUT(out, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(BlendImagesCustom)

/**
 * The distance from each point to the nearest in another set. It does not run here: what is
 * published of it does not settle the layout, and whether distances are squared.
 */
REG_OP(ChamferDistance)
    .INPUT(xyz1, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16}))
    .INPUT(xyz2, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16}))
    .OUTPUT(dist1, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16}))
    .OUTPUT(dist2, TensorType({DT_FLOAT, DT_BF16, DT_FLOAT16}))
    .OUTPUT(idx1, TensorType({DT_INT32}))
    .OUTPUT(idx2, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(ChamferDistance)

/**
 * The gradient of `ChamferDistance`. It does not run here: what is published of it does not settle
 * whether distances are squared.
 */
REG_OP(ChamferDistanceGrad)
    .INPUT(xyz1, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(xyz2, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(idx1, TensorType({DT_INT32}))
    .INPUT(idx2, TensorType({DT_INT32}))
    .INPUT(grad_dist1, TensorType({DT_FLOAT, DT_FLOAT16}))
    .INPUT(grad_dist2, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(grad_xyz1, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(grad_xyz2, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OP_END_FACTORY_REG(ChamferDistanceGrad)

/**
 * Resizes and batches images of text for recognition. It does not run here: what is published of it
 * does not settle its sizes and rules.
 */
REG_OP(OCRRecognitionPreHandle)
    .INPUT(imgs_data, TensorType({DT_UINT8}))
    .INPUT(imgs_offset, TensorType({DT_INT32}))
    .INPUT(imgs_size, TensorType({DT_INT32}))
    .INPUT(langs, TensorType({DT_INT32}))
    .INPUT(langs_score, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OUTPUT(imgs, TensorType({DT_UINT8}))
    .OUTPUT(imgs_relation, TensorType({DT_INT32}))
    .OUTPUT(imgs_lang, TensorType({DT_INT32}))
    .OUTPUT(imgs_piece_fillers, TensorType({DT_INT32}))
    .ATTR(batch_size, Int, 8)
    .ATTR(data_format, String, "NHWC")
    .ATTR(pad_mode, String, "REPLICATE")
    .OP_END_FACTORY_REG(OCRRecognitionPreHandle)

/**
 * Resizes an image for the detection of text. It does not run here: what is published of it does
 * not settle the size that it chooses.
 */
REG_OP(OCRDetectionPreHandle)
    .INPUT(img, TensorType({DT_UINT8}))
    .OUTPUT(resized_img, TensorType({DT_UINT8}))
    .OUTPUT(h_scale, TensorType({DT_FLOAT}))
    .OUTPUT(w_scale, TensorType({DT_FLOAT}))
    .ATTR(data_format, String, "NHWC")
    .OP_END_FACTORY_REG(OCRDetectionPreHandle)

/**
 * Resizes packed images of text. It does not run here: what is published of it does not settle the
 * interpolation and padding.
 */
REG_OP(OCRIdentifyPreHandle)
    .INPUT(imgs_data, TensorType({DT_UINT8}))
    .INPUT(imgs_offset, TensorType({DT_INT32}))
    .INPUT(imgs_size, TensorType({DT_INT32}))
    .OUTPUT(resized_imgs, TensorType({DT_UINT8}))
    .REQUIRED_ATTR(size, ListInt)
    .ATTR(data_format, String, "NHWC")
    .OP_END_FACTORY_REG(OCRIdentifyPreHandle)

/**
 * Cuts an image out for each polygon. It does not run here: what is published of it does not settle
 * how it fits and samples them.
 */
REG_OP(OCRDetectionPostHandle)
    .INPUT(img, TensorType({DT_UINT8}))
    .INPUT(polys_data, TensorType({DT_INT32}))
    .INPUT(polys_offset, TensorType({DT_INT32}))
    .INPUT(polys_size, TensorType({DT_INT32}))
    .OUTPUT(imgs_data, TensorType({DT_UINT8}))
    .OUTPUT(imgs_offset, TensorType({DT_INT32}))
    .OUTPUT(imgs_size, TensorType({DT_INT32}))
    .OUTPUT(rect_points, TensorType({DT_INT32}))
    .ATTR(data_format, String, "NHWC")
    .OP_END_FACTORY_REG(OCRDetectionPostHandle)

/**
 * Traces the outlines in a mask. It does not run here: what is published of it does not settle
 * their order and simplification.
 */
REG_OP(OCRFindContours)
    .INPUT(img, TensorType({DT_UINT8}))
    .OUTPUT(polys_data, TensorType({DT_INT32}))
    .OUTPUT(polys_offset, TensorType({DT_INT32}))
    .OUTPUT(polys_size, TensorType({DT_INT32}))
    .ATTR(value_mode, Int, 0)
    .OP_END_FACTORY_REG(OCRFindContours)

/**
 * Filters polygons, and grows those that remain. It does not run here: what is published of it does
 * not settle its algorithm.
 */
REG_OP(BatchDilatePolys)
    .INPUT(polys_data, TensorType({DT_INT32}))
    .INPUT(polys_offset, TensorType({DT_INT32}))
    .INPUT(polys_size, TensorType({DT_INT32}))
    .INPUT(score, TensorType({DT_FLOAT}))
    .INPUT(min_border, TensorType({DT_INT32}))
    .INPUT(min_area_thr, TensorType({DT_INT32}))
    .INPUT(score_thr, TensorType({DT_FLOAT}))
    .INPUT(expands_cale, TensorType({DT_FLOAT}))
    .OUTPUT(dilated_polys_data, TensorType({DT_INT32}))
    .OUTPUT(dilated_polys_offset, TensorType({DT_INT32}))
    .OUTPUT(dilated_polys_size, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(BatchDilatePolys)

/**
 * Scales polygons, and clips them to an image. It does not run here: what is published of it does
 * not settle the rounding, and which it drops.
 */
REG_OP(ResizeAndClipPolys)
    .INPUT(polys_data, TensorType({DT_INT32}))
    .INPUT(polys_offset, TensorType({DT_INT32}))
    .INPUT(polys_size, TensorType({DT_INT32}))
    .INPUT(h_scale, TensorType({DT_FLOAT}))
    .INPUT(w_scale, TensorType({DT_FLOAT}))
    .INPUT(img_h, TensorType({DT_INT32}))
    .INPUT(img_w, TensorType({DT_INT32}))
    .OUTPUT(clipped_polys_data, TensorType({DT_INT32}))
    .OUTPUT(clipped_polys_offset, TensorType({DT_INT32}))
    .OUTPUT(clipped_polys_size, TensorType({DT_INT32}))
    .OUTPUT(clipped_polys_num, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(ResizeAndClipPolys)
