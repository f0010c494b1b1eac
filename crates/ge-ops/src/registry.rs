//! The built-in prototypes.

use std::sync::{Arc, LazyLock, OnceLock};

use ge_ir::{Node, OpDef};
use ge_opdef::Registry;
use rustc_hash::{FxHashMap, FxHashSet};

macro_rules! headers {
    ($($name:literal,)*) => { [$(($name, include_str!(concat!("../prototypes/", $name))),)*] };
}

/// A prototype, which is parsed at its first use: a program needs few of the many.
struct Entry {
    header: &'static str,
    text: &'static str,
    def: OnceLock<Arc<OpDef>>,
}

impl Entry {
    fn op_type(&self) -> Option<&'static str> {
        Some(self.text.split_once("\nREG_OP(")?.1.split_once(')')?.0)
    }

    fn def(&self) -> &Arc<OpDef> {
        self.def.get_or_init(|| {
            let parsed = Registry::parse([(self.header, self.text)]);
            let parsed = parsed.unwrap_or_else(|problems| panic!("{problems}"));
            parsed.iter().next().expect("an entry holds a prototype").clone()
        })
    }
}

/// In the built-in headers, an empty line ends each prototype.
fn entries() -> &'static FxHashMap<&'static str, Entry> {
    static ENTRIES: LazyLock<FxHashMap<&str, Entry>> = LazyLock::new(|| {
        let headers = headers![
            "activation_gradients.h",
            "activations.h",
            "adaptive_pooling.h",
            "arithmetic.h",
            "attention.h",
            "boxes.h",
            "caches.h",
            "caffe_layers.h",
            "candidates.h",
            "codecs.h",
            "collective.h",
            "colour.h",
            "complex.h",
            "containers.h",
            "control_flow.h",
            "convolution.h",
            "convolution_gradients.h",
            "copies.h",
            "cropping.h",
            "ctc.h",
            "device_internals.h",
            "device_layout.h",
            "diagonals.h",
            "distances.h",
            "distributions.h",
            "dynamic_rnn.h",
            "embedding_server.h",
            "experts.h",
            "extents.h",
            "fake_quantization.h",
            "float_status.h",
            "foreach.h",
            "fused_layers.h",
            "fused_norms.h",
            "fused_updates.h",
            "histograms.h",
            "image.h",
            "image_gradients.h",
            "indexing.h",
            "indexing_gradients.h",
            "linear_algebra.h",
            "linear_attention.h",
            "logic.h",
            "loss.h",
            "loss_gradients.h",
            "masking.h",
            "math_gradients.h",
            "matrix.h",
            "norm_gradients.h",
            "norm_training.h",
            "normalization.h",
            "onnx.h",
            "optimizers.h",
            "parallel_products.h",
            "patches.h",
            "pooling.h",
            "pooling_gradients.h",
            "progressions.h",
            "quantization.h",
            "queues.h",
            "ragged.h",
            "random.h",
            "ranking.h",
            "rearranging.h",
            "recurrent.h",
            "reductions.h",
            "regions.h",
            "resources.h",
            "scans.h",
            "sdca.h",
            "searching.h",
            "segments.h",
            "sets.h",
            "shapes.h",
            "sparse.h",
            "special.h",
            "spectra.h",
            "state.h",
            "stateless_random.h",
            "statistics.h",
            "strings.h",
            "suppression.h",
            "unary.h",
            "unspecified_arrays.h",
            "unspecified_detection.h",
            "unspecified_images.h",
            "unspecified_language.h",
            "unspecified_recurrent.h",
            "unspecified_training.h",
            "warping.h",
        ];
        let entries = headers.into_iter().flat_map(|(header, text)| {
            text.split("\n\n").map(move |text| Entry { header, text, def: OnceLock::new() })
        });
        entries.filter_map(|entry| Some((entry.op_type()?, entry))).collect()
    });
    &ENTRIES
}

/// The prototype of a built-in operator.
pub fn builtin(op_type: &str) -> Option<&'static Arc<OpDef>> {
    entries().get(op_type).map(Entry::def)
}

/// All the built-in prototypes, in no order.
pub fn registry() -> Registry {
    let mut all = Registry::default();
    entries().values().for_each(|entry| all.insert(entry.def().clone()));
    all
}

/// Whether release 0.1 lacked the built-in operator, so that programs and files may mean their own
/// by its name.
pub fn yields_to_users(op_type: &str) -> bool {
    static FIRST: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| include_str!("../first-release.txt").split_whitespace().collect());
    !FIRST.contains(op_type) && entries().contains_key(op_type)
}

/// Whether the node was made by the built-in operator's own function, and not just by its name.
pub fn is_built_in(node: &Node) -> bool {
    node.def.as_ref().zip(builtin(&node.op_type)).is_some_and(|(def, own)| Arc::ptr_eq(def, own))
}

/// Why a built-in operator does not run, as its comment says.
pub fn why_not(op_type: &str) -> Option<String> {
    let doc = builtin(op_type)?.doc.replace('\n', " ");
    Some(doc.split_once("does not run here: ")?.1.trim_end_matches('.').to_owned())
}

/// The prototype by which a lowering reads its node: the built-in one, and what GE has added since.
pub(crate) fn prototype(op_type: &str) -> Option<&'static Arc<OpDef>> {
    static GROWN: LazyLock<Vec<Arc<OpDef>>> = LazyLock::new(|| {
        let additions = Registry::parse([("additions.h", include_str!("../additions.h"))]);
        let additions = additions.unwrap_or_else(|problems| panic!("{problems}"));
        let grown = additions
            .iter()
            .filter_map(|added| Some(Arc::new(ge_opdef::grown(builtin(&added.op_type)?, added))));
        grown.collect()
    });
    GROWN.iter().find(|def| def.op_type == op_type).or_else(|| builtin(op_type))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_header_is_listed_and_clean() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/prototypes");
        let on_disk = Registry::load(&[folder]).unwrap_or_else(|problems| panic!("{problems}"));
        for op in on_disk.iter() {
            assert_eq!(builtin(&op.op_type), Some(op), "list {}.h above", op.family);
            assert!(!op.doc.is_empty(), "{} needs a comment", op.op_type);
            let name = &op.op_type;
            assert_eq!(crate::runs(name), why_not(name).is_none(), "{name} runs, or says why not");
        }
        let warnings: Vec<_> = on_disk.warnings().iter().map(|w| w.to_string()).collect();
        assert!(warnings.is_empty(), "{}", warnings.join("\n"));
    }
}
