//! How a tensor holds its heads.

use ge_ir::Code;
use ge_prim::{Dim, Lowering, Result, ValueId, fail};

use crate::idioms::Idioms;
use crate::layout::relaid;

/// A tensor's axes: Batch, Sequence, Number of heads, Depth, H for N and D merged, and T for the
/// positions of all sequences together.
#[derive(Clone, Copy)]
pub(crate) struct HeadLayout(pub &'static str);

impl HeadLayout {
    /// Those of the inputs and of the output. `A_B` names two; `more` are those beside the usual.
    pub fn read(cx: &Lowering, more: &[&'static str]) -> Result<[Self; 2]> {
        let name = cx.attr::<String>("input_layout")?;
        let mut known = ["BSH", "BSND", "BNSD", "NSD", "SH", "SBH"].iter().chain(more);
        let Some(&known) = known.find(|known| known.eq_ignore_ascii_case(&name)) else {
            return fail(
                Code::Unsupported,
                format!("the `input_layout` {name:?} is not supported"),
            );
        };
        let (input, output) = known.split_once('_').unwrap_or((known, known));
        Ok([Self(input), Self(output)])
    }

    pub fn is_packed(self) -> bool {
        self.0.contains('T')
    }

    /// The layout with a batch axis, and with heads and depth apart.
    fn expanded(self) -> String {
        let batch = if self.0.contains('B') { "" } else { "B" };
        batch.to_owned() + &self.0.replace('H', "ND").replace('T', "S")
    }

    /// The shape of `x`, which must have an axis for each letter.
    pub fn require_axes(self, cx: &Lowering, x: ValueId, port: &str) -> Result<Vec<Dim>> {
        let shape = cx.shape(x)?;
        if shape.len() != self.0.len() {
            let rule = format!("`{port}` needs the axes {} of `input_layout`", self.0);
            let given = cx.show_shape(&shape);
            return fail(Code::ShapeMismatch, format!("{rule}: got the shape {given}"));
        }
        Ok(shape)
    }

    /// `x` as `[batch, heads, positions, depth]`.
    pub fn unpack(self, cx: &mut Lowering, x: ValueId, port: &str, heads: &Dim) -> Result<ValueId> {
        let mut shape = self.require_axes(cx, x, port)?;
        let given = cx.show_shape(&shape);
        if self.0.ends_with('H') {
            let rule = format!("the heads must divide the last axis of `{port}` {given}");
            let depth = cx.require_multiple(&shape[shape.len() - 1], heads, &rule)?;
            shape.splice(shape.len() - 1.., [heads.clone(), depth]);
        }
        if !self.0.contains('B') {
            shape.insert(0, Dim::ONE);
        }
        let expanded = cx.reshape(x, &shape)?;
        let x = relaid(cx, expanded, &self.expanded(), "BNSD")?;
        let found = cx.dim(x, 1)?;
        let rule = format!("`{port}` needs the stated number of heads, in {given} as {}", self.0);
        cx.require_equal(found, heads, &rule)?;
        Ok(x)
    }

    /// The inverse of [`unpack`](Self::unpack).
    pub fn pack(self, cx: &mut Lowering, y: ValueId) -> Result<ValueId> {
        let mut y = relaid(cx, y, "BNSD", &self.expanded())?;
        if self.0.ends_with('H') {
            y = cx.merge_axes(y, 2..4)?;
        }
        if self.0.contains('B') { Ok(y) } else { cx.squeeze(y, &[0]) }
    }
}

/// Fails unless two unpacked inputs agree along `axes`. The error quotes their shapes as they were
/// passed, since the user never saw the unpacked ones.
pub(super) fn require_alike(
    cx: &mut Lowering,
    [(port, x), (other_port, other)]: [(&str, ValueId); 2],
    axes: &[usize],
) -> Result<()> {
    const MEANINGS: [&str; 4] = ["batch size", "number of heads", "sequence length", "head size"];
    for &axis in axes {
        let (found, wanted) = (cx.dim(x, axis)?, cx.dim(other, axis)?);
        if !cx.is_equal(&found, &wanted).unwrap_or(true) {
            let [x, other] = [port, other_port].map(|port| as_passed(cx, port));
            let rule = format!("{x} needs the {} of {other}", MEANINGS[axis]);
            cx.require_equal(found, wanted, &rule)?;
        }
    }
    Ok(())
}

/// As in "`key` [2, 7, 16]".
pub(super) fn as_passed(cx: &mut Lowering, port: &str) -> String {
    let shape = match cx.dynamic_input(port).as_deref() {
        Ok(&[only]) => cx.shape(only).ok(),
        _ => None,
    };
    shape.map_or_else(|| format!("`{port}`"), |shape| format!("`{port}` {}", cx.show_shape(&shape)))
}
