//! ONNX models.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    ge_fuzz::examine(ge_formats::onnx::import(file.to_vec().into(), &Default::default()));
});
