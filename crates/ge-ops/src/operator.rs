//! A row of a family's table: an operator's lowering, and what must be known of it beforehand.

use ge_ir::{AttrValue, Code, Format, Node};
use ge_prim::{Axes, Basis, Image, Lowering, Outputs, PortNames, Result, ValueId, fail};

/// An operator's meaning.
pub(crate) type Rule = fn(&mut Lowering) -> Result<Outputs>;

#[derive(Clone, Copy)]
pub(crate) struct Operator {
    pub name: &'static str,
    /// The same operator under another name, perhaps with attributes in place of constant inputs.
    pub twin: Option<&'static str>,
    pub rule: Rule,
    pub has_effect: bool,
    pub takes_codes: bool,
    /// The inputs that it overwrites, whether or not it has outputs named like them.
    pub state: PortNames,
    axes: AxesOf,
}

#[derive(Clone, Copy)]
enum AxesOf {
    Every(Axes),
    Each(fn(&Node) -> Axes),
    /// An image whose attribute `data_format` gives its own layout.
    Formatted(Image),
}

/// An operator without effects, through which no layout passes.
pub(crate) const fn op(name: &'static str, rule: Rule) -> Operator {
    Operator {
        name,
        twin: None,
        rule,
        has_effect: false,
        takes_codes: false,
        state: &[],
        axes: AxesOf::Every(Axes::Changed),
    }
}

impl Operator {
    pub const fn twin(self, name: &'static str) -> Self {
        Self { twin: Some(name), ..self }
    }

    /// It runs even if nothing reads its results.
    pub const fn with_effect(self) -> Self {
        Self { has_effect: true, ..self }
    }

    /// It takes the 4-bit and 8-bit types that are only stored, moved and cast.
    pub const fn with_codes(self) -> Self {
        Self { takes_codes: true, ..self }
    }

    pub const fn writes(self, state: PortNames) -> Self {
        Self { state, ..self }
    }

    pub const fn with_axes(self, axes: Axes) -> Self {
        Self { axes: AxesOf::Every(axes), ..self }
    }

    pub const fn with_axes_of(self, axes: fn(&Node) -> Axes) -> Self {
        Self { axes: AxesOf::Each(axes), ..self }
    }

    pub const fn elementwise(self) -> Self {
        self.with_axes(Axes::Broadcast(&[]))
    }

    /// The first output has the axes of these ports.
    pub const fn keeps(self, ports: PortNames) -> Self {
        self.with_axes(Axes::Kept(ports))
    }

    /// `x` has a channel axis, and is in the layout `usual` unless a label reaches it.
    pub const fn image(self, usual: Format) -> Self {
        let image = Image { ports: &["x"], own: usual, basis: Basis::Convention, ..FORMATTED };
        self.with_axes(Axes::Image(image))
    }

    /// `x` has a channel axis, and is in `data_format` unless a label reaches it.
    pub const fn formatted(self) -> Self {
        self.formatted_as(FORMATTED)
    }

    /// At its default, `data_format` has the weight `image.basis`, and yields to any `image.own`.
    pub const fn formatted_as(self, image: Image) -> Self {
        Self { axes: AxesOf::Formatted(image), ..self }
    }

    /// Of an operator on images: its results have one value a channel.
    pub const fn giving_vectors(mut self) -> Self {
        if let AxesOf::Every(Axes::Image(image)) | AxesOf::Formatted(image) = &mut self.axes {
            image.gives_vectors = true;
        }
        self
    }

    pub fn axes(&self, node: &Node) -> Axes {
        let image = match self.axes {
            AxesOf::Every(axes) => return axes,
            AxesOf::Each(axes) => return axes(node),
            AxesOf::Formatted(image) => image,
        };
        let format = |value: Option<&AttrValue>| match value? {
            AttrValue::String(name) => Format::from_name(name).filter(|f| f.is_image()),
            _ => None,
        };
        let declared = crate::prototype(&node.op_type).and_then(|def| def.attr("data_format"));
        let default = format(declared.and_then(|attr| attr.default.as_ref()));
        let given = node.attr("data_format").map_or(default, |value| format(Some(value)));
        Axes::Image(match given {
            Some(own) if own.with_rank(4) != default.and_then(|format| format.with_rank(4)) => {
                Image { own, basis: Basis::Chosen, ..image }
            }
            _ if image.own != Format::ND => image,
            own => Image { own: own.unwrap_or(Format::ND), ..image },
        })
    }
}

/// What most operators with a `data_format` pass to [`Operator::formatted_as`].
pub(crate) const FORMATTED: Image = Image {
    ports: &["x"],
    own: Format::ND,
    basis: Basis::Default,
    filter: None,
    gives_vectors: false,
};

pub(crate) trait Apply {
    /// The outputs of a built-in operator on these values. A dynamic input repeats its name.
    fn apply(
        &mut self,
        op_type: &str,
        inputs: &[(&str, ValueId)],
        attrs: &[(&str, AttrValue)],
    ) -> Result<Outputs>;
}

impl Apply for Lowering<'_> {
    fn apply(
        &mut self,
        op_type: &str,
        inputs: &[(&str, ValueId)],
        attrs: &[(&str, AttrValue)],
    ) -> Result<Outputs> {
        let (Some(def), Some(row)) = (crate::prototype(op_type), crate::row(op_type)) else {
            return fail(Code::Internal, format!("there is no built-in operator {op_type}"));
        };
        debug_assert!(inputs.iter().all(|(name, _)| def.input(name).is_some()), "{inputs:?}");
        debug_assert!(attrs.iter().all(|(name, _)| def.attr(name).is_some()), "{attrs:?}");
        self.lower_as(def, inputs, attrs.iter().cloned().collect(), row.rule)
    }
}
