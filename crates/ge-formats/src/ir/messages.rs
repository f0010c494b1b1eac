//! GE's serialized IR, package `ge.proto`.

use bytes::Bytes;

use crate::protobuf::{FieldKind, Typed, messages};

/// The data types in the order of their numbers in a descriptor, which are not the API's numbers.
#[rustfmt::skip]
const DESCRIPTOR_TYPES: &[&str] = &[
    "UNDEFINED", "FLOAT", "FLOAT16", "INT8", "UINT8", "INT16", "UINT16", "INT32", "INT64", "UINT32", "UINT64", "BOOL",
    "DOUBLE", "STRING", "DUAL_SUB_INT8", "DUAL_SUB_UINT8", "COMPLEX64", "COMPLEX128", "QINT8", "QINT16", "QINT32",
    "QUINT8", "QUINT16", "RESOURCE", "STRING_REF", "DUAL", "VARIANT", "BF16", "INT4", "UINT1", "INT2", "UINT2",
    "COMPLEX32", "HIFLOAT8", "FLOAT8_E5M2", "FLOAT8_E4M3FN", "FLOAT8_E8M0", "FLOAT6_E3M2", "FLOAT6_E2M3",
    "FLOAT4_E2M1", "FLOAT4_E1M2",
];

/// The values of `ListValue::val_type`.
pub(crate) mod list_type {
    #[rustfmt::skip]
    pub const NAMES: &[&str] = &[
        "NONE", "STRING", "INT", "FLOAT", "BOOL", "BYTES", "TENSOR_DESC", "TENSOR", "GRAPH", "NAMED_ATTRS", "DATA_TYPE",
    ];
    pub const STRING: i32 = 1;
    pub const INT: i32 = 2;
    pub const FLOAT: i32 = 3;
    pub const BOOL: i32 = 4;
    pub const BYTES: i32 = 5;
    pub const TENSOR_DESC: i32 = 6;
    pub const TENSOR: i32 = 7;
    pub const GRAPH: i32 = 8;
    pub const NAMED_ATTRS: i32 = 9;
    pub const DATA_TYPE: i32 = 10;
}

messages! {
    /// The main graph, then the subgraphs of every depth.
    ModelDef {
        1 name: String, (string);
        2 version: i64, (int64);
        3 custom_version: String, (string);
        7 graph: Vec<Bytes>, (bytes = "bytes", repeated) as GraphDef::KIND;
        11 attr: Vec<AttrEntry>, (message, repeated);
    }

    /// Its nodes stay encoded, so that only one at a time is held as a message.
    GraphDef {
        1 name: String, (string);
        4 input: Vec<String>, (string, repeated);
        5 output: Vec<String>, (string, repeated);
        6 op: Vec<Bytes>, (bytes = "bytes", repeated) as OpDef::KIND;
        11 attr: Vec<AttrEntry>, (message, repeated);
    }

    /// Fields 20 to 32 are a compiler's state, which is only carried along.
    OpDef {
        1 name: String, (string);
        2 r#type: String, (string);
        5 input: Vec<String>, (string, repeated);
        10 attr: Vec<AttrEntry>, (message, repeated);
        20 has_out_attr: bool, (bool);
        21 id: i64, (int64);
        22 stream_id: i64, (int64);
        23 input_name: Vec<String>, (string, repeated);
        24 src_name: Vec<String>, (string, repeated);
        25 src_index: Vec<i64>, (int64, repeated);
        26 dst_name: Vec<String>, (string, repeated);
        27 dst_index: Vec<i64>, (int64, repeated);
        28 input_i: Vec<i64>, (int64, repeated);
        29 output_i: Vec<i64>, (int64, repeated);
        30 workspace: Vec<i64>, (int64, repeated);
        31 workspace_bytes: Vec<i64>, (int64, repeated);
        32 is_input_const: Vec<bool>, (bool, repeated);
        33 input_desc: Vec<TensorDescriptor>, (message, repeated);
        34 output_desc: Vec<TensorDescriptor>, (message, repeated);
        35 subgraph_name: Vec<String>, (string, repeated);
    }

    /// Fields from 9 on are a compiler's state, which is only carried along.
    TensorDescriptor {
        1 name: String, (string);
        2 dtype: i32, (int32) as FieldKind::Enum("DT_", DESCRIPTOR_TYPES);
        3 shape: Option<ShapeDef>, (message, optional);
        4 layout: String, (string);
        5 attr: Vec<AttrEntry>, (message, repeated);
        9 has_out_attr: bool, (bool);
        10 size: i64, (int64);
        11 weight_size: i64, (int64);
        12 reuse_input: bool, (bool);
        13 output_tensor: bool, (bool);
        14 device_type: String, (string);
        15 input_tensor: bool, (bool);
        16 real_dim_cnt: i64, (int64);
        17 reuse_input_index: i64, (int64);
        18 data_offset: i64, (int64);
        19 cmps_size: i64, (int64);
        20 cmps_tab: Bytes, (bytes = "bytes");
        21 cmps_tab_offset: i64, (int64);
        536870911 unknown_fields: Bytes, (bytes = "bytes");
    }

    ShapeDef {
        1 dim: Vec<i64>, (int64, repeated);
    }

    TensorDef {
        1 desc: Option<TensorDescriptor>, (message, optional);
        2 data: Bytes, (bytes = "bytes");
    }

    NamedAttrs {
        1 name: String, (string);
        2 attr: Vec<AttrEntry>, (message, repeated);
    }

    /// An entry of a map, kept in a list so that files come out in a fixed order.
    AttrEntry {
        1 key: String, (string);
        2 value: Option<AttrDef>, (message, optional);
    }

    /// A one-of: exactly one field is set.
    AttrDef {
        1 list: Option<Box<ListValue>>, (message, optional, boxed);
        2 s: Option<Bytes>, (bytes = "bytes", optional);
        3 i: Option<i64>, (int64, optional);
        4 f: Option<f32>, (float, optional);
        5 b: Option<bool>, (bool, optional);
        7 bt: Option<Bytes>, (bytes = "bytes", optional);
        10 func: Option<Box<NamedAttrs>>, (message, optional, boxed);
        11 td: Option<Box<TensorDescriptor>>, (message, optional, boxed);
        12 t: Option<Box<TensorDef>>, (message, optional, boxed);
        13 g: Option<Box<GraphDef>>, (message, optional, boxed);
        14 list_list_int: Option<ListListInt>, (message, optional);
        15 dt: Option<i64>, (int64, optional);
        16 list_list_float: Option<ListListFloat>, (message, optional);
        17 expression: Option<Bytes>, (bytes = "bytes", optional);
        536870911 unknown_fields: Bytes, (bytes = "bytes");
    }

    ListValue {
        2 s: Vec<Bytes>, (bytes = "bytes", repeated);
        3 i: Vec<i64>, (int64, repeated);
        4 f: Vec<f32>, (float, repeated);
        5 b: Vec<bool>, (bool, repeated);
        7 bt: Vec<Bytes>, (bytes = "bytes", repeated);
        8 td: Vec<TensorDescriptor>, (message, repeated);
        9 t: Vec<TensorDef>, (message, repeated);
        10 g: Vec<GraphDef>, (message, repeated);
        11 na: Vec<NamedAttrs>, (message, repeated);
        12 dt: Vec<i64>, (int64, repeated);
        20 val_type: i32, (int32) as FieldKind::Enum("VT_LIST_", list_type::NAMES);
        536870911 unknown_fields: Bytes, (bytes = "bytes");
    }

    ListListInt {
        1 list_list_i: Vec<ListInt>, (message, repeated);
    }

    ListInt {
        1 list_i: Vec<i64>, (int64, repeated);
    }

    ListListFloat {
        1 list_list_f: Vec<ListFloat>, (message, repeated);
    }

    ListFloat {
        1 list_f: Vec<f32>, (float, repeated);
    }

    /// Not GE's: what `Graph::foreign_fields` holds.
    ForeignFields {
        1 of_graph: Bytes, (bytes = "bytes");
        2 of_model: Option<Bytes>, (bytes = "bytes", optional);
    }
}

impl AttrEntry {
    pub(crate) fn new(key: impl Into<String>, value: AttrDef) -> Self {
        Self { key: key.into(), value: Some(value) }
    }
}
