//! Transposed convolution: a product gives each pixel's window, and the windows are added up.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::conv::add_windows;
use ge_kernels::gemm::{self, Axis, Epilogue, Matrix, Rhs};
use ge_prim::{Dim, Prim, Type, ValueId, Window};

use super::Fusion;
use super::pool::{channels_last, slides};
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

#[derive(Clone)]
struct Transposed {
    operands: [ValueId; 2],
    window: Window,
    groups: usize,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let Prim::ConvTranspose { window, groups } = &graph[root].prim else { return None };
    let operands = graph[root].operands[..].try_into().ok()?;
    let transposed = Transposed { operands, window: window.clone(), groups: *groups };
    (graph.is_f32(root) && !window.strides.is_empty()).then(|| Box::new(transposed) as _)
}

impl Fusion for Transposed {
    fn name(&self) -> String {
        "conv transpose".to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.operands.to_vec()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (graph, Transposed { operands, window, groups }) = (s.graph, self.clone());
        let order = channels_last(graph.shape(root).len());
        let inputs = operands.map(|value| s.view(value).and_then(|view| s.dense_in(view, &order)));
        let inputs = inputs.into_iter().collect::<Result<_>>()?;
        let [x, w] = operands.map(|value| graph.shape(value));
        let shape = [&x[..1], &x[2..], &[Dim::from(groups)], &w[2..], &w[1..2]].concat();
        let windows =
            s.step("matmul", inputs, &Type::new(DataType::Float32, shape), move |frame, result| {
                let (x, w, result) = (frame.input(0), frame.input(1), cast_slice_mut(result));
                let (depth, cols) = (w.shape[0] / groups, w.shape[1..].iter().product::<usize>());
                let a = Matrix::new(x.values(), result.len() / (groups * cols), depth);
                let a = Matrix { row_stride: groups * depth, ..a };
                let b = Rhs::Plain(Matrix::new(w.values(), depth, cols));
                let axes = [Axis { size: groups, strides: [depth, depth * cols, cols] }];
                gemm::batched(&axes, a, b, &Epilogue::default(), result, groups * cols);
                Ok(())
            });
        Ok(s.step_in(
            &order,
            "add windows",
            vec![windows],
            &graph[root].ty,
            move |frame, result| {
                let (windows, shape) = (frame.input(0), frame.result().shape);
                let (outer, inner) = windows.shape.split_at(shape.len());
                let (kernel, channels) = inner.split_at(shape.len() - 2);
                let moved = [&shape[..2], &outer[1..outer.len() - 1]].concat();
                let axes = slides(&window, kernel, shape, &moved, |pad| pad.eval(frame.sizes));
                add_windows(windows.values(), &axes, groups, channels[0], cast_slice_mut(result));
                Ok(())
            },
        ))
    }
}
