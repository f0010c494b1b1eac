//! Files that others wrote.

use ge_formats::{FileFormat, WriteOptions};
use ge_ir::{AttrValue, Code, Graph};

use crate::{read, write};

fn feeds(graph: &Graph, node: &str) -> Vec<String> {
    let inputs = graph[graph.find(node).unwrap()].inputs().iter();
    let source = |input: &ge_ir::InputPort| input.source().map(|s| graph.tensor_name(s));
    inputs.map(|i| format!("{}={}", i.full_name(), source(i).unwrap_or_default())).collect()
}

#[test]
fn the_sparse_form_is_bound_by_name() {
    let graph = read(
        r#"name: "bare"
        op { name: "mm" type: "MatMulV2" input: "a:-1" input: "a:0" input: "a:0" input: "b:0"
             attr { key: "transpose_x1" value { i: 1 } }
             attr { key: "shape" value { expression: "s0" } }
             attr { key: "_input_name_key" value { list { s: "x1" s: "x2" s: "offset_w" } } }
             attr { key: "_input_name_value" value { list { i: 0 i: 1 i: 2 } } }
             input_desc {} input_desc {} input_desc {} output_desc { name: "y" } attr_groups { new: 1 } }
        op { name: "a" type: "Data" input_desc { name: "x" } output_desc { dtype: DT_INT32 shape { dim: -1 } } }
        op { name: "b" type: "Const" output_desc {}
             attr { key: "value" value { t { desc { dtype: DT_INT8 shape { dim: 2 } } data: "\001\377" } } } }
        op { name: "cat" type: "ConcatV2" input: "a:0" input: "mm:0" input: "b:0" output_desc {} }
        op { name: "NetOutput" type: "NetOutput" input: "cat:0" input_desc { name: "input0" } }"#,
    )
    .unwrap();
    assert_eq!(feeds(&graph, "mm"), ["x1=a:0", "x2=a:0", "bias=", "offset_w=b:0"]);
    assert_eq!(feeds(&graph, "cat"), ["x0=a:0", "x1=mm:0", "concat_dim=b:0"]);
    let node = |name| &graph[graph.find(name).unwrap()];
    assert_eq!(node("mm").control_inputs(), [graph.find("a").unwrap()]);
    assert_eq!(node("mm").attrs.get("transpose_x1"), Some(&AttrValue::Bool(true)));
    assert_eq!(node("b").attrs.tensor("value").unwrap().to_i64s(), Some(vec![1, -1]));
    assert_eq!(graph.results(), [graph.find_tensor("cat:0").unwrap()]);
    let text = write(&graph, FileFormat::ProtoText, &WriteOptions::default());
    assert!(String::from_utf8(text).unwrap().contains("expression: \"s0\""));
}

#[test]
fn values_cross_into_a_subgraph_by_the_owners_slots() {
    let slot = |k| format!("attr {{ key: '_parent_node_index' value {{ i: {k} }} }}");
    let (zero, one, two) = (slot(0), slot(1), slot(2));
    let graph = read(format!(
        "graph {{ name: 'main' op {{ name: 'if' type: 'If' subgraph_name: 'then' }} }}
         graph {{ name: 'then'
           op {{ name: 'p' type: 'Data' {two} output_desc {{}} }} op {{ name: 'q' type: 'Data' {one} output_desc {{}} }}
           op {{ name: 'out' type: 'NetOutput' input: 'p:0' input: 'q:0' input_desc {{ {one} }} input_desc {{ {zero} }} }} }}"
    ))
    .unwrap();
    let branch = &graph.subgraphs["then"];
    let [p, q] = ["p", "q"].map(|name| branch.find(name).unwrap());
    assert_eq!([p, q].map(|id| branch[id].attrs.int("index")), [Some(1), Some(0)]);
    assert_eq!(branch.results(), [q.output(0), p.output(0)]);
}

#[test]
fn unknown_fields_of_a_binary_file_are_saved_again() {
    // A model, graph and node that each have a field 99, holding 1, 2 and 3.
    let op = b"\x0a\x01n\x12\x01T\x98\x06\x03";
    let file = [b"\x3a\x0e\x32\x09", &op[..], b"\x98\x06\x02\x98\x06\x01"].concat();
    let saved = write(&read(file).unwrap(), FileFormat::Air, &WriteOptions::default());
    assert!(saved.ends_with(b"\x98\x06\x03\x98\x06\x02\x98\x06\x01"), "{saved:?}");
}

#[test]
fn a_refusal_says_where_and_why() {
    let op = |fields: &str| format!("graph {{ op {{ name: 'n' {fields} }} }}").into_bytes();
    let tensor = |fields: &str| {
        op(&format!("type: 'Const' attr {{ key: 'value' value {{ t {{ {fields} }} }} }}"))
    };
    let many = "ir_version: 6 graph { node { op_type: 'ge:T' attribute { name: 'output_desc_nums' i: 4000000000 } } }";
    for (file, message) in [
        (vec![], "the file is empty"),
        (b"IMOD\x00\x01".to_vec(), "compiled .om model"),
        (b"\x89PNG\r\n\x1a\n\x00".to_vec(), "not a whole .air file or ONNX model: byte 0"),
        (b"\x3a\x20\x12".to_vec(), "byte 0: a field of 32 bytes starts here, but only 1 follow"),
        (b"a,b\n1,2".to_vec(), "line 1, column 2"),
        (b"graph {\n op {".to_vec(), "line 2, column 6"),
        (b"name: 'x'".to_vec(), "it holds no graph"),
        (b"graph \"g\":".to_vec(), "readable text"),
        (b"graph { node { op_type: 'Relu' } }".to_vec(), "not a dump of GE's"),
        (many.into(), "more outputs than the limit"),
        (op(""), "node 0, \"n\": it has no type"),
        (op("type: 'T' input: 'ghost:0'"), "node 0, \"n\": graph \"\" has no node \"ghost\""),
        (op("type: 'T' input: 'n:3'"), "\"n\" has no output 3"),
        (op("type: 'If' subgraph_name: 'gone'"), "the subgraph \"gone\", which the file lacks"),
        (
            tensor("desc { dtype: DT_FLOAT shape { dim: 1000000000 } } data: 'a'"),
            "needs 4000000000 bytes, got 1",
        ),
        (tensor("desc { shape { dim: [4611686018427387904, 8] } } data: 'a'"), "past the limit"),
    ] {
        let fault = read(&file).unwrap_err();
        assert!(fault.code == Code::Parse && fault.message.contains(message), "{message}: {fault}");
    }
}
