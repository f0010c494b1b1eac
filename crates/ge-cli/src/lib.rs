//! The `ge` command. The wheel's console script reaches it through [`main`] too.

mod check;
mod convert;
mod diff;
mod feeds;
mod generate;
mod json;
mod netron;
mod ops;
mod progress;
mod random;
mod run;
mod show;
mod source;
mod toolkit;
mod weights;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

/// Build, check, dump, save and run Graph Engine graphs on any CPU.
#[derive(Parser)]
#[command(name = "ge", bin_name = "ge", version, arg_required_else_help = true)]
enum Command {
    /// Run a graph, on seeded random inputs where none are given; also profile and debug it
    Run(run::RunArgs),
    /// Type-check a graph and list the operators that cannot run here; exit with 1 on a problem
    Check(check::CheckArgs),
    /// Print a graph or a part of it, summarise it, or view it in Netron
    Show(show::ShowArgs),
    /// Convert a graph or a part of it between .air, ge_proto text, ge_onnx text and ONNX
    Convert(convert::ConvertArgs),
    /// List what changed between two graphs or two dump stages
    Diff(diff::DiffArgs),
    /// List the operators, or show one with its signature and whether it runs
    Ops(ops::OpsArgs),
    /// Generate the Eager-Style functions of REG_OP headers
    Gen(generate::GenerateArgs),
    /// Lay out the C and C++ headers and library, under the folders and names of GE's toolkit
    Toolkit(toolkit::ToolkitArgs),
}

/// A command's failure is printed, and gives the exit status 1.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// As in "1 node" and "2 nodes".
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Runs a command line, whose first word is the program's name, and returns the exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    let command = match Command::try_parse_from(words) {
        Ok(command) => command,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    // Colours are dropped unless this is a terminal.
    let out = &mut anstream::stdout();
    let outcome = match command {
        Command::Run(args) => run::run(args, out),
        Command::Check(args) => check::run(args, out),
        Command::Show(args) => show::run(args, out),
        Command::Convert(args) => convert::run(args, out),
        Command::Diff(args) => diff::run(args, out),
        Command::Ops(args) => ops::run(args, out),
        Command::Gen(args) => generate::run(args, out),
        Command::Toolkit(args) => toolkit::run(args),
    };
    match outcome.and_then(|()| Ok(out.flush()?)) {
        Ok(()) => 0,
        // A reader such as `head` has seen enough.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            let text = error.to_string();
            let labelled = text.starts_with("error") || text.starts_with("warning");
            eprintln!("{}{text}", if labelled { "" } else { "error: " });
            1
        }
    }
}
