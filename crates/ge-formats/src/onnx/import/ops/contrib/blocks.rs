//! Weights of a few bits, with a scale for each block.

use ge_ir::DataType::{self, Float32, Int2, Int4, Int8, UInt8};
use ge_ir::{Outlet, Result, Tensor};

use crate::onnx::import::call::{OnnxNode, bad_attribute};
use crate::onnx::import::ops::quantized::{Scaled, known_lengths};
use crate::onnx::import::unsupported;

/// Unsigned numbers that share bytes, along the last axis.
#[derive(Clone, Copy)]
struct Packing {
    /// The signed type of their width.
    signed: DataType,
    /// The highest bit of each number in a byte.
    tops: u8,
}

impl Packing {
    fn of(c: &OnnxNode) -> Result<Self> {
        match c.attr_or("bits", 4i64)? {
            2 => Ok(Self { signed: Int2, tops: 0xaa }),
            4 => Ok(Self { signed: Int4, tops: 0x88 }),
            8 => Ok(Self { signed: Int8, tops: 0x80 }),
            bits => Err(unsupported(format!("`bits` must be 2, 4 or 8, got {bits}"))),
        }
    }

    /// The first `count` numbers of each row, less the middle of their range, as GE has them.
    fn centred(self, c: &OnnxNode, bytes: Outlet, count: i64) -> Result<Outlet> {
        let flipped = ge!(c, BitwiseXor(bytes, Tensor::scalar(self.tops)));
        let attrs = vec![("type", self.signed.into()), ("keep_dim", true.into())];
        let all = c.emit("Bitcast", vec![flipped.into()], attrs)?.output(0);
        let found = c.known(all).and_then(|desc| desc.shape.extents()?.last()?.fixed());
        Ok(if found == Some(count as usize) {
            all
        } else {
            ge!(c, StridedSliceV3(all, [0], [count], [-1]))
        })
    }
}

fn positive(c: &OnnxNode, name: &str, default: Option<i64>) -> Result<i64> {
    let value = default.map_or_else(|| c.required(name), |default| c.attr_or(name, default))?;
    match value {
        1..=0x7fff_ffff => Ok(value),
        _ => Err(bad_attribute(format!("`{name}` must be positive and below 2^31, got {value}"))),
    }
}

pub fn mat_mul(c: &OnnxNode) -> Result<Outlet> {
    // It allows a runtime to quantise the data too, which is not done here.
    c.ignore(&["accuracy_level"]);
    if c.optional_value(4).is_some() || c.attr_or("weight_prepacked", false)? {
        return Err(unsupported("`g_idx` and `weight_prepacked` are not supported"));
    }
    let [depth, cols, block] = ["K", "N", "block_size"].map(|name| positive(c, name, None));
    let (depth, cols, block, packing) = (depth?, cols?, block?, Packing::of(c)?);
    let (x, blocks) = (c.input(0)?, (depth + block - 1) / block);
    let weight = packing.centred(c, ge!(c, Reshape(c.input(1)?, [cols, -1])), depth)?;
    let scales = ge!(c, Reshape(c.input(2)?, [cols, blocks]));
    let offsets = c.optional(3)?.map(|zeros| -> Result<Outlet> {
        let rows = ge!(c, Reshape(zeros, [cols, -1]));
        if c.known_type(zeros) != Some(UInt8) {
            let middle = f64::from(1 << (packing.signed.bits() - 1));
            return Ok(ge!(c, Sub(c.like(rows, middle)?, rows)));
        }
        let centred = packing.centred(c, rows, blocks)?;
        Ok(ge!(c, Neg(c.cast(centred, c.known_type(scales).unwrap_or(Float32))?)))
    });
    let is_matrix = c.known_rank(x) == Some(2);
    let rows = if is_matrix { x } else { ge!(c, Reshape(x, [-1, depth])) };
    let y = ge!(
        c,
        WeightQuantBatchMatmulV2(
            rows,
            weight,
            scales,
            offsets.transpose()?,
            None,
            None,
            c.optional(5)?
        ),
        transpose_weight = true,
        antiquant_group_size = block,
    );
    if is_matrix {
        return Ok(y);
    }
    let lead = ge!(c, StridedSliceV3(c.shape(x)?, [0], [-1]));
    Ok(ge!(c, Reshape(y, c.concat(vec![lead, c.ints(&[cols])?], 0)?)))
}

pub fn gather(c: &OnnxNode) -> Result<Outlet> {
    let (indices, block, packing) =
        (c.input(1)?, positive(c, "block_size", Some(128))?, Packing::of(c)?);
    let (Some(table), Some(counts)) = (c.constant(0), known_lengths(c, c.input(2)?)) else {
        return Err(unsupported("the table must be a constant, and its scales of a fixed shape"));
    };
    let (stored, mut shape) = (table.data_type(), table.shape().to_vec());
    let rank = shape.len() as i64;
    let [gathered, blocked] = [("gather_axis", 0), ("quantize_axis", 1)].map(|(name, default)| {
        match c.attr_or(name, default)? {
            axis if (-rank..rank).contains(&axis) => Ok(axis.rem_euclid(rank)),
            axis => {
                Err(bad_attribute(format!("`{name}` is {axis}, and the table has rank {rank}")))
            }
        }
    });
    let (gathered, blocked, last) = (gathered?, blocked?, shape.len() - 1);
    let take = |x: Outlet| c.take(x, indices, gathered);
    let mut zero = c.optional(3)?;
    let x = if stored == UInt8 {
        if gathered == rank - 1 || counts.len() != shape.len() {
            return Err(unsupported("bytes cannot be gathered along their last axis"));
        }
        shape[last] *= 8 / packing.signed.bits();
        zero = zero.map(|zero| packing.centred(c, take(zero)?, counts[last] as i64)).transpose()?;
        packing.centred(c, take(c.input(0)?)?, shape[last] as i64)?
    } else if stored.bits() == 4 && gathered < rank - 1 && shape[last] % 2 == 0 {
        // Taken as bytes, the table need never be unpacked.
        let halved = [&shape[..last], &[shape[last] / 2]].concat();
        let bytes = c.literal(Tensor::from_bytes(UInt8, &halved, table.bytes().clone())?)?;
        let attrs = vec![("type", stored.into()), ("keep_dim", true.into())];
        c.emit("Bitcast", vec![take(bytes)?.into()], attrs)?.output(0)
    } else {
        take(c.input(0)?)?
    };
    let owners = ge!(c, FloorDiv(ge!(c, Range(0, shape[blocked as usize] as i64, 1)), block));
    let is_taken = |given: Outlet| stored == UInt8 && Some(given) == zero;
    let lay = |given: Outlet| {
        let wide = c.as_type(given, Float32)?;
        if blocked == gathered {
            return c.take(wide, c.take(owners, indices, 0)?, gathered);
        }
        let rows = if is_taken(given) { wide } else { take(wide)? };
        c.take(rows, owners, if blocked > gathered { blocked - rank } else { blocked })
    };
    let scale = c.input(2)?;
    Scaled { x, scale, zero }.floats(c, c.known_type(scale).unwrap_or(Float32), lay)
}
