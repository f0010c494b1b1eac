//! What later releases of GE add to an operator, written as a prototype of only those parts.

use ge_ir::OpDef;

/// The prototype with the new inputs and attributes after its own. An input that both have takes
/// the types of both.
pub fn grown(op: &OpDef, added: &OpDef) -> OpDef {
    let mut grown = op.clone();
    for port in &added.inputs {
        match grown.inputs.iter_mut().find(|own| own.name == port.name) {
            Some(own) => {
                own.types = own.types.union(port.types);
                own.type_names.extend_from_slice(&port.type_names);
            }
            None => grown.inputs.push(port.clone()),
        }
    }
    grown.attrs.extend_from_slice(&added.attrs);
    grown
}
