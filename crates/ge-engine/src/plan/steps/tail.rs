//! The step of a product, a convolution or a pool in float32, with its epilogue.

use bytemuck::cast_slice_mut;
use ge_ir::{DataType, Result};
use ge_kernels::gemm::{Activation, Arithmetic, Epilogue, EpilogueTerm, Spread};
use ge_prim::{Type, ValueId};
use smallvec::SmallVec;

use super::map::{self, element};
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
pub struct TailTerm {
    pub arithmetic: Arithmetic,
    pub operand: ValueId,
    pub reach: Reach,
}

/// An [`Epilogue`] whose operands are still values of the program.
#[derive(Clone, Default)]
pub struct Tail {
    pub terms: Vec<TailTerm>,
    pub activation: Activation,
}

pub fn is_half(data_type: DataType) -> bool {
    matches!(data_type, DataType::Float16 | DataType::BFloat16)
}

/// Whether sums of that type are made in float32.
pub fn sums_in_f32(data_type: DataType) -> bool {
    data_type == DataType::Float32 || is_half(data_type)
}

fn cast(s: &mut Scheduler, view: View, data_type: DataType, order: &[usize]) -> View {
    let ty = Type::new(data_type, view.shape.clone());
    map::step(s, "cast", vec![view], &ty, order, |builder| {
        let x = builder.input(0);
        builder.cast(x, element(data_type))
    })
}

/// The value with its axes nested in `order`, in float32 if it has 16 bits.
pub fn widened(s: &mut Scheduler, value: ValueId, order: &[usize]) -> Result<View> {
    let view = s.view(value)?;
    match is_half(view.data_type) {
        true => Ok(cast(s, view, DataType::Float32, order)),
        false => s.dense_in(view, order),
    }
}

/// What a step reads before the operands of its tail, and the constants that its kernel holds.
pub struct Reads {
    pub inputs: Vec<View>,
    pub held: Vec<ValueId>,
}

impl Tail {
    pub fn name(&self, kernel: &str) -> String {
        let part = |term: &TailTerm| match (term.arithmetic, term.reach) {
            (Arithmetic::Add | Arithmetic::Sub, Reach::Results) => "+residual",
            (Arithmetic::Add | Arithmetic::Sub, _) => "+bias",
            (Arithmetic::Mul | Arithmetic::Div, Reach::Results) => "+gate",
            (Arithmetic::Mul | Arithmetic::Div, _) => "+scale",
        };
        let parts = ["+scale", "+bias", "+gate", "+residual"].into_iter();
        let parts: String =
            parts.filter(|&name| self.terms.iter().any(|term| part(term) == name)).collect();
        format!("{kernel}{parts}{}", activation_suffix(self.activation))
    }

    /// Adds the step, whose result has its axes nested in `order`, and rounds that to `ty`.
    pub fn step(
        &self,
        s: &mut Scheduler,
        kernel_name: &str,
        Reads { mut inputs, held }: Reads,
        (ty, order): (&Type, &[usize]),
        kernel: impl Fn(&Frame, &Epilogue, &mut [f32]) + Send + Sync + 'static,
    ) -> Result<View> {
        let (first, Tail { terms, activation }) = (inputs.len(), self.clone());
        for term in &terms {
            let view = s.view(term.operand)?;
            // A product's result may have been reshaped since.
            let same_axes = term.reach == Reach::Results && view.rank() == order.len();
            inputs.push(if same_axes { s.dense_in(view, order)? } else { s.dense(term.operand)? });
        }
        let computed = |&at: &usize| matches!(s.source(&inputs[first + at]), Provenance::Step(_));
        let reusable =
            (0..terms.len()).filter(|&at| terms[at].reach == Reach::Results).find(computed);
        let wide = Type { data_type: DataType::Float32, ..ty.clone() };
        let view = s.step_in(order, self.name(kernel_name), inputs, &wide, move |frame, result| {
            let term = |(number, term): (usize, &TailTerm)| {
                let input = frame.input(number);
                let spread = match term.reach {
                    Reach::One => Spread::One(input.values()[0]),
                    Reach::Columns => Spread::Columns(input.values()),
                    Reach::Results if input.address == result.as_ptr() => Spread::InPlace,
                    Reach::Results => Spread::Results(input.values()),
                };
                EpilogueTerm(term.arithmetic, spread)
            };
            let terms: SmallVec<[EpilogueTerm; 8]> = (first..).zip(&terms).map(term).collect();
            kernel(frame, &Epilogue { terms: &terms, activation }, cast_slice_mut(result));
            Ok(())
        });
        if let Some(at) = reusable {
            s.allow_overwriting(first + at);
        }
        s.note_weights(&held);
        Ok(if is_half(ty.data_type) { cast(s, view, ty.data_type, order) } else { view })
    }
}
