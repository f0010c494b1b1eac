//! Finds the values that are best written with their channels last, for steps that have the choice.

use ge_prim::{Algorithm, Prim};

use super::analysis::Analysis;

/// For each value, whether a convolution or a pooling reads it, or reads what keeps its layout.
pub(super) fn bound_for_windows(graph: &Analysis) -> Vec<bool> {
    let mut is_bound = vec![false; graph.program.values.len()];
    for (id, value) in graph.program.iter().rev() {
        let passes_on = is_bound[id.index()];
        let images = match &value.prim {
            Prim::Conv { .. } | Prim::ConvTranspose { .. } | Prim::Pool { .. } => {
                &value.operands[..1]
            }
            Prim::ConvFilter { .. } => &value.operands[..],
            Prim::Slice(_) | Prim::Concat(_) | Prim::Pad(_) if passes_on => &value.operands[..],
            Prim::Gather(2..) | Prim::Algorithm(Algorithm::Resample(_)) if passes_on => {
                &value.operands[..1]
            }
            prim if prim.is_elementwise() && passes_on => &value.operands[..],
            _ => &[],
        };
        for &image in images {
            let has_rank = graph.shape(image).len() == value.shape().len();
            is_bound[image.index()] |= has_rank && !graph.is_returned(image);
        }
    }
    is_bound
}
