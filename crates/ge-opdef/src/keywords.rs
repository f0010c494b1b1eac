//! The languages that functions are generated in, and the names that each reserves.

use std::sync::LazyLock;

use ge_ir::{SmolStr, format_smolstr};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    Rust,
    /// C and C++, since a C header is also read as C++.
    C,
}

const PYTHON: &str = "False None True __debug__ and as assert async await break class continue def \
    del elif else except finally for from global if import in is lambda nonlocal not or pass raise \
    return try while with yield";

const RUST: &str = "Err None Ok Self Some _ abstract as async await become box break const continue \
    crate do dyn else enum extern false final fn for gen if impl in let loop macro match mod move \
    mut override priv pub ref return self static struct super trait true try type typeof unsafe \
    unsized use virtual where while yield";

/// With the macros and type names of the standard headers.
const C: &str = "EOF I NULL alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char16_t char32_t char8_t class co_await co_return co_yield compl complex concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum errno explicit export extern false float for friend goto if inline int \
    int64_t linux long mutable namespace new noexcept not not_eq nullptr operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed size_t sizeof \
    static static_assert static_cast stderr stdin stdout struct switch template this thread_local \
    throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile \
    wchar_t while xor xor_eq";

impl Language {
    pub fn is_keyword(self, name: &str) -> bool {
        static WORDS: LazyLock<[FxHashSet<&str>; 3]> =
            LazyLock::new(|| [PYTHON, RUST, C].map(|words| words.split(' ').collect()));
        WORDS[self as usize].contains(name)
    }
}

/// Issues names that are legal and distinct within one scope.
pub(crate) struct Names {
    language: Language,
    taken: FxHashSet<SmolStr>,
}

impl Names {
    pub fn new(language: Language, reserved: &[&str]) -> Self {
        Self { language, taken: reserved.iter().copied().map(SmolStr::from).collect() }
    }

    /// `wanted`, with as many trailing underscores as make it free.
    pub fn issue(&mut self, wanted: &str) -> SmolStr {
        let mut name = SmolStr::from(wanted);
        while self.language.is_keyword(&name) || !self.taken.insert(name.clone()) {
            name = format_smolstr!("{name}_");
        }
        name
    }
}
