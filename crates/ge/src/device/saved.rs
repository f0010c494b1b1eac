//! What an `.air` file keeps of a custom operator, so that it can be checked and converted without
//! the program that defined it. A run never reads this.

use std::sync::Arc;

use ge_formats::disk::InMemory;
use ge_formats::{Detail, FileFormat, SAVED_DEFINITION, WeightFiles};
use ge_ir::{AttrValue, Attrs, Graph, Node};
use ge_prim::Lowering;

use super::standing::Standing;
use super::survey::{Survey, sites};
use crate::files::{read_options, with_options};
use crate::operators::is_custom;

/// A body is kept for each node, so one that holds weights is left out.
const LARGEST_BODY: usize = 1 << 20;

/// The graph with a note on each custom node: a composition's body, or that a header declares it.
pub(crate) fn with_definitions(mut root: Arc<Graph>) -> Arc<Graph> {
    if !sites(&root).any(|(_, node)| is_custom(node)) {
        return root;
    }
    let survey = Survey::of(&root);
    let notes = sites(&root).filter(|(_, node)| is_custom(node)).map(|(site, node)| {
        let note = match Standing::of(node) {
            Standing::Declared(def) => Some(def.family.as_str().into()),
            _ => survey.get(site).and_then(|seen| encode(node, seen.body.as_deref()?)),
        };
        (site, note)
    });
    for (site, note) in Vec::from_iter(notes) {
        let attrs = &mut site.graph_mut(Arc::make_mut(&mut root))[site.id].attrs;
        match note {
            Some(note) => attrs.set(SAVED_DEFINITION, note),
            None => _ = attrs.remove(SAVED_DEFINITION),
        }
    }
    root
}

/// The attributes that a body may have been built from.
fn settings(attrs: &Attrs) -> impl Iterator<Item = (&str, &AttrValue)> {
    attrs
        .iter()
        .map(|(name, value)| (name.as_str(), value))
        .filter(|(name, _)| !name.starts_with('_'))
}

fn encode(call: &Node, body: &Graph) -> Option<AttrValue> {
    let mut body = body.clone();
    body.attrs = settings(&call.attrs).map(|(name, value)| (name, value.clone())).collect();
    let (body, mut file) = (with_definitions(body.into()), InMemory::default());
    let write = |options: &ge_formats::WriteOptions| {
        ge_formats::write(&body, FileFormat::Air, options, &mut file)
    };
    with_options(&body, Detail::Everything, write).ok()?;
    (file.0.len() <= LARGEST_BODY).then(|| AttrValue::Bytes(file.0.into()))
}

fn note(node: &Node) -> Option<&AttrValue> {
    node.attrs.get(SAVED_DEFINITION).filter(|_| !is_custom(node))
}

/// Whether the program that saved the node had its prototype from a header.
pub(super) fn had_header(node: &Node) -> bool {
    matches!(note(node), Some(AttrValue::String(_)))
}

pub(super) fn has_body(node: &Node) -> bool {
    matches!(note(node), Some(AttrValue::Bytes(_)))
}

/// The saved body, unless the node's attributes have been edited since.
pub(super) fn body(node: &Node) -> Option<Graph> {
    let Some(AttrValue::Bytes(file)) = note(node) else { return None };
    let body = ge_formats::read(file.clone(), &WeightFiles::default(), &read_options(true)).ok()?;
    let is_whole = body.results().len() == node.outputs().len();
    (is_whole && settings(&body.attrs).eq(settings(&node.attrs))).then_some(body)
}

/// The saved body of the node that is being lowered, if it was built for these operands.
pub(super) fn body_for(cx: &mut Lowering) -> Option<Arc<Graph>> {
    let (body, operands) = (body(cx.node())?, cx.all_inputs().ok()?);
    let sources = cx.node().inputs().iter().filter_map(|input| input.source());
    let given = operands.iter().zip(cx.input_layouts(&operands)).zip(sources);
    let given = given.map(|((&x, format), source)| {
        Some((cx.data_type(x), cx.desc(x).shape.dims(), format, cx.is_writable(source)))
    });
    let declared = body.inputs().into_iter().map(|id| {
        let desc = body[id].outputs().first()?.desc.as_deref()?;
        Some((desc.data_type, desc.shape.dims(), desc.format, body[id].op_type == "RefData"))
    });
    given.eq(declared).then(|| body.into())
}

/// The saved body with no layout on its inputs, so that it shows which layouts pass through it.
pub(super) fn outline(node: &Node) -> Option<Arc<Graph>> {
    let mut body = body(node)?;
    for id in body.inputs() {
        body[id].output_mut(0)?.desc_mut().format = ge_ir::Format::ND;
    }
    Some(body.into())
}
