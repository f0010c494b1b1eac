//! Printing a program.

mod algorithms;

use std::fmt;

use super::short_name;
use crate::{Composite, Dim, Prim, Program, Reduction, Scalar, Span, ValueId, Window};

/// Larger constants are shown by type alone.
const MOST_SHOWN: usize = 16;

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    format!("[{}]", items.iter().map(show).collect::<Vec<_>>().join(","))
}

fn numbers(items: &[usize]) -> String {
    list(items, usize::to_string)
}

fn reduction(how: &Reduction) -> String {
    format!("{how:?}").to_lowercase()
}

impl Program {
    /// Such as `f32[n,3]`.
    pub fn type_text(&self, value: ValueId) -> String {
        let shape = self[value].ty.dims().map_or("[*]".to_owned(), |dims| self.dims_text(dims));
        short_name(self[value].data_type()) + &shape
    }

    fn dims_text(&self, dims: &[Dim]) -> String {
        list(dims, |dim| self.symbols.text(dim))
    }

    fn pads_text(&self, pads: &[[Dim; 2]]) -> String {
        list(pads, |pad| pad.each_ref().map(|dim| self.symbols.text(dim)).join(":"))
    }

    fn window_text(&self, Window { strides, dilations, pads }: &Window) -> String {
        format!("{} {} {}", numbers(strides), numbers(dilations), self.pads_text(pads))
    }

    fn span_text(&self, Span { start, length, step }: &Span) -> String {
        let step = if *step == 1 { String::new() } else { format!(":{step}") };
        format!("{}:{}{step}", self.symbols.text(start), self.symbols.text(length))
    }

    fn composite_text(&self, composite: &Composite) -> String {
        match composite {
            Composite::Gated(_) | Composite::Dequantize => String::new(),
            Composite::Rounded(target) | Composite::Quantize(target) => short_name(*target),
            Composite::Softmax { axes, .. } => numbers(axes),
            Composite::Norm(norm) => {
                format!(
                    "{} {:?} {} {}",
                    numbers(&norm.axes),
                    norm.epsilon,
                    norm.has_gain,
                    norm.has_bias
                )
            }
            Composite::NormGradient(kind) => {
                format!("{} {} {}", numbers(&kind.axes), kind.centred, kind.by_line)
            }
            Composite::GroupNorm { groups, members, epsilon } => {
                format!("{} {} {epsilon:?}", self.symbols.text(groups), self.symbols.text(members))
            }
            Composite::BatchNorm { axis, epsilon } => format!("{axis} {epsilon:?}"),
            Composite::Attention(attention) => format!("{attention:?}"),
        }
    }

    fn parameters_text(&self, id: ValueId) -> String {
        match &self[id].prim {
            Prim::Const(tensor) if tensor.len() <= MOST_SHOWN => {
                let shown = format!("{tensor:?}");
                self.type_text(id) + shown.split_once(']').unwrap_or_default().1
            }
            Prim::Input(_) | Prim::Const(_) | Prim::Unknown | Prim::Param | Prim::Random { .. } => {
                self.type_text(id)
            }
            Prim::Sizes(sizes) => format!("{} {}", self.type_text(id), self.dims_text(sizes)),
            Prim::Iota(length) => self.symbols.text(length),
            Prim::Map(Scalar::Cast(target))
            | Prim::Bitcast(target)
            | Prim::Unpack(target)
            | Prim::Pack(target) => short_name(*target),
            Prim::Map(_) | Prim::MatMul | Prim::StopGradient => String::new(),
            Prim::Reduce(how, axes) => format!("{} {}", reduction(how), numbers(axes)),
            Prim::ArgReduce { axis, largest, last } => format!("{axis} {largest} {last}"),
            Prim::Scan(how, axis) => format!("{} {axis}", reduction(how)),
            Prim::Conv { window, groups } | Prim::ConvTranspose { window, groups } => {
                format!("{groups} {}", self.window_text(window))
            }
            Prim::ConvFilter { window, groups, kernel } => {
                format!("{groups} {} {}", self.dims_text(kernel), self.window_text(window))
            }
            Prim::Pool { reduction: how, kernel, window } => {
                format!("{} {} {}", reduction(how), numbers(kernel), self.window_text(window))
            }
            Prim::Reshape(shape) | Prim::Broadcast(shape) => self.dims_text(shape),
            Prim::Transpose(order) => numbers(order),
            Prim::Slice(spans) => list(spans, |span| self.span_text(span)),
            Prim::Pad(pads) => self.pads_text(pads),
            Prim::Index { length, wrap } => format!("{} {wrap}", self.symbols.text(length)),
            Prim::Concat(axis) | Prim::Gather(axis) | Prim::GatherElements(axis) => {
                axis.to_string()
            }
            Prim::Scatter(axis, None) | Prim::Result(axis) => axis.to_string(),
            Prim::Scatter(axis, Some(how)) => format!("{axis} {}", reduction(how)),
            Prim::ArgSort { axis, descending } => format!("{axis} {descending}"),
            Prim::Algorithm(algorithm) => self.algorithm_text(algorithm),
            Prim::Check(_, message) => format!("{message:?}"),
            Prim::Composite(composite) => self.composite_text(composite),
            Prim::Loop(work) => {
                let body = Program { symbols: self.symbols.clone(), ..work.body.clone() };
                let (trips, body) = (self.symbols.text(&work.trips), body.to_string());
                format!("{trips} {:?}\n    {}", work.roles, body.replace('\n', "\n    "))
            }
            Prim::Structured(work) => format!("{work:?}"),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (id, value) in self.iter() {
            let operands: String =
                value.operands.iter().map(|operand| format!(" {operand:?}")).collect();
            let line =
                format!("{id:?} = {}{operands} {}", value.prim.name(), self.parameters_text(id));
            writeln!(f, "{}", line.trim_end())?;
        }
        let outputs: Vec<_> = self.outputs.iter().map(|output| format!("{output:?}")).collect();
        write!(f, "return {}", outputs.join(", "))
    }
}
