//! Elements of fewer than 8 bits lie in their bytes from the lowest bit up.

/// Gives each element of `to` a byte of its own, with its sign extended if it is `signed`.
pub fn unpack(bits: usize, signed: bool, from: &[u8], to: &mut [u8]) {
    fn each<const N: usize>(signed: bool, from: &[u8], to: &mut [u8]) {
        let (mask, sign) = (u8::MAX >> (8 - 8 / N), u8::from(signed) << (8 / N - 1));
        let elements = |byte: u8| -> [u8; N] {
            std::array::from_fn(|i| (byte >> (8 / N * i) & mask ^ sign).wrapping_sub(sign))
        };
        let (whole, rest) = to.as_chunks_mut::<N>();
        whole.iter_mut().zip(from).for_each(|(to, &byte)| *to = elements(byte));
        if !rest.is_empty() {
            rest.copy_from_slice(&elements(from[whole.len()])[..rest.len()]);
        }
    }
    match bits {
        4 => each::<2>(signed, from, to),
        2 => each::<4>(signed, from, to),
        _ => unreachable!("no element that is unpacked has {bits} bits"),
    }
}

/// Joins the low bits of each byte of `from`, at the start of `to`.
pub fn pack(bits: usize, from: &[u8], to: &mut [u8]) {
    let mask = u8::MAX >> (8 - bits);
    for (to, elements) in to.iter_mut().zip(from.chunks(8 / bits)) {
        *to = elements.iter().rev().fold(0, |byte, element| byte << bits | element & mask);
    }
}
