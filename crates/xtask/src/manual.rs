//! The pages that list the built-in operators.

use ge_ir::OpDef;
use ge_opdef::Registry;
use ge_opdef::generate::{Prototypes::BuiltIn, python};

use crate::families::Family;

const INTRODUCTION: &str = "\
# Operators

Each entry gives the function in `ge.es.all`, what the operator computes, and the modes that it
refuses. It ends with what the tests check it against, or with why it does not run: such an operator
still builds, dumps and saves, and you can [give it a meaning](custom-operators.md). None was checked
against a device.

Every function also takes `owner_builder=` and `node_name=`. `ge ops NAME` prints the prototype with
its type lists. Those lists are a minimum: an operator runs on every type that its mathematics allows,
but a port that lists only floats refuses integers.

[Prototypes](prototypes.md) explains how a prototype becomes a function, and how to add your own.

| family | operators |
|---|---|
";

fn title(family: &Family) -> String {
    match family.name.replace('_', " ") {
        name if name == "onnx" => "Additions for ONNX import".to_owned(),
        name if name == "ctc" => "CTC".to_owned(),
        name => name[..1].to_uppercase() + &name[1..],
    }
}

pub fn index(families: &[Family]) -> String {
    let mut page = format!("<!-- {} -->\n{INTRODUCTION}", BuiltIn.banner());
    for family in families {
        let file = format!("operators/{}.md", family.name);
        let types = family.operators.iter().map(|op| &op.op_type);
        let links = types.map(|name| format!("[{name}]({file}#{})", name.to_lowercase()));
        page +=
            &format!("| [{}]({file}) | {} |\n", title(family), Vec::from_iter(links).join(", "));
    }
    page
}

/// A paragraph on the inputs and attributes that later releases of GE add, if there are any.
fn later_parts(op: &OpDef, additions: &Registry) -> Option<String> {
    let added = additions.get(&op.op_type)?;
    let inputs = added.inputs.iter().filter(|port| op.input(&port.name).is_none());
    let attrs = added.attrs.iter().map(|attr| &attr.name);
    let names =
        Vec::from_iter(inputs.map(|port| &port.name).chain(attrs).map(|name| format!("`{name}`")));
    (!names.is_empty()).then(|| format!("\nBy keyword, it also takes {}.\n", names.join(", ")))
}

pub fn page(family: &Family, additions: &Registry) -> String {
    let mut page = format!(
        "<!-- {} -->\n# {}\n\n[Operators](../operators.md) lists every family, and says how to read an entry.\n",
        BuiltIn.banner(),
        title(family)
    );
    for op in family.operators.iter() {
        page += &format!("\n## {}\n\n`{}`\n\n{}\n", op.op_type, python::synopsis(op), op.doc);
        page.extend(later_parts(op, additions));
    }
    page
}
