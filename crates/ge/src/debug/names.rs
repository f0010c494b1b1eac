//! The names of recorded tensors: the one that we write, and the many that other tools do.

use ge_ir::{Graph, NodeId, Outlet};
use rustc_hash::FxHashMap;

/// `node.output.k.npy`, with `%XX` for each character that a file's name cannot hold everywhere.
pub(super) fn file_name(node: &str, port: usize) -> String {
    let escaped = |(at, c): (usize, char)| match c {
        _ if c.is_ascii_control() || r#"%/\:*?"<>|"#.contains(c) || (at, c) == (0, '.') => {
            format!("%{:02X}", c as u8)
        }
        _ => c.to_string(),
    };
    format!("{}.output.{port}.npy", node.char_indices().map(escaped).collect::<String>())
}

fn unescaped(name: &str) -> String {
    let mut pieces = name.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([&[byte], &piece.as_bytes()[2..]].concat()),
            None => bytes.extend([b"%", piece.as_bytes()].concat()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What is left of a name once a tool has replaced its punctuation.
fn loosened(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

const SEPARATORS: [char; 5] = [':', '.', '_', '-', '/'];

/// The name less a last number, and that number.
fn numbered(name: &str) -> Option<(&str, usize)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (number, bare) = (name[stem.len()..].parse().ok()?, stem.strip_suffix(SEPARATORS));
    let before = |word| bare.unwrap_or(stem).strip_suffix(word)?.strip_suffix(SEPARATORS);
    Some((before("output").or_else(|| before("out")).or(bare)?, number))
}

/// Each node and output that a name may stand for, the most literal first.
fn readings(name: &str) -> Vec<(&str, usize)> {
    // Huawei's tools write `Type.node.task.stream.time.output.k` and `node.k.time`.
    let is_number = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let from_device = numbered(name).filter(|_| name.contains(".output.")).and_then(|(stem, k)| {
        let (node, counters) = stem.split_once('.')?.1.split_once('.')?;
        counters.split('.').all(is_number).then_some((node, k))
    });
    let timed = name.rsplit_once('.').filter(|(_, time)| time.len() >= 10 && is_number(time));
    let timed = timed.and_then(|(stem, _)| numbered(stem));
    [Some((name, 0)), from_device, timed, numbered(name)].into_iter().flatten().collect()
}

pub(super) struct TensorFinder<'a> {
    graph: &'a Graph,
    /// None where several nodes loosen to the same.
    by_loose_name: FxHashMap<String, Option<NodeId>>,
}

impl<'a> TensorFinder<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut by_loose_name = FxHashMap::default();
        for (id, node) in graph.nodes() {
            by_loose_name
                .entry(loosened(node.name()))
                .and_modify(|id| *id = None)
                .or_insert(Some(id));
        }
        Self { graph, by_loose_name }
    }

    /// The tensors that a name may stand for, the likeliest first.
    pub fn candidates(&self, name: &str) -> Vec<Outlet> {
        let (graph, plain) = (self.graph, unescaped(name));
        let readings = readings(&plain);
        let exact = readings.iter().filter_map(|&(node, port)| Some((graph.find(node)?, port)));
        let loose = readings
            .iter()
            .filter_map(|&(node, port)| Some(((*self.by_loose_name.get(&loosened(node))?)?, port)));
        let existing = exact.chain(loose).filter(|&(id, port)| port < graph[id].outputs().len());
        let literal = graph.find_tensor(name).ok();
        literal.into_iter().chain(existing.map(|(id, port)| id.output(port))).collect()
    }
}
