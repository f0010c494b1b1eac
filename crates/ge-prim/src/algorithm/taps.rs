//! Weighted sums of the pixels along one axis.

use ge_ir::{Diagnostic, Result};

/// For each position of a result, the pixels that it reads and their weights.
#[derive(Debug, Default)]
pub struct AxisTaps {
    /// Where each position's entries end in the two lists.
    pub ends: Vec<usize>,
    pub pixels: Vec<usize>,
    pub weights: Vec<f64>,
}

fn push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    if list.len() == list.capacity() && list.try_reserve(1).is_err() {
        return Err(Diagnostic::out_of_memory(list.len() * 2 * size_of::<T>()));
    }
    list.push(item);
    Ok(())
}

impl AxisTaps {
    pub fn at(&self, position: usize) -> (&[usize], &[f64]) {
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        let end = self.ends[position];
        (&self.pixels[start..end], &self.weights[start..end])
    }

    /// Where the entries of the position that is being filled start.
    fn open(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub(super) fn add(&mut self, pixel: usize, weight: f64) -> Result<()> {
        push(&mut self.pixels, pixel)?;
        push(&mut self.weights, weight)
    }

    /// As [`add`](Self::add), joining the entry to one of the last two if that reads the same pixel.
    pub(super) fn merge(&mut self, pixel: usize, weight: f64) -> Result<()> {
        let count = self.pixels.len();
        match self.pixels[self.open()..] {
            [.., last] if last == pixel => self.weights[count - 1] += weight,
            [.., before, _] if before == pixel => self.weights[count - 2] += weight,
            _ => self.add(pixel, weight)?,
        }
        Ok(())
    }

    /// Makes the weights of the position that is being filled add up to 1.
    pub(super) fn normalise(&mut self) {
        let open = self.open();
        let total: f64 = self.weights[open..].iter().sum();
        self.weights[open..].iter_mut().for_each(|weight| *weight /= total);
    }

    /// Goes on to the next position.
    pub(super) fn close(&mut self) -> Result<()> {
        push(&mut self.ends, self.pixels.len())
    }
}
