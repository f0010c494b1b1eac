//! `ge run`

use std::io::Write;
use std::path::PathBuf;

use ge::debug::{Comparison, Debugger, Nonfinite, Precision, Profile, Recording, Rehearsal};
use ge::{CompileOptions, Tensor};
use ge_formats::npy;
use serde_json::{Value, json};

use crate::{feeds, json, progress, source, weights};

#[derive(clap::Args)]
pub struct RunArgs {
    #[arg(help = source::FORMATS)]
    file: PathBuf,
    /// Save the outputs, each under its name
    #[arg(long, short, value_name = "FILE.npz")]
    output: Option<PathBuf>,
    /// The most threads to use; all by default
    #[arg(long)]
    threads: Option<std::num::NonZeroUsize>,
    /// Make up the weights that a dump leaves out
    #[arg(long)]
    random_weights: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    feeds: feeds::FeedArgs,
    #[command(flatten)]
    debug: Debugging,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Debugging")]
struct Debugging {
    /// Return this node's tensor, or `node:k`, in place of the outputs; may be repeated
    #[arg(long, value_name = "NODE")]
    fetch: Vec<String>,
    /// Name the first node that gives NaN or infinity, and exit with 1 if there is one
    #[arg(long)]
    first_nonfinite: bool,
    /// The same for NaN alone, where infinities are meant
    #[arg(long, conflicts_with = "first_nonfinite")]
    first_nan: bool,
    /// Rank the nodes by the error that rounding to float16 adds at each
    #[arg(long)]
    rehearse_float16: bool,
    /// The same for bfloat16
    #[arg(long, conflicts_with = "rehearse_float16")]
    rehearse_bfloat16: bool,
    /// Rank the nodes by where the .npy files in this folder first depart from a run here
    #[arg(long, value_name = "FOLDER")]
    compare: Option<PathBuf>,
    /// Save every node's results in a new folder; with a rehearsal, those of the rounded run
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,
    /// Print the time of each step and line
    #[arg(long)]
    profile: bool,
    /// Save the profile as a Chrome trace
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Run on the plain and slow reference evaluator
    #[arg(long, conflicts_with_all = ["profile", "trace"])]
    no_optimize: bool,
}

impl Debugging {
    fn precision(&self) -> Option<Precision> {
        let float16 = self.rehearse_float16.then_some(Precision::Float16);
        float16.or(self.rehearse_bfloat16.then_some(Precision::BFloat16))
    }
}

/// Text is printed as it comes, and JSON gathered for the end.
struct Report<'a> {
    out: &'a mut dyn Write,
    json: Option<serde_json::Map<String, Value>>,
}

impl Report<'_> {
    fn add(&mut self, key: &str, value: Value, text: &str) -> crate::Result {
        match &mut self.json {
            Some(json) => drop(json.insert(key.into(), value)),
            None if text.is_empty() => {}
            None => writeln!(self.out, "{text}")?,
        }
        Ok(())
    }

    fn finish(self) -> crate::Result {
        self.json.map_or(Ok(()), |json| json::print(self.out, &json.into()))
    }
}

pub fn run(args: RunArgs, out: &mut dyn Write) -> crate::Result {
    let outputs = Vec::from_iter(args.output.iter().chain(&args.debug.trace).map(PathBuf::as_path));
    let (debug, mut report) = (&args.debug, Report { out, json: args.json.then(Default::default) });
    let inputs = |graph: &ge::Graph| {
        Ok(args.feeds.files(&graph.ir())?.into_iter().chain(debug.compare.clone()).collect())
    };
    let mut graph = source::open_guarding(&args.file, !args.random_weights, inputs, &outputs, 3)?;
    if args.random_weights {
        let mut filled = (*graph.ir()).clone();
        let count = weights::fill(&mut filled, &mut { args.feeds.seed })?;
        graph = filled.into();
        let note = format!("random weights: {}", crate::count(count, "tensor"));
        report.add("random_weights", count.into(), &note)?;
    }
    let given = args.feeds.read(&graph.ir())?;
    let overriding = given.overriding(&graph.ir())?;
    let graph = overriding.map_or(graph, Into::into);
    let recording = debug.compare.as_ref().map(Recording::open).transpose()?;
    let recorded = recording.as_ref().map(|it| it.inputs_of(&graph.ir())).transpose()?;
    let (feeds, random) = args.feeds.feeds(&graph.ir(), given, &recorded.unwrap_or_default())?;
    let (mut options, mut debugger) =
        (CompileOptions::new().optimize(!debug.no_optimize), Debugger::new(&graph, &feeds));
    if let Some(threads) = args.threads {
        (options, debugger) = (options.threads(threads.get()), debugger.threads(threads.get()));
    }
    if !debug.fetch.is_empty() {
        options = options.outputs(&debug.fetch);
    }
    let compiled = options.compile(&graph)?;
    let notes = compiled.input_names().iter().zip(&feeds).filter(|(name, _)| random.contains(name));
    let notes: Vec<_> =
        notes.map(|(name, feed)| format!("{} {}", name.escape_debug(), feed.desc())).collect();
    let note = if notes.is_empty() {
        String::new()
    } else {
        format!("random inputs: {}", notes.join(", "))
    };

    // The search comes first, since a NaN may make the run itself fail.
    if debug.first_nonfinite || debug.first_nan {
        let search =
            || if debug.first_nan { debugger.first_nan() } else { debugger.first_nonfinite() };
        let found = progress::stage((2, 3), "searching", search)?;
        let none =
            if debug.first_nan { "no node gives NaN" } else { "no node gives NaN or infinity" };
        let text = found.as_ref().map_or(none.into(), Nonfinite::to_string);
        report.add("first_nonfinite", found.as_ref().map(nonfinite).into(), &text)?;
        if let Some(found) = found {
            report.add("random_inputs", json!(random), &note)?;
            report.finish()?;
            return Err(format!("{:?} gives {}", found.node.name, found.value).into());
        }
    }
    let results = progress::stage((2, 3), "running", || compiled.run(&feeds))?;
    if let Some(path) = &args.output {
        npy::write(path, compiled.output_names(), &results)?;
    }
    let is_timed = debug.profile || debug.trace.is_some();
    let times = is_timed
        .then(|| progress::stage((3, 3), "profiling", || debugger.profile()))
        .transpose()?;
    if let Some((path, times)) = debug.trace.as_ref().zip(times.as_ref()) {
        ge_formats::disk::write_atomically(path, |out| {
            out.write_all(times.chrome_trace().as_bytes())
        })?;
    }

    report.add("random_inputs", json!(random), &note)?;
    let (values, lines): (Vec<_>, Vec<_>) =
        compiled.output_names().iter().zip(&results).map(output).unzip();
    report.add("outputs", values.into(), &lines.join("\n"))?;
    if let Some(folder) = &debug.record {
        progress::stage((3, 3), "recording", || debugger.record(folder, debug.precision()))?;
    }
    if let Some(precision) = debug.precision() {
        let outcome = progress::stage((3, 3), "rehearsing", || debugger.rehearse(precision))?;
        report.add(&precision.to_string(), rehearsal(&outcome), &format!("\n{outcome}"))?;
    }
    if let Some(recording) = &recording {
        let outcome = progress::stage((3, 3), "comparing", || debugger.compare(recording))?;
        report.add("comparison", comparison(&outcome), &format!("\n{outcome}"))?;
    }
    if let Some(times) = times.filter(|_| debug.profile) {
        report.add("profile", profile(&times), &format!("\n{times}"))?;
    }
    report.finish()
}

/// A small tensor is shown whole, and any other by its range and mean. A complex number counts
/// as its two parts.
fn output((name, tensor): (&String, &Tensor)) -> (Value, String) {
    const MOST_SHOWN: usize = 16;
    let (values, mut value) =
        (tensor.parts().unwrap_or_default(), json::tensor(name, &tensor.desc()));
    let [least, most] =
        [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    [value["min"], value["max"], value["mean"]] = [least, most, mean].map(json::number);
    let mut line = format!("{} {tensor:?}", name.escape_debug());
    if tensor.len() <= MOST_SHOWN {
        let exact = tensor.to_i64s().filter(|_| tensor.data_type() != ge::DataType::UInt64);
        value["values"] =
            exact.map_or_else(|| values.iter().map(|&x| json::number(x)).collect(), Value::from);
    } else {
        line += &format!(" from {:?} to {:?}, mean {:?}", least as f32, most as f32, mean as f32);
    }
    (value, line)
}

fn nonfinite(found: &Nonfinite) -> Value {
    json!({
        "node": json::node(&found.node), "output": found.output, "index": found.index,
        "value": json::number(found.value), "count": found.count,
    })
}

fn rehearsal(outcome: &Rehearsal) -> Value {
    let rows = outcome.rows.iter().map(|row| {
        let [error, growth, largest] = [row.error, row.growth, row.largest].map(json::number);
        json!({ "node": json::node(&row.node), "output": row.output, "error": error, "growth": growth, "largest": largest })
    });
    let errors = outcome.output_errors.iter().map(|&error| json::number(error));
    json!({ "output_errors": Vec::from_iter(errors), "rows": Vec::from_iter(rows) })
}

fn comparison(outcome: &Comparison) -> Value {
    let rows = outcome.rows.iter().map(|row| {
        let [error, growth, expected, found] =
            [row.error, row.growth, row.expected, row.found].map(json::number);
        json!({
            "node": json::node(&row.node), "output": row.output, "error": error, "growth": growth,
            "position": row.position, "expected": expected, "found": found,
            "unrecorded": Vec::from_iter(row.unrecorded.iter().map(json::node)),
        })
    });
    let unused = outcome.unused.iter().map(|(name, why)| json!({ "name": name, "reason": why }));
    json!({ "rows": Vec::from_iter(rows), "unused": Vec::from_iter(unused) })
}

fn profile(times: &Profile) -> Value {
    let rows = times.rows.iter().map(|row| {
        let nodes = Vec::from_iter(row.nodes.iter().map(json::node));
        json!({
            "kernel": row.kernel, "nodes": nodes, "calls": row.calls, "tasks": row.tasks,
            "seconds": row.time.as_secs_f64(),
        })
    });
    json!({ "seconds": times.total.as_secs_f64(), "rows": Vec::from_iter(rows) })
}
