//! The distinct rows of a matrix: found by hashing, and only then sorted.

use std::hash::Hash;

use bytemuck::{Zeroable, cast_slice};
use rustc_hash::FxHashMap;

use super::keys::{Ranked, for_element};
use crate::ElementType;
use crate::memory::{filled, out_of_memory, reserve};

/// Where each distinct row first appears, which of those each row is, and how often each appears.
/// NaN differs from itself, and sorts last.
pub fn unique(
    element: ElementType,
    x: &[u8],
    [rows, width]: [usize; 2],
    sorted: bool,
) -> [Vec<i64>; 3] {
    let (keys, nan) = for_element!(element, keys(x));
    if width == 1 {
        return distinct(rows, |i| keys[i], |&key| Some(key) == nan, sorted);
    }
    let has_nan = |row: &&[u64]| nan.is_some_and(|nan| row.contains(&nan));
    distinct(rows, |i| &keys[i * width..][..width], has_nan, sorted)
}

/// The elements' keys, and that of NaN.
fn keys<T: Ranked>(x: &[u8]) -> (Vec<u64>, Option<u64>) {
    let (x, mut keys) = (cast_slice::<_, T>(x), Vec::new());
    reserve(&mut keys, x.len());
    keys.extend(x.iter().map(|x| Into::<u64>::into(x.key())));
    (keys, T::IS_FLOAT.then(|| (!T::Rank::zeroed()).into()))
}

fn distinct<K: Copy + Hash + Ord>(
    rows: usize,
    row: impl Fn(usize) -> K,
    has_nan: impl Fn(&K) -> bool,
    sorted: bool,
) -> [Vec<i64>; 3] {
    let (mut numbers, mut inverse) = (FxHashMap::<K, i64>::default(), filled(0i64, rows));
    let mut firsts: Vec<(K, usize)> = Vec::new();
    for (i, number) in inverse.iter_mut().enumerate() {
        if numbers.try_reserve(1).is_err() {
            out_of_memory(2 * numbers.len() * size_of::<(K, i64)>());
        }
        let (key, next) = (row(i), firsts.len() as i64);
        *number = if has_nan(&key) { next } else { *numbers.entry(key).or_insert(next) };
        if *number == next {
            reserve(&mut firsts, 1);
            firsts.push((key, i));
        }
    }
    drop(numbers);
    let mut counts = filled(0i64, firsts.len());
    if sorted {
        firsts.sort_unstable();
        let mut ranks = filled(0i64, firsts.len());
        firsts.iter().zip(0..).for_each(|(&(_, i), rank)| ranks[inverse[i] as usize] = rank);
        inverse.iter_mut().for_each(|number| *number = ranks[*number as usize]);
    }
    inverse.iter().for_each(|&number| counts[number as usize] += 1);
    let mut places = filled(0i64, firsts.len());
    places.iter_mut().zip(firsts).for_each(|(place, (_, i))| *place = i as i64);
    [places, inverse, counts]
}
