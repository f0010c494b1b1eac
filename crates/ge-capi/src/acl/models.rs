//! Loading models, choosing their sizes and running them.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ge::{CompiledGraph, DataType, Format, Graph, Shape, Tensor};

use super::AclError::{self, GeFailure, InputNotMatch, InvalidParam, OutputNotMatch, ParseModel};
use super::data::{BUFFERS, Buffer, DATASETS, DESCS, Dataset, TensorDesc};
use super::describing::IoDims;
use super::{Handle, Result, code, member, put};
use crate::error::invalid;
use crate::locked;
use crate::model::{End, Interface, Sizes};
use crate::pointers::{CArray, Text, required};
use crate::tensor::{byte_count, copied};

pub(super) struct Model {
    graph: CompiledGraph,
    pub interface: Interface,
    /// The input through which a device learns the choice of sizes. Nothing here reads it.
    pub chooser: Option<End>,
    /// What was last chosen, and the outputs' dimensions since.
    pub current: Mutex<(Option<usize>, Vec<Vec<i64>>)>,
}

static MODELS: Mutex<BTreeMap<u32, Arc<Model>>> = Mutex::new(BTreeMap::new());

fn unknown(id: u32) -> super::Failure {
    AclError::InvalidModelId.because(format!("no model {id} is loaded"))
}

pub(super) fn model(id: u32) -> Result<Arc<Model>> {
    locked(&MODELS, |models| models.get(&id).cloned()).ok_or_else(|| unknown(id))
}

fn load(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<u32> {
    static ISSUED: AtomicU32 = AtomicU32::new(1);
    ge_formats::om::require_ours(bytes.as_ref()).map_err(ParseModel.wrap())?;
    let graph = Graph::decode(bytes).map_err(ParseModel.wrap())?;
    let interface = Interface::of(&graph.ir()).map_err(ParseModel.wrap())?;
    let open =
        interface.inputs.iter().flat_map(|input| &input.dims).filter(|&&dim| dim < 0).count();
    let chooser = (!interface.choices.is_empty()).then(|| End {
        name: c"ascend_mbatch_shape_data".into(),
        data_type: DataType::Int64,
        format: Format::ND,
        dims: vec![open as i64],
        size: open * size_of::<i64>(),
    });
    let current =
        Mutex::new((None, interface.outputs.iter().map(|end| end.dims.clone()).collect()));
    let graph = ge::compile(&graph).map_err(GeFailure.wrap())?;
    let id = ISSUED.fetch_add(1, Relaxed);
    locked(&MODELS, |models| {
        models.insert(id, Model { graph, interface, chooser, current }.into())
    });
    Ok(id)
}

impl Model {
    /// The dimensions of each input in a run on `dataset`.
    fn input_dims(&self, id: u32, dataset: &Dataset) -> Result<Vec<Vec<i64>>> {
        if !self.interface.choices.is_empty() {
            let own = dataset.choice.filter(|&(model, _)| model == id).map(|(_, choice)| choice);
            let choice = own.or(locked(&self.current, |(choice, _)| *choice));
            let unchosen =
                || InputNotMatch.because("the model has a list of sizes, and none is chosen");
            return Ok(self.interface.choices[choice.ok_or_else(unchosen)?].inputs.clone());
        }
        let dims = |(at, end): (usize, &End)| match dataset.descs.get(&at) {
            _ if end.dims.iter().all(|&dim| dim >= 0) => Ok(end.dims.clone()),
            Some(&desc) => Ok(DESCS.get(desc)?.dims),
            None => Err(InputNotMatch.because(format!(
                "the input {:?} needs its shape, from aclmdlSetDatasetTensorDesc",
                end.name
            ))),
        };
        let dims =
            self.interface.inputs.iter().enumerate().map(dims).collect::<Result<Vec<_>>>()?;
        self.interface.require_in_range(&dims).map_err(InputNotMatch.wrap())?;
        Ok(dims)
    }

    fn execute(&self, id: u32, inputs: Handle, outputs: Handle) -> Result<()> {
        let (given, Interface { inputs: takes, outputs: gives, .. }) =
            (DATASETS.get(inputs)?, &self.interface);
        let sources = buffers(&given, takes.len(), self.chooser.is_some(), InputNotMatch)?;
        let targets = buffers(&DATASETS.get(outputs)?, gives.len(), false, OutputNotMatch)?;
        let ends = takes.iter().zip(self.input_dims(id, &given)?).zip(&sources);
        let mut feeds = ends
            .map(|((end, dims), buffer)| feed(end, &dims, buffer))
            .collect::<Result<Vec<_>>>()?;
        let results = self.graph.run_in_place(&mut feeds).map_err(GeFailure.wrap())?;
        for ((end, result), target) in gives.iter().zip(&results).zip(&targets) {
            if !target.holds(result.bytes().len()) {
                return Err(OutputNotMatch.because(too_small(end, result.bytes().len())));
            }
        }
        let written =
            sources.iter().zip(&feeds).enumerate().filter(|&(at, _)| self.graph.is_ref_data(at));
        for (buffer, tensor) in written.map(|(_, pair)| pair).chain(targets.iter().zip(&results)) {
            buffer.write(tensor.bytes());
        }
        let descs = results
            .iter()
            .map(|y| TensorDesc { data_type: y.data_type(), dims: y.desc().shape.dims() });
        locked(&self.current, |(_, dims)| *dims = descs.clone().map(|desc| desc.dims).collect());
        DATASETS.with(outputs, |dataset| {
            descs.enumerate().try_for_each(|(at, desc)| dataset.describe(at, desc))
        })
    }
}

fn buffers(
    dataset: &Dataset,
    count: usize,
    may_have_one_more: bool,
    code: AclError,
) -> Result<Vec<Buffer>> {
    let found = dataset.buffers.len();
    if found != count && !(may_have_one_more && found == count + 1) {
        return Err(
            code.because(format!("the dataset has {found} buffers for the model's {count}"))
        );
    }
    dataset.buffers[..count].iter().map(|&buffer| BUFFERS.get(buffer)).collect()
}

fn too_small(end: &End, size: usize) -> String {
    format!("the buffer of {:?} is NULL, or has fewer than {size} bytes", end.name)
}

fn feed(end: &End, dims: &[i64], buffer: &Buffer) -> Result<Tensor> {
    let desc = ge::TensorDesc::new(end.data_type, Shape::from_dims(dims));
    let unusable =
        || InputNotMatch.because(format!("{:?} cannot have the shape {dims:?}", end.name));
    let size = byte_count(end.data_type, &desc.shape).ok_or_else(unusable)?;
    let bytes = buffer.bytes(size).ok_or_else(|| InputNotMatch.because(too_small(end, size)))?;
    copied(&desc, bytes).map_err(InputNotMatch.wrap())
}

/// Chooses the sizes for which `is_meant(dimensions that are open, all dimensions)`.
fn choose(
    id: u32,
    dataset: Handle,
    index: usize,
    is_meant: impl Fn(&[i64], &[i64]) -> bool,
) -> Result<()> {
    let model = model(id)?;
    let Interface { inputs, choices, .. } = &model.interface;
    if choices.is_empty() {
        return Err(AclError::NotDynamic.because("the model was not built with a list of sizes"));
    }
    let open = |sizes: &Sizes| -> Vec<i64> {
        let pairs = inputs.iter().flat_map(|input| &input.dims).zip(sizes.inputs.concat());
        pairs.filter(|(declared, _)| **declared < 0).map(|(_, dim)| dim).collect()
    };
    let choice = choices.iter().position(|sizes| is_meant(&open(sizes), &sizes.inputs.concat()));
    let choice = choice.ok_or_else(|| {
        InvalidParam.because(format!(
            "the model takes only the sizes {:?}",
            Vec::from_iter(choices.iter().map(open))
        ))
    })?;
    DATASETS.with(dataset, |dataset| {
        member(&dataset.buffers, index, "buffer")?;
        dataset.choice = Some((id, choice));
        Ok(())
    })?;
    locked(&model.current, |current| *current = (Some(choice), choices[choice].outputs.clone()));
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlLoadFromMem(
    bytes: CArray<u8>,
    size: usize,
    id: Option<&mut MaybeUninit<u32>>,
) -> AclError {
    put(id, || {
        let bytes = bytes.get(size, "model")?;
        if bytes.is_empty() {
            return Err(invalid("the model has no bytes").into());
        }
        let mut copy = ge_ir::try_filled(0, size).map_err(AclError::BadAlloc.wrap())?;
        copy.copy_from_slice(bytes);
        load(copy)
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlLoadFromFile(path: Text, id: Option<&mut MaybeUninit<u32>>) -> AclError {
    put(id, || load(ge_formats::disk::read(&path.path()?).map_err(AclError::InvalidFile.wrap())?))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlUnload(id: u32) -> AclError {
    code(|| locked(&MODELS, |models| models.remove(&id)).map(drop).ok_or_else(|| unknown(id)))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlExecute(id: u32, inputs: Handle, outputs: Handle) -> AclError {
    code(|| model(id)?.execute(id, inputs, outputs))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlSetDynamicBatchSize(
    id: u32,
    dataset: Handle,
    index: usize,
    batch: u64,
) -> AclError {
    code(|| choose(id, dataset, index, |open, _| open.iter().all(|&dim| dim as u64 == batch)))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlSetDynamicHWSize(
    id: u32,
    dataset: Handle,
    index: usize,
    height: u64,
    width: u64,
) -> AclError {
    let image = [height as i64, width as i64];
    code(|| choose(id, dataset, index, |open, _| open.chunks(2).all(|pair| pair == image)))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlSetInputDynamicDims(
    id: u32,
    dataset: Handle,
    index: usize,
    dims: Option<&IoDims>,
) -> AclError {
    code(|| {
        let dims = required(dims, "dims")?.dims()?;
        choose(id, dataset, index, |_, all| all == dims)
    })
}
