//! Which instruction set the kernels use.

use std::sync::OnceLock;

/// An instruction set that kernels are compiled for, from the least to the most capable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isa {
    Portable,
    Neon,
    /// AVX2 with FMA and F16C.
    Avx2,
    /// AVX-512 F, BW, DQ and VL.
    Avx512,
    /// AVX-512 with the int8 dot product.
    Avx512Vnni,
}

const CAP_VARIABLE: &str = "GE_RS_ISA";

impl Isa {
    const ALL: [Isa; 5] = [Isa::Portable, Isa::Neon, Isa::Avx2, Isa::Avx512, Isa::Avx512Vnni];

    /// The best set that the processor has and `GE_RS_ISA` allows. It never changes within a
    /// process, because packed weights are laid out for it.
    #[inline]
    pub fn active() -> Isa {
        static ACTIVE: OnceLock<Isa> = OnceLock::new();
        *ACTIVE.get_or_init(|| {
            let cap = Isa::cap().unwrap_or(Isa::Portable);
            Isa::available().filter(|isa| *isa <= cap).max().unwrap_or(Isa::Portable)
        })
    }

    /// The cap that `GE_RS_ISA` sets, or a message for the user if it names no instruction set.
    pub fn cap() -> Result<Isa, String> {
        let value = std::env::var_os(CAP_VARIABLE).unwrap_or_default();
        let value = value.to_string_lossy();
        let name = value.trim();
        if name.is_empty() {
            return Ok(Isa::Avx512Vnni);
        }
        Isa::ALL.into_iter().find(|isa| isa.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = Isa::ALL.map(Isa::name).join(", ");
            format!("{CAP_VARIABLE} is {name:?}: expected one of {names}")
        })
    }

    /// Every set that this processor can run.
    pub fn available() -> impl Iterator<Item = Isa> {
        Isa::ALL.into_iter().filter(|isa| isa.is_supported())
    }

    /// The spelling that `GE_RS_ISA` takes.
    pub fn name(self) -> &'static str {
        match self {
            Isa::Portable => "portable",
            Isa::Neon => "neon",
            Isa::Avx2 => "avx2",
            Isa::Avx512 => "avx512",
            Isa::Avx512Vnni => "avx512vnni",
        }
    }

    /// How many `f32` a vector holds.
    #[inline]
    pub fn lanes(self) -> usize {
        match self {
            Isa::Portable | Isa::Neon => 4,
            Isa::Avx2 => 8,
            Isa::Avx512 | Isa::Avx512Vnni => 16,
        }
    }

    fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use std::arch::is_x86_feature_detected as has;
        match self {
            Isa::Portable => true,
            Isa::Neon => cfg!(target_arch = "aarch64"),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => has!("avx2") && has!("fma") && has!("f16c"),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => {
                Isa::Avx2.is_supported()
                    && has!("avx512f")
                    && has!("avx512bw")
                    && has!("avx512dq")
                    && has!("avx512vl")
            }
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512Vnni => Isa::Avx512.is_supported() && has!("avx512vnni"),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }
}
