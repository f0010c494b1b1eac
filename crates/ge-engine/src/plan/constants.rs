//! Large constants are folded only when a step asks for them, so that a weight which is cast,
//! scaled and then packed is kept in its packed form alone.

use std::any::Any;
use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::sync::Arc;

use ge_ir::{Result, Tensor};
use ge_prim::{Prim, Program, Sizes, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::analysis::{Analysis, Folding};
use super::cache::Identity;
use super::{Cache, Caller, Plan};

/// Constants of more bytes than this are known by their address, not by their contents.
pub(super) const MOST_COMPARED: usize = 256;

pub(super) struct Constants<'a> {
    graph: &'a Analysis<'a>,
    cache: &'a Arc<Cache>,
    identities: Vec<Identity>,
    /// Those that the plan reads as they are.
    kept: FxHashMap<ValueId, Arc<Tensor>>,
    shared: RefCell<FxHashMap<ValueId, SharedConstant>>,
}

/// A constant that several others are yet to be computed from, such as a stack of weights.
struct SharedConstant {
    tensor: Tensor,
    readers: usize,
}

impl<'a> Constants<'a> {
    pub fn new(graph: &'a Analysis<'a>, cache: &'a Arc<Cache>) -> Self {
        let mut identities: Vec<Identity> = Vec::with_capacity(graph.program.values.len());
        for (id, value) in graph.program.iter() {
            identities.push(match value.constant().map(Tensor::bytes) {
                _ if !graph.is_constant(id) => Identity::default(),
                Some(bytes) if bytes.len() > MOST_COMPARED => {
                    Identity::of((bytes.as_ptr(), &value.ty))
                }
                _ => {
                    let operands = value.operands.iter().map(|x| identities[x.index()]);
                    Identity::of((&value.prim, &value.ty, operands.collect::<Vec<_>>()))
                }
            });
        }
        Self { graph, cache, identities, kept: FxHashMap::default(), shared: RefCell::default() }
    }

    /// What `make` derives from the constants `values`, made once for all plans of a graph. `form`
    /// holds all else that the result depends on.
    pub fn share<T: Any + Send + Sync>(
        &self,
        form: impl Hash,
        values: &[ValueId],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let sources: Vec<_> = values.iter().map(|value| self.identities[value.index()]).collect();
        self.cache.share(Identity::of((std::any::TypeId::of::<T>(), form, sources)), || {
            let made = make();
            let needed = self.needed(values, |value| self.known(value));
            let literals = needed.iter().filter_map(|&value| self.graph[value].constant());
            literals.for_each(|tensor| ge_ir::mapping::release(tensor.bytes()));
            made
        })
    }

    /// The constant, to be read in each run. With `aligned`, it is copied if its address is odd.
    pub fn keep(&mut self, value: ValueId, aligned: bool) -> Result<Arc<Tensor>> {
        let tensor = self.share(aligned, &[value], || {
            let tensor = self.evaluate(value)?;
            if aligned { super::run::aligned(tensor) } else { Ok(tensor) }
        })?;
        self.kept.insert(value, tensor.clone());
        Ok(tensor)
    }

    pub fn cache(&self) -> &'a Arc<Cache> {
        self.cache
    }

    /// Computes a constant, with a plan of its own.
    pub fn evaluate(&self, root: ValueId) -> Result<Tensor> {
        let mut shared = self.shared.borrow_mut();
        let known = |value| self.known(value).or_else(|| Some(&shared.get(&value)?.tensor));
        if let Some(tensor) = known(root) {
            return Ok(tensor.clone());
        }
        let needed = self.needed(&[root], known);
        // How many operands of this recipe each value is, and which take more than a view to make.
        let (mut reads, mut computed) = (FxHashMap::<ValueId, usize>::default(), Vec::new());
        for &id in needed.iter().filter(|&&id| known(id).is_none()) {
            let Value { prim, operands, .. } = &self.graph[id];
            operands.iter().for_each(|&operand| *reads.entry(operand).or_default() += 1);
            let is_view = matches!(prim, Prim::Reshape(_) | Prim::Transpose(_) | Prim::Slice(_));
            if !is_view || computed.binary_search(&operands[0]).is_ok() {
                computed.push(id);
            }
        }
        let readers_left = |id: ValueId| self.graph.uses(id) - reads.get(&id).unwrap_or(&0);
        computed.retain(|&id| {
            id != root && readers_left(id) > 1 && !self.graph[id].prim.has_further_results()
        });
        let program = self.program_of(&needed, &[&computed[..], &[root]].concat(), known);
        let plan = Plan::of_simplified(program, &Arc::default(), Folding::Off, &[])?;
        for step in plan.steps() {
            tracing::debug!("folding {} for {}", step.name, self.graph.place(root));
        }
        let mut tensors = plan.run(&Sizes::default(), &mut [], Caller::default())?.into_iter();
        for (id, count) in &reads {
            if let Entry::Occupied(mut entry) = shared.entry(*id) {
                entry.get_mut().readers = entry.get().readers.saturating_sub(*count);
                if entry.get().readers == 0 {
                    entry.remove();
                }
            }
        }
        for (id, tensor) in computed.into_iter().zip(&mut tensors) {
            shared.insert(id, SharedConstant { tensor, readers: readers_left(id) });
        }
        Ok(tensors.next().expect("the root comes last"))
    }

    fn known(&self, value: ValueId) -> Option<&Tensor> {
        self.graph[value].constant().or_else(|| self.kept.get(&value).map(Arc::as_ref))
    }

    /// A program without inputs whose outputs are these constants.
    pub fn recipe(&self, roots: &[ValueId]) -> Program {
        let known = |value| self.known(value);
        self.program_of(&self.needed(roots, known), roots, known)
    }

    /// The values from those that are `known` up to `roots`, in order.
    fn needed<'t>(
        &self,
        roots: &[ValueId],
        known: impl Fn(ValueId) -> Option<&'t Tensor>,
    ) -> Vec<ValueId> {
        let mut seen = FxHashSet::default();
        let mut needed: Vec<ValueId> = roots.iter().copied().filter(|&x| seen.insert(x)).collect();
        let mut next = 0;
        while let Some(&value) = needed.get(next) {
            if known(value).is_none() {
                needed.extend(self.graph[value].operands.iter().filter(|&&x| seen.insert(x)));
            }
            next += 1;
        }
        needed.sort_unstable();
        needed
    }

    fn program_of<'t>(
        &self,
        needed: &[ValueId],
        roots: &[ValueId],
        known: impl Fn(ValueId) -> Option<&'t Tensor>,
    ) -> Program {
        let moved = |x: &ValueId| ValueId::from_index(needed.partition_point(|other| other < x));
        let mut program =
            Program { outputs: roots.iter().map(moved).collect(), ..Program::default() };
        for &id in needed {
            let value = &self.graph[id];
            let (prim, operands) = match known(id) {
                Some(tensor) => (Prim::Const(tensor.clone()), Default::default()),
                None => (value.prim.clone(), value.operands.iter().map(moved).collect()),
            };
            program.push(Value {
                prim,
                operands,
                ty: value.ty.clone(),
                origin: value.origin.clone(),
            });
        }
        program
    }
}
