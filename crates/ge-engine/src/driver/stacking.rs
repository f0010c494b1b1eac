//! ONNX's loop, where data decides when it ends or what shapes it has.

use ge_ir::{Code, DataType, Diagnostic, Result, Tensor};

use super::calls::{integer, truth};
use super::repeated::{ArgumentUse, Repeated};
use super::routine::Routine;
use super::run::Run;

impl Run<'_, '_> {
    /// The operands are those of [`HostCall::Stacking`](ge_prim::HostCall::Stacking).
    pub(super) fn repeat_stacking(
        &mut self,
        body: &Routine,
        mut state: Vec<Tensor>,
        carried: usize,
        whole: usize,
    ) -> Result<Vec<Tensor>> {
        let empty = state.split_off(1 + carried + whole);
        let (whole, limit) = (state.split_off(1 + carried), integer(&state.remove(0)));
        let (mut stacks, mut passes) = (Vec::<Stack>::new(), 0i64);
        let mut pass = Repeated::new(body);
        while i128::from(passes) < limit && truth(&state[..1])? {
            self.interrupts.pause()?;
            let mut arguments = vec![Tensor::scalar(passes)];
            arguments.extend(state.into_iter().chain(whole.iter().cloned()));
            state = pass.call(self, &mut arguments, ArgumentUse::UsedUp)?;
            for (position, item) in state.drain(carried..).enumerate() {
                if passes == 0 {
                    stacks.push(Stack::like(&item));
                }
                stacks[position].push(&item)?;
            }
            passes += 1;
        }
        if passes == 0 {
            state.extend(empty);
        }
        for stack in stacks {
            let shape = [&[passes as usize], &stack.item[..]].concat();
            state.push(Tensor::from_bytes(stack.data_type, &shape, stack.bytes.into())?);
        }
        if state.len() < body.schedule.results.len() {
            let message =
                "the loop made no pass, and its body does not declare what it would stack";
            return Err(Diagnostic::new(Code::BadSubgraph, message));
        }
        Ok(state)
    }
}

struct Stack {
    data_type: DataType,
    /// The shape of one item.
    item: Vec<usize>,
    bytes: Vec<u8>,
}

impl Stack {
    fn like(item: &Tensor) -> Self {
        Self { data_type: item.data_type(), item: item.shape().to_vec(), bytes: Vec::new() }
    }

    fn push(&mut self, item: &Tensor) -> Result<()> {
        if (item.data_type(), item.shape()) != (self.data_type, &self.item[..]) {
            let (found, first) = (item.desc(), format!("{}{:?}", self.data_type, self.item));
            let message =
                format!("the items that a loop stacks must be alike: got {found} after {first}");
            return Err(Diagnostic::new(Code::ShapeMismatch, message));
        }
        let (more, so_far) = (item.bytes().len(), self.bytes.len());
        self.bytes.try_reserve(more).map_err(|_| Diagnostic::out_of_memory(so_far + more))?;
        self.bytes.extend_from_slice(item.bytes());
        Ok(())
    }
}
