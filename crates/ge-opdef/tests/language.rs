//! The REG_OP language, from text to prototypes, messages and signatures.

use expect_test::expect;
use ge_ir::DataType::{Bool, Float32, Int8, Int32};
use ge_ir::{AttrValue, DataType, NamedAttrs, OpDef, TypeSet};
use ge_opdef::generate::python::synopsis;
use ge_opdef::{Registry, parse_one, print};

fn header(clauses: &str) -> String {
    format!("REG_OP(T){clauses}.OP_END_FACTORY_REG(T)")
}

fn parsed(clauses: &str) -> OpDef {
    parse_one(&header(clauses)).unwrap_or_else(|problems| panic!("{problems}"))
}

fn refusal(text: &str) -> String {
    Registry::parse([("ops.h", text)]).expect_err(text).to_string()
}

#[test]
fn every_spelling_of_a_type_list_reads_the_same() {
    for list in [
        "TensorType({DT_INT8, DT_BOOL})",
        "ge::TensorType({ge::DT_INT8, ge::DataType::DT_BOOL})",
        "TensorType(DT_INT8, DT_BOOL)",
        "TensorType{DT_INT8, DT_BOOL, DT_INT8}",
        "TensorType({DT_INT8, DT_BOOL)",
        "TensorType(DT_INT8, DT_BOOL})",
        "TensorType{(DT_INT8, DT_BOOL)}",
        "TensorType::({DT_INT8\u{FF0C}DT_BOOL})",
        "TensorType({DT_INT8 \\\r\n DT_BOOL /* ), DT_FLOAT */})",
    ] {
        let op = parsed(&format!(".INPUT(x, {list})"));
        assert_eq!(op.inputs[0].types, TypeSet::of(&[Int8, Bool]), "{list}");
    }
}

#[test]
fn groups_have_their_documented_sizes_with_bfloat16() {
    for (group, size) in [
        ("IndexNumberType", 2),
        ("IntegerDataType", 8),
        ("FloatingDataType", 4),
        ("UnaryDataType", 6),
        ("RealNumberType", 12),
        ("OrdinaryType", 15),
        ("NumberType", 17),
        ("BasicType", 19),
    ] {
        let op = parsed(&format!(".INPUT(x, TensorType::{group}())"));
        assert_eq!(op.inputs[0].types.iter().count(), size, "{group}");
    }
}

#[test]
fn a_symbol_may_be_defined_after_its_use() {
    let op = parsed(
        r#".OUTPUT(y, "M").DATATYPE(M, Promote({"L", "R"})).INPUT(x, "L")
           .DATATYPE(L, TensorType({DT_FLOAT32})).DATATYPE(R, TensorType({DT_INT32}))"#,
    );
    assert_eq!(op.inputs[0].types, TypeSet::of(&[Float32]));
    assert_eq!(op.outputs[0].types, TypeSet::of(&[Float32, Int32]));
    assert_eq!(parse_one(&print(&op)).unwrap(), op);
}

#[test]
fn defaults_are_evaluated_as_cpp_does_and_print_back() {
    let texts = |items: &[&str]| AttrValue::ListString(items.iter().map(|&s| s.into()).collect());
    for (written, value) in [
        ("Int, -3", (-3).into()),
        ("Int, DT_INT16", 6.into()),
        ("Int, 1 + 2 * 3 << 1 | 1", 15.into()),
        ("Int, -7 / 2", (-3).into()),
        ("Int, 0x1Fu + 010 + 0b11 + 1'000LL", 1042.into()),
        ("Int, INT64_MIN", i64::MIN.into()),
        ("Int, std::numeric_limits<int32_t>::max()", 2147483647.into()),
        ("Int, static_cast<int64_t>(ge::FORMAT_NHWC)", 1.into()),
        ("Int, (int8_t)200", (-56).into()),
        ("Float, 3", 3.0.into()),
        ("Float, 1 / 2", 0.0.into()),
        ("Float, 3e-04f", 3e-4.into()),
        ("Float, -INFINITY", f32::NEG_INFINITY.into()),
        ("Float, -FLT_MAX", f32::MIN.into()),
        ("Bool, 0", false.into()),
        (r#"String, "a, b)" "\"\\\n\x41\101\u00e9??/*/""#, "a, b)\"\\\nAAé??/*/".into()),
        (r#"String, R"x(.INPUT(")x""#, ".INPUT(\"".into()),
        (r#"AscendString, AscendString("é")"#, "é".into()),
        ("Type, ge::DT_BF16", DataType::BFloat16.into()),
        (r#"Bytes, {0, 255}"#, AttrValue::Bytes(vec![0, 255].into())),
        ("NamedAttrs, NamedAttrs()", NamedAttrs::default().into()),
        ("ListInt, ge::UNKNOWN_RANK", [-2].into()),
        ("ListInt, {4, -4,}", [4, -4].into()),
        ("ListInt, std::vector<int64_t>(3, 1)", [1, 1, 1].into()),
        ("ListFloat, {1.f / 5, 3}", vec![0.2, 3.0].into()),
        ("ListBool, {true, false}", vec![true, false].into()),
        (r#"ListString, {"a", ""}"#, texts(&["a", ""])),
        ("ListAscendString, {}", texts(&[])),
        ("ListType, {DT_FLOAT}", vec![Float32].into()),
        ("ListListInt, {{}, {1, 2}}", vec![vec![], vec![1, 2]].into()),
        ("ListTensor, {}", AttrValue::ListTensor(vec![])),
        ("ListNamedAttrs, {}", AttrValue::ListNamedAttrs(vec![])),
    ] {
        let op = parsed(&format!(".ATTR(a, {written})"));
        assert_eq!(op.attrs[0].default, Some(value), "{written}");
        assert_eq!(parse_one(&print(&op)).unwrap(), op, "{written}");
    }
    assert_eq!(parsed(".ATTR(a, Tensor, Tensor())").attrs[0].default, None);
}

const WHOLE_HEADER: &str = r#"#ifndef OPS_H
#define OPS_H
#include "graph/operator_reg.h"
#define LOOKS_LIKE(x) \
    REG_OP(x)
namespace ge {
const char* text = "REG_OP(InText)";
// REG_OP(InComment)
#if 0
REG_OP(Hidden) don't
#else
/**
 * @brief Scales "x".
 * It's (unbalanced.
 */
REG_OP(Scale) // trailing
    . INPUT (x, TensorType({DT_FLOAT})) \

    .ATTR(by, Float, 2.5f)
#if 0
    .ATTR(old, Int, 1)
#endif
    .INFER_SHAPE_AND_TYPE()
    .OUTPUT(x, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Scale);
#endif
}
#endif"#;

#[test]
fn what_surrounds_a_prototype_is_skipped_whatever_the_line_ends() {
    let op = parse_one(WHOLE_HEADER).unwrap();
    assert_eq!(synopsis(&op), "Scale(x, by=2.5) -> x");
    assert_eq!(op.doc, "Scales \"x\".\nIt's (unbalanced.");
    for line_end in ["\r\n", "\r"] {
        let saved = format!("\u{FEFF}{}", WHOLE_HEADER.replace('\n', line_end));
        assert_eq!(parse_one(&saved).unwrap(), op, "{line_end:?}");
    }
}

#[test]
fn no_damage_to_a_header_makes_the_parser_panic() {
    let source =
        format!("{WHOLE_HEADER}\n{}", header(r#".ATTR(é, ListInt, {(int)'\n', -1 << 2, R"(a)"})"#));
    let cuts: Vec<_> = source.char_indices().map(|(at, _)| at).collect();
    let mut refused = 0;
    for pair in cuts.windows(2).step_by(3) {
        let (before, after) = (&source[..pair[0]], &source[pair[1]..]);
        for text in ["", "(", ")", "\"", "\\", "é", ".", "\r", "/*"]
            .map(|middle| [before, middle, after].concat())
        {
            refused += usize::from(Registry::parse_text(&text).is_err());
        }
        refused += usize::from(Registry::parse_text(&before.replace('é', "e")).is_err());
    }
    assert!(refused > cuts.len() / 3);
}

#[test]
fn every_fault_is_reported_at_once_with_a_caret() {
    let text = "\
REG_OP(A)
    .INPUT(x, TensorType({DT_FLOAT, DT_FLAOT}))
    .OPTIONAL_INPUT(x, DT_FLOAT)
    .ATTR(mode, Int, \"fast\")
    .OP_END_FACTORY_REG(B)
REG_OP(C).OP_END_FACTORY_REG(C)
REG_OP(C).OP_END_FACTORY_REG(C)";
    expect![[r#"
        error[parse]: `A` declares the input `x` twice
         --> ops.h:3:21
          |
        3 |     .OPTIONAL_INPUT(x, DT_FLOAT)
          |                     ^

        error[parse]: this default is not a value of type Int
         --> ops.h:4:22
          |
        4 |     .ATTR(mode, Int, "fast")
          |                      ^^^^^^

        error[parse]: `REG_OP(A)` ends with another name, `B`
         --> ops.h:5:25
          |
        5 |     .OP_END_FACTORY_REG(B)
          |                         ^

        error[parse]: the operator `C` is declared twice, first at ops.h:6
         --> ops.h:7:8
          |
        7 | REG_OP(C).OP_END_FACTORY_REG(C)
          |        ^

        warning[parse]: unknown type `DT_FLAOT`, so it is left out
         --> ops.h:2:37
          |
        2 |     .INPUT(x, TensorType({DT_FLOAT, DT_FLAOT}))
          |                                     ^^^^^^^^"#]]
    .assert_eq(&refusal(text));
}

#[test]
fn each_fault_is_named() {
    let deep = format!(".ATTR(a, Int, {}1)", "- ".repeat(100_000));
    for (clauses, message) in [
        (".OUTPUT(y, ALL).DYNAMIC_OUTPUT(y, ALL)", "declares the output `y` twice"),
        (".ATTR(a, Int, 1).REQUIRED_ATTR(a, Int)", "declares the attribute `a` twice"),
        (".GRAPH(g).DYNAMIC_GRAPH(g)", "declares the subgraph `g` twice"),
        (".INPTU(x, ALL)", "unknown clause `INPTU`"),
        (".INPUT(x)", "expected a list of types"),
        (".INPUT(x, TensorType({DT_FLOAT})", "`(` is never closed"),
        (".INPUT(x, ALL) OUTPUT(y, ALL)", "expected `.` and a clause, found `OUTPUT`"),
        (".INPUT(1x, ALL)", "expected the input's name"),
        (".ATTR(a, Integer, 1)", "unknown attribute type `Integer`"),
        (".REQUIRED_ATTR(a, Int, 1)", "expected `)`, found `1`"),
        (".ATTR(a, Int, kSize)", "unknown constant `kSize`"),
        (".ATTR(a, Int, 1 / 0)", "cannot be evaluated"),
        (".ATTR(a, Int, 9223372036854775808)", "not a value of type Int"),
        (".ATTR(a, Float, 1e99)", "not a value of type Float"),
        (".ATTR(a, ListInt, 1)", "not a value of type ListInt"),
        ("\n#ifdef NEW\n.ATTR(a, Int, 1)\n#endif\n", "macros are not evaluated"),
        ("/* open", "comment is never closed"),
        ("\0", "not UTF-8"),
        (&deep, "may nest 32 deep"),
    ] {
        let report = refusal(&header(clauses));
        assert!(report.contains(message), "expected {message:?} in:\n{report}");
    }
    assert!(refusal("REG_OP(A).INPUT(x, ALL)").contains("lacks `.OP_END_FACTORY_REG(A)`"));
    assert!(refusal("reg_op(A).OP_END_FACTORY_REG(A)").contains("no REG_OP began"));
}

#[test]
fn signatures_follow_the_rules() {
    for (clauses, signature) in [
        (".INPUT(x, ALL).OPTIONAL_INPUT(b, ALL).OUTPUT(y, ALL)", "T(x, b=None) -> y"),
        (".OPTIONAL_INPUT(b, ALL).INPUT(x, ALL)", "T(b, x)"),
        (".INPUT(x, ALL).REQUIRED_ATTR(k, Int).ATTR(a, Int, 1)", "T(x, k, a=1)"),
        (".OPTIONAL_INPUT(b, ALL).REQUIRED_ATTR(k, Int).ATTR(a, Int, 1)", "T(b=None, *, k, a=1)"),
        (".DYNAMIC_INPUT(x, ALL).ATTR(axis, Int, 0).REQUIRED_ATTR(N, Int)", "T(x, axis=0, N=None)"),
        (".INPUT(x, ALL).REQUIRED_ATTR(N, Int).ATTR(num, Int, 2)", "T(x, N, num=2)"),
        (
            ".GRAPH(g).DYNAMIC_OUTPUT(y, ALL).ATTR(num, Int, 1)",
            "T(y_num=None, g=None, num=None) -> [y...]",
        ),
        (".INPUT(else, ALL).INPUT(dim, ALL).ATTR(dim, Int, 0)", "T(else_, dim, dim_attr=0)"),
        (".INPUT(node_name, ALL).INPUT(in, ALL).INPUT(in_, ALL)", "T(node_name_, in_, in__)"),
    ] {
        assert_eq!(synopsis(&parsed(clauses)), signature);
    }
}
