use expect_test::expect;

use super::{check_steps, step_names};

const SOFTMAX: &str = "peak = reduce scores max [3]; shifted = sub scores peak; e = exp shifted
                       total = reduce e sum [3]; p = div e total";
const HEADS: &str = "q = input f32[b,2,n,8]; k = input f32[b,2,8,m]; v = input f32[b,2,m,5]
                     qk = matmul q k";

#[test]
fn activations_are_recognised_in_any_order_of_factors() {
    let numbers = "half = const f32[] 0.5; one = const f32[] 1; root = const f32[] 1.4142135
                   zero = const f32[] 0; three = const f32[] 3; six = const f32[] 6
                   cubic = const f32[] 0.044715; rate = const f32[] 0.7978846";
    let erf = "a = div x root; b = erf a";
    let tanh = "a = pow x three; f = mul cubic a; g = add x f; h = mul g rate; b = tanh h";
    for (formula, name) in [
        (format!("{erf}; c = add b one; d = mul x c; y = mul d half"), "gelu"),
        (format!("{erf}; c = add one b; d = mul half x; y = mul c d"), "gelu"),
        (format!("{erf}; c = mul b half; d = add c half; y = mul x d"), "gelu"),
        (format!("{tanh}; c = add b one; d = mul x half; y = mul d c"), "gelutanh"),
        ("a = sigmoid x; y = mul a x".to_owned(), "silu"),
        ("y = max zero x".to_owned(), "relu"),
        ("a = min x six; y = max a zero".to_owned(), "clamp"),
        (
            "a = add x three; b = max a zero; c = min b six; d = mul x c; y = div d six".to_owned(),
            "hardswish",
        ),
    ] {
        let product = "in = input f32[n,7]; w = const f32[7,20]; x = matmul in w";
        assert_eq!(
            step_names(&format!("{product}; {numbers}; {formula}; return y")),
            format!("matmul+{name}")
        );
    }
    let near_miss = "a = div x three; b = erf a; c = add b one; d = mul x c; y = mul d half";
    assert_eq!(
        step_names(&format!("x = input f32[n]; {numbers}; {near_miss}; return y")),
        "div+erf+add+mul+mul"
    );
}

#[test]
fn an_epilogue_reaches_through_reshapes() {
    check_steps(
        "x = input f32[b,n,8]; w = const f32[8,8]; bias = const f32[8]; rows = reshape x [b*n,8]
         wt = transpose w [1,0]; p = matmul rows wt; a = add bias p; back = reshape a [b,n,8]
         r = add x back; y = tanh r; return y",
        expect![[r#"
            t0 = matmul+bias+residual+tanh(in0, const, in0, const): float32[b, n, 8]
            return t0"#]],
    );
}

#[test]
fn a_product_with_two_readers_is_computed_once() {
    check_steps(
        "x = input f32[n,8]; w = const f32[8,9]; c = const f32[] 3; p = matmul x w; a = mul p c
         return a, p",
        expect![[r#"
            t0 = matmul(in0, const): float32[n, 9]
            t1 = mul(const, t0): float32[n, 9]
            return t1, t0"#]],
    );
}

#[test]
fn a_transformer_layer_takes_four_steps_up_to_its_norm() {
    check_steps(
        &format!(
            "x = input f32[b,n,16]; mask = input f32[b,1,1,n]; bias = const f32[16]
             wq = const f32[16,16]; wk = const f32[16,16]; wv = const f32[16,16]; wo = const f32[16,16]
             xq = matmul x wq; bq = add xq bias; rq = reshape bq [b,n,2,8]; q = transpose rq [0,2,1,3]
             xk = matmul x wk; rk = reshape xk [b,n,2,8]; k = transpose rk [0,2,3,1]
             xv = matmul x wv; rv = reshape xv [b,n,2,8]; v = transpose rv [0,2,1,3]
             c = const f32[] 16; qk = matmul q k; scaled = div qk c; scores = add scaled mask; {SOFTMAX}
             o = matmul p v; t = transpose o [0,2,1,3]; j = reshape t [b,n,16]
             xo = matmul j wo; r = add xo x
             s = reduce r sum [2]; mean = div s c; d = sub r mean; two = const f32[] 2; sq = pow d two
             ss = reduce sq sum [2]; var = div ss c; eps = const f32[] 1e-5; ve = add var eps
             sd = sqrt ve; z = div d sd; gain = const f32[16]; g = mul z gain; y = add g bias; return y"
        ),
        expect![[r#"
            t0 = 3 merged matmuls+bias(in0, const, const, const, const): float32[b*n, 48]
            t1 = attention(t0, in1, t0, t0): float32[b, 2, n, 8]
            t2 = matmul+residual(t1, in0, const): float32[b, n, 16]
            t3 = layer norm(t2, const, const): float32[b, n, 16]
            return t3"#]],
    );
}

#[test]
fn masks_of_every_form_join_attention() {
    let parts = "seen = input bool[n,m]; term = input f32[b,1,1,m]; low = const f32[] -3e38
                 none = const f32[] -inf; mild = const f32[] -3";
    for (scores, steps) in [
        ("scores = add term qk", "attention"),
        ("scores = select seen qk none", "attention"),
        ("a = select seen low qk; scores = add a term", "not, attention"),
        ("scores = select seen qk mild", "attention"),
        ("a = add qk term; b = add term a; scores = select seen b mild", "add, attention"),
        (
            "a = add qk term; b = select seen a mild; scores = add b term",
            "matmul, add+select+add, softmax, matmul",
        ),
    ] {
        let text = format!("{HEADS}; {parts}; {scores}; {SOFTMAX}; y = matmul p v; return y");
        assert_eq!(step_names(&text), steps, "{scores}");
    }
}

#[test]
fn queries_that_see_no_key_may_give_zeros() {
    let text = format!(
        "{HEADS}; seen = input bool[n,1]; none = const f32[] -inf; scores = select seen qk none
         {SOFTMAX}; nan = ne p p; zero = const f32[] 0; safe = select nan zero p
         y = matmul safe v; return y"
    );
    assert_eq!(step_names(&text), "attention");
}

#[test]
fn attention_whose_weights_are_returned_stays_apart() {
    let text = format!("{HEADS}; scores = abs qk; {SOFTMAX}; y = matmul p v; return y, p");
    assert_eq!(step_names(&text), "matmul, abs, softmax, matmul");
    let text = format!("{}; {SOFTMAX}; y = matmul p v; return y, p", HEADS.replace("qk", "scores"));
    assert_eq!(step_names(&text), "matmul, softmax, matmul");
}

#[test]
fn heads_that_share_keys_do_not_copy_them() {
    for queries in ["n", "1"] {
        let text = format!(
            "k = input f32[b,2,1,m,8]; v = input f32[b,2,1,m,8]; q = input f32[b,6,{queries},8]
             mask = input f32[6,1,m]
             kb = broadcast k [b,2,3,m,8]; km = reshape kb [b,6,m,8]; kt = transpose km [0,1,3,2]
             vb = broadcast v [b,2,3,m,8]; vm = reshape vb [b,6,m,8]
             qk = matmul q kt; scores = add qk mask; {SOFTMAX}; y = matmul p vm; return y"
        );
        assert_eq!(step_names(&text), "attention");
    }
}

#[test]
fn attention_on_flattened_heads_is_recognised() {
    let text = format!(
        "mask = input f32[b,1,n,m]; q = input f32[2*b,n,8]; k = input f32[2*b,8,m]; v = input f32[2*b,m,8]
         qk = matmul q k; split = reshape qk [b,2,n,m]; scores = add split mask; {SOFTMAX}
         flat = reshape p [2*b,n,m]; y = matmul flat v; return y"
    );
    assert_eq!(step_names(&text), "attention");
}

#[test]
fn rms_norm_is_recognised_over_a_symbolic_axis() {
    check_steps(
        "x = input f32[b,n]; gain = input f32[n]; count = sizes i64[1] [n]; c = cast count f32
         sq = mul x x; s = reduce sq sum [1]; mean = div s c; eps = const f32[] 1e-6; v = add mean eps
         root = sqrt v; one = const f32[] 1; inverse = div one root; z = mul inverse x; y = mul gain z
         return y",
        expect![[r#"
            t0 = rms norm(in0, in1): float32[b, n]
            return t0"#]],
    );
}

#[test]
fn a_norm_over_the_channels_of_a_convolution_is_recognised() {
    let text =
        "in = input f32[n,4,3,3]; w = const f32[5,4,1,1]; a = conv in w 1 [1,1] [1,1] [0:0,0:0]
                x = transpose a [0,2,3,1]; c = const f32[] 5; s = reduce x sum [3]; mean = div s c
                d = sub x mean; sq = mul d d; ss = reduce sq sum [3]; var = div ss c
                v = add var c; sd = sqrt v; y = div d sd; return y";
    assert!(step_names(text).ends_with("conv, layer norm"));
}

#[test]
fn maps_fuse_through_diamonds_but_not_into_broadcasts() {
    check_steps(
        "x = input f32[b,n]; row = input f32[n]; small = exp row; a = mul x small; b = neg a
         c = tanh a; less = lt b c; d = select less b c; y = cast d f16; return y",
        expect![[r#"
            t0 = exp(in1): float32[n]
            t1 = mul+neg+tanh+lt+select+cast(in0, t0): float16[b, n]
            return t1"#]],
    );
}

#[test]
fn half_weights_are_widened_once_and_packed() {
    check_steps(
        "x = input f16[n,40]; w = const f16[40,9]; y = matmul x w; return y",
        expect![[r#"
            t0 = cast(in0): float32[n, 40]
            t1 = matmul(t0, const): float32[n, 9]
            t2 = cast(t1): float16[n, 9]
            return t2"#]],
    );
}

#[test]
fn a_softmax_is_one_step_over_any_axes_in_any_layout() {
    for (order, axes, steps) in [
        ("[0,1,2,3]", "[3]", "softmax"),
        ("[0,1,2,3]", "[1]", "softmax"),
        ("[0,1,2,3]", "[1,2]", "softmax"),
        ("[0,1,2,3]", "[0,2]", "copy, softmax, copy"),
        ("[0,3,1,2]", "[1]", "softmax, copy"),
    ] {
        for kind in ["softmax", "logsoftmax"] {
            let text = format!(
                "a = input f32[b,n,m,3]; x = transpose a {order}; y = {kind} x {axes}; return y"
            );
            assert_eq!(step_names(&text).replace("log ", ""), steps, "{kind} {order} {axes}");
        }
    }
}

#[test]
fn a_norm_gives_its_statistics_in_the_same_step() {
    for (data_type, axes, gain) in [
        ("f32", "[2]", "m"),
        ("f16", "[2]", "m"),
        ("bf16", "[1,2]", "n,m"),
        ("f32", "[1]", "n,1"),
        ("f32", "[2]", "n,1"),
        ("f32", "[0]", "m"),
    ] {
        let text = format!(
            "x = input {data_type}[b,n,m]; gain = input f32[{gain}]; bias = input f32[{gain}]
             y = layernorm x gain bias {axes} 0.01 true true
             mean = result y 1; variance = result y 2; rstd = result y 3
             return y, mean, variance, rstd"
        );
        assert_eq!(step_names(&text), "layer norm", "{data_type} {axes}");
    }
}

#[test]
fn a_group_norm_keeps_channels_last_and_takes_its_activation() {
    let text = "a = input f32[b,n,m,12]; x = transpose a [0,3,1,2]; gain = const f32[12]
                bias = const f32[12]; z = groupnorm x gain bias 4 3 0.01; gate = sigmoid z
                y = mul z gate; back = transpose y [0,2,3,1]; return back";
    assert_eq!(step_names(text), "layer norm+silu");
}

#[test]
fn a_group_norm_that_pytorch_wrote_is_one_step() {
    let text = "a = input f32[b,n,m,12]; x = transpose a [0,3,1,2]; rows = reshape x [b,4,3*n*m]
                one = const f32[4,1] 1; zero = const f32[4,1] 0
                z = layernorm rows one zero [2] 0.01 true true; spread = reshape z [b,12,n,m]
                gain = const f32[12,1,1]; bias = const f32[12,1,1]; g = mul spread gain
                y = add g bias; back = transpose y [0,2,3,1]; return back";
    assert_eq!(step_names(text), "layer norm");
}

#[test]
fn masks_may_see_the_heads_under_different_axes() {
    let text = format!(
        "first = input f32[b]; q = input f32[3*b,2,n,8]; k = input f32[3*b,2,8,m]
         v = input f32[3*b,2,m,8]; shifts = input f32[1,3,1,n,m]
         places = input f32[1,2,n,m]; qk = matmul q k
         placed = add qk places; windows = reshape placed [b,3,2,n,m]; shifted = add windows shifts
         scores = reshape shifted [3*b,2,n,m]; {SOFTMAX}; y = matmul p v; return y"
    );
    assert_eq!(step_names(&text), "add, attention");
}
