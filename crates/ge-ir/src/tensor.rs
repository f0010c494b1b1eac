//! Dense, immutable tensors that are cheap to clone.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;
use half::{bf16, f16};
use smallvec::SmallVec;

use crate::limits::{MAX_ALLOCATION, MAX_ELEMENTS, MAX_RANK};
use crate::storage::{Backing, SharedStorage, Storage};
use crate::{Code, DataType, Diagnostic, Format, Result, Shape, TensorDesc, packing};

/// A Rust type that is stored in tensors. Bools are stored as `u8`.
pub trait Element: Pod + Send + Sync + PartialOrd + fmt::Debug {
    const DATA_TYPE: DataType;
}

macro_rules! elements {
    ($($rust:ty => $variant:ident),*) => {
        $(impl Element for $rust { const DATA_TYPE: DataType = DataType::$variant; })*
    };
}

elements!(f32 => Float32, f64 => Float64, f16 => Float16, bf16 => BFloat16, i8 => Int8, i16 => Int16);
elements!(i32 => Int32, i64 => Int64, u8 => UInt8, u16 => UInt16, u32 => UInt32, u64 => UInt64);

/// The elements of a shape, which must be within the limits on rank and size.
pub fn element_count(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        let message = format!("a tensor has rank {}, and the limit is {MAX_RANK}", shape.len());
        return Err(Diagnostic::new(Code::Limit, message));
    }
    // Zeros are skipped so that the strides of an empty tensor cannot overflow either.
    match shape.iter().try_fold(1usize, |count, &length| count.checked_mul(length.max(1))) {
        Some(count) if count <= MAX_ELEMENTS => Ok(if shape.contains(&0) { 0 } else { count }),
        _ => Err(Diagnostic::new(
            Code::Limit,
            format!("a tensor of shape {shape:?} is past the limit of {MAX_ELEMENTS} elements"),
        )),
    }
}

/// `vec![value; count]`, but an error where that would abort the process.
pub fn try_filled<T: Clone>(value: T, count: usize) -> Result<Vec<T>> {
    let bytes = count.saturating_mul(size_of::<T>());
    let mut values = Vec::new();
    if bytes > MAX_ALLOCATION || values.try_reserve_exact(count).is_err() {
        return Err(Diagnostic::out_of_memory(bytes));
    }
    values.resize(count, value);
    Ok(values)
}

/// Row-major, little-endian elements. The bytes may be a slice of a file, and so unaligned.
#[derive(PartialEq, Eq, Hash)]
pub struct Tensor {
    data_type: DataType,
    format: Format,
    shape: SmallVec<[usize; 4]>,
    bytes: Bytes,
    backing: Backing,
}

/// A run clones tensors often, and `SmallVec`'s own `clone` goes element by element.
impl Clone for Tensor {
    #[inline]
    fn clone(&self) -> Self {
        let (bytes, backing) = (self.bytes.clone(), self.backing.clone());
        Self { shape: SmallVec::from_slice(&self.shape), bytes, backing, ..*self }
    }
}

/// A vector of fewer bytes is cheaper to copy than to count the holders of.
const LEAST_UPDATED_IN_PLACE: usize = 256;

struct Owned<T>(Vec<T>);

impl<T: Pod> AsRef<[u8]> for Owned<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl Tensor {
    /// What is left where a tensor has been taken away.
    #[doc(hidden)]
    pub const NOTHING: Self = Self {
        data_type: DataType::Undefined,
        format: Format::ND,
        shape: SmallVec::new_const(),
        bytes: Bytes::new(),
        backing: Backing(None),
    };

    /// Fails unless there are exactly as many bytes as the type and shape need.
    pub fn from_bytes(data_type: DataType, shape: &[usize], bytes: Bytes) -> Result<Self> {
        let needed = (element_count(shape)? * data_type.bits()).div_ceil(8);
        if data_type.bits() != 0 && bytes.len() != needed {
            let message =
                format!("a {data_type}{shape:?} tensor needs {needed} bytes, got {}", bytes.len());
            return Err(Diagnostic::new(Code::InvalidArgument, message));
        }
        let shape = SmallVec::from_slice(shape);
        Ok(Self { data_type, format: Format::ND, shape, bytes, backing: Backing(None) })
    }

    /// A tensor at the start of `storage`, which a run may update in place.
    #[doc(hidden)]
    pub fn over(storage: Arc<dyn Storage>, data_type: DataType, shape: &[usize]) -> Result<Self> {
        let storage = SharedStorage(storage);
        let bytes = storage.start((element_count(shape)? * data_type.bits()).div_ceil(8));
        Ok(Self { backing: Backing(Some(storage)), ..Self::from_bytes(data_type, shape, bytes)? })
    }

    /// Another tensor at the start of the same memory, which must hold it.
    #[doc(hidden)]
    pub fn resized(&self, data_type: DataType, shape: &[usize]) -> Result<Self> {
        match &self.backing.0 {
            Some(storage) => Self::over(storage.0.clone(), data_type, shape),
            None => Self::from_bytes(data_type, shape, self.bytes.clone()),
        }
    }

    /// If nothing else holds this tensor's memory, how many bytes it has room for.
    #[doc(hidden)]
    pub fn claim(&mut self) -> Option<usize> {
        match &mut self.backing.0 {
            Some(storage) => {
                storage.is_held_only_by(&mut self.bytes).then(|| storage.as_ref().len())
            }
            None => self.bytes.is_unique().then_some(self.bytes.len()),
        }
    }

    /// False only if the tensor is known to keep its contents for as long as it lives.
    #[doc(hidden)]
    pub fn may_be_borrowed(&self) -> bool {
        self.backing.0.as_ref().map_or(!self.bytes.is_unique(), |storage| storage.0.is_borrowed())
    }

    /// Fails unless `values` fills `shape` exactly.
    pub fn new<T: Element>(shape: &[usize], values: Vec<T>) -> Result<Self> {
        let needed = element_count(shape)?;
        if values.len() != needed {
            let message = format!("shape {shape:?} needs {needed} elements, got {}", values.len());
            return Err(Diagnostic::new(Code::InvalidArgument, message));
        }
        Ok(Self { shape: shape.into(), ..Self::vector(values) })
    }

    pub fn from_bools(shape: &[usize], values: &[bool]) -> Result<Self> {
        let bytes = Self::new(shape, values.iter().map(|&value| u8::from(value)).collect())?;
        Ok(Self { data_type: DataType::Bool, ..bytes })
    }

    pub fn vector<T: Element>(values: Vec<T>) -> Self {
        let (shape, length) = ([values.len()][..].into(), size_of_val(&values[..]));
        let (bytes, backing) = if length < LEAST_UPDATED_IN_PLACE {
            (Bytes::from_owner(Owned(values)), Backing(None))
        } else {
            let storage = SharedStorage(Arc::new(values));
            (storage.start(length), Backing(Some(storage)))
        };
        Self { data_type: T::DATA_TYPE, format: Format::ND, shape, bytes, backing }
    }

    pub fn scalar<T: Element>(value: T) -> Self {
        Self { shape: SmallVec::new(), ..Self::vector(vec![value]) }
    }

    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub fn desc(&self) -> TensorDesc {
        TensorDesc::new(self.data_type, Shape::fixed(&self.shape)).with_format(self.format)
    }

    #[must_use]
    pub fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// The same bytes under another shape.
    pub fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        let reshaped = Self::from_bytes(self.data_type, shape, self.bytes.clone())?;
        Ok(Self { backing: self.backing.clone(), ..reshaped })
    }

    /// Elements of fewer than 8 bits, each as one `byte`: int8 extends their signs, and uint8 does not.
    #[doc(hidden)]
    pub fn unpacked(&self, byte: DataType) -> Result<Self> {
        let mut bytes = try_filled(0, self.len())?;
        packing::unpack(self.data_type.bits(), byte == DataType::Int8, &self.bytes, &mut bytes);
        Self::from_bytes(byte, &self.shape, bytes.into())
    }

    /// The low bits of each byte, as elements of a type that has fewer than 8.
    #[doc(hidden)]
    pub fn packed(&self, data_type: DataType) -> Result<Self> {
        let mut bytes = try_filled(0, (self.len() * data_type.bits()).div_ceil(8))?;
        packing::pack(data_type.bits(), &self.bytes, &mut bytes);
        Self::from_bytes(data_type, &self.shape, bytes.into())
    }

    /// The elements, if they are of type `T`. They are copied only if unaligned.
    pub fn values<T: Element>(&self) -> Option<Cow<'_, [T]>> {
        let stored =
            if self.data_type == DataType::Bool { DataType::UInt8 } else { self.data_type };
        (stored == T::DATA_TYPE).then(|| self.words())
    }

    /// The bytes read as `T`, whatever the data type.
    #[doc(hidden)]
    pub fn words<T: Pod>(&self) -> Cow<'_, [T]> {
        match bytemuck::try_cast_slice(&self.bytes) {
            Ok(values) => Cow::Borrowed(values),
            Err(_) => Cow::Owned(bytemuck::pod_collect_to_vec(&self.bytes)),
        }
    }

    /// The elements of an integer or bool tensor. A uint64 past `i64::MAX` saturates.
    #[doc(hidden)]
    pub fn to_i64s(&self) -> Option<Vec<i64>> {
        Some(match self.data_type {
            DataType::Bool => self.converted(|x: u8| i64::from(x != 0)),
            DataType::Int8 => self.converted::<i8, _>(i64::from),
            DataType::Int16 => self.converted::<i16, _>(i64::from),
            DataType::Int32 => self.converted::<i32, _>(i64::from),
            DataType::Int64 => self.words().into_owned(),
            DataType::UInt8 => self.converted::<u8, _>(i64::from),
            DataType::UInt16 => self.converted::<u16, _>(i64::from),
            DataType::UInt32 => self.converted::<u32, _>(i64::from),
            DataType::UInt64 => self.converted(|x: u64| i64::try_from(x).unwrap_or(i64::MAX)),
            _ => return None,
        })
    }

    /// The real numbers in a tensor, as the nearest doubles: two for each complex element.
    #[doc(hidden)]
    pub fn parts(&self) -> Option<Vec<f64>> {
        Self { data_type: self.data_type.part(), ..self.clone() }.to_f64s()
    }

    /// The elements of any real tensor that can be computed on, as the nearest doubles.
    pub fn to_f64s(&self) -> Option<Vec<f64>> {
        Some(match self.data_type {
            DataType::Float16 => self.converted::<f16, _>(f64::from),
            DataType::BFloat16 => self.converted::<bf16, _>(f64::from),
            DataType::Float32 => self.converted::<f32, _>(f64::from),
            DataType::Float64 => self.words().into_owned(),
            DataType::UInt64 => self.converted(|x: u64| x as f64),
            _ => self.to_i64s()?.into_iter().map(|x| x as f64).collect(),
        })
    }

    fn converted<T: Pod, U>(&self, convert: impl Fn(T) -> U) -> Vec<U> {
        self.words().iter().map(|&x| convert(x)).collect()
    }
}

fn write_complex<T: fmt::Display>(f: &mut fmt::Formatter<'_>, parts: &[T]) -> fmt::Result {
    parts.chunks_exact(2).try_for_each(|z| write!(f, " {}{:+}j", z[0], z[1]))
}

/// The type and shape, and the elements if they are few.
impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 16;
        write!(f, "{}{:?}", self.data_type, self.shape())?;
        if self.len() > MOST_SHOWN {
            return Ok(());
        }
        match self.data_type {
            DataType::Complex64 => return write_complex::<f32>(f, &self.words()),
            DataType::Complex128 => return write_complex::<f64>(f, &self.words()),
            _ => {}
        }
        match (self.to_i64s(), self.values::<f32>(), self.to_f64s()) {
            (Some(values), ..) => values.iter().try_for_each(|x| write!(f, " {x}")),
            (_, Some(values), _) => values.iter().try_for_each(|x| write!(f, " {x}")),
            (.., values) => values.iter().flatten().try_for_each(|x| write!(f, " {x}")),
        }
    }
}
