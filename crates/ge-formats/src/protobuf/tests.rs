use bytes::Bytes;
use prost::Message;

use super::*;

messages! {
    Sample {
        1 r#type: String, (string);
        2 data: Bytes, (bytes = "bytes");
        3 ints: Vec<i64>, (int64, repeated);
        4 floats: Vec<f32>, (float, repeated);
        5 flag: Option<bool>, (bool, optional);
        6 colour: i32, (int32) as FieldKind::Enum("C_", &["NONE", "RED"]);
        7 child: Vec<Sample>, (message, repeated);
    }
}

fn parse(text: &str) -> Result<Sample, String> {
    text_to_wire(text.as_bytes(), Sample::schema, &mut UnknownFields::new())
        .map(|wire| Sample::decode(wire.as_slice()).unwrap())
}

#[test]
fn every_spelling_of_the_grammar_is_read() {
    let text = "\u{feff}# note\r\nTYPE: 'a\\x41' \"\\u4e2d\\n\"; ints: [1, -0x10, 010], floats: 1.5f floats: -inf
        later { x: 1 y: [{}, <z: 's'>] } [an.extension]: ON 12: 3 flag: False colour: c_red child: < data: '\\0\\377' >";
    let expected = Sample {
        r#type: "aA中\n".into(),
        ints: vec![1, -16, 8],
        floats: vec![1.5, f32::NEG_INFINITY],
        flag: Some(false),
        colour: 1,
        child: vec![Sample { data: Bytes::from_static(&[0, 255]), ..Sample::default() }],
        ..Sample::default()
    };
    assert_eq!(parse(text), Ok(expected));
}

#[test]
fn printed_text_reads_back() {
    let leaf = Sample {
        r#type: "\"中\\\r\n".into(),
        data: (0..=255).cycle().take(70_000).collect(),
        ints: vec![i64::MIN, 0, i64::MAX],
        floats: vec![f32::MIN_POSITIVE / 4.0, f32::MAX, 0.1, f32::INFINITY],
        flag: Some(false),
        colour: 7,
        child: vec![],
    };
    let sample = Sample { child: vec![leaf.clone(), Sample::default()], ..leaf };
    let text = one_line(&sample.encode_to_vec(), Sample::schema()).unwrap();
    assert_eq!(parse(&text), Ok(sample));
}

#[test]
fn faults_have_a_position() {
    for (text, message) in [
        (
            "child {\n ints: 1",
            "line 2, column 9: expected a field name or a closing bracket, but the file ends here",
        ),
        ("ints: 9223372036854775808", "line 1, column 7: `ints` takes a 64-bit integer"),
        ("type: \"a", "line 1, column 9: the file ends inside a string"),
        ("type: '\\377'", "line 1, column 7: `type` takes UTF-8 text"),
        ("colour: BLUE", "line 1, column 9: `colour` takes a name such as C_RED, found `BLUE`"),
        ("colour: 4294967297", "line 1, column 9: `colour` takes a name such as C_RED"),
        ("hello world", "line 1, column 7: expected `:` or `{` after `hello`, found `w`"),
        (&"x {".repeat(100), "line 1, column 195: messages nest deeper"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.starts_with(message), "{text}: {error}");
    }
    let fault = locate_fault(&[0x18, 1, 0x3a, 3, 0x0a, 9, b'a'], Sample::schema()).unwrap();
    assert!(
        fault.starts_with("byte 4: a field of 9 bytes starts here, but only 1 follow"),
        "{fault}"
    );
}
