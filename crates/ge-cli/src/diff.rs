//! `ge diff`

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use clap::builder::styling::AnsiColor;
use ge::tools::{Change, Difference};
use ge_formats::readable::Name;
use ge_ir::SmolStr;
use serde_json::{Value, json};

use crate::{json, source};

#[derive(clap::Args)]
pub struct DiffArgs {
    #[arg(help = source::FORMATS)]
    before: PathBuf,
    /// Another, in any of those formats
    after: PathBuf,
    /// Exit with 1 if the graphs differ
    #[arg(long)]
    exit_code: bool,
    /// Print the differences as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: DiffArgs, out: &mut dyn Write) -> crate::Result {
    let (before, after) =
        (source::open(&args.before, false, 2)?, source::open(&args.after, false, 2)?);
    let differences = ge::tools::diff(&before.ir(), &after.ir());
    let printed = if args.json {
        let graphs: Vec<_> = differences.iter().map(as_json).collect();
        json::print(out, &json!({ "same": graphs.is_empty(), "graphs": graphs }))
    } else {
        print(&mut BufWriter::new(out), &differences)
    };
    if args.exit_code && !differences.is_empty() {
        Err("the graphs differ".into())
    } else {
        printed
    }
}

fn as_json(difference: &Difference) -> Value {
    let nodes = |nodes: &[(SmolStr, SmolStr)]| {
        Vec::from_iter(
            nodes.iter().map(|(name, op_type)| json!({ "name": &**name, "type": &**op_type })),
        )
    };
    let changes = |changes: &[Change]| {
        Vec::from_iter(
            changes.iter().map(|c| json!({ "what": c.what, "before": c.before, "after": c.after })),
        )
    };
    let changed = difference
        .changed
        .iter()
        .map(|(name, own)| json!({ "name": &**name, "changes": changes(own) }));
    json!({
        "subgraph": difference.subgraph.as_deref(), "changes": changes(&difference.own),
        "removed": nodes(&difference.removed), "added": nodes(&difference.added),
        "changed": Vec::from_iter(changed),
    })
}

fn print(out: &mut dyn Write, differences: &[Difference]) -> crate::Result {
    let [red, green, yellow] =
        [AnsiColor::Red, AnsiColor::Green, AnsiColor::Yellow].map(AnsiColor::on_default);
    for Difference { subgraph, removed, added, changed, own } in differences {
        if let Some(name) = subgraph {
            writeln!(out, "in subgraph {name:?}:")?;
        }
        for (sign, colour, nodes) in [('-', red, removed), ('+', green, added)] {
            for (name, op_type) in nodes {
                writeln!(out, "{colour}{sign} %{} = {}{colour:#}", Name(name), Name(op_type))?;
            }
        }
        let changed = changed.iter().map(|(name, changes)| (format!("%{}", Name(name)), changes));
        for (subject, changes) in
            changed.chain((!own.is_empty()).then(|| ("the graph".into(), own)))
        {
            writeln!(out, "{yellow}~ {subject}{yellow:#}")?;
            for Change { what, before, after } in changes {
                let [before, after] = [before, after].map(|side| side.as_deref().unwrap_or("none"));
                writeln!(out, "    {what}: {red}{before}{red:#} -> {green}{after}{green:#}")?;
            }
        }
    }
    let total = |count: fn(&Difference) -> usize| differences.iter().map(count).sum::<usize>();
    let (removed, added, changed) =
        (total(|d| d.removed.len()), total(|d| d.added.len()), total(|d| d.changed.len()));
    match differences {
        [] => writeln!(out, "no differences")?,
        _ => writeln!(out, "nodes: {removed} removed, {added} added, {changed} changed")?,
    }
    Ok(out.flush()?)
}
