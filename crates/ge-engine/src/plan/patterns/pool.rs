//! Pooling, channels last.

use bytemuck::cast_slice_mut;
use ge_ir::Result;
use ge_kernels::conv::{self, Pooling, Slide};
use ge_prim::{Dim, Prim, Reduction, ValueId, Window};
use smallvec::SmallVec;

use super::Fusion;
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// The order in memory of the axes of `[n, c, ..]`.
pub fn channels_last(rank: usize) -> Vec<usize> {
    [0].into_iter().chain(2..rank).chain([1]).collect()
}

/// How a window moves between images of those shapes. `value` evaluates a pad.
pub(super) fn slides(
    window: &Window,
    kernel: &[usize],
    input: &[usize],
    output: &[usize],
    value: impl Fn(&Dim) -> i64,
) -> SmallVec<[Slide; 3]> {
    let slide = |axis: usize| Slide {
        input: input[axis + 2],
        output: output[axis + 2],
        kernel: kernel[axis],
        stride: window.strides[axis],
        dilation: window.dilations[axis],
        pad: value(&window.pads[axis][0]) as isize,
    };
    (0..kernel.len()).map(slide).collect()
}

#[derive(Clone)]
struct Pool {
    x: ValueId,
    pooling: Pooling,
    kernel: Vec<usize>,
    window: Window,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let Prim::Pool { reduction, kernel, window } = &graph[root].prim else { return None };
    let pooling = match reduction {
        Reduction::Max => Pooling::Max,
        Reduction::Sum => Pooling::Sum,
        Reduction::Min | Reduction::Prod => return None,
    };
    let x = graph[root].operands[0];
    let pool = Pool { x, pooling, kernel: kernel.clone(), window: window.clone() };
    (graph.is_f32(root) && !kernel.is_empty()).then(|| Box::new(pool) as _)
}

impl Fusion for Pool {
    fn name(&self) -> String {
        format!("{:?} pool", self.pooling).to_lowercase()
    }

    fn inputs(&self) -> Vec<ValueId> {
        vec![self.x]
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (graph, x) = (s.graph, s.view(self.x)?);
        let order = channels_last(x.rank());
        let inputs = vec![s.dense_in(x, &order)?];
        let Pool { pooling, kernel, window, .. } = self.clone();
        Ok(s.step_in(&order, self.name(), inputs, &graph[root].ty, move |frame, result| {
            let (x, shape) = (frame.input(0), frame.result().shape);
            let axes = slides(&window, &kernel, x.shape, shape, |pad| pad.eval(frame.sizes));
            conv::pool(x.values(), shape[0], &axes, shape[1], pooling, cast_slice_mut(result));
            Ok(())
        }))
    }
}
