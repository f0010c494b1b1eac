//! Fused element-wise work: a small program that runs over tiles which stay in the L1 cache, one
//! vector loop an instruction.

mod loops;

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use crate::nest::{Nest, in_pieces};
use crate::simd::prefetch;
use crate::{Element, copy};
use loops::Loop;
pub use loops::Op;

/// The most inputs and operations, together, that one program may have.
pub const MAX_VALUES: usize = 40;
/// Each value holds one register at most; an operation on a narrow type borrows three more.
const REGISTERS: usize = MAX_VALUES + 3;
const TILE_BYTES: usize = 2048;
/// The work in one thread's task.
const PIECE_ADDITIONS: usize = 40_000;
/// Rows shorter than this are gathered, several to a tile.
const SHORT_ROW: usize = 32;
/// Inputs with more elements than this are taken to come from memory, not from a cache.
const STREAMED: usize = 1 << 17;

/// An input or a result inside a program that is being built.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    index: u8,
    element: Element,
}

#[derive(Clone, Copy)]
struct Instruction {
    run: Loop,
    operands: [u8; 3],
    result: u8,
}

/// Builds a [`Program`] of at most [`MAX_VALUES`] inputs and operations.
pub struct Builder {
    inputs: usize,
    /// The type of each input, then of each instruction's result.
    elements: Vec<Element>,
    instructions: Vec<Instruction>,
    cost: usize,
}

impl Builder {
    pub fn new(inputs: &[Element]) -> Self {
        let elements = inputs.to_vec();
        Self { inputs: inputs.len(), elements, instructions: Vec::new(), cost: inputs.len() }
    }

    pub fn input(&self, index: usize) -> Value {
        Value { index: index as u8, element: self.elements[..self.inputs][index] }
    }

    /// Returns `None` if `op` has no meaning for the operands' type.
    pub fn apply(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let element = operands.last()?.element;
        let result = |element| if op.compares() { Element::Bool } else { element };
        self.cost += op.cost();
        if let Some(run) = loops::find(op, element) {
            return Some(self.emit(run, operands, result(element)));
        }
        let wide = element.widened();
        let run = loops::find(op, wide)?;
        let operands: Vec<Value> = operands.iter().map(|&x| self.cast(x, wide)).collect();
        let value = self.emit(run, &operands, result(wide));
        Some(self.cast(value, result(element)))
    }

    /// Converts as Rust's `as` does; whatever is not zero is true.
    pub fn cast(&mut self, mut x: Value, to: Element) -> Value {
        if x.element == to {
            return x;
        }
        for step in [x.element.widened(), to] {
            if x.element != step {
                self.cost += 1;
                x = self.emit(loops::cast(x.element, step), &[x], step);
            }
        }
        x
    }

    fn emit(&mut self, run: Loop, operands: &[Value], element: Element) -> Value {
        let index = u8::try_from(self.elements.len()).expect("a program has few values");
        let operands = [0, 1, 2].map(|k| operands.get(k).unwrap_or(&operands[0]).index);
        self.instructions.push(Instruction { run, operands, result: index });
        self.elements.push(element);
        Value { index, element }
    }

    /// Assigns registers. The inputs keep the first ones, and the output is the one after them.
    pub fn finish(mut self, result: Value) -> Program {
        if self.instructions.last().is_none_or(|last| last.result != result.index) {
            self.emit(loops::copy(result.element.width()), &[result], result.element);
        }
        let mut last_use = vec![0; self.elements.len()];
        for (at, instruction) in self.instructions.iter().enumerate() {
            instruction.operands.iter().for_each(|&x| last_use[usize::from(x)] = at);
        }
        let output = self.inputs as u8;
        let mut register: Vec<u8> = (0..output).collect();
        let (mut free, mut registers) = (Vec::new(), output + 1);
        let end = self.instructions.len() - 1;
        for (at, instruction) in self.instructions.iter_mut().enumerate() {
            // Taken before the operands' are freed, so that no loop reads what it writes.
            instruction.result = if at == end {
                output
            } else {
                free.pop().unwrap_or_else(|| {
                    registers += 1;
                    registers - 1
                })
            };
            register.push(instruction.result);
            for operand in &mut instruction.operands {
                let value = usize::from(*operand);
                *operand = register[value];
                if value >= self.inputs && last_use[value] == at && !free.contains(operand) {
                    free.push(*operand);
                }
            }
        }
        assert!(usize::from(registers) <= REGISTERS, "a program has at most {MAX_VALUES} values");
        let widest = self.elements.iter().map(|element| element.width()).max().unwrap_or(1);
        let tile = TILE_BYTES / widest;
        Program {
            widths: self.elements[..self.inputs].iter().map(|element| element.width()).collect(),
            result_width: result.element.width(),
            instructions: self.instructions,
            registers: usize::from(registers),
            tile,
            piece: (PIECE_ADDITIONS / self.cost.max(1)).next_multiple_of(tile),
        }
    }
}

/// Element-wise operations with one result.
pub struct Program {
    widths: SmallVec<[usize; 4]>,
    result_width: usize,
    instructions: Vec<Instruction>,
    registers: usize,
    /// Elements in a tile, and in a thread's task.
    tile: usize,
    piece: usize,
}

/// How an input's elements lie along a tile.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    /// As the output's do.
    Dense,
    /// One element stands for all.
    Uniform,
    Strided,
}

/// The loops of one program over inputs of given sizes and strides.
pub struct Layout {
    nest: Nest,
    count: usize,
    access: SmallVec<[Access; 16]>,
    strided: bool,
}

impl Layout {
    /// `stride(input, axis)` counts elements, and is zero where the input is broadcast.
    pub fn new(sizes: &[usize], inputs: usize, stride: impl Fn(usize, usize) -> isize) -> Self {
        let nest = Nest::new(sizes, inputs, stride);
        let access: SmallVec<_> = (0..inputs)
            .map(|k| {
                let mut axes = (0..nest.sizes.len()).rev();
                let dense = axes.clone().try_fold(1, |step, axis| {
                    (nest.stride(k, axis) == step).then(|| step * nest.sizes[axis] as isize)
                });
                match dense {
                    Some(_) => Access::Dense,
                    None if axes.all(|axis| nest.stride(k, axis) == 0) => Access::Uniform,
                    None => Access::Strided,
                }
            })
            .collect();
        Self { count: nest.count(), strided: access.contains(&Access::Strided), nest, access }
    }
}

#[repr(align(64))]
struct Tile(#[expect(dead_code, reason = "reached through pointers")] [u8; TILE_BYTES]);

impl Program {
    /// Writes the result, in row-major order, to `output`.
    ///
    /// # Safety
    /// There is one pointer an input, aligned and valid at every offset that `layout` reaches.
    /// `output` is aligned, has room for the whole result and overlaps no input.
    #[inline]
    pub unsafe fn run(&self, layout: &Layout, inputs: &[*const u8], output: *mut u8) {
        if layout.count > 0 {
            // Large work takes fewer, longer tasks, each of which starts by filling its registers.
            let piece = self.piece.max((layout.count / 128).next_multiple_of(self.tile));
            // SAFETY: the ranges are disjoint parts of the layout.
            in_pieces(layout.count, piece, |start, end| unsafe {
                self.run_range(layout, inputs, output, start, end);
            });
        }
    }

    unsafe fn run_range(
        &self,
        layout: &Layout,
        inputs: &[*const u8],
        output: *mut u8,
        mut at: usize,
        end: usize,
    ) {
        let mut tiles = MaybeUninit::<[Tile; REGISTERS]>::uninit();
        let tiles = tiles.as_mut_ptr().cast::<Tile>();
        let tile = |register: usize| tiles.wrapping_add(register).cast::<u8>();
        let mut registers = [std::ptr::null_mut(); REGISTERS];
        (0..self.registers).for_each(|register| registers[register] = tile(register));
        let (nest, last) = (&layout.nest, layout.nest.last_axis());
        let row = nest.sizes[last];
        let by_row = layout.strided && row >= SHORT_ROW;
        let mut index = if layout.strided { nest.index(at) } else { SmallVec::new() };
        // The registers that point into memory, and how much of a tile each instruction fetches.
        let mut streams = SmallVec::<[(usize, usize); MAX_VALUES]>::new();
        if layout.count > STREAMED {
            let share = |width: usize| (self.tile * width).div_ceil(self.instructions.len());
            let dense = (0..inputs.len()).filter(|&k| layout.access[k] == Access::Dense);
            streams.extend(dense.map(|k| (k, share(self.widths[k]))));
            streams.push((inputs.len(), share(self.result_width)));
        }
        // SAFETY: `count` elements fit a tile, and lie inside the range, which the caller's
        // pointers cover. Every register is written before it is read.
        unsafe {
            for (k, &input) in inputs.iter().enumerate() {
                if layout.access[k] == Access::Uniform {
                    copy::pack(self.widths[k], self.tile.min(end - at), input, 0, tile(k));
                }
            }
            while at < end {
                let most = if by_row { self.tile.min(row - index[last]) } else { self.tile };
                let count = most.min(end - at);
                for (k, &input) in inputs.iter().enumerate() {
                    let width = self.widths[k];
                    let place =
                        |index: &[usize]| input.offset(nest.offset(k, index) * width as isize);
                    match layout.access[k] {
                        Access::Uniform => {}
                        Access::Dense => {
                            registers[k] = input.add(at * width).cast_mut();
                        }
                        Access::Strided if by_row && nest.stride(k, last) == 1 => {
                            registers[k] = place(&index).cast_mut();
                        }
                        Access::Strided => {
                            let (mut index, mut done) = (index.clone(), 0);
                            while done < count {
                                let run = (count - done).min(row - index[last]);
                                let to = tile(k).add(done * width);
                                copy::pack(width, run, place(&index), nest.stride(k, last), to);
                                nest.advance(&mut index, run);
                                done += run;
                            }
                        }
                    }
                }
                registers[inputs.len()] = output.add(at * self.result_width);
                for (turn, instruction) in self.instructions.iter().enumerate() {
                    for &(register, bytes) in &streams {
                        fetch_ahead(registers[register], turn * bytes, bytes);
                    }
                    let [a, b, c] = instruction.operands.map(|x| registers[usize::from(x)]);
                    (instruction.run)(count, a, b, c, registers[usize::from(instruction.result)]);
                }
                at += count;
                if by_row {
                    nest.advance(&mut index, count);
                } else if layout.strided {
                    index = nest.index(at);
                }
            }
        }
    }
}

/// Asks for a part of the next tile. Asking for all of it at once would stall the instructions.
#[inline]
fn fetch_ahead(tile: *const u8, start: usize, bytes: usize) {
    let mut line = start.next_multiple_of(64);
    while line < start + bytes {
        prefetch(tile.wrapping_add(TILE_BYTES + line));
        line += 64;
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::Pod;

    use super::*;

    fn binary<T: Pod>(op: Op, element: Element, a: &[T], b: &[T]) -> Vec<T> {
        let mut builder = Builder::new(&[element; 2]);
        let result = builder.apply(op, &[builder.input(0), builder.input(1)]).unwrap();
        let mut y = vec![T::zeroed(); a.len()];
        let layout = Layout::new(&[a.len()], 2, |_, _| 1);
        let inputs = [a.as_ptr().cast(), b.as_ptr().cast()];
        // SAFETY: all three are dense vectors of one length.
        unsafe { builder.finish(result).run(&layout, &inputs, y.as_mut_ptr().cast()) };
        y
    }

    #[test]
    fn broadcast_and_transposed_inputs_match_plain_indexing() {
        for (rows, columns) in [(1, 1), (700, 3), (5, 1000), (500, 301)] {
            let x: Vec<f32> = (0..rows * columns).map(|i| i as f32).collect();
            let mut builder = Builder::new(&[Element::F32; 4]);
            let [dense, turned, column, one] = [0, 1, 2, 3].map(|k| builder.input(k));
            let sum = builder.apply(Op::Add, &[dense, turned]).unwrap();
            let product = builder.apply(Op::Mul, &[column, one]).unwrap();
            let result = builder.apply(Op::Sub, &[sum, product]).unwrap();
            let strides = [[columns, 1], [1, rows], [1, 0], [0, 0]];
            let layout = Layout::new(&[rows, columns], 4, |k, axis| strides[k][axis] as isize);
            let (mut y, from) = (vec![0f32; x.len()], x.as_ptr().cast());
            let inputs = [from, from, from, std::ptr::from_ref(&3f32).cast()];
            // SAFETY: every layout stays inside `x`.
            unsafe { builder.finish(result).run(&layout, &inputs, y.as_mut_ptr().cast()) };
            for (at, &y) in y.iter().enumerate() {
                let (i, j) = (at / columns, at % columns);
                assert_eq!(y, x[at] + x[j * rows + i] - x[i] * 3.0, "{rows} x {columns} at {at}");
            }
        }
    }

    #[test]
    fn narrow_integers_wrap_and_never_trap() {
        let (a, b) = ([-7i8, -128, 5, 127], [2i8, -1, 0, 9]);
        for (op, expected) in [
            (Op::Add, [-5, 127, 5, -120]),
            (Op::Div, [-3, -128, 0, 14]),
            (Op::Rem, [-1, 0, 5, 1]),
            (Op::FloorDiv, [-4, -128, 0, 14]),
            (Op::FloorMod, [1, 0, 5, 1]),
            (Op::Shl, [-28, 0, 5, 0]),
            (Op::Shr, [-2, -1, 5, 0]),
        ] {
            assert_eq!(binary(op, Element::I8, &a, &b), expected, "{op:?}");
        }
    }

    #[test]
    fn acosh_is_nan_below_one() {
        let x = [-100f32, -2.0, 0.5];
        assert!(binary(Op::Acosh, Element::F32, &x, &x).iter().all(|y| y.is_nan()));
    }

    #[test]
    fn max_and_min_keep_nan_in_every_lane() {
        for (length, op) in (1..70).zip([Op::Max, Op::Min].into_iter().cycle()) {
            for at in 0..length {
                let (mut a, b) = (vec![1f32; length], vec![2f32; length]);
                a[at] = f32::NAN;
                for y in [binary(op, Element::F32, &a, &b), binary(op, Element::F32, &b, &a)] {
                    assert!(y.iter().enumerate().all(|(i, y)| y.is_nan() == (i == at)));
                }
            }
        }
    }
}
