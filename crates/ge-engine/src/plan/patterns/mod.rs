//! Work that one kernel does, recognised from its decomposed form.
//!
//! A pattern looks back from one value and names its inputs. The selector takes it unless a value
//! in between is also needed elsewhere.

mod activation;
mod addition;
mod cache;
mod epilogue;
mod gather;
mod int8;
mod merge;
mod norm;
mod reduce;
mod softmax;
mod sparse;

use std::any::Any;

use ge_ir::Result;
use ge_kernels::gemm::Activation;
use ge_prim::ValueId;

use super::analysis::Analysis;
use super::schedule::Scheduler;
use super::view::View;
pub(super) use merge::merge_products;

/// Several primitives that run as one.
pub(super) trait Fusion: Any {
    fn name(&self) -> String;

    /// The values that are computed first. A constant among them is folded only if it is asked for.
    fn inputs(&self) -> Vec<ValueId>;

    /// Where the values end that nothing else may need. What lies between these and the inputs is
    /// so cheap that several fusions may each repeat it.
    fn border(&self) -> Vec<ValueId> {
        self.inputs()
    }

    /// Adds the steps that compute `root`, and says where it lies.
    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View>;
}

/// How a step's name ends if it has that activation.
pub(super) fn activation_suffix(activation: Activation) -> String {
    match activation {
        Activation::None => String::new(),
        Activation::Clamp(0.0, f32::INFINITY) => "+relu".to_owned(),
        Activation::Clamp(..) => "+clamp".to_owned(),
        _ => format!("+{activation:?}").to_lowercase(),
    }
}

type Pattern = fn(&Analysis, ValueId) -> Option<Box<dyn Fusion>>;

/// In the order in which they are tried.
pub(super) const PATTERNS: &[Pattern] = &[
    epilogue::recognise,
    addition::recognise,
    cache::recognise,
    norm::recognise,
    softmax::recognise,
    sparse::recognise,
    reduce::recognise,
    gather::recognise,
];
