// Codecs.

/**
 * Reads 16-bit WAV audio as samples and a rate. It does not run here: it holds an encoded file in a
 * string.
 */
REG_OP(DecodeWav)
    .INPUT(contents, TensorType({DT_STRING}))
    .OUTPUT(audio, TensorType({DT_FLOAT}))
    .OUTPUT(sample_rate, TensorType({DT_INT32}))
    .ATTR(desired_channels, Int, -1)
    .ATTR(desired_samples, Int, -1)
    .OP_END_FACTORY_REG(DecodeWav)

/**
 * Writes samples as 16-bit WAV audio. It does not run here: it holds an encoded file in a string.
 */
REG_OP(EncodeWav)
    .INPUT(audio, TensorType({DT_FLOAT}))
    .INPUT(sample_rate, TensorType({DT_INT32}))
    .OUTPUT(contents, TensorType({DT_STRING}))
    .OP_END_FACTORY_REG(EncodeWav)

/** Reads the frames of a GIF. It does not run here: it holds an encoded file in a string. */
REG_OP(DecodeGif)
    .INPUT(contents, TensorType({DT_STRING}))
    .OUTPUT(image, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(DecodeGif)

/** Reads a PNG image. It does not run here: it holds an encoded file in a string. */
REG_OP(DecodePng)
    .INPUT(contents, TensorType({DT_STRING}))
    .OUTPUT(image, TensorType({DT_UINT8, DT_UINT16}))
    .ATTR(dtype, Type, DT_UINT8)
    .ATTR(channels, Int, 0)
    .OP_END_FACTORY_REG(DecodePng)

/** Writes a PNG image. It does not run here: it holds an encoded file in a string. */
REG_OP(EncodePng)
    .INPUT(image, TensorType({DT_UINT8, DT_UINT16}))
    .OUTPUT(contents, TensorType({DT_STRING}))
    .ATTR(compression, Int, -1)
    .OP_END_FACTORY_REG(EncodePng)

/** Reads a BMP image. It does not run here: it holds an encoded file in a string. */
REG_OP(DecodeBmp)
    .INPUT(contents, TensorType({DT_STRING}))
    .OUTPUT(image, TensorType({DT_UINT8}))
    .ATTR(channels, Int, 0)
    .OP_END_FACTORY_REG(DecodeBmp)

/** Reads a JPEG image. It does not run here: it holds an encoded file in a string. */
REG_OP(DecodeJpeg)
    .INPUT(contents, TensorType({DT_STRING}))
    .OUTPUT(image, TensorType({DT_UINT8}))
    .ATTR(channels, Int, 0)
    .ATTR(ratio, Int, 1)
    .ATTR(fancy_upscaling, Bool, true)
    .ATTR(try_recover_truncated, Bool, false)
    .ATTR(acceptable_fraction, Float, 1.0)
    .ATTR(dct_method, String, "")
    .ATTR(dst_img_format, String, "HWC")
    .OP_END_FACTORY_REG(DecodeJpeg)

/** Reads a window of a JPEG image. It does not run here: it holds an encoded file in a string. */
REG_OP(DecodeAndCropJpeg)
    .INPUT(contents, TensorType({DT_STRING}))
    .INPUT(crop_window, TensorType({DT_INT32}))
    .OUTPUT(image, TensorType({DT_UINT8}))
    .ATTR(channels, Int, 0)
    .ATTR(ratio, Int, 1)
    .ATTR(fancy_upscaling, Bool, true)
    .ATTR(try_recover_truncated, Bool, false)
    .ATTR(acceptable_fraction, Float, 1.0)
    .ATTR(dct_method, String, "")
    .ATTR(dst_img_format, String, "HWC")
    .OP_END_FACTORY_REG(DecodeAndCropJpeg)

/**
 * The height, width and channels of a JPEG image. It does not run here: it holds an encoded file in
 * a string.
 */
REG_OP(ExtractJpegShape)
    .INPUT(contents, TensorType({DT_STRING}))
    .OUTPUT(image_shape, TensorType({DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(output_type, Type)
    .OP_END_FACTORY_REG(ExtractJpegShape)

/** Writes a JPEG image. It does not run here: it holds an encoded file in a string. */
REG_OP(EncodeJpeg)
    .INPUT(image, TensorType({DT_UINT8}))
    .OUTPUT(contents, TensorType({DT_STRING}))
    .ATTR(format, String, "")
    .ATTR(quality, Int, 95)
    .ATTR(progressive, Bool, false)
    .ATTR(optimize_size, Bool, false)
    .ATTR(chroma_downsampling, Bool, true)
    .ATTR(density_unit, String, "in")
    .ATTR(x_density, Int, 300)
    .ATTR(y_density, Int, 300)
    .ATTR(xmp_metadata, String, "")
    .OP_END_FACTORY_REG(EncodeJpeg)

/**
 * Writes a JPEG image at a quality that an input gives. It does not run here: it holds an encoded
 * file in a string.
 */
REG_OP(EncodeJpegVariableQuality)
    .INPUT(images, TensorType({DT_UINT8}))
    .INPUT(quality, TensorType({DT_INT32}))
    .OUTPUT(contents, TensorType({DT_STRING}))
    .OP_END_FACTORY_REG(EncodeJpegVariableQuality)

/**
 * Reads a BMP, GIF, JPEG or PNG image. It does not run here: it holds an encoded file in a string.
 */
REG_OP(DecodeImage)
    .INPUT(contents, TensorType({DT_STRING}))
    .OUTPUT(image, TensorType({DT_UINT8, DT_UINT16, DT_FLOAT}))
    .ATTR(channels, Int, 0)
    .ATTR(dtype, Type, DT_UINT8)
    .ATTR(expand_animations, Bool, true)
    .OP_END_FACTORY_REG(DecodeImage)
