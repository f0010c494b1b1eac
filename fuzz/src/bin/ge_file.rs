//! `.air` files and both text dumps. The reader tells them apart, so the corpus picks the format.
#![no_main]

use ge_formats::ReadOptions;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let prototypes = &|op_type: &str| ge_ops::registry().get(op_type).cloned();
    let options = ReadOptions { prototypes, needs_weights: false };
    ge_fuzz::examine(ge_formats::read(file.to_vec().into(), None, &options));
});
