//! What symbols stand for, their values in a run, and facts about them.

use std::ops::Index;

use smallvec::SmallVec;

use crate::{Dim, Symbol, ValueId};

/// What a symbol stands for. It uses only earlier symbols.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// The length of one axis of a value. In a run, the value is always an input.
    Axis(ValueId, usize),
    /// One element of an integer value. In a run, the value is always an input.
    Element(ValueId, usize),
    /// 0 where the divisor is.
    FloorDiv(Dim, Dim),
    /// With the divisor's sign; the dividend where the divisor is 0.
    Mod(Dim, Dim),
    Min(Dim, Dim),
    Max(Dim, Dim),
    /// A polynomial with too many terms to multiply out.
    Abbreviation(Dim),
    /// The second where the first is 1, and otherwise the first. Only made without a run.
    Broadcast(Dim, Dim),
}

impl Atom {
    /// The value of any atom but the two that are read from a tensor.
    pub(crate) fn compute(&self, sizes: &Sizes) -> Option<i64> {
        let floor_div = |a: i64, b: i64| match a.checked_div(b) {
            Some(q) => q - i64::from(a % b != 0 && (a < 0) != (b < 0)),
            None => a.saturating_mul(b),
        };
        Some(match self {
            Self::Axis(..) | Self::Element(..) => return None,
            Self::FloorDiv(a, b) => floor_div(a.eval(sizes), b.eval(sizes)),
            Self::Mod(a, b) => {
                let (a, b) = (a.eval(sizes), b.eval(sizes));
                a.wrapping_sub(floor_div(a, b).wrapping_mul(b))
            }
            Self::Min(a, b) => a.eval(sizes).min(b.eval(sizes)),
            Self::Max(a, b) => a.eval(sizes).max(b.eval(sizes)),
            Self::Abbreviation(dim) => dim.eval(sizes),
            Self::Broadcast(a, b) => if a.eval(sizes) == 1 { b } else { a }.eval(sizes),
        })
    }
}

/// A fact about sizes that must hold for a program to be right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Guard {
    Zero(Dim),
    NotZero(Dim),
    NotNegative(Dim),
}

impl Guard {
    pub fn holds(&self, sizes: &Sizes) -> bool {
        match self {
            Self::Zero(dim) => dim.eval(sizes) == 0,
            Self::NotZero(dim) => dim.eval(sizes) != 0,
            Self::NotNegative(dim) => dim.eval(sizes) >= 0,
        }
    }
}

/// The value of every symbol in one run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sizes(pub(crate) SmallVec<[i64; 12]>);

impl Sizes {
    /// The lengths of a shape in this run.
    pub fn lengths(&self, shape: &[Dim]) -> Vec<usize> {
        shape.iter().map(|dim| dim.length(self)).collect()
    }
}

impl Index<Symbol> for Sizes {
    type Output = i64;

    #[inline]
    fn index(&self, symbol: Symbol) -> &i64 {
        &self.0[symbol.index()]
    }
}
