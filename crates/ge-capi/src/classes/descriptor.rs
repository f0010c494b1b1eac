//! A port's descriptor, with the parts that GE only stores.

use std::ffi::CString;

use ge::{DataType, Format, Result, Shape, TensorDesc};

use crate::error::c_text;
use crate::pointers::{CountedArray, Sink, Text};
use crate::tensor::{data_type, format};

#[derive(Clone)]
pub struct Descriptor {
    pub data_type: DataType,
    pub format: Format,
    pub dims: Vec<i64>,
    /// The least and the greatest length of each axis in turn.
    pub range: Vec<i64>,
    origin_format: Format,
    origin_dims: Vec<i64>,
    real_dim_count: i64,
    name: CString,
}

/// `GePortDesc`.
#[repr(C)]
pub struct PortDesc {
    data_type: i32,
    format: i32,
    origin_format: i32,
    dims: CountedArray<i64>,
    origin_dims: CountedArray<i64>,
    range: CountedArray<i64>,
    real_dim_count: i64,
    name: Text,
}

impl Default for Descriptor {
    fn default() -> Self {
        let (dims, range, origin_dims, real_dim_count, name) = Default::default();
        let (data_type, format, origin_format) = (DataType::Float32, Format::ND, Format::ND);
        Self { data_type, format, dims, range, origin_format, origin_dims, real_dim_count, name }
    }
}

impl Descriptor {
    pub fn read(given: &PortDesc) -> Result<Self> {
        Ok(Self {
            data_type: data_type(given.data_type)?,
            format: format(given.format)?,
            dims: given.dims.get("dims")?.to_vec(),
            range: given.range.get("range")?.to_vec(),
            origin_format: format(given.origin_format)?,
            origin_dims: given.origin_dims.get("origin_dims")?.to_vec(),
            real_dim_count: given.real_dim_count,
            name: c_text(given.name.optional("name")?.unwrap_or_default()),
        })
    }

    pub fn send(&self, sink: &Sink) {
        sink.send(&[PortDesc {
            data_type: self.data_type as i32,
            format: self.format.0 as i32,
            origin_format: self.origin_format.0 as i32,
            dims: CountedArray::lent(&self.dims),
            origin_dims: CountedArray::lent(&self.origin_dims),
            range: CountedArray::lent(&self.range),
            real_dim_count: self.real_dim_count,
            name: Text::lent(&self.name),
        }]);
    }

    pub fn desc(&self) -> TensorDesc {
        TensorDesc::new(self.data_type, Shape::from_dims(&self.dims)).with_format(self.format)
    }

    /// Takes what inference has found. The format stays.
    pub fn update(&mut self, found: &TensorDesc, range: Vec<i64>) {
        self.data_type = found.data_type;
        self.dims = dims_of(found);
        self.range = range;
    }
}

/// A shape that was left out is one of any rank.
pub fn dims_of(desc: &TensorDesc) -> Vec<i64> {
    desc.shape.extents().map_or(vec![-2], |_| desc.shape.dims())
}
