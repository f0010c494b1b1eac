//! Products, convolutions and pools, with the arithmetic and the activation that follow them.

use ge_ir::Result;
use ge_kernels::gemm::{Activation, Arithmetic};
use ge_prim::{Composite, Dim, Prim, Scalar, ValueId};

use super::activation::activation;
use super::{Fusion, int8};
use crate::plan::analysis::{Analysis, rounding};
use crate::plan::schedule::Scheduler;
use crate::plan::steps::int8::ByteProduct;
use crate::plan::steps::product::Product;
use crate::plan::steps::tail::{Reach, Requantizing, Tail, TailTerm};
use crate::plan::steps::windows;
use crate::plan::view::View;

/// How many operations, not counting roundings, may lie between the sums and their activation.
const DEPTH: usize = 7;
/// The same, between that and a quantisation.
const DEPTH_AFTER: usize = 4;

/// The kernel that makes the sums.
#[derive(Clone)]
pub(super) enum Core {
    Product(Box<Product>),
    Bytes(ByteProduct),
    /// A convolution, a transposed one or a pool, with its operands.
    Windows(ValueId, Vec<ValueId>),
}

#[derive(Clone)]
pub(super) struct Tailed {
    pub core: Core,
    pub tail: Tail,
    kernel: &'static str,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let found = match graph[root].prim {
        Prim::Composite(Composite::Quantize(_)) => requantized(graph, root),
        _ => with_terms(graph, root, DEPTH).or_else(|| activated(graph, root)),
    };
    Some(Box::new(found?))
}

/// Sums whose activation is `value`, or is what it rounds.
fn activated(graph: &Analysis, value: ValueId) -> Option<Tailed> {
    let rounding = rounding(&graph[value]);
    let (activation, x) = activation(graph, rounding.map_or(value, |_| graph[value].operands[0]))?;
    let mut found = with_terms(graph, x, DEPTH)?;
    (found.tail.activation, found.tail.rounding) = (activation, rounding);
    Some(found)
}

/// Sums of bytes that become bytes again.
fn requantized(graph: &Analysis, root: ValueId) -> Option<Tailed> {
    let [mut x, zero, scale] = graph[root].operands[..].try_into().ok()?;
    let is_single = |x: ValueId| graph[x].ty.fixed_count() == Some(1);
    if !is_single(zero) || !is_single(scale) || graph.shape(x) != graph.shape(root) {
        return None;
    }
    let divide = TailTerm::With { arithmetic: Arithmetic::Div, operand: scale, reach: Reach::One };
    let mut terms = Vec::from_iter((graph.number(scale) != Some(1.0)).then_some(divide));
    for _ in 0..=DEPTH_AFTER {
        let clamped = || activated(graph, x).filter(|found| found.tail.rounding.is_none());
        if let Some(mut found) = with_terms(graph, x, DEPTH).or_else(clamped) {
            let is_clamp =
                matches!(found.tail.activation, Activation::None | Activation::Clamp(..));
            found.tail.requantizing = Some(Requantizing { terms, zero });
            return (is_clamp && matches!(found.core, Core::Bytes(_))).then_some(found);
        }
        let term;
        (x, term) = match rounding(&graph[x]) {
            Some(half) => (graph[x].operands[0], TailTerm::Round(half)),
            None => {
                let (arithmetic, [x, operand]) =
                    arithmetic(graph, x).find(|(_, [_, y])| is_single(*y))?;
                (x, TailTerm::With { arithmetic, operand, reach: Reach::One })
            }
        };
        terms.insert(0, term);
    }
    None
}

fn core(graph: &Analysis, value: ValueId) -> Option<(Core, &'static str)> {
    if let Some(product) = int8::product(graph, value) {
        return Some((Core::Bytes(product), product.name()));
    }
    match graph[value].prim {
        _ if !graph.is_f32(value) => None,
        Prim::MatMul => Some((Core::Product(Box::new(Product::at(graph, value))), "matmul")),
        _ if windows::takes_tail(&graph[value]) => {
            let operands = graph[value].operands.to_vec();
            Some((Core::Windows(value, operands), windows::name(graph, value)))
        }
        _ => None,
    }
}

/// The ways to read a float32 as arithmetic on a value of its own shape, and on an operand.
fn arithmetic(
    graph: &Analysis,
    value: ValueId,
) -> impl Iterator<Item = (Arithmetic, [ValueId; 2])> {
    let (scalar, arithmetic, orders) = match graph[value].prim {
        Prim::Map(scalar @ Scalar::Add) => (scalar, Arithmetic::Add, 2),
        Prim::Map(scalar @ Scalar::Mul) => (scalar, Arithmetic::Mul, 2),
        Prim::Map(scalar @ Scalar::Sub) => (scalar, Arithmetic::Sub, 1),
        _ => (Scalar::Div, Arithmetic::Div, 1),
    };
    let orders = graph.either(value, scalar).take(if graph.is_f32(value) { orders } else { 0 });
    orders
        .filter(move |&[x, _]| graph.shape(x) == graph.shape(value))
        .map(move |both| (arithmetic, both))
}

fn with_terms(graph: &Analysis, value: ValueId, depth: usize) -> Option<Tailed> {
    if graph.is_constant(value) {
        return None;
    } else if let Some((core, kernel)) = core(graph, value) {
        return Some(Tailed { core, tail: Tail::default(), kernel });
    }
    let inner = |x: ValueId, depth: Option<usize>| {
        let found = with_terms(graph, x, depth?)?;
        match graph.uses(x) {
            1 => Some(found),
            _ if found.tail.reaches().any(|reach| reach == Reach::Results) => None,
            _ => graph.missed("epilogue", value, "its operand is also used elsewhere"),
        }
    };
    if let Some(x) = graph.reshaped(value, 1) {
        return inner(x, depth.checked_sub(1)).filter(|found| !found.has_images());
    } else if let Some(half) = rounding(&graph[value]) {
        let x = graph[value].operands[0];
        let mut found = inner(x, depth.checked_sub(usize::from(rounding(&graph[x]).is_some())))?;
        found.tail.terms.push(TailTerm::Round(half));
        return Some(found);
    }
    let shape = graph.shape(value);
    arithmetic(graph, value).find_map(|(arithmetic, [x, operand])| {
        let mut found = inner(x, depth.checked_sub(1))?;
        let columns = if found.has_images() { 1 } else { shape.len() - 1 };
        let reach = reach(graph.shape(operand), shape, columns)?;
        found.tail.terms.push(TailTerm::With { arithmetic, operand, reach });
        Some(found)
    })
}

/// How an operand spreads over a result whose columns, or channels, lie along that axis.
pub(super) fn reach(operand: &[Dim], result: &[Dim], columns: usize) -> Option<Reach> {
    let axes = (result.len() - operand.len()..).zip(operand);
    let long: Vec<_> = axes.filter(|(_, length)| !length.is_one()).collect();
    match long[..] {
        [] => Some(Reach::One),
        [(axis, length)] if axis == columns && *length == result[axis] => Some(Reach::Columns),
        _ => (operand == result).then_some(Reach::Results),
    }
}

impl Tailed {
    fn has_images(&self) -> bool {
        matches!(self.core, Core::Windows(..) | Core::Bytes(ByteProduct { convolves: true, .. }))
    }
}

impl Fusion for Tailed {
    fn name(&self) -> String {
        self.tail.name(self.kernel)
    }

    fn inputs(&self) -> Vec<ValueId> {
        let mut inputs = match &self.core {
            Core::Product(product) => product.inputs(),
            Core::Bytes(product) => product.inputs(),
            Core::Windows(_, operands) => operands.clone(),
        };
        inputs.extend(self.tail.operands());
        inputs
    }

    /// Queries, keys and values share their widened bytes, and layers their widened weights.
    fn border(&self) -> Vec<ValueId> {
        let mut border = self.inputs();
        match &self.core {
            Core::Product(product) => border.extend(product.operands),
            Core::Bytes(product) => border.extend(product.sides.map(|side| side.operand)),
            Core::Windows(..) => {}
        }
        border
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        match &self.core {
            Core::Product(product) => product.step(s, &self.tail, root),
            Core::Bytes(product) => product.step(s, &self.tail, root),
            Core::Windows(sums, _) => windows::step(s, *sums, &self.tail),
        }
    }
}
