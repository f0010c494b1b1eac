//! The parts of a loop's body that need nothing from each other, such as the two directions of a
//! recurrent layer. They can run side by side, where one pass is too short to be shared out.

use std::collections::{BTreeMap, BTreeSet};

use ge_prim::{Dim, Loop, Prim, Role, ValueId};

/// For each strand, the loop's results that it gives, in order, and the operations of a pass.
/// What has no matrix product joins the first strand.
pub(super) fn strands(work: &Loop) -> Vec<(Vec<usize>, Dim)> {
    let body = &work.body;
    let mut groups = Groups((0..body.values.len()).collect());
    let is_shared =
        |x: ValueId| matches!(body[x].prim, Prim::Input(k) if work.roles[k] != Role::Carried);
    for (id, value) in body.iter() {
        value.operands.iter().filter(|&&x| !is_shared(x)).for_each(|&x| groups.join(id, x));
    }
    (0..work.carried()).for_each(|k| groups.join(body.inputs[k], body.outputs[k]));

    let products = body.iter().filter(|(_, value)| value.prim == Prim::MatMul);
    let leaders: BTreeSet<usize> = products.map(|(id, _)| groups.leader(id)).collect();
    let mut strands = BTreeMap::<Option<usize>, (Vec<usize>, Dim)>::new();
    let mut strand_of = |x| leaders.get(&groups.leader(x)).or(leaders.first()).copied();
    for (result, &output) in body.outputs.iter().enumerate() {
        strands.entry(strand_of(output)).or_insert((Vec::new(), Dim::ZERO)).0.push(result);
    }
    for (id, value) in body.iter().filter(|(_, value)| !matches!(value.prim, Prim::Input(_))) {
        let depth = (value.prim == Prim::MatMul).then(|| body[value.operands[0]].shape().last());
        let operations: Dim = value.shape().iter().chain(depth.flatten()).product();
        strands.entry(strand_of(id)).and_modify(|(_, total)| *total = &*total + operations);
    }
    strands.into_values().collect()
}

/// Disjoint sets of values: for each, one that is nearer to its set's leader.
struct Groups(Vec<usize>);

impl Groups {
    fn leader(&mut self, value: ValueId) -> usize {
        let mut at = value.index();
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    fn join(&mut self, a: ValueId, b: ValueId) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[a.max(b)] = a.min(b);
    }
}
