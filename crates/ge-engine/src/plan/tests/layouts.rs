use ge_prim::Prim;

use super::{checked_plan, step_names};

const MIX: &str = "1 [1,1] [1,1] [0:0,0:0]";

#[test]
fn what_a_convolution_reads_is_written_with_channels_last() {
    let start = format!("x = input f32[n,8,3,5]; w = const f32[8,8,1,1]; a = conv x w {MIX}");
    for (middle, names) in [
        // A channel shuffle.
        ("s = reshape a [n,2,4,3,5]; t = transpose s [0,2,1,3,4]; b = reshape t [n,8,3,5]", "copy"),
        ("b = max a x", "max"),
        // Reflection padding.
        (
            "i = const i64[5] 1 0 1 2 1; j = const i64[7] 1 0 1 2 3 4 3
             p = gather a i 2; b = gather p j 3",
            "index, gather, index, gather",
        ),
        (
            "p = slice a [0:n,0:3,0:3,0:5]; q = slice x [0:n,0:5,0:3,0:5]; b = concat p q 1",
            "concat",
        ),
    ] {
        let text = format!("{start}; {middle}; y = conv b w {MIX}; return y");
        assert_eq!(step_names(&text), format!("copy, conv, {names}, conv, copy"), "{middle}");
    }
}

#[test]
fn a_pixel_shuffle_between_convolutions_is_one_copy() {
    let text = format!(
        "x = input f32[n,8,3,m]; w = const f32[8,8,1,1]; a = conv x w {MIX}
         s = reshape a [n,2,2,2,3,m]; t = transpose s [0,1,4,2,5,3]; b = reshape t [n,2,6,2*m]
         v = const f32[4,2,1,1]; y = conv b v {MIX}; return y"
    );
    assert_eq!(step_names(&text), "copy, conv, copy, conv, copy");
}

#[test]
fn channels_are_mixed_after_a_sum_pool_has_shrunk_the_image() {
    let start = format!("x = input f32[n,8,5,6]; w = const f32[4,8,1,1]; a = conv x w {MIX}");
    for (how, results, names) in [
        ("sum", "y", "copy, sum pool, conv, copy"),
        ("sum", "y, a", "copy, conv, sum pool, copy, copy"),
        ("max", "y", "copy, conv, max pool, copy"),
    ] {
        let text =
            format!("{start}; y = pool a {how} [2,3] [2,2] [1,1] [1:0,0:1]; return {results}");
        assert_eq!(step_names(&text), names);
    }
}

#[test]
fn channels_are_mixed_before_an_image_is_enlarged() {
    let convolved = |stretches: &str, rest: &str| {
        let text = format!(
            "x = input f32[n,64,3,2]; r = resample x [{stretches}] linear false false 9.0
             {rest}; return y"
        );
        let plan = checked_plan(&text);
        let convs = plan.program().values.iter().filter(|it| matches!(it.prim, Prim::Conv { .. }));
        convs.map(|conv| conv.shape()[2].fixed().unwrap()).collect::<Vec<_>>()
    };
    let (larger, cropped) =
        ("2:6::halfpixel,3:5::aligncorners", "2:6::crop:-0.5:1.0,3:5::halfpixel");
    let alone = format!("w = const f32[7,64,1,1]; y = conv r w {MIX}");
    assert_eq!(convolved(larger, &alone), [3]);
    assert_eq!(convolved(cropped, &alone), [6]);
    assert_eq!(convolved("2:2::halfpixel", &alone), [2]);
    let joined = format!(
        "a = input f32[n,2,6,5]; b = input f32[n,3,6,5]; c = concat a r b 1
         w = const f32[7,69,1,1]; y = conv c w {MIX}"
    );
    assert_eq!(convolved(larger, &joined), [3, 6]);
}
