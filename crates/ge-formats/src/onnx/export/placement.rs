//! Which values are written, and in which block.
//!
//! A value goes into the innermost branch that holds all its uses, so that the side of a `Switch`
//! that is not taken does no work. It never moves into a loop.

use std::ops::Range;

use ge_ir::Result;
use ge_prim::{Atom, Block, Dim, Prim, Program, Structured, Symbol, Value, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::refusal;

/// Deeper branches take in no values from outside, or a chain of them could nest without bound.
const DEEPEST_SINK: usize = 8;

struct ExportScope {
    parent: usize,
    depth: usize,
    /// The only values that may be placed here, unless any may.
    own: Option<Range<usize>>,
    values: Vec<ValueId>,
}

pub(super) struct Placement<'a> {
    program: &'a Program,
    scopes: Vec<ExportScope>,
    scope_of_block: FxHashMap<*const Block, usize>,
    /// For each value, the innermost scope around its uses so far.
    homes: Vec<Option<usize>>,
    used_symbols: FxHashSet<(Symbol, usize)>,
    /// The further results that are read.
    picked: FxHashSet<(ValueId, usize)>,
}

/// Whether a value is known to have no elements, so that it needs no operands.
pub(super) fn is_empty(value: &Value) -> bool {
    value.ty.fixed_count() == Some(0)
        && !matches!(value.prim, Prim::Input(_) | Prim::Param)
        && !value.prim.has_further_results()
}

/// The sizes that an atom is computed from.
pub(super) fn parts(atom: &Atom) -> Vec<&Dim> {
    match atom {
        Atom::Axis(..) | Atom::Element(..) => Vec::new(),
        Atom::FloorDiv(a, b) | Atom::Mod(a, b) | Atom::Broadcast(a, b) => vec![a, b],
        Atom::Min(a, b) | Atom::Max(a, b) => vec![a, b],
        Atom::Abbreviation(dim) => vec![dim],
    }
}

impl<'a> Placement<'a> {
    fn empty(program: &'a Program) -> Self {
        Self {
            program,
            scopes: vec![ExportScope { parent: 0, depth: 0, own: None, values: Vec::new() }],
            scope_of_block: FxHashMap::default(),
            homes: vec![None; program.values.len()],
            used_symbols: FxHashSet::default(),
            picked: FxHashSet::default(),
        }
    }

    /// A body has no blocks, and nothing that it does not need.
    pub fn of_body(body: &'a Program) -> Self {
        let mut this = Self::empty(body);
        for (id, _) in body.iter().filter(|(_, value)| !matches!(value.prim, Prim::Input(_))) {
            this.put(id, 0);
        }
        this
    }

    pub fn new(program: &'a Program) -> Result<Self> {
        let mut this = Self::empty(program);
        program.outputs.iter().for_each(|&output| this.use_value(output, 0));
        let mut first_unknown = None;
        for (id, value) in program.iter().rev() {
            if let Some(home) = this.homes[id.index()] {
                if matches!(value.prim, Prim::Unknown) && !is_empty(value) {
                    first_unknown = Some(value);
                }
                this.place(id, value, home);
            }
        }
        if let Some(value) = first_unknown {
            let message = "this node needs a rank, a length or a value that is only known in a run";
            let advice = "give the inputs shapes, and make axes and the like constants";
            return Err(refusal(message).at_origin(value.origin.as_deref()).with_note(advice));
        }
        this.scopes.iter_mut().for_each(|scope| scope.values.reverse());
        Ok(this)
    }

    pub fn outermost(&self) -> &[ValueId] {
        &self.scopes[0].values
    }

    pub fn inside(&self, block: &Block) -> &[ValueId] {
        &self.scopes[self.scope_of_block[&std::ptr::from_ref(block)]].values
    }

    pub fn is_picked(&self, value: ValueId, result: usize) -> bool {
        self.picked.contains(&(value, result))
    }

    fn put(&mut self, id: ValueId, scope: usize) {
        self.scopes[scope].values.push(id);
        if let Prim::Result(result) = self.program[id].prim {
            self.picked.insert((self.program[id].operands[0], result));
        }
    }

    fn place(&mut self, id: ValueId, value: &'a Value, mut home: usize) {
        let mut scope = home;
        while scope != 0 {
            let ExportScope { parent, own, .. } = &self.scopes[scope];
            if own.as_ref().is_some_and(|own| !own.contains(&id.index())) {
                home = *parent;
            }
            scope = *parent;
        }
        if matches!(value.prim, Prim::Input(_) | Prim::Param) {
            return;
        }
        self.put(id, home);
        if is_empty(value) {
            return;
        }
        if !matches!(value.prim, Prim::Random { .. } | Prim::Check(..)) {
            value.operands.iter().for_each(|&operand| self.use_value(operand, home));
        }
        if let Prim::Composite(_) = value.prim {
            // Its body may count the elements of its operand.
            self.use_symbols(value.shape().iter().flat_map(Dim::symbols).collect(), home);
        }
        let Prim::Structured(work) = &value.prim else {
            let mut prim = value.prim.clone();
            return self
                .use_symbols(prim.dims_mut().iter().flat_map(|dim| dim.symbols()).collect(), home);
        };
        for block in work.blocks() {
            let (scope, depth) = (self.scopes.len(), self.scopes[home].depth + 1);
            let takes_any = matches!(**work, Structured::Branch(_)) && depth <= DEEPEST_SINK;
            let own = (!takes_any).then(|| block.values.clone());
            self.scopes.push(ExportScope { parent: home, depth, own, values: Vec::new() });
            self.scope_of_block.insert(block, scope);
            block.results.iter().for_each(|&result| self.use_value(result, scope));
        }
    }

    fn use_value(&mut self, value: ValueId, mut scope: usize) {
        let mut other = self.homes[value.index()].unwrap_or(scope);
        while scope != other {
            let is_deeper = self.scopes[scope].depth > self.scopes[other].depth;
            let deeper = if is_deeper { &mut scope } else { &mut other };
            *deeper = self.scopes[*deeper].parent;
        }
        self.homes[value.index()] = Some(scope);
    }

    fn use_symbols(&mut self, mut waiting: Vec<Symbol>, scope: usize) {
        while let Some(symbol) = waiting.pop() {
            if self.used_symbols.insert((symbol, scope)) {
                match self.program.symbols.atom(symbol) {
                    Atom::Axis(value, _) | Atom::Element(value, _) => self.use_value(*value, scope),
                    atom => waiting.extend(parts(atom).into_iter().flat_map(Dim::symbols)),
                }
            }
        }
    }
}
