//! The JSON forms that several commands share.

use std::io::Write;

use ge::TensorDesc;
use ge_ir::{Extent, Origin};
use serde_json::{Value, json};

pub fn print(out: &mut dyn Write, value: &Value) -> crate::Result {
    Ok(writeln!(out, "{value:#}")?)
}

/// JSON has no NaN or infinity, so those are strings.
pub fn number(x: f64) -> Value {
    if x.is_finite() { x.into() } else { x.to_string().into() }
}

pub fn node(origin: &Origin) -> Value {
    let source = origin.source.as_ref();
    json!({
        "name": &*origin.name, "type": &*origin.op_type,
        "file": source.map(|source| &*source.file), "line": source.map(|source| source.line),
    })
}

/// A length is a number, a name or -1, and an unknown rank is null.
pub fn tensor(name: &str, desc: &TensorDesc) -> Value {
    let length = |extent: &Extent| match extent {
        Extent::Fixed(length) => json!(length),
        Extent::Named(name) => json!(&**name),
        Extent::Unknown => json!(-1),
    };
    let shape = desc.shape.extents().map(|extents| extents.iter().map(length).collect::<Vec<_>>());
    json!({ "name": name, "type": desc.data_type.to_string(), "shape": shape })
}
