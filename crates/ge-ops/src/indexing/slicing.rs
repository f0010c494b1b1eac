//! Operators that take evenly spaced positions.

use ge_ir::limits::MAX_ELEMENTS;
use ge_ir::{Code, Node};
use ge_prim::{Axes, Dim, Lowering, Outputs, Prim, Result, Span, ValueId, fail};

use crate::arguments::{axes, if_negative, integers, is_given, require_within, size, sizes};
use crate::checks::Checks;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Slice", slice).with_codes().twin("SliceD").keeps(&["x"]),
    op("SliceDV2", slice).keeps(&["x"]),
    op("SliceWithAxes", slice).keeps(&["x"]),
    op("SliceLastDim", slice_last_axis).keeps(&["x"]),
    op("Crop", crop).keeps(&["x", "size"]),
    op("StridedSlice", |cx| Masks::read(cx).and_then(|masks| strided_slice(cx, masks)))
        .with_codes()
        .twin("StridedSliceD")
        .with_axes_of(sliced),
    op("StridedSliceV2", |cx| Masks::read(cx).and_then(|masks| strided_slice(cx, masks)))
        .with_codes()
        .with_axes_of(sliced),
    op("StridedSliceV3", |cx| strided_slice(cx, Masks::default())).with_codes().keeps(&["x"]),
    op("ReverseV2", reverse).twin("ReverseV2D").keeps(&["x"]),
];

fn sliced(node: &Node) -> Axes {
    let is_set = |mask| node.attrs.int(mask).is_some_and(|bits| bits != 0);
    if is_set("new_axis_mask") || is_set("shrink_axis_mask") {
        Axes::Changed
    } else {
        Axes::Kept(&["x"])
    }
}

/// Beyond every axis, yet far from overflow.
const FAR: i64 = 2 * MAX_ELEMENTS as i64;

/// The block at these offsets with these sizes, of which a negative one runs to the end. Each list
/// comes with the name of its argument.
pub(crate) fn block_spans(
    cx: &mut Lowering,
    shape: Vec<Dim>,
    (offsets_name, offsets): (&str, Vec<Dim>),
    (sizes_name, sizes): (&str, Vec<Dim>),
) -> Result<Vec<Span>> {
    for (name, count) in [(offsets_name, offsets.len()), (sizes_name, sizes.len())] {
        cx.require_equal(
            count,
            shape.len(),
            &format!("`{name}` must cover each axis that is cut"),
        )?;
    }
    let mut spans = Vec::new();
    for ((offset, size), length) in offsets.into_iter().zip(sizes).zip(shape) {
        require_within(cx, &format!("an entry of `{offsets_name}`"), &offset, &length)?;
        let rest = length - &offset;
        let size = if_negative(cx, &size, rest.clone(), size.clone());
        require_within(cx, &format!("an extent of `{sizes_name}`"), &size, &rest)?;
        spans.push(Span::new(offset, size));
    }
    Ok(spans)
}

/// Cuts a block from those axes of `x`, and leaves the others whole.
fn block(
    cx: &mut Lowering,
    x: ValueId,
    axes: &[usize],
    offsets: Vec<Dim>,
    sizes: Vec<Dim>,
) -> Result<Outputs> {
    let shape = cx.shape(x)?;
    let lengths = axes.iter().map(|&axis| shape[axis].clone()).collect();
    let cuts = block_spans(cx, lengths, ("offsets", offsets), ("size", sizes))?;
    let mut spans: Vec<_> = shape.into_iter().map(|length| Span::new(0, length)).collect();
    axes.iter().zip(cuts).for_each(|(&axis, cut)| spans[axis] = cut);
    Ok(cx.emit(Prim::Slice(spans), &[x])?.into())
}

fn slice(cx: &mut Lowering) -> Result<Outputs> {
    let (x, offsets, wanted) = (cx.input("x")?, sizes(cx, "offsets")?, sizes(cx, "size")?);
    let rank = cx.rank(x)?;
    let axes = if is_given(cx, "axes") { axes(cx, "axes", rank)? } else { (0..rank).collect() };
    block(cx, x, &axes, offsets, wanted)
}

fn crop(cx: &mut Lowering) -> Result<Outputs> {
    let ([x, like], mut offsets) = (cx.inputs(["x", "size"])?, sizes(cx, "offsets")?);
    let (rank, wanted) = (cx.rank(x)?, cx.shape(like)?);
    cx.require_equal(wanted.len(), rank, "`size` needs the rank of `x`")?;
    let first = cx.axis(cx.attr("axis")?, rank)?;
    if let [only] = &offsets[..] {
        offsets = vec![only.clone(); rank - first];
    }
    block(cx, x, &Vec::from_iter(first..rank), offsets, wanted[first..].to_vec())
}

/// Bit `i` of each refers to entry `i` of the bounds.
#[derive(Clone, Copy, Default)]
struct Masks {
    begin: u64,
    end: u64,
    ellipsis: u64,
    new_axis: u64,
    shrink: u64,
}

impl Masks {
    fn read(cx: &mut Lowering) -> Result<Self> {
        let mask = |name: &str| cx.attr::<i64>(name).map(|bits| bits as u64);
        Ok(Self {
            begin: mask("begin_mask")?,
            end: mask("end_mask")?,
            ellipsis: mask("ellipsis_mask")?,
            new_axis: mask("new_axis_mask")?,
            shrink: mask("shrink_axis_mask")?,
        })
    }
}

/// What stands between two commas in NumPy's `x[..]`.
#[derive(Clone)]
enum SliceEntry {
    Ellipsis,
    NewAxis,
    Index(Dim),
    Range { begin: Option<Dim>, end: Option<Dim>, step: i64 },
}

const WHOLE: SliceEntry = SliceEntry::Range { begin: None, end: None, step: 1 };

fn entries(cx: &mut Lowering, masks: Masks) -> Result<Vec<SliceEntry>> {
    let (begin, end) = (sizes(cx, "begin")?, sizes(cx, "end")?);
    let steps =
        if is_given(cx, "strides") { integers(cx, "strides")? } else { vec![1; begin.len()] };
    cx.require_equal(end.len(), begin.len(), "`end` needs as many entries as `begin`")?;
    cx.require_equal(steps.len(), begin.len(), "`strides` needs as many entries as `begin`")?;
    let entry = |(i, ((begin, end), step)): (usize, ((Dim, Dim), i64))| {
        let on = |mask: u64| i < 64 && mask >> i & 1 == 1;
        Ok(match () {
            _ if on(masks.ellipsis) => SliceEntry::Ellipsis,
            _ if on(masks.new_axis) => SliceEntry::NewAxis,
            _ if on(masks.shrink) => SliceEntry::Index(begin),
            _ if step == 0 => return fail(Code::BadValue, "`strides` cannot hold 0"),
            _ => SliceEntry::Range {
                begin: (!on(masks.begin)).then_some(begin),
                end: (!on(masks.end)).then_some(end),
                step: step.clamp(-FAR, FAR),
            },
        })
    };
    begin.into_iter().zip(end).zip(steps).enumerate().map(entry).collect()
}

/// Gives every axis an entry, and removes the ellipsis.
fn spread(cx: &mut Lowering, mut entries: Vec<SliceEntry>, rank: usize) -> Result<Vec<SliceEntry>> {
    let used = entries
        .iter()
        .filter(|e| matches!(e, SliceEntry::Index(_) | SliceEntry::Range { .. }))
        .count();
    if is_given(cx, "axes") {
        if used != entries.len() {
            return fail(Code::BadAttribute, "`axes` cannot go with an ellipsis or a new axis");
        }
        let (axes, mut all) = (axes(cx, "axes", rank)?, vec![WHOLE; rank]);
        cx.require_equal(axes.len(), used, "`axes` needs as many entries as `begin`")?;
        axes.into_iter().zip(entries).for_each(|(axis, entry)| all[axis] = entry);
        return Ok(all);
    }
    cx.require_at_most(used, rank, "`begin` has more entries than `x` has axes")?;
    let ellipses: Vec<_> =
        (0..entries.len()).filter(|&i| matches!(entries[i], SliceEntry::Ellipsis)).collect();
    let gap = match ellipses[..] {
        [] => entries.len()..entries.len(),
        [place] => place..place + 1,
        _ => return fail(Code::BadAttribute, "`ellipsis_mask` can have one bit at most"),
    };
    entries.splice(gap, vec![WHOLE; rank - used]);
    Ok(entries)
}

/// A bound as NumPy reads it: a negative one counts from the end, and it stops at the axis's edge.
fn clamped(cx: &mut Lowering, bound: Dim, length: &Dim, backward: bool) -> Dim {
    let bound = bound.fixed().map_or(bound, |fixed| fixed.clamp(-FAR, FAR).into());
    let lowest = -i64::from(backward);
    let (from_end, from_start) = (cx.max(&bound + length, lowest), cx.min(&bound, length + lowest));
    if_negative(cx, &bound, from_end, from_start)
}

fn range(cx: &mut Lowering, bounds: [Option<Dim>; 2], step: i64, length: &Dim) -> Span {
    let [begin, end] = bounds.map(|bound| bound.map(|bound| clamped(cx, bound, length, step < 0)));
    let (first, beyond) =
        if step < 0 { (length - 1, (-1).into()) } else { (Dim::ZERO, length.clone()) };
    let start = begin.unwrap_or(first);
    let distance = cx.max((end.unwrap_or(beyond) - &start) * step.signum(), 0);
    Span { start, length: cx.ceil_div(distance, step.abs()), step }
}

fn single(cx: &mut Lowering, index: &Dim, length: &Dim) -> Result<Span> {
    let start = if_negative(cx, index, index + length, index.clone());
    if cx.is_at_most(0, &start).unwrap_or(true) && cx.is_less(&start, length).unwrap_or(true) {
        return Ok(Span::new(start, 1));
    }
    let (index, length) = (cx.show(index), cx.show(length));
    fail(Code::IndexOutOfRange, format!("index {index} is outside an axis of length {length}"))
}

/// The part of a tensor that `begin`, `end` and `strides` select.
pub(crate) struct Strided {
    pub spans: Vec<Span>,
    /// With the new axes, and without those that an index drops.
    pub shape: Vec<Dim>,
}

impl Strided {
    /// Of an operator that has the five masks.
    pub fn masked(cx: &mut Lowering, x: ValueId) -> Result<Self> {
        let masks = Masks::read(cx)?;
        Self::new(cx, x, masks)
    }

    fn new(cx: &mut Lowering, x: ValueId, masks: Masks) -> Result<Self> {
        let (entries, old) = (entries(cx, masks)?, cx.shape(x)?);
        let (mut spans, mut shape) = (Vec::new(), Vec::new());
        for entry in spread(cx, entries, old.len())? {
            match entry {
                SliceEntry::Ellipsis | SliceEntry::NewAxis => shape.push(Dim::ONE),
                SliceEntry::Index(index) => spans.push(single(cx, &index, &old[spans.len()])?),
                SliceEntry::Range { begin, end, step } => {
                    let span = range(cx, [begin, end], step, &old[spans.len()]);
                    shape.push(span.length.clone());
                    spans.push(span);
                }
            }
        }
        Ok(Self { spans, shape })
    }
}

fn strided_slice(cx: &mut Lowering, masks: Masks) -> Result<Outputs> {
    let x = cx.input("x")?;
    let Strided { spans, shape } = Strided::new(cx, x, masks)?;
    let y = cx.emit(Prim::Slice(spans), &[x])?;
    Ok(cx.reshape(y, &shape)?.into())
}

fn slice_last_axis(cx: &mut Lowering) -> Result<Outputs> {
    let (x, step) = (cx.ranked_input("x", 1..)?, cx.attr::<i64>("stride")?);
    if step == 0 {
        return fail(Code::BadAttribute, "`stride` cannot be 0");
    }
    let (last, bounds) = (cx.rank(x)? - 1, [Some(size(cx, "start")?), Some(size(cx, "end")?)]);
    let span = range(cx, bounds, step.clamp(-FAR, FAR), &cx.dim(x, last)?);
    Ok(cx.slice(x, last, span)?.into())
}

fn reverse(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let rank = cx.rank(x)?;
    let mut axes = axes(cx, "axis", rank.max(1))?.into_iter().take(rank);
    Ok(axes.try_fold(x, |x, axis| cx.reverse(x, axis))?.into())
}
