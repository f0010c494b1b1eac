//! A compiled segment as a graph, in which a user can see what was folded and fused.

use ge_engine::plan::{Plan, Provenance};
use ge_ir::{Graph, Node, Origin, Outlet, Port, Result, Tensor, TensorDesc};
use ge_prim::{Carried, Program, Segment, ValueId};
use rustc_hash::FxHashMap;

/// GE's attribute for the user's nodes behind a compiled one.
const ORIGINAL_NAMES: &str = "_datadump_original_op_names";

/// One node for each input, constant and step. A step's type is its kernel's name. Without a plan,
/// each primitive is a step.
pub(crate) fn steps_as_graph(name: &str, segment: &Segment, plan: Option<&Plan>) -> Result<Graph> {
    let program = plan.map_or(&segment.program, Plan::program);
    let mut builder = PlanGraph { program, graph: Graph::new(name), values: FxHashMap::default() };
    let mut inputs = Vec::new();
    for (index, &input) in (0i64..).zip(&program.inputs) {
        let added = builder.value(input, "Data")?;
        builder.graph[added.node].attrs.set("index", index);
        inputs.push(added);
    }
    let results = match plan {
        Some(plan) => builder.steps(plan, &inputs)?,
        None => builder.primitives()?,
    };
    for (_, carried) in &segment.sinks {
        let result = match carried {
            Carried::Output(number) => results[*number],
            Carried::Input(number) => inputs[*number],
            Carried::Constant(tensor) => builder.folded(tensor)?,
        };
        builder.graph.outputs.push(result);
    }
    Ok(builder.graph)
}

struct PlanGraph<'a> {
    program: &'a Program,
    graph: Graph,
    values: FxHashMap<ValueId, Outlet>,
}

impl PlanGraph<'_> {
    /// The node takes its name from the last of `origins`.
    fn add(
        &mut self,
        op_type: &str,
        origins: &[&Origin],
        operands: &[Outlet],
        descs: impl IntoIterator<Item = TensorDesc>,
    ) -> Result<Outlet> {
        let name = self.graph.fresh_name(origins.last().map_or(op_type, |origin| &origin.name));
        let mut node = Node::new(name, op_type);
        node.source = origins.last().and_then(|origin| origin.source.clone());
        for (member, &operand) in operands.iter().enumerate() {
            node.push_input(Port::member_of("x", member), Some(operand));
        }
        if !node.is_input() && !node.is_constant() {
            let names = origins.iter().map(|origin| origin.name.to_string());
            node.attrs.set(ORIGINAL_NAMES, Vec::from_iter(names));
        }
        for (result, desc) in descs.into_iter().enumerate() {
            let port =
                if result == 0 { Port::new("y") } else { Port::member_of("further", result - 1) };
            node.push_output(port.with_desc(desc));
        }
        Ok(self.graph.add_node(node)?.output(0))
    }

    fn folded(&mut self, tensor: &Tensor) -> Result<Outlet> {
        let added = self.add("Const", &[], &[], [tensor.desc()])?;
        self.graph[added.node].attrs.set("value", tensor.clone());
        Ok(added)
    }

    fn value(&mut self, id: ValueId, op_type: &str) -> Result<Outlet> {
        if let Some(&added) = self.values.get(&id) {
            return Ok(added);
        }
        let value = &self.program[id];
        let operands = value.operands.iter().filter_map(|operand| self.values.get(operand));
        let operands = Vec::from_iter(operands.copied());
        let added = self.add(
            op_type,
            value.origin.as_deref().as_slice(),
            &operands,
            [self.program.desc(id)],
        )?;
        if let Some(tensor) = value.constant() {
            self.graph[added.node].attrs.set("value", tensor.clone());
        }
        self.values.insert(id, added);
        Ok(added)
    }

    /// Adds every primitive, and returns the program's outputs.
    fn primitives(&mut self) -> Result<Vec<Outlet>> {
        for (id, value) in self.program.iter() {
            match value.constant() {
                Some(_) => self.value(id, "Const")?,
                None => self.value(id, &value.prim.name())?,
            };
        }
        Ok(self.program.outputs.iter().map(|output| self.values[output]).collect())
    }

    /// Adds every step, and returns the plan's results.
    fn steps(&mut self, plan: &Plan, inputs: &[Outlet]) -> Result<Vec<Outlet>> {
        let find = |this: &mut Self, steps: &[Outlet], source| match source {
            Provenance::Input(number) => Ok(inputs[number]),
            Provenance::Constant(id) => this.value(id, "Const"),
            Provenance::Step(made) => Ok(steps[made.step].node.output(made.result)),
        };
        let mut steps = Vec::new();
        for step in plan.steps() {
            let operands = step.operands.iter().map(|&operand| find(self, &steps, operand));
            let operands = operands.collect::<Result<Vec<_>>>()?;
            let origins = Vec::from_iter(step.origins.iter().map(|origin| &**origin));
            let descs = Vec::from_iter(step.types.iter().map(|ty| self.program.describe(ty)));
            steps.push(self.add(&step.name, &origins, &operands, descs)?);
        }
        plan.results().map(|result| find(self, &steps, result)).collect()
    }
}
