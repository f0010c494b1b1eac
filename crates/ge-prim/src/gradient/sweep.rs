//! The walk from the outputs back to the inputs.

use std::collections::BTreeMap;
use std::ops::Range;

use ge_ir::{Code, DataType, Diagnostic};
use rustc_hash::FxHashSet;

use super::cotangent::{Contributions, Cotangent};
use super::{Adjoint, composites, control, fourier, indexing, maps};
use super::{is_continuous, movement, products, reductions, sampling};
use crate::{Algorithm, Halt, Lowering, Prim, Program, Result, Structured, Value, ValueId};

/// A value of the forward, as its rule sees it.
pub(super) struct Forward<'a> {
    pub y: ValueId,
    pub operands: &'a [ValueId],
    /// For each operand, whether it needs a gradient.
    pub wanted: Vec<bool>,
}

/// A gradient for each operand, or for each result, where there is one.
pub(super) type Gradients = Vec<Option<ValueId>>;

impl Forward<'_> {
    /// Calls `rule` with the number of each operand that needs a gradient.
    pub fn each(&self, mut rule: impl FnMut(usize) -> Result<ValueId>) -> Result<Gradients> {
        self.wanted
            .iter()
            .enumerate()
            .map(|(k, wanted)| wanted.then(|| rule(k)).transpose())
            .collect()
    }

    /// Differentiates what `formula` makes of the operands, in place of the primitive.
    pub fn through(
        &self,
        cx: &mut Lowering,
        cotangents: &[Option<ValueId>],
        formula: impl FnOnce(&mut Lowering, &[ValueId]) -> Result<Vec<ValueId>>,
    ) -> Result<Gradients> {
        let (mut operands, mut inputs) = (self.operands.to_vec(), Vec::new());
        for (operand, _) in operands.iter_mut().zip(&self.wanted).filter(|(_, wanted)| **wanted) {
            *operand = cx.watch(*operand);
            inputs.push(*operand);
        }
        let results = formula(cx, &operands)?.into_iter().zip(cotangents);
        let seeds: Vec<_> = results.filter_map(|(y, g)| Some((y, (*g)?))).collect();
        let mut found = gradients(cx, &seeds, &inputs)?.into_iter();
        Ok(self.wanted.iter().map(|&wanted| if wanted { found.next()? } else { None }).collect())
    }
}

/// The gradient by each input that the seeds, which are outputs with their cotangents, reach.
pub(super) fn gradients(
    cx: &mut Lowering,
    seeds: &[(ValueId, ValueId)],
    inputs: &[ValueId],
) -> Result<Gradients> {
    let Some(first) = inputs.iter().min() else { return Ok(Vec::new()) };
    let values = first.index()..cx.trace.program.values.len();
    let active = dependents(&cx.trace.program, values.clone(), inputs);
    let mut sweep = Sweep::new(&active);
    sweep.totals.extend(inputs.iter().map(|&x| (x, None)));
    for &(y, g) in seeds.iter().filter(|(y, _)| active.contains(y)) {
        if is_continuous(cx.data_type(y)) {
            let g = cx.cast(g, cx.data_type(y))?;
            let g = cx.spread_like(g, y)?;
            sweep.give(y, g.into());
        }
    }
    sweep.run(cx, values)?;
    Ok(inputs.iter().map(|x| sweep.totals[x]).collect())
}

/// The values that a gradient may pass on its way to the inputs.
fn dependents(program: &Program, values: Range<usize>, inputs: &[ValueId]) -> FxHashSet<ValueId> {
    let mut active = FxHashSet::from_iter(inputs.iter().copied());
    for id in values.map(ValueId::from_index) {
        let (value, is_active) = (&program[id], |x: &ValueId| active.contains(x));
        let (is_float, mut operands) = (is_continuous(value.data_type()), value.operands.iter());
        let depends = match &value.prim {
            // Nothing says what it was made from.
            Prim::Unknown => is_float,
            Prim::StopGradient => operands.skip(1).any(is_active),
            Prim::Structured(work) => {
                operands.chain(work.blocks().into_iter().flat_map(|b| &b.results)).any(is_active)
            }
            Prim::Loop(_) | Prim::Bitcast(_) => operands.any(is_active),
            _ if is_float => operands.any(is_active),
            Prim::Result(_) => false,
            // The bits of a float are followed, so that a float made from them is refused.
            _ => {
                value.data_type() != DataType::Bool
                    && operands.any(|x| is_active(x) && !is_continuous(program[*x].data_type()))
            }
        };
        if depends {
            active.insert(id);
        }
    }
    active
}

pub(super) struct Sweep<'a> {
    active: &'a FxHashSet<ValueId>,
    pending: BTreeMap<ValueId, Contributions>,
    /// For a primitive with several results, the cotangents of those that `Result` picks.
    picked: BTreeMap<ValueId, Gradients>,
    /// The gradients that were asked for.
    totals: BTreeMap<ValueId, Option<ValueId>>,
}

impl<'a> Sweep<'a> {
    fn new(active: &'a FxHashSet<ValueId>) -> Self {
        let (pending, picked, totals) = Default::default();
        Self { active, pending, picked, totals }
    }

    fn wants(&self, cx: &Lowering, x: ValueId) -> bool {
        self.active.contains(&x) && is_continuous(cx.data_type(x))
    }

    fn give(&mut self, x: ValueId, g: Cotangent) {
        self.pending.entry(x).or_default().terms.push(g);
    }

    /// The gradients of the values before a block, given those of some of its results.
    pub fn across(
        &self,
        cx: &mut Lowering,
        values: Range<usize>,
        seeds: impl Iterator<Item = (ValueId, ValueId)>,
    ) -> Result<BTreeMap<ValueId, ValueId>> {
        let mut inner = Sweep::new(self.active);
        for (y, g) in seeds.filter(|(y, _)| self.active.contains(y)) {
            inner.give(y, cx.shaped_like(g, y)?.into());
        }
        inner.run(cx, values)?;
        inner
            .pending
            .into_iter()
            .map(|(x, parts)| Ok((x, parts.total(cx, x)?.settle(cx)?)))
            .collect()
    }

    /// What a rule makes has the origin of the value that it differentiates.
    fn run(&mut self, cx: &mut Lowering, values: Range<usize>) -> Result<()> {
        let outer = cx.trace.origin.clone();
        let outcome = values.rev().map(ValueId::from_index).try_for_each(|y| {
            if !self.pending.contains_key(&y) && !self.picked.contains_key(&y) {
                return Ok(());
            }
            let value = cx.trace.program[y].clone();
            cx.trace.origin.clone_from(&value.origin);
            self.visit(cx, y, &value).map_err(|halt| match halt {
                Halt::Cut => halt,
                Halt::Unknown if cx.trace.tape.is_none() => halt,
                Halt::Unknown => {
                    refusal(cx, "a rank is not known: give the graph's inputs a `shape`")
                        .at_origin(value.origin.as_deref())
                        .into()
                }
                _ => halt.into_diagnostic().at_origin(value.origin.as_deref()).into(),
            })
        });
        cx.trace.origin = outer;
        outcome
    }

    fn visit(&mut self, cx: &mut Lowering, y: ValueId, value: &Value) -> Result<()> {
        let own = self.pending.remove(&y).map(|parts| parts.total(cx, y)).transpose()?;
        if let Some(g) = own.as_ref().filter(|_| self.totals.contains_key(&y)) {
            self.totals.insert(y, Some(g.settle(cx)?));
        }
        let operands = &value.operands[..];
        let wanted = operands.iter().map(|&x| self.wants(cx, x)).collect();
        let forward = Forward { y, operands, wanted };
        match (&value.prim, own) {
            (Prim::StopGradient, Some(g)) => {
                if forward.wanted.get(1) == Some(&true) {
                    self.give(operands[1], g);
                }
            }
            (&Prim::Map(scalar), Some(g)) => {
                for k in (0..operands.len()).filter(|&k| forward.wanted[k]) {
                    let made = cx.trace.program.values.len();
                    let Some(part) = maps::rule(cx, scalar, &forward, &g, k)? else { continue };
                    note(cx, made, part.value, Adjoint { of: y, operand: k, cotangent: g.value });
                    self.give(operands[k], maps::unbroadcast(cx, part, &forward, k)?);
                }
            }
            (&Prim::Result(k), Some(g)) => {
                let g = g.settle(cx)?;
                add_result(cx, self.picked.entry(operands[0]).or_default(), k, g)?;
            }
            (Prim::Slice(spans), Some(g)) => {
                let (g, x) = (g.settle(cx)?, operands[0]);
                match movement::strip(cx, spans, x, g)? {
                    Some(strip) => self.pending.entry(x).or_default().strips.push(strip),
                    None => self.give(x, movement::slice(cx, spans, x, g)?.into()),
                }
            }
            (prim, own) => {
                let mut cotangents = self.picked.remove(&y).unwrap_or_default();
                if let Some(g) = own {
                    let g = g.settle(cx)?;
                    add_result(cx, &mut cotangents, 0, g)?;
                }
                self.differentiate(cx, prim, &forward, &cotangents)?;
            }
        }
        Ok(())
    }

    fn differentiate(
        &mut self,
        cx: &mut Lowering,
        prim: &Prim,
        forward: &Forward,
        cotangents: &[Option<ValueId>],
    ) -> Result<()> {
        if let Prim::Structured(work) = prim
            && let Structured::Branch(blocks) = &**work
        {
            for (x, g) in control::branch(cx, self, blocks, forward.operands[0], cotangents)? {
                self.give(x, g.into());
            }
            return Ok(());
        }
        let made = cx.trace.program.values.len();
        let found = rule(cx, prim, forward, cotangents)?;
        for (operand, (g, &x)) in found.into_iter().zip(forward.operands).enumerate() {
            let Some(g) = g.filter(|_| forward.wanted[operand]) else { continue };
            let g = cx.shaped_like(g, x)?;
            if let [Some(cotangent)] = *cotangents {
                note(cx, made, g, Adjoint { of: forward.y, operand, cotangent });
            }
            self.give(x, g.into());
        }
        Ok(())
    }
}

fn add_result(cx: &mut Lowering, results: &mut Gradients, k: usize, g: ValueId) -> Result<()> {
    results.resize(results.len().max(k + 1), None);
    results[k] = Some(cx.plus(results[k], g)?);
    Ok(())
}

/// Records what `g` is the gradient of, if a rule has made it since there were `made` values.
fn note(cx: &mut Lowering, made: usize, g: ValueId, adjoint: Adjoint) {
    if let Some(tape) =
        cx.trace.tape.as_mut().filter(|tape| tape.passes.is_empty() && g.index() >= made)
    {
        tape.adjoints.entry(g).or_insert(adjoint);
    }
}

/// The rule of any primitive that the walk does not treat itself.
fn rule(
    cx: &mut Lowering,
    prim: &Prim,
    f: &Forward,
    cotangents: &[Option<ValueId>],
) -> Result<Gradients> {
    let g = match (prim, cotangents) {
        (Prim::Composite(kind), _) => return composites::rule(cx, kind, f, cotangents),
        (Prim::Loop(work), _) => return control::repeat(cx, work, f, cotangents),
        (Prim::Structured(work), _) => return control::structured(cx, work, f, cotangents),
        (_, &[Some(g)]) => g,
        _ => return Ok(Vec::new()),
    };
    let x = f.operands.first().copied().unwrap_or(f.y);
    match prim {
        Prim::Reshape(_) => f.each(|_| cx.reshape(g, &cx.shape(x)?)),
        Prim::Broadcast(_) => f.each(|_| cx.sum_like(g, x)),
        Prim::Transpose(order) => f.each(|_| movement::transpose(cx, order, g)),
        Prim::Concat(axis) => movement::concat(cx, *axis, f, g),
        Prim::Pad(pads) => f.each(|k| movement::pad(cx, pads, x, g, k)),
        Prim::Reduce(how, axes) => f.each(|_| reductions::reduce(cx, *how, axes, f, g)),
        Prim::Scan(how, axis) => f.each(|_| reductions::scan(cx, *how, *axis, f, g)),
        Prim::MatMul => f.each(|k| products::matmul(cx, f, g, k)),
        Prim::Conv { window, groups } => f.each(|k| products::conv(cx, window, *groups, f, g, k)),
        Prim::ConvTranspose { window, groups } => {
            f.each(|k| products::conv_transpose(cx, window, *groups, f, g, k))
        }
        Prim::ConvFilter { window, groups, .. } => {
            f.each(|k| products::conv_filter(cx, window, *groups, f, g, k))
        }
        Prim::Pool { reduction, kernel, window } => {
            f.each(|_| products::pool(cx, *reduction, kernel, window, x, g))
        }
        Prim::Gather(axis) => f.each(|_| indexing::gather(cx, *axis, f, g)),
        Prim::GatherElements(axis) => {
            f.each(|_| indexing::scattered(cx, x, *axis, f.operands[1], g))
        }
        Prim::Scatter(axis, how) => f.each(|k| indexing::scatter(cx, *axis, *how, f, g, k)),
        Prim::Algorithm(Algorithm::Fourier { length, inverse, one_sided }) => {
            f.each(|_| fourier::whole(cx, length, *inverse, *one_sided, x, g))
        }
        Prim::Algorithm(Algorithm::ShortFourier { hop, one_sided }) => {
            let frames = cx.dim(f.y, 1)?;
            f.through(cx, cotangents, |cx, x| {
                Ok(vec![fourier::framed(cx, hop, *one_sided, x, &frames)?])
            })
        }
        Prim::Algorithm(Algorithm::Resample(how)) => f.each(|_| sampling::resample(cx, how, x, g)),
        Prim::Algorithm(Algorithm::GridSample(how)) => {
            f.through(cx, cotangents, |cx, x| Ok(vec![sampling::grid(cx, *how, x)?]))
        }
        Prim::Algorithm(Algorithm::RoiAlign(how)) => {
            f.through(cx, cotangents, |cx, x| Ok(vec![sampling::regions(cx, how, x)?]))
        }
        Prim::Bitcast(target) if target.part() == cx.data_type(x).part() => {
            f.each(|_| cx.emit(Prim::Bitcast(cx.data_type(x)), &[g]))
        }
        Prim::Bitcast(_) => no_derivative(cx, "it reads the bits of a float"),
        Prim::Unknown if cx.trace.tape.is_none() => Err(Halt::Unknown),
        Prim::Unknown => no_derivative(cx, "what it computes is not known before a run"),
        _ if f.wanted.contains(&true) => no_derivative(cx, "none is known for its algorithm"),
        _ => Ok(Vec::new()),
    }
}

/// Refuses the operator that is being differentiated.
pub(super) fn no_derivative<T>(cx: &Lowering, reason: &str) -> Result<T> {
    Err(refusal(cx, reason).into())
}

fn refusal(cx: &Lowering, reason: &str) -> Diagnostic {
    let op_type = cx.trace.origin.as_ref().map_or("the operator", |origin| &origin.op_type);
    Diagnostic::new(Code::Unsupported, format!("{op_type} has no derivative: {reason}"))
}
