//! Stochastic dual coordinate ascent: one pass over a batch of examples, for a linear model.

mod losses;

use ge_ir::{Code, DataType, Diagnostic, Tensor, TypeSet, try_filled};
use ge_prim::{Dim, Lowering, Outputs, Result, Type, ValueId, fail};
use rustc_hash::FxHashMap;

use self::losses::Loss;
use crate::checks::Checks;
use crate::procedure::Procedures;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[op("SdcaOptimizerV2", sdca)];

/// An example's dual, its primal and dual losses, and its weight.
const STATE_WIDTH: usize = 4;

#[derive(Clone, Copy)]
struct Solver {
    loss: Loss,
    l1: f64,
    l2: f64,
    partitions: f64,
    sparse_groups: usize,
}

/// The members of a dynamic input, in that type. There must be `count`, if that is given.
fn members(
    cx: &mut Lowering,
    port: &str,
    data_type: DataType,
    count: Option<usize>,
) -> Result<Vec<ValueId>> {
    let given = cx.dynamic_input(port)?;
    if let Some(count) = count.filter(|&count| count != given.len()) {
        return fail(
            Code::ShapeMismatch,
            format!("`{port}` needs {count} tensors: got {}", given.len()),
        );
    }
    let allowed = if data_type.is_float() { TypeSet::FLOATS } else { TypeSet::INTEGERS };
    given
        .into_iter()
        .map(|x| cx.require_type(x, allowed, port).and_then(|_| cx.cast(x, data_type)))
        .collect()
}

/// The procedure takes the examples' weights, labels and state, then five tensors for each sparse
/// group and two for each dense one. A group's weights come last.
fn sdca(cx: &mut Lowering) -> Result<Outputs> {
    use DataType::{Float32, Int64};
    cx.output_types(&[Float32]);
    cx.require_defaults(&["adaptive"])?;
    let losses = [
        ("logistic_loss", Loss::Logistic),
        ("squared_loss", Loss::Squared),
        ("hinge_loss", Loss::Hinge(0.0)),
        ("smooth_hinge_loss", Loss::Hinge(1.0)),
        ("poisson_loss", Loss::Poisson),
    ];
    let (loss, l1, l2) = (cx.choice("loss_type", &losses)?, cx.attr("l1")?, cx.attr("l2")?);
    if !(l1 >= 0.0 && l2 > 0.0) {
        return fail(
            Code::BadAttribute,
            format!("`l2` must be positive, and `l1` not negative: got {l2} and {l1}"),
        );
    }
    let partitions = cx.int_within("num_loss_partitions", 1..=i64::MAX)? as f64;

    let [weights, labels, state] =
        cx.inputs(["example_weights", "example_labels", "example_state_data"])?;
    let [examples] = cx.dims(weights, "example_weights")?;
    cx.require_lengths(labels, std::slice::from_ref(&examples), "example_labels")?;
    cx.require_lengths(state, &[examples.clone(), Dim::from(STATE_WIDTH)], "example_state_data")?;
    let mut operands =
        vec![cx.cast(weights, Float32)?, cx.cast(labels, Float32)?, cx.cast(state, Float32)?];
    let mut results = vec![Type::new(Float32, [examples.clone(), STATE_WIDTH.into()]).into()];

    let sparse = members(cx, "sparse_weights", Float32, None)?;
    let ports = ["sparse_example_indices", "sparse_feature_indices", "sparse_indices"];
    let [rows, features, known] = ports.map(|port| members(cx, port, Int64, Some(sparse.len())));
    let (rows, features, known) = (rows?, features?, known?);
    let values = members(cx, "sparse_feature_values", Float32, None)?;
    cx.require_at_most(values.len(), sparse.len(), "`sparse_feature_values` has too many tensors")?;
    for (group, &weights) in sparse.iter().enumerate() {
        let (entries, length) =
            (cx.dims::<1>(rows[group], ports[0])?, cx.dims::<1>(weights, "sparse_weights")?);
        let values =
            values.get(group).map_or_else(|| cx.full(1.0, Float32, &entries), |&x| Ok(x))?;
        cx.require_lengths(features[group], &entries, ports[1])?;
        cx.require_lengths(values, &entries, "sparse_feature_values")?;
        cx.require_lengths(known[group], &length, ports[2])?;
        operands.extend([rows[group], features[group], values, known[group], weights]);
        results.push(Type::new(Float32, length).into());
    }
    let dense = members(cx, "dense_weights", Float32, None)?;
    for (features, &weights) in
        members(cx, "dense_features", Float32, Some(dense.len()))?.into_iter().zip(&dense)
    {
        let [length] = cx.dims(weights, "dense_weights")?;
        cx.require_lengths(features, &[examples.clone(), length.clone()], "dense_features")?;
        operands.extend([features, weights]);
        results.push(Type::new(Float32, [length]).into());
    }
    let solver = Solver { loss, l1, l2, partitions, sparse_groups: sparse.len() };
    Ok(cx.procedure(&operands, results, move |given| solver.run(given))?.into())
}

fn bad_value(message: String) -> Diagnostic {
    Diagnostic::new(Code::BadValue, message)
}

/// Features that share a vector of weights.
struct Group<'t> {
    weights: &'t Tensor,
    changes: Vec<f32>,
    /// The example, the position among the weights and the value of each feature, by example.
    entries: Vec<(usize, usize, f32)>,
    /// How many entries belong to the examples that are done.
    passed: usize,
}

impl<'t> Group<'t> {
    /// `place` gives the example and the position of the value of that number.
    fn new(
        values: &Tensor,
        weights: &'t Tensor,
        place: impl Fn(usize) -> ge_ir::Result<(usize, usize)>,
    ) -> ge_ir::Result<Self> {
        let mut entries = try_filled((0, 0, 0.0), values.len())?;
        for (number, (entry, &value)) in entries.iter_mut().zip(&*values.words::<f32>()).enumerate()
        {
            let (example, position) = place(number)?;
            *entry = (example, position, value);
        }
        entries.sort_unstable_by_key(|&(example, position, _)| (example, position));
        Ok(Self { weights, changes: try_filled(0.0, weights.len())?, entries, passed: 0 })
    }

    fn sparse(
        [rows, features, values, known, weights]: &'t [Tensor; 5],
        examples: usize,
    ) -> ge_ir::Result<Self> {
        let (rows, features, mut positions) =
            (rows.words::<i64>(), features.words::<i64>(), FxHashMap::default());
        positions
            .try_reserve(known.len())
            .map_err(|_| Diagnostic::out_of_memory(known.bytes().len()))?;
        positions.extend(known.words::<i64>().iter().copied().zip(0..));
        Self::new(values, weights, |number| {
            let (row, feature) = (rows[number], features[number]);
            let example = usize::try_from(row).ok().filter(|&row| row < examples);
            let outside = || {
                bad_value(format!("`sparse_example_indices` has {row}, for {examples} examples"))
            };
            let unknown = || bad_value(format!("feature {feature} is not in `sparse_indices`"));
            Ok((example.ok_or_else(outside)?, *positions.get(&feature).ok_or_else(unknown)?))
        })
    }

    fn dense([features, weights]: &'t [Tensor; 2]) -> ge_ir::Result<Self> {
        Self::new(features, weights, |number| Ok((number / weights.len(), number % weights.len())))
    }

    /// The positions and values of the next example's features.
    fn features(
        entries: &[(usize, usize, f32)],
        example: usize,
    ) -> impl Iterator<Item = (usize, f64)> {
        let own = entries.iter().take_while(move |entry| entry.0 == example);
        own.map(|&(_, position, value)| (position, value.into()))
    }
}

impl Solver {
    /// A weight as the L1 penalty leaves it.
    fn shrunk(self, weight: f64) -> f64 {
        (weight.abs() - self.l1 / self.l2).max(0.0).copysign(weight)
    }

    fn run(self, given: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
        let (weights, labels, old) =
            (given[0].words::<f32>(), given[1].words::<f32>(), given[2].words::<f32>());
        let (sparse, dense) = given[3..].split_at(5 * self.sparse_groups);
        let sparse = sparse.as_chunks().0.iter().map(|group| Group::sparse(group, weights.len()));
        let mut groups = sparse
            .chain(dense.as_chunks().0.iter().map(Group::dense))
            .collect::<ge_ir::Result<Vec<_>>>()?;
        let nominal: Vec<_> = groups.iter().map(|group| group.weights.words::<f32>()).collect();
        let mut state = try_filled(0f32, old.len())?;
        for (example, row) in state.chunks_mut(STATE_WIDTH).enumerate() {
            let (weight, dual) =
                (f64::from(weights[example]), f64::from(old[example * STATE_WIDTH]));
            let label = self.loss.label(labels[example].into()).ok_or_else(|| {
                bad_value(format!(
                    "`example_labels` has {}, which `loss_type` does not allow",
                    labels[example]
                ))
            })?;
            let (mut first_score, mut score, mut squares) = (0.0, 0.0, 0.0);
            for (group, nominal) in groups.iter().zip(&nominal) {
                for (at, value) in Group::features(&group.entries[group.passed..], example) {
                    let (first, change) = (f64::from(nominal[at]), f64::from(group.changes[at]));
                    first_score += value * self.shrunk(first);
                    score += value * self.shrunk(first + change * self.partitions);
                    squares += value * value;
                }
            }
            let next = self.loss.next_dual(
                dual,
                label,
                score,
                self.partitions * weight * squares / self.l2,
            );
            for group in &mut groups {
                for (at, value) in Group::features(&group.entries[group.passed..], example) {
                    group.changes[at] += (value * (next - dual) * weight / self.l2) as f32;
                    group.passed += 1;
                }
            }
            let losses = [self.loss.primal(first_score, label), self.loss.dual(dual, label)];
            row.copy_from_slice(
                &[next, losses[0] * weight, losses[1] * weight, weight].map(|x| x as f32),
            );
        }
        let changes = groups.into_iter().map(|group| Tensor::vector(group.changes));
        Ok([Tensor::new(given[2].shape(), state)?].into_iter().chain(changes).collect())
    }
}
