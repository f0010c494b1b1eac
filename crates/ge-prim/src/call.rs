//! Work that is not a pure function of known shape. In a run it happens between two programs.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use ge_ir::limits::MAX_NESTING;
use ge_ir::{Code, Diagnostic, Graph, Node, SmolStr, Tensor, TensorDesc};

use crate::{Reduction, Selection, ValueId};

/// The user's own numerics.
pub trait Kernel: Send + Sync {
    fn run(&self, inputs: &[Tensor]) -> ge_ir::Result<Vec<Tensor>>;
}

/// What one node of a compiled graph keeps between its runs. It starts empty.
pub type Memory = Option<Box<dyn Any + Send>>;

/// Work that depends on the node's earlier runs. A run that fails does not undo it.
pub trait StatefulKernel: Send + Sync {
    fn run(&self, memory: &mut Memory, inputs: &[Tensor]) -> ge_ir::Result<Vec<Tensor>>;
}

/// A graph that a node runs.
#[derive(Clone, Debug)]
pub enum Region {
    Subgraph(SmolStr),
    /// The body of a composed operator, which holds its own subgraphs.
    Body(Arc<Graph>),
}

impl Region {
    /// The depth of a region that a graph at `depth` calls.
    pub fn depth_inside(depth: usize) -> ge_ir::Result<usize> {
        if depth < MAX_NESTING {
            return Ok(depth + 1);
        }
        let message =
            format!("subgraphs and composed operators nest deeper than the limit of {MAX_NESTING}");
        Err(Diagnostic::new(Code::Limit, message))
    }

    /// The subgraph of that name.
    pub fn find<'a>(root: &'a Graph, name: &str) -> ge_ir::Result<&'a Graph> {
        let missing =
            || Diagnostic::new(Code::BadSubgraph, format!("there is no subgraph {name:?}"));
        root.subgraphs.get(name).ok_or_else(missing)
    }
}

/// What the ranks of a group do together.
#[derive(Clone, Debug, PartialEq)]
pub struct Collective {
    pub group: SmolStr,
    /// The size that the operator claims for the group.
    pub rank_size: Option<usize>,
    pub exchange: Exchange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Exchange {
    AllReduce(Reduction),
    AllGather,
    ReduceScatter(Reduction),
    Broadcast {
        root: usize,
    },
    AllToAll,
    /// Of the data, then the counts and displacements to send, then those to receive.
    AllToAllV,
    Send {
        to: usize,
        tag: i64,
    },
    Receive {
        from: usize,
        tag: i64,
        desc: TensorDesc,
    },
}

#[derive(Clone)]
pub enum HostCall {
    /// Returns its operands, so that a lowering can see their data.
    Inspect,
    Run(Region),
    While {
        condition: Region,
        body: Region,
    },
    /// The operands are the start, the limit, the step and then the carried values.
    For {
        body: Region,
    },
    /// The operands are the most passes, the carried values, of which the first ends the loop, the
    /// values that every pass sees whole, and then the stacks of no passes, if they are known.
    Stacking {
        body: Region,
        carried: usize,
        whole: usize,
    },
    /// The int64 coordinates of the non-zero elements, as `[count, rank]`.
    NonZero,
    Select(Selection),
    Kernel(Arc<dyn Kernel>),
    Stateful(Arc<dyn StatefulKernel>),
    /// Hands its operands, under these names, to the caller when the run has succeeded.
    Save(Arc<[String]>),
    Collective(Collective),
}

impl fmt::Debug for HostCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Inspect => "inspect",
            Self::Run(_) => "call",
            Self::While { .. } => "while",
            Self::For { .. } => "for",
            Self::Stacking { .. } => "stacking",
            Self::NonZero => "nonzero",
            Self::Select(Selection::Suppress { .. }) => "suppress",
            Self::Select(Selection::Unique { .. }) => "unique",
            Self::Kernel(_) | Self::Stateful(_) => "kernel",
            Self::Save(_) => "save",
            Self::Collective(_) => "collective",
        })
    }
}

/// A subgraph lowered inside its owner's program. It may use any value that comes before it.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The indices of its values, those of nested blocks included.
    pub values: Range<usize>,
    pub params: Vec<ValueId>,
    pub results: Vec<ValueId>,
}

/// What stands for a [`HostCall`] or a branch in a program lowered without a run.
#[derive(Clone, Debug)]
pub enum Structured {
    /// Runs the block that the operand, an int64 scalar in range, numbers.
    Branch(Vec<Block>),
    /// The operands are the carried values, and the parameters of both blocks. The condition
    /// gives a bool scalar.
    While { condition: Block, body: Block },
    /// The operands are as in [`HostCall::For`]. The body takes the counter and the carried values.
    For { body: Block },
    /// The operands are the most passes and the carried values, as in ONNX's `Loop`. The body gives
    /// those values, and then the items to stack.
    Stacking { body: Block },
    /// `NonZero`, a selection, a kernel or a collective.
    Call(HostCall),
    /// Only in a [`Derivation`](crate::Derivation), as are the next two: a node that primitives do not
    /// describe, of its connected inputs. A `Result` for each output follows it at once.
    Node(Arc<Node>),
    /// The gradient by each input of such a node: of its inputs, its outputs, and the cotangents of
    /// the outputs that are `reached`.
    NodeGradient { node: Arc<Node>, reached: Vec<bool> },
    /// The first operand summed to the shape of the second, where a rank is unknown.
    Unbroadcast,
}

impl Structured {
    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::Branch(blocks) => blocks.iter().collect(),
            Self::While { condition, body } => vec![condition, body],
            Self::For { body } | Self::Stacking { body } => vec![body],
            Self::Call(_) | Self::Node(_) | Self::NodeGradient { .. } | Self::Unbroadcast => {
                Vec::new()
            }
        }
    }
}

/// No two are alike, so none is merged with another.
impl PartialEq for Structured {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Structured {}

impl Hash for Structured {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
