//! The `ge` command. The wheel's console script reaches it through [`main`] too.

mod generate;
mod ops;

use std::ffi::OsString;
use std::io::{self, Write};

use clap::Parser;

/// Build, check, dump, save and run Graph Engine graphs on any CPU.
#[derive(Parser)]
#[command(name = "ge", bin_name = "ge", version, arg_required_else_help = true)]
enum Command {
    /// List the operators, or show one with its signature and whether it runs
    Ops(ops::Args),
    /// Generate the Eager-Style functions of REG_OP headers
    Gen(generate::Args),
}

/// A command's failure is printed, and gives the exit status 1.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Runs a command line, whose first word is the program's name, and returns the exit status.
pub fn main(words: Vec<OsString>) -> u8 {
    let command = match Command::try_parse_from(words) {
        Ok(command) => command,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let out = &mut io::stdout();
    let outcome = match command {
        Command::Ops(args) => ops::run(args, out),
        Command::Gen(args) => generate::run(args, out),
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
