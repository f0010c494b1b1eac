//! The inputs that an optimiser overwrites, and the operands that it reads beside them.

use ge_ir::TypeSet;
use ge_prim::term::{Formulas, Term};
use ge_prim::{Dim, Lowering, Outputs, Result, ValueId};

use crate::arguments::{one_value, typed_input};
use crate::checks::Checks;

/// Floats of one shape. The first is the parameter.
pub(super) struct State<const S: usize> {
    ports: [&'static str; S],
    pub values: [ValueId; S],
    /// The parameter in the type in which the step is computed.
    wide: ValueId,
}

impl<const S: usize> State<S> {
    pub fn read(cx: &mut Lowering, ports: [&'static str; S]) -> Result<Self> {
        let values = cx.inputs(ports)?;
        for (port, value) in ports.into_iter().zip(values) {
            cx.require_type(value, TypeSet::FLOATS, port)?;
            if let Ok(shape) = cx.shape(values[0]) {
                cx.require_lengths(value, &shape, port)?;
            }
        }
        let this = Self { ports, values, wide: cx.widen(values[0])? };
        let types: Vec<_> =
            this.among_outputs(cx, values).iter().map(|&x| cx.data_type(x)).collect();
        cx.output_types(&types);
        Ok(this)
    }

    pub fn widened(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        cx.cast(x, cx.data_type(self.wide))
    }

    /// A float input of that shape, in the type of the step.
    pub fn gradient(&self, cx: &mut Lowering, port: &str, shape: &[Dim]) -> Result<ValueId> {
        let grad = typed_input(cx, port, TypeSet::FLOATS)?;
        cx.require_lengths(grad, shape, port)?;
        self.widened(cx, grad)
    }

    /// Scalars in the type of the step, from inputs or attributes. One that the operator lacks is 0.
    pub fn settings(&self, cx: &mut Lowering, names: &[&str]) -> Result<Vec<ValueId>> {
        let read = |name: &&str| {
            if cx.prototype().input(name).is_none() {
                let is_declared = cx.prototype().attr(name).is_some();
                return cx.scalar_like(if is_declared { cx.attr(name)? } else { 0.0 }, self.wide);
            }
            let number = one_value(cx, name)?;
            cx.require_type(number, TypeSet::NUMBERS, name)?;
            self.widened(cx, number)
        };
        names.iter().map(read).collect()
    }

    /// Takes every element a step further, by the gradient at the input `port`.
    pub fn step<const H: usize>(
        &self,
        cx: &mut Lowering,
        port: &str,
        settings: [&str; H],
        step: impl for<'f> FnOnce([Term<'f>; S], Term<'f>, [Term<'f>; H]) -> [Term<'f>; S],
    ) -> Result<Outputs> {
        let mut operands = vec![self.gradient(cx, port, &cx.shape(self.wide)?)?];
        for value in self.values {
            operands.push(self.widened(cx, value)?);
        }
        operands.extend(self.settings(cx, &settings)?);
        let mut next = cx.compute_from(&operands, |terms| {
            let (state, settings) = terms[1..].split_at(S);
            step(std::array::from_fn(|k| state[k]), terms[0], std::array::from_fn(|k| settings[k]))
        })?;
        for (new, old) in next.iter_mut().zip(self.values) {
            *new = cx.cast(*new, cx.data_type(old))?;
        }
        Ok(self.replaced_by(cx, next))
    }

    /// The outputs, which are named after the state, and the writes to the rest of it.
    pub fn replaced_by(&self, cx: &Lowering, next: [ValueId; S]) -> Outputs {
        let mut outputs = Outputs::from(self.among_outputs(cx, next));
        for (port, value) in self.ports.into_iter().zip(next) {
            let target = cx.source(port).filter(|&source| cx.is_writable(source));
            if let Some(target) = target.filter(|_| cx.prototype().output(port).is_none()) {
                outputs.overwrite(target, value);
            }
        }
        outputs
    }

    fn among_outputs(&self, cx: &Lowering, state: [ValueId; S]) -> Vec<ValueId> {
        let place = |name: &str| self.ports.iter().position(|&port| port == name);
        cx.prototype().outputs.iter().filter_map(|port| Some(state[place(&port.name)?])).collect()
    }
}
