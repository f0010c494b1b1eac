//! Type lists. No compiler ever checked them, so only the names in them count.

use ge_ir::DataType::{self, *};
use ge_ir::{OpDef, SmolStr, TypeSet};
use rustc_hash::FxHashMap;

use super::Problem;
use super::lexer::{Token, TokenKind};

const QUANTIZED: TypeSet = TypeSet::of(&[QInt8, QInt16, QInt32, QUInt8, QUInt16]);

/// The named groups of types. Each that has float16 has bfloat16 too.
pub(crate) const GROUPS: [(&str, TypeSet); 14] = [
    ("ALL", TypeSet::ANY),
    ("BasicType", TypeSet::NUMBERS_OR_COMPLEX.union(QUANTIZED)),
    ("ComplexDataType", TypeSet::COMPLEX),
    ("FLOAT", TypeSet::of(&[Float16, BFloat16, Float32])),
    ("FloatingDataType", TypeSet::FLOATS),
    ("IndexNumberType", TypeSet::of(&[Int32, Int64])),
    ("IntegerDataType", TypeSet::INTEGERS),
    ("NumberType", TypeSet::NUMBERS_OR_COMPLEX.union(TypeSet::of(&[QInt8, QInt32, QUInt8]))),
    ("OrdinaryType", TypeSet::NUMBERS_OR_COMPLEX.union(TypeSet::BOOL)),
    ("QuantifiedType", QUANTIZED),
    ("RealNumberType", TypeSet::NUMBERS),
    ("SignedDataType", TypeSet::SIGNED),
    ("UnaryDataType", TypeSet::FLOATS_OR_COMPLEX),
    ("UnsignedDataType", TypeSet::UNSIGNED),
];

/// Corrects the misspellings that real headers hold.
pub(super) fn intended(name: &str) -> &str {
    match name {
        "DT_FLOAT32" | "float32" => "DT_FLOAT",
        "DT_BFLOAT16" | "DT_B16" => "DT_BF16",
        "DT_FLOAT64" => "DT_DOUBLE",
        "float16" => "DT_FLOAT16",
        "DI_UINT16" => "DT_UINT16",
        "DT_RESOURSE" => "DT_RESOURCE",
        "REALNUMBERTYPE" => "RealNumberType",
        _ => name,
    }
}

fn members(name: &str) -> Option<TypeSet> {
    let group = || GROUPS.iter().find(|(group, _)| *group == name).map(|(_, types)| *types);
    DataType::from_name(name).map(|data_type| TypeSet::of(&[data_type])).or_else(group)
}

/// A prototype's lists as written, one for each of its ports and symbols.
#[derive(Default)]
pub(super) struct Lists<'a> {
    pub inputs: Vec<&'a [Token<'a>]>,
    pub outputs: Vec<&'a [Token<'a>]>,
    pub symbols: Vec<&'a [Token<'a>]>,
}

impl Lists<'_> {
    /// Runs at the prototype's end, because a symbol may be defined after its use.
    pub fn resolve(&self, op: &mut OpDef, problems: &mut Vec<Problem>) {
        let mut symbols: FxHashMap<SmolStr, TypeSet> =
            op.type_symbols.iter().map(|symbol| (symbol.name.clone(), TypeSet::ANY)).collect();
        let mut definitions: Vec<_> = op.type_symbols.iter_mut().zip(&self.symbols).collect();
        definitions.sort_by_key(|(symbol, _)| symbol.promotes);
        for (symbol, list) in definitions {
            let (names, types) = read(list, &symbols, problems);
            symbol.type_names = names;
            symbols.insert(symbol.name.clone(), types);
        }
        let ports = op.inputs.iter_mut().chain(&mut op.outputs);
        for (port, list) in ports.zip(self.inputs.iter().chain(&self.outputs)) {
            (port.type_names, port.types) = read(list, &symbols, problems);
        }
    }
}

/// The names in a list, and their types. A list with no known name allows any type.
fn read(
    list: &[Token],
    symbols: &FxHashMap<SmolStr, TypeSet>,
    problems: &mut Vec<Problem>,
) -> (Vec<SmolStr>, TypeSet) {
    let (mut names, mut types) = (Vec::<SmolStr>::new(), TypeSet::EMPTY);
    for token in list.iter().filter(|token| matches!(token.kind, TokenKind::Name | TokenKind::Text))
    {
        let written = token.text.trim_matches('"');
        if matches!(written, "ge" | "DataType" | "TensorType" | "ListTensorType" | "Promote") {
            continue;
        }
        let symbol = symbols.get(written).copied();
        let name = if symbol.is_some() { written } else { intended(written) };
        let Some(found) = symbol.or_else(|| members(name)) else {
            let message = match token.kind {
                TokenKind::Text => format!("no DATATYPE clause defines the type symbol `{name}`"),
                _ => format!("unknown type `{name}`"),
            };
            problems.push(Problem::warning(token.span(), format!("{message}, so it is left out")));
            continue;
        };
        types = types.union(found);
        if !names.iter().any(|seen| seen == name) {
            names.push(name.into());
        }
    }
    (names, if types.is_empty() { TypeSet::ANY } else { types })
}
