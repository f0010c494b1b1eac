//! Calls a program's own functions, which verify and infer its operators.

use ge::operators::{INFERRED, Operators};
use ge::{Code, DataType, Diagnostic, OpDef, Result, Shape, TensorDesc};
use ge_ir::{Graph, Node, NodeId, Outlet, Port};
use ge_prim::{Inference, Inferred};

use super::assembly::{Assembly, Purpose, copy_attrs, copy_descs, declare};
use super::door::OperatorHandle;
use super::ports::Side;
use super::prototypes::{Duty, function};
use super::store::Operator;

/// Returns whether the operator's type has such a function.
fn call(operator: &Operator, duty: Duty) -> Result<bool> {
    let Some(function) = function(&operator.with(|state| state.def.op_type.clone()), duty) else {
        return Ok(false);
    };
    match function(OperatorHandle::new(operator.clone()).into()) {
        0 => Ok(true),
        status => {
            let name = ["verifier", "infer function"][duty as usize];
            let problem =
                Diagnostic::new(Code::BadValue, format!("its {name} returned {status:#x}"));
            Err(problem.at(&operator.with(|state| state.node())).into())
        }
    }
}

/// What is unknown, or cannot run here, is no fault yet.
pub fn inferred(inference: &mut Inference, graph: &Graph, outlet: Outlet) -> Result<TensorDesc> {
    match inference.infer(graph, &Operators, outlet) {
        Inferred::Known(desc) => Ok(desc),
        Inferred::Unknown(data_type) => Ok(TensorDesc::new(data_type, Shape::AnyRank)),
        Inferred::Failed(problem)
            if matches!(problem.code, Code::Unsupported | Code::Uninitialized) =>
        {
            Ok(TensorDesc::new(DataType::Undefined, Shape::AnyRank))
        }
        Inferred::Failed(problem) => Err(problem.into()),
    }
}

/// Whether a program's prototype only says again what a built-in operator that runs does.
fn restates_a_built_in(def: &OpDef) -> bool {
    ge::operators::builtin(&def.op_type).is_ok_and(|own| {
        ge_ops::runs(&def.op_type)
            && def.inputs.iter().all(|port| own.input(&port.name).is_some())
            && def.outputs.iter().all(|port| own.output(&port.name).is_some())
    })
}

fn update_outputs(
    operator: &Operator,
    inference: &mut Inference,
    graph: &Graph,
    id: NodeId,
) -> Result<()> {
    for (at, port) in graph[id].outputs().iter().enumerate() {
        let (port, desc): (&Port, _) = (port, inferred(inference, graph, id.output(at))?);
        operator.with(|state| {
            state.slot(Side::Output, port.into()).map(|slot| slot.desc.update(&desc, Vec::new()))
        })?;
    }
    Ok(())
}

impl Assembly {
    pub fn has_functions(&self) -> bool {
        self.operators.keys().any(|&id| self.has_function(id))
    }

    fn has_function(&self, id: NodeId) -> bool {
        let has = |duty| function(&self.graph[id].op_type, duty).is_some();
        has(Duty::Verify) || has(Duty::Infer)
    }

    /// Verifies and infers each operator in turn. A fault in the graph itself ends the walk, and is
    /// left for the check that lists them all.
    pub fn infer(mut self) -> Result<ge::Graph> {
        let mut inference = Inference::default();
        for id in self.graph.topological_order().unwrap_or_default() {
            let is_declared = self.graph[id].is_input() || self.graph[id].is_variable();
            let Some(operator) = self.operators.get(&id).filter(|_| !is_declared).cloned() else {
                continue;
            };
            if self.update_inputs(&operator, &mut inference, id).is_err() {
                break;
            }
            let is_inferred =
                self.has_function(id) && self.call_functions(&operator, &mut inference, id)?;
            if !is_inferred && update_outputs(&operator, &mut inference, &self.graph, id).is_err() {
                break;
            }
        }
        Ok(self.graph.into())
    }

    fn update_inputs(
        &self,
        operator: &Operator,
        inference: &mut Inference,
        id: NodeId,
    ) -> Result<()> {
        for input in self.graph[id].inputs() {
            let Some(source) = input.source() else { continue };
            let output: &Port = &self.graph[source.node].outputs()[source.port as usize];
            let range = self.operators.get(&source.node).and_then(|producer| {
                producer.with(|state| {
                    Some(state.slot(Side::Output, output.into()).ok()?.desc.range.clone())
                })
            });
            let (input, desc): (&Port, _) = (input, inferred(inference, &self.graph, source)?);
            operator.with(|state| {
                let slot = state.slot(Side::Input, input.into());
                slot.map(|slot| slot.desc.update(&desc, range.unwrap_or_default()))
            })?;
        }
        Ok(())
    }

    /// Returns whether the outputs' descriptors are now those of an infer function.
    fn call_functions(
        &mut self,
        operator: &Operator,
        inference: &mut Inference,
        id: NodeId,
    ) -> Result<bool> {
        operator.with(|state| state.is_inferring = true);
        let outcome = call(operator, Duty::Verify).and_then(|_| call(operator, Duty::Infer));
        operator.with(|state| state.is_inferring = false);
        let is_inferred = outcome?;
        inference.forget(&self.graph, id);
        let node = &mut self.graph[id];
        operator.with(|state| {
            copy_attrs(state, node)?;
            if is_inferred && !restates_a_built_in(&state.def) {
                node.attrs.set(INFERRED, 1i64);
                for at in 0..node.outputs().len() {
                    let Some(port) = node.output_mut(at) else { continue };
                    port.desc = Some(state.slot(Side::Output, (&*port).into())?.desc.desc().into());
                }
            }
            Ok(is_inferred)
        })
    }
}

impl Operator {
    pub fn verify(&self, skips_common_checks: bool) -> Result<()> {
        self.with(|state| {
            let mut required = state.def.attrs.iter().filter(|attr| attr.required);
            match required.find(|attr| !state.attrs.contains(&attr.name)) {
                Some(attr) if !skips_common_checks => {
                    Err(state.fault(format!("the attribute `{}` is not set", attr.name)))
                }
                _ => Ok(()),
            }
        })?;
        call(self, Duty::Verify).map(drop)
    }

    /// Infers the outputs from the descriptors as they stand.
    pub fn infer(&self) -> Result<()> {
        if call(self, Duty::Infer)? {
            return Ok(());
        }
        let node = self.with(|state| {
            let mut node = state.node();
            copy_attrs(state, &mut node)?;
            copy_descs(state, &mut node, Purpose::Model).map(|()| node)
        })?;
        if !ge_ops::runs(&node.op_type) {
            let problem = Diagnostic::new(Code::Unsupported, "it has no infer function");
            return Err(problem.at(&node).into());
        }
        let (mut graph, inputs) = (Graph::new("alone"), node.inputs().to_vec());
        let id = graph.add_node(node)?;
        for (at, port) in inputs.iter().enumerate() {
            if let Some(source) = self.stand_in(port, &graph)? {
                let source = graph.add_node(source)?;
                graph.connect(source.output(0), id.input(at))?;
            }
        }
        update_outputs(self, &mut Inference::default(), &graph, id)
    }

    /// A node that gives what an input is known to get.
    fn stand_in(&self, input: &Port, graph: &Graph) -> Result<Option<Node>> {
        let slot = self.with(|state| state.slot(Side::Input, input.into()).cloned())?;
        let value = self.constant(input.into())?;
        let def = ge::operators::builtin(if value.is_some() { "Const" } else { "Data" })?;
        let mut node = Node::from_def(graph.fresh_name(&input.full_name()), def, &[], &[]);
        declare(&mut node, value.as_ref().map_or_else(|| slot.desc.desc(), |value| value.desc()));
        value.into_iter().for_each(|value| node.attrs.set("value", value));
        Ok((slot.link.is_some() || slot.is_described).then_some(node))
    }
}
