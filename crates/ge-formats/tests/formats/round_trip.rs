//! What is written here is read back.

use ge_formats::{Detail, FileFormat, WriteOptions};
use ge_ir::{DataType, Graph, Node, Shape, Tensor, TensorDesc};

use crate::random::Random;
use crate::{READABLE_BACK, prototype, read, write};

fn sources(graph: &Graph) -> Vec<String> {
    graph.nodes().map(|(_, node)| format!("{} {:?}", node.name(), node.source)).collect()
}

#[test]
fn saving_then_loading_is_the_identity() {
    let inferred = |_: &Graph, _| Some(TensorDesc::new(DataType::Int8, Shape::fixed(&[5])));
    for seed in 0..200 {
        let graph = Random::new(seed).graph("main", 0);
        let mut options = WriteOptions::default();
        if seed % 2 == 0 {
            options.inferred = &inferred;
        }
        for format in READABLE_BACK {
            let file = write(&graph, format, &options);
            let loaded =
                read(&file).unwrap_or_else(|fault| panic!("seed {seed}, {format:?}: {fault}"));
            assert!(loaded == graph, "seed {seed}, {format:?}:\n{graph:#?}\n{loaded:#?}");
            assert_eq!(sources(&loaded), sources(&graph));
            assert!(write(&loaded, format, &options) == file, "seed {seed}, {format:?}");
        }
    }
}

#[test]
fn damaged_files_are_read_or_refused_without_a_panic() {
    let mut random = Random::new(1);
    for seed in 0..20 {
        let graph = Random::new(seed).graph("main", 0);
        for format in READABLE_BACK {
            let file = write(&graph, format, &WriteOptions::default());
            for _ in 0..10 {
                let mut damaged = file.clone();
                damaged[random.below(file.len())] = b"09-\x00\xff}"[random.below(6)];
                if let Ok(loaded) = read(&damaged) {
                    read(write(&loaded, FileFormat::Air, &WriteOptions::default())).unwrap();
                }
            }
        }
    }
}

/// A constant and a variable of 1,000 elements each, and a scalar.
pub fn weighted(first: f32) -> Graph {
    let mut graph = Graph::new("weighted");
    for (name, op_type, count) in [("w", "Const", 1000), ("v", "Variable", 1000), ("s", "Const", 1)]
    {
        let mut node = Node::from_def(name, &prototype(op_type).unwrap(), &[], &[]);
        node.attrs.set("value", Tensor::vector(vec![first; count]));
        let id = graph.add_node(node).unwrap();
        graph.outputs.push(id.output(0));
    }
    graph
}

#[test]
fn a_dump_without_weights_keeps_their_types() {
    let options = WriteOptions { detail: Detail::NoWeights, ..WriteOptions::default() };
    for format in [FileFormat::ProtoText, FileFormat::OnnxText] {
        let loaded = read(write(&weighted(1.0), format, &options)).unwrap();
        let constant = &loaded[loaded.find("w").unwrap()];
        assert!(!constant.attrs.contains("value"));
        assert_eq!(constant.outputs()[0].desc.as_ref().unwrap().to_string(), "float32[1000]");
    }
}

#[test]
fn a_dump_of_only_nodes_and_edges_has_them_all() {
    let edges = |graph: &Graph| -> Vec<Vec<_>> {
        let nodes = graph.nodes().filter(|(_, node)| node.op_type != "NetOutput");
        nodes.map(|(_, node)| node.predecessors().collect()).collect()
    };
    let options = WriteOptions { detail: Detail::NodesOnly, ..WriteOptions::default() };
    for seed in 0..20 {
        let graph = Random::new(seed).graph("main", 0);
        assert_eq!(
            edges(&read(write(&graph, FileFormat::OnnxText, &options)).unwrap()),
            edges(&graph)
        );
    }
}
