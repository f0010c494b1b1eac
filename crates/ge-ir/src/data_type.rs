//! Element types, and sets of them.

use std::fmt;

macro_rules! data_types {
    ($($variant:ident = $api:literal, $ir:literal, $bits:literal, $name:literal;)*) => {
        /// The type of a tensor's elements. The discriminant is GE's API number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum DataType { $(#[doc = concat!("`", $name, "`")] $variant = $api,)* }

        impl DataType {
            /// Every type that GE names, and the [few](TypeSet::FOREIGN) that only ONNX does.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// GE's name, such as `DT_FLOAT`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// The number that a saved tensor descriptor uses.
            #[doc(hidden)]
            pub const fn ir_number(self) -> i32 {
                match self { $(Self::$variant => $ir,)* }
            }

            /// The width of one element; 0 where it has no fixed width.
            pub const fn bits(self) -> usize {
                match self { $(Self::$variant => $bits,)* }
            }
        }
    };
}

data_types! {
    Float32 = 0, 1, 32, "DT_FLOAT";
    Float16 = 1, 2, 16, "DT_FLOAT16";
    Int8 = 2, 3, 8, "DT_INT8";
    Int32 = 3, 7, 32, "DT_INT32";
    UInt8 = 4, 4, 8, "DT_UINT8";
    Int16 = 6, 5, 16, "DT_INT16";
    UInt16 = 7, 6, 16, "DT_UINT16";
    UInt32 = 8, 9, 32, "DT_UINT32";
    Int64 = 9, 8, 64, "DT_INT64";
    UInt64 = 10, 10, 64, "DT_UINT64";
    Float64 = 11, 12, 64, "DT_DOUBLE";
    Bool = 12, 11, 8, "DT_BOOL";
    String = 13, 13, 0, "DT_STRING";
    DualSubInt8 = 14, 14, 8, "DT_DUAL_SUB_INT8";
    DualSubUInt8 = 15, 15, 8, "DT_DUAL_SUB_UINT8";
    Complex64 = 16, 16, 64, "DT_COMPLEX64";
    Complex128 = 17, 17, 128, "DT_COMPLEX128";
    QInt8 = 18, 18, 8, "DT_QINT8";
    QInt16 = 19, 19, 16, "DT_QINT16";
    QInt32 = 20, 20, 32, "DT_QINT32";
    QUInt8 = 21, 21, 8, "DT_QUINT8";
    QUInt16 = 22, 22, 16, "DT_QUINT16";
    Resource = 23, 23, 0, "DT_RESOURCE";
    StringRef = 24, 24, 0, "DT_STRING_REF";
    Dual = 25, 25, 40, "DT_DUAL";
    Variant = 26, 26, 0, "DT_VARIANT";
    BFloat16 = 27, 27, 16, "DT_BF16";
    Undefined = 28, 0, 0, "DT_UNDEFINED";
    Int4 = 29, 28, 4, "DT_INT4";
    UInt1 = 30, 29, 1, "DT_UINT1";
    Int2 = 31, 30, 2, "DT_INT2";
    UInt2 = 32, 31, 2, "DT_UINT2";
    Complex32 = 33, 32, 32, "DT_COMPLEX32";
    HiFloat8 = 34, 33, 8, "DT_HIFLOAT8";
    Float8E5M2 = 35, 34, 8, "DT_FLOAT8_E5M2";
    Float8E4M3Fn = 36, 35, 8, "DT_FLOAT8_E4M3FN";
    Float8E8M0 = 37, 36, 8, "DT_FLOAT8_E8M0";
    Float6E3M2 = 38, 37, 6, "DT_FLOAT6_E3M2";
    Float6E2M3 = 39, 38, 6, "DT_FLOAT6_E2M3";
    Float4E2M1 = 40, 39, 4, "DT_FLOAT4_E2M1";
    Float4E1M2 = 41, 40, 4, "DT_FLOAT4_E1M2";
    UInt4 = 60, 60, 4, "DT_UINT4";
    Float8E4M3FnUz = 61, 61, 8, "DT_FLOAT8_E4M3FNUZ";
    Float8E5M2FnUz = 62, 62, 8, "DT_FLOAT8_E5M2FNUZ";
}

impl DataType {
    /// The number that attributes and programs use.
    pub const fn api_number(self) -> i64 {
        self as i64
    }

    pub fn from_api_number(number: i64) -> Option<Self> {
        Self::ALL.iter().copied().find(|t| t.api_number() == number)
    }

    #[doc(hidden)]
    pub fn from_ir_number(number: i32) -> Option<Self> {
        Self::ALL.iter().copied().find(|t| t.ir_number() == number)
    }

    /// The inverse of [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|t| t.name() == name)
    }

    /// The bytes of one element, rounded up.
    pub const fn size(self) -> usize {
        self.bits().div_ceil(8)
    }

    pub const fn is_float(self) -> bool {
        TypeSet::FLOATS.contains(self)
    }

    pub const fn is_integer(self) -> bool {
        TypeSet::INTEGERS.contains(self)
    }

    pub const fn is_unsigned(self) -> bool {
        TypeSet::UNSIGNED.contains(self)
    }

    pub const fn is_complex(self) -> bool {
        TypeSet::COMPLEX.contains(self)
    }

    /// The type of the two parts of a complex number. Any other type is its own.
    #[doc(hidden)]
    pub const fn part(self) -> Self {
        match self {
            Self::Complex64 => Self::Float32,
            Self::Complex128 => Self::Float64,
            _ => self,
        }
    }

    /// The complex type that this one is promoted to.
    #[doc(hidden)]
    pub const fn complex(self) -> Self {
        if matches!(self.part(), Self::Float64) { Self::Complex128 } else { Self::Complex64 }
    }

    /// Whether graphs can compute in this type here.
    #[doc(hidden)]
    pub const fn is_runnable(self) -> bool {
        TypeSet::RUNNABLE.contains(self)
    }

    #[doc(hidden)]
    pub const fn is_coded(self) -> bool {
        TypeSet::CODED.contains(self)
    }

    /// The byte that holds one element of a coded type.
    #[doc(hidden)]
    pub const fn code(self) -> Self {
        if matches!(self, Self::Int4 | Self::Int2) { Self::Int8 } else { Self::UInt8 }
    }

    /// The largest finite value of a coded float type.
    #[doc(hidden)]
    pub const fn largest_float(self) -> Option<f64> {
        match self {
            Self::Float4E2M1 => Some(6.0),
            Self::Float8E4M3FnUz => Some(240.0),
            Self::Float8E4M3Fn => Some(448.0),
            Self::Float8E5M2 | Self::Float8E5M2FnUz => Some(57344.0),
            Self::Float8E8M0 => Some((1u128 << 127) as f64),
            _ => None,
        }
    }

    /// The least and greatest value of an integer type or of bool.
    #[doc(hidden)]
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        match self {
            Self::Bool => Some((0, 1)),
            _ if self.is_unsigned() || matches!(self, Self::UInt4 | Self::UInt2) => {
                Some((0, (1 << self.bits()) - 1))
            }
            _ if self.is_integer() || matches!(self, Self::Int4 | Self::Int2) => {
                Some((-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1))
            }
            _ => None,
        }
    }

    /// The common type of two operands, by PyTorch's rules. No type holds both uint64 and a signed integer.
    #[doc(hidden)]
    pub fn promote(self, other: Self) -> Option<Self> {
        let wider = if self.bits() >= other.bits() { self } else { other };
        match (self, other) {
            _ if self == other => Some(self),
            _ if !self.is_runnable() || !other.is_runnable() => None,
            _ if self.is_complex() || other.is_complex() => {
                self.part().promote(other.part()).map(Self::complex)
            }
            (Self::Bool, t) | (t, Self::Bool) => Some(t),
            (Self::Float16, Self::BFloat16) | (Self::BFloat16, Self::Float16) => {
                Some(Self::Float32)
            }
            _ if self.is_float() != other.is_float() => {
                Some(if self.is_float() { self } else { other })
            }
            _ if self.is_unsigned() == other.is_unsigned() => Some(wider),
            _ => {
                let needed = |t: Self| t.bits() + usize::from(t.is_unsigned());
                let bits = needed(self).max(needed(other));
                [Self::Int16, Self::Int32, Self::Int64].into_iter().find(|t| t.bits() >= bits)
            }
        }
    }
}

/// NumPy's name, such as `float32`.
impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Float32 => f.pad("float32"),
            Self::Float64 => f.pad("float64"),
            Self::BFloat16 => f.pad("bfloat16"),
            _ => f.pad(&self.name()["DT_".len()..].to_ascii_lowercase()),
        }
    }
}

/// A set of data types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TypeSet(u64);

impl TypeSet {
    pub const EMPTY: Self = Self(0);
    pub const ANY: Self = Self::of(DataType::ALL);
    pub const BOOL: Self = Self::of(&[DataType::Bool]);
    pub const FLOATS: Self =
        Self::of(&[DataType::Float16, DataType::BFloat16, DataType::Float32, DataType::Float64]);
    pub const SIGNED: Self =
        Self::of(&[DataType::Int8, DataType::Int16, DataType::Int32, DataType::Int64]);
    pub const UNSIGNED: Self =
        Self::of(&[DataType::UInt8, DataType::UInt16, DataType::UInt32, DataType::UInt64]);
    pub const INTEGERS: Self = Self::SIGNED.union(Self::UNSIGNED);
    pub const NUMBERS: Self = Self::INTEGERS.union(Self::FLOATS);
    pub const COMPLEX: Self = Self::of(&[DataType::Complex64, DataType::Complex128]);
    pub const FLOATS_OR_COMPLEX: Self = Self::FLOATS.union(Self::COMPLEX);
    pub const NUMBERS_OR_COMPLEX: Self = Self::NUMBERS.union(Self::COMPLEX);
    /// The types that have an order, and for which there are kernels.
    pub const REAL: Self = Self::NUMBERS.union(Self::BOOL);
    pub const RUNNABLE: Self = Self::REAL.union(Self::COMPLEX);
    pub const BYTES: Self = Self::of(&[DataType::Int8, DataType::UInt8]);
    pub const CODED_INTEGERS: Self =
        Self::of(&[DataType::Int4, DataType::UInt4, DataType::Int2, DataType::UInt2]);
    /// The small types that are stored, moved and cast, but not computed in.
    pub const CODED: Self = Self::CODED_INTEGERS.union(Self::FOREIGN).union(Self::of(&[
        DataType::Float8E5M2,
        DataType::Float8E4M3Fn,
        DataType::Float8E8M0,
        DataType::Float4E2M1,
    ]));
    /// The types that GE lacks. Their numbers are this project's own.
    pub const FOREIGN: Self =
        Self::of(&[DataType::UInt4, DataType::Float8E4M3FnUz, DataType::Float8E5M2FnUz]);

    pub const fn of(types: &[DataType]) -> Self {
        let (mut bits, mut i) = (0, 0);
        while i < types.len() {
            bits |= 1 << types[i] as u8;
            i += 1;
        }
        Self(bits)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn contains(self, data_type: DataType) -> bool {
        self.0 & (1 << data_type as u8) != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn is_subset(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// The member of a set that has exactly one.
    pub fn only(self) -> Option<DataType> {
        self.iter().next().filter(|_| self.0.is_power_of_two())
    }

    pub fn iter(self) -> impl Iterator<Item = DataType> {
        DataType::ALL.iter().copied().filter(move |&t| self.contains(t))
    }
}

impl FromIterator<DataType> for TypeSet {
    fn from_iter<I: IntoIterator<Item = DataType>>(types: I) -> Self {
        types.into_iter().fold(Self::EMPTY, |set, t| set.union(Self::of(&[t])))
    }
}

/// Reads on from "must be", as in "an integer type".
impl fmt::Display for TypeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::FLOATS => f.write_str("a floating-point type"),
            Self::INTEGERS => f.write_str("an integer type"),
            Self::FLOATS_OR_COMPLEX => f.write_str("a floating-point type or a complex one"),
            Self::NUMBERS => f.write_str("a real numeric type"),
            Self::NUMBERS_OR_COMPLEX => f.write_str("a numeric type"),
            Self::REAL => f.write_str("a real numeric type or bool"),
            Self::RUNNABLE => f.write_str("a numeric type or bool"),
            _ => f.write_str(&self.iter().map(|t| t.to_string()).collect::<Vec<_>>().join(" or ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::DataType::*;

    #[test]
    fn promotion_follows_pytorch() {
        for (a, b, common) in [
            (Int64, Float32, Some(Float32)),
            (Int64, Float16, Some(Float16)),
            (Float16, BFloat16, Some(Float32)),
            (UInt8, Int8, Some(Int16)),
            (UInt8, Int32, Some(Int32)),
            (Bool, UInt8, Some(UInt8)),
            (UInt64, Int8, None),
            (Complex64, Int64, Some(Complex64)),
            (Complex64, Float64, Some(Complex128)),
        ] {
            assert_eq!((a.promote(b), b.promote(a)), (common, common), "{a} and {b}");
        }
    }
}
