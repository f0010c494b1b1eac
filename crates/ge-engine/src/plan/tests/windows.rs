use super::step_names;

#[test]
fn a_residual_block_stays_channels_last_with_its_batch_norms_fused() {
    let names = step_names(
        "x = input f32[n,6,9,w]; zero = const f32[] 0; mean = const f32[1,6,1,1]
         gain = const f32[6,1,1]; shift = const f32[6,1,1]; four = const f32[] 4
         w1 = const f32[6,6,3,3]; w2 = const f32[6,1,3,3]
         a = conv x w1 1 [1,1] [1,1] [1:1,1:1]; b = sub a mean; c = mul gain b; d = add c shift
         e = max d zero; f = conv e w2 6 [1,1] [2,1] [2:2,1:1]; g = div f four; h = add x g
         i = add h shift; j = max i zero; k = pool j max [3,1] [2,1] [1,1] [1:1,0:0]
         y = pool k sum [2,1] [1,1] [1,1] [0:1,0:0]; return y",
    );
    assert_eq!(
        names,
        "copy, conv+scale+bias+relu, depthwise conv+scale+bias+residual+relu, max pool, sum pool, copy"
    );
}

#[test]
fn what_fits_no_epilogue_runs_after_the_convolution() {
    let start = "x = input f32[n,4,7]; c = const f32[4,1]; w = const f32[4,2,2]
                 a = conv x w 2 [1] [1] [1:0]";
    for (rest, names) in [
        ("b = add a x; y = mul b c", "copy, conv+scale+residual, copy"),
        ("y = sub c a", "copy, conv, sub"),
        ("k = const f32[7]; y = add a k", "copy, conv, add"),
        ("b = add a c; y = mul a b", "copy, conv, add+mul"),
        ("k = input f32[4,1]; b = add a k; y = add b c", "copy, conv+bias, copy"),
        ("y = div a x", "copy, conv+gate, copy"),
        ("b = sigmoid a; y = mul a b", "copy, conv+silu, copy"),
    ] {
        assert_eq!(step_names(&format!("{start}; {rest}; return y")), names, "{rest}");
    }
}

#[test]
fn a_filter_may_change_between_runs_and_be_empty() {
    let text = "x = input f32[n,c,5,4]; w = input f32[m,c,3,2]; b = input f32[m,1,1]
                a = conv x w 1 [2,1] [1,1] [1:0,0:1]; y = add a b; return y";
    assert_eq!(step_names(text), "copy, conv+bias, copy");
}

#[test]
fn every_type_has_its_steps() {
    for ty in ["f64", "f16", "bf16", "i8", "i16", "i32", "i64", "u8", "u32", "u64"] {
        let start =
            format!("x = input {ty}[n,4,a,5]; w = const {ty}[4,2,1,3]; m = const {ty}[5,7]");
        let window = "[2,1] [1,2] [1:1,0:1]";
        let pools = ["max", "min", "sum", "prod"].map(|how| format!("pool x {how} [2,2] {window}"));
        let sums = [
            format!("conv x w 2 {window}"),
            "convtranspose x w 2 [2,3] [1,2] [0:-1,0:1]".to_owned(),
        ];
        for work in pools.into_iter().chain(sums).chain(["matmul x m".to_owned()]) {
            let names = step_names(&format!("{start}; y = {work}; return y"));
            assert!(!names.contains("reference"), "{work} of {ty}: {names}");
        }
    }
}

#[test]
fn a_filters_gradient_is_one_step_in_every_type() {
    for ty in ["f32", "f64", "f16", "bf16", "i8", "i32", "u64"] {
        for (x, gradient, how) in [
            ("n,4,a,5", "n,6,a,2", "2 [3,2] [1,2] [1,2] [1:1,0:1]"),
            ("n,c,a", "n,7,a", "1 [2] [1] [3] [2:1]"),
            ("n,9,a,7", "n,9,a,2", "9 [1,3] [1,2] [1,1] [0:0,-1:-1]"),
            ("n,3", "n,2", "1 [] [] [] []"),
        ] {
            let start = format!("x = input {ty}[{x}]; g = input {ty}[{gradient}]");
            let names = step_names(&format!("{start}; y = convfilter x g {how}; return y"));
            assert_eq!(names.matches("conv filter gradient").count(), 1, "{how} of {ty}: {names}");
        }
    }
}

#[test]
fn byte_products_take_their_zero_points_and_their_scaling() {
    for (a_zero, weights, b_zero) in [
        ("input u8[]", "const i8[9,20]", "const i8[20]"),
        ("input u8[m,1]", "const u8[9,20]", "const u8[]"),
        ("input u8[n,m,1]", "input i8[1,9,20]", "input i8[1,20]"),
    ] {
        let sums = format!(
            "x = input u8[n,m,9]; za = {a_zero}; w = {weights}; zb = {b_zero}; a = cast x i32
             b = cast w i32; wa = cast za i32; wb = cast zb i32; l = sub a wa; r = sub b wb
             sums = matmul l r"
        );
        let last = |text: String| step_names(&text).rsplit(", ").next().unwrap().to_owned();
        assert_eq!(last(format!("{sums}; return sums")), "int8 matmul");
        let scaled =
            "f = cast sums f32; s = input f32[]; k = const f32[20]; c = mul f s; d = mul k c
                      e = add k d; z = input f32[n,m,20]; g = add e z; y = tanh g; return y";
        assert_eq!(last(format!("{sums}; {scaled}")), "int8 matmul+scale+bias+residual+tanh");
    }
}

#[test]
fn a_transposed_convolution_is_one_step_with_its_epilogue() {
    for window in ["1 [2,2] [1,1] [1:1,0:1]", "2 [3,1] [1,2] [0:-2,-1:0]"] {
        let text = format!(
            "x = input f32[n,6,4,5]; w = const f32[6,3,2,3]; a = convtranspose x w {window}
             c = const f32[] 3; b = add a c; y = tanh b; return y"
        );
        assert_eq!(step_names(&text), "copy, conv transpose+bias+tanh, copy");
    }
}

#[test]
fn byte_products_may_share_their_left_side() {
    let text =
        "x = input u8[n,9]; byte = input u8[]; z = cast byte i32; a = cast x i32; l = sub a z
                w = const i8[9,20]; b = cast w i32; q = matmul l b
                v = const i8[9,30]; c = cast v i32; k = matmul l c; return q, k";
    assert_eq!(step_names(text), "cast, int8 matmul, int8 matmul");
    // The kernels hold a zero point in 16 bits, so it must be known to be a byte.
    assert!(!step_names(&text.replace("input u8[];", "input i16[];")).contains("int8"));
}
