//! ONNX's loop as a `While`, which carries a tensor for each output that is stacked.

use ge_ir::{DataType, Extent, Outlet, Result, Shape, Tensor, TensorDesc};
use rustc_hash::FxHashMap;

use crate::onnx::import::builder::Subgraph;
use crate::onnx::import::call::OnnxNode;
use crate::onnx::import::declared;
use crate::onnx::proto::ValueInfoProto;

/// The bounds of a loop, and the values that it carries with what holds of them in every pass.
pub struct Passes {
    pub limit: Outlet,
    /// Whether there is a first pass, unless that is sure.
    pub starts: Option<Outlet>,
    pub carried: Vec<(Outlet, TensorDesc)>,
}

/// A loop's body. It takes the pass's number, the condition, `carried` and what it captures, and
/// gives the next condition, the next `carried`, and then items to stack.
struct Body {
    subgraph: Subgraph,
    carried: Vec<Outlet>,
    /// What holds of its inputs in every pass.
    inputs: Vec<TensorDesc>,
    /// Whether the condition stays true.
    is_counted: bool,
}

/// The type of the items of a stack, and their lengths as lists of one.
type ItemForm = (DataType, Vec<Outlet>);

/// A stack of no items, if the body declares their type. A length that it leaves open is 0.
fn declared_stack(output: &ValueInfoProto) -> Option<Tensor> {
    let desc = declared(output).ok()?;
    let lengths = desc.shape.extents().unwrap_or_default().iter().map(Extent::fixed);
    let shape: Vec<_> = [0].into_iter().chain(lengths.map(|length| length.unwrap_or(0))).collect();
    Tensor::from_bytes(desc.data_type, &shape, Vec::new().into()).ok()
}

impl Passes {
    /// `step` takes the pass's number, a true condition and the carried values. It gives the next
    /// condition unless that stays true, and the next values followed by the items that are `stacked`.
    pub fn emit(
        self,
        c: &OnnxNode,
        stacked: &[ValueInfoProto],
        step: impl FnOnce([Outlet; 2], &[Outlet]) -> Result<(Option<Outlet>, Vec<Outlet>)>,
    ) -> Result<Vec<Outlet>> {
        let (carried, descs): (Vec<_>, Vec<_>) = self.carried.into_iter().unzip();
        let own =
            [DataType::Int64, DataType::Bool].map(|own| TensorDesc::new(own, Shape::fixed(&[])));
        let (mut inputs, mut is_counted) = ([own.to_vec(), descs].concat(), false);
        let subgraph = c.subgraph(inputs.clone(), &[], |inputs| {
            let (goes_on, results) = step([inputs[0], inputs[1]], &inputs[2..])?;
            is_counted = goes_on.is_none();
            Ok([vec![goes_on.unwrap_or(inputs[1])], results].concat())
        })?;
        inputs.extend(subgraph.captures.iter().map(|&x| c.description(x)));
        let mut body = Body { subgraph, carried, inputs, is_counted };
        let starts = self.starts.map_or_else(|| c.bool(true), Ok)?;
        let Some(items) = body.item_forms(c)? else {
            return body.stacking_loop(c, [self.limit, starts], stacked);
        };
        let limit = match self.starts.filter(|_| is_counted) {
            Some(starts) => ge!(c, Mul(self.limit, c.cast(starts, DataType::Int64)?)),
            None => self.limit,
        };
        body.while_loop(c, [limit, starts], items)
    }
}

impl Body {
    /// None unless the type and the shape of every item can be told before the first pass.
    fn item_forms(&mut self, c: &OnnxNode) -> Result<Option<Vec<ItemForm>>> {
        let own = 2..2 + self.carried.len();
        if self.subgraph.graph.outputs.len() < own.end {
            return Ok(Some(Vec::new()));
        }
        // Each length of the first pass's inputs gets a name, by which it can be traced to an item.
        let (mut first, mut sources) = (self.inputs[..2].to_vec(), FxHashMap::default());
        for (k, &x) in self.carried.iter().chain(&self.subgraph.captures).enumerate() {
            let mut desc = c.description(x);
            if let Shape::Ranked(extents) = &mut desc.shape {
                for (axis, extent) in extents.iter_mut().enumerate() {
                    if *extent == Extent::Unknown {
                        *extent = Extent::from(format!("{k}:{axis}").as_str());
                    }
                    sources.entry(extent.to_string()).or_insert((x, axis as i64));
                }
            }
            first.push(desc);
        }
        let results = |body: &mut Subgraph, inputs: &[TensorDesc]| {
            c.reopen(body, inputs, |_, results| {
                Ok(Vec::from_iter(results[1..].iter().map(|&x| c.description(x))))
            })
        };
        let mut found = results(&mut self.subgraph, &first)?;
        // Unless the pass keeps the carried shapes, only what holds in every pass may be used.
        if found[..own.len()] != first[own.clone()] {
            first[own.clone()].clone_from_slice(&self.inputs[own.clone()]);
            found = results(&mut self.subgraph, &first)?;
        }
        let is_told = |desc: &TensorDesc| {
            let is_told = |extent: &Extent| {
                extent.fixed().is_some() || sources.contains_key(&extent.to_string())
            };
            desc.data_type != DataType::Undefined
                && desc.shape.extents().is_some_and(|all| all.iter().all(is_told))
        };
        let items = &found[own.len()..];
        if !items.iter().all(is_told) {
            return Ok(None);
        }
        let length = |extent: &Extent| match extent.fixed() {
            Some(length) => c.ints(&[length as i64]),
            None => {
                let (x, axis) = sources[&extent.to_string()];
                c.dim(x, [axis])
            }
        };
        let form = |item: &TensorDesc| {
            let lengths = item.shape.extents().unwrap_or_default().iter().map(length);
            Ok((item.data_type, lengths.collect::<Result<_>>()?))
        };
        items.iter().map(form).collect::<Result<_>>().map(Some)
    }

    /// The `While` carries the body's inputs, then the limit, then the stacks. With a known number of
    /// passes each item is written into its place, and otherwise it is appended.
    fn while_loop(
        mut self,
        c: &OnnxNode,
        [limit, starts]: [Outlet; 2],
        items: Vec<ItemForm>,
    ) -> Result<Vec<Outlet>> {
        let own = 2..2 + self.carried.len();
        let mut state =
            [vec![c.int(0)?, starts], self.carried, self.subgraph.captures.clone(), vec![limit]]
                .concat();
        let first_stack = state.len();
        for (data_type, lengths) in items {
            let count =
                if self.is_counted { c.flat(ge!(c, Maximum(limit, 0)))? } else { c.ints(&[0])? };
            let shape = c.concat([vec![count], lengths].concat(), 0)?;
            state.push(ge!(c, Fill(shape, c.cast(c.int(0)?, data_type)?)));
        }
        self.subgraph.pad_inputs(state.len())?;
        c.reopen(&mut self.subgraph, &[], |inputs, results| {
            let items = results.split_off(own.end - 1);
            results.insert(0, ge!(c, Add(inputs[0], 1)));
            results.extend(&inputs[own.end..first_stack]);
            for (item, &stack) in items.into_iter().zip(&inputs[first_stack..]) {
                results.push(match self.is_counted {
                    true => ge!(c, TensorScatterUpdate(stack, c.flat(inputs[0])?, item)),
                    false => c.concat(vec![stack, ge!(c, Unsqueeze(item), axes = [0])], 0)?,
                });
            }
            Ok(())
        })?;
        let test = c.subgraph(vec![TensorDesc::default(); state.len()], &[], |inputs| {
            let is_early = ge!(c, Less(inputs[0], inputs[first_stack - 1]));
            Ok(vec![if self.is_counted {
                is_early
            } else {
                ge!(c, LogicalAnd(is_early, inputs[1]))
            }])
        })?;
        let (count, graphs) = (state.len(), [("cond", test.graph), ("body", self.subgraph.graph)]);
        let results = c.emit_owner("While", vec![state.into()], graphs, count)?;
        Ok([&results[own], &results[first_stack..]].concat())
    }

    fn stacking_loop(
        self,
        c: &OnnxNode,
        bounds: [Outlet; 2],
        stacked: &[ValueInfoProto],
    ) -> Result<Vec<Outlet>> {
        let empty: Option<Vec<_>> = stacked.iter().map(declared_stack).collect();
        let empty = empty.into_iter().flatten().map(|stack| c.literal(stack));
        let Subgraph { graph, captures } = self.subgraph;
        let lists = [self.carried, captures, empty.collect::<Result<_>>()?];
        let args = bounds.map(Into::into).into_iter().chain(lists.map(Into::into)).collect();
        let results = graph.outputs.len() - 1;
        c.emit_owner("OnnxLoop", args, [("body", graph)], results)
    }
}
