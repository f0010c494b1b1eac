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

    /// `x` as `[batch, heads, positions, depth]`.
    pub fn unpack(self, cx: &mut Lowering, x: ValueId, port: &str, heads: &Dim) -> Result<ValueId> {
        let mut shape = cx.shape(x)?;
        let rule = format!("`{port}` needs the axes {}", self.0);
        cx.require_equal(shape.len(), self.0.len(), &rule)?;
        if self.0.ends_with('H') {
            let rule = format!("the heads must divide the last axis of `{port}`");
            let depth = cx.require_multiple(&shape[shape.len() - 1], heads, &rule)?;
            shape.splice(shape.len() - 1.., [heads.clone(), depth]);
        }
        if !self.0.contains('B') {
            shape.insert(0, Dim::ONE);
        }
        let expanded = cx.reshape(x, &shape)?;
        let x = relaid(cx, expanded, &self.expanded(), "BNSD")?;
        let found = cx.dim(x, 1)?;
        cx.require_equal(found, heads, &format!("`{port}` needs the stated number of heads"))?;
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
