//! A small graph as a picture, in layers from top to bottom.

use std::fmt::Write;

use ge_formats::Detail;
use ge_ir::{DataType, Graph, Node, NodeId};

use crate::files::with_options;

const MOST_NODES: usize = 80;
const MOST_EDGES: usize = 400;
const LONGEST_LABEL: usize = 40;
const LETTER_WIDTH: f32 = 6.8;
const HEIGHT: f32 = 52.0;
const GAP: f32 = 18.0;
const LAYER_PITCH: f32 = HEIGHT + 30.0;

/// A place in a layer: for a node, or for an edge that passes through.
#[derive(Default)]
struct DrawnSlot {
    layer: usize,
    width: f32,
    x: f32,
    above: Vec<usize>,
}

impl DrawnSlot {
    fn top(&self) -> f32 {
        GAP + self.layer as f32 * LAYER_PITCH
    }
}

/// SVG text; none for a graph that is empty, has a cycle, or is too large to read at a glance.
pub fn svg(graph: &Graph) -> Option<String> {
    let edge_count = || graph.nodes().map(|(_, node)| node.predecessors().count()).sum::<usize>();
    if graph.is_empty() || graph.len() > MOST_NODES || edge_count() > MOST_EDGES {
        return None;
    }
    let order = graph.topological_order().ok()?;
    let layers = layers(graph, &order);
    let labels = labels(graph, &order);
    let slot_of = |id: NodeId| order.iter().position(|&other| other == id).unwrap_or(0);
    let slot = |(id, lines): (&NodeId, &[String; 3])| {
        let letters =
            lines.iter().map(|line| line.chars().map(|c| c.len_utf8().min(2)).sum::<usize>());
        let width = letters.max().unwrap_or(0) as f32 * LETTER_WIDTH + GAP;
        DrawnSlot { layer: layers[id.index()], width, ..DrawnSlot::default() }
    };
    let mut slots: Vec<_> = order.iter().zip(&labels).map(slot).collect();
    let mut edges = Vec::new();
    for (target, &id) in order.iter().enumerate() {
        let data_edges = graph[id].inputs().iter().filter(|input| input.source().is_some()).count();
        for (k, before) in graph[id].predecessors().enumerate() {
            let mut path = vec![slot_of(before)];
            for layer in layers[before.index()] + 1..layers[id.index()] {
                slots.push(DrawnSlot {
                    layer,
                    above: vec![path[path.len() - 1]],
                    ..DrawnSlot::default()
                });
                path.push(slots.len() - 1);
            }
            slots[target].above.push(path[path.len() - 1]);
            edges.push((path, target, k, k >= data_edges));
        }
    }
    let width = place(&mut slots);
    let height = slots.iter().map(DrawnSlot::top).fold(0.0, f32::max) + HEIGHT + GAP;

    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width:.0}' height='{height:.0}' \
         viewBox='0 0 {width:.0} {height:.0}' font-family='monospace' font-size='11' text-anchor='middle'>"
    );
    for (path, target, k, is_control) in edges {
        let end = &slots[target];
        let end_x = end.x + end.width * ((k + 1) as f32 / (end.above.len() + 1) as f32 - 0.5);
        draw_edge(&mut svg, path.iter().map(|&slot| &slots[slot]), (end_x, end.top()), is_control);
    }
    let results = graph.results();
    for ((&id, lines), slot) in order.iter().zip(&labels).zip(&slots) {
        draw_node(
            &mut svg,
            &graph[id],
            lines,
            slot,
            results.iter().any(|result| result.node == id),
        );
    }
    Some(svg + "</svg>")
}

/// Each node lies below all that it needs, and a source just above its first use.
fn layers(graph: &Graph, order: &[NodeId]) -> Vec<usize> {
    let mut layers = vec![0; graph.id_bound()];
    for &id in order {
        layers[id.index()] =
            graph[id].predecessors().map(|p| layers[p.index()] + 1).max().unwrap_or(0);
    }
    for &id in order.iter().filter(|&&id| graph[id].predecessors().next().is_none()) {
        let users = order.iter().filter(|&&user| graph[user].predecessors().any(|p| p == id));
        layers[id.index()] = users.map(|user| layers[user.index()] - 1).min().unwrap_or(0);
    }
    layers
}

fn labels(graph: &Graph, order: &[NodeId]) -> Vec<[String; 3]> {
    with_options(graph, Detail::Everything, |options| {
        let label = |&id: &NodeId| {
            let node = &graph[id];
            let descs =
                (0..node.outputs().len().min(4)).map(|k| options.describe(graph, id.output(k)));
            let known = descs.filter(|desc| desc.data_type != DataType::Undefined);
            let types = known.map(|desc| desc.to_string()).collect::<Vec<_>>().join(", ");
            [&*node.op_type, node.name(), &types]
                .map(|line| line.chars().take(LONGEST_LABEL).collect())
        };
        order.iter().map(label).collect()
    })
}

/// Puts each slot as nearly below those above it as its neighbours allow, and returns the width.
fn place(slots: &mut [DrawnSlot]) -> f32 {
    for layer in 0..=slots.iter().map(|slot| slot.layer).max().unwrap_or(0) {
        let wish = |slot: &DrawnSlot| {
            let xs = slot.above.iter().map(|&above| slots[above].x);
            (!slot.above.is_empty()).then(|| xs.sum::<f32>() / slot.above.len() as f32)
        };
        let members = slots.iter().enumerate().filter(|(_, slot)| slot.layer == layer);
        let mut row: Vec<_> = members.map(|(i, slot)| (i, wish(slot))).collect();
        row.sort_by(|a, b| a.1.unwrap_or(f32::MAX).total_cmp(&b.1.unwrap_or(f32::MAX)));
        let (mut edge, mut pushed) = (None::<f32>, Vec::new());
        for &(i, wish) in &row {
            let least = edge.map(|edge| edge + GAP + slots[i].width / 2.0);
            slots[i].x = least.into_iter().chain(wish).reduce(f32::max).unwrap_or(0.0);
            edge = Some(slots[i].x + slots[i].width / 2.0);
            pushed.extend(wish.map(|wish| slots[i].x - wish));
        }
        let shift = pushed.iter().sum::<f32>() / pushed.len().max(1) as f32;
        row.iter().for_each(|&(i, _)| slots[i].x -= shift);
    }
    let left = slots.iter().map(|slot| slot.x - slot.width / 2.0).fold(f32::MAX, f32::min);
    slots.iter_mut().for_each(|slot| slot.x += GAP - left);
    slots.iter().map(|slot| slot.x + slot.width / 2.0).fold(0.0, f32::max) + GAP
}

fn draw_edge<'a>(
    svg: &mut String,
    path: impl Iterator<Item = &'a DrawnSlot>,
    end: (f32, f32),
    is_control: bool,
) {
    let (mut line, mut last) = (String::new(), None);
    let curve = |(x0, y0): (f32, f32), (x, y): (f32, f32)| {
        let middle = (y0 + y) / 2.0;
        format!("C{x0:.0} {middle:.0} {x:.0} {middle:.0} {x:.0} {y:.0}")
    };
    for slot in path {
        let (top, bottom) = (slot.top(), slot.top() + HEIGHT);
        line += &match last.replace((slot.x, bottom)) {
            None => format!("M{:.0} {bottom:.0}", slot.x),
            Some(last) => format!("{}V{bottom:.0}", curve(last, (slot.x, top))),
        };
    }
    line += &curve(last.unwrap_or(end), (end.0, end.1 - 6.0));
    let (class, dashes) = if is_control { ("control", "4 3") } else { ("data", "none") };
    let _ = write!(
        svg,
        "<path class='{class}' d='{line}' fill='none' stroke='#888' stroke-dasharray='{dashes}'/>\
         <path d='M{:.0} {:.0}l-3.5 -7h7z' fill='#888'/>",
        end.0, end.1
    );
}

fn draw_node(
    svg: &mut String,
    node: &Node,
    lines: &[String; 3],
    slot: &DrawnSlot,
    is_result: bool,
) {
    let fill = match node {
        _ if node.is_input() => "#dcecfb",
        _ if node.is_constant() => "#f0f0f0",
        _ if node.is_variable() => "#fdeccd",
        _ => "#ffffff",
    };
    let (x, top, width, stroke) = (slot.x, slot.top(), slot.width, 1 + u8::from(is_result) * 2);
    let place = node.source.as_ref().map(ToString::to_string).unwrap_or_default();
    let _ = write!(
        svg,
        "<g class='node'><title>{}</title><rect x='{:.0}' y='{top:.0}' width='{width:.0}' \
         height='{HEIGHT}' rx='5' fill='{fill}' stroke='#667' stroke-width='{stroke}'/>",
        escape(format!("{} {place}", node.name()).trim_end()),
        x - width / 2.0
    );
    let styles = ["font-weight='bold' fill='#111'", "fill='#111'", "fill='#666'"];
    for ((line, style), drop) in lines.iter().zip(styles).zip([16.0, 30.0, 44.0]) {
        let _ =
            write!(svg, "<text x='{x:.0}' y='{:.0}' {style}>{}</text>", top + drop, escape(line));
    }
    *svg += "</g>";
}

fn escape(text: &str) -> String {
    let is_unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(is_unwritable, " ")
}
