//! The built-in prototypes against the catalogue of GE's operators, where that is at hand.

use ge_ir::{AttrValue, OpDef, PortDef};
use serde_json::{Value, json};

fn reference(file: &str) -> Option<String> {
    let path = format!("{}/../../../shared/reference/{file}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).inspect_err(|error| eprintln!("skipped: {path}: {error}")).ok()
}

fn default(value: &AttrValue) -> Value {
    // The catalogue holds the written decimal, which is the shortest one for the float32.
    let decimal = |x: &f32| x.to_string().parse::<f64>().unwrap();
    match value {
        AttrValue::Float(x) => json!(decimal(x)),
        AttrValue::ListFloat(xs) => xs.iter().map(decimal).collect(),
        AttrValue::Type(data_type) => json!(data_type.name()),
        other => serde_json::from_str(&other.to_string()).unwrap(),
    }
}

fn ports(ports: &[PortDef]) -> Value {
    let entry = |port: &PortDef| {
        let types: Vec<_> = port.type_names.iter().map(|name| name.as_str()).collect();
        let kind = format!("{:?}", port.kind).to_lowercase();
        json!({"name": port.name.as_str(), "kind": kind, "types": types})
    };
    ports.iter().map(entry).collect()
}

fn sections(op: &OpDef) -> [(&'static str, Value); 4] {
    let attrs = op.attrs.iter().map(|attr| {
        let (kind, value) = (attr.attr_type.to_string(), attr.default.as_ref().map(default));
        json!({"name": attr.name.as_str(), "type": kind, "required": attr.required, "default": value})
    });
    let subgraphs =
        op.subgraphs.iter().map(|g| json!({"name": g.name.as_str(), "dynamic": g.dynamic}));
    [
        ("inputs", ports(&op.inputs)),
        ("outputs", ports(&op.outputs)),
        ("attrs", attrs.collect()),
        ("subgraphs", subgraphs.collect()),
    ]
}

#[test]
fn signatures_are_those_of_the_catalogue() {
    let Some(older) = reference("operators.jsonl") else { return };
    let Some(newer) = reference("newer-operators.jsonl") else { return };
    let (mut compared, mut faults) = (0, Vec::new());
    // The catalogue keeps the misspellings of GE's headers.
    let misspelt = [
        ("DT_FLOAT32", "DT_FLOAT"),
        ("float32", "DT_FLOAT"),
        ("float16", "DT_FLOAT16"),
        ("DT_FLOAT64", "DT_DOUBLE"),
        ("DT_BFLOAT16", "DT_BF16"),
        ("DT_B16", "DT_BF16"),
        ("DT_FP16", "DT_FLOAT16"),
        ("DT_FLOAT8_E4M3", "DT_FLOAT8_E4M3FN"),
        ("DI_UINT16", "DT_UINT16"),
        ("DT_RESOURSE", "DT_RESOURCE"),
        ("REALNUMBERTYPE", "RealNumberType"),
    ];
    let catalogue = misspelt.iter().fold(older + &newer, |text, (written, meant)| {
        text.replace(&format!("{written:?}"), &format!("{meant:?}"))
    });
    for line in catalogue.lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        let Some(op) = ge_ops::builtin(entry["type"].as_str().unwrap()) else {
            faults.push(format!("{} is not built in", entry["type"]));
            continue;
        };
        compared += 1;
        for (key, ours) in sections(op).into_iter().filter(|(key, ours)| *ours != entry[key]) {
            faults.push(format!("{} {key}:\n  {ours}\n  {}", op.op_type, entry[key]));
        }
    }
    assert!(compared == 1730 && faults.is_empty(), "of {compared}:\n{}", faults.join("\n"));
}

#[test]
fn operators_whose_meaning_is_settled_run() {
    let Some(table) = reference("meanings.tsv") else { return };
    let rows = table.lines().filter_map(|row| row.split_once("\trun\t"));
    let refused: Vec<_> = rows.map(|(name, _)| name).filter(|name| !ge_ops::runs(name)).collect();
    // It needs Joe and Kuo's table.
    assert_eq!(refused, ["SobolSample"]);
}
