//! REG_OP headers, with one node built from each prototype.
#![no_main]

use std::sync::Arc;

use ge::es::{GraphBuilder, NodeSpec};
use ge::{Graph, OpDef};
use ge_opdef::Registry;

fn one_node(def: &Arc<OpDef>) -> ge::Result<Graph> {
    let builder = GraphBuilder::new("fuzzed");
    let mut node = NodeSpec::new(def).builder(&builder);
    for _ in &def.inputs {
        node = node.input([1.0f32, 2.0]);
    }
    node.add()?;
    builder.build_and_reset()
}

libfuzzer_sys::fuzz_target!(|header: &str| {
    match Registry::parse_text(header) {
        Ok(registry) => {
            registry
                .iter()
                .for_each(|def| ge_fuzz::examine(one_node(def).map(|g| (*g.ir()).clone())));
        }
        Err(problems) => ge_fuzz::examine(Err(problems)),
    }
});
