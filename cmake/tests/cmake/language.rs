//! The corners of the language that a generator is unlikely to reach.

use offconf_cmake::testing::run;

use crate::peers::same_as_cmake;

#[track_caller]
fn succeeds(script: impl AsRef<[u8]>) {
    assert_eq!(same_as_cmake(script).code, 0);
}

#[test]
fn files_as_people_save_them() {
    succeeds(b"\xEF\xBB\xBFmessage(\"a\r\nb\\\r\nc\")\r\n# caf\xE9\r\nmessage([[\r\nd\r\ne\xE9]])");
    assert_eq!(same_as_cmake(b"\xFF\xFEm\0e\0").code, 1);
}

#[test]
fn warnings_are_laid_out_alike() {
    succeeds(
        r#"
function(warn)
  message(WARNING "One. Two  three\n kept   as is\n too\n\nA line that is long enough to be wrapped at the very column where CMake wraps.")
  message(AUTHOR_WARNING author)
  message(DEPRECATION old)
endfunction()
warn()
set(a 1 PARENT_SCOPE)
set(b 1)
option(b "")
message("a""b")
if(a)
endif(b)
while(a b)
endwhile()
macro(m)
endmacro()
m(a\\b)
cmake_minimum_required(VERSION 3.6)
cmake_policy(SET CMP0077 OLD)
cmake_diagnostic(SET CMD_UNINITIALIZED WARN)
message("${missing}")
string(CONFIGURE "@absent@" text)
cmake_policy(ISSUE_WARNING CMP0127 PRE before POST after)
"#,
    );
}

#[test]
fn a_macro_pastes_text() {
    succeeds(
        r#"
cmake_policy(SET CMP0219 OLD)
set(x variable)
set(ARGV3 outer)
macro(show first second)
  message("${first}|${second}|${${first}}|${ARGC}|${ARGN}|${ARGV3}|$ENV{${first}}" [[${first}]])
endmacro()
show(x y)
show(second y z)
show(ARGN y z w)
show(x "\${x}\\t" "\${ARGC}")
macro(define name)
  function(${name})
    message("${name} ${ARGV}")
  endfunction()
endmacro()
define(made)
made(1 2)
"#,
    );
}

#[test]
fn an_overridden_command_stays_within_reach() {
    succeeds(
        r#"
function(MESSAGE)
  _message("<${ARGV}> ${CMAKE_CURRENT_FUNCTION} ${CMAKE_CURRENT_FUNCTION_LIST_LINE}")
endfunction()
macro(set)
  _set(${ARGV} more)
endmacro()
set(a 1)
cmake_language(CALL message ${a})
"#,
    );
}

#[test]
fn watchers_see_each_access() {
    succeeds(
        r#"
function(tell name access value)
  message("${name} ${access} ${value}")
endfunction()
variable_watch(a tell)
variable_watch(b)
set(a 1)
set(b "${a}")
if(a AND DEFINED a)
endif()
unset(a)
message("${a}")
"#,
    );
}

#[test]
fn a_natural_sort_orders_bytes_past_ascii_alike() {
    succeeds("set(l aé a é 0 l a1)\nlist(SORT l COMPARE NATURAL)\nmessage(\"${l}\")");
}

#[test]
fn a_folder_always_has_its_lists_of_flags() {
    succeeds(
        "foreach(name COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_DIRECTORIES
           LINK_OPTIONS OTHER)
           get_property(is_set DIRECTORY PROPERTY ${name} SET)
           message(${is_set})
         endforeach()",
    );
}

#[test]
fn a_script_ends_as_it_says() {
    assert_eq!(same_as_cmake("cmake_language(EXIT 7)\nmessage(STATUS no)").code, 7);
    assert_eq!(same_as_cmake("message(SEND_ERROR a)\nmessage(STATUS on)").stdout, "-- on\n");
    assert!(same_as_cmake("add_library(a)").stderr.contains("not scriptable"));
}

#[test]
fn an_old_minimum_is_read_as_the_oldest_that_works() {
    let script = "cmake_diagnostic(SET CMD_DEPRECATED IGNORE)\n\
        cmake_minimum_required(VERSION 2.8)\n\
        cmake_policy(GET CMP0066 state)\n\
        message(\"${CMAKE_MINIMUM_REQUIRED_VERSION}[${state}]\")";
    assert_eq!(run(script).unwrap(), "2.8[]\n");
}

#[test]
fn what_runs_away_ends_at_its_line() {
    let recursion = "function(f)\n  f()\nendfunction()\nf()";
    let references = format!("\nset(a {}{})", "${".repeat(100_000), "}".repeat(100_000));
    for (script, message) in [
        (recursion, "more than 1000 deep"),
        ("\ninclude(${CMAKE_CURRENT_LIST_FILE})", "more than 1000 deep"),
        (&format!("set(CMAKE_MAXIMUM_RECURSION_DEPTH 2000000000)\n{recursion}"), "too deeply"),
        ("\ninclude(/dev/zero)", "larger than 32 MiB"),
        (&references, "nested more than"),
        ("set(a x)\nwhile(1)\nset(a \"${a}${a}\")\nendwhile()", "longer than"),
    ] {
        let error = run(script).unwrap_err();
        assert!(error.message.contains(message), "{error}");
        assert!(error.stack[0].line >= 2, "{error}");
    }
}

#[test]
fn deep_nesting_needs_no_large_stack() {
    let [open, close] = ["if(1)\n", "endif()\n"].map(|line| line.repeat(20_000));
    let condition = format!("{}1{}", "(".repeat(20_000), ")".repeat(20_000));
    let script = format!("{open}if({condition})\nmessage(deep)\nendif()\n{close}");
    assert_eq!(run(&script).unwrap(), "deep\n");
}

#[test]
fn a_policy_takes_our_own_module_away_as_it_does_cmakes() {
    succeeds(
        r#"
cmake_policy(SET CMP0148 NEW)
include(FindPythonInterp OPTIONAL RESULT_VARIABLE included)
message("${included}")"#,
    );
}
