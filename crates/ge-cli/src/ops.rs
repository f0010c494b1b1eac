//! `ge ops`.

use std::io::Write;
use std::path::PathBuf;

use ge_ir::OpDef;
use ge_opdef::Registry;
use ge_opdef::generate::python;

use crate::Result;

#[derive(clap::Args)]
pub struct OpsArgs {
    /// An operator type, such as Conv2D
    name: Option<String>,
    /// Look in this header or folder, in place of the built-in operators
    #[arg(long, value_name = "PATH")]
    header: Vec<PathBuf>,
}

pub fn run(args: OpsArgs, out: &mut dyn Write) -> Result {
    let registry =
        &if args.header.is_empty() { ge_ops::registry() } else { Registry::salvage(&args.header)? };
    registry.warnings().iter().for_each(|warning| eprintln!("{warning}"));
    let Some(name) = args.name else { return list(registry, out) };
    let op = registry.get(&name).ok_or_else(|| not_found(registry, &name))?;
    writeln!(out, "{}\n", python::synopsis(op))?;
    if !op.doc.is_empty() {
        writeln!(out, "{}\n", op.doc.replace(|c: char| c.is_control() && c != '\n', " "))?;
    }
    writeln!(out, "{}\n", ge_opdef::print(op))?;
    if runs(op) {
        return Ok(writeln!(out, "It runs here.")?);
    }
    writeln!(out, "It builds, dumps and saves, but does not run here.")?;
    Ok(writeln!(out, "{}", ge_ops::HOW_TO_DEFINE)?)
}

fn runs(op: &OpDef) -> bool {
    ge_ops::runs(&op.op_type)
}

fn list(registry: &Registry, out: &mut dyn Write) -> Result {
    let mut ops: Vec<_> = registry.iter().collect();
    ops.sort_by_key(|op| &op.op_type);
    for op in ops {
        let remark = match ge_ops::why_not(&op.op_type) {
            Some(reason) => format!("  (does not run here: {reason})"),
            None if runs(op) => String::new(),
            None => "  (does not run here)".to_owned(),
        };
        writeln!(out, "{:32} {}{remark}", op.op_type.as_str(), op.family)?;
    }
    Ok(())
}

fn not_found(registry: &Registry, name: &str) -> String {
    const MOST_SUGGESTED: usize = 8;
    let wanted = name.to_lowercase().replace('_', "");
    let mut similar: Vec<_> = registry.iter().map(|op| op.op_type.as_str()).collect();
    similar.retain(|known| {
        known.to_lowercase().contains(&wanted) || wanted.starts_with(&known.to_lowercase())
    });
    similar.sort_by_key(|known| known.len().abs_diff(wanted.len()));
    similar.truncate(MOST_SUGGESTED);
    let hint = match similar.as_slice() {
        [] => "`ge ops` lists them".to_owned(),
        _ => format!("similar names: {}", similar.join(", ")),
    };
    format!("there is no operator {name:?}; {hint}")
}
