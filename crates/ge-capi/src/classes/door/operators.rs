//! Prototypes and operators.

use std::ffi::{CString, c_char};
use std::sync::Arc;

use ge::{OpDef, Result, Source};

use super::SharedDraft;
use crate::attr::GeAttr;
use crate::classes::assembly::{Assembly, Purpose};
use crate::classes::descriptor::{Descriptor, PortDesc};
use crate::classes::ports::{PortName, Side};
use crate::classes::prototypes::{self, Duty, UserFunction};
use crate::classes::store::Operator;
use crate::error::{Status, c_text, invalid, logged, or_null, warned};
use crate::locked;
use crate::pointers::{CArray, Sink, Text, required};

pub struct OperatorHandle {
    operator: Operator,
    name: CString,
    op_type: CString,
}

pub type Handle<'a> = Option<&'a OperatorHandle>;

impl OperatorHandle {
    pub fn new(operator: Operator) -> Self {
        let (name, op_type) =
            operator.with(|state| (c_text(&state.name), c_text(&state.def.op_type)));
        Self { operator, name, op_type }
    }
}

pub fn operator(handle: Handle<'_>) -> Result<&Operator> {
    handle.map(|handle| &handle.operator).ok_or_else(|| invalid("the operator is empty"))
}

/// `GePortName`.
#[repr(C)]
pub struct GivenPort {
    name: Text,
    index: i64,
}

impl GivenPort {
    /// None if it has neither a name nor an index.
    pub fn optional(&self) -> Result<Option<PortName<'_>>> {
        Ok(match (self.name.optional("a port's name")?, usize::try_from(self.index).ok()) {
            (Some(name), Some(member)) => Some(PortName::Member(name, member)),
            (Some(name), None) => Some(PortName::Full(name)),
            (None, index) => index.map(PortName::Index),
        })
    }

    pub fn get(&self) -> Result<PortName<'_>> {
        self.optional()?.ok_or_else(|| invalid("a port's name is NULL"))
    }
}

fn side(is_output: bool) -> Side {
    if is_output { Side::Output } else { Side::Input }
}

fn duty(infers: bool) -> Duty {
    if infers { Duty::Infer } else { Duty::Verify }
}

#[unsafe(no_mangle)]
extern "C" fn GeDefinePrototype(
    text: Text,
    defaults: CArray<GeAttr>,
    count: usize,
) -> Option<&'static Arc<OpDef>> {
    let mut def = None;
    logged(|| {
        let given = defaults.get(count, "defaults")?.iter().filter(|attr| !attr.is_left_out(true));
        let defaults =
            given.map(|attr| Ok((attr.name()?, attr.value()?))).collect::<Result<_>>()?;
        def = Some(prototypes::define(text.get("text")?, &defaults)?);
        Ok(())
    });
    def
}

#[unsafe(no_mangle)]
extern "C" fn GeFindPrototype(op_type: Text, only_built_in: bool) -> Option<&'static Arc<OpDef>> {
    or_null(|| {
        let op_type = op_type.get("type")?;
        let own = prototypes::registered(op_type).filter(|_| !only_built_in);
        own.map_or_else(|| ge::operators::builtin(op_type), Ok).map(Some)
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeRegisterFunction(
    op_type: Text,
    infers: bool,
    function: Option<UserFunction>,
) -> Status {
    logged(|| {
        prototypes::register(op_type.get("type")?, duty(infers), required(function, "function")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeUnregisterFunction(
    op_type: Text,
    infers: bool,
    function: Option<UserFunction>,
) -> Status {
    logged(|| {
        prototypes::unregister(op_type.get("type")?, duty(infers), required(function, "function")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeCreateOperator(
    def: Option<&Arc<OpDef>>,
    name: Text,
    file: Text,
    line: u32,
) -> Option<Box<OperatorHandle>> {
    let mut created = None;
    warned(|| {
        let source = file.optional("file")?.map(|file| Source { file: file.into(), line });
        let name = name.optional("name")?.filter(|name| !name.is_empty());
        created =
            Some(OperatorHandle::new(Operator::new(required(def, "prototype")?, name, source)));
        Ok(())
    });
    created.map(Box::new)
}

#[unsafe(no_mangle)]
extern "C" fn GeDestroyOperator(_operator: Option<Box<OperatorHandle>>) {}

#[unsafe(no_mangle)]
extern "C" fn GeGetOperatorName(handle: Handle) -> *const c_char {
    handle.map_or(c"".as_ptr(), |handle| handle.name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn GeGetOperatorType(handle: Handle) -> *const c_char {
    handle.map_or(c"".as_ptr(), |handle| handle.op_type.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn GeCountPorts(handle: Handle, outputs: bool) -> usize {
    or_null(|| Ok(operator(handle)?.with(|state| state.ports(side(outputs)).slots().count())))
}

#[unsafe(no_mangle)]
extern "C" fn GeCreatePorts(handle: Handle, outputs: bool, name: Text, count: usize) -> Status {
    warned(|| {
        operator(handle)?.with(|state| state.create_ports(side(outputs), name.get("name")?, count))
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeLink(
    handle: Handle,
    input: GivenPort,
    source: Handle,
    output: GivenPort,
) -> Status {
    warned(|| operator(handle)?.link(input.get()?, operator(source)?, output.get()?))
}

#[unsafe(no_mangle)]
extern "C" fn GeLinkControl(handle: Handle, source: Handle) -> Status {
    warned(|| {
        operator(handle)?.add_control_input(operator(source)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeGetPortDesc(
    handle: Handle,
    is_output: bool,
    port: GivenPort,
    sink: Sink,
) -> Status {
    warned(|| {
        let name = port.get()?;
        let slot = operator(handle)?.with(|state| state.slot(side(is_output), name).cloned())?;
        slot.desc.send(&sink);
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeSetPortDesc(
    handle: Handle,
    is_output: bool,
    port: GivenPort,
    desc: Option<&PortDesc>,
) -> Status {
    warned(|| {
        let desc = Descriptor::read(required(desc, "desc")?)?;
        operator(handle)?.describe(side(is_output), port.get()?, &desc)
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeCreateSubgraphs(handle: Handle, name: Text, count: usize) -> Status {
    warned(|| operator(handle)?.with(|state| state.create_subgraphs(name.get("name")?, count)))
}

#[unsafe(no_mangle)]
extern "C" fn GeSetSubgraph(
    handle: Handle,
    name: Text,
    member: usize,
    draft: Option<&SharedDraft>,
) -> Status {
    warned(|| {
        let assembly =
            locked(required(draft, "graph")?, |draft| Assembly::of(draft, Purpose::Session));
        let graph = assembly.map(|assembly| Arc::new(assembly.graph));
        operator(handle)?.with(|state| state.set_subgraph(name.get("name")?, member, graph))
    })
}

#[unsafe(no_mangle)]
extern "C" fn GeVerifyOperator(handle: Handle, skips_common_checks: bool) -> Status {
    logged(|| operator(handle)?.verify(skips_common_checks))
}

#[unsafe(no_mangle)]
extern "C" fn GeInferOperator(handle: Handle) -> Status {
    logged(|| operator(handle)?.infer())
}
