//! Carrying fields that a schema lacks through `prost`, which would drop them.
//!
//! A message that keeps them declares the field [`HOLDER`]. They are moved into it before the
//! message is decoded, and out again once it is encoded.

use prost::encoding::{WireType, encode_key, encode_varint};

use super::wire::{WireValue, next_field};
use super::{Field, FieldKind};

/// The greatest field number, which no real schema has.
const HOLDER: u32 = (1 << 29) - 1;

fn put_field(number: u32, contents: &[u8], out: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(contents.len() as u64, out);
    out.extend_from_slice(contents);
}

/// None if the well-formed message has nothing to move.
pub(crate) fn stow_unknown(message: &[u8], known: &[Field]) -> Option<Vec<u8>> {
    rewrite(message, known, true)
}

/// None if the well-formed message has nothing to move.
pub(crate) fn release_unknown(message: &[u8], known: &[Field]) -> Option<Vec<u8>> {
    rewrite(message, known, false)
}

fn rewrite(message: &[u8], known: &[Field], stows: bool) -> Option<Vec<u8>> {
    let has_holder = known.last().is_some_and(|field| field.number == HOLDER);
    let (mut rest, mut copied) = (message, 0);
    let (mut out, mut unknown) = (Vec::new(), Vec::new());
    while let (before, Ok((number, value))) = (rest, next_field(&mut rest)) {
        let place = message.len() - before.len()..message.len() - rest.len();
        let kind = known.iter().find(|field| field.number == number).map(|field| field.kind);
        let inner = match (kind, value) {
            (Some(FieldKind::Message(schema)), WireValue::Delimited(inner)) => {
                let Some(inner) = rewrite(inner, schema(), stows) else { continue };
                Some(inner)
            }
            (None, _) if has_holder && stows => {
                unknown.extend_from_slice(&message[place.clone()]);
                None
            }
            (Some(_), WireValue::Delimited(held)) if number == HOLDER && !stows => {
                unknown.extend_from_slice(held);
                None
            }
            _ => continue,
        };
        out.extend_from_slice(&message[copied..place.start]);
        inner.inspect(|inner| put_field(number, inner, &mut out));
        copied = place.end;
    }
    if copied == 0 {
        return None;
    }
    out.extend_from_slice(&message[copied..]);
    if stows && !unknown.is_empty() {
        put_field(HOLDER, &unknown, &mut out);
    } else {
        out.append(&mut unknown);
    }
    Some(out)
}
