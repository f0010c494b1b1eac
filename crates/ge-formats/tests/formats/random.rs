//! Seeded graphs that use everything a file can hold. They need not be able to run.

use std::sync::LazyLock;

use bytes::Bytes;
use ge_ir::{
    AttrValue, Attrs, DataType, Extent, Format, Graph, NamedAttrs, Node, Outlet, Port, PortKind,
    Shape, Source, Tensor, TensorDesc,
};
use ge_opdef::Registry;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "x", "a:1", "b:-1", "say \"hi\"", "line\nend\r", "卷积", "back\\slash", "id", "value_data",
    "input_desc_nums", "w_desc_dtype", "Node_Output", "# {", " ",
];

pub struct Random(TestRng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u64() as usize % bound
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(4)).map(|_| make(self)).collect()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        (self.below(3) == 0).then(|| make(self))
    }

    fn int(&mut self) -> i64 {
        self.pick(&[0, 1, -1, 300, i64::MIN, i64::MAX])
    }

    fn float(&mut self) -> f32 {
        self.pick(&[0.0, 0.1, -1e-40, f32::MAX, f32::NEG_INFINITY])
    }

    fn bytes(&mut self, count: usize) -> Bytes {
        (0..count).map(|_| self.below(256) as u8).collect()
    }

    fn format(&mut self) -> Format {
        let (format, _) = self.pick(Format::NAMED);
        self.pick(&[format, format, Format(0x404), Format(44)])
    }

    fn shape(&mut self) -> Shape {
        let extents = [Extent::Fixed(0), Extent::Fixed(7), Extent::Unknown, "batch 批".into()];
        self.maybe(|_| Shape::AnyRank)
            .unwrap_or_else(|| Shape::Ranked(self.some(|r| r.pick(&extents))))
    }

    fn desc(&mut self, depth: usize) -> TensorDesc {
        TensorDesc {
            data_type: self
                .maybe(|_| DataType::Undefined)
                .unwrap_or_else(|| self.pick(DataType::ALL)),
            shape: self.maybe(|_| Shape::Omitted).unwrap_or_else(|| self.shape()),
            format: self.format(),
            origin_shape: self.maybe(Self::shape),
            origin_format: self.maybe(Self::format),
            attrs: self.attrs(depth + 1),
        }
    }

    fn tensor(&mut self) -> Tensor {
        let data_type =
            self.pick(&[DataType::Float32, DataType::BFloat16, DataType::Int64, DataType::Int4]);
        let shape = self.some(|random| random.below(4));
        let bytes = self.bytes((shape.iter().product::<usize>() * data_type.bits()).div_ceil(8));
        Tensor::from_bytes(data_type, &shape, bytes).unwrap().with_format(self.format())
    }

    fn group(&mut self, depth: usize) -> NamedAttrs {
        NamedAttrs { name: self.pick(NAMES).into(), attrs: self.attrs(depth + 1) }
    }

    fn value(&mut self, depth: usize) -> AttrValue {
        match self.below(if depth < 2 { 22 } else { 16 }) {
            0 => self.int().into(),
            1 => self.float().into(),
            2 => self.pick(&[false, true]).into(),
            3 => self.pick(&["", "NCHW", "说 \"a\"\n"]).into(),
            4 => self.pick(DataType::ALL).into(),
            5 => self.bytes(5).into(),
            6 => self.tensor().into(),
            7 => self.some(Self::int).into(),
            8 => self.some(Self::float).into(),
            9 => self.some(|r| r.pick(&[false, true])).into(),
            10 => self.some(|r| r.pick(NAMES).to_owned()).into(),
            11 => self.some(|r| r.pick(DataType::ALL)).into(),
            12 => self.some(|r| r.bytes(2)).into(),
            13 => self.some(Self::tensor).into(),
            14 => self.some(|r| r.some(Self::int)).into(),
            15 => self.some(|r| r.some(Self::float)).into(),
            16 => Box::new(self.desc(depth)).into(),
            17 => self.some(|r| r.desc(depth)).into(),
            18 => self.group(depth).into(),
            19 => self.some(|r| r.group(depth)).into(),
            20 => Box::new(self.graph("held", depth + 2)).into(),
            _ => self.some(|r| r.graph("listed", depth + 2)).into(),
        }
    }

    fn attrs(&mut self, depth: usize) -> Attrs {
        self.some(|random| (random.pick(NAMES), random.value(depth))).into_iter().collect()
    }

    fn node(&mut self, name: &str, tensors: &[Outlet], depth: usize) -> Node {
        static BUILT_IN: LazyLock<Registry> = LazyLock::new(ge_ops::registry);
        let defs: Vec<_> = BUILT_IN.iter().filter(|d| d.op_type != "FileConstant").collect();
        let def = self.pick(&defs);
        if tensors.is_empty() || self.below(4) == 0 {
            let mut node = Node::new(name, self.pick(&["Mystery", "自定义"]));
            node.push_input(Port::new("unfed"), None);
            (0..1 + self.below(12)).for_each(|k| node.push_output(Port::member_of("y1", k)));
            return node;
        }
        let inputs = def.inputs.iter().map(|port| match port.kind {
            PortKind::Required => vec![self.pick(tensors)],
            PortKind::Optional => self.maybe(|r| r.pick(tensors)).into_iter().collect(),
            PortKind::Dynamic => self.some(|r| r.pick(tensors)),
        });
        let inputs: Vec<_> = inputs.collect();
        let mut node =
            Node::from_def(name, def, &Vec::from_iter(inputs.iter().map(|i| &i[..])), &[2; 4]);
        if node.is_constant() && depth == 0 {
            node.attrs.set("value", self.tensor());
        }
        node
    }

    pub fn graph(&mut self, name: &str, depth: usize) -> Graph {
        let mut graph = Graph::new(name);
        graph.attrs = self.attrs(depth + 1);
        let (mut ids, mut tensors) = (Vec::new(), Vec::new());
        for _ in 0..self.below(if depth == 0 { 10 } else { 3 }) {
            let name = graph.fresh_name(self.pick(NAMES));
            let mut node = self.node(&name, &tensors, depth);
            self.attrs(depth)
                .iter()
                .for_each(|(name, value)| node.attrs.set(name.clone(), value.clone()));
            node.source = self.maybe(|_| Source { file: "c:/my model.py".into(), line: 12 });
            for k in 0..node.inputs().len() {
                node.input_mut(k).unwrap().desc = self.maybe(|r| r.desc(depth).into());
            }
            for k in 0..node.outputs().len() {
                node.output_mut(k).unwrap().desc = self.maybe(|r| r.desc(depth).into());
            }
            let id = graph.add_node(node).unwrap();
            tensors.extend((0..graph[id].outputs().len()).map(|k| id.output(k)));
            ids.push(id);
            if let Some(other) = self.maybe(|r| r.pick(&ids)) {
                graph.add_control_edge(id, other).unwrap();
            }
        }
        if !tensors.is_empty() {
            graph.outputs = self.some(|random| random.pick(&tensors));
        }
        if depth != 1 && depth < 3 {
            for (k, mut subgraph) in
                self.some(|r| r.graph("", if depth == 0 { 1 } else { 3 })).into_iter().enumerate()
            {
                subgraph.name = format!("branch \"{k}\"").into();
                let mut owner =
                    Node::new(graph.fresh_name("owner"), self.pick(&["If", "While", "For"]));
                owner.subgraphs.push(subgraph.name.clone());
                graph.add_node(owner).unwrap();
                graph.subgraphs.insert(subgraph.name.clone(), subgraph);
            }
        }
        graph
    }
}
