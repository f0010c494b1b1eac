//! The step of a product, a convolution or a pool, with its epilogue.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::Half;
use ge_kernels::gemm::{Activation, Arithmetic, Epilogue, EpilogueTerm, Spread};
use ge_kernels::int8::{Requantize, Results};
use ge_prim::{Type, ValueId};
use smallvec::SmallVec;

use crate::plan::Provenance;
use crate::plan::frame::Frame;
use crate::plan::patterns::activation_suffix;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// Which results each element of an operand meets.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// It has one, for them all.
    One,
    /// Those of a column, or channel.
    Columns,
    /// It has the results' shape.
    Results,
}

#[derive(Clone, Copy)]
pub enum TailTerm {
    With { arithmetic: Arithmetic, operand: ValueId, reach: Reach },
    Round(Half),
}

/// An [`Epilogue`] whose operands are still values of the program.
#[derive(Clone, Default)]
pub struct Tail {
    pub terms: Vec<TailTerm>,
    pub activation: Activation,
    pub rounding: Option<Half>,
    pub requantizing: Option<Requantizing>,
}

/// The same for a [`Requantize`].
#[derive(Clone)]
pub struct Requantizing {
    pub terms: Vec<TailTerm>,
    pub zero: ValueId,
}

/// What a step reads before the operands of its tail, and the constants that its kernel holds.
pub struct Reads {
    pub inputs: Vec<View>,
    pub held: Vec<ValueId>,
}

impl TailTerm {
    fn operation(&self) -> Option<(Arithmetic, ValueId, Reach)> {
        let &Self::With { arithmetic, operand, reach } = self else { return None };
        Some((arithmetic, operand, reach))
    }
}

impl Tail {
    /// Those before the activation, and then any after it.
    fn all_terms(&self) -> impl Iterator<Item = &TailTerm> {
        self.terms.iter().chain(self.requantizing.iter().flat_map(|after| &after.terms))
    }

    pub fn reaches(&self) -> impl Iterator<Item = Reach> {
        self.all_terms().filter_map(|term| Some(term.operation()?.2))
    }

    pub fn operands(&self) -> impl Iterator<Item = ValueId> {
        let operands = self.all_terms().filter_map(|term| Some(term.operation()?.1));
        operands.chain(self.requantizing.as_ref().map(|after| after.zero))
    }

    pub fn name(&self, kernel: &str) -> String {
        let part = |(arithmetic, _, reach)| match (arithmetic, reach) {
            (Arithmetic::Add | Arithmetic::Sub, Reach::Results) => "+residual",
            (Arithmetic::Add | Arithmetic::Sub, _) => "+bias",
            (Arithmetic::Mul | Arithmetic::Div, Reach::Results) => "+gate",
            (Arithmetic::Mul | Arithmetic::Div, _) => "+scale",
        };
        let has = |name: &&str| {
            self.terms.iter().filter_map(TailTerm::operation).any(|term| part(term) == *name)
        };
        let parts: String =
            ["+scale", "+bias", "+gate", "+residual"].into_iter().filter(has).collect();
        let end = if self.requantizing.is_some() { "+quantize" } else { "" };
        format!("{kernel}{parts}{}{end}", activation_suffix(self.activation))
    }

    /// Adds the step of a float32 result, whose axes are nested in `order`.
    pub fn step(
        &self,
        s: &mut Scheduler,
        kernel_name: &str,
        reads: Reads,
        result: (&Type, &[usize]),
        kernel: impl Fn(&Frame, &Epilogue, &mut [f32]) + Send + Sync + 'static,
    ) -> Result<View> {
        self.step_of_any_type(s, kernel_name, reads, result, move |frame, results| {
            let Results::Floats(epilogue, floats) = results else {
                unreachable!("it gives floats")
            };
            kernel(frame, &epilogue, floats);
        })
    }

    /// The same, where the result may also be int32 sums or bytes.
    pub fn step_of_any_type(
        &self,
        s: &mut Scheduler,
        kernel_name: &str,
        Reads { mut inputs, held }: Reads,
        (ty, order): (&Type, &[usize]),
        kernel: impl Fn(&Frame, Results) + Send + Sync + 'static,
    ) -> Result<View> {
        let (first, tail, data_type, mut reusable) =
            (inputs.len(), self.clone(), ty.data_type, None);
        for (operand, reach) in self.operands().zip(self.reaches().chain([Reach::One])) {
            let view = s.view(operand)?;
            // A product's result may have been reshaped since.
            let same_axes = reach == Reach::Results && view.rank() == order.len();
            let view = if same_axes { s.dense_in(view, order)? } else { s.dense(operand)? };
            let is_computed = matches!(s.source(&view), Provenance::Step(_));
            if reach == Reach::Results && is_computed && data_type == DataType::Float32 {
                reusable.get_or_insert(inputs.len());
            }
            inputs.push(view);
        }
        let view = s.step_in(order, self.name(kernel_name), inputs, ty, move |frame, result| {
            let mut inputs = (first..).map(|number| frame.input(number));
            let mut next = || inputs.next().expect("the numbers go on");
            let bind = |term: &TailTerm| match *term {
                TailTerm::Round(half) => EpilogueTerm::Round(half),
                TailTerm::With { arithmetic, reach, .. } => {
                    let input = next();
                    let spread = match reach {
                        Reach::One => Spread::One(input.values()[0]),
                        Reach::Columns => Spread::Columns(input.values()),
                        Reach::Results if input.address == result.as_ptr() => Spread::InPlace,
                        Reach::Results => Spread::Results(input.values()),
                    };
                    EpilogueTerm::With(arithmetic, spread)
                }
            };
            let terms: SmallVec<[EpilogueTerm; 8]> = tail.all_terms().map(bind).collect();
            let (terms, after) = terms.split_at(tail.terms.len());
            let epilogue = Epilogue { terms, activation: tail.activation, rounding: tail.rounding };
            kernel(
                frame,
                match data_type {
                    DataType::Float32 => Results::Floats(epilogue, cast_slice_mut(result)),
                    DataType::Int32 => Results::Sums(cast_slice_mut(result)),
                    _ => {
                        let (zero, signed) = (next().values()[0], data_type == DataType::Int8);
                        Results::Bytes(epilogue, Requantize { terms: after, zero, signed }, result)
                    }
                },
            );
            Ok(())
        });
        if let Some(input) = reusable {
            s.allow_overwriting(input);
        }
        s.note_weights(&held);
        Ok(view)
    }
}
