//! The reference evaluator: plain loops that define what each primitive computes.

mod algorithms;
mod bodies;
mod movement;
mod number;
mod numeric;
mod windows;

use ge_ir::{Code, DataType, Diagnostic, Result, Tensor, element_count, require_memory};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Prim, Program, Scalar, Sizes};
pub use algorithms::select;
use number::WideNumber;

/// Runs a program for which [`Program::bind`] gave `sizes`.
pub fn run(program: &Program, inputs: &[Tensor], sizes: &Sizes) -> Result<Vec<Tensor>> {
    run_with_pauses(program, inputs, sizes, &|| Ok(()))
}

/// As [`run`]. `pause` is called before each primitive, and its error ends the run.
pub fn run_with_pauses(
    program: &Program,
    inputs: &[Tensor],
    sizes: &Sizes,
    pause: &dyn Fn() -> Result<()>,
) -> Result<Vec<Tensor>> {
    // For the header and the smallest allocations of each value's tensor.
    require_memory(program.values.len() * 4 * size_of::<Tensor>())?;
    let mut uses = vec![0usize; program.values.len()];
    let operands = program.values.iter().flat_map(|value| &value.operands);
    operands.chain(&program.outputs).for_each(|value| uses[value.index()] += 1);
    let mut tensors: Vec<Option<Tensor>> = Vec::with_capacity(uses.len());
    let mut several = FxHashMap::<_, Vec<Tensor>>::default();
    for (id, value) in program.iter() {
        pause()?;
        let operands: SmallVec<[_; 4]> =
            value.operands.iter().flat_map(|v| &tensors[v.index()]).collect();
        let mut first_of = |results: Vec<Tensor>| several.entry(id).or_insert(results)[0].clone();
        let tensor = match &value.prim {
            Prim::Input(number) => Ok(inputs[*number].clone()),
            Prim::Loop(work) => bodies::repeat(work, &operands, sizes, pause).map(&mut first_of),
            Prim::Composite(kind) => bodies::composite(kind, &operands, sizes).map(&mut first_of),
            Prim::Result(result) => Ok(several[&value.operands[0]][*result].clone()),
            prim => apply(prim, &operands, value.data_type(), &sizes.lengths(value.shape()), sizes),
        };
        let tensor = tensor.map_err(|problem| problem.at_origin(value.origin.as_deref()))?;
        drop(operands);
        tensors.push(Some(tensor));
        for operand in &value.operands {
            uses[operand.index()] -= 1;
            if uses[operand.index()] == 0 {
                tensors[operand.index()] = None;
                several.remove(operand);
            }
        }
    }
    Ok(program.outputs.iter().filter_map(|output| tensors[output.index()].clone()).collect())
}

/// Evaluates one primitive other than a loop, whose first result has that type and shape.
pub fn apply(
    prim: &Prim,
    operands: &[&Tensor],
    data_type: DataType,
    shape: &[usize],
    sizes: &Sizes,
) -> Result<Tensor> {
    let count = element_count(shape)?;
    let result = ResultType { data_type, shape, count };
    match prim {
        Prim::Const(tensor) => Ok(tensor.clone()),
        Prim::Sizes(dims) => {
            i128::store(result, &mut dims.iter().map(|dim| dim.eval(sizes).into()))
        }
        Prim::StopGradient => Ok(operands[0].clone()),
        Prim::Iota(_) => i128::store(result, &mut (0..count as i128)),
        Prim::Reshape(_) | Prim::Bitcast(_) => movement::reinterpret(operands[0], result),
        Prim::Unpack(packed) => movement::unpack(operands[0], *packed, result),
        Prim::Pack(packed) => operands[0].packed(*packed),
        Prim::Transpose(order) => movement::transpose(operands[0], order, result),
        Prim::Broadcast(_) => movement::broadcast(operands[0], result),
        Prim::Slice(spans) => movement::slice(operands[0], spans, sizes, result),
        Prim::Concat(axis) => movement::concat(operands, *axis, result),
        Prim::Pad(pads) => movement::pad(operands[0], operands[1], pads, sizes, result),
        Prim::Index { length, wrap } => movement::index(operands[0], length.length(sizes), *wrap),
        Prim::Gather(axis) => movement::gather(operands[0], operands[1], *axis, result),
        Prim::GatherElements(axis) => {
            movement::gather_elements(operands[0], operands[1], *axis, result)
        }
        Prim::Map(Scalar::Select) => movement::select(operands, result),
        Prim::Map(Scalar::Cast(_)) if !operands[0].data_type().is_float() => {
            i128::store(result, &mut i128::load(operands[0])?.into_iter())
        }
        Prim::Algorithm(algorithm) => algorithms::apply(algorithm, operands, sizes, result),
        Prim::Random { .. } => random(operands[0].words::<u64>()[0], result),
        Prim::Check(code, message) if operands[0].bytes().contains(&0) => {
            Err(Diagnostic::new(*code, message.as_str()))
        }
        Prim::Check(..) => Tensor::from_bools(&[], &[true]),
        Prim::Composite(kind) => Ok(bodies::composite(kind, operands, sizes)?.swap_remove(0)),
        Prim::Input(_)
        | Prim::Loop(_)
        | Prim::Result(_)
        | Prim::Unknown
        | Prim::Param
        | Prim::Structured(_) => {
            Err(Diagnostic::new(Code::Internal, format!("{} cannot be evaluated", prim.name())))
        }
        _ if operands[0].data_type().is_float() => {
            numeric::apply::<f64>(prim, operands, sizes, result)
        }
        _ => numeric::apply::<i128>(prim, operands, sizes, result),
    }
}

/// The tensor in another type, as [`Scalar::Cast`] gives it.
pub fn cast(tensor: &Tensor, data_type: DataType) -> Result<Tensor> {
    apply(
        &Prim::Map(Scalar::Cast(data_type)),
        &[tensor],
        data_type,
        tensor.shape(),
        &Sizes::default(),
    )
}

/// The int64 coordinates of the non-zero elements, as `[count, rank]`.
pub fn non_zero(tensor: &Tensor) -> Result<Tensor> {
    let (flags, shape) = (cast(tensor, DataType::Bool)?, tensor.shape());
    let found = || flags.bytes().iter().enumerate().filter(|(_, flag)| **flag != 0).map(|(i, _)| i);
    let (count, strides) = (found().count(), strides(shape));
    let coordinates = |i: usize| {
        strides.iter().zip(shape).map(move |(&stride, n)| (i / stride as usize % n) as i64)
    };
    Tensor::new(&[count, shape.len()], collect(count * shape.len(), found().flat_map(coordinates))?)
}

/// One element as a size. A float gives its bits, which serve only to tell values apart.
pub(crate) fn integer_at(tensor: &Tensor, index: usize) -> Option<i64> {
    let (data_type, mut bytes) = (tensor.data_type(), [0; 8]);
    let width = data_type.size();
    bytes
        .get_mut(..width)?
        .copy_from_slice(tensor.bytes().get(index * width..(index + 1) * width)?);
    let (bits, spare) = (u64::from_le_bytes(bytes), 64 - 8 * width as u32);
    Some(match data_type {
        DataType::Bool => i64::from(bits != 0),
        _ if data_type.is_unsigned() => i64::try_from(bits).unwrap_or(i64::MAX),
        _ => (bits as i64).checked_shl(spare)? >> spare,
    })
}

/// SplitMix64: the next number of the series that starts at `state`.
pub fn mix(state: u64, position: u64) -> u64 {
    let z = state.wrapping_add(position.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

fn random(key: u64, result: ResultType) -> Result<Tensor> {
    // No more bits than the type holds, so that nothing rounds up to 1.
    let bits = match result.data_type {
        DataType::BFloat16 => 8,
        DataType::Float16 => 11,
        DataType::Float32 => 24,
        _ => 53,
    };
    let uniform = |i: u64| (mix(key, i) >> (64 - bits)) as f64 / (1u64 << bits) as f64;
    f64::store(result, &mut (0..result.count as u64).map(uniform))
}

/// The type and shape of a result.
#[derive(Clone, Copy)]
struct ResultType<'a> {
    data_type: DataType,
    shape: &'a [usize],
    count: usize,
}

/// `items.collect()`, but an error where that would abort the process.
fn collect<T>(count: usize, items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let (mut collected, bytes) = (Vec::new(), count.saturating_mul(size_of::<T>()));
    if bytes > ge_ir::limits::MAX_ALLOCATION || collected.try_reserve_exact(count).is_err() {
        return Err(Diagnostic::out_of_memory(bytes));
    }
    collected.extend(items.take(count));
    Ok(collected)
}

type Strides = SmallVec<[isize; 8]>;

/// Row-major strides, in elements.
fn strides(shape: &[usize]) -> Strides {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect()
}

/// The strides that read a tensor of `shape` as if it were broadcast to that rank.
fn stretched(shape: &[usize], rank: usize) -> Strides {
    let own =
        strides(shape).into_iter().zip(shape).map(|(stride, &n)| if n == 1 { 0 } else { stride });
    std::iter::repeat_n(0, rank - shape.len()).chain(own).collect()
}

/// `start + coordinates · strides` for each element of `shape`, in row-major order.
fn offsets(shape: &[usize], strides: Strides, start: isize) -> impl Iterator<Item = usize> {
    let (mut coordinates, mut offset) = (SmallVec::<[usize; 8]>::from_elem(0, shape.len()), start);
    (0..shape.iter().product::<usize>()).map(move |_| {
        let current = offset as usize;
        for axis in (0..shape.len()).rev() {
            if coordinates[axis] + 1 < shape[axis] {
                coordinates[axis] += 1;
                offset += strides[axis];
                break;
            }
            offset -= strides[axis] * coordinates[axis] as isize;
            coordinates[axis] = 0;
        }
        current
    })
}

/// The offsets that read a tensor of `shape` as if it were broadcast to `wide`.
fn broadcast_offsets<'a>(
    shape: &[usize],
    wide: &'a [usize],
) -> impl Iterator<Item = usize> + use<'a> {
    offsets(wide, stretched(shape, wide.len()), 0)
}
