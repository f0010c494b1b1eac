use std::process::ExitCode;

fn main() -> ExitCode {
    ge_cli::main(std::env::args_os().collect()).into()
}
