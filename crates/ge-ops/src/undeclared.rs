//! Attributes that a node has, and that its lowering does not know.

use std::collections::BTreeMap;

use ge_ir::{AttrValue, Code, Diagnostic, Graph, Node, marks};

/// What GE, its parsers and its clients note on nodes for their own use.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "input_layout_info", "output_layout_info", "nn_module_stack",
    "is_input_const", "original_type", "framework_type", "node_def", "op_def", "use_cudnn_on_gpu",
    "INPUT_IS_VAR", "OUTPUT_IS_VAR", "NeedInfer", "OwnerGraphIsUnknown", "is_unknown_shape",
    "continuous_input", "continuous_output", "reference", "imply_type", "op_para_size",
    "compile_info_json", "compile_info_key", "atomic_input_index", "atomic_output_index",
];

fn is_bookkeeping(name: &str, value: &AttrValue) -> bool {
    // TensorFlow restates its operands' types as `T`, `Tidx` and the like.
    let is_type = matches!(value, AttrValue::Type(_) | AttrValue::ListType(_) | AttrValue::Int(_));
    BOOKKEEPING.contains(&name)
        || name.starts_with('_')
        || name.starts_with("tvm_")
        || name.ends_with("_kernelname")
        || is_type && (name.starts_with('T') || ["SrcT", "DstT", "Index"].contains(&name))
}

/// Whether a built-in lowering may read that attribute of the node.
pub fn reads_attribute(node: &Node, name: &str) -> bool {
    crate::prototype(&node.op_type).is_some_and(|def| def.attr(name).is_some())
}

/// A warning for each attribute of a built-in operator that nothing here reads, at its first node.
pub fn undeclared_attributes(root: &Graph) -> Vec<Diagnostic> {
    let mut found = BTreeMap::new();
    for (_, node) in std::iter::once(root).chain(root.subgraphs.values()).flat_map(Graph::nodes) {
        let is_custom = node.attrs.contains(marks::CUSTOM);
        if node.is_constant() || is_custom || crate::row(&node.op_type).is_none() {
            continue;
        }
        for (name, value) in node.attrs.iter() {
            if !is_bookkeeping(name, value) && !reads_attribute(node, name) {
                found.entry((&node.op_type, name)).or_insert((node, 0)).1 += 1;
            }
        }
    }
    let warnings = found.into_iter().map(|((op_type, name), (first, count))| {
        let nodes = if count == 1 { "1 node".to_owned() } else { format!("{count} nodes") };
        let name = name.escape_debug();
        let message =
            format!("{op_type} has no attribute `{name}` here, so it is not read ({nodes})");
        Diagnostic::warning(Code::BadAttribute, message).at(first)
    });
    warnings.collect()
}
