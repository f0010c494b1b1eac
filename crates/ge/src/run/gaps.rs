//! What a dump leaves out, said once and not at every node.

use ge_formats::INCOMPLETE;
use ge_ir::{Code, Diagnostic, Graph, Severity};
use rustc_hash::FxHashSet;

/// Replaces the errors that come of missing weights and attributes by one report of that `severity`.
pub(super) fn sum_up_gaps(graph: &Graph, problems: &mut Vec<Diagnostic>, severity: Severity) {
    if problems.is_empty() {
        return;
    }
    let nodes = graph.subgraphs.values().chain([graph]).flat_map(Graph::nodes);
    let incomplete = nodes.filter(|(_, node)| node.attrs.contains(INCOMPLETE));
    let incomplete = FxHashSet::from_iter(incomplete.map(|(_, node)| node.name()));
    // Such a dump leaves out the first values of variables too.
    let is_weightless = problems.iter().any(|problem| problem.code == Code::MissingWeights);
    let lacks_weights = |problem: &mut Diagnostic| {
        problem.code == Code::MissingWeights || is_weightless && problem.code == Code::Uninitialized
    };
    let lacks_attributes = |problem: &mut Diagnostic| {
        use Code::{BadAttribute, BadValue, ShapeMismatch, TypeMismatch};
        problem.severity == Severity::Error
            && matches!(problem.code, BadAttribute | BadValue | ShapeMismatch | TypeMismatch)
            && problem.origin.as_ref().is_some_and(|node| incomplete.contains(&node.name))
    };
    let weightless: Vec<_> = problems.extract_if(.., lacks_weights).collect();
    let unchecked: Vec<_> = problems.extract_if(.., lacks_attributes).collect();

    let mut gaps = Vec::new();
    if !weightless.is_empty() {
        gaps.push(format!("the weights are missing at {}", nodes_of(&weightless)));
    }
    if !unchecked.is_empty() {
        gaps.push(format!("this ge_onnx dump lacks attributes of {}", nodes_of(&unchecked)));
    }
    let Some(first) = weightless.first().or(unchecked.first()) else { return };
    let code = if is_weightless { Code::MissingWeights } else { Code::BadAttribute };
    let mut summary = Diagnostic::new(code, gaps.join(", and ")).at_origin(first.origin.as_ref());
    summary.severity = severity;
    if is_weightless {
        summary.notes.push("`ge run --random-weights` runs the graph without them".into());
    }
    summary.notes.extend(unchecked.first().map(|first| {
        let advice = "the ge_proto dump of the stage has every attribute";
        format!("{advice}. Here the first fails with: {}", first.message)
    }));
    problems.push(summary);
}

fn nodes_of(problems: &[Diagnostic]) -> String {
    match problems.len() {
        1 => "1 node".into(),
        count => format!("{count} nodes"),
    }
}
