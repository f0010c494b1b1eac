//! What an operator tells the analysis of layouts.

use ge_ir::Format;

/// The names of inputs, and of any outputs beside the first, which always counts.
pub type PortNames = &'static [&'static str];

/// What becomes of the axes of a node's inputs.
#[derive(Clone, Copy)]
pub enum Axes {
    /// They are moved, merged or dropped, so no layout passes.
    Changed,
    /// These ports have the same axes, though perhaps of other lengths.
    Kept(PortNames),
    /// As `Kept`, but an input may lack leading axes. An empty list stands for every input.
    Broadcast(PortNames),
    /// Each output has the axes of the input at its position.
    Paired,
    /// As `Kept`, and the result depends on which axis holds the channels.
    Image(Image),
    /// The first input is in one layout, and the output in another.
    Repacked { from: Format, to: Format },
    /// The inputs after the first `skipped` go to the subgraphs, whose results are the outputs.
    Passed { skipped: usize },
    /// As `Passed`, and the results of the last subgraph come round again, behind its `counters`.
    Carried { skipped: usize, counters: usize },
}

#[derive(Clone, Copy)]
pub struct Image {
    pub ports: PortNames,
    /// The layout where no label reaches the node.
    pub own: Format,
    pub basis: Basis,
    /// The layout of an unlabelled filter, given that of the data. The filter is the input of that
    /// name or, if the operator has none, its output.
    pub filter: Option<fn(Format) -> Format>,
    /// Whether the results have one value a channel, and so pass no label on or back.
    pub gives_vectors: bool,
}

/// Why an operator takes its [own](Image::own) layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// An attribute was set to it.
    Chosen,
    /// An attribute has it as its default, which the user may or may not have meant.
    Default,
    /// Nothing on the node says so, and its neighbours are not told.
    Convention,
}
