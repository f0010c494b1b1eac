//! Labels spreading over a network of slots. A slot keeps the strongest label that reaches it.
//!
//! A slot's label only ever gets stronger, so all the spreading together takes linear time however
//! the network grows.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ge_ir::Format;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// From the weakest to the strongest. A label that has ever gone against the flow of data counts as
/// downstream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    NeighboursDefault,
    ChosenDownstream,
    OwnDefault,
    DeclaredDownstream,
    ChosenUpstream,
    Chosen,
    DeclaredUpstream,
    Declared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Label {
    pub format: Format,
    pub strength: Strength,
    /// Whether it began on a port, and not in an attribute.
    pub is_declared: bool,
    /// Whether it came back over a broadcast, so that the tensor may have fewer axes than it names.
    pub is_doubtful: bool,
    /// Another layout that arrived with the same strength.
    pub rival: Option<Format>,
}

impl Label {
    pub fn new(format: Format, strength: Strength) -> Self {
        let is_declared = strength == Strength::Declared;
        Self { format, strength, is_declared, is_doubtful: false, rival: None }
    }

    fn priority(self) -> (Strength, bool) {
        (self.strength, !self.is_doubtful)
    }

    /// What arrives at the other end of a link.
    fn over(self, LayoutLink { kind, is_backward, .. }: LayoutLink) -> Option<Self> {
        use Strength as S;
        let strength = match self.strength {
            S::NeighboursDefault | S::OwnDefault => S::NeighboursDefault,
            S::ChosenDownstream | S::DeclaredDownstream => self.strength,
            S::ChosenUpstream | S::Chosen if is_backward => S::ChosenDownstream,
            S::DeclaredUpstream | S::Declared if is_backward => S::DeclaredDownstream,
            S::ChosenUpstream | S::Chosen => S::ChosenUpstream,
            S::DeclaredUpstream | S::Declared => S::DeclaredUpstream,
        };
        let broadcasts = kind == LinkKind::Broadcast;
        // A tensor of low rank that two images share must not carry one's layout to the other.
        let stops = if is_backward { self.rival.is_some() } else { broadcasts && self.is_doubtful };
        let is_doubtful = self.is_doubtful || broadcasts && is_backward;
        (!stops).then_some(Self { strength, is_doubtful, ..self })
    }

    /// What a slot with this label holds once `offered` has arrived.
    fn meeting(self, offered: Self) -> Self {
        let differs = self.format.with_rank(4) != offered.format.with_rank(4);
        match offered.priority().cmp(&self.priority()) {
            std::cmp::Ordering::Greater => offered,
            std::cmp::Ordering::Equal => {
                let rival = self.rival.or(differs.then_some(offered.format)).or(offered.rival);
                Self { rival, ..self }
            }
            std::cmp::Ordering::Less => self,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct SlotId(u32);

impl SlotId {
    pub fn after(self, count: usize) -> Self {
        Self(self.0 + count as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LinkKind {
    SameAxes,
    Broadcast,
}

#[derive(Clone, Copy, Debug)]
struct LayoutLink {
    to: SlotId,
    kind: LinkKind,
    is_backward: bool,
}

#[derive(Debug, Default)]
struct LayoutSlot {
    label: Option<Label>,
    links: SmallVec<[LayoutLink; 2]>,
}

#[derive(Debug)]
enum NetworkChange {
    Linked(SlotId),
    Relabelled(SlotId, Option<Label>),
}

/// A state to which the network can return.
#[derive(Clone, Copy, Debug)]
pub(super) struct NetworkCheckpoint {
    slots: usize,
    changes: usize,
}

#[derive(Debug, Default)]
pub(super) struct Network {
    slots: Vec<LayoutSlot>,
    journal: Vec<NetworkChange>,
    /// The slots whose neighbours have yet to hear of their labels: the strongest, then the oldest.
    waiting: BinaryHeap<((Strength, bool), Reverse<SlotId>)>,
    /// The slots whose labels have changed, until the owner takes them.
    pub relabelled: Vec<SlotId>,
}

impl Network {
    /// Adds a run of slots, and returns the first.
    pub fn add(&mut self, count: usize) -> SlotId {
        let first = self.slots.len();
        self.slots.resize_with(first + count, LayoutSlot::default);
        SlotId(first as u32)
    }

    pub fn label(&self, slot: SlotId) -> Option<Label> {
        self.slots.get(slot.0 as usize)?.label
    }

    /// The slots that data reaches from this one with its axes kept.
    pub fn downstream(&self, start: SlotId) -> FxHashSet<SlotId> {
        let (mut reached, mut waiting) = (FxHashSet::from_iter([start]), vec![start]);
        while let Some(slot) = waiting.pop() {
            let onward = self.slots[slot.0 as usize].links.iter().filter(|link| !link.is_backward);
            waiting.extend(onward.map(|link| link.to).filter(|&to| reached.insert(to)));
        }
        reached
    }

    /// Joins two slots. Data flows from the first to the second.
    pub fn link(&mut self, from: SlotId, to: SlotId, kind: LinkKind) {
        for (start, to, is_backward) in [(from, to, false), (to, from, true)] {
            let link = LayoutLink { to, kind, is_backward };
            self.slots[start.0 as usize].links.push(link);
            self.journal.push(NetworkChange::Linked(start));
            self.send(start, link);
        }
    }

    pub fn offer(&mut self, slot: SlotId, offered: Label) {
        let held = self.label(slot);
        let label = held.map_or(offered, |held| held.meeting(offered));
        if held != Some(label) {
            self.slots[slot.0 as usize].label = Some(label);
            self.journal.push(NetworkChange::Relabelled(slot, held));
            self.waiting.push((label.priority(), Reverse(slot)));
            self.relabelled.push(slot);
        }
    }

    fn send(&mut self, from: SlotId, link: LayoutLink) {
        if let Some(label) = self.label(from).and_then(|label| label.over(link)) {
            self.offer(link.to, label);
        }
    }

    pub fn spread(&mut self) {
        while let Some((_, Reverse(slot))) = self.waiting.pop() {
            for i in 0..self.slots[slot.0 as usize].links.len() {
                self.send(slot, self.slots[slot.0 as usize].links[i]);
            }
        }
    }

    pub fn checkpoint(&self) -> NetworkCheckpoint {
        NetworkCheckpoint { slots: self.slots.len(), changes: self.journal.len() }
    }

    pub fn restore(&mut self, checkpoint: NetworkCheckpoint) {
        for change in self.journal.drain(checkpoint.changes..).rev() {
            match change {
                NetworkChange::Linked(slot) => _ = self.slots[slot.0 as usize].links.pop(),
                NetworkChange::Relabelled(slot, label) => {
                    self.slots[slot.0 as usize].label = label;
                    self.relabelled.push(slot);
                }
            }
        }
        self.slots.truncate(checkpoint.slots);
    }
}
