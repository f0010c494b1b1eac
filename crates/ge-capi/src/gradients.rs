//! `EsGradients`.

use std::rc::Rc;

use ge::Result;
use ge::es::TensorHolder;

use crate::builder::{Holder, adding, tensor_of};
use crate::node::Members;
use crate::pointers::{CArray, required};

type Holders<'a> = CArray<Option<&'a Holder>>;

fn tensors(holders: &Holders, count: usize, name: &str) -> Result<Vec<TensorHolder>> {
    holders.get(count, name)?.iter().map(|&holder| tensor_of(holder, name).cloned()).collect()
}

#[unsafe(no_mangle)]
extern "C" fn EsGradients(
    ys: Holders,
    y_count: usize,
    xs: Holders,
    x_count: usize,
    grad_ys: Holders,
) -> *const Members {
    adding(|_| {
        let weights =
            (!grad_ys.is_null()).then(|| tensors(&grad_ys, y_count, "grad_ys")).transpose()?;
        let (of, by) = (tensors(&ys, y_count, "ys")?, tensors(&xs, x_count, "xs")?);
        let found = ge::es::gradients(&of, &by, weights.as_deref())?;
        let builder = required(ys.get(y_count, "ys")?[0].and_then(Holder::builder), "ys")?;
        Ok(Rc::as_ptr(&builder.lend(Members::of(&builder, found))))
    })
}
