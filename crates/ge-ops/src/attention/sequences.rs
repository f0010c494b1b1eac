//! A batch of sequences, and which of their keys each query sees.

use ge_ir::{Code, DataType, TypeSet};
use ge_prim::{Dim, Halt, Lowering, Result, Scalar, Span, ValueId, fail};

use super::heads::require_alike;
use super::lengths_input;
use super::scores::{Attended, Scoring, positions, within_band};
use crate::arguments::one_value;
use crate::checks::Checks;
use crate::idioms::Idioms;

/// The inputs that say how many positions follow the valid queries, and the valid keys.
pub(super) const PADDINGS: [&str; 2] = ["query_padding_size", "kv_padding_size"];

/// The valid positions of each batch entry. Both values are `[batch, 1, 1, 1]`.
#[derive(Clone, Copy)]
pub(super) struct Valid {
    /// Unless they start at 0.
    pub starts: Option<ValueId>,
    pub lengths: ValueId,
}

impl Valid {
    /// Those of `x`, by an input of lengths and one of [`PADDINGS`].
    fn read(cx: &mut Lowering, [port, padding]: [&str; 2], x: ValueId) -> Result<Option<Self>> {
        let (batch, all) = (cx.dim(x, 0)?, cx.dim(x, 2)?);
        if cx.has_input(padding) {
            cx.input(port)?;
        }
        let Some(given) = lengths_input(cx, port, &batch)? else { return Ok(None) };
        let checked = cx.positions(given, &all + 1, false)?;
        let lengths = cx.along(checked, 0, 4)?;
        if !cx.has_input(padding) {
            return Ok(Some(Self { starts: None, lengths }));
        }
        let after = one_value(cx, padding)?;
        cx.require_type(after, TypeSet::INTEGERS, padding)?;
        let (after, all) = (cx.cast(after, DataType::Int64)?, cx.index_scalar(all)?);
        let after = cx.map_with(Scalar::Max, after, 0.0)?;
        let end = cx.sub(all, after)?;
        let fits = cx.map(Scalar::Le, [lengths, end])?;
        let message = format!("`{port}` and `{padding}` add up to more positions than there are");
        cx.assert(fits, Code::BadValue, &message)?;
        Ok(Some(Self { starts: Some(cx.sub(end, lengths)?), lengths }))
    }

    /// Positions counted from the first valid one, and whether each is valid.
    fn locate(self, cx: &mut Lowering, places: ValueId) -> Result<[ValueId; 2]> {
        let Some(starts) = self.starts else {
            return Ok([places, cx.map(Scalar::Lt, [places, self.lengths])?]);
        };
        let own = cx.sub(places, starts)?;
        let has_begun = cx.map(Scalar::Le, [starts, places])?;
        let goes_on = cx.map(Scalar::Lt, [own, self.lengths])?;
        Ok([own, cx.map(Scalar::And, [has_begun, goes_on])?])
    }
}

/// How far before and after its own position a query sees.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub before: Option<i64>,
    pub after: i64,
    /// Whether the last query faces the last key, rather than the first the first.
    pub from_end: bool,
    /// How many of the first keys every query sees, as `[batch, 1, 1, 1]`.
    pub prefix: Option<ValueId>,
    /// A bool scalar that lifts the band, for where only the run can tell.
    pub unless: Option<ValueId>,
}

/// The three tensors are `[batch, heads, positions, depth]`.
#[derive(Clone, Copy)]
pub(super) struct Sequences {
    pub query: ValueId,
    pub key: ValueId,
    pub value: ValueId,
    /// Unless all are valid.
    pub queries: Option<Valid>,
    pub keys: Option<Valid>,
    pub mask: Option<ValueId>,
    pub band: Option<Band>,
}

impl Sequences {
    pub fn limit_queries(&mut self, cx: &mut Lowering, port: &str) -> Result<()> {
        self.queries = Valid::read(cx, [port, PADDINGS[0]], self.query)?;
        Ok(())
    }

    pub fn limit_keys(&mut self, cx: &mut Lowering, port: &str) -> Result<()> {
        if self.keys.is_some() || cx.has_input("block_table") {
            cx.require_absent(&PADDINGS[1..])?;
        }
        // One length for all cuts the cache short, so the work follows the length in use.
        if let Some(given) = lengths_input(cx, port, &cx.dim(self.key, 0)?)?
            && self.keys.is_none()
            && !cx.has_input(PADDINGS[1])
            && cx.count(given)?.is_one()
        {
            match cx.ints(given) {
                Ok(length) => return self.slice_keys(cx, 2, Span::new(0, &length[0])),
                Err(Halt::Unknown) => {}
                Err(halt) => return Err(halt),
            }
        }
        let Some(mut valid) = Valid::read(cx, [port, PADDINGS[1]], self.key)? else {
            return Ok(());
        };
        if let Some(stored) = self.keys {
            valid.lengths = cx.map(Scalar::Min, [valid.lengths, stored.lengths])?;
        }
        self.keys = Some(valid);
        // The rest of a cache may hold NaN, which a weight of zero would not hide.
        let rows = positions(cx, self.key, 2)?;
        let [_, is_valid] = valid.locate(cx, rows)?;
        self.key = cx.select_or(is_valid, self.key, 0.0)?;
        self.value = cx.select_or(is_valid, self.value, 0.0)?;
        Ok(())
    }

    fn slice_keys(&mut self, cx: &mut Lowering, axis: usize, span: Span) -> Result<()> {
        self.key = cx.slice(self.key, axis, span.clone())?;
        self.value = cx.slice(self.value, axis, span)?;
        Ok(())
    }

    /// Puts keys and values with a batch of 1 in front of every entry's own.
    pub fn prepend(&mut self, cx: &mut Lowering, prefixes: [ValueId; 2]) -> Result<()> {
        let length = cx.dim(prefixes[0], 2)?;
        let sides =
            [(&mut self.key, "key_shared_prefix"), (&mut self.value, "value_shared_prefix")];
        for ((own, port), prefix) in sides.into_iter().zip(prefixes) {
            let mut shape = cx.shape(*own)?;
            shape[2] = length.clone();
            cx.require_lengths(prefix, &[&[Dim::ONE], &shape[1..]].concat(), port)?;
            let for_each = cx.broadcast(prefix, &shape)?;
            *own = cx.concat(&[for_each, *own], 2)?;
        }
        let added = cx.index_scalar(length)?;
        if let Some(Valid { lengths, .. }) = &mut self.keys {
            *lengths = cx.add(*lengths, added)?;
        }
        Ok(())
    }

    /// The sequences that lie end to end in this one, by the two inputs of running totals.
    /// From pages, the keys come a sequence an entry, and their input holds plain lengths.
    pub fn unpacked(self, cx: &mut Lowering, ports: [&str; 2]) -> Result<Vec<Self>> {
        let is_paged = cx.has_input("block_table");
        if self.mask.is_some() {
            return fail(Code::Unsupported, "packed sequences cannot have a mask of their own");
        }
        let [query_ends, key_ends] = cx.inputs(ports)?.map(|totals| cx.ints(totals));
        let (query_ends, key_ends) = (query_ends?, key_ends?);
        let rule = format!("`{}` needs an entry for each sequence", ports[1]);
        cx.require_equal(key_ends.len(), query_ends.len(), &rule)?;
        let (mut parts, mut starts) = (Vec::new(), [Dim::ZERO; 2]);
        for (entry, ends) in query_ends.into_iter().zip(key_ends).map(<[_; 2]>::from).enumerate() {
            for (side, port) in ports.iter().enumerate() {
                let most = cx.dim([self.query, self.key][side], 2)?;
                let rule = format!("`{port}` must rise, and stay within its tensor");
                cx.require_at_least(&ends[side], &starts[side], &rule)?;
                cx.require_at_most(&ends[side], most, &rule)?;
            }
            let [queries, keys] = [0, 1].map(|i| Span::new(&starts[i], &ends[i] - &starts[i]));
            let mut part = Self { query: cx.slice(self.query, 2, queries)?, ..self };
            if is_paged {
                part.slice_keys(cx, 0, Span::new(entry, 1))?;
            }
            part.slice_keys(cx, 2, keys)?;
            if let Some(Band { prefix: Some(lengths), .. }) = &mut part.band {
                *lengths = cx.slice(*lengths, 0, Span::new(entry, 1))?;
            }
            parts.push(part);
            let [query_end, key_end] = ends;
            starts = [query_end, if is_paged { Dim::ZERO } else { key_end }];
        }
        let (rows, rule) = (cx.dim(self.query, 2)?, format!("`{}` must end at T", ports[0]));
        cx.require_equal(&starts[0], rows, &rule)?;
        Ok(parts)
    }

    /// Which keys each query sees, unless all see all.
    fn visible(&self, cx: &mut Lowering, scores: &[Dim]) -> Result<Option<ValueId>> {
        let (mut rows, mut columns) = (positions(cx, self.query, 2)?, positions(cx, self.key, 3)?);
        let mut conditions = Vec::new();
        for (places, valid) in [(&mut rows, self.queries), (&mut columns, self.keys)] {
            let Some(valid) = valid else { continue };
            let [own, is_valid] = valid.locate(cx, *places)?;
            *places = own;
            conditions.push(is_valid);
        }
        if let Some(mask) = self.mask {
            let mask = cropped(cx, mask, "atten_mask", scores)?;
            conditions.push(cx.map_with(Scalar::Eq, mask, 0.0)?);
        }
        if let Some(Band { before, after, from_end, prefix, unless }) = self.band {
            let mut own = rows;
            if from_end {
                let [queries, keys] =
                    [(self.queries, self.query), (self.keys, self.key)].map(|side| match side {
                        (Some(valid), _) => Ok(valid.lengths),
                        (None, all) => cx.index_scalar(cx.dim(all, 2)?),
                    });
                let earlier = cx.sub(keys?, queries?)?;
                own = cx.add(rows, earlier)?;
            }
            let in_prefix =
                prefix.map(|length| cx.map(Scalar::Lt, [columns, length])).transpose()?;
            for within in within_band(cx, [own, columns], [before, Some(after)])? {
                let ways = [Some(within), in_prefix, unless];
                conditions.extend(cx.combined(Scalar::Or, ways.into_iter().flatten())?);
            }
        }
        cx.combined(Scalar::And, conditions)
    }

    /// Whether every query is sure to see a key, if there are any.
    fn is_never_blind(&self, cx: &mut Lowering) -> Result<bool> {
        let (queries, keys) = (cx.dim(self.query, 2)?, cx.dim(self.key, 2)?);
        Ok(match (self.mask, self.queries.or(self.keys), self.band) {
            (None, None, Some(Band { before: None, from_end, .. })) => {
                !from_end || cx.is_at_most(queries, keys).unwrap_or(false)
            }
            _ => false,
        })
    }

    /// The input `shift`, times `shift_scale`, is added to the scaled scores.
    pub fn attend(
        &self,
        cx: &mut Lowering,
        scale: f64,
        (port, shift_scale): (&str, f64),
    ) -> Result<Attended> {
        let ([batch, heads, queries, _], [_, _, keys, _]) =
            (cx.dims(self.query, "query")?, cx.dims(self.key, "key")?);
        require_alike(cx, [("key", self.key), ("query", self.query)], &[0, 3])?;
        require_alike(cx, [("value", self.value), ("key", self.key)], &[0, 1, 2])?;
        let (scores, mut shift) = ([batch, heads, queries, keys], None);
        if let Some(given) = cx.optional_input(port)? {
            let given = cropped(cx, given, port, &scores)?;
            let given = cx.float_like(given, port, self.query)?;
            shift = Some(cx.map_with(Scalar::Mul, given, shift_scale)?);
        }
        let visible = self.visible(cx, &scores)?;
        let in_sight = if visible.is_some() && self.is_never_blind(cx)? { None } else { visible };
        let scoring = Scoring { scale, shift, visible, in_sight, ..Scoring::default() };
        scoring.attend(cx, [self.query, self.key, self.value])
    }
}

/// A mask or shift as rank 4, without the rows and columns that it has beyond those of the scores.
fn cropped(cx: &mut Lowering, x: ValueId, port: &str, wanted: &[Dim]) -> Result<ValueId> {
    let one = || Dim::ONE;
    let given = cx.shape(x)?;
    let shape = match given[..] {
        // With one query, a matrix holds a row for each batch entry.
        [ref rows, ref keys] if cx.is_equal(&wanted[2], 1)? && cx.is_equal(rows, &wanted[0])? => {
            vec![rows.clone(), one(), one(), keys.clone()]
        }
        [ref rows, ref keys] => vec![one(), one(), rows.clone(), keys.clone()],
        [ref batch, ref rows, ref keys] => vec![batch.clone(), one(), rows.clone(), keys.clone()],
        ref all if all.len() == 4 => all.to_vec(),
        _ => return fail(Code::ShapeMismatch, format!("`{port}` must have rank 2, 3 or 4")),
    };
    let mut x = cx.reshape(x, &shape)?;
    for axis in 2..4 {
        if cx.is_at_most(&wanted[axis], &shape[axis]).unwrap_or(!shape[axis].is_one()) {
            x = cx.slice(x, axis, Span::new(0, &wanted[axis]))?;
        }
    }
    if cx.require_broadcast(x, wanted, port).is_err() {
        let (wanted, given) = (cx.show_shape(wanted), cx.show_shape(&given));
        let rule =
            format!("`{port}` must broadcast to [batch, heads, queries, keys], here {wanted}");
        return fail(Code::ShapeMismatch, format!("{rule}: got {given}"));
    }
    Ok(x)
}
