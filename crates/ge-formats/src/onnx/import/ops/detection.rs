//! The operators of object detectors.

use ge_ir::{DataType, Outlet, Result};

use crate::onnx::import::call::OnnxNode;

pub fn non_max_suppression(c: &OnnxNode) -> Result<Outlet> {
    c.cast(c.forward("NonMaxSuppressionV6")?[0], DataType::Int64)
}

pub fn roi_align(c: &OnnxNode) -> Result<Vec<Outlet>> {
    const MAPPING: &str = "coordinate_transformation_mode";
    let default = if c.opset < 16 { "output_half_pixel" } else { "half_pixel" };
    let args = vec![c.input(0)?.into(), c.input(1)?.into(), c.input(2)?.into()];
    c.forward_with("OnnxRoiAlign", args, vec![(MAPPING, c.attr_or(MAPPING, default)?.into())])
}
