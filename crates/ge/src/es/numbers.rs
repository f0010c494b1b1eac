//! How numbers get their types: as a node is built and, where that is too early, as it is lowered.
//!
//! An input without a shape takes its owner's type if the graph becomes a subgraph, and a variable
//! may take its type from the session. A number beside such a tensor becomes a constant that also
//! keeps it as written, in [`marks::NUMBER`].

use ge_ir::{Code, DataType, OpDef, PortDef, Tensor, TypeSet, marks};
use ge_prim::Lowering;

use super::Literal;
use super::operand::{Argument, OperandValue};
use crate::Result;

/// What one operand, at a port with these types, tells the numbers beside it.
#[derive(Clone, Copy)]
enum Neighbour {
    Tensor(TypeSet, DataType),
    /// Numbers with a float among them, and the type that they would have alone.
    Floats(TypeSet, DataType),
}

impl Neighbour {
    fn of_numbers(port: &PortDef, literal: &Literal) -> Option<Self> {
        let has_float = literal.natural_type().part() == DataType::Float32;
        has_float.then(|| Self::Floats(port.types, literal.type_among(port.types)))
    }
}

/// Whether a number at `port` must agree with an operand at a port of the types `other`.
pub(crate) fn must_agree(def: &OpDef, port: &PortDef, other: TypeSet) -> bool {
    // These pass a list of unrelated tensors through.
    let passes_through = matches!(
        def.op_type.as_str(),
        "IdentityN" | "ShapeN" | "Assert" | "Print" | "PrintV3" | "Save"
    );
    // Lists of bounds, sizes and axes need not share a width.
    let holds_indices = port.types == TypeSet::of(&[DataType::Int32, DataType::Int64]);
    let has_floats = |types: TypeSet| !types.intersection(TypeSet::FLOATS).is_empty();
    !(passes_through || holds_indices || !def.subgraphs.is_empty())
        && (other == port.types || has_floats(other) && has_floats(port.types))
}

/// The type that `port` must agree with: that of the first tensor at a like port or, where all
/// such operands are numbers, float32 if any is a float.
fn peer_type(
    def: &OpDef,
    port: &PortDef,
    neighbours: impl Iterator<Item = Neighbour>,
) -> Option<DataType> {
    let promotes = def.type_symbols.iter().any(|symbol| symbol.promotes);
    let mut fallback = None;
    for neighbour in neighbours {
        match neighbour {
            Neighbour::Floats(other, alone) if other == port.types => {
                fallback =
                    fallback.filter(|earlier: &DataType| earlier.is_complex()).or(Some(alone));
            }
            // A type list is a minimum, so a tensor outside its own list says nothing against this one.
            Neighbour::Tensor(other, found)
                if found.is_runnable()
                    && (promotes || port.types.contains(found) || !other.contains(found)) =>
            {
                return Some(found);
            }
            _ => {}
        }
    }
    fallback
}

fn to_constant(
    def: &OpDef,
    port: &PortDef,
    literal: &Literal,
    peer: Option<DataType>,
) -> Result<Tensor> {
    let data_type = peer.map_or_else(|| literal.type_among(port.types), |p| literal.type_beside(p));
    literal.to_tensor(data_type).map_err(|mut error| {
        for problem in &mut error.0 {
            problem.message = format!("`{}` of {}: {}", port.name, def.op_type, problem.message);
        }
        error
    })
}

/// Turns every number among `arguments` into a constant of the right type.
pub(super) fn give_types(def: &OpDef, arguments: &mut [Argument]) -> Result<()> {
    let mut known = None;
    for i in 0..arguments.len() {
        let (position, OperandValue::Numbers(literal)) = &arguments[i] else { continue };
        let port = &def.inputs[*position];
        let (peer, is_final) = match known {
            Some((at, found)) if at == *position => found,
            _ => survey(def, port, arguments),
        };
        known = Some((*position, (peer, is_final)));
        let constant = to_constant(def, port, literal, peer)?;
        arguments[i].1 = match is_final {
            true => OperandValue::Constant(Box::new(constant)),
            false => OperandValue::Provisional(Box::new([constant, literal.to_exact_tensor()?])),
        };
    }
    Ok(())
}

/// The type that `port` must agree with for now, and whether that is final.
fn survey(def: &OpDef, port: &PortDef, arguments: &[Argument]) -> (Option<DataType>, bool) {
    let mut is_final = true;
    let like = arguments.iter().filter(|(at, _)| must_agree(def, port, def.inputs[*at].types));
    let neighbours = like.filter_map(|(position, value)| {
        let other = &def.inputs[*position];
        let found = match value {
            OperandValue::Holder(tensor) => {
                let found = tensor.data_type().unwrap_or(DataType::Undefined);
                is_final &=
                    found != DataType::Undefined && !tensor.builder().draft().has_open_types;
                found
            }
            OperandValue::Constant(tensor) => tensor.data_type(),
            OperandValue::Provisional(tensors) => tensors[0].data_type(),
            OperandValue::Numbers(literal) => return Neighbour::of_numbers(other, literal),
        };
        Some(Neighbour::Tensor(other.types, found))
    });
    (peer_type(def, port, neighbours), is_final)
}

/// Gives each number among the node's inputs the type that its neighbours have now.
pub(crate) fn retype_numbers(cx: &mut Lowering) -> ge_prim::Result<()> {
    let (node, graph, def) = (cx.node(), cx.graph(), cx.prototype());
    let connected = node.inputs().iter().filter_map(|input| Some((input, input.source()?)));
    let written = |source: ge_ir::Outlet| graph[source.node].attrs.tensor(marks::NUMBER);
    if !connected.clone().any(|(_, source)| written(source).is_some()) {
        return Ok(());
    }
    let operands = connected.filter_map(|(input, source)| {
        Some((
            def.input(&input.name)?,
            source,
            written(source).and_then(Literal::from_exact_tensor),
        ))
    });
    let operands: Vec<_> = operands.collect();
    for group in operands.chunk_by(|(a, ..), (b, ..)| a.name == b.name) {
        let port = group[0].0;
        let like = operands.iter().filter(|(other, ..)| must_agree(def, port, other.types));
        let neighbours = like.filter_map(|(other, source, literal)| match literal {
            Some(literal) => Neighbour::of_numbers(other, literal),
            None => Some(Neighbour::Tensor(other.types, cx.data_type_at(*source))),
        });
        let peer = peer_type(def, port, neighbours);
        for (_, source, literal) in group {
            let Some(literal) = literal else { continue };
            let constant = to_constant(def, port, literal, peer).map_err(|mut error| {
                let mut problem = error.0.remove(0);
                problem.code = Code::BadValue;
                problem
            })?;
            cx.replace_constant(*source, constant);
        }
    }
    Ok(())
}
