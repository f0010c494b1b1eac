//! The built-in prototypes.

use std::sync::{Arc, LazyLock};

use ge_ir::OpDef;
use ge_opdef::Registry;

macro_rules! headers {
    ($($name:literal,)*) => { [$(($name, include_str!(concat!("../prototypes/", $name))),)*] };
}

/// The built-in prototypes, parsed at first use.
pub fn registry() -> &'static Arc<Registry> {
    static BUILT_IN: LazyLock<Arc<Registry>> = LazyLock::new(|| {
        let headers = headers![
            "activations.h",
            "arithmetic.h",
            "attention.h",
            "collective.h",
            "control_flow.h",
            "convolution.h",
            "copies.h",
            "device_layout.h",
            "diagonals.h",
            "extents.h",
            "histograms.h",
            "image.h",
            "indexing.h",
            "logic.h",
            "loss.h",
            "masking.h",
            "matrix.h",
            "normalization.h",
            "onnx.h",
            "pooling.h",
            "progressions.h",
            "quantization.h",
            "random.h",
            "ranking.h",
            "rearranging.h",
            "recurrent.h",
            "reductions.h",
            "scans.h",
            "searching.h",
            "segments.h",
            "shapes.h",
            "state.h",
            "unary.h",
        ];
        Arc::new(Registry::parse(headers).unwrap_or_else(|problems| panic!("{problems}")))
    });
    &BUILT_IN
}

/// The prototype by which a lowering reads its node: the built-in one, and what GE has added since.
pub(crate) fn prototype(op_type: &str) -> Option<&'static Arc<OpDef>> {
    static GROWN: LazyLock<Vec<Arc<OpDef>>> = LazyLock::new(|| {
        let additions = Registry::parse([("additions.h", include_str!("../additions.h"))]);
        let additions = additions.unwrap_or_else(|problems| panic!("{problems}"));
        let grown = additions.iter().filter_map(|added| {
            let mut def = OpDef::clone(registry().get(&added.op_type)?);
            for port in &added.inputs {
                match def.inputs.iter_mut().find(|known| known.name == port.name) {
                    Some(known) => known.types = known.types.union(port.types),
                    None => def.inputs.push(port.clone()),
                }
            }
            def.attrs.extend(added.attrs.iter().cloned());
            Some(Arc::new(def))
        });
        grown.collect()
    });
    GROWN.iter().find(|def| def.op_type == op_type).or_else(|| registry().get(op_type))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_header_is_listed_and_clean() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/prototypes");
        let on_disk = Registry::load(&[folder]).unwrap_or_else(|problems| panic!("{problems}"));
        for op in on_disk.iter() {
            assert_eq!(registry().get(&op.op_type), Some(op), "list {}.h above", op.family);
            assert!(!op.doc.is_empty(), "{} needs a comment", op.op_type);
        }
        let warnings: Vec<_> = registry().warnings().iter().map(|w| w.to_string()).collect();
        assert!(warnings.is_empty(), "{}", warnings.join("\n"));
    }
}
