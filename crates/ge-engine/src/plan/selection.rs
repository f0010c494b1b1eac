//! The kernels of the algorithms that run between two plans.

use ge_ir::{Diagnostic, Result, Tensor};
use ge_kernels::algorithms::{Suppression, suppress, unique};
use ge_kernels::memory::{OutOfMemory, attempt};
use ge_prim::Selection;

use super::run::aligned;
use super::steps::map::element;

pub(crate) fn run_selection(selection: Selection, operands: Vec<Tensor>) -> Result<Vec<Tensor>> {
    let operands: Vec<Tensor> = operands.into_iter().map(aligned).collect::<Result<_>>()?;
    let (x, element) = (&operands[0], element(operands[0].data_type()));
    let results = attempt(|| match selection {
        Selection::Suppress { centred } => {
            let number = |k: usize| Some(operands.get(k)?.to_f64s()?[0]);
            let how = Suppression {
                classes: operands[1].shape()[1],
                count: operands[1].shape()[2],
                centred,
                most: usize::try_from(operands[2].words::<i64>()[0]).unwrap_or(0),
                overlap: number(3).unwrap_or(0.0),
                least: number(4),
            };
            let rows = suppress(element, x.bytes(), operands[1].bytes(), how);
            Ok(vec![Tensor::new(&[rows.len() / 3, 3], rows)?])
        }
        Selection::Unique { sorted } => {
            let sizes = [x.shape()[0], x.shape()[1]];
            Ok(unique(element, x.bytes(), sizes, sorted).map(Tensor::vector).into())
        }
    });
    results.map_err(|OutOfMemory(bytes)| Diagnostic::out_of_memory(bytes))?
}
