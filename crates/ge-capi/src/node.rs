//! `GeAddNode`, which every generated function calls.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use ge::es::{NodeSpec, Outputs, TensorHolder};
use ge::{AttrValue, Graph, OpDef, Result};
use ge_ir::PortKind;

use crate::attr::GeAttr;
use crate::builder::{BuilderHandle, Handle, Holder, adding};
use crate::error::invalid;
use crate::pointers::{CArray, CountedArray, Text, required};

/// The count that asks to be derived.
const DERIVED: i64 = -1;

/// `GeHolders`, as C gets it.
#[repr(C)]
pub struct Members {
    tensors: *const *const Holder,
    count: usize,
}

impl Members {
    /// The builder keeps what this points to.
    pub fn of(builder: &Rc<BuilderHandle>, tensors: Vec<TensorHolder>) -> Self {
        let holders =
            builder.lend(Vec::from_iter(tensors.into_iter().map(|tensor| builder.holder(tensor))));
        Self { tensors: holders.as_ptr(), count: holders.len() }
    }
}

fn prototype(op: &str) -> Result<Arc<OpDef>> {
    static PARSED: Mutex<BTreeMap<String, Arc<OpDef>>> = Mutex::new(BTreeMap::new());
    if !op.contains('(') {
        return ge::operators::builtin(op).cloned();
    }
    let mut parsed = crate::lock(&PARSED);
    if !parsed.contains_key(op) {
        parsed.insert(op.to_owned(), Arc::new(ge_opdef::parse_one(op)?));
    }
    Ok(parsed[op].clone())
}

fn with_attr(spec: NodeSpec, def: &OpDef, attr: &GeAttr) -> Result<NodeSpec> {
    let declared = def.attr(attr.name()?);
    if attr.is_left_out(declared.is_some_and(|declared| !declared.required)) {
        return Ok(spec);
    }
    let value = attr.value()?;
    let is_count = declared.is_some_and(|declared| ge_opdef::counted(def, declared).is_some());
    Ok(if is_count && value == AttrValue::Int(DERIVED) {
        spec
    } else {
        spec.attr(attr.name()?, value)
    })
}

fn lend_outputs(builder: &Rc<BuilderHandle>, def: &OpDef, outputs: &Outputs) -> *const Members {
    let lists = (0..def.outputs.len().max(1)).map(|i| {
        let tensors =
            if def.outputs.is_empty() { vec![outputs.tensor(0)] } else { outputs.tensors(i) };
        Members::of(builder, tensors)
    });
    builder.lend(Vec::from_iter(lists)).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn GeAddNode(
    builder: Handle,
    op: Text,
    inputs: CArray<CountedArray<Option<&Holder>>>,
    input_count: usize,
    output_counts: CArray<i64>,
    count_count: usize,
    subgraphs: CArray<CountedArray<Option<&Graph>>>,
    subgraph_count: usize,
    attrs: CArray<GeAttr>,
    attr_count: usize,
) -> *const Members {
    adding(|name| {
        let def = prototype(op.get("op")?)?;
        let (mut spec, mut builder) = (NodeSpec::new(&def), builder.cloned());
        for (position, members) in inputs.get(input_count, "inputs")?.iter().enumerate() {
            let port = def.inputs.get(position);
            let (name, optional) = port
                .map_or(("inputs", false), |port| (&port.name, port.kind == PortKind::Optional));
            let given = members.get(name)?.iter().filter(|member| member.is_some() || !optional);
            let given = given.map(|&member| required(member, name)).collect::<Result<Vec<_>>>()?;
            builder = builder.or_else(|| given.first()?.builder());
            spec = spec.dynamic_input(given.into_iter().map(Holder::operand));
        }
        for &count in output_counts.get(count_count, "output_counts")? {
            if count < DERIVED {
                return Err(invalid(format!("{} cannot have {count} outputs", def.op_type)));
            }
            spec = spec.output_count(usize::try_from(count).ok());
        }
        for members in subgraphs.get(subgraph_count, "subgraphs")? {
            let graphs =
                members.get("subgraphs")?.iter().map(|&graph| required(graph, "a subgraph"));
            spec = spec.subgraphs(graphs.collect::<Result<Vec<_>>>()?);
        }
        spec = attrs
            .get(attr_count, "attrs")?
            .iter()
            .try_fold(spec, |spec, attr| with_attr(spec, &def, attr))?;
        let builder = required(builder, "owner_builder")?;
        let outputs = name.into_iter().fold(spec, NodeSpec::name).builder(&builder.inner).add()?;
        Ok(lend_outputs(&builder, &def, &outputs))
    })
}
