//! Writes a prototype as `REG_OP` text that reads back the same.

use std::fmt::Write;

use ge_ir::{AttrDef, AttrValue, DataType, OpDef, PortDef, PortKind, SmolStr};

/// The prototype, a clause a line, without its comment.
pub fn print(op: &OpDef) -> String {
    clauses(op).join("\n    .")
}

/// The prototype on one line.
pub(crate) fn print_compactly(op: &OpDef) -> String {
    clauses(op).join(".")
}

fn clauses(op: &OpDef) -> Vec<String> {
    let port = |side: &str, port: &PortDef| {
        let prefix = match port.kind {
            PortKind::Required => "",
            PortKind::Optional => "OPTIONAL_",
            PortKind::Dynamic => "DYNAMIC_",
        };
        format!("{prefix}{side}({}, {})", port.name, type_list(op, &port.type_names))
    };
    let mut clauses = vec![format!("REG_OP({})", op.op_type)];
    clauses.extend(op.inputs.iter().map(|input| port("INPUT", input)));
    clauses.extend(op.outputs.iter().map(|output| port("OUTPUT", output)));
    clauses.extend(op.subgraphs.iter().map(|subgraph| {
        format!("{}GRAPH({})", if subgraph.dynamic { "DYNAMIC_" } else { "" }, subgraph.name)
    }));
    clauses.extend(op.attrs.iter().map(|AttrDef { name, attr_type, required, default }| {
        match (required, default) {
            (true, _) => format!("REQUIRED_ATTR({name}, {attr_type})"),
            (_, None) => format!("ATTR({name}, {attr_type}, Tensor())"),
            (_, Some(value)) => format!("ATTR({name}, {attr_type}, {})", c_literal(value)),
        }
    }));
    clauses.extend(op.type_symbols.iter().map(|symbol| match symbol.promotes {
        true => {
            let operands = braced(&symbol.type_names, |name| format!("\"{name}\""));
            format!("DATATYPE({}, Promote({operands}))", symbol.name)
        }
        false => format!("DATATYPE({}, {})", symbol.name, type_list(op, &symbol.type_names)),
    }));
    clauses.push(format!("OP_END_FACTORY_REG({})", op.op_type));
    clauses
}

fn type_list(op: &OpDef, names: &[SmolStr]) -> String {
    match names {
        [] => "TensorType::ALL()".to_owned(),
        [name] if op.type_symbols.iter().any(|symbol| symbol.name == *name) => {
            format!("\"{name}\"")
        }
        [group] if DataType::from_name(group).is_none() => format!("TensorType::{group}()"),
        _ => format!("TensorType({})", braced(names, SmolStr::to_string)),
    }
}

pub(crate) fn joined<T>(items: &[T], item: impl Fn(&T) -> String) -> String {
    items.iter().map(item).collect::<Vec<_>>().join(", ")
}

fn braced<T>(items: &[T], item: impl Fn(&T) -> String) -> String {
    format!("{{{}}}", joined(items, item))
}

/// A default as C++ writes it.
pub(crate) fn c_literal(value: &AttrValue) -> String {
    let int = |&value: &i64| if value == i64::MIN { "INT64_MIN".into() } else { value.to_string() };
    let float = |&value: &f32| match value {
        _ if value.is_nan() => "NAN".to_owned(),
        f32::INFINITY => "INFINITY".to_owned(),
        f32::NEG_INFINITY => "-INFINITY".to_owned(),
        _ => format!("{value:?}f"),
    };
    match value {
        AttrValue::Int(value) => int(value),
        AttrValue::Float(value) => float(value),
        AttrValue::Bool(value) => value.to_string(),
        AttrValue::String(text) => c_string(text),
        AttrValue::Type(data_type) => data_type.name().to_owned(),
        AttrValue::Bytes(bytes) => braced(bytes, u8::to_string),
        AttrValue::ListInt(values) => braced(values, int),
        AttrValue::ListFloat(values) => braced(values, float),
        AttrValue::ListBool(values) => braced(values, bool::to_string),
        AttrValue::ListString(texts) => braced(texts, |text| c_string(text)),
        AttrValue::ListType(types) => braced(types, |data_type| data_type.name().to_owned()),
        AttrValue::ListListInt(rows) => braced(rows, |row| braced(row, int)),
        _ => "{}".to_owned(),
    }
}

/// A C string literal in ASCII. A question mark is escaped because two begin a trigraph.
pub(crate) fn c_string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'"' | b'\\' | b'?' => literal.extend(['\\', byte.into()]),
            b' '..=b'~' => literal.push(byte.into()),
            _ => write!(literal, "\\{byte:03o}").expect("a String takes any text"),
        }
    }
    literal + "\""
}
