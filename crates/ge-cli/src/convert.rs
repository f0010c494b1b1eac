//! `ge convert`

use std::path::{Path, PathBuf};

use ge_formats::FileFormat;

use crate::{progress, source};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = source::FORMATS)]
    input: PathBuf,
    /// The file to write: .air, .txt (ge_proto), .pbtxt (ge_onnx) or .onnx
    output: PathBuf,
    /// The format to write, whatever the output's name
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    cut: source::Cut,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Air,
    #[value(alias = "ge_proto")]
    GeProto,
    #[value(alias = "ge_onnx")]
    GeOnnx,
    Readable,
    Onnx,
}

fn format_of(path: &Path) -> Option<Format> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "air" => Some(Format::Air),
        "txt" if path.file_name()?.to_string_lossy().starts_with("ge_readable") => {
            Some(Format::Readable)
        }
        "txt" => Some(Format::GeProto),
        "pbtxt" => Some(Format::GeOnnx),
        "onnx" => Some(Format::Onnx),
        _ => None,
    }
}

pub fn run(args: Args) -> crate::Result {
    let path = &args.output;
    let format = args.format.or_else(|| format_of(path)).ok_or_else(|| {
        format!(
            "{} names no format: end it in .air, .txt, .pbtxt or .onnx, or give --format",
            path.display()
        )
    })?;
    let graph =
        args.cut.apply(source::open_to_write(&args.input, |_| Ok(Vec::new()), &[path], 2)?)?;
    Ok(progress::stage((2, 2), &format!("writing {}", path.display()), || match format {
        Format::Air => graph.save(path),
        Format::GeProto => graph.save_as(path, FileFormat::ProtoText),
        Format::GeOnnx => graph.save_as(path, FileFormat::OnnxText),
        Format::Readable => graph.save_as(path, FileFormat::Readable),
        Format::Onnx => ge::onnx::export(&graph, path),
    })?)
}
