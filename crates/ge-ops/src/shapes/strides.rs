//! Views of a flattened tensor, given as PyTorch gives them: by a size, strides and an offset.

use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Scalar, Span, ValueId};

use super::product;
use crate::arguments::{lengths, size, sizes};
use crate::idioms::Idioms;
use crate::places::Places;
use crate::{Table, op};

pub(crate) const OPERATORS: Table =
    &[op("AsStrided", as_strided), op("ViewCopy", view_copy).keeps(&["dst"])];

struct View {
    shape: Vec<Dim>,
    strides: Vec<Dim>,
    offset: Dim,
}

impl View {
    /// From the inputs whose names start with `prefix`.
    fn read(cx: &mut Lowering, prefix: &str) -> Result<Self> {
        let shape = lengths(cx, &format!("{prefix}size"))?;
        let strides = sizes(cx, &format!("{prefix}stride"))?;
        let rule = format!("`{prefix}stride` needs as many entries as `{prefix}size`");
        cx.require_equal(strides.len(), shape.len(), &rule)?;
        Ok(Self { shape, strides, offset: size(cx, &format!("{prefix}storage_offset"))? })
    }

    fn is_contiguous(&self, cx: &mut Lowering) -> bool {
        (0..self.shape.len()).all(|axis| {
            self.shape[axis].is_one()
                || cx
                    .is_equal(&self.strides[axis], product(&self.shape[axis + 1..]))
                    .unwrap_or(false)
        })
    }

    /// Where each element of the view is in `flat`.
    fn positions(&self, cx: &mut Lowering, flat: ValueId) -> Result<ValueId> {
        let mut positions = cx.index_scalar(&self.offset)?;
        for (axis, (length, stride)) in self.shape.iter().zip(&self.strides).enumerate() {
            let steps = cx.iota(length)?;
            let steps = cx.map_size(Scalar::Mul, steps, stride)?;
            let steps = cx.along(steps, axis, self.shape.len())?;
            positions = cx.add(positions, steps)?;
        }
        cx.positions(positions, cx.count(flat)?, false)
    }

    fn of(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        let flat = cx.flatten(x)?;
        if self.is_contiguous(cx) {
            let run = cx.slice(flat, 0, Span::new(&self.offset, product(&self.shape)))?;
            return cx.reshape(run, &self.shape);
        }
        let positions = self.positions(cx, flat)?;
        cx.emit(Prim::Gather(0), &[flat, positions])
    }
}

fn as_strided(cx: &mut Lowering) -> Result<Outputs> {
    let (x, view) = (cx.input("x")?, View::read(cx, "")?);
    Ok(view.of(cx, x)?.into())
}

fn view_copy(cx: &mut Lowering) -> Result<Outputs> {
    let [dst, src] = cx.inputs(["dst", "src"])?;
    let (target, source) = (View::read(cx, "dst_")?, View::read(cx, "src_")?);
    let updates = source.of(cx, src)?;
    cx.require_shape(updates, &target.shape, "`src_size` must equal `dst_size`")?;
    let flat = cx.flatten(dst)?;
    let positions = target.positions(cx, flat)?;
    let written = cx.write_slices(flat, 0, positions, updates, None)?;
    Ok(cx.reshape(written, &cx.shape(dst)?)?.into())
}
