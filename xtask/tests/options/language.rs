//! The same scripts under offconf and under `cmake -P`.

use crate::support::Sandbox;
use crate::{cmakes, project};

const START: &str = r#"cmake_minimum_required(VERSION 3.25)
set(zero 0)
set(word hello)
set(name word)
set(empty "")
set(lost x-NOTFOUND)
set(l a b "c d" a)
"#;

/// Each sets `r`. A `|` stands for a line break.
const SCRIPTS: &str = r#"
set(r a "b c" [[${d}]] [==[e]]f]==] #[[ x ]] g)
SET (r ${${name}} ${none} "${none}" ${l})
set(r a\ b\;c "d\;e" \"f\" "\$g" "h\|i")
set(r -DX="a b" $(MAKE) (x (y)) a[b;c]d)
set(r "a;;b" ;c;;d;)
set(r 1 CACHE STRING "")|set(r 2 CACHE STRING "")|set(r ${r} $CACHE{r} 3)
set(c 1 CACHE STRING "")|set(c 2 CACHE INTERNAL "")|set(c 3)|set(r ${c})|unset(c)|list(APPEND r ${c})
option(o1 "")|option(o2 "" yes)|option(word "" ON)|set(r ${o1} ${o2} ${word})
set(ENV{E} "a b")|set(r $ENV{E})|unset(ENV{E})|string(APPEND r "<$ENV{E}>$ENV{HOME}")
set(r ${l})|list(REMOVE_DUPLICATES r)|list(PREPEND r z)|list(INSERT r -1 y x)|list(REMOVE_ITEM r b q)
set(r ${l})|list(SORT r)|list(REVERSE r)|list(REMOVE_AT r 1)|list(TRANSFORM r PREPEND -I)
list(LENGTH l a)|list(GET l 0 -2 b)|list(FIND l b c)|list(FIND l q d)|list(JOIN l + e)|set(r ${a} ${b} ${c} ${d} ${e})
set(r ${l})|list(FILTER r EXCLUDE REGEX "^[ab]$")
string(TOUPPER aé a)|string(STRIP " b " b)|string(LENGTH é c)|string(SUBSTRING hello 1 9 d)|string(CONCAT r ${a} ${b} ${c} ${d})
string(REPLACE ";" " " r "${l}")|string(PREPEND r x y)|string(FIND "${r}" a f REVERSE)|string(JOIN - r ${r} ${f})
string(REGEX MATCH "([0-9]+)\\.([]0-9-]+)" r "v12.4-1]x")|list(APPEND r ${CMAKE_MATCH_1} ${CMAKE_MATCH_2})
string(REGEX REPLACE "-(g[a-z]*)" "<\\1{}>" r "x-gnu-gcc")|string(REGEX MATCHALL "[a-z]+" r "${r}" ${r})
foreach(word IN LISTS l none ITEMS z)|if(word STREQUAL b)|continue()|endif()|list(APPEND r ${word})|endforeach()|list(APPEND r ${word})
foreach(i RANGE 1 9 3)|foreach(j x y)|if(i GREATER 5)|break()|endif()|string(APPEND r ${i}${j})|endforeach()|endforeach()
if(zero)|set(r 1)|elseif(word MATCHES "^(h)e")|set(r ${CMAKE_MATCH_1})|else()|set(r 3)|endif(zero)
include(${CMAKE_CURRENT_LIST_DIR}/sub/part.cmake)|include(sub/part.cmake)|include(gone OPTIONAL)|list(APPEND r ${CMAKE_CURRENT_LIST_DIR})
find_program(p NAMES gone sh PATHS /usr NO_DEFAULT_PATH PATH_SUFFIXES bin)|find_program(q gone)|set(r ${p} ${q})
file(TO_CMAKE_PATH "/a//b/:c" r)
"#;

const CONDITIONS: &str = r#"zero|word|"word"|empty|lost|none|NOT none|0.0|-1|yEs|"ON"|${none}
    1 OR 0 AND 0|1 AND 1 OR 0 AND 0|NOT (1 AND (0 OR zero))|NOT word STREQUAL hello
    name STREQUAL word|"name" STREQUAL name|${name} STREQUAL hello|a STRLESS b|10 GREATER 9
    word EQUAL 0|2x LESS_EQUAL 2|1.10 VERSION_GREATER 1.9|1.2.0 VERSION_EQUAL 1.2|12.4rc1 VERSION_LESS 12.4
    b IN_LIST l|"c" IN_LIST l|DEFINED empty|DEFINED none|DEFINED ENV{HOME}|DEFINED CACHE{word}
    EXISTS /usr|EXISTS "${none}"|IS_DIRECTORY /bin/sh|IS_ABSOLUTE a/b|UNIX AND NOT WIN32
    "a{2}" MATCHES "a{2}"|d MATCHES "\\d"|"a.b" MATCHES "^[.ab]+$""#;

/// What each of them printed as `r`.
fn compare(sandbox: &Sandbox, cases: &[String]) {
    let show =
        |case: &String| format!("unset(r)\nunset(r CACHE)\n{case}\nmessage(\"r=${{r}}.\")\n");
    sandbox.write("t.cmake", START.to_owned() + &cases.iter().map(show).collect::<String>());
    let printed = |text: String| -> Vec<String> {
        text.lines().filter_map(|line| Some(line.split_once("r=")?.1.to_owned())).collect()
    };
    let ours = printed(sandbox.offconf(&["configure", "-C", "t.cmake"]).ok().stderr);
    assert_eq!(ours.len(), cases.len());
    for cmake in cmakes() {
        let theirs = printed(sandbox.run(&cmake, &["-P", "t.cmake"]).ok().stderr);
        for (index, case) in cases.iter().enumerate() {
            assert_eq!(ours[index], theirs[index], "{cmake}:\n{case}");
        }
    }
}

#[test]
fn commands_agree_with_cmake() {
    let sandbox = project();
    sandbox.write("sub/part.cmake", "include_guard()\nlist(APPEND r ${CMAKE_CURRENT_LIST_FILE})");
    let mut cases: Vec<_> = SCRIPTS.trim().lines().map(|case| case.replace('|', "\n")).collect();
    for mode in
        ["DIRECTORY", "NAME", "EXT", "NAME_WE", "LAST_EXT", "NAME_WLE", "ABSOLUTE", "REALPATH"]
    {
        let paths = ["/a/b.tar.gz", "x", "/x", "a/b/", "sub/../c.d", "/bin/sh"];
        cases.extend(paths.map(|path| format!("get_filename_component(r {path} {mode})")));
    }
    compare(&sandbox, &cases);
}

#[test]
fn conditions_agree_with_cmake() {
    let mut conditions: Vec<String> = CONDITIONS.split(['|', '\n']).map(Into::into).collect();
    // Every chain of four values and three operators.
    conditions.extend((0..128).map(|bits: u32| {
        let word =
            |at: u32| [["0", "1"], ["AND", "OR"]][at as usize % 2][(bits >> at & 1) as usize];
        (0..7).map(word).collect::<Vec<_>>().join(" ")
    }));
    let cases = conditions.iter().map(|condition| format!("if({condition})\nset(r 1)\nendif()"));
    compare(&project(), &cases.collect::<Vec<_>>());
}
