use offconf_cmake::template::{Fault, LineEnds, Mention, Options, render};

use super::{agree, both_refuse, generate, literal, mix, pick};

fn fill(template: &str, line_ends: LineEnds) -> Result<String, Fault> {
    let options = Options { line_ends, ..Options::default() };
    let filled = render(template.as_bytes(), options, |mention, name| match (mention, name) {
        (Mention::Environment, _) => Err("no environment".to_owned()),
        (_, b"A") => Ok(Some("1\n2")),
        _ => Ok(None),
    });
    filled.map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn generated_templates() {
    let pieces = [
        "@A@",
        "@B@",
        "@",
        "@",
        "${A}",
        "${${B}}",
        "${@B@}",
        "$CACHE{A}",
        "$ENV{OFFCONF_UNSET}",
        "$ ",
        "}",
        "A",
        "OFF",
        "U",
        " ",
        " ",
        "\t",
        "\n",
        "\\",
        "\"",
        "#",
        "#cmakedefine ",
        "# cmakedefine01 ",
        "#cmakedefine",
    ];
    agree(generate(600, |rng| {
        let template = literal(&mix(rng, &pieces, 9));
        let options = pick(rng, &["", "@ONLY", "ESCAPE_QUOTES"]);
        format!(
            "set(A [[\"@B@\"]])\nset(B A)\nset(OFF no)\nstring(CONFIGURE {template} o {options})"
        )
    }));
    both_refuse(
        ["${a", "${a b}", "$HOME{a}"].map(|text| format!("string(CONFIGURE {} o)", literal(text))),
    );
}

#[test]
fn only_the_templates_own_line_ends_change() {
    let filled = |line_ends| fill("@A@\r\nb", line_ends).unwrap();
    assert_eq!(filled(LineEnds::Lf), "1\n2\nb\n");
    assert_eq!(filled(LineEnds::CrLf), "1\n2\r\nb\r\n");
    assert_eq!(filled(LineEnds::LfIfEnded), "1\n2\nb");
    assert_eq!(filled(LineEnds::Kept), "1\n2\r\nb");
}

#[test]
fn faults_say_where() {
    let offset = |template: &str| fill(template, LineEnds::Lf).unwrap_err().offset;
    assert_eq!(offset("x\n#cmakedefine A ${B\n}"), 17);
    assert_eq!(offset("${A B}"), 3);
    assert_eq!(offset("ab $ENV{A}"), 3);
    assert_eq!(offset(&"${".repeat(1_000_000)), 200);
}

#[test]
fn one_long_line_takes_linear_time() {
    for piece in ["#", "# ", "@", "@a ", "$", "$a", "#cmakedefine-"] {
        let line = piece.repeat(50_000);
        assert_eq!(fill(&line, LineEnds::Kept).unwrap(), line);
    }
}
