//! Wire bytes to text, laid out as protobuf's own printer does it.

use std::io::{self, Write};

use prost::encoding::decode_varint;

use super::wire::{WireValue, next_field};
use super::{Field, FieldKind};
use crate::disk::InMemory;

/// A message's text on one line.
pub(crate) fn one_line(message: &[u8], known: &[Field]) -> io::Result<String> {
    let mut text = InMemory::default();
    let mut printer = Printer { indent: 0, ..Printer::new(&mut text) };
    printer.fields(message, known)?;
    printer.finish()?;
    let InMemory(mut text) = text;
    text.pop();
    text.iter_mut().filter(|byte| **byte == b'\n').for_each(|byte| *byte = b' ');
    String::from_utf8(text).map_err(io::Error::other)
}

const CHUNK: usize = 1 << 16;

pub(crate) struct Printer<'a> {
    out: &'a mut dyn Write,
    buffer: Vec<u8>,
    depth: usize,
    /// Spaces for each level of depth.
    indent: usize,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Self { out, buffer: Vec::new(), depth: 0, indent: 2 }
    }

    pub fn finish(self) -> io::Result<()> {
        self.out.write_all(&self.buffer)
    }

    pub fn open(&mut self, name: &str) {
        self.start_line(&[name, " {\n"]);
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.start_line(&["}\n"]);
    }

    pub fn message(&mut self, name: &str, message: &[u8], known: &[Field]) -> io::Result<()> {
        self.open(name);
        self.fields(message, known)?;
        self.close();
        Ok(())
    }

    /// Text has no way to say a field that `known` lacks, so those are left out.
    pub fn fields(&mut self, mut message: &[u8], known: &[Field]) -> io::Result<()> {
        while !message.is_empty() {
            let (number, value) = next_field(&mut message).map_err(io::Error::other)?;
            if let Some(field) = known.iter().find(|field| field.number == number) {
                self.field(field, value)?;
            }
        }
        Ok(())
    }

    fn field(&mut self, field: &Field, value: WireValue) -> io::Result<()> {
        match (field.kind, value) {
            (FieldKind::Message(schema), WireValue::Delimited(inner)) => {
                self.message(field.name, inner, schema())?;
            }
            (FieldKind::String | FieldKind::Bytes, WireValue::Delimited(bytes)) => {
                self.start_line(&[field.name, ": \""]);
                for chunk in bytes.chunks(CHUNK) {
                    escape(chunk, matches!(field.kind, FieldKind::String), &mut self.buffer);
                    self.drain()?;
                }
                self.buffer.extend_from_slice(b"\"\n");
            }
            (FieldKind::Float, WireValue::Delimited(bytes) | WireValue::Fixed(bytes)) => {
                for &bytes in bytes.as_chunks().0 {
                    self.start_line(&[field.name, ": ", &float(f32::from_le_bytes(bytes)), "\n"]);
                }
            }
            (_, WireValue::Delimited(mut packed)) => {
                while !packed.is_empty() {
                    self.field(field, WireValue::Varint(decode_varint(&mut packed)?))?;
                }
            }
            (FieldKind::Bool, WireValue::Varint(value)) => {
                self.start_line(&[field.name, if value == 0 { ": false\n" } else { ": true\n" }]);
            }
            (FieldKind::Enum(prefix, names), WireValue::Varint(value))
                if value < names.len() as u64 =>
            {
                self.start_line(&[field.name, ": ", prefix, names[value as usize], "\n"]);
            }
            (_, WireValue::Varint(value)) => {
                self.start_line(&[field.name, ": "]);
                writeln!(self.buffer, "{}", value as i64)?;
            }
            (_, WireValue::Fixed(_)) => {
                return Err(io::Error::other(format!("`{}` is not a float", field.name)));
            }
        }
        self.drain()
    }

    fn start_line(&mut self, parts: &[&str]) {
        self.buffer.resize(self.buffer.len() + self.indent * self.depth, b' ');
        for part in parts {
            self.buffer.extend_from_slice(part.as_bytes());
        }
    }

    fn drain(&mut self) -> io::Result<()> {
        if self.buffer.len() >= CHUNK {
            self.out.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }
}

/// Names keep their UTF-8, so that people and Netron can read them; other bytes become octal escapes.
fn escape(bytes: &[u8], is_text: bool, out: &mut Vec<u8>) {
    let is_plain = |byte| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\'' | b'\\');
    let (plain, rest) = bytes.split_at(bytes.iter().take_while(|&&byte| is_plain(byte)).count());
    out.extend_from_slice(plain);
    for &byte in rest {
        match byte {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            b'"' | b'\'' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            b' '..=b'~' => out.push(byte),
            0x80.. if is_text => out.push(byte),
            _ => out.extend_from_slice(&[
                b'\\',
                b'0' + (byte >> 6),
                b'0' + (byte >> 3 & 7),
                b'0' + (byte & 7),
            ]),
        }
    }
}

fn float(value: f32) -> String {
    if value.is_nan() { "nan".into() } else { format!("{value:?}") }
}
