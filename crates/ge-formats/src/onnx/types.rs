//! ONNX's numbers for element types.

use ge_ir::{Code, DataType, Diagnostic, Result};

/// By number: ONNX's name, and the type here if tensors of it can be used.
const TYPES: [(&str, Option<DataType>); 27] = [
    ("UNDEFINED", None),
    ("FLOAT", Some(DataType::Float32)),
    ("UINT8", Some(DataType::UInt8)),
    ("INT8", Some(DataType::Int8)),
    ("UINT16", Some(DataType::UInt16)),
    ("INT16", Some(DataType::Int16)),
    ("INT32", Some(DataType::Int32)),
    ("INT64", Some(DataType::Int64)),
    ("STRING", None),
    ("BOOL", Some(DataType::Bool)),
    ("FLOAT16", Some(DataType::Float16)),
    ("DOUBLE", Some(DataType::Float64)),
    ("UINT32", Some(DataType::UInt32)),
    ("UINT64", Some(DataType::UInt64)),
    ("COMPLEX64", None),
    ("COMPLEX128", None),
    ("BFLOAT16", Some(DataType::BFloat16)),
    ("FLOAT8E4M3FN", Some(DataType::Float8E4M3Fn)),
    ("FLOAT8E4M3FNUZ", Some(DataType::Float8E4M3FnUz)),
    ("FLOAT8E5M2", Some(DataType::Float8E5M2)),
    ("FLOAT8E5M2FNUZ", Some(DataType::Float8E5M2FnUz)),
    ("UINT4", Some(DataType::UInt4)),
    ("INT4", Some(DataType::Int4)),
    ("FLOAT4E2M1", Some(DataType::Float4E2M1)),
    ("FLOAT8E8M0", Some(DataType::Float8E8M0)),
    ("UINT2", Some(DataType::UInt2)),
    ("INT2", Some(DataType::Int2)),
];

pub fn data_type(number: i64) -> Result<DataType> {
    let name = match usize::try_from(number).ok().and_then(|number| TYPES.get(number)) {
        Some((_, Some(data_type))) => return Ok(*data_type),
        Some((name, None)) => (*name).to_owned(),
        None => number.to_string(),
    };
    Err(Diagnostic::new(Code::Unsupported, format!("the element type {name} is not supported")))
}

pub fn type_number(data_type: DataType) -> Option<i32> {
    TYPES.iter().position(|(_, known)| *known == Some(data_type)).map(|number| number as i32)
}
