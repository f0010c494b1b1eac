//! Tensor layouts.

use std::fmt;

/// A layout, as GE's number: the format in bits 0 to 7 and a sub-format in bits 8 to 23.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format(pub u32);

macro_rules! formats {
    ($($constant:ident = $number:literal, $name:literal;)*) => {
        impl Format {
            $(pub const $constant: Self = Self($number);)*

            /// Every named format, with its name less the prefix `FORMAT_`.
            pub const NAMED: &[(Self, &str)] = &[$((Self::$constant, $name),)*];
        }
    };
}

formats! {
    NCHW = 0, "NCHW";
    NHWC = 1, "NHWC";
    ND = 2, "ND";
    NC1HWC0 = 3, "NC1HWC0";
    FRACTAL_Z = 4, "FRACTAL_Z";
    NC1C0HWPAD = 5, "NC1C0HWPAD";
    NHWC1C0 = 6, "NHWC1C0";
    FSR_NCHW = 7, "FSR_NCHW";
    FRACTAL_DECONV = 8, "FRACTAL_DECONV";
    C1HWNC0 = 9, "C1HWNC0";
    FRACTAL_DECONV_TRANSPOSE = 10, "FRACTAL_DECONV_TRANSPOSE";
    FRACTAL_DECONV_SP_STRIDE_TRANS = 11, "FRACTAL_DECONV_SP_STRIDE_TRANS";
    NC1HWC0_C04 = 12, "NC1HWC0_C04";
    FRACTAL_Z_C04 = 13, "FRACTAL_Z_C04";
    CHWN = 14, "CHWN";
    FRACTAL_DECONV_SP_STRIDE8_TRANS = 15, "FRACTAL_DECONV_SP_STRIDE8_TRANS";
    HWCN = 16, "HWCN";
    NC1KHKWHWC0 = 17, "NC1KHKWHWC0";
    BN_WEIGHT = 18, "BN_WEIGHT";
    FILTER_HWCK = 19, "FILTER_HWCK";
    HASHTABLE_LOOKUP_LOOKUPS = 20, "HASHTABLE_LOOKUP_LOOKUPS";
    HASHTABLE_LOOKUP_KEYS = 21, "HASHTABLE_LOOKUP_KEYS";
    HASHTABLE_LOOKUP_VALUE = 22, "HASHTABLE_LOOKUP_VALUE";
    HASHTABLE_LOOKUP_OUTPUT = 23, "HASHTABLE_LOOKUP_OUTPUT";
    HASHTABLE_LOOKUP_HITS = 24, "HASHTABLE_LOOKUP_HITS";
    C1HWNCOC0 = 25, "C1HWNCoC0";
    MD = 26, "MD";
    NDHWC = 27, "NDHWC";
    FRACTAL_ZZ = 28, "FRACTAL_ZZ";
    FRACTAL_NZ = 29, "FRACTAL_NZ";
    NCDHW = 30, "NCDHW";
    DHWCN = 31, "DHWCN";
    NDC1HWC0 = 32, "NDC1HWC0";
    FRACTAL_Z_3D = 33, "FRACTAL_Z_3D";
    CN = 34, "CN";
    NC = 35, "NC";
    DHWNC = 36, "DHWNC";
    FRACTAL_Z_3D_TRANSPOSE = 37, "FRACTAL_Z_3D_TRANSPOSE";
    FRACTAL_ZN_LSTM = 38, "FRACTAL_ZN_LSTM";
    FRACTAL_Z_G = 39, "FRACTAL_Z_G";
    RESERVED = 40, "RESERVED";
    ALL = 41, "ALL";
    NULL = 42, "NULL";
    NCL = 47, "NCL";
    FRACTAL_NZ_C0_16 = 50, "FRACTAL_NZ_C0_16";
    FRACTAL_NZ_C0_2 = 52, "FRACTAL_NZ_C0_2";
    FRACTAL_NZ_C0_4 = 53, "FRACTAL_NZ_C0_4";
    FRACTAL_NZ_C0_8 = 54, "FRACTAL_NZ_C0_8";
}

impl Format {
    /// The format without its sub-format.
    pub const fn primary(self) -> Self {
        Self(self.0 & 0xff)
    }

    pub const fn sub_format(self) -> u32 {
        (self.0 >> 8) & 0xffff
    }

    /// Whether it says anything of a tensor's axes.
    pub fn is_label(self) -> bool {
        !matches!(self, Self::ND | Self::RESERVED | Self::ALL | Self::NULL)
    }

    /// Whether it has a batch axis, a channel axis, and spatial axes on one side of the channels.
    pub fn is_image(self) -> bool {
        matches!(self, Self::NCL | Self::NCHW | Self::NCDHW | Self::NHWC | Self::NDHWC)
    }

    /// An image's layout with the channels on the same side at that rank, if one has a name.
    /// Any other format stays as it is.
    pub fn with_rank(self, rank: usize) -> Option<Self> {
        let is_last = matches!(self, Self::NHWC | Self::NDHWC);
        match rank {
            _ if !self.is_image() => Some(self),
            3 if self == Self::NCL => Some(self),
            4 => Some(if is_last { Self::NHWC } else { Self::NCHW }),
            5 => Some(if is_last { Self::NDHWC } else { Self::NCDHW }),
            _ => None,
        }
    }

    /// Whether it is a plain layout with a letter for each of that many axes.
    pub fn fits(self, rank: usize) -> bool {
        let is_plain = |name: &str| name.chars().all(|letter| "NCDHWL".contains(letter));
        self.name().is_some_and(|name| name.len() == rank && is_plain(name))
    }

    /// The name of the primary format, less the prefix `FORMAT_`.
    pub fn name(self) -> Option<&'static str> {
        Self::NAMED.iter().find(|(format, _)| *format == self.primary()).map(|&(_, name)| name)
    }

    /// The inverse of [`name`](Self::name), in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMED
            .iter()
            .find(|(_, known)| known.eq_ignore_ascii_case(name))
            .map(|&(format, _)| format)
    }
}

impl Default for Format {
    fn default() -> Self {
        Self::ND
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.name(), self.sub_format()) {
            (Some(name), 0) => f.pad(name),
            (Some(name), sub_format) => write!(f, "{name}:{sub_format}"),
            (None, _) => write!(f, "{}", self.0),
        }
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
