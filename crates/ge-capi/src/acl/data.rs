//! Buffers, descriptors of tensors, and the datasets that list them.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use ge::{DataType, Shape};
use ge_ir::limits::MAX_RANK;

use super::{AclError, Handle, Result, Table, code, member, or_null, put};
use crate::error::invalid;
use crate::pointers::CArray;

pub(super) static BUFFERS: Table<Buffer> = Table::new("data buffer");
pub(super) static DATASETS: Table<Dataset> = Table::new("dataset");
pub(super) static DESCS: Table<TensorDesc> = Table::new("tensor's descriptor");

/// Memory that the caller owns.
#[derive(Clone, Copy)]
pub(super) struct Buffer {
    address: usize,
    size: usize,
}

#[derive(Clone, Default)]
pub(super) struct Dataset {
    pub buffers: Vec<Handle>,
    /// By the buffer's position. The dataset owns these.
    pub descs: BTreeMap<usize, Handle>,
    /// A model, and which of its sizes the next run has.
    pub choice: Option<(u32, usize)>,
}

#[derive(Clone)]
pub(super) struct TensorDesc {
    pub data_type: DataType,
    pub dims: Vec<i64>,
}

impl Buffer {
    pub fn holds(&self, size: usize) -> bool {
        size == 0 || (self.address != 0 && size <= self.size)
    }

    /// The first `size` bytes, if it has that many.
    pub fn bytes(&self, size: usize) -> Option<&[u8]> {
        let start = std::ptr::with_exposed_provenance(self.address);
        let bytes = || match size {
            0 => &[][..],
            // SAFETY: whoever made the buffer keeps that many bytes there while it is in use.
            _ => unsafe { std::slice::from_raw_parts(start, size) },
        };
        self.holds(size).then(bytes)
    }

    /// Does nothing unless it [`holds`](Self::holds) that many.
    pub fn write(&self, bytes: &[u8]) {
        let start = std::ptr::with_exposed_provenance_mut::<u8>(self.address);
        if self.holds(bytes.len()) && !bytes.is_empty() {
            // SAFETY: as in `bytes`.
            unsafe { start.copy_from(bytes.as_ptr(), bytes.len()) };
        }
    }
}

impl Dataset {
    /// A pointer to the descriptor that was there stays good.
    pub fn describe(&mut self, index: usize, desc: TensorDesc) -> Result<()> {
        match self.descs.get(&index).filter(|&&known| DESCS.get(known).is_ok()) {
            Some(&known) => DESCS.with(known, |old| Ok(std::mem::replace(old, desc))).map(drop)?,
            None => _ = self.descs.insert(index, DESCS.add(desc)),
        }
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn aclCreateDataBuffer(data: *mut u8, size: usize) -> Handle {
    BUFFERS.add(Buffer { address: data.expose_provenance(), size })
}

#[unsafe(no_mangle)]
extern "C" fn aclDestroyDataBuffer(buffer: Handle) -> AclError {
    code(|| BUFFERS.remove(buffer).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn aclGetDataBufferAddr(buffer: Handle) -> *mut u8 {
    std::ptr::with_exposed_provenance_mut(or_null(|| Ok(BUFFERS.get(buffer)?.address)))
}

#[unsafe(no_mangle)]
extern "C" fn aclGetDataBufferSizeV2(buffer: Handle) -> usize {
    or_null(|| Ok(BUFFERS.get(buffer)?.size))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlCreateDataset() -> Handle {
    DATASETS.add(Dataset::default())
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlDestroyDataset(dataset: Handle) -> AclError {
    code(|| {
        DATASETS.remove(dataset)?.descs.into_values().for_each(|desc| _ = DESCS.remove(desc));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlAddDatasetBuffer(dataset: Handle, buffer: Handle) -> AclError {
    code(|| {
        DATASETS.with(dataset, |dataset| BUFFERS.get(buffer).map(|_| dataset.buffers.push(buffer)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetDatasetNumBuffers(dataset: Handle) -> usize {
    or_null(|| DATASETS.with(dataset, |dataset| Ok(dataset.buffers.len())))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetDatasetBuffer(dataset: Handle, index: usize) -> Handle {
    or_null(|| DATASETS.with(dataset, |dataset| member(&dataset.buffers, index, "buffer").copied()))
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlSetDatasetTensorDesc(dataset: Handle, desc: Handle, index: usize) -> AclError {
    code(|| {
        DATASETS.with(dataset, |dataset| {
            member(&dataset.buffers, index, "buffer")?;
            dataset.describe(index, DESCS.get(desc)?)
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclmdlGetDatasetTensorDesc(dataset: Handle, index: usize) -> Handle {
    or_null(|| {
        DATASETS.with(dataset, |dataset| Ok(dataset.descs.get(&index).copied().unwrap_or_default()))
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclCreateTensorDesc(
    data_type: i32,
    rank: i32,
    dims: CArray<i64>,
    _format: i32,
) -> Handle {
    or_null(|| {
        let count = usize::try_from(rank).ok().filter(|&rank| rank <= MAX_RANK);
        let count = count
            .ok_or_else(|| invalid(format!("the rank is {rank}, and the limit is {MAX_RANK}")))?;
        let data_type = DataType::from_api_number(data_type.into()).unwrap_or(DataType::Undefined);
        Ok(DESCS.add(TensorDesc { data_type, dims: dims.get(count, "dims")?.to_vec() }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclDestroyTensorDesc(desc: Handle) {
    let _ = DESCS.remove(desc);
}

#[unsafe(no_mangle)]
extern "C" fn aclGetTensorDescSize(desc: Handle) -> usize {
    or_null(|| {
        DESCS.get(desc).map(|desc| {
            crate::tensor::byte_count(desc.data_type, &Shape::from_dims(&desc.dims)).unwrap_or(0)
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn aclGetTensorDescNumDims(desc: Handle) -> usize {
    or_null(|| Ok(DESCS.get(desc)?.dims.len()))
}

#[unsafe(no_mangle)]
extern "C" fn aclGetTensorDescDimV2(
    desc: Handle,
    index: usize,
    dim: Option<&mut MaybeUninit<i64>>,
) -> AclError {
    put(dim, || member(&DESCS.get(desc)?.dims, index, "dimension").copied())
}
