//! Evaluates an attribute's default, which is a C++ constant expression.

use ge_ir::limits::MAX_NESTING;
use ge_ir::{AttrType, AttrValue, DataType, Format, NamedAttrs};

use super::lexer::{Token, TokenKind};
use super::{Parsed, Problem, types};

#[derive(Clone)]
enum Evaluated {
    Int(i128),
    Float(f64),
    Type(DataType),
    Text(Vec<u8>),
    List(Vec<Evaluated>),
}

/// The value of `tokens` as an attribute. No tokens give zero, as they do in C++, and an empty
/// `Tensor()` has no value.
pub(super) fn default(tokens: &[Token], attr_type: AttrType) -> Parsed<Option<AttrValue>> {
    let Some(last) = tokens.last() else {
        return Ok(Evaluated::List(Vec::new()).attribute(attr_type));
    };
    let mut reader = ExpressionReader { tokens, last, depth: 0 };
    let value = reader.binary(0)?;
    if let Some(extra) = reader.tokens.first() {
        return Err(Problem::expected("`)`", extra));
    }
    if attr_type == AttrType::Tensor && value.is_empty() {
        return Ok(None);
    }
    let message = || format!("this default is not a value of type {attr_type}");
    let converted = value.attribute(attr_type).map(Some);
    converted.ok_or_else(|| Problem::error(tokens[0].start..last.span().end, message()))
}

impl Evaluated {
    fn is_empty(&self) -> bool {
        matches!(self, Self::List(items) if items.is_empty())
    }

    /// Braces around a single value change nothing, and empty ones give zero.
    fn scalar(&self) -> &Self {
        match self {
            Self::List(items) if items.len() < 2 => {
                items.first().map_or(&Self::Int(0), Self::scalar)
            }
            other => other,
        }
    }

    fn integer(&self) -> Option<i128> {
        match *self.scalar() {
            Self::Int(value) => Some(value),
            Self::Float(value) => value.is_finite().then_some(value as i128),
            Self::Type(data_type) => Some(data_type.api_number().into()),
            _ => None,
        }
    }

    fn real(&self) -> Option<f64> {
        match *self.scalar() {
            Self::Float(value) => Some(value),
            _ => self.integer().map(|value| value as f64),
        }
    }

    fn int(&self) -> Option<i64> {
        self.integer()?.try_into().ok()
    }

    fn float(&self) -> Option<f32> {
        self.real()
            .filter(|&wide| (wide as f32).is_finite() == wide.is_finite())
            .map(|wide| wide as f32)
    }

    fn bool(&self) -> Option<bool> {
        self.real().map(|value| value != 0.0)
    }

    fn data_type(&self) -> Option<DataType> {
        DataType::from_api_number(self.int()?)
    }

    fn bytes(&self) -> Option<Vec<u8>> {
        match (self, self.scalar()) {
            (_, Self::Text(bytes)) => Some(bytes.clone()),
            _ => self.list(|byte| byte.int()?.try_into().ok()),
        }
    }

    fn string(&self) -> Option<String> {
        match self.scalar() {
            Self::Text(bytes) => String::from_utf8(bytes.clone()).ok(),
            _ => self.is_empty().then(String::new),
        }
    }

    fn named_attrs(&self) -> Option<NamedAttrs> {
        self.is_empty().then(NamedAttrs::default)
    }

    fn list<T>(&self, item: impl Fn(&Self) -> Option<T>) -> Option<Vec<T>> {
        let Self::List(items) = self else { return None };
        items.iter().map(item).collect()
    }

    fn attribute(&self, attr_type: AttrType) -> Option<AttrValue> {
        Some(match attr_type {
            AttrType::Int => self.int()?.into(),
            AttrType::Float => self.float()?.into(),
            AttrType::Bool => self.bool()?.into(),
            AttrType::String => self.string()?.into(),
            AttrType::Type => self.data_type()?.into(),
            AttrType::Bytes => AttrValue::Bytes(self.bytes()?.into()),
            AttrType::NamedAttrs => self.named_attrs()?.into(),
            AttrType::ListInt => self.list(Self::int)?.into(),
            AttrType::ListFloat => self.list(Self::float)?.into(),
            AttrType::ListBool => self.list(Self::bool)?.into(),
            AttrType::ListString => self.list(Self::string)?.into(),
            AttrType::ListType => self.list(Self::data_type)?.into(),
            AttrType::ListListInt => self.list(|row| row.list(Self::int))?.into(),
            AttrType::ListTensor => AttrValue::ListTensor(self.list(|_| None)?),
            AttrType::ListNamedAttrs => AttrValue::ListNamedAttrs(self.list(|_| None)?),
            _ => return None,
        })
    }
}

/// The operators by how tightly they bind, loosest first.
const LEVELS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<<", ">>"], &["+", "-"], &["*", "/", "%"]];

fn apply(operator: &str, left: &Evaluated, right: &Evaluated) -> Option<Evaluated> {
    if matches!(left, Evaluated::Float(_)) || matches!(right, Evaluated::Float(_)) {
        let (a, b) = (left.real()?, right.real()?);
        return Some(Evaluated::Float(match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            _ => return None,
        }));
    }
    let (a, b) = (left.integer()?, right.integer()?);
    let shift = || u32::try_from(b).ok().filter(|&bits| bits < 64);
    Some(Evaluated::Int(match operator {
        "+" => a.checked_add(b)?,
        "-" => a.checked_sub(b)?,
        "*" => a.checked_mul(b)?,
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "<<" => a.checked_mul(1 << shift()?)?,
        ">>" => a >> shift()?,
        "&" => a & b,
        "^" => a ^ b,
        _ => a | b,
    }))
}

fn arithmetic_type(name: &str) -> Option<DataType> {
    match name {
        "float" => Some(DataType::Float32),
        "double" => Some(DataType::Float64),
        "int" => Some(DataType::Int32),
        "unsigned" => Some(DataType::UInt32),
        "long" => Some(DataType::Int64),
        "size_t" => Some(DataType::UInt64),
        "bool" => Some(DataType::Bool),
        _ => DataType::from_name(&format!("DT_{}", name.strip_suffix("_t")?.to_uppercase())),
    }
}

fn cast(value: &Evaluated, to: DataType) -> Option<Evaluated> {
    Some(match to {
        DataType::Bool => Evaluated::Int(value.bool()?.into()),
        DataType::Float32 => Evaluated::Float(value.float()?.into()),
        DataType::Float64 => Evaluated::Float(value.real()?),
        _ => {
            let (least, most) = to.integer_range()?;
            Evaluated::Int(
                value.integer()?.checked_sub(least)?.rem_euclid(most - least + 1) + least,
            )
        }
    })
}

/// A member of `std::numeric_limits`.
fn limit(of: DataType, member: &str) -> Option<Evaluated> {
    let pick = |single: f32, double| if of == DataType::Float32 { single.into() } else { double };
    Some(match (member, of.integer_range()) {
        ("max", Some((_, most))) => Evaluated::Int(most),
        ("min" | "lowest", Some((least, _))) => Evaluated::Int(least),
        ("max", None) => Evaluated::Float(pick(f32::MAX, f64::MAX)),
        ("min", None) => Evaluated::Float(pick(f32::MIN_POSITIVE, f64::MIN_POSITIVE)),
        ("lowest", None) => Evaluated::Float(pick(f32::MIN, f64::MIN)),
        ("epsilon", None) => Evaluated::Float(pick(f32::EPSILON, f64::EPSILON)),
        ("infinity", None) => Evaluated::Float(f64::INFINITY),
        ("quiet_NaN", None) => Evaluated::Float(f64::NAN),
        _ => return None,
    })
}

fn named_constant(name: &str) -> Option<Evaluated> {
    let limit_macro = || {
        let (of, member) = name.rsplit_once('_')?;
        let of = match of {
            "FLT" => DataType::Float32,
            "DBL" => DataType::Float64,
            "INT" => DataType::Int32,
            "UINT" => DataType::UInt32,
            "LONG" | "LLONG" => DataType::Int64,
            _ => DataType::from_name(&format!("DT_{of}")).filter(|t| t.is_integer())?,
        };
        limit(of, &member.to_lowercase())
    };
    Some(match name {
        "true" => Evaluated::Int(1),
        "false" => Evaluated::Int(0),
        "INFINITY" | "HUGE_VALF" => Evaluated::Float(f64::INFINITY),
        "NAN" => Evaluated::Float(f64::NAN),
        "M_PI" => Evaluated::Float(std::f64::consts::PI),
        "M_E" => Evaluated::Float(std::f64::consts::E),
        "UNKNOWN_DIM" => Evaluated::Int(-1),
        "UNKNOWN_DIM_NUM" => Evaluated::Int(-2),
        "UNKNOWN_SHAPE" => Evaluated::List(vec![Evaluated::Int(-1)]),
        "UNKNOWN_RANK" => Evaluated::List(vec![Evaluated::Int(-2)]),
        _ => match (
            DataType::from_name(types::intended(name)),
            name.strip_prefix("FORMAT_").and_then(Format::from_name),
        ) {
            (Some(data_type), _) => Evaluated::Type(data_type),
            (_, Some(format)) => Evaluated::Int(format.0.into()),
            _ => limit_macro()?,
        },
    })
}

fn number(text: &str) -> Option<Evaluated> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let whole = text.trim_end_matches(['u', 'l']);
    let (digits, radix) = match whole.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ if text.contains(['.', 'e', 'f']) => {
            return text.trim_end_matches(['f', 'l']).parse().ok().map(Evaluated::Float);
        }
        _ => (whole, if whole.starts_with('0') { 8 } else { 10 }),
    };
    u64::from_str_radix(digits, radix).ok().map(|value| Evaluated::Int(value.into()))
}

/// The bytes that a string or character literal stands for.
fn literal_bytes(token: &Token) -> Option<Vec<u8>> {
    if token.kind == TokenKind::RawText {
        let body = &token.text[token.text.find('(')? + 1..token.text.rfind(')')?];
        return Some(body.replace("\r\n", "\n").into_bytes());
    }
    let quoted = token.text.trim_start_matches("u8");
    let mut rest = &quoted[1..quoted.len() - 1];
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let letter = escape.chars().next()?;
        rest = &escape[letter.len_utf8()..];
        let mut digits = |from: &'_ str, radix, most| {
            let count = from.chars().take(most).take_while(|c| c.is_digit(radix)).count();
            rest = &escape[escape.len() - from.len() + count..];
            u32::from_str_radix(&from[..count], radix).ok()
        };
        match letter {
            '0'..='7' => bytes.push(digits(escape, 8, 3)?.try_into().ok()?),
            'x' => bytes.push(digits(&escape[1..], 16, usize::MAX)?.try_into().ok()?),
            'u' | 'U' => {
                let code = digits(&escape[1..], 16, if letter == 'u' { 4 } else { 8 })?;
                bytes.extend(char::from_u32(code)?.to_string().bytes());
            }
            '\r' => rest = rest.strip_prefix('\n').unwrap_or(rest),
            '\n' => {}
            _ => bytes.push(b"\x07\x08\t\n\x0B\x0C\r\\\"'?"["abtnvfr\\\"'?".find(letter)?]),
        }
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

struct ExpressionReader<'a> {
    tokens: &'a [Token<'a>],
    last: &'a Token<'a>,
    depth: usize,
}

impl<'a> ExpressionReader<'a> {
    fn next(&mut self) -> Parsed<&'a Token<'a>> {
        let unfinished =
            || Problem::error(self.last.span(), "the default is unfinished after this");
        self.tokens.split_off_first().ok_or_else(unfinished)
    }

    fn take_if(&mut self, wanted: impl Fn(&Token) -> bool) -> Option<&'a Token<'a>> {
        self.tokens.first().filter(|token| wanted(token))?;
        self.tokens.split_off_first()
    }

    fn take(&mut self, text: &str) -> bool {
        self.take_if(|token| token.text == text).is_some()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        let token = self.next()?;
        if token.text == text {
            Ok(())
        } else {
            Err(Problem::expected(&format!("`{text}`"), token))
        }
    }

    fn binary(&mut self, level: usize) -> Parsed<Evaluated> {
        let Some(operators) = LEVELS.get(level) else { return self.operand() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take_if(|token| operators.contains(&token.text)) {
            let right = self.binary(level + 1)?;
            left = evaluated(apply(operator.text, &left, &right), operator)?;
        }
        Ok(left)
    }

    fn operand(&mut self) -> Parsed<Evaluated> {
        let token = self.next()?;
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("a default may nest {MAX_NESTING} deep at most");
            return Err(Problem::error(token.span(), message));
        }
        let value = match (token.kind, token.text) {
            (TokenKind::Number, text) => number(text),
            (TokenKind::Text | TokenKind::RawText, _) => {
                let is_text =
                    |token: &Token| matches!(token.kind, TokenKind::Text | TokenKind::RawText);
                let pieces =
                    std::iter::once(token).chain(std::iter::from_fn(|| self.take_if(is_text)));
                pieces
                    .map(literal_bytes)
                    .collect::<Option<Vec<_>>>()
                    .map(|all| Evaluated::Text(all.concat()))
            }
            (TokenKind::Character, _) => {
                literal_bytes(token).map(|bytes| Evaluated::Int(bytes[0].into()))
            }
            (TokenKind::Name, _) => Some(self.named(token)?),
            (_, "+" | "::") => Some(self.operand()?),
            (_, "-") => apply("*", &Evaluated::Int(-1), &self.operand()?),
            (_, "~") => apply("^", &Evaluated::Int(-1), &self.operand()?),
            (_, "!") => self.operand()?.bool().map(|truth| Evaluated::Int((!truth).into())),
            (_, "{") => Some(Evaluated::List(self.items("}")?)),
            (_, "(") => match self.tokens {
                [name, close, rest @ ..]
                    if close.text == ")" && arithmetic_type(name.text).is_some() =>
                {
                    self.tokens = rest;
                    let value = self.operand()?;
                    arithmetic_type(name.text).and_then(|to| cast(&value, to))
                }
                _ => Some(self.binary(0).and_then(|value| self.expect(")").map(|()| value))?),
            },
            _ => return Err(Problem::expected("a value", token)),
        };
        self.depth -= 1;
        evaluated(value, token)
    }

    fn items(&mut self, close: &str) -> Parsed<Vec<Evaluated>> {
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(self.binary(0)?);
            if self.take_if(|token| token.kind == TokenKind::Comma).is_none() {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    /// Takes `<...>`, and returns the last arithmetic type in it.
    fn template_argument(&mut self) -> Parsed<Option<DataType>> {
        let (mut open, mut argument) = (i32::from(self.take("<")), None);
        while open > 0 {
            match self.next()?.text {
                "<" => open += 1,
                ">" => open -= 1,
                ">>" => open -= 2,
                name => argument = arithmetic_type(name).or(argument),
            }
        }
        Ok(argument)
    }

    /// A constant, a cast or a constructor call, in any namespace.
    fn named(&mut self, mut name: &'a Token<'a>) -> Parsed<Evaluated> {
        let mut argument = self.template_argument()?;
        while self.take("::") {
            name = self.next()?;
            argument = self.template_argument()?.or(argument);
        }
        let items = if self.take("{") {
            vec![Evaluated::List(self.items("}")?)]
        } else if self.take("(") {
            self.items(")")?
        } else {
            let message = || format!("unknown constant `{}`: write its value here", name.text);
            return named_constant(name.text).ok_or_else(|| Problem::error(name.span(), message()));
        };
        let only = match items.as_slice() {
            [] => Some(Evaluated::List(Vec::new())),
            [only] => Some(only.clone()),
            _ => None,
        };
        let value = match (name.text, items.as_slice()) {
            (
                "vector",
                [
                    Evaluated::Int(count @ 0..=1024),
                    item @ (Evaluated::Int(_) | Evaluated::Float(_)),
                ],
            ) => Some(Evaluated::List(vec![item.clone(); *count as usize])),
            (
                "vector" | "string" | "AscendString" | "Tensor" | "Buffer" | "NamedAttrs"
                | "DataType",
                _,
            ) => only,
            ("static_cast", _) => {
                only.and_then(|value| argument.map_or(Some(value.clone()), |to| cast(&value, to)))
            }
            (member, []) if argument.is_some() => argument.and_then(|of| limit(of, member)),
            (to, _) => arithmetic_type(to).zip(only).and_then(|(to, value)| cast(&value, to)),
        };
        evaluated(value, name)
    }
}

fn evaluated(value: Option<Evaluated>, at: &Token) -> Parsed<Evaluated> {
    value.ok_or_else(|| Problem::error(at.span(), "this part of the default cannot be evaluated"))
}
