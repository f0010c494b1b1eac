//! A plan as a graph, in which a user can see what was folded and fused.

use ge_engine::plan::{Plan, Source};
use ge_ir::{Graph, Node, Origin, Outlet, Port, Result, TensorDesc};
use ge_prim::ValueId;
use rustc_hash::FxHashMap;

/// GE's attribute for the user's nodes behind a compiled one.
const ORIGINAL_NAMES: &str = "_datadump_original_op_names";

/// One node for each input, constant and step. A step's type is its kernel's name.
pub(crate) fn steps_as_graph(name: &str, plan: &Plan) -> Result<Graph> {
    let mut builder =
        Builder { plan, graph: Graph::new(name), values: FxHashMap::default(), steps: Vec::new() };
    for (index, &input) in (0i64..).zip(&plan.program().inputs) {
        let added = builder.value(input, "Data")?;
        builder.graph[added.node].attrs.set("index", index);
    }
    for step in plan.steps() {
        let mut node = builder.node(step.origins.last().map(|origin| &**origin), &step.name);
        for (member, &operand) in step.operands.iter().enumerate() {
            node.push_input(Port::member_of("x", member), Some(builder.source(operand)?));
        }
        node.attrs
            .set(ORIGINAL_NAMES, Vec::from_iter(step.origins.iter().map(|o| o.name.to_string())));
        let added = builder.add(node, step.types.iter().map(|ty| plan.program().describe(ty)))?;
        builder.steps.push(added);
    }
    builder.graph.outputs =
        plan.results().map(|result| builder.source(result)).collect::<Result<_>>()?;
    Ok(builder.graph)
}

struct Builder<'a> {
    plan: &'a Plan,
    graph: Graph,
    values: FxHashMap<ValueId, Outlet>,
    steps: Vec<Outlet>,
}

impl Builder<'_> {
    fn node(&self, origin: Option<&Origin>, op_type: &str) -> Node {
        let mut node =
            Node::new(self.graph.fresh_name(origin.map_or(op_type, |o| &o.name)), op_type);
        node.source = origin.and_then(|origin| origin.source.clone());
        node
    }

    fn add(
        &mut self,
        mut node: Node,
        descs: impl IntoIterator<Item = TensorDesc>,
    ) -> Result<Outlet> {
        for (result, desc) in descs.into_iter().enumerate() {
            let port =
                if result == 0 { Port::new("y") } else { Port::member_of("further", result - 1) };
            node.push_output(port.with_desc(desc));
        }
        Ok(self.graph.add_node(node)?.output(0))
    }

    fn value(&mut self, id: ValueId, op_type: &str) -> Result<Outlet> {
        if let Some(&added) = self.values.get(&id) {
            return Ok(added);
        }
        let value = &self.plan.program()[id];
        let mut node = self.node(value.origin.as_deref(), op_type);
        value.constant().into_iter().for_each(|tensor| node.attrs.set("value", tensor.clone()));
        let added = self.add(node, [self.plan.program().desc(id)])?;
        self.values.insert(id, added);
        Ok(added)
    }

    fn source(&mut self, source: Source) -> Result<Outlet> {
        match source {
            Source::Input(number) => self.value(self.plan.program().inputs[number], "Data"),
            Source::Constant(id) => self.value(id, "Const"),
            Source::Step(made) => Ok(self.steps[made.step].node.output(made.result)),
        }
    }
}
