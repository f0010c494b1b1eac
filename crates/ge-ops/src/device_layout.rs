//! The NPU's blocked layouts.

use std::ops::RangeBounds;

use ge_ir::{Code, Format, Node, Outlet};
use ge_prim::{Axes, Dim, Lowering, Outputs, Result, Span, ValueId, fail};

use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::layout::relaid;
use crate::{Table, op};

pub(crate) const OPERATORS: Table =
    &[op("TransData", trans_data).with_codes().with_axes_of(repacked)];

fn repacked(node: &Node) -> Axes {
    let format = |name| node.attrs.string(name).and_then(Format::from_name).unwrap_or_default();
    Axes::Repacked { from: format("src_format"), to: format("dst_format") }
}

const PLAIN: [&str; 8] = ["NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC"];

/// Each letter is an axis of the plain tensor. One that also occurs in lower case is cut into
/// blocks: the capital counts the blocks, and the small letter runs within one.
struct Blocked {
    name: &'static str,
    /// The axes of the blocked tensor. Several letters together are merged.
    axes: &'static [&'static str],
}

const BLOCKED: [Blocked; 5] = [
    Blocked { name: "NC1HWC0", axes: &["N", "C", "H", "W", "c"] },
    Blocked { name: "NDC1HWC0", axes: &["N", "D", "C", "H", "W", "c"] },
    Blocked { name: "FRACTAL_Z", axes: &["CHW", "N", "n", "c"] },
    Blocked { name: "FRACTAL_Z_3D", axes: &["DCHW", "N", "n", "c"] },
    Blocked { name: "FRACTAL_NZ", axes: &["B", "W", "H", "h", "w"] },
];

/// How a plain tensor of one shape is laid out in blocks.
struct Packing {
    /// The plain shape, rounded up to whole blocks.
    padded: Vec<Dim>,
    /// The axes after the blocked ones are cut in two, in the plain order and in the blocked.
    letters: [String; 2],
    split: Vec<Dim>,
}

impl Packing {
    fn new(cx: &mut Lowering, blocked: &Blocked, plain: &str, shape: &[Dim], c0: &Dim) -> Self {
        let target = blocked.axes.concat();
        let (mut padded, mut source, mut split) = (Vec::new(), String::new(), Vec::new());
        for (letter, length) in plain.chars().zip(shape) {
            source.push(letter);
            let Some(inner) = target.find(letter.to_ascii_lowercase()) else {
                padded.push(length.clone());
                split.push(length.clone());
                continue;
            };
            let block = if inner == target.len() - 1 { c0.clone() } else { 16.into() };
            let blocks = cx.ceil_div(length, &block);
            source.push(letter.to_ascii_lowercase());
            padded.push(&blocks * &block);
            split.extend([blocks, block]);
        }
        Self { padded, letters: [source, target], split }
    }

    fn length(&self, letters: &str) -> Dim {
        let axes = letters.chars().filter_map(|letter| self.letters[0].find(letter));
        axes.map(|axis| &self.split[axis]).product()
    }
}

impl Blocked {
    fn is_nz(&self) -> bool {
        self.name == "FRACTAL_NZ"
    }

    /// Moves `x` to this layout from the plain `shape`, or the reverse.
    fn convert(
        &self,
        cx: &mut Lowering,
        x: ValueId,
        plain: &str,
        shape: &[Dim],
        packs: bool,
    ) -> Result<ValueId> {
        // FRACTAL_NZ takes any rank, with a vector as one row.
        let (batch, matrix) = shape.split_at(shape.len().saturating_sub(2));
        let (plain, regular) = match self.is_nz() {
            true => (
                "BHW",
                [&[batch.iter().product()], &[Dim::ONE; 2][matrix.len()..], matrix].concat(),
            ),
            false => (plain, shape.to_vec()),
        };
        let port = if packs { "src" } else { "dst" };
        cx.require_equal(regular.len(), plain.len(), &format!("`{port}` needs the axes {plain}"))?;
        let c0 = innermost_block(cx, x, packs)?;
        let packing = Packing::new(cx, self, plain, &regular, &c0);
        let [source, target] = &packing.letters;
        let mut blocked: Vec<_> = self.axes.iter().map(|letters| packing.length(letters)).collect();
        if self.is_nz() {
            blocked.splice(..1, batch.to_vec());
        }
        if packs {
            let mut x = cx.reshape(x, &regular)?;
            for (axis, (padded, length)) in packing.padded.iter().zip(&regular).enumerate() {
                x = cx.pad_end(x, axis, padded - length)?;
            }
            let split = cx.reshape(x, &packing.split)?;
            let moved = relaid(cx, split, source, target)?;
            return cx.reshape(moved, &blocked);
        }
        cx.require_lengths(x, &blocked, "src")?;
        let unmerged: Vec<_> = (0..target.len()).map(|i| packing.length(&target[i..=i])).collect();
        let split = cx.reshape(x, &unmerged)?;
        let moved = relaid(cx, split, target, source)?;
        let mut x = cx.reshape(moved, &packing.padded)?;
        for (axis, length) in regular.into_iter().enumerate() {
            x = cx.slice(x, axis, Span::new(0, length))?;
        }
        cx.reshape(x, shape)
    }

    /// The plain shape that keeps the padding of `x`.
    fn padded_shape(&self, cx: &mut Lowering, x: ValueId, plain: &str) -> Result<Vec<Dim>> {
        if self.axes[0].len() > 1 {
            let message =
                format!("unpacking {} needs a shape in the output's descriptor", self.name);
            return fail(Code::Unsupported, message);
        }
        let (shape, axes) = (cx.shape(x)?, &self.axes[usize::from(self.is_nz())..]);
        cx.require_at_least(
            shape.len(),
            axes.len(),
            &format!("`src` needs the axes of {}", self.name),
        )?;
        let (batch, own) = shape.split_at(shape.len() - axes.len());
        let length = |letter: char| {
            let parts =
                axes.iter().zip(own).filter(|(axis, _)| axis.to_ascii_uppercase().contains(letter));
            parts.map(|(_, length)| length).product()
        };
        Ok(batch
            .iter()
            .cloned()
            .chain(if self.is_nz() { "HW" } else { plain }.chars().map(length))
            .collect())
    }

    fn suits(&self, plain: &str) -> bool {
        let capitals = self.axes.concat().matches(char::is_uppercase).count();
        (self.is_nz() && plain == "ND")
            || (PLAIN.contains(&plain) && (self.is_nz() || plain.len() == capitals))
    }
}

/// C0. For four-byte types it is 16 or 8, as the packed tensor's last axis says.
fn innermost_block(cx: &mut Lowering, x: ValueId, packs: bool) -> Result<Dim> {
    let usual = Dim::from(if cx.data_type(x).size() == 1 { 32 } else { 16 });
    if cx.data_type(x).size() != 4 {
        return Ok(usual);
    }
    let found = if packs {
        let described =
            cx.declared_output(0).and_then(|desc| desc.shape.extents()?.last()?.fixed());
        described.map(Dim::from)
    } else {
        cx.shape(x)?.pop()
    };
    Ok(found.filter(|found| cx.is_equal(found, 8).unwrap_or(true)).unwrap_or(usual))
}

/// A descriptor without axes says nothing: a scalar is never packed.
fn declared_shape(cx: &Lowering) -> Option<Vec<Dim>> {
    let shape = cx.declared_output(0)?.shape.lengths().filter(|shape| !shape.is_empty())?;
    Some(shape.into_iter().map(Dim::from).collect())
}

fn trans_data(cx: &mut Lowering) -> Result<Outputs> {
    cx.supported_int("groups", 0..=1)?;
    cx.supported_int("src_subformat", 0..=0)?;
    cx.supported_int("dst_subformat", 0..=0)?;
    let from = cx.attr::<String>("src_format")?.to_ascii_uppercase();
    let to = cx.attr::<String>("dst_format")?.to_ascii_uppercase();
    let x = cx.input("src")?;
    let blocked = |name: &str, plain| BLOCKED.iter().find(|b| b.name == name && b.suits(plain));
    let are_plain = [&from, &to].map(|name| PLAIN.contains(&&**name)) == [true; 2];
    let y = if let Some(blocked) = blocked(&to, &from) {
        blocked.convert(cx, x, &from, &cx.shape(x)?, true)?
    } else if let Some(blocked) = blocked(&from, &to) {
        let shape = declared_shape(cx).map_or_else(|| blocked.padded_shape(cx, x, &to), Ok)?;
        blocked.convert(cx, x, &to, &shape, false)?
    } else if are_plain && from.len() == to.len() {
        let x = cx.ranked_input("src", from.len()..=from.len())?;
        relaid(cx, x, &from, &to)?
    } else if from == to {
        x
    } else {
        return fail(Code::Unsupported, format!("repacking {from:?} as {to:?} is not supported"));
    };
    Ok(y.into())
}

/// The matrices that `x`, which comes from `source`, holds as FRACTAL_NZ. Any other `x` stays as it is.
pub(crate) fn unblocked(
    cx: &mut Lowering,
    x: ValueId,
    mut source: Option<Outlet>,
) -> Result<ValueId> {
    let (graph, bits) = (cx.graph(), cx.data_type(x).bits());
    let input = |outlet: Outlet| graph[outlet.node].inputs().first()?.source();
    // torchair packs 4-bit weights as int32, and casts their bits afterwards.
    if source.is_some_and(|outlet| graph[outlet.node].op_type == "Bitcast") {
        source = source.and_then(input);
    }
    let Some(source) = source else { return Ok(x) };
    let (node, is_nz) = (&graph[source.node], |name: &str| name.starts_with("FRACTAL_NZ"));
    let desc = node.outputs().get(source.port as usize).and_then(|port| port.desc.as_deref());
    let is_packed =
        node.op_type == "TransData" && node.attrs.string("dst_format").is_some_and(is_nz);
    let is_labelled = desc.is_some_and(|desc| desc.format.name().is_some_and(is_nz));
    if !(is_packed || is_labelled) || cx.rank(x)? < 4 {
        return Ok(x);
    }
    let rank = cx.rank(x)?;
    let block_rows = cx.dim(x, rank - 2)?;
    cx.require_equal(block_rows, 16, "a block of FRACTAL_NZ must have 16 rows")?;
    let by_rows = cx.move_axis(x, rank - 4, rank - 2)?;
    let rows = cx.merge_axes(by_rows, rank - 2..rank)?;
    let mut whole = cx.merge_axes(rows, rank - 4..rank - 2)?;
    let stated = desc.and_then(|desc| desc.origin_shape.as_ref()?.lengths());
    let stated = stated.filter(|lengths| lengths.len() == rank - 2);
    let extents = match input(source).filter(|_| is_packed) {
        Some(plain) => Some(cx.shape_at(plain)?),
        None => stated.map(|lengths| lengths.into_iter().map(Dim::from).collect()),
    };
    if let Some([.., height, width]) = extents.as_deref() {
        let per_element = (cx.data_type_at(source).bits() / bits).max(1);
        for (axis, length) in [(rank - 4, height.clone()), (rank - 3, width * per_element)] {
            let room = cx.dim(whole, axis)?;
            cx.require_at_most(&length, room, "the blocks must hold the matrix")?;
            whole = cx.slice(whole, axis, Span::new(0, length))?;
        }
    }
    Ok(whole)
}

/// The right side of a product, of a rank within `ranks` once it is [`unblocked`].
pub(crate) fn weight_input(
    cx: &mut Lowering,
    port: &str,
    ranks: impl RangeBounds<usize>,
) -> Result<ValueId> {
    let given = cx.input(port)?;
    match unblocked(cx, given, cx.source(port))? {
        plain if plain != given && ranks.contains(&cx.rank(plain)?) => Ok(plain),
        _ => cx.ranked_input(port, ranks),
    }
}
