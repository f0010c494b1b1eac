//! The operators of object detectors.

use ge_ir::{DataType, Outlet, Result, Tensor};

use crate::onnx::import::call::OnnxNode;

pub fn non_max_suppression(c: &OnnxNode) -> Result<Outlet> {
    let most = c.optional(2)?.map(|most| c.saturated_int32(most)).transpose()?;
    let args = [Some(c.input(0)?), Some(c.input(1)?), most, c.optional(3)?, c.optional(4)?];
    let kept = c.forward_with("NonMaxSuppressionV6", args.map(Into::into).into(), Vec::new())?;
    c.cast(kept[0], DataType::Int64)
}

pub fn roi_align(c: &OnnxNode) -> Result<Outlet> {
    const MAPPING: &str = "coordinate_transformation_mode";
    let (x, boxes, images) = (c.input(0)?, c.input(1)?, c.input(2)?);
    let mut mappings = ["half_pixel", "output_half_pixel"];
    mappings.rotate_left((c.opset < 16).into());
    let mapping = c.choice(MAPPING, &mappings)?;
    // GE's maximum is of the samples, and ONNX's of their weighted pixels.
    if c.choice("mode", &["avg", "max"])? == "max" {
        let args = vec![x.into(), boxes.into(), images.into()];
        return Ok(c.forward_with("OnnxRoiAlign", args, vec![(MAPPING, mapping.into())])?[0]);
    }
    let (features, mut boxes) = (c.widened(x)?, c.widened(boxes)?);
    let (mut scale, shifts) = (c.attr_or("spatial_scale", 1f32)?, mapping == "half_pixel");
    if shifts {
        // GE's mode without a least side adds 1 to the ends. Each step rounds as ONNX's does.
        let corners = ge!(c, Adds(ge!(c, Muls(boxes), value = scale)), value = -0.5f32);
        let ends = c.typed_like(c.literal(Tensor::vector(vec![0f32, 0.0, 1.0, 1.0]))?, corners)?;
        (boxes, scale) = (ge!(c, Sub(corners, ends)), 1.0);
    }
    let images = ge!(c, Unsqueeze(c.typed_like(images, boxes)?), axes = [1]);
    let pooled = ge!(
        c,
        ROIAlign(features, c.concat(vec![images, boxes], 1)?),
        spatial_scale = scale,
        pooled_height = c.attr_or("output_height", 1i64)?,
        pooled_width = c.attr_or("output_width", 1i64)?,
        sample_num = c.attr_or("sampling_ratio", 0i64)?.max(0),
        roi_end_mode = i64::from(shifts),
    );
    c.typed_like(pooled, x)
}
