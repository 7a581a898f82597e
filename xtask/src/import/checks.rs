//! Calls of CMake's `check_*` commands, as a manifest's checks.

use super::document::{Table, literal};
use super::project::Check;
use crate::cmake::items;

/// The variable that takes the answer, and the question, if a manifest can ask it on any machine.
pub fn translate(call: &Check) -> Option<(&str, Table)> {
    let required = |name: &str| call.required.get(name).map(|list| items(list)).unwrap_or_default();
    let words = |name: &str| shlex::split(&required(name).join(" ")).unwrap_or_default();
    let is_local = |text: &String| text.contains('/') || text.contains("::");
    if call.required.values().any(is_local)
        || call.args.iter().any(|it| it == "FAIL_REGEX" || it.contains('\\'))
    {
        return None;
    }
    let (name, mut check) = question(call, required("HEADERS"))?;
    let (defines, flags): (Vec<_>, Vec<_>) =
        words("DEFINITIONS").into_iter().partition(|it| it.starts_with("-D"));
    check.list("flags", words("FLAGS").iter().chain(&flags).map(|flag| literal(flag)));
    check.list("defines", defines.iter().map(|define| literal(&define[2..])));
    let tested = call.args.first().filter(|_| call.command == "library_exists");
    let libraries = tested.cloned().into_iter().chain(required("LIBRARIES"));
    check.list("libraries", libraries.map(|name| literal(name.trim_start_matches("-l"))));
    check.list("link-flags", required("LINK_OPTIONS").iter().map(|flag| linker_flag(flag)));
    Some((name, check))
}

fn question(call: &Check, extra_headers: Vec<String>) -> Option<(&str, Table)> {
    let (asked, mut args) =
        (call.command.as_str(), Vec::from_iter(call.args.iter().map(String::as_str)));
    let mut is_cxx = asked.starts_with("cxx_")
        || asked.ends_with("_cxx")
        || args.ends_with(&["LANGUAGE", "CXX"]);
    if matches!(asked, "compiler_flag" | "linker_flag" | "source_compiles") {
        is_cxx = ["C", "CXX"].iter().position(|language| args.first() == Some(language))? == 1;
        args.remove(0);
    }
    let asked = asked.trim_start_matches("cxx_").trim_start_matches("c_").trim_end_matches("_cxx");
    let (name, key, subject, headers) = match (asked, &args[..]) {
        ("include_file" | "include_files", [list, name, ..]) => {
            let mut headers = items(list);
            (name, "header", headers.pop()?, headers)
        }
        ("symbol_exists", [symbol, list, name]) => (name, "symbol", (*symbol).into(), items(list)),
        ("function_exists", [function, name]) | ("library_exists", [_, function, .., name]) => {
            (name, "function", (*function).into(), Vec::new())
        }
        ("type_size", [kind, name, ..]) => (name, "sizeof", (*kind).into(), extra_headers),
        ("compiler_flag", [flag, name]) => (name, "flag", flag.replace(';', " "), Vec::new()),
        ("linker_flag", [flag, name]) => (name, "link-flag", linker_flag(flag), Vec::new()),
        // CMake links it too.
        ("source_compiles", [source, name, ..]) => (name, "links", (*source).into(), Vec::new()),
        ("struct_has_member", [kind, member, list, name, ..]) => {
            let source =
                format!("int main(void) {{ return sizeof((({kind} *)0)->{member}) == 0; }}");
            (name, "compiles", source, items(list))
        }
        _ => return None,
    };
    let mut check = Table::of(key, literal(&subject));
    check.list("headers", headers.into_iter().filter(|header| !header.is_empty()));
    check.set_any("language", is_cxx.then_some("c++"));
    (!subject.trim().is_empty()).then_some((*name, check))
}

fn linker_flag(flag: &str) -> String {
    flag.strip_prefix("SHELL:").unwrap_or(flag).replace("LINKER:", "-Wl,").replace(';', " ")
}
