//! The sum of two dequantised tensors that is quantised again, as in a residual network.

use ge_ir::{DataType, Result};
use ge_kernels::gemm::Activation;
use ge_kernels::int8::{ByteAddition, Quantizer};
use ge_prim::{Composite, Prim, Scalar, ValueId};

use super::activation::activation;
use super::{Fusion, activation_suffix};
use crate::plan::analysis::Analysis;
use crate::plan::schedule::Scheduler;
use crate::plan::view::View;

/// With no larger zero point or scale, a dequantised byte is finite.
const MOST: f64 = 1e15;

struct Addition {
    sides: [ValueId; 2],
    /// The same, dequantised.
    floats: [ValueId; 2],
    activation: Activation,
    kernel: ByteAddition,
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let Prim::Composite(Composite::Quantize(target)) = graph[root].prim else { return None };
    let parts = |value: ValueId| {
        let [x, zero, scale] = graph[value].operands[..].try_into().ok()?;
        let number = |given| Some(graph.number(given).filter(|x| x.abs() <= MOST)? as f32);
        Some((x, [number(zero)?, number(scale)?])).filter(|_| graph.shape(x) == graph.shape(root))
    };
    let (sum, [zero, scale]) = parts(root)?;
    let (activation, sum) = activation(graph, sum).unwrap_or((Activation::None, sum));
    let floats = graph.binary(sum, Scalar::Add)?;
    let side = |x: ValueId| (graph[x].prim == Composite::Dequantize.into()).then(|| parts(x))?;
    let ((a, of_a), (b, of_b)) = (side(floats[0])?, side(floats[1])?);
    let quantizer = Quantizer::new(activation, scale, zero, target == DataType::Int8)?;
    let signed = graph[a].data_type() == DataType::Int8;
    let kernel = ByteAddition { sides: [of_a, of_b], signed, quantizer };
    (graph[a].ty == graph[b].ty)
        .then(|| Box::new(Addition { sides: [a, b], floats, activation, kernel }) as _)
}

impl Fusion for Addition {
    fn name(&self) -> String {
        format!("int8 add{}", activation_suffix(self.activation))
    }

    fn inputs(&self) -> Vec<ValueId> {
        self.sides.to_vec()
    }

    fn border(&self) -> Vec<ValueId> {
        self.floats.to_vec()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        let (a, b, kernel) = (s.view(self.sides[0])?, s.view(self.sides[1])?, self.kernel);
        let order = a.order();
        let inputs = vec![s.dense_in(a, &order)?, s.dense_in(b, &order)?];
        Ok(s.step_in(
            &order,
            self.name(),
            inputs,
            &s.graph.program[root].ty,
            move |frame, result| {
                kernel.run([0, 1].map(|side| frame.input(side).values()), result);
                Ok(())
            },
        ))
    }
}
