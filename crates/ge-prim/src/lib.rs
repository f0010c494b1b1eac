//! Internal to ge-rs, with no stable interface: primitives, their shape rules, inference and the
//! reference evaluator.
//!
//! An operator's meaning is its [lowering](Lowering) to [primitives](Prim). Run without data, the
//! lowerings give [`Inference`] and the program that is exported. Run with the sizes of a real call
//! as hints, they give the [`Segment`]s that the engine executes.

mod algorithm;
mod call;
mod composite;
mod dim;
pub mod eval;
mod gradient;
mod halt;
mod inference;
mod layouts;
mod lowering;
mod prim;
mod program;
mod repeat;
mod rules;
mod scalar;
mod schedule;
mod segment;
mod symbols;
pub mod term;
mod text;
mod verify;

pub use algorithm::{
    Algorithm, AxisTaps, Beyond, GridSampling, Interpolation, Mapping, RegionPooling, Resampling,
    ResizeFilter, RoiAlign, Rounding, Selection, Stretch, matrix_results,
};
pub use call::{
    Block, Collective, Exchange, HostCall, Kernel, Memory, Region, StatefulKernel, Structured,
};
pub use composite::{
    Attention, Composite, Gate, Hiding, Norm, NormGradient, Real, Statistic, joint_shape,
};
pub use dim::{Dim, Symbol};
pub use ge_numerics::{MatrixRoutine, SpecialFunction, Triangle};
pub use gradient::{Adjoint, Derivation, derive};
pub use halt::{Halt, Result, fail};
pub use inference::{Inference, Inferred, Lowered, check, lower_graph};
pub use layouts::{Axes, Basis, Image, Layouts, PortNames};
pub use lowering::{FromAttr, Lower, Lowering, Outputs, Sketch, Standardized};
pub use prim::{Prim, Reduction, Span, Window};
pub use program::{Program, Type, Value, ValueId};
pub use repeat::{Loop, Role};
pub use scalar::Scalar;
pub use schedule::{Schedule, forwards_reference, is_written, overwritten_output};
pub use segment::{Carried, Facts, Fate, FixedAxes, Next, Request, Resume, Segment, Sink, Supply};
pub use symbols::{Atom, Guard, Sizes, Symbols};

/// The operators that are part of a graph's structure, and so need no lowering of their own.
pub const STRUCTURAL_OPERATORS: &[&str] = &[
    "Data",
    "RefData",
    "AippData",
    "AnyData",
    "Variable",
    "VariableV2",
    "NetOutput",
    "Switch",
    "Merge",
    "RefSwitch",
    "RefMerge",
];
