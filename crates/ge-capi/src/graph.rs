//! `EsCGraph`.

use std::ffi::{CString, c_char};

use ge::{DumpFormat, Graph, Result};

use crate::error::{Status, created, invalid, or_null, status};
use crate::pointers::{Text, required};

fn dump_format(number: i32) -> Result<DumpFormat> {
    match number {
        0 => Ok(DumpFormat::Onnx),
        1 => Ok(DumpFormat::Txt),
        2 => Ok(DumpFormat::Readable),
        _ => Err(invalid(format!("{number} is not a GeDumpFormat"))),
    }
}

#[unsafe(no_mangle)]
extern "C" fn GeDestroyGraph(_graph: Option<Box<Graph>>) {}

#[unsafe(no_mangle)]
extern "C" fn GeGetGraphOutputCount(graph: Option<&Graph>) -> usize {
    or_null(|| Ok(required(graph, "graph")?.ir().results().len()))
}

#[unsafe(no_mangle)]
extern "C" fn GeCheckGraph(graph: Option<&Graph>) -> Status {
    status(|| required(graph, "graph")?.check().map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn GeDumpGraphToFile(graph: Option<&Graph>, format: i32, suffix: Text) -> Status {
    status(|| {
        let suffix = suffix.optional("suffix")?.unwrap_or_default();
        required(graph, "graph")?.dump_to_file(dump_format(format)?, suffix).map(drop)
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeDumpGraphToString(graph: Option<&Graph>, format: i32) -> *mut c_char {
    or_null(|| {
        // It is not copied, since there may be no memory for that. Text escapes any zero byte.
        let mut text = required(graph, "graph")?.dump_to_string(dump_format(format)?)?;
        text.try_reserve_exact(1).map_err(|_| ge::Diagnostic::out_of_memory(text.len()))?;
        Ok(CString::new(text).map_err(|error| invalid(error.to_string()))?.into_raw())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn GeDestroyString(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: the caller passes what `GeDumpGraphToString` returned.
        drop(unsafe { CString::from_raw(text) });
    }
}

#[unsafe(no_mangle)]
extern "C" fn GeSaveGraph(graph: Option<&Graph>, path: Text) -> Status {
    status(|| required(graph, "graph")?.save(path.path()?))
}

#[unsafe(no_mangle)]
extern "C" fn GeLoadGraph(path: Text) -> Option<Box<Graph>> {
    created(|| ge::load(path.path()?))
}
