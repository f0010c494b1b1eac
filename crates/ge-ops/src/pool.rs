//! The windows of a pool and what is taken of them, for GE's operators and for ONNX's.

use ge_ir::Code;
use ge_prim::{Algorithm, Dim, Lowering, Outputs, Prim, Reduction, Result, ValueId, Window, fail};

use crate::checks::Checks;
use crate::layout::{Channels, STEPS, pads};
use crate::measures::p_norm;
use crate::window::{Padding, drop_rows, is_along_a_row, overhang, reach};

#[derive(Clone, Copy)]
pub(crate) enum PoolKind {
    Max,
    Mean(Divisor),
    Norm(f64),
}

/// What the sum of a window is divided by.
#[derive(Clone, Copy)]
pub(crate) enum Divisor {
    Cells,
    CellsAndPadding,
    Fixed(i64),
}

impl Divisor {
    pub fn read(cx: &Lowering, counts_padding: bool) -> Result<Self> {
        Ok(match cx.attr("divisor_override")? {
            0 if counts_padding => Self::CellsAndPadding,
            0 => Self::Cells,
            divisor => Self::Fixed(divisor),
        })
    }
}

/// The spatial entries of a list. In three dimensions it may hold only those, or one for them all.
pub(crate) fn steps(
    cx: &Lowering,
    channels: Channels,
    name: &str,
    axes: usize,
) -> Result<Vec<usize>> {
    match cx.attr::<Vec<i64>>(name)?.len() {
        1 if axes == 3 => Ok(cx.entries(name, 1, STEPS)?.repeat(3)),
        3 if axes == 3 => cx.entries(name, 3, STEPS),
        _ => channels.spatial_entries(cx, name, axes, STEPS),
    }
}

/// The windows of a pool over `x`, which has its channels on axis 1.
pub(crate) struct Pool {
    pub x: ValueId,
    pub channels: Channels,
    kernel: Vec<usize>,
    pub window: Window,
    /// How far the last window of each axis reaches past the padding, when sizes round up.
    overhang: Vec<Dim>,
}

impl Pool {
    /// Without padding or dilation.
    pub fn new(
        cx: &mut Lowering,
        channels: Channels,
        kernel: Vec<usize>,
        strides: Vec<usize>,
    ) -> Result<Self> {
        let x = cx.ranked_input("x", kernel.len() + 2..=kernel.len() + 2)?;
        Ok(Self { channels, ..Self::over(channels.to_front(cx, x)?, kernel, strides) })
    }

    /// As [`new`](Self::new), for any value that has its channels on axis 1.
    pub fn over(x: ValueId, kernel: Vec<usize>, strides: Vec<usize>) -> Self {
        let axes = kernel.len();
        let pads = vec![[Dim::ZERO; 2]; axes];
        let window = Window { strides, dilations: vec![1; axes], pads };
        Self { x, channels: Channels::First, kernel, window, overhang: vec![Dim::ZERO; axes] }
    }

    /// From `ksize` and `strides`, which list every axis in `data_format`.
    pub fn read(cx: &mut Lowering, axes: usize) -> Result<Self> {
        let channels = Channels::of(cx)?;
        let [kernel, strides] = ["ksize", "strides"].map(|name| steps(cx, channels, name, axes));
        Self::new(cx, channels, kernel?, strides?)
    }

    fn reach(&self, axis: usize) -> Dim {
        reach(self.kernel[axis], self.window.dilations[axis])
    }

    pub fn pad(&mut self, cx: &mut Lowering, padding: Padding, rounds_up: bool) -> Result<()> {
        if padding == Padding::Listed {
            return self.pad_with(cx, pads(cx, "pads", self.kernel.len())?, rounds_up);
        }
        let kernel: Vec<Dim> = self.kernel.iter().map(|&length| length.into()).collect();
        padding.apply(cx, &mut self.window, &cx.shape(self.x)?[2..], &kernel);
        Ok(())
    }

    pub fn pad_with(
        &mut self,
        cx: &mut Lowering,
        pads: Vec<[Dim; 2]>,
        rounds_up: bool,
    ) -> Result<()> {
        for (axis, [before, after]) in pads.iter().enumerate() {
            let reach = self.reach(axis);
            if !(cx.is_less(before, &reach)? && cx.is_less(after, &reach)?) {
                return fail(Code::BadAttribute, "the pads must be smaller than the window");
            }
        }
        self.window.pads = pads;
        if rounds_up { self.round_up(cx) } else { Ok(()) }
    }

    /// Adds a last, partial window on each axis, unless it would start in the padding.
    pub fn round_up(&mut self, cx: &mut Lowering) -> Result<()> {
        for (axis, length) in cx.shape(self.x)?[2..].iter().enumerate() {
            self.overhang[axis] = overhang(cx, &self.window, axis, length, &self.reach(axis));
        }
        Ok(())
    }

    /// The window, with the overhang as padding. Without `pad`, that is all its padding.
    fn overhanging(&self, pad: bool) -> Window {
        let mut window = self.window.clone();
        for (pads, overhang) in window.pads.iter_mut().zip(&self.overhang) {
            let [before, after] = if pad { pads.clone() } else { [Dim::ZERO; 2] };
            *pads = [before, after + overhang];
        }
        window
    }

    fn reduce(&self, cx: &mut Lowering, how: Reduction, x: ValueId, pad: bool) -> Result<ValueId> {
        let window = self.overhanging(pad);
        cx.emit(Prim::Pool { reduction: how, kernel: self.kernel.clone(), window }, &[x])
    }

    fn divisors(&self, cx: &mut Lowering, divisor: Divisor, like: ValueId) -> Result<ValueId> {
        let counts_padding = match divisor {
            Divisor::Fixed(count) => return cx.scalar_like(count as f64, like),
            Divisor::Cells => false,
            Divisor::CellsAndPadding => true,
        };
        let uncounted = self.window.pads.iter().flatten().filter(|_| !counts_padding);
        if uncounted.chain(&self.overhang).all(|cells| *cells == Dim::ZERO) {
            return cx.scalar_like(self.kernel.iter().map(|&k| k as f64).product(), like);
        }
        let mut shape = vec![Dim::ONE; 2];
        for (length, [before, after]) in cx.shape(self.x)?[2..].iter().zip(&self.window.pads) {
            shape.push(if counts_padding { length + before + after } else { length.clone() });
        }
        let ones = cx.full(1.0, cx.data_type(like), &shape)?;
        self.reduce(cx, Reduction::Sum, ones, !counts_padding)
    }

    /// The maxima, and the position of each in its own flattened image. The channels stay on axis 1.
    pub fn maxima(&self, cx: &mut Lowering) -> Result<[ValueId; 2]> {
        let peaks = self.reduce(cx, Reduction::Max, self.x, true)?;
        let search =
            Algorithm::ArgPool { kernel: self.kernel.clone(), window: self.overhanging(true) };
        Ok([peaks, cx.emit(Prim::Algorithm(search), &[self.x])?])
    }

    pub fn finish(&self, cx: &mut Lowering, summary: PoolKind) -> Result<Outputs> {
        if is_along_a_row(cx, self.x, &self.window) && self.kernel[0] == 1 {
            let (x, kernel) = (cx.squeeze(self.x, &[2])?, self.kernel[1..].to_vec());
            let (window, overhang) = (self.window.clone(), self.overhang[1..].to_vec());
            let mut row = Self { x, channels: Channels::First, kernel, window, overhang };
            drop_rows(&mut row.window);
            let y = row.finish(cx, summary)?[0];
            let y = cx.unsqueeze(y, 2)?;
            return Ok(self.channels.restore(cx, y)?.into());
        }
        let y = match summary {
            PoolKind::Max => self.reduce(cx, Reduction::Max, self.x, true)?,
            PoolKind::Norm(p) => {
                let x = cx.wide_float(self.x, "x")?;
                let norms =
                    p_norm(cx, x, p, |cx, powers| self.reduce(cx, Reduction::Sum, powers, true))?;
                cx.cast(norms, cx.data_type(self.x))?
            }
            PoolKind::Mean(divisor) => {
                let x = cx.wide_float(self.x, "x")?;
                let sums = self.reduce(cx, Reduction::Sum, x, true)?;
                let divisors = self.divisors(cx, divisor, x)?;
                let means = cx.div(sums, divisors)?;
                cx.cast(means, cx.data_type(self.x))?
            }
        };
        Ok(self.channels.restore(cx, y)?.into())
    }
}
