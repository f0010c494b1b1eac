//! `ge.es.gradients`.

use ge::{DataType, Tensor};
use pyo3::prelude::*;

use crate::error::{Error, Result, catch_panic};
use crate::tensor_holder::{self, TensorHolder};
use crate::{classes, operands};

pub fn register(m: &Bound<'_, PyModule>) -> PyResult<()> {
    m.add_function(wrap_pyfunction!(gradients, m)?)
}

#[pyfunction]
fn gradients(
    ys: &Bound<'_, PyAny>,
    xs: &Bound<'_, PyAny>,
    grad_ys: Option<Vec<Bound<'_, PyAny>>>,
) -> Result<Vec<TensorHolder>> {
    let (py, listed) = (ys.py(), classes::items("`ys`", ys)?);
    let ys =
        listed.iter().map(|y| tensor_holder::one("each of `ys`", y)).collect::<Result<Vec<_>>>()?;
    let xs = tensor_holder::list("`xs`", xs)?;
    let Some(first) = listed.first().and_then(|y| y.cast::<TensorHolder>().ok()) else {
        return Err(Error::invalid("`ys` needs at least one tensor"));
    };
    let (builder, owner) = (ys[0].builder(), first.get().owner.bind(py));
    let weight = |given: &Bound<'_, PyAny>| -> Result<ge::es::TensorHolder> {
        let value = match given.cast::<TensorHolder>() {
            Ok(tensor) => return Ok(tensor.get().inner.clone()),
            Err(_) if given.is_none() => Tensor::scalar(1f32),
            Err(_) => operands::tensor(given, Some(DataType::Float64))?,
        };
        Ok(builder.create_const(value)?)
    };
    let (found, constants) = builder.tentatively(|| -> Result<_> {
        let weights =
            grad_ys.map(|all| all.iter().map(weight).collect::<Result<Vec<_>>>()).transpose()?;
        Ok(catch_panic(|| ge::es::gradients(&ys, &xs, weights.as_deref()))?)
    });
    let found = found.inspect_err(|_| constants.withdraw())?;
    Ok(found.into_iter().map(|gradient| TensorHolder::new(gradient, owner)).collect())
}
