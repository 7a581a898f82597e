use fastrand::Rng;

use super::{agree, both_refuse, error_of, generate, lines, pick};

fn expression(rng: &mut Rng, depth: u32) -> String {
    let numbers = ["0", "1", "2", "7", "010", "63", "64", "0xfF", "0X10", "9223372036854775807"];
    let operators = ["+", " - ", "*", "|", "&", "^", "<<", " >> "];
    match if depth == 0 { 0 } else { rng.u8(..8) } {
        0 => pick(rng, &numbers).to_owned(),
        1 => format!("{}{}", pick(rng, &["-", "~", "+"]), expression(rng, depth - 1)),
        2 => format!("({})", expression(rng, depth - 1)),
        3 => format!("{}{}", expression(rng, depth - 1), pick(rng, &["/3", " % 5", "/-2"])),
        _ => {
            let [left, right] = [(); 2].map(|()| expression(rng, depth - 1));
            format!("{left}{}{right}", pick(rng, &operators))
        }
    }
}

#[test]
fn generated_expressions_with_their_warnings() {
    agree(generate(500, |rng| {
        let format = pick(rng, &["", "OUTPUT_FORMAT DECIMAL", "OUTPUT_FORMAT HEXADECIMAL"]);
        format!("math(EXPR o \"{}\" {format})", expression(rng, 3))
    }));
}

#[test]
fn stray_characters_and_steps() {
    agree(lines(
        r#"
        math(EXPR o "'2*1-1'")
        math(EXPR o "3 + 1a\n+\t2")
        set(o " +05") && math(INCREMENT o)
        set(o -9223372036854775808) && math(DECREMENT o)
        "#,
    ));
}

#[test]
fn mistakes() {
    let expressions =
        ["", "1 +", "1.5", "(1", "1)", "1 < 2", "1/0", "1%0", "9223372036854775808", "(1<<63)/-1"];
    both_refuse(expressions.map(|expression| format!("math(EXPR o \"{expression}\")")));
    both_refuse(["math(EXPR o 1 + 1)", "math(INCREMENT o)", "set(o 1x)\nmath(DECREMENT o)"]);
    let deep = "string(REPEAT \"(-\" 100000 deep)\nmath(EXPR o \"${deep}1\")";
    assert!(error_of(deep).contains("nested too deeply"));
}
