//! Philox 4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw (2011).

use ge_ir::Tensor;

#[derive(Clone)]
pub(crate) struct Philox {
    key: u64,
    /// The number of the next block.
    counter: u128,
    block: [u32; 4],
    /// How many words of `block` have been given out.
    used: usize,
}

impl Philox {
    pub fn new(key: u64, counter: u128) -> Self {
        Self { key, counter, block: [0; 4], used: 4 }
    }

    /// From a uint64 scalar.
    pub fn of_key(key: &Tensor) -> Self {
        Self::new(key.words::<u64>()[0], 0)
    }

    /// The same stream, that many blocks on.
    pub fn skipping(&self, blocks: u128) -> Self {
        Self::new(self.key, self.counter.wrapping_add(blocks))
    }

    #[inline]
    pub fn next_block(&mut self) -> [u32; 4] {
        const FACTORS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
        const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];
        const ROUNDS: usize = 10;
        let mut words = [0, 32, 64, 96].map(|shift| (self.counter >> shift) as u32);
        let mut key = [self.key as u32, (self.key >> 32) as u32];
        self.counter = self.counter.wrapping_add(1);
        for _ in 0..ROUNDS {
            let (a, b) = (FACTORS[0] * u64::from(words[0]), FACTORS[1] * u64::from(words[2]));
            let (high_a, high_b) = ((a >> 32) as u32, (b >> 32) as u32);
            words = [high_b ^ words[1] ^ key[0], b as u32, high_a ^ words[3] ^ key[1], a as u32];
            key = [key[0].wrapping_add(KEY_STEPS[0]), key[1].wrapping_add(KEY_STEPS[1])];
        }
        words
    }

    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.used == self.block.len() {
            (self.block, self.used) = (self.next_block(), 0);
        }
        self.used += 1;
        self.block[self.used - 1]
    }

    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | u64::from(self.next_u32()) << 32
    }

    /// An integer below `limit`. Its bias is at most `limit / 2^64`.
    pub fn below(&mut self, limit: u64) -> u64 {
        ((u128::from(self.next_u64()) * u128::from(limit)) >> 64) as u64
    }

    /// Strictly between 0 and 1.
    pub fn fraction(&mut self) -> f64 {
        ((self.next_u64() >> 12) as f64 + 0.5) * f64::EPSILON
    }
}

#[cfg(test)]
mod tests {
    use super::Philox;

    #[test]
    fn blocks_are_the_authors_known_answers() {
        let zeros = [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8];
        let ones = [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd];
        assert_eq!(Philox::new(0, 0).next_block(), zeros);
        assert_eq!(Philox::new(u64::MAX, u128::MAX).next_block(), ones);
    }
}
