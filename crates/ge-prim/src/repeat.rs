//! A pure loop of fixed shapes, as one primitive.

use std::hash::{Hash, Hasher};

use crate::{Dim, Program, Type, ValueId};

/// How a loop's body sees one of the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its first value. Each pass gives the next.
    Carried,
    /// One position of its first axis a pass.
    Sliced,
    /// The same in every pass.
    Whole,
}

/// Runs `body` a number of times. Its results are the last carried values, and then each further
/// output of the body, stacked along a new first axis.
#[derive(Clone, Debug)]
pub struct Loop {
    pub trips: Dim,
    /// One for each operand, and input of the body. The carried ones come first.
    pub roles: Vec<Role>,
    /// It has no symbols of its own: its sizes are those of the program around it.
    pub body: Program,
}

impl Loop {
    /// How many values are carried.
    pub fn carried(&self) -> usize {
        self.roles.iter().take_while(|&&role| role == Role::Carried).count()
    }

    pub fn result_type(&self, result: usize) -> Type {
        let item: ValueId = self.body.outputs[result];
        if result < self.carried() {
            return self.body[self.body.inputs[result]].ty.clone();
        }
        let shape = [std::slice::from_ref(&self.trips), self.body[item].shape()].concat();
        Type::new(self.body[item].data_type(), shape)
    }

    pub(crate) fn dims_mut(&mut self) -> Vec<&mut Dim> {
        let mut dims = vec![&mut self.trips];
        for value in &mut self.body.values {
            dims.extend(value.prim.dims_mut());
            dims.extend(value.ty.shape.iter_mut().flat_map(std::sync::Arc::make_mut));
        }
        dims
    }
}

/// No two are alike, so none is merged with another.
impl PartialEq for Loop {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Loop {}

impl Hash for Loop {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
