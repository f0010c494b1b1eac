//! Setting a node's attributes and descriptors, for the builder and for edits alike.

use ge_ir::{AttrType, AttrValue, DataType, Node, NodeId, OpDef, TensorDesc, marks};

use crate::typed::TypedGraph;
use crate::{Result, wrong_type};

/// `value` as the type that the prototype declares for the attribute, if it declares one.
pub fn coerce_attr(def: Option<&OpDef>, name: &str, value: AttrValue) -> Result<AttrValue> {
    let Some((def, attr)) = def.and_then(|def| Some((def, def.attr(name)?))) else {
        return Ok(value);
    };
    let types = |numbers: &[i64]| numbers.iter().map(|&n| DataType::from_api_number(n)).collect();
    let converted = match (attr.attr_type, &value) {
        (wanted, _) if wanted == value.attr_type() => return Ok(value),
        (AttrType::Int, AttrValue::Type(data_type)) => Some(data_type.api_number().into()),
        (AttrType::Int, &AttrValue::Bool(flag)) => Some(i64::from(flag).into()),
        (AttrType::Bool, &AttrValue::Int(number @ (0 | 1))) => Some((number == 1).into()),
        (AttrType::Float, &AttrValue::Int(number)) => Some((number as f32).into()),
        (AttrType::Type, &AttrValue::Int(number)) => {
            DataType::from_api_number(number).map(Into::into)
        }
        (AttrType::ListInt, &AttrValue::Int(number)) => Some([number].into()),
        (AttrType::ListInt, AttrValue::ListType(types)) => {
            Some(AttrValue::ListInt(types.iter().map(|t| t.api_number()).collect()))
        }
        (AttrType::ListFloat, AttrValue::ListInt(numbers)) => {
            Some(AttrValue::ListFloat(numbers.iter().map(|&number| number as f32).collect()))
        }
        (AttrType::ListType, AttrValue::ListInt(numbers)) => {
            Option::map(types(numbers), AttrValue::ListType)
        }
        (wanted, AttrValue::ListInt(numbers)) if numbers.is_empty() => empty_list(wanted),
        _ => None,
    };
    converted.ok_or_else(|| {
        let (op, wanted, found) = (&def.op_type, attr.attr_type, value.attr_type());
        wrong_type(format!("attribute `{name}` of {op} must be {wanted}, got {found} {value}"))
    })
}

fn empty_list(attr_type: AttrType) -> Option<AttrValue> {
    Some(match attr_type {
        AttrType::ListBool => AttrValue::ListBool(Vec::new()),
        AttrType::ListString => AttrValue::ListString(Vec::new()),
        AttrType::ListTensor => AttrValue::ListTensor(Vec::new()),
        AttrType::ListNamedAttrs => AttrValue::ListNamedAttrs(Vec::new()),
        AttrType::ListListInt => AttrValue::ListListInt(Vec::new()),
        _ => return None,
    })
}

/// Sets an attribute of a node of the outermost graph.
pub(crate) fn set_node_attr(
    graph: &mut TypedGraph,
    id: NodeId,
    name: &str,
    value: AttrValue,
) -> Result<()> {
    let def = graph[id].def.as_deref();
    let may_change_types =
        def.is_none_or(|def| def.attr(name).is_some()) || ge_ops::reads_attribute(&graph[id], name);
    let node = if may_change_types { graph.edit_node(id) } else { &mut graph.grow()[id] };
    set_attr(node, name, value)
}

/// A constant's descriptor follows its value.
pub(super) fn set_attr(node: &mut Node, name: &str, value: AttrValue) -> Result<()> {
    let value = coerce_attr(node.def.as_deref(), name, value)?;
    if let (true, "value", AttrValue::Tensor(tensor)) = (node.is_constant(), name, &value)
        && let Some(output) = node.output_mut(0)
    {
        let desc = output.desc_mut();
        (desc.data_type, desc.shape) = (tensor.data_type(), tensor.desc().shape);
        node.attrs.remove(marks::NUMBER);
    }
    node.attrs.set(name, value);
    Ok(())
}

/// Sets an output's descriptor, and whatever else on the node restates it.
pub(crate) fn declare_output(node: &mut Node, port: usize, desc: TensorDesc) {
    if node.is_constant()
        && let (Some(value), Some(lengths)) = (node.attrs.tensor("value"), desc.shape.lengths())
        && let Ok(value) = value.reshaped(&lengths)
    {
        node.attrs.set("value", value.with_format(desc.format));
        node.attrs.remove(marks::NUMBER);
    }
    if (node.is_input() || node.is_variable())
        && let Some(input) = node.input_mut(0)
    {
        *input.desc_mut() = desc.clone();
    }
    if let Some(output) = node.output_mut(port) {
        *output.desc_mut() = desc;
    }
}
