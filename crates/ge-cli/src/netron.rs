//! Shows a graph in Netron, which is a Python package.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use ge::Graph;
use ge_formats::{Detail, FileFormat};

/// Netron is slow to read text with more bytes of weights than this, so they are left out.
const MOST_WEIGHTS: u64 = 8 << 20;

/// It takes the dump on standard input, and serves until that closes. So there is no file to clean
/// up, and the server ends with this process, however that ends.
const SERVER: &str = r#"
import sys
sys.path[:] = filter(None, sys.path)
import logging, os, signal, tempfile, webbrowser
signal.signal(signal.SIGINT, signal.SIG_IGN)
logging.basicConfig(level=logging.WARNING)
length, port, browse = map(int, sys.argv[1:])
# Netron also serves the files in the current folder, so that is an empty one.
with tempfile.TemporaryDirectory() as empty:
    try:
        import netron
        os.chdir(empty)
        dump = bytearray(sys.stdin.buffer.read(length))
        host, port = netron.serve("graph.pbtxt", dump, address=("127.0.0.1", port), browse=False)
    except ImportError:
        sys.exit(f"Netron is not installed for {sys.executable}: pip install netron")
    except (OSError, ValueError) as error:
        sys.exit(f"Netron cannot listen: {error}")
    print(f"http://{host}:{port}", flush=True)
    if browse:
        webbrowser.open(f"http://{host}:{port}")
    sys.stdin.buffer.read()
    netron.stop()
"#;

pub fn serve(graph: &Graph, port: u16, browse: bool, out: &mut dyn Write) -> crate::Result {
    let (graph, mut dump) = (graph.ir(), Vec::new());
    let is_light = ge::tools::summarize(&graph).parameter_bytes <= MOST_WEIGHTS;
    ge::files::with_options(
        &graph,
        if is_light { Detail::Everything } else { Detail::NoWeights },
        |options| ge_formats::write(&graph, FileFormat::OnnxText, options, &mut dump),
    )?;
    let python = std::env::var_os("GE_PYTHON").unwrap_or("python3".into());
    let mut server = Command::new(&python)
        .args(["-c", SERVER])
        .args([dump.len(), port.into(), browse.into()].map(|number| number.to_string()))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| {
            format!("cannot start {} for Netron: {error}; set GE_PYTHON", python.display())
        })?;
    let (mut feed, answer) =
        server.stdin.take().zip(server.stdout.take()).ok_or("no pipe to Netron")?;
    // A server that fails has said why, and gives no address.
    let _ = feed.write_all(&dump);
    let mut lines = BufReader::new(answer).lines().map_while(Result::ok);
    if let Some(address) = lines.find(|line| line.starts_with("http://")) {
        writeln!(out, "Netron shows graph {:?} at {address} (Ctrl-C stops it)", graph.name)?;
        out.flush()?;
    }
    if server.wait()?.success() { Ok(()) } else { Err("Netron stopped".into()) }
}
