//! Telling a user that a node's operands would fit in another layout.

use ge_ir::{Code, Diagnostic, Extent, Format, Graph, Node, Port, Shape, TensorDesc};
use ge_ops::BuiltIn;
use ge_prim::{Lowering, ValueId};

/// Adds a note to the fault of a node with a channel axis, if the node is sound in another layout.
/// That is tried and not guessed, so the note is never a red herring.
pub(crate) fn with_layout_hint(cx: &mut Lowering, problem: Diagnostic) -> Diagnostic {
    let may_be_layout =
        matches!(problem.code, Code::ShapeMismatch | Code::BadAttribute | Code::BadValue);
    match (may_be_layout && problem.origin.is_none()).then(|| hint(cx)).flatten() {
        Some(hint) => problem.with_note(hint),
        None => problem,
    }
}

fn hint(cx: &mut Lowering) -> Option<String> {
    let (data_port, node) = (*cx.image().ok()?.ports.first()?, cx.node());
    // A node that another's lowering has made is not the user's to mend.
    cx.graph().find(node.name()).filter(|&id| std::ptr::eq(&cx.graph()[id], node))?;
    let (data, values) = (cx.input(data_port).ok()?, cx.all_inputs().ok()?);
    let read_as = cx.layout().ok()?;
    let rank = cx.rank(data).unwrap_or(if read_as.fits(5) { 5 } else { 4 });
    let read_as = read_as.with_rank(rank)?;
    let has_filter = cx.has_input("filter");
    let filter_read_as = if has_filter { cx.filter_layout().ok()? } else { Format::ND };
    let descs: Vec<_> = values.iter().map(|&value| actual_desc(cx, value)).collect();
    let trial = Trial { graph: cx.graph(), node, data_port, descs };
    if trial.passes(read_as, filter_read_as) {
        return None;
    }

    let is_last = matches!(read_as, Format::NHWC | Format::NDHWC);
    let other = if is_last { Format::NCHW } else { Format::NHWC }.with_rank(rank)?;
    let declare = |port: &str, format: Format| {
        format!("call `set_format(Format.FORMAT_{format})` on the tensor at `{port}`")
    };
    let data_hint = || {
        let mend = match cx.prototype().attr("data_format") {
            Some(_) => format!("pass `data_format=\"{other}\"`"),
            None => declare(data_port, other),
        };
        format!("`{data_port}` is read as {read_as}, but the node fits {other}: if so, {mend}")
    };
    if trial.passes(other, Format::ND) {
        return Some(data_hint());
    }
    let filters = [Format::NCHW, Format::HWCN, Format::NCDHW, Format::DHWCN];
    filters.into_iter().filter(|filter| has_filter && filter.fits(rank)).find_map(|filter| {
        let mend = declare("filter", filter);
        if trial.passes(read_as, filter) {
            Some(format!("`filter` is read as {filter_read_as}, but fits {filter}: if so, {mend}"))
        } else {
            trial.passes(other, filter).then(|| format!("{}, and {mend}", data_hint()))
        }
    })
}

/// With the lengths of this run, if there is one.
fn actual_desc(cx: &mut Lowering, value: ValueId) -> TensorDesc {
    let dims = cx.shape(value);
    let mut extent = |dim| cx.known(dim).map_or(Extent::Unknown, |n| Extent::Fixed(n as usize));
    let shape = dims.map(|dims| Shape::Ranked(dims.into_iter().map(&mut extent).collect()));
    TensorDesc::new(cx.data_type(value), shape.unwrap_or(Shape::AnyRank))
}

/// A node alone, with the descriptor of each connected input.
struct Trial<'a> {
    graph: &'a Graph,
    node: &'a Node,
    data_port: &'a str,
    descs: Vec<TensorDesc>,
}

impl Trial<'_> {
    fn passes(&self, data: Format, filter: Format) -> bool {
        let is_sound = |graph| ge_prim::check(&graph, &BuiltIn, None).code().is_none();
        self.alone(data, filter).is_some_and(is_sound)
    }

    fn alone(&self, data: Format, filter: Format) -> Option<Graph> {
        let (mut graph, mut descs) = (Graph::new("trial"), self.descs.iter());
        let mut node = Node::new("node", self.node.op_type.clone());
        (node.def, node.attrs) = (self.node.def.clone(), self.node.attrs.clone());
        if node.attrs.contains("data_format") {
            node.attrs.set("data_format", data.name()?);
        }
        for (index, input) in self.node.inputs().iter().enumerate() {
            let mut port = Port::clone(input);
            port.desc = None;
            let Some(source) = input.source() else {
                node.push_input(port, None);
                continue;
            };
            let format = match input.name.as_str() {
                "filter" => filter,
                name if name == self.data_port => data,
                _ => Format::ND,
            };
            let producer = &self.graph[source.node];
            let value = producer.attrs.tensor("value").filter(|_| producer.is_constant());
            let op_type = if value.is_some() { "Const" } else { "Data" };
            let mut stand_in = Node::new(format!("input_{index}"), op_type);
            match value {
                Some(value) => stand_in.attrs.set("value", value.clone().with_format(format)),
                None => stand_in.attrs.set("index", index as i64),
            }
            stand_in
                .push_output(Port::new("y").with_desc(descs.next()?.clone().with_format(format)));
            node.push_input(port, Some(graph.add_node(stand_in).ok()?.output(0)));
        }
        for output in self.node.outputs() {
            node.push_output(Port::new(output.name.clone()));
        }
        graph.add_node(node).ok()?;
        Some(graph)
    }
}
