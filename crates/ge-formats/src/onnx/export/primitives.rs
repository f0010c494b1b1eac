//! One primitive as ONNX nodes.

use bytes::Bytes;
use ge_ir::DataType::{self, Bool, Float32, Float64, Int64, UInt64};
use ge_ir::{Result, Tensor};
use ge_prim::{Dim, Prim, Reduction, Span, Value, ValueId};

use super::builder::{OnnxWriter, Wire, attribute, element_type, int, ints, text, value_info};
use super::placement::is_empty;
use super::{Exporter, refusal};
use crate::onnx::proto::{AttributeProto, attribute_kind};

impl Exporter<'_> {
    pub(super) fn value(&mut self, id: ValueId) -> Result<Vec<Wire>> {
        let value = &self.program[id];
        match &value.prim {
            Prim::Structured(work) => return self.structured(work, &value.operands),
            Prim::Composite(kind) if !is_empty(value) => return self.composite(id, kind),
            Prim::Loop(work) => return self.counted(work, &value.operands),
            _ => element_type(value.data_type())?,
        };
        let wire = match &value.prim {
            _ if is_empty(value) => {
                let shape = value.ty.fixed_shape().unwrap_or_default();
                self.out.constant(&Tensor::from_bytes(value.data_type(), &shape, Bytes::new())?)
            }
            Prim::Result(k) => self.wires[value.operands[0].index()][*k].clone(),
            Prim::Check(..) => self.out.number(1.0, Bool),
            Prim::Random { .. } if self.program[value.operands[0]].prim != Prim::Unknown => {
                return Err(refusal("ONNX has no random numbers whose seed is a tensor"));
            }
            Prim::Random { shape, data_type, seed } => self.random(shape, *data_type, *seed),
            _ => self.primitive(value)?,
        };
        Ok(vec![self.out.cast(&wire, value.data_type())])
    }

    /// The result may be left in a working type.
    fn primitive(&mut self, value: &Value) -> Result<Wire> {
        let x: Vec<_> = value.operands.iter().map(|&operand| self.wire(operand)).collect();
        let operand = |k: usize| &self.program[value.operands[k]];
        Ok(match &value.prim {
            Prim::Const(tensor) => self.out.constant(tensor),
            Prim::Sizes(dims) => {
                let (sizes, shape) = (self.sizes(dims), self.sizes(value.shape()));
                if value.shape().len() == 1 { sizes } else { self.out.reshape(&sizes, &shape) }
            }
            Prim::StopGradient => x[0].clone(),
            Prim::Iota(length) => self.iota(length),
            Prim::Map(scalar) => {
                let second = value.operands.get(1).and_then(|&b| self.program[b].constant());
                let second = second.filter(|b| b.len() <= 1 << 16).and_then(Tensor::to_i64s);
                self.out.map(*scalar, &x, second.as_deref())
            }
            Prim::Reduce(reduction, axes) => self.out.reduce(*reduction, &x[0], axes),
            &Prim::ArgReduce { axis, largest, last } => {
                self.out.arg_reduce(&x[0], axis, largest, last)
            }
            &Prim::ArgSort { axis, descending } => self.out.arg_sort(&x[0], axis, descending),
            &Prim::Scan(reduction, axis) => {
                self.out.scan(reduction, &x[0], axis, value.shape().len())?
            }
            Prim::Algorithm(algorithm) => self.algorithm(algorithm, value, &x)?,
            Prim::MatMul => self.out.matmul(&x[0], &x[1]),
            Prim::Conv { window, groups } => {
                self.conv(&x[0], &x[1], operand(1), window, *groups)?
            }
            Prim::ConvTranspose { window, groups } => {
                self.conv_transpose(&x[0], &x[1], operand(1), window, *groups)?
            }
            Prim::ConvFilter { window, groups, kernel } => {
                let shapes = [operand(1).shape(), value.shape()];
                self.conv_filter([&x[0], &x[1]], shapes, kernel, window, *groups)?
            }
            Prim::Pool { reduction, kernel, window } => {
                self.pool(*reduction, &x[0], kernel, window)?
            }
            Prim::Reshape(shape) => {
                let shape = self.sizes(shape);
                self.out.reshape(&x[0], &shape)
            }
            Prim::Transpose(order) => {
                self.out.op_with("Transpose", [&x[0]], vec![ints("perm", order)])
            }
            Prim::Broadcast(shape) => {
                let shape = self.sizes(shape);
                let x = if x[0].ty == DataType::BFloat16 {
                    self.out.widen(&x[0])
                } else {
                    x[0].clone()
                };
                self.out.op("Expand", [&x, &shape])
            }
            Prim::Slice(spans) => self.slice(&x[0], spans, operand(0).shape()),
            Prim::Concat(axis) => self.out.concat(&x, *axis),
            Prim::Pad(pads) => self.pad(&x[0], &x[1], 0, pads),
            // Looking the positions up among all that there are wraps them and checks their range.
            Prim::Index { length, wrap } => {
                let (all, mut positions) = (self.iota(length), self.out.cast(&x[0], Int64));
                if !wrap || x[0].ty == UInt64 {
                    let is_negative = self.out.test("Less", &positions, 0.0);
                    positions =
                        self.out.replace(&is_negative, f64::from(i32::MIN) * 1024.0, &positions);
                }
                self.out.op("Gather", [&all, &positions])
            }
            Prim::Gather(axis) => {
                self.out.op_with("Gather", [&x[0], &x[1]], vec![int("axis", *axis)])
            }
            Prim::GatherElements(axis) => {
                self.out.op_with("GatherElements", [&x[0], &x[1]], vec![int("axis", *axis)])
            }
            &Prim::Scatter(axis, reduction) => self.out.scatter(axis, reduction, &x),
            Prim::Bitcast(target)
                if target.is_integer()
                    && x[0].ty.is_integer()
                    && target.size() == x[0].ty.size() =>
            {
                x[0].clone()
            }
            Prim::Bitcast(target) => {
                return Err(refusal(format!(
                    "ONNX cannot read the bytes of {} as {target}",
                    x[0].ty
                )));
            }
            other => return Err(refusal(format!("ONNX has no {}", other.name()))),
        })
    }

    fn random(&mut self, shape: &[Dim], ty: DataType, seed: Option<u64>) -> Wire {
        let shape = self.sizes(shape);
        let zero = self.out.number(0.0, if ty == Float64 { ty } else { Float32 });
        let model = self.out.op("Expand", [&zero, &shape]);
        let seed = seed.map(|seed| AttributeProto {
            f: Some((seed % (1 << 24)) as f32),
            ..attribute("seed", attribute_kind::FLOAT)
        });
        let uniform = self.out.op_with("RandomUniformLike", [&model], Vec::from_iter(seed));
        if ty == zero.ty {
            return uniform;
        }
        // Rounding to 16 bits could give 1.
        let below_one =
            1.0 - if ty == DataType::Float16 { 0.5f64.powi(11) } else { 0.5f64.powi(8) };
        self.out.op_number("Min", &uniform, below_one)
    }

    /// A backward span is taken forward and then reversed, since it may end before position 0.
    fn slice(&mut self, x: &Wire, spans: &[Span], shape: &[Dim]) -> Wire {
        let (mut axes, mut starts, mut ends, mut steps, mut reversed) =
            <(Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>)>::default();
        for (axis, span @ Span { start, length, step }) in spans.iter().enumerate() {
            if shape.get(axis).is_some_and(|whole| span.is_whole(whole)) {
                continue;
            }
            let step = if length.is_one() { 1 } else { *step };
            let low = if step < 0 { start + (length - 1) * step } else { start.clone() };
            ends.push(&low + length * step.saturating_abs());
            starts.push(low);
            steps.push(step.saturating_abs());
            axes.push(axis as i64);
            reversed.extend((step < 0).then_some(axis as i64));
        }
        if axes.is_empty() {
            return x.clone();
        }
        let (starts, ends) = (self.sizes(&starts), self.sizes(&ends));
        let (axes, steps) = (self.out.vector(&axes), self.out.vector(&steps));
        let forward = self.out.op("Slice", [x, &starts, &ends, &axes, &steps]);
        self.out.reverse(&forward, &reversed)
    }

    /// Pads the axes from `first` on. A negative amount crops.
    pub(super) fn pad(&mut self, x: &Wire, fill: &Wire, first: usize, pads: &[[Dim; 2]]) -> Wire {
        if pads.iter().flatten().all(|amount| *amount == Dim::ZERO) {
            return x.clone();
        }
        let leading = vec![[Dim::ZERO; 2]; first];
        let side = |side: usize| leading.iter().chain(pads).map(move |pad| &pad[side]);
        let amounts = self.sizes(side(0).chain(side(1)));
        let (wide, fill) = (self.out.widen(x), self.out.widen(fill));
        let padded = self.out.op("Pad", [&wide, &amounts, &fill]);
        self.out.cast(&padded, x.ty)
    }
}

impl OnnxWriter {
    pub fn reverse(&mut self, x: &Wire, axes: &[i64]) -> Wire {
        if axes.is_empty() {
            return x.clone();
        }
        let [last, past_first] = [-1, i64::MIN].map(|end| self.vector(&vec![end; axes.len()]));
        let axes = self.vector(axes);
        self.op("Slice", [x, &last, &past_first, &axes, &last])
    }

    pub fn matmul(&mut self, a: &Wire, b: &Wire) -> Wire {
        let (a, b) = (self.widen(a), self.widen(b));
        self.op("MatMul", [&a, &b])
    }

    /// Turns the order of int64 into that of uint64 and back, if `ty` is the latter.
    fn flip(&mut self, x: Wire, ty: DataType) -> Wire {
        if ty == UInt64 { self.op_number("BitwiseXor", &x, f64::MIN) } else { x }
    }

    pub fn sort_keys(&mut self, x: &Wire) -> Wire {
        let wide = self.widen(x);
        self.flip(wide, x.ty)
    }

    /// ONNX does not say where NaN ranks, so it is looked for apart.
    fn arg_reduce(&mut self, x: &Wire, axis: usize, largest: bool, last: bool) -> Wire {
        let attributes = || vec![int("axis", axis), int("select_last_index", last)];
        let (keys, name) = (self.sort_keys(x), if largest { "ArgMax" } else { "ArgMin" });
        let extreme = self.op_with(name, [&keys], attributes()).typed(Int64);
        if !x.ty.is_float() {
            return extreme;
        }
        let marks = self.nan_marks(&keys);
        let nan = self.op_with("ArgMax", [&marks], attributes()).typed(Int64);
        let mark = self.op_with("GatherElements", [&marks, &nan], vec![int("axis", axis)]);
        let has_nan = self.cast(&mark, Bool);
        self.select(&has_nan, &nan, &extreme)
    }

    fn arg_sort(&mut self, x: &Wire, axis: usize, descending: bool) -> Wire {
        let count = self.lengths(x, axis, axis + 1);
        self.top_k(x, axis, &count, descending)
    }

    /// ONNX does not say where NaN ranks. So it is ranked as infinity, and a second search orders
    /// the places that those two take.
    pub fn top_k(&mut self, x: &Wire, axis: usize, count: &Wire, descending: bool) -> Wire {
        let keys = self.sort_keys(x);
        let sort = |this: &mut Self, keys: &Wire| {
            let attributes = vec![int("axis", axis), int("largest", descending)];
            this.node("TopK", [keys, count], attributes, &[keys.ty, Int64]).remove(1)
        };
        if !x.ty.is_float() {
            return sort(self, &keys);
        }
        let marks = self.nan_marks(&keys);
        let is_nan = self.cast(&marks, Bool);
        let numbers = self.replace(&is_nan, f64::INFINITY, &keys);
        let by_number = sort(self, &numbers);
        let is_last = self.test("Equal", &numbers, f64::INFINITY);
        let lasts = self.cast(&is_last, marks.ty);
        let marks = self.op("Add", [&marks, &lasts]);
        let by_mark = sort(self, &marks);
        let is_last =
            self.op_with("GatherElements", [&is_last, &by_number], vec![int("axis", axis)]);
        self.select(&is_last, &by_mark, &by_number)
    }

    /// 1 for NaN, and otherwise 0.
    fn nan_marks(&mut self, x: &Wire) -> Wire {
        let is_nan = self.op("IsNaN", [x]).typed(Bool);
        self.cast(&is_nan, DataType::Int32)
    }

    pub fn reduce(&mut self, reduction: Reduction, x: &Wire, axes: &[usize]) -> Wire {
        let (name, axes) =
            (format!("Reduce{reduction:?}"), Vec::from_iter(axes.iter().map(|&a| a as i64)));
        let axes = self.vector(&axes);
        if matches!(reduction, Reduction::Sum | Reduction::Prod) {
            let wide = self.widen(x);
            return self.op(&name, [&wide, &axes]);
        }
        let keys = self.sort_keys(x);
        let extreme = self.op(&name, [&keys, &axes]);
        match x.ty.integer_range() {
            // The extreme of nothing must be the narrow type's.
            Some((least, most)) if x.ty.bits() < keys.ty.bits() => {
                let identity = reduction.identity().clamp(least as f64, most as f64);
                self.op_number(&format!("{reduction:?}"), &extreme, identity)
            }
            _ => self.flip(extreme, x.ty),
        }
    }

    fn scan(&mut self, reduction: Reduction, x: &Wire, axis: usize, rank: usize) -> Result<Wire> {
        if reduction == Reduction::Sum {
            let (wide, axis) = (self.widen_fully(x), self.number(axis as f64, Int64));
            return Ok(self.op("CumSum", [&wide, &axis]));
        }
        // Runtimes refuse or crash on an empty scan, so every axis gets one more element in front.
        let wide = if x.ty == UInt64 { x.clone() } else { self.widen_fully(x) };
        let identity = self.number(reduction.identity(), wide.ty);
        let [zeros, ones, ends] = [0, 1, i64::MAX].map(|n| self.vector(&vec![n; rank]));
        let (pads, first) = (self.concat(&[ones.clone(), zeros], 0), self.number(0.0, Int64));
        let all = self.op("Pad", [&wide, &pads, &identity]);
        let start = self.op_with("Gather", [&all, &first], vec![int("axis", axis)]);

        let outer = self.open();
        let params = [self.fresh(wide.ty), self.fresh(wide.ty)];
        let next = self.map(reduction.scalar(), &params, None);
        let mut body = self.close(outer, "body", (&params, 0), &[next.clone(), next])?;
        // A runtime needs the rank of these, and cannot infer it for what a loop has returned.
        for output in body.g.iter_mut().flat_map(|graph| &mut graph.output) {
            *output = value_info(&output.name, wide.ty, Some(vec![Default::default(); rank - 1]))?;
        }
        let [along_input, along_output] =
            ["scan_input_axes", "scan_output_axes"].map(|n| ints(n, &[axis]));
        let attributes = vec![body, int("num_scan_inputs", 1), along_input, along_output];
        let running = self.node("Scan", [&start, &all], attributes, &[wide.ty; 2]).remove(1);
        Ok(self.op("Slice", [&running, &ones, &ends]))
    }

    fn scatter(&mut self, axis: usize, reduction: Option<Reduction>, x: &[Wire]) -> Wire {
        let shape = self.op("Shape", [&x[2]]);
        let positions = self.op("Expand", [&x[1], &shape]);
        let (how, compares) = match reduction {
            None => ("none", false),
            Some(Reduction::Sum) => ("add", false),
            Some(Reduction::Prod) => ("mul", false),
            Some(Reduction::Max) => ("max", true),
            Some(Reduction::Min) => ("min", true),
        };
        let order = if compares { x[0].ty } else { Int64 };
        let [data, updates] = [&x[0], &x[2]].map(|side| {
            let wide = self.widen_fully(side);
            self.flip(wide, order)
        });
        let attributes = vec![int("axis", axis), text("reduction", how)];
        let scattered = self.op_with("ScatterElements", [&data, &positions, &updates], attributes);
        self.flip(scattered, order)
    }
}
