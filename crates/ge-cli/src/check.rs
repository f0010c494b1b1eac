//! `ge check`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use clap::builder::styling::AnsiColor;
use ge::{Code, Diagnostic, Severity};
use serde_json::json;

use crate::{json, progress, source};

#[derive(clap::Args)]
pub struct CheckArgs {
    #[arg(help = source::FORMATS)]
    file: PathBuf,
    /// Also report what runs here but not on a device
    #[arg(long)]
    device: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: CheckArgs, out: &mut dyn Write) -> crate::Result {
    let graph = source::open(&args.file, true, 2)?;
    let mut problems =
        progress::stage((2, 2), "checking", || graph.check()).unwrap_or_else(|all| all.0);
    let errors = || problems.iter().filter(|problem| problem.severity == Severity::Error);
    let mut cannot_run = BTreeMap::<String, usize>::new();
    for problem in errors().filter(|problem| problem.code == Code::Unsupported) {
        problem
            .origin
            .iter()
            .for_each(|node| *cannot_run.entry(node.op_type.to_string()).or_default() += 1);
    }
    if args.device {
        problems.extend(ge::device::problems(&graph));
    }
    let error_count = problems.iter().filter(|problem| problem.severity == Severity::Error).count();
    let verdict = if error_count == 0 {
        Ok(())
    } else {
        Err(format!("{} has {}", args.file.display(), crate::count(error_count, "problem")).into())
    };
    let printed = if args.json {
        let problems: Vec<_> = problems.iter().map(problem_as_json).collect();
        json::print(
            out,
            &json!({ "ok": error_count == 0, "problems": problems, "cannot_run": cannot_run }),
        )
    } else {
        print(out, problems, &cannot_run).and_then(|()| match error_count {
            0 => Ok(writeln!(
                out,
                "{}: ok, {}",
                args.file.display(),
                crate::count(graph.all_nodes().len(), "node")
            )?),
            _ => Ok(()),
        })
    };
    let printed = printed.and_then(|()| match args.device && !args.json {
        true => Ok(writeln!(out, "note: {}", ge::device::UNKNOWABLE)?),
        false => Ok(()),
    });
    // The status tells of a problem even if the reader has left.
    verdict.and(printed)
}

fn problem_as_json(problem: &Diagnostic) -> serde_json::Value {
    json!({
        "severity": if problem.severity == Severity::Error { "error" } else { "warning" },
        "code": problem.code.to_string(),
        "message": problem.message,
        "node": problem.origin.as_ref().map(json::node),
    })
}

pub fn print(
    out: &mut dyn Write,
    problems: Vec<Diagnostic>,
    cannot_run: &BTreeMap<String, usize>,
) -> crate::Result {
    for line in ge_ir::Diagnostics(problems).to_string().lines() {
        let colour = match line.split_once('[') {
            Some(("error", _)) => AnsiColor::Red.on_default().bold(),
            Some(("warning", _)) => AnsiColor::Yellow.on_default().bold(),
            _ => Default::default(),
        };
        writeln!(out, "{colour}{line}{colour:#}")?;
    }
    if !cannot_run.is_empty() {
        writeln!(out, "\noperators that cannot run here:")?;
    }
    for (op_type, &nodes) in cannot_run {
        writeln!(out, "  {} ({})", op_type.escape_debug(), crate::count(nodes, "node"))?;
    }
    Ok(())
}
