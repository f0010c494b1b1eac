//! Gated activations. They are expanded to polynomials, so that any order of factors matches.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use ge_kernels::Half;
use ge_prim::{Composite, Gate, Prim, Scalar, ValueId};

use super::{Replacement, by};
use crate::plan::analysis::Analysis;

/// How far from its root the parts of a formula are sought.
const DEPTH: usize = 5;
/// People write the constants with six digits or more.
const TOLERANCE: f64 = 1e-5;

/// The coefficient of `gate^i * x^j` is at `[i][j]`.
type Polynomial = [[f64; 4]; 2];

pub(super) fn recognise<'a>(graph: &Analysis<'a>, root: ValueId) -> Option<Replacement<'a>> {
    let Prim::Map(Scalar::Mul | Scalar::Div) = graph[root].prim else { return None };
    let (gate, x) = gated(graph, root).filter(|&(_, x)| graph.shape(x) == graph.shape(root))?;
    Some(by(graph, root, Composite::Gated(gate).into(), vec![x]))
}

/// `x` times a function of one gate, which is a function of `x`.
fn gated(graph: &Analysis, root: ValueId) -> Option<(Gate, ValueId)> {
    let gate = find_gate(graph, root, DEPTH - 1)?;
    // A coefficient is the product of up to two constants, each rounded to the formula's type.
    let tolerance = match graph.rounded.get(&root) {
        Some(Half::F16) => 1.0 / 1024.0,
        Some(Half::Bf16) => 1.0 / 128.0,
        None => TOLERANCE,
    };
    let is_near = |found, expected| is_near(found, expected, tolerance);
    find_factor(graph, root, DEPTH - 2, &|x| {
        let outer = expand(graph, root, [x, gate], DEPTH)?;
        let inner = |argument| expand(graph, argument, [x, gate], DEPTH);
        let is_average = is_near(outer, [[0.0, 0.5, 0.0, 0.0]; 2]);
        let rate = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;
        let argument = graph[gate].operands[0];
        let (activation, found, expected) = match graph[gate].prim {
            Prim::Map(Scalar::Erf) if is_average => {
                (Gate::Gelu, inner(argument)?, [0.0, FRAC_1_SQRT_2, 0.0, 0.0])
            }
            Prim::Map(Scalar::Tanh) if is_average => {
                (Gate::GeluTanh, inner(argument)?, [0.0, rate, 0.0, 0.044715 * rate])
            }
            Prim::Map(Scalar::Sigmoid) if is_near(outer, [[0.0; 4], [0.0, 1.0, 0.0, 0.0]]) => {
                (Gate::Silu, inner(argument)?, [0.0, 1.0, 0.0, 0.0])
            }
            _ => {
                let (argument, low, high) = graph.clamped(gate)?;
                let unit = low == 0.0
                    && high.is_finite()
                    && is_near(outer, [[0.0; 4], [0.0, 1.0 / high, 0.0, 0.0]]);
                unit.then_some((
                    Gate::HardSwish,
                    inner(argument)?,
                    [high / 2.0, high / 6.0, 0.0, 0.0],
                ))?
            }
        };
        is_near(found, [expected, [0.0; 4]]).then_some((activation, x))
    })
}

fn find_gate(graph: &Analysis, value: ValueId, depth: usize) -> Option<ValueId> {
    match graph[value].prim {
        Prim::Map(Scalar::Erf | Scalar::Tanh | Scalar::Sigmoid | Scalar::Min | Scalar::Max) => {
            Some(value)
        }
        // The gate is computed after `x`, which may have gates of its own behind it.
        Prim::Map(Scalar::Add | Scalar::Mul | Scalar::Div) if depth > 0 => {
            graph[value].operands.iter().filter_map(|&x| find_gate(graph, x, depth - 1)).max()
        }
        _ => None,
    }
}

fn find_factor<T>(
    graph: &Analysis,
    value: ValueId,
    depth: usize,
    test: &dyn Fn(ValueId) -> Option<T>,
) -> Option<T> {
    if depth == 0 || !matches!(graph[value].prim, Prim::Map(Scalar::Mul | Scalar::Div)) {
        return None;
    }
    let mut factors = graph[value].operands.iter().filter(|&&x| !graph.is_constant(x));
    factors.find_map(|&x| test(x).or_else(|| find_factor(graph, x, depth - 1, test)))
}

fn expand(
    graph: &Analysis,
    value: ValueId,
    [x, gate]: [ValueId; 2],
    depth: usize,
) -> Option<Polynomial> {
    let mut result = Polynomial::default();
    let terms = || (0..2).flat_map(|i| (0..4).map(move |j| (i, j)));
    let part = |operand: usize| {
        expand(graph, graph[value].operands[operand], [x, gate], depth.checked_sub(1)?)
    };
    match graph[value].prim {
        _ if value == x => result[0][1] = 1.0,
        _ if value == gate => result[1][0] = 1.0,
        Prim::Map(Scalar::Add) => {
            let (a, b) = (part(0)?, part(1)?);
            terms().for_each(|(i, j)| result[i][j] = a[i][j] + b[i][j]);
        }
        Prim::Map(Scalar::Div) => {
            let divisor = graph.number(graph[value].operands[1])?;
            result = part(0)?.map(|row| row.map(|coefficient| coefficient / divisor));
        }
        Prim::Map(Scalar::Mul) => {
            let (a, b) = (part(0)?, part(1)?);
            for (i, j) in terms().filter(|&(i, j)| a[i][j] != 0.0) {
                for (k, l) in terms().filter(|&(k, l)| b[k][l] != 0.0) {
                    *result.get_mut(i + k)?.get_mut(j + l)? += a[i][j] * b[k][l];
                }
            }
        }
        _ => result[0][0] = graph.number(value)?,
    }
    Some(result)
}

fn is_near(found: Polynomial, expected: Polynomial, tolerance: f64) -> bool {
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    pairs.all(|(found, expected)| (found - expected).abs() <= tolerance * expected.abs())
}
