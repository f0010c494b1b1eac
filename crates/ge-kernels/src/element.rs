//! The element types that maps and reductions work on.

/// How the bytes of one element are read. A `Bool` is one byte, 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl Element {
    /// Bytes an element.
    pub const fn width(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    /// The type that holds every value of this one and has arithmetic loops of its own.
    pub const fn widened(self) -> Self {
        match self {
            Self::Bool | Self::I8 | Self::I16 | Self::U8 | Self::U16 | Self::I32 => Self::I32,
            Self::U32 | Self::I64 => Self::I64,
            Self::F16 | Self::Bf16 | Self::F32 => Self::F32,
            Self::U64 | Self::F64 => self,
        }
    }
}
