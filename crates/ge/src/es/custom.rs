//! Operators that a program defines: compositions of other operators, and kernels.

use std::cell::Cell;
use std::sync::Arc;

use ge_ir::limits::MAX_NESTING;
use ge_ir::{
    AttrValue, Code, DataType, Diagnostic, Graph, Node, OpDef, Outlet, PortKind, Shape, Tensor,
    TensorDesc,
};
use ge_prim::{Halt, HostCall, Lowering, Outputs, Region, Sketch, ValueId, fail, is_written};

use super::{GraphBuilder, InputSpec, InputType, Locator, Site, TensorHolder, scope};
use crate::operators::{Expansion, Meaning, Operators, Outline};
use crate::{Result, invalid, operators};

/// What a custom operator is called with: a `T` for each input, and the node's attributes.
pub struct Arguments<'a, T> {
    usage: &'a Usage,
    values: &'a [T],
}

/// How one node uses its prototype.
struct Usage {
    def: Arc<OpDef>,
    node: Node,
    /// How many tensors each input of the prototype has.
    sizes: Vec<usize>,
}

impl<'a, T> Arguments<'a, T> {
    /// A required input.
    pub fn input(&self, name: &str) -> Result<&'a T> {
        let op = &self.usage.def.op_type;
        self.optional_input(name).ok_or_else(|| invalid(format!("{op} has no input `{name}`")))
    }

    /// An input, if it was given.
    pub fn optional_input(&self, name: &str) -> Option<&'a T> {
        self.dynamic_input(name).first()
    }

    /// The members of a dynamic input.
    pub fn dynamic_input(&self, name: &str) -> &'a [T] {
        let Usage { def, sizes, .. } = self.usage;
        let position = def.inputs.iter().position(|port| port.name == name);
        position.map_or(&[], |i| &self.values[sizes[..i].iter().sum()..][..sizes[i]])
    }

    /// An attribute as set or, failing that, the prototype's default.
    pub fn attr(&self, name: &str) -> Option<&'a AttrValue> {
        let Usage { def, node, .. } = self.usage;
        node.attr(name).or_else(|| def.attr(name)?.default.as_ref())
    }

    /// How many tensors an output stands for: one, unless it is dynamic.
    pub fn output_count(&self, name: &str) -> usize {
        self.usage.node.outputs().iter().filter(|port| port.name == name).count()
    }

    /// The operator's prototype.
    pub fn prototype(&self) -> &'a OpDef {
        &self.usage.def
    }
}

impl Usage {
    fn of(cx: &mut Lowering, def: &Arc<OpDef>) -> ge_prim::Result<(Self, Vec<ValueId>)> {
        let (mut sizes, mut operands) = (Vec::new(), Vec::new());
        for port in &def.inputs {
            let members = match port.kind {
                PortKind::Required => vec![cx.input(&port.name)?],
                PortKind::Optional => Vec::from_iter(cx.optional_input(&port.name)?),
                PortKind::Dynamic => cx.dynamic_input(&port.name)?,
            };
            for &member in &members {
                if cx.data_type(member) == DataType::Undefined {
                    return Err(Halt::Unknown);
                } else if !port.types.is_empty() {
                    cx.require_type(member, port.types, &port.name)?;
                }
            }
            sizes.push(members.len());
            operands.extend(members);
        }
        Ok((Self { def: def.clone(), node: cx.node().clone(), sizes }, operands))
    }

    /// Before any type is known: each connected input is an image of a type that its port takes.
    fn with_images(node: &Node, def: &Arc<OpDef>) -> (Self, Vec<TensorDesc>) {
        let (usage, mut descs) = (Self::of_node(node, def), Vec::new());
        for (port, members) in def.inputs.iter().zip(&usage.sizes) {
            let listed =
                port.types.iter().next().filter(|_| !port.types.contains(DataType::Float32));
            let image =
                TensorDesc::new(listed.unwrap_or(DataType::Float32), Shape::from_dims(&[-1; 4]));
            descs.resize(descs.len() + members, image);
        }
        (usage, descs)
    }

    fn of_node(node: &Node, def: &Arc<OpDef>) -> Self {
        let connected = || node.inputs().iter().filter(|input| input.source().is_some());
        let sizes =
            def.inputs.iter().map(|port| connected().filter(|x| x.name == port.name).count());
        Self { def: def.clone(), node: node.clone(), sizes: sizes.collect() }
    }

    fn with<'a, T>(&'a self, values: &'a [T]) -> Arguments<'a, T> {
        Arguments { usage: self, values }
    }

    /// The results of the user's function, or its error laid at this node.
    fn results<T>(&self, role: &str, results: Result<Vec<T>>) -> ge_ir::Result<Vec<T>> {
        self.counted(role, results, self.node.outputs().len())
    }

    fn counted<T>(
        &self,
        role: &str,
        results: Result<Vec<T>>,
        wanted: usize,
    ) -> ge_ir::Result<Vec<T>> {
        let op = &self.def.op_type;
        let results = results.map_err(|error| {
            let unexplained = || Diagnostic::new(Code::Custom, "it gave no reason");
            let mut problem = error.0.into_iter().next().unwrap_or_else(unexplained);
            if problem.origin.is_none() && problem.code != Code::Interrupted {
                problem.code = Code::Custom;
                problem.message = format!("the {role} of {op} failed: {}", problem.message);
            }
            problem
        })?;
        if results.len() != wanted {
            let found = results.len();
            let message = format!("the {role} of {op} returned {found} results, expected {wanted}");
            return Err(Diagnostic::new(Code::Custom, message));
        }
        Ok(results)
    }
}

fn is_open(descs: &[TensorDesc]) -> bool {
    descs.iter().any(|desc| desc.shape.lengths().is_none())
}

/// Whether the user's function failed, and was not merely interrupted.
fn is_fault<T>(outcome: &Result<T>) -> bool {
    outcome.as_ref().is_err_and(|error| error.code() != Some(Code::Interrupted))
}

/// Defines the operator in the `REG_OP` text `prototype` as a composition of other operators.
///
/// `body` is called whenever the operator is inferred or compiled, with a builder of its own. What it
/// builds is inlined, so it is inferred, folded and fused like a built-in operator. It may write an input
/// that a variable or a `RefData` feeds.
///
/// ```
/// use ge::es::{GraphBuilder, InputSpec, NodeSpec, custom_op};
///
/// let twice = custom_op(
///     "REG_OP(Twice).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL()).OP_END_FACTORY_REG(Twice)",
///     |_, arguments| Ok(vec![(arguments.input("x")? * 2)?]),
/// )?;
///
/// let builder = GraphBuilder::new("g");
/// let x = builder.create_input(0, InputSpec::named("x").shape([3]))?;
/// let y = NodeSpec::new(&twice).input(&x).add()?.tensor(0);
/// assert_eq!(y.shape()?.dims(), [3]);
/// # Ok::<(), ge::Error>(())
/// ```
pub fn custom_op(
    prototype: &str,
    body: impl Fn(&GraphBuilder, &Arguments<TensorHolder>) -> Result<Vec<TensorHolder>>
    + Send
    + Sync
    + 'static,
) -> Result<Arc<OpDef>> {
    let def = Arc::new(ge_opdef::parse_one(prototype)?);
    define_composition(&def, Site::of_caller, Box::new(body))?;
    Ok(def)
}

type ComposedBodies =
    dyn Fn(&GraphBuilder, &Arguments<TensorHolder>) -> Result<Vec<TensorHolder>> + Send + Sync;

/// As [`custom_op`], for a body in another language.
pub fn define_composition(
    def: &Arc<OpDef>,
    locator: Locator,
    body: Box<ComposedBodies>,
) -> Result<()> {
    let trace = Arc::new(move |usage: &Usage, descs: &[TensorDesc], kinds: &[InputType]| {
        let builder = GraphBuilder::with_locator(&usage.def.op_type, locator);
        let build = || {
            let inputs = descs.iter().zip(kinds).enumerate().map(|(index, (desc, &kind))| {
                builder.create_input(index, InputSpec::from(desc.clone()).input_type(kind))
            });
            body(&builder, &usage.with(&inputs.collect::<Result<Vec<_>>>()?))
        };
        nested(|| scope::outside(build)).map(|results| (builder.clone(), results))
    });
    let for_outline = trace.clone();
    let outline = move |node: &Node, def: &Arc<OpDef>| {
        let (usage, descs) = Usage::with_images(node, def);
        let (builder, results) =
            for_outline(&usage, &descs, &vec![InputType::Data; descs.len()]).ok()?;
        builder.build_with_outputs(&results.ok()?).ok().map(|graph| graph.ir())
    };
    let expand: Arc<Expansion> = Arc::new(move |cx: &mut Lowering, def: &Arc<OpDef>| {
        let (usage, operands) = Usage::of(cx, def)?;
        let sources = sources_of(cx, def);
        let kind = |&(_, source): &(_, Outlet)| match cx.is_writable(source) {
            true => InputType::RefData,
            false => InputType::Data,
        };
        let kinds: Vec<_> = sources.iter().map(kind).collect();
        let trace = |descs: &[TensorDesc]| trace(&usage, descs, &kinds);
        let laid_out = operands.iter().zip(cx.input_layouts(&operands));
        let mut descs: Vec<_> =
            laid_out.map(|(&x, format)| cx.desc(x).with_format(format)).collect();
        let (mut builder, mut results) = trace(&descs)?;
        // A body that has seen -1 for a size, or tripped over a name, gets the sizes of the run.
        if is_open(&descs) && (builder.has_shown_an_unknown_size() || is_fault(&results)) {
            for (desc, &operand) in descs.iter_mut().zip(&operands) {
                let sizes = cx.shape(operand)?.into_iter().map(|dim| cx.known(dim));
                desc.shape = Shape::from_dims(&sizes.collect::<ge_prim::Result<Vec<_>>>()?);
            }
            (builder, results) = trace(&descs)?;
        }
        let results = usage.results("body", results)?;
        let graph = builder.build_with_outputs(&results).map(|graph| graph.ir());
        Ok((graph.map_err(|mut error| error.0.remove(0))?, operands))
    });
    let expansion = Some(expand.clone());
    let rule = move |cx: &mut Lowering, def: &Arc<OpDef>| {
        let ((body, operands), sources) = (expand(cx, def)?, sources_of(cx, def));
        invoke_body(cx, body, &operands, &sources)
    };
    let outline: Option<Arc<Outline>> = Some(Arc::new(outline));
    operators::define(def, Meaning { rule: Arc::new(rule), outline, expansion, gradient: None })
}

/// The port and the tensor behind each operand.
fn sources_of<'d>(cx: &Lowering, def: &'d OpDef) -> Vec<(&'d str, Outlet)> {
    let ports = def.inputs.iter().map(|port| port.name.as_str());
    ports.flat_map(|port| cx.sources(port).into_iter().map(move |source| (port, source))).collect()
}

/// Runs a body, and passes its writes on: it also returns each `RefData` that it may have written.
fn invoke_body(
    cx: &mut Lowering,
    mut body: Arc<Graph>,
    operands: &[ValueId],
    sources: &[(&str, Outlet)],
) -> ge_prim::Result<Outputs> {
    let (mut written, count) = (Vec::new(), cx.output_count());
    for ((input, &(port, source)), &old) in body.inputs().into_iter().zip(sources).zip(operands) {
        if cx.is_writable(source) && is_written(&body, &body[input], &Operators) {
            Arc::make_mut(&mut body).outputs.push(input.output(0));
            written.push((source, old));
        } else if ge_ops::is_assigned(&body, &body[input]) {
            ge_ops::require_writable(cx, port, Some(source))?;
        }
    }
    let results = cx.invoke(&Region::Body(body), operands)?;
    let mut outputs = Outputs::from(results[..count].to_vec());
    for ((source, old), &new) in written.into_iter().zip(&results[count..]) {
        if new != old {
            outputs.overwrite(source, new);
        }
    }
    Ok(outputs)
}

thread_local! {
    /// How many bodies are being built: one that asks for a type builds those of its operators.
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Stays set until the outermost body ends, so that none of them tries again.
    static TOO_DEEP: Cell<bool> = const { Cell::new(false) };
}

/// Builds one body, unless bodies nest without end.
fn nested<T>(build: impl FnOnce() -> T) -> ge_prim::Result<T> {
    struct Level(usize);

    impl Drop for Level {
        fn drop(&mut self) {
            DEPTH.set(self.0);
        }
    }

    let outer = Level(DEPTH.replace(DEPTH.get() + 1));
    TOO_DEEP.set(outer.0 >= MAX_NESTING || (outer.0 > 0 && TOO_DEEP.get()));
    match (!TOO_DEEP.get()).then(build) {
        Some(built) if !TOO_DEEP.get() => Ok(built),
        _ => fail(Code::Limit, format!("composed operators nest past the limit of {MAX_NESTING}")),
    }
}

/// Defines the operator in the `REG_OP` text `prototype` by a function on tensors.
///
/// `infer` gives the outputs' types and shapes. It is called before a run, when a size may still be
/// unknown, and at each run, whose results must then fit what it says.
///
/// ```
/// use ge::Tensor;
/// use ge::es::custom_kernel;
///
/// let reverse = custom_kernel(
///     "REG_OP(Backwards)
///          .INPUT(x, TensorType({DT_FLOAT}))
///          .OUTPUT(y, TensorType({DT_FLOAT}))
///          .OP_END_FACTORY_REG(Backwards)",
///     |descs| Ok(vec![descs.input("x")?.clone()]),
///     |tensors| {
///         let x = tensors.input("x")?;
///         let values = x.values::<f32>().unwrap_or_default();
///         Ok(vec![Tensor::new(x.shape(), values.iter().rev().copied().collect())?])
///     },
/// )?;
/// assert_eq!(reverse.op_type, "Backwards");
/// # Ok::<(), ge::Error>(())
/// ```
pub fn custom_kernel(
    prototype: &str,
    infer: impl Fn(&Arguments<TensorDesc>) -> Result<Vec<TensorDesc>> + Send + Sync + 'static,
    run: impl Fn(&Arguments<Tensor>) -> Result<Vec<Tensor>> + Send + Sync + 'static,
) -> Result<Arc<OpDef>> {
    let def = Arc::new(ge_opdef::parse_one(prototype)?);
    define_kernel(&def, Arc::new(infer), Arc::new(run))?;
    Ok(def)
}

/// Gives a [`custom_kernel`] a derivative, for [`gradients`](super::gradients()).
///
/// `gradient` takes the node's arguments, its outputs, and the gradient of each output. It adds
/// operators, and returns for each input tensor its gradient, or `None` for zeros.
///
/// ```
/// use ge::es::{all::ReverseV2, custom_gradient, custom_kernel};
/// # let backwards = custom_kernel(
/// #     "REG_OP(Backwards).INPUT(x, TensorType::ALL()).OUTPUT(y, TensorType::ALL()).OP_END_FACTORY_REG(Backwards)",
/// #     |descs| Ok(vec![descs.input("x")?.clone()]),
/// #     |tensors| Ok(vec![tensors.input("x")?.clone()]),
/// # )?;
///
/// custom_gradient(&backwards, |_, _, grads| Ok(vec![Some(ReverseV2(&grads[0], [0]).build()?)]))?;
/// # Ok::<(), ge::Error>(())
/// ```
pub fn custom_gradient(
    kernel: &Arc<OpDef>,
    gradient: impl Fn(
        &Arguments<TensorHolder>,
        &[TensorHolder],
        &[TensorHolder],
    ) -> Result<Vec<Option<TensorHolder>>>
    + Send
    + Sync
    + 'static,
) -> Result<()> {
    let rule = move |node: &Node,
                     def: &Arc<OpDef>,
                     [inputs, outputs, grads]: [&[TensorHolder]; 3]| {
        let usage = Usage::of_node(node, def);
        let found = gradient(&usage.with(inputs), outputs, grads);
        Ok(usage.counted("gradient", found, inputs.len()).map_err(|problem| problem.at(node))?)
    };
    operators::define_gradient(kernel, Arc::new(rule))
}

type UserFunction<T> = Arc<dyn Fn(&Arguments<T>) -> Result<Vec<T>> + Send + Sync>;

/// As [`custom_kernel`], for a prototype that is already parsed.
pub fn define_kernel(
    def: &Arc<OpDef>,
    infer: UserFunction<TensorDesc>,
    run: UserFunction<Tensor>,
) -> Result<()> {
    let rule = move |cx: &mut Lowering, def: &Arc<OpDef>| {
        let (usage, operands) = Usage::of(cx, def)?;
        let kernel = UserKernel { usage, infer: infer.clone(), run: run.clone() };
        let mut results = vec![Sketch::from(DataType::Undefined); cx.output_count()];
        if !cx.is_running() {
            let descs: Vec<_> = operands.iter().map(|&operand| cx.desc(operand)).collect();
            let promised = infer(&kernel.usage.with(&descs));
            // A function that trips over a size that is not yet known is not at fault.
            if is_open(&descs) && is_fault(&promised) {
                return Err(Halt::Unknown);
            }
            let promised = kernel.usage.results("shape function", promised)?;
            results = promised.iter().map(Sketch::from).collect();
            // Without the ranks, only the types can be trusted.
            if descs.iter().any(|desc| desc.shape.extents().is_none()) {
                results.iter_mut().for_each(|result| result.dims = None);
            }
        }
        Ok(Outputs::from(cx.call(HostCall::Kernel(Arc::new(kernel)), &operands, results)?))
    };
    operators::define(
        def,
        Meaning { rule: Arc::new(rule), outline: None, expansion: None, gradient: None },
    )
}

struct UserKernel {
    usage: Usage,
    infer: UserFunction<TensorDesc>,
    run: UserFunction<Tensor>,
}

impl ge_prim::Kernel for UserKernel {
    fn run(&self, inputs: &[Tensor]) -> ge_ir::Result<Vec<Tensor>> {
        let Usage { def, node, .. } = &self.usage;
        let descs: Vec<_> = inputs.iter().map(Tensor::desc).collect();
        let promised = self.usage.results("shape function", (self.infer)(&self.usage.with(&descs)));
        let promised = promised.map_err(|problem| problem.at(node))?;
        let results = self.usage.results("kernel", (self.run)(&self.usage.with(inputs)));
        let results = results.map_err(|problem| problem.at(node))?;
        for ((result, desc), port) in results.iter().zip(&promised).zip(node.outputs()) {
            let code = match () {
                () if result.data_type() != desc.data_type => Code::TypeMismatch,
                () if !desc.shape.allows(result.shape()) => Code::ShapeMismatch,
                () => continue,
            };
            let (op, port, found) = (&def.op_type, port.full_name(), result.desc());
            let message = format!(
                "the kernel of {op} returned {found} for `{port}`, but its shape function says {desc}"
            );
            return Err(Diagnostic::new(code, message).at(node));
        }
        Ok(results)
    }
}
