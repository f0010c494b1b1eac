//! Attention whose keys or values are narrow or lie in pages.

use ge_ir::Result;
use ge_prim::{Attention, Composite, Prim, ValueId};

use super::Fusion;
use crate::plan::analysis::Analysis;
use crate::plan::narrow::{Narrow, Paged};
use crate::plan::schedule::Scheduler;
use crate::plan::steps::attention::{Cache, attention};
use crate::plan::view::View;

struct CachedAttention {
    kind: Attention,
    operands: Vec<ValueId>,
    caches: [Option<Cache>; 2],
}

pub(super) fn recognise(graph: &Analysis, root: ValueId) -> Option<Box<dyn Fusion>> {
    let Prim::Composite(Composite::Attention(kind)) = graph[root].prim else { return None };
    let operands = graph[root].operands.to_vec();
    let caches = [operands[1], operands[2]].map(|x| {
        let narrow = Narrow::at(graph, x).filter(|narrow| narrow.blocks.is_none());
        let is_narrow = narrow.is_some();
        let narrow = narrow.unwrap_or_else(|| Narrow::wide(graph, x));
        let paged = Paged::of(graph, &narrow.values);
        (is_narrow || paged.is_some()).then_some(Cache { narrow, paged })
    });
    caches
        .iter()
        .any(Option::is_some)
        .then(|| Box::new(CachedAttention { kind, operands, caches }) as _)
}

impl Fusion for CachedAttention {
    fn name(&self) -> String {
        "attention".to_owned()
    }

    fn inputs(&self) -> Vec<ValueId> {
        let mut inputs = [&self.operands[..1], &self.operands[3..]].concat();
        for (&floats, cache) in self.operands[1..].iter().zip(&self.caches) {
            let Some(Cache { narrow, paged }) = cache else {
                inputs.push(floats);
                continue;
            };
            inputs.extend(narrow.parts().skip(usize::from(paged.is_some())).map(|part| part.base));
            inputs.extend(paged.iter().flat_map(|paged| [paged.pages, paged.table]));
        }
        inputs
    }

    fn border(&self) -> Vec<ValueId> {
        self.operands.clone()
    }

    fn schedule(&self, s: &mut Scheduler, root: ValueId) -> Result<View> {
        attention(s, root, self.kind, &self.caches)
    }
}
