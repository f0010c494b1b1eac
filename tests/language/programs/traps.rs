//! Saves a graph of the operators of traps.h.

mod es_traps;

use es_traps::*;

fn main() -> ge::Result<()> {
    let builder = ge::es::GraphBuilder::new("traps");
    let every = EveryType().rows(&[&[7], &[]]).strings(&["c"]).a_bytes(b"\0");
    let x = every.node_name("every").owner_builder(&builder).build()?;
    let y = Quoted(Call(&x).build()?).node_name("quoted").build()?;
    let outputs = Keywords(&y, &y, 1.0).linux(&x).ref_num(2).type_(ge::DataType::Int8).build()?;
    let graph = builder.build_with_outputs([&outputs.ref_[1]])?;
    graph.save("traps.air")
}
