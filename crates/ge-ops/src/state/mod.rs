//! Constants, copies, writes to variables, and what a run tells the world outside it.

mod reports;

use std::fs::File;
use std::io::Read;

use ge_ir::{Code, DataType, Diagnostic, Graph, Node, Outlet, Shape, Tensor, TensorDesc, TypeSet};
use ge_ir::{element_count, try_filled};
use ge_prim::{Axes, Lowering, Outputs, Result, Scalar, Sketch, ValueId, fail};

use crate::checks::Checks;
use crate::{Table, arguments, op};

pub(crate) const OPERATORS: Table = &[
    op("Const", constant),
    op("Constant", constant),
    op("FileConstant", file_constant),
    op("Assign", assign).with_codes().keeps(&["ref", "value"]),
    op("AssignAdd", |cx| accumulate(cx, "ref", Scalar::Add)).elementwise(),
    op("AssignSub", |cx| accumulate(cx, "var", Scalar::Sub)).elementwise(),
    op("Identity", identity).with_codes().keeps(&["x"]),
    op("StopGradient", stop_gradient).keeps(&["x"]),
    op("TensorMove", identity).with_codes().keeps(&["x"]),
    op("IdentityN", |cx| Ok(cx.dynamic_input("x")?.into())).with_codes().with_axes(Axes::Paired),
    op("Empty", empty),
    op("TemporaryVariable", temporary_variable),
    op("DestroyTemporaryVariable", destroy_temporary_variable).keeps(&["x"]),
    op("IsVariableInitialized", is_initialized).twin("VarIsInitializedOp"),
    op("CountUpTo", count_up_to).writes(&["ref"]),
    op("Save", reports::save),
    op("Print", reports::print_all),
    op("PrintV3", reports::print_some).keeps(&["x"]).with_effect(),
    op("Timestamp", reports::timestamp),
    op("NoOp", |_| Ok(Outputs::default())),
];

fn constant(cx: &mut Lowering) -> Result<Outputs> {
    let declared = cx.declared_output(0).cloned().unwrap_or_default();
    let Some(value): Option<Tensor> = cx.optional_attr("value")? else {
        return missing_weights(cx, &declared);
    };
    // Files give a single element the shape [] or [1] as they please, so only the counts are compared.
    let count = declared.shape.lengths().map(|lengths| element_count(&lengths)).transpose()?;
    let code = if ![DataType::Undefined, value.data_type()].contains(&declared.data_type) {
        Code::TypeMismatch
    } else if count.is_some_and(|count| count != value.len()) {
        Code::ShapeMismatch
    } else {
        return Ok(cx.constant(value).into());
    };
    fail(code, format!("the constant is declared {declared}, but its value is {}", value.desc()))
}

/// A dump may keep a constant's descriptor without its data. That is enough for inference.
fn missing_weights(cx: &mut Lowering, desc: &TensorDesc) -> Result<Outputs> {
    let message = "the weights are missing: this constant has no data";
    cx.report(Diagnostic::new(Code::MissingWeights, message))?;
    Ok(cx.unknown(desc).into())
}

fn file_constant(cx: &mut Lowering) -> Result<Outputs> {
    let (path, shape, data_type): (String, Vec<usize>, DataType) =
        (cx.attr("file_path")?, cx.attr("shape")?, cx.attr("dtype")?);
    if path.is_empty() {
        return missing_weights(cx, &TensorDesc::new(data_type, Shape::fixed(&shape)));
    }
    Ok(cx.constant(read_raw_tensor(&path, data_type, &shape)?).into())
}

/// The tensor of a `FileConstant`, which must fill its file exactly.
pub fn read_raw_tensor(path: &str, data_type: DataType, shape: &[usize]) -> ge_ir::Result<Tensor> {
    let needed = (element_count(shape)? * data_type.bits()).div_ceil(8);
    let unreadable = |error| Diagnostic::new(Code::Io, format!("cannot read {path:?}: {error}"));
    let found = std::fs::metadata(path).map_err(unreadable)?.len();
    if found != needed as u64 {
        let message =
            format!("{path:?} has {found} bytes, but {data_type}{shape:?} needs {needed}");
        return Err(Diagnostic::new(Code::BadValue, message));
    }
    let mut bytes = try_filled(0, needed)?;
    if needed > 0 {
        File::open(path).and_then(|mut file| file.read_exact(&mut bytes)).map_err(unreadable)?;
    }
    Tensor::from_bytes(data_type, shape, bytes.into())
}

pub(crate) fn identity(cx: &mut Lowering) -> Result<Outputs> {
    Ok(cx.input("x")?.into())
}

fn stop_gradient(cx: &mut Lowering) -> Result<Outputs> {
    let x = cx.input("x")?;
    Ok(cx.stop_gradient(x).into())
}

fn empty(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.attr("dtype")?;
    cx.output_types(&[data_type]);
    let shape = cx.input("shape")?;
    let shape = cx.ints(shape)?;
    Ok(cx.full(0.0, data_type, &shape)?.into())
}

/// A write that nothing could see is refused. A graph's own input, or a `TensorMove`, stands for a copy.
pub fn require_writable(cx: &mut Lowering, port: &str, source: Option<Outlet>) -> Result<()> {
    let Some(source) = source else { return Ok(()) };
    let target = &cx.graph()[source.node];
    if cx.is_writable(source)
        || target.op_type == "TensorMove"
        || target.is_input() && !cx.is_in_subgraph()
    {
        return Ok(());
    }
    let message = format!("`{port}` must be a variable or a RefData: got a {}", target.op_type);
    let problem = Diagnostic::new(Code::BadValue, message);
    let note =
        "a subgraph gets copies of its inputs; create the variable inside it, by the same name";
    cx.report(if target.is_input() { problem.with_note(note) } else { problem })
}

/// Whether the node is the target of an assignment, which must pass [`require_writable`].
pub fn is_assigned(graph: &Graph, node: &Node) -> bool {
    let assigns = |node: &Node| matches!(&*node.op_type, "Assign" | "AssignAdd" | "AssignSub");
    let mut readers = node.outputs().iter().flat_map(|port| port.consumers());
    readers.any(|inlet| inlet.port == 0 && assigns(&graph[inlet.node]))
}

fn require_type_of(cx: &Lowering, value: ValueId, old: ValueId) -> Result<()> {
    match (cx.data_type(value), cx.data_type(old)) {
        (found, held) if found != held && held != DataType::Undefined => fail(
            Code::TypeMismatch,
            format!("`value` must keep the target's type: got {found}, expected {held}"),
        ),
        _ => Ok(()),
    }
}

fn assign(cx: &mut Lowering) -> Result<Outputs> {
    require_writable(cx, "ref", cx.source("ref"))?;
    let value = cx.input("value")?;
    if let Some(old) = cx.target("ref")? {
        require_type_of(cx, value, old)?;
        if let (Ok(shape), true) = (cx.shape(old), cx.attr("validate_shape")?) {
            cx.require_shape(value, &shape, "`value` must keep the target's shape")?;
        }
    }
    Ok(value.into())
}

fn accumulate(cx: &mut Lowering, target: &str, scalar: Scalar) -> Result<Outputs> {
    require_writable(cx, target, cx.source(target))?;
    let [old, value] = cx.inputs([target, "value"])?;
    require_type_of(cx, value, old)?;
    let shape = cx.shape(old)?;
    let value = cx.broadcast(value, &shape)?;
    Ok(cx.map(scalar, [old, value])?.into())
}

fn count_up_to(cx: &mut Lowering) -> Result<Outputs> {
    require_writable(cx, "ref", cx.source("ref"))?;
    let (old, limit) = (cx.ranked_input("ref", 0..=0)?, cx.attr::<i64>("limit")?);
    let data_type =
        cx.require_type(old, TypeSet::of(&[DataType::Int32, DataType::Int64]), "ref")?;
    if data_type == DataType::Int32 && i32::try_from(limit).is_err() {
        return fail(Code::BadAttribute, format!("`limit` is {limit}, which int32 cannot hold"));
    }
    let end = cx.size_scalar(limit, data_type)?;
    let has_room = cx.map(Scalar::Lt, [old, end])?;
    cx.assert(has_room, Code::BadValue, &format!("`ref` has reached `limit`, {limit}"))?;
    let mut outputs = Outputs::from(old);
    if let Some(target) = cx.source("ref").filter(|&source| cx.is_writable(source)) {
        outputs.overwrite(target, cx.map_with(Scalar::Add, old, 1.0)?);
    }
    Ok(outputs)
}

fn temporary_variable(cx: &mut Lowering) -> Result<Outputs> {
    let data_type = cx.type_attr("dtype", TypeSet::RUNNABLE)?;
    let shape = arguments::lengths(cx, "shape")?;
    Ok(cx.full(0.0, data_type, &shape)?.into())
}

/// Its input is a reference, so it is read as it is now. `var_name` only repeats where that leads.
fn destroy_temporary_variable(cx: &mut Lowering) -> Result<Outputs> {
    if !cx.is_fed_by_a_place("x") {
        return fail(
            Code::BadValue,
            "`x` must be a TemporaryVariable, or the result of a write to one",
        );
    }
    identity(cx)
}

fn is_initialized(cx: &mut Lowering) -> Result<Outputs> {
    let value = cx.target("x")?;
    // Another graph, or the program, may write the variable before a run.
    if !cx.is_running()
        && cx.is_fed_by_a_place("x")
        && value.and_then(|x| cx.as_constant(x)).is_none()
    {
        return Ok(cx.unknown(Sketch::of_rank(DataType::Bool, 0)).into());
    }
    Ok(cx.scalar(f64::from(value.is_some()), DataType::Bool)?.into())
}
