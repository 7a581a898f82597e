//! Writes random scripts that lean towards the language's corners.
//!
//! A form is text with holes: `%` and a letter, which `Generator::hole` fills.

use fastrand::Rng;

const VARIABLES: &[&str] = &["a", "b", "c", "l", "p", "q"];

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "%v", "%v", "${%v}", "${%v}", "\"${%v}\"", "\"${%v}\"", "%t", "%t", "\"%t\"", "%n", "\"\"",
    "%t%t", "\"%t %t\"", "%t;%t", "\"%t;%t;%t\"", "\"${%v};%t\"", "${%v}%t${%v}", "${${%v}}",
    "[[%t]]", "[=[${%v};]=]", "\"%e%t\"", "%t%e", "${ARGN}", "\"${ARGV}\"", "${ARGV%d}", "${ARGC}",
    "$ENV{FUZZ_%v}", "$CACHE{%v}", "${CMAKE_MATCH_%d}", "\"%L\"",
];

#[rustfmt::skip]
const TEXTS: &[&str] = &[
    "a", "b", "l", "x", "y", "abc", "Abc", "x1", "x10", "x9", "0", "1", "2", "ON", "off", "NO",
    "y-NOTFOUND", "1.2", "1.10.0", "0x10", "1e1", "-1", "0.0", "[x", "x]", "$", "@a@", "é", "-", ";",
    "NOT", "AND", "ONE", "MANY", "FLAG", "a/b.c", "$<x>", "a_word_that_is_too_long_to_be_inline",
];

const ESCAPES: &[&str] = &[r"\;", r"\\", r"\t", r"\n", r"\ ", r"\${a}", r#"\""#, r"\\;", r"\\\\"];

#[rustfmt::skip]
const PATTERNS: &[&str] = &[
    "a", "^a", "x$", "[a-c]+", "(x)([0-9]*)", "^(.)(.*)$", "a|x1", "[^;]+", "(a|b)+c?", r"\\.", ".",
    "([A-Z])?b", "[0-9]", "^$", "x*", "(.*);(.*)", "[]x]", "^[^x]",
];

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "/", "/a", "/a/b/", "a/b.c.d", "../a", "./a/../b", "/a//b/./c.x", ".x", "a/..", "\"\"", "b.", "/a/b",
];

#[rustfmt::skip]
const TESTS: &[&str] = &[
    "%w", "%w", "%v", "NOT %w", "DEFINED %v", "DEFINED ENV{FUZZ_%v}", "DEFINED CACHE{%v}",
    "%w %o %w", "%w %o %w", "%v %o %n", "%w MATCHES \"%r\"", "%w IN_LIST %v", "(%c)", "NOT (%c)",
    "%c AND %c", "%c OR %c", "%v AND %v OR %v AND %v", "COMMAND %w", "IS_ABSOLUTE %p",
    "%p PATH_EQUAL %p", "%p PATH_IS_PREFIX %p", "POLICY CMP0%d7%d",
];

#[rustfmt::skip]
const COMPARISONS: &[&str] = &[
    "STREQUAL", "STREQUAL", "STRLESS", "STRGREATER_EQUAL", "EQUAL", "LESS", "GREATER", "LESS_EQUAL",
    "VERSION_LESS", "VERSION_EQUAL", "VERSION_GREATER_EQUAL",
];

#[rustfmt::skip]
const LANGUAGE: &[&str] = &[
    "set(%v %W)", "set(%v %W)", "set(%v %w)", "set(%v %W PARENT_SCOPE)", "unset(%v)",
    "unset(%v PARENT_SCOPE)", "set(%v %w CACHE STRING \"\")", "set(%v %W CACHE INTERNAL \"\")",
    "set(%v %p CACHE PATH \"\" FORCE)", "unset(%v CACHE)", "option(%v \"\" %w)",
    "set(ENV{FUZZ_%v} %w)", "unset(ENV{FUZZ_%v})", "set(l ${l} %W)", "set(l \"${l}%t${%v}\")",
    "set(l \"%L\")", "set(ARGN %w)", "set(ARGV1 %w PARENT_SCOPE)", "message(STATUS %w %W)",
    "message(WARNING %w %W)", "show()", "show()", "set_property(GLOBAL PROPERTY %v %W)",
    "set_property(GLOBAL APPEND PROPERTY %v %W)", "set_property(GLOBAL APPEND_STRING PROPERTY %v %W)",
    "get_property(%v GLOBAL PROPERTY %v)", "get_property(%v CACHE %v PROPERTY TYPE)",
    "cmake_language(CALL set %v %W)", "cmake_language(EVAL CODE \"set(%v \\${%v} %n)\")",
    "cmake_policy(SET CMP0%P %S)", "cmake_policy(GET CMP0%P %v)",
];

#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "if(%c)\n%B\nendif()", "if(%c)\n%B\nelseif(%c)\n%B\nelse()\n%B\nendif()",
    "if(%c)\nmessage(STATUS yes)\nendif()", "if(%c)\nmessage(STATUS yes)\nendif()",
    "foreach(%v %W)\ncount_turn()\n%B\n%J\nendforeach()", "foreach(%v IN LISTS %v %v ITEMS %W)\ncount_turn()\n%J\n%B\nendforeach()",
    "foreach(%v RANGE %n %n)\ncount_turn()\n%B\nendforeach()", "foreach(a b IN ZIP_LISTS %v %v)\nshow()\nendforeach()",
    "while(%c)\n%B\nbreak()\nendwhile()", "block()\n%B\nendblock()", "block(PROPAGATE %v)\n%B\nendblock()",
    "block(SCOPE_FOR POLICIES)\n%B\nendblock()", "if(%c)\nreturn(PROPAGATE %v)\nendif()",
];

#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "list(APPEND %v %W)", "list(PREPEND %v %W)", "list(LENGTH %v %v)", "list(GET l %n %v)",
    "list(FIND %v %w %v)", "list(JOIN %v %w %v)", "list(SUBLIST l %d %n %v)", "list(INSERT l %n %w)",
    "list(POP_BACK %v %v)", "list(POP_FRONT %v %v %v)", "list(REMOVE_ITEM %v %w %W)",
    "list(REMOVE_AT l %n)", "list(REMOVE_DUPLICATES %v)", "list(REVERSE %v)", "list(SORT %v)",
    "list(SORT %v COMPARE NATURAL ORDER DESCENDING)", "list(FILTER %v EXCLUDE REGEX \"%r\")",
    "list(TRANSFORM %v APPEND %w)", "list(TRANSFORM %v TOUPPER REGEX \"%r\" OUTPUT_VARIABLE %v)",
    "list(TRANSFORM %v REPLACE \"%r\" \"<\\\\0>\")", "string(APPEND %v %W)", "string(PREPEND %v %W)",
    "string(CONCAT %v %W)", "string(JOIN %w %v %W)", "string(TOUPPER \"${%v}\" %v)",
    "string(LENGTH %w %v)", "string(SUBSTRING \"${%v}%t\" %d %n %v)", "string(STRIP \" ${%v}\\n\" %v)",
    "string(FIND \"${%v}\" \"%t\" %v)", "string(FIND \"${%v}\" \"%t\" %v REVERSE)",
    "string(REPLACE \"%t\" \"%t\" %v %w %W)", "string(REPEAT \"%t\" %d %v)", "string(MD5 %v \"${%v}\")",
    "string(REGEX MATCH \"%r\" %v %w %W)", "string(REGEX MATCHALL \"%r\" %v %w %W)",
    "string(REGEX REPLACE \"%r\" \"%t\\\\0\" %v %w %W)", "string(MAKE_C_IDENTIFIER \"${%v}\" %v)",
    "string(CONFIGURE \"@%v@ \\${%v}\" %v ESCAPE_QUOTES)", "string(GENEX_STRIP \"${%v}\" %v)",
    "string(COMPARE LESS \"${%v}\" \"%t\" %v)", "string(HEX \"${%v}\" %v)", "math(EXPR %v \"%m\")",
    "math(EXPR %v \"%m\" OUTPUT_FORMAT HEXADECIMAL)", "separate_arguments(%v)",
    "separate_arguments(%v UNIX_COMMAND \"${%v} '%t %t'\")",
    "cmake_parse_arguments(x FLAG ONE MANY %W %W)\nshow_parsed()",
    "cmake_parse_arguments(PARSE_ARGV %d x FLAG ONE MANY)\nshow_parsed()",
    "get_filename_component(%v %p DIRECTORY)", "get_filename_component(%v %p NAME_WE)",
    "get_filename_component(%v %p LAST_EXT)", "get_filename_component(%v %p ABSOLUTE BASE_DIR /x/y)",
    "cmake_path(SET %v NORMALIZE %p)", "cmake_path(APPEND %v %p %p)", "cmake_path(GET p STEM %v)",
    "cmake_path(SET p %p)\ncmake_path(RELATIVE_PATH p BASE_DIRECTORY %p)",
    "cmake_path(SET p %p)\ncmake_path(GET p PARENT_PATH %v)",
];

#[rustfmt::skip]
const SUMS: &[&str] = &[
    "%n", "%n", "%n", "0x1%d", "(%m)", "%m + %m", "%m-%m", "%m * %m", "%m / 3", "%m | %m", "~%m", "(%m) << %d",
];

/// What every script starts with.
pub const PRELUDE: &str = r#"cmake_minimum_required(VERSION 4.5)
cmake_diagnostic(SET CMD_DEPRECATED IGNORE)
function(show)
  foreach(name a b c l p q CMAKE_MATCH_COUNT)
    if(DEFINED ${name})
      string(APPEND shown " ${name}=<${${name}}>")
    endif()
  endforeach()
  message(STATUS "${shown}")
endfunction()
# Nested loops over a list that they add to would take for ever.
macro(count_turn)
  set(ENV{FUZZ_TURNS} "$ENV{FUZZ_TURNS}x")
  if("$ENV{FUZZ_TURNS}" MATCHES xxxxxxx)
    break()
  endif()
endmacro()
function(show_parsed)
  message(STATUS "${x_FLAG}|${x_ONE}|${x_MANY}|${x_UNPARSED_ARGUMENTS}|${x_KEYWORDS_MISSING_VALUES}")
endfunction()
"#;

/// A case leaves nothing behind for the next.
const CASE: &str = r#"function(function_of_case p)
%B
message(STATUS "${ARGC}|${ARGN}|${ARGV1}")
endfunction()
macro(macro_of_case p q)
%B
endmacro()
function(case)
set(l %t "%t" %t)
set(p %w)
%B
function_of_case("%t" %W)
show()
macro_of_case(%v "%t%e" %W)
macro_of_case(%v "%t" %W)
show()
endfunction()
block()
case(%W)
show()
foreach(name a b c l p q TURNS)
unset(${name} CACHE)
unset(ENV{FUZZ_${name}})
set_property(GLOBAL PROPERTY ${name})
endforeach()
endblock()
"#;

pub struct Generator(pub Rng);

impl Generator {
    pub fn case(&mut self) -> String {
        self.fill(CASE, 0)
    }

    fn fill(&mut self, form: &str, depth: usize) -> String {
        let mut parts = form.split('%');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            text += &self.hole(&part[..1], depth + 1);
            text += &part[1..];
        }
        text
    }

    fn one_of(&mut self, forms: &[&str], depth: usize) -> String {
        // The first forms of a list that refers to itself are those that end.
        let count = if depth > 8 { forms.len().min(3) } else { forms.len() };
        let form = forms[self.0.usize(..count)];
        self.fill(form, depth)
    }

    fn several(
        &mut self,
        hole: &str,
        count: std::ops::Range<usize>,
        glue: &str,
        depth: usize,
    ) -> String {
        let parts: Vec<_> = (0..self.0.usize(count)).map(|_| self.hole(hole, depth)).collect();
        parts.join(glue)
    }

    fn hole(&mut self, letter: &str, depth: usize) -> String {
        match letter {
            "v" => self.one_of(VARIABLES, 0),
            "t" => self.one_of(TEXTS, 0),
            "e" => self.one_of(ESCAPES, 0),
            "r" => self.one_of(PATTERNS, 0),
            "p" => self.one_of(PATHS, 0),
            "o" => self.one_of(COMPARISONS, 0),
            "w" => self.one_of(WORDS, 0),
            "W" => self.several("w", 0..4, " ", 0),
            "L" => self.several("t", 15..25, ";", 0),
            "d" => self.0.u8(0..3).to_string(),
            "n" => self.0.i8(-1..3).to_string(),
            "P" => self.one_of(&["077", "124", "126", "140", "174", "186", "219", "223"], 0),
            "S" => self.one_of(&["OLD", "NEW"], 0),
            "J" => {
                self.one_of(&["", "if(%c)\nbreak()\nendif()", "if(%c)\ncontinue()\nendif()"], depth)
            }
            "c" => self.one_of(TESTS, depth + 1),
            "m" => self.one_of(SUMS, depth + 1),
            "B" => self.several("s", 1..4, "\n", depth),
            "s" => match self.0.u8(0..10) {
                0..3 if depth < 3 => self.one_of(BLOCKS, depth),
                0..7 => self.one_of(LANGUAGE, 0),
                _ => self.one_of(COMMANDS, 0),
            },
            _ => panic!("no hole is called %{letter}"),
        }
    }
}
