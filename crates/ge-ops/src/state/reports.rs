//! Operators that deal with the world outside a run: printing, saving and the clock.

use std::io::Write;
use std::time::{SystemTime, UNIX_EPOCH};

use ge_ir::{Code, DataType, Outlet, Tensor};
use ge_prim::{HostCall, Lowering, Outputs, Result, Sketch, ValueId, fail};

use crate::procedure::{Procedures, stateful_procedure};

pub(super) fn save(cx: &mut Lowering) -> Result<Outputs> {
    let (tensors, graph) = (cx.dynamic_input("tensors")?, cx.graph());
    let name = |source: Outlet| match source.port {
        0 => graph[source.node].name().to_string(),
        _ => graph.tensor_name(source),
    };
    let names = cx.node().inputs().iter().filter_map(|port| port.source()).map(name).collect();
    Ok(cx.call(HostCall::Save(names), &tensors, Vec::new())?.into())
}

pub(super) fn timestamp(cx: &mut Lowering) -> Result<Outputs> {
    let now = |_: &[Tensor]| {
        let elapsed = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(vec![Tensor::scalar(elapsed.as_secs_f64())])
    };
    Ok(cx.procedure(&[], vec![Sketch::of_rank(DataType::Float64, 0)], now)?.into())
}

pub(super) fn print_all(cx: &mut Lowering) -> Result<Outputs> {
    const MOST_SHOWN: usize = 64;
    let (tensors, message) = (cx.dynamic_input("x")?, format!("{}:", cx.node().name()));
    print(cx, &tensors, message, MOST_SHOWN, u64::MAX)?;
    Ok(Outputs::default())
}

pub(super) fn print_some(cx: &mut Lowering) -> Result<Outputs> {
    let (x, tensors) = (cx.input("x")?, cx.dynamic_input("data")?);
    let most_shown = match cx.attr::<i64>("summarize")? {
        -1 => usize::MAX,
        count @ 0.. => count as usize,
        count => return fail(Code::BadAttribute, format!("`summarize` is {count}, below -1")),
    };
    let most_lines = u64::try_from(cx.attr::<i64>("first_n")?).unwrap_or(u64::MAX);
    print(cx, &tensors, cx.attr("message")?, most_shown, most_lines)?;
    Ok(x.into())
}

fn print(
    cx: &mut Lowering,
    tensors: &[ValueId],
    message: String,
    most_shown: usize,
    most_lines: u64,
) -> Result<()> {
    let write_line = move |lines: &mut u64, tensors: &[Tensor]| {
        if *lines < most_lines {
            *lines += 1;
            let mut line = message.clone();
            for tensor in tensors {
                line += &format!(" {}", summary(tensor, most_shown)?);
            }
            // A closed stream is no reason to fail a run.
            let _ = writeln!(std::io::stderr(), "{}", line.trim_start());
        }
        Ok(Vec::new())
    };
    stateful_procedure(cx, tensors, Vec::new(), write_line).map(drop)
}

/// The type, the shape and the first elements, as in `float32[2, 3] 1 2 3 ...`.
fn summary(tensor: &Tensor, most_shown: usize) -> ge_ir::Result<String> {
    const BYTES_A_NUMBER: usize = 128;
    let (data_type, shown) = (tensor.data_type(), tensor.len().min(most_shown));
    ge_ir::require_memory(shown * BYTES_A_NUMBER)?;
    let first = tensor.bytes().slice(..shown * data_type.size());
    let first = Tensor::from_bytes(data_type, &[shown], first)?;
    let numbers = match (data_type, first.to_i64s()) {
        (DataType::UInt64, _) => spaced(&first.words::<u64>()),
        (DataType::Float32, _) => spaced(&first.words::<f32>()),
        (_, Some(integers)) => spaced(&integers),
        (_, None) => spaced(&first.to_f64s().unwrap_or_default()),
    };
    let rest = if shown < tensor.len() { " ..." } else { "" };
    Ok(format!("{data_type}{:?}{numbers}{rest}", tensor.shape()))
}

fn spaced(numbers: &[impl std::fmt::Debug]) -> String {
    numbers.iter().flat_map(|number| [" ".to_owned(), format!("{number:?}")]).collect()
}
