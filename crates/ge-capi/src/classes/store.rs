//! Where operators live. A link keeps both its ends alive, so linked operators form a group, which
//! goes when the last handle to any of them does.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Mutex;

use super::operator::OperatorState;

/// Ids rise in creation order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct OperatorId(pub u64);

/// A handle. None may be cloned or dropped inside [`with_store`].
pub struct Operator(OperatorId);

struct Group {
    members: Vec<OperatorId>,
    handles: usize,
}

pub struct Store {
    /// Each with the member that names its group.
    states: BTreeMap<OperatorId, (OperatorState, OperatorId)>,
    groups: BTreeMap<OperatorId, Group>,
    created: u64,
}

pub fn with_store<T>(work: impl FnOnce(&mut Store) -> T) -> T {
    static STORE: Mutex<Store> =
        Mutex::new(Store { states: BTreeMap::new(), groups: BTreeMap::new(), created: 0 });
    crate::locked(&STORE, work)
}

impl Store {
    pub fn add(&mut self, state: impl FnOnce(OperatorId) -> OperatorState) -> Operator {
        let id = OperatorId(self.created);
        self.created += 1;
        self.states.insert(id, (state(id), id));
        self.groups.insert(id, Group { members: vec![id], handles: 0 });
        self.hold(id)
    }

    pub fn hold(&mut self, id: OperatorId) -> Operator {
        self.group(id).handles += 1;
        Operator(id)
    }

    pub fn join(&mut self, a: OperatorId, b: OperatorId) {
        let mut names = [a, b].map(|id| self.states[&id].1);
        names.sort_by_key(|name| self.groups[name].members.len());
        let [smaller, larger] = names;
        let Some(moved) = (smaller != larger).then(|| self.groups.remove(&smaller)).flatten()
        else {
            return;
        };
        for member in &moved.members {
            self.states.entry(*member).and_modify(|(_, group)| *group = larger);
        }
        let group = self.group(larger);
        group.members.extend(moved.members);
        group.handles += moved.handles;
    }

    fn group(&mut self, id: OperatorId) -> &mut Group {
        self.groups.get_mut(&self.states[&id].1).expect("a live operator has a group")
    }

    fn release(&mut self, id: OperatorId) {
        self.group(id).handles -= 1;
        if self.group(id).handles == 0 {
            let group = self.groups.remove(&self.states[&id].1);
            for member in group.into_iter().flat_map(|group| group.members) {
                self.states.remove(&member);
            }
        }
    }
}

impl Index<OperatorId> for Store {
    type Output = OperatorState;

    fn index(&self, id: OperatorId) -> &OperatorState {
        &self.states[&id].0
    }
}

impl IndexMut<OperatorId> for Store {
    fn index_mut(&mut self, id: OperatorId) -> &mut OperatorState {
        &mut self.states.get_mut(&id).expect("the id of a live operator").0
    }
}

impl Operator {
    pub fn id(&self) -> OperatorId {
        self.0
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut OperatorState) -> T) -> T {
        with_store(|store| work(&mut store[self.0]))
    }
}

impl Clone for Operator {
    fn clone(&self) -> Self {
        with_store(|store| store.hold(self.0))
    }
}

impl Drop for Operator {
    fn drop(&mut self) {
        with_store(|store| store.release(self.0));
    }
}
