//! The element types that maps and reductions work on.

/// How the bytes of one element are read. A `Bool` is one byte, 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementType {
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

impl ElementType {
    /// Bytes an element.
    pub const fn width(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    pub const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16)
    }

    /// Whether this is an integer type with negative values.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The type that holds every value of this one, and computes what this one has no loop for.
    pub const fn widened(self) -> Self {
        match self {
            Self::Bool => Self::U8,
            Self::I8 | Self::I16 | Self::U8 | Self::U16 | Self::I32 => Self::I32,
            Self::U32 | Self::I64 => Self::I64,
            Self::F16 | Self::Bf16 | Self::F32 => Self::F32,
            Self::U64 | Self::F64 => self,
        }
    }
}

/// A float of 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    F16,
    Bf16,
}

impl Half {
    pub const fn of(element: ElementType) -> Option<Self> {
        match element {
            ElementType::F16 => Some(Self::F16),
            ElementType::Bf16 => Some(Self::Bf16),
            _ => None,
        }
    }

    pub const fn element(self) -> ElementType {
        match self {
            Self::F16 => ElementType::F16,
            Self::Bf16 => ElementType::Bf16,
        }
    }
}

/// Evaluates an expression with `$type` naming the unsigned integer of `$width` bytes.
macro_rules! by_width {
    ($width:expr, $type:ident => $value:expr) => {
        match $width {
            1 => $crate::element::by_width!(@ u8, $type, $value),
            2 => $crate::element::by_width!(@ u16, $type, $value),
            4 => $crate::element::by_width!(@ u32, $type, $value),
            8 => $crate::element::by_width!(@ u64, $type, $value),
            width => unreachable!("no element is {width} bytes wide"),
        }
    };
    (@ $meaning:ty, $type:ident, $value:expr) => {{
        type $type = $meaning;
        $value
    }};
}
pub(crate) use by_width;

/// Evaluates an expression with `$type` naming an integer element's type. A `Bool` is a `u8`.
macro_rules! by_integer {
    ($element:expr, $type:ident => $value:expr) => {
        match $element {
            $crate::ElementType::I8 => $crate::element::by_width!(@ i8, $type, $value),
            $crate::ElementType::I16 => $crate::element::by_width!(@ i16, $type, $value),
            $crate::ElementType::I32 => $crate::element::by_width!(@ i32, $type, $value),
            $crate::ElementType::I64 => $crate::element::by_width!(@ i64, $type, $value),
            unsigned => $crate::element::by_width!(unsigned.width(), $type => $value),
        }
    };
}
pub(crate) use by_integer;
