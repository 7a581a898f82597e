//! Calls of CMake's `check_*` commands, as checks.

use super::Importer;
use super::dependencies::{Outside, below, library_name};
use super::document::Table;
use super::options::is_usable;
use super::portable::literal;
use super::seen::trace::Event;
use crate::cmake;

/// The commands that ask what no check of ours can.
const UNMATCHED: &[&str] =
    &["source_runs", "prototype_definition", "variable_exists", "language", "ipo_supported"];

impl Importer<'_> {
    pub(super) fn checks(&mut self) -> Table {
        let (seen, mut table) = (self.seen, Table::default());
        for event in seen.trace.events.iter().filter(|event| event.is_own) {
            let Some(asked) = event.command.strip_prefix("check_") else { continue };
            let Some((name, mut check)) = question(asked, event) else {
                if UNMATCHED.iter().any(|ending| asked.ends_with(ending)) {
                    self.omit(
                        &event.lines,
                        format!("`{}`: its answer here is built in", event.command),
                    );
                }
                continue;
            };
            if !is_usable(name)
                || self.live.contains_key(name)
                || !seen.model.cache.contains_key(name)
            {
                continue;
            }
            // Checks run before anything is written, and judge by the exit code alone.
            let build = seen.folders.build.as_str();
            let mut inputs = event.args.iter().chain(event.required.values());
            if inputs.any(|text| text == "FAIL_REGEX" || text.contains(build)) {
                self.omit(
                    &event.lines,
                    format!("the check for {name}: its answer here is built in"),
                );
                continue;
            }
            self.requirements(event, &mut check);
            let answer = seen.model.value(name);
            if let Some(flag) = event
                .args
                .iter()
                .rev()
                .nth(1)
                .filter(|_| asked.ends_with("compiler_flag") && !cmake::is_off(answer))
            {
                // gcc accepts any -Wno-x, so projects ask about -Wx.
                let negated =
                    flag.trim().strip_prefix("-W").map(|warning| format!("-Wno-{warning}"));
                for flag in negated.into_iter().chain([flag.trim().to_owned()]) {
                    self.checked_flags.entry(flag).or_insert_with(|| name.to_owned());
                }
            }
            self.live.insert(name.to_owned(), answer.to_owned());
            table.set(name, check);
        }
        table
    }

    /// What the project has set for all its sources so far, where it could change an answer.
    fn general_flags(&self, event: &Event, is_cxx: bool) -> Vec<String> {
        let (language, dialect) = if is_cxx { ("CXX", "++") } else { ("C", "") };
        let value = |name: &str| required(event, &format!("CMAKE_{language}_{name}"));
        let mut flags = shlex::split(&value("FLAGS").join(" ")).unwrap_or_default();
        flags.retain(|flag| {
            let changes_code =
                ["-D", "-U", "-std=", "-m", "-fopenmp"].iter().any(|start| flag.starts_with(start));
            (changes_code && flag.len() > 2 || flag == "-Werror")
                && !self.seen.user_flags.contains(flag)
        });
        // Only a check of the project's own source is likely to turn on the standard.
        let is_strict = value("EXTENSIONS").first().is_some_and(|value| cmake::is_off(value));
        let year =
            value("STANDARD").into_iter().next().filter(|_| event.command.contains("source"));
        flags.extend(
            year.map(|year| format!("-std={}{dialect}{year}", if is_strict { "c" } else { "gnu" })),
        );
        flags
    }

    /// Adds what the `CMAKE_REQUIRED_*` variables held.
    fn requirements(&mut self, event: &Event, check: &mut Table) {
        let (lines, required) =
            (&event.lines, |name: &str| required(event, &format!("CMAKE_REQUIRED_{name}")));
        let words = |name| shlex::split(&required(name).join(" ")).unwrap_or_default();
        let (defines, others): (Vec<_>, Vec<_>) =
            words("DEFINITIONS").into_iter().partition(|word| word.starts_with("-D"));
        let is_cxx = check.get("language").is_some();
        let flags = [self.general_flags(event, is_cxx), words("FLAGS"), others].concat();
        check.list("flags", flags.iter().map(|flag| self.text(flag, lines)));
        check.list("defines", defines.iter().map(|define| self.text(&define[2..], lines)));
        let (mut includes, mut dependencies) = (Vec::new(), Vec::new());
        for folder in required("INCLUDES") {
            match self.headers(folder.as_ref(), lines) {
                None => includes.push(self.path(folder.as_ref(), lines)),
                Some(Outside::Dependency(name)) => dependencies.push(name),
                Some(Outside::Vendor(backend)) => dependencies.push(self.vendor_headers(backend)),
                Some(Outside::Below(name, folder)) => includes.push(below(&name, &folder)),
                Some(Outside::Nothing) => {}
            }
        }
        check.list("includes", includes);
        let tested = event.args.first().filter(|_| event.command == "check_library_exists");
        let libraries = tested.cloned().into_iter().chain(required("LIBRARIES"));
        let libraries = libraries.flat_map(|item| self.link_words(&item)).collect::<Vec<_>>();
        check.list(
            "libraries",
            libraries.iter().map(|word| literal(library_name(word).unwrap_or(word))),
        );
        check.list(
            "link-flags",
            required("LINK_OPTIONS").iter().map(|flag| self.text(&linker_flag(flag), lines)),
        );
        check.list("dependencies", dependencies);
    }
}

fn required(event: &Event, variable: &str) -> Vec<String> {
    event.required.get(variable).map_or(Vec::new(), |list| names(list))
}

fn names(list: &str) -> Vec<String> {
    cmake::items(list).into_iter().filter(|name| !name.is_empty()).collect()
}

/// Passing text through one of CMake's macros takes a level of escapes off it.
fn unescaped(text: &str) -> String {
    let parts = text
        .split("\\\\")
        .map(|part| part.replace("\\n", "\n").replace("\\t", "\t").replace('\\', ""));
    parts.collect::<Vec<_>>().join("\\")
}

fn linker_flag(flag: &str) -> String {
    flag.strip_prefix("SHELL:").unwrap_or(flag).replace("LINKER:", "-Wl,").replace(';', " ")
}

/// The variable that takes the answer, and the question. `asked` is the command less `check_`.
fn question<'a>(asked: &str, event: &'a Event) -> Option<(&'a str, Table)> {
    let mut args: Vec<&str> = event.args.iter().map(String::as_str).collect();
    let mut is_cxx = asked.starts_with("cxx_")
        || asked.ends_with("_cxx")
        || args.ends_with(&["LANGUAGE", "CXX"]);
    if matches!(asked, "compiler_flag" | "linker_flag" | "source_compiles") {
        is_cxx = match *args.first()? {
            "C" => false,
            "CXX" => true,
            _ => return None,
        };
        args.remove(0);
    }
    let asked = asked.trim_start_matches("cxx_").trim_start_matches("c_").trim_end_matches("_cxx");
    let (name, key, subject, headers) = match (asked, &args[..]) {
        ("include_file" | "include_files", [list, name, ..]) => {
            let mut headers = names(list);
            (name, "header", headers.pop()?, headers)
        }
        ("symbol_exists", [symbol, list, name]) => (name, "symbol", (*symbol).into(), names(list)),
        ("function_exists", [function, name]) | ("library_exists", [_, function, .., name]) => {
            (name, "function", (*function).into(), Vec::new())
        }
        ("type_size", [kind, name, ..]) => {
            (name, "sizeof", (*kind).into(), required(event, "CMAKE_EXTRA_INCLUDE_FILES"))
        }
        ("compiler_flag", [flag, name]) => (name, "flag", flag.replace(';', " "), Vec::new()),
        ("linker_flag", [flag, name]) => (name, "link-flag", linker_flag(flag), Vec::new()),
        // CMake links it too.
        ("source_compiles", [source, name, ..]) => (
            name,
            "links",
            if event.command == "check_source_compiles" {
                (*source).into()
            } else {
                unescaped(source)
            },
            Vec::new(),
        ),
        ("struct_has_member", [kind, member, list, name, ..]) => {
            let source =
                format!("int main(void) {{ return sizeof((({kind} *)0)->{member}) == 0; }}");
            (name, "compiles", source, names(list))
        }
        _ => return None,
    };
    let mut check = Table::of(key, literal(&subject));
    check.list("headers", headers);
    check.set_any("language", is_cxx.then_some("c++"));
    (!subject.trim().is_empty()).then_some((*name, check))
}
