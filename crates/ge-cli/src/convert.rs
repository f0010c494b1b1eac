//! `ge convert`

use std::path::{Path, PathBuf};

use ge_formats::FileFormat;

use crate::{progress, source};

#[derive(clap::Args)]
pub struct ConvertArgs {
    #[arg(help = source::FORMATS)]
    input: PathBuf,
    /// The file to write: .air, .txt (ge_proto), .pbtxt (ge_onnx) or .onnx
    output: PathBuf,
    /// The format to write, whatever the output's name
    #[arg(long)]
    format: Option<FormatArg>,
    #[command(flatten)]
    cut: source::Cut,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FormatArg {
    Air,
    #[value(alias = "ge_proto")]
    GeProto,
    #[value(alias = "ge_onnx")]
    GeOnnx,
    Readable,
    Onnx,
}

fn format_of(path: &Path) -> Option<FormatArg> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "air" => Some(FormatArg::Air),
        "txt" if path.file_name()?.to_string_lossy().starts_with("ge_readable") => {
            Some(FormatArg::Readable)
        }
        "txt" => Some(FormatArg::GeProto),
        "pbtxt" => Some(FormatArg::GeOnnx),
        "onnx" => Some(FormatArg::Onnx),
        _ => None,
    }
}

pub fn run(args: ConvertArgs) -> crate::Result {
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
        FormatArg::Air => graph.save(path),
        FormatArg::GeProto => graph.save_as(path, FileFormat::ProtoText),
        FormatArg::GeOnnx => graph.save_as(path, FileFormat::OnnxText),
        FormatArg::Readable => graph.save_as(path, FileFormat::Readable),
        FormatArg::Onnx => ge::onnx::export(&graph, path),
    })?)
}
