use super::{agree, both_refuse, generate, lines, literal, mix, pick};

#[test]
fn generated_cmake_path() {
    let pieces = ["/", "/", "/", "a", "a", "b", ".", ".", "..", "a.b", "\\", ":"];
    let queries = [
        "GET p ROOT_NAME",
        "GET p ROOT_DIRECTORY",
        "GET p ROOT_PATH",
        "GET p FILENAME",
        "GET p EXTENSION",
        "GET p EXTENSION LAST_ONLY",
        "GET p STEM",
        "GET p STEM LAST_ONLY",
        "GET p RELATIVE_PART",
        "GET p PARENT_PATH",
        "HAS_ROOT_NAME p",
        "HAS_ROOT_DIRECTORY p",
        "HAS_ROOT_PATH p",
        "HAS_FILENAME p",
        "HAS_EXTENSION p",
        "HAS_STEM p",
        "HAS_RELATIVE_PART p",
        "HAS_PARENT_PATH p",
        "IS_ABSOLUTE p",
        "IS_RELATIVE p",
        "NATIVE_PATH p",
        "NATIVE_PATH p NORMALIZE",
        "IS_PREFIX p \"${p}${q}\"",
        "IS_PREFIX p \"${q}\" NORMALIZE",
        "COMPARE \"${p}\" EQUAL \"${p}${q}\"",
        "CONVERT \"${p}:${q}\" TO_CMAKE_PATH_LIST",
        "CONVERT \"${p};${q}\" TO_NATIVE_PATH_LIST",
    ];
    let changes = [
        "APPEND p \"${q}\"",
        "APPEND_STRING p \"${q}\"",
        "REMOVE_FILENAME p",
        "REPLACE_FILENAME p \"${q}\"",
        "REMOVE_EXTENSION p",
        "REMOVE_EXTENSION p LAST_ONLY",
        "REPLACE_EXTENSION p \"${q}\"",
        "REPLACE_EXTENSION p LAST_ONLY \"${q}\"",
        "NORMAL_PATH p",
        "RELATIVE_PATH p BASE_DIRECTORY \"${q}\"",
        "RELATIVE_PATH p BASE_DIRECTORY \"${p}${q}\"",
        "ABSOLUTE_PATH p BASE_DIRECTORY \"${q}\"",
        "ABSOLUTE_PATH p NORMALIZE",
    ];
    agree(generate(1200, |rng| {
        let [p, q] = [6, 3].map(|most| literal(&mix(rng, &pieces, most)));
        let arguments = match rng.u8(..20) {
            0 => format!("SET o {} {p}", pick(rng, &["", "NORMALIZE"])),
            1..10 => format!("{} o", pick(rng, &queries)),
            _ => format!("{} OUTPUT_VARIABLE o", pick(rng, &changes)),
        };
        format!("set(p {p})\nset(q {q})\ncmake_path({arguments})")
    }));
}

#[test]
fn generated_filename_components() {
    let pieces = ["/", "/", "/", "a", "b", ".", "..", "a.b", "\\", "c:", "~/", "[HKEY_X;y]"];
    let components = [
        "DIRECTORY",
        "PATH",
        "NAME",
        "EXT",
        "NAME_WE",
        "LAST_EXT",
        "NAME_WLE",
        "ABSOLUTE",
        "REALPATH",
        "ABSOLUTE BASE_DIR /x/y",
        "ABSOLUTE BASE_DIR ../x",
    ];
    agree(generate(700, |rng| {
        let path = literal(&mix(rng, &pieces, 6));
        format!("get_filename_component(o {path} {})", pick(rng, &components))
    }));
}

#[test]
fn programs_homes_and_the_cache() {
    agree(lines(
        r#"
        get_filename_component(o "sh -c x" PROGRAM PROGRAM_ARGS p) && show(p)
        get_filename_component(o "/ a b" PROGRAM PROGRAM_ARGS p) && show(p)
        get_filename_component(o "no-such-program x" PROGRAM PROGRAM_ARGS p) && show(p)
        get_filename_component(o " " PROGRAM)
        get_filename_component(o /bin/../bin/none/../sh REALPATH)
        get_filename_component(o ~root/a ABSOLUTE)
        get_filename_component(o ~no-such-user/a/b DIRECTORY)
        get_filename_component(kept a/b NAME CACHE) && get_filename_component(kept c NAME CACHE) && set(o $CACHE{kept})
        set(p a/./b) && set(q a//b) && cmake_path(HASH p p) && cmake_path(HASH q q) && string(COMPARE EQUAL ${p} ${q} o)
        cmake_policy(SET CMP0223 NEW) && set(p "") && cmake_path(IS_PREFIX p a o)
        cmake_path(CONVERT "a/../b:c/." TO_CMAKE_PATH_LIST o NORMALIZE)
        cmake_path(APPEND o a OUTPUT_VARIABLE o b)
        "#,
    ));
    both_refuse(lines(
        r#"
        cmake_path(GET a/b FILENAME o)
        set(p a) && cmake_path(GET p FILENAME LAST_ONLY o)
        set(p a) && cmake_path(NORMAL_PATH p OUTPUT_VARIABLE)
        set(p a) && cmake_path(HAS_STEM p "")
        get_filename_component(o a SUFFIX)
        "#,
    ));
}
