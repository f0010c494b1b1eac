//! Moves between an image's batch, its channels and its spatial axes.

use ge_ir::Format;
use ge_prim::{Dim, Lowering, Outputs, Prim, Result, Span, ValueId};

use crate::arguments::{lengths, require_within};
use crate::checks::Checks;
use crate::layout::{Channels, STEPS};
use crate::shapes::product;
use crate::{Table, op};

pub(crate) const OPERATORS: Table = &[
    op("SpaceToBatchND", |cx| space_to_batch(cx, Blocks::listed))
        .twin("SpaceToBatchNDD")
        .keeps(&["x"]),
    op("BatchToSpaceND", |cx| batch_to_space(cx, Blocks::listed))
        .twin("BatchToSpaceNDD")
        .keeps(&["x"]),
    op("SpaceToBatch", |cx| space_to_batch(cx, Blocks::square))
        .twin("SpaceToBatchD")
        .image(Format::NHWC),
    op("BatchToSpace", |cx| batch_to_space(cx, Blocks::square))
        .twin("BatchToSpaceD")
        .image(Format::NHWC),
    op("ShuffleChannel", shuffle_channels).image(Format::NCHW),
];

/// For each of the first axes after the batch, its block and the margins before and after it.
struct Blocks {
    lengths: Vec<Dim>,
    margins: Vec<[Dim; 2]>,
}

/// Reads the blocks of `x`, given the name of the margins.
type Reader = fn(&mut Lowering, ValueId, &str) -> Result<Blocks>;

impl Blocks {
    fn new(cx: &mut Lowering, blocks: Vec<Dim>, name: &str) -> Result<Self> {
        let amounts = lengths(cx, name)?;
        let rule = format!("`{name}` needs two amounts per blocked axis");
        cx.require_equal(amounts.len(), 2 * blocks.len(), &rule)?;
        let margins = amounts.chunks(2).map(|pair| [pair[0].clone(), pair[1].clone()]).collect();
        Ok(Self { lengths: blocks, margins })
    }

    fn listed(cx: &mut Lowering, x: ValueId, name: &str) -> Result<Self> {
        let (blocks, rank) = (lengths(cx, "block_shape")?, cx.rank(x)?);
        cx.require_at_least(rank, blocks.len() + 1, "`x` has too few axes for `block_shape`")?;
        for block in &blocks {
            cx.require_at_least(block, 1, "an entry of `block_shape` is too small")?;
        }
        Self::new(cx, blocks, name)
    }

    fn square(cx: &mut Lowering, x: ValueId, name: &str) -> Result<Self> {
        let block = Dim::from(cx.int_within("block_size", STEPS)?);
        cx.dims::<4>(x, "x")?;
        let mut blocks = Self::new(cx, vec![block; 2], name)?;
        if Channels::of(cx)? == Channels::First {
            blocks.lengths.insert(0, Dim::ONE);
            blocks.margins.insert(0, [Dim::ZERO; 2]);
        }
        Ok(blocks)
    }

    /// The order that takes `[batch, rows, block, .., rest]` to `[block, .., batch, rows, .., rest]`.
    fn order(&self) -> Vec<usize> {
        let axes = 1..=self.lengths.len();
        let (within, between) = (axes.clone().map(|i| 2 * i), axes.map(|i| 2 * i - 1));
        within.chain([0]).chain(between).chain([2 * self.lengths.len() + 1]).collect()
    }
}

fn space_to_batch(cx: &mut Lowering, read: Reader) -> Result<Outputs> {
    let x = cx.input("x")?;
    let blocks = read(cx, x, "paddings")?;
    let mut pads = [&[[Dim::ZERO; 2]], &blocks.margins[..]].concat();
    pads.resize(cx.rank(x)?, [Dim::ZERO; 2]);
    let zero = cx.scalar_like(0.0, x)?;
    let padded = cx.emit(Prim::Pad(pads), &[x, zero])?;
    let mut shape = cx.shape(padded)?;
    let mut split = vec![shape[0].clone()];
    for (length, block) in shape[1..].iter_mut().zip(&blocks.lengths) {
        *length = cx.require_multiple(&*length, block, "each block must divide its padded axis")?;
        split.extend([length.clone(), block.clone()]);
    }
    split.push(product(&shape[blocks.lengths.len() + 1..]));
    shape[0] = &shape[0] * product(&blocks.lengths);
    let split = cx.reshape(padded, &split)?;
    let moved = cx.transpose(split, &blocks.order())?;
    Ok(cx.reshape(moved, &shape)?.into())
}

fn batch_to_space(cx: &mut Lowering, read: Reader) -> Result<Outputs> {
    let x = cx.input("x")?;
    let (blocks, mut shape) = (read(cx, x, "crops")?, cx.shape(x)?);
    let (rest, rule) = (blocks.lengths.len() + 1, "the blocks must divide the batch");
    shape[0] = cx.require_multiple(&shape[0], product(&blocks.lengths), rule)?;
    let split = [&blocks.lengths, &shape[..rest], &[product(&shape[rest..])]].concat();
    let mut order = vec![0; split.len()];
    blocks.order().into_iter().enumerate().for_each(|(axis, place)| order[place] = axis);
    let mut kept: Vec<_> = shape.iter().map(|length| Span::new(0, length)).collect();
    for (axis, (block, [before, after])) in (1..).zip(blocks.lengths.iter().zip(&blocks.margins)) {
        shape[axis] = &shape[axis] * block;
        require_within(cx, "the sum of an axis's `crops`", &(before + after), &shape[axis])?;
        kept[axis] = Span::new(before, &shape[axis] - before - after);
    }
    let split = cx.reshape(x, &split)?;
    let moved = cx.transpose(split, &order)?;
    let whole = cx.reshape(moved, &shape)?;
    Ok(cx.emit(Prim::Slice(kept), &[whole])?.into())
}

fn shuffle_channels(cx: &mut Lowering) -> Result<Outputs> {
    let (x, groups) = (cx.ranked_input("x", 2..)?, cx.int_within("group", STEPS)?);
    let shape = cx.shape(x)?;
    let axis = Channels::of(cx)?.axis(shape.len());
    let members = cx.require_multiple(&shape[axis], groups, "`group` must divide the channels")?;
    let split = [product(&shape[..axis]), groups.into(), members, product(&shape[axis + 1..])];
    let split = cx.reshape(x, &split)?;
    let shuffled = cx.transpose(split, &[0, 2, 1, 3])?;
    Ok(cx.reshape(shuffled, &shape)?.into())
}
