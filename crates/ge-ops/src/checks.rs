//! Reads inputs and attributes that must meet a condition, naming the one that does not.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Lowering, Result, ValueId, fail};

pub(crate) trait Checks {
    /// An input whose rank, if it is known, is in that range.
    fn ranked_input(&mut self, port: &str, ranks: impl RangeBounds<usize>) -> Result<ValueId>;

    fn int_within(&self, name: &str, allowed: RangeInclusive<i64>) -> Result<usize>;

    /// An attribute that numbers modes, of which only these run.
    fn supported_int(&self, name: &str, modes: RangeInclusive<i64>) -> Result<i64>;

    /// A list of exactly `count` integers.
    fn entries(&self, name: &str, count: usize, each: RangeInclusive<i64>) -> Result<Vec<usize>>;

    /// The attribute that gives the type of the outputs.
    fn type_attr(&mut self, name: &str, allowed: TypeSet) -> Result<DataType>;

    /// A float of at least 32 bits.
    fn wide_float(&mut self, value: ValueId, port: &str) -> Result<ValueId>;

    /// A float, in the type of `like`.
    fn float_like(&mut self, value: ValueId, port: &str, like: ValueId) -> Result<ValueId>;

    fn require_lengths(&mut self, value: ValueId, wanted: &[Dim], port: &str) -> Result<()>;

    fn require_broadcast(&mut self, value: ValueId, to: &[Dim], port: &str) -> Result<()>;

    /// An operand that must broadcast to that shape, so that an open length of it cannot widen the
    /// inferred result.
    fn no_wider_than(&mut self, value: ValueId, shape: &[Dim]) -> Result<ValueId>;

    /// One value for each channel of `x`, shaped to broadcast along that axis.
    fn per_channel(
        &mut self,
        values: ValueId,
        port: &str,
        x: ValueId,
        axis: usize,
    ) -> Result<ValueId>;
}

fn within(name: &str, value: i64, allowed: &RangeInclusive<i64>) -> Result<usize> {
    usize::try_from(value).ok().filter(|_| allowed.contains(&value)).map(Ok).unwrap_or_else(|| {
        let (least, most) = (allowed.start(), allowed.end());
        fail(Code::BadAttribute, format!("`{name}` must be from {least} to {most}: got {value}"))
    })
}

impl Checks for Lowering<'_> {
    fn ranked_input(&mut self, port: &str, ranks: impl RangeBounds<usize>) -> Result<ValueId> {
        let value = self.input(port)?;
        let Some(rank) = self.rank(value).ok().filter(|rank| !ranks.contains(rank)) else {
            return Ok(value);
        };
        let wanted = match (ranks.start_bound(), ranks.end_bound()) {
            (Bound::Included(least), Bound::Included(most)) if least < most => {
                format!("{least} to {most}")
            }
            (Bound::Included(least), Bound::Unbounded) => format!("{least} or more"),
            (Bound::Included(only), _) => only.to_string(),
            (start, end) => format!("{start:?} to {end:?}"),
        };
        fail(Code::ShapeMismatch, format!("`{port}` must have rank {wanted}: got {rank}"))
    }

    fn int_within(&self, name: &str, allowed: RangeInclusive<i64>) -> Result<usize> {
        within(name, self.attr(name)?, &allowed)
    }

    fn supported_int(&self, name: &str, modes: RangeInclusive<i64>) -> Result<i64> {
        match self.attr(name)? {
            mode if modes.contains(&mode) => Ok(mode),
            mode => fail(Code::Unsupported, format!("`{name}={mode}` cannot run here")),
        }
    }

    fn entries(&self, name: &str, count: usize, each: RangeInclusive<i64>) -> Result<Vec<usize>> {
        let list: Vec<i64> = self.attr(name)?;
        if list.len() != count {
            let message = format!("`{name}` must have {count} entries: got {}", list.len());
            return fail(Code::BadAttribute, message);
        }
        list.into_iter().map(|entry| within(name, entry, &each)).collect()
    }

    fn type_attr(&mut self, name: &str, allowed: TypeSet) -> Result<DataType> {
        let found: DataType = self.attr(name)?;
        if !allowed.contains(found) {
            let code = if found.is_runnable() { Code::BadAttribute } else { Code::Unsupported };
            return fail(code, format!("`{name}` must be {allowed}: got {found}"));
        }
        self.output_types(&[found]);
        Ok(found)
    }

    fn wide_float(&mut self, value: ValueId, port: &str) -> Result<ValueId> {
        self.require_type(value, TypeSet::FLOATS, port)?;
        self.widen(value)
    }

    fn float_like(&mut self, value: ValueId, port: &str, like: ValueId) -> Result<ValueId> {
        self.require_type(value, TypeSet::FLOATS, port)?;
        self.cast(value, self.data_type(like))
    }

    fn require_lengths(&mut self, value: ValueId, wanted: &[Dim], port: &str) -> Result<()> {
        self.require_shape(value, wanted, &format!("`{port}` has the wrong shape"))
    }

    fn require_broadcast(&mut self, value: ValueId, to: &[Dim], port: &str) -> Result<()> {
        let Ok(from) = self.shape(value) else { return Ok(()) };
        let mut fits =
            |(a, b)| self.is_equal(a, b).unwrap_or(true) || self.is_equal(a, 1).unwrap_or(true);
        if from.len() <= to.len() && from.iter().rev().zip(to.iter().rev()).all(&mut fits) {
            return Ok(());
        }
        let (from, to) = (self.show_shape(&from), self.show_shape(to));
        fail(Code::ShapeMismatch, format!("`{port}` must broadcast to {to}: got {from}"))
    }

    fn no_wider_than(&mut self, value: ValueId, shape: &[Dim]) -> Result<ValueId> {
        let own = self.shape(value).unwrap_or_default();
        let mut pairs = own.iter().rev().zip(shape.iter().rev());
        let could_widen = pairs.any(|(own, length)| length.is_one() && own.fixed().is_none());
        if could_widen { self.broadcast(value, shape) } else { Ok(value) }
    }

    fn per_channel(
        &mut self,
        values: ValueId,
        port: &str,
        x: ValueId,
        axis: usize,
    ) -> Result<ValueId> {
        let channels = self.dim(x, axis)?;
        if let Ok(count) = self.count(values) {
            self.require_equal(count, &channels, &format!("`{port}` needs one value per channel"))?;
        }
        let vector = self.reshape(values, &[channels])?;
        self.along(vector, axis, self.rank(x)?)
    }
}
