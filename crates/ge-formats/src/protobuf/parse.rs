//! Text to wire bytes.

use std::collections::BTreeSet;

use prost::encoding::{WireType, encode_key, encode_varint, encoded_len_varint};

use super::lexer::{Fault, Lexer, Result};
use super::{Field, FieldKind, MAX_NESTING, Schema};

/// The names of the fields that a text has and its schema lacks.
pub(crate) type UnknownFields = BTreeSet<String>;

/// Rewrites a message in text form as wire bytes, without the fields that `schema` lacks.
/// An error begins with its line and column.
pub(crate) fn text_to_wire(
    text: &[u8],
    schema: Schema,
    unknown: &mut UnknownFields,
) -> std::result::Result<Vec<u8>, String> {
    let mut parser = MessageParser { lexer: Lexer::new(text), out: Vec::new(), depth: 0, unknown };
    match parser.fields(schema(), None) {
        Ok(()) => Ok(parser.out),
        Err(fault) => Err(fault.in_text(text)),
    }
}

pub(crate) fn parse_text<M: prost::Message + Default>(
    text: &[u8],
    schema: Schema,
) -> std::result::Result<M, String> {
    let wire = text_to_wire(text, schema, &mut UnknownFields::new())?;
    M::decode(bytes::Bytes::from(wire)).map_err(|fault| fault.to_string())
}

/// The first few field names at any depth, in lower case: enough to tell one kind of dump from another.
pub(crate) fn first_field_names(text: &[u8]) -> Vec<String> {
    let mut lexer = Lexer::new(&text[..text.len().min(1 << 16)]);
    let mut names = Vec::new();
    while names.len() < 32 && lexer.peek().is_some() {
        if lexer.at_string() {
            let _ = lexer.string(&mut Vec::new());
        } else if !b":{}<>[],;".iter().any(|&punctuation| lexer.eat(punctuation)) {
            let Ok(word) = lexer.word("") else { break };
            if matches!(lexer.peek(), Some(b':' | b'{' | b'<')) {
                names.push(word.to_ascii_lowercase());
            }
        }
    }
    names
}

struct MessageParser<'a> {
    lexer: Lexer<'a>,
    out: Vec<u8>,
    depth: usize,
    unknown: &'a mut UnknownFields,
}

impl MessageParser<'_> {
    /// Reads fields up to the bracket `end`, or to the end of the text.
    fn fields(&mut self, known: &[Field], end: Option<u8>) -> Result<()> {
        while self.lexer.peek() != end {
            let start = self.lexer.offset;
            let extension = self.lexer.eat(b'[');
            let name = self.lexer.word_bytes(if end.is_some() {
                "a field name or a closing bracket"
            } else {
                "a field name"
            })?;
            if extension && !self.lexer.eat(b']') {
                return Err(self.lexer.expected("`]`"));
            }
            let field = known.iter().find(|field| field.name.as_bytes().eq_ignore_ascii_case(name));
            if !self.lexer.eat(b':') && !matches!(self.lexer.peek(), Some(b'{' | b'<' | b'[')) {
                let name = String::from_utf8_lossy(name);
                return Err(self.lexer.expected(&format!("`:` or `{{` after `{name:.40}`")));
            }
            if field.is_none() && !known.is_empty() {
                self.note_unknown(name, known, start)?;
            }
            if self.lexer.eat(b'[') {
                while !self.lexer.eat(b']') {
                    self.value(field)?;
                    self.lexer.eat(b',');
                }
            } else {
                self.value(field)?;
            }
            let _ = self.lexer.eat(b',') || self.lexer.eat(b';');
        }
        Ok(())
    }

    /// A later release may add fields. But a model's or a graph's that is one slip from a known
    /// name was meant to be that, and whole nodes would be lost with it.
    fn note_unknown(&mut self, name: &[u8], known: &[Field], offset: usize) -> Result<()> {
        const MOST_NAMED: usize = 16;
        let name = format!("{:.40}", String::from_utf8_lossy(name));
        let is_meant = |field: &&Field| strsim::osa_distance(field.name, &name.to_lowercase()) == 1;
        if self.depth < 2
            && let Some(meant) = known.iter().find(is_meant)
        {
            let message = format!("there is no field `{name}`: did you mean `{}`?", meant.name);
            return Err(Fault { offset, message });
        }
        if self.unknown.len() < MOST_NAMED {
            self.unknown.insert(name);
        }
        Ok(())
    }

    fn value(&mut self, field: Option<&Field>) -> Result<()> {
        let Some(field) = field else { return self.skip_value() };
        self.lexer.make_room(&mut self.out, 0)?;
        self.lexer.peek();
        let offset = self.lexer.offset;
        let wrong = |wanted: &str, found: &str| Fault {
            offset,
            message: format!("`{}` takes {wanted}, found `{found:.40}`", field.name),
        };
        match field.kind {
            FieldKind::Message(schema) => {
                let start = self.open(field);
                self.message(schema())?;
                self.close(start);
            }
            FieldKind::String | FieldKind::Bytes => {
                let start = self.open(field);
                self.lexer.string(&mut self.out)?;
                if matches!(field.kind, FieldKind::String)
                    && !self.out[start..].is_ascii()
                    && str::from_utf8(&self.out[start..]).is_err()
                {
                    return Err(wrong("UTF-8 text", &String::from_utf8_lossy(&self.out[start..])));
                }
                self.close(start);
            }
            FieldKind::Float => {
                let word = self.lexer.word("a number")?;
                let value = float(word).ok_or_else(|| wrong("a number", word))?;
                encode_key(field.number, WireType::ThirtyTwoBit, &mut self.out);
                self.out.extend_from_slice(&value.to_le_bytes());
            }
            FieldKind::Int => {
                let word = self.lexer.word("an integer")?;
                self.varint(field, integer(word).ok_or_else(|| wrong("a 64-bit integer", word))?);
            }
            FieldKind::Bool => {
                let word = self.lexer.word("`true` or `false`")?;
                let index = position(&["false", "true", "f", "t", "0", "1"], word);
                self.varint(field, index.ok_or_else(|| wrong("`true` or `false`", word))? % 2);
            }
            FieldKind::Enum(prefix, names) => {
                let word = self.lexer.word("a name")?;
                let named = word
                    .split_at_checked(prefix.len())
                    .filter(|(start, _)| start.eq_ignore_ascii_case(prefix));
                let number = || integer(word).filter(|&number| i32::try_from(number).is_ok());
                let value = named.and_then(|(_, name)| position(names, name)).or_else(number);
                self.varint(
                    field,
                    value.ok_or_else(|| {
                        wrong(&format!("a name such as {prefix}{}", names[1]), word)
                    })?,
                );
            }
        }
        Ok(())
    }

    fn skip_value(&mut self) -> Result<()> {
        match self.lexer.peek() {
            Some(b'{' | b'<') => self.message(&[]),
            Some(b'"' | b'\'') => self.lexer.string(&mut Vec::new()),
            _ => self.lexer.word("a value").map(drop),
        }
    }

    fn message(&mut self, known: &[Field]) -> Result<()> {
        let end = match self.lexer.peek() {
            Some(b'{') => b'}',
            Some(b'<') => b'>',
            _ => return Err(self.lexer.expected("`{`")),
        };
        if self.depth == MAX_NESTING {
            return Err(self
                .lexer
                .fault(format!("messages nest deeper than the limit of {MAX_NESTING}")));
        }
        self.lexer.offset += 1;
        self.depth += 1;
        self.fields(known, Some(end))?;
        self.depth -= 1;
        self.lexer.offset += 1;
        Ok(())
    }

    fn varint(&mut self, field: &Field, value: i64) {
        encode_key(field.number, WireType::Varint, &mut self.out);
        encode_varint(value as u64, &mut self.out);
    }

    /// Starts a length-delimited field, leaving one byte for its length, which is enough for most.
    fn open(&mut self, field: &Field) -> usize {
        encode_key(field.number, WireType::LengthDelimited, &mut self.out);
        self.out.push(0);
        self.out.len()
    }

    fn close(&mut self, start: usize) {
        let length = self.out.len() - start;
        if length < 0x80 {
            self.out[start - 1] = length as u8;
        } else {
            let (end, width) = (self.out.len(), encoded_len_varint(length as u64));
            self.out.resize(end + width - 1, 0);
            self.out.copy_within(start..end, start + width - 1);
            encode_varint(length as u64, &mut &mut self.out[start - 1..]);
        }
    }
}

fn position(names: &[&str], word: &str) -> Option<i64> {
    names.iter().position(|name| name.eq_ignore_ascii_case(word)).map(|index| index as i64)
}

fn integer(word: &str) -> Option<i64> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let magnitude = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', _, ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    i64::try_from(sign * i128::from(magnitude.ok()?)).ok()
}

fn float(word: &str) -> Option<f32> {
    word.parse().ok().or_else(|| word.strip_suffix(['f', 'F'])?.parse().ok())
}
