//! The gradient of a softmax over the last axis, or of its logarithm, from the result `y`.

use ge_ir::Result;
use ge_prim::{Prim, Reduction, Scalar, ValueId};

use super::Fusion;
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::steps::rows;
use crate::plan::view::View;

struct SoftmaxGradient {
    /// The gradient of the result, and the result.
    operands: [ValueId; 2],
    log: bool,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let (operands, log) = match plain(graph, root) {
        Some(operands) => (operands, false),
        None => (logarithmic(graph, root)?, true),
    };
    let fits = operands.iter().all(|&x| graph[x].ty == graph[root].ty) && graph.is_f32(root);
    fits.then(|| Box::new(SoftmaxGradient { operands, log }) as _)
}

/// What is summed along its rows.
fn summed(graph: &Analysis, value: ValueId) -> Option<ValueId> {
    let last = graph.shape(value).len().checked_sub(1)?;
    graph.operands(value, &Prim::Reduce(Reduction::Sum, vec![last])).map(|[terms]| terms)
}

/// `(g - sum(g * y)) * y`
fn plain(graph: &Analysis, root: ValueId) -> Option<[ValueId; 2]> {
    graph.either(root, Scalar::Mul).find_map(|[excess, y]| {
        let [gradient, expected] = graph.binary(excess, Scalar::Sub)?;
        graph.either(summed(graph, expected)?, Scalar::Mul).find(|&pair| pair == [gradient, y])
    })
}

/// `g - exp(y) * sum(g)`
fn logarithmic(graph: &Analysis, root: ValueId) -> Option<[ValueId; 2]> {
    let [gradient, expected] = graph.binary(root, Scalar::Sub)?;
    graph.either(expected, Scalar::Mul).find_map(|[shares, total]| {
        let y = graph.unary(shares, Scalar::Exp)?;
        (summed(graph, total)? == gradient).then_some([gradient, y])
    })
}

impl Fusion for SoftmaxGradient {
    fn name(&self) -> String {
        if self.log { "log softmax gradient" } else { "softmax gradient" }.to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.operands.to_vec()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        rows::softmax_gradient(s, self.name(), root, self.operands, self.log)
    }
}
