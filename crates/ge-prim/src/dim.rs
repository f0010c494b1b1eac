//! Sizes as polynomials in symbols.

use std::fmt;
use std::iter::{Product, Sum};
use std::ops::{Add, Mul, Neg, Sub};
use std::sync::Arc;

use smallvec::SmallVec;

use crate::Sizes;

/// An [`Atom`](crate::Atom)'s place in its [`Symbols`](crate::Symbols).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Summand {
    coefficient: i64,
    /// Sorted, with repeats for powers.
    factors: SmallVec<[Symbol; 4]>,
}

impl Summand {
    fn times(&self, other: &Self) -> Self {
        let mut factors = self.factors.clone();
        factors.extend_from_slice(&other.factors);
        factors.sort_unstable();
        Self { coefficient: self.coefficient.saturating_mul(other.coefficient), factors }
    }

    fn over(&self, divisor: &Self) -> Option<Self> {
        let mut factors = self.factors.clone();
        for factor in &divisor.factors {
            factors.remove(factors.iter().position(|other| other == factor)?);
        }
        let coefficient = self.coefficient.checked_div(divisor.coefficient)?;
        (self.coefficient % divisor.coefficient == 0).then_some(Self { coefficient, factors })
    }
}

/// A size, or a small integer computed from sizes.
///
/// Equal polynomials compare equal; unequal ones may still have one value in a run. Arithmetic
/// saturates, so an overflow ends as a size past every limit.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Dim(Form);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    Fixed(i64),
    /// Highest degree first.
    Terms(Arc<[Summand]>),
}

impl Dim {
    pub const ZERO: Self = Self(Form::Fixed(0));
    pub const ONE: Self = Self(Form::Fixed(1));

    /// The value, if no symbol affects it.
    pub fn fixed(&self) -> Option<i64> {
        match self.0 {
            Form::Fixed(value) => Some(value),
            Form::Terms(_) => None,
        }
    }

    pub fn is_one(&self) -> bool {
        *self == Self::ONE
    }

    /// The symbol, if that is all there is.
    pub fn symbol(&self) -> Option<Symbol> {
        match &self.0 {
            Form::Terms(terms) if terms.len() == 1 && terms[0].coefficient == 1 => {
                (terms[0].factors.len() == 1).then(|| terms[0].factors[0])
            }
            _ => None,
        }
    }

    /// Each term's coefficient and factors. Zero has none.
    pub fn terms(&self) -> impl Iterator<Item = (i64, &[Symbol])> {
        let (constant, terms) = match &self.0 {
            Form::Fixed(value) => ((*value != 0).then_some((*value, &[][..])), &[][..]),
            Form::Terms(terms) => (None, &terms[..]),
        };
        terms.iter().map(|term| (term.coefficient, &term.factors[..])).chain(constant)
    }

    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.terms().flat_map(|(_, factors)| factors.iter().copied())
    }

    /// The value in one run.
    #[inline]
    pub fn eval(&self, sizes: &Sizes) -> i64 {
        match &self.0 {
            Form::Fixed(value) => *value,
            Form::Terms(terms) => terms.iter().fold(0i64, |sum, term| {
                let values = term.factors.iter().map(|&factor| sizes[factor]);
                sum.saturating_add(values.fold(term.coefficient, i64::saturating_mul))
            }),
        }
    }

    /// The value in one run, as the length of an axis.
    #[inline]
    pub fn length(&self, sizes: &Sizes) -> usize {
        self.eval(sizes).max(0) as usize
    }

    /// The quotient, if `divisor` divides this polynomial whatever the symbols are.
    pub fn exact_div(&self, divisor: &Self) -> Option<Self> {
        const MOST_STEPS: usize = 64;
        let leading = divisor.owned_terms().next()?;
        let (mut rest, mut quotient) = (self.clone(), Vec::new());
        for _ in 0..MOST_STEPS {
            let Some(term) = rest.owned_terms().next() else {
                return Some(Self::collect(quotient));
            };
            let step = term.over(&leading)?;
            rest = &rest - Self::collect(vec![step.clone()]) * divisor;
            quotient.push(step);
        }
        None
    }

    /// `(q, r)` with `self == q * divisor + r`, where `r` keeps the terms that `divisor` does not divide.
    pub(crate) fn split_multiples(&self, divisor: i64) -> (Self, Self) {
        let (mut multiples, rest): (Vec<_>, _) =
            self.owned_terms().partition(|term| term.coefficient % divisor == 0);
        multiples.iter_mut().for_each(|term| term.coefficient /= divisor);
        (Self::collect(multiples), Self::collect(rest))
    }

    /// The polynomial with each symbol replaced.
    pub(crate) fn substitute(&self, replace: impl Fn(Symbol) -> Self) -> Self {
        self.terms()
            .map(|(coefficient, factors)| {
                factors.iter().map(|&factor| replace(factor)).product::<Self>() * coefficient
            })
            .sum()
    }

    fn owned_terms(&self) -> impl Iterator<Item = Summand> {
        self.terms().map(|(coefficient, factors)| Summand { coefficient, factors: factors.into() })
    }

    fn collect(mut terms: Vec<Summand>) -> Self {
        terms.sort_by(|a, b| (b.factors.len(), &a.factors).cmp(&(a.factors.len(), &b.factors)));
        terms.dedup_by(|next, kept| {
            let alike = next.factors == kept.factors;
            if alike {
                kept.coefficient = kept.coefficient.saturating_add(next.coefficient);
            }
            alike
        });
        terms.retain(|term| term.coefficient != 0);
        match &terms[..] {
            [] => Self::ZERO,
            [only] if only.factors.is_empty() => only.coefficient.into(),
            _ => Self(Form::Terms(terms.into())),
        }
    }

    fn plus(&self, other: &Self) -> Self {
        match (self.fixed(), other.fixed()) {
            (Some(a), Some(b)) => a.saturating_add(b).into(),
            (_, Some(0)) => self.clone(),
            _ => Self::collect(self.owned_terms().chain(other.owned_terms()).collect()),
        }
    }

    fn minus(&self, other: &Self) -> Self {
        match (self.fixed(), other.fixed()) {
            (Some(a), Some(b)) => a.saturating_sub(b).into(),
            _ if self == other => Self::ZERO,
            _ => self.plus(&-other),
        }
    }

    fn times(&self, other: &Self) -> Self {
        const MOST_TERMS: usize = 1 << 20;
        match (self.fixed(), other.fixed()) {
            (Some(a), Some(b)) => a.saturating_mul(b).into(),
            (Some(1), _) => other.clone(),
            (_, Some(1)) => self.clone(),
            _ if self.terms().count() * other.terms().count() > MOST_TERMS => i64::MAX.into(),
            _ => Self::collect(
                self.owned_terms()
                    .flat_map(|a| other.owned_terms().map(move |b| a.times(&b)))
                    .collect(),
            ),
        }
    }

    pub(crate) fn text(&self, name: impl Fn(Symbol) -> String) -> String {
        let mut text = String::new();
        for (coefficient, factors) in self.terms() {
            let size = coefficient.unsigned_abs();
            let number = (size != 1 || factors.is_empty()).then(|| size.to_string());
            let parts: Vec<_> =
                number.into_iter().chain(factors.iter().map(|&f| name(f))).collect();
            text += if coefficient < 0 {
                "-"
            } else if text.is_empty() {
                ""
            } else {
                "+"
            };
            text += &parts.join("*");
        }
        if text.is_empty() { "0".to_owned() } else { text }
    }
}

impl fmt::Debug for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(|symbol| format!("s{}", symbol.0)))
    }
}

impl From<i64> for Dim {
    fn from(value: i64) -> Self {
        Self(Form::Fixed(value))
    }
}

impl From<i32> for Dim {
    fn from(value: i32) -> Self {
        i64::from(value).into()
    }
}

impl From<usize> for Dim {
    fn from(value: usize) -> Self {
        i64::try_from(value).unwrap_or(i64::MAX).into()
    }
}

impl From<&Dim> for Dim {
    fn from(dim: &Dim) -> Self {
        dim.clone()
    }
}

impl From<Symbol> for Dim {
    fn from(symbol: Symbol) -> Self {
        Self(Form::Terms([Summand { coefficient: 1, factors: [symbol][..].into() }].into()))
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident $inner:ident),*) => {$(
        impl<T: Into<Dim>> $operator<T> for Dim {
            type Output = Dim;
            fn $method(self, other: T) -> Dim { self.$inner(&other.into()) }
        }
        impl<T: Into<Dim>> $operator<T> for &Dim {
            type Output = Dim;
            fn $method(self, other: T) -> Dim { self.$inner(&other.into()) }
        }
    )*};
}
arithmetic!(Add add plus, Sub sub minus, Mul mul times);

impl Neg for &Dim {
    type Output = Dim;

    fn neg(self) -> Dim {
        self.times(&Dim::from(-1))
    }
}

impl Neg for Dim {
    type Output = Dim;

    fn neg(self) -> Dim {
        -&self
    }
}

impl<T: Into<Dim>> Sum<T> for Dim {
    fn sum<I: Iterator<Item = T>>(dims: I) -> Self {
        let mut terms = Vec::new();
        dims.for_each(|dim| terms.extend(dim.into().owned_terms()));
        Self::collect(terms)
    }
}

impl<T: Into<Dim>> Product<T> for Dim {
    fn product<I: Iterator<Item = T>>(dims: I) -> Self {
        dims.fold(Self::ONE, |product, dim| product * dim)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polynomials_have_one_form_and_divide_exactly() {
        let [a, b] = [0, 1].map(|i| Dim::from(Symbol(i)));
        assert_eq!((&a + &b) * (&a - &b), &a * &a - &b * &b);
        assert_eq!((&a + 1) - &a, Dim::ONE);
        assert_eq!(((&a + &b) * &a * 12).exact_div(&((&b + &a) * 4)), Some(&a * 3));
        assert_eq!((&a * &b + 1).exact_div(&a), None);
        assert_eq!(a.exact_div(&Dim::ZERO), None);
    }
}
