//! The steps of a layer: how its sequences are stored, in which order they run and where they end.

use ge_ir::TypeSet;
use ge_prim::{Dim, Lowering, Result, Scalar, Span, ValueId};

use super::{chosen, require_no_clip, require_plain, shaped, within_lengths};
use crate::arguments::typed_input;
use crate::checks::Checks;

const LENGTHS: &str = "seq_length";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pass {
    Forward,
    Backward,
}

/// Inside a layer, every sequence is `[steps, batch, width]`.
pub(super) struct Steps {
    count: Dim,
    batch: Dim,
    pub hidden: Dim,
    /// The sequence that was read first. Its type, a wide float, is that of all the work.
    pub first: ValueId,
    is_time_major: bool,
    is_reversed: bool,
    /// Whether each step is taken, unless all are.
    goes_on: Option<ValueId>,
}

/// The next states, and what else a step gives.
type Stepped<const N: usize> = ([ValueId; N], Vec<ValueId>);

impl Steps {
    /// Those of the input `port`, and of the node's attributes and `seq_length`.
    pub fn read(cx: &mut Lowering, pass: Pass, port: &str, hidden: Dim) -> Result<Self> {
        require_plain(cx)?;
        if pass == Pass::Backward {
            require_no_clip(cx)?;
        }
        let is_time_major = cx.optional_attr("time_major")?.unwrap_or(true);
        let is_reversed =
            chosen(cx, "direction", &[("UNIDIRECTIONAL", false), ("REDIRECTIONAL", true)])?;
        let given = cx.ranked_input(port, 3..=3)?;
        let given = cx.wide_float(given, port)?;
        let first = cx.move_axis(given, usize::from(!is_time_major), 0)?;
        let [count, batch, _] = cx.dims(first, port)?;
        let mut steps =
            Self { count, batch, hidden, first, is_time_major, is_reversed, goes_on: None };
        steps.goes_on = match cx.optional_input(LENGTHS)? {
            Some(mask) if pass == Pass::Forward && cx.data_type(mask).is_float() => {
                let mask = steps.sequence(cx, LENGTHS)?;
                Some(cx.map_with(Scalar::Ne, mask, 0.0)?)
            }
            Some(_) => {
                let lengths = typed_input(cx, LENGTHS, TypeSet::INTEGERS)?;
                cx.require_lengths(lengths, std::slice::from_ref(&steps.batch), LENGTHS)?;
                let lengths = cx.positions(lengths, &steps.count + 1, false)?;
                Some(within_lengths(cx, lengths, &steps.count)?)
            }
            None => None,
        };
        Ok(steps)
    }

    /// An input with a state's worth for each step.
    pub fn sequence(&self, cx: &mut Lowering, port: &str) -> Result<ValueId> {
        let mut shape = [self.count.clone(), self.batch.clone(), self.hidden.clone()];
        shape.swap(0, usize::from(!self.is_time_major));
        let stored = shaped(cx, port, &shape, self.first)?;
        self.restored(cx, stored)
    }

    /// A sequence as the node stores it, or the other way round.
    pub fn restored(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        cx.move_axis(x, usize::from(!self.is_time_major), 0)
    }

    /// An input `[batch, hidden]`, perhaps with a leading axis of 1, or zeros if it is absent.
    pub fn state(&self, cx: &mut Lowering, port: &str) -> Result<ValueId> {
        let shape = [Dim::ONE, self.batch.clone(), self.hidden.clone()];
        let Some(given) = cx.optional_input(port)? else {
            return cx.full(0.0, cx.data_type(self.first), &shape[1..]);
        };
        let stored = &shape[usize::from(cx.rank(given)? != 3)..];
        let state = shaped(cx, port, stored, self.first)?;
        cx.reshape(state, &shape[1..])
    }

    /// A sequence with zeros at the steps that are not taken.
    pub fn masked(&self, cx: &mut Lowering, x: ValueId) -> Result<ValueId> {
        self.goes_on.map_or(Ok(x), |goes_on| cx.select_or(goes_on, x, 0.0))
    }

    fn in_order(&self, cx: &mut Lowering, pass: Pass, x: ValueId) -> Result<ValueId> {
        if self.is_reversed == (pass == Pass::Forward) { cx.reverse(x, 0) } else { Ok(x) }
    }

    /// The state before each step, from the initial one and those after each.
    pub fn previous(&self, cx: &mut Lowering, initial: ValueId, after: ValueId) -> Result<ValueId> {
        let parts = [cx.unsqueeze(initial, 0)?, self.in_order(cx, Pass::Forward, after)?];
        let all = cx.concat(&parts, 0)?;
        let before = cx.slice(all, 0, Span::new(0, &self.count))?;
        self.in_order(cx, Pass::Forward, before)
    }

    /// Takes the steps, of which one that is past its sequence's end changes no state. Returns the
    /// last states, and what the steps give, stacked. Forward, their states come first among that.
    pub fn run<const N: usize>(
        &self,
        cx: &mut Lowering,
        pass: Pass,
        initial: [ValueId; N],
        sequences: &[ValueId],
        step: impl FnOnce(&mut Lowering, [ValueId; N], &[ValueId]) -> Result<Stepped<N>>,
    ) -> Result<Stepped<N>> {
        let sliced = sequences.iter().chain(&self.goes_on).map(|&x| self.in_order(cx, pass, x));
        let sliced = sliced.collect::<Result<Vec<_>>>()?;
        let results = cx.repeat(self.count.clone(), &initial, &sliced, |cx, states, now| {
            let (now, goes_on) = now.split_at(sequences.len());
            let (mut next, items) = step(cx, std::array::from_fn(|i| states[i]), now)?;
            if let [goes_on] = *goes_on {
                for (new, &old) in next.iter_mut().zip(states) {
                    *new = cx.select(goes_on, *new, old)?;
                }
            }
            let kept = if pass == Pass::Forward { &next[..] } else { &[] };
            Ok([&next[..], kept, &items].concat())
        })?;
        let stacks = results[N..].iter().map(|&x| self.in_order(cx, pass, x));
        Ok((std::array::from_fn(|i| results[i]), stacks.collect::<Result<_>>()?))
    }
}
