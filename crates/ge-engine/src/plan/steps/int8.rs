//! Products and convolutions of bytes.

use std::any::Any;
use std::sync::Arc;

use ge_ir::Result;
use ge_kernels::conv::{self, ByteFilter, ByteImages};
use ge_kernels::gemm::Matrix;
use ge_kernels::int8::{self, PackedBytes, Quantized};
use ge_prim::{Dim, Prim, ValueId};

use super::tail::{Reads, Tail};
use super::windows::{Convolution, channels_last, images};
use crate::plan::Provenance;
use crate::plan::frame::Frame;
use crate::plan::schedule::{Scheduler, append};
use crate::plan::view::{View, row_major};

/// Bytes widened to int32, less their zero points.
#[derive(Clone, Copy)]
pub struct ByteSide {
    pub operand: ValueId,
    pub bytes: ValueId,
    pub signed: bool,
    pub zeros: Option<ValueId>,
}

#[derive(Clone, Copy)]
pub struct ByteProduct {
    /// The `MatMul` or the `Conv` itself.
    pub sums: ValueId,
    pub convolves: bool,
    pub sides: [ByteSide; 2],
    /// In int32, with a value for each column.
    pub bias: Option<ValueId>,
}

impl ByteSide {
    fn values(&self) -> Vec<ValueId> {
        [self.bytes].into_iter().chain(self.zeros).collect()
    }

    /// The left side's zero points: one, or one for each row.
    fn row_zeros(&self, s: &mut Scheduler) -> Result<Option<View>> {
        let Some(zeros) = self.zeros else { return Ok(None) };
        let mut view = s.view(zeros)?;
        if !view.count().is_one() {
            let shape = s.graph.shape(self.bytes);
            view = view.broadcast(&[&shape[..shape.len() - 1], &[Dim::ONE]].concat());
        }
        let order = row_major(view.rank());
        s.dense_in(view, &order).map(Some)
    }
}

/// Lays out row-major bytes of that shape, given their zero points.
type Pack<T> = Box<dyn Fn(&[u8], &[usize], &[i32]) -> T + Send + Sync>;

/// Of a filter: its groups, and whether it has neither stride nor dilation.
type Form = Option<(usize, bool)>;

/// Where a step finds its weights.
enum ByteWeights<T> {
    Constant(Arc<T>),
    /// They are its second input, and their zero points another.
    Given {
        source: Provenance,
        zeros: Option<usize>,
        form: Form,
        pack: Pack<T>,
    },
}

impl<T: Any + Send + Sync> ByteWeights<T> {
    /// `form` holds all else that `pack` depends on.
    fn new(
        s: &mut Scheduler,
        side: ByteSide,
        reads: &mut Reads,
        form: Form,
        pack: Pack<T>,
    ) -> Result<Self> {
        if side.values().into_iter().all(|value| s.graph.is_constant(value)) {
            reads.held = side.values();
            let make = || {
                let bytes = s.constants.evaluate(side.bytes)?;
                let zeros = side.zeros.map(|zeros| s.constants.evaluate(zeros)).transpose()?;
                let zeros = zeros.as_ref().map(|zeros| zeros.words::<i32>());
                Ok(pack(bytes.bytes(), bytes.shape(), zeros.as_deref().unwrap_or(&[0])))
            };
            return s.constants.share(form, &reads.held, make).map(Self::Constant);
        }
        reads.inputs.push(s.dense(side.bytes)?);
        let zeros = append(&mut reads.inputs, side.zeros.map(|zeros| s.dense(zeros)))?;
        Ok(Self::Given { source: s.source(&reads.inputs[1]), zeros, form, pack })
    }

    fn get(&self, frame: &Frame) -> Arc<T> {
        match self {
            Self::Constant(packed) => packed.clone(),
            Self::Given { source, zeros, form, pack } => {
                let (bytes, zeros) = (frame.input(1), frame.values(*zeros).unwrap_or(&[0]));
                let pack = || pack(bytes.values(), bytes.shape, zeros);
                frame.lasting(1, *source, (zeros, form), pack).unwrap_or_else(|| Arc::new(pack()))
            }
        }
    }
}

impl ByteProduct {
    pub fn name(&self) -> &'static str {
        if self.convolves { "int8 conv" } else { "int8 matmul" }
    }

    pub fn inputs(&self) -> Vec<ValueId> {
        self.sides.iter().flat_map(ByteSide::values).chain(self.bias).collect()
    }

    /// The numbers of the left side's zero points and of the bias, among the inputs that they join.
    fn add_others(&self, s: &mut Scheduler, reads: &mut Reads) -> Result<[Option<usize>; 2]> {
        let zeros = append(&mut reads.inputs, self.sides[0].row_zeros(s).transpose())?;
        Ok([zeros, append(&mut reads.inputs, self.bias.map(|bias| s.dense(bias)))?])
    }

    /// Adds the step that computes `root`: the int32 sums, or what the tail makes of them.
    pub fn step(&self, s: &mut Scheduler, tail: &Tail, root: ValueId) -> Result<View> {
        if self.convolves {
            return self.convolution(s, tail, root);
        }
        let ([a, b], ty) = (self.sides, &s.graph.program[root].ty);
        let mut reads = Reads { inputs: vec![s.dense(a.bytes)?], held: Vec::new() };
        let pack = move |bytes: &[u8], shape: &[usize], zeros: &[i32]| {
            let values = Matrix::new(bytes, shape[shape.len() - 2], shape[shape.len() - 1]);
            PackedBytes::new(Quantized { values, signed: b.signed, zeros })
        };
        let weights = ByteWeights::new(s, b, &mut reads, None, Box::new(pack))?;
        let ([zeros, bias], order) =
            (self.add_others(s, &mut reads)?, row_major(s.graph.shape(root).len()));
        tail.step_of_any_type(s, self.name(), reads, (ty, &order), move |frame, results| {
            let x = frame.input(0);
            let (lead, depth) = x.shape.split_at(x.shape.len() - 1);
            let values = Matrix::new(x.values(), lead.iter().product(), depth[0]);
            let left =
                Quantized { values, signed: a.signed, zeros: frame.values(zeros).unwrap_or(&[0]) };
            int8::matmul(left, &weights.get(frame), frame.values(bias), results);
        })
    }

    fn convolution(&self, s: &mut Scheduler, tail: &Tail, root: ValueId) -> Result<View> {
        let ([a, b], ty) = (self.sides, &s.graph.program[root].ty);
        let Prim::Conv { window, groups } = s.graph[self.sums].prim.clone() else {
            unreachable!("it convolves");
        };
        let kernel = s.graph.shape(b.bytes)[2..].to_vec();
        let is_dense = window.strides.iter().chain(&window.dilations).all(|&step| step == 1);
        let conv = Arc::new(Convolution { window, kernel, groups, transposed: false });
        let mut reads = Reads { inputs: vec![images(s, a.bytes)?], held: Vec::new() };
        let geometry = conv.clone();
        let pack = move |bytes: &[u8], shape: &[usize], zeros: &[i32]| {
            let taps = shape[2..].iter().product();
            let weights = geometry.weights(bytes, shape, [shape[1] * taps, taps, 1], &shape[2..]);
            ByteFilter::new(&weights, b.signed, zeros, is_dense)
        };
        let filter = ByteWeights::new(s, b, &mut reads, Some((groups, is_dense)), Box::new(pack))?;
        let ([zeros, bias], order) =
            (self.add_others(s, &mut reads)?, channels_last(s.graph.shape(root).len()));
        tail.step_of_any_type(s, self.name(), reads, (ty, &order), move |frame, results| {
            let (x, zero) = (frame.input(0), frame.values(zeros).map_or(0, |zeros| zeros[0]));
            let images =
                ByteImages { bytes: x.values(), count: x.shape[0], signed: a.signed, zero };
            conv::convolve_bytes(
                images,
                &conv.axes(frame),
                &filter.get(frame),
                frame.values(bias),
                results,
            );
        })
    }
}
