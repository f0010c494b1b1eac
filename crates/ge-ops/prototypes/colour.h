// Colour, brightness and blur.

/**
 * Adds the scalar `delta` to `images`, without clipping.
 * Checked against TensorFlow.
 */
REG_OP(AdjustBrightness)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(delta, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(AdjustBrightness)

/**
 * Multiplies `images` by the scalar `factor`. Integers round down and saturate.
 * Checked against PyTorch.
 */
REG_OP(AdjustBrightnessV2)
    .INPUT(images, TensorType({DT_UINT8}))
    .INPUT(factor, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(AdjustBrightnessV2)

/**
 * Multiplies each value's distance from a mean by `contrast_factor`. With `mean_mode` chn_wise that
 * is the mean of its channel in its image, and with chn_y the mean of its image's RgbToGrayscale.
 * `data_format` is HWC or CHW, after any leading axes. Integers round down and saturate; floats are
 * not clipped.
 * Checked against TensorFlow and PyTorch.
 */
REG_OP(AdjustContrast)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT, DT_UINT8}))
    .INPUT(contrast_factor, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_UINT8}))
    .ATTR(data_format, String, "HWC")
    .ATTR(mean_mode, String, "chn_wise")
    .OP_END_FACTORY_REG(AdjustContrast)

/**
 * AdjustContrast about a given `mean`, which has a value for each channel, or the rank of `images`.
 * It rests on its description alone, which its tests write out.
 */
REG_OP(AdjustContrastWithMean)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT, DT_UINT8}))
    .INPUT(mean, TensorType({DT_FLOAT16, DT_FLOAT, DT_UINT8}))
    .INPUT(contrast_factor, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_UINT8}))
    .ATTR(data_format, String, "HWC")
    .OP_END_FACTORY_REG(AdjustContrastWithMean)

/**
 * Turns the hue of RGB images by `delta`, of which 1 is a whole turn. `data_format` is HWC or CHW.
 * Integers round to the nearest.
 * Checked against TensorFlow.
 */
REG_OP(AdjustHue)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT, DT_UINT8}))
    .INPUT(delta, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_UINT8}))
    .ATTR(data_format, String, "HWC")
    .OP_END_FACTORY_REG(AdjustHue)

/**
 * Multiplies the HSV saturation of RGB images by `scale`, keeping it from 0 to 1. The channels are
 * last.
 * Checked against TensorFlow.
 */
REG_OP(AdjustSaturation)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(scale, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .OP_END_FACTORY_REG(AdjustSaturation)

/**
 * Multiplies each channel's distance from RgbToGrayscale by `scale`. `data_format` is HWC or CHW.
 * Integers round down and saturate.
 * Checked against PyTorch.
 */
REG_OP(AdjustSaturationV2)
    .INPUT(images, TensorType({DT_UINT8}))
    .INPUT(scale, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .ATTR(data_format, String, "CHW")
    .OP_END_FACTORY_REG(AdjustSaturationV2)

/**
 * `0.2989 R + 0.587 G + 0.114 B`, in `output_channels` equal channels: 1 or 3. `data_format` is HWC
 * or CHW. Integers round down, and an image of one channel is grey already.
 * Checked against PyTorch.
 */
REG_OP(RgbToGrayscale)
    .INPUT(images, "T")
    .OUTPUT(y, "T")
    .ATTR(data_format, String, "HWC")
    .ATTR(output_channels, Int, 1)
    .DATATYPE(T, TensorType({DT_UINT8, DT_FLOAT}))
    .OP_END_FACTORY_REG(RgbToGrayscale)

/**
 * Red, green and blue on the last axis, from 0 to 1, as hue, saturation and value in the same
 * range.
 * Checked against TensorFlow.
 */
REG_OP(RGBToHSV)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(RGBToHSV)

/**
 * The inverse of RGBToHSV.
 * Checked against TensorFlow.
 */
REG_OP(HSVToRGB)
    .INPUT(images, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT, DT_DOUBLE}))
    .OP_END_FACTORY_REG(HSVToRGB)

/**
 * Looks each colour of `img`, three channels from 0 to 255 on the last axis, up in a cube `[side,
 * side, side, 3]` by trilinear interpolation. Channel k runs along axis k. The result is float32.
 * Checked against SciPy.
 */
REG_OP(LUT3D)
    .INPUT(img, TensorType({DT_UINT8, DT_FLOAT}))
    .INPUT(lut_table, TensorType({DT_UINT8, DT_FLOAT}))
    .OUTPUT(lut_img, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(LUT3D)

/**
 * `x / 255` as float32 in NCHW. `x` is NCHW unless its format is NHWC.
 * Checked against PyTorch.
 */
REG_OP(ImgToTensor)
    .INPUT(x, TensorType({DT_UINT8}))
    .OUTPUT(y, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(ImgToTensor)

/**
 * `(x - mean) / variance` as `dtype`, so `variance` holds standard deviations. It and `mean` have
 * the rank of `x`, and broadcast to it.
 * Checked against PyTorch.
 */
REG_OP(NormalizeV2)
    .INPUT(x, TensorType({DT_FLOAT16, DT_FLOAT}))
    .INPUT(mean, TensorType({DT_FLOAT}))
    .INPUT(variance, TensorType({DT_FLOAT}))
    .OUTPUT(y, TensorType({DT_FLOAT16, DT_FLOAT}))
    .ATTR(dtype, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(NormalizeV2)

/**
 * Blurs each channel of images that are NCHW unless their format is NHWC. `kernel_size`, odd and at
 * most 255, and `sigma`, positive, list the width first. `padding_mode` is constant, for zeros, or
 * reflect. Integers round to the nearest.
 * Checked against PyTorch.
 */
REG_OP(GaussianBlur)
    .INPUT(x, "T")
    .OUTPUT(y, "T")
    .REQUIRED_ATTR(kernel_size, ListInt)
    .REQUIRED_ATTR(sigma, ListFloat)
    .ATTR(padding_mode, String, "constant")
    .DATATYPE(T, TensorType({DT_UINT8, DT_FLOAT}))
    .OP_END_FACTORY_REG(GaussianBlur)
