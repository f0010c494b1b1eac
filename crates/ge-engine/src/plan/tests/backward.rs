use super::step_names;

#[test]
fn a_norms_gradients_are_one_step_in_the_layout_of_its_input() {
    for (stored, order, axes, statistic, gain, by_line) in [
        ("n,a,21", "0,1,2", "2", "n,a,1", "1,1,21", false),
        ("n,a,21", "0,1,2", "1,2", "n,1,1", "1,a,21", false),
        ("n,a,21", "0,1,2", "2", "n,a,1", "n,a,1", true),
        ("n,a,21", "0,2,1", "0,2", "1,21,1", "1,21,1", true),
        ("n,a,21", "0,2,1", "2", "n,21,1", "n,21,1", true),
        ("n,a,7", "0,1,2", "0,2", "1,a,1", "1,a,1", true),
    ] {
        for (mean, centred) in [("mean", true), ("", false)] {
            let names = step_names(&format!(
                "p = input f32[{stored}]; q = input f32[{stored}]; gain = input f32[{gain}]
                 rstd = input f32[{statistic}]; mean = input f32[{statistic}]
                 x = transpose p [{order}]; g = transpose q [{order}]
                 d = normgradient g x gain rstd {mean} [{axes}] {centred} {by_line}
                 y = transpose d [{order}]; by_gain = result d 1; by_bias = result d 2
                 return y, by_gain, by_bias"
            ));
            assert_eq!(names, "norm gradient", "{stored} as {order} over {axes}");
        }
    }
}

#[test]
fn the_gradients_of_softmax_are_one_step() {
    let start = "g = input f32[n,a]; y = input f32[n,a]";
    let plain = "w = mul y g; e = reduce w sum [1]; x = sub g e; d = mul y x";
    let log = "s = exp y; t = reduce g sum [1]; e = mul s t; d = sub g e";
    assert_eq!(step_names(&format!("{start}; {plain}; return d")), "softmax gradient");
    assert_eq!(step_names(&format!("{start}; {log}; return d")), "log softmax gradient");
}

#[test]
fn the_gradient_of_a_transposed_weight_is_made_in_the_weights_layout() {
    let text = "x = input f32[n,a]; g = input f32[n,70]; t = transpose x [1,0]; p = matmul t g
                y = transpose p [1,0]; return y";
    assert_eq!(step_names(text), "matmul");
}
