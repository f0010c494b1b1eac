//! The variables of a session. Runs that write them take turns; runs that only read them do not.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ge_ir::{
    Code, DataType, Diagnostic, Graph, Node, Result, SmolStr, Tensor, TensorDesc, try_filled,
};
use ge_prim::overwritten_output;

#[derive(Default)]
pub(super) struct Slot {
    /// What the first graph to name the variable declared of it.
    desc: TensorDesc,
    pub value: Option<Tensor>,
}

type Slots = BTreeMap<SmolStr, Slot>;

#[derive(Default)]
pub struct Variables(RwLock<Slots>);

/// What a graph does with variables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    None,
    Read,
    Write,
}

thread_local! {
    /// The stores that this thread holds. A custom kernel that came back for one would wait for ever.
    static HELD: RefCell<Vec<*const Variables>> = const { RefCell::new(Vec::new()) };
}

/// The variables, for the length of one run.
pub(super) enum Store<'a> {
    Unused,
    Reading(RwLockReadGuard<'a, Slots>),
    Writing(RwLockWriteGuard<'a, Slots>),
}

impl Store<'_> {
    pub fn get(&self, name: &str) -> Option<&Tensor> {
        self.slots()?.get(name)?.value.as_ref()
    }

    pub fn slot_mut(&mut self, name: &str) -> Result<&mut Slot> {
        let slot = if let Self::Writing(slots) = self { slots.get_mut(name) } else { None };
        slot.ok_or_else(|| {
            let message = format!("variable {name:?} can be written only by the graph's own nodes");
            Diagnostic::new(Code::Unsupported, message)
        })
    }

    fn slots(&self) -> Option<&Slots> {
        match self {
            Self::Unused => None,
            Self::Reading(slots) => Some(slots),
            Self::Writing(slots) => Some(slots),
        }
    }
}

impl Drop for Store<'_> {
    fn drop(&mut self) {
        if self.slots().is_some() {
            HELD.with_borrow_mut(Vec::pop);
        }
    }
}

impl Variables {
    pub(super) fn open(&self, access: Access) -> Result<Store<'_>> {
        if access == Access::None {
            return Ok(Store::Unused);
        }
        if HELD.with_borrow(|held| held.contains(&std::ptr::from_ref(self))) {
            let message = "a session's variables cannot be used from inside one of its own runs";
            return Err(Diagnostic::new(Code::Misuse, message));
        }
        HELD.with_borrow_mut(|held| held.push(self));
        Ok(match access {
            Access::Write => Store::Writing(self.0.write().unwrap_or_else(PoisonError::into_inner)),
            _ => Store::Reading(self.0.read().unwrap_or_else(PoisonError::into_inner)),
        })
    }

    /// Makes the graph's variables known. Those that have no value yet take their initial one.
    pub(super) fn declare(&self, root: &Graph) -> Result<Access> {
        let graphs = || std::iter::once(root).chain(root.subgraphs.values());
        let nodes = graphs().flat_map(|graph| graph.nodes().map(move |(_, node)| (graph, node)));
        let variables: Vec<_> = nodes.filter(|(_, node)| node.is_variable()).collect();
        let mut store =
            self.open(if variables.is_empty() { Access::None } else { Access::Write })?;
        let Store::Writing(slots) = &mut store else { return Ok(Access::None) };
        for (_, node) in &variables {
            if let Some(held) = slots.get(node.name()).and_then(|slot| slot.value.as_ref()) {
                require_fit(node.name(), &declared(node), held)
                    .map_err(|problem| problem.at(node))?;
            }
        }
        let mut access = Access::Read;
        for (graph, node) in variables {
            let slot = slots.entry(node.name().clone()).or_default();
            if slot.desc.data_type == DataType::Undefined {
                slot.desc = declared(node);
            }
            slot.value = slot.value.take().or_else(|| node.attrs.tensor("value").cloned());
            let mut readers = node.outputs().iter().flat_map(|port| port.consumers());
            if readers
                .any(|inlet| overwritten_output(&graph[inlet.node], inlet.port as usize).is_some())
            {
                access = Access::Write;
            }
        }
        Ok(access)
    }

    /// The values of these variables or, with no names, of all that have one.
    pub fn get(&self, names: Option<&[&str]>) -> Result<BTreeMap<String, Tensor>> {
        let store = self.open(Access::Read)?;
        let slots = store.slots().into_iter().flatten();
        let Some(names) = names else {
            return Ok(slots
                .filter_map(|(name, slot)| Some((name.to_string(), slot.value.clone()?)))
                .collect());
        };
        let value = |name: &str| match store.slots().and_then(|slots| slots.get(name)) {
            Some(Slot { value: Some(value), .. }) => Ok((name.to_owned(), value.clone())),
            Some(_) => Err(Diagnostic::new(
                Code::Uninitialized,
                format!("variable {name:?} has no value yet"),
            )),
            None => Err(unknown(name)),
        };
        names.iter().map(|name| value(name)).collect()
    }

    /// The type that a variable is declared with or, failing that, has now.
    pub fn data_type(&self, name: &str) -> Result<Option<DataType>> {
        let store = self.open(Access::Read)?;
        let declared = store.slots().and_then(|slots| Some(slots.get(name)?.desc.data_type));
        let declared = declared.filter(|&data_type| data_type != DataType::Undefined);
        Ok(declared.or_else(|| store.get(name).map(Tensor::data_type)))
    }

    /// Sets all or none, to copies. Once any graph has declared a variable, an unknown name is refused.
    pub fn set(&self, values: &[(&str, &Tensor)]) -> Result<()> {
        let mut store = self.open(Access::Write)?;
        let Store::Writing(slots) = &mut store else { return Ok(()) };
        let mut copies = Vec::new();
        for &(name, value) in values {
            match slots.get(name) {
                Some(slot) => require_fit(name, &slot.desc, value)?,
                None if slots.is_empty() => {}
                None => return Err(unknown(name)),
            }
            copies.push((name, owned(value.clone())?));
        }
        copies
            .into_iter()
            .for_each(|(name, copy)| slots.entry(name.into()).or_default().value = Some(copy));
        Ok(())
    }
}

fn unknown(name: &str) -> Diagnostic {
    Diagnostic::new(
        Code::InvalidArgument,
        format!("no graph of this session has a variable {name:?}"),
    )
}

fn declared(variable: &Node) -> TensorDesc {
    let desc = variable.outputs().first().and_then(|port| port.desc.as_deref());
    let typed = desc.filter(|desc| desc.data_type != DataType::Undefined).cloned();
    typed.or_else(|| variable.attrs.tensor("value").map(Tensor::desc)).unwrap_or_default()
}

fn require_fit(name: &str, desc: &TensorDesc, value: &Tensor) -> Result<()> {
    let code = match desc.data_type {
        DataType::Undefined => return Ok(()),
        declared if declared != value.data_type() => Code::TypeMismatch,
        _ if desc.shape.allows(value.shape()) => return Ok(()),
        _ => Code::ShapeMismatch,
    };
    Err(Diagnostic::new(
        code,
        format!("variable {name:?} is declared {desc}: got {}", value.desc()),
    ))
}

/// The tensor in memory of its own, which outlasts a feed's and which a later run can update in place.
pub(super) fn owned(tensor: Tensor) -> Result<Tensor> {
    const ALIGNMENT: usize = 64;
    if tensor.bytes().is_unique() {
        return Ok(tensor);
    }
    let mut copy = try_filled(0u8, tensor.bytes().len() + ALIGNMENT)?;
    let start = copy.as_ptr().align_offset(ALIGNMENT).min(ALIGNMENT);
    let range = start..start + tensor.bytes().len();
    copy[range.clone()].copy_from_slice(tensor.bytes());
    Tensor::from_bytes(tensor.data_type(), tensor.shape(), bytes::Bytes::from(copy).slice(range))
}
