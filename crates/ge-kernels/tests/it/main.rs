//! The kernels against plain arithmetic.

mod conv;
mod gemm;
mod int8;
mod map;
mod math;
mod narrow;
mod pool;
mod rows;
mod support;

use std::process::Command;

use ge_kernels::Isa;

/// The instruction set is fixed for a process, so the other sets get a process each.
#[test]
fn every_other_instruction_set_passes_too() {
    if std::env::var_os("GE_RS_ISA").is_some() {
        return;
    }
    for isa in Isa::available().filter(|isa| *isa != Isa::active()) {
        let mut tests = Command::new(std::env::current_exe().unwrap());
        let run = tests.args(["--skip", "pool::"]).env("GE_RS_ISA", isa.name()).output().unwrap();
        assert!(run.status.success(), "{isa:?}: {}", String::from_utf8_lossy(&run.stdout));
    }
}

#[test]
fn the_cap_chooses_the_instruction_set() {
    let cap = std::env::var("GE_RS_ISA").unwrap_or_default();
    let named = Isa::available().find(|isa| isa.name() == cap);
    assert_eq!(Some(Isa::active()), named.or(Isa::available().max()));
}
