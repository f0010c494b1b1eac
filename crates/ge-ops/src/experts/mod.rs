//! Mixtures of experts: tokens choose experts, are sorted by them, pass through them and return.

mod gating;
mod layers;
mod routing;

use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("MoeGatingTopKSoftmax", gating::top_of_softmax),
    op("MoeGatingTopK", gating::top_of_best_groups),
    op("MoeInitRouting", routing::dispatch),
    op("MoeInitRoutingV3", routing::dispatch_v3),
    op("MoeComputeExpertTokens", routing::totals),
    op("MoeFinalizeRouting", |cx| routing::combine(cx, "expanded_expert_idx", false)),
    op("MoeFinalizeRoutingV2", routing::combine_v2),
    op("FFN", layers::feed_forward).with_codes(),
    op("GroupedMatmulFinalizeRouting", layers::multiply_and_combine),
    op("AddLora", layers::add_adapters).keeps(&["y"]),
];
