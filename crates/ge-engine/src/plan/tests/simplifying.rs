use expect_test::{Expect, expect};

use super::checked_plan;

#[track_caller]
fn check(text: &str, expected: Expect) {
    let plan = checked_plan(text);
    plan.program().verify().unwrap();
    expected.assert_eq(&plan.program().to_string());
}

#[test]
fn merging_keeps_a_transpose_that_is_still_used() {
    check(
        "x = input f32[n,3,4]; a = transpose x [1,0,2]; b = transpose a [0,2,1]; return a, b",
        expect![[r#"
            v0 = input f32[n,3,4]
            v1 = transpose v0 [1,0,2]
            v2 = transpose v0 [1,2,0]
            return v1, v2"#]],
    );
}

#[test]
fn equal_values_merge_and_dead_ones_go() {
    check(
        "x = input f32[n]; one = const f32[] 1; two = add one one; also = const f32[] 2
         a = mul x two; b = mul x also; dead = exp a; same = mul b one; y = sub a same; return y",
        expect![[r#"
            v0 = input f32[n]
            v1 = const f32[] 2
            v2 = mul v0 v1
            v3 = sub v2 v2
            return v3"#]],
    );
}

#[test]
fn casts_that_round_are_kept() {
    check(
        "x = input f32[n]; a = cast x i32; b = cast a f32; c = cast x f16; d = cast c f32
         e = cast x f64; f = cast e f32; return b, d, f",
        expect![[r#"
            v0 = input f32[n]
            v1 = cast v0 i32
            v2 = cast v1 f32
            v3 = rounded v0 f16
            return v2, v3, v0"#]],
    );
}

#[test]
fn maps_run_before_broadcasts() {
    check(
        "x = input f32[n,1]; c = const f32[] 3; wide = broadcast c [n,50]; a = mul x wide
         y = abs a; return y",
        expect![[r#"
            v0 = input f32[n,1]
            v1 = const f32[] 3
            v2 = mul v0 v1
            v3 = abs v2
            v4 = broadcast v3 [n,50]
            return v4"#]],
    );
}

#[test]
fn a_batch_that_is_flattened_only_to_be_transposed_stays_whole() {
    check(
        "x = input f32[b,n,3,4]; a = reshape x [b*n,3,4]; t = transpose a [0,2,1]
         y = reshape t [b,n,4,3]; return y",
        expect![[r#"
            v0 = input f32[b,n,3,4]
            v1 = transpose v0 [0,1,3,2]
            return v1"#]],
    );
}

#[test]
fn transposes_between_channels_last_convolutions_cancel() {
    check(
        "x = input f32[n,2,3,3]; w = const f32[2,2,1,1] 1 2 3 4; bias = const f32[2] 5 6
         a = conv x w 1 [1,1] [1,1] [0:0,0:0]; last = transpose a [0,2,3,1]; b = add last bias
         first = transpose b [0,3,1,2]; y = conv first w 1 [1,1] [1,1] [0:0,0:0]; return y",
        expect![[r#"
            v0 = input f32[n,2,3,3]
            v1 = const f32[2,2,1,1] 1 2 3 4
            v2 = conv v0 v1 1 [1,1] [1,1] [0:0,0:0]
            v3 = const f32[1,2,1,1] 5 6
            v4 = add v2 v3
            v5 = conv v4 v1 1 [1,1] [1,1] [0:0,0:0]
            return v5"#]],
    );
}

#[test]
fn one_constant_position_is_a_slice() {
    check(
        "x = input f32[3,n]; at = const i64[] 2; y = gather x at 0; return y",
        expect![[r#"
        v0 = input f32[3,n]
        v1 = slice v0 [2:1,0:n]
        v2 = reshape v1 [n]
        return v2"#]],
    );
}
