//! Nodes that primitives do not describe: procedures, collectives, kernels, and those whose ranks
//! or axes are not known before a run. Their gradients are written from operators alone.

mod matrices;
mod special;
mod twins;
mod unranked;

use std::sync::Arc;

use ge_ir::{AttrValue, DataType, Node, OpDef};
use ge_prim::{Lower, ValueId};

use super::writer::{Input, Results, Writer};
use crate::Result;
use crate::es::{NodeSpec, TensorHolder};
use crate::operators::{Operators, builtin, gradient_of, is_custom};

/// One node, with the gradients of its outputs.
pub(super) struct Kept<'a> {
    pub node: &'a Node,
    /// The connected inputs, and the type of the floats among them.
    pub x: &'a [TensorHolder],
    pub data_type: DataType,
    pub y: &'a [TensorHolder],
    pub grads: Vec<Option<&'a TensorHolder>>,
    /// The last of those.
    pub g: &'a TensorHolder,
}

/// The gradient by each input from the first on, where one is known.
type Rule = fn(&mut Writer, &Kept) -> Result<Results>;

/// Operators, the only output that may have a gradient or else [`ANY`], and their rule.
type Row = (&'static [&'static str], usize, Rule);
type Rules = &'static [Row];

const ANY: usize = usize::MAX;

fn rules_for(node: &Node) -> impl Iterator<Item = &'static Row> {
    let all =
        [twins::RULES, unranked::RULES, special::RULES, matrices::RULES].into_iter().flatten();
    all.filter(|(types, ..)| types.contains(&node.op_type.as_str()) && !is_custom(node))
}

pub(super) fn has_rule(node: &Node) -> bool {
    rules_for(node).next().is_some()
}

fn only(gradient: Result<TensorHolder>) -> Result<Results> {
    Ok(vec![Some(gradient?)])
}

impl Kept<'_> {
    /// The first output of an operator that takes from this node the attributes that both have.
    pub fn apply(
        &self,
        w: &mut Writer,
        op_type: &'static str,
        inputs: &[&TensorHolder],
    ) -> Result<TensorHolder> {
        self.apply_with(w, op_type, inputs, Vec::new())
    }

    fn apply_with(
        &self,
        w: &mut Writer,
        op_type: &'static str,
        inputs: &[&TensorHolder],
        changed: Vec<(&'static str, AttrValue)>,
    ) -> Result<TensorHolder> {
        let names = builtin(op_type)?.attrs.iter().map(|attr| attr.name.as_str());
        let shared = names.filter_map(|name| Some((name, self.node.attr(name)?.clone())));
        let inputs = inputs.iter().map(|&x| Input::from(x)).collect();
        Ok(w.add(op_type, inputs, shared.chain(changed).collect())?.swap_remove(0))
    }

    pub fn flag(&self, name: &str) -> bool {
        matches!(self.node.attr(name), Some(AttrValue::Bool(true) | AttrValue::Int(1)))
    }
}

impl Writer {
    /// The same node again, for a gradient that needs its results where the graph does not have them.
    pub(super) fn repeat_node(
        &mut self,
        node: &Node,
        inputs: &[ValueId],
    ) -> Result<Vec<TensorHolder>> {
        let draws = |def: &Arc<OpDef>| def.attr("seed").is_some() || def.input("seed").is_some();
        let def =
            Operators.prototype(node).filter(|def| !draws(def) && !Operators.has_effect(node));
        let Some(def) = def else {
            return self.refuse("in a subgraph or a composed operator, it would have to run twice");
        };
        let inputs = self.tensors(inputs)?;
        self.copy_node(node, &def, &inputs)
    }

    /// A node like this one, with other tensors for its connected inputs.
    fn copy_node(
        &mut self,
        node: &Node,
        def: &Arc<OpDef>,
        inputs: &[TensorHolder],
    ) -> Result<Vec<TensorHolder>> {
        let connected = node.inputs().iter().filter(|port| port.source().is_some());
        let tensors: Vec<_> = connected.zip(inputs).collect();
        let mut spec = NodeSpec::new(def);
        for input in &def.inputs {
            spec = spec.dynamic_input(
                tensors.iter().filter(|(port, _)| port.name == input.name).map(|(_, x)| *x),
            );
        }
        for output in def.outputs.iter().filter(|port| port.kind == ge_ir::PortKind::Dynamic) {
            spec = spec.output_count(Some(
                node.outputs().iter().filter(|port| port.name == output.name).count(),
            ));
        }
        self.place(
            node.attrs.iter().fold(spec, |spec, (name, value)| spec.attr(name, value.clone())),
        )
    }

    pub(super) fn node_gradient(
        &mut self,
        node: &Node,
        reached: &[bool],
        operands: &[ValueId],
    ) -> Result<Results> {
        let outputs = Vec::from_iter((0..reached.len()).filter(|&k| reached[k]));
        let count = operands.len() - reached.len() - outputs.len();
        let fits = |(_, output, _): &&Row| {
            // The sign of a determinant is flat.
            let sloped = outputs.iter().filter(|&&k| node.outputs()[k].name != "sign");
            *output == ANY || sloped.eq([output])
        };
        let mut types = operands[..count].iter().map(|&x| self.data_type(x));
        let data_type = types.clone().find(|t| t.is_float()).unwrap_or(DataType::Undefined);
        let is_uniform = data_type.is_float()
            && types.all(|t| t == data_type || !t.is_float() && !t.is_complex());
        let (own, rule) = (gradient_of(node), rules_for(node).filter(|_| is_uniform).find(fits));
        if own.is_none() && rule.is_none() {
            let lacks_rank = operands[..count].iter().any(|&x| self.program[x].ty.shape.is_none());
            return self.refuse(match () {
                () if lacks_rank => "the rank of an input is not known: give the graph's inputs a `shape`",
                () if is_custom(node) => "give its kernel a `gradient`",
                () => "none is known for it, or a size or an axis that it needs is not known before a run",
            });
        }
        let tensors = self.tensors(operands)?;
        let (x, rest) = tensors.split_at(count);
        let (y, given) = rest.split_at(reached.len());
        let mut found = Vec::new();
        if let Some((def, gradient)) = own {
            let mut given = given.iter().cloned();
            let each = |(y, &is_reached): (&TensorHolder, &bool)| match is_reached
                .then(|| given.next())
                .flatten()
            {
                Some(g) => Ok(g),
                None => op!(self, "ZerosLike"(y)),
            };
            let grads = y.iter().zip(reached).map(each).collect::<Result<Vec<_>>>()?;
            let first = self.level.builder.draft().graph.id_bound();
            found = gradient(node, &def, [x, y, &grads])?;
            self.mark_since(first);
            for (g, &input) in found.iter_mut().zip(operands) {
                match g {
                    Some(g) => self.require_like(node, g, input)?,
                    None => *g = Some(op!(self, "ZerosLike"(input))?),
                }
            }
        } else if let Some((.., rule)) = rule {
            let mut grads = vec![None; y.len()];
            outputs.iter().zip(given).for_each(|(&k, g)| grads[k] = Some(g));
            found = rule(self, &Kept { node, x, data_type, y, g: &given[given.len() - 1], grads })?;
        }
        found.resize(count, None);
        Ok(found)
    }

    /// What a user's function gives as the gradient by `input` must have its type and shape.
    fn require_like(&self, node: &Node, g: &TensorHolder, input: ValueId) -> Result<()> {
        self.level.builder.own(g)?;
        let (found, wanted) = (g.desc()?, self.program.desc(input));
        let agree = |(a, b): (&ge_ir::Extent, &ge_ir::Extent)| {
            a.fixed().zip(b.fixed()).is_none_or(|(a, b)| a == b)
        };
        let shapes = found.shape.extents().zip(wanted.shape.extents());
        if [wanted.data_type, DataType::Undefined].contains(&found.data_type)
            && shapes.is_none_or(|(a, b)| a.len() == b.len() && a.iter().zip(b).all(agree))
        {
            return Ok(());
        }
        let message = format!(
            "the gradient of {} returned {found} for an input that is {wanted}",
            node.op_type
        );
        Err(ge_ir::Diagnostic::new(ge_ir::Code::Custom, message).at(node).into())
    }
}
