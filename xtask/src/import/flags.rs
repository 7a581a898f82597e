//! Telling a project's flags from those that CMake, the build type and the user add.

use camino::Utf8Path;

use super::seen::Seen;
use super::seen::file_api::{Group, Item, Target};

/// Flags whose argument is the next word.
const PAIRED: &[&str] = &[
    "-x",
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-Xclang",
    "-mllvm",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
    "-Xcompiler",
    "-Xptxas",
    "-Xcudafe",
    "-gencode",
    "--param",
    "-target",
];
const OF_BUILD_TYPES: &[&str] = &["-O3", "-O2", "-O1", "-Os", "-g", "-DNDEBUG"];
/// The starts of compiler flags that a link needs too.
const FOR_LINKING: &[&str] = &[
    "-pthread",
    "-fopenmp",
    "-fsanitize",
    "-flto",
    "-fprofile",
    "--coverage",
    "-stdlib=",
    "-m32",
    "-m64",
    "-fuse-ld",
    "--offload-",
    "-foffload",
];

/// The flags of some sources, each with its argument and its backtrace.
pub fn of_group(seen: &Seen, group: &Group) -> Vec<(Vec<String>, Option<usize>)> {
    let words = project_words(seen, &group.language, &group.compile_command_fragments);
    let (mut flags, mut words) = (Vec::new(), words.into_iter());
    while let Some((word, backtrace)) = words.next() {
        let argument = PAIRED.contains(&word.as_str()).then(|| words.next()).flatten();
        flags.push(([word].into_iter().chain(argument.map(|(word, _)| word)).collect(), backtrace));
    }
    flags
}

/// A target's link line, less the search folders that follow from its libraries.
pub fn of_link(seen: &Seen, target: &Target) -> Vec<String> {
    let language = &target.link.language;
    let group = target.compile_groups.iter().find(|group| group.language == *language);
    let general = group.and_then(|group| group.compile_command_fragments.first());
    let general = general
        .filter(|fragment| fragment.backtrace.is_none())
        .map(Item::words)
        .unwrap_or_default();
    let is_for_linking = |word: &String| FOR_LINKING.iter().any(|start| word.starts_with(start));
    let is_needed = |(word, backtrace): &(String, Option<usize>)| {
        let folder = word.strip_prefix("-L").map(Utf8Path::new);
        let is_cmakes = backtrace.is_none()
            && (word.starts_with("-Wl,-rpath") && !is_relative(word) || word == "-shared");
        let is_for_compiling = backtrace.is_none() && general.contains(word);
        !is_cmakes
            && !is_for_compiling
            && folder.is_none_or(|folder| folder.starts_with(&seen.folders.source))
    };
    if target.link.command_fragments.is_empty() {
        return Vec::new();
    }
    let own = project_words(seen, language, &target.link.command_fragments);
    let own = own.into_iter().filter(is_needed).map(|(word, _)| word);
    let carried =
        general.iter().filter(|word| is_for_linking(word) && !seen.user_flags.contains(word));
    let mut words: Vec<String> = Vec::new();
    for word in carried.cloned().chain(own).flat_map(split_archives) {
        match words.last_mut() {
            Some(last) if last == "-Wl,--version-script" => {
                last.push_str(&format!("={}", word.trim_start_matches("-Wl,")));
            }
            _ => words.push(word),
        }
    }
    words
}

/// Whether an rpath names no folder of this machine.
fn is_relative(flag: &str) -> bool {
    flag.contains("ORIGIN") && !flag.split([',', '=', ':']).any(|folder| folder.starts_with('/'))
}

/// `-Wl,--whole-archive,libx.a,--no-whole-archive` as three words.
fn split_archives(word: String) -> Vec<String> {
    match word
        .strip_prefix("-Wl,")
        .filter(|list| list.contains("whole-archive") && !list.contains("-state"))
    {
        Some(list) => {
            let spell =
                |part: &str| [if part.starts_with("--") { "-Wl," } else { "" }, part].concat();
            list.split(',').map(spell).collect()
        }
        None => vec![word],
    }
}

/// Whether the archives after this word are kept whole, if it says.
pub fn whole_archive(word: &str) -> Option<bool> {
    match word.strip_prefix("-Wl,")?.trim_start_matches('-') {
        "whole-archive" | "push-state,--whole-archive" => Some(true),
        "no-whole-archive" | "pop-state" => Some(false),
        _ => None,
    }
}

/// The words of `fragments`. Those from CMake's variables have no backtrace.
fn project_words(seen: &Seen, language: &str, fragments: &[Item]) -> Vec<(String, Option<usize>)> {
    let words = fragments
        .iter()
        .flat_map(|item| item.words().into_iter().map(|word| (word, item.backtrace)));
    let mut words: Vec<_> = words.collect();
    let build_type = seen.model.value("CMAKE_BUILD_TYPE").to_uppercase();
    let of_type =
        seen.model.value(&format!("CMAKE_{language}_FLAGS_{build_type}")).split_whitespace();
    let added = of_type.filter(|flag| OF_BUILD_TYPES.contains(flag));
    for flag in added.chain(seen.user_flags.iter().map(String::as_str)) {
        let found = words.iter().position(|(word, backtrace)| word == flag && backtrace.is_none());
        found.map(|at| words.remove(at));
    }
    words
}
