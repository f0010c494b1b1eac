//! What a lowering requires of sizes, with the error for each failure.

use ge_ir::Code;
use ge_ir::limits::MAX_ELEMENTS;

use super::{Atom, Symbols};
use crate::{Dim, Result, fail};

impl Symbols {
    /// Fails with `rule` if the sizes differ, and returns the simpler. Without a run, an open
    /// question passes, here and in the other requirements.
    pub fn require_equal(
        &mut self,
        found: impl Into<Dim>,
        wanted: impl Into<Dim>,
        rule: &str,
    ) -> Result<Dim> {
        let (found, wanted) = (found.into(), wanted.into());
        if !self.is_equal(&found, &wanted).unwrap_or(true) {
            let (found, wanted) = (self.show(&found), self.show(&wanted));
            return fail(Code::ShapeMismatch, format!("{rule}: got {found}, expected {wanted}"));
        }
        Ok(self.resolve(if found.fixed().is_some() { &found } else { &wanted }))
    }

    /// Fails with `rule` unless `found <= most`.
    pub fn require_at_most(
        &mut self,
        found: impl Into<Dim>,
        most: impl Into<Dim>,
        rule: &str,
    ) -> Result<()> {
        let (found, most) = (found.into(), most.into());
        if self.is_at_most(&found, &most).unwrap_or(true) {
            return Ok(());
        }
        let (found, most) = (self.show(&found), self.show(&most));
        fail(Code::ShapeMismatch, format!("{rule}: got {found}, expected at most {most}"))
    }

    /// Fails with `rule` unless `found >= least`.
    pub fn require_at_least(
        &mut self,
        found: impl Into<Dim>,
        least: impl Into<Dim>,
        rule: &str,
    ) -> Result<()> {
        let (found, least) = (found.into(), least.into());
        if self.is_at_most(&least, &found).unwrap_or(true) {
            return Ok(());
        }
        let (found, least) = (self.show(&found), self.show(&least));
        fail(Code::ShapeMismatch, format!("{rule}: got {found}, expected at least {least}"))
    }

    /// `total / parts`, failing with `rule` if there is a remainder.
    pub fn require_multiple(
        &mut self,
        total: impl Into<Dim>,
        parts: impl Into<Dim>,
        rule: &str,
    ) -> Result<Dim> {
        let (total, parts) = (total.into(), parts.into());
        let quotient = self.floor_div(&total, &parts);
        if !self.is_equal(&quotient * &parts, &total).unwrap_or(true) {
            let (total, parts) = (self.show(&total), self.show(&parts));
            return fail(
                Code::ShapeMismatch,
                format!("{rule}: {total} is not a multiple of {parts}"),
            );
        }
        Ok(quotient)
    }

    /// The shape to which both broadcast, as in NumPy.
    pub fn broadcast_shapes(&mut self, a: &[Dim], b: &[Dim]) -> Result<Vec<Dim>> {
        let rank = a.len().max(b.len());
        let at = |shape: &[Dim], axis: usize| {
            (axis + shape.len()).checked_sub(rank).map_or(Dim::ONE, |i| shape[i].clone())
        };
        let dims = (0..rank).map(|axis| self.broadcast_dims(at(a, axis), at(b, axis)));
        dims.collect::<Option<_>>().map(Ok).unwrap_or_else(|| {
            let (a, b) = (self.show_shape(a), self.show_shape(b));
            fail(Code::ShapeMismatch, format!("shapes {a} and {b} do not broadcast together"))
        })
    }

    fn broadcast_dims(&mut self, a: Dim, b: Dim) -> Option<Dim> {
        let (a, b) = (self.resolve(&a), self.resolve(&b));
        let includes = |wide: &Dim, part: &Dim| {
            let atom = wide.symbol().map(|symbol| self.atom(symbol));
            part.is_one() || matches!(atom, Some(Atom::Broadcast(x, y)) if x == part || y == part)
        };
        if a == b || includes(&a, &b) {
            return Some(a);
        } else if includes(&b, &a) {
            return Some(b);
        }
        match (a.fixed(), b.fixed(), &self.hints) {
            (Some(_), Some(_), _) => None,
            (Some(_), None, None) => Some(a),
            (None, Some(_), None) => Some(b),
            (None, None, None) => {
                Some(self.derived(Atom::Broadcast(a, b), (0, MAX_ELEMENTS as i64)))
            }
            (.., Some(hints)) => {
                let (kept, other, guarded) = match (a.eval(hints), b.eval(hints)) {
                    (x, y) if x == y && b.fixed().is_some() => (&b, &a, &b),
                    (x, y) if x == y => (&a, &b, &a),
                    (_, 1) => (&a, &b, &Dim::ONE),
                    (1, _) => (&b, &a, &Dim::ONE),
                    _ => return None,
                };
                self.is_equal(other, guarded).ok().map(|_| self.resolve(kept))
            }
        }
    }
}
