//! `ge diff`

use std::collections::BTreeMap;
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
    /// Also list the descriptors and the private attributes that changed
    #[arg(long)]
    all: bool,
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
    let mut differences = ge::tools::diff(&before.ir(), &after.ir());
    let is_same = differences.is_empty();
    let printed = if args.json {
        let graphs: Vec<_> = differences.iter().map(as_json).collect();
        json::print(out, &json!({ "same": graphs.is_empty(), "graphs": graphs }))
    } else {
        let hidden = if args.all { 0 } else { drop_details(&mut differences) };
        print(&mut BufWriter::new(out), &differences, hidden)
    };
    if args.exit_code && !is_same { Err("the graphs differ".into()) } else { printed }
}

fn as_json(difference: &Difference) -> Value {
    let nodes = |nodes: &[(SmolStr, SmolStr)]| {
        Vec::from_iter(
            nodes.iter().map(|(name, op_type)| json!({ "name": &**name, "type": &**op_type })),
        )
    };
    let changes = |changes: &[Change]| {
        Vec::from_iter(
            changes.iter().map(|c| json!({ "what": c.what, "before": c.before, "after": c.after, "detail": c.is_detail })),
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

/// Returns how many changes were dropped.
fn drop_details(differences: &mut Vec<Difference>) -> usize {
    let mut dropped = 0;
    differences.retain_mut(|Difference { removed, added, changed, own, .. }| {
        for changes in changed.iter_mut().map(|(_, changes)| changes).chain([&mut *own]) {
            dropped += changes.extract_if(.., |change| change.is_detail).count();
        }
        changed.retain(|(_, changes)| !changes.is_empty());
        removed.len() + added.len() + changed.len() + own.len() > 0
    });
    dropped
}

/// As in "3 added (2 Cast, 1 TransData)".
fn tally<'a>(verb: &str, nodes: impl Iterator<Item = &'a (SmolStr, SmolStr)>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    nodes.for_each(|(_, op_type)| *counts.entry(op_type).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let kinds = Vec::from_iter(counts.iter().map(|(op_type, n)| format!("{n} {}", Name(op_type))));
    match counts.iter().map(|(_, count)| count).sum::<usize>() {
        0 => format!("0 {verb}"),
        total => format!("{total} {verb} ({})", kinds.join(", ")),
    }
}

fn summarise(out: &mut dyn Write, differences: &[Difference], hidden: usize) -> crate::Result {
    if differences.is_empty() && hidden == 0 {
        return Ok(writeln!(out, "no differences")?);
    }
    let removed = tally("removed", differences.iter().flat_map(|d| &d.removed));
    let added = tally("added", differences.iter().flat_map(|d| &d.added));
    let changed: usize = differences.iter().map(|d| d.changed.len()).sum();
    writeln!(out, "nodes: {removed}, {added}, {changed} changed")?;
    if hidden > 0 {
        let changes = crate::count(hidden, "change");
        writeln!(out, "descriptors and private attributes: {changes}, which --all lists")?;
    }
    Ok(())
}

fn print(out: &mut dyn Write, differences: &[Difference], hidden: usize) -> crate::Result {
    summarise(out, differences, hidden)?;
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
            for Change { what, before, after, .. } in changes {
                let [before, after] = [before, after].map(|side| side.as_deref().unwrap_or("none"));
                writeln!(out, "    {what}: {red}{before}{red:#} -> {green}{after}{green:#}")?;
            }
        }
    }
    Ok(out.flush()?)
}
