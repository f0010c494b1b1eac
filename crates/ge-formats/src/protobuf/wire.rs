//! A walk over wire bytes, for printing them and for saying where they are broken.

use prost::encoding::{WireType, decode_key, decode_varint};

use super::{Field, FieldKind, MAX_NESTING};

pub(super) enum WireValue<'a> {
    Varint(u64),
    Fixed(&'a [u8]),
    Delimited(&'a [u8]),
}

/// `encode_to_vec` with `spare` room left, but an error where that would abort the process.
pub(crate) fn try_encode(message: &impl prost::Message, spare: usize) -> std::io::Result<Vec<u8>> {
    let mut encoded = Vec::new();
    encoded.try_reserve_exact(message.encoded_len() + spare)?;
    message.encode_raw(&mut encoded);
    Ok(encoded)
}

/// Takes one field off the front of `bytes`.
pub(super) fn next_field<'a>(bytes: &mut &'a [u8]) -> Result<(u32, WireValue<'a>), String> {
    let not_protobuf = || "this is not a protobuf field".to_string();
    let varint = |bytes: &mut &[u8]| {
        decode_varint(bytes).map_err(|_| "a number is cut short; the file may be truncated")
    };
    let take = |bytes: &mut &'a [u8], length: u64| {
        let left = bytes.len();
        let taken = usize::try_from(length).ok().and_then(|length| bytes.split_off(..length));
        taken.ok_or_else(|| format!("a field of {length} bytes starts here, but only {left} follow; the file may be truncated"))
    };
    let (number, wire_type) = decode_key(bytes).map_err(|_| not_protobuf())?;
    let value = match wire_type {
        WireType::Varint => WireValue::Varint(varint(bytes)?),
        WireType::ThirtyTwoBit => WireValue::Fixed(take(bytes, 4)?),
        WireType::SixtyFourBit => WireValue::Fixed(take(bytes, 8)?),
        WireType::LengthDelimited => {
            let length = varint(bytes)?;
            WireValue::Delimited(take(bytes, length)?)
        }
        WireType::StartGroup | WireType::EndGroup => return Err(not_protobuf()),
    };
    Ok((number, value))
}

/// The fields of a well-formed message whose numbers are not `excluded`, still encoded.
pub(crate) fn fields_except(mut message: &[u8], excluded: &[u32]) -> Vec<u8> {
    let mut kept = Vec::new();
    while let (before, Ok((number, _))) = (message, next_field(&mut message)) {
        if !excluded.contains(&number) {
            kept.extend_from_slice(&before[..before.len() - message.len()]);
        }
    }
    kept
}

/// Says at which byte `file` stops being a message with these fields. `prost`'s own errors carry no position.
pub(crate) fn locate_fault(file: &[u8], known: &[Field]) -> Option<String> {
    walk(file, 0, known, 0).err().map(|(offset, message)| format!("byte {offset}: {message}"))
}

fn walk(
    message: &[u8],
    start: usize,
    known: &[Field],
    depth: usize,
) -> Result<(), (usize, String)> {
    if depth > MAX_NESTING {
        return Err((start, format!("messages nest deeper than the limit of {MAX_NESTING}")));
    }
    let mut rest = message;
    while !rest.is_empty() {
        let offset = start + message.len() - rest.len();
        let (number, value) = next_field(&mut rest).map_err(|message| (offset, message))?;
        let Some(field) = known.iter().find(|field| field.number == number) else { continue };
        let fits = match (field.kind, value) {
            (FieldKind::Message(schema), WireValue::Delimited(inner)) => {
                walk(inner, start + message.len() - rest.len() - inner.len(), schema(), depth + 1)?;
                true
            }
            (FieldKind::String, WireValue::Delimited(text)) => str::from_utf8(text).is_ok(),
            (FieldKind::Float, WireValue::Fixed(bytes)) => bytes.len() == 4,
            (_, WireValue::Delimited(_))
            | (FieldKind::Int | FieldKind::Bool | FieldKind::Enum(..), WireValue::Varint(_)) => {
                true
            }
            _ => false,
        };
        if !fits {
            return Err((
                offset,
                format!("the field `{}` holds another type of value", field.name),
            ));
        }
    }
    Ok(())
}
