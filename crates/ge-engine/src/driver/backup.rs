//! What a variable or a `RefData` held when the run began, so that a failure can put it back.

use std::sync::Arc;

use ge_ir::{Result, Tensor};

use crate::plan::{Loan, Undo};

#[derive(Default)]
pub(super) struct Backup {
    /// The first value, once the place holds other memory. Until then the place has it.
    replaced: Option<Replaced>,
    /// What has been overwritten in the first value's memory.
    undo: Option<Arc<Undo>>,
}

/// None if the place had no value.
struct Replaced(Option<Tensor>);

impl Backup {
    /// Lends the place's tensor to a plan, as that input.
    pub fn lend(&mut self, input: usize, held: &mut Tensor) -> Option<Loan> {
        let loan = Loan::new(input, held, true)?;
        Some(match self.replaced {
            Some(_) => loan,
            None => loan.undone_by(self.undo.get_or_insert_default().clone()),
        })
    }

    pub fn write(&mut self, place: &mut Option<Tensor>, new: Tensor) {
        let layout = |t: &'_ Tensor| (t.bytes().as_ptr(), t.data_type());
        if !place
            .as_ref()
            .is_some_and(|old| layout(old) == layout(&new) && old.shape() == new.shape())
        {
            let old = place.replace(new);
            self.replaced.get_or_insert(Replaced(old));
        }
    }

    pub fn is_replaced(&self) -> bool {
        self.replaced.is_some()
    }

    /// The first value, given what the place holds now.
    pub fn first_value(&self, held: Option<&Tensor>) -> Result<Option<Tensor>> {
        let first = self.replaced.as_ref().map_or(held, |replaced| replaced.0.as_ref());
        first.map(|tensor| self.unpatched(tensor.clone())).transpose()
    }

    /// Puts the first value's memory back in the place. Do so for all places before
    /// [`restore_contents`](Self::restore_contents), since one may hold the memory of another.
    pub fn restore_memory(&mut self, place: &mut Option<Tensor>) {
        if let Some(Replaced(first)) = self.replaced.take() {
            *place = first;
        }
    }

    /// If that needs a copy and there is no memory for one, the place is left with no value.
    pub fn restore_contents(self, place: &mut Option<Tensor>) {
        *place = place.take().and_then(|tensor| self.unpatched(tensor).ok());
    }

    fn unpatched(&self, tensor: Tensor) -> Result<Tensor> {
        match &self.undo {
            Some(undo) => undo.restore(tensor),
            None => Ok(tensor),
        }
    }
}
