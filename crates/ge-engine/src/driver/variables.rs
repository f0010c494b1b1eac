//! The variables of a session. Runs that write them take turns; runs that only read them do not.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, RwLock};

use ge_ir::{Code, DataType, Diagnostic, Graph, Node, Result, SmolStr, Tensor, TensorDesc};
use ge_kernels::fork;
use ge_prim::{Lower, is_written};
use rustc_hash::FxHashMap;

use super::backup::Backup;
use crate::plan::{Forms, copy_of};
use crate::{lock, read, write};

#[derive(Default)]
struct VariableSlot {
    /// What the first graph to name the variable declared of it.
    desc: TensorDesc,
    value: Option<Tensor>,
    /// What plans have derived from the value since it was written.
    forms: Option<Arc<Forms>>,
}

impl VariableSlot {
    fn value_mut(&mut self) -> &mut Option<Tensor> {
        self.forms = None;
        &mut self.value
    }
}

#[derive(Default)]
struct VariableStore {
    slots: FxHashMap<SmolStr, VariableSlot>,
    /// Of the variables that the run in progress has written. They are here, and not with the run,
    /// because a child that is forked meanwhile must undo those writes.
    backups: FxHashMap<SmolStr, Backup>,
}

/// The lock at which the threads of one process wait for their turn.
#[derive(Default)]
struct Turns {
    lock: Arc<RwLock<()>>,
    generation: u64,
}

#[derive(Default)]
pub struct Variables {
    /// Never locked for long, nor across a fork.
    store: RwLock<VariableStore>,
    turns: Mutex<Turns>,
}

/// What a graph does with variables.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Access {
    None,
    Read,
    Write,
}

thread_local! {
    /// Those at which it is this thread's turn. A custom kernel that asked again would wait for ever.
    static HELD: RefCell<Vec<*const Variables>> = const { RefCell::new(Vec::new()) };
}

struct Held;

impl Drop for Held {
    fn drop(&mut self) {
        HELD.with_borrow_mut(Vec::pop);
    }
}

impl Variables {
    /// Calls `work` once no other thread's access conflicts with this one. Forks wait for it.
    pub(super) fn in_turn<T>(&self, access: Access, work: impl FnOnce() -> Result<T>) -> Result<T> {
        fork::deferred(|| {
            if access == Access::None {
                return work();
            } else if self.is_held() {
                let message =
                    "a session's variables cannot be used from inside one of its own runs";
                return Err(Diagnostic::new(Code::Misuse, message));
            }
            let turns = self.turns();
            let _turn = fork::allowed(|| match access {
                Access::Write => (None, Some(write(&turns))),
                _ => (Some(read(&turns)), None),
            });
            HELD.with_borrow_mut(|held| held.push(self));
            let _held = Held;
            work()
        })
    }

    fn is_held(&self) -> bool {
        HELD.with_borrow(|held| held.contains(&std::ptr::from_ref(self)))
    }

    /// In a forked child, a turn that another thread had never ends, and its run has failed.
    fn turns(&self) -> Arc<RwLock<()>> {
        let mut turns = lock(&self.turns);
        if turns.generation != fork::generation() {
            *turns = Turns { lock: Arc::default(), generation: fork::generation() };
            self.roll_back();
        }
        turns.lock.clone()
    }

    /// The value that the run in progress sees.
    pub(super) fn current(&self, name: &str) -> Option<Tensor> {
        read(&self.store).slots.get(name)?.value.clone()
    }

    /// None if the run in progress has written the variable, and so is likely to again.
    pub(super) fn forms(&self, name: &str) -> Option<Arc<Forms>> {
        let VariableStore { slots, backups } = &mut *write(&self.store);
        let slot = slots.get_mut(name).filter(|_| !backups.contains_key(name))?;
        Some(slot.forms.get_or_insert_default().clone())
    }

    /// None if there is no such variable.
    pub(super) fn change<T>(
        &self,
        name: &SmolStr,
        change: impl FnOnce(&mut Option<Tensor>, &mut Backup) -> T,
    ) -> Option<T> {
        let VariableStore { slots, backups } = &mut *write(&self.store);
        Some(change(slots.get_mut(name)?.value_mut(), backups.entry(name.clone()).or_default()))
    }

    /// Copies each new value that lies in memory which the variable does not own.
    pub(super) fn own_values(&self) -> Result<()> {
        let VariableStore { slots, backups } = &mut *write(&self.store);
        for (name, _) in backups.iter().filter(|(_, backup)| backup.is_replaced()) {
            let value = slots.get_mut(name).and_then(|slot| slot.value.as_mut());
            if let Some(value) = value.filter(|value| value.may_be_borrowed()) {
                *value = copy_of(value)?;
            }
        }
        Ok(())
    }

    pub(super) fn commit(&self) {
        write(&self.store).backups.clear();
    }

    pub(super) fn roll_back(&self) {
        let VariableStore { slots, backups } = &mut *write(&self.store);
        for (name, backup) in backups.iter_mut() {
            backup.restore_memory(&mut slots.entry(name.clone()).or_default().value);
        }
        for (name, backup) in backups.drain() {
            backup.restore_contents(&mut slots.entry(name).or_default().value);
        }
    }

    /// Makes the graph's variables known. Those that have no value yet take their initial one.
    pub(super) fn declare(&self, root: &Graph, operators: &dyn Lower) -> Result<Access> {
        let graphs = || std::iter::once(root).chain(root.subgraphs.values());
        let nodes = graphs().flat_map(|graph| graph.nodes().map(move |(_, node)| (graph, node)));
        let variables: Vec<_> = nodes.filter(|(_, node)| node.is_variable()).collect();
        if variables.is_empty() {
            return Ok(Access::None);
        }
        self.in_turn(Access::Write, || {
            let slots = &mut write(&self.store).slots;
            for (_, node) in &variables {
                if let Some(held) = slots.get(node.name()).and_then(|slot| slot.value.as_ref()) {
                    require_fit(node.name(), &declared(node), held)
                        .map_err(|problem| problem.at(node))?;
                }
            }
            for (_, node) in &variables {
                let slot = slots.entry(node.name().clone()).or_default();
                if slot.desc.data_type == DataType::Undefined {
                    slot.desc = declared(node);
                }
                slot.value = slot.value.take().or_else(|| node.attrs.tensor("value").cloned());
            }
            Ok(())
        })?;
        let writes = variables.iter().any(|(graph, node)| is_written(graph, node, operators));
        Ok(if writes { Access::Write } else { Access::Read })
    }

    /// The values of these variables or, with no names, of all that have one. A signal handler or a
    /// custom kernel that asks during a run gets those from before it.
    pub fn get(&self, names: Option<&[&str]>) -> Result<BTreeMap<String, Tensor>> {
        self.in_turn(if self.is_held() { Access::None } else { Access::Read }, || {
            let VariableStore { slots, backups } = &*read(&self.store);
            let all = || slots.keys().map(SmolStr::as_str).collect();
            let mut values = BTreeMap::new();
            for name in names.map_or_else(all, <[_]>::to_vec) {
                let held = slots.get(name).ok_or_else(|| unknown(name))?.value.as_ref();
                match backups.get(name).map_or(Ok(held.cloned()), |b| b.first_value(held))? {
                    Some(value) => _ = values.insert(name.to_owned(), value),
                    None if names.is_none() => {}
                    None => {
                        let message = format!("variable {name:?} has no value yet");
                        return Err(Diagnostic::new(Code::Uninitialized, message));
                    }
                }
            }
            Ok(values)
        })
    }

    /// The type that a variable is declared with or, failing that, has now.
    pub fn data_type(&self, name: &str) -> Result<Option<DataType>> {
        self.in_turn(Access::Read, || {
            Ok(read(&self.store).slots.get(name).and_then(|slot| match slot.desc.data_type {
                DataType::Undefined => slot.value.as_ref().map(Tensor::data_type),
                declared => Some(declared),
            }))
        })
    }

    /// Sets all or none, to copies. Once any graph has declared a variable, an unknown name is refused.
    pub fn set(&self, values: &[(&str, &Tensor)]) -> Result<()> {
        self.set_all(values, true)
    }

    /// As [`set`](Self::set), but an unknown name is always refused.
    pub fn restore(&self, values: &[(&str, &Tensor)]) -> Result<()> {
        self.set_all(values, false)
    }

    fn set_all(&self, values: &[(&str, &Tensor)], may_precede_graphs: bool) -> Result<()> {
        self.in_turn(Access::Write, || {
            let slots = &mut write(&self.store).slots;
            let mut copies = Vec::new();
            for &(name, value) in values {
                match slots.get(name) {
                    Some(slot) => require_fit(name, &slot.desc, value)?,
                    None if may_precede_graphs && slots.is_empty() => {}
                    None => return Err(unknown(name)),
                }
                copies.push((name, copy_of(value)?));
            }
            for (name, copy) in copies {
                *slots.entry(name.into()).or_default().value_mut() = Some(copy);
            }
            Ok(())
        })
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
