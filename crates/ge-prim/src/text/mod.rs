//! Programs as text, for logs and for the tests of passes.
//!
//! ```text
//! v0 = input f32[n,3,4]
//! v1 = transpose v0 [1,0,2]
//! v2 = const f32[] 0.5
//! v3 = mul v1 v2
//! v4 = slice v3 [2:3:-1,0:n,0:4]
//! v5 = reduce v4 sum [0,2]
//! return v1, v5
//! ```
//!
//! A span is `start:length:step`, and a pad is `before:after`. The windows of `conv`,
//! `convtranspose`, `convfilter` and `pool` are their strides, dilations and pads.

mod parse;
mod print;

use ge_ir::DataType;

/// `f32` for float32, `u8` for uint8, and so on.
fn short_name(data_type: DataType) -> String {
    data_type.to_string().replace("float", "f").replace("uint", "u").replace("int", "i")
}

#[cfg(test)]
mod tests {
    use crate::Program;

    #[test]
    fn printing_inverts_parsing() {
        let text = "v0 = input f32[n,4,6,6]
v1 = const f32[2,4,1,1] 1 2 3 4 5 6 7 -0.5
v2 = conv v0 v1 1 [2,2] [1,1] [0:1,1:0]
v3 = pool v2 max [2,2] [1,1] [1,1] [0:0,0:0]
v4 = reshape v3 [2*n,9]
v5 = slice v4 [1:2*n-1,8:3:-2]
v6 = reduce v5 sum [1]
v7 = sub v5 v6
v8 = cast v7 i32
v9 = index v8 9 true
v10 = gather v4 v9 1
v11 = concat v10 v10 2
return v11, v6";
        let program = Program::parse(text).unwrap();
        program.verify().unwrap();
        assert_eq!(program.to_string(), text);
        assert_eq!(program.type_text(program.outputs[0]), "f32[2*n,2*n-1,6]");
    }

    #[test]
    fn a_bad_line_is_named() {
        let problem =
            Program::parse("a = input f32[2]\nb = input f32[3]\nc = add a b").unwrap_err();
        assert_eq!(problem.message, "line 3: shapes [2] and [3] do not broadcast together");
    }
}
