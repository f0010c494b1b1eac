//! Protobuf's text format, as a translation to and from the binary one.
//!
//! Text is never parsed into a tree: it is rewritten as wire bytes in one pass, and `prost` then decodes one node
//! at a time. That keeps a dump of hundreds of megabytes within a small multiple of its size.

mod lexer;
mod parse;
mod print;
mod schema;
mod unknown;
mod wire;

pub(crate) use parse::{UnknownFields, first_field_names, parse_text, text_to_wire};
pub(crate) use print::{Printer, one_line};
pub(crate) use schema::{Field, FieldKind, Schema, Typed, messages};
pub(crate) use unknown::{release_unknown, stow_unknown};
pub(crate) use wire::{fields_except, locate_fault, try_encode};

/// How deep messages may nest. Real dumps reach about ten.
const MAX_NESTING: usize = 64;

#[cfg(test)]
mod tests;
