//! Layouts that no label or attribute states.

use ge_ir::{AttrValue, Code, Diagnostic, Format, Graph, Node};
use ge_prim::{Axes, Basis, Image, Layouts, Lower};

use super::standing::Standing;
use super::survey::{Altered, Site, Survey, sites};
use crate::operators::Operators;

/// The layout in which a node with a channel axis uses a port.
struct Use {
    /// An input, or else the first output, which is a filter.
    input: Option<usize>,
    format: Format,
    is_assumed: bool,
}

struct Reading {
    site: Site,
    uses: Vec<Use>,
    /// A default `data_format` that a label overrules here, and that label.
    overruled: Option<[Format; 2]>,
}

impl Reading {
    fn is_faulty(&self) -> bool {
        self.overruled.is_some() || self.uses.iter().any(|used| used.is_assumed)
    }
}

/// With these axes, a port is `ND` unless something that the user wrote reaches it.
fn without_defaults(axes: Axes) -> Axes {
    let Axes::Image(image) = axes else { return axes };
    let own = if image.basis == Basis::Chosen { image.own } else { Format::ND };
    let unknown: fn(Format) -> Format = |_| Format::ND;
    Axes::Image(Image { own, filter: image.filter.and(Some(unknown)), ..image })
}

/// The `data_format` that a device goes by. A convolution's is reserved: its tensors decide.
fn attribute(node: &Node, image: Image) -> Option<Format> {
    let Some(AttrValue::String(name)) = node.attr("data_format") else { return None };
    Format::from_name(name).filter(|&format| image.filter.is_none() && format == image.own)
}

fn readings(root: &Graph, survey: &Survey) -> Vec<Reading> {
    let spread = |axes: fn(Axes) -> Axes| {
        Layouts::of(root, &Altered { lower: &|cx| Operators.lower(cx), axes })
    };
    let (used, stated) = (spread(|axes| axes), spread(without_defaults));
    let read = |(site, node): (Site, &Node)| {
        let Axes::Image(image) = Operators.axes(node) else { return None };
        let (graph, attribute) = (site.graph(root), attribute(node, image));
        let mut reading = Reading { site, uses: Vec::new(), overruled: None };
        for (port, input) in node.inputs().iter().enumerate() {
            let is_filter = image.filter.is_some() && input.name == "filter";
            if input.source().is_none() || !is_filter && !image.ports.contains(&&*input.name) {
                continue;
            }
            let given = survey.get(site).and_then(|seen| seen.input(port));
            let rank = given.and_then(|given| given.desc.shape.extents()).map(<[_]>::len);
            let [format, label] =
                [&used, &stated].map(|all| all.of_input(graph, site.id.input(port), rank));
            if format.is_label() {
                let is_assumed = !label.is_label() && attribute.is_none();
                reading.uses.push(Use { input: Some(port), format, is_assumed });
                let differs = |own: &Format| own.with_rank(4) != format.with_rank(4);
                let own = attribute.filter(differs).filter(|_| format.is_image());
                reading.overruled = reading.overruled.or(own.map(|own| [own, format]));
            }
        }
        let takes_filter = node.inputs().iter().any(|input| input.name == "filter");
        if image.filter.is_some() && !takes_filter && !node.outputs().is_empty() {
            let [format, label] =
                [&used, &stated].map(|all| all.of_output(graph, site.id.output(0), None));
            let is_assumed = !label.is_label();
            reading.uses.extend(format.is_label().then_some(Use {
                input: None,
                format,
                is_assumed,
            }));
        }
        Some(reading)
    };
    sites(root).filter_map(read).collect()
}

pub(super) fn problems(root: &Graph, survey: &Survey) -> Vec<Diagnostic> {
    let report = |reading: Reading| {
        let node = &reading.site.graph(root)[reading.site.id];
        let assumed = reading.uses.iter().filter(|used| used.is_assumed).map(|used| {
            let name = match used.input {
                Some(port) => &node.inputs()[port].name,
                None => &node.outputs()[0].name,
            };
            format!("{} for `{name}`", used.format)
        });
        let (message, mend) = match reading.overruled {
            Some([own, label]) => (
                format!("the layout is taken to be {label} here, but `data_format` says {own}"),
                format!("pass `data_format=\"{label}\"`"),
            ),
            None => (
                format!("a layout had to be assumed: {}", Vec::from_iter(assumed).join(", and ")),
                "declare it with `set_format` on the tensor, or `format=` where that is made"
                    .into(),
            ),
        };
        // An operator that GE lacks has been reported for that.
        matches!(Standing::of(node), Standing::Declared(_))
            .then(|| Diagnostic::new(Code::BadValue, message).at(node).with_note(mend))
    };
    readings(root, survey).into_iter().filter(Reading::is_faulty).filter_map(report).collect()
}

/// Declares the layouts in use, if any was assumed or the graph `will_grow`. A new label spreads,
/// so every node gets its own. Returns how many nodes had relied on an assumption.
pub(super) fn declare(root: &mut Graph, survey: &Survey, will_grow: bool) -> usize {
    let readings = readings(root, survey);
    let count = readings.iter().filter(|reading| reading.is_faulty()).count();
    for Reading { site, uses, overruled } in readings.into_iter().filter(|_| count > 0 || will_grow)
    {
        let node = &mut site.graph_mut(root)[site.id];
        for Use { input, format, .. } in uses {
            let port = match input {
                Some(port) => node.input_mut(port),
                None => node.output_mut(0),
            };
            if let Some(desc) =
                port.map(|port| port.desc_mut()).filter(|desc| desc.format != format)
            {
                (desc.format, desc.origin_format) = (format, None);
            }
        }
        if let Some(name) = overruled.and_then(|[_, label]| label.name()) {
            node.attrs.set("data_format", name);
        }
    }
    count
}
