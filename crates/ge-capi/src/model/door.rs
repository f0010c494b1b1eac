//! Building, saving and dumping, and the parsers.

use std::path::{Path, PathBuf};

use ge::{Code, Diagnostic, DumpFormat, Graph, Result};

use super::{Interface, options};
use crate::classes::assembly::{Assembly, Purpose};
use crate::classes::{self, Options, SharedDraft};
use crate::error::{Status, invalid, logged, warn};
use crate::locked;
use crate::pointers::{CArray, Sink, Text, required};

fn assembled(draft: Option<&SharedDraft>, purpose: Purpose) -> Result<Assembly> {
    locked(required(draft, "graph")?, |draft| Assembly::of(draft, purpose))
}

#[unsafe(no_mangle)]
extern "C" fn GeBuildModel(draft: Option<&SharedDraft>, given: Options, bytes: Sink) -> Status {
    logged(|| {
        let mut assembly = assembled(draft, Purpose::Model)?;
        options::apply(&mut assembly.graph, &classes::options(&given)?)?;
        let graph = assembly.infer()?;
        graph.check()?.into_iter().for_each(|warning| warn(&warning.into()));
        Interface::of(&graph.ir())?;
        bytes.send(&ge_formats::om::wrap(graph.encode()?)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeSaveModel(name: Text, bytes: CArray<u8>, size: usize) -> Status {
    logged(|| {
        let (path, bytes) =
            (PathBuf::from(name.get("name")?.to_owned() + ".om"), bytes.get(size, "model")?);
        if bytes.is_empty() {
            return Err(invalid("the model's buffer is empty"));
        }
        ge_formats::disk::write_atomically(&path, |file| file.write_all(bytes))?;
        let notice =
            format!("{} is in the format of ge-rs, which no device can load", path.display());
        warn(&Diagnostic::warning(Code::Unsupported, notice).into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeDumpDraft(draft: Option<&SharedDraft>, file: CArray<u8>, length: usize) -> Status {
    logged(|| {
        let text = file.get(length, "file")?.split(|&byte| byte == 0).next().unwrap_or_default();
        let path =
            Path::new(str::from_utf8(text).map_err(|_| invalid("`file` is not UTF-8 text"))?);
        let name =
            path.file_name().ok_or_else(|| invalid(format!("{path:?} names no file")))?.display();
        let graph = Graph::from(assembled(draft, Purpose::Session)?.graph);
        for (format, file) in [
            (DumpFormat::Txt, format!("ge_proto_{name}.txt")),
            (DumpFormat::Onnx, format!("ge_onnx_{name}.pbtxt")),
        ] {
            let text = graph.dump_to_string(format)?;
            ge_formats::disk::write_atomically(&path.with_file_name(file), |f| {
                f.write_all(text.as_bytes())
            })?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeParseModel(
    framework: Text,
    path: Text,
    given: Options,
    draft: Option<&SharedDraft>,
) -> Status {
    logged(|| {
        let framework = framework.get("framework")?;
        if framework != "ONNX" {
            let message = format!(
                "{framework} models are not read here: convert to ONNX, and call aclgrphParseONNX"
            );
            return Err(Diagnostic::new(Code::Unsupported, message).into());
        }
        let mut graph = std::sync::Arc::unwrap_or_clone(ge::onnx::load(path.path()?)?.ir());
        options::apply_to_parsed(&mut graph, &classes::options(&given)?)?;
        locked(required(draft, "graph")?, |draft| draft.restart(graph));
        Ok(())
    })
}
