use fastrand::Rng;

use super::{agree, both_refuse, generate, lines, literal, mix, pick};

fn document(rng: &mut Rng, depth: u32) -> String {
    let scalars = [
        "null",
        "true",
        "false",
        "1",
        "-0",
        "0.1",
        "1e3",
        "1e17",
        "2.5e-7",
        "18446744073709551616",
        "\"a\"",
        "\"\"",
        r#""é\n\u0001\ud83d\ude00\/""#,
        r#""[a;b\\""#,
        "\"a string of some length\"",
    ];
    let count = rng.usize(..5);
    let gap = pick(rng, &["", "", "", "", " ", "\n", "/* c */", " // c\n"]);
    match if depth == 0 { 0 } else { rng.u8(..4) } {
        0 => pick(rng, &scalars).to_owned(),
        1 => {
            let elements: Vec<String> = (0..count).map(|_| document(rng, depth - 1)).collect();
            format!("[{}]", elements.join(&format!(",{gap}")))
        }
        _ => {
            let mut member = || {
                format!(
                    "{gap}\"{}\":{}",
                    pick(rng, &["a", "b", "0", "é"]),
                    document(rng, depth - 1)
                )
            };
            format!("{{{}}}", (0..count).map(|_| member()).collect::<Vec<_>>().join(","))
        }
    }
}

#[test]
fn generated_queries_and_changes() {
    agree(generate(800, |rng| {
        let [json, other] = [3, 1].map(|depth| literal(&document(rng, depth)));
        let path = mix(rng, &["a ", "a ", "b ", "0 ", "1 "], 2);
        let queries = ["GET", "GET_RAW", "TYPE", "LENGTH", "MEMBER", "REMOVE", "ARRAY_SPLIT"];
        let arguments = match rng.u8(..10) {
            0 => format!(
                "{} {other} {}",
                pick(rng, &["EQUAL", "PARTIAL_EQUAL"]),
                literal(&document(rng, 1))
            ),
            1 => format!("SET {json} {path} {other}"),
            2 => format!("STRING_ENCODE {other}"),
            _ => format!("{} {json} {path}", pick(rng, &queries)),
        };
        format!("string(JSON o ERROR_VARIABLE e {arguments})\nshow(e)")
    }));
}

#[test]
fn generated_faults_have_cmakes_words() {
    let pieces = [
        "[", "[", "]", "{", "}", ",", ":", "\"a\"", "\"a\":", "\"", "1", "-", "+", ".", "e",
        "true", " ", "\n", "\\", "\\u12", "/*c*/", "/",
    ];
    agree(generate(500, |rng| {
        format!("string(JSON o ERROR_VARIABLE e GET {})\nshow(e)", literal(&mix(rng, &pieces, 7)))
    }));
}

#[test]
fn corners() {
    agree(lines(
        r#"
        string(JSON o GET [=[[1e400,-0.0,+1,01,1e16,0.0001,0.00001,-9223372036854775809,]]=])
        string(JSON o PARTIAL_EQUAL [=[[{},{"a":1}]]=] [=[[{"a":1},{}]]=])
        string(JSON o PARTIAL_EQUAL [=[{"a":[2,1]}]=] [=[{"b":0,"a":[1,2,3]}]=])
        string(REPEAT "[" 100000 deep) && string(JSON o ERROR_VARIABLE e TYPE "${deep}") && show(e)
        string(JSON o ERROR_VARIABLE e GET [["\ud800"]]) && show(e)
        string(JSON o ERROR_VARIABLE e FETCH 1) && show(e)
        string(JSON o ERROR_VARIABLE e GET) && show(e)
        "#,
    ));
    both_refuse(["string(JSON o GET {} a)", "string(JSON o ERROR_VARIABLE)", "string(JSON)"]);
}
