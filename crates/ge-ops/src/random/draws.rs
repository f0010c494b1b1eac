//! Random tensors as functions of a key, which is new in each run or is made of a node's inputs.

use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2, TAU};

use ge_ir::DataType::{self, Float32, Float64, Int64, UInt64};
use ge_ir::{Code, Tensor, TypeSet, try_filled};
use ge_prim::Scalar::{self, Mul, Shl, Shr, Sub, Xor};
use ge_prim::{Dim, Lowering, Prim, Result, Type, ValueId};

use super::philox::Philox;
use crate::arguments::one_value;
use crate::checks::Checks;
use crate::idioms::Idioms;
use crate::procedure::{Procedures, room_for, try_collect};

pub(super) const ODD_MIXER: u64 = 0x9e37_79b9_7f4a_7c15;

/// One key makes one tensor: a second from the same key would repeat the first.
#[derive(Clone, Copy)]
pub(crate) struct Draws {
    pub key: ValueId,
    seed: Option<u64>,
}

/// Makes one number from its parameters, or says what is wrong with them.
pub(crate) type Sampler<const N: usize> = fn(&mut Philox, [f64; N]) -> ge_ir::Result<f64>;

/// The float type of at least 32 bits in which numbers of that type are computed.
pub(crate) fn working_type(data_type: DataType) -> DataType {
    if data_type == Float64 { Float64 } else { Float32 }
}

impl Draws {
    /// New in each run. With a seed, the series of runs repeats.
    pub fn series(cx: &mut Lowering, seed: Option<u64>) -> Self {
        Self { key: cx.random_key(seed), seed }
    }

    /// The series that the node's attributes ask for.
    pub fn seeded(cx: &mut Lowering) -> Result<Self> {
        Ok(Self::series(cx, super::seed(cx)?))
    }

    /// A pure function of integer scalars. Any change to one of them gives unrelated numbers.
    pub fn keyed(cx: &mut Lowering, words: &[ValueId]) -> Result<Self> {
        let mut key = cx.scalar(0.0, UInt64)?;
        for &word in words {
            let (word, step) = (cx.cast(word, UInt64)?, cx.constant(Tensor::scalar(ODD_MIXER)));
            let stepped = cx.add(key, step)?;
            key = cx.map(Xor, [stepped, word])?;
            // SplitMix64's finaliser.
            for (shift, factor) in
                [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1u64)]
            {
                let high = cx.map_with(Shr, key, shift.into())?;
                let (folded, factor) =
                    (cx.map(Xor, [key, high])?, cx.constant(Tensor::scalar(factor)));
                key = cx.mul(folded, factor)?;
            }
        }
        Ok(Self { key, seed: None })
    }

    /// These numbers or, if the bool scalar is true, new ones in each run.
    pub fn or_fresh(self, cx: &mut Lowering, is_fresh: ValueId) -> Result<Self> {
        match cx.as_constant(is_fresh).map(|flag| flag.bytes()[0] != 0) {
            Some(true) => Ok(Self::series(cx, None)),
            Some(false) => Ok(self),
            None => {
                let fresh = cx.random_key(None);
                Ok(Self { key: cx.select(is_fresh, fresh, self.key)?, seed: None })
            }
        }
    }

    /// In [0, 1).
    pub fn uniform(self, cx: &mut Lowering, shape: &[Dim], data_type: DataType) -> Result<ValueId> {
        cx.emit(Prim::Random { shape: shape.to_vec(), data_type, seed: self.seed }, &[self.key])
    }

    pub fn uniform_pair(
        self,
        cx: &mut Lowering,
        shape: &[Dim],
        data_type: DataType,
    ) -> Result<[ValueId; 2]> {
        let both = self.uniform(cx, &[&[2.into()], shape].concat(), data_type)?;
        Ok([cx.pick(both, 0, 0)?, cx.pick(both, 0, 1)?])
    }

    /// Any uint64.
    pub fn bits(self, cx: &mut Lowering, shape: &[Dim]) -> Result<ValueId> {
        let [high, low] = self.uniform_pair(cx, shape, Float64)?.map(|fraction| {
            let scaled = cx.map_with(Mul, fraction, 2f64.powi(32))?;
            cx.cast(scaled, UInt64)
        });
        let high = cx.map_with(Shl, high?, 32.0)?;
        cx.add(high, low?)
    }

    /// Of mean 1, in the [working type](working_type), as the next two are.
    pub fn exponential(
        self,
        cx: &mut Lowering,
        shape: &[Dim],
        data_type: DataType,
    ) -> Result<ValueId> {
        let fraction = self.uniform(cx, shape, working_type(data_type))?;
        waiting_time(cx, fraction)
    }

    /// By the transform of Box and Muller.
    pub fn normal(self, cx: &mut Lowering, shape: &[Dim], data_type: DataType) -> Result<ValueId> {
        let [tail, turn] = self.uniform_pair(cx, shape, working_type(data_type))?;
        let time = waiting_time(cx, tail)?;
        let (square, angle) = (cx.map_with(Mul, time, 2.0)?, cx.map_with(Mul, turn, TAU)?);
        let (radius, cosine) = (cx.map(Scalar::Sqrt, [square])?, cx.map(Scalar::Cos, [angle])?);
        cx.mul(radius, cosine)
    }

    /// Within two deviations. It solves `erf(z) = u` by Newton's method, which climbs to the root
    /// from 0 without passing it.
    pub fn truncated_normal(
        self,
        cx: &mut Lowering,
        shape: &[Dim],
        data_type: DataType,
    ) -> Result<ValueId> {
        const WITHIN_TWO_DEVIATIONS: f64 = 0.954_499_736_103_641_6;
        const ITERATIONS: usize = 8;
        let fraction = self.uniform(cx, shape, working_type(data_type))?;
        let target = cx.steps(fraction, [(Sub, 0.5), (Mul, 2.0 * WITHIN_TWO_DEVIATIONS)])?;
        let mut z = cx.scalar_like(0.0, fraction)?;
        for _ in 0..ITERATIONS {
            let (reached, square) = (cx.map(Scalar::Erf, [z])?, cx.mul(z, z)?);
            let (short, flatness) = (cx.sub(target, reached)?, cx.map(Scalar::Exp, [square])?);
            let step = cx.mul(short, flatness)?;
            let step = cx.map_with(Scalar::Div, step, FRAC_2_SQRT_PI)?;
            z = cx.add(z, step)?;
        }
        cx.steps(z, [(Mul, SQRT_2), (Scalar::Max, -2.0), (Scalar::Min, 2.0)])
    }

    /// From `low` up to but not including `high`, which are floats of the result's type.
    pub fn between(
        self,
        cx: &mut Lowering,
        shape: &[Dim],
        [low, high]: [ValueId; 2],
    ) -> Result<ValueId> {
        let [start, end] = [cx.widen(low)?, cx.widen(high)?];
        let (fraction, width) =
            (self.uniform(cx, shape, cx.data_type(start))?, cx.sub(end, start)?);
        let offset = cx.mul(fraction, width)?;
        let y = cx.add(start, offset)?;
        let y = cx.cast(y, cx.data_type(low))?;
        // Rounding may reach the end.
        let is_inside = cx.map(Scalar::Lt, [y, high])?;
        cx.select(is_inside, y, low)
    }

    /// True with the probability `chance`, a float that broadcasts to the shape.
    pub fn bernoulli(self, cx: &mut Lowering, shape: &[Dim], chance: ValueId) -> Result<ValueId> {
        let chance = cx.widen(chance)?;
        let fraction = self.uniform(cx, shape, cx.data_type(chance))?;
        cx.map(Scalar::Lt, [fraction, chance])
    }

    /// The int64 numbers below `length`, by the shuffle of Fisher and Yates.
    pub fn permutation(self, cx: &mut Lowering, length: &Dim) -> Result<ValueId> {
        let operands = [self.key, cx.index_scalar(length)?];
        let result = Type::new(Int64, [length.clone()]).into();
        let shuffled = cx.procedure(&operands, vec![result], |operands| {
            let mut source = Philox::of_key(&operands[0]);
            let mut order =
                try_filled(0, ge_ir::element_count(&[operands[1].words::<i64>()[0] as usize])?)?;
            for next in 0..order.len() {
                let other = source.below(next as u64 + 1) as usize;
                order[next] = order[other];
                order[other] = next as i64;
            }
            Ok(vec![Tensor::vector::<i64>(order)])
        })?;
        Ok(shuffled[0])
    }

    /// Float64 numbers, each with its own parameters. Those are named, and broadcast to the shape.
    pub fn sample<const N: usize>(
        self,
        cx: &mut Lowering,
        shape: &[Dim],
        parameters: [(&str, ValueId); N],
        sampler: Sampler<N>,
    ) -> Result<ValueId> {
        let mut operands = vec![self.key, cx.sizes(shape, Int64)?];
        for (port, values) in parameters {
            cx.require_type(values, TypeSet::NUMBERS, port)?;
            cx.require_broadcast(values, shape, port)?;
            let wide = cx.cast(values, Float64)?;
            // It repeats along the leading axes, so those need no memory.
            operands.push(match cx.rank(values) {
                Ok(rank) => cx.broadcast(wide, &shape[shape.len() - rank..])?,
                Err(_) => wide,
            });
        }
        let result = Type::new(Float64, shape).into();
        let samples = cx.procedure(&operands, vec![result], move |operands| {
            let mut source = Philox::of_key(&operands[0]);
            let shape = try_collect(operands[1].words::<i64>().iter().map(|&n| n as usize))?;
            let parameters: [_; N] = std::array::from_fn(|i| operands[2 + i].words::<f64>());
            let mut each = parameters.each_ref().map(|values| values.iter().copied().cycle());
            let mut samples = room_for(&shape)?;
            for _ in 0..shape.iter().product::<usize>() {
                let own = each.each_mut().map(|values| values.next().unwrap_or(f64::NAN));
                samples.push(sampler(&mut source, own)?);
            }
            Ok(vec![Tensor::new(&shape, samples)?])
        })?;
        Ok(samples[0])
    }
}

/// `-log(1 - fraction)`, which is finite for a uniform number.
fn waiting_time(cx: &mut Lowering, fraction: ValueId) -> Result<ValueId> {
    [Scalar::Neg, Scalar::Log1p, Scalar::Neg]
        .into_iter()
        .try_fold(fraction, |x, step| cx.map(step, [x]))
}

/// Two inputs that bound a range of integers, in the type of the outputs.
pub(crate) fn integer_bounds(cx: &mut Lowering, [least, limit]: [&str; 2]) -> Result<[ValueId; 2]> {
    let bounds = [one_value(cx, least)?, one_value(cx, limit)?];
    let bounds = cx.promote(bounds)?;
    let data_type = cx.require_type(bounds[0], TypeSet::INTEGERS, least)?;
    cx.output_types(&[data_type]);
    let is_ordered = cx.map(Scalar::Lt, bounds)?;
    cx.assert(is_ordered, Code::BadValue, &format!("`{least}` must be less than `{limit}`"))?;
    Ok(bounds)
}

/// Brings unsigned random bits into the range.
pub(crate) fn integers_between(
    cx: &mut Lowering,
    bits: ValueId,
    [least, limit]: [ValueId; 2],
) -> Result<ValueId> {
    let unsigned = cx.data_type(bits);
    let (start, end) = (cx.cast(least, unsigned)?, cx.cast(limit, unsigned)?);
    let range = cx.sub(end, start)?;
    let offset = cx.map(Scalar::Rem, [bits, range])?;
    let y = cx.add(start, offset)?;
    cx.cast(y, cx.data_type(least))
}
