// Strings.

/**
 * Joins each run of neighbouring strings into n-grams. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringNGrams)
    .INPUT(data, TensorType({DT_STRING}))
    .INPUT(data_splits, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(ngrams, TensorType({DT_STRING}))
    .OUTPUT(ngrams_splits, TensorType({DT_INT32, DT_INT64}))
    .REQUIRED_ATTR(separator, String)
    .ATTR(ngram_widths, ListInt, {})
    .REQUIRED_ATTR(left_pad, String)
    .REQUIRED_ATTR(right_pad, String)
    .REQUIRED_ATTR(pad_width, Int)
    .REQUIRED_ATTR(preserve_short_sequences, Bool)
    .OP_END_FACTORY_REG(StringNGrams)

/**
 * Decodes strings into code points, with the byte at which each starts. It does not run here: it
 * needs tensors of strings.
 */
REG_OP(UnicodeDecodeWithOffsets)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(row_splits, TensorType({DT_INT64}))
    .OUTPUT(char_values, TensorType({DT_INT32}))
    .OUTPUT(char_to_byte_starts, TensorType({DT_INT64}))
    .REQUIRED_ATTR(input_encoding, String)
    .ATTR(errors, String, "replace")
    .ATTR(replacement_char, Int, 65533)
    .ATTR(replace_control_characters, Bool, false)
    .ATTR(Tsplits, Type, DT_INT64)
    .OP_END_FACTORY_REG(UnicodeDecodeWithOffsets)

/** Decodes strings into code points. It does not run here: it needs tensors of strings. */
REG_OP(UnicodeDecode)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(row_splits, TensorType({DT_INT64}))
    .OUTPUT(char_values, TensorType({DT_INT32}))
    .REQUIRED_ATTR(input_encoding, String)
    .ATTR(errors, String, "replace")
    .ATTR(replacement_char, Int, 65533)
    .ATTR(replace_control_characters, Bool, false)
    .ATTR(Tsplits, Type, DT_INT64)
    .OP_END_FACTORY_REG(UnicodeDecode)

/**
 * Converts strings from one encoding to another. It does not run here: it needs tensors of strings.
 */
REG_OP(UnicodeTranscode)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .REQUIRED_ATTR(input_encoding, String)
    .ATTR(output_encoding, String, "UTF-8")
    .ATTR(errors, String, "replace")
    .ATTR(replacement_char, Int, 65533)
    .ATTR(replace_control_characters, Bool, false)
    .OP_END_FACTORY_REG(UnicodeTranscode)

/**
 * Encodes ragged rows of code points as strings. It does not run here: it needs tensors of strings.
 */
REG_OP(UnicodeEncode)
    .INPUT(input_values, TensorType({DT_INT32}))
    .INPUT(input_splits, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .ATTR(errors, String, "replace")
    .ATTR(output_encoding, String, "UTF-8")
    .ATTR(replacement_char, Int, 65533)
    .OP_END_FACTORY_REG(UnicodeEncode)

/**
 * Splits strings at any of the delimiter's characters, into a sparse tensor. It does not run here:
 * it needs tensors of strings.
 */
REG_OP(StringSplit)
    .INPUT(input, TensorType({DT_STRING}))
    .INPUT(delimiter, TensorType({DT_STRING}))
    .OUTPUT(indices, TensorType({DT_INT64}))
    .OUTPUT(values, TensorType({DT_STRING}))
    .OUTPUT(shape, TensorType({DT_INT64}))
    .ATTR(skip_empty, Bool, true)
    .OP_END_FACTORY_REG(StringSplit)

/**
 * Splits strings at a separator, into a sparse tensor. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringSplitV2)
    .INPUT(input, TensorType({DT_STRING}))
    .INPUT(sep, TensorType({DT_STRING}))
    .OUTPUT(indices, TensorType({DT_INT64}))
    .OUTPUT(values, TensorType({DT_STRING}))
    .OUTPUT(shape, TensorType({DT_INT64}))
    .ATTR(maxsplit, Int, -1)
    .OP_END_FACTORY_REG(StringSplitV2)

/**
 * Replaces the matches of a pattern that an attribute gives. It does not run here: it needs tensors
 * of strings.
 */
REG_OP(StaticRegexReplace)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .ATTR(pattern, String, "")
    .ATTR(rewrite, String, "")
    .ATTR(replace_global, Bool, true)
    .OP_END_FACTORY_REG(StaticRegexReplace)

/**
 * Whether each string wholly matches a pattern that an attribute gives. It does not run here: it
 * needs tensors of strings.
 */
REG_OP(StaticRegexFullMatch)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_BOOL}))
    .ATTR(pattern, String, "")
    .OP_END_FACTORY_REG(StaticRegexFullMatch)

/**
 * Whether each string wholly matches a pattern. It does not run here: it needs tensors of strings.
 */
REG_OP(RegexFullMatch)
    .INPUT(x, TensorType({DT_STRING}))
    .INPUT(pattern, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_BOOL}))
    .OP_END_FACTORY_REG(RegexFullMatch)

/** Replaces the matches of a pattern. It does not run here: it needs tensors of strings. */
REG_OP(RegexReplace)
    .INPUT(x, TensorType({DT_STRING}))
    .INPUT(pattern, TensorType({DT_STRING}))
    .INPUT(rewrite, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_STRING}))
    .ATTR(replace_global, Bool, true)
    .OP_END_FACTORY_REG(RegexReplace)

/** Joins the strings of each segment. It does not run here: it needs tensors of strings. */
REG_OP(UnsortedSegmentJoin)
    .INPUT(input, TensorType({DT_STRING}))
    .INPUT(segment_ids, TensorType({DT_INT32, DT_INT64}))
    .INPUT(num_segments, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .ATTR(separator, String, "")
    .OP_END_FACTORY_REG(UnsortedSegmentJoin)

/** Joins strings along axes. It does not run here: it needs tensors of strings. */
REG_OP(ReduceJoin)
    .INPUT(input, TensorType({DT_STRING}))
    .INPUT(reduction_indices, TensorType({DT_INT32}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .ATTR(keep_dims, Bool, true)
    .ATTR(separator, String, "")
    .OP_END_FACTORY_REG(ReduceJoin)

/**
 * Joins several tensors of strings, element by element. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringJoin)
    .DYNAMIC_INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_STRING}))
    .REQUIRED_ATTR(N, Int)
    .ATTR(separator, String, "")
    .OP_END_FACTORY_REG(StringJoin)

/** Turns letters to lower case. It does not run here: it needs tensors of strings. */
REG_OP(StringLower)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .ATTR(encoding, String, "")
    .OP_END_FACTORY_REG(StringLower)

/** Turns letters to upper case. It does not run here: it needs tensors of strings. */
REG_OP(StringUpper)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .ATTR(encoding, String, "")
    .OP_END_FACTORY_REG(StringUpper)

/**
 * A part of each string, by position and length. It does not run here: it needs tensors of strings.
 */
REG_OP(Substr)
    .INPUT(input, TensorType({DT_STRING}))
    .INPUT(pos, TensorType({DT_INT32, DT_INT64}))
    .INPUT(len, TensorType({DT_INT32, DT_INT64}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .OP_END_FACTORY_REG(Substr)

/**
 * Hashes each string into one of a number of buckets. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringToHashBucket)
    .INPUT(string_tensor, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_INT64}))
    .ATTR(num_buckets, Int, 1)
    .OP_END_FACTORY_REG(StringToHashBucket)

/**
 * Hashes each string into a bucket, with a quick hash. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringToHashBucketFast)
    .INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_INT64}))
    .ATTR(num_buckets, Int, 1)
    .OP_END_FACTORY_REG(StringToHashBucketFast)

/**
 * Hashes each string into a bucket, with a keyed hash. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringToHashBucketStrong)
    .INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_INT64}))
    .ATTR(num_buckets, Int, 1)
    .REQUIRED_ATTR(key, ListInt)
    .OP_END_FACTORY_REG(StringToHashBucketStrong)

/**
 * Takes the white space off both ends of each string. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringStrip)
    .INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_STRING}))
    .OP_END_FACTORY_REG(StringStrip)

/** The length of each string. It does not run here: it needs tensors of strings. */
REG_OP(StringLength)
    .INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .ATTR(unit, String, "BYTE")
    .OP_END_FACTORY_REG(StringLength)

/** Prints tensors into a template. It does not run here: it needs tensors of strings. */
REG_OP(StringFormat)
    .DYNAMIC_INPUT(x, TensorType({DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_UINT32, DT_UINT64, DT_STRING, DT_FLOAT16, DT_FLOAT, DT_DOUBLE, DT_BOOL}))
    .OUTPUT(y, TensorType({DT_STRING}))
    .ATTR(template, String, "%s")
    .ATTR(placeholder, String, "%s")
    .ATTR(summarize, Int, 3)
    .OP_END_FACTORY_REG(StringFormat)

/** Writes each number as a string. It does not run here: it needs tensors of strings. */
REG_OP(AsString)
    .INPUT(x, TensorType({DT_INT8, DT_INT16, DT_INT32, DT_INT64, DT_FLOAT, DT_DOUBLE, DT_BOOL,
        DT_COMPLEX64, DT_COMPLEX128}))
    .OUTPUT(y, TensorType({DT_STRING}))
    .ATTR(precision, Int, -1)
    .ATTR(scientific, Bool, false)
    .ATTR(shortest, Bool, false)
    .ATTR(width, Int, -1)
    .ATTR(fill, String, "")
    .OP_END_FACTORY_REG(AsString)

/** Reads each string as a number. It does not run here: it needs tensors of strings. */
REG_OP(StringToNumber)
    .INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64}))
    .ATTR(out_type, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(StringToNumber)

/** Encodes strings in the base 64 of URLs. It does not run here: it needs tensors of strings. */
REG_OP(EncodeBase64)
    .INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_STRING}))
    .ATTR(pad, Bool, false)
    .OP_END_FACTORY_REG(EncodeBase64)

/** Decodes strings from the base 64 of URLs. It does not run here: it needs tensors of strings. */
REG_OP(DecodeBase64)
    .INPUT(x, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_STRING}))
    .OP_END_FACTORY_REG(DecodeBase64)

/**
 * Drops stop words and changes the case of strings. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(StringNormalizer)
    .INPUT(input, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_STRING}))
    .ATTR(stopwords, ListString, {})
    .ATTR(is_case_sensitive, Bool, false)
    .ATTR(case_change_action, String, "NONE")
    .ATTR(locale, String, "C")
    .OP_END_FACTORY_REG(StringNormalizer)

/**
 * A hash of each row's bytes, by a method that a string names. It does not run here: it needs
 * tensors of strings.
 */
REG_OP(Fingerprint)
    .INPUT(data, TensorType({DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_INT8, DT_UINT8, DT_INT16,
        DT_UINT16, DT_INT32, DT_UINT32, DT_INT64, DT_UINT64, DT_BOOL}))
    .INPUT(method, TensorType({DT_STRING}))
    .OUTPUT(y, TensorType({DT_UINT8}))
    .OP_END_FACTORY_REG(Fingerprint)

/** Prints a string. It does not run here: it needs tensors of strings. */
REG_OP(PrintV2)
    .INPUT(x, TensorType({DT_STRING}))
    .ATTR(output_stream, String, "stderr")
    .OP_END_FACTORY_REG(PrintV2)

/**
 * Reads the features of one serialised `Example`. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(ParseSingleExample)
    .INPUT(serialized, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(dense_defaults, TensorType({DT_STRING, DT_FLOAT, DT_INT64}))
    .DYNAMIC_OUTPUT(sparse_indices, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(sparse_values, TensorType({DT_STRING, DT_FLOAT, DT_INT64}))
    .DYNAMIC_OUTPUT(sparse_shapes, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(dense_values, TensorType({DT_STRING, DT_FLOAT, DT_INT64}))
    .ATTR(num_sparse, Int, 0)
    .ATTR(sparse_keys, ListString, {})
    .ATTR(dense_keys, ListString, {})
    .ATTR(sparse_types, ListType, {})
    .ATTR(Tdense, ListType, {})
    .ATTR(dense_shapes, ListListInt, {})
    .OP_END_FACTORY_REG(ParseSingleExample)

/**
 * Reads the features of a batch of serialised `Example`s. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(ParseExample)
    .INPUT(serialized, TensorType({DT_STRING}))
    .INPUT(name, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(sparse_keys, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(dense_keys, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(dense_defaults, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .DYNAMIC_OUTPUT(sparse_indices, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(sparse_values, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .DYNAMIC_OUTPUT(sparse_shapes, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(dense_values, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .ATTR(Nsparse, Int, 0)
    .ATTR(Ndense, Int, 0)
    .ATTR(sparse_types, ListType, {})
    .ATTR(Tdense, ListType, {})
    .ATTR(dense_shapes, ListListInt, {})
    .OP_END_FACTORY_REG(ParseExample)

/**
 * Reads the features of one serialised `SequenceExample`. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(ParseSingleSequenceExample)
    .INPUT(serialized, TensorType({DT_STRING}))
    .INPUT(feature_list_dense_missing_assumed_empty, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(context_sparse_keys, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(context_dense_keys, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(feature_list_sparse_keys, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(feature_list_dense_keys, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(context_dense_defaults, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .INPUT(debug_name, TensorType({DT_STRING}))
    .DYNAMIC_OUTPUT(context_sparse_indices, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(context_sparse_values, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .DYNAMIC_OUTPUT(context_sparse_shapes, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(context_dense_values, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .DYNAMIC_OUTPUT(feature_list_sparse_indices, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(feature_list_sparse_values, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .DYNAMIC_OUTPUT(feature_list_sparse_shapes, TensorType({DT_INT64}))
    .DYNAMIC_OUTPUT(feature_list_dense_values, TensorType({DT_FLOAT, DT_INT64, DT_STRING}))
    .ATTR(Ncontext_sparse, Int, 0)
    .ATTR(Ncontext_dense, Int, 0)
    .ATTR(Nfeature_list_sparse, Int, 0)
    .ATTR(Nfeature_list_dense, Int, 0)
    .ATTR(context_sparse_types, ListType, {})
    .ATTR(Tcontext_dense, ListType, {})
    .ATTR(feature_list_dense_types, ListType, {})
    .ATTR(context_dense_shapes, ListListInt, {})
    .ATTR(feature_list_sparse_types, ListType, {})
    .ATTR(feature_list_dense_shapes, ListListInt, {})
    .OP_END_FACTORY_REG(ParseSingleSequenceExample)

/** Reads a serialised tensor. It does not run here: it needs tensors of strings. */
REG_OP(ParseTensor)
    .INPUT(serialized, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT16, DT_UINT16, DT_UINT8,
        DT_INT32, DT_INT64, DT_UINT32, DT_UINT64, DT_BOOL, DT_DOUBLE, DT_STRING, DT_COMPLEX64,
        DT_COMPLEX128}))
    .ATTR(out_type, Type, DT_FLOAT)
    .OP_END_FACTORY_REG(ParseTensor)

/** Reads the bytes of each string as numbers. It does not run here: it needs tensors of strings. */
REG_OP(DecodeRaw)
    .INPUT(bytes, TensorType({DT_STRING}))
    .OUTPUT(output, TensorType({DT_BOOL, DT_FLOAT16, DT_DOUBLE, DT_FLOAT, DT_INT64, DT_INT32,
        DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_COMPLEX64, DT_COMPLEX128}))
    .ATTR(out_type, Type, DT_FLOAT)
    .ATTR(little_endian, Bool, true)
    .OP_END_FACTORY_REG(DecodeRaw)

/**
 * Reads lines of comma-separated values into columns. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(DecodeCSV)
    .INPUT(records, TensorType({DT_STRING}))
    .DYNAMIC_INPUT(record_defaults, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64,
        DT_STRING}))
    .DYNAMIC_OUTPUT(output, TensorType({DT_FLOAT, DT_DOUBLE, DT_INT32, DT_INT64, DT_STRING}))
    .ATTR(OUT_TYPE, ListType, {})
    .ATTR(field_delim, String, ",")
    .ATTR(use_quote_delim, Bool, true)
    .ATTR(na_value, String, ",")
    .ATTR(select_cols, ListInt, {})
    .OP_END_FACTORY_REG(DecodeCSV)

/** Writes a sparse tensor as three strings. It does not run here: it needs tensors of strings. */
REG_OP(SerializeSparse)
    .INPUT(indices, TensorType({DT_INT64}))
    .INPUT(values, TensorType({DT_BOOL, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128, DT_RESOURCE, DT_STRING}))
    .INPUT(shape, TensorType({DT_INT64}))
    .OUTPUT(serialized_sparse, TensorType({DT_STRING, DT_VARIANT}))
    .ATTR(out_type, Type, DT_STRING)
    .OP_END_FACTORY_REG(SerializeSparse)

/**
 * Writes each row of a sparse batch as three strings. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(SerializeManySparse)
    .INPUT(indices, TensorType({DT_INT64}))
    .INPUT(values, TensorType({DT_BOOL, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128, DT_RESOURCE, DT_STRING}))
    .INPUT(shape, TensorType({DT_INT64}))
    .OUTPUT(serialized_sparse, TensorType({DT_STRING, DT_VARIANT}))
    .ATTR(out_type, Type, DT_STRING)
    .OP_END_FACTORY_REG(SerializeManySparse)

/** Reads serialised sparse tensors. It does not run here: it needs tensors of strings. */
REG_OP(DeserializeSparse)
    .INPUT(serialized_sparse, TensorType({DT_STRING, DT_VARIANT}))
    .OUTPUT(indices, TensorType({DT_INT64}))
    .OUTPUT(values, TensorType({DT_BOOL, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128, DT_RESOURCE, DT_STRING}))
    .OUTPUT(shape, TensorType({DT_INT64}))
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(DeserializeSparse)

/**
 * Reads serialised sparse tensors into one batch. It does not run here: it needs tensors of
 * strings.
 */
REG_OP(DeserializeManySparse)
    .INPUT(serialized_sparse, TensorType({DT_STRING}))
    .OUTPUT(indices, TensorType({DT_INT64}))
    .OUTPUT(values, TensorType({DT_BOOL, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_INT64,
        DT_DOUBLE, DT_FLOAT, DT_FLOAT16, DT_COMPLEX64, DT_COMPLEX128, DT_RESOURCE, DT_STRING}))
    .OUTPUT(shape, TensorType({DT_INT64}))
    .REQUIRED_ATTR(dtype, Type)
    .OP_END_FACTORY_REG(DeserializeManySparse)

/**
 * The script, such as Latin or Han, of each code point. It does not run here: it needs Unicode's
 * table of scripts.
 */
REG_OP(UnicodeScript)
    .INPUT(x, TensorType({DT_INT32}))
    .OUTPUT(y, TensorType({DT_INT32}))
    .OP_END_FACTORY_REG(UnicodeScript)
