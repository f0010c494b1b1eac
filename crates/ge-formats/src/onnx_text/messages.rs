//! The part of ONNX's schema that GE's dumps use. It is proto3 here, so zeros are not written.

use bytes::Bytes;

use crate::protobuf::{FieldKind, Typed, messages};

const ATTRIBUTE_TYPES: &[&str] = &[
    "UNDEFINED",
    "FLOAT",
    "INT",
    "STRING",
    "TENSOR",
    "GRAPH",
    "FLOATS",
    "INTS",
    "STRINGS",
    "TENSORS",
    "GRAPHS",
];

messages! {
    Model {
        1 ir_version: i64, (int64);
        2 producer_name: String, (string);
        7 graph: Option<Graph>, (message, optional);
    }

    Graph {
        1 node: Vec<Bytes>, (bytes = "bytes", repeated) as Node::KIND;
        2 name: String, (string);
        10 doc_string: String, (string);
        11 input: Vec<ValueInfo>, (message, repeated);
        12 output: Vec<ValueInfo>, (message, repeated);
    }

    Node {
        1 input: Vec<String>, (string, repeated);
        2 output: Vec<String>, (string, repeated);
        3 name: String, (string);
        4 op_type: String, (string);
        5 attribute: Vec<Attribute>, (message, repeated);
    }

    Attribute {
        1 name: String, (string);
        2 f: f32, (float);
        3 i: i64, (int64);
        4 s: Bytes, (bytes = "bytes");
        6 g: Option<Box<Graph>>, (message, optional, boxed);
        7 floats: Vec<f32>, (float, repeated);
        8 ints: Vec<i64>, (int64, repeated);
        9 strings: Vec<Bytes>, (bytes = "bytes", repeated);
        20 r#type: i32, (int32) as FieldKind::Enum("", ATTRIBUTE_TYPES);
    }

    ValueInfo {
        1 name: String, (string);
        2 r#type: Option<Type>, (message, optional);
    }

    Type {
        1 tensor_type: Option<TensorType>, (message, optional);
    }

    TensorType {
        1 elem_type: i32, (int32);
        2 shape: Option<Shape>, (message, optional);
    }

    Shape {
        1 dim: Vec<Dimension>, (message, repeated);
    }

    Dimension {
        1 dim_value: Option<i64>, (int64, optional);
    }
}
