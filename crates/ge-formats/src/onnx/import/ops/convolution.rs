//! Convolution, pooling, resampling and recurrent layers.

use ge_ir::{AttrValue, Outlet, Result, Tensor};

use crate::onnx::import::builder::prototype;
use crate::onnx::import::call::OnnxNode;

/// A two-dimensional window with explicit padding, in the form that GE's operators take for NCHW.
pub struct PlaneWindow {
    strides: [i64; 4],
    dilations: [i64; 4],
    pads: [i64; 4],
}

impl PlaneWindow {
    /// None if the node has any other kind of window.
    pub fn of(c: &OnnxNode, kernel: Option<&[i64]>) -> Result<Option<Self>> {
        let strides = c.attr_or("strides", vec![1i64; 2])?;
        let dilations = c.attr_or("dilations", vec![1i64; 2])?;
        let pads = c.attr_or("pads", vec![0i64; 4])?;
        Ok(match (c.attr_or("auto_pad", "NOTSET")?, kernel, &*strides, &*dilations, &*pads) {
            ("NOTSET", Some([_, _]), &[sh, sw], &[dh, dw], &[top, left, bottom, right]) => {
                let pads = [top, bottom, left, right];
                Some(Self { strides: [1, 1, sh, sw], dilations: [1, 1, dh, dw], pads })
            }
            _ => None,
        })
    }

    /// The filter's shape says the same as `kernel_shape`, so either will do.
    fn of_filter(c: &OnnxNode) -> Result<Option<Self>> {
        let lengths = |shape: &[usize]| shape.iter().skip(2).map(|&n| n as i64).collect();
        let kernel =
            c.attr::<Vec<i64>>("kernel_shape")?.or(c.constant(1).map(|w| lengths(w.shape())));
        Self::of(c, kernel.as_deref())
    }

    pub fn conv_attrs(&self, c: &OnnxNode) -> Result<Vec<(&'static str, AttrValue)>> {
        Ok(vec![
            ("strides", self.strides.into()),
            ("pads", self.pads.into()),
            ("dilations", self.dilations.into()),
            ("groups", c.attr_or("group", 1i64)?.into()),
            ("data_format", "NCHW".into()),
        ])
    }
}

pub fn conv(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let args = vec![c.input(0)?.into(), c.input(1)?.into(), c.optional(2)?.into()];
    match PlaneWindow::of_filter(c)? {
        Some(window) => c.forward_with("Conv2D", args, window.conv_attrs(c)?),
        None => c.forward_with("OnnxConv", args, Vec::new()),
    }
}

pub fn conv_transpose(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let extra = c.attr_or("output_padding", vec![0i64; 2])?;
    let (Some(window), None, &[rows, columns]) =
        (PlaneWindow::of_filter(c)?, c.raw_attr("output_shape"), &*extra)
    else {
        return c.forward("OnnxConvTranspose");
    };
    let mut attrs = window.conv_attrs(c)?;
    attrs.push(("output_padding", [0, 0, rows, columns].into()));
    let args = vec![[0; 4].into(), c.input(0)?.into(), c.input(1)?.into(), c.optional(2)?.into()];
    c.forward_with("Conv2DTranspose", args, attrs)
}

/// The attributes of `MaxPoolV3` or `AvgPoolV2`, if the node's window is one that they take.
fn pool_attrs(c: &OnnxNode) -> Result<Option<Vec<(&'static str, AttrValue)>>> {
    let kernel: Vec<i64> = c.required("kernel_shape")?;
    let window = PlaneWindow::of(c, Some(&kernel))?.filter(|window| window.dilations == [1; 4]);
    Ok(window.map(|PlaneWindow { strides, pads, .. }| {
        let ksize = [1, 1, kernel[0], kernel[1]];
        vec![("ksize", ksize.into()), ("strides", strides.into()), ("pads", pads.into())]
    }))
}

pub fn max_pool(c: &OnnxNode) -> Result<Vec<Outlet>> {
    c.ignore(&["storage_order"]);
    match pool_attrs(c)? {
        _ if c.wants_output(1) => c.forward("OnnxMaxPoolWithIndices"),
        Some(attrs) => c.forward_with("MaxPoolV3", vec![c.input(0)?.into()], attrs),
        None => c.forward("OnnxMaxPool"),
    }
}

pub fn average_pool(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let Some(mut attrs) = pool_attrs(c)? else { return c.forward("OnnxAveragePool") };
    attrs.push(("exclusive", (!c.attr_or("count_include_pad", false)?).into()));
    c.forward_with("AvgPoolV2", vec![c.input(0)?.into()], attrs)
}

pub fn grid_sample(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let mode = match c.attr_or("mode", "linear")? {
        "linear" => "bilinear",
        "cubic" => "bicubic",
        mode => mode,
    };
    let args = vec![c.input(0)?.into(), c.input(1)?.into()];
    c.forward_with("GridSample", args, vec![("interpolation_mode", mode.into())])
}

pub fn resize(c: &OnnxNode) -> Result<Vec<Outlet>> {
    if c.opset < 11 {
        return upsample(c);
    }
    let is_plain = !c.attr_or("antialias", false)?
        && c.raw_attr("axes").is_none()
        && c.attr_or("keep_aspect_ratio_policy", "stretch")? == "stretch";
    c.forward(if is_plain { "Resize" } else { "OnnxResize" })
}

/// `Upsample`, and `Resize` before opset 11, whose nearest pixel is the next one when it shrinks.
pub fn upsample(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let scaled = |x: Outlet, scales: Outlet, rounding: &str| {
        let mapping = ("coordinate_transformation_mode", "asymmetric".into());
        let attrs = vec![mapping, ("nearest_mode", rounding.into())];
        c.forward_with("Resize", vec![x.into(), None.into(), scales.into()], attrs)
    };
    let listed = c.attr::<Vec<f32>>("scales")?.map(Tensor::vector);
    let known = listed.as_ref().or_else(|| c.constant(1)).and_then(Tensor::to_f64s);
    let (x, scales) = (c.input(0)?, listed.map_or_else(|| c.input(1), |list| c.literal(list))?);
    if known.is_some_and(|scales| scales.iter().all(|&scale| scale >= 1.0)) {
        return scaled(x, scales, "floor");
    }
    let shrunk = scaled(x, ge!(c, Minimum(scales, 1)), "ceil")?[0];
    scaled(shrunk, ge!(c, Maximum(scales, 1)), "floor")
}

/// With `layout` 1 the batch comes first, where GE's operators want the steps first.
pub fn recurrent(c: &OnnxNode, op_type: &str) -> Result<Vec<Outlet>> {
    let batch_first = c.attr_or("layout", false)?;
    let swapped =
        |x| -> Result<Outlet> { Ok(if batch_first { ge!(c, Transpose(x, [1, 0, 2])) } else { x }) };
    let args = prototype(op_type)?.inputs.iter().enumerate().map(|(i, port)| {
        Ok(match port.name.as_str() {
            "x" => swapped(c.input(i)?)?.into(),
            "w" | "r" => c.input(i)?.into(),
            "initial_h" | "initial_c" => c.optional(i)?.map(swapped).transpose()?.into(),
            _ => c.optional(i)?.into(),
        })
    });
    let hidden = c.constant(2).and_then(|r| r.shape().last().map(|&n| ("hidden_size", n as i64)));
    let given = hidden.filter(|_| c.raw_attr("hidden_size").is_none());
    let given = given.map(|(name, size)| (name, size.into())).into_iter().collect();
    let mut outputs = c.forward_with(op_type, args.collect::<Result<_>>()?, given)?;
    if batch_first {
        outputs[0] = ge!(c, Transpose(outputs[0], [2, 0, 1, 3]));
    }
    for state in &mut outputs[1..] {
        *state = swapped(*state)?;
    }
    Ok(outputs)
}
