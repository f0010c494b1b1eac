//! Products, convolutions and pools, with the arithmetic and the activation that follow them.

use ge_ir::Result;
use ge_kernels::gemm::{Activation, Arithmetic};
use ge_prim::{Dim, Prim, Scalar, ValueId};

use super::activation::activation;
use super::{Fusion, int8};
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::steps::int8::ByteProduct;
use crate::plan::steps::product::Product;
use crate::plan::steps::tail::{Reach, Tail, TailTerm};
use crate::plan::steps::windows;
use crate::plan::view::View;

/// How many values may lie between the sums and their activation.
const DEPTH: usize = 7;

/// The kernel that makes the sums.
#[derive(Clone)]
pub(super) enum Core {
    Product(Product),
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
    let (activation, x) = activation(graph, root).unwrap_or((Activation::None, root));
    let mut found = with_terms(graph, x, DEPTH)?;
    found.tail.activation = activation;
    Some(Box::new(found))
}

fn core(graph: &Analysis, value: ValueId) -> Option<(Core, &'static str)> {
    if let Some(product) = int8::product(graph, value) {
        return Some((Core::Bytes(product), "int8 matmul"));
    }
    match graph[value].prim {
        _ if !graph.is_f32(value) => None,
        Prim::MatMul => Some((Core::Product(Product::at(graph, value)), "matmul")),
        _ if windows::takes_tail(&graph[value]) => {
            let operands = graph[value].operands.to_vec();
            Some((Core::Windows(value, operands), windows::name(graph, value)))
        }
        _ => None,
    }
}

fn with_terms(graph: &Analysis, value: ValueId, depth: usize) -> Option<Tailed> {
    if graph.is_constant(value) {
        return None;
    } else if let Some((core, kernel)) = core(graph, value) {
        return Some(Tailed { core, tail: Tail::default(), kernel });
    }
    let inner = |x: ValueId| {
        let found = with_terms(graph, x, depth.checked_sub(1)?)?;
        match graph.uses(x) {
            1 => Some(found),
            _ if found.tail.terms.iter().any(|term| term.reach == Reach::Results) => None,
            _ => graph.missed("epilogue", value, "its operand is also used elsewhere"),
        }
    };
    if let Some(x) = graph.reshaped(value, 1) {
        return inner(x).filter(|found| !matches!(found.core, Core::Windows(..)));
    }
    let (scalar, arithmetic, orders) = match graph[value].prim {
        _ if !graph.is_f32(value) => return None,
        Prim::Map(scalar @ Scalar::Add) => (scalar, Arithmetic::Add, 2),
        Prim::Map(scalar @ Scalar::Mul) => (scalar, Arithmetic::Mul, 2),
        Prim::Map(scalar @ Scalar::Sub) => (scalar, Arithmetic::Sub, 1),
        Prim::Map(scalar @ Scalar::Div) => (scalar, Arithmetic::Div, 1),
        _ => return None,
    };
    let shape = graph.shape(value);
    let orders = graph.either(value, scalar).take(orders);
    orders.filter(|&[x, _]| graph.shape(x) == shape).find_map(|[x, operand]| {
        let mut found = inner(x)?;
        let columns = if let Core::Windows(..) = found.core { 1 } else { shape.len() - 1 };
        let reach = reach(graph.shape(operand), shape, columns)?;
        found.tail.terms.push(TailTerm { arithmetic, operand, reach });
        Some(found)
    })
}

/// How an operand spreads over a result whose columns, or channels, lie along that axis.
fn reach(operand: &[Dim], result: &[Dim], columns: usize) -> Option<Reach> {
    let axes = (result.len() - operand.len()..).zip(operand);
    let long: Vec<_> = axes.filter(|(_, length)| !length.is_one()).collect();
    match long[..] {
        [] => Some(Reach::One),
        [(axis, length)] if axis == columns && *length == result[axis] => Some(Reach::Columns),
        _ => (operand == result).then_some(Reach::Results),
    }
}

impl Fusion for Tailed {
    fn name(&self) -> String {
        self.tail.name(self.kernel)
    }

    fn inputs(&self) -> Vec<ValueId> {
        let mut inputs = match &self.core {
            Core::Product(product) => product.operands.to_vec(),
            Core::Bytes(product) => product.inputs(),
            Core::Windows(_, operands) => operands.clone(),
        };
        inputs.extend(self.tail.terms.iter().map(|term| term.operand));
        inputs
    }

    /// Queries, keys and values share their widened bytes.
    fn border(&self) -> Vec<ValueId> {
        let mut border = self.inputs();
        if let Core::Bytes(product) = &self.core {
            border.extend(product.sides.map(|side| side.operand));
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
