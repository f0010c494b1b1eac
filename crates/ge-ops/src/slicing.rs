//! Operators that take evenly spaced positions.

use ge_ir::limits::MAX_ELEMENTS;
use ge_ir::{Code, DataType, Node};
use ge_prim::{Axes, Dim, Lowering, Outputs, Prim, Result, Span, fail};

use crate::arguments::{
    axes, if_negative, integers, is_given, lengths, require_within, size, sizes,
};
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("Slice", slice).twin("SliceD").keeps(&["x"]),
    op("StridedSlice", |cx| Masks::read(cx).and_then(|masks| strided_slice(cx, masks)))
        .twin("StridedSliceD")
        .with_axes_of(sliced),
    op("StridedSliceV2", |cx| Masks::read(cx).and_then(|masks| strided_slice(cx, masks)))
        .with_axes_of(sliced),
    op("StridedSliceV3", |cx| strided_slice(cx, Masks::default())).keeps(&["x"]),
    op("ReverseV2", reverse).twin("ReverseV2D").keeps(&["x"]),
    op("AsStrided", as_strided),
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

fn slice(cx: &mut Lowering) -> Result<Outputs> {
    let (x, offsets, wanted) = (cx.input("x")?, sizes(cx, "offsets")?, sizes(cx, "size")?);
    let shape = cx.shape(x)?;
    cx.require_equal(offsets.len(), shape.len(), "`offsets` needs one entry per axis of `x`")?;
    cx.require_equal(wanted.len(), shape.len(), "`size` needs one entry per axis of `x`")?;
    let mut spans = Vec::new();
    for ((offset, size), length) in offsets.into_iter().zip(wanted).zip(shape) {
        require_within(cx, "an entry of `offsets`", &offset, &length)?;
        let rest = length - &offset;
        let size = if_negative(cx, &size, rest.clone(), size.clone());
        require_within(cx, "an entry of `size`", &size, &rest)?;
        spans.push(Span::new(offset, size));
    }
    Ok(cx.emit(Prim::Slice(spans), &[x])?.into())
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

fn strided_slice(cx: &mut Lowering, masks: Masks) -> Result<Outputs> {
    let (x, entries) = (cx.input("x")?, entries(cx, masks)?);
    let old = cx.shape(x)?;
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
    let y = cx.emit(Prim::Slice(spans), &[x])?;
    Ok(cx.reshape(y, &shape)?.into())
}

fn reverse(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    let axes = axes(cx, "axis", cx.rank(x)?)?;
    Ok(axes.into_iter().try_fold(x, |x, axis| cx.reverse(x, axis))?.into())
}

fn as_strided(cx: &mut Lowering) -> Result<Outputs> {
    let (x, shape, strides) = (cx.input("x")?, lengths(cx, "size")?, sizes(cx, "stride")?);
    cx.require_equal(strides.len(), shape.len(), "`stride` needs as many entries as `size`")?;
    let offset = size(cx, "storage_offset")?;
    let mut positions = cx.size_scalar(offset, DataType::Int64)?;
    for (axis, (length, stride)) in shape.iter().zip(strides).enumerate() {
        let (steps, stride) = (cx.iota(length)?, cx.size_scalar(stride, DataType::Int64)?);
        let steps = cx.mul(steps, stride)?;
        let steps = cx.along(steps, axis, shape.len())?;
        positions = cx.add(positions, steps)?;
    }
    let flat = cx.reshape(x, &[cx.count(x)?])?;
    Ok(cx.gather(flat, positions, 0, false)?.into())
}
