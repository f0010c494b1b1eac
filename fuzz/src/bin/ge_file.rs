//! `.air` files, and the text dumps of GE and of torchair. The reader tells them apart, so the
//! corpus picks the format.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let options = ge::files::read_options(false);
    ge_fuzz::examine(ge_formats::read(file.to_vec().into(), &Default::default(), &options));
});
