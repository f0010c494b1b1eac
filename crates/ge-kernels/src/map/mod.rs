//! Fused element-wise work: a small program that runs over tiles which stay in the L1 cache. An
//! instruction is one vector loop, or a chain of `f32` operations that share one.

mod build;
mod casts;
mod chain;
mod elementary;
mod floats;
mod integers;
mod loops;
mod real;
mod table;

use std::mem::MaybeUninit;

use smallvec::SmallVec;

use crate::copy;
use crate::nest::{Nest, in_pieces};
use crate::simd::prefetch;
pub use build::{MapBuilder, MapValue};
pub(crate) use casts::Conversion;
use chain::Link;
use loops::MapLoop;
pub use loops::Op;

/// The most inputs and operations, together, that one program may have.
pub const MAX_VALUES: usize = 40;
/// The most results that one program may have.
pub const MAX_RESULTS: usize = 4;
/// Each value and each result holds one register at most; an operation on a narrow type borrows
/// three more.
const REGISTERS: usize = MAX_VALUES + MAX_RESULTS + 3;
const TILE_BYTES: usize = 2048;
/// Rows shorter than this are gathered, several to a tile.
const SHORT_ROW: usize = 32;
/// Half of the shortest tile.
const LONGEST_PERIOD: usize = TILE_BYTES / 16;
/// Inputs with more elements than this are taken to come from memory, not from a cache.
const STREAMED: usize = 1 << 17;

struct Instruction {
    work: Work,
    result: u8,
}

/// With the registers that it reads.
enum Work {
    Loop(MapLoop, [u8; 3]),
    Chain(u8, SmallVec<[Link; 8]>),
}

/// Element-wise operations with one result, or a few.
pub struct MapProgram {
    widths: SmallVec<[usize; 4]>,
    result_widths: SmallVec<[usize; MAX_RESULTS]>,
    instructions: Vec<Instruction>,
    registers: usize,
    /// Elements in a tile, and in a thread's task.
    tile: usize,
    piece: usize,
    /// A bit for each input of bytes, if the program is worth a table.
    costly_bytes: u64,
}

/// How an input's elements lie along a tile.
#[derive(Clone, Copy, PartialEq)]
enum InputAccess {
    /// As the output's do.
    Dense,
    /// One element stands for all.
    Uniform,
    /// Rows are short, and the same few elements come round again and again, as a bias of three
    /// colours does. One tile holds them in turn, and is read from the right place in the period.
    Periodic(u8),
    Strided,
}

/// The loops of one program over inputs of given sizes and strides.
pub struct MapLayout {
    nest: Nest,
    count: usize,
    access: SmallVec<[InputAccess; 16]>,
    strided: bool,
}

impl MapLayout {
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
                    Some(_) => InputAccess::Dense,
                    None if axes.all(|axis| nest.stride(k, axis) == 0) => InputAccess::Uniform,
                    None => period(&nest, k).map_or(InputAccess::Strided, InputAccess::Periodic),
                }
            })
            .collect();
        Self { count: nest.count(), strided: access.contains(&InputAccess::Strided), nest, access }
    }
}

/// After how many elements an operand repeats, if that is soon and there are tiles enough to gain.
fn period(nest: &Nest, operand: usize) -> Option<u8> {
    let first = (0..nest.sizes.len()).find(|&axis| nest.stride(operand, axis) != 0)?;
    let period: usize = nest.sizes[first..].iter().product();
    (nest.count() > TILE_BYTES && period <= LONGEST_PERIOD).then_some(period as u8)
}

#[repr(align(64))]
struct MapTile(#[expect(dead_code, reason = "reached through pointers")] [u8; TILE_BYTES]);

impl MapProgram {
    /// Writes the result, in row-major order, to `output`.
    ///
    /// # Safety
    /// There is one pointer an input, aligned and valid at every offset that `layout` reaches.
    /// `output` is aligned, has room for the whole result and overlaps no input.
    #[inline]
    pub unsafe fn run(&self, layout: &MapLayout, inputs: &[*const u8], output: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { self.run_several(layout, inputs, &[output]) }
    }

    /// As [`run`](Self::run), with one output a result.
    ///
    /// # Safety
    /// As for `run`. In a program from [`MapBuilder::finish_several`], an output may also lie
    /// exactly on a row-major input of its own width.
    #[inline]
    pub unsafe fn run_several(
        &self,
        layout: &MapLayout,
        inputs: &[*const u8],
        outputs: &[*mut u8],
    ) {
        if let Some(input) = self.table_input(layout) {
            // SAFETY: the caller's promise.
            unsafe { self.look_up(input, layout.count, inputs, outputs[0]) };
        } else if layout.count > 0 {
            // Large work takes fewer, longer tasks, each of which starts by filling its registers.
            let piece = self.piece.max((layout.count / 128).next_multiple_of(self.tile));
            // SAFETY: the ranges are disjoint parts of the layout.
            in_pieces(layout.count, piece, |start, end| unsafe {
                self.run_range(layout, inputs, outputs, start, end);
            });
        }
    }

    unsafe fn run_range(
        &self,
        layout: &MapLayout,
        inputs: &[*const u8],
        outputs: &[*mut u8],
        mut at: usize,
        end: usize,
    ) {
        let mut tiles = MaybeUninit::<[MapTile; REGISTERS]>::uninit();
        let tiles = tiles.as_mut_ptr().cast::<MapTile>();
        let tile = |register: usize| tiles.wrapping_add(register).cast::<u8>();
        let mut registers = [std::ptr::null_mut(); REGISTERS];
        (0..self.registers).for_each(|register| registers[register] = tile(register));
        let (nest, last) = (&layout.nest, layout.nest.last_axis());
        let row = nest.sizes[last];
        let by_row = layout.strided && row >= SHORT_ROW;
        let mut index = if by_row { nest.index(at) } else { SmallVec::new() };
        // The registers that point into memory, and their widths.
        let mut streamed = SmallVec::<[(usize, usize); MAX_VALUES]>::new();
        // One instruction that reads its operands where they lie needs no tiles, nor help in fetching.
        let lies_in_place = |k: usize| match layout.access[k] {
            InputAccess::Dense => true,
            InputAccess::Uniform | InputAccess::Periodic(_) => false,
            InputAccess::Strided => by_row && nest.stride(k, last) == 1,
        };
        let is_single = self.instructions.len() == 1;
        let mut longest =
            if is_single && (0..inputs.len()).all(lies_in_place) { end } else { self.tile };
        if layout.count > STREAMED && !is_single {
            let dense = (0..inputs.len()).filter(|&k| layout.access[k] == InputAccess::Dense);
            streamed.extend(dense.map(|k| (k, self.widths[k])));
            let results = (inputs.len()..).zip(outputs).zip(&self.result_widths);
            let apart = results.filter(|((_, output), _)| !inputs.contains(&output.cast_const()));
            streamed.extend(apart.map(|((register, _), &width)| (register, width)));
        }
        let mut streams = Streams::default();
        let share = |width: usize| (16 * width).div_ceil(self.instructions.len());
        streams.shares.extend(streamed.iter().map(|&(_, width)| (std::ptr::null(), share(width))));
        // SAFETY: `count` elements fit every tile in use, and lie inside the range, which the caller's
        // pointers cover. Every register is written before it is read.
        unsafe {
            for (k, &input) in inputs.iter().enumerate() {
                match layout.access[k] {
                    InputAccess::Uniform => {
                        copy::pack(self.widths[k], self.tile.min(end - at), input, 0, tile(k));
                    }
                    InputAccess::Periodic(period) => {
                        copy::pack_range(self.widths[k], (nest, k), [0, self.tile], input, tile(k));
                        let spare = usize::from(period).next_multiple_of(SHORT_ROW);
                        longest = longest.min(self.tile - spare);
                    }
                    InputAccess::Dense | InputAccess::Strided => {}
                }
            }
            while at < end {
                let most = if by_row { longest.min(row - index[last]) } else { longest };
                let count = most.min(end - at);
                for (k, &input) in inputs.iter().enumerate() {
                    let width = self.widths[k];
                    let place =
                        |index: &[usize]| input.offset(nest.offset(k, index) * width as isize);
                    match layout.access[k] {
                        InputAccess::Uniform => {}
                        InputAccess::Dense => {
                            registers[k] = input.add(at * width).cast_mut();
                        }
                        InputAccess::Strided if by_row && nest.stride(k, last) == 1 => {
                            registers[k] = place(&index).cast_mut();
                        }
                        InputAccess::Strided if by_row => {
                            copy::pack(width, count, place(&index), nest.stride(k, last), tile(k));
                        }
                        InputAccess::Strided => {
                            copy::pack_range(width, (nest, k), [at, count], input, tile(k));
                        }
                        InputAccess::Periodic(period) => {
                            registers[k] = tile(k).add(at % usize::from(period) * width);
                        }
                    }
                }
                for (k, (output, width)) in outputs.iter().zip(&self.result_widths).enumerate() {
                    registers[inputs.len() + k] = output.add(at * width);
                }
                for (turn, instruction) in self.instructions.iter().enumerate() {
                    for (share, &(register, _)) in streams.shares.iter_mut().zip(&streamed) {
                        let before = turn * self.tile * share.1 / 16;
                        share.0 = registers[register].wrapping_add(TILE_BYTES + before);
                    }
                    instruction.run(count, &registers, &streams);
                }
                at += count;
                if by_row {
                    nest.advance(&mut index, count);
                }
            }
        }
    }
}

impl Instruction {
    /// # Safety
    /// Each of its registers has `count` elements.
    #[inline(always)]
    unsafe fn run(&self, count: usize, registers: &[*mut u8], streams: &Streams) {
        let register = |number: u8| registers[usize::from(number)];
        let result = register(self.result);
        // SAFETY: the caller's promise.
        unsafe {
            match &self.work {
                Work::Loop(run, operands) => {
                    streams.fetch(count);
                    let [a, b, c] = operands.map(register);
                    run(count, a, b, c, result);
                }
                Work::Chain(first, links) => {
                    let (first, result) = (register(*first).cast(), result.cast());
                    chain::run(
                        &chain::ChainRun { count, first, links, registers, result },
                        streams,
                    );
                }
            }
        }
    }
}

/// The operands that lie in memory, whose next tile is fetched while this one is computed. Each
/// instruction asks for its share: asking for all at once would stall the first.
#[derive(Default)]
struct Streams {
    /// Where each one's share starts, and the bytes of it for each 16 elements.
    shares: SmallVec<[(*const u8, usize); MAX_VALUES]>,
}

impl Streams {
    /// Fetches the shares that go with `count` elements.
    #[inline(always)]
    fn fetch(&self, count: usize) {
        for &(start, bytes) in &self.shares {
            (0..count * bytes / 16).step_by(64).for_each(|at| prefetch(start.wrapping_add(at)));
        }
    }

    /// The same from element `first` on, for a `count` that is known when compiling.
    #[inline(always)]
    fn fetch_part(&self, first: usize, count: usize) {
        for &(start, bytes) in &self.shares {
            let start = start.wrapping_add(first / 16 * bytes);
            (0..count / 16).for_each(|group| prefetch(start.wrapping_add(group * bytes)));
        }
    }
}
