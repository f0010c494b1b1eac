//! `ge show`

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use ge::tools::Summary;
use ge::{Graph, TensorDesc};
use ge_formats::readable::Name;
use ge_formats::{Detail, FileFormat};
use indicatif::{HumanBytes, HumanCount};
use serde_json::json;

use crate::{json, netron, progress, source};

#[derive(clap::Args)]
pub struct ShowArgs {
    #[arg(help = source::FORMATS)]
    file: PathBuf,
    /// Print counts, sizes and FLOPs instead of the nodes
    #[arg(long, conflicts_with = "netron")]
    summary: bool,
    /// Print the summary as JSON
    #[arg(long, conflicts_with = "netron")]
    json: bool,
    /// Serve the graph to Netron on 127.0.0.1, until interrupted (needs `pip install netron`)
    #[arg(long)]
    netron: bool,
    /// Netron's port; a free one by default
    #[arg(long, requires = "netron")]
    port: Option<u16>,
    /// Only print Netron's address
    #[arg(long, requires = "netron")]
    no_browser: bool,
    #[command(flatten)]
    cut: source::Cut,
}

pub fn run(args: ShowArgs, out: &mut dyn Write) -> crate::Result {
    let graph = args.cut.apply(source::open(&args.file, false, 2)?)?;
    if args.netron {
        return netron::serve(&graph, args.port.unwrap_or(0), !args.no_browser, out);
    } else if args.summary || args.json {
        let summary = progress::stage((2, 2), "counting", || ge::tools::summarize(&graph.ir()));
        return if args.json {
            json::print(out, &as_json(&graph, &summary))
        } else {
            print(out, &graph, &summary)
        };
    }
    let (graph, mut out) = (graph.ir(), BufWriter::new(out));
    ge::files::with_options(&graph, Detail::Everything, |options| {
        ge_formats::write(&graph, FileFormat::Readable, options, &mut out)
    })?;
    Ok(out.flush()?)
}

fn flops(summary: &Summary) -> u64 {
    summary.operators.values().fold(0, |total, &(_, flops)| total.saturating_add(flops))
}

fn as_json(graph: &Graph, summary: &Summary) -> serde_json::Value {
    let tensors = |side: &[(String, TensorDesc)]| {
        Vec::from_iter(side.iter().map(|(n, d)| json::tensor(n, d)))
    };
    let operators = summary.operators.iter().map(|(op_type, (nodes, flops))| {
        (op_type.to_string(), json!({ "nodes": nodes, "flops": flops }))
    });
    json!({
        "name": graph.name(), "nodes": summary.nodes, "subgraphs": graph.subgraphs().len(),
        "data_edges": summary.data_edges, "control_edges": summary.control_edges,
        "inputs": tensors(&summary.inputs), "outputs": tensors(&summary.outputs),
        "parameters": summary.parameters, "parameter_bytes": summary.parameter_bytes,
        "flops": flops(summary), "flops_are_exact": !summary.assumes_lengths && !summary.is_partial,
        "operators": serde_json::Map::from_iter(operators),
    })
}

fn print(out: &mut dyn Write, graph: &Graph, summary: &Summary) -> crate::Result {
    let counts = [
        (summary.nodes, "node"),
        (summary.data_edges, "data edge"),
        (summary.control_edges, "control edge"),
        (graph.subgraphs().len(), "subgraph"),
    ];
    writeln!(
        out,
        "graph {:?}: {}",
        graph.name(),
        counts.map(|(n, noun)| crate::count(n, noun)).join(", ")
    )?;
    for (side, tensors) in [("input", &summary.inputs), ("output", &summary.outputs)] {
        for (name, desc) in tensors {
            writeln!(out, "{side:<12}{} {}", name.escape_debug(), desc.to_string().escape_debug())?;
        }
    }
    writeln!(
        out,
        "parameters  {} ({})",
        HumanCount(summary.parameters),
        HumanBytes(summary.parameter_bytes)
    )?;
    let assumed = if summary.assumes_lengths { ", with each varying length as 1" } else { "" };
    let partial = if summary.is_partial { ", as far as can be told without a run" } else { "" };
    writeln!(
        out,
        "FLOPs       {}{assumed}{partial}\n\n  nodes               FLOPs  operator",
        HumanCount(flops(summary))
    )?;
    let mut operators = Vec::from_iter(&summary.operators);
    operators.sort_by_key(|&(_, &(nodes, flops))| std::cmp::Reverse((flops, nodes)));
    for (op_type, &(nodes, flops)) in operators {
        writeln!(out, "{nodes:>7}  {:>18}  {}", HumanCount(flops).to_string(), Name(op_type))?;
    }
    Ok(())
}
