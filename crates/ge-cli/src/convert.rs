//! `ge convert`

use std::io::Write;
use std::path::{Path, PathBuf};

use ge::Severity;
use ge::device::Converted;
use ge_formats::FileFormat;

use crate::{check, count, progress, source};

#[derive(clap::Args)]
pub struct ConvertArgs {
    #[arg(help = source::FORMATS)]
    input: PathBuf,
    /// The file to write: .air, .txt (ge_proto), .pbtxt (ge_onnx) or .onnx
    output: PathBuf,
    /// The format to write, whatever the output's name
    #[arg(long)]
    format: Option<FormatArg>,
    /// Add the casts, layouts and control edges that a device needs, and inline composed operators
    #[arg(long)]
    device: bool,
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

pub fn run(args: ConvertArgs, out: &mut dyn Write) -> crate::Result {
    let path = &args.output;
    let format = args.format.or_else(|| format_of(path)).ok_or_else(|| {
        format!(
            "{} names no format: end it in .air, .txt, .pbtxt or .onnx, or give --format",
            path.display()
        )
    })?;
    let graph =
        args.cut.apply(source::open_to_write(&args.input, |_| Ok(Vec::new()), &[path], 2)?)?;
    if !args.device {
        return Ok(write(&graph, path, format)?);
    }
    let Converted { graph, changes, left, .. } = graph.for_device()?;
    write(&graph, path, format)?;
    let errors = left.iter().filter(|problem| problem.severity == Severity::Error).count();
    let verdict = match errors {
        0 => Ok(()),
        _ => Err(format!("{} could not be mended", count(errors, "problem")).into()),
    };
    let printed = check::print(out, left, &Default::default()).and_then(|()| {
        Ok(writeln!(
            out,
            "{}: added {}, {} and {}; inlined {}",
            path.display(),
            count(changes.casts, "cast"),
            count(changes.layouts, "layout"),
            count(changes.control_edges, "control edge"),
            count(changes.inlined, "composed operator"),
        )?)
    });
    verdict.and(printed)
}

fn write(graph: &ge::Graph, path: &Path, format: FormatArg) -> ge::Result<()> {
    progress::stage((2, 2), &format!("writing {}", path.display()), || match format {
        FormatArg::Air => graph.save(path),
        FormatArg::GeProto => graph.save_as(path, FileFormat::ProtoText),
        FormatArg::GeOnnx => graph.save_as(path, FileFormat::OnnxText),
        FormatArg::Readable => graph.save_as(path, FileFormat::Readable),
        FormatArg::Onnx => ge::onnx::export(graph, path),
    })
}
