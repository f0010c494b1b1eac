//! A node's types, held against GE's prototype.

use std::sync::Arc;

use ge_ir::DataType::{
    self, BFloat16, Float8E4M3Fn, Float8E5M2, Float16, Float32, HiFloat8, Int4, Undefined,
};
use ge_ir::{Code, Diagnostic, Graph, Node, OpDef, Operand, Port, PortDef, PortKind, TypeSet};
use ge_prim::{Axes, Lower};
use rustc_hash::FxHashSet;

use super::casts::{self, Casts};
use super::standing::Standing;
use super::survey::{Given, Seen, Survey, sites};
use crate::es::must_agree;
use crate::operators::Operators;

/// The types that later releases of GE add to a port, beyond those that a lowering needs to be told.
const LATER: &[(&str, &[&str], &[DataType])] = &[
    ("DynamicQuant", &["y"], &[Float8E5M2, Float8E4M3Fn, HiFloat8]),
    ("GroupNormV2", &["x", "gamma", "beta", "y", "mean", "rstd"], &[BFloat16]),
    ("GroupedMatmul", &["weight"], &[Int4]),
    ("GroupedMatmul", &["scale"], &[Float32, BFloat16]),
    ("PromptFlashAttention", &["atten_mask"], &[Float32]),
];

/// The families whose operators take float32 weights and statistics beside 16-bit data.
const NORMS: &[&str] = &["normalization", "norm_gradients", "norm_training", "fused_norms"];

/// An input whose type is known, with its place in the prototype.
#[derive(Clone, Copy)]
pub(super) struct TypedInput<'a> {
    pub given: &'a Given,
    pub port: &'a PortDef,
    pub allowed: TypeSet,
}

impl TypedInput<'_> {
    pub fn data_type(&self) -> DataType {
        self.given.desc.data_type
    }

    fn is_listed(&self) -> bool {
        self.allowed.contains(self.data_type())
    }
}

/// Inputs that GE wants in one type.
pub(super) struct Group<'a>(pub Vec<TypedInput<'a>>);

impl Group<'_> {
    fn is_mixed(&self) -> bool {
        self.0.iter().any(|input| input.data_type() != self.0[0].data_type())
    }

    pub fn is_faulty(&self) -> bool {
        self.is_mixed() || !self.0.iter().all(TypedInput::is_listed)
    }
}

pub(super) struct TypedNode<'a> {
    pub node: &'a Node,
    pub def: Arc<OpDef>,
    pub seen: &'a Seen,
}

impl<'a> TypedNode<'a> {
    /// None unless a device has the operator.
    pub fn new(node: &'a Node, seen: &'a Seen) -> Option<Self> {
        let Standing::Declared(def) = Standing::of(node) else { return None };
        Some(Self { node, def, seen })
    }

    fn allowed(&self, port: &PortDef) -> TypeSet {
        let later = LATER.iter().filter(|(op, ports, _)| {
            self.def.op_type == *op && ports.contains(&port.name.as_str())
        });
        let all = later.fold(port.types, |all, (.., more)| all.union(TypeSet::of(more)));
        all.iter().filter(|&listed| !TypeSet::FOREIGN.contains(listed)).collect()
    }

    pub fn groups(&self) -> Vec<Group<'_>> {
        let known = self.seen.inputs.iter().filter(|given| given.desc.data_type != Undefined);
        let inputs = known.filter_map(|given| {
            let port = declared(&self.def.inputs, &self.node.inputs()[given.port], given.port)?;
            Some(TypedInput { given, port, allowed: self.allowed(port) })
        });
        let (mut groups, mut open) = (Vec::<Group>::new(), Vec::new());
        for input in inputs {
            match open.iter().copied().find(|&k: &usize| self.ties(groups[k].0[0], input)) {
                Some(k) => groups[k].0.push(input),
                None => {
                    // One group for each port is enough to try, however many members it has.
                    if open.last().is_none_or(|&k| groups[k].0[0].port.name != input.port.name) {
                        open.push(groups.len());
                    }
                    groups.push(Group(vec![input]));
                }
            }
        }
        groups
    }

    /// Whether `second` must have the type of `first`. Few prototypes say so with a symbol; in the
    /// others, it goes for the operands of a formula and for ports with one list.
    fn ties(&self, first: TypedInput, second: TypedInput) -> bool {
        let (def, a, b) = (&*self.def, first.port, second.port);
        let symbol = |port: &PortDef| {
            def.type_symbols.iter().position(|symbol| port.type_names == [symbol.name.clone()])
        };
        if def.outputs.iter().any(|port| port.kind == PortKind::Dynamic) {
            return false;
        } else if symbol(a).or(symbol(b)).is_some() {
            return symbol(a) == symbol(b);
        }
        let is_formula = matches!(Operators.axes(self.node), Axes::Broadcast(_));
        let is_alike = a.types == b.types && a.types != TypeSet::ANY && a.types.only().is_none();
        let is_one_list = a.name == b.name && def.outputs.len() == 1;
        is_alike && is_one_list
            || (is_alike || is_formula)
                && must_agree(def, a, b.types)
                && !may_differ(def, first, second)
    }

    /// The outputs that matter, of those with these types, whose ports do not list them.
    pub fn unlisted_outputs(&self, types: &[DataType]) -> Vec<(&PortDef, DataType)> {
        let outputs = self.node.outputs().iter().zip(types).enumerate();
        let used = outputs.filter(|(k, (port, _))| *k == 0 || !port.consumers().is_empty());
        used.filter_map(|(k, (port, &found))| Some((declared(&self.def.outputs, port, k)?, found)))
            .filter(|&(port, found)| found != Undefined && !self.allowed(port).contains(found))
            .collect()
    }

    pub fn is_faulty(&self) -> bool {
        self.groups().iter().any(Group::is_faulty)
            || !self.unlisted_outputs(&self.seen.outputs).is_empty()
    }

    fn name(&self, given: &Given) -> String {
        let name = self.node.inputs()[given.port].full_name();
        if name.is_empty() { format!("input {}", given.port) } else { format!("`{name}`") }
    }

    fn unlisted(&self, port: &PortDef, found: DataType, verb: &str) -> String {
        let (op, name) = (&self.def.op_type, &port.name);
        if TypeSet::FOREIGN.contains(found) {
            return format!("`{name}` is {found}, a type that GE does not have");
        }
        let allowed = self.allowed(port);
        let usable = Some(allowed.intersection(TypeSet::RUNNABLE)).filter(|set| !set.is_empty());
        format!("`{name}` is {found}, but on a device {op} {verb} {}", usable.unwrap_or(allowed))
    }

    fn faults(&self) -> Vec<String> {
        let (groups, mut faults) = (self.groups(), Vec::new());
        for Group(inputs) in &groups {
            let first = inputs[0];
            if let Some(other) = inputs.iter().find(|x| x.data_type() != first.data_type()) {
                let [a, b] = [&first, other]
                    .map(|input| format!("{} is {}", self.name(input.given), input.data_type()));
                let op = &self.def.op_type;
                faults.push(format!("{a} and {b}, but on a device {op} does not promote them"));
            }
        }
        let mut told = FxHashSet::default();
        let unlisted = groups.iter().flat_map(|group| &group.0).filter(|input| !input.is_listed());
        let unlisted = unlisted.filter(|input| told.insert((input.allowed, input.data_type())));
        faults.extend(unlisted.map(|input| self.unlisted(input.port, input.data_type(), "takes")));
        if faults.is_empty() {
            let outputs = self.unlisted_outputs(&self.seen.outputs).into_iter().take(1);
            faults.extend(outputs.map(|(port, found)| self.unlisted(port, found, "gives")));
        }
        faults
    }

    fn mend(&self) -> String {
        let Some(Casts { inputs, outputs }) = casts::plan(self) else {
            return "no cast mends this and keeps the results: choose a listed type where the \
                    tensor is made"
                .to_owned();
        };
        let inputs = inputs.iter().map(|(given, to)| format!("{} to {to}", self.name(given)));
        let outputs = outputs.iter().map(|&(port, _, to)| {
            format!("`{}` back to {to}", self.node.outputs()[port].full_name())
        });
        let steps: Vec<_> = inputs.chain(outputs).take(MOST_SHOWN).collect();
        format!("cast {}", steps.join(", and "))
    }

    fn operands(&self, graph: &Graph) -> Vec<Operand> {
        let known = self.seen.inputs.iter().filter(|given| given.desc.data_type != Undefined);
        let operands = known.take(MOST_SHOWN).map(|given| Operand {
            port: self.node.inputs()[given.port].full_name(),
            found: given.desc.to_string(),
            producer: Some((&graph[given.source.node]).into()),
        });
        operands.collect()
    }
}

const MOST_SHOWN: usize = 8;

/// The prototype's port, by name or, where a file has others, by position.
fn declared<'d>(ports: &'d [PortDef], port: &Port, position: usize) -> Option<&'d PortDef> {
    let is_fixed = || ports.iter().all(|port| port.kind != PortKind::Dynamic);
    let by_position = || ports.get(position).filter(|_| port.name.is_empty() && is_fixed());
    ports.iter().find(|own| own.name == port.name).or_else(by_position)
}

/// The mixtures that GE's operators are made for, although their ports have one list.
fn may_differ(def: &OpDef, first: TypedInput, second: TypedInput) -> bool {
    let (types, port) = ([first.data_type(), second.data_type()], second.port);
    let is_data = matches!(port.name.as_str(), "x" | "x2" | "dy" | "gx");
    let is_parameter = NORMS.contains(&def.family.as_str()) && !is_data
        || port.name == "bias" && port.kind == PortKind::Optional;
    let dequantizes = || def.inputs.iter().any(|port| port.name.contains("antiquant"));
    match types {
        [Float16 | BFloat16, Float32] => is_parameter,
        [data, stored] if data.is_float() && stored.bits() <= 8 => dequantizes(),
        // Huawei's own client gives it integers of both widths, in most models.
        _ => def.op_type == "Range" && types.iter().all(|given| given.is_integer()),
    }
}

/// An input or a variable is not lowered, and gives what it declares.
fn of_source(node: &Node) -> Option<Seen> {
    let desc = node.outputs().first()?.desc.as_ref();
    let held = desc.map(|desc| desc.data_type).filter(|_| node.is_input() || node.is_variable())?;
    Some(Seen { outputs: vec![held], ..Seen::default() })
}

pub(super) fn problems(root: &Graph, survey: &Survey) -> Vec<Diagnostic> {
    let (mut found, mut untyped) = (Vec::new(), Vec::new());
    for (site, node) in sites(root) {
        let (graph, source) = (site.graph(root), of_source(node));
        let Some(seen) = survey.get(site).or(source.as_ref()) else { continue };
        for (number, settled) in casts::unsettled_numbers(graph, seen) {
            let (stored, wanted) = (graph[number].attrs.tensor("value"), settled.data_type());
            let Some(stored) = stored.map(|value| value.data_type()) else { continue };
            if stored != wanted {
                let message = format!(
                    "a number is stored as {stored}, and a device will not make it {wanted}"
                );
                let mend = "declare the types and shapes of the subgraph's inputs and of variables";
                found.push(Diagnostic::new(Code::TypeMismatch, message).at(node).with_note(mend));
            }
        }
        let Some(typed) = TypedNode::new(node, seen) else { continue };
        let is_open = |given: &Given| given.desc.data_type == Undefined && !given.is_reference;
        untyped.extend(seen.inputs.iter().any(is_open).then_some(node));
        let faults = typed.faults();
        if !faults.is_empty() {
            let problem = Diagnostic::new(Code::TypeMismatch, faults.join("; ")).at(node);
            found.push(problem.with_operands(typed.operands(graph)).with_note(typed.mend()));
        }
    }
    found.extend(untyped.first().map(|first| {
        let others = match untyped.len() - 1 {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        let message = format!(
            "it cannot be known whether a device takes the types of this node{others}: they \
             follow from a node that could not be inferred"
        );
        Diagnostic::warning(Code::TypeMismatch, message).at(first)
    }));
    found
}
