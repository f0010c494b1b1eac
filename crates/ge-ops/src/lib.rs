//! Internal to ge-rs, with no stable interface: the built-in prototypes and their lowerings.
//!
//! Each family has a header in `prototypes/` and a module with a table of its `OPERATORS`.

mod activation_gradients;
mod activations;
mod adaptive_pooling;
mod arguments;
mod arithmetic;
mod attention;
mod boxes;
mod caches;
mod caffe_layers;
mod candidates;
mod checks;
mod collective;
mod colour;
mod complex;
mod control_flow;
mod convolution;
mod convolution_gradients;
mod copies;
mod cropping;
mod ctc;
mod derivatives;
mod device_layout;
mod diagonals;
mod distances;
mod distributions;
mod dynamic_rnn;
mod einsum;
mod experts;
mod extents;
mod fake_quantization;
mod float_status;
mod foreach;
mod formula;
mod fused_layers;
mod fused_norms;
mod fused_updates;
mod grouped_matmul;
mod groups;
mod histograms;
mod idioms;
mod image;
mod image_gradients;
mod indexing;
mod indexing_gradients;
mod layout;
mod linear;
mod linear_algebra;
mod linear_attention;
mod logic;
mod loss;
mod loss_gradients;
mod masking;
mod math_gradients;
mod matrix;
mod measures;
mod norm_gradients;
mod norm_training;
mod normalization;
mod onnx;
mod operator;
mod optimizers;
mod ordering;
mod parallel_products;
mod patches;
mod places;
mod pool;
mod pooling;
mod pooling_gradients;
mod procedure;
mod progressions;
mod quantization;
mod ragged;
mod random;
mod ranking;
mod rearranging;
mod recurrent;
mod reductions;
mod regions;
mod registry;
mod rotary;
mod sampler;
mod scans;
mod sdca;
mod searching;
mod segments;
mod sets;
mod shapes;
mod sparse;
mod special;
mod spectra;
mod state;
mod stateless_random;
mod statistics;
mod suppression;
mod unary;
mod undeclared;
mod warping;
mod window;

use std::sync::{Arc, LazyLock};

use ge_ir::{Code, Node, OpDef};
use ge_prim::{Axes, Lower, Lowering, Outputs, Result, fail};
use rustc_hash::FxHashMap;

pub use control_flow::structure_loops;
use indexing::{gathering, scattering};
use operator::{Operator, op};
use registry::prototype;
pub use registry::{builtin, is_built_in, registry, why_not, yields_to_users};
pub use state::{is_assigned, read_raw_tensor, require_writable};
pub use undeclared::{reads_attribute, undeclared_attributes};

type Table = &'static [Operator];

#[rustfmt::skip] // One family a line.
const FAMILIES: &[Table] = &[
    activation_gradients::OPERATORS,
    activations::OPERATORS,
    adaptive_pooling::OPERATORS,
    arithmetic::OPERATORS,
    attention::OPERATORS,
    boxes::OPERATORS,
    caches::OPERATORS,
    caffe_layers::OPERATORS,
    candidates::OPERATORS,
    collective::OPERATORS,
    colour::OPERATORS,
    complex::OPERATORS,
    control_flow::OPERATORS,
    convolution::OPERATORS,
    convolution_gradients::OPERATORS,
    copies::OPERATORS,
    cropping::OPERATORS,
    ctc::OPERATORS,
    device_layout::OPERATORS,
    diagonals::OPERATORS,
    distances::OPERATORS,
    distributions::OPERATORS,
    dynamic_rnn::OPERATORS,
    experts::OPERATORS,
    extents::OPERATORS,
    fake_quantization::OPERATORS,
    float_status::OPERATORS,
    foreach::OPERATORS,
    fused_layers::OPERATORS,
    fused_norms::OPERATORS,
    fused_updates::OPERATORS,
    histograms::OPERATORS,
    image::OPERATORS,
    indexing::gathering::OPERATORS,
    indexing::overwriting::OPERATORS,
    indexing::padding::OPERATORS,
    indexing::scattering::OPERATORS,
    indexing::slicing::OPERATORS,
    indexing::unique::OPERATORS,
    indexing_gradients::OPERATORS,
    image_gradients::OPERATORS,
    linear_algebra::OPERATORS,
    linear_attention::OPERATORS,
    logic::OPERATORS,
    loss::OPERATORS,
    loss_gradients::OPERATORS,
    masking::OPERATORS,
    math_gradients::OPERATORS,
    matrix::OPERATORS,
    measures::OPERATORS,
    norm_gradients::OPERATORS,
    norm_training::OPERATORS,
    normalization::OPERATORS,
    onnx::OPERATORS,
    optimizers::OPERATORS,
    parallel_products::OPERATORS,
    patches::OPERATORS,
    pooling::OPERATORS,
    pooling_gradients::OPERATORS,
    progressions::OPERATORS,
    quantization::OPERATORS,
    ragged::OPERATORS,
    random::OPERATORS,
    ranking::OPERATORS,
    rearranging::blocks::OPERATORS,
    rearranging::orders::OPERATORS,
    recurrent::OPERATORS,
    reductions::OPERATORS,
    regions::OPERATORS,
    rotary::OPERATORS,
    scans::OPERATORS,
    sdca::OPERATORS,
    searching::OPERATORS,
    segments::OPERATORS,
    sets::OPERATORS,
    shapes::OPERATORS,
    shapes::filling::OPERATORS,
    shapes::joining::OPERATORS,
    shapes::strides::OPERATORS,
    sparse::OPERATORS,
    special::OPERATORS,
    spectra::OPERATORS,
    state::OPERATORS,
    stateless_random::OPERATORS,
    statistics::OPERATORS,
    suppression::OPERATORS,
    unary::OPERATORS,
    warping::OPERATORS,
];

fn row(op_type: &str) -> Option<&'static Operator> {
    static ROWS: LazyLock<FxHashMap<&str, &Operator>> = LazyLock::new(|| {
        let named = |row: &'static Operator| [row.name].into_iter().chain(row.twin).zip([row; 2]);
        FAMILIES.iter().copied().flatten().flat_map(named).collect()
    });
    ROWS.get(op_type).copied()
}

/// Whether a built-in operator of that name can run.
pub fn runs(op_type: &str) -> bool {
    row(op_type).is_some() || ge_prim::STRUCTURAL_OPERATORS.contains(&op_type)
}

/// What to do about an operator that does not run.
pub const HOW_TO_DEFINE: &str = "To give it a meaning, pass its function or prototype to `ge.es.custom_op` or `ge.es.custom_kernel`.";

/// The built-in operators.
pub struct BuiltIn;

impl Lower for BuiltIn {
    fn prototype(&self, node: &Node) -> Option<Arc<OpDef>> {
        prototype(&node.op_type).filter(|_| runs(&node.op_type)).cloned()
    }

    fn why_unknown(&self, node: &Node) -> String {
        let is_builtin = !node.attrs.contains(ge_ir::marks::CUSTOM);
        let reason = why_not(&node.op_type).filter(|_| is_builtin);
        format!("{}. {HOW_TO_DEFINE}", reason.as_deref().unwrap_or("it has no implementation"))
    }

    fn lower(&self, cx: &mut Lowering) -> Result<Outputs> {
        match row(&cx.node().op_type) {
            Some(row) => (row.rule)(cx),
            None => fail(Code::Unsupported, format!("{} has no lowering", cx.node().op_type)),
        }
    }

    fn has_effect(&self, node: &Node) -> bool {
        // A collective that cannot run here is refused, for the other ranks would wait for it.
        row(&node.op_type).map_or_else(|| collective::is_one(&node.op_type), |row| row.has_effect)
    }

    fn may_write(&self, node: &Node, input: usize) -> bool {
        let Some(row) = row(&node.op_type).filter(|row| !row.state.is_empty()) else {
            return false;
        };
        // A file may give its ports no names.
        let listed = || Some(&prototype(&node.op_type)?.inputs.get(input)?.name);
        let name = Some(&node.inputs()[input].name).filter(|name| !name.is_empty());
        name.or_else(listed).is_some_and(|name| row.state.contains(&name.as_str()))
    }

    fn watches_overflow(&self, node: &Node) -> bool {
        float_status::WATCHERS.contains(&node.op_type.as_str())
    }

    fn takes_codes(&self, node: &Node) -> bool {
        row(&node.op_type).is_some_and(|row| row.takes_codes)
    }

    fn axes(&self, node: &Node) -> Axes {
        match (row(&node.op_type), node.op_type.as_str()) {
            (Some(row), _) => row.axes(node),
            (_, "Switch" | "RefSwitch") => Axes::Kept(&["data", "output_true"]),
            (_, "Merge" | "RefMerge") => Axes::Kept(&["x"]),
            _ => Axes::Changed,
        }
    }
}
