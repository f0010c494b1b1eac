//! What a graph relies on here that GE does not give it, and the edits that do without.
//!
//! A [`Survey`] notes what each node is given. Every other module reads that for one kind of
//! problem, which it can both report and mend.

mod casts;
mod editing;
mod inlining;
mod layouts;
mod ordering;
mod saved;
mod standing;
mod survey;
mod types;

use std::sync::Arc;

use ge_ir::limits::MAX_NESTING;
use ge_ir::{Code, Diagnostics, Severity};

use crate::run::structured;
use crate::{Diagnostic, Graph, Result};
pub(crate) use saved::with_definitions;
use survey::Survey;

/// What a graph that passes may still meet on a device.
pub const UNKNOWABLE: &str = "prototypes do not say which types, shapes and attribute values one \
    chip's kernels take, which operators your release of GE has, or how much memory there is";

/// A graph that was rewritten for a device.
#[derive(Debug)]
#[non_exhaustive]
pub struct Converted {
    /// It gives the results of the original.
    pub graph: Graph,
    /// What was done to it.
    pub changes: Changes,
    /// What [`Graph::check_for_device`] still holds against it, as errors and warnings.
    pub left: Vec<Diagnostic>,
}

/// How many edits of each kind a conversion made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// `Cast` nodes that were added, and numbers that were stored in another type.
    pub casts: usize,
    /// Nodes whose layout had been assumed.
    pub layouts: usize,
    /// Pairs of accesses that were put in order.
    pub control_edges: usize,
    /// Composed operators that were replaced by their bodies.
    pub inlined: usize,
}

impl Graph {
    /// As [`check`](Self::check), but what runs only here is a problem too: promotion, a type
    /// outside the list of GE's prototype, an operator that GE lacks, an assumed layout, and
    /// accesses to a variable that no edge orders.
    ///
    /// It goes by GE's prototypes, and cannot know what one chip or release takes.
    pub fn check_for_device(&self) -> Result<Vec<Diagnostic>> {
        let mut all = self.check().unwrap_or_else(|errors| errors.0);
        all.extend(problems(self));
        Diagnostics(all).into_result()
    }

    /// A copy with the same results, which has the casts, layouts and control edges that a device
    /// needs, and the bodies of composed operators in their place. No cast loses precision that
    /// the original kept.
    ///
    /// It fails only if the graph is wrong in itself.
    pub fn for_device(&self) -> Result<Converted> {
        let mut faults = self.check().unwrap_or_else(|errors| errors.0);
        faults.retain(|fault| {
            fault.severity == Severity::Error
                && !matches!(
                    fault.code,
                    Code::Unsupported | Code::MissingWeights | Code::Uninitialized
                )
        });
        Diagnostics(faults).into_result()?;
        let mut root = Arc::unwrap_or_clone(structured(self.ir())?);
        let changes = mend(&mut root)?;
        let graph = if self.was_loaded() { root.into() } else { Self::built(root.into()) };
        Ok(Converted { left: problems(&graph), graph, changes })
    }
}

/// What [`Graph::check_for_device`] adds to [`Graph::check`].
#[doc(hidden)]
pub fn problems(graph: &Graph) -> Vec<Diagnostic> {
    // A graph whose loops are malformed has been refused for that.
    let Ok(root) = structured(graph.ir()) else { return Vec::new() };
    let survey = Survey::of(&root);
    let mut found = standing::problems(&root, &survey);
    found.extend(types::problems(&root, &survey));
    found.extend(layouts::problems(&root, &survey));
    found.extend(ordering::problems(&root, &survey));
    found
}

/// Types, layouts and order are made explicit first, since new nodes would change what is implied.
fn mend(root: &mut ge_ir::Graph) -> Result<Changes> {
    let mut changes = Changes::default();
    editing::set_outputs(root);
    for depth in 0.. {
        let survey = Survey::of(root);
        let inlines = depth < MAX_NESTING && inlining::has_work(root, &survey);
        changes.casts += casts::settle_numbers(root, &survey);
        changes.layouts += layouts::declare(root, &survey, inlines);
        let edges = ordering::add_edges(root, &survey)?;
        changes.control_edges += edges;
        if !inlines {
            // Ordering may have added copies.
            let survey = if edges > 0 { Survey::of(root) } else { survey };
            changes.casts += casts::insert(root, &survey)?;
            break;
        }
        changes.inlined += inlining::inline_all(root, &survey)?;
    }
    Ok(changes)
}
