//! Field tables, declared once together with the `prost` structs.

use bytes::Bytes;

/// A message's fields. It is a function so that messages can refer to each other.
pub(crate) type Schema = fn() -> &'static [Field];

pub(crate) struct Field {
    pub number: u32,
    pub name: &'static str,
    pub kind: FieldKind,
}

#[derive(Clone, Copy)]
pub(crate) enum FieldKind {
    Int,
    Float,
    Bool,
    String,
    Bytes,
    /// A prefix, and the rest of each value's name in the order of their numbers.
    Enum(&'static str, &'static [&'static str]),
    Message(Schema),
}

/// A Rust type that stands for a protobuf type.
pub(crate) trait Typed {
    const KIND: FieldKind;
}

macro_rules! scalars {
    ($($type:ty => $kind:ident),*) => {$(
        impl Typed for $type {
            const KIND: FieldKind = FieldKind::$kind;
        }
    )*};
}
scalars!(i32 => Int, i64 => Int, f32 => Float, bool => Bool, String => String, Bytes => Bytes);

impl<T: Typed> Typed for Vec<T> {
    const KIND: FieldKind = T::KIND;
}
impl<T: Typed> Typed for Option<T> {
    const KIND: FieldKind = T::KIND;
}
impl<T: Typed> Typed for Box<T> {
    const KIND: FieldKind = T::KIND;
}

/// Declares messages as `number name: Type, (prost options);`. A trailing `as kind` overrides how the field reads as
/// text: for an enumeration, or for a message that is kept encoded until it is needed.
macro_rules! messages {
    ($($(#[$doc:meta])* $message:ident {
        $($number:tt $field:ident: $type:ty, ($($options:tt)*) $(as $kind:expr)?;)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, prost::Message)]
        pub(crate) struct $message {
            $(#[prost($($options)*, tag = $number)] pub $field: $type,)*
        }

        impl $message {
            pub(crate) fn schema() -> &'static [$crate::protobuf::Field] {
                static FIELDS: &[$crate::protobuf::Field] = &[$($crate::protobuf::Field::new(
                    $number,
                    stringify!($field),
                    [$($kind,)? <$type as $crate::protobuf::Typed>::KIND][0],
                )),*];
                FIELDS
            }
        }

        impl $crate::protobuf::Typed for $message {
            const KIND: $crate::protobuf::FieldKind = $crate::protobuf::FieldKind::Message(Self::schema);
        }
    )*};
}
pub(crate) use messages;

impl Field {
    pub(crate) const fn new(number: u32, identifier: &'static str, kind: FieldKind) -> Self {
        let name = match identifier.as_bytes() {
            [b'r', b'#', ..] => identifier.split_at(2).1,
            _ => identifier,
        };
        Self { number, name, kind }
    }
}
