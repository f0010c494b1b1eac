//! TensorFlow's numbers: a stream of Philox's words, and what it makes of them.

use std::f64::consts::TAU;

use ge_ir::DataType::{self, BFloat16, Float16, Float32, Float64, UInt32, UInt64};
use ge_ir::{Code, Tensor, TypeSet};
use ge_prim::Scalar::{self, And, Mul, Shl, Shr};
use ge_prim::{Dim, Lowering, Result, Span, Type, ValueId, fail};

use crate::arguments::{self, typed_input};
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for};
use crate::random::draws::working_type;
use crate::random::philox::Philox;

pub(super) const PHILOX: i32 = 1;
/// The algorithm that TensorFlow leaves to the device, and that is Philox on a CPU.
const AUTOMATIC: i32 = 3;
/// The least fraction of which Box and Muller's transform takes the logarithm.
const LEAST_FRACTION: f64 = 1e-7;

/// A uint64 vector: a key and the two halves of a counter, or two seeds that are scrambled into those.
#[derive(Clone, Copy)]
pub(super) struct Stream(ValueId);

/// An integer input of that many elements, as a uint64 vector.
pub(super) fn unsigned_words(cx: &mut Lowering, port: &str, count: usize) -> Result<ValueId> {
    let given = typed_input(cx, port, TypeSet::INTEGERS)?;
    if let Ok(found) = cx.count(given) {
        cx.require_equal(found, count, &format!("`{port}` has the wrong number of elements"))?;
    }
    let flat = cx.reshape(given, &[count.into()])?;
    cx.cast(flat, UInt64)
}

/// The key, and the low and the high half of the counter.
pub(super) fn key_and_counter(state: &Tensor) -> [u64; 3] {
    const SCRAMBLING_KEY: u64 = 0x0246_1e29_3ec8_f720;
    let words = state.words::<u64>();
    <[u64; 3]>::try_from(&words[..]).unwrap_or_else(|_| {
        let mut mixer = Philox::new(SCRAMBLING_KEY, joined(words[0], words[1]));
        [mixer.next_u64(), 0, mixer.next_u64()]
    })
}

fn joined(low: u64, high: u64) -> u128 {
    u128::from(high) << 64 | u128::from(low)
}

impl Stream {
    /// From `seed`, or from `key`, `counter` and `alg`, whichever the operator has.
    pub fn of_inputs(cx: &mut Lowering) -> Result<Self> {
        if cx.prototype().input("seed").is_some() {
            return unsigned_words(cx, "seed", 2).map(Self);
        }
        let algorithm = arguments::size(cx, "alg")?;
        if ![PHILOX, AUTOMATIC].iter().any(|&known| cx.is_equal(&algorithm, known).unwrap_or(true))
        {
            let found = cx.show(&algorithm);
            return fail(
                Code::Unsupported,
                format!("`alg` must be 1, which is Philox: got {found}"),
            );
        }
        let parts = [unsigned_words(cx, "key", 1)?, unsigned_words(cx, "counter", 2)?];
        cx.concat(&parts, 0).map(Self)
    }

    /// A vector of that type and length, which `fill` makes from the start of the stream.
    fn generate(
        self,
        cx: &mut Lowering,
        data_type: DataType,
        length: Dim,
        fill: fn(Philox, usize) -> ge_ir::Result<Tensor>,
    ) -> Result<ValueId> {
        let operands = [self.0, cx.index_scalar(&length)?];
        let result = Type::new(data_type, [length]).into();
        let filled = cx.procedure(&operands, vec![result], move |operands| {
            let [key, low, high] = key_and_counter(&operands[0]);
            let length = ge_ir::element_count(&[operands[1].words::<i64>()[0] as usize])?;
            Ok(vec![fill(Philox::new(key, joined(low, high)), length)?])
        })?;
        Ok(filled[0])
    }

    /// Uint64 for a type of 64 bits, and otherwise uint32.
    pub fn bits(self, cx: &mut Lowering, shape: &[Dim], data_type: DataType) -> Result<ValueId> {
        let count = shape.iter().product();
        let flat = match data_type.bits() {
            64 => self.generate(cx, UInt64, count, |mut source, count| {
                in_groups(count, |_| [source.next_u64(), source.next_u64()])
            }),
            _ => self.generate(cx, UInt32, count, |mut source, count| {
                in_groups(count, |_| source.next_block())
            }),
        }?;
        cx.reshape(flat, shape)
    }

    /// The lowest bits of a word are the fraction's. Of a double's two words, the first is the higher.
    pub fn uniform(self, cx: &mut Lowering, shape: &[Dim], data_type: DataType) -> Result<ValueId> {
        let mut bits = self.bits(cx, shape, data_type)?;
        let digits = match data_type {
            BFloat16 => 7,
            Float16 => 10,
            Float32 => 23,
            _ => {
                let halves = [cx.map_with(Shl, bits, 32.0)?, cx.map_with(Shr, bits, 32.0)?];
                bits = cx.map(Scalar::Or, halves)?;
                52
            }
        };
        let numerator = cx.map_with(And, bits, 2f64.powi(digits) - 1.0)?;
        let numerator = cx.cast(numerator, working_type(data_type))?;
        cx.map_with(Mul, numerator, 2f64.powi(-digits))
    }

    /// Each pair of fractions gives a sine and then a cosine.
    pub fn normal(self, cx: &mut Lowering, shape: &[Dim], data_type: DataType) -> Result<ValueId> {
        let count: Dim = shape.iter().product();
        let pairs = cx.ceil_div(&count, 2);
        let fractions = self.uniform(cx, &[pairs, 2.into()], working_type(data_type))?;
        let [tail, turn] = [0, 1].map(|column| cx.slice(fractions, 1, Span::new(column, 1)));
        let tail = cx.map_with(Scalar::Max, tail?, LEAST_FRACTION)?;
        let (log, angle) = (cx.map(Scalar::Log, [tail])?, cx.map_with(Mul, turn?, TAU)?);
        let square = cx.map_with(Mul, log, -2.0)?;
        let radius = cx.map(Scalar::Sqrt, [square])?;
        let [sine, cosine] = [Scalar::Sin, Scalar::Cos].map(|wave| {
            let wave = cx.map(wave, [angle])?;
            cx.mul(radius, wave)
        });
        let both = cx.concat(&[sine?, cosine?], 1)?;
        let flat = cx.flatten(both)?;
        let first = cx.slice(flat, 0, Span::new(0, count))?;
        cx.reshape(first, shape)
    }

    pub fn truncated_normal(
        self,
        cx: &mut Lowering,
        shape: &[Dim],
        data_type: DataType,
    ) -> Result<ValueId> {
        let count = shape.iter().product();
        let flat = match data_type {
            Float64 => self.generate(cx, Float64, count, |source, count| {
                in_groups(count, |group| truncated_group::<_, 2>(&source, group, double_pair))
            }),
            _ => self.generate(cx, Float32, count, |source, count| {
                in_groups(count, |group| truncated_group::<_, 4>(&source, group, single_pair))
            }),
        }?;
        cx.reshape(flat, shape)
    }
}

/// The first `count` elements of the groups 0, 1, 2, ...
fn in_groups<T: ge_ir::Element, const N: usize>(
    count: usize,
    mut group: impl FnMut(usize) -> [T; N],
) -> ge_ir::Result<Tensor> {
    let groups = count.div_ceil(N);
    let mut elements = room_for(&[groups, N])?;
    (0..groups).for_each(|number| elements.extend(group(number)));
    elements.truncate(count);
    Ok(Tensor::vector(elements))
}

/// Each group has a stretch of the stream to itself, from which it takes what is within range.
fn truncated_group<T: Copy + Into<f64>, const N: usize>(
    source: &Philox,
    group: usize,
    normal_pair: impl Fn(&mut Philox) -> [T; 2],
) -> [T; N] {
    const BLOCKS_AN_ELEMENT: usize = 64;
    let mut source = source.skipping((group * N * BLOCKS_AN_ELEMENT) as u128);
    let mut proposals = std::iter::repeat_with(|| normal_pair(&mut source)).flatten();
    std::array::from_fn(|_| {
        loop {
            if let Some(z) = proposals.next().filter(|&z| z.into().abs() < 2.0) {
                break z;
            }
        }
    })
}

fn single_pair(source: &mut Philox) -> [f32; 2] {
    let [tail, turn] = [(); 2].map(|()| (source.next_u32() & 0x7f_ffff) as f32 * f32::EPSILON);
    let radius = (-2.0 * tail.max(LEAST_FRACTION as f32).ln()).sqrt();
    let (sine, cosine) = ((TAU * f64::from(turn)) as f32).sin_cos();
    [radius * sine, radius * cosine]
}

fn double_pair(source: &mut Philox) -> [f64; 2] {
    let numerator = |bits: u64| bits.rotate_left(32) & ((1 << 52) - 1);
    let [tail, turn] = [(); 2].map(|()| numerator(source.next_u64()) as f64 * f64::EPSILON);
    let radius = (-2.0 * tail.max(LEAST_FRACTION).ln()).sqrt();
    let (sine, cosine) = (TAU * turn).sin_cos();
    [radius * sine, radius * cosine]
}
