//! GE's serialized IR: `.air` files, and their text form `ge_proto_*.txt`.

mod descriptor;
pub(crate) mod messages;
mod model;
mod ports;
mod read;
mod values;
mod write;

pub(crate) use descriptor::{DEVICE, layout_name};
pub(crate) use model::{read_graph, read_model, write_binary, write_text};
pub(crate) use read::{GraphReader, assemble};
pub(crate) use write::{GraphWriter, graph_writers};

/// What is wrong with a file. The caller adds the file's name.
pub(crate) type Decoded<T> = Result<T, String>;

/// Bookkeeping attributes. Those that start with `_ge_rs_` hold what GE's format has no field for.
pub(crate) mod key {
    /// `file:line` of the user's program.
    pub const SOURCE: &str = "_ge_rs_source";
    /// A set of [`filled`](super::filled) flags for each input, then for each output.
    pub const FILLED: &str = "_ge_rs_filled";
    /// The names of the dynamic ports, for a reader that lacks the prototype.
    pub const DYNAMIC_PORTS: &str = "_ge_rs_dynamic_ports";
    /// Marks a `NetOutput` that only the file has. It is 1 if the outputs were set, 0 if implied.
    pub const OUTPUTS_SET: &str = "_ge_rs_outputs_set";
    /// The subgraphs of a graph that is itself an attribute.
    pub const SUBGRAPHS: &str = "_ge_rs_subgraphs";
    /// The node keeps the built-in meaning, even where the program defines its type.
    pub const BUILT_IN: &str = "_ge_rs_built_in";
    pub const PARENT_INDEX: &str = "_parent_node_index";
    pub const OPTIONAL_INPUTS: &str = "_opt_input";
    pub const INPUT_NAMES: [&str; 2] = ["_input_name_key", "_input_name_value"];
    pub const OUTPUT_NAMES: [&str; 2] = ["_output_name_key", "_output_name_value"];
}

/// The parts of a descriptor that the user did not declare, and that the writer filled in.
mod filled {
    pub const TYPE: i64 = 1;
    pub const SHAPE: i64 = 2;
    pub const ALL: i64 = 4;
    pub const FORMAT: i64 = 8;
}

/// The owner's input that feeds a subgraph's `Data` node, or that node's `index` given the input.
#[derive(Clone, Copy)]
struct Boundary {
    /// How many of the owner's inputs are not passed on.
    skipped: i64,
    /// Whether input 0 is a loop counter, which stands for the owner's `start`.
    has_counter: bool,
}

impl Boundary {
    fn of(owner_type: &str) -> Option<Self> {
        let skipped = match owner_type.trim_start_matches("Stateless").trim_start_matches('_') {
            "While" | "PartitionedCall" | "StatefulPartitionedCall" => 0,
            "If" | "Case" => 1,
            "For" => 2,
            _ => return None,
        };
        Some(Self { skipped, has_counter: skipped == 2 })
    }

    fn owner_input(self, index: i64) -> i64 {
        if self.has_counter && index == 0 { 0 } else { index.saturating_add(self.skipped) }
    }

    fn index(self, owner_input: i64) -> i64 {
        if self.has_counter && owner_input == 0 {
            0
        } else {
            owner_input.saturating_sub(self.skipped)
        }
    }
}
