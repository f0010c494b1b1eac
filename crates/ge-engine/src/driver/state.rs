//! The writes of one run to variables and `RefData`. They last only if the whole run succeeds.

use std::collections::BTreeMap;
use std::sync::Arc;

use ge_ir::{Code, Diagnostic, Result, SmolStr, Tensor};

use super::backup::Backup;
use super::variables::{Access, Variables};
use crate::plan::{Forms, Loan, copy_of};

/// A caller may be trusted to find the memory for a copy of this many bytes.
const SMALL: usize = 4096;

/// Dropping it undoes whatever has not been committed.
pub(super) struct RunState<'a> {
    variables: &'a Variables,
    access: Access,
    /// Those of the outermost graph.
    feeds: &'a mut [Tensor],
    /// By position among the feeds.
    ref_data: BTreeMap<usize, Backup>,
    has_written_variables: bool,
}

impl<'a> RunState<'a> {
    /// It must be this thread's turn at the variables.
    pub fn new(variables: &'a Variables, access: Access, feeds: &'a mut [Tensor]) -> Self {
        Self { variables, access, feeds, ref_data: BTreeMap::new(), has_written_variables: false }
    }

    pub fn feeds(&self) -> &[Tensor] {
        self.feeds
    }

    pub fn variable(&self, name: &str) -> Option<Tensor> {
        (self.access != Access::None).then(|| self.variables.current(name))?
    }

    pub fn forms(&self, name: &str) -> Option<Arc<Forms>> {
        self.variables.forms(name)
    }

    pub fn lend_feed(&mut self, position: usize, input: usize) -> Option<Loan> {
        self.ref_data.entry(position).or_default().lend(input, &mut self.feeds[position])
    }

    pub fn write_feed(&mut self, position: usize, new: Tensor) {
        let backup = self.ref_data.entry(position).or_default();
        change_feed(&mut self.feeds[position], |place| backup.write(place, new));
    }

    pub fn lend_variable(&mut self, name: &SmolStr, input: usize) -> Option<Loan> {
        self.change_variable(name, |place, backup| backup.lend(input, place.as_mut()?)).ok()?
    }

    pub fn write_variable(&mut self, name: &SmolStr, new: Tensor) -> Result<()> {
        self.change_variable(name, |place, backup| backup.write(place, new))
    }

    fn change_variable<T>(
        &mut self,
        name: &SmolStr,
        change: impl FnOnce(&mut Option<Tensor>, &mut Backup) -> T,
    ) -> Result<T> {
        let may_write = self.access == Access::Write;
        self.has_written_variables |= may_write;
        may_write.then(|| self.variables.change(name, change)).flatten().ok_or_else(|| {
            let message = format!("variable {name:?} can be written only by the graph's own nodes");
            Diagnostic::new(Code::Unsupported, message)
        })
    }

    pub fn has_writes(&self) -> bool {
        self.has_written_variables || !self.ref_data.is_empty()
    }

    /// Makes the copies that the caller would, while a lack of memory can still undo the writes.
    pub fn unshare(&mut self, results: &mut [Tensor]) -> Result<()> {
        let unshare = |tensor: &mut Tensor| {
            if !tensor.bytes().is_unique() {
                *tensor = copy_of(tensor)?;
            }
            Ok(())
        };
        results.iter_mut().filter(|result| result.bytes().len() > SMALL).try_for_each(unshare)?;
        let mut replaced = self.ref_data.iter().filter(|(_, backup)| backup.is_replaced());
        replaced.try_for_each(|(&position, _)| unshare(&mut self.feeds[position]))
    }

    /// Gives each variable that has been written memory that outlasts the run's feeds.
    pub fn own_variables(&self) -> Result<()> {
        if self.has_written_variables { self.variables.own_values() } else { Ok(()) }
    }

    pub fn commit(&mut self) -> Result<()> {
        self.own_variables()?;
        if self.has_written_variables {
            self.variables.commit();
        }
        self.has_written_variables = false;
        self.ref_data.clear();
        Ok(())
    }
}

impl Drop for RunState<'_> {
    fn drop(&mut self) {
        if !self.has_writes() {
            return;
        }
        for (&position, backup) in &mut self.ref_data {
            change_feed(&mut self.feeds[position], |place| backup.restore_memory(place));
        }
        if self.has_written_variables {
            self.variables.roll_back();
        }
        for (position, backup) in std::mem::take(&mut self.ref_data) {
            change_feed(&mut self.feeds[position], |place| backup.restore_contents(place));
        }
    }
}

/// Treats a feed as a place that may be empty.
fn change_feed(feed: &mut Tensor, change: impl FnOnce(&mut Option<Tensor>)) {
    let mut place = Some(std::mem::replace(feed, Tensor::NOTHING));
    change(&mut place);
    *feed = place.unwrap_or(Tensor::NOTHING);
}
