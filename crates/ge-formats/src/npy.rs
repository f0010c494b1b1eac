//! NumPy's files.

use std::error::Error;
use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use bytes::Bytes;
use ge_ir::{Code, DataType, Diagnostic, Result, Tensor};
use npyz::{DType, Endianness, NpyHeader, Order};

use crate::disk::{self, InMemory, MAX_FILE_SIZE};

type Parsed<T> = std::result::Result<T, Box<dyn Error>>;

/// NumPy's code for a type, without the byte order. `ml_dtypes` saves bfloat16 as two raw bytes.
fn code(data_type: DataType) -> Option<String> {
    let kind = match data_type {
        DataType::Bool => 'b',
        DataType::BFloat16 => 'V',
        _ if data_type.is_float() => 'f',
        _ if data_type.is_complex() => 'c',
        _ if data_type.is_unsigned() => 'u',
        _ if data_type.is_integer() => 'i',
        _ => return None,
    };
    Some(format!("{kind}{}", data_type.size()))
}

/// Whether these files can hold tensors of that type.
pub fn has_type(data_type: DataType) -> bool {
    code(data_type).is_some()
}

fn unreadable(path: &Path, fault: &dyn Error) -> Diagnostic {
    Diagnostic::new(Code::Parse, format!("{}: {fault}", path.display()))
}

/// Reads an `.npy` file.
pub fn read(path: &Path) -> Result<Tensor> {
    parse(&disk::read(path)?).map_err(|fault| unreadable(path, &*fault))
}

/// Reads the arrays of an `.npz` file, compressed or not, each with its name.
pub fn read_archive(path: &Path) -> Result<Vec<(String, Tensor)>> {
    parse_archive(&disk::read(path)?).map_err(|fault| unreadable(path, &*fault))
}

fn parse_archive(file: &[u8]) -> Parsed<Vec<(String, Tensor)>> {
    let mut archive =
        zip::ZipArchive::new(Cursor::new(file)).map_err(|e| format!("not an .npz file: {e}"))?;
    let mut arrays = Vec::new();
    for index in 0..archive.len() {
        let (member, mut contents) = (archive.by_index(index)?, InMemory::default());
        let name = String::from_utf8_lossy(member.name_raw()).into_owned();
        io::copy(&mut member.take(MAX_FILE_SIZE), &mut contents)?;
        let array = parse(&contents.0.into()).map_err(|fault| format!("{name:?}: {fault}"))?;
        arrays.push((name.strip_suffix(".npy").unwrap_or(&name).to_owned(), array));
    }
    Ok(arrays)
}

fn parse(file: &Bytes) -> Parsed<Tensor> {
    let mut rest = &file[..];
    let header = NpyHeader::from_reader(&mut rest).map_err(|e| format!("not a .npy file: {e}"))?;
    let unsupported = || format!("arrays of type {} cannot be read", header.dtype().descr());
    let DType::Plain(stored) = header.dtype() else { return Err(unsupported().into()) };
    let is_stored =
        |&data_type: &DataType| code(data_type).is_some_and(|c| stored.to_string()[1..] == c);
    let data_type = DataType::ALL.iter().copied().find(is_stored).ok_or_else(unsupported)?;
    let shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
    // This checks the length, before anything is allocated for the shape.
    let unordered = Tensor::from_bytes(data_type, &shape, file.slice_ref(rest))
        .map_err(|e| e.message.clone())?;
    let mut bytes = match header.order() {
        Order::C => rest.to_vec(),
        Order::Fortran => row_major(&unordered),
    };
    if stored.endianness() == Endianness::Big {
        bytes.chunks_exact_mut(data_type.part().size()).for_each(<[u8]>::reverse);
    }
    Ok(Tensor::from_bytes(data_type, &shape, bytes.into())?)
}

/// Whether the path ends in that extension, in any letter case.
pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// The bytes of a tensor that was stored with its first axis varying fastest.
fn row_major(tensor: &Tensor) -> Vec<u8> {
    let size = tensor.data_type().size();
    let element = |mut rest: usize| {
        let position = tensor.shape().iter().rev().fold(0, |position, length| {
            let index = rest % length;
            rest /= length;
            position * length + index
        });
        &tensor.bytes()[position * size..][..size]
    };
    (0..tensor.len()).flat_map(element).copied().collect()
}

fn write_array(out: &mut dyn Write, tensor: &Tensor) -> io::Result<()> {
    let code = code(tensor.data_type());
    let code =
        code.ok_or_else(|| io::Error::other(format!("NumPy has no {}", tensor.data_type())))?;
    let shape: String = tensor.shape().iter().map(|length| format!("{length},")).collect();
    let fields = format!("{{'descr': '<{code}', 'fortran_order': False, 'shape': ({shape})}}");
    // With the ten bytes before it, the header ends on a multiple of 64.
    let width = (fields.len() + 11).next_multiple_of(64) - 11;
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&(width as u16 + 1).to_le_bytes())?;
    writeln!(out, "{fields:width$}")?;
    out.write_all(tensor.bytes())
}

/// Enough for the archive, so that running out of memory is an error.
fn room_for(names: &[String], tensors: &[Tensor]) -> io::Result<Vec<u8>> {
    const HEADERS: usize = 2048;
    let sizes = names.iter().zip(tensors).map(|(n, t)| HEADERS + 2 * n.len() + t.bytes().len());
    let mut room = Vec::new();
    room.try_reserve_exact(sizes.sum())?;
    Ok(room)
}

/// Writes an `.npz` archive or, to a path that ends in `.npy`, the only tensor.
pub fn write(path: &Path, names: &[String], tensors: &[Tensor]) -> Result<()> {
    let is_single = has_extension(path, "npy");
    disk::write_atomically(path, |out| match tensors {
        [only] if is_single => write_array(out, only),
        _ if is_single => {
            Err(io::Error::other(format!("{} outputs need an .npz file", tensors.len())))
        }
        _ => {
            let mut archive = zip::ZipWriter::new(Cursor::new(room_for(names, tensors)?));
            let options = zip::write::SimpleFileOptions::default()
                .compression_method(zip::CompressionMethod::Stored)
                .large_file(true);
            let mut written = std::collections::HashSet::new();
            for (name, tensor) in
                names.iter().zip(tensors).filter(|(name, _)| written.insert(*name))
            {
                archive.start_file(format!("{name}.npy"), options)?;
                write_array(&mut archive, tensor)?;
            }
            out.write_all(archive.finish()?.get_ref())
        }
    })
}
