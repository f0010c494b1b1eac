//! Reading a node's attributes.

use ge_ir::{AttrValue, Code, DataType, Tensor};

use super::Lowering;
use crate::{Result, fail};

/// A type as which an attribute can be read.
pub trait FromAttr: Sized {
    /// Reads on from "must be".
    const EXPECTED: &'static str;

    fn from_attr(value: &AttrValue) -> Option<Self>;
}

macro_rules! from_attr {
    ($($rust:ty, $expected:literal, { $($pattern:pat => $result:expr),* };)*) => {$(
        impl FromAttr for $rust {
            const EXPECTED: &'static str = $expected;

            fn from_attr(value: &AttrValue) -> Option<Self> {
                use AttrValue as A;
                match value { $($pattern => $result,)* _ => None }
            }
        }
    )*};
}

from_attr! {
    i64, "an integer", { A::Int(n) => Some(*n), A::Bool(b) => Some(i64::from(*b)) };
    usize, "an integer that is not negative", { A::Int(n) => usize::try_from(*n).ok() };
    f64, "a number", { A::Float(x) => Some(f64::from(*x)), A::Int(n) => Some(*n as f64) };
    bool, "true or false", { A::Bool(b) => Some(*b), A::Int(n) => Some(*n != 0) };
    String, "a string", { A::String(text) => Some(text.clone()) };
    Tensor, "a tensor", { A::Tensor(tensor) => Some(tensor.clone()) };
    DataType, "a data type", { A::Type(t) => Some(*t), A::Int(n) => DataType::from_api_number(*n) };
    Vec<i64>, "a list of integers", { A::ListInt(list) => Some(list.clone()), A::Int(n) => Some(vec![*n]) };
    Vec<usize>, "a list of integers that are not negative", {
        A::ListInt(list) => list.iter().map(|&n| usize::try_from(n).ok()).collect()
    };
    Vec<f64>, "a list of numbers", {
        A::ListFloat(list) => Some(list.iter().map(|&x| f64::from(x)).collect()),
        A::ListInt(list) => Some(list.iter().map(|&n| n as f64).collect())
    };
    Vec<String>, "a list of strings", { A::ListString(list) => Some(list.clone()) };
    Vec<Vec<i64>>, "a list of lists of integers", { A::ListListInt(lists) => Some(lists.clone()) };
}

impl Lowering<'_> {
    /// The attribute as set or, failing that, its default.
    pub fn attr<T: FromAttr>(&self, name: &str) -> Result<T> {
        let missing = || fail(Code::BadAttribute, format!("the attribute `{name}` is missing"));
        self.optional_attr(name)?.map_or_else(missing, Ok)
    }

    pub fn optional_attr<T: FromAttr>(&self, name: &str) -> Result<Option<T>> {
        let default = || self.def.attr(name)?.default.as_ref();
        let Some(value) = self.node.attr(name).or_else(default) else { return Ok(None) };
        match T::from_attr(value) {
            None => {
                fail(Code::BadAttribute, format!("`{name}` must be {}: got {value}", T::EXPECTED))
            }
            read => Ok(read),
        }
    }

    /// What a string attribute selects, in any letter case. Any other mode is refused by name.
    pub fn choice<T: Clone>(&self, name: &str, modes: &[(&str, T)]) -> Result<T> {
        let chosen: String = self.attr(name)?;
        if let Some((_, meaning)) =
            modes.iter().find(|(mode, _)| mode.eq_ignore_ascii_case(&chosen))
        {
            return Ok(meaning.clone());
        }
        let known: Vec<_> = modes.iter().map(|(mode, _)| format!("{mode:?}")).collect();
        let message = format!("`{name}` cannot be {chosen:?}: expected {}", known.join(" or "));
        fail(Code::Unsupported, message)
    }

    /// Refuses the attributes, by name, unless they have their defaults.
    pub fn require_defaults(&self, names: &[&str]) -> Result<()> {
        for &name in names {
            let default = self.def.attr(name).and_then(|attr| attr.default.as_ref());
            if let Some(value) = self.node.attr(name).filter(|&value| Some(value) != default) {
                return fail(Code::Unsupported, format!("`{name}={value}` cannot run here"));
            }
        }
        Ok(())
    }
}
