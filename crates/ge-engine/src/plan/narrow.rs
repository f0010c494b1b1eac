//! Floats that are only narrower values, widened and viewed. A kernel reads those where they lie.

use ge_ir::{DataType, Result, TypeSet};
use ge_prim::{Composite, Dim, Prim, Scalar, Span, ValueId};

use super::analysis::{Analysis, half_of, rounding};
use super::schedule::Scheduler;
use super::view::{View, row_major};

/// Through how many views a value is followed.
const MOST_VIEWS: usize = 12;

/// A view of `base`, were that in row-major order at the start of its buffer.
#[derive(Clone)]
pub(super) struct Part {
    pub base: ValueId,
    pub view: View,
}

#[derive(Clone)]
pub(super) struct Narrow {
    /// Each of the parts has the shape of the floats.
    pub values: Part,
    /// None, the scales, or the zeros and the scales.
    pub scaling: Vec<Part>,
    /// Whether the values are float32, but were made of bytes, which may hold them still.
    pub is_decoded: bool,
    /// An axis, from the end, along which each of those serves so many positions in a row.
    pub blocks: Option<(usize, usize)>,
}

/// The views and roundings that lead to `value`, in order, and what they start from.
fn views_before(graph: &Analysis, mut value: ValueId, rounds: bool) -> (ValueId, Vec<ValueId>) {
    let mut views = Vec::new();
    while views.len() < MOST_VIEWS {
        match &graph[value].prim {
            Prim::Reshape(_) | Prim::Transpose(_) | Prim::Broadcast(_) => {}
            Prim::Slice(spans) if spans.iter().all(|span| span.step > 0) => {}
            _ if rounds && rounding(&graph[value]).is_some() => {}
            _ => break,
        }
        views.insert(0, value);
        value = graph[value].operands[0];
    }
    (value, views)
}

/// None if strides cannot express the result.
fn viewed(view: &View, prim: &Prim) -> Option<View> {
    match prim {
        Prim::Reshape(shape) => view.reshape(shape),
        Prim::Transpose(order) => Some(view.transpose(order)),
        Prim::Broadcast(shape) => Some(view.broadcast(shape)),
        Prim::Slice(spans) => Some(view.slice(spans)),
        _ => Some(view.clone()),
    }
}

impl Part {
    fn whole(graph: &Analysis, base: ValueId) -> Self {
        let shape = graph.shape(base);
        Self { base, view: View::dense(0, graph[base].data_type(), shape, &row_major(shape.len())) }
    }

    pub fn of(graph: &Analysis, value: ValueId) -> Self {
        let (base, views) = views_before(graph, value, false);
        // A slice of a computed constant is taken once, with the others that share that constant.
        let is_slice = |&x: &ValueId| matches!(graph[x].prim, Prim::Slice(_));
        let is_folded = graph.is_constant(base) && graph[base].constant().is_none();
        views.into_iter().fold(Self::whole(graph, base), |part, x| {
            let view = viewed(&part.view, &graph[x].prim).filter(|_| !(is_folded && is_slice(&x)));
            view.map_or_else(|| Self::whole(graph, x), |view| Self { view, ..part })
        })
    }

    /// An operand of the map `result`, with the shape of that.
    fn spread(graph: &Analysis, value: ValueId, result: ValueId) -> Self {
        let part = Self::of(graph, value);
        Self { view: part.view.broadcast(graph.shape(result)), ..part }
    }

    /// The view of the buffer in which `base` lies.
    pub fn bind(&self, s: &mut Scheduler) -> Result<View> {
        let View { buffer, offset, .. } = s.dense(self.base)?;
        Ok(View { buffer, offset: offset + &self.view.offset, ..self.view.clone() })
    }
}

impl Narrow {
    /// A rounding of dequantised values is left out, which only makes them more exact.
    pub fn at(graph: &Analysis, value: ValueId) -> Option<Self> {
        let (wide, views) = views_before(graph, value, true);
        let part = |operand: usize| Part::spread(graph, graph[wide].operands[operand], wide);
        let scaling = match graph[wide].prim {
            Prim::Composite(Composite::Dequantize) => vec![part(1), part(2)],
            Prim::Map(Scalar::Cast(DataType::Float32)) => {
                let stored = graph[graph[wide].operands[0]].data_type();
                let is_rounded = views.iter().any(|&x| rounding(&graph[x]).is_some());
                let is_narrow =
                    TypeSet::BYTES.contains(stored) || half_of(stored).is_some() && !is_rounded;
                is_narrow.then(Vec::new)?
            }
            _ => return None,
        };
        let found = Self { values: part(0), scaling, is_decoded: false, blocks: None };
        views.into_iter().try_fold(found, |found, x| found.viewed(&graph[x].prim))
    }

    /// A constant that a formula makes of bytes, as 8-bit floats are made, times any scales.
    pub fn decoded(graph: &Analysis, value: ValueId) -> Option<Self> {
        let (wide, views) = views_before(graph, value, true);
        let (values, scales) =
            graph.binary(wide, Scalar::Mul).map_or((wide, None), |[x, by]| (x, Some(by)));
        let source = |&x: &ValueId| {
            let (x, _) = views_before(graph, x, true);
            let is_map = graph[x].prim.is_elementwise() && graph[x].data_type() != DataType::UInt8;
            is_map.then(|| graph[x].operands[0]).filter(|&y| graph.shape(y) == graph.shape(x))
        };
        let mut sources = std::iter::successors(Some(values), source).take(MOST_VIEWS);
        let suits = graph.is_constant(value)
            && graph.is_f32(wide)
            && graph.shape(values) == graph.shape(wide)
            && sources.any(|x| graph[x].data_type() == DataType::UInt8);
        let found = suits.then(|| Self {
            values: Part::of(graph, values),
            scaling: scales.map(|scales| Part::spread(graph, scales, wide)).into_iter().collect(),
            is_decoded: true,
            blocks: None,
        })?;
        views.into_iter().try_fold(found, |found, x| found.viewed(&graph[x].prim))
    }

    /// The floats themselves.
    pub fn wide(graph: &Analysis, value: ValueId) -> Self {
        Self {
            values: Part::of(graph, value),
            scaling: Vec::new(),
            is_decoded: false,
            blocks: None,
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.values].into_iter().chain(&self.scaling)
    }

    fn viewed(mut self, prim: &Prim) -> Option<Self> {
        let old = self.values.view.shape.clone();
        self.values.view = viewed(&self.values.view, prim)?;
        let (parts, new) = (&mut self.scaling, &self.values.view.shape);
        match (prim, &mut self.blocks) {
            (Prim::Transpose(order), Some((axis, _))) => {
                *axis = order.iter().rev().position(|&from| from + 1 + *axis == old.len())?;
            }
            (Prim::Slice(spans), Some((axis, _))) => {
                let span = &spans[old.len() - 1 - *axis];
                (*span == Span::new(0, &span.length)).then_some(())?;
            }
            (Prim::Reshape(_) | Prim::Broadcast(_), Some(_)) => {
                new.ends_with(&old).then_some(())?;
                for part in parts {
                    part.view = part.view.broadcast(new);
                }
                return Some(self);
            }
            (Prim::Reshape(_), None)
                if parts.iter().any(|part| part.view.reshape(new).is_none()) =>
            {
                let merges = |&axis: &usize| {
                    parts.iter().all(|part| part.view.strides[axis] == Dim::ZERO)
                        && *new
                            == [&old[..axis - 1], &[&old[axis - 1] * &old[axis]], &old[axis + 1..]]
                                .concat()
                };
                let axis = (1..old.len()).find(merges)?;
                self.blocks =
                    Some((old.len() - 1 - axis, usize::try_from(old[axis].fixed()?).ok()?));
                for part in parts {
                    part.view.strides.remove(axis);
                    part.view.shape.clone_from(new);
                }
                return Some(self);
            }
            _ => {}
        }
        for part in parts {
            part.view = viewed(&part.view, prim)?;
        }
        Some(self)
    }
}

/// Matrices whose rows are gathered from pages, `[pages, rows, heads, columns]`, by a table.
pub(super) struct Paged {
    pub pages: ValueId,
    pub table: ValueId,
    /// For each leading axis of the matrices: its length, and whether it runs over the heads or over
    /// the rows of the table.
    axes: Vec<(Dim, [bool; 2])>,
}

impl Paged {
    pub fn of(graph: &Analysis, Part { base, view }: &Part) -> Option<Self> {
        let [pages, table] = graph.operands(*base, &Prim::Gather(0))?;
        let ([entries, listed, rows, heads, cols], [_, _]) =
            (graph.shape(*base), graph.shape(table))
        else {
            return None;
        };
        let (lead, row) = (view.rank() - 2, heads * cols);
        let kind = |(length, stride): (&Dim, &Dim)| match () {
            () if length.is_one() || *stride == Dim::ZERO => Some([false, false]),
            () if (length, stride) == (heads, cols) => Some([true, false]),
            () => (length == entries && *stride == listed * rows * &row).then_some([false, true]),
        };
        let axes = view.shape[..lead].iter().zip(&view.strides);
        let axes: Vec<_> =
            axes.map(|axis| Some((axis.0.clone(), kind(axis)?))).collect::<Option<_>>()?;
        let suits = matches!(graph[table].prim, Prim::Index { .. })
            && !graph.is_constant(*base)
            && (entries.is_one() || axes.iter().any(|(_, [_, by_entry])| *by_entry))
            && view.offset == Dim::ZERO
            && view.shape[lead + 1] == *cols
            && view.strides[lead..] == [row, Dim::ONE];
        suits.then_some(Self { pages, table, axes })
    }

    /// All the pages, and for each matrix a row of the first page and its row of the table.
    pub fn bind(&self, s: &mut Scheduler) -> Result<[View; 3]> {
        let (pages, table) = (s.forward(self.pages)?, s.dense(self.table)?);
        let row_of = |all: &View, which: usize, axis: usize| {
            let stride = |(_, kind): &(Dim, [bool; 2])| {
                if kind[which] { all.strides[axis].clone() } else { Dim::ZERO }
            };
            let last = all.rank() - 1;
            View {
                shape: self
                    .axes
                    .iter()
                    .map(|axis| axis.0.clone())
                    .chain([Dim::ONE, all.shape[last].clone()])
                    .collect(),
                strides: self
                    .axes
                    .iter()
                    .map(stride)
                    .chain([Dim::ZERO, all.strides[last].clone()])
                    .collect(),
                ..all.clone()
            }
        };
        // No element of this one is read, for there may be no pages.
        let mut first = row_of(&pages, 0, 2);
        first.shape[self.axes.len()] = Dim::ZERO;
        Ok([pages.clone(), first, row_of(&table, 1, 0)])
    }
}
