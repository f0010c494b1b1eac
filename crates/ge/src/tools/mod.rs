//! What the command line and notebooks do with a graph, besides running it.

mod cut;
mod diff;
mod drawing;
mod steps;
mod summary;

pub use cut::cut;
pub(crate) use cut::unwired;
pub use diff::{Change, Difference, diff};
pub use drawing::svg;
pub(crate) use steps::steps_as_graph;
pub use summary::{Summary, summarize};
