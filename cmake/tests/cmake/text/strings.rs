use super::{agree, both_refuse, error_of, generate, lines, literal, mix, pick};

#[test]
fn generated_edits() {
    let pieces =
        ["a", "b", "ab", "B", "1", " ", "\t", "\n", ";", "$<", ">", "$", "é", "\\", "[", "-"];
    agree(generate(900, |rng| {
        let longest = if rng.u8(..6) == 0 { 150 } else { 8 };
        let text = mix(rng, &pieces, longest);
        let (begin, length) = (rng.usize(..=text.len()), rng.i32(-1..9));
        let [text, a, b] =
            [text, mix(rng, &pieces, 2), mix(rng, &pieces, 2)].map(|text| literal(&text));
        let edits =
            ["TOLOWER", "TOUPPER", "STRIP", "GENEX_STRIP", "HEX", "LENGTH", "MAKE_C_IDENTIFIER"];
        let operators = ["EQUAL", "NOTEQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"];
        match rng.u8(..9) {
            0..3 => format!("string({} {text} o)", pick(rng, &edits)),
            3 => format!("string(FIND {text} {a} o {})", pick(rng, &["", "REVERSE"])),
            4 => format!("string(REPLACE {a} {b} o {text} {a})"),
            5 => format!("string(SUBSTRING {text} {begin} {length} p)\nstring(HEX \"${{p}}\" o)"),
            6 => format!("string(COMPARE {} {a} {b} o)", pick(rng, &operators)),
            7 => format!("string(JOIN {a} o {text} {b})"),
            _ => format!(
                "set(o {text})\nstring({} o {a} {b})",
                pick(rng, &["APPEND", "PREPEND", "CONCAT"])
            ),
        }
    }));
}

#[test]
fn hashes() {
    agree(offconf_cmake::hash::Algorithm::ALL.map(|(name, _)| format!("string({name} o \"a;é\")")));
}

#[test]
fn generators_and_corners() {
    agree(lines(
        r#"
        string(APPEND o)
        string(PREPEND o "")
        string(JOIN x o)
        string(ASCII 65x 66 o)
        string(SUBSTRING abc x 2y o)
        string(REPEAT ab " +2" o)
        string(REPEAT "" 99999999999 o)
        string(RANDOM RANDOM_SEED 1 LENGTH 40 o)
        string(RANDOM RANDOM_SEED -7 ALPHABET abc p) && string(RANDOM LENGTH 70x ALPHABET "" o)
        string(RANDOM RANDOM_SEED 0 unknown word o)
        string(UUID o NAMESPACE 6BA7B810-9dad-11d1-80b4-00c04fd430c8 NAME a)
        string(UUID o NAMESPACE 6ba7b810-9dad-11d1-80b4-00c04fd430c8 NAME a TYPE SHA1 UPPER)
        set(ENV{SOURCE_DATE_EPOCH} 1123456789) && string(TIMESTAMP o UTC)
        string(TIMESTAMP o "%a %A %b %B %c %d %f %H %I %j %m %M %s %S %U %V %w %y %Y %z %Z %%d %" UTC)
        set(ENV{TZ} ABC-3) && string(TIMESTAMP o "%H %s %z %Z") && string(TIMESTAMP p) && show(p)
        set(ENV{SOURCE_DATE_EPOCH} -5) && string(TIMESTAMP o "" UTC)
        "#,
    ));
}

#[test]
fn mistakes() {
    both_refuse(lines(
        r#"
        string()
        string(ASCII 0 o)
        string(SUBSTRING abc 4 1 o)
        string(SUBSTRING abc 0 -2 o)
        string(FIND abc a o BACKWARDS)
        string(FIND abc a REVERSE)
        string(REPLACE a b o)
        string(REPEAT a -1 o)
        string(MD5 o a b)
        string(RANDOM LENGTH 0 o)
        string(UUID o NAMESPACE 6ba7b810 NAME a)
        set(ENV{SOURCE_DATE_EPOCH} 5x) && string(TIMESTAMP o)
        "#,
    ));
    assert!(error_of("string(TOLOWR a o)").contains("did you mean `TOLOWER`?"));
    assert!(
        error_of("string(STRIP ${empty} o)").contains("write `string(STRIP <string> <variable>)`")
    );
    assert!(error_of("string(REPEAT abc 9999999999 o)").contains("would be longer"));
}
