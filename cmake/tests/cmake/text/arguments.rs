use super::{agree, both_refuse, generate, lines, literal, mix, pick};

#[test]
fn generated_keyword_arguments() {
    let words =
        ["F ", "S ", "T ", "M ", "N ", "x ", "y ", "\"\" ", "\"a;b\" ", "\"c\\\\;S\" ", "[a;b] "];
    agree(generate(500, |rng| {
        let keywords = pick(rng, &["F \"T;S\" \"M;N\"", "\"\" S M", "\"F;S\" \"S;T\" \"M;T;M\""]);
        let call = match rng.u8(..3) {
            0 => format!("a {keywords} \"${{ARGN}}\" x"),
            1 => format!("PARSE_ARGV {} a {keywords}", rng.u8(..3)),
            _ => format!("PARSE_ARGN a {keywords}"),
        };
        let policy =
            pick(rng, &["", "cmake_policy(SET CMP0174 OLD)", "cmake_policy(SET CMP0174 NEW)"]);
        let show = "show(a_F a_S a_T a_M a_N a_UNPARSED_ARGUMENTS a_KEYWORDS_MISSING_VALUES)";
        format!(
            "{policy}\nfunction(f first)\ncmake_parse_arguments({call})\n{show}\nendfunction()\n\
             set(a_S old)\nset(a_UNPARSED_ARGUMENTS old)\nf(1 {})",
            mix(rng, &words, 7)
        )
    }));
}

#[test]
fn generated_command_lines() {
    let pieces = ["a", "b", " ", " ", "\t", "\"", "'", "\\", "\\", ";", "\n"];
    agree(generate(500, |rng| {
        let line = literal(&mix(rng, &pieces, 10));
        match pick(rng, &["UNIX_COMMAND", "WINDOWS_COMMAND", "NATIVE_COMMAND", ""]) {
            "" => format!("set(o {line})\nseparate_arguments(o)"),
            mode => format!("separate_arguments(o {mode} {line})"),
        }
    }));
}

#[test]
fn programs_and_mistakes() {
    agree(lines(
        r#"
        separate_arguments(o)
        separate_arguments(o UNIX_COMMAND)
        separate_arguments(o UNIX_COMMAND PROGRAM " \"sh\"  -c 'a;b'")
        separate_arguments(o UNIX_COMMAND PROGRAM sh)
        separate_arguments(o UNIX_COMMAND PROGRAM SEPARATE_ARGS "sh -c 'a;b'")
        separate_arguments(o UNIX_COMMAND PROGRAM "no-such-program x")
        "#,
    ));
    both_refuse(lines(
        r#"
        separate_arguments(o "a b")
        separate_arguments(o UNIX_COMMAND a b)
        separate_arguments(o UNIX_COMMAND SEPARATE_ARGS a)
        cmake_parse_arguments(a "" "")
        cmake_parse_arguments(PARSE_ARGV 0 a "" "" "")
        function(f) && cmake_parse_arguments(PARSE_ARGV -1 a "" "" "") && endfunction() && f()
        "#,
    ));
}
