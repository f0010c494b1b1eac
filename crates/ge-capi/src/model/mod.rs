//! Models as `aclgrphBuildModel` makes them: a graph, and the sizes that its inputs may have.

mod door;
mod interface;
mod options;

pub use interface::{End, Interface, Sizes};

/// On a model's graph: each choice of sizes, as all the inputs' dimensions end to end.
const CHOICES: &str = "_ge_rs_size_choices";
/// On a model's graph: the least and the greatest of each of those dimensions, where -1 is no limit.
const RANGES: &str = "_ge_rs_size_ranges";
