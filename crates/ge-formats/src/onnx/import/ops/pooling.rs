//! Pools over one to three axes, as GE's over two or three.

use ge_ir::{DataType, Outlet, Result};

use super::window::{NodeAttrs, Same, Window, entries};
use crate::onnx::import::call::OnnxNode;

/// A node's windows, if they are ones that GE's pools take.
struct Pool {
    window: Window,
    kernel: Vec<i64>,
    rounds_up: bool,
}

impl Pool {
    fn of(c: &OnnxNode) -> Result<Option<Self>> {
        let count = c.required::<Vec<i64>>("kernel_shape")?.len();
        let (Some(kernel), Some(mut window)) =
            (entries(c, "kernel_shape", count, 1)?, Window::of(c, count)?)
        else {
            return Ok(None);
        };
        window.settle(c, c.input(0)?, &kernel);
        let mut sides = window.axes.iter().zip(&kernel);
        if sides.any(|(axis, &kernel)| axis.pads.iter().any(|&pad| pad >= axis.reach(kernel)))
            || window.same == Some(Same::Lower)
        {
            return Ok(None);
        }
        // Only the pools of three axes have a dilation.
        let count = if window.is_dilated() { 3 } else { 2 };
        Ok(Some(Self {
            window: window.over(count),
            kernel,
            rounds_up: c.attr_or("ceil_mode", false)?,
        }))
    }

    fn padding(&self) -> &'static str {
        if self.window.same.is_some() { "SAME" } else { "CALCULATED" }
    }

    fn apply(
        &self,
        c: &OnnxNode,
        op_type: &str,
        x: Outlet,
        mut attrs: NodeAttrs,
    ) -> Result<Outlet> {
        attrs.extend(self.window.attrs());
        attrs.push(("ksize", self.window.for_all_axes(&self.kernel, 1).into()));
        let pooled = c.emit(op_type, vec![self.window.raised(c, x)?.into()], attrs)?;
        self.window.lowered(c, pooled.output(0))
    }

    fn maxima(&self, c: &OnnxNode, x: Outlet) -> Result<Outlet> {
        let padding = self.padding().into();
        if !self.window.is_solid() {
            let attrs = vec![("padding_mode", padding), ("ceil_mode", self.rounds_up.into())];
            return self.apply(c, "MaxPoolV3", x, attrs);
        }
        let rounding = ("ceil_mode", i64::from(self.rounds_up).into());
        let attrs =
            vec![("padding", padding), rounding, ("dilation", self.window.dilations().into())];
        c.as_floats(x, |x| self.apply(c, "MaxPool3D", x, attrs))
    }

    /// A `divisor` other than 0 replaces the count of cells.
    fn means(&self, c: &OnnxNode, x: Outlet, counts_padding: bool, divisor: i64) -> Result<Outlet> {
        let mut attrs =
            vec![("ceil_mode", self.rounds_up.into()), ("divisor_override", divisor.into())];
        if !self.window.is_solid() {
            attrs.extend([
                ("padding_mode", self.padding().into()),
                ("exclusive", (!counts_padding).into()),
            ]);
            return self.apply(c, "AvgPoolV2", x, attrs);
        }
        attrs.push(("count_include_pad", counts_padding.into()));
        attrs.extend(self.window.same.map(|_| ("padding", self.padding().into())));
        self.apply(c, "AvgPool3D", x, attrs)
    }

    /// PyTorch's pool of three axes, which pads both ends alike and counts positions within each image.
    fn maxima_and_positions(self, c: &OnnxNode, x: Outlet) -> Result<Vec<Outlet>> {
        let window = self.window.over(3);
        let is_float = c.known_type(x).is_none_or(DataType::is_float);
        let solid = window.raised(c, if is_float { x } else { c.widened(x)? })?;
        let pooled = ge!(
            c,
            MaxPool3DWithArgmaxV2(solid),
            ksize = window.for_all_axes(&self.kernel, 1).split_off(2),
            strides = window.each(|axis| axis.stride),
            pads = window.each(|axis| axis.pads[0]),
            dilation = window.each(|axis| axis.dilation),
            ceil_mode = self.rounds_up,
            data_format = "NCDHW",
            dtype = DataType::Int64.api_number(),
        );
        let cells = ge!(c, ReduceProd(c.dim(solid, [2, 3, 4])?, [0]));
        let images = c.concat(vec![c.dim(x, [0, 1])?, c.ints(&[1, 1, 1])?], 0)?;
        let starts = ge!(c, Reshape(ge!(c, Range(0, c.size(x)?, cells)), images));
        let positions = ge!(c, Add(pooled.node.output(1), starts));
        Ok(vec![window.lowered(c, c.typed_like(pooled, x)?)?, window.lowered(c, positions)?])
    }
}

pub fn max(c: &OnnxNode) -> Result<Vec<Outlet>> {
    let (x, by_columns) = (c.input(0)?, c.attr_or("storage_order", false)?);
    match (Pool::of(c)?, c.wants_output(1)) {
        (Some(pool), false) => Ok(vec![pool.maxima(c, x)?]),
        (None, false) => c.forward("OnnxMaxPool"),
        (Some(pool), true) if !by_columns && pool.window.is_padded_evenly() => {
            pool.maxima_and_positions(c, x)
        }
        (_, true) => c.forward("OnnxMaxPoolWithIndices"),
    }
}

pub fn average(c: &OnnxNode) -> Result<Outlet> {
    match Pool::of(c)?.filter(|pool| !pool.window.is_dilated()) {
        Some(pool) => pool.means(c, c.input(0)?, c.attr_or("count_include_pad", false)?, 0),
        None => Ok(c.forward("OnnxAveragePool")?[0]),
    }
}

pub fn norm(c: &OnnxNode) -> Result<Outlet> {
    let (x, p) = (c.input(0)?, c.attr_or("p", 2i64)?);
    let Some(pool) = Pool::of(c)?.filter(|pool| !pool.window.is_dilated() && p > 0) else {
        return Ok(c.forward("OnnxLpPool")?[0]);
    };
    let (wide, p) = (c.widened(x)?, p as f64);
    let sums = pool.means(c, ge!(c, Pow(ge!(c, Abs(wide)), c.like(wide, p)?)), true, 1)?;
    c.typed_like(ge!(c, Pow(sums, c.like(wide, p.recip())?)), x)
}
