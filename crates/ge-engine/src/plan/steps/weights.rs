//! Weights in the form that a kernel reads fastest.

use std::any::Any;
use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

use bytemuck::cast_slice;
use ge_ir::{Result, Tensor};
use ge_kernels::gemm::{self, Matrix, Packed, Rhs, Scaling, Stored, Unaligned};
use ge_kernels::memory::with_passing_scratch;
use ge_kernels::{ElementType, Half, halves};
use ge_prim::{Dim, Sizes, ValueId};

use super::map::element;
use crate::plan::analysis::half_of;
use crate::plan::narrow::{Narrow, Part};
use crate::plan::schedule::Scheduler;

/// What `prepare` makes of a constant's floats, its shape and the 16-bit type that it is stored in,
/// once for all plans of a graph. `form` holds all else that it depends on. `None` if the value is
/// empty or no constant.
pub fn prepared<T: Any + Send + Sync>(
    s: &Scheduler,
    value: ValueId,
    form: impl Hash,
    prepare: impl FnOnce(&[Unaligned], &[usize], Option<Half>) -> T,
) -> Result<Option<Arc<T>>> {
    if !s.graph.is_constant(value) || s.graph[value].ty.fixed_count() == Some(0) {
        return Ok(None);
    }
    let make = || {
        let stored = Narrow::at(s.graph, value).map(|narrow| narrow.values);
        let half = stored.as_ref().and_then(|part| half_of(part.view.data_type));
        let shape = Sizes::default().lengths(s.graph.shape(value));
        let Some((half, Part { base, view })) =
            half.zip(stored.filter(|part| part.view.is_row_major()))
        else {
            return Ok(prepare(s.constants.evaluate(value)?.bytes().as_chunks().0, &shape, half));
        };
        let tensor = s.constants.evaluate(base)?;
        Ok(with_passing_scratch(shape.iter().product(), |floats| {
            halves::widen(half, &tensor.bytes()[2 * length(&view.offset)..], floats);
            prepare(cast_slice(floats), &shape, Some(half))
        }))
    };
    s.constants.share(form, &[value], make).map(Some)
}

fn length(fixed: &Dim) -> usize {
    fixed.length(&Sizes::default())
}

/// The right side of a product, at its stored width.
pub enum Weights {
    Wide(Packed),
    Narrow(gemm::Narrow),
}

impl Weights {
    /// The parts agree in their type and their blocks.
    pub fn side_by_side(parts: &[Stored]) -> Self {
        if parts[0].element != ElementType::F32 {
            return Self::Narrow(gemm::Narrow::side_by_side(parts));
        }
        let floats = parts.iter().map(|part| part.values.over(part.values.data.as_chunks().0));
        Self::Wide(Packed::side_by_side(&floats.collect::<Vec<_>>()))
    }

    /// Packs constant matrices, each given as a value and as what it is made of.
    pub fn of_constants(s: &Scheduler, matrices: &[(ValueId, &Narrow)]) -> Result<Arc<Self>> {
        let values: Vec<ValueId> = matrices.iter().map(|matrix| matrix.0).collect();
        s.constants.share((), &values, || {
            let evaluate = |(_, narrow): &(_, &Narrow)| -> Result<Vec<Tensor>> {
                narrow.parts().map(|part| s.constants.evaluate(part.base)).collect()
            };
            let tensors: Vec<_> = matrices.iter().map(evaluate).collect::<Result<_>>()?;
            let floats: Vec<Vec<Cow<[f32]>>> = tensors
                .iter()
                .map(|parts| parts[1..].iter().map(Tensor::words).collect())
                .collect();
            let stored = |index: usize| {
                let Narrow { values, scaling, blocks, .. } = matrices[index].1;
                let mut parts =
                    scaling.iter().zip(&floats[index]).map(|(x, all)| matrix(x, all, 1));
                let scaling = parts.next_back().map(|scales| Scaling {
                    zeros: parts.next().unwrap_or(Matrix {
                        data: &[0.0],
                        row_stride: 0,
                        col_stride: 0,
                        ..scales
                    }),
                    scales,
                    block: blocks.map_or(usize::MAX, |blocks| blocks.1),
                });
                let element = element(values.view.data_type);
                Stored {
                    element,
                    values: matrix(values, tensors[index][0].bytes(), element.width()),
                    scaling,
                }
            };
            let parts: Vec<Stored> = (0..matrices.len()).map(stored).collect();
            if !matrices.iter().any(|(_, narrow)| narrow.is_decoded) {
                return Ok(Self::side_by_side(&parts));
            } else if let Some(packed) = gemm::Narrow::of_float8(&parts) {
                return Ok(Self::Narrow(packed));
            }
            let wide = values.iter().map(|&value| s.constants.evaluate(value));
            let wide: Vec<Tensor> = wide.collect::<Result<_>>()?;
            let wide: Vec<Cow<[f32]>> = wide.iter().map(Tensor::words).collect();
            let floats = wide.iter().zip(&parts).map(|(all, Stored { values, .. })| {
                Stored::of_floats(Matrix::new(all, values.rows, values.cols))
            });
            Ok(Self::side_by_side(&floats.collect::<Vec<_>>()))
        })
    }

    pub fn rhs(&self) -> Rhs<'_> {
        match self {
            Self::Wide(packed) => Rhs::Packed(packed),
            Self::Narrow(packed) => Rhs::Narrow(packed),
        }
    }

    pub fn cols(&self) -> usize {
        match self {
            Self::Wide(packed) => packed.cols(),
            Self::Narrow(packed) => packed.cols(),
        }
    }
}

/// The last two axes of a part whose sizes are fixed, in data that has `width` items an element.
fn matrix<'a, T>(Part { view, .. }: &Part, data: &'a [T], width: usize) -> Matrix<'a, T> {
    let [rows, cols] = [2, 1].map(|back| view.rank() - back);
    Matrix {
        data: data.get(width * length(&view.offset)..).unwrap_or_default(),
        rows: length(&view.shape[rows]),
        cols: length(&view.shape[cols]),
        row_stride: length(&view.strides[rows]),
        col_stride: if view.shape[cols].is_one() { 1 } else { length(&view.strides[cols]) },
    }
}
