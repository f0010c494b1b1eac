//! Tensor descriptors, to and from their message.

use bytes::Bytes;
use ge_ir::{AttrValue, Attrs, DataType, Extent, Format, Shape, TensorDesc};
use prost::Message;

use super::Decoded;
use super::messages::{ShapeDef, TensorDescriptor};
use super::values::{read_attrs, write_attrs};
use crate::PrototypeLookup;

pub(crate) const DEVICE: &str = "NPU";

/// In memory only: a loaded descriptor's compiler state, encoded.
const STATE: &str = "_ge_rs_state";
const DIM_NAMES: &str = "_ge_rs_dim_names";
const ORIGIN_DIM_NAMES: &str = "_ge_rs_origin_dim_names";

pub(crate) fn layout_name(format: Format) -> String {
    let name = match format.primary() {
        Format::FRACTAL_DECONV_SP_STRIDE8_TRANS => "DECONV_SP_STRIDE8_TRANS",
        Format::RESERVED => "FORMAT_RESERVED",
        _ => format.name().unwrap_or("FORMAT_RESERVED").trim_start_matches("HASHTABLE_"),
    };
    match format.sub_format() {
        0 => name.to_owned(),
        sub_format => format!("{name}:{sub_format}"),
    }
}

fn parse_layout(layout: &str) -> Format {
    if layout.is_empty() {
        return Format::ND;
    }
    let (name, sub_format) = layout.split_once(':').unwrap_or((layout, "0"));
    let named = Format::from_name(name).or_else(|| {
        ["FRACTAL_", "HASHTABLE_"].iter().find_map(|p| Format::from_name(&format!("{p}{name}")))
    });
    match (named, sub_format.parse::<u16>()) {
        (Some(format), Ok(sub_format)) => Format(format.0 | u32::from(sub_format) << 8),
        _ => Format::RESERVED,
    }
}

/// Adds the number of a format whose name is not sure to be understood.
fn write_format(format: Format, number_key: &str, attrs: &mut Attrs) -> String {
    let name = layout_name(format);
    if format.primary().0 > Format::NULL.0 || parse_layout(&name) != format {
        attrs.set(number_key, i64::from(format.0));
    }
    name
}

fn take_format_number(key: &str, attrs: &mut Attrs) -> Option<Format> {
    let number = u32::try_from(attrs.int(key)?).ok()?;
    attrs.remove(key);
    Some(Format(number))
}

fn write_shape(shape: &Shape, names_key: &str, attrs: &mut Attrs) -> Vec<i64> {
    let extents = shape.extents().unwrap_or_default();
    if extents.iter().any(|extent| matches!(extent, Extent::Named(_))) {
        let name = |extent: &Extent| match extent {
            Extent::Named(name) => name.to_string(),
            _ => String::new(),
        };
        attrs.set(names_key, extents.iter().map(name).collect::<Vec<_>>());
    }
    shape.dims()
}

fn read_shape(dims: &[i64], names_key: &str, attrs: &mut Attrs) -> Shape {
    let mut shape = Shape::from_dims(dims);
    if let (Shape::Ranked(extents), Some(AttrValue::ListString(names))) =
        (&mut shape, attrs.remove(names_key))
    {
        for (extent, name) in extents.iter_mut().zip(names) {
            if *extent == Extent::Unknown && !name.is_empty() {
                *extent = Extent::Named(name.into());
            }
        }
    }
    shape
}

pub(super) fn write_descriptor(desc: &TensorDesc) -> TensorDescriptor {
    let mut attrs = desc.attrs.clone();
    let state = match attrs.remove(STATE) {
        Some(AttrValue::Bytes(state)) => TensorDescriptor::decode(state).unwrap_or_default(),
        _ => TensorDescriptor::default(),
    };
    if let Some(format) = desc.origin_format {
        let name = write_format(format, "origin_format_for_int", &mut attrs);
        attrs.set("origin_format", name);
    }
    if let Some(shape) = &desc.origin_shape {
        let dims = write_shape(shape, ORIGIN_DIM_NAMES, &mut attrs);
        attrs.set("origin_shape", dims);
    }
    TensorDescriptor {
        dtype: desc.data_type.ir_number(),
        shape: (desc.shape != Shape::Omitted)
            .then(|| ShapeDef { dim: write_shape(&desc.shape, DIM_NAMES, &mut attrs) }),
        layout: write_format(desc.format, "format_for_int", &mut attrs),
        attr: write_attrs(&attrs),
        device_type: if state.device_type.is_empty() { DEVICE } else { &state.device_type }.into(),
        ..state
    }
}

/// The descriptor's name is the port's, and is not read here.
pub(super) fn read_descriptor(
    mut message: TensorDescriptor,
    prototypes: PrototypeLookup,
) -> Decoded<TensorDesc> {
    let mut attrs = read_attrs(std::mem::take(&mut message.attr), prototypes)?;
    let data_type = match attrs.remove("__tensor_desc_data_type__") {
        Some(AttrValue::Int(13)) => Some(DataType::Dual),
        Some(AttrValue::Int(number @ 14..=22)) => DataType::from_api_number(number),
        _ => DataType::from_ir_number(message.dtype),
    };
    let data_type = data_type.ok_or_else(|| format!("{} is not a data type", message.dtype))?;
    let dims = message.shape.as_ref().map_or(&[][..], |shape| &shape.dim);
    if dims != [-2] && dims.iter().any(|&length| length < -1) {
        return Err(format!("{dims:?} is not a shape: a length is -1 if it is unknown"));
    }
    let shape = message.shape.take().map(|shape| read_shape(&shape.dim, DIM_NAMES, &mut attrs));
    let format = take_format_number("format_for_int", &mut attrs);
    let format = format.unwrap_or_else(|| parse_layout(&message.layout));
    let origin_shape = match attrs.remove("origin_shape") {
        Some(AttrValue::ListInt(dims)) => Some(read_shape(&dims, ORIGIN_DIM_NAMES, &mut attrs)),
        _ => None,
    };
    let origin_format = match attrs.remove("origin_format") {
        Some(AttrValue::String(name)) if name != "RESERVED" => Some(parse_layout(&name)),
        _ => None,
    };
    let origin_format = take_format_number("origin_format_for_int", &mut attrs).or(origin_format);

    let mut state =
        TensorDescriptor { name: String::new(), dtype: 0, layout: String::new(), ..message };
    if state.device_type == DEVICE {
        state.device_type.clear();
    }
    if state.encoded_len() > 0 {
        attrs.set(STATE, Bytes::from(state.encode_to_vec()));
    }
    // A clone has no spare capacity, which counts where a dump holds a million descriptors.
    let attrs = attrs.clone();
    let shape = shape.unwrap_or_default();
    Ok(TensorDesc { data_type, shape, format, origin_shape, origin_format, attrs })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_have_the_names_that_ge_gives_them() {
        for (number, name) in [
            (0, "NCHW"),
            (15, "DECONV_SP_STRIDE8_TRANS"),
            (21, "LOOKUP_KEYS"),
            (25, "C1HWNCoC0"),
            (40, "FORMAT_RESERVED"),
            (0x404, "FRACTAL_Z:4"),
        ] {
            assert_eq!(layout_name(Format(number)), name);
            assert_eq!(parse_layout(name), Format(number));
        }
        assert_eq!(parse_layout("anything else"), Format::RESERVED);
    }
}
