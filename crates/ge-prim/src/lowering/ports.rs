//! Matching a node's ports to its lowering's prototype, and reading its inputs.

use std::ops::Range;

use ge_ir::{Code, DataType, Format, InputPort, Outlet, PortKind, TensorDesc, TypeSet};
use smallvec::SmallVec;

use super::{Lowering, Surroundings};
use crate::layouts::Reading;
use crate::schedule::{dereferenced, forwards_reference, overwritten_output};
use crate::{Axes, Dim, Halt, Image, Result, ValueId, fail};

impl<'a> Lowering<'a> {
    /// A required input.
    pub fn input(&mut self, name: &str) -> Result<ValueId> {
        let missing = || fail(Code::MissingInput, format!("the input `{name}` is not connected"));
        self.optional_input(name)?.map_or_else(missing, Ok)
    }

    /// Several required inputs.
    pub fn inputs<const N: usize>(&mut self, names: [&str; N]) -> Result<[ValueId; N]> {
        let mut values = [ValueId::from_index(0); N];
        for (value, name) in values.iter_mut().zip(names) {
            *value = self.input(name)?;
        }
        Ok(values)
    }

    pub fn optional_input(&mut self, name: &str) -> Result<Option<ValueId>> {
        if let Some(value) = self.given(name).next() {
            return self.admit(name, value).map(Some);
        }
        self.source(name).map(|source| self.read(name, source)).transpose()
    }

    /// As [`input`](Self::input), but it may hold integers although its port lists only floats.
    pub fn numeric_input(&mut self, name: &str) -> Result<ValueId> {
        let Some(source) = self.source(name) else { return self.input(name) };
        let value = self.frame.read(self.trace, self.scope, source)?;
        if self.data_type(value).is_integer() { Ok(value) } else { self.input(name) }
    }

    pub fn has_input(&self, name: &str) -> bool {
        self.given(name).next().is_some() || self.source(name).is_some()
    }

    fn given(&self, name: &str) -> impl Iterator<Item = ValueId> {
        self.given.iter().filter(move |(port, _)| *port == name).map(|&(_, value)| value)
    }

    /// The members of a dynamic input.
    pub fn dynamic_input(&mut self, name: &str) -> Result<Vec<ValueId>> {
        if self.id.is_none() || self.given(name).next().is_some() {
            return self.given(name).map(|value| self.admit(name, value)).collect();
        }
        self.ports(name)
            .map(|port| match port.source() {
                Some(source) => self.read(name, source),
                None => {
                    fail(Code::MissingInput, format!("`{}` is not connected", port.full_name()))
                }
            })
            .collect()
    }

    /// Every connected input, in order.
    pub fn all_inputs(&mut self) -> Result<Vec<ValueId>> {
        let connected =
            self.node.inputs().iter().filter_map(|port| Some((&port.name, port.source()?)));
        connected.map(|(name, source)| self.read(name, source)).collect()
    }

    /// As [`input`](Self::input), but none for a variable that has no value yet.
    pub fn target(&mut self, name: &str) -> Result<Option<ValueId>> {
        let read = |source| dereferenced(self.scope.graph, &self.frame.places, source);
        match self.source(name).map(|source| &self.scope.graph[read(source).node]) {
            Some(node) if node.is_variable() => Ok(self.trace.variable(self.scope, node)),
            _ => self.input(name).map(Some),
        }
    }

    /// An input that the node only passes on. A reference is not read, since its readers go to the
    /// variable, which may have no value yet; a mere stand-in is returned for it.
    pub fn forwarded(&mut self, name: &str) -> Result<ValueId> {
        match forwards_reference(self.node) && self.is_fed_by_a_place(name) {
            true => self.scalar(0.0, DataType::Bool),
            false => self.input(name),
        }
    }

    /// Whether the tensor at an input [is writable](Self::is_writable).
    pub fn is_fed_by_a_place(&self, name: &str) -> bool {
        self.source(name).is_some_and(|source| self.is_writable(source))
    }

    /// Whether overwriting this tensor changes a variable or a `RefData`.
    pub fn is_writable(&self, source: Outlet) -> bool {
        self.frame.places.contains_key(&source)
    }

    /// Whether the node is in a subgraph that is being inlined. A composed operator's body is none.
    pub fn is_in_subgraph(&self) -> bool {
        self.scope.depth > 0 && !std::ptr::eq(self.scope.root, self.scope.graph)
    }

    /// The tensors that feed the members of an input.
    pub fn sources(&self, name: &str) -> Vec<Outlet> {
        self.ports(name).filter_map(InputPort::source).collect()
    }

    /// The tensor that feeds an input.
    pub fn source(&self, name: &str) -> Option<Outlet> {
        self.ports(name).find_map(InputPort::source)
    }

    /// Refuses the inputs, by name, if they are connected.
    pub fn require_absent(&self, names: &[&str]) -> Result<()> {
        match names.iter().find(|name| self.has_input(name)) {
            Some(name) => {
                fail(Code::Unsupported, format!("the input `{name}` cannot be used here"))
            }
            None => Ok(()),
        }
    }

    /// The layout in which an operator with a channel axis reads its data.
    pub fn layout(&mut self) -> Result<Format> {
        let (image, reading) = self.reading()?;
        let mut rank = None;
        if reading.is_doubtful() {
            let data = self.input(image.ports[0])?;
            rank = Some(self.rank(data)?);
        }
        Ok(reading.data(image, rank)?)
    }

    /// The layout of a convolution's `filter`.
    pub fn filter_layout(&mut self) -> Result<Format> {
        let ((image, reading), data) = (self.reading()?, self.layout()?);
        Ok(reading.filter(image, data)?)
    }

    /// The layout that reaches each connected input, given their values, or `ND`.
    pub fn input_layouts(&self, values: &[ValueId]) -> Vec<Format> {
        let ports =
            self.node.inputs().iter().enumerate().filter(|(_, port)| port.source().is_some());
        let layout = |((port, _), &value)| {
            let (Surroundings { layouts, graph, .. }, rank) = (self.scope, self.rank(value).ok());
            self.id.map_or(Format::ND, |id| layouts.of_input(graph, id.input(port), rank))
        };
        ports.zip(values).map(layout).collect()
    }

    /// What the node's operator says of its channel axis.
    pub fn image(&self) -> Result<Image> {
        match self.scope.operators.axes(self.node) {
            Axes::Image(image) => Ok(image),
            _ => fail(Code::Internal, format!("{} declares no channel axis", self.def.op_type)),
        }
    }

    fn reading(&self) -> Result<(Image, Reading)> {
        let reading = self.id.map(|id| self.scope.layouts.reading(self.scope.graph, id));
        Ok((self.image()?, reading.unwrap_or_default()))
    }

    /// The prototype by which the node is read.
    pub fn prototype(&self) -> &'a ge_ir::OpDef {
        self.def
    }

    /// The type of a tensor that the node reads; `Undefined` if it has no value.
    pub fn data_type_at(&mut self, source: Outlet) -> DataType {
        let value = self.frame.read(self.trace, self.scope, source);
        value.map_or(DataType::Undefined, |value| self.data_type(value))
    }

    /// The shape of a tensor that comes before the node.
    pub fn shape_at(&mut self, source: Outlet) -> Result<Vec<Dim>> {
        self.frame.read(self.trace, self.scope, source).and_then(|value| self.shape(value))
    }

    /// Gives a constant that the node reads another value.
    pub fn replace_constant(&mut self, source: Outlet, tensor: ge_ir::Tensor) {
        let value = self.constant(tensor);
        self.frame.values.insert(source, value);
    }

    /// The descriptor declared on an output, by position.
    pub fn declared_output(&self, port: usize) -> Option<&'a TensorDesc> {
        self.node.outputs().get(port)?.desc.as_deref()
    }

    /// The node's number of outputs, members of dynamic ones included.
    pub fn output_count(&self) -> usize {
        self.node.outputs().len()
    }

    fn read(&mut self, name: &str, source: Outlet) -> Result<ValueId> {
        let value = self.frame.read(self.trace, self.scope, self.current(name, source))?;
        self.admit(name, value)
    }

    /// An input that the node writes is read from its holder, which may have changed again since
    /// the write whose result is `source`.
    fn current(&self, name: &str, source: Outlet) -> Outlet {
        let is_written = |(at, port): (usize, &InputPort)| {
            (port.name.as_str(), port.source()) == (name, Some(source))
                && (overwritten_output(self.node, at).is_some()
                    || self.scope.operators.may_write(self.node, at))
        };
        let holder = self.frame.places.get(&source).map(|place| place.output(0));
        let is_stale = |&holder: &Outlet| {
            holder != source && self.node.inputs().iter().enumerate().any(is_written)
        };
        holder.filter(is_stale).unwrap_or(source)
    }

    fn admit(&self, name: &str, value: ValueId) -> Result<ValueId> {
        let listed = self.def.input(name).map_or(TypeSet::EMPTY, |port| port.types);
        let real = listed.intersection(TypeSet::REAL);
        match self.data_type(value) {
            DataType::Undefined => Err(Halt::Unknown),
            found if found.is_coded() && self.scope.operators.takes_codes(self.node) => Ok(value),
            found if found.is_coded() => fail(
                Code::Unsupported,
                format!("`{name}` is {found}, which cannot be computed here: cast it first"),
            ),
            found if !found.is_runnable() => fail(
                Code::Unsupported,
                format!("`{name}` is {found}, which cannot be computed here"),
            ),
            _ if !real.is_empty() && real.is_subset(TypeSet::FLOATS) => {
                let is_real = listed.intersection(TypeSet::COMPLEX).is_empty();
                let allowed = if is_real { TypeSet::FLOATS } else { TypeSet::FLOATS_OR_COMPLEX };
                self.require_type(value, allowed, name).map(|_| value)
            }
            _ => Ok(value),
        }
    }

    /// Ports match by name or, where a file gave no names, by position.
    fn ports<'n>(&self, name: &'n str) -> impl Iterator<Item = &'a InputPort> + use<'a, 'n> {
        let inputs = self.node.inputs();
        let named = inputs.first().is_some_and(|port| !port.name.is_empty());
        let range = if named { 0..inputs.len() } else { self.positions_of(name) };
        inputs
            .iter()
            .take(range.end)
            .skip(range.start)
            .filter(move |port| !named || port.name == name)
    }

    fn positions_of(&self, name: &str) -> Range<usize> {
        let dynamic = self.def.inputs.iter().filter(|port| port.kind == PortKind::Dynamic).count();
        let members = (self.node.inputs().len() + dynamic).saturating_sub(self.def.inputs.len());
        let mut start = 0;
        for port in &self.def.inputs {
            let width = if port.kind == PortKind::Dynamic { members / dynamic } else { 1 };
            if port.name == name {
                return start..start + width;
            }
            start += width;
        }
        0..0
    }

    /// A header may restate an operator with more than the lowering knows. Using that is refused.
    pub(super) fn refuse_foreign_parts(&self) -> Result<()> {
        let op_type = &self.def.op_type;
        for port in self.node.inputs() {
            if port.source().is_some()
                && !port.name.is_empty()
                && self.def.input(&port.name).is_none()
            {
                let message = format!("the {op_type} that runs here has no input `{}`", port.name);
                return fail(Code::Unsupported, message);
            }
        }
        let restated = self.node.def.as_deref().filter(|&def| !std::ptr::eq(def, self.def));
        for attr in restated.iter().flat_map(|def| &def.attrs) {
            if self.def.attr(&attr.name).is_none()
                && self.node.attr(&attr.name) != attr.default.as_ref()
            {
                let message =
                    format!("the {op_type} that runs here has no attribute `{}`", attr.name);
                return fail(Code::Unsupported, message);
            }
        }
        Ok(())
    }

    /// The results in the order of the node's own outputs; none for an unused output that only a
    /// restated prototype has.
    pub(super) fn arrange(&self, results: &[ValueId]) -> Result<SmallVec<[Option<ValueId>; 4]>> {
        let (ports, op_type) = (self.node.outputs(), &self.def.op_type);
        if self.def.outputs.iter().any(|port| port.kind == PortKind::Dynamic) {
            if ports.len() != results.len() {
                let (given, taken) = (results.len(), ports.len());
                let message = format!(
                    "{op_type} gives {given} results here, but the node has {taken} outputs"
                );
                return fail(Code::BadAttribute, message);
            }
            return Ok(results.iter().copied().map(Some).collect());
        }
        let named = |name: &str| self.def.outputs.iter().position(|port| port.name == name);
        let by_name = ports.iter().any(|port| named(&port.name).is_some());
        let arranged = ports.iter().enumerate().map(|(i, port)| {
            let position = if by_name { named(&port.name) } else { Some(i) };
            match position.and_then(|position| results.get(position)) {
                None if !port.consumers().is_empty() => fail(
                    Code::Unsupported,
                    format!("the {op_type} that runs here has no output {i}, `{}`", port.name),
                ),
                result => Ok(result.copied()),
            }
        });
        arranged.collect()
    }

    /// The data type of an output whose rank is unknown.
    pub(crate) fn fallback_type(&mut self, output: usize) -> DataType {
        if let Some(stated) = self.output_types.get(output).or(self.output_types.last()) {
            return *stated;
        }
        let def = self.def;
        let Some(port) = def.outputs.get(output).or(def.outputs.last()) else {
            return DataType::Undefined;
        };
        let candidates =
            def.inputs.iter().filter(|input| input.types == port.types).chain(&def.inputs);
        let source = candidates.into_iter().find_map(|input| self.source(&input.name));
        let like = source.and_then(|source| self.frame.read(self.trace, self.scope, source).ok());
        let only = port.types.only().filter(|only| !only.is_float());
        only.or(like.map(|value| self.data_type(value)))
            .or(port.types.only())
            .unwrap_or(DataType::Undefined)
    }
}
