//! The symbols in a program's sizes, and the guards on which its lowering relied.

mod atoms;
mod requirements;

use ge_ir::SmolStr;
use ge_ir::limits::MAX_ELEMENTS;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::{Dim, Halt, Result, Symbol, ValueId};
pub use atoms::{Atom, Guard, Sizes};

/// The least and the greatest value.
type Bounds = (i64, i64);
const UNBOUNDED: Bounds = (i64::MIN, i64::MAX);

/// Whether the product of these lengths has too many terms to work with.
pub(crate) fn is_unwieldy<'d>(shape: impl IntoIterator<Item = &'d Dim>) -> bool {
    const MOST_TERMS: usize = 64;
    let terms = shape.into_iter().map(|dim| dim.terms().count().max(1));
    terms.fold(1, usize::saturating_mul) > MOST_TERMS
}

#[derive(Clone, Debug)]
struct Entry {
    atom: Atom,
    name: Option<SmolStr>,
    bounds: Bounds,
    /// What a guard has shown this symbol to equal, in earlier symbols.
    replacement: Option<Dim>,
}

/// With hints, which are the sizes of a real run, every question has an answer, and a guard
/// records it. Without them a question that the symbols leave open gives [`Halt::Unknown`].
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    entries: Vec<Entry>,
    interned: FxHashMap<Atom, Symbol>,
    hints: Option<Sizes>,
    guards: IndexSet<Guard, FxBuildHasher>,
}

impl Symbols {
    pub(crate) fn with_hints() -> Self {
        Self { hints: Some(Sizes::default()), ..Self::default() }
    }

    /// The sizes of the run that is being compiled for.
    pub fn hints(&self) -> Option<&Sizes> {
        self.hints.as_ref()
    }

    pub fn atom(&self, symbol: Symbol) -> &Atom {
        &self.entries[symbol.index()].atom
    }

    pub fn atoms(&self) -> impl ExactSizeIterator<Item = &Atom> {
        self.entries.iter().map(|entry| &entry.atom)
    }

    /// The name that the user gave a dimension.
    pub fn name(&self, symbol: Symbol) -> Option<&SmolStr> {
        self.entries[symbol.index()].name.as_ref()
    }

    pub fn guards(&self) -> impl Iterator<Item = &Guard> {
        self.guards.iter()
    }

    /// A symbol that is read from a tensor. `hint` counts only where there are hints.
    pub(crate) fn leaf(&mut self, atom: Atom, name: Option<SmolStr>, hint: i64) -> Dim {
        let is_length = matches!(atom, Atom::Axis(..));
        let bounds = if is_length { (0, MAX_ELEMENTS as i64) } else { UNBOUNDED };
        let symbol = self.intern(atom, bounds, hint);
        self.entries[symbol.index()].name = name;
        self.resolve(&symbol.into())
    }

    fn derived(&mut self, atom: Atom, bounds: Bounds) -> Dim {
        if bounds.0 == bounds.1 {
            return bounds.0.into();
        }
        let hint = self.hints.as_ref().and_then(|hints| atom.compute(hints)).unwrap_or(0);
        let symbol = self.intern(atom, bounds, hint);
        self.resolve(&symbol.into())
    }

    fn intern(&mut self, atom: Atom, bounds: Bounds, hint: i64) -> Symbol {
        *self.interned.entry(atom).or_insert_with_key(|atom| {
            self.entries.push(Entry { atom: atom.clone(), name: None, bounds, replacement: None });
            self.hints.iter_mut().for_each(|hints| hints.0.push(hint));
            Symbol(self.entries.len() as u32 - 1)
        })
    }

    /// Points the symbols at values that have moved.
    pub fn renumber(&mut self, moved: impl Fn(ValueId) -> ValueId) {
        for entry in &mut self.entries {
            if let Atom::Axis(value, _) | Atom::Element(value, _) = &mut entry.atom {
                *value = moved(*value);
            }
        }
        let numbered = self.entries.iter().zip(0..);
        self.interned = numbered.map(|(entry, i)| (entry.atom.clone(), Symbol(i))).collect();
    }

    /// The simplest form that the guards allow.
    pub fn resolve(&self, dim: &Dim) -> Dim {
        let replacement = |symbol: Symbol| self.entries[symbol.index()].replacement.as_ref();
        let mut dim = dim.clone();
        while dim.symbols().any(|symbol| replacement(symbol).is_some()) {
            dim = dim.substitute(|symbol| replacement(symbol).cloned().unwrap_or(symbol.into()));
        }
        dim
    }

    /// The least and greatest value that `dim` can have.
    pub fn bounds(&self, dim: &Dim) -> Bounds {
        let product = |(a, b): Bounds, (c, d): Bounds| {
            let corners = [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| x.saturating_mul(y));
            corners.iter().fold((i64::MAX, i64::MIN), |(lo, hi), &x| (lo.min(x), hi.max(x)))
        };
        // An end that has saturated stands for infinity, and stays so.
        let sum = |a: i64, b: i64, infinity| match a == infinity || b == infinity {
            true => infinity,
            false => a.saturating_add(b),
        };
        dim.terms().fold((0, 0), |(low, high), (coefficient, factors)| {
            let factors = factors.iter().map(|factor| self.entries[factor.index()].bounds);
            let (least, most) = factors.fold((coefficient, coefficient), product);
            (sum(low, least, i64::MIN), sum(high, most, i64::MAX))
        })
    }

    /// The same size with at most `terms` terms. What cancels in the long form no longer does.
    pub fn abbreviate(&mut self, dim: &Dim, terms: usize) -> Dim {
        match dim.terms().nth(terms) {
            Some(_) => self.derived(Atom::Abbreviation(dim.clone()), self.bounds(dim)),
            None => dim.clone(),
        }
    }

    /// Gives each length one term, if counts and strides would otherwise have too many.
    pub(crate) fn abbreviate_shape<'d>(&mut self, shape: impl IntoIterator<Item = &'d mut Dim>) {
        let shape: SmallVec<[_; 8]> = shape.into_iter().collect();
        if is_unwieldy(shape.iter().map(|dim| &**dim)) {
            shape.into_iter().for_each(|dim| *dim = self.abbreviate(dim, 1));
        }
    }

    /// Division that rounds down.
    pub fn floor_div(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.resolve(&a.into()), self.resolve(&b.into()));
        if let Some(quotient) = a.exact_div(&b) {
            return quotient;
        }
        let Some(divisor) = b.fixed() else {
            let ((least, most), smallest_divisor) = (self.bounds(&a), self.bounds(&b).0);
            let bounds = if least >= 0 && smallest_divisor >= 0 { (0, most) } else { UNBOUNDED };
            return self.derived(Atom::FloorDiv(a, b), bounds);
        };
        match divisor {
            0 => Dim::ZERO,
            ..0 => self.floor_div(-a, divisor.saturating_neg()),
            _ => {
                let (multiples, rest) = a.split_multiples(divisor);
                let (least, most) = self.bounds(&rest);
                let bounds = (least.div_euclid(divisor), most.div_euclid(divisor));
                multiples + self.derived(Atom::FloorDiv(rest, b), bounds)
            }
        }
    }

    /// Division by a positive number that rounds up.
    pub fn ceil_div(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let b = b.into();
        self.floor_div(a.into() - 1, &b) + 1
    }

    /// The remainder of [`floor_div`](Self::floor_div).
    pub fn modulo(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.resolve(&a.into()), self.resolve(&b.into()));
        let quotient = self.floor_div(&a, &b);
        let remainder = &a - quotient * &b;
        match self.bounds(&b) {
            _ if remainder.fixed().is_some() => remainder,
            (1.., most) => self.derived(Atom::Mod(a, b), (0, most - 1)),
            _ => self.derived(Atom::Mod(a, b), UNBOUNDED),
        }
    }

    pub fn min(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.resolve(&a.into()), self.resolve(&b.into()));
        let (x, y) = (self.bounds(&a), self.bounds(&b));
        match () {
            _ if self.is_provably_at_most(&a, &b) => a,
            _ if self.is_provably_at_most(&b, &a) => b,
            _ => self.derived(Atom::Min(a, b), (x.0.min(y.0), x.1.min(y.1))),
        }
    }

    pub fn max(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Dim {
        let (a, b) = (self.resolve(&a.into()), self.resolve(&b.into()));
        let (x, y) = (self.bounds(&a), self.bounds(&b));
        match () {
            _ if self.is_provably_at_most(&a, &b) => b,
            _ if self.is_provably_at_most(&b, &a) => a,
            _ => self.derived(Atom::Max(a, b), (x.0.max(y.0), x.1.max(y.1))),
        }
    }

    /// Whether `a <= b` in every run. Adds no guard.
    pub fn is_provably_at_most(&self, a: &Dim, b: &Dim) -> bool {
        let below = |small: &Dim, large: &Dim| {
            self.bounds(small).1 <= self.bounds(large).0 && self.bounds(small).1 < i64::MAX
                || self.bounds(&(large - small)).0 >= 0
        };
        let atom = |dim: &Dim| dim.symbol().map(|symbol| self.atom(symbol));
        below(a, b)
            || matches!(atom(a), Some(Atom::Min(x, y)) if below(x, b) || below(y, b))
            || matches!(atom(b), Some(Atom::Max(x, y)) if below(a, x) || below(a, y))
    }

    pub fn is_equal(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Result<bool> {
        let difference = self.resolve(&(a.into() - b.into()));
        let (least, most) = self.bounds(&difference);
        if least > 0 || most < 0 || least == most {
            return Ok(least == 0);
        }
        let equal = difference.eval(self.hints.as_ref().ok_or(Halt::Unknown)?) == 0;
        if equal {
            self.eliminate_newest_symbol(&difference);
        }
        self.guards.insert(if equal { Guard::Zero } else { Guard::NotZero }(difference));
        Ok(equal)
    }

    fn eliminate_newest_symbol(&mut self, zero: &Dim) {
        let Some(newest) = zero.symbols().max() else { return };
        let mut holding = zero.terms().filter(|(_, factors)| factors.contains(&newest));
        if let (Some((coefficient, [_])), None) = (holding.next(), holding.next()) {
            let rest = Dim::from(newest) * coefficient - zero;
            // Or the long form would come back.
            if !matches!(self.atom(newest), Atom::Abbreviation(_)) || rest.terms().count() <= 1 {
                self.entries[newest.index()].replacement = rest.exact_div(&coefficient.into());
            }
        }
    }

    pub fn is_at_most(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Result<bool> {
        let (a, b) = (self.resolve(&a.into()), self.resolve(&b.into()));
        if let (Some(a), Some(b)) = (a.fixed(), b.fixed()) {
            return Ok(a <= b);
        }
        let slack = &b - &a;
        if self.is_provably_at_most(&a, &b) {
            return Ok(true);
        } else if self.bounds(&slack).1 < 0 {
            return Ok(false);
        }
        let holds = slack.eval(self.hints.as_ref().ok_or(Halt::Unknown)?) >= 0;
        self.guards.insert(Guard::NotNegative(if holds { slack } else { -slack - 1 }));
        Ok(holds)
    }

    pub fn is_less(&mut self, a: impl Into<Dim>, b: impl Into<Dim>) -> Result<bool> {
        Ok(!self.is_at_most(b, a)?)
    }

    /// The number itself. Each new value compiles a variant, so prefer to stay symbolic.
    pub fn known(&mut self, dim: impl Into<Dim>) -> Result<i64> {
        let dim = dim.into();
        let hint = || Some(dim.eval(self.hints.as_ref()?));
        let value = dim.fixed().or_else(hint).ok_or(Halt::Unknown)?;
        self.is_equal(dim, value).map(|_| value)
    }

    /// For a message: the number in a run, and otherwise the formula.
    pub fn show(&self, dim: &Dim) -> String {
        self.hints.as_ref().map_or_else(|| self.formula(dim), |hints| dim.eval(hints).to_string())
    }

    pub fn show_shape(&self, shape: &[Dim]) -> String {
        format!("[{}]", shape.iter().map(|dim| self.show(dim)).collect::<Vec<_>>().join(", "))
    }

    /// In the user's names; `?` if a symbol has none.
    fn formula(&self, dim: &Dim) -> String {
        match dim.symbols().all(|symbol| self.name(symbol).is_some()) {
            true => self.text(dim),
            false => "?".to_owned(),
        }
    }

    /// In the user's names, and `s0`, `s1`, ... for the other symbols.
    pub fn text(&self, dim: &Dim) -> String {
        dim.text(|symbol| {
            self.name(symbol).map_or_else(|| format!("s{}", symbol.0), SmolStr::to_string)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lengths(symbols: &mut Symbols, hints: [i64; 2]) -> [Dim; 2] {
        [0, 1].map(|axis| symbols.leaf(Atom::Axis(ValueId::from_index(0), axis), None, hints[axis]))
    }

    #[test]
    fn without_a_run_only_provable_questions_are_answered() {
        let mut symbols = Symbols::default();
        let [a, b] = lengths(&mut symbols, [0, 0]);
        assert!(matches!(symbols.is_equal(&a, &b), Err(Halt::Unknown)));
        assert!(!symbols.is_equal(&a, -1).unwrap());
        assert_eq!(symbols.min(&a, i64::MAX), a);
        assert_eq!(symbols.floor_div(&a * 6 + 5, 3), &a * 2 + 1);
        assert_eq!(symbols.guards().count(), 0);
    }

    #[test]
    fn guards_reject_runs_that_would_answer_otherwise() {
        let mut symbols = Symbols::with_hints();
        let [a, b] = lengths(&mut symbols, [3, 3]);
        assert!(symbols.is_equal(&a, &b).unwrap() && symbols.is_less(&a, 5).unwrap());
        assert_eq!(symbols.resolve(&b), a);
        let accepts = |run: [i64; 2]| symbols.guards().all(|g| g.holds(&Sizes(run[..].into())));
        assert_eq!([[4, 4], [4, 3], [5, 5]].map(accepts), [true, false, false]);
    }

    #[test]
    fn division_matches_plain_arithmetic() {
        for (x, y) in (-7..8).flat_map(|x| [-3, -1, 1, 2, 5].map(|y| (x, y))) {
            let mut symbols = Symbols::with_hints();
            let [a, b] = lengths(&mut symbols, [x + 7, y + 3]);
            let quotient = (x as f64 / y as f64).floor() as i64;
            for divisor in [Dim::from(y), b - 3] {
                let found = [symbols.floor_div(&a - 7, &divisor), symbols.modulo(&a - 7, &divisor)];
                let found = found.map(|dim| dim.eval(symbols.hints().unwrap()));
                assert_eq!(found, [quotient, x - quotient * y], "{x} and {y}");
            }
        }
    }
}
