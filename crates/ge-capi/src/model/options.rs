//! The options of a build that say what its inputs are. The others only tune an NPU.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ge::{DataType, Error, Format, Result, Shape};
use ge_ir::limits::MAX_RANK;
use ge_ir::{Graph, NodeId};

use super::{CHOICES, RANGES};
use crate::classes::assembly::{declare, declared};
use crate::error::invalid;

const LISTS: [&str; 3] = ["ge.dynamicBatchSize", "ge.dynamicImageSize", "ge.dynamicDims"];
const NO_LIMIT: i64 = -1;

/// The least and the greatest length of an axis.
type Range = [i64; 2];

struct Given<'a> {
    key: &'a str,
    text: &'a str,
}

impl Given<'_> {
    fn fault(&self, problem: impl std::fmt::Display) -> Error {
        invalid(format!("the option `{}` is {:?}, but {problem}", self.key, self.text))
    }

    fn number(&self, word: &str) -> Result<i64> {
        let number = word.trim().parse().ok().filter(|&number| number >= -1);
        number.ok_or_else(|| self.fault(format_args!("{:?} is not a size", word.trim())))
    }

    fn range(&self, word: &str) -> Result<Range> {
        let (least, most) = word.split_once('~').unwrap_or((word, word));
        match [self.number(least)?.max(0), self.number(most)?] {
            [least, most] if most != NO_LIMIT && most < least => {
                Err(self.fault(format_args!("the range {} is empty", word.trim())))
            }
            range => Ok(range),
        }
    }

    /// Reads `name:1,3;other:[1~8,3]`.
    fn shapes(&self, graph: &Graph) -> Result<Vec<(NodeId, Vec<Range>)>> {
        let entry = |entry: &str| {
            let (name, dims) =
                entry.rsplit_once(':').ok_or_else(|| self.fault("each shape needs a name"))?;
            let input = graph.find(name.trim()).filter(|&id| graph[id].is_input());
            let input = input
                .ok_or_else(|| self.fault(format_args!("no input is called {:?}", name.trim())))?;
            let dims = parts(dims.trim().trim_start_matches('[').trim_end_matches(']'), ',');
            match dims.map(|word| self.range(word)).collect::<Result<Vec<_>>>()? {
                ranges if ranges.len() > MAX_RANK => {
                    Err(self.fault(format_args!("{MAX_RANK} axes are the limit")))
                }
                ranges => Ok((input, ranges)),
            }
        };
        parts(self.text, ';').map(entry).collect()
    }

    /// For each choice, the lengths of the `open` axes of each input.
    fn choices(&self, open: &[usize]) -> Result<Vec<Vec<i64>>> {
        let choice = |text: &str| {
            let sizes =
                parts(text, ',').map(|word| self.number(word)).collect::<Result<Vec<_>>>()?;
            let fits = |count| open.iter().all(|&open| open == 0 || open == count);
            let open_axes: usize = open.iter().sum();
            let is_right = match self.key {
                "ge.dynamicImageSize" => sizes.len() == 2 && fits(2),
                "ge.dynamicDims" => sizes.len() == open_axes,
                _ => fits(1),
            };
            if !is_right || open_axes == 0 || sizes.contains(&-1) {
                return Err(self.fault(format_args!(
                    "{text:?} does not fit inputs with {open:?} sizes of -1"
                )));
            }
            Ok(sizes.into_iter().cycle().take(open_axes).collect())
        };
        parts(self.text, if self.key == LISTS[0] { ',' } else { ';' }).map(choice).collect()
    }
}

fn parts(text: &str, separator: char) -> impl Iterator<Item = &str> {
    text.split(separator).filter(|part| !part.trim().is_empty())
}

/// Gives the inputs their shapes and formats, and the graph the sizes that those may have.
pub fn apply(graph: &mut Graph, options: &BTreeMap<&str, &str>) -> Result<()> {
    let given =
        |key| Some(Given { key, text: options.get(key).filter(|text| !text.trim().is_empty())? });
    let (mut order, mut ranges) = (Vec::new(), BTreeMap::new());
    for option in ["input_shape", "input_shape_range"].into_iter().filter_map(given) {
        for (input, shape) in option.shapes(graph)? {
            order.extend(ranges.insert(input, shape).is_none().then_some(input));
        }
    }
    let format = given("input_format").map(|option| {
        let format = Format::from_name(&option.text.trim().to_ascii_uppercase());
        format.ok_or_else(|| option.fault("that is no format"))
    });
    let format = format.transpose()?.filter(|format| format.is_label());
    let inputs = graph.inputs();
    for &input in &inputs {
        let mut desc = declared(&graph[input]);
        match ranges.entry(input) {
            Entry::Occupied(given) => desc.shape = Shape::from_dims(&dims_of(given.get())),
            Entry::Vacant(place) => {
                let name = graph[input].name();
                desc.shape.extents().ok_or_else(|| {
                    invalid(format!("the input {name:?} needs a descriptor, or an `input_shape`"))
                })?;
                place.insert(desc.shape.dims().iter().map(|&dim| [dim.max(0), dim]).collect());
                order.push(input);
            }
        }
        desc.format = format.unwrap_or(desc.format);
        if desc.data_type == DataType::Undefined {
            desc.data_type = DataType::Float32;
        }
        declare(&mut graph[input], desc);
    }

    graph.attrs.remove(CHOICES);
    let all_ranges = inputs.iter().flat_map(|input| &ranges[input]);
    graph.attrs.set(RANGES, all_ranges.map(|range| range.to_vec()).collect::<Vec<_>>());
    let mut lists = LISTS.into_iter().filter_map(given);
    let Some(list) = lists.next() else { return Ok(()) };
    if let Some(other) = lists.next() {
        return Err(list.fault(format_args!("`{}` is given too", other.key)));
    }
    let open = |input| dims_of(&ranges[input]).into_iter().filter(|&dim| dim < 0).count();
    let whole = |sizes: Vec<i64>| {
        let mut sizes = sizes.into_iter();
        let mut fill = |dim| if dim < 0 { sizes.next().unwrap_or(dim) } else { dim };
        let mut shape = |input| Vec::from_iter(dims_of(&ranges[input]).into_iter().map(&mut fill));
        let shapes: BTreeMap<_, _> = order.iter().map(|input| (input, shape(input))).collect();
        Vec::from_iter(inputs.iter().flat_map(|input| shapes[input].clone()))
    };
    let choices = list.choices(&Vec::from_iter(order.iter().map(open)))?;
    graph.attrs.set(CHOICES, Vec::from_iter(choices.into_iter().map(whole)));
    Ok(())
}

fn dims_of(ranges: &[Range]) -> Vec<i64> {
    ranges.iter().map(|&[least, most]| if least == most { least } else { -1 }).collect()
}

/// A parser's options, which may give shapes and choose the outputs. Any that would change what
/// the graph computes in another way is refused.
pub fn apply_to_parsed(graph: &mut Graph, options: &BTreeMap<&str, &str>) -> Result<()> {
    for (&key, &text) in options.iter().filter(|(_, text)| !text.trim().is_empty()) {
        let option = Given { key, text };
        match key {
            "input_shape" => {
                for (input, ranges) in option.shapes(graph)? {
                    let mut desc = declared(&graph[input]);
                    desc.shape = Shape::from_dims(&dims_of(&ranges));
                    declare(&mut graph[input], desc);
                }
            }
            "out_nodes" => {
                let outputs = parts(text, ';').map(|name| graph.find_tensor(name.trim()));
                graph.outputs = outputs.collect::<Result<_, _>>()?;
            }
            "output" => graph.name = text.into(),
            "input_fp16_nodes" | "output_type" => {
                return Err(option.fault("types are not changed here"));
            }
            _ => {}
        }
    }
    Ok(())
}
