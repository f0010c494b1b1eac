//! What every target does with what it has read.

/// Checks the graph and prints the outcome, as `ge check --device` and `ge show` would.
pub fn examine(read: Result<ge_ir::Graph, impl Into<ge::Error>>) {
    let text = read.map_err(Into::into).map(ge::Graph::from).and_then(|graph| {
        let readable = graph.dump_to_string(ge::DumpFormat::Readable)?;
        graph.check_for_device().map(|_| readable)
    });
    std::hint::black_box(text.unwrap_or_else(|problems| problems.to_string()));
}
